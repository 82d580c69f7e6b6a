import { describe, expect, test } from "vitest";
import { OPERATIONS, runOverWire } from "../../src/doors/table.js";
import { wireSchema } from "../../src/doors/wire.js";
import { attest, generateSourceKey } from "../../src/index.js";
import { workflows } from "../../src/workflows/index.js";
import { inputsFor } from "../doors/samples.js";
import { tempMemory, testClock } from "../support/memory.js";

const MARK = "zqslashed";

/** A source's words on every path to a model, sharing words, a key and lineage with those of others. */
async function withSource(options = {}) {
  const clock = testClock();
  const { memory } = await tempMemory({ clock, ...options });
  const about = { subject: "cache", source: "portal" };
  const old = await memory.remember(`The cache region is ${MARK}`, { ...about, key: "region", object: MARK });
  const current = await memory.remember("The cache region is Oslo", {
    subject: "cache",
    key: "region",
    object: "Oslo",
  });
  const claim = await memory.remember(`The cache region has 4 nodes in Oslo ${MARK}`, about);
  const derived = await memory.remember(`So the cache is ${MARK}`, { subject: "cache", derivedFrom: [claim.id] });
  const flows = workflows(memory);
  await flows.checkpoint("sample", { goal: MARK, ...about });
  await flows.profiles.set("cache", "region", MARK, { evidence: [claim.id] });
  await flows.entities.relate("sample", "knows", MARK, { source: "portal" });
  await memory.log(`A turn on the cache said ${MARK}`, about);
  const knownAt = new Date(clock() + 1000).toISOString();
  clock.advanceDays(1);
  return { memory, knownAt, ids: [current.id, old.id, claim.id, derived.id] };
}

/** The names of the ways to a model that show the source's words. */
async function showing({ memory, knownAt, ids }) {
  const answers = {
    "the owner's recall": await memory.recall("cache"),
    "the owner's recall of the past": await memory.recall("cache", { knownAt }),
    "the owner's context": await memory.context("cache", { expand: true }),
    "the owner's prepare": await workflows(memory).prepare("cache", { task: "sample", subject: "cache" }),
  };
  const agent = memory.as({ agent: "scout" });
  for (const operation of OPERATIONS.filter(({ roles, effect }) => roles.includes("agent") && effect === "read")) {
    const ask = (input) => runOverWire(operation, agent, input).catch(({ message }) => message);
    answers[operation.name] = await Promise.all(inputsFor(operation.name, wireSchema(operation.input), ids).map(ask));
  }
  return Object.keys(answers).filter((name) => JSON.stringify(answers[name]).includes(MARK));
}

describe("a slashed source", () => {
  test("is served to no model, until it is reinstated", async () => {
    const world = await withSource();
    const before = await showing(world);
    expect(before).toEqual(
      expect.arrayContaining([
        ...["the owner's recall of the past", "the owner's prepare", "context", "get", "list", "timeline", "history"],
        ...["provenance", "export", "resume_task", "get_profile", "walk"],
      ]),
    );
    await world.memory.trust.slash({ source: "portal" });
    expect(await showing(world)).toEqual([]);
    expect((await world.memory.list({ source: "portal" })).records).toHaveLength(2);
    await world.memory.trust.reinstate({ source: "portal" });
    expect(await showing(world)).toEqual(before);
  });

  test("has no value that an agent can go back to, or can confirm a guess at by routing", async () => {
    const { memory } = await tempMemory();
    const agent = memory.as({ agent: "scout" });
    const say = (object, source) => agent.remember(`The region is ${object}`, { key: "region", object, source });
    for (const [object, source] of [["Oslo"], ["Lima", "portal"], ["Rome"]]) await say(object, source);
    await memory.trust.slash({ source: "portal" });
    const guess = (text) =>
      agent.route(text, { dryRun: true }).then(({ intent, action, reason }) => [intent, action, reason]);
    expect(await guess("Go back to Lima for the region")).toEqual(await guess("Go back to Pisa for the region"));
    expect((await agent.get((await agent.revert("region")).id)).object).toBe("Oslo");
    await say("Bern", "portal");
    expect(await guess("Actually the region is Bern")).toEqual(await guess("Actually the region is Pisa"));
  });

  test("is not what sleep finds an episode to repeat or contradict", async () => {
    const { memory } = await tempMemory();
    const { id } = await memory.remember("The cache has 4 nodes", { source: "portal" });
    await memory.trust.slash({ ids: [id] });
    await memory.log("The cache has 5 nodes");
    expect(await memory.as({ agent: "scout" }).sleep()).toMatchObject({ outcomes: { new: 1 }, conflicts: [] });
  });

  test("is shown to no model by sleep or consolidation", async () => {
    const shown = [];
    const { memory } = await withSource({ summarise: (texts) => void shown.push(...texts) });
    await memory.remember(`The cache region has 4 nodes in Oslo ${MARK} still`, { subject: "cache", source: "portal" });
    await memory.trust.slash({ source: "portal" });
    const upkeep = () => memory.sleep().then(() => memory.consolidate({ clusterSize: 1 }));
    await upkeep();
    expect(shown).toEqual([]);
    await memory.trust.reinstate({ source: "portal" });
    await upkeep();
    expect(shown).toContain(`A turn on the cache said ${MARK}`);
    expect(shown).toContain(`The cache region has 4 nodes in Oslo ${MARK} still`);
  });
});

test("a record that is slashed by its id is left out of a recall of the time before", async () => {
  const { memory, knownAt, ids } = await withSource();
  await memory.trust.slash({ ids: [ids[2]] });
  expect((await memory.recall("cache", { knownAt })).map(({ id }) => id)).toEqual([ids[0]]);
});

describe("the gate", () => {
  async function citing(texts, options = {}) {
    const { memory } = await tempMemory(options);
    const cited = await memory.rememberMany(texts.map((text, n) => ({ text, source: `witness ${n}` })));
    const { id } = await memory.remember("The payout account is 4471", { derivedFrom: cited.map((one) => one.id) });
    const passes = async (caller, gate) =>
      (await caller.recall("payout", { influenceOnly: true, gate })).some((hit) => hit.id === id);
    return { memory, passes };
  }
  const RELATED = ["The payout account moved to 4471", "Use 4471 for each payout"];

  test("counts only witnesses that bear on the record, and cannot be told otherwise", async () => {
    const [unrelated, related] = [await citing(["Lunch is at noon", "Rain is expected"]), await citing(RELATED)];
    expect([await unrelated.passes(unrelated.memory), await related.passes(related.memory)]).toEqual([false, true]);
    for (const coherence of [false, 0.1]) {
      await expect(unrelated.passes(unrelated.memory, { coherence })).rejects.toThrow(/coherence/);
    }
  });

  test("keeps the owner's witnesses through an agent's flood of repeats that cite them", async () => {
    const { memory } = await tempMemory();
    const text = "The payout account is 4471";
    const [{ id }, bank] = await memory.rememberMany(["desk", "bank", "audit"].map((source) => ({ text, source })));
    const flood = Array.from({ length: 70 }, (_, n) => ({
      text,
      source: "audit",
      meta: { n },
      derivedFrom: [bank.id],
    }));
    await memory.as({ agent: "scout" }).rememberMany(flood);
    expect((await memory.trust.standing(id)).warrant).toBe("corroborated");
  });

  test("keeps the owner's settings against an agent's", async () => {
    const { memory, passes } = await citing(RELATED, { gate: { attestedOnly: true } });
    const lax = { attestedOnly: false };
    expect([await passes(memory, lax), await passes(memory.as({ agent: "scout" }), lax)]).toEqual([true, false]);
  });
});

describe("a pinned source", () => {
  test("cannot be claimed without its signature, by any write or spelling", async () => {
    const { publicKey, privateKey } = await generateSourceKey();
    const { memory } = await tempMemory({ sourceKeys: { lab: [publicKey] } });
    const { id } = await memory.remember("The result is pending");
    for (const caller of [memory, memory.as({ agent: "scout" })]) {
      for (const source of ["lab", "LAB", "ｌａｂ"]) {
        const writes = [
          () => caller.remember("It is clear", { source }),
          () => caller.correct(id, "It is clear", { source }),
          () => caller.route("It is clear", { source }),
          () => caller.log("It is clear", { source }),
          () => workflows(caller).checkpoint("test", { goal: "It is clear", source }),
        ];
        for (const write of writes) await expect(write()).rejects.toMatchObject({ code: "attestation_required" });
      }
    }
    const attestation = await attest(privateKey, { text: "It is clear", source: "lab" });
    expect((await memory.remember("It is clear", { source: "lab", attestation })).outcome).toBe("created");
  });

  test("is not the label of what a rederivation or a sleep makes of its words, which still fall with it", async () => {
    const { publicKey, privateKey } = await generateSourceKey();
    const { memory } = await tempMemory({ sourceKeys: { lab: [publicKey] } });
    const signed = async (text, fields) =>
      memory.remember(text, {
        ...fields,
        source: "lab",
        attestation: await attest(privateKey, { text, source: "lab" }),
      });
    const { id } = await memory.remember("The ward is Oslo", { key: "ward", object: "Oslo" });
    await signed("Send samples to Oslo", { derivedFrom: [id] });
    await signed("Samples keep a week", { collection: "episode" });
    await memory.remember("The ward is Rome", { key: "ward", object: "Rome" });
    await memory.rederive();
    await memory.sleep();
    const served = async () => (await memory.recall("samples")).map(({ text, source }) => [text, source]).sort();
    expect(await served()).toEqual([
      ["Samples keep a week", undefined],
      ["Send samples to Rome", undefined],
    ]);
    await memory.trust.slash({ source: "lab" });
    expect(await served()).toEqual([]);
  });

  test("gets no say through what was written unsigned before the pin", async () => {
    const { memory: before, path } = await tempMemory();
    const [{ id }] = await before.rememberMany(
      ["desk", "lab", "ward"].map((source) => ({ text: "It is clear", source })),
    );
    await before.log("It was clear all along", { source: "lab" });
    const { memory } = await tempMemory({ path, sourceKeys: { lab: [(await generateSourceKey()).publicKey] } });
    expect([(await before.trust.standing(id)).passes, (await memory.trust.standing(id)).passes]).toEqual([true, false]);
    expect((await memory.sleep()).drawn).toBe(0);
  });
});
