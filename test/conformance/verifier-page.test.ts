import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { builtFile, memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { localnet } from "../support/localnet.js";
import { anchorAll, fileOf, folderOf } from "../verify/support.js";
import { story, witness } from "../verify/writer.js";

let browser;
beforeAll(async () => {
  browser = await chromium.launch({ executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim() });
});
afterAll(() => browser?.close());

async function openPage(key) {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  const url = pathToFileURL(builtFile("verifier.html")).href;
  const [requests, errors] = [[], []];
  page.on("request", (request) => request.url() !== url && requests.push(request.url()));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  await page.goto(url);
  await page.getByLabel("Verifier key").fill(key);
  async function verify() {
    await page.getByRole("button", { name: "Verify" }).click();
    return page.locator("#verdict[data-status]").innerText();
  }
  return { page, requests, errors, verify };
}

test("verifies a good folder, rejects a tampered one and tells a gap from both, with no request at all", async () => {
  const { log, bundles } = story();
  const { page, requests, errors, verify } = await openPage(log.key);
  expect(await verify()).toMatch(/^Bad input/);
  await page.locator("#folder").setInputFiles(folderOf(bundles));
  expect(await verify()).toMatch(/^Verified.*Entries 0 to 13 were replayed.*Not proven/s);

  await page.locator("#folder").setInputFiles(folderOf([bundles[0], bundles[2]]));
  await page.locator("#verdict:empty").waitFor({ state: "attached" });
  expect(await verify()).toMatch(/^Could not check.*bundle_missing/s);

  bundles[0].log.entries[2] = bundles[0].log.entries[2].replace("active", "held");
  const tampered = folderOf(bundles);
  writeFileSync(join(tampered, "<img src=x>.json"), "x");
  await page.locator("#folder").setInputFiles(tampered);
  expect(await verify()).toMatch(/^Failed.*entry_edited.*<img src=x>\.json/s);
  expect([requests, errors]).toEqual([[], []]);
});

test("checks a real store's bundles, report and disclosure, and rejects an edited report", async () => {
  const cwd = tempDir();
  async function run(...args) {
    const result = await memseal([...args, "--db", "memory.db"], { cwd });
    expect(result.status, result.stderr).toBe(0);
    return result;
  }
  const { id } = (await run("remember", "Prefers tea.", "--subject", "ada", "--json")).json();
  await run("remember", "Prefers coffee.", "--subject", "bob");
  await run("forget", "--subject", "bob", "--yes");
  await run("prove", id, "--out", "disclosure.json");
  await run("l3", "--to", "bundles");
  await run("governance-report", "--out", "report.json");
  await run("governance-report", "--out", "report.html");

  const { page, requests, errors, verify } = await openPage((await run("identity")).stdout);
  await page.locator("#folder").setInputFiles(join(cwd, "bundles"));
  for (const name of ["report.json", "report.html", "disclosure.json"]) {
    await page.locator("#file").setInputFiles(join(cwd, name));
    expect(await verify()).toMatch(/^Verified/);
  }
  const edited = readFileSync(join(cwd, "report.json"), "utf8").replace(/\b20(\d\d-\d\d-\d\dT)/, "19$1");
  await page.locator("#file").setInputFiles(fileOf(edited));
  expect(await verify()).toMatch(/^Failed/);
  expect([requests, errors]).toEqual([[], []]);
});

test("checks a file alone, with a witness", async () => {
  const { log } = story();
  const { key, cosign } = witness("w.example");
  const { page, requests, verify } = await openPage(log.key);
  await page.locator("#place").selectOption("none");
  await page.locator("#file").setInputFiles(fileOf(log.proof(8).replace(log.checkpoint(), cosign)));
  await page.getByText("More checks").click();
  await page.locator("#witnesses").fill(key);
  expect(await verify()).toMatch(/^Verified.*Entry 8 \(tombstone.*cosigned by w\.example/s);
  expect(requests).toEqual([]);
});

test("on a network it asks the named node and gateway, only those, and only when told to", async () => {
  const [net, { log, bundles }] = [await localnet(), story()];
  anchorAll(net, log, bundles);
  const { page, requests, errors, verify } = await openPage(log.key);
  await page.locator("#place").selectOption("localnet");
  await page.locator("#rpc").fill(net.rpc);
  await page.locator("#gateway").fill(net.gateway);
  expect(requests).toEqual([]);
  expect(await verify()).toMatch(/^Verified.*The first 14 entries had been fixed by/s);
  expect([new Set(requests.map((url) => new URL(url).origin)), errors]).toEqual([new Set([net.rpc, net.gateway]), []]);
});

test("a file is not verified against a folder that is empty or was not chosen", async () => {
  const { log } = story();
  const { page, verify } = await openPage(log.key);
  await page.locator("#file").setInputFiles(fileOf(log.checkpoint()));
  expect(await verify()).toMatch(/^Could not check.*no_anchor/s);
  await page.locator("#folder").setInputFiles(tempDir());
  expect(await verify()).toMatch(/^Could not check.*no_anchor/s);
  await page.locator("#place").selectOption("none");
  expect(await verify()).toMatch(/^Verified/);
});

test("a file is judged by its name too", async () => {
  const { log } = story();
  const { page, verify } = await openPage(log.key);
  await page.locator("#place").selectOption("none");
  await page.locator("#file").setInputFiles(fileOf(log.checkpoint(), "certificate.html"));
  expect(await verify()).toMatch(/^Failed.*file_misnamed/s);
});

test("choosing the same path again clears the verdict, and reads the file afresh", async () => {
  const { log } = story();
  const { page, verify } = await openPage(log.key);
  const path = fileOf(log.checkpoint());
  async function choose() {
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.locator("#file").click()]);
    expect(await page.locator("#verdict").innerText()).toBe("");
    await chooser.setFiles(path);
  }
  await page.locator("#place").selectOption("none");
  await choose();
  expect(await verify()).toMatch(/^Verified/);
  await page.locator("#file").dispatchEvent("cancel");
  expect(await page.locator("#verdict").innerText()).toBe("");

  expect(await verify()).toMatch(/^Verified/);
  writeFileSync(path, log.checkpoint().replace("\n14\n", "\n15\n"));
  await choose();
  expect(await verify()).toMatch(/^Failed.*signature_invalid/s);
});

test.each(["none", "localnet"])("after Back from %s, the fields shown are those that are read", async (place) => {
  const { log } = story();
  const { page } = await openPage(log.key);
  await page.locator("#place").selectOption(place);
  await page.goto(pathToFileURL(fileOf("Another page", "other.txt")).href);
  await page.goBack();
  const chosen = await page.locator("#place").inputValue();
  const shown = [await page.locator("#folder").isVisible(), await page.locator("#rpc").isVisible()];
  expect(shown).toEqual([chosen === "folder", chosen === "localnet"]);
});
