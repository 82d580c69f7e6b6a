import {
  chmodSync,
  chownSync,
  copyFileSync,
  mkdirSync,
  readFileSync,
  rmdirSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { recoverMemory } from "../../src/custody/recover.js";
import { openMemory } from "../../src/memory/open.js";
import { logRequest } from "../../src/records/forget/erase.js";
import { FAN_OUT } from "../../src/store/keys/key-tree.js";
import { partsOf } from "../../src/store/parts.js";
import { ALICE, BOB, expectSound, household, recovered, refusal } from "../keys/support.js";
import { tempDir } from "../support/files.js";
import { tempMemory, withDatabase } from "../support/memory.js";
import { expectNoOtherKeys, Remnants } from "./remnants.js";
import { snapshotOf } from "./support.js";

async function shuttingIn(memory) {
  const { asserted, requests } = await memory.governanceReport();
  return {
    ...requests.at(-1).asserted,
    unshut: asserted.unshut,
    erasedOn: requests.at(-1).sealed.erased_at.slice(0, 10),
  };
}

describe("a copy of the database from before an erasure", () => {
  test("does not open with the keyring from after it, and opens with the keyring of its time", async () => {
    const { memory, path } = await household();
    const [alone, whole] = [snapshotOf(path), snapshotOf(path, { withKeyring: true })];
    expect(await memory.forgetSubject("alice")).toMatchObject({ purged: true });
    copyFileSync(`${path}.key`, `${alone}.key`);
    const error = await refusal(openMemory({ path: alone }));
    expect(error).toMatchObject({ code: "keyring_stale", message: expect.stringContaining("memseal recover COPY") });
    await expectSound((await tempMemory({ path: whole })).memory, ALICE, BOB);
  });

  test("is recovered with a later key part, without what was erased", async () => {
    const { memory, path, backup } = await household();
    const data = snapshotOf(path);
    await memory.forgetSubject("alice");
    const { keys } = await backup();
    const back = await recovered({ data, keys, asNew: true, acceptOlder: true });
    expect(back.result.forgotten).toHaveLength(2);
    await expectSound(back.memory, BOB);
  });

  test("of another store is refused as data", async () => {
    const [{ backup }, other] = [await household(), await household()];
    const options = { path: join(tempDir(), "m.db"), data: snapshotOf(other.path), keys: (await backup()).keys };
    expect(await refusal(recoverMemory(options))).toMatchObject({ code: "parts_mismatch" });
  });

  test("that was restored and erased from shuts the copies of the history that it left", async () => {
    const { memory, path, alice, bob } = await household();
    const restored = snapshotOf(path, { withKeyring: true });
    await memory.forget(alice[0]);
    const left = snapshotOf(path);
    await (await tempMemory({ path: restored })).memory.forget(bob[0]);
    copyFileSync(`${restored}.key`, `${left}.key`);
    expect(await refusal(openMemory({ path: left }))).toMatchObject({ code: "keyring_stale" });
  });
});

describe("a keyring that was saved", () => {
  test("opens the store after erasures, and is brought up to date, until a rekey", async () => {
    const { memory, path, alice } = await household({ passphrase: "one" });
    const saved = readFileSync(`${path}.key`);
    for (const id of alice) await memory.forget(id);
    await memory.close();
    writeFileSync(`${path}.key`, saved);
    const again = await tempMemory({ path, passphrase: "one" });
    await expectSound(again.memory, BOB);
    expect(readFileSync(`${path}.key`)).not.toEqual(saved);
    expect(await again.memory.keys.status()).toMatchObject({ erasedUnshut: 0 });
    await again.memory.keys.rotate();
    await again.memory.close();
    writeFileSync(`${path}.key`, saved);
    expect(await refusal(openMemory({ path, passphrase: "one" }))).toMatchObject({ code: "keyring_stale" });
  });

  test("by a recovery follows the recovered store's erasures", async () => {
    const { memory, alice, backup } = await household();
    await memory.forget(alice[0]);
    const back = await recovered(await backup());
    const saved = readFileSync(back.result.keyring);
    await back.memory.forget(alice[1]);
    await back.memory.close();
    writeFileSync(back.result.keyring, saved);
    await expectSound((await tempMemory({ path: back.path })).memory, BOB);
  });
});

test("another process follows each erasure without the keyring, and writes under the new keys", async () => {
  const { memory, path, alice } = await household({ passphrase: "one" });
  const other = (await tempMemory({ path, passphrase: "one" })).memory;
  await expectSound(other, ALICE, BOB);
  await memory.forget(alice[0]);
  const keyring = readFileSync(`${path}.key`);
  writeFileSync(`${path}.key`, "unreadable");
  await other.remember("Carol rows");
  writeFileSync(`${path}.key`, keyring);
  expect(await other.forget(alice[1])).toMatchObject({ purged: true });
  await expectSound(memory, BOB, ["Carol rows"]);
});

test("an erasure that cannot replace the keyring commits, is not purged, and says so everywhere", async () => {
  const { memory, path } = await household();
  // A leftover that cannot be removed stops the replacement for root too.
  const obstacle = `${path}.key.0123456789ab.tmp`;
  mkdirSync(obstacle);
  const result = await memory.forgetSubject("alice", { requestId: "R-1" });
  expect(result).toMatchObject({
    erased: [expect.any(String), expect.any(String)],
    purged: false,
    waitsFor: "keyring",
  });
  await memory.close();

  const behind = (await tempMemory({ path })).memory;
  await expectSound(behind, BOB);
  expect((await behind.governanceReport()).requests[0].asserted.rotated_since).toBe(false);
  expect(await shuttingIn(behind)).toMatchObject({ shut_on: null, unshut: { waits_for: "keyring", not_before: null } });
  const finding = async (of) => (await of.keys.doctor()).findings.find(({ check }) => check === "rotation");
  expect(await finding(behind)).toMatchObject({ level: "warning", mend: expect.stringContaining("keyring's folder") });
  await behind.close();

  rmdirSync(obstacle);
  const mended = (await tempMemory({ path })).memory;
  expect(await finding(mended)).toMatchObject({ level: "ok" });
  expect((await mended.erasureCertificate("R-1")).requests[0].asserted.rotated_since).toBe(true);
  const { erasedOn, ...shutting } = await shuttingIn(mended);
  expect(shutting).toMatchObject({ shut_on: erasedOn, shredded_on: null, older_keyring: true, unshut: null });
});

test.runIf(process.platform !== "win32")(
  "a keyring that is replaced keeps its mode and, under root, its owner",
  async () => {
    const { memory, path, alice } = await household();
    const file = `${path}.key`;
    chmodSync(file, 0o640);
    if (process.getuid() === 0) chownSync(file, 4321, 8765);
    const { uid, gid, mode, ino } = statSync(file);
    expect(await memory.forget(alice[0])).toMatchObject({ purged: true });
    expect(statSync(file).ino).not.toBe(ino);
    await memory.keys.rotate();
    expect(statSync(file)).toMatchObject({ uid, gid, mode });
  },
);

test("an erasure rewraps only the buckets on its paths, at every level of the tree", { tags: "slow" }, async () => {
  const { memory, path } = await tempMemory();
  const written = await memory.rememberMany(
    Array.from({ length: 3 * FAN_OUT ** 2 }, (_, n) => ({ text: `note ${n}` })),
  );
  const rows = (table) => withDatabase(path, (db) => db.prepare(`SELECT hex(wrapped) FROM ${table}`).pluck().all());
  const before = new Set([...rows("slots"), ...rows("buckets")]);
  await memory.forget(written[5].id);
  const changed = (table) => rows(table).filter((row) => !before.has(row)).length;
  expect(changed("slots")).toBeLessThan(4 * FAN_OUT);
  expect(changed("buckets")).toBeLessThan(2 * FAN_OUT);
  expect((await memory.verify()).problems).toEqual([]);
});

describe("damage to the key tree", () => {
  test.each(["buckets", "spare_buckets"])("costs nothing while the other copy than %s stands", async (table) => {
    const { memory, path } = await household();
    withDatabase(path, (db) => db.exec(`UPDATE ${table} SET wrapped = randomblob(60)`));
    expect((await memory.list()).records).toHaveLength(4);
    expect((await memory.verify()).problems.map(({ code }) => code)).toEqual(["key_tree_damaged"]);
    await memory.repair();
    await expectSound(memory, ALICE, BOB);
  });

  test("that hides a key from its erasure gets every bucket renewed", async () => {
    const { memory, context, path, alice } = await household();
    await memory.rememberMany(Array.from({ length: 2 * FAN_OUT }, (_, n) => ({ text: `note ${n}` })));
    const remnants = new Remnants();
    remnants.watch(context);
    const hide = "UPDATE slots SET wrapped = zeroblob(60) WHERE slot = (SELECT slot FROM bodies WHERE owner = ?)";
    withDatabase(path, (db) => db.prepare(hide).run(alice[1]));
    expect(await memory.forget(alice[1])).toMatchObject({ erased: [alice[1]], purged: true });
    await expectNoOtherKeys(remnants, context);
  });
});

test("an erasure that took no step, as those of release 1, is not called purged until the master key changes", async () => {
  const { memory, context, alice } = await household();
  await context.store.write((store) => {
    store.erase(store.catalog.seqOf(alice[0]), logRequest(store, { selector: "ids" }));
    partsOf(store).firstErasure = undefined;
  });
  expect(await memory.keys.status()).toMatchObject({ erasedUnshut: 1 });
  expect(await memory.forget(alice[0])).toMatchObject({ matched: false, purged: false, waitsFor: "rotation" });
  expect(await shuttingIn(memory)).toMatchObject({ shut_on: null, unshut: { waits_for: "rotation" } });
  await memory.keys.rotate();
  expect(await memory.forget(alice[0])).toMatchObject({ purged: true });
});
