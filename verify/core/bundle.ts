// All that can be checked of one bundle without its neighbours: docs/formats.md, "Bundles".
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { base64 } from "@scure/base";
import {
  decode,
  hasMoreValues,
  isCount,
  isDay,
  isHash,
  isId,
  isObject,
  parseJson,
  repeatsAMember,
  respellsANumber,
  utf8,
} from "./encoding.js";
import { type Entry, erasedBy, isTombstone, parseEntry, type Tombstone } from "./entry.js";
import { LIMITS } from "./limits.js";
import { leafHash, parseProof, rootOf, type TreeHead } from "./merkle.js";
import { type Checkpoint, openCheckpoint, type VerifierKey } from "./note.js";
import { failed, unchecked } from "./problem.js";
import { verifySignature } from "./signature.js";

export const BUNDLE_FAMILY = "memseal-l3/";
export const BUNDLE_FORMAT = `${BUNDLE_FAMILY}1`;

/** What a bundle says of itself. */
export interface BundleHeader {
  createdAt: string;
  /** The bundle root, in hex. */
  root: string;
  checkpoint: Checkpoint;
  /** The size of the anchor before this one, and the proof that the checkpoint extends it. */
  previousSize: number;
  consistency: Uint8Array[];
  /** The position of its first entry. */
  first: number;
}

export interface Bundle extends BundleHeader {
  /** The number of leaves under `root`. */
  leaves: number;
  /** Well-formed and chained to each other, but not yet known to be the entries that the checkpoint signs. */
  entries: { text: string; entry: Entry; leaf: Uint8Array }[];
  /** Not yet compared with their entries' seals, which may lie in earlier bundles. */
  bodies: { id: string; day: string; data: Uint8Array; leaf: Uint8Array }[];
}

/** Reads a bundle, and checks both its signatures, its root, and the order and chain of its entries. */
export function parseBundle(bytes: Uint8Array, key: VerifierKey): Bundle {
  const { bundle, isSigned } = inspectBundle(bytes, key);
  if (!isSigned) throw notAsSigned();
  return bundle;
}

/** For a caller that can say more exactly what was changed. It must refuse a bundle that is not signed. */
export function inspectBundle(bytes: Uint8Array, key: VerifierKey): { bundle: Bundle; isSigned: boolean } {
  const json = readBundleJson(bytes);
  checkFormat(json.format);
  const { log } = json;
  if (!isObject(log)) throw malformed("log.checkpoint");
  const header = readHeader(json, log, key);
  const entries = readEntries(log.entries, header);
  const bodies = readBodies(json.records);
  const leaves = [...bodies.map((body) => body.leaf), ...forgetLeaves(json.forgets, entries)];
  if (bytesToHex(rootOf(leaves)) !== header.root) {
    throw failed("bundle_changed", "The bundle's bodies and forgets do not hash to its root.");
  }
  const bundle = { ...header, leaves: leaves.length, entries, bodies };
  const isSigned = isSignedBy(key, bundle, log.signature);
  if (isSigned) checkNothingAdded(json, bytes);
  return { bundle, isSigned };
}

export const notAsSigned = () =>
  failed("bundle_signature_invalid", "The bundle is not as the key signed it: a part was removed, added or changed.");
const malformed = (field: string) => failed("bundle_malformed", `The bundle's "${field}" is missing or ill-formed.`);
const ownerOf = (key: VerifierKey) => bytesToHex(sha256(utf8(key.name)));

export function readBundleJson(bytes: Uint8Array): Record<string, unknown> {
  if (bytes.length > LIMITS.bundleBytes || hasMoreValues(bytes, LIMITS.bundleValues)) {
    throw unchecked("too_large", `A bundle is at most ${LIMITS.bundleBytes} bytes and ${LIMITS.bundleValues} values.`);
  }
  const json = parseJson(bytes);
  if (!isObject(json) || typeof json.format !== "string") {
    throw failed("not_a_bundle", "This is not a bundle: it is not JSON, is cut short, or names no format.");
  }
  return json;
}

function checkFormat(format: unknown): void {
  if (format === BUNDLE_FORMAT) return;
  if (!String(format).startsWith(BUNDLE_FAMILY)) throw malformed("format");
  throw unchecked("format_unsupported", `The bundle's format is not ${BUNDLE_FORMAT}. Use a newer verifier.`);
}

function readHeader(json: Record<string, unknown>, log: Record<string, unknown>, key: VerifierKey): BundleHeader {
  if (typeof log.checkpoint !== "string") throw malformed("log.checkpoint");
  const checkpoint = openCheckpoint(log.checkpoint, key);
  const { created_at: createdAt, root } = json;
  const { previous_size: previousSize, first } = log;
  const consistency = parseProof(log.consistency);
  if (checkpoint.size === 0) throw malformed("log.checkpoint");
  if (!isDay(createdAt)) throw malformed("created_at");
  if (!isHash(root)) throw malformed("root");
  if (!isCount(previousSize)) throw malformed("log.previous_size");
  if (!isCount(first) || first > checkpoint.size) throw malformed("log.first");
  if (!consistency || (previousSize === 0 && consistency.length > 0)) throw malformed("log.consistency");
  if (json.owner !== ownerOf(key)) throw failed("bundle_changed", "The bundle names another owner.");
  return { createdAt, root, checkpoint, previousSize, consistency, first };
}

export function readEntries(texts: unknown, header: BundleHeader): Bundle["entries"] {
  if (!Array.isArray(texts) || !texts.every((text) => typeof text === "string")) throw malformed("log.entries");
  const entries = texts.map((text) => ({ text, entry: parseEntry(text), leaf: leafHash(utf8(text)) }));
  checkConsecutive(entries, header);
  checkReachCheckpoint(entries, header);
  checkChained(entries);
  return entries;
}

/** Entries are numbered on from `first`, and stay within the checkpoint. If not, the fault is named. */
function checkConsecutive(entries: Bundle["entries"], { first, checkpoint: { size } }: BundleHeader): void {
  const end = first + entries.length;
  const misplaced = entries.findIndex(({ entry }, i) => entry.seq !== first + i);
  if (misplaced < 0 && end <= size) return;
  const near = `at position ${misplaced < 0 ? size : first + misplaced}`;
  const seqs = new Set(entries.map(({ entry }) => entry.seq));
  const hasOneTooMany = seqs.size < entries.length || end > size;
  if (hasOneTooMany) throw failed("entry_added", `An entry was added ${near}.`);
  const hasThemAll = [...seqs].every((seq) => seq >= first && seq < end);
  if (hasThemAll) throw failed("entry_reordered", `Entries are out of order ${near}.`);
  throw failed("entry_dropped", `An entry is missing ${near}.`);
}

/** Only a bundle that fills in behind an earlier anchor may stop short of its checkpoint. */
function checkReachCheckpoint(entries: Bundle["entries"], { first, previousSize, checkpoint }: BundleHeader): void {
  const end = first + entries.length;
  const stopsShort = entries.length > 0 && end < checkpoint.size;
  const fillsIn = checkpoint.size === previousSize;
  if (!stopsShort || fillsIn) return;
  throw failed(
    "log_truncated",
    `The entries stop at ${end}, short of the ${checkpoint.size} that the checkpoint signs.`,
  );
}

function checkChained(entries: Bundle["entries"]): void {
  for (const [i, { entry }] of entries.entries()) {
    const before = entries[i - 1];
    if (!before || entry.prev === bytesToHex(before.leaf)) continue;
    throw failed("entry_edited", `Entry ${entry.seq - 1} is not the one that entry ${entry.seq} follows.`);
  }
}

function readBodies(records: unknown): Bundle["bodies"] {
  if (!Array.isArray(records)) throw malformed("records");
  return records.map((record: unknown) => {
    if (!isObject(record) || !isId(record.id) || !isDay(record.created_at)) throw malformed("records");
    const data = decode(base64, record.data);
    if (!data) throw malformed("records");
    return { id: record.id, day: record.created_at, data, leaf: leafHash(data) };
  });
}

export const forgetLeaf = (id: string, destroyedAt: string): Uint8Array =>
  sha256(utf8(`\x02AIFA-FORGET|${id}|${destroyedAt}`));

/** There is one forget for each tombstone among the entries, in order. */
function forgetLeaves(forgets: unknown, entries: Bundle["entries"]): Uint8Array[] {
  if (!Array.isArray(forgets) || !forgets.every(isObject)) throw malformed("forgets");
  const tombstones = entries.map(({ entry }) => entry).filter(isTombstone);
  const isListed = (tombstone: Tombstone, i: number) =>
    forgets[i]?.id === erasedBy(tombstone) && forgets[i]?.destroyed_at === tombstone.day;
  if (forgets.length !== tombstones.length || !tombstones.every(isListed)) {
    throw failed("forgets_mismatch", "The bundle's forgets are not the tombstones among its entries.");
  }
  return tombstones.map((tombstone) => forgetLeaf(erasedBy(tombstone), tombstone.day));
}

/** What the log key signs of a bundle. The checkpoint fixes the log; this fixes which part of it one file carries. */
interface Statement extends Omit<BundleHeader, "checkpoint"> {
  owner: string;
  leaves: number;
  checkpoint: TreeHead;
  entries: number;
  /** The entries are chained, so the last one's leaf hash fixes them all. */
  lastLeaf: Uint8Array | undefined;
}

/** RFC 8785 JSON: the names are in order, and every value is ASCII or a whole number. */
export const bundleStatement = (facts: Statement): string =>
  JSON.stringify({
    consistency: facts.consistency.map((hash) => base64.encode(hash)),
    created_at: facts.createdAt,
    entries: facts.entries,
    first: facts.first,
    format: BUNDLE_FORMAT,
    last_leaf: facts.lastLeaf ? bytesToHex(facts.lastLeaf) : null,
    leaves: facts.leaves,
    log_root: bytesToHex(facts.checkpoint.root),
    owner: facts.owner,
    previous_size: facts.previousSize,
    root: facts.root,
    size: facts.checkpoint.size,
  });

function isSignedBy(key: VerifierKey, bundle: Bundle, signatureText: unknown): boolean {
  const { entries } = bundle;
  const carried = { entries: entries.length, lastLeaf: entries.at(-1)?.leaf };
  const statement = bundleStatement({ ...bundle, ...carried, owner: ownerOf(key) });
  const signature = decode(base64, signatureText, 64);
  return signature !== undefined && verifySignature(signature, utf8(`memseal-bundle/1\n${statement}`), key.publicKey);
}

const MEMBERS = {
  bundle: ["format", "created_at", "owner", "records", "forgets", "root", "log"],
  log: ["checkpoint", "previous_size", "consistency", "first", "entries", "signature"],
  record: ["id", "created_at", "data"],
  forget: ["id", "destroyed_at"],
};

/** No signature covers a further member, and it would stand in a file that is called verified. */
function checkNothingAdded(json: Record<string, unknown>, bytes: Uint8Array): void {
  const hasOnly = (names: string[], objects: unknown) =>
    [objects].flat().every((object) => isObject(object) && Object.keys(object).every((name) => names.includes(name)));
  const hasKnownMembers =
    hasOnly(MEMBERS.bundle, json) &&
    hasOnly(MEMBERS.log, json.log) &&
    hasOnly(MEMBERS.record, json.records) &&
    hasOnly(MEMBERS.forget, json.forgets);
  if (!hasKnownMembers || repeatsAMember(bytes, json)) {
    throw failed("bundle_malformed", "The bundle has a member that is unknown or repeated.");
  }
  if (respellsANumber(bytes)) {
    throw failed("bundle_malformed", "The bundle spells a number so that it reads as another.");
  }
}
