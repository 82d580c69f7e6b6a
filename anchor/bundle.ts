// Writes bundles and memos as docs/formats.md lays them out.

import { BUNDLE_FORMAT, type Bundle, bundleStatement, parseBundle } from "../verify/core/bundle.js";
import { erasedBy, parseEntry } from "../verify/core/entry.js";
import { verifyConsistency, verifyInclusion } from "../verify/core/merkle.js";
import { parseNote, type VerifierKey } from "../verify/core/note.js";
import { asProblem } from "../verify/core/problem.js";
import { checkAgainstMemo, parseMemo } from "../verify/solana/memo.js";
import { storeDamaged, unlessRejected } from "./errors.js";
import { base64, digestOf, hex, leafHash, sha256, treeRoot } from "./hash.js";
import type { Manifest, PublishMode } from "./journal.js";
import { headOf, type SignedLog } from "./source.js";

/** What is to go into one bundle. */
export interface BundlePlan {
  previousSize: number;
  size: number;
  first: number;
  entries: string[];
  bodies: { seq: number; entry: string; data: Uint8Array }[];
}

/** The least revealing mode in which these can be published. */
export function modeOf({ bodies, entries }: { bodies: unknown[]; entries: unknown[] }): PublishMode {
  if (bodies.length > 0) return "ciphertext";
  return entries.length > 0 ? "receipts" : "checkpoint";
}

export function manifestOf(bundle: Bundle, bytes: Uint8Array, publish = modeOf(bundle)): Manifest {
  const { createdAt, checkpoint, previousSize, first, entries, root, leaves } = bundle;
  const signers = parseNote(checkpoint.note).signatures.map(({ name }) => name);
  return {
    publish,
    createdAt,
    ...headOf(checkpoint),
    previousSize,
    first,
    entries: entries.length,
    bundleRoot: root,
    leaves,
    bytes: bytes.length,
    digest: digestOf(bytes),
    witnesses: signers.filter((name) => name !== checkpoint.origin),
  };
}

export const memoText = (bundle: Manifest, arweaveId: string): string =>
  `MEMSEAL v1 root=${bundle.bundleRoot} n=${bundle.leaves} ar=${arweaveId} d=${bundle.createdAt} ` +
  `log=${bundle.size}:${bundle.logRoot}`;

/** The journal is not signed, so what it holds for upload may be anything. */
export const isOwnBundle = (bytes: Uint8Array, key: VerifierKey): boolean =>
  unlessRejected(() => parseBundle(bytes, key)) !== undefined;

/** The journal is not signed, so a memo that is made from it is held against the bundle, which is. */
export function memoFits(text: string, bytes: Uint8Array, key: VerifierKey): boolean {
  const memo = parseMemo(text);
  return memo !== undefined && unlessRejected(() => checkAgainstMemo(parseBundle(bytes, key), memo)) !== undefined;
}

function encode({ source, key, head }: SignedLog, plan: BundlePlan): Buffer {
  const { previousSize, size, first, entries, bodies } = plan;
  const records = bodies.map(({ seq, entry: text, data }) => {
    const entry = parseEntry(text);
    if (!("seal" in entry) || entry.seal.body !== hex(leafHash(data))) {
      throw storeDamaged(`the body of entry ${seq} is not the one that it sealed`);
    }
    return { id: entry.id, created_at: entry.day, data: base64(data) };
  });
  const forgets = entries
    .map(parseEntry)
    .flatMap((entry) => (entry.type === "tombstone" ? [{ id: erasedBy(entry), destroyed_at: entry.day }] : []));
  const leaves = [
    ...bodies.map(({ data }) => leafHash(data)),
    ...forgets.map(({ id, destroyed_at }) => sha256(`\x02AIFA-FORGET|${id}|${destroyed_at}`)),
  ];
  const note = size === head.size ? head.note : source.checkpointAt(size);
  const consistency = previousSize > 0 && previousSize < size ? source.consistencyProof(previousSize, size) : [];
  const createdAt = source.today();
  const owner = hex(sha256(key.name));
  const root = hex(treeRoot(leaves));
  const last = entries.at(-1);
  const statement = bundleStatement({
    ...{ owner, createdAt, root, leaves: leaves.length, previousSize, consistency, first },
    checkpoint: { size, root: source.rootAt(size) },
    entries: entries.length,
    lastLeaf: last === undefined ? undefined : leafHash(Buffer.from(last)),
  });
  const log = {
    checkpoint: note,
    previous_size: previousSize,
    consistency: consistency.map(base64),
    first,
    entries,
    signature: base64(source.signBundle(statement)),
  };
  const bundle = { format: BUNDLE_FORMAT, created_at: createdAt, owner, records, forgets, root, log };
  return Buffer.from(`${JSON.stringify(bundle)}\n`);
}

/** An anchor cannot be taken back, so a bundle must pass the verifier, and be part of what the store last signed. */
function checkAgainstHead({ source, head }: SignedLog, bundle: Bundle): void {
  const { checkpoint, previousSize, consistency } = bundle;
  const mismatch = () => storeDamaged("the store's entries do not match its signed checkpoint");
  const toHead = checkpoint.size < head.size ? source.consistencyProof(checkpoint.size, head.size) : [];
  if (!verifyConsistency(checkpoint, head, toHead)) throw mismatch();
  if (previousSize > 0) {
    const previous = { size: previousSize, root: source.rootAt(previousSize) };
    if (!verifyConsistency(previous, checkpoint, consistency)) throw mismatch();
  }
  // The verifier has followed the chain of hashes, so the last entry vouches for the rest.
  const last = bundle.entries.at(-1);
  if (!last) return;
  const { seq } = last.entry;
  if (!verifyInclusion(last.leaf, seq, head, source.inclusionProof(seq, head.size))) throw mismatch();
}

export function buildBundle(log: SignedLog, plan: BundlePlan, publish: PublishMode) {
  try {
    const bytes = encode(log, plan);
    const bundle = parseBundle(bytes, log.key);
    checkAgainstHead(log, bundle);
    return { manifest: manifestOf(bundle, bytes, publish), bytes };
  } catch (error) {
    throw storeDamaged(`the verifier would reject the bundle (${asProblem(error).code})`);
  }
}
