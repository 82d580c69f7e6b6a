// A store at another path than its keyring records: nothing done to a copy harms its original.
// @module-tag slow

import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, linkSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { withNewMaster } from "../../keys/keyring.js";
import { writeKeyring } from "../../keys/keyring-file.js";
import { combineShares } from "../../src/custody/combine.js";
import { recoverMemory } from "../../src/custody/recover.js";
import { custodyOf, partsOf } from "../../src/store/parts.js";
import { builtFile, l3Verify, memseal } from "../support/commands.js";
import { filesUnder, tempDir } from "../support/files.js";
import { everythingReadable, tempMemory, withDatabase } from "../support/memory.js";
import { ALICE, BOB, expectSound, household, recovered, refusal } from "./support.js";

beforeEach(() => void vi.stubEnv("XDG_DATA_HOME", tempDir()));
afterEach(() => vi.unstubAllEnvs());

async function original(options = {}) {
  const home = await household({ keyring: undefined, onNotice() {}, ...options });
  const { shares } = await home.memory.keys.split({ shares: 2, threshold: 2 });
  const parts = await home.backup();
  await home.memory.close();
  return { ...home, shares, parts, keyring: custodyOf(home.context.store).files.keyring };
}

function copyOf({ dir }, filter = undefined) {
  const folder = tempDir();
  cpSync(dir, folder, { recursive: true, filter });
  return join(folder, "memory.db");
}

const isNoKeyring = (file) => !file.endsWith(".key");

/** Each gives the original, and the options that open a copy of it with the original's keyring. */
const SHARED = {
  "in the data folder": async () => {
    const home = await original();
    return [home, { path: copyOf(home) }];
  },
  "that is named": async () => {
    const home = await original({ keyring: join(tempDir(), "ring") });
    return [home, { path: copyOf(home), keyring: home.keyring }];
  },
  "beside the original": async () => {
    const home = await original({ passphrase: "first" });
    return [home, { path: copyOf(home, isNoKeyring), keyring: home.keyring, passphrase: "first" }];
  },
  "that it was put beside": async () => {
    const stick = tempDir();
    const home = await original({ keyring: join(stick, "memory.db.key") });
    cpSync(home.path, join(stick, "memory.db"));
    return [home, { path: join(stick, "memory.db") }];
  },
  "behind a symbolic link": async () => {
    const home = await original({ keyring: join(tempDir(), "ring") });
    symlinkSync(home.keyring, `${home.path}.key`);
    return [home, { path: copyOf(home) }];
  },
  "of format 1, once the original has been opened": async () => {
    const home = await original({ keyring: join(tempDir(), "ring") });
    writeKeyring(home.keyring, { ...custodyOf(home.context.store).keyring, database: undefined });
    await (await tempMemory({ path: home.path, keyring: home.keyring })).memory.close();
    return [home, { path: copyOf(home), keyring: home.keyring }];
  },
};

const ACTS = {
  remember: ({ remember }) => remember("Only in the copy"),
  forget: ({ forgetSubject }) => forgetSubject("alice"),
  rotate: ({ keys }) => keys.rotate(),
  rekey: ({ keys }) => keys.rekey("second"),
  split: ({ keys }) => keys.split({ shares: 2, threshold: 2 }),
  revoke: ({ keys }) => keys.revoke(),
  backup: ({ keys }, home) => keys.backup(home.folder, { keysTo: home.keysTo }),
  anchor: ({ l3 }, home) => l3.anchor({ to: join(home.away, "anchors") }),
  wipe: ({ keys }) => keys.panic("forget everything", { wipeLocal: true }),
};

const belongingsOf = (home) => [readFileSync(home.keyring), filesUnder(home.dir), filesUnder(home.away)];

describe.each(Object.entries(SHARED))("a copy with a keyring %s", (_, make) => {
  test("reads, and changes nothing of its original's", async () => {
    const [home, options] = await make();
    const before = belongingsOf(home);
    const { memory } = await tempMemory(options);
    await expectSound(memory, ALICE, BOB);
    expect((await memory.recall("quince"))[0].text).toBe(ALICE[0]);
    const { path, keyring } = options;
    const attempts = [
      ...Object.entries(ACTS).map(([name, act]) => [name, () => act(memory, home)]),
      ["combine", () => combineShares({ path, keyring, shares: home.shares, newPassphrase: "heir" })],
      ["claim that it was moved", () => tempMemory({ ...options, adopt: "moved" })],
    ];
    for (const [name, attempt] of attempts) {
      const { code } = await refusal(attempt());
      expect(code, name).toMatch(name === "backup" ? /^(store_elsewhere|output_exists)$/ : /^store_elsewhere$/);
    }
    expect(belongingsOf(home)).toEqual(before);
  });

  test("is the store once the original is gone and it is told so", async () => {
    const [home, options] = await make();
    rmSync(home.path);
    await (await tempMemory({ ...options, adopt: "moved" })).memory.close();
    const { memory } = await tempMemory(options);
    await memory.remember("Goes on");
    await memory.keys.rotate();
    await expectSound(memory, ALICE, BOB, "Goes on");
    expect(memory.verifierKey).toBe(home.memory.verifierKey);
  });
});

describe("a copy that is adopted", () => {
  test.each(["in the data folder", "beside the original"])(
    "from a keyring %s has its own keys and log",
    async (how) => {
      const [home, options] = await SHARED[how]();
      const [before, notices] = [belongingsOf(home), []];
      await (await tempMemory({ ...options, adopt: "copy", onNotice: (line) => notices.push(line) })).memory.close();
      const own = { ...options, keyring: undefined };
      const { memory, context } = await tempMemory(own);
      expect(notices).toEqual([expect.stringContaining(custodyOf(context.store).files.keyring)]);
      await expectSound(memory, ALICE, BOB);
      expect((await memory.get(home.bob[0])).text).toBe(BOB[0]);
      expect(memory.verifierKey).not.toBe(home.memory.verifierKey);
      expect(partsOf(context.store).log.entry(0).continues.origin).toBe(
        custodyOf(home.context.store).checkpoints.origin,
      );
      expect((await refusal(tempMemory({ ...own, adopt: "copy" }))).code).toBe("keyring_is_own");

      expect((await refusal(ACTS.backup(memory, home))).code).toBe("output_exists");
      await memory.forgetSubject("alice");
      expect(everythingReadable(context)).not.toMatch(/alice|quince/i);
      const anchors = tempDir();
      await memory.l3.anchor({ to: anchors });
      expect((await l3Verify([memory.verifierKey, "--from", anchors])).status).toBe(0);
      await ACTS.wipe(memory);
      expect(filesUnder(dirname(options.path)).size).toBe(0);
      expect(belongingsOf(home)).toEqual(before);
      await expectSound((await tempMemory({ path: home.path, passphrase: options.passphrase })).memory, ALICE, BOB);
    },
  );

  test("is left as it is while another process has it open", async () => {
    const path = copyOf(await original());
    const { memory } = await tempMemory({ path });
    const keyrings = filesUnder(process.env.XDG_DATA_HOME);
    const adopted = await memseal(["stats", "--db", path, "--adopt", "copy", "--json"]);
    expect(adopted.json().error.code).toBe("store_busy");
    expect(filesUnder(process.env.XDG_DATA_HOME)).toEqual(keyrings);
    await expectSound(memory, ALICE, BOB);
  });

  test("on the command line follows the refusal's words", async () => {
    const path = copyOf(await original());
    const remember = (...args) => memseal(["remember", "Only in the copy", "--db", path, ...args]);
    const { status, stderr } = await remember();
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^[^\n]*--adopt moved[^\n]*--adopt copy[^\n]*\n$/)]);
    expect((await remember("--adopt", "copy")).status).toBe(0);
    await expectSound((await tempMemory({ path })).memory, ALICE, BOB, "Only in the copy");
  });
});

test("a copy does not finish a rotation that its original has begun", async () => {
  const home = await original();
  const path = copyOf(home);
  writeKeyring(home.keyring, withNewMaster(custodyOf(home.context.store).keyring));
  const begun = readFileSync(home.keyring);
  await expectSound((await tempMemory({ path })).memory, ALICE, BOB);
  expect(readFileSync(home.keyring)).toEqual(begun);
  await expectSound((await tempMemory({ path: home.path })).memory, ALICE, BOB);
});

test("a copy whose head row is damaged finds the keyring, and stays read-only once it is repaired", async () => {
  const path = copyOf(await original());
  withDatabase(path, (database) => database.exec("UPDATE head SET store = 'damaged'"));
  const { memory } = await tempMemory({ path });
  await memory.repair();
  await expectSound(memory, ALICE, BOB);
  expect((await refusal(ACTS.remember(memory))).code).toBe("store_elsewhere");
});

test("a process that has the store open cannot rotate a keyring that has moved on", async () => {
  const home = await original();
  const path = copyOf(home);
  const { memory: left } = await tempMemory({ path: home.path });
  rmSync(home.dir, { recursive: true });
  await (await tempMemory({ path, adopt: "moved" })).memory.close();
  expect((await refusal(left.keys.rotate())).code).toBe("store_elsewhere");
  await expectSound((await tempMemory({ path })).memory, ALICE, BOB);
});

test("a link to the store, or one left where its folder was, is the same store", async () => {
  const { path, dir } = await original();
  const [link, renamed] = [join(tempDir(), "link.db"), join(tempDir(), "renamed")];
  symlinkSync(path, link);
  const viaLink = await tempMemory({ path: link });
  await viaLink.memory.keys.rotate();
  await viaLink.memory.close();
  renameSync(dir, renamed);
  symlinkSync(renamed, dir);
  const { memory } = await tempMemory({ path: join(renamed, "memory.db") });
  await memory.keys.rotate();
  await expectSound(memory, ALICE, BOB);
});

test("a hard link, as a snapshot tool makes, is a copy", async () => {
  const path = join(tempDir(), "memory.db");
  linkSync((await original()).path, path);
  expect((await refusal(ACTS.rotate((await tempMemory({ path })).memory))).code).toBe("store_elsewhere");
});

const canMount = spawnSync("unshare", ["-rm", "true"]).status === 0;

test.runIf(canMount)("a folder that is mounted at a second path holds the same store, and no copy", async () => {
  const [home, mount] = [await original(), tempDir()];
  const through = (...args) => {
    const command = [process.execPath, builtFile("memseal.js"), ...args, "--db", join(mount, "memory.db"), "--json"];
    const mounted = ["sh", "-c", 'mount --bind "$0" "$1" && shift && "$@" || true', home.dir, mount];
    return JSON.parse(execFileSync("unshare", ["-rm", ...mounted, ...command], { encoding: "utf8" }));
  };
  expect(through("stats", "--adopt", "copy").error.code).toBe("keyring_is_own");
  through("remember", "Through the mount");
  expect(through("backup", home.folder, "--keys-to", home.keysTo).keys).toBe(home.keysTo);
  const { memory } = await tempMemory({ path: home.path });
  await memory.keys.rotate();
  await expectSound(memory, ALICE, BOB, "Through the mount");
});

test("nobody is told to give up a store for a copy that lacks its newest records", async () => {
  const home = await original();
  const path = copyOf(home);
  const advice = async () => (await refusal(tempMemory({ path, adopt: "moved" }))).message;
  expect(await advice()).toContain("Rename it there to finish the move");
  await (await tempMemory({ path: home.path })).memory.remember("Only in the original");
  expect(await advice()).toContain("has changed since this copy was made. Go on using that one");
});

test("heirs can say that a store was moved", async () => {
  const home = await original({ keyring: join(tempDir(), "ring"), passphrase: "lost" });
  const files = { path: copyOf(home), keyring: home.keyring };
  writeFileSync(home.path, "Something else");
  await combineShares({ ...files, shares: home.shares, newPassphrase: "heir", adopt: "moved" });
  await expectSound((await tempMemory({ ...files, passphrase: "heir" })).memory, ALICE, BOB);
});

describe("a keyring beside its database travels with it", () => {
  const passphrase = "first";

  test("and such a copy can be written to, but leaves its original's key part alone", async () => {
    const home = await original({ passphrase });
    const before = belongingsOf(home);
    const { memory } = await tempMemory({ path: copyOf(home), passphrase });
    for (const act of [ACTS.remember, ACTS.rekey]) {
      await act(memory);
      expect((await refusal(ACTS.backup(memory, home))).code).toBe("output_exists");
    }
    await ACTS.wipe(memory);
    expect(belongingsOf(home)).toEqual(before);
  });

  test("and such a copy has a key part of its own only if that was copied along", async () => {
    const home = await original({ passphrase });
    cpSync(home.dir, home.away, { recursive: true });
    const nearby = await tempMemory({ path: join(home.away, "memory.db"), passphrase });
    expect((await refusal(ACTS.backup(nearby.memory, home))).code).toBe("output_exists");

    cpSync(home.keysTo, join(home.dir, "memory.keys"));
    const path = copyOf(home);
    const keysTo = join(dirname(path), "memory.keys");
    const { memory } = await tempMemory({ path, passphrase });
    expect(await memory.keys.backup(tempDir(), { keysTo })).toMatchObject({ keys: keysTo });
  });

  test("and if such a copy backs up to its original's data folder, a recovery names the right part", async () => {
    const home = await original({ passphrase });
    const copy = await tempMemory({ path: copyOf(home), passphrase });
    await copy.memory.rememberMany(["One", "Two", "Three"].map((text) => ({ text })));
    await copy.memory.keys.backup(home.folder, { keysTo: join(tempDir(), "memory.keys") });
    const { memory } = await tempMemory({ path: home.path, passphrase });
    const parts = await ACTS.backup(memory, home);
    const { code, message } = await refusal(recovered({ ...parts, data: home.folder, passphrase }));
    expect([code, message]).toEqual(["parts_mismatch", expect.stringContaining(parts.data)]);
    // This machine has seen the copy go further.
    expect((await refusal(recovered({ ...parts, passphrase }))).code).toBe("needs_accept_older");
    await expectSound((await recovered({ ...parts, passphrase, acceptOlder: true })).memory, ALICE, BOB);
  });

  test("also if it was put there later", async () => {
    const home = await original();
    renameSync(home.keyring, `${home.path}.key`);
    await (await tempMemory({ path: home.path })).memory.close();
    const moved = join(tempDir(), "moved");
    renameSync(home.dir, moved);
    const { memory } = await tempMemory({ path: join(moved, "memory.db") });
    await memory.remember("Goes on");
    await expectSound(memory, ALICE, BOB, "Goes on");
  });

  test("and a store that was moved takes the key part over", async () => {
    const home = await original({ passphrase });
    const moved = { path: copyOf(home), passphrase };
    rmSync(home.path);
    expect(await ACTS.backup((await tempMemory(moved)).memory, home)).toMatchObject({ keys: home.keysTo });
  });
});

describe.for([undefined, "first"])("a recovery, with the passphrase %s,", (passphrase) => {
  test("leaves a living original's key part alone, until that database is renamed", async () => {
    const home = await original({ passphrase });
    const before = belongingsOf(home);
    const { memory } = await recovered({ ...home.parts, passphrase });
    const { code, message } = await refusal(ACTS.backup(memory, home));
    expect([code, message]).toEqual(["output_exists", expect.stringContaining(`key part of ${home.path}`)]);
    await memory.keys.backup(tempDir(), { keysTo: join(tempDir(), "memory.keys") });
    expect(belongingsOf(home)).toEqual(before);

    renameSync(home.path, `${home.path}.old`);
    await expectSound((await recovered({ ...(await ACTS.backup(memory, home)), passphrase })).memory, ALICE, BOB);
  });

  test.for([
    ["gone", (path) => rmSync(dirname(path), { recursive: true })],
    ["ruined", (path) => writeFileSync(path, "no database")],
  ])("takes over the key part of an original that is %s", async ([, lose]) => {
    const home = await original({ passphrase });
    lose(home.path);
    const { memory } = await recovered({ ...home.parts, passphrase });
    expect(await ACTS.backup(memory, home)).toMatchObject({ keys: home.keysTo });
  });
});

test("a recovery beside a living original has a keyring of its own", async () => {
  const home = await original();
  const before = belongingsOf(home);
  const path = join(tempDir(), "memory.db");
  const { warnings } = await recoverMemory({ ...home.parts, path });
  expect(warnings.find((line) => line.includes(home.keyring))).toContain(`${home.path} cannot be read without it`);
  await ACTS.wipe((await tempMemory({ path })).memory);
  expect(belongingsOf(home)).toEqual(before);
  await expectSound((await tempMemory({ path: home.path })).memory, ALICE, BOB);
});
