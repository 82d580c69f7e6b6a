// Each kind of document as its reader meets it: opened in a browser, and then checked in the verifier's page.
import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { attest, generateSourceKey } from "../../src/index.js";
import { authority, makeAuthority } from "../support/authority.js";
import { BROWSERS, chooseFolder, drawnOrder, expectReadable, tabsOf, tabTo } from "../support/browsers.js";
import { builtFile } from "../support/commands.js";
import { renderPage } from "../support/documents.js";
import { filesUnder, tempDir } from "../support/files.js";
import { tempMemory, testClock } from "../support/memory.js";
import { fileOf } from "../verify/support.js";

const ARABIC = "تعمل لدى Acme Inc. منذ عامين";
const HEBREW = 'טלפון:\u200f \u202a+972 50-123-4567\u202c\r\nדוא"ל בלבד';
const REQUEST = "طلب DSR-7 عاجل";
const [PROMPT, ANSWER] = ["May Layla borrow 5,000?", "Yes."];

/** A lender's year: requests that were met, late, extended and refused, and a decision whose record was erased since. */
async function makeDocuments() {
  const clock = testClock("2026-01-05T09:00:00Z");
  const [{ memory, dir }, tsa, source] = [
    await tempMemory({ clock }),
    await authority({ clock }),
    await generateSourceKey(),
  ];
  const anchor = () => memory.l3.anchor({ to: join(dir, "anchors"), tsa: tsa.url });
  const said = { source: "employer", subject: "ليلى" };
  const attestation = await attest(source.privateKey, { text: ARABIC, ...said });
  const job = await memory.remember(ARABIC, {
    ...said,
    attestation,
    meta: { form: `https://example.org/${"x".repeat(90)}` },
  });
  const phone = await memory.remember(HEBREW, { subject: said.subject, source: "a form" });
  const guarantor = await memory.remember("Omar stands surety", { subject: "omar" });
  await memory.remember("Bruno pays by invoice", { subject: "bruno" });
  const used = [job.id, phone.id, guarantor.id];
  await memory.decisions.record("loan-17", {
    used,
    subject: said.subject,
    model: "m-1",
    input: PROMPT,
    output: ANSWER,
  });
  await memory.decisions.record("loan-16", { used: [job.id], subject: said.subject, input: PROMPT, output: ANSWER });
  await memory.requests.open("DSR-2026-000000000000000000000000000000000008", { type: "access" });
  await memory.requests.open("DSR-9", { type: "correction" });
  clock.advanceDays(10);
  await memory.requests.extend("DSR-2026-000000000000000000000000000000000008");
  await memory.requests.refuse("DSR-9");
  await memory.forgetSubject("omar", { requestId: REQUEST, ground: "consent_withdrawn", receivedAt: "2026-01-08" });
  await anchor();
  clock.advanceDays(45);
  await memory.forgetSubject("bruno", { requestId: "DSR-10", receivedAt: "2026-01-20" });
  await anchor();
  const pages = {
    report: renderPage(await memory.governanceReport()),
    certificate: renderPage(await memory.erasureCertificate(REQUEST)),
    disclosure: renderPage(await memory.prove(job.id)),
    decision: renderPage(await memory.proveDecision("loan-17")),
    "decision with its reply": renderPage(await memory.proveDecision("loan-16")),
  };
  const anchors = filesUnder(join(dir, "anchors"));
  return { pages, anchors, key: memory.verifierKey, root: tsa.pem, sourceKey: source.publicKey };
}

let made;
/** Made within the first test that asks, whose end takes the store away. */
const documents = () => (made ??= makeDocuments());

/** Runs in the page. In a table, a cell's standing is in its column's heading or, where that is gone, in its own label. */
function claimsWithoutStanding() {
  const isSeen = (tag) => {
    const { width, left, right } = tag?.checkVisibility() ? tag.getBoundingClientRect() : {};
    return width > 20 && left >= 0 && right <= innerWidth && !(tag.closest("thead")?.offsetWidth <= 1);
  };
  const opening = [...document.querySelectorAll(".summary :is(h2, li)")].filter(
    (claim) => !isSeen(claim.querySelector(".tag")),
  );
  const others = [...document.querySelectorAll(".tag:not(thead *, .label *)")].filter((tag) => !isSeen(tag));
  const cells = [...document.querySelectorAll("tbody :is(th, td)")].filter((cell) => {
    const heading = cell.closest("table").tHead.rows[0].cells[cell.cellIndex].querySelector(".tag");
    return heading && !isSeen(heading) && !isSeen(cell.querySelector(".label .tag"));
  });
  return [...opening, ...others.map((tag) => tag.parentElement), ...cells].map((claim) => claim.textContent);
}

/** For each kind: words of one right-to-left line, as they must stand from left to right, and the verdict's sentence. */
const KINDS = [
  ["report", ["عاجل", "DSR-7", "طلب"], /^This report .* 4 requests, with 0 deadlines proven met and 1 missed/],
  ["certificate", ["عاجل", "DSR-7", "طلب"], /^This certificate .* the erasure of \d records?; it was not compared/],
  ["disclosure", ["منذ", "Acme", "Inc", "لدى", "تعمل"], /^This disclosure .* one record .*; it was not compared/],
  ["decision", ["+972", "50-123", "טלפון"], /^This proof of a decision .* 3 records.*; it was not compared/],
];

describe.each(BROWSERS)("in %s", (browser) => {
  const openTab = tabsOf(browser);

  async function openVerifier(kind) {
    const { key, pages } = await documents();
    const tab = await openTab(builtFile("verifier.html"));
    const { page } = tab;
    await page.locator("#file").setInputFiles(fileOf(pages[kind], `${kind}.html`));
    await page.locator("#key").fill(key);
    async function verify() {
      await page.locator("#verify").click();
      const text = await page.locator("#verdict[data-status]").innerText();
      expect(text).not.toMatch(/--[a-z]|\ufffd|\\/);
      return text;
    }
    return { ...tab, verify };
  }

  test.each(KINDS)("a %s is read at any width and by keyboard, each claim with its standing", async (kind, words) => {
    const { page, requests, errors } = await openTab(fileOf((await documents()).pages[kind], `${kind}.html`));
    expect(await page.locator(".summary li").count()).toBeGreaterThan(1);
    await expectReadable(page, `${browser}-${kind}`, async () => {
      expect.soft(await page.evaluate(claimsWithoutStanding)).toEqual([]);
    });
    expect(await page.locator("body").innerText()).not.toMatch(/\ufffd|U\+20/);
    expect(await drawnOrder(page.locator("body"), words)).toEqual(words);

    // In a list, Firefox would align a right-to-left quotation to the left.
    const alignments = await page
      .locator("blockquote")
      .evaluateAll((all) => all.map((one) => getComputedStyle(one).textAlign));
    expect(alignments.filter((side) => side !== "start")).toEqual([]);

    await tabTo(page, page.locator('a[href="#check"]').first());
    await page.keyboard.press("Enter");
    const topOfCheck = () => page.locator("#check").evaluate((node) => node.getBoundingClientRect().top / innerHeight);
    await vi.waitFor(async () => expect(Math.abs(await topOfCheck())).toBeLessThan(0.5), { timeout: 30_000 });
    expect([requests, errors]).toEqual([[], []]);
  });

  test.each(KINDS)(
    "a %s verifies in the page, which shows its text in the same order",
    async (kind, words, sentence) => {
      const { page, requests, errors, verify } = await openVerifier(kind);
      expect(await verify()).toMatch(/^Verified/);
      expect(await page.locator(".summary").innerText()).toMatch(sentence);
      expect([requests, errors]).toEqual([[], []]);
      if (kind === "certificate" || kind === "decision") await expectReadable(page, `${browser}-verifier-${kind}`);
      // The verdict on a report quotes no text of the owner's.
      if (kind !== "report") expect(await drawnOrder(page.locator("#verdict"), words)).toEqual(words);
    },
  );

  test("a page with one word changed fails, and no key is picked out of its text", async () => {
    const { pages, key } = await documents();
    const { page, verify } = await openVerifier("certificate");
    await page.locator("#file").setInputFiles(fileOf(pages.certificate.replace("1 name", "9 names"), "c.html"));
    expect(await verify()).toMatch(/^Failed\s+This certificate is not as it was signed/);
    await page.locator("#file").setInputFiles(fileOf(pages.certificate, "c.html"));
    await page.locator("#key").fill(`This file names the key ${key}`);
    expect(await verify()).toMatch(/^Bad input/);
  });

  test("an attested record is held against a source key", async () => {
    const { page, verify } = await openVerifier("disclosure");
    await page.getByText("More checks").click();
    await page.locator("#source-key").fill((await documents()).sourceKey);
    expect(await verify()).toMatch(/^Verified.*one of the source keys that you named/s);
    await page.locator("#source-key").fill((await generateSourceKey()).publicKey);
    expect(await verify()).toMatch(/^Failed.*source_key_mismatch/s);
    await page.locator("#source-key").fill("laboratory");
    expect(await verify()).toMatch(/^Bad input\s+A line of “Source keys” does not hold/);
  });

  test("a prompt and a reply are held against a decision", async () => {
    const { page, verify } = await openVerifier("decision with its reply");
    await page.getByText("More checks").click();
    await page.locator("#input").setInputFiles(fileOf(PROMPT));
    await page.locator("#output").setInputFiles(fileOf(ANSWER));
    expect(await verify()).toMatch(/^Verified/);
    await page.locator("#output").setInputFiles(fileOf("No."));
    expect(await verify()).toMatch(/^Failed/);
    await page.locator("#output").setInputFiles(fileOf(ANSWER));
    await page.locator("#input").setInputFiles(fileOf("May Omar borrow 5,000?"));
    expect(await verify()).toMatch(/^Failed/);
  });

  test("timestamps under the root that is given, and the anchors, prove which deadlines were met", async () => {
    const { anchors, root } = await documents();
    const { page, requests, errors, verify } = await openVerifier("report");
    const folder = tempDir();
    for (const [path, bytes] of anchors) writeFileSync(join(folder, basename(path)), bytes);
    await chooseFolder(page, browser, folder);
    await page.getByText("More checks").click();
    await page.locator("#tsa-cert").setInputFiles(fileOf(makeAuthority({ name: "Other" }).pem, "other.pem"));
    expect(await verify()).not.toMatch(/^Verified/);
    await page.locator("#tsa-cert").setInputFiles(fileOf(root, "root.pem"));
    expect(await verify()).toMatch(
      /^Verified.*2 deadlines proven met and 1 missed by its own dates; it agrees with.*Test Authority/s,
    );
    expect([requests, errors]).toEqual([[], []]);
    await page.getByText("More checks").click();
    await expectReadable(page, `${browser}-verifier-report`);
  });
});
