import { expect, test } from "vitest";
import { MemsealSession } from "../../src/adapters/openai-agents.js";
import { everythingReadable, tempMemory } from "../support/memory.js";

test("a dry run finds the name in any field, reason or collection, however it is spaced or escaped", async () => {
  const { memory } = await tempMemory();
  const name = "Zoë Marsh";
  const write = async (fields, text = `Note ${Math.random()}`) => (await memory.remember(text, fields)).id;
  await write({ subject: name });
  const plain = [await write({}), await write({}), await write({})];
  await memory.refute(plain[0], { reason: `${name} disagrees` });
  await memory.holds.place({ id: plain[1], matter: `${name} v Landlord` });
  const mentions = [plain[0], plain[1], (await memory.correct(plain[2], "Rota", { reason: `${name} is away` })).id];
  for (const field of ["key", "session", "collection", "source", "subject", "object", "scope"])
    mentions.push(await write({ [field]: `call with ${name}` }));
  for (const meta of [{ body: `Hi,\n${name}` }, { [name]: 1 }, { deep: [{ json: JSON.stringify(`\t${name}`) }] }])
    mentions.push(await write({ meta }));
  for (const text of ["ZOE\nMARSH called", "zoe.marsh@example.org", "Zo\\u00eb\u00a0Marsh"])
    mentions.push(await write({}, text));
  await new MemsealSession(memory, { user: "bo" }).addItems([{ role: "user", content: `Hi,\n${name} is away` }]);
  mentions.push((await memory.list({ collection: "openai-agents" })).records[0].id);
  await write({ source: "porter" }, "Zoë Marshall called");
  await memory.trust.slash({ source: "porter", reason: `Lied about ${name}` });

  expect(await memory.forgetSubject(name, { dryRun: true })).toMatchObject({
    mentions,
    mentionedWith: [`call with ${name}`, "porter"].map((other) => ({ name: other, scope: "global" })),
  });
  expect((await memory.forgetSubject("user", { dryRun: true, scope: "call with Zoë Marsh" })).mentions).toEqual([]);
});

test.each([[[undefined, ["ada"]]], [[["ada"], undefined]], [[["cy"], ["ada"]]]])(
  "words that were written as %j go with the subject that either write named",
  async (writes) => {
    const { memory, context } = await tempMemory();
    for (const alsoAbout of [...writes, ...writes])
      await memory.atomically((transaction) => transaction.remember("They share a flat", { subject: "bo", alsoAbout }));
    await memory.correct((await memory.list()).records[0].id, "They share a house");
    const witness = await memory.remember("They share a flat", { subject: "bo", source: "landlord" });
    await memory.forgetSubject("ada");
    expect((await memory.list()).records.map(({ id }) => id)).toEqual([witness.id]);
    expect(everythingReadable(context)).not.toContain('"ada"');
  },
);

test.each(["subject", "id"])("a rederived record goes with the value that it took, forgotten by %s", async (by) => {
  const { memory, context } = await tempMemory();
  const number = (object, source) => memory.remember(`The night line is ${object}`, { key: "line", object, source });
  const first = await number("4417", undefined);
  const rule = await memory.remember("Porters use the night line", { derivedFrom: [first.id] });
  await memory.remember("Porters dial 4417", { derivedFrom: [rule.id] });
  const hers = await number("zq9052", "ada");
  await memory.correct(rule.id, "Porters use the newest night line");
  expect((await memory.rederive()).rederived).toMatchObject([{ text: "Porters dial zq9052" }]);
  await (by === "id" ? memory.forget(hers.id, { withDerived: false }) : memory.forgetSubject("ada"));
  expect(everythingReadable(context)).not.toContain("zq9052");
});

test("a slashed name that outlives its last record is listed", async () => {
  const { memory } = await tempMemory();
  await memory.remember("Has asthma", { subject: "ada", source: "Ada's doctor" });
  await memory.trust.slash({ source: "Ada's doctor" });
  expect((await memory.forgetSubject("ada")).namesKept).toEqual([{ name: "Ada's doctor", scope: "global" }]);
});
