import { Point } from "@noble/ed25519";
import { base58 } from "@scure/base";
import {
  AddressLookupTableAccount,
  Keypair,
  PublicKey,
  TransactionMessage,
  VersionedTransaction,
} from "@solana/web3.js";
import { expect, test } from "vitest";
import { rootOf, verifyConsistency, verifyInclusion } from "../../verify/core/merkle.js";
import { openCheckpoint, parseVerifierKey } from "../../verify/core/note.js";
import { openBody } from "../../verify/documents/excerpt.js";
import { IdIndex } from "../../verify/log/packed.js";
import { Tree } from "../../verify/log/tree.js";
import { endpointsOf } from "../../verify/solana/networks.js";
import { isSignedBy, MEMO_PROGRAM, memosOf, parseTransaction } from "../../verify/solana/transaction.js";
import { consistency, inclusion, keyPair, leafOf, noteKey, root, sha, story, TestLog } from "./writer.js";

const hex = (bytes) => Buffer.from(bytes).toString("hex");
const withCode = (code) => expect.objectContaining({ code });
const corruptions = (proof) => [
  ...proof.map((hash, i) => proof.with(i, sha(hash))),
  [...proof, sha("")],
  ...(proof.length > 0 ? [proof.slice(1)] : []),
];

test("every proof at every size to 33 holds, and none does with a hash changed, added or dropped", () => {
  const all = Array.from({ length: 33 }, (_, i) => leafOf(`${i}`));
  const tree = new Tree();
  for (const leaf of all) tree.append(leaf);
  for (let size = 1; size <= all.length; size++) {
    const leaves = all.slice(0, size);
    const head = { size, root: root(leaves) };
    expect(hex(rootOf(leaves))).toBe(hex(head.root));
    for (let i = 0; i < size; i++) {
      const older = { size: i + 1, root: root(leaves.slice(0, i + 1)) };
      const [path, link] = [inclusion(i, leaves), consistency(i + 1, leaves)];
      expect(hex(tree.rootAt(i, leaves.slice(i)))).toBe(hex(head.root));
      expect([verifyInclusion(leaves[i], i, head, path), verifyConsistency(older, head, link)]).toEqual([true, true]);
      expect(corruptions(path).some((bad) => verifyInclusion(leaves[i], i, head, bad))).toBe(false);
      expect(corruptions(link).some((bad) => verifyConsistency(older, head, bad))).toBe(false);
      expect(verifyInclusion(leaves[i], i + 1, head, path)).toBe(false);
      expect(verifyConsistency({ ...older, root: sha("") }, head, link)).toBe(false);
    }
  }
});

test("every id keeps its position as the index grows, however alike the ids are", () => {
  const ids = Array.from({ length: 10_000 }, (_, i) => i.toString(16).padStart(32, "0"));
  const index = new IdIndex();
  const before = ids.map((id) => {
    const position = index.positionOf(id);
    index.add(id);
    return position;
  });
  expect(new Set(before)).toEqual(new Set([undefined]));
  expect(ids.map((id) => index.positionOf(id))).toEqual([...ids.keys()]);
});

test("proofs hold past 32 bits", () => {
  const [left, leaf] = [sha("the first 2^40 leaves"), leafOf("last")];
  const head = { size: 2 ** 40 + 1, root: sha("\x01", left, leaf) };
  expect(verifyInclusion(leaf, 2 ** 40, head, [left])).toBe(true);
  expect(verifyConsistency({ size: 2 ** 40, root: left }, head, [leaf])).toBe(true);
});

test("a weak key is admitted neither as the log key nor as the anchor key", () => {
  const good = keyPair("good").publicKey;
  const orderTwo = Buffer.from(`ec${"ff".repeat(30)}7f`, "hex");
  const identity = Buffer.from(`01${"00".repeat(31)}`, "hex");
  const unreduced = Buffer.from(`ee${"ff".repeat(30)}7f`, "hex");
  const withTorsion = Point.fromBytes(good).add(Point.fromBytes(orderTwo)).toBytes();
  const line = (anchorKey, logKey) => noteKey(`memseal/${base58.encode(anchorKey)}`, logKey).line;
  expect(parseVerifierKey(line(good, good)).anchorAddress).toBe(base58.encode(good));
  for (const weak of [orderTwo, identity, unreduced, withTorsion]) {
    expect(() => parseVerifierKey(line(good, weak))).toThrow(withCode("key_weak"));
    expect(() => parseVerifierKey(line(weak, good))).toThrow(withCode("key_weak"));
  }
});

test("a signed note is a checkpoint only in its exact form", () => {
  const log = new TestLog().grow(3);
  const key = parseVerifierKey(log.key);
  const text = `${log.checkpoint().split("\n\n")[0]}\n`;
  const open = (note) => () => openCheckpoint(note, key);
  expect(open(log.signed(text))().size).toBe(3);
  expect(open(log.signed(text.replace("memseal/", "other/")))).toThrow(withCode("wrong_origin"));
  for (const bad of [
    text.replace("\n3\n", "\n03\n"),
    text.replace("=\n", "\n"),
    `${text}more\n`,
    `memseal-report/1\n${text}`,
  ]) {
    expect(open(log.signed(bad))).toThrow(withCode("checkpoint_malformed"));
  }
  const secondSignature = log.checkpoint(2).split("\n\n")[1];
  expect(open(log.checkpoint() + secondSignature)).toThrow(withCode("signature_invalid"));
});

test("a body opens only with its own ciphertext, key, owner and day", () => {
  const { log, partyId } = story();
  const open =
    (seq, { entry = {}, ...other } = {}) =>
    () => {
      const { data, key, party } = { ...log.bodies.get(seq), party: partyId, ...other };
      return openBody({ ...log.entry(seq), ...entry }, data, key, party);
    };
  for (const seq of log.bodies.keys()) expect(open(seq)().at).toMatch(log.entry(seq).day);
  expect(open(2)().text).toBe("Likes tea.");
  expect(open(2, { data: log.bodies.get(3).data })).toThrow(withCode("body_edited"));
  expect(open(2, { key: log.bodies.get(3).key })).toThrow(withCode("body_key_wrong"));
  expect(open(2, { entry: { id: partyId } })).toThrow(withCode("body_malformed"));
  expect(open(2, { entry: { day: "2026-03-02" } })).toThrow(withCode("body_malformed"));
  expect(open(1, { party: undefined })).toThrow(withCode("body_malformed"));
});

test("legacy, version 0 and version 1 transactions are read as web3.js reads them", () => {
  const [payer, other] = [keyPair("payer"), keyPair("other")];
  const [payerKey, otherKey, programId] = [payer.publicKey, other.publicKey, MEMO_PROGRAM].map(
    (key) => new PublicKey(key),
  );
  const data = Buffer.from("m".repeat(300));
  const message = new TransactionMessage({
    payerKey,
    recentBlockhash: otherKey.toBase58(),
    instructions: [
      {
        programId: PublicKey.default,
        keys: [{ pubkey: otherKey, isSigner: false, isWritable: true }],
        data: Buffer.from("no memo"),
      },
      { programId, keys: [], data },
    ],
  });
  const table = new AddressLookupTableAccount({ key: payerKey, state: { addresses: [otherKey] } });
  const wires = [message.compileToLegacyMessage(), message.compileToV0Message([table])].map((compiled) => {
    const transaction = new VersionedTransaction(compiled);
    transaction.sign([Keypair.fromSeed(payer.seed)]);
    return transaction.serialize();
  });
  // web3.js reads version 1 and cannot write it. This one sets a priority fee and a compute limit.
  const header = Buffer.of(0x81, 1, 0, 1, 0b111, 0, 0, 0);
  const accounts = [Buffer.of(1, 2), payer.publicKey, programId.toBuffer()];
  const v1 = Buffer.concat([header, other.publicKey, ...accounts, Buffer.alloc(12), Buffer.of(1, 1, 44, 1, 0), data]);
  wires.push(Buffer.concat([v1, payer.sign(v1)]));

  for (const wire of wires) {
    const [ours, theirs] = [parseTransaction(wire), VersionedTransaction.deserialize(wire)];
    expect(ours.version).toBe(theirs.version);
    expect(ours.instructions.map((call) => hex(call.data))).toEqual(
      theirs.message.compiledInstructions.map((call) => hex(call.data)),
    );
    expect(memosOf(ours)).toEqual([data.toString()]);
    expect([isSignedBy(ours, payerKey.toBase58()), isSignedBy(ours, otherKey.toBase58())]).toEqual([true, false]);
    expect(() => parseTransaction(Buffer.concat([wire, Buffer.of(0)]))).toThrow(withCode("transaction_malformed"));
  }
  expect(wires.map((wire) => parseTransaction(wire).version)).toEqual(["legacy", 0, 1]);
});

test("given URLs replace the defaults, and a localnet's must be on loopback", () => {
  const local = "http://127.0.0.1:1";
  expect(endpointsOf("mainnet", [local], [local])).toMatchObject({ rpcs: [local], gateways: [local] });
  expect(() => endpointsOf("localnet", ["http://127.0.0.1.invalid"], [local])).toThrow(withCode("bad_usage"));
});
