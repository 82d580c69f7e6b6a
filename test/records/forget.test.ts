import { expect, test } from "vitest";
import { commit } from "../../src/records/context.js";
import { changeParty, partiesNamed } from "../../src/records/parties.js";
import { everythingReadable, tempMemory } from "../support/memory.js";

const ids = (...results) => results.map(({ id }) => id);

async function expectGone({ memory, context }, ...words) {
  for (const word of words) {
    expect(everythingReadable(context)).not.toContain(word);
    expect(await memory.recall(word)).toEqual([]);
  }
  expect((await memory.verify()).problems).toEqual([]);
}

test("a copy is exact, with a source or without", async () => {
  const { memory } = await tempMemory();
  const [alike, ...copies] = await memory.rememberMany([
    { text: "keeps  bees.", source: "mail" },
    ...[{}, { source: "mail" }, { session: "talk" }].map((fields) => ({ text: "Keeps bees", ...fields })),
  ]);
  for (const { id } of copies)
    expect((await memory.forget(id, { dryRun: true })).erased).toEqual(copies.map((copy) => copy.id));
  expect((await memory.forget(alike.id)).erased).toEqual([alike.id]);
});

test("forget takes versions and exact copies, and lists what derives from them", async () => {
  const store = await tempMemory();
  const { memory } = store;
  const about = { subject: "alice", key: "city" };
  const first = await memory.remember("Lives in Tromsø", { ...about, object: "Tromsø" });
  const second = await memory.remember("Lives in Bergen", { ...about, object: "Bergen" });
  const copy = await memory.remember("Lives in Bergen", { subject: "alice", source: "post office" });
  const others = await memory.remember("Lives in Bergen", { subject: "bob" });
  const derived = await memory.remember("Needs an umbrella", { derivedFrom: [second.id] });
  const deeper = await memory.remember("Buy an umbrella", { derivedFrom: [derived.id] });

  const expected = { erased: ids(first, second, copy), derived: ids(derived, deeper), parties: 1 };
  const { entries } = await memory.verify();
  expect(await memory.forget(first.id, { dryRun: true })).toMatchObject({ ...expected, dryRun: true, purged: false });
  expect((await memory.verify()).entries).toBe(entries);
  expect(await memory.recall("Bergen")).toHaveLength(3);

  expect(await memory.forget(first.id, { withDerived: false })).toMatchObject({ ...expected, purged: true });
  expect(await memory.get(second.id)).toBeUndefined();
  expect((await memory.list()).records.map(({ id }) => id)).toEqual(ids(others, derived, deeper));
  await expectGone(store, "Tromsø", "post office");
  // What stayed still belongs to her, although the record that linked it is gone.
  expect((await memory.forgetSubject("alice")).erased).toEqual(ids(derived, deeper));
});

test("forget takes an unkeyed record's corrections, held ones too, and with withDerived all below", async () => {
  const store = await tempMemory();
  const { memory } = store;
  const wrong = await memory.remember("The vault code is under the fern");
  const right = await memory.correct(wrong.id, "The vault code is under the cactus", { reason: "repotted" });
  const held = await memory.as({ agent: "bot" }).correct(right.id, "The vault code is under the orchid");
  const derived = await memory.remember("Water the plants", { derivedFrom: [right.id] });
  expect((await memory.forget(wrong.id, { withDerived: true })).erased).toEqual(ids(wrong, right, held, derived));
  await expectGone(store, "fern", "cactus", "orchid", "repotted");
});

test("forgetSubject takes all about or by them, of any status, with what derives from it and the name", async () => {
  const store = await tempMemory();
  const { memory } = store;
  const about = await memory.remember("Keeps bees", { subject: "crm/alice" });
  const by = await memory.remember("Says honey is cheap", { source: "crm/alice", subject: "crm/bob" });
  const held = await memory
    .as({ agent: "bot" })
    .remember("Read it on a forum", { subject: "crm/alice", origin: "external" });
  const summary = await memory.remember("Apiary summary", { derivedFrom: [about.id], scope: "reports" });
  const corrected = await memory.correct(by.id, "Says honey is dear");
  await memory.refute(about.id, { amount: 1, reason: "allergic" });
  const mention = await memory.remember("Met CRM/Alice at the fair", { subject: "crm/bob" });
  await memory.remember("Met crm/alicerose at the fair");

  expect(await memory.forgetSubject("crm/alice", { dryRun: true, withSourced: true })).toMatchObject({
    mentions: [mention.id],
  });
  const result = await memory.forgetSubject("crm/alice", {
    withSourced: true,
    requestId: "DSR-7",
    ground: "consent_withdrawn",
  });
  expect(result).toMatchObject({ erased: ids(about, by, held, summary, corrected), parties: 1, requestId: "DSR-7" });
  await expectGone(store, "bees", "honey", "forum", "Apiary", "allergic");
  expect(everythingReadable(store.context)).not.toContain('"crm/alice"');
  expect((await memory.list({ subject: "crm/bob" })).records).toHaveLength(1);
});

test("a name in several scopes needs a choice, and other names are untouched", async () => {
  const { memory } = await tempMemory();
  const people = [
    ["王伟", "a"],
    ["王伟", "b"],
    ["王伟", "c"],
    ["李娜", "a"],
  ];
  const written = await memory.rememberMany(people.map(([subject, scope]) => ({ text: "你好", subject, scope })));
  await expect(memory.forgetSubject("王伟")).rejects.toMatchObject({ code: "ambiguous_subject" });
  expect((await memory.forgetSubject("王伟", { scope: "a" })).erased).toEqual(ids(written[0]));
  expect((await memory.forgetSubject("王伟", { allScopes: true })).erased).toEqual(ids(written[1], written[2]));
  expect((await memory.list()).records.map(({ id }) => id)).toEqual(ids(written[3]));
});

test("forgetting twice, or nobody, says so and logs nothing", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("Once", { subject: "alice" });
  await memory.forget(id);
  const { entries } = await memory.verify();
  expect(await memory.forget([id, "unknown"])).toMatchObject({ erased: [], matched: false, notFound: [id, "unknown"] });
  expect(await memory.forgetSubject("alice")).toMatchObject({ erased: [], matched: false });
  expect((await memory.verify()).entries).toBe(entries);
});

test("a request id that names the subject is refused, as is a mistyped option", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("Keeps bees", { subject: "Alice Smith" });
  await memory.remember("Short name", { subject: "Al" });
  const named = { code: "request_id_names_subject" };
  await expect(memory.forgetSubject("Alice Smith", { requestId: "dsr-ALICE_smith" })).rejects.toMatchObject(named);
  await expect(memory.forget(id, { requestId: "for alice smith" })).rejects.toMatchObject(named);
  await expect(memory.forget(id, { dryrun: true })).rejects.toMatchObject({ code: "invalid_input" });
  expect(await memory.get(id)).toBeDefined();
  expect((await memory.forgetSubject("Al", { requestId: "legal-1" })).erased).toHaveLength(1);
});

test("a party that owns more entries than one tombstone can list is erased whole", { tags: "slow" }, async () => {
  const store = await tempMemory();
  const { memory, context } = store;
  await memory.remember("Anything", { source: "chatterbox" });
  await commit(context, (context) => {
    const [party] = partiesNamed(context, "chatterbox");
    for (let n = 0; n < 2100; n++) changeParty(context.store, party, "test", {});
  });
  expect(await memory.forgetSubject("chatterbox")).toMatchObject({ parties: 1 });
  expect((await memory.verify()).erased).toBe(4);
  await expectGone(store, "chatterbox");
});

test("another open memory does not serve what was forgotten", async () => {
  const { memory, path } = await tempMemory();
  const other = (await tempMemory({ path })).memory;
  const written = await memory.rememberMany(
    Array.from({ length: 700 }, (_, n) => ({ text: `bee${n} hive`, subject: `p${n % 2}` })),
  );
  expect(await other.recall("hive", { limit: 1000 })).toHaveLength(700);
  await memory.forgetSubject("p0");
  expect(await other.recall("hive", { limit: 1000 })).toHaveLength(350);
  expect(await other.get(written[0].id)).toBeUndefined();
  expect((await other.remember("bee0 hive", { subject: "p0" })).outcome).toBe("created");
  expect((await memory.verify()).problems).toEqual([]);
});

test("a filter forgets what it matches within one scope, and an empty one is refused", async () => {
  const { memory } = await tempMemory();
  const [old] = await memory.rememberMany([
    { text: "Old", meta: { year: 2019 } },
    { text: "New", meta: { year: 2026 } },
    { text: "Old elsewhere", meta: { year: 2019 }, scope: "other" },
    { text: "Undated" },
  ]);
  for (const where of [{}, { year: undefined }, { year: { $before: 2020 } }]) {
    await expect(memory.forget({ where })).rejects.toMatchObject({ code: "invalid_input" });
  }
  expect((await memory.forget({ where: { year: { $lt: 2020 } } })).erased).toEqual([old.id]);
});
