// The head seals a digest of the rows of the search index. A row that was deleted or edited would otherwise be passed by
// in an erasure, while its key lived on and opened the row in an earlier copy.
import { hash } from "node:crypto";
import type { Sql } from "./sqlite/sql.js";

const ROWS = `SELECT group_concat(concat_ws(' ', kind, quote(first), quote(last), quote(owner))) FROM (
  SELECT kind, first, last, owner FROM segments WHERE kind IN ('terms', 'vectors') ORDER BY kind, first, last, owner)`;

const digestOf = (rows: string): Buffer => hash("sha256", rows, "buffer");

export class IndexRoll {
  /** What the head seals. */
  sealed = digestOf("");
  /** What the open write found before it first touched the index. Other writes do not look. */
  found: "as_sealed" | "altered" | undefined;

  constructor(private readonly sql: Sql) {}

  /** Call before the index is changed, and in each erasure. */
  check(): void {
    this.found ??= this.stored().equals(this.sealed) ? "as_sealed" : "altered";
  }

  /** Call once the write has made its last change. */
  toSeal(): Buffer {
    if (this.found) this.sealed = this.stored();
    this.found = undefined;
    return this.sealed;
  }

  /** Returns the way back to this point, for a rollback. */
  mark(): () => void {
    const { sealed, found } = this;
    return () => void Object.assign(this, { sealed, found });
  }

  private stored(): Buffer {
    return digestOf(this.sql.value<string>(ROWS) ?? "");
  }
}
