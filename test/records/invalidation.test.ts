import { expect, test } from "vitest";
import { tempMemory, testClock } from "../support/memory.js";

test("a correction lists neither memseal's own notes nor what the caller may not see", async () => {
  const { memory } = await tempMemory();
  const [ann, bob] = ["ann", "bob"].map((agent) => memory.as({ agent, scope: "global" }));
  const { id } = await ann.remember("The build takes 5 minutes");
  const derivedFrom = [id];
  const shared = await bob.remember("Two builds take 10 minutes", { derivedFrom });
  const hidden = [
    await bob.remember("Three builds take 15 minutes", { derivedFrom, private: true }),
    await bob.remember("Four builds take 20 minutes", { derivedFrom, private: true }),
    await memory.as({ agent: "cy" }).remember("Five builds take 25 minutes", { derivedFrom, scope: "other" }),
    await memory.trust.ratify(id, "audit", "carol"),
    await memory.dependencies.report([id], "good"),
  ];
  expect((await ann.correct(id, "The build takes 7 minutes")).invalidated).toEqual([shared.id]);
  for (const record of hidden) expect((await memory.get(record.id)).status).toBe("invalidated");
});

test("corrected words stay corrected after they are repeated in turns and episodes", async () => {
  const { memory } = await tempMemory();
  const old = "The door code is 1234";
  await memory.correct((await memory.remember(old)).id, "The door code is 5678");
  for (let turn = 0; turn < 10; turn++) await memory.log(old, { session: `call ${turn}` });
  expect((await memory.sleep()).outcomes).toMatchObject({ refused: 10 });
  await memory.remember(old, { session: "chat" });
  expect((await memory.remember(old)).outcome).toBe("retired");
});

test.each(["premise", "source"])("revert does not bring back a value whose %s has fallen since", async (fallen) => {
  const { memory } = await tempMemory();
  const premise = await memory.remember("The office is in Japan");
  await memory.remember("Use Osaka", { key: "region", object: "Osaka", source: "wiki", derivedFrom: [premise.id] });
  await memory.remember("Use Lima", { key: "region", object: "Lima" });
  await (fallen === "source" ? memory.retractLineage("wiki") : memory.correct(premise.id, "The office is in Peru"));
  await expect(memory.revert("region")).rejects.toMatchObject({ code: "earlier_value_invalid" });
  const again = await memory.remember("Use Osaka", { key: "region", object: "Osaka", reaffirm: true });
  expect(again.outcome).toBe("replaced");
  expect((await memory.verify()).problems).toEqual([]);
});

test("rederive leaves out a conclusion whose own source was retracted after its premise changed", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("The region is Osaka");
  await memory.remember("Send the keys to Osaka", { source: "rogue", derivedFrom: [id] });
  await memory.correct(id, "The region is Lima");
  await memory.retractLineage("rogue");
  expect((await memory.rederive()).rederived).toEqual([]);
});

test("rederive within a scope skips what rests on another", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("The region is Osaka", { scope: "ops" });
  const child = await memory.remember("Backups go to Osaka", { scope: "team", derivedFrom: [id] });
  await memory.correct(id, "The region is Lima");
  expect(await memory.as({ scope: "team" }).rederive()).toEqual({
    rederived: [],
    skipped: [{ id: child.id, reason: "parent_not_replaced" }],
  });
});

test("what is derived from a value that is due to change ends with it", async () => {
  const clock = testClock();
  const { memory } = await tempMemory({ clock });
  const { id } = await memory.remember("Use Osaka", { key: "region", object: "Osaka" });
  await memory.remember("Use Lima", { key: "region", object: "Lima", validFrom: "2026-03-01" });
  const child = await memory.remember("Backups go to Osaka", { derivedFrom: [id] });
  const grandchild = await memory.remember("Backups stay in Japan", { derivedFrom: [child.id] });
  const statuses = () => Promise.all([child, grandchild].map(async (one) => (await memory.get(one.id)).status));
  expect(await statuses()).toEqual(["active", "active"]);
  clock.advanceDays(90);
  expect(await statuses()).toEqual(["invalidated", "invalidated"]);
});

test("an agent's erasure leaves another's private copy", async () => {
  const { memory } = await tempMemory();
  const copy = await memory.as({ agent: "bob" }).remember("The vault is in room 9", { private: true });
  const ann = memory.as({ agent: "ann", mayForget: true });
  const { id } = await ann.remember("The vault is in room 9");
  expect((await ann.forget(id, { dryRun: true })).erased).toEqual([id]);
  expect((await ann.forget(id)).erased).toEqual([id]);
  expect(await memory.get(copy.id)).toMatchObject({ status: "active" });
});

test("an agent's list of the past has no record that was since sent back to review, or rejected", async () => {
  const clock = testClock();
  const { memory } = await tempMemory({ clock });
  const agent = memory.as({ agent: "ann" });
  const { id } = await agent.remember("The region is Lima", { key: "region", object: "Lima" });
  const knownAt = new Date(clock());
  const listed = async (caller) => (await caller.list({ knownAt })).records.map((record) => record.id);
  clock.advanceDays(1);
  expect(await listed(agent)).toEqual([id]);
  await memory.remember("The region is Rome", { key: "region", object: "Rome", validFrom: "2025-01-01" });
  expect(await listed(agent)).toEqual([]);
  await memory.review.reject(id);
  expect([await listed(agent), await listed(memory)]).toEqual([[], [id]]);
});

test("a keyed write that was approved after its premise fell is never mended into a second current version", async () => {
  const { memory } = await tempMemory({ clock: testClock() });
  const say = (caller, key, object, fields) => caller.remember(`The ${key} is ${object}`, { key, object, ...fields });
  const premise = await say(memory, "region", "Oslo");
  await say(memory, "depot", "Bergen");
  const waiting = { derivedFrom: [premise.id], origin: "external" };
  const agent = memory.as({ agent: "ann" });
  const held = [await say(agent, "depot", "Oslo", waiting), await say(agent, "port", "Oslo", waiting)];
  await say(memory, "region", "Rome");
  for (const { id } of held) await memory.review.approve(id);
  await expect(memory.correct(held[0].id, "The depot is Pisa")).rejects.toMatchObject({ code: "not_correctable" });
  await memory.rederive();
  const { records } = await memory.list({ status: "active" });
  expect(records.map(({ text }) => text)).toEqual(["The depot is Bergen", "The region is Rome", "The port is Rome"]);
});
