import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { expect, test } from "vitest";
import { memoryTools as aiTools } from "../../src/adapters/ai-sdk.js";
import { memoryTools, recordTurn } from "../../src/adapters/tools.js";
import { tempMemory } from "../support/memory.js";
import { CURSOR, expectOrdersHeld, expectPromisesKept, expectTurnsRecorded, QUESTION, SECRET } from "./support.js";

const through = (call) => ({
  tell: (user, content) => call(user, "memory_write", { content, external: false }),
  ask: (user) => call(user, "memory_search", { query: QUESTION }),
  async correct(user, content) {
    const [, id] = /id\\*":\\*"(\w{32})/.exec(await call(user, "memory_search", { query: QUESTION }));
    await call(user, "memory_correct", { id, content });
  },
});

const inAiSdk = (memory) =>
  through(async (user, toolName, input) => {
    const steps = [
      [{ type: "tool-call", toolCallId: "1", toolName, input: JSON.stringify(input) }, "tool-calls"],
      [{ type: "text", text: "Done." }, "stop"],
    ];
    const model = new MockLanguageModelV3({
      async doGenerate() {
        const [part, unified] = steps.shift();
        return {
          content: [part],
          finishReason: { unified },
          usage: { inputTokens: {}, outputTokens: {} },
          warnings: [],
        };
      },
    });
    const tools = aiTools(memory, { user });
    await generateText({
      model,
      tools,
      prompt: "Go on.",
      stopWhen: stepCountIs(2),
      experimental_telemetry: { isEnabled: false },
    });
    expect(model.doGenerateCalls[0].tools.find(({ name }) => name === toolName).inputSchema.required).toEqual(
      Object.keys(input),
    );
    return JSON.stringify(model.doGenerateCalls.map(({ prompt }) => prompt));
  });

const asJsonText = (memory) =>
  through((user, name, input) => memoryTools(memory, { user }).call(name, JSON.stringify(input)));
const asObjects = (memory) => through((user, name, input) => memoryTools(memory, { user }).call(name, input));

for (const [name, connect] of Object.entries({
  "the AI SDK": inAiSdk,
  "OpenAI's form": asJsonText,
  "Anthropic's form": asObjects,
})) {
  test(`in ${name}, corrections hold, users are apart and one can be erased`, () => expectPromisesKept(connect));
  test(`in ${name}, an order waits for review`, () => expectOrdersHeld(connect));
  test(`in ${name}, a turn is recorded as a decision`, () => expectTurnsRecorded(connect));
}

test("with `decisions`, a search is logged outside a turn too", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("The parcel goes to Lisbon.", { subject: "ines" });
  await memoryTools(memory, { user: "ines", decisions: true }).call("memory_search", { query: QUESTION });
  expect((await memory.decisions.list()).decisions).toMatchObject([
    { subject: "ines", agent: "agent", used: [{ id }] },
  ]);
});

test("a turn keeps a record as it was served, and no reply once one is forgotten while it runs", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("The parcel goes to Lisbon.", { subject: "ines" });
  const turnThat = (meanwhile) =>
    recordTurn(memory, { user: "ines", input: QUESTION }, async () => {
      const answer = await memoryTools(memory, { user: "ines" }).call("memory_search", { query: QUESTION });
      await meanwhile();
      return answer;
    });
  const { decision } = await turnThat(() => memory.correct(id, "The parcel goes to Porto."));
  expect(decision.used.map(Object.values)).toEqual([[id, "active", "superseded"]]);
  expect(await turnThat(() => memory.forget(id))).toEqual({
    output: expect.stringContaining("Porto"),
    decision: undefined,
  });
  expect((await memory.decisions.list()).decisions.map(({ reply }) => reply)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test("the definitions have each API's shape, and schemas that strict mode takes", async () => {
  const { memory } = await tempMemory();
  const { openaiChat, openaiResponses, anthropic } = memoryTools(memory, { user: "ines" });
  expect(anthropic.map(({ name }) => name)).toEqual(["memory_search", "memory_write", "memory_correct"]);
  anthropic.forEach(({ name, description, input_schema: parameters }, at) => {
    const { properties } = parameters;
    expect(parameters).toEqual({
      type: "object",
      properties,
      required: Object.keys(properties),
      additionalProperties: false,
    });
    expect(openaiChat[at]).toEqual({ type: "function", function: { name, description, parameters, strict: true } });
    expect(openaiResponses[at]).toEqual({ type: "function", name, description, parameters, strict: true });
  });
});

test("a model cannot reach another user, a collection or a tool that it was not given", async () => {
  const { memory } = await tempMemory();
  const { call } = memoryTools(memory, { user: "ines" });
  const others = await memory.as({ agent: "agent" }).remember("The parcel goes to Oslo.", { subject: "bruno" });
  const filed = await memory.remember("A turn", { subject: "ines", collection: "episodes" });
  for (const { id } of [others, filed])
    expect(await call("memory_correct", { id, content: "No" })).toMatch(/^record_not_found: /);
  expect(await call("memory_search", { query: "parcel", subject: "bruno" })).toMatch(/^invalid_input: /);
  expect(await call("memory_search", '{"query":')).toMatch(/^invalid_json: /);
  expect(await call("memory_write", { content: " ", external: false })).toMatch(/^invalid_input: /);
  const reader = memoryTools(memory, { user: "ines", readOnly: true });
  expect(await reader.call("memory_write", { content: "Hello", external: false })).toMatch(/^no_such_tool: /);
  expect(() => memoryTools(memory, {})).toThrow(/^user: /);
  expect((await memory.list()).records).toHaveLength(1);
});

test("a model's writes are masked, and held if they are external or replace the owner's", async () => {
  const { memory } = await tempMemory();
  const { call } = memoryTools(memory, { user: "ines", agent: "clerk" });
  const answer = async (...parameters) => JSON.parse(await call(...parameters));
  const { id } = await memory.remember("The parcel goes to Lisbon.", { subject: "ines" });
  expect(await answer("memory_correct", { id, content: "The parcel goes to Porto." })).toMatchObject({
    outcome: "held",
  });
  expect(await answer("memory_write", { content: "Post is slow.", external: true })).toMatchObject({ outcome: "held" });
  const written = await answer("memory_write", { content: `Use ${SECRET} or ${CURSOR}`, external: false });
  expect(await memory.get(written.id)).toMatchObject({
    agent: "clerk",
    text: "Use [REDACTED:api_key] or [REDACTED:token]",
  });
});
