import { describe, expect, test } from "vitest";
import { FAN_OUT } from "../../src/store/keys/key-tree.js";
import { partsOf } from "../../src/store/parts.js";
import { BOB, expectSound, household, refusal } from "../keys/support.js";
import { SMALL_SEGMENTS, textOf } from "../stress/children/talk.js";
import { tempMemory, withDatabase } from "../support/memory.js";
import { Remnants, tracesOf, vectorOf } from "./remnants.js";
import { ownProvider, storeUnder } from "./support.js";

const OPTIONS = { segmentSizes: SMALL_SEGMENTS, embedder: (texts) => texts.map(vectorOf) };
const NONE = { body: false, term: false, vector: false };

async function watchedStore() {
  const store = await tempMemory(OPTIONS);
  const texts = Array.from({ length: 2 * FAN_OUT }, (_, n) => textOf(`edited ${n}`));
  const written = await store.memory.rememberMany(texts.map((text) => ({ text })));
  await store.context.meaning.settled();
  // So that no slot so far lies in the newest bucket, which each erasure renews anyway.
  await store.memory.rememberMany(texts.map((_, n) => ({ text: textOf(`later ${n}`) })));
  await store.context.meaning.settled();
  const remnants = new Remnants();
  remnants.watch(store.context);
  const traces = async (text) => tracesOf(text, remnants.readUnder(await remnants.mastersOf(store.context)));
  return { ...store, remnants, traces, id: written[0].id, text: texts[0] };
}

describe("an erasure reaches what was hidden from it in the database", () => {
  const firstOf = (kind) => `id = (SELECT id FROM segments WHERE kind = '${kind}' ORDER BY first)`;
  test.each([
    ["terms whose row is gone", `DELETE FROM segments WHERE ${firstOf("terms")}`],
    ["vectors whose row is gone", `DELETE FROM segments WHERE ${firstOf("vectors")}`],
    ["vectors under another range", `UPDATE segments SET first = 0, last = 0 WHERE ${firstOf("vectors")}`],
    ["vectors under another kind", `UPDATE segments SET kind = 'other' WHERE ${firstOf("vectors")}`],
    [
      "terms whose slot a body claims",
      `INSERT INTO bodies SELECT -1, owner, slot, data FROM segments WHERE ${firstOf("terms")};
       DELETE FROM segments WHERE ${firstOf("terms")}`,
    ],
    ["a body under another entry", "UPDATE bodies SET seq = -1 WHERE seq = 1"],
    [
      "a body whose slot another claims",
      "UPDATE bodies SET slot = (SELECT slot FROM bodies WHERE seq = 1) WHERE seq = 2; DELETE FROM bodies WHERE seq = 1",
    ],
  ])("%s", async (_, edit) => {
    const { memory, path, traces, id, text } = await watchedStore();
    expect(await traces(text)).toEqual({ body: true, term: true, vector: true });
    withDatabase(path, (db) => db.exec(edit));
    expect(await memory.forget(id)).toMatchObject({ erased: [id], purged: true });
    expect(await traces(text)).toEqual(NONE);
  });

  test("although other writes came in between", async () => {
    const { memory, context, path, traces, id, text } = await watchedStore();
    withDatabase(path, (db) => db.exec(`UPDATE segments SET first = 0, last = 0 WHERE ${firstOf("vectors")}`));
    await memory.remember("Carol rows");
    await context.meaning.settled();
    await memory.forget(id);
    expect(await traces(text)).toEqual(NONE);
  });

  test("a vector whose row is gone, with the head from before it", async () => {
    const { memory, context, path, traces, remnants } = await watchedStore();
    const text = textOf("the newest");
    const { id } = await memory.remember(text);
    const seal = withDatabase(path, (db) => db.prepare("SELECT seal FROM head").pluck().get());
    await context.meaning.settled();
    remnants.keepAll(partsOf(context.store));
    withDatabase(path, (db) => {
      db.prepare("UPDATE head SET seal = ?").run(seal);
      db.exec("DELETE FROM segments WHERE id = (SELECT max(id) FROM segments)");
    });
    expect((await traces(text)).vector).toBe(true);
    await memory.forget(id);
    expect(await traces(text)).toEqual(NONE);
  });
});

test("an erasure does not lock the keyring out of a store whose head says wrongly where the steps begin", async () => {
  const { memory, path, alice } = await household();
  for (const id of alice) {
    withDatabase(path, (db) => db.exec("UPDATE head SET steps_from = 1000000"));
    expect(await memory.forget(id)).toMatchObject({ purged: true });
  }
  await expectSound((await tempMemory({ path })).memory, BOB);
});

describe("an event of the epochs that does not open", () => {
  const spoil = (path) => withDatabase(path, (db) => db.exec("UPDATE bodies SET data = randomblob(99) WHERE seq = 1"));

  test("leaves nothing called shut or destroyed, also where damage is passed over", async () => {
    const keyProvider = ownProvider();
    const { memory, path } = await storeUnder(keyProvider, { onDamage: () => {} });
    await memory.forget((await memory.remember("Carol rows")).id);
    spoil(path);
    expect((await memory.keys.status()).erasedUnshut).toBe(1);
    expect(await refusal(memory.keys.shred({ keepDays: 0, adopt: true }))).toMatchObject({ code: "record_damaged" });
    expect(keyProvider.calls).not.toContain("destroy");
  });

  test("keeps a panic from saying purged", { tags: "slow" }, async () => {
    const { memory, path } = await storeUnder(ownProvider());
    await memory.remember("Carol rows");
    await memory.keys.rekey("one");
    spoil(path);
    expect(await memory.keys.panic("forget everything")).toMatchObject({ records: 1, purged: false });
  });
});
