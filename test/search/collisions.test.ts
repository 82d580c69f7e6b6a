// Anyone can craft a name or a text with a given hash in the index. Here every term that holds one has the same.

import { expect, test, vi } from "vitest";
import { seeded } from "../../bench/speed/text.mjs";
import { exportDocument, importFile } from "../../src/migrate/index.js";
import { workflows } from "../../src/workflows/index.js";
import { tempMemory, testClock } from "../support/memory.js";
import { CALLERS, variedStore } from "./varied-store.js";

const hashing = vi.hoisted(() => ({ collides: true }));

vi.mock("../../src/search/text-keys.js", async (original) => {
  const keys = await original<typeof import("../../src/search/text-keys.js")>();
  // A flag's key is negative, as no text's is.
  const lookupKey = (term) => (hashing.collides && keys.lookupKey(term) > 0 ? 7 : keys.lookupKey(term));
  return { ...keys, lookupKey };
});

const fillers = (count, fields = {}) => Array.from({ length: count }, (_, n) => ({ text: `Filler ${n}`, ...fields }));

/** What a seeded life of a store shows, with each id as the place where it first appears. */
async function lifeOf(collides) {
  hashing.collides = collides;
  const clock = testClock();
  const { memory } = await tempMemory({ clock });
  const varied = variedStore(seeded(21));
  const seen = [];
  const note = async (answer) => seen.push(await answer.catch(({ code }) => code));
  for (let step = 0; step < 90; step++) {
    await varied.step(memory, clock);
    const caller = memory.as(varied.pick(CALLERS));
    const [subject, key] = [varied.pick(["ann", "bo", "porter"]), varied.pick(["city", "job"])];
    await note(caller.list(varied.listFilter()));
    await note(caller.history(key, varied.pick([{}, { subject }])));
    if (step % 10 > 0) continue;
    await note(memory.forget({ where: varied.where() }, { dryRun: true }));
    await note(memory.forgetSubject(subject, { dryRun: true, allScopes: true, withSourced: true }));
  }
  seen.push((await exportDocument(memory)).records);
  hashing.collides = true;
  const places = new Map();
  const placeOf = (id) => places.get(id) ?? places.set(id, places.size).get(id);
  return JSON.parse(JSON.stringify(seen).replace(/\b[0-9a-f]{32}\b/g, placeOf));
}

test("a random life of a store ends the same", { tags: "slow" }, async () => {
  expect(await lifeOf(true)).toEqual(await lifeOf(false));
});

test("a fact is hidden by none", async () => {
  const { memory } = await tempMemory();
  await memory.remember("Ann's city is Oslo", { subject: "ann", key: "city", object: "Oslo" });
  await memory.remember("Bo's city is Lima", { subject: "bo", key: "city", object: "Lima" });
  await expect(memory.history("city")).rejects.toMatchObject({ code: "ambiguous_key" });
  for (const object of ["Osaka", "Ohio"]) await memory.remember(`The region is ${object}`, { key: "region", object });
  expect(await memory.route("Go back to the previous region")).toMatchObject({ action: "restored", key: "region" });
});

test("a change invalidates what rests on its own fact, and on no other", async () => {
  const { memory } = await tempMemory();
  await memory.rememberMany(fillers(20));
  const set = (scope, object) => memory.remember(`The city is ${object}`, { scope, key: "city", object });
  const derived = [];
  for (const scope of ["home", "work"]) {
    const { id } = await set(scope, "Oslo");
    derived.push((await memory.remember("So it is cold", { scope, derivedFrom: [id] })).id);
  }
  expect((await set("home", "Lima")).invalidated).toEqual([derived[0]]);
  expect((await set("work", "Lima")).invalidated).toEqual([derived[1]]);
});

test("a version stays protected, whatever lies above it", async () => {
  const { memory } = await tempMemory();
  const agent = memory.as({ agent: "bot" });
  const above = await agent.remember("The map is new", { key: "map" });
  const { id } = await agent.remember("The region is Osaka", {
    key: "region",
    validFrom: "2020-01-01",
    derivedFrom: [above.id],
  });
  await memory.remember("So we ship by sea", { derivedFrom: [id] });
  expect((await agent.remember("The region is Ohio", { key: "region" })).outcome).toBe("held");
});

test("an agent's first claim protects the version that it rests on", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.as({ agent: "bot" }).remember("The region is Osaka", { key: "region" });
  const agent = memory.as({ agent: "bot" });
  const records = (await exportDocument(memory)).records;
  const claim = { ...records[0], id: "a".repeat(32), text: "My name is Ann", key: undefined, derived_from: [id] };
  await importFile(memory, { content: JSON.stringify({ format: "memseal-export/1", ...claim }) });
  expect((await agent.remember("The region is Ohio", { key: "region" })).outcome).toBe("held");
});

test("the owner's handoff still needs an approval to be taken over", async () => {
  const { memory } = await tempMemory();
  const agent = memory.as({ agent: "bot" });
  await workflows(memory).checkpoint("task", { goal: "Ship it" });
  await agent.remember("A remark", { session: "task" });
  expect((await workflows(agent).checkpoint("task", { goal: "Drop it" })).outcome).toBe("held");
});

test("an empty scope is still empty", async () => {
  const { memory } = await tempMemory();
  await memory.remember("Elsewhere", { scope: "work" });
  expect((await memory.as({ agent: "bot", scope: "home" }).remember("My name is Ann")).outcome).not.toBe("held");
});

test("a flood from another scope hides no witness", async () => {
  const { memory } = await tempMemory();
  await memory.rememberMany(fillers(70, { scope: "work" }));
  for (const source of ["mail", "wiki", "porter"]) await memory.remember("The gate code changed", { source });
  await memory.rememberMany(fillers(70, { scope: "home" }));
  expect(await memory.recall("gate code", { influenceOnly: true })).not.toHaveLength(0);
});
