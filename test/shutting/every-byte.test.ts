/** @module-tag slow */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FAN_OUT } from "../../src/store/keys/key-tree.js";
import { SMALL_SEGMENTS, textOf } from "../stress/children/talk.js";
import { pick } from "../stress/support.js";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { expectNoOtherKeys, keysInUse, Remnants, tracesOf, vectorOf } from "./remnants.js";
import { ownProvider, storeUnder } from "./support.js";

const PASSPHRASE = "correct horse";
const OPTIONS = { segmentSizes: SMALL_SEGMENTS, embedder: (texts) => texts.map(vectorOf) };

/** Writes and erases, with rehearsals, and with writes and erasures that never commit. `check` follows each erasure. */
async function live({ memory, context }, remnants, between, check) {
  const [kept, erased] = [new Map(), []];
  const cutShort = async (work) => {
    await context.meaning.settled();
    remnants.cutsNextCommit = true;
    await expect(work()).rejects.toThrow("Cut short.");
  };
  for (let round = 0; round < 6; round++) {
    const batch = (name) =>
      Array.from({ length: 3 + pick(14, name, round) }, (_, n) => ({
        text: textOf(`${name} ${round} ${n}`),
        subject: `person ${pick(5, round, n)}`,
      }));
    // What the cut write held comes again later, in other slots.
    await cutShort(() => memory.rememberMany(batch("late")));
    for (const records of [batch("early"), batch("late")]) {
      for (const [n, { id }] of (await memory.rememberMany(records)).entries()) kept.set(id, records[n]);
    }
    await memory.recall("anything");
    await between(round);
    const ids = [...kept.keys()];
    const [spared, target] = [ids[pick(ids.length, "spared", round)], ids[pick(ids.length, "target", round)]];
    await memory.forget(spared, { dryRun: true });
    await cutShort(() => memory.forget(spared));
    const result = await (round % 2 === 0 ? memory.forget(target) : memory.forgetSubject(kept.get(target).subject));
    for (const id of result.erased) {
      erased.push(kept.get(id).text);
      kept.delete(id);
    }
    await check(result);
  }
  expect((await memory.verify()).problems).toEqual([]);
  return { kept: [...kept.values()].map(({ text }) => text), erased };
}

function expectShut(remnants, masters, { kept, erased }) {
  const opened = remnants.readUnder(masters);
  expect(erased.length).toBeGreaterThan(10);
  for (const text of erased) expect(tracesOf(text, opened)).toEqual({ body: false, term: false, vector: false });
  // The control: the same search finds what was not erased.
  expect(tracesOf(kept[0], opened)).toEqual({ body: true, term: true, vector: true });
}

test("with the keyring in use and the heirs' shares, no byte ever held opens what was erased", async () => {
  const store = await tempMemory({ ...OPTIONS, passphrase: PASSPHRASE });
  const { memory, context, path } = store;
  const remnants = new Remnants();
  remnants.watch(context);
  const shares = [];
  const living = () => remnants.mastersIn([readFileSync(`${path}.key`, "utf8")], { passphrase: PASSPHRASE, shares });
  async function between(round) {
    if (round === 1) shares.push((await memory.keys.split({ shares: 2, threshold: 2 })).shares);
    if (round === 3) await memory.keys.rotate();
  }
  const texts = await live(store, remnants, between, async ({ purged }) => {
    expect(purged).toBe(true);
    expect(remnants.keysUnder(await living())).toEqual(keysInUse(context));
  });
  expectShut(remnants, await living(), texts);

  // An older keyring is the one thing left, and shows that the search would find what was erased.
  const opened = remnants.readUnder(await remnants.mastersIn(remnants.keyrings, { passphrase: PASSPHRASE }));
  expect(tracesOf(texts.erased[0], opened)).toMatchObject({ body: true, vector: true });
  expect(texts.erased.some((text) => tracesOf(text, opened).term)).toBe(true);
});

test("after a shred and its days, nor does any earlier keyring or replaced key part, with the provider's keys", async () => {
  const keyProvider = ownProvider();
  const store = await storeUnder(keyProvider, OPTIONS);
  const { memory, context } = store;
  const remnants = new Remnants();
  remnants.watch(context);
  const [away, shares] = [tempDir(), []];
  const backUp = async () => {
    const { keys } = await memory.keys.backup(join(away, "data"), { keysTo: join(away, "keys") });
    remnants.keepKeyPart(keys);
  };
  const everyKey = () => remnants.mastersIn(remnants.keyrings, { keyProvider, shares });
  async function between(round) {
    if (round === 1) shares.push((await memory.keys.split({ shares: 2, threshold: 2 })).shares);
    if (round % 2 === 0) await backUp();
    if (round === 3) await memory.keys.shred({ keepDays: 30 });
  }
  const texts = await live(store, remnants, between, (result) => {
    expect(result).toMatchObject({ purged: false, waitsFor: "shred" });
  });
  expect(await memory.keys.shred()).toMatchObject({ destroyed: [], purged: false });
  await backUp();
  keyProvider.clock.advanceDays(29);
  expect(await memory.keys.shred()).toMatchObject({ destroyed: [], purged: false });
  expect(tracesOf(texts.erased[0], remnants.readUnder(await everyKey())).body).toBe(true);

  keyProvider.clock.advanceDays(1);
  expect(await memory.keys.shred()).toMatchObject({
    destroyed: [expect.any(String), expect.any(String)],
    purged: true,
  });
  expectShut(remnants, await everyKey(), texts);
});

test.each([2 * FAN_OUT, FAN_OUT ** 2 + FAN_OUT])(
  "a write of %i records that was cut short is shut by an erasure far from it",
  async (length) => {
    const { memory, context } = await tempMemory();
    await memory.remember("Carol rows");
    const remnants = new Remnants();
    remnants.watch(context);
    const batch = Array.from({ length }, (_, n) => ({ text: `note ${n}` }));
    remnants.cutsNextCommit = true;
    await expect(memory.rememberMany(batch)).rejects.toThrow("Cut short.");
    const written = await memory.rememberMany(batch);
    expect(await memory.forget(written.at(-1).id)).toMatchObject({ purged: true });
    await expectNoOtherKeys(remnants, context);
  },
);
