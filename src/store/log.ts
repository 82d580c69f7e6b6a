import { type CheckpointSigner, hashToBase64 } from "../ledger/checkpoint.js";
import { dayOf, type Entry, type EntryFields, encodeEntry, NO_PREVIOUS } from "../ledger/entry.js";
import {
  Frontier,
  leafHash,
  nodeHash,
  proveConsistency,
  proveInclusion,
  proveSeveral,
  rootOf,
  type Subtrees,
} from "../ledger/tree.js";
import { readHead, storeDamaged } from "./sqlite/database.js";
import { insertEntry } from "./sqlite/entry-rows.js";
import type { Sql } from "./sqlite/sql.js";

/** Subtrees of 16 leaves and more are stored. Smaller ones are hashed again from their entries. */
export const LOWEST_STORED_LEVEL = 4;

const ENTRIES_PROVEN_AT_ONCE = 256;
const HASH = /^[0-9a-f]{64}$/;

export interface EntryRow {
  seq: number;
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

const hashesDisagree = () =>
  storeDamaged("The log's stored hashes disagree with its signed checkpoint.", "log_damaged");

/** The entries, their tree and its signed checkpoint. Only what is called `stored` is given without being proven. */
export class Log {
  private tip: Tip | undefined;

  constructor(
    private readonly sql: Sql,
    private readonly signer: CheckpointSigner,
  ) {}

  storedText(seq: number): string {
    const json = this.sql.value<string>("SELECT json FROM entries WHERE seq = ?", seq);
    if (json === undefined) throw storeDamaged(`Entry ${seq} is missing from the log.`, "log_damaged");
    return json;
  }

  storedRows(from = Number.MIN_SAFE_INTEGER): Iterable<EntryRow> {
    return this.sql.paged<EntryRow>("SELECT seq, json FROM entries WHERE seq >= ? ORDER BY seq", from);
  }

  storedSize(): number {
    return (this.sql.value<number>("SELECT max(seq) FROM entries") ?? -1) + 1;
  }

  storedCheckpoint(): string | null {
    return readHead(this.sql).checkpoint;
  }

  readonly storedSubtrees: Subtrees = (level, index) => {
    if (level === 0) return leafHash(this.storedText(index));
    if (level < LOWEST_STORED_LEVEL) {
      return nodeHash(this.storedSubtrees(level - 1, 2 * index), this.storedSubtrees(level - 1, 2 * index + 1));
    }
    const root = this.sql.value<string>("SELECT root FROM subtrees WHERE level = ? AND position = ?", level, index);
    if (root !== undefined && HASH.test(root)) return root;
    throw storeDamaged("A hash of the log's tree is missing or ill-formed.", "log_damaged");
  };

  text(seq: number): string {
    this.requireProven(seq, seq + 1);
    return this.storedText(seq);
  }

  entry(seq: number): Entry {
    return JSON.parse(this.text(seq));
  }

  /** Entries from `from` up to, and not including, `to`. */
  *texts(from: number, to: number): Generator<string> {
    for (let first = from; first < to; first += ENTRIES_PROVEN_AT_ONCE) {
      // The last is proven by the tree, and each vouches for the one before it.
      const page = [this.text(Math.min(first + ENTRIES_PROVEN_AT_ONCE, to) - 1)];
      for (let seq = Math.min(first + ENTRIES_PROVEN_AT_ONCE, to) - 2; seq >= first; seq--) {
        const json = this.storedText(seq);
        if (!page.at(-1)?.includes(`"prev":"${leafHash(json)}"`)) throw hashesDisagree();
        page.push(json);
      }
      yield* page.reverse();
    }
  }

  /** In hex. */
  root(size: number): string {
    this.requireProven(size, size);
    return rootOf(this.storedSubtrees, size);
  }

  inclusionProof(seq: number, size: number): string[] {
    this.requireProven(seq, seq + 1, size);
    return proveInclusion(this.storedSubtrees, seq, size).map(hashToBase64);
  }

  /** One proof for all of `seqs`, in hex. It is of the stored hashes as they are, so the caller must check it. */
  uncheckedProof(seqs: number[], size: number): string[] {
    return proveSeveral(this.storedSubtrees, seqs, size);
  }

  consistencyProof(oldSize: number, size: number): string[] {
    this.requireProven(oldSize, oldSize, size);
    return proveConsistency(this.storedSubtrees, oldSize, size).map(hashToBase64);
  }

  /** The signed checkpoint of the committed log, or of a prefix of it. */
  checkpoint(size?: number): string {
    const { checkpoint, signedSize } = this.checkedTip();
    if (checkpoint === null || (size ?? 0) > signedSize) throw new RangeError("No checkpoint covers that size yet.");
    if (size === undefined || size === signedSize) return checkpoint;
    return this.signer.signCheckpoint({ size, root: this.root(size) });
  }

  /** The root of the first `size` entries, hashed afresh through each subtree that is cut at `from` or at `to`. */
  private rootThrough(from: number, to: number, size: number): string {
    const through: Subtrees = (level, index) => {
      const isCutAt = (place: number) => index * 2 ** level < place && place < (index + 1) * 2 ** level;
      if (!isCutAt(from) && !isCutAt(to)) return this.storedSubtrees(level, index);
      return nodeHash(through(level - 1, 2 * index), through(level - 1, 2 * index + 1));
    };
    return rootOf(through, size);
  }

  /** Throws unless the stored hashes on both sides of those cuts lead to the tip, so that we never use a forged one. */
  private requireProven(from: number, to: number, size?: number): void {
    const { frontier } = this.checkedTip();
    const root = size === undefined ? frontier.root() : this.root(size);
    if (to > frontier.size) throw new RangeError(`The log has no entry ${to - 1}.`);
    if (this.rootThrough(from, to, size ?? frontier.size) !== root) throw hashesDisagree();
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

  append(entry: Entry): void {
    const tip = this.checkedTip();
    if (entry.seq !== tip.frontier.size || entry.prev !== tip.lastLeaf) {
      throw new RangeError(`Entry ${entry.seq} does not follow the log's last.`);
    }
    const json = encodeEntry(entry);
    insertEntry(this.sql, entry, json);
    tip.lastLeaf = leafHash(json);
    tip.erased = entry.erased;
    tip.frontier.append(tip.lastLeaf, (level, index, root) => {
      if (level < LOWEST_STORED_LEVEL) return;
      this.sql.insertSoon("INSERT OR FAIL INTO subtrees VALUES (?, ?, ?)", level, index, root);
    });
  }

  /** Signs what the transaction appended, if anything. The caller stores the checkpoint. */
  sign(): string | undefined {
    const tip = this.tip;
    if (!tip || tip.frontier.size === tip.signedSize) return undefined;
    tip.signedSize = tip.frontier.size;
    tip.checkpoint = this.signer.signCheckpoint({ size: tip.signedSize, root: tip.frontier.root() });
    return tip.checkpoint;
  }

  /** Another process may have written, so the tip is checked again before it is built on. */
  doubtTip(): void {
    this.tip = undefined;
  }

  /** Returns the way back to this point, for a rollback. */
  mark(): () => void {
    const saved = this.tip && { ...this.tip, frontier: this.tip.frontier.copy() };
    return () => {
      this.tip = saved;
    };
  }

  /** We sign only on top of what we signed before. Otherwise one write would put our signature on any tampering. */
  private checkedTip(): Tip {
    if (this.tip) return this.tip;
    const { checkpoint } = readHead(this.sql);
    const size = this.storedSize();
    const frontier = Frontier.of(this.storedSubtrees, size);
    if (size === 0 && checkpoint === null) {
      this.tip = { frontier, lastLeaf: NO_PREVIOUS, erased: 0, checkpoint, signedSize: 0 };
      return this.tip;
    }
    const signed = this.signer.openCheckpoint(checkpoint ?? "");
    if (!checkpoint || signed?.size !== size || size === 0 || this.rootThrough(size - 1, size, size) !== signed.root) {
      throw storeDamaged("The log does not match its signed checkpoint, so nothing is added to it.", "log_damaged");
    }
    if (frontier.root() !== signed.root) throw storeDamaged("A hash of the log's tree is wrong.", "log_damaged");
    const json = this.storedText(size - 1);
    this.tip = { frontier, lastLeaf: leafHash(json), erased: JSON.parse(json).erased, checkpoint, signedSize: size };
    return this.tip;
  }
}
