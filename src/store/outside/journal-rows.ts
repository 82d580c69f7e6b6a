import { createHash, type Hash } from "node:crypto";
import { firstPlace } from "../../../base/columns.js";

type Row = [key: string, value: string];

/** The journal's rows in the order of their keys, and one digest of them all. */
export class JournalRows {
  private readonly rows: Row[];
  /** The hash of the first rows. A change is nearly always to the last, which is the newest trip, or adds one. */
  private hashed: { count: number; hash: Hash } | undefined;

  constructor(values: Map<string, string>) {
    this.rows = [...values].sort(([a], [b]) => (a < b ? -1 : 1));
  }

  startingWith(prefix: string): Row[] {
    return this.rows.slice(this.placeOf(prefix), this.placeOf(`${prefix}\uffff`));
  }

  /** With no value, it deletes. */
  put(key: string, value: string | undefined): void {
    const place = this.placeOf(key);
    const added: Row[] = value === undefined ? [] : [[key, value]];
    this.rows.splice(place, this.rows[place]?.[0] === key ? 1 : 0, ...added);
    if (this.hashed && place < this.hashed.count) this.hashed = undefined;
  }

  digest(): string {
    this.hashed ??= { count: 0, hash: createHash("sha256") };
    const { rows, hashed } = this;
    for (; hashed.count < rows.length - 1; hashed.count++) hashed.hash.update(JSON.stringify(rows[hashed.count]));
    const last = rows[hashed.count];
    return hashed.hash
      .copy()
      .update(last ? JSON.stringify(last) : "")
      .digest("hex");
  }

  private placeOf(key: string): number {
    return firstPlace(this.rows.length, (place) => (this.rows[place] as Row)[0] >= key);
  }
}
