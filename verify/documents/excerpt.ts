// An excerpt: some entries of a signed log, the bodies of some of those, and one proof for them all.
import { equalBytes } from "@noble/ciphers/utils.js";
import { base64, hex } from "@scure/base";
import type { Dated } from "../core/dates.js";
import { decode, isCount, isHash, utf8 } from "../core/encoding.js";
import { type Entry, parseEntry } from "../core/entry.js";
import { leafHash, nodeHash, parseProof, type TreeHead, verifyConsistency } from "../core/merkle.js";
import { type Checkpoint, openCheckpoint, type VerifierKey } from "../core/note.js";
import { failed } from "../core/problem.js";
import { openBody } from "./body.js";
import { malformed } from "./json.js";
import { isText, listOf, type Of, objectOf } from "./shape.js";

export const isExcerpt = objectOf({
  checkpoint: isText,
  entries: listOf(isText),
  bodies: listOf(objectOf({ seq: isCount, data: isText, key: isText })),
  proof: listOf(isText),
  prefixes: listOf(objectOf({ size: isCount, root: isHash, consistency: listOf(isText) })),
});
export type Excerpt = Of<typeof isExcerpt>;

export interface OpenedExcerpt {
  checkpoint: Checkpoint;
  /** In log order. */
  entries: Entry[];
  /** The leaf hash of each entry, by its `seq`. */
  leaves: Map<number, Uint8Array>;
  bodies: Map<number, Record<string, unknown>>;
  /** Earlier states of the same log, by which it is tied to anchors. */
  prefixes: TreeHead[];
}

/** Walks the RFC 6962 tree from the left. Each largest subtree with no entry shown takes the proof's next hash. */
function rootOver(shown: { seq: number; leaf: Uint8Array }[], proof: string[], size: number): Uint8Array | undefined {
  let [entries, hashes] = [0, 0];
  const subtree = (from: number, to: number): Uint8Array | undefined => {
    const next = shown[entries];
    if (!next || next.seq >= to) return decode(base64, proof[hashes++], 32);
    if (next.seq < from) return undefined;
    if (to - from === 1) return shown[entries++]?.leaf;
    let width = 1;
    while (width * 2 < to - from) width *= 2;
    const left = subtree(from, from + width);
    const right = left && subtree(from + width, to);
    return left && right && nodeHash(left, right);
  };
  const root = size > 0 ? subtree(0, size) : undefined;
  return entries === shown.length && hashes === proof.length ? root : undefined;
}

/** The rules of the log that can be seen in a part of it. Unless it is replayed, nothing else holds it to them. */
function checkInOrder(entries: Entry[]): void {
  const early = entries.find(({ day }, i) => day < (entries[i - 1]?.day ?? day));
  if (early) throw failed("day_decreased", `Entry ${early.seq} is dated before an entry that it follows.`);
  if (new Set(entries.map(({ id }) => id)).size < entries.length) {
    throw failed("id_repeated", "An entry has the id of an earlier entry.");
  }
  const erased = entries.flatMap((entry) => (entry.type === "tombstone" && "record" in entry ? entry.record : []));
  if (new Set(erased).size < erased.length) throw failed("used_after_erasure", "A record is erased twice.");
}

/** A document cannot be older than what it shows. Backdated, it would owe nothing on all that was logged since. */
export function checkMadeAfter(generatedAt: string, entries: Dated[]): void {
  const later = entries.find(({ day }) => day > generatedAt.slice(0, 10));
  if (later) throw failed("document_misdated", `The file says that it was made before the day of entry ${later.seq}.`);
}

/** `inspect` sees the entries before they are believed, so that an omission is named as one and not as a bad proof. */
export function openExcerpt(
  excerpt: Excerpt,
  key: VerifierKey,
  inspect?: (entries: Entry[], size: number) => void,
): OpenedExcerpt {
  const checkpoint = openCheckpoint(excerpt.checkpoint, key);
  const shown = excerpt.entries.map((text) => {
    const entry = parseEntry(text);
    return { entry, seq: entry.seq, leaf: leafHash(utf8(text)) };
  });
  const entries = shown.map(({ entry }) => entry);
  inspect?.(entries, checkpoint.size);
  const root = rootOver(shown, excerpt.proof, checkpoint.size);
  if (!root || !equalBytes(root, checkpoint.root)) {
    throw failed("inclusion_failed", "The entries and their proof do not hash to the signed root.");
  }

  checkInOrder(entries);

  const bySeq = new Map(entries.map((entry) => [entry.seq, entry]));
  const bodies: OpenedExcerpt["bodies"] = new Map();
  for (const body of excerpt.bodies) {
    const [entry, data, bodyKey] = [bySeq.get(body.seq), decode(base64, body.data), decode(base64, body.key, 32)];
    if (!entry || bodies.has(body.seq)) throw failed("body_unexpected", "A body is repeated, or has no entry.");
    if (!data || !bodyKey) throw malformed("has a body or key that is not base64");
    bodies.set(body.seq, openBody(entry, data, bodyKey));
  }

  const prefixes = excerpt.prefixes.map(({ size, root: rootHex, consistency }) => {
    const [head, proof] = [{ size, root: hex.decode(rootHex) }, parseProof(consistency)];
    if (proof && verifyConsistency(head, checkpoint, proof)) return head;
    throw failed("consistency_failed", `The signed log does not begin with the ${size} entries that the file says.`);
  });
  return { checkpoint, entries, leaves: new Map(shown.map(({ seq, leaf }) => [seq, leaf])), bodies, prefixes };
}
