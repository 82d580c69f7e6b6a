import { copyFileSync, existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { combineShares } from "../../src/custody/combine.js";
import { recoverMemory } from "../../src/custody/recover.js";
import { openMemory } from "../../src/memory/open.js";
import { ALICE, BOB, expectSound, household, refusal } from "../keys/support.js";
import { tempDir } from "../support/files.js";
import { tempMemory, withDatabase } from "../support/memory.js";
import { ownProvider, snapshotOf, storeUnder } from "./support.js";

async function householdUnder(keyProvider = ownProvider()) {
  const store = await storeUnder(keyProvider);
  for (const [subject, texts] of Object.entries({ alice: ALICE, bob: BOB })) {
    await store.memory.rememberMany(texts.map((text) => ({ text, subject })));
  }
  const away = tempDir();
  const backup = (name = "keys") => store.memory.keys.backup(join(away, "data"), { keysTo: join(away, name) });
  return { ...store, keyProvider, backup };
}

const codeOf = async (promise) => (await refusal(promise)).code;
const reasons = ({ kept }) => kept.map(({ why }) => why);
const finding = async (memory, name) => (await memory.keys.doctor()).findings.find(({ check }) => check === name);

async function recoveredUnder(keyProvider, { data, keys }, options = {}) {
  const path = join(tempDir(), "memory.db");
  const result = await recoverMemory({ path, keyProvider, data, keys, ...options });
  return { result, path };
}

describe("a store under a provider", () => {
  test("has no keyring file, asks the provider once, and opens with nothing else", async () => {
    const { memory, path, keyProvider } = await householdUnder();
    await memory.close();
    expect(readdirSync(dirname(path))).toEqual(["memory.db"]);
    keyProvider.calls.length = 0;
    const again = (await storeUnder(keyProvider, { path, strict: true })).memory;
    await again.forgetSubject("alice");
    await expectSound(again, BOB);
    expect(keyProvider.calls).toEqual(["unwrap"]);

    expect(await codeOf(openMemory({ path }))).toBe("key_provider_required");
    expect(await codeOf(openMemory({ path, passphrase: "one" }))).toBe("key_provider_required");
    expect(await codeOf(openMemory({ path, keyProvider: ownProvider() }))).toBe("epoch_missing");
    expect(await codeOf(openMemory({ path, keyProvider, passphrase: "one" }))).toBe("bad_key_provider");
    expect(await codeOf(openMemory({ path, keyProvider: {} }))).toBe("bad_key_provider");
    expect(await codeOf(openMemory({ path: (await household()).path, keyProvider }))).toBe("key_provider_unused");
  });

  test("keeps a snapshot restorable for its days, by the provider's clock, and then shuts it", async () => {
    const { memory, path, keyProvider } = await householdUnder();
    const snapshot = snapshotOf(path);
    expect(await memory.forgetSubject("alice", { requestId: "R-1" })).toMatchObject({
      purged: false,
      waitsFor: "shred",
    });
    expect(await finding(memory, "rotation")).toMatchObject({ level: "warning" });
    expect(await codeOf(memory.keys.shred())).toBe("keep_days_needed");
    const first = await memory.keys.shred({ keepDays: 7 });
    expect(first).toMatchObject({ destroyed: [], kept: [{ why: "keep_days", until: "2026-01-08T00:00:00.000Z" }] });
    expect(await finding(memory, "rotation")).toMatchObject({ level: "note" });
    expect((await memory.erasureCertificate("R-1")).asserted.unshut).toEqual({
      waits_for: "shred",
      not_before: "2026-01-08",
    });
    await expectSound((await storeUnder(keyProvider, { path: snapshot })).memory, ALICE, BOB);

    keyProvider.clock.advanceDays(7);
    expect(await memory.keys.shred()).toMatchObject({ keepDays: 7, destroyed: [first.kept[0].id], purged: true });
    expect(await codeOf(openMemory({ path: snapshot, keyProvider }))).toBe("epoch_missing");
    const { asserted, requests } = await memory.governanceReport();
    const today = asserted.generated_at.slice(0, 10);
    expect(requests[0].asserted).toMatchObject({
      rotated_since: true,
      shut_on: today,
      shredded_on: today,
      older_keyring: false,
    });
    expect(asserted.unshut).toBeNull();
    expect(await finding(memory, "rotation")).toMatchObject({ level: "ok" });
    await expectSound(memory, BOB);
  });

  test("counts a delayed deletion only once it is done", async () => {
    const { memory, keyProvider } = await householdUnder(ownProvider({ delayDays: 7 }));
    await memory.forgetSubject("alice");
    const asked = await memory.keys.shred({ keepDays: 0 });
    expect(asked).toMatchObject({ destroyed: [], kept: [{ why: "provider_delay" }], purged: false });
    keyProvider.clock.advanceDays(7);
    expect(await memory.keys.shred()).toMatchObject({ destroyed: [asked.kept[0].id], purged: true });
  });

  test("is followed by another process through a shred, in its reads, writes and exports", async () => {
    const { memory, path, keyProvider } = await householdUnder();
    const other = (await storeUnder(keyProvider, { path })).memory;
    const calls = [
      () => other.recall("oboe"),
      () => other.list(),
      () => other.remember("Carol rows"),
      () => other.atomically((transaction) => transaction.list(), { readOnly: true }),
      () => other.keys.status(),
      () => other.forgetSubject("alice"),
      () => other.imports.records().next(),
      () => other.keys.shred(),
    ];
    for (const call of calls) {
      await memory.keys.shred({ keepDays: 0 });
      await call();
    }
    await expectSound(memory, BOB, ["Carol rows"]);
  });

  test.each(["list", "create", "unwrap", "destroy"])("loses nothing if the provider fails at %s", async (method) => {
    const { memory, path, keyProvider } = await householdUnder();
    await memory.forgetSubject("alice");
    keyProvider.before = (called) => called === method && Promise.reject(new Error("Too many requests"));
    const error = await refusal(memory.keys.shred({ keepDays: 0 }));
    expect(error).toMatchObject({ code: "key_provider_unavailable", message: expect.stringContaining("Too many") });
    await memory.remember("Carol rows");
    expect((await memory.keys.status()).erasedUnshut).toBeGreaterThan(0);
    keyProvider.before = () => {};
    const again = (await storeUnder(keyProvider, { path })).memory;
    const { epoch, purged } = await again.keys.shred({ keepDays: 0 });
    expect([purged, [...keyProvider.keys.keys()]]).toEqual([true, [epoch]]);
    await expectSound(again, BOB, ["Carol rows"]);
  });

  test("shares a provider with another, and destroys none of its keys", async () => {
    const { memory, keyProvider } = await householdUnder();
    const neighbour = await householdUnder(keyProvider);
    await neighbour.memory.close();
    await memory.keys.shred({ keepDays: 0 });
    await expectSound((await storeUnder(keyProvider, { path: neighbour.path })).memory, ALICE, BOB);
  });

  test("refuses to shred, and calls nothing shut, once an event of its epochs does not open", async () => {
    const { memory, path } = await householdUnder();
    withDatabase(path, (db) => db.exec("UPDATE bodies SET data = randomblob(99) WHERE seq = 1"));
    expect(await codeOf(memory.keys.shred({ keepDays: 0 }))).toMatch(/_damaged$/);
    expect((await memory.verify()).problems).toMatchObject([{ code: "body_edited", seq: 1 }]);
  });

  test("says after a panic which keys still open its copies", async () => {
    const { memory, keyProvider } = await householdUnder();
    const { purged, unreached } = await memory.keys.panic("forget everything");
    expect([purged, unreached.epochs]).toEqual([false, [...keyProvider.keys.keys()]]);
    expect(await memory.keys.shred({ keepDays: 0 })).toMatchObject({ purged: true });
  });
});

describe("a restored clone destroys nothing of the original's", () => {
  test("at another path", async () => {
    const { path, keyProvider } = await householdUnder();
    const clone = snapshotOf(path);
    const { memory } = await storeUnder(keyProvider, { path: clone });
    expect(await codeOf(memory.keys.shred({ keepDays: 0 }))).toBe("adopt_needed");
    expect(await codeOf(memory.keys.shred({ keepDays: 0, adopt: true }))).toBe("store_elsewhere");
    expect(await codeOf(openMemory({ path: clone, keyProvider, adopt: "moved" }))).toBe("store_elsewhere");
    expect(keyProvider.keys.size).toBe(1);
  });

  test("at the same path, until it is adopted", async () => {
    const { memory, path, keyProvider } = await householdUnder();
    await memory.close();
    renameSync(path, `${path}.original`);
    copyFileSync(`${path}.original`, path);
    const clone = (await storeUnder(keyProvider, { path })).memory;
    const before = [...keyProvider.keys.keys()];
    expect(await codeOf(clone.keys.shred({ keepDays: 0 }))).toBe("adopt_needed");
    expect([...keyProvider.keys.keys()]).toEqual(before);
    expect(await clone.keys.shred({ keepDays: 0, adopt: true })).toMatchObject({ destroyed: before });
    expect((await clone.keys.shred()).destroyed).toHaveLength(1);
  });

  test("in the same file, once the original has begun an epoch that the clone does not know", async () => {
    const { memory, path, keyProvider } = await householdUnder();
    const snapshot = snapshotOf(path);
    const { epoch } = await memory.keys.shred({ keepDays: 9 });
    await memory.close();
    copyFileSync(snapshot, path);
    const clone = (await storeUnder(keyProvider, { path, pin: false })).memory;
    await clone.forgetSubject("alice");
    for (const _ of [1, 2]) expect((await refusal(clone.keys.shred({ keepDays: 0 }))).message).toContain(epoch);
    expect(keyProvider.calls).not.toContain("destroy");
    const adopted = await clone.keys.shred({ adopt: true });
    expect([adopted.purged, [...keyProvider.keys.keys()]]).toEqual([true, [adopted.epoch]]);
  });

  test("as a copy of its own, which the original's shred does not harm either", async () => {
    const { memory, path, keyProvider } = await householdUnder();
    const copy = await storeUnder(keyProvider, { path: snapshotOf(path), adopt: "copy", onNotice: () => {} });
    expect((await copy.memory.keys.shred({ keepDays: 0 })).destroyed).toHaveLength(1);
    expect((await memory.keys.shred({ keepDays: 0 })).destroyed).toHaveLength(1);
    for (const one of [path, copy.path])
      await expectSound((await storeUnder(keyProvider, { path: one })).memory, ALICE, BOB);
  });

  test("as a recovery", async () => {
    const { keyProvider, backup } = await householdUnder();
    const { path, result } = await recoveredUnder(keyProvider, await backup());
    expect(result).toMatchObject({
      protected: true,
      warnings: expect.arrayContaining([expect.stringContaining("--adopt")]),
    });
    const { memory } = await storeUnder(keyProvider, { path });
    await expectSound(memory, ALICE, BOB);
    expect(await codeOf(memory.keys.shred({ keepDays: 0 }))).toBe("adopt_needed");
    expect(reasons(await memory.keys.shred({ keepDays: 0, adopt: true }))).toEqual(["key_part"]);
  });
});

describe("backups under a provider", () => {
  test("the newest key part's epoch is spared until it is replaced or declared gone, and an older one's is not", async () => {
    const { memory, keyProvider, backup } = await householdUnder();
    const older = await backup("older");
    await memory.keys.shred({ keepDays: 0 });
    const newest = await backup();
    expect(newest.needsProvider).toBe(true);
    await memory.forgetSubject("alice");
    const keyPart = (await memory.keys.status()).keyParts.at(-1).seq;
    expect(await memory.keys.shred()).toMatchObject({ kept: [{ why: "key_part", keyPart }], purged: false });
    expect(await codeOf(recoveredUnder(keyProvider, older, { acceptOlder: true }))).toBe("epoch_missing");
    expect(await codeOf(recoveredUnder(undefined, newest))).toBe("key_provider_required");
    expect((await recoveredUnder(keyProvider, newest, { acceptOlder: true })).result.records).toBe(4);
    await memory.keys.declareGone([keyPart]);
    expect(await memory.keys.shred()).toMatchObject({ kept: [], purged: true });
  });

  test("a recovery from older data spares the epoch of the key part that it was made with", async () => {
    const { memory, keyProvider, backup } = await householdUnder();
    const { data } = await backup();
    const { epoch } = await memory.keys.shred({ keepDays: 0 });
    const { keys } = await backup();
    const { path } = await recoveredUnder(keyProvider, { data, keys }, { asNew: true, acceptOlder: true });
    const back = (await storeUnder(keyProvider, { path })).memory;
    expect((await back.keys.shred({ keepDays: 0, adopt: true })).kept).toMatchObject([{ id: epoch, why: "key_part" }]);
  });

  test("a recovery that has a shred only from its anchors spares its key part's epoch, and waits for it", async () => {
    const { memory, keyProvider, backup } = await householdUnder();
    const { data } = await backup();
    const { epoch } = await memory.keys.shred({ keepDays: 0 });
    await memory.forgetSubject("alice");
    const { keys } = await backup();
    const to = tempDir();
    await memory.l3.anchor({ to });
    const { path } = await recoveredUnder(keyProvider, { data, keys }, { anchors: { from: to } });
    const back = (await storeUnder(keyProvider, { path })).memory;
    expect(await back.keys.shred({ keepDays: 0, adopt: true })).toMatchObject({
      kept: [{ id: epoch, why: "key_part" }],
      purged: false,
    });
  });

  test("heirs need the provider as well as their shares", { tags: "slow" }, async () => {
    const { memory, path, keyProvider, backup } = await householdUnder();
    const { shares, sheets, needsProvider } = await memory.keys.split({ shares: 2, threshold: 2, out: tempDir() });
    expect([needsProvider, readFileSync(sheets[0], "utf8")]).toEqual([true, expect.stringContaining("--key-provider")]);
    const [parts, heirs] = [await backup(), { shares, newPassphrase: "heirs" }];
    expect(await codeOf(recoveredUnder(undefined, parts, heirs))).toBe("key_provider_required");
    const back = await recoveredUnder(keyProvider, parts, heirs);
    const inherited = (await tempMemory({ path: back.path, passphrase: "heirs" })).memory;
    expect(await inherited.forgetSubject("alice")).toMatchObject({ purged: false, waitsFor: "shred" });

    await memory.close();
    expect(await codeOf(combineShares({ path, ...heirs }))).toBe("key_provider_required");
    await combineShares({ path, keyProvider, ...heirs });
    await expectSound((await tempMemory({ path, passphrase: "heirs" })).memory, ALICE, BOB);
  });
});

describe("a store moves", () => {
  test("from a passphrase to a provider and back, with its shares", async () => {
    const { memory, path } = await household({ passphrase: "one" });
    const keyProvider = ownProvider();
    const { shares } = await memory.keys.split({ shares: 2, threshold: 2 });
    const other = (await tempMemory({ path, passphrase: "one" })).memory;
    expect(await memory.keys.useProvider(keyProvider)).toMatchObject({ protected: true, purged: true });
    expect(existsSync(`${path}.key`)).toBe(false);
    expect(await refusal(other.list())).toMatchObject({
      code: "keys_changed",
      message: expect.stringContaining("provider"),
    });
    await expectSound((await storeUnder(keyProvider, { path })).memory, ALICE, BOB);

    await memory.keys.rekey("two");
    expect(await codeOf(openMemory({ path, keyProvider }))).toBe("key_provider_unused");
    expect(await memory.forgetSubject("alice")).toMatchObject({ purged: false, waitsFor: "shred" });
    expect(await codeOf(memory.keys.shred({ keepDays: 0 }))).toBe("no_key_provider");
    expect(await codeOf(memory.keys.shred({ keepDays: 0, formerProvider: ownProvider() }))).toBe("bad_key_provider");
    expect(await memory.keys.shred({ keepDays: 0, formerProvider: keyProvider })).toMatchObject({ purged: true });
    expect(keyProvider.keys.size).toBe(0);
    expect(await memory.forget((await memory.remember("Carol rows")).id)).toMatchObject({ purged: true });
    await memory.close();
    await combineShares({ path, shares, newPassphrase: "three" });
    await expectSound((await tempMemory({ path, passphrase: "three" })).memory, BOB);
  });

  test("from one provider to another, and is purged only once the first has been shredded too", async () => {
    const { memory, keyProvider: formerProvider } = await householdUnder();
    await memory.keys.useProvider(ownProvider());
    await memory.forgetSubject("alice");
    const half = await memory.keys.shred({ keepDays: 0 });
    expect([reasons(half), half.purged]).toEqual([["former_provider"], false]);
    expect(await memory.keys.shred({ formerProvider })).toMatchObject({ kept: [], purged: true });
    await expectSound(memory, BOB);
  });

  test("nowhere if the provider fails, or a file lies where its keyring would go", async () => {
    const { memory, path } = await household();
    const failing = Object.assign(ownProvider(), { before: () => Promise.reject(new Error("Down")) });
    expect(await codeOf(memory.keys.useProvider(failing))).toBe("key_provider_unavailable");
    const under = await householdUnder();
    copyFileSync(`${path}.key`, `${under.path}.key`);
    expect(await codeOf(under.memory.keys.rekey("one"))).toBe("output_exists");
    for (const one of [memory, under.memory]) await expectSound(one, ALICE, BOB);
  });
});
