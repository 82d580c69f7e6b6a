// With MEMSEAL_SHOTS=DIR, this also leaves the pages there as pictures and PDFs. docs/report.png is one of them.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { commit } from "../../src/records/context.js";
import { forgetRecords } from "../../src/records/forget/forget.js";
import { briefOn, clinic, NAMES } from "../audit/support.js";
import { builtFile } from "../support/commands.js";
import { renderPage } from "../support/documents.js";
import { tempDir } from "../support/files.js";
import { tempMemory, testClock } from "../support/memory.js";

let browser;
beforeAll(async () => {
  browser = await chromium.launch({ executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim() });
}, 120_000);
afterAll(() => browser?.close());

/** Opens a document's page at both widths and prints it. It must fit, and neither run nor fetch anything. */
async function look(name, document) {
  const base = join(process.env.MEMSEAL_SHOTS ?? tempDir(), name);
  writeFileSync(`${base}.html`, renderPage(document));
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  page.setDefaultTimeout(240_000);
  const url = pathToFileURL(`${base}.html`).href;
  const events = [];
  page.on("request", (request) => request.url() !== url && events.push(request.url()));
  page.on("console", (message) => events.push(message.text()));
  await page.goto(url);
  for (const [width, height] of [
    [360, 2400],
    [1100, 1120],
  ]) {
    await page.setViewportSize({ width, height });
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(width);
    if (process.env.MEMSEAL_SHOTS) await page.screenshot({ path: `${base}-${width}.png` });
  }
  const pdf = await page.pdf({ format: "A4", path: `${base}.pdf` });
  expect(events).toEqual([]);
  return { page, file: `${base}.html`, sheets: pdf.toString("latin1").match(/\/Type \/Page\b/g).length };
}

const requestIds = (page) => page.locator(".requests tbody td:first-child").allTextContents();

test("with no erasure", async () => {
  const { page, sheets } = await look("none", await (await tempMemory()).memory.governanceReport());
  expect(await page.locator(".verdict").innerText()).toContain("No erasure is recorded");
  expect(sheets).toBeLessThanOrEqual(2);
}, 120_000);

test("with three, which the verifier's own page then checks", async () => {
  const { memory, key } = await clinic();
  const { page, file, sheets } = await look("three", await memory.governanceReport());
  expect(await requestIds(page)).toEqual(["DSR-2026-001", "DSR-2026-002", "not given"]);
  expect(sheets).toBeLessThanOrEqual(3);
  await page.goto(pathToFileURL(builtFile("verifier.html")).href);
  await page.getByLabel("Verifier key").fill(key);
  await page.locator("#place").selectOption("none");
  await page.locator("#file").setInputFiles(file);
  await page.getByRole("button", { name: "Verify" }).click();
  expect(await page.locator("#verdict[data-status]").innerText()).toMatch(/^Verified.*3 erasure requests/s);
}, 120_000);

test("a disclosure and a certificate, with markup for text", async () => {
  const { memory, ids } = await clinic();
  const markup = '</script><img src="x" onerror="console.log(1)">';
  const disclosure = await look(
    "disclosure",
    await memory.prove((await memory.remember(markup, { source: "a form" })).id),
  );
  expect(await disclosure.page.locator("blockquote").innerText()).toBe(markup);
  await memory.forget(ids[NAMES[2]][1], { requestId: markup, receivedAt: "2026-03-01" });
  expect(await requestIds((await look("certificate", await memory.erasureCertificate(markup))).page)).toEqual([markup]);
}, 120_000);

test("with 5,000", async () => {
  const clock = testClock();
  const { memory, context } = await tempMemory({ clock });
  for (let week = 0, done = 0; done < 5000; week++) {
    clock.advanceDays(7);
    const texts = Array.from({ length: Math.min(5000 - done, 50 + ((week * 37) % 90)) }, (_, n) => ({
      text: `Order ${n}`,
    }));
    const written = await memory.rememberMany(texts);
    await commit(context, (context) => {
      for (const { id } of written) {
        const receivedAt = new Date(clock() - (done % 40 === 0 ? 35 : 9) * 86_400_000).toISOString();
        forgetRecords(context, { ids: [id], requestId: `DSR-${++done}`, ground: "request", receivedAt });
      }
    });
  }
  const report = await memory.governanceReport();
  expect(await briefOn(memory.verifierKey, renderPage(report))).toBe("verified");
  const { page } = await look("many", report);
  expect(await page.locator(".requests tbody tr").count()).toBe(5000);
  expect(await page.locator(".verdict").innerText()).toContain("125 of 5,000 dated requests missed");
}, 600_000);
