// What a verdict says of deadlines and of a record's status, for an owner who is honest and one who is not.
// @module-tag slow
import { join } from "node:path";
import { expect, test } from "vitest";
import { registerMembers } from "../../src/audit/register-evidence.js";
import { recoverMemory } from "../../src/custody/recover.js";
import { STORE_OWNER } from "../../src/store/catalog/catalog.js";
import { parseVerifierKey } from "../../verify/core/note.js";
import { openExcerpt } from "../../verify/documents/excerpt.js";
import { renderPage } from "../support/documents.js";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { brief } from "../verify/support.js";
import { briefOn, clinic, edited, NAMES, signedAgain, verdictOn, withAnchors } from "./support.js";

const withholding = (report, index) =>
  edited(report, (copy) => {
    copy.requests[index].sealed = null;
    copy.evidence.bodies.splice(index, 1);
    const opened = openExcerpt(copy.evidence, parseVerifierKey(copy.verifier_key));
    Object.assign(copy, registerMembers(opened, copy.asserted.generated_at));
  });

test("a report cannot withhold a late request's dates, unless a recovery may have lost them", async () => {
  const { memory, context, key, folder } = await clinic();
  await memory.remember("An entry that no report shows");
  await memory.l3.anchor({ to: folder });
  const report = signedAgain(context, withholding(await memory.governanceReport(), 1));
  expect(brief(await withAnchors(key, report, "--from", folder))).toBe("failed request_withheld");
  const alone = await verdictOn(key, report);
  expect(alone.not_proven).toContainEqual(expect.stringContaining("does not open 1 entry of the register"));
  expect(alone.not_proven).toContainEqual(expect.stringContaining("That every request met its deadline"));

  await memory.forgetSubject(NAMES[2], { receivedAt: "2026-01-01" });
  expect((await verdictOn(key, await memory.governanceReport())).file.shows).toContain(
    "1 erasure with no request id came more than a month after the stated receipt.",
  );
  const newest = signedAgain(context, withholding(await memory.governanceReport(), 3));
  expect(await briefOn(key, newest)).toBe("failed request_withheld");
});

test.each([false, true])("the report of a store that lost a request's key verifies (as new: %s)", async (asNew) => {
  const { memory, folder, clock } = await clinic();
  const away = tempDir();
  const { data, keys } = await memory.keys.backup(join(away, "data"), { keysTo: join(away, "keys") });
  await memory.forgetSubject(NAMES[2], { receivedAt: "2026-01-01" });
  await memory.l3.anchor({ to: folder });
  const path = join(tempDir(), "memory.db");
  await recoverMemory({ path, data, keys, anchors: { from: folder }, asNew, clock });

  const { memory: recovered } = await tempMemory({ path, clock });
  const to = asNew ? tempDir() : folder;
  await recovered.l3.anchor({ to });
  const report = await recovered.governanceReport();
  expect(report.requests.map(({ sealed }) => sealed === null)).toEqual([false, false, false, true]);
  expect(await briefOn(recovered.verifierKey, renderPage(report))).toBe("verified");
  const verdict = await withAnchors(recovered.verifierKey, report, "--from", to);
  expect([brief(verdict), verdict.file.register.complete]).toEqual(["verified", false]);
  expect(verdict.not_proven).toContainEqual(expect.stringContaining("does not open 1 entry of the register"));
});

/** The report of a log in which `write` has logged what the store itself would refuse to. */
async function reportAfter(write, period) {
  const { memory, context, key, clock, folder, ids } = await clinic();
  const { store } = context;
  const request = (body) => store.write((store) => store.appendSealed({ type: "erasure" }, STORE_OWNER, body).id);
  const erase = (id, erasure) => store.write((store) => store.erase(store.catalog.seqOf(id), erasure));
  await write({ request, erase, clock, ids: ids[NAMES[3]] });
  await memory.l3.anchor({ to: folder });
  const report = await memory.governanceReport(period);
  return { report, verdict: await withAnchors(key, report, "--from", folder) };
}

test("a request is not timely by a period that ends before its last tombstone", async () => {
  const { report, verdict } = await reportAfter(
    async ({ request, erase, clock, ids }) => {
      const erasure = await request({ received_at: "2026-03-01T00:00:00.000Z" });
      await erase(ids[0], erasure);
      clock.advanceDays(200);
      await erase(ids[1], erasure);
    },
    { to: "2026-03-31" },
  );
  expect([verdict.status, report.verdict.problems.at(-1)?.code]).toEqual(["failed", "tombstone_late"]);
});

test("a request is not timely by a date of receipt that is yet to come", async () => {
  const receivedOn = (day) =>
    reportAfter(async ({ request, erase, ids }) =>
      erase(ids[0], await request({ received_at: `${day}T09:00:00.000Z` })),
    );
  expect(brief((await receivedOn("2026-03-07")).verdict)).toBe("verified");
  const { report, verdict } = await receivedOn("2026-03-08");
  expect([verdict.status, report.verdict.problems.at(-1)?.code]).toEqual(["failed", "request_misdated"]);
});

test("the verdict on a period says that a request may have steps outside it", async () => {
  const { memory, key, ids } = await clinic();
  await memory.forget(ids[NAMES[2]][1], { requestId: "DSR-2026-001" });
  const notProvenOf = async (period) => (await verdictOn(key, await memory.governanceReport(period))).not_proven.join();
  expect(await notProvenOf({ to: "2026-01-31" })).toContain("another step outside the period");
  expect(await notProvenOf({ from: "2026-03-01" })).toContain("another step outside the period");
  expect(await notProvenOf({})).not.toContain("outside the period");
});

test("a further step of a request has the deadline of the first", async () => {
  const { memory, key, ids } = await clinic();
  await memory.forget(ids[NAMES[2]][1], { requestId: "DSR-2026-001" });
  const { file } = await verdictOn(key, await memory.governanceReport());
  expect(file.register).toMatchObject({ requests: 2, late: 2, housekeeping: 1 });
  const certified = await verdictOn(key, await memory.erasureCertificate("DSR-2026-001"));
  expect(certified.file.shows[1]).toBe("It was received on 2026-01-12 and due by 2026-02-12 (UTC), so it is late.");
});

async function disclosing() {
  const store = await clinic();
  const { memory, context, key, folder } = store;
  const { id } = await memory.remember("Lives in Oslo", { key: "city", object: "Oslo" });
  async function verdictWith(disclosure, asserted = {}) {
    await memory.l3.anchor({ to: folder });
    const document = signedAgain(context, { ...disclosure, asserted: { ...disclosure.asserted, ...asserted } });
    return withAnchors(key, document, "--from", folder);
  }
  return { ...store, id, verdictWith };
}

test("a disclosure cannot call active what the receipts show superseded or erased", async () => {
  const { memory, context, key, id, clock, verdictWith } = await disclosing();
  const early = await memory.prove(id);
  expect((await verdictWith(early)).file.replayed_status).toBe("active");
  await memory.remember("Lives in Lima", { key: "city", object: "Lima" });
  const later = await memory.prove(id);
  expect(brief(await verdictWith(later))).toBe("verified");
  expect(brief(await verdictWith(later, { status: "active" }))).toBe("unchecked status_unproven");
  expect(brief(await verdictWith(later, { status: "archived" }))).toBe("failed status_misstated");
  const postponed = { status: "archived from 2099-01-01T00:00:00.000Z" };
  expect(await briefOn(key, signedAgain(context, { ...later, asserted: { ...later.asserted, ...postponed } }))).toBe(
    "failed status_misstated",
  );

  await memory.forget(id);
  clock.advanceDays(1);
  expect(brief(await verdictWith(early, { generated_at: new Date(clock()).toISOString() }))).toBe(
    "failed status_misstated",
  );
  const trueThen = await verdictWith(early);
  expect([trueThen.status, trueThen.file.replayed_status]).toEqual(["verified", "forgotten"]);
  expect(trueThen.proven).toContainEqual(expect.stringMatching(/^The record does not stand: .* erased at entry/));
});

test("the disclosure of a record whose end is yet to come, or is not anchored yet, verifies", async () => {
  const { memory, key, folder, id, verdictWith } = await disclosing();
  await memory.l3.anchor({ to: folder });
  await memory.remember("Lives in Lima", { key: "city", object: "Lima", validFrom: "2026-09-01" });
  const disclosure = await memory.prove(id);
  expect(disclosure.asserted.status).toBe("superseded from 2026-09-01T00:00:00.000Z");
  expect(brief(await withAnchors(key, disclosure, "--from", folder))).toBe("verified");
  const verdict = await verdictWith(disclosure);
  expect(brief(verdict)).toBe("verified");
  expect(verdict.proven).toContainEqual(expect.stringMatching(/superseded .* unless that takes effect later/));
});
