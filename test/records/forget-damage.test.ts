import { expect, test } from "vitest";
import { MemsealSession } from "../../src/adapters/openai-agents.js";
import { importFile, undoImport } from "../../src/migrate/index.js";
import { partsOf } from "../../src/store/parts.js";
import { tempMemory, testClock } from "../support/memory.js";
import { spoilt } from "./spoilt.js";

const DAMAGES = {
  "the hold": async () => undefined,
  "a later change": async (memory, { id }) =>
    void (await (id ? memory.confirm(id) : memory.trust.slash({ source: "ada" }))),
  "the record": async (_memory, _target, id) => id,
};

test.each(["record", "subject"].flatMap((on) => Object.keys(DAMAGES).map((damage) => [on, damage])))(
  "a hold on a %s holds although %s does not open, until it is released",
  async (on, damage) => {
    const clock = testClock();
    const store = await tempMemory({ clock });
    await importFile(store.memory, {
      content: '{"text":"Signed the lease","subject":"ada","source":"ada","kind":"event"}',
    });
    const [{ id }] = (await store.memory.list()).records;
    const target = on === "record" ? { id } : { subject: "ada" };
    await store.memory.holds.place({ ...target, matter: "Lease" });
    const memory = await spoilt(store, await DAMAGES[damage](store.memory, target, id), { clock });
    clock.advanceDays(9);

    for (const attempt of [() => memory.forget(id), () => memory.forgetSubject("ada"), () => undoImport(memory)])
      await expect(attempt()).rejects.toMatchObject({ code: "legal_hold" });
    await expect(memory.forget({ where: { subject: "ada" } })).rejects.toThrow(/legal hold|does not open/);
    expect(await memory.applyRetention(1)).toMatchObject({ erased: [], held: [id] });

    // Only a hold on a subject can be listed without its record.
    if (on === "subject" && damage === "the record") expect(await memory.holds.list()).toMatchObject([target]);
    else await expect(memory.holds.list()).rejects.toMatchObject({ code: "record_damaged" });
    const holds = await (await tempMemory({ path: store.path, clock, onDamage() {} })).memory.holds.list();
    expect(holds.length).toBeGreaterThan(0);
    for (const { matter } of holds) await memory.holds.release({ ...target, matter });
    expect((await memory.forget(id)).erased).toEqual([id]);
  },
);

test("a subject's unreadable hold keeps later records, outlasts other changes, and gives way to panic", async () => {
  const store = await tempMemory();
  await store.memory.remember("Signed the lease", { subject: "ada" });
  await store.memory.holds.place({ subject: "ada" });
  const { catalog } = partsOf(store.context.store);
  const hold = catalog.idOf(catalog.size - 1);
  const [sessionId, hello] = ["chat", [{ role: "user", content: "Hello" }]];
  await new MemsealSession(store.memory, { user: "ada", sessionId }).addItems(hello);
  const memory = await spoilt(store, hold);
  const session = new MemsealSession(memory, { user: "ada", sessionId });
  for (const change of [() => memory.trust.reinstate({ source: "ada" }), () => session.addItems(hello)])
    await expect(change()).rejects.toMatchObject({ code: "record_damaged" });
  await expect(session.clearSession()).rejects.toMatchObject({ code: "legal_hold" });
  expect(await memory.keys.panic("forget everything")).toMatchObject({ records: 2, parties: 1 });
});

test("a damaged change that placed no hold keeps nothing", async () => {
  const store = await tempMemory();
  const { id } = await store.memory.remember("Signed the lease", { scope: "flat" });
  await store.memory.confirm(id);
  expect((await (await spoilt(store)).as({ scope: "flat" }).forget(id)).erased).toEqual([id]);
});

test.each([[undefined], [{ tail: 1 }]])(
  "an erasure that a damaged record may belong to is refused (%j)",
  async (segmentSizes) => {
    const store = await tempMemory({ segmentSizes });
    const copies = await store.memory.rememberMany(
      ["porter", "notice"].map((source) => ({ text: "Owes rent", subject: "ada", source, kind: "event" })),
    );
    const other = await store.memory.remember("Rows", { subject: "bo" });
    const memory = await spoilt(store, copies[1].id, { segmentSizes });
    for (const attempt of [
      () => memory.forget(copies[0].id),
      () => memory.forget({ where: { subject: "ada" } }),
      () => memory.applyRetention(0),
    ]) {
      await expect(attempt()).rejects.toMatchObject({
        code: "record_damaged",
        message: expect.stringContaining(copies[1].id),
      });
    }
    expect((await memory.forget(other.id)).erased).toEqual([other.id]);
    for (const { id } of copies.toReversed()) expect((await memory.forget(id)).erased).toEqual([id]);
  },
);

test("corrections beyond a damaged one are still reached", async () => {
  const store = await tempMemory();
  const first = await store.memory.remember("The key is under the fern");
  const second = await store.memory.correct(first.id, "The key is under the cactus");
  const third = await store.memory.correct(second.id, "The key is under the orchid");
  const memory = await spoilt(store, second.id);
  // Its exact copies cannot be looked for, so it goes only if it is named.
  const refusal = { code: "record_damaged", message: expect.stringContaining(second.id) };
  await expect(memory.forget(first.id)).rejects.toMatchObject(refusal);
  const erased = [first.id, second.id, third.id];
  for (const named of [[second.id], [first.id, second.id]]) {
    expect(await memory.forget(named, { dryRun: true })).toMatchObject({ erased, metDamage: true });
  }
  expect((await memory.forget(second.id)).erased).toEqual(erased);
});

test("a name that damage hides is not taken for nobody's", async () => {
  const store = await tempMemory();
  await store.memory.atomically((transaction) => transaction.remember("They share a flat", { alsoAbout: ["ada"] }));
  const memory = await spoilt(store, partsOf(store.context.store).catalog.idOf(1));
  await expect(memory.forgetSubject("ada")).rejects.toMatchObject({ code: "record_damaged" });
});
