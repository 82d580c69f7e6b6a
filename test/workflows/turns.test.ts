import { expect, test } from "vitest";
import { everythingReadable } from "../support/memory.js";
import { pass, tempWorkflows } from "./support.js";

const ASKED = { task: "order", subject: "ana" };

async function shop() {
  const world = await tempWorkflows();
  const { flows, fact } = world;
  const address = await fact("Ana ships to zqstreet 5", { subject: "ana" });
  const handoff = await flows.checkpoint("order", { goal: "Send the parcel" });
  const claim = await flows.profiles.set("ana", "plan", "pro", { evidence: [address] });
  const skill = await flows.skills.propose({ name: "ship", steps: ["Print a label"] });
  await pass(flows, skill.id);
  return { ...world, address, ids: [handoff.id, claim.id, skill.id, address] };
}

test("a turn gives the model fenced context, and logs a reply that is forgotten with what it drew on", async () => {
  const { flows, memory, context, ids } = await shop();
  const turn = await flows.turn("Where do we ship?", ({ text }) => `You said: ${text}`, {
    task: "order",
    session: "s1",
  });
  expect(turn.context.fenced).toMatch(/<<<MEMORY.*Send the parcel.*Print a label.*zqstreet.*<<<END/s);
  const { records } = await memory.list({ collection: "episode", session: "s1" });
  expect(records).toMatchObject([
    { text: "Where do we ship?", meta: { role: "user" } },
    { text: turn.reply, meta: { role: "assistant" }, origin: "agent" },
  ]);
  expect(records[1].derivedFrom.toSorted()).toEqual([ids[0], ids[2], ids[3]].sort());
  await memory.forgetSubject("ana");
  expect(everythingReadable(context)).not.toContain("zqstreet");
});

test("at any budget, each part enters whole or is named as left out", async () => {
  const { flows, ids } = await shop();
  const whole = await flows.prepare("Where do we ship?", ASKED);
  expect(whole.used).toEqual(ids);
  for (let bytes = 0; bytes <= whole.text.length; bytes += 7) {
    const { text, used, omitted } = await flows.prepare("Where do we ship?", { ...ASKED, bytes });
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(bytes);
    expect([...used, ...omitted].sort()).toEqual(ids.toSorted());
  }
});

test("a failed model call logs nothing, and a reply is not kept if its context was forgotten meanwhile", async () => {
  const { flows, memory, context, address } = await shop();
  await expect(flows.turn("Where do we ship?", () => Promise.reject(new Error("Down")))).rejects.toThrow("Down");
  expect((await memory.list({ collection: "episode" })).records).toEqual([]);
  const turn = await flows.turn("Where do we ship?", ({ text }) =>
    memory.forget(address, { withDerived: false }).then(() => text),
  );
  expect(turn).toMatchObject({
    reply: expect.stringContaining("zqstreet"),
    logged: [{ outcome: "created" }, { error: "context_changed" }],
  });
  expect(everythingReadable(context)).not.toContain("zqstreet");
});

test("neither side of a turn is kept if its subject was forgotten meanwhile", async () => {
  const { flows, memory, context } = await shop();
  const forgetful = () => memory.forgetSubject("ana").then(() => "Noted: zqlane");
  const { logged } = await flows.turn("I have moved to zqlane", forgetful, { subject: "ana" });
  expect(logged).toMatchObject([{ error: "context_changed" }, { error: "context_changed" }]);
  expect(everythingReadable(context)).not.toContain("zqlane");
  const next = await flows.turn("Hello again", () => "Hello", { subject: "ana" });
  expect(next.logged).toMatchObject([{ outcome: "created" }, { outcome: "created" }]);
});

test("sleep turns a logged turn into records, and leaves workflow state alone", async () => {
  const { flows, memory, ids } = await shop();
  await flows.turn("The courier comes at nine", () => "Noted");
  expect(await memory.recall("courier")).toEqual([]);
  await memory.sleep();
  expect(await memory.recall("courier")).toHaveLength(1);
  expect((await flows.prepare("Where do we ship?", ASKED)).used).toEqual(ids);
});
