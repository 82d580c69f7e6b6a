import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { tempDir } from "../support/files.js";
import { tempMemory, withDatabase } from "../support/memory.js";
import { tellStory } from "../viewer/story.js";
import { startViewer } from "../viewer/support.js";

let browser;
beforeAll(async () => {
  browser = await chromium.launch({ executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim() });
});
afterAll(() => browser?.close());

/** The real command over a store that `seed` has filled, open in a tab. */
async function openViewer(seed, viewport = { width: 1200, height: 800 }) {
  const { memory, path } = await tempMemory();
  const ids = await seed(memory);
  const server = await startViewer(path);
  const page = await browser.newPage({ viewport, locale: "en-GB", timezoneId: "Pacific/Auckland" });
  onTestFinished(() => page.close());
  const [requests, errors] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  await page.goto(server.url);
  return {
    ...{ memory, path, ids, server, page, requests, errors },
    press: (name, within = page) => within.getByRole("button", { name, exact: true }).click(),
    see: (text, within = page) => within.getByText(text).first().waitFor(),
    region: (name) => page.getByRole("region", { name, exact: true }),
    async go(name) {
      await page.getByRole("navigation").getByRole("link", { name }).click();
      await page.getByRole("heading", { name, level: 1 }).waitFor();
    },
  };
}

const eventually = (read) => expect.poll(read, { timeout: 20_000 });
const cardsIn = (place) => eventually(() => place.locator(".card > :first-child").allInnerTexts());

test("reviews, approves, rejects and forgets", async () => {
  const { memory, ids, page, errors, press, see, region, go } = await openViewer(tellStory);
  await page.getByRole("link", { name: "Review 2 waiting" }).waitFor();
  await go("Review");
  const move = page.locator(".panel", { hasText: "Madrid" });
  await cardsIn(move).toEqual(["Alice lives in Lisbon."]);
  await see("Reads like an instruction");
  await see("U+200B");
  await press("Approve", move);
  await see("Approved. It replaces the earlier version.");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Details" }).click();
  await press("Reject", page.getByRole("dialog"));
  await see("Nothing waits for review");
  expect([(await memory.get(ids.move)).status, (await memory.get(ids.order)).status]).toEqual(["active", "rejected"]);

  await go("Timeline");
  await page.getByRole("link", { name: "Alice lives in Madrid." }).click();
  await press("Forget…");
  await cardsIn(region("Will be forgotten")).toEqual(["Oslo", "Lisbon", "Madrid"].map((c) => `Alice lives in ${c}.`));
  await see("Derived, and will stay: 3 records");
  // Cancel still counts while the reach is being checked again.
  const recheck = new Promise((resolve) => page.route("**/v1/forget", resolve, { times: 1 }));
  await page.getByRole("button", { name: /^Forget 3 records/ }).click();
  await press("Cancel");
  await (await recheck).continue();

  await press("Forget…");
  await page.getByLabel("Also forget all that derives from it").check();
  await see("Will be forgotten: 6 records");
  await page.getByLabel("Request id").fill("ticket-7");
  await page.getByRole("button", { name: /^Forget 6 records/ }).click();
  await see("Forgot 6 records");
  await press("Done");
  await see("Bob owes Alice");
  expect(await page.content()).not.toMatch(/Oslo|Lisbon|Madrid/);
  expect([await memory.get(ids.oslo), await memory.get(ids.invite)]).toEqual([undefined, undefined]);
  expect((await memory.erasureCertificate("ticket-7")).requests).toHaveLength(1);
  expect(errors).toEqual([]);
});

test("shows the record that an agent would archive, and archives it only on approval", async () => {
  async function seed(memory) {
    const records = await memory.rememberMany([{ text: "Two must sign." }, { text: "Pay on Fridays." }]);
    for (const { id } of records) await memory.as({ agent: "scout" }).refute(id, { amount: 1 });
    return records.map(({ id }) => id);
  }
  const { memory, ids, page, press, see, go } = await openViewer(seed);
  await go("Review");
  await see("Would archive a protected record");
  await press("Reject", page.locator(".panel", { hasText: "Two must sign." }));
  await press("Approve", page.locator(".panel", { hasText: "Pay on Fridays." }));
  await see("Nothing waits for review");
  expect(await Promise.all(ids.map(async (id) => (await memory.get(id)).status))).toEqual(["active", "archived"]);
});

test("forgets a subject, but not under a hold, nor more than the preview showed", async () => {
  const { memory, ids, page, press, see, region, go } = await openViewer(tellStory);
  await memory.holds.place({ subject: "Alice" });
  await go("Forget");
  await page.getByLabel("Name of the subject").fill("Alice");
  await press("Preview the reach");
  expect(await page.getByRole("alert").innerText()).toMatch(/hold/);
  await memory.holds.release({ subject: "Alice" });
  await press("Try again");
  await press("Look for mentions");
  await cardsIn(region("Mention the name, and will stay")).toEqual(["Bob owes Alice a reply about the budget."]);

  const late = await memory.remember("Alice has a cat.", { subject: "Alice" });
  await page.getByRole("button", { name: /^Forget 6 records/ }).click();
  await see("The memory has changed since the preview");
  expect(await memory.get(ids.oslo)).toBeDefined();
  await page.getByRole("button", { name: /^Forget 7 records/ }).click();
  await see("Forgot 7 records");
  expect(await memory.get(late.id)).toBeUndefined();
  expect(await memory.get(ids.mention)).toBeDefined();
});

test("shows stored HTML as text in every view, within a phone's width, and asks no other origin", async () => {
  const html = `<img src=x onerror="document.title='run'"><script>document.title='run'</script>${"w".repeat(80)}`;
  const fields = { subject: html, source: html, scope: html, session: html, tags: [html], meta: { [html]: html } };
  async function seed(memory) {
    const { id } = await memory.remember(`${html} parent`, fields);
    await memory.remember(`${html} child`, { ...fields, key: html, object: html, derivedFrom: [id] });
    await memory.as({ agent: html }).remember(`${html} held`, { ...fields, origin: "external" });
  }
  const { server, page, requests, errors, press, see, region, go } = await openViewer(seed, {
    width: 360,
    height: 720,
  });
  async function isText(within) {
    await see("<img src=x", within);
    expect(await page.locator("body :is(img, script)").count()).toBe(0);
    const overflows = (all) => all.filter((one) => one.scrollWidth > one.clientWidth).length;
    expect(await page.locator("html, dialog").evaluateAll(overflows)).toBe(0);
  }

  for (const view of ["Timeline", "Review", "Sources"]) {
    await go(view);
    await isText(page);
  }
  await page.keyboard.press("/");
  await page.getByRole("searchbox").fill("child");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: `${html} child` }).click();
  await isText(region("Lineage"));
  await press("Forget…");
  await isText(region("Will be forgotten"));

  expect(await page.title()).toBe("Search · memseal");
  expect(requests.filter((url) => !url.startsWith(server.base) || url.includes(server.token))).toEqual([]);
  expect(errors).toEqual([]);
  await expect(page.locator("main").evaluate((main) => main.insertAdjacentHTML("beforeend", "<b>"))).rejects.toThrow(
    /Trusted/,
  );
});

test("shows an earlier day, and a record's history, lineage, receipt and anchor", async () => {
  const { memory, ids, page, errors, see, region, go } = await openViewer(tellStory);
  // Lisbon holds from midnight UTC on the 15th, which is noon in Auckland.
  await page.getByLabel("As of").fill("2024-09-14");
  await cardsIn(page).toEqual(["Alice lives in Oslo."]);
  await page.getByLabel("As of").fill("2024-09-15");
  await cardsIn(page).toEqual(["Alice lives in Lisbon."]);
  await page.getByLabel("Showing").selectOption("What was known");
  await see("No record passes these filters");

  await go("Search");
  await page.getByRole("searchbox").fill("design review");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "Hold the design review" }).click();
  await see("Not anchored yet");
  await see("Parent · forgotten");
  await see("The invitation", region("Lineage"));
  expect(await region("Lineage").locator("path").count()).toBe(6);

  await memory.l3.anchor({ to: tempDir() });
  await region("Lineage").getByRole("link", { name: "Alice lives in Lisbon." }).click();
  await cardsIn(region("History")).toEqual(["Madrid", "Lisbon", "Oslo"].map((city) => `Alice lives in ${city}.`));
  await see((await memory.provenance(ids.lisbon)).receipt.leaf);
  await see("In a folder");
  await page.goBack();
  await see("This is its only version.");
  await page.keyboard.press("Escape");
  await eventually(() => new URL(page.url()).hash).toBe("#/search");
  expect(await page.locator(":focus").innerText()).toContain("Hold the design review");
  expect(errors).toEqual([]);
});

test("slashes a source, reinstates it and closes its case", async () => {
  const { memory, ids, page, press, see, region, go } = await openViewer(tellStory);
  await go("Sources");
  const cases = region("Open cases");
  await see("0 good, 12 bad", cases);
  await press("Slash…", cases);
  await press("Slash");
  await see("Slashed", cases);
  expect((await memory.trust.standing(ids.rumour)).barrier).toBe("slashed");
  await press("Reinstate…", cases);
  await press("Reinstate");
  await page.getByText("Reinstated.").waitFor();
  await press("Close case…", cases);
  await press("Close case");
  await see("None.", cases);
  expect([(await memory.trust.standing(ids.rumour)).barrier, await memory.trust.cases()]).toEqual([undefined, []]);
});

test("pages by cursor, keeps the token out of the address, and says what is wrong", async () => {
  const { memory, path, server, page, press, see, go } = await openViewer(() => {});
  await see("Nothing is remembered");
  expect(page.url()).toBe(server.base);
  const texts = Array.from({ length: 70 }, (_, number) => `Note ${number}`);
  await memory.rememberMany(texts.map((text) => ({ text })));
  await page.reload();
  await cardsIn(page).toHaveLength(50);
  await press("Show more");
  await cardsIn(page).toEqual(texts.toReversed());

  withDatabase(path, (db) => db.exec("UPDATE bodies SET data = zeroblob(64) WHERE seq = 30"));
  await page.reload();
  await see("does not open");
  const skipping = await startViewer(path, "--skip-damaged");
  await page.goto(skipping.url);
  await see("Left out: 1 damaged record");
  await page.goto(`${skipping.base}#/timeline/unknown`);
  await see("It may have been forgotten");
  await page.goto(`${skipping.base}#token=stale`);
  await see("This page has no valid token");
  await page.goto(skipping.url);
  await see("Note 69");
  await skipping.stop();
  await go("Review");
  await see("The server does not answer");
});
