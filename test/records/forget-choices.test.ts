import { expect, test } from "vitest";
import { MemsealStore } from "../../src/adapters/langgraph/index.js";
import { MemsealSession } from "../../src/adapters/openai-agents.js";
import { memseal } from "../support/commands.js";
import { everythingReadable, tempMemory } from "../support/memory.js";

const ids = (...results) => results.map(({ id }) => id);

async function expectChoice(memory, attempt, option) {
  const before = await memory.checkpoint();
  await expect(attempt()).rejects.toMatchObject({
    code: "choice_needed",
    message: expect.stringMatching(new RegExp(`${option}: true.*${option}: false`)),
  });
  expect(await memory.checkpoint()).toBe(before);
}

test("forget leaves or takes derived records only when told", async () => {
  const { memory } = await tempMemory();
  for (const withDerived of [false, true]) {
    const fact = await memory.remember("Has migraines", { subject: "ada", tags: ["health"] });
    const note = await memory.remember(`Dim the lights: migraines (${withDerived})`, { derivedFrom: [fact.id] });
    for (const which of [fact.id, { where: { tags: "health" } }]) {
      await expectChoice(memory, () => memory.forget(which), "withDerived");
      expect(await memory.forget(which, { dryRun: true })).toMatchObject({ erased: [fact.id], derived: [note.id] });
    }
    expect((await memory.forget(fact.id, { withDerived })).erased).toEqual(withDerived ? ids(fact, note) : ids(fact));
  }
});

test("no choice is needed where nothing would be left", async () => {
  const { memory } = await tempMemory();
  const fact = await memory.remember("Has migraines", { subject: "ada" });
  const note = await memory.remember("Dim the lights", { derivedFrom: [fact.id] });
  await memory.atomically((transaction) => transaction.annotate(fact.id, "Checked"));
  expect((await memory.forget(ids(fact, note))).erased).toHaveLength(3);
  for (const object of ["4", "9"]) await memory.remember(`Desk ${object}`, { key: "desk", object });
  expect((await memory.forget({ where: { key: "desk" } })).erased).toHaveLength(2);
  await memory.remember("The lift is slow", { source: "ada" });
  expect((await memory.forgetSubject("ada")).erased).toHaveLength(1);
});

test("a filter takes versions and copies that it did not match only when told", async () => {
  const { memory } = await tempMemory();
  const desk = (object) => memory.remember(`Desk ${object}`, { key: "desk", object, reaffirm: true });
  const [first, second, back] = [await desk("4"), await desk("9"), await desk("4")];
  const old = { where: { status: "superseded", object: "4" } };
  await expectChoice(memory, () => memory.forget(old), "withVersions");
  expect(await memory.forget(old, { dryRun: true })).toMatchObject({ erased: [first.id], versions: ids(second, back) });
  expect((await memory.forget(old, { withVersions: false })).erased).toEqual([first.id]);
  expect((await memory.forget({ where: { object: "9" } }, { withVersions: true })).erased).toEqual(ids(second, back));

  for (const source of ["porter", "notice"]) await memory.remember("The lift is slow", { source });
  await expectChoice(memory, () => memory.forget({ where: { source: "porter" } }), "withVersions");
  expect((await memory.verify()).problems).toEqual([]);
});

test("forgetting a write that was turned away does not take the current value unasked", async () => {
  const { memory } = await tempMemory();
  const current = await memory.remember("Desk 4", { key: "desk", object: "4" });
  const held = await memory.as({ agent: "bot" }).remember("Desk 9", { key: "desk", object: "9", origin: "external" });
  await expectChoice(memory, () => memory.forget(held.id), "withVersions");
  expect(await memory.forget(held.id, { withVersions: false })).toMatchObject({
    erased: [held.id],
    versions: [current.id],
  });
});

test("forgetSubject takes what they only said about others only when told", async () => {
  const { memory, context } = await tempMemory();
  const own = await memory.remember("Works nights", { subject: "ada" });
  const general = await memory.remember("The lift is slow", { source: "ada" });
  const both = await memory.remember("Covers the nights", { subject: "bo", derivedFrom: [own.id] });
  const shared = await memory.atomically((t) =>
    t.remember("Shares a flat", { subject: "bo", source: "ada", alsoAbout: ["ada"] }),
  );
  const said = await memory.remember("Allergic to latex", { subject: "bo", source: "ada" });
  const corrected = await memory.correct(said.id, "Allergic to nickel");
  const summary = await memory.remember("No nickel on ward 3", { derivedFrom: [corrected.id] });
  const expected = { erased: ids(own, general, both, shared), sourced: ids(said, corrected, summary) };

  await expectChoice(memory, () => memory.forgetSubject("ada"), "withSourced");
  expect(await memory.forgetSubject("ada", { dryRun: true })).toMatchObject(expected);
  expect(await memory.forgetSubject("ada", { withSourced: false })).toMatchObject({ ...expected, parties: 0 });
  expect((await memory.verify()).problems).toEqual([]);
  await expectChoice(memory, () => memory.forgetSubject("ada"), "withSourced");
  expect((await memory.forgetSubject("ada", { withSourced: true })).erased).toEqual(expected.sourced);
  expect(everythingReadable(context)).not.toMatch(/"ada"|latex|nickel/);
});

test("the command names both flags before it asks, and takes either", async () => {
  const { memory, path } = await tempMemory();
  const fact = await memory.remember("Has migraines", { subject: "ada" });
  const note = await memory.remember("Dim the lights", { derivedFrom: [fact.id] });
  const forget = (...args) => memseal(["forget", ...args, "--db", path, "--json"]);
  expect((await forget(fact.id)).json().error).toEqual({
    code: "choice_needed",
    message: expect.stringMatching(/--with-derived .* --no-with-derived/),
  });
  expect((await forget("--subject", "ada", "--no-with-derived", "--yes")).status).toBe(2);
  expect((await forget(fact.id, "--no-with-derived", "--yes")).json()).toMatchObject({
    erased: [fact.id],
    derived: [note.id],
  });
});

test.each([
  ["popItem", (memory, options) => new MemsealSession(memory, { user: "ada", sessionId: "s", ...options }).popItem()],
  [
    "clearSession",
    (memory, options) => new MemsealSession(memory, { user: "ada", sessionId: "s", ...options }).clearSession(),
  ],
  ["delete", (memory, options) => new MemsealStore(memory, { userOf: () => "ada", ...options }).delete(["n"], "k")],
])("an adapter's %s needs the same choice", async (name, erase) => {
  const { memory } = await tempMemory();
  if (name === "delete") await new MemsealStore(memory, { userOf: () => "ada" }).put(["n"], "k", { said: "migraines" });
  else
    await new MemsealSession(memory, { user: "ada", sessionId: "s" }).addItems([
      { role: "user", content: "migraines" },
    ]);
  const { erased } = await memory.forgetSubject("ada", { dryRun: true });
  const note = await memory.remember("Dim the lights", { derivedFrom: erased });
  await expectChoice(memory, () => erase(memory, {}), "withDerived");
  await erase(memory, { withDerived: true });
  expect(await memory.get(note.id)).toBeUndefined();
});

test("the correction of a derived record is derived too, with all that rests on it", async () => {
  const { memory, context } = await tempMemory();
  const fact = await memory.remember("Has migraines");
  const note = await memory.remember("Dim the lihgts: migraines", { derivedFrom: [fact.id] });
  const mended = await memory.correct(note.id, "Dim the lights: migraines");
  const order = await memory.remember("Buy a dimmer for the migraines", { derivedFrom: [mended.id] });
  const held = await memory.as({ agent: "scout" }).correct(order.id, "Buy two dimmers for the migraines");
  expect(held.outcome).toBe("held");
  expect((await memory.forget(fact.id, { dryRun: true })).derived).toEqual(ids(note, mended, order, held));
  await memory.forget(fact.id, { withDerived: true });
  expect(everythingReadable(context)).not.toMatch(/migraine/);
});

test("the correction of what sleep made of an episode needs a choice", async () => {
  const { memory } = await tempMemory();
  const episode = await memory.log("I am alergic to walnuts");
  await memory.sleep();
  const [made] = (await memory.list()).records;
  const mended = await memory.correct(made.id, "I am allergic to walnuts");
  await expectChoice(memory, () => memory.forget(episode.id), "withDerived");
  const result = await memory.forget(episode.id, { withDerived: false });
  expect(result).toMatchObject({ erased: ids(episode, made), derived: ids(mended) });
});

test("a derived value that a revert brought back stays with the derived records", async () => {
  const { memory } = await tempMemory();
  const report = await memory.remember("The survey of regions");
  const first = await memory.remember("The region is Oslo", { key: "region", derivedFrom: [report.id] });
  await memory.remember("The region is Lima", { key: "region" });
  const back = await memory.revert("region");
  const result = await memory.forget(report.id, { withDerived: false });
  expect(result).toMatchObject({ erased: ids(report), derived: ids(first, back) });
});
