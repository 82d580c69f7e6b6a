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
