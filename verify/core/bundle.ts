// All that can be checked of one bundle without its neighbours.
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
import { type Entry, erasedBy, parseEntry } from "./entry.js";
import { LIMITS } from "./limits.js";
import { leafHash, parseProof, rootOf } from "./merkle.js";
import { type Checkpoint, openCheckpoint, type VerifierKey } from "./note.js";
import { failed, unchecked } from "./problem.js";
import { verifySignature } from "./signature.js";

export const BUNDLE_FAMILY = "memseal-l3/";
export const BUNDLE_FORMAT = `${BUNDLE_FAMILY}1`;

export interface Bundle {
  createdAt: string;
  /** The bundle root, in hex, and the number of leaves under it. */
  root: string;
  leaves: number;
  checkpoint: Checkpoint;
  previousSize: number;
  consistency: Uint8Array[];
  first: number;
  /** Well-formed and chained to each other, but not yet known to be the entries that the checkpoint signs. */
  entries: { text: string; entry: Entry; leaf: Uint8Array }[];
  /** Not yet compared with their entries' seals, which may lie in earlier bundles. */
  bodies: { id: string; day: string; data: Uint8Array; leaf: Uint8Array }[];
}

export const forgetLeaf = (id: string, destroyedAt: string): Uint8Array =>
  sha256(utf8(`\x02AIFA-FORGET|${id}|${destroyedAt}`));

const malformed = (field: string) => failed("bundle_malformed", `The bundle's "${field}" is missing or ill-formed.`);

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

/** Reads a bundle, and checks both its signatures, its root, and the order and chain of its entries. */
export function parseBundle(bytes: Uint8Array, key: VerifierKey): Bundle {
  const { bundle, isSigned } = inspectBundle(bytes, key);
  if (!isSigned) throw notAsSigned();
  return bundle;
}

/** For a caller that can say more exactly what was changed. It must refuse a bundle that is not signed. */
export function inspectBundle(bytes: Uint8Array, key: VerifierKey): { bundle: Bundle; isSigned: boolean } {
  const json = readBundleJson(bytes);
  const { format, created_at: createdAt, owner, records, forgets, root, log } = json;
  if (format !== BUNDLE_FORMAT) {
    if (!String(format).startsWith(BUNDLE_FAMILY)) throw malformed("format");
    throw unchecked("format_unsupported", `The bundle's format is not ${BUNDLE_FORMAT}. Use a newer verifier.`);
  }
  if (!isObject(log) || typeof log.checkpoint !== "string") throw malformed("log.checkpoint");
  const checkpoint = openCheckpoint(log.checkpoint, key);
  const { previous_size: previousSize, first } = log;
  const consistency = parseProof(log.consistency);
  if (checkpoint.size === 0) throw malformed("log.checkpoint");
  if (!isDay(createdAt)) throw malformed("created_at");
  if (!isHash(root)) throw malformed("root");
  if (!isCount(previousSize)) throw malformed("log.previous_size");
  if (!isCount(first) || first > checkpoint.size) throw malformed("log.first");
  if (!consistency || (previousSize === 0 && consistency.length > 0)) throw malformed("log.consistency");
  if (owner !== bytesToHex(sha256(utf8(key.name)))) throw failed("bundle_changed", "The bundle names another owner.");

  const entries = readEntries(log.entries, first, checkpoint.size, previousSize);
  const bodies = readBodies(records);
  const leaves = [...bodies.map((body) => body.leaf), ...forgetLeaves(forgets, entries)];
  if (bytesToHex(rootOf(leaves)) !== root) {
    throw failed("bundle_changed", "The bundle's bodies and forgets do not hash to its root.");
  }
  const head = { createdAt, root, leaves: leaves.length, checkpoint, previousSize, consistency, first };
  const statement = bundleStatement({
    ...head,
    format,
    owner,
    entries: entries.length,
    lastLeaf: entries.at(-1)?.leaf,
  });
  const signature = decode(base64, log.signature, 64);
  const isSigned = !!signature && verifySignature(signature, utf8(BUNDLE_DOMAIN + statement), key.publicKey);
  if (isSigned) checkNothingAdded(json, bytes);
  return { bundle: { ...head, entries, bodies }, isSigned };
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
  const isPlain =
    hasOnly(MEMBERS.bundle, json) &&
    hasOnly(MEMBERS.log, json.log) &&
    hasOnly(MEMBERS.record, json.records) &&
    hasOnly(MEMBERS.forget, json.forgets);
  if (!isPlain || repeatsAMember(bytes, json)) {
    throw failed("bundle_malformed", "The bundle has a member that is unknown or repeated.");
  }
  if (respellsANumber(bytes))
    throw failed("bundle_malformed", "The bundle spells a number so that it reads as another.");
}

function readEntries(texts: unknown, first: number, size: number, previousSize: number): Bundle["entries"] {
  if (!Array.isArray(texts) || !texts.every((text) => typeof text === "string")) throw malformed("log.entries");
  const entries = texts.map((text) => ({ text, entry: parseEntry(text), leaf: leafHash(utf8(text)) }));
  const end = first + entries.length;
  const misplaced = entries.findIndex(({ entry }, i) => entry.seq !== first + i);
  if (misplaced >= 0 || end > size) {
    const seqs = new Set(entries.map(({ entry }) => entry.seq));
    const near = `at position ${misplaced < 0 ? size : first + misplaced}`;
    if (seqs.size < entries.length || end > size) throw failed("entry_added", `An entry was added ${near}.`);
    if ([...seqs].every((seq) => seq >= first && seq < end)) {
      throw failed("entry_reordered", `Entries are out of order ${near}.`);
    }
    throw failed("entry_dropped", `An entry is missing ${near}.`);
  }
  // Only a bundle that fills in behind an earlier anchor may stop short of its checkpoint.
  if (entries.length > 0 && end < size && size !== previousSize) {
    throw failed("log_truncated", `The entries stop at ${end}, short of the ${size} that the checkpoint signs.`);
  }
  entries.forEach(({ entry }, i) => {
    const before = entries[i - 1];
    if (before && entry.prev !== bytesToHex(before.leaf)) {
      throw failed("entry_edited", `Entry ${entry.seq - 1} is not the one that entry ${entry.seq} follows.`);
    }
  });
  return entries;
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

function forgetLeaves(forgets: unknown, entries: Bundle["entries"]): Uint8Array[] {
  if (!Array.isArray(forgets) || !forgets.every(isObject)) throw malformed("forgets");
  const tombstones = entries.flatMap(({ entry }) => (entry.type === "tombstone" ? [entry] : []));
  const agree = tombstones.every((t, i) => forgets[i]?.id === erasedBy(t) && forgets[i]?.destroyed_at === t.day);
  if (!agree || forgets.length !== tombstones.length) {
    throw failed("forgets_mismatch", "The bundle's forgets are not the tombstones among its entries.");
  }
  return tombstones.map((tombstone) => forgetLeaf(erasedBy(tombstone), tombstone.day));
}

export const BUNDLE_DOMAIN = "memseal-bundle/1\n";

interface BundleFacts {
  format: string;
  owner: string;
  createdAt: string;
  root: string;
  leaves: number;
  checkpoint: { size: number; root: Uint8Array };
  previousSize: number;
  consistency: Uint8Array[];
  first: number;
  entries: number;
  /** The entries are chained, so the last one's leaf hash fixes them all. */
  lastLeaf: Uint8Array | undefined;
}

/** RFC 8785 JSON: the names are in order, and every value is ASCII or a whole number. */
export const bundleStatement = (facts: BundleFacts): string =>
  JSON.stringify({
    consistency: facts.consistency.map((hash) => base64.encode(hash)),
    created_at: facts.createdAt,
    entries: facts.entries,
    first: facts.first,
    format: facts.format,
    last_leaf: facts.lastLeaf ? bytesToHex(facts.lastLeaf) : null,
    leaves: facts.leaves,
    log_root: bytesToHex(facts.checkpoint.root),
    owner: facts.owner,
    previous_size: facts.previousSize,
    root: facts.root,
    size: facts.checkpoint.size,
  });

export const notAsSigned = () =>
  failed("bundle_signature_invalid", "The bundle is not as the key signed it: a part was removed, added or changed.");
