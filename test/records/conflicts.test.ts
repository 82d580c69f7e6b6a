import { expect, test } from "vitest";
import { clashBetween, wordingOf } from "../../src/records/versions/clash.js";
import { tempMemory } from "../support/memory.js";

test.each([
  ["The API allows 100 requests a minute", "The API allows 500 requests a minute", "number"],
  ["Alice is 30", "Alice is 31", "number"],
  ["Alice is a doctor", "Alice is not a doctor", "negation"],
  ["Bob eats meat", "Bob doesn’t eat meat any more", "negation"],
  ["We can ship on Friday", "We can't ship on Friday", "negation"],
  ["Сервер работает", "Сервер не работает", "negation"],
  ["Alice is tall", "Alice is a doctor", undefined],
  ["Alice is 30", "Bob is 31", undefined],
  ["The Berlin office has 5 desks", "The Paris office has 7 desks", undefined],
  ["The budget is 1,000 euros", "The budget is 1000.00 euros", undefined],
  ["Room 4 seats 10", "Room 5 seats 12", undefined],
  ["The port is not 80", "The port is 443", undefined],
])("%s / %s: %s", (left, right, clash) => {
  expect([clashBetween(wordingOf(left), wordingOf(right)), clashBetween(wordingOf(right), wordingOf(left))]).toEqual([
    clash,
    clash,
  ]);
});

test("a contradiction is flagged before and after the write, marked on hits, and left standing", async () => {
  const { memory } = await tempMemory();
  const first = await memory.remember("The API allows 100 requests a minute");
  await memory.remember("The API allows 200 requests a minute", { scope: "staging" });
  await memory.remember("The API is written in Go");
  const text = "The API allows 500 requests a minute";
  expect(await memory.checkConflict(text)).toMatchObject([{ record: { id: first.id }, reason: "number" }]);
  const second = await memory.remember(text);
  expect(await memory.contradictions()).toMatchObject([
    { records: [{ id: first.id }, { id: second.id }], reason: "number" },
  ]);
  const marks = async (limit) => (await memory.recall("API requests", { limit })).map((hit) => hit.conflictsWith);
  expect([await marks(3), await marks(1)]).toEqual([[[first.id], [second.id], undefined], [[first.id]]]);
  await memory.correct(first.id, text);
  expect(await memory.contradictions()).toEqual([]);
});

test("two subjects do not conflict, and another value of a key does", async () => {
  const { memory } = await tempMemory();
  await memory.rememberMany([
    { text: "Has 2 cats", subject: "a" },
    { text: "Has 3 cats", subject: "b" },
    { text: "Lives in Oslo", key: "city", object: "Oslo" },
  ]);
  expect(await memory.contradictions()).toEqual([]);
  expect(await memory.checkConflict("Moved", { key: "city", object: "Rome" })).toMatchObject([{ reason: "value" }]);
  expect(await memory.checkConflict("Moved", { key: "city", object: "OSLO" })).toEqual([]);
});

test("the hook finds what words cannot, and its failure is not taken for agreement", async () => {
  const incompatible = async (left, right) => {
    if (right.includes("giant")) throw new Error("model is down");
    return left.includes("tall") && right.includes("short");
  };
  const { memory } = await tempMemory({ incompatible });
  await memory.remember("Alice is tall");
  expect(await memory.checkConflict("Alice is short")).toMatchObject([{ reason: "incompatible" }]);
  await expect(memory.checkConflict("Alice is a giant")).rejects.toThrow("model is down");
  await memory.rememberMany([{ text: "Alice is short" }, { text: "Alice is a doctor" }]);
  expect(await memory.contradictions()).toMatchObject([{ reason: "incompatible" }]);
});
