import { type CheckpointSigner, hashToBase64 } from "../ledger/checkpoint.js";
import { dayOf, type Entry, type EntryFields, encodeEntry, NO_PREVIOUS } from "../ledger/entry.js";
import {
  Frontier,
  leafHash,
  nodeHash,
  proveConsistency,
  proveInclusion,
  rootOf,
  type Subtrees,
} from "../ledger/tree.js";
import { readHead, storeDamaged } from "./sqlite/database.js";
import type { Sql } from "./sqlite/sql.js";

/** Subtrees of 16 leaves and more are stored. Smaller ones are hashed again from their entries. */
export const LOWEST_STORED_LEVEL = 4;

export interface EntryRow {
  seq: number;
  id: string;
  at: number;
  json: string;
}

/** The end of the log, as the writer needs it. */
export interface Tip {
  frontier: Frontier;
  lastLeaf: string;
  erased: number;
  /** The checkpoint that this tip equals or, inside a transaction, extends. */
  checkpoint: string | null;
  signedSize: number;
}

/** The entries, their tree and its signed checkpoint. */
export class Log {
  private tip: Tip | undefined;
  /** The newest entry, if the open transaction appended it. It answers what every write asks, with no query. */
  appended: Entry | undefined;

  constructor(
    private readonly sql: Sql,
    private readonly signer: CheckpointSigner,
  ) {}

  get size(): number {
    if (this.appended) return this.appended.seq + 1;
    return (this.sql.value<number>("SELECT max(seq) FROM entries") ?? -1) + 1;
  }

  lastTime(): number {
    return this.sql.value<number>("SELECT at FROM entries ORDER BY seq DESC LIMIT 1") ?? 0;
  }

  seqOf(id: string): number | undefined {
    return this.sql.value("SELECT seq FROM entries WHERE id = ?", id);
  }

  row(seq: number): EntryRow {
    const row = this.sql.row<EntryRow>("SELECT * FROM entries WHERE seq = ?", seq);
    if (!row) throw storeDamaged(`Entry ${seq} is missing from the log.`, "log_damaged");
    return row;
  }

  entry(seq: number): Entry {
    return JSON.parse(this.row(seq).json);
  }

  /** Entries from `from` up to, and not including, `to`. */
  rows(from = 0, to = Number.MAX_SAFE_INTEGER): Iterable<EntryRow> {
    return this.sql.paged<EntryRow>("SELECT * FROM entries WHERE seq < ? AND seq >= ? ORDER BY seq", from, to);
  }

  /** How many entries had been recorded by a time. Recording times never decrease. */
  sizeAt(time: number): number {
    let [low, high] = [0, this.size];
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if (this.row(middle).at <= time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  readonly subtrees: Subtrees = (level, index) => {
    if (level === 0) return leafHash(this.row(index).json);
    if (level < LOWEST_STORED_LEVEL) {
      return nodeHash(this.subtrees(level - 1, 2 * index), this.subtrees(level - 1, 2 * index + 1));
    }
    const root = this.sql.value<string>("SELECT root FROM subtrees WHERE level = ? AND position = ?", level, index);
    if (root === undefined) throw storeDamaged("A hash of the log's tree is missing.", "log_damaged");
    return root;
  };

  /** In hex. */
  root(size: number): string {
    return rootOf(this.subtrees, size);
  }

  inclusionProof(seq: number, size: number): string[] {
    return proveInclusion(this.subtrees, seq, size).map(hashToBase64);
  }

  consistencyProof(oldSize: number, size: number): string[] {
    return proveConsistency(this.subtrees, oldSize, size).map(hashToBase64);
  }

  /** As it is stored, with no check that the log matches it. */
  storedCheckpoint(): string | null {
    return readHead(this.sql).checkpoint;
  }

  /** The signed checkpoint of the committed log, or of a prefix of it. */
  checkpoint(size?: number): string {
    const { checkpoint, signedSize } = this.checkedTip();
    if (checkpoint === null || (size ?? 0) > signedSize) throw new RangeError("No checkpoint covers that size yet.");
    if (size === undefined || size === signedSize) return checkpoint;
    const prefix = Frontier.of(this.subtrees, size);
    if (!this.leadsToSignedRoot(size, signedSize, checkpoint)) {
      throw storeDamaged("The log's stored hashes disagree with its signed checkpoint.", "log_damaged");
    }
    return this.signer.signCheckpoint({ size, root: prefix.root() });
  }

  /** Rehashes the signed root through the very subtrees that make up a prefix, so that we never sign a forged one. */
  private leadsToSignedRoot(prefixSize: number, size: number, checkpoint: string): boolean {
    const throughPrefix: Subtrees = (level, index) =>
      index * 2 ** level < prefixSize && prefixSize < (index + 1) * 2 ** level
        ? nodeHash(throughPrefix(level - 1, 2 * index), throughPrefix(level - 1, 2 * index + 1))
        : this.subtrees(level, index);
    return rootOf(throughPrefix, size) === this.signer.openCheckpoint(checkpoint)?.root;
  }

  /** The `seq` that the next entry will have. */
  nextSeq(): number {
    return this.checkedTip().frontier.size;
  }

  /** The entry that these fields would make if they were appended next. */
  following(fields: EntryFields, at: number): Entry {
    const tip = this.checkedTip();
    const erased = tip.erased + (fields.type === "tombstone" ? 1 : 0);
    const position = { v: 1, seq: tip.frontier.size, prev: tip.lastLeaf, day: dayOf(at), erased } as const;
    return Object.assign({}, fields, position);
  }

  append(entry: Entry, at: number): void {
    const tip = this.checkedTip();
    if (entry.seq !== tip.frontier.size || entry.prev !== tip.lastLeaf) {
      throw new RangeError(`Entry ${entry.seq} does not follow the log's last.`);
    }
    const json = encodeEntry(entry);
    this.sql.insertSoon("INSERT OR FAIL INTO entries VALUES (?, ?, ?, ?)", entry.seq, entry.id, at, json);
    tip.lastLeaf = leafHash(json);
    tip.erased = entry.erased;
    this.appended = entry;
    tip.frontier.append(tip.lastLeaf, (level, index, root) => {
      if (level < LOWEST_STORED_LEVEL) return;
      this.sql.insertSoon("INSERT OR FAIL INTO subtrees VALUES (?, ?, ?)", level, index, root);
    });
  }

  /** Signs what the transaction appended, if anything. */
  sign(): void {
    const tip = this.tip;
    if (!tip || tip.frontier.size === tip.signedSize) return;
    tip.signedSize = tip.frontier.size;
    tip.checkpoint = this.signer.signCheckpoint({ size: tip.signedSize, root: tip.frontier.root() });
    this.sql.run("UPDATE head SET checkpoint = ?", tip.checkpoint);
  }

  /** Another process may have written, so the tip is checked again before it is built on. */
  doubtTip(): void {
    this.tip = undefined;
  }

  /** Returns the way back to this point, for a rollback. */
  mark(): () => void {
    const { appended } = this;
    const saved = this.tip && { ...this.tip, frontier: this.tip.frontier.copy() };
    return () => {
      this.tip = saved;
      this.appended = appended;
    };
  }

  /** We sign only on top of what we signed before. Otherwise one write would put our signature on any tampering. */
  private checkedTip(): Tip {
    if (this.tip) return this.tip;
    const { checkpoint } = readHead(this.sql);
    const size = this.size;
    const frontier = Frontier.of(this.subtrees, size);
    if (size === 0 && checkpoint === null) {
      this.tip = { frontier, lastLeaf: NO_PREVIOUS, erased: 0, checkpoint, signedSize: 0 };
      return this.tip;
    }
    const signed = this.signer.openCheckpoint(checkpoint ?? "");
    if (!checkpoint || signed?.size !== size || size === 0 || !this.leadsToSignedRoot(size - 1, size, checkpoint)) {
      throw storeDamaged("The log does not match its signed checkpoint, so nothing is added to it.", "log_damaged");
    }
    if (frontier.root() !== signed.root) throw storeDamaged("A hash of the log's tree is wrong.", "log_damaged");
    const { json, at } = this.row(size - 1);
    // No entry is dated before the last, so a wrong time here would pass into all that follow.
    if (!(Math.abs(at) < 8e15) || dayOf(at) !== JSON.parse(json).day) {
      throw storeDamaged("The recording time of the last entry is wrong, so nothing is added to it.", "log_damaged");
    }
    this.tip = { frontier, lastLeaf: leafHash(json), erased: JSON.parse(json).erased, checkpoint, signedSize: size };
    return this.tip;
  }
}
