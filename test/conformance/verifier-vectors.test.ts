import { readdirSync, readFileSync } from "node:fs";
import { base58 } from "@scure/base";
import { expect, test } from "vitest";
import { leafHash, rootOf, verifyConsistency, verifyInclusion } from "../../verify/core/merkle.js";
import { openCheckpoint, openNote, parseNote, parseNoteKey } from "../../verify/core/note.js";
import { isAdmissibleKey, verifySignature } from "../../verify/core/signature.js";
import { checkQuorum, parseQuorum } from "../../verify/core/witness.js";
import { decrypt } from "../../verify/documents/excerpt.js";
import { Tree } from "../../verify/log/tree.js";
import { isSignedBy, memosOf, parseTransaction } from "../../verify/solana/transaction.js";
import { sharedJson, sharedPath } from "../support/files.js";

const vectors = (name) => sharedJson(`vectors/${name}`);
const b64 = (text) => Buffer.from(text ?? "", "base64");
const fromHex = (text) => Buffer.from(text, "hex");
const hex = (bytes) => Buffer.from(bytes).toString("hex");
const hashes = (proof) => (proof ?? []).map(b64);

test("RFC 6962 roots", () => {
  const { leavesHex, leafHashesHex, rootsBySizeHex } = vectors("rfc6962-roots.json");
  const leaves = leavesHex.map((leaf) => leafHash(fromHex(leaf)));
  expect(leaves.map(hex)).toEqual(leafHashesHex);
  expect(rootsBySizeHex.map((_, size) => hex(rootOf(leaves.slice(0, size))))).toEqual(rootsBySizeHex);
});

test.each(vectors("rfc6962-inclusion.json"))(
  "inclusion $name",
  ({ leafHash: leaf, leafIdx, treeSize, root, proof, wantErr }) => {
    expect(verifyInclusion(b64(leaf), leafIdx, { size: treeSize, root: b64(root) }, hashes(proof))).toBe(!wantErr);
  },
);

test.each(vectors("rfc6962-consistency.json"))(
  "consistency $name",
  ({ name, size1, size2, root1, root2, proof, wantErr }) => {
    // Valid by its authors, but its roots are not 32 bytes, and this verifier checks lengths.
    const exception = name === "additional/sizes-are-equal-one-and-proof-is-empty";
    const [older, newer] = [
      { size: size1, root: b64(root1) },
      { size: size2, root: b64(root2) },
    ];
    expect(verifyConsistency(older, newer, hashes(proof))).toBe(!wantErr && !exception);
  },
);

test("Go's tree of 70,000 leaves", () => {
  const { size, roots, inclusion, consistency } = vectors("generated/tree-70000.json");
  const tree = new Tree();
  for (let i = 0; i < size; i++) tree.append(leafHash(Buffer.from(`leaf ${i}`)));
  const headAt = (at) => ({ size: at, root: tree.rootAt(at) });
  for (const known of roots) expect(hex(tree.rootAt(known.size))).toBe(hex(b64(known.root)));
  for (const { index, proof } of inclusion)
    expect(verifyInclusion(tree.leafAt(index), index, headAt(size), hashes(proof))).toBe(true);
  for (const { oldSize, proof } of consistency)
    expect(verifyConsistency(headAt(oldSize), headAt(size), hashes(proof))).toBe(true);
});

test.each(vectors("signed-notes.json"))("note $name", ({ vkeys, note }) => {
  for (const key of vkeys.map((line) => parseNoteKey(line))) {
    expect(openNote(note, key)).toBe(note.slice(0, note.lastIndexOf("\n\n") + 1));
    expect(() => openNote(`x${note}`, key)).toThrow(/does not verify/);
  }
});

test.each(vectors("real-checkpoints.json"))("checkpoint $name", ({ name, algorithm, vkey, note, inclusion }) => {
  if (algorithm !== "ed25519") {
    expect(parseNote(note).signatures).toHaveLength(1);
    expect(() => openNote(note, parseNoteKey(vectors("real-checkpoints.json")[0].vkey))).toThrow(/another key/);
    return;
  }
  const key = parseNoteKey(vkey);
  expect(note.startsWith(openNote(note, key))).toBe(true);
  // Go's origin is not its key's name, which ours must be.
  if (name.startsWith("go-")) return void expect(() => openCheckpoint(note, key)).toThrow(/another log/);
  const leaf = leafHash(b64(inclusion.entryBase64));
  expect(verifyInclusion(leaf, inclusion.index, openCheckpoint(note, key), hashes(inclusion.proof))).toBe(true);
});

test("Tessera's checkpoints are the roots of its leaves", () => {
  const read = (name) => readFileSync(sharedPath(`vectors/tessera-log/${name}`));
  const key = parseNoteKey(`${read("log.vkey")}`);
  const [tile, tree] = [read("tile/0/000.p/15"), new Tree()];
  for (let at = 0; at < tile.length; at += 32) tree.append(tile.subarray(at, at + 32));
  for (let size = 0; size <= 15; size++) {
    expect(openCheckpoint(`${read(`checkpoint.${size}`)}`, key)).toMatchObject({ size, root: tree.rootAt(size) });
  }
});

test("torchwood's cosignature", () => {
  const { note, witnessVkey } = vectors("generated/cosignature-v1.json");
  const quorum = parseQuorum([witnessVkey]);
  expect(checkQuorum([note], quorum)).toEqual([{ witness: "witness.example/w1", time: 0x6b2e4a57 }]);
  expect(() => checkQuorum([note.replace("\n15\n", "\n16\n")], quorum)).toThrow(/does not verify/);
});

test.each(vectors("rfc8032-ed25519.json"))("Ed25519 $name", ({ pub, msg, sig }) => {
  expect(isAdmissibleKey(fromHex(pub))).toBe(true);
  expect(verifySignature(fromHex(sig), fromHex(msg), fromHex(pub))).toBe(true);
  expect(verifySignature(fromHex(sig), fromHex(`${msg}00`), fromHex(pub))).toBe(false);
});

test.each(vectors("nist-aes-256-gcm.json"))("AES-256-GCM %#", ({ key, nonce, plaintext, aad, ciphertext, tag }) => {
  const data = fromHex(nonce + ciphertext + tag);
  expect(hex(decrypt(data, fromHex(key), fromHex(aad)))).toBe(plaintext);
  expect(decrypt(data.subarray(0, -1), fromHex(key), fromHex(aad))).toBeUndefined();
});

test("the two recorded devnet transactions parse, and their signatures verify", () => {
  const names = readdirSync(sharedPath("vectors/solana")).filter((name) => name.endsWith(".json"));
  expect(names).toHaveLength(2);
  for (const name of names) {
    const { meta, transaction: recorded } = vectors(`solana/${name}`).result;
    const wire = b64(readFileSync(sharedPath(`vectors/solana/${name.replace(".json", ".rebuilt-wire.b64")}`), "utf8"));
    const transaction = parseTransaction(wire);
    const logged = meta.logMessages.flatMap((line) => /Memo \(len \d+\): "(.*)"/.exec(line)?.[1] ?? []);
    expect(transaction.signers.map(({ signature }) => base58.encode(signature))).toEqual(recorded.signatures);
    expect(transaction.signers.every(({ address }) => isSignedBy(transaction, address))).toBe(true);
    expect([logged.length > 0, memosOf(transaction)]).toEqual([true, logged]);
  }
});
