// @module-tag slow
import { join } from "node:path";
import { expect, test } from "vitest";
import { briefOn, edited, signedAgain, verdictOn, withAnchors } from "../audit/support.js";
import { STORIES, showings, told } from "../generated/verdicts/register.js";
import { tempMemory, testClock } from "../support/memory.js";
import { brief } from "../verify/support.js";

async function year() {
  const clock = testClock("2026-01-05T09:00:00Z");
  const store = await tempMemory({ clock });
  const { memory } = store;
  const write = async (text, subject, more = {}) => (await memory.remember(text, { subject, ...more })).id;
  const [first] = [await write("Keeps bees", "ines"), await write("Rows", "ines")];
  const typo = await write("Kepes bees", "joss");
  await write("Sings", "kari");
  await write("Skis", "lena");
  await write("A gull landed", "joss", { kind: "event" });
  await memory.requests.open("R-1", { type: "erasure", subject: "ines" });
  await memory.forget(first, { requestId: "R-1" });
  await memory.forgetSubject("kari", { requestId: "R-2", receivedAt: "2026-01-02" });
  clock.advanceDays(60);
  await memory.forgetSubject("ines", { requestId: "R-1" });
  await memory.forgetSubject("lena", { requestId: "R-3", receivedAt: "2026-01-20" });
  await memory.forget(typo);
  await memory.applyRetention(30, { requestId: "sweep" });
  return { ...store, clock, key: memory.verifierKey, folder: join(store.dir, "anchors") };
}

test("a report counts requests and not their steps, with housekeeping apart", async () => {
  const { memory, key, folder } = await year();
  await memory.l3.anchor({ to: folder });
  const report = await memory.governanceReport();
  expect(report.register_totals).toEqual({ requests: 3, open: 0, in_time: 1, late: 2, housekeeping: 2 });
  const [alone, replayed] = [await verdictOn(key, report), await withAnchors(key, report, "--from", folder)];
  expect(alone.file.register).toMatchObject({ requests: 3, met: 0, not_proven: 1, late: 2, complete: false });
  expect(alone.not_proven.join()).toContain("That the register is complete");
  expect(replayed.file.register).toMatchObject({ met: 0, not_proven: 1, late: 2, complete: true });
  expect(replayed.not_proven.join()).not.toContain("That the register is complete");
});

test("a report of a period shows its requests whole, and those that were open through it", async () => {
  const { memory, key, folder, clock } = await year();
  await memory.requests.open("R-4", { type: "access" });
  clock.advanceDays(60);
  await memory.l3.anchor({ to: folder });
  async function timingsIn(period) {
    const report = await memory.governanceReport(period);
    expect(brief(await withAnchors(key, report, "--from", folder))).toBe("verified");
    return report.register.map(({ request_id: id, timing }) => `${id} ${timing}`);
  }
  expect(await timingsIn({ to: "2026-01-31" })).toEqual(["R-1 late", "R-2 in_time"]);
  expect(await timingsIn({ from: "2026-02-01", to: "2026-02-28" })).toEqual(["R-1 late"]);
  expect(await timingsIn({ from: "2026-04-01" })).toEqual(["R-4 late"]);
});

test("a certificate says that its request matched nothing, was refused or met a hold, and shows no other scope's", async () => {
  const { memory, key } = await year();
  await memory.remember("Sues", { subject: "mona" });
  await memory.holds.place({ subject: "mona" });
  await memory.forgetSubject("mona", { requestId: "held" }).catch(() => {});
  await memory.requests.open("none", { type: "erasure", subject: "nobody" });
  await memory.forgetSubject("nobody", { requestId: "none" });
  for (const scope of ["acme", "globex"]) await memory.requests.open("twice", { type: "access", scope });
  await memory.requests.refuse("twice", { scope: "acme", reason: "Zqreason" });
  async function saidOf(id, options?) {
    const certificate = await memory.erasureCertificate(id, options);
    expect([certificate.proven.records, certificate.register.length]).toEqual([[], 1]);
    return (await verdictOn(key, certificate)).file.shows[0];
  }
  expect(await saidOf("held")).toContain("is open: a legal hold refused the erasure");
  expect(await saidOf("none")).toContain("matched nothing, and was closed on 2026-03-06");
  expect(await saidOf("twice", { scope: "acme" })).toContain("for access, was refused on 2026-03-06");
  await expect(memory.erasureCertificate("twice")).rejects.toMatchObject({ code: "ambiguous_request" });
  expect((await memory.erasureCertificate("R-1")).proven.records).toHaveLength(2);
});

test("a register that is changed and signed again fails", async () => {
  const { memory, context, key } = await year();
  const report = await memory.governanceReport();
  const edits = [
    ({ register }) => register.pop(),
    ({ register }) => register.push(register[1]),
    ({ register }) => (register[0].timing = "in_time"),
    ({ register_totals: totals }) => totals.late--,
  ];
  for (const edit of edits)
    expect(await briefOn(key, signedAgain(context, edited(report, edit)))).toBe("failed request_changed");
});

test("a deadline is met only by a witness whom the reader names", async () => {
  const { report, memory, verdictOn } = await told(STORIES["an erasure in time"].slice(1));
  for (const document of [report, await memory.erasureCertificate("R")]) {
    expect((await verdictOn(document)).file.register.met).toBe(1);
    expect((await verdictOn(document, false)).file.register).toMatchObject({ met: 0, not_proven: 1 });
  }
});

test("a report fails if it leaves out an anchored opening, or does not open it", async () => {
  const story = await told(STORIES["an erasure in time"].slice(1));
  const shown = new Map(await showings(story));
  expect(brief(await story.verdictOn(shown.get("leave out step 0")))).toBe("failed erasure_omitted");
  expect(brief(await story.verdictOn(shown.get("leave step 0 unopened")))).toBe("failed request_withheld");
});

test("a step that is no step fails the report", async () => {
  const { report } = await told([["01-10", "postpone"]]);
  expect(report.verdict.problems).toMatchObject([{ code: "body_malformed" }]);
});
