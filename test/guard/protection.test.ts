import { describe, expect, test } from "vitest";
import { openMemory } from "../../src/memory/open.js";
import { exportDocument, importFile } from "../../src/migrate/index.js";
import { everythingReadable, tempMemory, testClock } from "../support/memory.js";

const fact = (object, more = {}) => [`The payee is ${object}`, { key: "payee", object, kind: "fact", ...more }];

async function inUse(options = {}) {
  const clock = testClock();
  const { memory: owner, ...rest } = await tempMemory({ clock, ...options });
  await owner.remember("The office is open");
  const payees = async () => (await owner.recall("payee")).map(({ object }) => object);
  return { owner, agent: owner.as({ agent: "scout" }), clock, payees, ...rest };
}

describe("a key stays the owner's", () => {
  test("through an approved restatement, also when the store is opened again", async () => {
    const { owner, agent, path } = await inUse();
    await owner.remember(...fact("Ada"));
    await owner.review.approve((await agent.remember("Still Ada", { key: "payee", object: "Ada" })).id);
    await owner.close();
    const again = await openMemory({ path });
    expect((await again.as({ agent: "scout" }).remember(...fact("Eve"))).heldFor).toEqual(["replaces_protected"]);
    await again.close();
  });

  test.each([
    ["repeats it", (owner) => owner.remember(...fact("Ada"))],
    ["confirms it", (owner, id) => owner.confirm(id)],
    ["restores it", (owner, id) => owner.refute(id, { amount: 1 }).then(() => owner.restore(id))],
    ["builds on it", (owner, id) => owner.remember("So wages go out", { derivedFrom: [id] })],
  ])("once the owner %s", async (_, adopt) => {
    const { owner, agent, payees } = await inUse();
    await adopt(owner, (await agent.remember(...fact("Ada"))).id);
    expect((await agent.remember(...fact("Eve"))).outcome).toBe("held");
    expect(await payees()).toEqual(["Ada"]);
  });

  test("through an export and an import, which protect nothing else", async () => {
    const { owner, agent } = await inUse();
    await owner.review.approve((await agent.remember(...fact("Ada", { origin: "external" }))).id);
    await agent.remember(...fact("Ada", { key: "host" }));
    const moved = await inUse();
    await importFile(moved.owner, { content: JSON.stringify(await exportDocument(owner)) });
    expect((await moved.agent.remember(...fact("Eve"))).outcome).toBe("held");
    expect((await moved.agent.remember(...fact("Eve", { key: "host" }))).outcome).toBe("replaced");
  });

  test("once the owner goes back to an agent's value", async () => {
    const { owner, agent } = await inUse();
    for (const name of ["Ada", "Bo"]) await agent.remember(...fact(name));
    await owner.revert("payee");
    expect((await agent.remember(...fact("Eve"))).outcome).toBe("held");
  });
});

test("the owner's repeat adopts an agent's note, unless the agent's choice of kind would get it erased", async () => {
  const { owner, agent, clock } = await inUse();
  const note = await agent.remember("Wages go out monthly");
  expect(await owner.remember("Wages go out monthly")).toMatchObject({ id: note.id, outcome: "duplicate" });
  expect((await agent.correct(note.id, "Wages never go out")).outcome).toBe("held");

  await agent.remember("Two must sign", { kind: "event" });
  const rule = await owner.remember("Two must sign", { kind: "fact" });
  clock.advanceDays(9);
  await owner.applyRetention(7);
  expect((await owner.recall("sign")).map(({ id }) => id)).toEqual([rule.id]);
});

test("an agent's version that would take effect later waits, and takes effect once approved", async () => {
  const { owner, agent, clock, payees } = await inUse();
  await agent.remember(...fact("Ada"));
  const later = await agent.remember(...fact("Eve", { validFrom: "2026-02-01" }));
  expect(later.heldFor).toEqual(["dated_ahead"]);
  await owner.review.approve(later.id);
  expect(await payees()).toEqual(["Ada"]);
  clock.advanceDays(40);
  expect(await payees()).toEqual(["Eve"]);
});

test("the owner's dated write sends an agent's later version to review", async () => {
  const { owner, agent, payees } = await inUse();
  const theirs = await agent.remember(...fact("Eve"));
  const conclusion = await agent.remember("So wages go out", { derivedFrom: [theirs.id] });
  expect(await owner.remember(...fact("Ada", { validFrom: "2025-06-01" }))).toMatchObject({
    outcome: "created",
    sentToReview: [theirs.id],
    invalidated: [conclusion.id],
  });
  expect(await payees()).toEqual(["Ada"]);
  expect((await owner.review.list()).map(({ id }) => id)).toEqual([theirs.id]);
  expect((await owner.review.approve(theirs.id)).outcome).toBe("replaced");
  expect(await payees()).toEqual(["Eve"]);
  expect((await owner.verify()).problems).toEqual([]);
});

test("an agent cannot turn the guards on the owner's next write", async () => {
  const { owner, agent } = await inUse();
  for (const name of ["Ada", "Eve"]) await agent.remember(...fact(name));
  expect((await owner.remember(...fact("Ada"))).outcome).toBe("replaced");
  await agent.remember("The host is Eve", { key: "host", object: "Eve" });
  expect((await owner.remember("The host is Ada", { key: "host" })).outcome).toBe("replaced");
  await agent.correct((await agent.remember("Two must sign")).id, "One may sign");
  expect((await owner.remember("Two must sign")).outcome).toBe("created");
});

test("words that the owner corrected stay corrected, against an echo and an agent's reaffirm", async () => {
  const { owner, agent } = await inUse();
  await owner.correct((await agent.remember("One may sign")).id, "Two must sign");
  expect((await owner.remember("One may sign")).outcome).toBe("retired");
  expect((await agent.remember("One may sign", { reaffirm: true })).outcome).toBe("held");
});

test("of two approved versions with one date, the one approved last is replaced by the next write", async () => {
  const { owner, agent, payees } = await inUse();
  await owner.remember(...fact("Ada"));
  const held = [await agent.remember(...fact("Bo")), await agent.remember(...fact("Cy"))];
  for (const { id } of held.reverse()) await owner.review.approve(id);
  await owner.remember(...fact("Di"));
  expect(await payees()).toEqual(["Di"]);
});

test("rederiving puts an agent's value into the owner's words only once the owner has confirmed it", async () => {
  const { owner, agent } = await inUse();
  const old = await agent.remember(...fact("Ada"));
  const theirs = await agent.remember(...fact("Eve"));
  const day = await owner.remember("Payday is Monday", { key: "day", object: "Monday" });
  const rule = await owner.remember("Pay Ada on Monday", { derivedFrom: [old.id, day.id] });
  await owner.remember("Payday is Friday", { key: "day", object: "Friday" });
  expect(await owner.rederive()).toEqual({ rederived: [], skipped: [{ id: rule.id, reason: "parent_not_reviewed" }] });
  await owner.confirm(theirs.id);
  expect((await owner.rederive()).rederived).toMatchObject([{ text: "Pay Eve on Friday" }]);
});

test("an agent's confirming and refuting decide neither retention nor what capacity keeps", async () => {
  const { owner, agent, clock } = await inUse();
  const visit = await owner.remember("A visitor came", { kind: "event" });
  clock.advanceDays(9);
  const rule = await owner.remember("Two must sign");
  await agent.confirm(visit.id);
  expect((await owner.applyRetention(7)).erased).toEqual([visit.id]);
  await agent.refute(rule.id, { amount: 0.99 });
  await agent.remember("One may sign", { importance: 1 });
  await owner.capacity(1);
  expect((await owner.list({ status: "active" })).records.map(({ id }) => id)).toEqual([rule.id]);
});

describe("an agent that would archive a protected record", () => {
  async function asked() {
    const world = await inUse();
    const { id } = await world.owner.remember("Two must sign for Quill", { subject: "quill" });
    const answer = await world.agent.refute(id, { amount: 1, reason: "Marmalade says otherwise" });
    return { ...world, id, answer };
  }

  test("changes nothing, and asks once", async () => {
    const { owner, agent, id, answer } = await asked();
    expect(answer).toMatchObject({ id, status: "active", confidence: 1, outcome: "held" });
    expect((await agent.refute(id, { amount: 1 })).request).toBe(answer.request);
    expect(await agent.get(answer.request)).toBeUndefined();
    expect(await owner.review.list()).toMatchObject([
      {
        id: answer.request,
        agent: "scout",
        heldFor: ["archives_protected"],
        reason: "Marmalade says otherwise",
        archives: { id, text: "Two must sign for Quill" },
      },
    ]);
  });

  test("has it archived by an approval", async () => {
    const { owner, id, answer } = await asked();
    expect((await owner.review.approve(answer.request)).outcome).toBe("archived");
    expect(await owner.get(id)).toMatchObject({ status: "archived", confidence: 0 });
    expect(await owner.review.list()).toEqual([]);
    expect((await owner.verify()).problems).toEqual([]);
  });

  test("leaves it in use after a rejection, and its correction after a late approval", async () => {
    const { owner, agent, id, answer } = await asked();
    await owner.review.reject(answer.request);
    expect((await owner.get(id)).status).toBe("active");
    const { request } = await agent.refute(id, { amount: 1 });
    const correction = await owner.correct(id, "Three must sign");
    expect((await owner.review.approve(request)).outcome).toBe("retired");
    expect((await owner.get(correction.id)).status).toBe("active");
  });

  test("is turned down by a restore", async () => {
    const { owner, id, answer } = await asked();
    expect(await owner.restore(id)).toMatchObject({ status: "active", confidence: 1 });
    expect((await owner.get(answer.request)).status).toBe("rejected");
  });

  test("leaves a request that goes with the record's subject, and takes nothing with it", async () => {
    const { owner, agent, id, answer, context } = await asked();
    expect((await owner.forget(answer.request)).erased).toEqual([answer.request]);
    await agent.refute(id, { amount: 1, reason: "Marmalade says otherwise" });
    await owner.forgetSubject("quill");
    expect(everythingReadable(context)).not.toMatch(/quill|marmalade/i);
  });

  test("is held too for its own record that the owner built on", async () => {
    const { owner, agent } = await inUse();
    const [premise, spare] = [await agent.remember("The limit is 10"), await agent.remember("The sky is grey")];
    await owner.remember("So we need two servers", { derivedFrom: [premise.id] });
    expect((await agent.refute(premise.id, { amount: 1 })).outcome).toBe("held");
    expect((await agent.refute(spare.id, { amount: 1 })).status).toBe("archived");
  });
});

describe("a dated return to an old value", () => {
  async function moved() {
    const world = await inUse();
    await world.owner.remember(...fact("Ada", { validFrom: "2019-01-01" }));
    await world.owner.remember(...fact("Bo", { validFrom: "2021-01-01" }));
    return world;
  }

  test.each([
    ["2024-01-01", "replaced", "Ada"],
    ["2021-01-01", "retired", "Bo"],
    ["2020-01-01", "retired", "Bo"],
    [undefined, "retired", "Bo"],
  ])("from %s is %s", async (validFrom, outcome, current) => {
    const { owner, payees } = await moved();
    expect((await owner.remember(...fact("Ada", { validFrom }))).outcome).toBe(outcome);
    expect(await payees()).toEqual([current]);
  });

  test("is still an echo from an agent", async () => {
    const { agent } = await moved();
    expect((await agent.remember(...fact("Ada", { validFrom: "2024-01-01" }))).outcome).toBe("retired");
  });
});
