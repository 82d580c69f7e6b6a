import "./support.js";
import { BaseLlm, InMemorySessionService, LlmAgent, LogLevel, PRELOAD_MEMORY, Runner, setLogLevel } from "@google/adk";
import { expect, test } from "vitest";
import { MemsealMemoryService } from "../../src/adapters/google-adk.js";
import { tempMemory } from "../support/memory.js";
import { expectOrdersHeld, expectPromisesKept, expectTurnsRecorded, QUESTION } from "./support.js";

setLogLevel(LogLevel.ERROR);

class ScriptedModel extends BaseLlm {
  async *generateContentAsync({ config, contents }) {
    this.sent = JSON.stringify([config.systemInstruction, contents]);
    yield { content: { role: "model", parts: [{ text: "So the parcel goes to the city of Lisbon?" }] } };
  }
}

function inAdk(memory, appName = "post") {
  const [sessionService, memoryService] = [new InMemorySessionService(), new MemsealMemoryService(memory)];
  const model = new ScriptedModel({ model: "scripted" });
  const agent = new LlmAgent({ name: "clerk", model, tools: [PRELOAD_MEMORY] });
  const runner = new Runner({ appName, agent, sessionService, memoryService });
  async function say(userId, text) {
    const { id: sessionId } = await sessionService.createSession({ appName, userId });
    const events = runner.runAsync({ userId, sessionId, newMessage: { role: "user", parts: [{ text }] } });
    for await (const event of events) expect(event.errorMessage).toBeUndefined();
    return sessionService.getSession({ appName, userId, sessionId });
  }
  return {
    say,
    memoryService,
    tell: async (user, text) => memoryService.addSessionToMemory(await say(user, text)),
    ask: (user) => say(user, QUESTION).then(() => model.sent),
  };
}

test("corrections hold, users are apart and one can be erased", () => expectPromisesKept(inAdk));
test("a turn is recorded as a decision", () => expectTurnsRecorded(inAdk));
test("an order waits for review", () => expectOrdersHeld(inAdk));

test("adding a session again brings back nothing that was corrected or forgotten", async () => {
  const { memory } = await tempMemory();
  const { say, ask, memoryService } = inAdk(memory);
  const session = await say("ines", "The parcel goes to Lisbon.");
  await memoryService.addSessionToMemory(session);
  const [{ id }] = (await memory.list()).records;
  await memory.correct(id, "The parcel goes to Porto.");
  await memoryService.addSessionToMemory(session);
  expect((await ask("ines")).match(/Lisbon|Porto/g)).toEqual(["Porto"]);
  await memory.forget(id);
  await new MemsealMemoryService(memory).addSessionToMemory(session);
  expect((await memory.list()).records).toEqual([]);
});

test("apps are kept apart, unless they are given one scope", async () => {
  const { memory } = await tempMemory();
  await inAdk(memory, "post").tell("ines", "The parcel goes to Lisbon.");
  expect(await inAdk(memory, "bank").ask("ines")).not.toContain("Lisbon");
  const shared = new MemsealMemoryService(memory, { scopeOf: () => "post" });
  expect((await shared.searchMemory({ appName: "bank", userId: "ines", query: "parcel" })).memories).toHaveLength(1);
  await expect(shared.searchMemory({ appName: "bank", query: "parcel" })).rejects.toThrow(/^userId: /);
});
