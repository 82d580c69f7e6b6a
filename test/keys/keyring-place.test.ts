// Where a new keyring goes, and how it is found again.

import { cpSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { recoverMemory } from "../../src/custody/recover.js";
import { custodyOf } from "../../src/store/parts.js";
import { launch } from "../doors/support.js";
import { memseal } from "../support/commands.js";
import { filesUnder, tempDir, volumeDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { ALICE, BOB, expectSound, household, linesOf, refusal } from "./support.js";

const becomeNewUser = (folder = tempDir()) => void vi.stubEnv("XDG_DATA_HOME", folder);
const keyrings = () => [...filesUnder(process.env.XDG_DATA_HOME).keys()];
const byDefault = { keyring: undefined, onNotice() {} };

beforeEach(() => becomeNewUser());
afterEach(() => vi.unstubAllEnvs());

async function closedStore(options = {}) {
  const home = await household({ ...byDefault, ...options });
  const parts = await home.backup();
  await home.memory.close();
  return { ...home, parts, keyring: custodyOf(home.context.store).files.keyring };
}

describe("a new keyring", () => {
  test("goes to the data folder, so that a copy of the store's folder gives another user nothing", async () => {
    const notices = [];
    const { dir, keyring } = await closedStore({ onNotice: (message) => notices.push(message) });
    expect([keyrings(), notices]).toEqual([[keyring], [expect.stringContaining(keyring)]]);
    const { master } = JSON.parse(readFileSync(keyring, "utf8"));
    const secrets = [master, Buffer.from(master, "base64")];
    expect([...filesUnder(dir).values()].filter((bytes) => secrets.some((key) => bytes.includes(key)))).toEqual([]);

    const copy = tempDir();
    cpSync(dir, copy, { recursive: true });
    becomeNewUser();
    const { code, message } = await refusal(tempMemory({ path: join(copy, "memory.db") }));
    expect([code, message]).toEqual(["keyring_missing", expect.stringContaining(`made at ${keyring}. To move`)]);
    expect(keyrings()).toEqual([]);
  });

  test("lies beside the database if it is protected, and where it is named if it is", async () => {
    const locked = await closedStore({ passphrase: "first" });
    const named = join(tempDir(), "deep", "ring");
    expect([locked.keyring, (await closedStore({ keyring: named })).keyring]).toEqual([`${locked.path}.key`, named]);
    expect(keyrings()).toEqual([]);
  });

  test("is not the keyring of an earlier store at the same path", async () => {
    const { path, keyring } = await closedStore();
    const [kept, before] = [join(tempDir(), "kept.db"), readFileSync(keyring)];
    renameSync(path, kept);
    const { memory } = await tempMemory({ path, ...byDefault });
    await memory.keys.panic("forget everything", { wipeLocal: true });
    expect([keyrings(), readFileSync(keyring)]).toEqual([[keyring], before]);
    await expectSound((await tempMemory({ path: kept, adopt: "moved" })).memory, ALICE, BOB);
  });

  test.each([
    ["cannot be made", () => join(import.meta.filename, "data")],
    ["is no full path", () => "data"],
  ])("is refused if the data folder %s", async (_, folder) => {
    becomeNewUser(folder());
    const dir = tempDir();
    expect((await refusal(tempMemory({ path: join(dir, "m.db"), ...byDefault }))).code).toBe("keyring_place_needed");
    expect(readdirSync(dir)).toEqual([]);
  });
});

describe("on a volume that could outlive the data folder", () => {
  test("a store is refused, leaves nothing behind, and is made with either cure", async () => {
    const volume = volumeDir();
    const link = join(tempDir(), "link");
    symlinkSync(volume, link);
    for (const path of [join(volume, "deep", "m.db"), join(link, "m.db")]) {
      const { code, message } = await refusal(tempMemory({ path, ...byDefault }));
      expect([code, message]).toEqual(["keyring_place_needed", expect.stringMatching(/`passphrase`.*`keyring`/)]);
    }
    const remember = (name, args, env) => memseal(["remember", "Bees", "--db", join(volume, name), ...args], { env });
    expect(await remember("m.db", [])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^[^\n]*MEMSEAL_PASSPHRASE[^\n]*--keyring FILE\.\n$/),
    });
    expect([readdirSync(volume), readdirSync(process.env.XDG_DATA_HOME)]).toEqual([[], []]);

    const cures = [
      ["locked.db", [], { MEMSEAL_PASSPHRASE: "first" }],
      ["named.db", ["--keyring", join(volume, "keys", "ring")], {}],
    ];
    for (const [name, args, env] of cures) {
      expect((await remember(name, args, env)).status).toBe(0);
      becomeNewUser();
      expect((await remember(name, args, env)).status).toBe(0);
    }
  });

  test("so is a recovery, and a passphrase protects what it makes of a key part in the clear", async () => {
    const [{ parts }, volume] = [await closedStore(), volumeDir()];
    const path = join(volume, "m.db");
    expect((await refusal(recoverMemory({ ...parts, path }))).code).toBe("keyring_place_needed");
    expect(readdirSync(volume)).toEqual([]);
    expect(await recoverMemory({ ...parts, path, passphrase: "new" })).toMatchObject({
      protected: true,
      keyring: `${path}.key`,
    });
    await expectSound((await tempMemory({ path, passphrase: "new" })).memory, ALICE, BOB);
  });

  test("so is a move, until the keyring has a place of its own", async () => {
    const [{ path, keyring }, volume] = [await closedStore(), volumeDir()];
    const moved = { path: join(volume, "m.db"), adopt: "moved" };
    cpSync(path, moved.path);
    rmSync(path);
    expect((await refusal(tempMemory(moved))).code).toBe("keyring_place_needed");
    cpSync(keyring, join(volume, "ring"));
    await (await tempMemory({ ...moved, keyring: join(volume, "ring") })).memory.remember("Goes on");
  });
});

describe("a passphrase for a keyring in the clear", () => {
  test("is refused, with the way to protect it", async () => {
    const { path, dir } = await closedStore();
    const before = filesUnder(dir);
    expect(await refusal(tempMemory({ path, passphrase: "first" }))).toMatchObject({
      code: "keys_unprotected",
      message: expect.stringContaining("memory.keys.protect"),
    });
    expect(filesUnder(dir)).toEqual(before);
  });

  test("is what protect-keys protects it with", async () => {
    const { path, keyring } = await closedStore();
    const run = (command) => memseal([command, "--db", path], { env: { MEMSEAL_PASSPHRASE: "first" } });
    expect(await run("list")).toMatchObject({ status: 1, stderr: expect.stringContaining("memseal protect-keys") });
    expect((await run("protect-keys")).status).toBe(0);
    expect((await run("list")).stdout).toContain(BOB[0]);
    expect([keyrings(), (await refusal(tempMemory({ path }))).code]).toEqual([[keyring], "passphrase_required"]);
  });
});

test("recovery needs only the backup, and replaces no keyring, even at the same path", async () => {
  const { path, parts, keyring } = await closedStore();
  const [kept, before] = [join(tempDir(), "kept.db"), readFileSync(keyring)];
  renameSync(path, kept);
  const result = await recoverMemory({ ...parts, path });
  expect([keyrings().sort(), readFileSync(keyring)]).toEqual([[keyring, result.keyring].sort(), before]);
  expect(result.warnings).toContainEqual(expect.stringContaining(keyring));

  const { memory } = await tempMemory({ path });
  const { wiped, unreached } = await memory.keys.panic("forget everything", { wipeLocal: true });
  expect([wiped, unreached.keyrings]).toEqual([expect.arrayContaining([result.keyring]), [keyring]]);
  expect([readdirSync(dirname(path)), keyrings()]).toEqual([[], [keyring]]);
  await expectSound((await tempMemory({ path: kept, adopt: "moved" })).memory, ALICE, BOB);

  becomeNewUser();
  await recoverMemory({ ...parts, path });
  await expectSound((await tempMemory({ path })).memory, ALICE, BOB);
});

test("a keyring that is lost is called so beside a recovery's, and the key part's copy opens what came later", async () => {
  const { path, parts, keyring } = await closedStore();
  await recoverMemory({ ...parts, path: join(tempDir(), "trial.db") });
  const { memory } = await tempMemory({ path });
  await memory.remember("After the backup");
  await memory.close();
  const whole = linesOf(parts.keys)[0].keyring;
  for (const text of ["", "{}", JSON.stringify({ ...whole, master: Buffer.alloc(32).toString("base64") })]) {
    writeFileSync(keyring, text);
    const { code, message } = await refusal(tempMemory({ path }));
    expect([code, message]).toEqual(["keyring_damaged", expect.stringContaining(keyring)]);
  }
  rmSync(keyring);
  const { code, message } = await refusal(tempMemory({ path }));
  expect([code, message]).toEqual(["keyring_missing", expect.stringContaining(keyring)]);

  writeFileSync(keyring, JSON.stringify(whole));
  const again = await tempMemory({ path });
  await again.memory.keys.rotate();
  await expectSound(again.memory, ALICE, BOB, "After the backup");
});

test("the temporary file of a keyring, which a kill left, is never used, and doctor and panic name it", async () => {
  const { path, keyring } = await closedStore();
  const leftover = keyring.replace(/-\w+\.key$/, "-00000000.key.0123456789ab.tmp");
  cpSync(keyring, leftover);
  const { keys } = (await tempMemory({ path })).memory;
  expect((await keys.status()).keyring).toBe(keyring);
  expect((await keys.doctor()).findings[0].message).toContain(leftover);
  expect((await keys.panic("forget everything")).unreached.keyrings).toEqual([leftover]);
});

test("key-status, doctor and recover say where the keyring is", async () => {
  const { path, keyring, parts } = await closedStore();
  for (const command of ["key-status", "doctor"]) {
    expect((await memseal([command, "--db", path])).stdout).toContain(keyring);
  }
  const { stdout } = await memseal(["recover", parts.data, "--keys", parts.keys, "--db", `${path}.again`]);
  const [recovereds] = keyrings().filter((file) => file !== keyring);
  expect(stdout).toContain(`Keyring: ${recovereds}\n`);

  const finding = async (options) => (await (await tempMemory(options)).memory.keys.doctor()).findings[0];
  cpSync(path, `${path}.copy`);
  expect(await finding({ path })).toMatchObject({ level: "note", message: expect.stringContaining(recovereds) });
  expect(await finding({ path: `${path}.copy` })).toMatchObject({
    level: "warning",
    message: expect.stringContaining(`belongs to ${path},`),
  });
});

test("a key part cannot take the place where a keyring is looked for first", async () => {
  const { path, backup } = await household(byDefault);
  expect((await refusal(backup(`${path}.key`))).code).toBe("output_exists");
  expect(existsSync(`${path}.key`)).toBe(false);
});

test("a program that lacks the variable finds the keyring, and takes no other file from the note", async () => {
  const [{ path }, other] = [await closedStore(), await closedStore()];
  becomeNewUser();
  const { memory } = await tempMemory({ path });
  await memory.keys.rotate();
  await expectSound(memory, ALICE, BOB);
  writeFileSync(`${path}.where`, `${other.keyring}\u001b\n`);
  const { code, message } = await refusal(tempMemory({ path }));
  expect([code, message]).toEqual(["keyring_missing", expect.stringContaining(`${other.keyring}. `)]);
});

test("a server that is started with the printed settings keeps its keyring where the shell does", async () => {
  const path = join(tempDir(), "memory.db");
  const print = (client) => memseal(["mcp", "--db", path, "--print-config", client]);
  const settings = (await print("cursor")).json().mcpServers.memseal;
  const shells = process.env.XDG_DATA_HOME;
  expect((await print("codex")).stdout).toContain(`.env]\nXDG_DATA_HOME = ${JSON.stringify(shells)}\n`);
  becomeNewUser();
  await (await launch(settings)).call("memory_write", { content: "From the settings" });
  expect([keyrings().length, filesUnder(shells).size]).toEqual([0, 1]);
});
