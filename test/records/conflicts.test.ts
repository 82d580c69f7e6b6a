import { expect, test } from "vitest";
import { NEIGHBOURS_BY_WORD } from "../../src/recall/similar-pairs.js";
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

const word = (number) => `q${number.toString(20).replace(/\d/g, (digit) => "klmnprtvwx"[digit])}z`;
const words = (from, to) => Array.from({ length: to - from }, (_, at) => word(from + at)).join(" ");

test("long texts, of which only a sketch is kept, clash exactly where their whole wordings do", {
  tags: "slow",
}, async () => {
  const { memory } = await tempMemory();
  const bodies = [
    [0, 200],
    [0, 350],
    [0, 690],
    [0, 1000],
    [100, 1100],
    [300, 1300],
    [0, 3000],
  ].map(([from, to]) => words(from, to));
  const texts = bodies.flatMap((body) =>
    ["has 1 by 2", "has 1 by 3", "has 4 by 5", "has not 1 by 2"].map((end) => `${body} ${end}`),
  );
  const shuffled = texts.map((_, at) => texts[(at * 11) % texts.length]);
  for (const text of shuffled) await memory.remember(text);

  const wordings = shuffled.map(wordingOf);
  const expected = wordings.flatMap((later, at) =>
    wordings.slice(0, at).flatMap((earlier, before) => {
      const clash = clashBetween(earlier, later);
      return clash ? `${before} ${at} ${clash}` : [];
    }),
  );
  const found = (await memory.contradictions({ limit: 1000 })).map(
    ({ records, reason }) => `${records.map(({ text }) => shuffled.indexOf(text)).join(" ")} ${reason}`,
  );
  expect(expected.length).toBeGreaterThan(20);
  expect(found.sort()).toEqual(expected.sort());
});

test("a long text is found by its rare words, among many that were made from one template", {
  tags: "slow",
}, async () => {
  const { memory } = await tempMemory();
  const template = words(0, 1500);
  const contract = (client, fee) => ({ text: `${template} ${word(5000 + client)} pays ${fee} for ${client} desks` });
  const clients = Array.from({ length: NEIGHBOURS_BY_WORD + 12 }, (_, client) => client);
  await memory.rememberMany(clients.map((client) => contract(client, 100 + client)));
  const revised = [0, 1, 2, 3, 4, 5, 6, 7];
  await memory.rememberMany(revised.map((client) => contract(client, 900 + client)));

  expect((await memory.contradictions()).map(({ records }) => records.map(({ text }) => text.slice(-20)))).toEqual(
    revised.map((client) => [100, 900].map((fee) => contract(client, fee + client).text.slice(-20))),
  );
});
