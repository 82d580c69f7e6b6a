// Records that inherit so many parties that they name sets of them.

import fc from "fast-check";
import { expect, test } from "vitest";
import { exportDocument, importFile } from "../../src/migrate/index.js";
import { partsOf } from "../../src/store/parts.js";
import { SPOIL_HEAD_SEAL } from "../support/catalog.js";
import { everythingReadable, tempMemory, withDatabase } from "../support/memory.js";

const setsIn = ({ store }) => store.read(({ catalog }) => catalog.events("party_set"));
const sorted = (items) => [...items].sort();

/** A running summary, with a new source at each step. */
async function summaries(memory, length, about = () => ({})) {
  const ids = [];
  await memory.atomically((transaction) => {
    for (let n = 0; n < length; n++) {
      const options = { source: `mail-${n}`, derivedFrom: ids.slice(-1), ...about(n) };
      ids.push(transaction.remember(`Summary ${n}`, options).id);
    }
  });
  return ids;
}

async function copyOf(memory, selection) {
  const copy = await tempMemory();
  await importFile(copy.memory, { content: JSON.stringify(await exportDocument(memory, selection)) });
  return copy.memory;
}

test("each record of a random lineage inherits what its ancestors had, whichever of them are forgotten", {
  tags: "slow",
}, async () => {
  const name = fc.integer({ min: 0, max: 150 }).map((n) => `party-${n}`);
  const step = fc.record({
    subject: fc.oneof(name, fc.constant(undefined)),
    source: name,
    back: fc.uniqueArray(fc.integer({ min: 1, max: 5 }), { minLength: 1, maxLength: 3 }),
    stays: fc.boolean(),
  });
  for (const steps of fc.sample(fc.noBias(fc.array(step, { minLength: 160, maxLength: 160 })), {
    seed: 21,
    numRuns: 2,
  })) {
    const { memory, context } = await tempMemory();
    const all = [];
    await memory.atomically((transaction) => {
      for (const [n, { subject, source, back, stays }] of steps.entries()) {
        const parents = back.flatMap((distance) => all[n - distance] ?? []);
        const { id } = transaction.remember(`Note ${n}`, { subject, source, derivedFrom: parents.map(({ id }) => id) });
        const subjects = new Set([subject ?? [], ...parents.map((parent) => [...parent.subjects])].flat());
        const sources = new Set([source, ...parents.flatMap((parent) => [...parent.sources])]);
        all.push({ id, subjects, sources, stays });
      }
    });
    expect(setsIn(context).length).toBeGreaterThan(4);
    const gone = all.filter(({ stays }) => !stays).map(({ id }) => id);
    await memory.forget(gone, { withDerived: false });
    const left = all.filter(({ stays }) => stays);
    for (const store of [memory, await copyOf(memory)]) {
      for (const { id, subjects, sources } of left.filter((_, place) => place % 6 === 0)) {
        const traced = await store.provenance(id, { limit: 0 });
        expect([sorted(traced.subjects), sorted(traced.sources)]).toEqual([sorted(subjects), sorted(sources)]);
      }
    }
    for (const { source } of steps.filter((_, place) => place % 16 === 0)) {
      const heirs = left.filter(({ subjects, sources }) => subjects.has(source) || sources.has(source));
      const { erased } = await memory.forgetSubject(source, { dryRun: true, withSourced: true, skipMentions: true });
      expect(erased).toEqual(heirs.map(({ id }) => id));
    }
    const { source } = steps[0];
    const fallen = left.filter(({ sources }) => sources.has(source)).map(({ id }) => id);
    expect(sorted((await memory.retractLineage(source)).invalidated)).toEqual(sorted(fallen));
    expect([(await memory.verify()).problems, (await memory.checkAttribution()).problems]).toEqual([[], []]);
  }
});

test("a source whose own records are forgotten still slashes, holds, retracts and erases its heirs", async () => {
  const { memory, context } = await tempMemory();
  const ids = await summaries(memory, 80);
  const last = ids.at(-1);
  expect((await memory.forget(ids.slice(0, -1), { withDerived: false })).parties).toBe(0);
  const agent = memory.as({ agent: "bot" });
  expect(await agent.get(last)).toBeDefined();
  expect((await memory.trust.slash({ source: "mail-0" })).records).toEqual([last]);
  expect(await agent.get(last)).toBeUndefined();
  expect(await (await copyOf(memory)).as({ agent: "bot" }).get(last)).toBeUndefined();
  await memory.trust.reinstate({ source: "mail-0" });
  expect(await agent.get(last)).toBeDefined();

  await memory.holds.place({ subject: "mail-1" });
  await expect(memory.forget(last)).rejects.toMatchObject({ code: "legal_hold" });
  await memory.holds.release({ subject: "mail-1" });
  expect((await memory.retractLineage("mail-2")).invalidated).toEqual([last]);
  expect(await memory.forgetSubject("mail-3")).toMatchObject({ erased: [last], parties: 80 });
  expect(everythingReadable(context)).not.toMatch(/mail-|Summary/);
  expect((await memory.verify()).problems).toEqual([]);
});

test("a set tells whom its heirs are about", async () => {
  const { memory } = await tempMemory();
  const ids = await summaries(memory, 70, (n) => (n < 40 ? { subject: `person-${n}` } : {}));
  await memory.forget(ids.slice(0, -1), { withDerived: false });
  const erasedWith = async (name) => (await memory.forgetSubject(name, { dryRun: true, withSourced: false })).erased;
  expect([await erasedWith("person-0"), await erasedWith("mail-0")]).toEqual([ids.slice(-1), []]);
  expect((await exportDocument(memory, { subject: "person-0" })).records).toEqual([]);
});

test("a set that does not open hides its heirs from agents, and stops an erasure that it could change", async () => {
  const { memory, context, path } = await tempMemory();
  const ids = await summaries(memory, 40);
  const last = ids.at(-1);
  const [set] = setsIn(context);
  await memory.close();
  withDatabase(path, (database) => database.prepare("UPDATE bodies SET data = zeroblob(99) WHERE seq = ?").run(set));
  const damaged = (await tempMemory({ path })).memory;
  await expect(damaged.as({ agent: "bot" }).get(last)).rejects.toMatchObject({ code: "record_damaged" });
  const refusal = { code: "record_damaged", message: expect.stringContaining(ids[33]) };
  await expect(damaged.forgetSubject("mail-0")).rejects.toMatchObject(refusal);
  const passing = (await tempMemory({ path, onDamage() {} })).memory;
  expect(await passing.as({ agent: "bot" }).get(last)).toBeUndefined();
  expect((await damaged.forget(last)).erased).toEqual([last]);
});

/** One living heir of a set that does not open, in a store whose catalog must be rebuilt. */
async function heirOfUnknown(before = async (_) => {}) {
  const { memory, context, path } = await tempMemory();
  const ids = await summaries(memory, 40);
  await memory.forget(ids.slice(0, -1), { withDerived: false });
  await before(memory);
  const [set] = setsIn(context);
  await memory.close();
  withDatabase(path, (database) => {
    database.prepare("UPDATE bodies SET data = zeroblob(99) WHERE seq = ?").run(set);
    database.exec(SPOIL_HEAD_SEAL);
  });
  return { ...(await tempMemory({ path })), heir: ids.at(-1) };
}

test("a set whose members are unknown lifts no hold", async () => {
  const { memory, heir } = await heirOfUnknown((sound) => sound.holds.place({ subject: "mail-0" }));
  await expect(memory.forget(heir)).rejects.toMatchObject({ code: "legal_hold" });
});

test("a set whose members are unknown stops the store only until its heirs are forgotten", async () => {
  const { memory, context, heir } = await heirOfUnknown();
  expect(JSON.stringify((await memory.verify()).problems)).toContain(heir);
  expect((await memory.forget(heir)).erased).toEqual([heir]);
  expect(everythingReadable(context)).not.toMatch(/mail-|Summary/);
  await memory.remember("The store goes on");
  expect((await memory.list()).records).toHaveLength(1);
});

test("a running summary takes room, in the store and in an export, by its length", { tags: "slow" }, async () => {
  const roomFor = async (length) => {
    const { memory, context } = await tempMemory();
    const last = (await summaries(memory, length)).at(-1);
    expect((await (await copyOf(memory)).provenance(last, { limit: 0 })).sources).toHaveLength(length);
    const stored = context.store.read((store) => partsOf(store).sql.value("SELECT sum(length(data)) FROM bodies"));
    return [stored, JSON.stringify(await exportDocument(memory)).length];
  };
  const [few, many] = [await roomFor(100), await roomFor(500)];
  for (const [place, bytes] of many.entries()) expect(bytes).toBeLessThan(5.5 * few[place]);
});
