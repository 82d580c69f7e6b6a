// @module-tag slow
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ed25519Signer } from "../../keys/signer.js";
import { attest, combineShares, generateSourceKey, openMemory, recoverMemory } from "../../src/index.js";
import { endorsed, successionStatement } from "../../src/store/keys/statements.js";
import { copyOf, fill, memosOn, newStore, on, sizeOf, verdictOn } from "../anchor/support.js";
import { refusal, texts } from "../keys/support.js";
import { filesUnder, tempDir } from "../support/files.js";
import { localnet } from "../support/localnet.js";
import { withDatabase } from "../support/memory.js";
import { newState, put } from "../verify/monitor/support.js";
import { sha, TestLog } from "../verify/writer.js";

const fresh = (name) => join(tempDir(), name);
const codeOf = async (promise) => (await refusal(promise)).code;
const findingOf = async ({ keys }) => (await keys.doctor()).findings.find(({ check }) => check === "successor");
const statementsIn = (folder) => readdirSync(folder).filter((name) => name.endsWith(".succession"));

async function opened(options) {
  const memory = await openMemory({ create: false, ...options });
  onTestFinished(() => memory.close());
  return memory;
}

async function committed(options = {}) {
  const store = await newStore(options);
  const { file: successorKey } = await store.memory.keys.makeSuccessorKey(fresh("successor.key"));
  return { ...store, successorKey };
}

test("the new store has all that the old one held, under new keys, and the old one takes no more", async () => {
  const { memory, path, passphrase, ids, successorKey } = await committed({ protect: true });
  await memory.remember("Ann keeps bees", { subject: "ann", source: "rumour" });
  await memory.remember("Bob plays the oboe", { subject: "bob" });
  await memory.forgetSubject("bob");
  await memory.holds.place({ id: ids[0], matter: "a claim" });
  await memory.trust.slash({ source: "rumour" });
  const sourceKey = ed25519Signer(sha("lab")).publicKey.toString("hex");
  await memory.sourceKeys.add("lab", sourceKey);
  const { shares } = await memory.keys.split({ shares: 2, threshold: 2 });
  const stateOf = async (one) => [await one.list({ limit: 100 }), await one.sourceKeys.list(), await one.holds.list()];
  const [before, size, to] = [await stateOf(memory), await sizeOf(memory), fresh("new.db")];

  const newPassphrase = "a passphrase that the thief never saw";
  const result = await memory.keys.succeed({ successorKey, to, newPassphrase });
  expect(result).toMatchObject({ succeeds: memory.verifierKey, lastGoodSize: size, endorsed: true });
  expect(result.warnings.join()).toContain("The legacy shares do not open the new store");
  expect(await codeOf(openMemory({ path: to, passphrase }))).toBe("wrong_passphrase");
  expect(await refusal(combineShares({ path: to, shares, newPassphrase }))).toBeInstanceOf(Error);
  const next = await opened({ path: to, passphrase: newPassphrase });
  expect([next.verifierKey, await stateOf(next), (await next.verify()).ok]).toEqual([result.verifierKey, before, true]);
  expect(next.verifierKey).not.toBe(memory.verifierKey);
  expect((await next.keys.doctor()).findings.find(({ check }) => check === "backup").level).not.toBe("ok");

  const again = await opened({ path, keyring: `${path}.key`, passphrase });
  for (const attempt of [
    () => memory.remember("Too late"),
    () => again.forget(ids[1]),
    () => again.l3.anchor({ to: tempDir() }),
    () => again.l3.tiles(tempDir()),
    () => again.keys.rotate(),
    () => again.keys.succeed({ successorKey, to: fresh("rival.db") }),
  ]) {
    const { code, message } = await refusal(attempt());
    expect([code, message]).toEqual(["store_succeeded", expect.stringContaining(next.verifierKey)]);
  }
  expect([await stateOf(again), await sizeOf(again), (await again.verify()).ok]).toEqual([before, size, true]);
  expect((await again.recall("parcel")).length).toBeGreaterThan(0);
  expect((await again.keys.succeed({ successorKey, to })).statement).toBe(result.statement);
  await again.keys.panic("forget everything");
  expect(await texts(again)).toEqual([]);
});

test("nothing that is erased later is called purged or shut while an earlier store's keyring is there", async () => {
  const { memory, path, ids } = await newStore();
  await memory.forget(ids[0], { requestId: "before" });
  const newKeyring = fresh("2.key");
  const second = await memory.keys.succeed({ to: fresh("2.db"), newKeyring });
  expect(second.warnings.join()).toContain(`${path}.key`);
  const next = await opened({ path: second.path, keyring: newKeyring });
  const third = await opened({ path: (await next.keys.succeed({ to: fresh("3.db") })).path });
  const isShut = async (id) => (await third.erasureCertificate(id)).requests[0].asserted.rotated_since;
  expect(await third.forget(ids[1], { requestId: "after" })).toMatchObject({ purged: false, waitsFor: "removal" });
  expect(await memory.get(ids[1])).toBeDefined();
  for (const file of [`${path}.key`, newKeyring]) {
    expect([await isShut("before"), await isShut("after")]).toEqual([true, false]);
    expect((await third.keys.doctor()).findings.map(({ mend }) => mend)).toContain(`Delete ${file}.`);
    rmSync(file);
  }
  // Another store that is made in the old one's place is not to be deleted.
  await opened({ path: fresh("other.db"), keyring: newKeyring, create: true });
  expect(await isShut("after")).toBe(true);
  expect((await third.forget((await third.remember("Later")).id)).purged).toBe(true);
});

test("a third party follows two successions on the localnet from the first key, past a thief with the store", async () => {
  const [net, store] = [await localnet(), await committed()];
  await store.l3.anchor(on(net));
  const stolen = await copyOf(store);
  const report = JSON.stringify(await store.memory.governanceReport());
  await fill(store.memory, 1);
  await fill(stolen.memory, 4);
  await stolen.l3.anchor(on(net));
  expect(await codeOf(stolen.memory.keys.makeSuccessorKey(fresh("his.key")))).toBe("successor_exists");
  expect(await codeOf(stolen.memory.keys.succeed({ to: fresh("his.db") }))).toBe("successor_key_needed");

  const second = await opened({
    path: (await store.memory.keys.succeed({ successorKey: store.successorKey, to: fresh("2.db") })).path,
  });
  const { file } = await second.keys.makeSuccessorKey(fresh("second.key"));
  const { file: replaced } = await second.keys.makeSuccessorKey(fresh("third.key"), { replace: file });
  for (let run = 0; run < 2; run++) await second.l3.anchor(on(net));
  expect(memosOn(net).filter((memo) => memo.startsWith("memseal-succession/1;"))).toHaveLength(2);
  for (const successorKey of [store.successorKey, file]) {
    expect(await codeOf(second.keys.succeed({ successorKey, to: fresh("3.db") }))).toBe("wrong_successor_key");
  }
  const third = await opened({ path: (await second.keys.succeed({ successorKey: replaced, to: fresh("3.db") })).path });
  await third.l3.anchor(on(net));

  const folder = tempDir();
  const files = {
    old: report,
    his: JSON.stringify(await stolen.memory.governanceReport()),
    new: JSON.stringify(await third.governanceReport()),
  };
  for (const [name, text] of Object.entries(files)) put(folder, `${name}.json`, text);
  const verdict = await verdictOn(net, store.key, "--follow");
  expect([verdict.exit, verdict.verifier_key]).toEqual([0, third.verifierKey]);
  expect(verdict.successions.map(({ set_aside }) => set_aside.anchors)).toEqual([1, 0]);
  const { anchored, repeated } = verdict.successions[1].entries;
  expect([anchored > 1, repeated]).toEqual([true, anchored]);
  const ofFiles = await verdictOn(
    net,
    store.key,
    "--follow",
    ...Object.keys(files).flatMap((name) => ["--file", join(folder, `${name}.json`)]),
  );
  expect(ofFiles.files.map(({ problems }) => problems[0]?.code)).toEqual([
    undefined,
    "signed_after_succession",
    undefined,
  ]);
});

test("the longest succession fits in a transaction", async () => {
  const [net, store] = [await localnet(), await committed()];
  for (const place of [on(net), ...Array.from({ length: 4 }, () => ({ to: tempDir() }))]) {
    await store.l3.anchor(place);
    await fill(store.memory, 1);
  }
  const { path, statement } = await store.memory.keys.succeed({
    successorKey: store.successorKey,
    to: fresh("new.db"),
  });
  await (await opened({ path })).l3.anchor(on(net));
  const { wire } = net.chain.landed.find(({ memos, err }) => memos[0] === statement && err === null);
  const head = { size: Number.MAX_SAFE_INTEGER, root: "ab".repeat(32) };
  const [key, signer] = [new TestLog().key.padEnd(106, "x"), ed25519Signer(sha("any"))];
  const longest = endorsed(
    successionStatement({ old: key, next: key, lastGood: head, anchored: [head, head, head] }, signer),
    signer,
  );
  expect([statement.match(/\d+:/g).length, statement.includes(" ")]).toEqual([4, false]);
  expect(wire.length - statement.length + longest.length).toBeLessThanOrEqual(1232);
  expect((await verdictOn(net, store.key, "--follow")).successions[0].set_aside.anchors).toBe(0);
});

test("the file goes to the new folder and tiles, and to the old ones once they can be reached", async () => {
  const [store, old, away, site, state, tileState] = [
    await committed(),
    tempDir(),
    fresh("disk"),
    tempDir(),
    newState(),
    newState(),
  ];
  for (const to of [old, away]) await store.l3.anchor({ to });
  await store.l3.tiles(site);
  await verdictOn(old, store.key, "--state", state);
  await verdictOn(site, store.key, "--state", tileState);
  renameSync(away, `${away}.unmounted`);
  mkdirSync(away);
  const { path, warnings } = await store.memory.keys.succeed({ successorKey: store.successorKey, to: fresh("new.db") });
  expect([statementsIn(old).length, readdirSync(away), warnings[0]]).toEqual([1, [], expect.stringContaining(away)]);
  expect((await verdictOn(old, store.key, "--state", state)).codes).toEqual(["succeeded"]);
  expect((await verdictOn(site, store.key, "--state", tileState)).codes).toEqual(["succeeded"]);

  renameSync(`${away}.unmounted`, away);
  const [next, folder, newSite] = [await opened({ path }), tempDir(), tempDir()];
  await next.l3.anchor({ to: folder });
  await next.l3.tiles(newSite);
  expect([statementsIn(folder), statementsIn(away)]).toEqual([statementsIn(old), statementsIn(old)]);
  expect((await verdictOn(folder, store.key, "--follow", "--state", state)).verifier_key).toBe(next.verifierKey);
  const ofTiles = await verdictOn(site, store.key, "--from", newSite, "--follow", "--state", tileState);
  expect(ofTiles.verifier_key).toBe(next.verifierKey);
});

test("a recovery succeeds with the key, and vouches for nothing that was anchored after its backup", async () => {
  const [net, store, keys] = [await localnet(), await committed(), fresh("keys")];
  await store.l3.anchor(on(net));
  const { data } = await store.memory.keys.backup(tempDir(), { keysTo: keys });
  const size = await sizeOf(store.memory);
  const stolen = await copyOf(store);
  await stolen.memory.forget(store.ids[0]);
  await stolen.l3.anchor(on(net));
  const options = { data, keys, pin: false, successorKey: store.successorKey };
  expect(await codeOf(recoverMemory({ ...options, path: fresh("a.db") }))).toBe("invalid_input");
  const withHis = await recoverMemory({ ...options, path: fresh("a.db"), asNew: true });
  expect([withHis.records, withHis.succession.lastGoodSize]).toEqual([2, size]);
  expect(withHis.warnings.join()).toContain("may be a thief's");
  const { path, records } = await recoverMemory({ ...options, path: fresh("b.db"), asNew: true, withoutAnchors: true });
  const next = await opened({ path });
  await next.l3.anchor(on(net));
  const { verifier_key: key, successions } = await verdictOn(net, store.key, "--follow");
  expect([records, key, successions[0].set_aside.anchors]).toEqual([3, next.verifierKey, 1]);
  // The owner never anchored the backup's own event.
  expect(successions[0].entries).toEqual({ anchored: size - 1, repeated: size - 1 });
});

test("a recovery without the key says so, is not followed, and can be endorsed after a backup of its own", async () => {
  const [net, store, keys, old] = [await localnet(), await committed(), fresh("keys"), tempDir()];
  for (const place of [on(net), { to: old }]) await store.l3.anchor(place);
  const { data } = await store.memory.keys.backup(tempDir(), { keysTo: keys });
  const recovery = await recoverMemory({ data, keys, path: fresh("new.db"), asNew: true, pin: false });
  expect([recovery.succession.endorsed, recovery.warnings.join()]).toEqual([
    false,
    expect.stringContaining("--endorse"),
  ]);
  const first = await opened({ path: recovery.path });
  await first.l3.anchor(on(net));
  expect([(await verdictOn(net, store.key, "--follow")).codes, statementsIn(old)]).toEqual([
    ["succession_unproven"],
    [],
  ]);

  const parts = await first.keys.backup(tempDir(), { keysTo: fresh("keys") });
  const next = await opened({
    path: (await recoverMemory({ data: parts.data, keys: parts.keys, path: fresh("c.db"), pin: false })).path,
  });
  expect(await codeOf(next.keys.endorse((await committed()).successorKey))).toBe("wrong_successor_key");
  expect(await codeOf(store.memory.keys.endorse(store.successorKey))).toBe("nothing_to_endorse");
  await next.keys.endorse(store.successorKey);
  await next.l3.anchor(on(net));
  expect((await verdictOn(net, store.key, "--follow")).verifier_key).toBe(next.verifierKey);
  await first.keys.endorse(store.successorKey);
  expect(statementsIn(old)).toHaveLength(1);
});

test("under a key provider the new store has an epoch of its own", async () => {
  const [keyProvider, path, to] = [`file:${tempDir()}`, fresh("old.db"), fresh("new.db")];
  const memory = await opened({ path, keyProvider, create: true });
  await fill(memory, 2);
  const { file: successorKey } = await memory.keys.makeSuccessorKey(fresh("key"));
  await memory.keys.succeed({ successorKey, to });
  const next = await opened({ path: to, keyProvider });
  const epochOf = (file) =>
    withDatabase(
      file,
      (db) =>
        JSON.parse(Object.values(db.prepare("SELECT * FROM keyring").get()).find((value) => typeof value === "string"))
          .epoch.id,
    );
  expect(epochOf(to).slice(0, 16)).not.toBe(epochOf(path).slice(0, 16));
  expect(await codeOf(next.keys.shred({ keepDays: 0 }))).toBe("adopt_needed");
  expect(await texts(next)).toEqual(await texts(memory));
  await next.keys.shred({ keepDays: 0, adopt: true });
  expect(await refusal(openMemory({ path, keyProvider }))).toBeInstanceOf(Error);
  expect(await texts(await opened({ path: to, keyProvider }))).toHaveLength(2);
});

test("a succession that fails leaves the old store as it was", async () => {
  const { memory, path, successorKey } = await committed();
  const to = fresh("new.db");
  expect(await codeOf(memory.keys.succeed({ successorKey, to: path }))).toBe("output_exists");
  withDatabase(path, (db) => db.exec("UPDATE bodies SET data = randomblob(99) WHERE seq = 1"));
  expect(await codeOf(memory.keys.succeed({ successorKey, to }))).toBe("store_damaged");
  expect(existsSync(to)).toBe(false);
  await memory.remember("It goes on");
});

test("the successor key is in no file but its own, which is read as people save it", async () => {
  const { memory, path, successorKey } = await committed();
  const text = readFileSync(successorKey, "utf8");
  const seed = Buffer.from(JSON.parse(text).private_key, "hex");
  const secrets = [seed, ed25519Signer(seed).publicKey].flatMap((key) => [key, key.toString("hex")]);
  for (const [, bytes] of filesUnder(join(path, "..")))
    expect(secrets.some((secret) => bytes.includes(secret))).toBe(false);
  expect(statSync(successorKey).mode & 0o777).toBe(0o600);
  expect(await codeOf(memory.keys.makeSuccessorKey(successorKey, { replace: successorKey }))).toBe("output_exists");
  expect(await codeOf(memory.keys.makeSuccessorKey(fresh("key"), { replace: `${path}.key` }))).toBe(
    "not_a_successor_key",
  );
  let present = successorKey;
  for (const encoding of ["utf8", "utf16le"]) {
    writeFileSync(present, `\ufeff${readFileSync(present, "utf8").replaceAll("\n", "\r\n")}`, encoding);
    present = (await memory.keys.makeSuccessorKey(fresh("key"), { replace: present })).file;
  }
  withDatabase(path, (db) => db.exec("DELETE FROM bodies WHERE seq = (SELECT max(seq) FROM bodies)"));
  expect((await memory.verify()).ok).toBe(false);
});

test("doctor says when there is no commitment, or it is not anchored as receipts", async () => {
  const [{ memory, l3 }, to] = [await newStore(), tempDir()];
  expect(await findingOf(memory)).toMatchObject({
    level: "note",
    message: expect.stringContaining("no successor key"),
  });
  await memory.keys.makeSuccessorKey(fresh("key"));
  expect((await findingOf(memory)).level).toBe("warning");
  await l3.anchor({ to, publish: "checkpoint" });
  expect(await findingOf(memory)).toMatchObject({ level: "warning", message: expect.stringContaining(to) });
  await l3.anchor({ to, publish: "receipts" });
  expect((await findingOf(memory)).level).toBe("ok");
});

test("what a source attested for the old log counts in the new one, for a reader who follows", async () => {
  const [{ memory, l3, key, successorKey }, old, folder, state] = [await committed(), tempDir(), tempDir(), newState()];
  const { publicKey, privateKey } = await generateSourceKey();
  await memory.sourceKeys.add("lab", publicKey);
  const [text, source] = ["The dose is 5 mg", "lab"];
  const attestation = await attest(privateKey, { text, source, store: key });
  const { id } = await memory.remember(text, { source, attestation });
  await l3.anchor({ to: old });
  await verdictOn(old, key, "--state", state);
  const next = await opened({ path: (await memory.keys.succeed({ successorKey, to: fresh("new.db") })).path });
  const file = fresh("disclosure.json");
  writeFileSync(file, JSON.stringify(await next.prove(id)));
  await next.l3.anchor({ to: folder });
  const flags = ["--file", file, "--source-key", publicKey];
  expect((await verdictOn(folder, next.verifierKey, ...flags)).codes).toEqual(["attestation_other_store"]);
  expect((await verdictOn(folder, key, "--follow", "--state", state, ...flags)).codes).toEqual([]);
});
