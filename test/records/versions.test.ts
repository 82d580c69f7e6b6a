import { describe, expect, test } from "vitest";
import { ed25519Signer } from "../../keys/signer.js";
import { revertCapability } from "../../src/index.js";
import { tempMemory, testClock } from "../support/memory.js";

async function regions(options = {}) {
  const clock = testClock();
  const { memory } = await tempMemory({ clock, ...options });
  const say = (object, fields = {}) => {
    clock.advanceDays(1);
    return memory.remember(`The cache region is ${object}`, { key: "cache::region", object, ...fields });
  };
  const current = async (query = "cache region", more = {}) =>
    (await memory.recall(query, more)).map((hit) => hit.object ?? hit.text);
  return { memory, clock, say, current };
}

test("each rule of keyed writes decides in its turn", async () => {
  const { memory, say, current } = await regions();
  const osaka = await say("Osaka");
  expect(await say("Malmö")).toMatchObject({ outcome: "replaced", policy: "keyed", supersedes: osaka.id });
  expect(await say("OSAKA")).toMatchObject({ outcome: "retired", policy: "echo_guard" });
  expect(await memory.remember("The cache region moved", { key: "cache::region" })).toMatchObject({
    policy: "objectless_guard",
  });
  expect(await say("Quito", { validFrom: "2025-01-01" })).toMatchObject({
    outcome: "backfilled",
    policy: "keyed_backfill",
  });
  expect(await say("Quito", { validFrom: "2025-01-01" })).toMatchObject({ outcome: "duplicate" });
  expect(await current()).toEqual(["Malmö"]);
  expect(await current("cache", { asOf: "2025-06-01" })).toEqual(["Quito"]);
  expect(await say("Osaka", { reaffirm: true })).toMatchObject({ outcome: "replaced", policy: "keyed_reaffirm" });
  expect(await current()).toEqual(["Osaka"]);
  const objects = (records) => records.map(({ object }) => object);
  expect(objects(await memory.history("cache::region"))).toEqual([
    "Quito",
    "Osaka",
    "Malmö",
    "OSAKA",
    undefined,
    "Osaka",
  ]);
  expect(await memory.timeline(osaka.id)).toEqual(await memory.history("cache::region"));
  expect(await memory.supersessionReport()).toEqual({
    total: 5,
    byPolicy: { keyed: 1, echo_guard: 1, objectless_guard: 1, keyed_backfill: 1, keyed_reaffirm: 1 },
  });
  expect((await memory.verify()).problems).toEqual([]);
});

test("a value from the future takes over at its time, and so does the invalidation", async () => {
  const { memory, clock, say, current } = await regions();
  const osaka = await say("Osaka");
  const derived = await memory.remember("Latency is low for Japan", { derivedFrom: [osaka.id] });
  await say("Lima", { validFrom: "2026-03-01" });
  expect([await current(), (await memory.get(derived.id)).status]).toEqual([["Osaka"], "active"]);
  clock.advanceDays(90);
  expect([await current(), (await memory.get(derived.id)).status]).toEqual([["Lima"], "invalidated"]);
});

test("keys are apart by scope and subject, and history says when it cannot choose", async () => {
  const { memory, say } = await regions();
  for (const fields of [{ subject: "a" }, { subject: "b" }, { subject: "a", scope: "s" }]) {
    expect((await say("Osaka", fields)).outcome).toBe("created");
  }
  await expect(memory.history("cache::region")).rejects.toMatchObject({ code: "ambiguous_key" });
  expect(await memory.history("cache::region", { scope: "s" })).toHaveLength(1);
});

test("a correction sticks when the old value is said again, and all that was derived leaves recall", async () => {
  const { memory, say, current } = await regions();
  const osaka = await say("Osaka");
  const restated = await say("Osaka", { source: "runbook" });
  const first = await memory.remember("Backups go to Osaka", { derivedFrom: [osaka.id] });
  const second = await memory.remember("Backups need a Japanese contract", { derivedFrom: [first.id] });
  const { invalidated } = await memory.correct(restated.id, "The cache region is Malmö", {
    object: "Malmö",
    reason: "typo",
  });
  expect(invalidated).toEqual([first.id, second.id]);
  expect((await say("Osaka", { source: "runbook" })).outcome).toBe("retired");
  expect([await current(), await current("backups")]).toEqual([["Malmö"], []]);
  await expect(memory.correct(osaka.id, "Again")).rejects.toMatchObject({ code: "not_correctable" });
});

test("an unkeyed correction sticks too, unless the old text is reaffirmed", async () => {
  const { memory, current } = await regions();
  const { id } = await memory.remember("The door code is 1234");
  await memory.correct(id, "The door code is 5678");
  expect(await memory.remember("The door code is 1234", { source: "old note" })).toMatchObject({ outcome: "retired" });
  expect(await current("door code")).toEqual(["The door code is 5678"]);
  expect((await memory.remember("The door code is 1234", { reaffirm: true })).outcome).toBe("created");
});

test("a conclusion that was archived or held when its premise changed does not come back as true", async () => {
  const { memory, say } = await regions();
  const { id } = await say("Osaka");
  const archived = await memory.remember("Archived conclusion", { derivedFrom: [id] });
  await memory.refute(archived.id, { amount: 1 });
  const held = await memory.as({ agent: "bot" }).remember("Held conclusion", { derivedFrom: [id], origin: "external" });
  await say("Malmö");
  await memory.review.approve(held.id);
  expect([(await memory.restore(archived.id)).status, (await memory.get(held.id)).status]).toEqual([
    "invalidated",
    "invalidated",
  ]);
});

test("revert appends the value before, with its subject, source and lineage", async () => {
  const { memory, say, current } = await regions();
  const ticket = await memory.remember("Ticket 17", { subject: "carol" });
  await say("Osaka", { subject: "ops", source: "runbook", derivedFrom: [ticket.id] });
  await expect(memory.revert("cache::region")).rejects.toMatchObject({ code: "nothing_to_revert" });
  await say("Malmö", { subject: "ops" });
  const back = await memory.revert("cache::region");
  expect(await memory.get(back.id)).toMatchObject({
    object: "Osaka",
    subject: "ops",
    source: "runbook",
    derivedFrom: [ticket.id],
    policy: "revert",
  });
  await memory.revert("cache::region");
  expect(await current()).toEqual(["Malmö"]);
  expect((await memory.forgetSubject("carol")).erased).toContain(back.id);
});

const privateKey = "11".repeat(32);
const publicKey = Buffer.from(ed25519Signer(Buffer.from(privateKey, "hex")).publicKey).toString("hex");

test.each([
  [{ secret: "a shared secret" }, { secret: "a shared secret" }],
  [{ publicKey }, { privateKey }],
])("under a revert authority every way back needs a capability, good once (%#)", async (revertAuthority, holder) => {
  const { memory, say } = await regions({ revertAuthority, echoGuard: false });
  await say("Osaka");
  const { id: currentId } = await say("Malmö");
  const refused = { code: "capability_required" };
  const ways = [
    () => memory.revert("cache::region"),
    async () =>
      memory.revert("cache::region", { capability: await revertCapability(holder, { key: "other", currentId }) }),
    () => say("Osaka", { reaffirm: true }),
    () => memory.correct(currentId, "It is Osaka", { object: "Osaka" }),
    () => memory.route("Go back to Osaka"),
    () => memory.route("The cache region is Osaka", { policy: "trusting" }),
  ];
  for (const way of ways) await expect(way()).rejects.toMatchObject(refused);
  expect((await say("Osaka")).outcome).toBe("retired");
  const capability = await revertCapability(holder, { key: "cache::region", currentId });
  expect((await memory.revert("cache::region", { capability })).outcome).toBe("replaced");
  await expect(memory.revert("cache::region", { capability })).rejects.toMatchObject(refused);
});

test("the extractor supplies keys, and its failure costs only the key", async () => {
  const extractor = async (text) => ({ key: "city", object: /in (\w+)/.exec(text)[1] });
  const { memory } = await regions({ extractor });
  await memory.remember("Lives in Oslo");
  expect((await memory.remember("Lives in Rome")).outcome).toBe("replaced");
  expect((await memory.get((await memory.remember("No match here")).id)).key).toBeUndefined();
});

describe("route", () => {
  test.each([
    ["Go back", {}, "revert", "restored", "Malmö"],
    ["Please revert the cache region", {}, "revert", "restored", "Malmö"],
    ["Use the original region", {}, "revert", "restored", "Osaka"],
    ["Switch back to Osaka", {}, "revert", "restored", "Osaka"],
    ["Actually the cache region should be Osaka", {}, "revert", "restored", "Osaka"],
    ["Put the cache region back to Paris", {}, "revert", "unresolved", "Lima"],
    ["Do not revert the cache region", {}, "assert", "written", "Lima"],
    ["Don’t go back to Osaka", { key: "cache::region", object: "Osaka" }, "assert", "written", "Lima"],
    ["Should we go back to Osaka?", {}, "assert", "written", "Lima"],
    ["I go back to school on Monday", {}, "assert", "written", "Lima"],
    ["I flew back to Osaka last week", {}, "assert", "written", "Lima"],
    ["The cache region is Osaka", {}, "echo", "blocked", "Lima"],
    ["The cache region is Osaka", { policy: "trusting" }, "echo", "restored", "Osaka"],
    ["The cache region is Osaka", { policy: "context", previousTurn: "Nice weather" }, "echo", "blocked", "Lima"],
    [
      "The cache region is Osaka",
      { policy: "context", previousTurn: "We changed it to Lima" },
      "echo",
      "restored",
      "Osaka",
    ],
    ["The cache region is Oslo", { key: "cache::region", object: "Oslo" }, "correct", "written", "Oslo"],
    ["Go back", { dryRun: true }, "revert", "restored", "Lima"],
  ])("%s %j is %s, %s", async (text, options, intent, action, value) => {
    const { memory, say } = await regions();
    for (const region of ["Osaka", "Malmö", "Lima"]) await say(region);
    expect(await memory.route(text, options)).toMatchObject({ intent, action });
    expect((await memory.list({ key: "cache::region", status: "active" })).records.map(({ object }) => object)).toEqual(
      [value],
    );
  });

  test("a bare request that could mean two facts changes neither", async () => {
    const { memory, say } = await regions();
    for (const key of ["cache::region", "backup::site"])
      for (const region of ["Osaka", "Lima"]) await say(region, { key });
    expect(await memory.route("Undo that")).toMatchObject({
      action: "unresolved",
      reason: expect.stringContaining("2 facts"),
    });
    expect(await memory.route("Undo that", { previousTurn: "The backup site is Lima" })).toMatchObject({
      key: "backup::site",
    });
  });
});

describe("rederive", () => {
  async function built(options) {
    const store = await regions(options);
    const { memory } = store;
    const root = await store.say("Osaka", { source: "runbook" });
    const child = await memory.remember("Backups go to Osaka, not Osakasayama", { derivedFrom: [root.id] });
    await memory.remember("Backups to osaka run nightly", { derivedFrom: [child.id] });
    const opaque = await memory.remember("Backups need a Japanese contract", { derivedFrom: [root.id] });
    const correct = () => memory.correct(root.id, "The cache region is Malmö", { object: "Malmö" });
    return { ...store, opaque, correct, retract: () => memory.retractLineage("runbook") };
  }

  test.each([[["correct"]], [["correct", "retract"]], [["retract", "correct"]]])(
    "after %j it rewrites what it can",
    async (steps) => {
      const store = await built();
      for (const step of steps) await store[step]();
      const { skipped } = await store.memory.rederive();
      expect((await store.current("backups")).sort()).toEqual([
        "Backups go to Malmö, not Osakasayama",
        "Backups to Malmö run nightly",
      ]);
      expect(skipped).toEqual([{ id: store.opaque.id, reason: "old_value_not_in_text" }]);
      expect(await store.current()).toEqual(["Malmö"]);
      expect((await store.memory.rederive()).rederived).toEqual([]);
      expect((await store.memory.verify()).problems).toEqual([]);
    },
  );

  test("a retraction alone leaves nothing to rewrite against", async () => {
    const { memory, retract, current } = await built();
    expect((await retract()).invalidated).toHaveLength(4);
    expect((await memory.rederive()).rederived).toEqual([]);
    expect(await current("backups region")).toEqual([]);
  });

  test("a hook rewrites what literal replacement cannot, and forgetting the premise takes its work", async () => {
    const rewrite = async (text, { from, to }) => text.replace("Japanese", "Swedish").replace(from, to);
    const { memory, correct, current } = await built({ rewrite });
    const { id } = await correct();
    await memory.rederive();
    expect(await current("contract")).toEqual(["Backups need a Swedish contract"]);
    await memory.forget(id, { withDerived: false });
    expect(await current("contract backups")).toEqual([]);
  });

  test("without objects it finds the changed words, and numbers are replaced whole", async () => {
    const { memory, current } = await regions();
    const root = await memory.remember("The cluster has 5 nodes.");
    await memory.remember("Buy 5 disks of 1.5 TB for 50 euros", { derivedFrom: [root.id] });
    await memory.correct(root.id, "The cluster has 7 nodes.");
    await memory.rederive();
    expect(await current("disks")).toEqual(["Buy 7 disks of 1.5 TB for 50 euros"]);
  });
});

test("correcting what is dated ahead leaves one record current, now and then", async () => {
  const clock = testClock();
  const { memory } = await tempMemory({ clock });
  const recalled = async (query) => (await memory.recall(query)).map(({ text }) => text);
  await memory.remember("The office is in Oslo", { key: "office", object: "Oslo" });
  const move = await memory.remember("The office is in Lima", {
    key: "office",
    object: "Lima",
    validFrom: "2026-03-01",
  });
  await memory.correct(move.id, "The office is in Pune", { object: "Pune" });
  const party = await memory.remember("The party is at six", { validFrom: "2026-03-01" });
  await memory.correct(party.id, "The party is at eight");
  expect([await recalled("office"), await recalled("party")]).toEqual([
    ["The office is in Oslo"],
    ["The party is at eight"],
  ]);
  clock.advanceDays(90);
  expect(await recalled("office")).toEqual(["The office is in Pune"]);
});
