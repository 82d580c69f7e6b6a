import "./support.js";
import { Agent, MemorySession, Runner, Usage } from "@openai/agents-core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { MemsealSession, memoryTools } from "../../src/adapters/openai-agents.js";
import { everythingReadable, tempMemory } from "../support/memory.js";
import {
  CURSOR,
  expectOrdersHeld,
  expectPromisesKept,
  expectTurnsRecorded,
  ORDER,
  QUESTION,
  SECRET,
} from "./support.js";

const reply = (text) => ({
  type: "message",
  role: "assistant",
  status: "completed",
  content: [{ type: "output_text", text }],
});
const said = (content) => ({ type: "message", role: "user", content });

function inAgents(memory) {
  let calls = 0;
  async function run(user, sessionId, name, input) {
    const outputs = [
      { type: "function_call", callId: `call_${calls++}`, name, arguments: JSON.stringify(input) },
      reply("Done."),
    ];
    const sent = [];
    const model = {
      async getResponse(request) {
        sent.push(structuredClone(request.input));
        return { usage: new Usage(), output: [outputs.shift()] };
      },
    };
    const agent = new Agent({ name: "Clerk", model, tools: memoryTools(memory, { user }) });
    const session = new MemsealSession(memory, { user, sessionId });
    await new Runner({ tracingDisabled: true }).run(agent, `Go on, ${user}.`, { session });
    return sent;
  }
  return {
    run,
    tell: (user, content) => run(user, "first", "memory_write", { content, external: false }),
    // One session for every question and user, so that an earlier answer would be sent again.
    ask: async (user) => JSON.stringify(await run(user, "second", "memory_search", { query: QUESTION })),
  };
}

test("corrections hold, users are apart and one can be erased", () => expectPromisesKept(inAgents));
test("a turn is recorded as a decision", () => expectTurnsRecorded(inAgents));
test("an order waits for review", () => expectOrdersHeld(inAgents));

test("a run is given its own user's earlier turns, also after the store is opened again", async () => {
  const { memory, path } = await tempMemory();
  for (const user of ["ines", "bruno"]) await inAgents(memory).run(user, "chat", "memory_search", { query: "x" });
  const [first] = await inAgents((await tempMemory({ path })).memory).run("ines", "chat", "memory_search", {
    query: "y",
  });
  expect(first.map(({ type }) => type)).toEqual([
    "message",
    "function_call",
    "function_call_result",
    "message",
    "message",
  ]);
  expect(JSON.stringify(first)).not.toContain("bruno");
});

test("a compaction takes the earlier turns out of the session, and erases none", async () => {
  const { memory, context } = await tempMemory();
  const session = new MemsealSession(memory, { user: "ines" });
  await session.addItems([said("alpaca"), reply("bison")]);
  await memory.holds.place({ subject: "ines" });
  const compaction = { type: "compaction", encrypted_content: "gAAAA" };
  const model = { getResponse: async () => ({ usage: new Usage(), output: [compaction, reply("coyote")] }) };
  await new Runner({ tracingDisabled: true }).run(new Agent({ name: "Clerk", model }), "Go on.", { session });
  expect(await session.getItems()).toEqual([compaction, reply("coyote")]);
  expect(everythingReadable(context).match(/alpaca|bison|coyote/g)).toEqual(["alpaca", "bison", "coyote"]);

  await memory.holds.release({ subject: "ines" });
  await session.clearSession();
  expect(everythingReadable(context)).not.toMatch(/alpaca|bison|coyote/);
});

const words = fc.oneof(
  fc.constantFrom("yes", "", " ", "I prefer tea.", ORDER, CURSOR, "e\u0301", "\ud800", "two\nlines"),
  fc.string({ unit: "binary", maxLength: 8 }),
);
const item = fc.oneof(
  words.map(said),
  words.map(reply),
  words.map((cursor) => ({
    type: "function_call",
    callId: `call_${CURSOR}`,
    name: "f",
    arguments: JSON.stringify({ cursor, max_tokens: 4096 }, null, 1),
  })),
  fc.constant({
    type: "reasoning",
    id: `rs_${CURSOR}`,
    content: [],
    providerData: { encrypted_content: `gAAAA-${SECRET}-${CURSOR}` },
  }),
  fc.constant(said([{ type: "input_image", image: `data:image/png;base64,${CURSOR.repeat(9)}` }])),
);
const step = fc.oneof(
  { weight: 4, arbitrary: fc.tuple(fc.constant("addItems"), fc.array(item, { maxLength: 4 })) },
  {
    weight: 2,
    arbitrary: fc.tuple(fc.constant("getItems"), fc.option(fc.integer({ min: -1, max: 12 }), { nil: undefined })),
  },
  { weight: 2, arbitrary: fc.constant(["popItem"]) },
  fc.constant(["clearSession"]),
  fc.tuple(fc.constant("replaceHistoryWithCompaction"), fc.array(item, { maxLength: 2 })),
);

/** With what the SDK does for a session that cannot compact by itself. */
class ReferenceSession extends MemorySession {
  async replaceHistoryWithCompaction(items) {
    await this.clearSession();
    await this.addItems(items);
  }
}

test("the session answers as MemorySession does on random operations", { tags: "slow" }, async () => {
  const { memory } = await tempMemory();
  const steps = fc.array(fc.tuple(fc.nat(1), step), { minLength: 10, maxLength: 25 });
  const property = fc.asyncProperty(steps, async (script) => {
    const pairs = [0, 1].map(() => [new MemsealSession(memory, { user: "ines" }), new ReferenceSession()]);
    for (const [which, [method, input]] of script) {
      const [ours, theirs] = pairs[which];
      expect(await ours[method](input)).toEqual(await theirs[method](input));
    }
    for (const [ours, theirs] of pairs) expect(await ours.getItems()).toEqual(await theirs.getItems());
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
  expect(await memory.verify()).toMatchObject({ ok: true });
});

test("real secrets are masked, and a call's arguments stay JSON", async () => {
  const { memory, context } = await tempMemory();
  const session = new MemsealSession(memory, { user: "ines" });
  const call = {
    type: "function_call",
    callId: "1",
    name: "pay",
    arguments: `{"card":4111111111111111,"password":"${CURSOR}"}`,
  };
  await session.addItems([said(`Use ${SECRET}`), call]);
  const [message, masked] = await session.getItems();
  expect(message).toEqual(said("Use [REDACTED:api_key]"));
  expect(JSON.parse(masked.arguments)).toEqual({ card: "[REDACTED:card]", password: "[REDACTED:password]" });
  expect(everythingReadable(context)).not.toContain(SECRET);
});

test("what is popped or cleared is erased, and two callers never pop the same item", async () => {
  const { memory, context } = await tempMemory();
  const session = new MemsealSession(memory, { user: "ines" });
  await session.addItems(["alpaca", "bison", "coyote"].map(said));
  expect(await Promise.all([session.popItem(), session.popItem()])).toEqual(["coyote", "bison"].map(said));
  expect(everythingReadable(context).match(/alpaca|bison|coyote/g)).toEqual(["alpaca"]);
  await session.clearSession();
  expect(everythingReadable(context)).not.toContain("alpaca");
});

test("neither an agent, another scope nor a batch that fails changes a conversation", async () => {
  const { memory } = await tempMemory();
  const options = { user: "ines", sessionId: "chat" };
  const session = new MemsealSession(memory, options);
  await session.addItems([said("Hello")]);
  const agent = memory.as({ agent: "bot", collections: ["openai-agents"] });
  const [{ id, collection, text }] = (await memory.list({ collection: "openai-agents" })).records;
  await agent.remember(text.replace("Hello", "Forged"), { collection, subject: "ines", session: "chat" });
  await agent.refute(id, { amount: 1 });
  await new MemsealSession(memory.as({ scope: "other" }), options).addItems([said("Elsewhere")]);
  await expect(session.addItems([said("Small"), said("x ".repeat(600_000))])).rejects.toThrow(/at most 1 MiB/);
  expect(await session.getItems()).toEqual([said("Hello")]);
  expect(() => new MemsealSession(agent, options)).toThrow(/owner's memory/);
  await expect(agent.atomically(({ rememberMasked }) => rememberMasked(SECRET))).rejects.toMatchObject({
    code: "owner_only",
  });
});

test("under a legal hold nothing is erased, and a popped item still leaves the session", async () => {
  const { memory, context } = await tempMemory();
  const session = new MemsealSession(memory, { user: "ines" });
  await session.addItems(["alpaca", "bison"].map(said));
  await memory.holds.place({ subject: "ines" });
  await expect(session.popItem()).rejects.toMatchObject({ code: "legal_hold" });
  await expect(session.clearSession()).rejects.toMatchObject({ code: "legal_hold" });
  expect(await session.getItems()).toEqual([said("alpaca")]);
  expect(everythingReadable(context)).toContain("bison");
});

test("a slashed item leaves the session until it is reinstated, and a slash undoes no compaction", async () => {
  const { memory } = await tempMemory();
  const session = new MemsealSession(memory, { user: "ines" });
  await session.addItems([said("Long ago")]);
  await session.replaceHistoryWithCompaction([said("Hello"), said(ORDER)]);
  const [, compaction, , order] = (await memory.list({ collection: "openai-agents" })).records;
  const ids = [compaction.id, order.id];

  await memory.trust.slash({ ids });
  expect(await session.getItems()).toEqual([said("Hello")]);
  expect(await session.getItems(1)).toEqual([said("Hello")]);
  await memory.trust.reinstate({ ids });
  expect(await session.getItems()).toEqual([said("Hello"), said(ORDER)]);
});
