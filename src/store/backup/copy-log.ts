// The first step of a recovery: entries and ciphertext are gathered from every source, and checked against every
// checkpoint. They wait in a table, since anchors can bring a body long after its entry.
import type { FetchedLog } from "../../../anchor/read-back/fetch-log.js";
import { badInput, MemsealError } from "../../../base/error.js";
import { hashCiphertext } from "../../../keys/seal.js";
import { parseEntry } from "../../../verify/core/entry.js";
import type { TreeHead } from "../../ledger/checkpoint.js";
import { type Entry, NO_PREVIOUS } from "../../ledger/entry.js";
import { Frontier, leafHash } from "../../ledger/tree.js";
import { isForged } from "../entry-id.js";
import type { Sql } from "../sqlite/sql.js";
import { type DataPart, readDataPart } from "./data-part.js";
import { backupDamaged } from "./lines.js";
import type { Sources } from "./plan.js";
import type { ReadAnchor } from "./rebuild-journal.js";

export const diverged = (data?: DataPart) =>
  new MemsealError(
    "parts_mismatch",
    "The key part and the data come from copies of the store whose logs went different ways. " +
      `Name the data part that was written with this key part${data?.matching ? `, ${data.matching}` : ""}.`,
  );

export class ForkedAnchors extends MemsealError {
  constructor(readonly log: FetchedLog) {
    super(
      "parts_mismatch",
      (option) =>
        `What was published at ${log.at.place} comes from a copy of the store whose log went another way. Use that ` +
        `copy's backup, or give ${option("acceptOlder", true)} and ${option("asNew", true)} to recover this one without it.`,
    );
  }
}

function entryOf(text: string): Entry | undefined {
  try {
    return parseEntry(text) as Entry;
  } catch {
    return undefined;
  }
}

export class LogCopy {
  /** The ids of erased records, and of the entries of erased parties. */
  readonly erased = new Set<string>();
  readonly anchorsRead: ReadAnchor[] = [];
  private readonly original = new Frontier();
  private lastLeaf = NO_PREVIOUS;
  /** The original's root at each size that a source signs, or that a destination or a pin is known to hold. */
  readonly roots: Map<number, string | undefined>;

  constructor(
    private readonly sql: Sql,
    private readonly sources: Sources,
  ) {
    const { keys, data, anchors, pins = [] } = sources;
    const heads = [keys, data, ...anchors, ...pins, ...(keys.publications?.places ?? [])];
    this.roots = new Map(heads.map((head) => [head?.size ?? 0, undefined]));
  }

  get size(): number {
    return this.original.size;
  }

  async run(): Promise<void> {
    const { keys, data, anchors } = this.sources;
    this.sql.run(
      "CREATE TABLE gathered (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, json TEXT NOT NULL, data BLOB)",
    );
    if (data) await this.copyData(data);
    // Before the anchors, which would be blamed for it.
    if (this.contradicts(keys)) throw diverged(data);
    for (const log of anchors) await this.copyAnchors(log);
    const forked = anchors.find((log) => this.contradicts(log));
    if (forked) throw new ForkedAnchors(forked);
    if (!data && this.anchorsRead.every(({ bodies }) => bodies.length === 0)) {
      throw badInput(
        "These anchors were not published as ciphertext, so they hold no record. Give a data part too.",
        "no_ciphertext",
      );
    }
    if (this.contradicts(keys)) throw diverged();
  }

  private contradicts({ size, root }: TreeHead): boolean {
    return size <= this.original.size && this.roots.get(size) !== root;
  }

  private async copyData(data: DataPart): Promise<void> {
    const damaged = (why: string) => backupDamaged(data.path, why);
    const bodiless: Entry[] = [];
    for await (const line of readDataPart(data)) {
      const entry = this.append(line.entry);
      if (!entry) throw damaged(`entry ${this.original.size} does not follow from the one before it`);
      if (line.data === undefined) {
        if ("seal" in entry && !line.lost) bodiless.push(entry);
      } else if (!this.keep(entry, Buffer.from(line.data, "base64"))) {
        throw damaged(`the body of entry ${entry.seq} is not the one that was sealed`);
      }
    }
    if (this.original.size < data.size) throw damaged("it is cut short");
    if (this.original.size > data.size || this.contradicts(data))
      throw damaged("its entries are not those that it signs");
    const missing = bodiless.find((entry) => !this.isErased(entry));
    if (missing) throw damaged(`the body of entry ${missing.seq} is missing`);
  }

  private async copyAnchors(log: FetchedLog): Promise<void> {
    for await (const { entries, bodies, source } of log.batches()) {
      for (const { seq, text } of entries) {
        if (seq >= this.original.size && !this.append(text)) throw new ForkedAnchors(log);
      }
      const seqs = bodies.map(({ id, data }) => {
        const entry = this.entryWith(id);
        if (!entry || !this.keep(entry, data)) throw new ForkedAnchors(log);
        return entry.seq;
      });
      if (source) this.anchorsRead.push({ ...source, bodies: seqs });
    }
  }

  /** Hands over all that was gathered, in log order. Each row makes room as it goes. */
  *drain(): Generator<{ entry: Entry; data: Buffer | null }> {
    const query = "DELETE FROM gathered WHERE seq = ? RETURNING json, data";
    for (let seq = 0; ; seq++) {
      const row = this.sql.row<{ json: string; data: Buffer | null }>(query, seq);
      if (!row) break;
      yield { entry: JSON.parse(row.json), data: row.data };
    }
    this.sql.run("DROP TABLE gathered");
  }

  private entryWith(id: string): Entry | undefined {
    const json = this.sql.value<string>("SELECT json FROM gathered WHERE id = ?", id);
    return json === undefined ? undefined : JSON.parse(json);
  }

  isErased(entry: Entry): boolean {
    return this.erased.has(entry.type === "change" ? entry.record : entry.id);
  }

  /** Undefined if the text is not the next entry, or not the owner's. */
  private append(text: string): Entry | undefined {
    const entry = entryOf(text);
    const follows = entry?.seq === this.original.size && entry.prev === this.lastLeaf;
    if (!follows || this.entryWith(entry.id)) return undefined;
    const { keys } = this.sources;
    if (entry.seq >= keys.size && isForged(keys.keyring, entry)) return undefined;
    this.lastLeaf = leafHash(text);
    this.original.append(this.lastLeaf, () => {});
    if (this.roots.has(this.original.size)) this.roots.set(this.original.size, this.original.root());
    if (entry.type === "tombstone") {
      for (const id of "record" in entry ? [entry.record] : entry.entries) this.erased.add(id);
    }
    this.sql.run("INSERT INTO gathered VALUES (?, ?, ?, NULL)", entry.seq, entry.id, text);
    return entry;
  }

  /** False if the entry does not seal it. */
  private keep(entry: Entry, data: Uint8Array): boolean {
    if (!("seal" in entry) || hashCiphertext(data) !== entry.seal.body) return false;
    this.sql.run("UPDATE gathered SET data = ? WHERE seq = ?", data, entry.seq);
    return true;
  }
}
