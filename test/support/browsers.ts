// Debian's Chromium and Firefox, and what every page is held to in them. With MEMSEAL_SHOTS=DIR, pictures are left there.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, vi } from "vitest";
import { filesUnder } from "./files.js";

const pathOf = (program) => execFileSync("which", [program], { encoding: "utf8" }).trim();

const TOOLS = process.env.MEMSEAL_TOOLS ?? join(homedir(), ".cache/memseal/tools");
/** .ci/install/firefox.sh puts it there, and says why. */
const firefoxDriver = () => createRequire(import.meta.url)(join(TOOLS, "firefox-driver/package")).firefox;

/** With no proxy and no look-up of names, a browser's own requests for updates and lists cannot leave the machine. */
export const LAUNCH = {
  chromium: (options = {}) =>
    chromium.launch({
      ...options,
      executablePath: pathOf("chromium"),
      args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"],
    }),
  // This channel drives a stock Firefox, over WebDriver BiDi.
  firefox: (options = {}) =>
    firefoxDriver().launch({
      ...options,
      channel: "moz-firefox",
      executablePath: pathOf("firefox-esr"),
      env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" },
      firefoxUserPrefs: {
        "network.proxy.type": 0,
        "network.dns.disabled": true,
        "network.trr.mode": 5,
        "network.captive-portal-service.enabled": false,
        "services.settings.server": "data:,#remote-settings-dummy/v1",
        "dom.ipc.processPrelaunch.enabled": false,
      },
    }),
};
export const BROWSERS = Object.keys(LAUNCH);

/** Launches a browser for the tests of the current `describe`. What it gives opens a file in a new tab. */
export function tabsOf(name) {
  let browser;
  let context;
  let downloadsPath;
  beforeAll(async () => {
    downloadsPath = mkdtempSync(join(tmpdir(), "memseal-"));
    browser = await LAUNCH[name]({ downloadsPath });
    context = await browser.newContext();
    context.setDefaultTimeout(45_000);
  });
  afterAll(async () => {
    await browser?.close();
    rmSync(downloadsPath, { recursive: true, force: true });
  });
  /** Firefox's driver tells of no download, so the folder is watched. */
  async function downloadedJson(start) {
    const before = readdirSync(downloadsPath);
    await start();
    const isNew = (file) => !before.includes(file);
    const read = () => JSON.parse(readFileSync(join(downloadsPath, readdirSync(downloadsPath).find(isNew)), "utf8"));
    return vi.waitFor(read, { timeout: 60_000 });
  }
  return async (path) => {
    const page = await context.newPage();
    onTestFinished(() => page.close());
    const url = pathToFileURL(path).href;
    const [requests, errors] = [[], []];
    page.on("request", (request) => request.url() !== url && requests.push(request.url()));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("pageerror", (error) => errors.push(error.message));
    await page.goto(url);
    return { page, requests, errors, downloadedJson };
  };
}

/** Runs in the page. A box that scrolls or clips hides its text as well as the screen's edge does. */
function textOutOfSight() {
  const lost = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let text = texts.nextNode(); text; text = texts.nextNode()) {
    const holder = text.parentElement;
    if (!text.data.trim() || !holder.checkVisibility()) continue;
    const range = document.createRange();
    // Blanks may hang over the end of a line.
    const lines = [...text.data.matchAll(/\S+/g)].flatMap(({ 0: word, index }) => {
      range.setStart(text, index);
      range.setEnd(text, index + word.length);
      return [...range.getClientRects()];
    });
    const frames = [{ left: 0, right: document.documentElement.clientWidth, width: Number.POSITIVE_INFINITY }];
    for (let box = holder; box !== document.body; box = box.parentElement) {
      if (getComputedStyle(box).overflowX !== "visible") frames.push(box.getBoundingClientRect());
    }
    const isForScreenReaders = frames.some(({ width }) => width <= 1);
    const isCut = frames.some((frame) =>
      lines.some(({ left, right }) => left < frame.left - 1 || right > frame.right + 1),
    );
    if (isCut && !isForScreenReaders) lost.push(text.data.slice(0, 80));
  }
  const { scrollWidth, clientWidth } = document.documentElement;
  return scrollWidth > clientWidth ? [...lost, `The page is ${scrollWidth} px wide.`] : lost;
}

async function graveFindings(page) {
  if (await page.evaluate(() => !window.axe)) await page.evaluate(`${axe.source}; undefined`);
  const findings = await page.evaluate(async () => {
    const { violations } = await window.axe.run({ resultTypes: ["violations"] });
    return violations.map(({ id, impact, nodes }) => ({ id, impact, at: nodes.slice(0, 3).map(({ html }) => html) }));
  });
  return findings.filter(({ impact }) => impact === "serious" || impact === "critical");
}

/** On a phone, a tablet and a laptop: nothing is off the screen, axe finds nothing grave, and `also` holds. */
export async function expectReadable(page, name, also = async () => {}) {
  for (const width of [360, 768, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    const shots = process.env.MEMSEAL_SHOTS;
    if (shots) await page.screenshot({ path: join(shots, `${name}-${width}.png`), fullPage: true, caret: "initial" });
    expect.soft(await page.evaluate(textOutOfSight), `${name} at ${width}`).toEqual([]);
    expect.soft(await graveFindings(page), `${name} at ${width}`).toEqual([]);
    await also();
  }
}

export const hasFocus = (locator) => locator.evaluate((node) => node === document.activeElement);

/** Presses Tab until `locator` has the focus, which must then be seen. */
export async function tabTo(page, locator) {
  for (let presses = 0; presses < 40 && !(await hasFocus(locator)); presses++) await page.keyboard.press("Tab");
  const outline = await locator.evaluate(
    (node) => node === document.activeElement && getComputedStyle(node).outlineStyle,
  );
  expect(outline).toMatch(/^(auto|solid)$/);
}

/** Those of `words` that are on one line, as they are drawn from left to right. */
export const drawnOrder = (locator, words) =>
  locator.evaluate((node, words) => {
    function leftOf(word) {
      const texts = document.createTreeWalker(node, NodeFilter.SHOW_TEXT);
      while (texts.nextNode() && !texts.currentNode.data.includes(word));
      const [range, at] = [document.createRange(), texts.currentNode.data.indexOf(word)];
      range.setStart(texts.currentNode, at);
      range.setEnd(texts.currentNode, at + word.length);
      return range.getBoundingClientRect().left;
    }
    return words.toSorted((a, b) => leftOf(a) - leftOf(b));
  }, words);

/** Firefox's driver cannot choose a folder, so there the page is handed the list that its chooser would give. */
export async function chooseFolder(page, browser, folder) {
  const chooser = page.locator("#folder");
  if (browser === "chromium") return chooser.setInputFiles(folder);
  const files = [...filesUnder(folder)].map(([path, bytes]) => ({
    name: basename(path),
    base64: bytes.toString("base64"),
    path: relative(dirname(folder), path),
  }));
  await chooser.evaluate((input, files) => {
    const value = files.map(({ name, base64, path }) =>
      Object.defineProperty(new File([Uint8Array.fromBase64(base64)], name), "webkitRelativePath", { value: path }),
    );
    Object.defineProperty(input, "files", { value, configurable: true });
    input.dispatchEvent(new Event("input", { bubbles: true }));
  }, files);
}
