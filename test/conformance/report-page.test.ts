// Documents in print, and at their extremes: empty, very long, and with markup for text.
// With MEMSEAL_SHOTS=DIR, this also leaves the pages there as pictures and PDFs. docs/report.png is one of them.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commit } from "../../src/records/context.js";
import { forgetRecords } from "../../src/records/forget/forget.js";
import { briefOn, clinic, NAMES } from "../audit/support.js";
import { tabsOf } from "../support/browsers.js";
import { renderPage } from "../support/documents.js";
import { tempDir } from "../support/files.js";
import { tempMemory, testClock } from "../support/memory.js";

const openTab = tabsOf("chromium");

/** Opens a document's page at both widths and prints it. It must fit, and neither run nor fetch anything. */
async function look(name, document) {
  const base = join(process.env.MEMSEAL_SHOTS ?? tempDir(), name);
  writeFileSync(`${base}.html`, renderPage(document));
  const { page, requests, errors } = await openTab(`${base}.html`);
  page.setDefaultTimeout(240_000);
  for (const [width, height] of [
    [360, 2400],
    [1100, 1120],
  ]) {
    await page.setViewportSize({ width, height });
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(width);
    if (process.env.MEMSEAL_SHOTS) await page.screenshot({ path: `${base}-${width}.png` });
  }
  const pdf = await page.pdf({ format: "A4", path: `${base}.pdf` });
  expect([requests, errors]).toEqual([[], []]);
  return { page, sheets: pdf.toString("latin1").match(/\/Type \/Page\b/g).length };
}

const requestIds = (page) => page.locator("table").first().locator("tbody th bdi").allTextContents();

test("with no erasure", async () => {
  const { page, sheets } = await look("none", await (await tempMemory()).memory.governanceReport());
  expect(await page.locator(".summary").innerText()).toContain("0 requests, and the erasure of 0 records");
  expect(sheets).toBeLessThanOrEqual(2);
}, 120_000);

test("with two requests and some housekeeping", async () => {
  const { memory } = await clinic();
  const { page, sheets } = await look("three", await memory.governanceReport());
  expect(await requestIds(page)).toEqual(["DSR-2026-001", "DSR-2026-002"]);
  expect(await page.locator(".summary").innerText()).toContain("1 erasure under no request");
  expect(sheets).toBeLessThanOrEqual(3);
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
  const certificate = await look("certificate", await memory.erasureCertificate(markup));
  expect(await certificate.page.locator("header bdi").innerText()).toBe(markup);
}, 120_000);

test("a request id that is worded as ours stands in a box of its own", async () => {
  const { memory } = await tempMemory();
  const id = "R-1: answered in time. R-2";
  await memory.requests.open(id, { type: "access", receivedAt: "2020-01-01" });
  const { page } = await look("worded", await memory.governanceReport());
  const box = await page.locator("figure bdi").evaluate((node) => {
    const { display, borderStyle, overflow } = getComputedStyle(node);
    return { text: node.textContent, display, borderStyle, overflow };
  });
  expect(box).toEqual({ text: id, display: "inline-block", borderStyle: "solid", overflow: "clip" });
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
  expect(await requestIds(page)).toHaveLength(1000);
  expect(await page.locator("td .bad", { hasText: "late" }).count()).toBe(125);
  expect(await page.locator(".summary").innerText()).toMatch(/5,000 requests.*125 were answered late/s);
}, 600_000);
