import { createHash } from "node:crypto";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { addTo, OWNER, ownersLog, successorOf } from "../succession/statements.js";
import { BROWSERS, chooseFolder, expectReadable, hasFocus, tabsOf, tabTo } from "../support/browsers.js";
import { builtFile, l3Verify } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { localnet } from "../support/localnet.js";
import { serve } from "../support/loopback.js";
import { anchorAll, fileOf, folderOf, verdictFor } from "../verify/support.js";
import { story, TestLog, witness } from "../verify/writer.js";

describe.each(BROWSERS)("in %s", (browser) => {
  const openTab = tabsOf(browser);

  async function openPage(key = "") {
    const tab = await openTab(builtFile("verifier.html"));
    const { page } = tab;
    if (key) await page.getByLabel("Verifier key").fill(key);
    async function verdict() {
      const text = await page.locator("#verdict[data-status]").innerText();
      expect(text).not.toMatch(/--[a-z]/);
      return text;
    }
    async function verify() {
      await page.getByRole("button", { name: "Verify" }).click();
      return verdict();
    }
    return { ...tab, verdict, verify, summary: () => page.locator(".summary").innerText() };
  }

  test("a file that is dropped and a key that mail has wrapped give one sentence, which claims no anchors", async () => {
    const { log } = story();
    const { page, requests, errors, verify, summary } = await openPage();
    await page.evaluate((text) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], "entry.tlog-proof"));
      const drop = Object.defineProperty(new Event("drop", { bubbles: true }), "dataTransfer", { value: dataTransfer });
      document.querySelector("h1").dispatchEvent(drop);
    }, log.proof(8));
    expect(await hasFocus(page.locator("#key"))).toBe(true);
    expect(await verify()).toMatch(/^Bad input\s+Paste the verifier key/);

    await page.locator("#key").fill(`> “${log.key.slice(0, 60)}\n> ${log.key.slice(60)}”\n`);
    expect(await verify()).toMatch(/^Verified.*Entry 8 \(tombstone/s);
    expect(await summary()).toMatch(/^This proof [^.]*; it was not compared with any published copy of the log\.$/);
    expect([requests, errors]).toEqual([[], []]);
  });

  test("every field is reached by keyboard alone, and the focus goes to the verdict", async () => {
    const { log } = story();
    const { page, verdict } = await openPage();
    await expectReadable(page, `${browser}-verifier-empty`);
    await tabTo(page, page.locator("#file"));
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.keyboard.press("Space")]);
    await chooser.setFiles(fileOf(log.checkpoint()));
    await tabTo(page, page.locator("#key"));
    await page.keyboard.type(log.key);
    await tabTo(page, page.locator("#place"));
    await tabTo(page, page.getByText("More checks"));
    await page.keyboard.press("Enter");
    for (const field of await page.locator("#more :is(input, textarea)").all()) await tabTo(page, field);
    await tabTo(page, page.locator("#verify"));
    await page.keyboard.press("Enter");
    expect(await verdict()).toMatch(/^Verified/);
    expect(await hasFocus(page.locator("#verdict"))).toBe(true);
    await tabTo(page, page.getByRole("button", { name: "Save this verdict" }));
    await expectReadable(page, `${browser}-verifier-unfolded`);
  });

  test("a verdict is saved with its time and hashes, and then shows up a log that was rolled back", async () => {
    const { log, bundles } = story();
    const { page, verify, downloadedJson } = await openPage(log.key);
    const save = () => downloadedJson(() => page.getByRole("button", { name: "Save this verdict" }).click());
    const sha256 = (text) => createHash("sha256").update(text).digest("hex");
    await page.locator("#file").setInputFiles(fileOf(log.proof(8, 9), "entry.tlog-proof"));
    await verify();
    const alone = await save();
    expect(alone).toMatchObject({ ok: true, given_key: log.key, checkpoint: log.checkpoint(9) });
    expect(alone.read).toEqual([{ role: "file", name: "entry.tlog-proof", sha256: sha256(log.proof(8, 9)) }]);
    expect(new Date(alone.checked_at).toISOString()).toBe(alone.checked_at);

    await chooseFolder(page, browser, folderOf(bundles));
    await page.getByText("More checks").click();
    await page.locator("#since").setInputFiles(fileOf(alone, "verdict.json"));
    expect(await verify()).toMatch(/^Verified.*extends the checkpoint of 9 entries given under “A saved verdict”/s);
    const anchored = await save();
    const ofFolder = anchored.read.filter(({ role }) => role === "folder").map((file) => file.sha256);
    expect(ofFolder).toEqual(bundles.map((bundle) => sha256(JSON.stringify(bundle))));

    const [since, rolledBack] = [fileOf(anchored, "verdict.json"), folderOf(bundles.slice(0, 2))];
    await page.locator("#since").setInputFiles(since);
    await chooseFolder(page, browser, rolledBack);
    expect(await verify()).toMatch(/^Could not check.*anchors_behind/s);
    expect((await save()).checkpoint).toBe(null);
    expect(await verdictFor(log.key, "--from", rolledBack, "--since", since)).toMatchObject({
      problems: [{ code: "anchors_behind" }],
    });
  });

  test("the wrong key, and the folder above the anchors, each give one line with the likely cause", async () => {
    const { log, bundles } = story();
    const { page, verify, summary } = await openPage(new TestLog("other").key);
    const above = tempDir();
    mkdirSync(join(above, "anchors"));
    for (const [i, bundle] of bundles.entries()) {
      writeFileSync(join(above, "anchors", `000000000${i}-${"0".repeat(16)}.json`), JSON.stringify(bundle));
    }
    await chooseFolder(page, browser, join(above, "anchors"));
    await page.locator("#file").setInputFiles([fileOf(log.proof(8)), fileOf(log.checkpoint())]);
    expect(await verify()).toMatch(/^Failed\s+Nothing here is signed with this key\. Most likely.*wrong_key/s);
    expect(await page.locator("#verdict li").count()).toBe(0);
    await expectReadable(page, `${browser}-verifier-wrong-key`);

    await page.locator("#key").fill(log.key);
    await chooseFolder(page, browser, above);
    expect(await verify()).toMatch(/^Could not check/);
    expect(await summary()).toContain("the folder inside it that holds them, “anchors”");
  });

  test("a key is followed to its successor, whose log lies in a folder beside the first", async () => {
    const owner = ownersLog();
    const heir = successorOf(owner, "heir", OWNER, { anchored: [6] });
    const both = tempDir();
    for (const [name, bundle] of Object.entries({ old: owner.bundle(0, 6), new: heir.log.bundle(0, 3) })) {
      mkdirSync(join(both, name));
      addTo(join(both, name), bundle, heir.statement);
    }
    const { page, verify, summary } = await openPage(owner.key);
    await page.getByText("More checks").click();
    await page.locator("#since").setInputFiles(fileOf(owner.checkpoint(6)));
    await chooseFolder(page, browser, join(both, "old"));
    expect(await verify()).toContain("“Follow the key to its successor”");
    await page.locator("#follow").check();
    expect(await verify()).toContain("Choose a folder that holds the folder of each log");
    await chooseFolder(page, browser, both);
    expect(await verify()).toMatch(/^Verified/);
    expect(await summary()).toContain("or a successor of it");
  });

  test("a check that waits for a node is cancelled, hangs up, and leaves no verdict", async () => {
    const [net, { log, bundles }] = [await localnet(), story()];
    anchorAll(net, log, bundles);
    const silent = await serve(() => "hang");
    onTestFinished(silent.stop);
    const { page, verify } = await openPage(log.key);
    await page.evaluate(() => {
      const send = window.fetch;
      window.signals = [];
      window.fetch = (url, options) => window.signals.push(options.signal) && send(url, options);
    });
    await page.locator("#place").selectOption("localnet");
    await page.locator("#rpc").fill(silent.url);
    await page.locator("#gateway").fill(net.gateway);
    await page.getByRole("button", { name: "Verify" }).click();
    await vi.waitFor(() => expect(silent.requests).toHaveLength(1), { timeout: 60_000 });
    expect(await hasFocus(page.getByRole("button", { name: "Cancel" }))).toBe(true);
    await page.keyboard.press("Enter");
    expect(await page.locator("#verdict:not([data-status])").innerText()).toContain("cancelled");
    expect(await page.evaluate(() => window.signals.map(({ aborted }) => aborted))).toEqual([true]);
    expect(await hasFocus(page.locator("#verify"))).toBe(true);

    await page.locator("#rpc").fill(net.rpc);
    expect(await verify()).toMatch(/^Verified/);
    expect(silent.requests).toHaveLength(1);
  });

  test("verifies a good folder, rejects a tampered one and tells a gap from both, with no request at all", async () => {
    const { log, bundles } = story();
    const { page, requests, errors, verify } = await openPage(log.key);
    expect(await verify()).toMatch(/^Bad input/);
    await chooseFolder(page, browser, folderOf(bundles));
    expect(await verify()).toMatch(/^Verified.*Entries 0 to 13 were replayed.*Not proven/s);

    await chooseFolder(page, browser, folderOf([bundles[0], bundles[2]]));
    await page.locator("#verdict:empty").waitFor({ state: "attached" });
    expect(await verify()).toMatch(/^Could not check.*bundle_missing/s);

    bundles[0].log.entries[2] = bundles[0].log.entries[2].replace("active", "held");
    const tampered = folderOf(bundles);
    writeFileSync(join(tampered, "<img src=x>.json"), "x");
    await chooseFolder(page, browser, tampered);
    expect(await verify()).toMatch(/^Failed.*entry_edited.*<img src=x>\.json/s);
    expect([requests, errors]).toEqual([[], []]);
  });

  test("checks a file alone, with a witness", async () => {
    const { log } = story();
    const { key, cosign } = witness("w.example");
    const { page, requests, verify } = await openPage(log.key);
    await page.locator("#file").setInputFiles(fileOf(log.proof(8).replace(log.checkpoint(), (note) => cosign(note))));
    await page.getByText("More checks").click();
    await page.locator("#witnesses").fill(key);
    expect(await verify()).toMatch(/^Verified.*Entry 8 \(tombstone.*cosigned by w\.example/s);
    await page.locator("#witnesses").fill(`${key}\n${witness("other.example").key}`);
    expect(await verify()).toMatch(/^Could not check.*quorum_not_met/s);
    await page.locator("#quorum").fill("1");
    expect(await verify()).toMatch(/^Verified/);
    expect(await page.locator("summary").innerText()).toBe("More checks (2 in use)");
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
    expect([new Set(requests.map((url) => new URL(url).origin)), errors]).toEqual([
      new Set([net.rpc, net.gateway]),
      [],
    ]);
  });

  test("a file is not verified against a folder that is empty or was not chosen", async () => {
    const { log } = story();
    const { page, verify } = await openPage(log.key);
    await page.locator("#file").setInputFiles(fileOf(log.checkpoint()));
    await page.locator("#place").selectOption("folder");
    expect(await verify()).toMatch(/^Could not check.*no_anchor/s);
    await chooseFolder(page, browser, tempDir());
    expect(await verify()).toMatch(/^Could not check.*no_anchor/s);
    await page.locator("#place").selectOption("none");
    expect(await verify()).toMatch(/^Verified/);
  });

  test("several files each get their own result", async () => {
    const { log } = story();
    const { page, verify } = await openPage(log.key);
    await page.locator("#place").selectOption("none");
    const edited = log.proof(8).replace("index 8", "index 9");
    await page.locator("#file").setInputFiles([fileOf(edited, "a.txt"), fileOf(log.proof(8), "b.txt")]);
    expect(await verify()).toMatch(/^Failed.*Failed, "a\.txt".*inclusion_failed.*Verified, "b\.txt".*Entry 8/s);
  });

  test("memseal/verify, bundled for browsers, gives the command's verdict on Files, bytes and text", async () => {
    const { log, bundles } = story();
    const project = tempDir();
    const installed = join(project, "node_modules/memseal");
    cpSync("package.json", join(installed, "package.json"));
    cpSync(builtFile("verify-browser.js"), join(installed, "dist/verify-browser.js"));
    const stdin = { contents: 'import { verify } from "memseal/verify"; window.verify = verify;', resolveDir: project };
    const { outputFiles } = await build({ stdin, bundle: true, platform: "browser", write: false });

    const chooser = '<!doctype html><meta charset="utf-8"><input id="folder" type="file" webkitdirectory>';
    const { page } = await openTab(fileOf(chooser, "page.html"));
    await page.addScriptTag({ content: outputFiles[0].text });
    const from = folderOf(bundles);
    await chooseFolder(page, browser, from);
    const given = { key: log.key, since: log.checkpoint(5), proof: log.proof(8), checkpoint: log.checkpoint() };
    const verdict = await page.evaluate(({ key, since, proof, checkpoint }) => {
      const files = [new File([proof], "a"), { name: "b", content: new TextEncoder().encode(checkpoint) }];
      return window.verify(key, { from: document.querySelector("input").files, since, files });
    }, given);

    for (const [name, text] of Object.entries({ a: given.proof, b: given.checkpoint, since: given.since })) {
      writeFileSync(join(project, name), text);
    }
    const flags = ["--from", from, "--since", "since", "--file", "a", "--file", "b", "--json"];
    expect(verdict.ok).toBe(true);
    expect(verdict).toEqual((await l3Verify([log.key, ...flags], { cwd: project })).json());
  });

  test("a file is judged by its name too", async () => {
    const { log } = story();
    const { page, verify } = await openPage(log.key);
    await page.locator("#file").setInputFiles(fileOf(log.checkpoint(), "certificate.html"));
    expect(await verify()).toMatch(/^Failed.*file_misnamed/s);
  });

  test("choosing the same path again clears the verdict, and reads the file afresh", async () => {
    const { log } = story();
    const { page, verify } = await openPage(log.key);
    const path = fileOf(log.checkpoint());
    async function choose() {
      // Firefox's driver tells only of the first chooser that a field opens.
      const opened = browser === "chromium" && page.waitForEvent("filechooser");
      await Promise.all([opened, page.locator("#file").click()]);
      expect(await page.locator("#file").inputValue()).toBe("");
      expect(await page.locator("#verdict").innerText()).toBe("");
      await page.locator("#file").setInputFiles(path);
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

  test.each(["folder", "localnet"])("after Back from %s, the fields shown are those that are read", async (place) => {
    const { log } = story();
    const { page } = await openPage(log.key);
    await page.locator("#place").selectOption(place);
    await page.goto(pathToFileURL(fileOf("Another page", "other.txt")).href);
    // Firefox puts the page back as it was, with no load for `goBack` to wait for.
    await page.evaluate(() => void setTimeout(() => history.back()));
    await vi.waitFor(async () => expect(await page.evaluate(() => document.title)).toBe("memseal verifier"), {
      timeout: 30_000,
    });
    const chosen = await page.locator("#place").inputValue();
    const shown = [await page.locator("#folder").isVisible(), await page.locator("#rpc").isVisible()];
    expect(shown).toEqual([chosen === "folder", chosen === "localnet"]);
  });
});
