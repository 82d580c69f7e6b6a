import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, readdirSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { checkBackup, recoverMemory } from "../../src/index.js";
import { copyOf } from "../formats/support.js";
import { builtFile, memseal } from "../support/commands.js";
import { filesUnder, tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { edited, household, linesOf, recovered, refusal } from "./support.js";

const pinsOf = (keys) => join(process.env.XDG_STATE_HOME, "memseal", "pins", linesOf(keys)[0].keyring.store);
const everything = (...folders) => folders.map(filesUnder);

describe("a dry run of a recovery", () => {
  test("says what a real one then does, and changes no file", async () => {
    const { memory, alice, backup, path, dir, away, folder } = await household();
    const first = await backup(join(away, "first.keys"));
    const { id: late } = await memory.remember("Carol sails");
    await memory.forget(alice[0]);
    await backup();
    await memory.remember("Dan rows");
    await memory.close();
    const places = [dir, away, pinsOf(first.keys)];
    const before = everything(...places);

    const options = { data: folder, keys: first.keys };
    const tried = await recoverMemory({ ...options, path, dryRun: true });
    expect(tried).toMatchObject({ records: 3, lost: [late], needs: ["path", "acceptOlder"], partsMatch: false });
    const elsewhere = join(tempDir(), "new", "memory.db");
    const accepted = await recoverMemory({ ...options, path: elsewhere, acceptOlder: true, dryRun: true });
    expect(accepted.needs).toEqual([]);
    expect(existsSync(join(elsewhere, ".."))).toBe(false);
    expect(everything(...places)).toEqual(before);

    const { path: _, keyring: __, ...real } = (await recovered({ ...options, acceptOlder: true })).result;
    expect(accepted).toMatchObject(real);
  });

  test("needs asNew for data that is older than its keys, and then gives the backup's key", async () => {
    const { memory, alice, backup, path } = await household();
    const { data } = await backup();
    await memory.forget(alice[0]);
    const { keys } = await backup();
    expect((await refusal(recoverMemory({ path, data, keys, dryRun: true }))).code).toBe("needs_as_new");
    expect(await recoverMemory({ path, data, keys, dryRun: true, asNew: true })).toMatchObject({
      forgotten: [alice[0]],
      verifierKey: memory.verifierKey,
    });
  });

  test("leaves a key provider as it was", async () => {
    const provider = tempDir();
    const keyProvider = `file:${provider}`;
    const { backup, path } = await household({ keyProvider, keyring: undefined });
    await backup();
    const before = everything(provider);
    expect(await checkBackup({ path, keyProvider })).toMatchObject({ ok: true, store: { entriesBehind: 0 } });
    expect(everything(provider)).toEqual(before);
  });

  test("takes shares, and asks for no new passphrase", async () => {
    const { memory, backup, path } = await household({ passphrase: "a long enough passphrase" });
    const { shares } = await memory.keys.split({ shares: 3, threshold: 2 });
    const { data, keys } = await backup();
    const newPassphrase = () => expect.unreachable("It asked.");
    const options = { path, data, keys, newPassphrase, dryRun: true };
    expect(await recoverMemory({ ...options, shares: shares.slice(1) })).toMatchObject({ records: 4, protected: true });
    await refusal(recoverMemory({ ...options, shares: shares.slice(2) }));
  });

  test.runIf(process.platform === "linux")("leaves nothing when it is killed", { tags: "slow" }, async () => {
    const { memory, backup, away } = await household();
    // More than SQLite's cache holds.
    await memory.rememberMany(Array.from({ length: 400 }, (_, n) => ({ text: `${n} ${"oboe ".repeat(9000)}` })));
    const { data, keys } = await backup();
    const [home, before] = [tempDir(), everything(away)];
    const env = { ...process.env, SQLITE_TMPDIR: home, TMPDIR: home, XDG_DATA_HOME: home, XDG_STATE_HOME: home };
    const args = ["recover", data, "--keys", keys, "--dry-run", "--db", join(home, "memory.db")];
    const child = spawn(process.execPath, [builtFile("memseal.js"), ...args], { env });
    const ended = once(child, "exit");
    const openFiles = `/proc/${child.pid}/fd`;
    const hasSpilled = () => {
      try {
        return readdirSync(openFiles).some((fd) => readlinkSync(join(openFiles, fd)).endsWith(" (deleted)"));
      } catch {
        return false;
      }
    };
    while (child.exitCode === null && !hasSpilled()) await sleep(5);
    child.kill("SIGKILL");
    expect(await ended).toEqual([null, "SIGKILL"]);
    expect(readdirSync(home)).toEqual([]);
    expect(everything(away)).toEqual(before);
  });
});

describe("checking a backup", () => {
  test("finds the latest, and says how far behind it is and what it would bring back", async () => {
    const { memory, alice, backup, path, keysTo } = await household();
    expect((await refusal(checkBackup({ path }))).message).toContain("knows of no backup");
    await memory.forget(alice[0]);
    await backup();
    const fresh = { entriesBehind: 0, recordsBehind: 0, erasedSince: 0, rotatedSince: false };
    expect(await checkBackup({ path })).toMatchObject({ ok: true, keys: keysTo, store: fresh });

    const { entries } = await memory.verify();
    await memory.remember("Carol sails");
    await memory.forget((await memory.remember("Dan rows")).id);
    await memory.forgetSubject("bob");
    await memory.keys.rotate();
    const entriesBehind = (await memory.verify()).entries - entries;
    expect(await checkBackup({ path })).toMatchObject({
      ok: true,
      recovery: { records: 3 },
      // Bob's two records, and his name.
      store: { entriesBehind, recordsBehind: 1, erasedSince: 3, rotatedSince: true },
    });
  });

  test("passes a backup that anchors have outrun", async () => {
    const { memory, backup, path } = await household();
    const to = tempDir();
    await memory.l3.anchor({ to, publish: "checkpoint" });
    await backup();
    await memory.remember("Carol sails");
    await memory.l3.anchor({ to, publish: "checkpoint" });
    expect(await checkBackup({ path })).toMatchObject({
      ok: true,
      recovery: { records: 4, needs: ["path", "acceptOlder", "asNew"] },
    });
  });

  test("works with no store, beside another, and beside one whose keyring is gone", async () => {
    const { memory, backup, path } = await household();
    const parts = await backup();
    await memory.close();
    rmSync(`${path}.key`);
    for (const at of [join(tempDir(), "none.db"), (await tempMemory()).path, path]) {
      const checked = await checkBackup({ path: at, ...parts });
      expect(checked).toMatchObject({ ok: true, recovery: { records: 4 }, notCompared: expect.any(String) });
      expect(checked.store).toBeUndefined();
    }
  });

  test("takes a backup of release 1, and does not upgrade the store beside it", { tags: "slow" }, async () => {
    const { dir, file, options } = copyOf("format-1");
    const before = everything(dir);
    const checked = await checkBackup({
      ...options,
      data: file("backup", "data"),
      keys: file("backup", "memory.keys"),
    });
    expect(checked).toMatchObject({ ok: true, store: { entriesBehind: 0 } });
    expect(everything(dir)).toEqual(before);
  });

  test("fails for a part that is damaged, cut or mismatched", async () => {
    const { memory, backup, path, away } = await household();
    const old = await backup();
    const oldKeys = join(away, "old.keys");
    copyFileSync(old.keys, oldKeys);
    await memory.remember("Carol sails");
    const { data, keys } = await backup();
    const swapped = (lines) => lines.map((line) => (line.data ? { ...line, data: lines.at(-1).data } : line));
    const cut = (lines) => lines.slice(0, -1);
    const cases = [
      [{ data: edited(data, swapped) }, "backup_damaged"],
      [{ data: edited(data, cut) }, "backup_damaged"],
      [{ keys: edited(keys, cut) }, "backup_damaged"],
      [{ keys: (await (await household()).backup()).keys }, "parts_mismatch"],
      [{ data: old.data }, "parts_mismatch"],
    ];
    for (const [parts, code] of cases) expect((await refusal(checkBackup({ path, ...parts }))).code).toBe(code);
    expect(await checkBackup({ path, keys: oldKeys })).toMatchObject({
      ok: false,
      problems: [{ code: "parts_mismatch" }],
    });
  });

  test("is a command, which takes the parts as `backup` and `recover` do", { tags: "slow" }, async () => {
    const { memory, backup, path, folder, away } = await household();
    const { keys: older } = await backup(join(away, "older.keys"));
    const { keys } = await backup();
    await memory.forgetSubject("bob");
    const check = (...args) => memseal(["backup", "check", ...args, "--db", path]);
    for (const args of [[], [folder, "--keys-to", keys], ["--data", folder, "--keys", keys]]) {
      expect(await check(...args)).toMatchObject({ status: 0, stdout: expect.stringContaining("keys of 3 records") });
    }
    expect(await check(folder, "--keys", older)).toMatchObject({ status: 1, stdout: expect.stringMatching(/^FAILED/) });
    expect(await check("--keys-to", keys)).toMatchObject({ status: 2, stderr: expect.stringContaining("./check") });
    const tried = await memseal(["recover", folder, "--keys", keys, "--dry-run", "--db", path]);
    expect(tried).toMatchObject({ status: 0, stdout: expect.stringMatching(/4 records would.*--accept-older/s) });
  });
});
