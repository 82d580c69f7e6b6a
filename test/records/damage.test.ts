import { expect, test } from "vitest";
import { tempMemory } from "../support/memory.js";
import { spoilt } from "./spoilt.js";

// The index stores each record as it is written, so it still names one whose body no longer opens.
const INDEXED = { segmentSizes: { tail: 1 } };
const DAMAGED = { code: "record_damaged" };

const textsOf = (records) => records.map(({ text }) => text);

/** Damages a record's own body, or else a change to it. */
async function withDamaged(part, store, id) {
  if (part === "body") return spoilt(store, id, INDEXED);
  await store.memory.confirm(id);
  return spoilt(store, undefined, INDEXED);
}

test.each(["body", "change"])("a version with a damaged %s is not taken for none", async (part) => {
  const store = await tempMemory(INDEXED);
  const { id } = await store.memory.remember("The office is in Oslo", { key: "office", object: "Oslo" });
  const memory = await withDamaged(part, store, id);
  const move = () => memory.remember("The office is in Lima", { key: "office", object: "Lima" });
  const before = await memory.checkpoint();

  await expect(move()).rejects.toMatchObject(DAMAGED);
  await expect(memory.history("office")).rejects.toMatchObject(DAMAGED);
  await expect(memory.revert("office")).rejects.toMatchObject(DAMAGED);
  expect(await memory.checkpoint()).toBe(before);
  expect(await memory.remember("The kettle is new")).toMatchObject({ outcome: "created" });

  expect((await memory.verify()).problems.length).toBeGreaterThan(0);
  await memory.forget(id);
  expect(await move()).toMatchObject({ outcome: "created" });
});

test.each(["body", "change"])(
  "a correction or a slash does not skip a derived record with a damaged %s",
  async (part) => {
    const store = await tempMemory(INDEXED);
    const parent = await store.memory.remember("The office is in Oslo");
    const child = await store.memory.remember("Book the flight to Oslo", { derivedFrom: [parent.id] });
    const memory = await withDamaged(part, store, child.id);
    const before = await memory.checkpoint();

    await expect(memory.correct(parent.id, "The office is in Lima")).rejects.toMatchObject(DAMAGED);
    await expect(memory.trust.slash({ ids: [parent.id] })).rejects.toMatchObject(DAMAGED);
    expect(await memory.checkpoint()).toBe(before);
  },
);

test.each([{ agent: "scribe" }, { scope: "work" }])("%j is not told the id of a damaged record", async (caller) => {
  // The index lacks it, so it could be anyone's.
  const store = await tempMemory();
  const hidden = await store.memory
    .as({ scope: "home", agent: "diarist" })
    .remember("The safe is behind the map", { key: "safe", private: true });
  const bound = (await spoilt(store, hidden.id)).as({ ...caller, mayForget: true });

  const attempts = [() => bound.history("safe"), () => bound.stats(), () => bound.forget({ where: { scope: "home" } })];
  const errors = [];
  for (const attempt of attempts) await attempt().catch((error) => errors.push(error));
  expect(errors[0]).toMatchObject(DAMAGED);
  for (const error of errors) expect(error.message).not.toContain(hidden.id);
});

test("a tenant's calls go on beside a damaged record that the index knows to be another's", async () => {
  const store = await tempMemory(INDEXED);
  const fact = { key: "city", subject: "user", kind: "event" };
  const own = await store.memory.remember("Moved to Oslo", { ...fact, scope: "work" });
  const other = await store.memory.remember("Moved to Lima", { ...fact, scope: "home" });
  const bound = (await spoilt(store, other.id, INDEXED)).as({ scope: "work" });
  expect(await bound.history("city")).toMatchObject([{ id: own.id }]);
  expect(await bound.list({ key: "city" })).toEqual({ records: [expect.objectContaining({ id: own.id })] });
  expect(await bound.applyRetention(0)).not.toHaveProperty("metDamage");
  expect(await bound.forgetSubject("user", { dryRun: true })).toMatchObject({ erased: [own.id] });
});

test.each(["body", "change"])(
  "recall passes over a damaged %s of a witness, a parent or an alias only if asked",
  async (part) => {
    const store = await tempMemory(INDEXED);
    const said = (source, more) => store.memory.remember("The bridge is shut", { source, ...more });
    const witness = await said("radio");
    await said("porter", { derivedFrom: [witness.id] });
    await withDamaged(part, store, witness.id);
    const alias = await store.memory.addAlias("bridge", "crossing");
    const strict = await withDamaged(part, store, alias.id);
    await expect(strict.recall("bridge")).rejects.toMatchObject(DAMAGED);
    await expect(strict.context("bridge", { expand: true })).rejects.toMatchObject(DAMAGED);

    const told = new Set();
    const { memory } = await tempMemory({ path: store.path, ...INDEXED, onDamage: ({ id }) => told.add(id) });
    expect(await memory.recall("bridge")).toMatchObject([{ source: "porter", warrant: "unwarranted" }]);
    expect((await memory.context("bridge", { expand: true })).citations).toMatchObject([{ source: "porter" }]);
    const named = (await memory.verify()).problems.map(({ id }) => id);
    expect([named.length, told]).toEqual([2, new Set(named)]);
  },
);

test("a subject's export and erasure go on past a damaged change to a record that is tied to them", async () => {
  const store = await tempMemory(INDEXED);
  await store.memory.remember("Signed the lease", { subject: "ada" });
  const tied = await store.memory.atomically((steps) => steps.remember("They share a flat", { alsoAbout: ["ada"] }));
  const memory = await withDamaged("change", store, tied.id);

  const damage = { unreadable: 0, partial: 0 };
  const exported = [];
  for await (const record of memory.imports.records({ subject: "ada" }, damage)) exported.push(record);
  expect(textsOf(exported)).toEqual(["Signed the lease", "They share a flat"]);
  expect(damage).toEqual({ unreadable: 0, partial: 1 });
  expect((await memory.forgetSubject("ada")).erased).toContain(tied.id);
});
