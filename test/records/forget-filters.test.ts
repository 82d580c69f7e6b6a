import { expect, test } from "vitest";
import { memseal } from "../support/commands.js";
import { tempMemory } from "../support/memory.js";

test.each([
  [{ text: { $contains: "" } }],
  [{ text: { $contains: " \u200b" } }],
  [{ text: { $gte: "" } }],
  [{ subject: { $nin: [] } }],
  [{ subject: { $nin: ["ada", ""] } }],
  [{ subject: { $ne: "" } }],
  [{ year: { $ne: null } }],
  [{ subjet: { $ne: "ada" } }],
  [{ subejct: "ada" }],
  [{ Year: 2019 }],
  [{ owner: { $nin: ["ada"] } }],
  [{ "meta.subject": { $ne: "ada" } }],
  [{ subject: { $ne: ["ada", "bo"] } }],
  [{ subject: { $ne: "Ada " } }],
  [{ year: { $ne: "2019" } }],
  [{ year: { $lt: "2020" } }],
  [{ private: { $ne: "true" } }],
  [{ kind: { $ne: "fcat" } }],
  [{ seen: { $lt: "2024-03-02T07:00:00" } }],
])("the filter %j is refused", async (where) => {
  const { memory } = await tempMemory();
  await memory.remember("Keeps bees", { subject: "ada", meta: { year: 2019, seen: "2024-03-01T23:30:00-08:00" } });
  await memory.remember("Rows", { subject: "bo" });
  await expect(memory.forget({ where })).rejects.toMatchObject({ code: "invalid_input" });
  expect((await memory.list()).records).toHaveLength(2);
});

test("a sound negation goes ahead, and a filter can be run again after its field has gone", async () => {
  const { memory } = await tempMemory();
  await memory.remember("Keeps bees", { subject: "ada" });
  const [rows, old] = await memory.rememberMany([
    { text: "Rows", subject: "bo" },
    { text: "Old", subject: "ada", meta: { year: 2019 } },
  ]);
  expect((await memory.forget({ where: { subject: { $ne: "ada" } } })).erased).toEqual([rows.id]);
  expect((await memory.forget({ where: { year: 2019 } })).erased).toEqual([old.id]);
  expect(await memory.forget({ where: { year: 2019 } })).toMatchObject({ matched: false, unknownFields: ["year"] });
});

test.each([
  [{ $lt: "2024-03-02T07:00:00Z" }, ["east"]],
  [{ $gt: "2024-03-02T07:00:00Z" }, ["west"]],
  [{ $lte: "2024-03-01" }, ["east"]],
  [{ $gte: "2024-03-02" }, ["west"]],
  ["2024-03-02T07:30:00.000Z", ["west"]],
  [{ $nin: ["2024-03-02T08:30+01:00"] }, ["east", "never"]],
])("times in meta compare as instants: %j", async (due, expected) => {
  const { memory } = await tempMemory();
  const dues = { west: "2024-03-01T23:30:00-08:00", east: "2024-03-02T08:00:00+09:00", never: "(none)" };
  for (const [name, time] of Object.entries(dues)) await memory.remember(`${name} task`, { meta: { due: time } });
  const recalled = await memory.recall("task", { where: { due } });
  expect(recalled.map(({ text }) => text.split(" ")[0]).sort()).toEqual(expected);
  expect((await memory.forget({ where: { due } })).erased.sort()).toEqual(recalled.map(({ id }) => id).sort());
});

test("a filter names the collections that it left, and takes those that it names", async () => {
  const { memory, path } = await tempMemory();
  const fact = await memory.remember("Pays by card", { scope: "shop" });
  const episode = await memory.log("The card was declined", { scope: "shop" });
  const item = await memory.remember("Basket", { scope: "shop", collection: "baskets" });
  const where = { scope: "shop" };
  const { stdout } = await memseal(["forget", "--where", JSON.stringify(where), "--dry-run", "--db", path]);
  expect(stdout).toMatch(/add "collection".*\n.*"episode": 1 record\n.*"baskets": 1 record/);
  expect(await memory.forget({ where })).toMatchObject({
    erased: [fact.id],
    collectionsLeft: [
      { collection: "episode", records: 1 },
      { collection: "baskets", records: 1 },
    ],
  });
  const rest = await memory.forget({ where: { ...where, collection: ["episode", "baskets"] } });
  expect([rest.erased, rest.collectionsLeft]).toEqual([[episode.id, item.id], undefined]);
});

test("names that look alike are pointed out, and stay", async () => {
  const { memory, path } = await tempMemory();
  const alike = ["Zoë\u00a0Marsh", "zoe marsh", "Zoë Marsh ", "Z\u043eë Marsh", "Zoë\u200b-Marsh"];
  await memory.rememberMany(["Zoë Marsh", "Zoë Marsha", ...alike].map((subject) => ({ text: "Rows", subject })));
  const lookAlikes = alike.map((name) => ({ name, scope: "global" }));
  expect(await memory.forget({ where: { subject: "Zoë Marsh" } }, { dryRun: true })).toMatchObject({ lookAlikes });
  expect(await memory.forgetSubject("Zoë Marsh", { dryRun: true })).toMatchObject({ lookAlikes });
  expect(await memory.forgetSubject("Zoë Marsh")).toMatchObject({ erased: [expect.any(String)], lookAlikes });
  expect(await memory.forgetSubject("zoe marsh", { scope: "typo" })).toMatchObject({ matched: false, lookAlikes });
  expect(await memory.as({ scope: "other" }).forgetSubject("Zoë Marsh")).not.toHaveProperty("lookAlikes");
  const { stdout } = await memseal(["forget", "--subject", "ZOE MARSH", "--db", path]);
  expect(stdout).toMatch(/Nothing matched.*\n.*look like it.*\n.*"Zoë\\u\{a0\}Marsh" in scope "global"/);
});
