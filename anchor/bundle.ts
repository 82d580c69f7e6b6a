// Writes bundles and memos as docs/formats.md lays them out.

import { BUNDLE_FORMAT, type Bundle, bundleStatement, parseBundle } from "../verify/core/bundle.js";
import { erasedBy, parseEntry } from "../verify/core/entry.js";
import { verifyConsistency, verifyInclusion } from "../verify/core/merkle.js";
import { type Checkpoint, parseNote, type VerifierKey } from "../verify/core/note.js";
import { asProblem } from "../verify/core/problem.js";
import { checkAgainstMemo, parseMemo } from "../verify/solana/memo.js";
import type { Draft } from "./backlog.js";
import { storeDamaged } from "./errors.js";
import { base64, hex, leafHash, sha256, treeRoot } from "./hash.js";
import type { Manifest, PublishMode } from "./journal.js";
import type { LogSource } from "./source.js";

/** A log at the moment that a run began. */
export interface SignedLog {
  source: LogSource;
  key: VerifierKey;
  head: Checkpoint;
}

export function manifestOf(bundle: Bundle, bytes: Uint8Array, publish: PublishMode): Manifest {
  const { createdAt, checkpoint, previousSize, first, entries, root, leaves } = bundle;
  const signers = parseNote(checkpoint.note).signatures.map(({ name }) => name);
  return {
    publish,
    createdAt,
    size: checkpoint.size,
    logRoot: hex(checkpoint.root),
    previousSize,
    first,
    entries: entries.length,
    bundleRoot: root,
    leaves,
    bytes: bytes.length,
    digest: hex(sha256(bytes)),
    witnesses: signers.filter((name) => name !== checkpoint.origin),
  };
}

export const memoText = (bundle: Manifest, arweaveId: string): string =>
  `MEMSEAL v1 root=${bundle.bundleRoot} n=${bundle.leaves} ar=${arweaveId} d=${bundle.createdAt} ` +
  `log=${bundle.size}:${bundle.logRoot}`;

/** The journal is not signed, so what it holds for upload may be anything. */
export function isOwnBundle(bytes: Uint8Array, key: VerifierKey): boolean {
  try {
    parseBundle(bytes, key);
    return true;
  } catch (error) {
    asProblem(error);
    return false;
  }
}

/** The journal is not signed, so a memo that is made from it is held against the bundle, which is. */
export function memoFits(text: string, bytes: Uint8Array, key: VerifierKey): boolean {
  try {
    const memo = parseMemo(text);
    if (memo) checkAgainstMemo(parseBundle(bytes, key), memo);
    return memo !== undefined;
  } catch (error) {
    asProblem(error);
    return false;
  }
}

function encode({ source, key, head }: SignedLog, draft: Draft): Buffer {
  const { previousSize, size, first, entries, bodies } = draft;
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
  const [format, createdAt, owner, root] = [
    BUNDLE_FORMAT,
    source.today(),
    hex(sha256(key.name)),
    hex(treeRoot(leaves)),
  ];
  const last = entries.at(-1);
  const statement = bundleStatement({
    ...{ format, owner, createdAt, root, leaves: leaves.length, previousSize, consistency, first },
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
  const bundle = { format, created_at: createdAt, owner, records, forgets, root, log };
  return Buffer.from(`${JSON.stringify(bundle)}\n`);
}

/** An anchor cannot be taken back, so a bundle must pass the verifier, and be part of what the store last signed. */
function checkAgainstHead({ source, head }: SignedLog, bundle: Bundle): void {
  const { checkpoint, previousSize, consistency } = bundle;
  const toHead = checkpoint.size < head.size ? source.consistencyProof(checkpoint.size, head.size) : [];
  const last = bundle.entries.at(-1);
  const isSound =
    verifyConsistency(checkpoint, head, toHead) &&
    (previousSize === 0 ||
      verifyConsistency({ size: previousSize, root: source.rootAt(previousSize) }, checkpoint, consistency)) &&
    // The verifier has followed the chain of hashes, so the last entry vouches for the rest.
    (!last || verifyInclusion(last.leaf, last.entry.seq, head, source.inclusionProof(last.entry.seq, head.size)));
  if (!isSound) throw storeDamaged("the store's entries do not match its signed checkpoint");
}

export function buildBundle(log: SignedLog, draft: Draft, publish: PublishMode): { manifest: Manifest; bytes: Buffer } {
  try {
    const bytes = encode(log, draft);
    const bundle = parseBundle(bytes, log.key);
    checkAgainstHead(log, bundle);
    return { manifest: manifestOf(bundle, bytes, publish), bytes };
  } catch (error) {
    throw storeDamaged(`the verifier would reject the bundle (${asProblem(error).code})`);
  }
}
