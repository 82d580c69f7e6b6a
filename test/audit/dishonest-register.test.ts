// What an owner who holds the key can make a reader of the register believe, in the words that are read first.
// @module-tag slow
import { expect, test } from "vitest";
import { check } from "../../verify/check.js";
import { summaryOf } from "../../verify/ui/page-summary.js";
import { fitted } from "../generated/verdicts/owner.js";
import { STORIES, showings, told } from "../generated/verdicts/register.js";
import { entriesOf, logOf } from "../generated/verdicts/world.js";
import { authority } from "../support/authority.js";
import { renderPage } from "../support/documents.js";
import { tempDir } from "../support/files.js";
import { tempMemory, testClock } from "../support/memory.js";
import { reportOf } from "../verify/documents.js";
import { asFile, brief, checkBundles } from "../verify/support.js";
import { signedAgain } from "./support.js";

const storyOf = (name: string) => told(STORIES[name].slice(1));
const openingOf = (document) =>
  renderPage(document)
    .split("<section")[1]
    .replace(/<[^>]+>/g, "");

test("a report cannot hide an anchored request by being of version 1", async () => {
  const { log } = await storyOf("no answer");
  const asVersion1 = (size: number, day: string) => {
    const then = Object.assign(Object.create(log), {
      texts: log.texts.slice(0, size),
      leaves: log.leaves.slice(0, size),
      day,
    });
    return checkBundles(log, [log.bundle(0, log.size)], { files: [asFile(reportOf(then))] });
  };
  const opening = log.size - 1;
  expect(brief(await asVersion1(log.size, "2026-06-01"))).toBe("failed erasure_omitted");
  expect(brief(await asVersion1(opening, "2026-06-01"))).toBe("failed erasure_omitted");
  // As release 1 made it, on the day on which the store was then upgraded.
  expect(brief(await asVersion1(opening, "2026-01-10"))).toBe("verified");
});

test("the page calls no deadline proven met where a reopening could be left out", async () => {
  const clock = testClock("2026-01-10T09:00:00Z");
  const [{ memory, context }, tsa] = [await tempMemory({ clock }), await authority({ clock })];
  await memory.requests.open("R", { type: "access" });
  await memory.requests.close("R");
  await memory.l3.anchor({ to: tempDir(), tsa: tsa.url });
  const stamped = await memory.governanceReport();
  await context.store.write((store) => {
    const { scope_token } = stamped.register[0];
    store.appendEvent("request", { step: "held", request_id: "R", ...(scope_token && { scope_token }) });
  });
  clock.advanceDays(90);
  await memory.remember("Keeps bees");
  const [honest, log] = [await memory.governanceReport(), logOf(context, memory.verifierKey)];
  expect(honest.register).toMatchObject([{ status: "open", timing: "late" }]);

  const entries = entriesOf(log);
  const opened = entries
    .filter(({ action }) => action === "request")
    .map(({ id }) => id)
    .slice(0, -1);
  const hiding = fitted(honest, log, { size: log.size, opened, shown: [...opened, entries.at(-1).id] });
  const files = [asFile(signedAgain(context, hiding))];
  const verdict = await check({ key: memory.verifierKey, files, tsaCert: [asFile(tsa.pem)] });
  expect(verdict.file.register).toMatchObject({ met: 1, complete: false });
  expect(summaryOf(verdict)).toMatch(
    /1 deadline met by the steps shown .*, but is not proven to show every request and step;/,
  );
});

test("the page says when the anchors hold a request that a report does not show, or that a certificate's is open", async () => {
  const story = await storyOf("no answer");
  const shown = new Map(await showings(story));
  const said = async (document) => summaryOf(await story.verdictOn(document));
  expect(await said(story.report)).toMatch(/1 missed by its own dates; it agrees/);
  expect(await said(shown.get("end the period before step 0"))).toMatch(/0 records, but is not proven to show every/);
  expect(await said(await story.memory.erasureCertificate("R"))).toContain("that is still open past its deadline;");
  await story.memory.requests.open("new", { type: "erasure" });
  const files = [asFile(await story.memory.erasureCertificate("new"))];
  expect(summaryOf(await check({ key: story.memory.verifierKey, files }))).toContain("a request that is still open;");
});

const stamp = (size: number, day: string) => ({ size, time: `2026-${day}T13:00:00.000Z`, authority: "tsa.example" });

test("a drawn page credits no timestamp to an extension that it does not cover in time", async () => {
  const { report } = await storyOf("a backdated extension");
  const [{ extension, closing }] = report.register;
  const drawn = (extendedBy: string) =>
    openingOf({ ...report, timestamps: [stamp(extension.seq + 1, extendedBy), stamp(closing.seq + 1, "03-01")] });
  expect(drawn("02-10")).toContain("1 has a timestamp");
  expect(drawn("02-11")).toContain("none has a timestamp");

  const certificate = await (await storyOf("an extension and no answer")).memory.erasureCertificate("R");
  const { seq } = certificate.register[0].extension;
  const upTo = (size: number) => openingOf({ ...certificate, timestamps: [stamp(size, "01-11")] });
  expect(upTo(seq + 1)).toContain("this had been logged by");
  expect(upTo(seq)).not.toContain("this had been logged by");
});

test("a drawn report does not pass a late erasure off as housekeeping for want of an id", async () => {
  const { memory } = await tempMemory({ clock: testClock("2026-03-10T09:00:00Z") });
  await memory.forget((await memory.remember("Rows")).id, { receivedAt: "2026-01-05" });
  expect(openingOf(await memory.governanceReport())).toContain(
    "1 erasure with no request id came more than a month after",
  );
});
