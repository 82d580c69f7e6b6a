// Where one person's erasure, or one caller's id, meets somebody else's decision or request.
import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { exportDocument, exportText, importFile } from "../../src/migrate/index.js";
import { everythingReadable, tempMemory } from "../support/memory.js";
import { bank, labelsIn, REPLY, refusal } from "./support.js";

const requestId = "DSR-1";

test.each(["subject", "id"])("a certificate counts no reply to a decision that stays, by %s", async (way) => {
  const { memory, context, say } = await bank();
  const hers = await say("Keeps bees", { subject: "kari" });
  await memory.decisions.record("loan-17", { ...REPLY, subject: "Bruno", used: [hers] });
  await memory.proveDecision("loan-17", { recipient: "the court" });
  const result = await (way === "id"
    ? memory.forget(hers, { requestId })
    : memory.forgetSubject("kari", { requestId }));
  expect(result).toMatchObject({ erased: [hers], replies: 1 });
  expect((await memory.erasureCertificate(requestId)).proven.records).toEqual([hers]);
  expect(everythingReadable(context)).not.toMatch(/salt/);
  expect(await memory.governanceReport()).toMatchObject({
    verdict: { ok: true },
    register_totals: { requests: 1, housekeeping: 0 },
  });
});

test("a certificate counts her own decisions as her export does, and a reply that alone was asked for", async () => {
  const { memory, say } = await bank();
  const used = [await say("Keeps bees", { subject: "kari" })];
  await memory.decisions.record("loan-17", { ...REPLY, subject: "kari", used });
  const { reply } = await memory.decisions.record("loan-18", { ...REPLY, subject: "Bruno", used });
  await memory.forget(reply.record, { requestId: "DSR-0" });
  expect((await memory.erasureCertificate("DSR-0")).proven.records).toEqual([reply.record]);
  const { records } = await exportDocument(memory, { subject: "kari" });
  await memory.forgetSubject("kari", { requestId });
  expect((await memory.erasureCertificate(requestId)).proven.records).toEqual(records.map(({ id }) => id));
});

test("a name takes nothing of someone whose name contains it", async () => {
  const { memory, say } = await bank();
  const used = [await say("Keeps bees", { subject: "Ines" })];
  await memory.decisions.record("loan-ines-varga", { subject: "Ines Varga", used: [] });
  await memory.decisions.record("inesvarga2", { subject: "Ines Varga", used });
  await memory.requests.open(requestId, { type: "access", subject: "Ines Varga" });
  await memory.requests.extend(requestId, { reason: "Ines Varga has many files" });
  await memory.requests.extend(requestId, { reason: "Ines Varga shares them with Ines" });
  await memory.forgetSubject("Ines");
  expect(labelsIn(await memory.decisions.list())).toEqual(["loan-ines-varga", "inesvarga2"]);
  expect(await memory.requests.list()).toMatchObject([{ reasons: ["Ines Varga has many files"] }]);
});

test("a name takes no decision by an id that an adapter made up", async () => {
  const { memory, say } = await bank();
  for (const subject of ["turn", "search"]) {
    await say("Keeps bees", { subject });
    await memory.decisions.record(`${subject}-${randomUUID()}`, { used: [] });
    await memory.forgetSubject(subject);
  }
  expect((await memory.decisions.list()).decisions).toHaveLength(2);
});

test.each([true, false])("a name that may be a mere word in another's id is asked about (%s)", async (withSourced) => {
  const { memory, ids, say } = await bank();
  await say("Keeps bees", { subject: "Loan" });
  const { record } = await memory.decisions.record("loan-17", { ...REPLY, subject: "Bruno", used: [ids.guarantor] });
  await expect(memory.forgetSubject("Loan")).rejects.toEqual(refusal("choice_needed"));
  expect((await memory.forgetSubject("Loan", { dryRun: true })).sourced).toEqual([record]);
  expect(await memory.forgetSubject("Loan", { withSourced })).toMatchObject({ parties: 1 });
  expect((await memory.decisions.get("loan-17"))?.reply.model).toBe(withSourced ? undefined : REPLY.model);
});

test("an agent that takes an id first neither stops the owner's decision nor stands in for it", async () => {
  const { memory, ids } = await bank();
  const scout = memory.as({ agent: "scout" });
  await scout.decisions.record("a", { used: [] });
  await scout.decisions.record("b", { used: [ids.rule] });
  await memory.context("loan", { decision: "a" });
  await memory.decisions.record("b", { used: [ids.rule] });
  for (const id of ["a", "b"]) expect((await memory.decisions.record(id, REPLY)).agent).toBeUndefined();
  expect((await scout.decisions.get("b")).reply).toBeUndefined();
});

test.each([{ scopes: ["north", "shared"] }, { allScopes: true }])(
  "a decision over %o is its subject's there, though it served none of her records",
  async (area) => {
    const { memory, context, say } = await bank();
    const kari = { subject: "kari", scope: "north" };
    await say("Keeps bees", kari);
    const rule = await say("Overdrafts cost extra", { scope: "shared" });
    const { citations } = await memory.context("overdrafts", {
      ...area,
      subject: "kari",
      withShared: true,
      decision: "a",
    });
    expect(citations.map(({ id }) => id)).toEqual([rule]);
    await memory.decisions.record("a", REPLY);
    await memory.holds.place(kari);
    await expect(memory.forget(rule)).rejects.toEqual(refusal("legal_hold"));
    await memory.holds.release(kari);
    await memory.forgetSubject("kari", { scope: "north" });
    expect(everythingReadable(context)).not.toMatch(/"kari"|salt/);
  },
);

test("the register keeps no scope that is named after her, once a filter has taken the last of it", async () => {
  const { memory, context } = await tempMemory();
  const hers = memory.as({ scope: "user-zqvist" });
  await hers.remember("Keeps bees", { subject: "zqvist" });
  await hers.forget({ where: { subject: "zqvist" } }, { requestId });
  expect(everythingReadable(context)).not.toMatch(/zqvist/);
  expect((await memory.erasureCertificate(requestId)).proven.records).toHaveLength(1);
});

test("an export with the notes of a decision's proof can be imported", async () => {
  const { memory, ids } = await bank();
  await memory.decisions.record("loan-17", { ...REPLY, subject: "Bruno", used: [ids.guarantor] });
  await memory.proveDecision("loan-17", { recipient: "the court" });
  let content = "";
  for await (const piece of exportText(memory)) content += piece;
  const other = await tempMemory();
  await importFile(other.memory, { content });
  expect((await other.memory.list({ collection: "disclosure" })).records).toHaveLength(3);
  expect((await other.memory.verify()).problems).toEqual([]);
});
