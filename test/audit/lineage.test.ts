import { expect, test } from "vitest";
import { linkTo, PARENT, PARTY_ROLES, roleOf } from "../../src/store/catalog/row.js";
import { partsOf } from "../../src/store/parts.js";
import { sealWrongRow } from "../support/catalog.js";
import { everythingReadable, tempMemory, withDatabase } from "../support/memory.js";

async function summaries(options = {}) {
  const store = await tempMemory(options);
  const write = async (text, fields) => (await store.memory.remember(text, fields)).id;
  const note = await write("Amara has a peanut allergy", { subject: "Amara", source: "intake form" });
  const other = await write("The canteen serves satay", { source: "menu" });
  const summary = await write("One guest must avoid the satay", { derivedFrom: [note, other] });
  const digest = await write("Order a second main course", { derivedFrom: [summary, other], source: "planner" });
  return { ...store, note, other, summary, digest };
}

test("a summary of a summary inherits its ancestors' parties, and goes with the subject", async () => {
  const { memory, context, note, other, summary, digest } = await summaries();
  const traced = await memory.provenance(digest);
  expect([traced.subjects, traced.sources.toSorted()]).toEqual([["Amara"], ["intake form", "menu", "planner"]]);
  expect(traced.tree.split("\n")).toEqual([
    `${digest}  [user, source "planner"]  "Order a second main course"`,
    `├─ ${other}  [user, source "menu"]  "The canteen serves satay"`,
    `└─ ${summary}  [user]  "One guest must avoid the satay"`,
    `   ├─ ${note}  [user, source "intake form"]  "Amara has a peanut allergy"`,
    `   └─ ${other}  (see above)`,
  ]);
  expect((await memory.forgetSubject("Amara")).erased).toEqual([note, summary, digest]);
  expect(everythingReadable(context)).not.toMatch(/Amara|peanut|guest|planner/);
  expect((await memory.verify()).ok).toBe(true);
});

test("inheritance outlives the records that it came through", async () => {
  const { memory, note, summary, digest } = await summaries();
  await memory.forget([note, summary], { withDerived: false });
  const traced = await memory.provenance(digest);
  expect(traced.ancestors.map(({ status }) => status)).toEqual(["active", "forgotten", "forgotten"]);
  expect(traced.subjects).toEqual(["Amara"]);
  expect((await memory.forgetSubject("Amara")).erased).toEqual([digest]);
});

test.each([
  ["a chain 10,000 deep", (ids) => ids.at(-1), 10_000],
  ["a record with 10,000 children", (ids) => ids[0], 1],
])("%s is traced and erased", { tags: "slow" }, async (_, parentAmong, ancestors) => {
  const { memory } = await tempMemory();
  const ids = [(await memory.remember("The root", { subject: "Amara" })).id];
  await memory.atomically((transaction) => {
    for (let step = 0; step < 10_000; step++)
      ids.push(transaction.remember(`Step ${step}`, { derivedFrom: [parentAmong(ids)] }).id);
  });
  const traced = await memory.provenance(ids.at(-1));
  expect(traced).toMatchObject({ subjects: ["Amara"], ancestorCount: ancestors });
  expect(traced.ancestors.at(-1)).toMatchObject({ id: ids[0], depth: ancestors });
  expect(traced.tree.split("\n").length).toBeLessThan(20);
  expect((await memory.forgetSubject("Amara")).erased).toEqual(ids);
});

test("derived: true takes that caller's last recall, and without one makes an orphan", async () => {
  const { memory, note } = await summaries();
  const [reader, bystander] = [memory.as({ agent: "reader" }), memory.as({ agent: "bystander" })];
  await reader.recall("peanut allergy", { limit: 1 });
  const built = await memory.get((await reader.remember("Avoid nuts at the dinner", { derived: true })).id);
  const loose = await memory.get((await bystander.remember("Serve soup at the dinner", { derived: true })).id);
  expect([built.derivedFrom, built.orphan, loose.derivedFrom, loose.orphan]).toEqual([[note], undefined, [], true]);
  await expect(memory.remember("Rests on nothing", { derivedFrom: ["0".repeat(32)] })).rejects.toMatchObject({
    code: "unknown_parent",
  });
});

test("under strictProvenance, a record with neither source nor parent is an orphan", async () => {
  const { memory, note, summary } = await summaries({ strictProvenance: true });
  const { id } = await memory.remember("Someone said so");
  const orphans = await Promise.all([note, summary, id].map(async (each) => (await memory.provenance(each)).orphan));
  expect(orphans).toEqual([undefined, undefined, true]);
});

test("provenance gives versions, the receipt and the anchor", async () => {
  const { memory, dir } = await tempMemory();
  const first = await memory.remember("The office is in Lyon", { key: "office", object: "Lyon" });
  const second = await memory.remember("The office is in Turin", { key: "office", object: "Turin" });
  expect((await memory.provenance(second.id)).anchors).toEqual([]);
  await memory.l3.anchor({ to: `${dir}/anchors` });
  expect(await memory.provenance(second.id)).toMatchObject({
    versions: [{ id: first.id, status: "superseded" }],
    receipt: { seq: 2 },
    anchors: [{ network: "folder", size: 4 }],
  });
});

test("an agent is shown nothing that is held, private or in another scope", async () => {
  const { memory } = await tempMemory();
  const elsewhere = await memory.remember("Salary is 90k", { scope: "payroll", subject: "Amara", source: "ledger" });
  const held = await memory
    .as({ agent: "crawler" })
    .remember("Seen on a forum", { origin: "external", source: "rumours" });
  const { id } = await memory.remember("Budget is fine", {
    key: "budget",
    object: "fine",
    derivedFrom: [elsewhere.id, held.id],
  });
  await memory
    .as({ agent: "crawler" })
    .remember("Budget is blown", { key: "budget", object: "blown", origin: "external" });
  const agent = memory.as({ agent: "helper", scope: "global" });
  const traced = await agent.provenance(id);
  expect(traced.ancestors.map(({ status }) => status)).toEqual(["unavailable", "unavailable"]);
  expect(JSON.stringify(traced)).not.toMatch(/Salary|Amara|ledger|forum|rumours|blown/);
  await expect(agent.provenance(held.id)).rejects.toMatchObject({ code: "record_not_found" });
});

const seqOf = ({ context }, id) => partsOf(context.store).catalog.seqOf(id);
const relinked = (change) => (store, id) =>
  sealWrongRow(store.context, seqOf(store, id), ({ links }) => ({ links: change(links, store) }));
const without = (role) => relinked((links) => links.filter((link) => roleOf(link) !== role));
const edited = (statement) => (store) => withDatabase(store.path, (database) => database.exec(statement(store)));
const SOURCE = PARTY_ROLES.indexOf("source");

test.each([
  ["parent_link_changed", without(PARENT), "digest"],
  ["parent_link_changed", relinked((links, store) => [...links, linkTo(seqOf(store, store.note), PARENT)]), "other"],
  ["source_link_changed", relinked((_, store) => [linkTo(seqOf(store, store.note) - 1, SOURCE)]), "other"],
  ["source_link_changed", without(PARTY_ROLES.indexOf("inherited_source")), "summary"],
  ["subject_link_changed", without(PARTY_ROLES.indexOf("inherited_subject")), "digest"],
  [
    "body_edited",
    edited(
      (store) => `UPDATE bodies SET data = (SELECT data FROM bodies WHERE seq = ${seqOf(store, store.other)})
        WHERE seq = ${seqOf(store, store.note)}`,
    ),
    "note",
  ],
  [
    "entry_edited",
    edited(
      ({ summary }) => `UPDATE entries SET whole = replace(json, 'active', 'held') WHERE json ->> 'id' = '${summary}'`,
    ),
    "summary",
  ],
])("the attribution check names the record: %s", async (code, tamper, which) => {
  const store = await summaries();
  expect(await store.memory.checkAttribution()).toMatchObject({ ok: true, records: 4 });
  await tamper(store, store[which]);
  const { ok, problems } = await store.memory.checkAttribution();
  expect([ok, problems.filter(({ id }) => id)]).toMatchObject([false, [{ id: store[which], code }]]);
});
