import "./support.js";
import { ToolCallLLM } from "@llamaindex/core/llms";
import { createMemory } from "@llamaindex/core/memory";
import { agent } from "@llamaindex/workflow";
import { expect, test } from "vitest";
import { MemsealBlock } from "../../src/adapters/llamaindex.js";
import { tempMemory } from "../support/memory.js";
import { expectOrdersHeld, expectPromisesKept, expectTurnsRecorded, QUESTION, SECRET } from "./support.js";

class ScriptedModel extends ToolCallLLM {
  supportToolCall = true;
  metadata = { model: "scripted", contextWindow: 8000 };
  sent = [];

  async *#reply() {
    yield { delta: "Done.", raw: {} };
  }

  async chat({ messages }) {
    this.sent.push(structuredClone(messages));
    return this.#reply();
  }
}

const inLlamaIndex = (memory) => ({
  // So little short-term memory that each message is handed to the block at once.
  tell: (user, content) =>
    createMemory({ tokenLimit: 1, memoryBlocks: [new MemsealBlock(memory, { user })] }).add({ role: "user", content }),
  async ask(user) {
    const llm = new ScriptedModel();
    await agent({ llm, tools: [], memory: createMemory({ memoryBlocks: [new MemsealBlock(memory, { user })] }) }).run(
      QUESTION,
    );
    return JSON.stringify(llm.sent);
  },
});

test("corrections hold, users are apart and one can be erased", () => expectPromisesKept(inLlamaIndex));
test("a turn is recorded as a decision", () => expectTurnsRecorded(inLlamaIndex));
test("an order waits for review", () => expectOrdersHeld(inLlamaIndex));

test("only the user's own words are kept, and once, however often they are handed over", async () => {
  const { memory } = await tempMemory();
  const block = new MemsealBlock(memory, { user: "ines" });
  const messages = [
    { id: "1", role: "user", content: [{ type: "text", text: "The parcel is heavy." }] },
    { id: "2", role: "assistant", content: "It goes to Lisbon." },
    { id: "3", role: "user", content: "Lisbon", options: { toolResult: { id: "t", result: "Lisbon" } } },
    { id: "4", role: "user", content: " " },
    { id: "5", role: "user", content: "I prefer tea." },
  ];
  await Promise.all([block.put(messages), block.put(messages)]);
  expect((await memory.list()).records.map(({ text, status }) => [text, status])).toEqual([
    ["The parcel is heavy.", "active"],
    ["I prefer tea.", "held"],
  ]);
});

test("a turn past an agent's limit is kept whole, in pieces", async () => {
  const { memory } = await tempMemory();
  const content = Array.from({ length: 3000 }, (_, n) => `parcel ${n}`).join(" ");
  await new MemsealBlock(memory, { user: "ines" }).put([{ id: "1", role: "user", content: `${content} ${SECRET}` }]);
  expect((await memory.list()).records.map(({ text }) => text).join("")).toBe(`${content} [REDACTED:api_key]`);
});
