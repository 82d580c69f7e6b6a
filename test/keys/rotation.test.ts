import {
  chmodSync,
  copyFileSync,
  lstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { custodyOf } from "../../src/store/parts.js";
import { filesUnder, tempDir } from "../support/files.js";
import { everythingReadable, tempMemory, withDatabase } from "../support/memory.js";
import { ALICE, BOB, expectSound, holdingsOfStore, household, mastersIn, refusal, tryEveryKey } from "./support.js";

describe("a rotation", () => {
  test("parts every earlier copy of the keyring and of the database from the present ones", async () => {
    const { memory, path, dir } = await household({ passphrase: "first", segmentSizes: { tail: 2 } });
    const copy = join(tempDir(), "memory.db");
    await withDatabase(path, (database) => database.prepare("VACUUM INTO ?").run(copy));
    const [before, oldKeyring] = [holdingsOfStore(path), readFileSync(`${path}.key`, "utf8")];
    expect(await memory.keys.rekey("second")).toEqual({ protected: true, purged: true, keyPartStale: false });
    const [oldMasters, newMasters] = [
      mastersIn(oldKeyring, "first"),
      mastersIn(readFileSync(`${path}.key`, "utf8"), "second"),
    ];

    expect(tryEveryKey(oldMasters, before)).toContain("quince");
    expect(tryEveryKey(oldMasters, holdingsOfStore(path))).toBe("");
    expect(tryEveryKey(newMasters, before)).toBe("");
    await expectSound(memory, ALICE, BOB);
    expect((await memory.recall("quince"))[0].text).toBe(ALICE[0]);
    const onDisk = Buffer.concat([...filesUnder(dir).values()]);
    expect(before.wrappedKeys.filter(({ wrapped }) => wrapped.some(Boolean) && onDisk.includes(wrapped))).toEqual([]);

    writeFileSync(`${copy}.key`, oldKeyring);
    expect((await refusal(tempMemory({ path, keyring: `${copy}.key`, passphrase: "first" }))).code).toBe(
      "keyring_stale",
    );
    expect((await refusal(tempMemory({ path: copy, keyring: `${path}.key`, passphrase: "second" }))).code).toBe(
      "keyring_stale",
    );
  });

  test("is followed by an open store that has the passphrase, which then writes under the new key", async () => {
    const { memory, path } = await household({ passphrase: "first" });
    const other = await tempMemory({ path, passphrase: "first" });
    const oldMasters = mastersIn(readFileSync(`${path}.key`, "utf8"), "first");
    for (const [index, rotate] of [() => memory.keys.rotate(), () => memory.keys.rekey("first")].entries()) {
      await rotate();
      await other.memory.remember(`Note ${index}`);
    }
    await expectSound(memory, ALICE, BOB, "Note 0", "Note 1");
    expect(tryEveryKey(oldMasters, holdingsOfStore(path))).toBe("");
  });

  test.each([undefined, "first"])("shuts out an open store whose passphrase was %s", async (passphrase) => {
    const { memory, path } = await household({ passphrase });
    const other = (await tempMemory({ path, passphrase })).memory;
    await other.recall("quince");
    await memory.keys.protect("second");
    for (const call of [() => other.remember("Too late"), () => other.recall("quince"), () => other.keys.rotate()]) {
      expect((await refusal(call())).code).toBe("keys_changed");
    }
    await expectSound(memory, ALICE, BOB);
  });

  test("replaces the keyring where a symbolic link points", async () => {
    const { memory, path } = await household();
    const real = join(tempDir(), "real.key");
    renameSync(`${path}.key`, real);
    symlinkSync(real, `${path}.key`);
    await memory.keys.protect("first");
    expect(lstatSync(`${path}.key`).isSymbolicLink()).toBe(true);
    expect(JSON.parse(readFileSync(real, "utf8"))).toHaveProperty("scrypt");
  });

  test("is for the owner of the whole store alone, as is all of memory.keys", async () => {
    const { memory } = await household();
    for (const name of Object.keys(memory.keys)) {
      expect((await refusal(memory.as({ agent: "helper" }).keys[name]())).code).toBe("owner_only");
      expect((await refusal(memory.as({ scope: "work" }).keys[name]())).code).toBe("scope_forbidden");
    }
  });
});

describe("panic", () => {
  test("does nothing without the full phrase", async () => {
    const { memory } = await household();
    for (const phrase of ["", "yes", "forget", undefined])
      expect((await refusal(memory.keys.panic(phrase))).code).toBe("not_confirmed");
    await expectSound(memory, ALICE, BOB);
  });

  test("forgets everything, for an open store too, and says what it could not reach", async () => {
    const { memory, context, path, backup, bob } = await household({ passphrase: "first", segmentSizes: { tail: 2 } });
    await memory.remember("Erin audits", { subject: "erin", scope: "work" });
    await memory.as({ agent: "helper" }).remember("Held: from a web page", { origin: "external" });
    await memory.holds.place({ id: bob[0] });
    await backup();
    const to = tempDir();
    await memory.l3.anchor({ to, publish: "ciphertext" });
    const other = await tempMemory({ path, passphrase: "first" });
    expect(await other.memory.recall("quince")).toHaveLength(1);
    const before = holdingsOfStore(path);

    const result = await memory.keys.panic(" Forget  everything ");
    expect(result).toMatchObject({ records: 6, parties: 3, purged: true, wiped: [] });
    expect(result.unreached.backups).toHaveLength(1);
    expect(result.unreached.anchors).toMatchObject([{ network: "folder", bundles: 1, bodies: 10 }]);
    expect(await other.memory.recall("quince")).toEqual([]);
    expect(await other.memory.get(bob[0])).toBeUndefined();
    expect(await memory.verify()).toMatchObject({ ok: true, erased: 9 });
    const opened =
      tryEveryKey([custodyOf(context.store).keyring.master], before, holdingsOfStore(path)) +
      everythingReadable(context);
    expect(opened).toContain("panic");
    expect(opened).not.toMatch(/alice|bob|erin|quince|web page/i);
    await other.memory.remember("A fresh start");
    await expectSound(memory, "A fresh start");
  });

  test("with wipeLocal removes the store's files and no others, and an open store refuses", async () => {
    const { memory, path, dir, backup } = await household();
    await backup();
    copyFileSync(`${path}.key`, `${path}.key.0123456789ab.tmp`);
    writeFileSync(`${path}.notes`, "mine");
    const other = (await tempMemory({ path })).memory;
    await other.recall("quince");
    expect((await memory.keys.panic("forget everything", { wipeLocal: true })).wiped).toContain(`${path}.key`);
    for (const call of [() => other.remember("Too late"), () => other.recall("quince")]) {
      expect((await refusal(call())).code).toBe("keyring_missing");
    }
    expect(readdirSync(dir)).toEqual(["memory.db.notes"]);
  });
});

describe("doctor", () => {
  const warnings = async (memory) => {
    const { ok, findings } = await memory.keys.doctor();
    const warned = findings.filter(({ level }) => level === "warning");
    expect(ok).toBe(warned.length === 0);
    for (const { mend } of warned) expect(mend).toBeTruthy();
    return warned.map(({ check }) => check);
  };

  test("warns of each fault until it is mended as it says", async () => {
    const { memory, path, backup } = await household();
    const to = tempDir();
    const steps = [
      [() => {}, ["protection"]],
      [() => memory.keys.protect("first"), []],
      [() => chmodSync(`${path}.key`, 0o644), ["file_modes"]],
      [() => chmodSync(`${path}.key`, 0o600), []],
      [backup, []],
      [() => memory.forgetSubject("alice"), ["backup"]],
      [backup, []],
      [() => memory.keys.rotate(), ["backup"]],
      [backup, []],
      [() => memory.l3.anchor({ to }), []],
      [() => memory.remember("Not anchored yet"), ["anchors"]],
      [() => memory.l3.anchor({ to }), []],
      [() => withDatabase(path, (database) => database.exec("DELETE FROM bodies WHERE seq = 5")), ["integrity"]],
    ];
    for (const [index, [step, expected]] of steps.entries()) {
      await step();
      expect([index, await warnings(memory)]).toEqual([index, expected]);
    }
  });

  test("warns of weakening switches, and of a purge that a reader holds up", async () => {
    const { memory, path } = await household({ passphrase: "first", keepSecrets: true });
    const reader = new Database(path);
    reader.exec("BEGIN; SELECT * FROM head");
    expect((await memory.keys.rotate()).purged).toBe(false);
    expect(await warnings(memory)).toEqual(["purge", "switches"]);
    reader.close();
    expect(await warnings((await tempMemory({ path, passphrase: "first" })).memory)).toEqual([]);
  });
});
