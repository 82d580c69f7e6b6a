import { join } from "node:path";
import { expect, test } from "vitest";
import { settleRecovery } from "../../src/custody/recovered.js";
import { recoverMemory } from "../../src/index.js";
import { exportDocument, exportText, importFile, undoImport } from "../../src/migrate/index.js";
import { commit } from "../../src/records/context.js";
import { logRequest } from "../../src/records/forget/erase.js";
import { tempDir } from "../support/files.js";
import { everythingReadable, tempMemory } from "../support/memory.js";
import { bank, labelsIn, REPLY, refusal } from "./support.js";

const INES = "Ines Varga";
const ABOUT_BRUNO = { ...REPLY, subject: "Bruno" };
const FILE = { content: JSON.stringify({ text: "Missed a payment", subject: INES, kind: "event", tags: ["late"] }) };

/** Bruno's decision, with its reply, used an event of Ines's that was imported. */
async function withHerEvent() {
  const store = await bank();
  const { memory, ids } = store;
  await importFile(memory, FILE);
  const { id } = (await memory.list({ newestFirst: true })).records[0];
  await memory.decisions.record("loan-17", { ...ABOUT_BRUNO, used: [ids.guarantor, id] });
  store.clock.advanceDays(40);
  return { ...store, id };
}

async function expectReplyGone({ memory, context }, id) {
  const decision = await memory.decisions.get("loan-17");
  expect(decision.used[1]).toMatchObject({ id, now: "forgotten" });
  expect([decision.reply, decision.replyForgotten]).toEqual([undefined, true]);
  // Also when it comes, or comes again, after the erasure.
  expect(await memory.decisions.record("loan-17", REPLY)).toEqual(decision);
  expect(everythingReadable(context)).not.toMatch(/salt|clerk-3/);
  expect((await memory.proveDecision("loan-17")).proven.reply).toBeNull();
  expect((await memory.verify()).problems).toEqual([]);
}

const WAYS = {
  ids: ({ memory, id }) => memory.forget(id),
  where: ({ memory }) => memory.forget({ where: { tags: "late" } }),
  subject: ({ memory }) => memory.forgetSubject(INES),
  retention: ({ memory }) => memory.applyRetention(30),
  "import undo": ({ memory }) => undoImport(memory, FILE),
  "an agent": ({ memory, id }) => memory.as({ agent: "scout", mayForget: true }).forget(id),
};

test.each(Object.keys(WAYS))("erasure by %s leaves a tombstone in the decision, and takes its reply", async (way) => {
  const store = await withHerEvent();
  expect(everythingReadable(store.context)).toMatch(/salt/);
  const result = await WAYS[way](store);
  expect([result.replies, result.decisions]).toEqual([way === "an agent" ? undefined : 1, undefined]);
  await expectReplyGone(store, store.id);
});

test.each(Object.keys(WAYS))(
  "a hold on the decision's subject keeps the reply, and so the record, from %s",
  async (way) => {
    const store = await withHerEvent();
    const { memory } = store;
    const before = await memory.decisions.get("loan-17");
    await memory.holds.place({ subject: "Bruno" });
    if (way === "retention") expect(await WAYS[way](store)).toMatchObject({ erased: [], held: [store.id] });
    else await expect(WAYS[way](store)).rejects.toEqual(refusal("legal_hold"));
    expect(await memory.decisions.get("loan-17")).toEqual(before);
  },
);

test("a hold does not pass through a decision itself, in either direction", async () => {
  const { memory, ids } = await bank();
  await memory.decisions.record("no reply", { subject: "Bruno", used: [ids.rule] });
  await memory.decisions.record("hers", { ...REPLY, subject: INES, used: [ids.guarantor] });
  await memory.holds.place({ subject: "Bruno" });
  expect(await memory.forget(ids.rule)).toMatchObject({ erased: [ids.rule] });
  expect(await memory.forgetSubject(INES)).toMatchObject({ decisions: 1, replies: 1 });
});

test("a recovery of older data takes the reply with the record", async () => {
  const { memory, id } = await withHerEvent();
  const dir = tempDir();
  await memory.keys.backup(join(dir, "old"), { keysTo: join(dir, "keys") });
  await memory.forget(id);
  await memory.keys.backup(join(dir, "new"), { keysTo: join(dir, "keys") });
  const path = join(tempDir(), "memory.db");
  const parts = { data: join(dir, "old"), keys: join(dir, "keys") };
  const recovery = await recoverMemory({ ...parts, path, keyring: `${path}.key`, asNew: true, acceptOlder: true });
  expect(recovery).toMatchObject({ records: 4, forgotten: [id] });
  await expectReplyGone(await tempMemory({ path }), id);
});

test("a recovery whose sources end between a record's tombstone and the reply's takes the reply", async () => {
  const store = await withHerEvent();
  const gaps = { erasedRecords: [], erasedParties: new Map(), lost: [], partyOf: new Map(), changedLater: new Set() };
  await commit(store.context, ({ store: writer, index }) => {
    writer.erase(writer.catalog.seqOf(store.id), logRequest(writer, { selector: "ids" }));
    settleRecovery(writer, gaps, false);
    index.rebuild(writer);
  });
  await expectReplyGone(store, store.id);
});

test("panic takes every decision", async () => {
  const { memory, context } = await withHerEvent();
  await memory.decisions.record("about-nobody", REPLY);
  expect(await memory.keys.panic("forget everything")).toMatchObject({ records: 5 });
  expect(everythingReadable(context)).not.toMatch(/loan-17|about-nobody|salt/);
});

test("once a subject is forgotten, nothing that is left names her, or has a digest of what quoted her", async () => {
  const { memory, context, ids, say } = await bank({ segmentSizes: { segment: 8, tail: 2 } });
  const { decisions } = memory;
  await memory.context("Ines Varga's loan", { subject: INES, decision: "hers" });
  await decisions.record("hers", REPLY);
  await memory.proveDecision("hers", { recipient: "the court", purpose: "Varga v Bank" });
  await memory.context("Ines Varga's loan", { decision: "served everyone" });
  await decisions.record("served everyone", REPLY);
  const summary = await say("The applicant is sound", { derivedFrom: [ids.income] });
  await decisions.record("used what derives", { ...ABOUT_BRUNO, used: [summary] });
  await decisions.record("quoted her", { ...ABOUT_BRUNO, used: [], alsoAbout: [INES] });
  for (const id of ["loan/INES.varga/2", "loanForInesVarga"]) await decisions.record(id, { ...ABOUT_BRUNO, used: [] });
  await decisions.record("inesvarga17", { ...ABOUT_BRUNO, used: [ids.debt] });
  await decisions.record("his own", { subject: "Bruno", used: [ids.guarantor], model: "clerk-4" });

  const listed = await memory.forgetSubject(INES, { dryRun: true });
  expect(listed).toMatchObject({ decisions: 4, replies: 7, mentions: [] });
  expect(await memory.forgetSubject(INES)).toMatchObject({ erased: listed.erased, decisions: 4, replies: 7 });
  const left = labelsIn(await decisions.list());
  expect(left).toEqual(["served everyone", "used what derives", "quoted her", "his own"]);

  // A reply that comes late would otherwise make a new decision, which nothing ties to her.
  for (const late of [REPLY, { ...REPLY, subject: INES }])
    await expect(decisions.record("hers", late)).rejects.toEqual(refusal("decision_not_found"));
  const handedOut = [
    await exportDocument(memory),
    await exportDocument(memory, { subject: "Bruno", withOthers: true }),
  ];
  for (const id of left) handedOut.push((await memory.proveDecision(id, { withOthers: true })).proven);
  expect(everythingReadable(context) + JSON.stringify(handedOut)).not.toMatch(/ines|varga|4,200|salt|clerk-3/i);
  expect((await memory.verify()).problems).toEqual([]);
});

test("an id takes a decision along only where it plainly names the subject", async () => {
  const { memory, say } = await bank();
  const hers = await say("Owes 20", { subject: "1017" });
  await say("Owes 30", { subject: "ann" });
  for (const id of ["loan-1017", "annual-review", "loan-ann"]) await memory.decisions.record(id, { subject: "Bruno" });
  await memory.decisions.record("loan-ann", { scope: "another bank", used: [] });
  await memory.decisions.record("check-1017", { used: [hers] });
  expect(await memory.forgetSubject("1017")).toMatchObject({ decisions: 1 });
  expect(await memory.forgetSubject("ann", { withSourced: true })).toMatchObject({ decisions: 1 });
  const left = (await memory.decisions.list()).decisions.map(({ id, scope }) => `${id} ${scope}`);
  expect(left).toEqual(["loan-1017 global", "annual-review global", "loan-ann another bank"]);
});

test("a dry run lists what stays and has her name in another spelling, or in a model's", async () => {
  const { memory } = await bank();
  const decision = await memory.decisions.record("loan Inés Varga", {
    ...ABOUT_BRUNO,
    model: "ft:ines-varga",
    used: [],
  });
  const { mentions } = await memory.forgetSubject(INES, { dryRun: true });
  expect(mentions).toEqual([decision.record, decision.reply.record]);
});

test("a decision goes with its subject in the scope of her records, and with its record's id", async () => {
  const { memory, say } = await bank();
  await say("Asks for a loan", { subject: "kari", scope: "north" });
  await memory.context("loan", { subject: "kari", allScopes: true, decision: "a" });
  expect(await memory.forgetSubject("kari", { scope: "north" })).toMatchObject({ decisions: 1, parties: 2 });
  const north = memory.as({ scope: "north" });
  const { record } = await north.decisions.record("b", { ...REPLY, used: [] });
  expect(await north.as({ agent: "scout", mayForget: true }).forget(record)).toMatchObject({ notFound: [record] });
  expect(await north.forget(record)).toMatchObject({ erased: [], decisions: 1, replies: 1 });
});

test.each(["json", "csv"])(
  "her export as %s has her decisions and no digest, and importing it makes none",
  async (format) => {
    const { memory, ids } = await bank();
    await memory.decisions.record("loan-17", { ...REPLY, subject: INES, used: [ids.income] });
    await memory.decisions.record("loan-18", { ...ABOUT_BRUNO, used: [ids.income] });
    const { records } = await exportDocument(memory, { subject: INES });
    expect(records.slice(2)).toMatchObject([
      { made_by: "decision", meta: { label: "loan-17", cites: [ids.income] } },
      { made_by: "reply", meta: { model: "clerk-3" } },
    ]);
    expect((await exportDocument(memory.as({ agent: "scout" }), { subject: INES })).records).toHaveLength(2);

    let content = "";
    for await (const piece of exportText(memory, { subject: INES, format })) content += piece;
    expect(content).not.toMatch(/salt|digest|loan-18/);
    const other = await tempMemory();
    expect((await importFile(other.memory, { content }, { from: format })).dropped).toMatchObject([
      { what: "row", count: 2 },
    ]);
    await other.memory.remember("A decision", { collection: "decision", meta: records[2].meta });
    await expect(
      other.memory.imports.write("d", 0, [{ text: "A", own: { id: records[2].id, madeBy: "decision" } }]),
    ).rejects.toThrow(/madeBy/);
    expect(await other.memory.decisions.list()).toEqual({ decisions: [] });
    expect((await other.memory.list({ collection: "decision" })).records).toHaveLength(1);
  },
);
