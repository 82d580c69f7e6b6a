// The public vectors against the writer's own code. The writer proves and signs, so it must reproduce each valid case.
import { readdirSync, readFileSync } from "node:fs";
import portable from "scrypt-js";
import { expect, test, vi } from "vitest";
import { deriveKey } from "../../keys/passphrase.js";
import * as randomness from "../../keys/random.js";
import { decrypt, encrypt } from "../../keys/seal.js";
import { ed25519Signer } from "../../keys/signer.js";
import { CheckpointSigner, hashToBase64 } from "../../src/ledger/checkpoint.js";
import { canonicalJson } from "../../src/ledger/entry.js";
import { leafHash, proveConsistency, proveInclusion, rootOf } from "../../src/ledger/tree.js";
import { treeOver } from "../ledger/support.js";
import { sharedJson, sharedPath } from "../support/files.js";

const bytes = (hex) => Buffer.from(hex, "hex");
const vector = (name) => sharedJson(`vectors/${name}.json`);
const roots = vector("rfc6962-roots");
const smallTree = treeOver(roots.leavesHex.map((leaf) => leafHash(bytes(leaf))));

test("RFC 6962 leaves and roots", () => {
  expect(roots.leavesHex.map((leaf) => leafHash(bytes(leaf)))).toEqual(roots.leafHashesHex);
  expect(roots.rootsBySizeHex.map((_, size) => rootOf(smallTree, size))).toEqual(roots.rootsBySizeHex);
});

test("RFC 6962 proofs over those leaves", () => {
  const happy = (name) => vector(name).filter((item) => /^\d\/happy-path$/.test(item.name));
  const [inclusions, consistencies] = [happy("rfc6962-inclusion"), happy("rfc6962-consistency")];
  expect([inclusions.length, consistencies.length]).toEqual([5, 5]);
  for (const { leafIdx, treeSize, proof } of inclusions) {
    expect(proveInclusion(smallTree, leafIdx, treeSize).map(hashToBase64)).toEqual(proof ?? []);
  }
  for (const { size1, size2, proof } of consistencies) {
    expect(proveConsistency(smallTree, size1, size2).map(hashToBase64)).toEqual(proof ?? []);
  }
});

test("roots and proofs of a tree of 70,000, as Go computes them", () => {
  const large = vector("generated/tree-70000");
  const tree = treeOver(Array.from({ length: large.size }, (_, index) => leafHash(`leaf ${index}`)));
  for (const { size, root } of large.roots) expect(hashToBase64(rootOf(tree, size))).toBe(root);
  for (const { index, proof } of large.inclusion) {
    expect(proveInclusion(tree, index, large.size).map(hashToBase64)).toEqual(proof ?? []);
  }
  for (const { oldSize, proof } of large.consistency) {
    expect(proveConsistency(tree, oldSize, large.size).map(hashToBase64)).toEqual(proof ?? []);
  }
});

test("a signed note and its verifier key, byte for byte", () => {
  const { testSignerKey, vkeys, note } = vector("signed-notes").find((item) => item.testSignerKey);
  const [, name, seed] = /^PRIVATE\+KEY\+([^+]+)\+[^+]+\+(.+)$/.exec(testSignerKey);
  const signer = new CheckpointSigner(name, ed25519Signer(Buffer.from(seed, "base64").subarray(1)));
  expect(signer.verifierKey).toBe(vkeys[0]);
  expect(signer.signNote(note.slice(0, note.lastIndexOf("\n\n") + 1))).toBe(note);
});

test("RFC 8785 documents and numbers", () => {
  const read = (side, name) => readFileSync(sharedPath(`vectors/rfc8785/${side}/${name}`), "utf8");
  const names = readdirSync(sharedPath("vectors/rfc8785/input"));
  expect(names).toHaveLength(6);
  for (const name of names) expect(canonicalJson(JSON.parse(read("input", name)))).toBe(read("output", name));
  for (const { ieee754Hex, expected } of vector("rfc8785/numbers")) {
    expect(canonicalJson(bytes(ieee754Hex).readDoubleBE())).toBe(expected);
  }
});

test.each(vector("rfc8032-ed25519"))("RFC 8032 $name", ({ priv, pub, msg, sig }) => {
  const signer = ed25519Signer(bytes(priv));
  expect([signer.publicKey, signer.sign(bytes(msg))]).toEqual([bytes(pub), bytes(sig)]);
  expect(signer.signed(bytes(msg), bytes(sig))).toBe(true);
});

test.each(vector("nist-aes-256-gcm"))("NIST GCM case %#", ({ key, nonce, plaintext, aad, ciphertext, tag }) => {
  const sealed = bytes(nonce + ciphertext + tag);
  vi.spyOn(randomness, "random").mockReturnValueOnce(bytes(nonce));
  expect(encrypt(bytes(key), bytes(plaintext), bytes(aad))).toEqual(sealed);
  expect(decrypt(bytes(key), sealed, bytes(aad))).toEqual(bytes(plaintext));
  expect(decrypt(bytes(key), sealed.subarray(0, -12), bytes(aad))).toBeUndefined();
});

test.each(vector("rfc7914-scrypt"))(
  "RFC 7914 N=$N, in both implementations",
  ({ password, salt, N, r, p, dkLen, keyHex }) => {
    expect(deriveKey(password, { N, r, p, salt: Buffer.from(salt) }, dkLen)).toEqual(bytes(keyHex));
    expect(Buffer.from(portable.syncScrypt(Buffer.from(password), Buffer.from(salt), N, r, p, dkLen))).toEqual(
      bytes(keyHex),
    );
  },
);
