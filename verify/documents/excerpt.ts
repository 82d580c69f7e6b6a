// An excerpt: some entries of a signed log, the bodies of some of those, and one proof for them all.
// docs/formats.md, "Documents" and "Bodies".

import { gcm } from "@noble/ciphers/aes.js";
import { equalBytes } from "@noble/ciphers/utils.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, concatBytes } from "@noble/hashes/utils.js";
import { base64, hex } from "@scure/base";
import type { Dated, Fixing } from "../core/dates.js";
import { attempt, decode, isObject, parseJson, repeatsAMember, utf8 } from "../core/encoding.js";
import { type Entry, isRecovery, isRequestEvent, isTombstone, parseEntry, type Seal } from "../core/entry.js";
import { leafHash, nodeHash, parseProof, type TreeHead, verifyConsistency } from "../core/merkle.js";
import { type Checkpoint, openCheckpoint, type VerifierKey } from "../core/note.js";
import { type Claims, failed } from "../core/problem.js";
import type { FileFacts } from "../log/facts.js";
import type { UnderCheckpoint } from "../log/files.js";
import type { AnchoredLog } from "../log/log.js";
import { IdIndex, PackedList } from "../log/packed.js";
import type { Excerpt } from "./formats.js";
import { isTime, malformed } from "./json.js";

/** The little that is kept of each entry, since a report may show very many. */
export interface ShownEntry extends Pick<Entry, "seq" | "day" | "erased" | "type"> {
  isRecovery: boolean;
  isRequestEvent: boolean;
}

/** What is held against the anchors. */
export interface ProvenExcerpt {
  checkpoint: Checkpoint;
  /** In log order. */
  entries: ShownEntry[];
  /** The leaf hash of each of those. */
  leaves: PackedList;
  seqs: Set<number>;
  /** Earlier states of the same log, by which it is tied to anchors. */
  prefixes: TreeHead[];
  /** More of them, which the proof passes on its way down the tree's left edge. */
  leftEdge: TreeHead[];
}

export const underCheckpoint = ({ entries, leaves, prefixes, leftEdge }: ProvenExcerpt): UnderCheckpoint => ({
  heads: [...prefixes, ...leftEdge],
  *leaves() {
    for (const [i, { seq }] of entries.entries()) yield [seq, leaves.at(i)];
  },
});

export interface OpenedExcerpt {
  excerpt: ProvenExcerpt;
  /** In log order, read again from the evidence. */
  wholeEntries(): Generator<Entry>;
  bodies: Map<number, Record<string, unknown>>;
}

/** What a document's checker found. `shows` is the owner's word, for the reader. */
export interface ExcerptFindings extends Claims {
  excerpt: ProvenExcerpt;
  facts: Omit<FileFacts, "kind" | "checkpoint">;
}

/** What is left of a document's check once its evidence has been read. `ownTimes` are for `loggedByOf`. */
export type ExcerptCheck = (log: AnchoredLog | undefined, ownTimes: Fixing[]) => ExcerptFindings;

/** `opened` is for version 2's additions, and is let go before the anchors are read. */
export interface OpenedContents {
  opened: OpenedExcerpt;
  check: ExcerptCheck;
}

/** Gives the findings so far with its own, or throws a Problem. It must not hold `opened`, which holds the whole file. */
export type AnchoredStep = (
  findings: ExcerptFindings,
  log: AnchoredLog | undefined,
  ownTimes: Fixing[],
) => ExcerptFindings;

/** `inspect` sees the entries before they are believed, so that an omission is named as one and not as a bad proof. */
export function openExcerpt(
  evidence: Excerpt,
  key: VerifierKey,
  inspect?: (entries: ShownEntry[], size: number) => void,
): OpenedExcerpt {
  const checkpoint = openCheckpoint(evidence.checkpoint, key);
  const { entries, leaves } = readEntries(evidence.entries);
  inspect?.(entries, checkpoint.size);
  const { root, leftEdge } = rootOver(entries, leaves, evidence.proof, checkpoint.size);
  if (!root || !equalBytes(root, checkpoint.root)) {
    throw failed("inclusion_failed", "The entries and their proof do not hash to the signed root.");
  }
  function* wholeEntries(): Generator<Entry> {
    for (const text of evidence.entries) yield JSON.parse(text);
  }
  checkDaysInOrder(entries);
  checkNoneRepeated(wholeEntries());
  const bodies = openBodies(evidence.bodies, wholeEntries());
  const prefixes = evidence.prefixes.map((prefix) => openPrefix(prefix, checkpoint));
  const seqs = new Set(entries.map(({ seq }) => seq));
  return { excerpt: { checkpoint, entries, leaves, seqs, prefixes, leftEdge }, wholeEntries, bodies };
}

function readEntries(texts: Iterable<string>): Pick<ProvenExcerpt, "entries" | "leaves"> {
  const [entries, leaves]: [ShownEntry[], PackedList] = [[], new PackedList(32)];
  for (const text of texts) {
    const entry = parseEntry(text);
    const { seq, day, erased, type } = entry;
    entries.push({ seq, day, erased, type, isRecovery: isRecovery(entry), isRequestEvent: isRequestEvent(entry) });
    leaves.push(leafHash(utf8(text)));
  }
  return { entries, leaves };
}

/** Walks the RFC 6962 tree from the left. Each largest subtree with no entry shown takes the proof's next hash. */
function rootOver(entries: ShownEntry[], leaves: PackedList, proof: Iterable<string>, size: number) {
  const hashes = proof[Symbol.iterator]();
  const leftEdge: TreeHead[] = [];
  let entriesUsed = 0;
  function subtree(from: number, to: number): Uint8Array | undefined {
    const nextSeq = entries[entriesUsed]?.seq ?? Infinity;
    if (nextSeq >= to) return decode(base64, hashes.next().value, 32);
    const isOutOfOrder = nextSeq < from;
    if (isOutOfOrder) return undefined;
    if (to - from === 1) return leaves.at(entriesUsed++);
    let width = 1;
    while (width * 2 < to - from) width *= 2;
    const left = subtree(from, from + width);
    if (left && from === 0) leftEdge.push({ size: width, root: left });
    const right = left && subtree(from + width, to);
    return left && right && nodeHash(left, right);
  }
  const root = size > 0 ? subtree(0, size) : undefined;
  const isAllUsed = entriesUsed === entries.length && hashes.next().done;
  return { root: isAllUsed ? root : undefined, leftEdge };
}

export const erasedRecord = (entry: Entry): string | undefined =>
  isTombstone(entry) && "record" in entry ? entry.record : undefined;

// The next two are the rules of the log that can be seen in a part of it. Unless it is replayed, nothing else holds it to them.
function checkDaysInOrder(entries: Dated[]): void {
  const early = entries.find(({ day }, i) => day < (entries[i - 1]?.day ?? day));
  if (early) throw failed("day_decreased", `Entry ${early.seq} is dated before an entry that it follows.`);
}

function checkNoneRepeated(entries: Iterable<Entry>): void {
  const [ids, erased] = [new IdIndex(), new IdIndex()];
  for (const entry of entries) {
    if (ids.positionOf(entry.id) !== undefined) throw failed("id_repeated", "An entry has the id of an earlier entry.");
    ids.add(entry.id);
    const record = erasedRecord(entry);
    if (record === undefined) continue;
    if (erased.positionOf(record) !== undefined) throw failed("used_after_erasure", "A record is erased twice.");
    erased.add(record);
  }
}

/** The format allows any order. Only a list that is out of order has to be held whole. */
function inLogOrder(bodies: Excerpt["bodies"]): Excerpt["bodies"] {
  const seqs = Array.from(bodies, ({ seq }) => seq);
  const isInOrder = seqs.every((seq, i) => seq >= (seqs[i - 1] ?? seq));
  return isInOrder ? bodies : [...bodies].sort((a, b) => a.seq - b.seq);
}

function openBodies(given: Excerpt["bodies"], entries: Generator<Entry>): OpenedExcerpt["bodies"] {
  const bodies: OpenedExcerpt["bodies"] = new Map();
  for (const body of inLogOrder(given)) {
    let entry: Entry | undefined = entries.next().value;
    while (entry && entry.seq < body.seq) entry = entries.next().value;
    if (entry?.seq !== body.seq) throw failed("body_unexpected", "A body is repeated, or has no entry.");
    const [data, key] = [decode(base64, body.data), decode(base64, body.key, 32)];
    if (!data || !key) throw malformed("has a body or key that is not base64");
    bodies.set(body.seq, openBody(entry, data, key));
  }
  return bodies;
}

export function openPrefix({ size, root, consistency }: Excerpt["prefixes"][number], checkpoint: Checkpoint): TreeHead {
  const head = { size, root: hex.decode(root) };
  const proof = parseProof(consistency);
  if (proof && verifyConsistency(head, checkpoint, proof)) return head;
  throw failed("consistency_failed", `The signed log does not begin with the ${size} entries that the file says.`);
}

/** A document cannot be older than what it shows. Backdated, it would owe nothing on all that was logged since. */
export function checkMadeAfter(generatedAt: string, entries: Dated[]): void {
  const later = entries.find(({ day }) => day > generatedAt.slice(0, 10));
  if (later) throw failed("document_misdated", `The file says that it was made before the day of entry ${later.seq}.`);
}

export const claimChanged = () => failed("claim_changed", "What the file says is not what its own evidence shows.");

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Checks that these are the ciphertext and the key that a seal commits to. */
function checkSeal(seal: Seal, data: Uint8Array, key: Uint8Array): void {
  if (bytesToHex(leafHash(data)) !== seal.body) throw failed("body_edited", "A body is not the one its entry sealed.");
  if (key.length !== 32 || bytesToHex(sha256(concatBytes(utf8("memseal-key/1\n"), key))) !== seal.key) {
    throw failed("body_key_wrong", "A key is not the one its entry sealed.");
  }
}

/** AES-256-GCM over nonce ‖ ciphertext ‖ tag. */
export function decrypt(data: Uint8Array, key: Uint8Array, associatedData: Uint8Array): Uint8Array | undefined {
  if (key.length !== 32 || data.length < NONCE_BYTES + TAG_BYTES) return undefined;
  return attempt(() => gcm(key, data.subarray(0, NONCE_BYTES), associatedData).decrypt(data.subarray(NONCE_BYTES)));
}

function ownerOf(entry: Entry, party: string | undefined): string | undefined {
  if (entry.type === "record") return entry.id;
  if (entry.type === "change") return entry.record;
  return entry.type === "party" ? party : "store";
}

/** Checks an entry's seal and opens its body. A `party` entry does not name its owner, so the caller must. */
export function openBody(entry: Entry, data: Uint8Array, key: Uint8Array, party?: string): Record<string, unknown> {
  if (!("seal" in entry)) throw failed("body_unexpected", `A ${entry.type} entry has no body.`);
  checkSeal(entry.seal, data, key);
  const owner = ownerOf(entry, party);
  const plain = owner === undefined ? undefined : decrypt(data, key, utf8(owner));
  const isPadded = plain && plain.length % 64 === 0;
  const body = isPadded ? parseJson(plain) : undefined;
  if (!plain || !isObject(body)) {
    throw failed("body_malformed", "A body does not open to padded JSON under its key and owner.");
  }
  if (repeatsAMember(plain, body)) throw failed("body_malformed", "A body gives a member twice.");
  if (!isTime(body.at) || !body.at.startsWith(`${entry.day}T`)) {
    throw failed("body_malformed", "A body's time does not fall on its entry's day.");
  }
  return body;
}
