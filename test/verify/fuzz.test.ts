// Each parser gets damaged copies of good input. It may refuse with a Problem, or give the same answer: nothing else.
// @module-tag slow
import { Keypair, PublicKey, Transaction } from "@solana/web3.js";
import canonicalize from "canonicalize";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseEntry } from "../../verify/core/entry.js";
import { openCheckpoint, parseVerifierKey } from "../../verify/core/note.js";
import { asProblem } from "../../verify/core/problem.js";
import { checkQuorum, parseQuorum } from "../../verify/core/witness.js";
import { checkTlogProof } from "../../verify/documents/checkpoint.js";
import { openBody } from "../../verify/documents/excerpt.js";
import { checkPadamBundle, parseForeignMemo } from "../../verify/solana/foreign.js";
import { parseMemo } from "../../verify/solana/memo.js";
import { isSignedBy, MEMO_PROGRAM, parseTransaction } from "../../verify/solana/transaction.js";
import { SEED, scaled } from "../stress/support.js";
import { checkBundles } from "./support.js";
import { memoOf, story, witness } from "./writer.js";

const { log, bundles } = story();
const key = parseVerifierKey(log.key);

const fragment = fc.oneof(
  fc.uint8Array({ maxLength: 2 }),
  fc.constantFrom(...'\n "\\,:+=019af{}[]—\ufeff').map((text) => Buffer.from(text)),
);

function damaged(original) {
  const bytes = Buffer.from(original);
  return fc
    .tuple(fc.noBias(fc.nat(bytes.length)), fc.constantFrom(0, 1, 1, 1, 2, 40, bytes.length), fragment)
    .map(([at, cut, added]) => Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + cut)]))
    .filter((copy) => !copy.equals(bytes));
}

function refusing(parse) {
  try {
    return parse();
  } catch (error) {
    asProblem(error);
  }
}

const fuzz = (input, holds, numRuns = 600) =>
  fc.assert(
    fc.property(input, (value) => void holds(value)),
    { seed: SEED + 1, numRuns: numRuns * scaled(1, 20) },
  );

/** `read` gives only what it vouches for, which damage must never change. */
function neverMisreads(original, read, numRuns = 600) {
  const truth = read(Buffer.from(original));
  expect(truth).toBeDefined();
  fuzz(damaged(original), (bytes) => expect(refusing(() => read(bytes)) ?? truth).toEqual(truth), numRuns);
}

test("verifier keys", () => neverMisreads(log.key, (bytes) => parseVerifierKey(`${bytes}`)));

test("checkpoints", () =>
  neverMisreads(log.checkpoint(), (bytes) => {
    const { origin, size, root } = openCheckpoint(`${bytes}`, key);
    return { origin, size, root };
  }));

test("cosignatures", () => {
  const { key: line, cosign } = witness("w.example");
  const quorum = parseQuorum([line]);
  neverMisreads(
    cosign(log.checkpoint()),
    (bytes) => [checkQuorum([`${bytes}`], quorum), `${bytes}`.split("\n\n")[0]],
    300,
  );
});

test("proof files", () => neverMisreads(log.proof(6), (bytes) => checkTlogProof(`${bytes}`, key).entry, 300));

test("bodies", () => {
  const body = log.bodies.get(2);
  fuzz(damaged(body.data), (data) => expect(refusing(() => openBody(log.entry(2), data, body.key))).toBeUndefined());
});

test("entries are accepted only in their canonical spelling", () => {
  const spelled = (bytes) => {
    const entry = refusing(() => parseEntry(`${bytes}`));
    if (entry) expect(canonicalize(entry)).toBe(`${bytes}`);
  };
  fuzz(fc.oneof(...log.texts.map(damaged)), spelled, 5000);
  fuzz(fc.json(), (json) => expect(refusing(() => parseEntry(json))).toBeUndefined());
});

test("a memo has one spelling", () => {
  const text = memoOf(bundles[1], "A".repeat(43));
  const foreign = `PADAM-NOCTURNE v1 root=${"a".repeat(64)} n=3 ar=${"A".repeat(43)} d=2026-10-08`;
  expect(parseMemo(text)).toMatchObject({ leaves: 4, log: { size: 11 } });
  fuzz(damaged(text), (bytes) => expect(parseMemo(`${bytes}`)).not.toEqual(parseMemo(text)), 2000);
  fuzz(damaged(foreign), (bytes) =>
    expect(parseForeignMemo(`${bytes}`)?.root ?? "0".repeat(64)).toMatch(/^[0-9a-f]{64}$/),
  );
});

test("transactions", () => {
  const payer = Keypair.fromSeed(log.anchorPair.seed);
  const transaction = new Transaction({ feePayer: payer.publicKey, recentBlockhash: MEMO_PROGRAM });
  transaction.add({ programId: new PublicKey(MEMO_PROGRAM), keys: [], data: Buffer.from("memo") }).sign(payer);
  const signed = (wire) => refusing(() => isSignedBy(parseTransaction(wire), key.anchorAddress)) ?? false;
  expect(signed(transaction.serialize())).toBe(true);
  const v1 = fc.uint8Array({ maxLength: 300, max: 3, size: "max" }).map((bytes) => Buffer.of(0x81, ...bytes));
  fuzz(fc.oneof(damaged(transaction.serialize()), v1), (wire) => expect(signed(wire)).toBe(false), 1000);
});

/** A copy of a JSON document with one value, at any depth, replaced by any other. */
function reshaped(document) {
  const paths = (value) =>
    typeof value === "object"
      ? Object.entries(value).flatMap(([name, inner]) => [[name], ...paths(inner).map((path) => [name, ...path])])
      : [];
  return fc.tuple(fc.constantFrom(...paths(document)), fc.oneof(fc.jsonValue(), fc.nat(20))).map(([path, value]) => {
    const copy = structuredClone(document);
    path.slice(0, -1).reduce((inner, name) => inner[name], copy)[path.at(-1)] = value;
    return Buffer.from(JSON.stringify(copy));
  });
}

test("PADAM bundles", () => {
  const { records, forgets, root } = bundles[1];
  const bundle = { format: "padam-l3/1", records, forgets, root };
  const covered = (bytes) => {
    checkPadamBundle(bytes, { root, leaves: 4 });
    const json = JSON.parse(new TextDecoder().decode(bytes));
    return [json.records.map(({ data }) => data), json.forgets.map(({ id, destroyed_at }) => id + destroyed_at)];
  };
  neverMisreads(JSON.stringify(bundle), covered);
  fuzz(reshaped(bundle), (bytes) => refusing(() => covered(bytes)));
});

test("a damaged bundle verifies only if every field of it is intact", async () => {
  const original = bundles[1];
  const input = fc.oneof(damaged(JSON.stringify(original)), reshaped(original));
  const property = fc.asyncProperty(input, async (bytes) => {
    const verdict = await checkBundles(log, [bundles[0], bytes]);
    if (verdict.ok) expect(JSON.parse(new TextDecoder().decode(bytes))).toEqual(original);
    else expect(verdict.proven).toEqual([]);
  });
  await fc.assert(property, { seed: SEED + 2, numRuns: scaled(500, 6000) });
});
