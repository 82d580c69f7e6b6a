import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ed25519Signer } from "../../keys/signer.js";
import { attest, generateSourceKey, openMemory, recoverMemory } from "../../src/index.js";
import { exportDocument } from "../../src/migrate/export.js";
import { importFile } from "../../src/migrate/import.js";
import { partsOf } from "../../src/store/parts.js";
import { run } from "../../verify/run.js";
import { l3Verify, memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { everythingReadable, tempMemory, testClock, withDatabase } from "../support/memory.js";

const [old, fresh, stranger] = await Promise.all([1, 2, 3].map(generateSourceKey));

let signatures = 0;
/** What `remember` takes. Each is signed a little later than the last. */
async function signed({ privateKey }, text, { store, corrects, at, ...given } = {}) {
  const fields = { source: "lab", ...given };
  at ??= new Date(Date.UTC(2025, 0, 1) + ++signatures);
  return { text, ...fields, attestation: await attest(privateKey, { text, ...fields, store, corrects, at }) };
}
const write = (memory, { text, ...fields }) => memory.remember(text, fields);
const say = async (memory, ...what) => (await write(memory, await signed(...what))).id;
const codeOf = (call) =>
  call.then(
    () => "accepted",
    ({ code }) => code,
  );
const idsOf = ({ records }) => records.map(({ id }) => id);
const importRows = (memory, rows, options) =>
  importFile(memory, { content: rows.map((row) => JSON.stringify(row)).join("\n") }, options);

function signedByRelease1({ privateKey, publicKey }, text) {
  const message = Buffer.from(`memseal-attest/1\n{"scope":"global","source":"lab","text":"${text}"}`);
  const signature = Buffer.from(ed25519Signer(Buffer.from(privateKey, "hex")).sign(message)).toString("hex");
  return { text, source: "lab", attestation: { key: publicKey, signature } };
}

/** The key `old` attests one record on day 1, and its thief another on day 11, which is dated day 1. */
async function leaked() {
  const clock = testClock();
  const store = await tempMemory({ clock });
  const { memory } = store;
  await memory.sourceKeys.add("lab", old.publicKey);
  const honest = await say(memory, old, "The well water is safe to drink");
  clock.advanceDays(10);
  const forged = await say(memory, old, "The river water is safe to drink");
  const derived = (await memory.remember("Fill the tanks from the river", { derivedFrom: [forged] })).id;
  clock.advanceDays(10);
  const revoke = (compromisedSince = "2026-01-05") =>
    memory.sourceKeys.revoke("lab", old.publicKey, { compromisedSince });
  return { ...store, clock, honest, forged, derived, revoke };
}

describe("a source's keys", () => {
  test("hold in every scope, case and width of its name, and in another process", async () => {
    const { memory, path } = await tempMemory();
    const other = (await tempMemory({ path })).memory;
    await other.remember("Before", { source: "lab" });
    await memory.sourceKeys.add("Lab", ` ${old.publicKey.toUpperCase()}\n`);
    for (const fields of [{ source: "lab" }, { source: "ＬＡＢ ", scope: "ward" }]) {
      expect(await codeOf(other.remember("Unsigned", fields))).toBe("attestation_required");
      expect(await codeOf(say(other, stranger, "Signed", fields))).toBe("attestation_unknown_key");
      expect((await other.provenance(await say(other, old, "Signed", fields))).attestation.pinned).toBe(true);
    }
    expect(await other.sourceKeys.list("LAB")).toEqual([
      { source: "Lab", publicKey: old.publicKey, status: "active", addedAt: expect.any(String) },
    ]);
    expect(await codeOf(memory.sourceKeys.add("lab", "00".repeat(32)))).toBe("attestation_weak_key");
    expect(await codeOf(memory.sourceKeys.add("lab", "abc"))).toBe("invalid_input");
  });

  test("once revoked are refused for good, even if pinned, and the source must still sign", async () => {
    const { memory, path } = await tempMemory({ sourceKeys: { lab: [old.publicKey] } });
    expect(await codeOf(memory.sourceKeys.revoke("lba", old.publicKey))).toBe("source_key_not_found");
    await memory.sourceKeys.revoke("lab", old.publicKey);
    const size = await memory.checkpoint();
    expect(await memory.sourceKeys.revoke("lab", old.publicKey)).toMatchObject({ status: "revoked", compromised: [] });
    expect(await codeOf(say(memory, old, "Signed", { scope: "ward" }))).toBe("attestation_key_revoked");
    expect(await codeOf(write(memory, signedByRelease1(old, "Signed")))).toBe("attestation_key_revoked");
    for (const options of [{}, { scope: "ward" }])
      expect(await codeOf(memory.sourceKeys.add("LAB", old.publicKey, options))).toBe("source_key_revoked");
    const unpinned = (await tempMemory({ path })).memory;
    expect(await codeOf(unpinned.remember("Unsigned", { source: "lab" }))).toBe("attestation_required");
    expect(await memory.checkpoint()).toBe(size);
  });

  test("do not come to include a stranger's key by its revocation", async () => {
    const { memory } = await tempMemory();
    const id = await say(memory, stranger, "Signed");
    await memory.sourceKeys.add("lab", old.publicKey);
    await memory.sourceKeys.revoke("lab", stranger.publicKey);
    expect((await memory.provenance(id)).attestation.pinned).toBe(false);
  });

  test("of one scope bind no other, and a tenant or an agent cannot see or lift the whole store's", async () => {
    const { memory } = await tempMemory();
    const [ward, global] = [memory.as({ scope: "ward" }), memory.as({ scope: "global" })];
    await ward.sourceKeys.add("nurse", fresh.publicKey);
    await memory.sourceKeys.add("lab", old.publicKey);
    expect(await codeOf(ward.remember("Unsigned", { source: "nurse" }))).toBe("attestation_required");
    await global.remember("Unsigned", { source: "nurse" });
    expect(await ward.sourceKeys.list()).toMatchObject([{ source: "nurse", scope: "ward" }]);
    expect(await global.sourceKeys.list()).toEqual([]);
    expect(await codeOf(memory.as({ agent: "a" }).sourceKeys.list())).toBe("owner_only");

    await say(global, old, "Signed");
    await global.sourceKeys.revoke("lab", old.publicKey);
    await global.forgetSubject("lab");
    await say(ward, old, "Signed", { scope: "ward" });
    expect(await codeOf(ward.remember("Unsigned", { source: "lab" }))).toBe("attestation_required");
    await memory.sourceKeys.revoke("nurse", fresh.publicKey);
    expect(await ward.sourceKeys.list()).toMatchObject([{ status: "revoked" }]);
    await memory.remember("Unsigned", { source: "nurse", scope: "elsewhere" });
  });

  test.each(["logged", "pinned"])("that are %s for every scope get no addition from a tenant", async (how) => {
    const { memory } = await tempMemory(how === "pinned" ? { sourceKeys: { lab: [old.publicKey] } } : {});
    if (how === "logged") await memory.sourceKeys.add("lab", old.publicKey);
    const ward = memory.as({ scope: "ward" });
    expect(await codeOf(ward.sourceKeys.add("LAB", stranger.publicKey))).toBe("scope_forbidden");
    const his = (await tempMemory()).memory.as({ scope: "ward" });
    await his.sourceKeys.add("lab", stranger.publicKey);
    await his.remember("A row to carry the key");
    const { warnings } = await importRows(ward, (await exportDocument(his)).records, { withSourceKeys: true });
    expect(warnings.join()).toContain("left as they are: 1");
    expect(await codeOf(say(ward, stranger, "Signed", { scope: "ward" }))).toBe("attestation_unknown_key");
    await memory.sourceKeys.add("lab", stranger.publicKey, { scope: "ward" });
    await say(ward, stranger, "Signed", { scope: "ward" });
  });

  test("are logged, sealed and verified, outlive the source's last record, and go with its name", async () => {
    const { memory, context } = await tempMemory();
    await memory.sourceKeys.add("lab", old.publicKey);
    await memory.forget(await say(memory, old, "Signed"));
    expect(await memory.sourceKeys.list()).toHaveLength(1);
    expect(everythingReadable(context)).toContain(old.publicKey);
    const entries = context.store.read((store) => Array.from(store.log.storedRows(), ({ json }) => json));
    expect(entries.filter((json) => json.includes('"type":"party"'))).toHaveLength(2);
    expect(entries.join()).not.toMatch(new RegExp(`${old.publicKey}|add_key`));
    expect((await memory.verify()).ok).toBe(true);
    await memory.forgetSubject("lab");
    expect(everythingReadable(context)).not.toContain(old.publicKey);
    await memory.remember("Unsigned", { source: "lab" });
  });

  test("fail safe when their revocation is damaged", async () => {
    const { memory, context, path } = await tempMemory();
    await memory.sourceKeys.add("lab", old.publicKey);
    await memory.sourceKeys.revoke("lab", old.publicKey);
    const seq = partsOf(context.store).catalog.size - 1;
    await memory.close();
    withDatabase(path, (database) => database.prepare("DELETE FROM bodies WHERE seq = ?").run(seq));
    const damaged = (await tempMemory({ path })).memory;
    expect(await codeOf(say(damaged, old, "Signed", { scope: "ward" }))).toBe("record_damaged");
    expect((await damaged.verify()).ok).toBe(false);
    const lenient = (await tempMemory({ path, onDamage() {} })).memory;
    expect(await lenient.sourceKeys.list("lab")).toMatchObject([{ status: "in_doubt" }]);
  });

  test("survive a recovery, and one that cannot read a change leaves them in doubt", { tags: "slow" }, async () => {
    const { memory, dir } = await tempMemory();
    for (const { publicKey } of [old, fresh, stranger]) await memory.sourceKeys.add("lab", publicKey);
    await memory.sourceKeys.revoke("lab", stranger.publicKey);
    const [data, keys, anchors] = ["data", "keys", "anchors"].map((name) => join(dir, name));
    await memory.keys.backup(data, { keysTo: keys });
    await memory.sourceKeys.revoke("lab", old.publicKey);
    await memory.l3.anchor({ to: anchors });
    const path = join(tempDir(), "recovered.db");
    await recoverMemory({ path, data, keys, anchors: { from: anchors }, acceptOlder: true });
    const recovered = (await tempMemory({ path })).memory;
    await recovered.keys.releasePrecautions();
    const statuses = (await recovered.sourceKeys.list()).map(({ status }) => status);
    expect(statuses).toEqual(["in_doubt", "in_doubt", "revoked"]);
    expect(await codeOf(say(recovered, old, "Signed", { scope: "ward" }))).toBe("attestation_key_in_doubt");
    await recovered.sourceKeys.add("lab", fresh.publicKey);
    await say(recovered, fresh, "Signed");
  });
});

describe("a compromised key", () => {
  test("loses its standing from when the log received a record, wherever that is shown", async () => {
    const { memory, honest, forged, revoke } = await leaked();
    await memory.trust.credit([honest, forged], "good");
    expect((await memory.trust.grade(forged)).grade).toBe("verified");
    expect(await revoke()).toMatchObject({ compromisedSince: "2026-01-05T00:00:00.000Z", compromised: [forged] });

    const { records } = await memory.list({ attestedBy: old.publicKey.toUpperCase(), knownAt: "2026-01-15" });
    expect(records.map(({ id, attestationVoid }) => [id, attestationVoid])).toEqual([
      [honest, undefined],
      [forged, "compromised"],
    ]);
    expect(await memory.trust.standing(forged)).toMatchObject({ passes: false, barrier: "compromised" });
    expect((await memory.trust.grade(forged)).grade).toBe("claimed");
    expect((await memory.trust.grade(honest)).grade).toBe("verified");
    expect((await memory.recall("water", { influenceOnly: true })).map(({ id }) => id)).toEqual([honest]);
    expect((await memory.provenance(forged)).attestation).toMatchObject({ valid: false, void: "compromised" });
    expect((await memory.provenance(honest)).attestation).toMatchObject({ valid: true, pinned: true });
    expect((await memory.checkAttribution()).problems).toMatchObject([{ id: forged, code: "attestation_compromised" }]);

    expect((await revoke("2026-01-20")).compromisedSince).toBe("2026-01-05T00:00:00.000Z");
    expect((await revoke("2026-01-01")).compromised).toEqual([honest, forged]);
    expect(await codeOf(revoke("2999-01-01"))).toBe("invalid_input");
    expect((await memory.verify()).ok).toBe(true);
  });

  test("has its records, and all that derives from them, served to no model until the owner reinstates them", async () => {
    const { memory, honest, forged, derived, revoke } = await leaked();
    await revoke();
    await memory.remember("Bathe in the river", { derivedFrom: [derived] });
    for (const caller of [memory, memory.as({ agent: "a" })]) {
      for (const options of [{}, { knownAt: "2026-01-15" }])
        expect((await caller.recall("river water", options)).map(({ id }) => id)).toEqual([honest]);
      expect((await caller.context("river water")).text).not.toContain("river");
    }
    const other = (await tempMemory()).memory;
    await importRows(other, (await exportDocument(memory)).records);
    expect((await other.recall("river water")).map(({ id }) => id)).toEqual([honest]);

    await memory.trust.reinstate({ ids: [forged] });
    await revoke();
    expect((await memory.context("river water")).text).toContain("lab; signed with a compromised key) The river");
    expect(await memory.trust.standing(forged)).toMatchObject({ passes: false, barrier: "compromised" });
    expect((await memory.verify()).problems).toEqual([]);
  });

  test("is no witness from then on, and still one for what came before", async () => {
    const { memory, revoke } = await leaked();
    const claims = [];
    for (const text of ["The well water is safe to drink", "The river water is safe to drink"]) {
      await say(memory, stranger, text, { source: "inspector" });
      claims.push((await memory.remember(text)).id);
    }
    const passes = (options) =>
      Promise.all(claims.map(async (id) => (await memory.trust.standing(id, options)).passes));
    expect(await passes({ attestedOnly: true })).toEqual([true, true]);
    await revoke();
    expect([await passes({ attestedOnly: true }), await passes()]).toEqual([
      [true, false],
      [true, false],
    ]);
  });

  test("has its records retracted with what derives from them, after a dry run", async () => {
    const { memory, honest, forged, derived, revoke } = await leaked();
    const retract = (options) => memory.sourceKeys.retract("lab", old.publicKey, options);
    expect(await codeOf(retract())).toBe("source_key_not_found");
    await revoke();
    expect(await retract({ dryRun: true })).toEqual({ invalidated: [forged, derived], dryRun: true });
    expect(await retract()).toEqual({ invalidated: [forged, derived], dryRun: false });
    expect(idsOf(await memory.list({ status: "active" }))).toEqual([honest]);
    expect((await memory.checkAttribution()).ok).toBe(true);
  });

  test("gets nothing through by approval or by a revert", async () => {
    const { memory, revoke } = await leaked();
    const held = await write(memory.as({ agent: "a" }), { ...(await signed(old, "Held")), origin: "external" });
    await say(memory, old, "The dose is 50 mg", { key: "dose" });
    await memory.remember("The dose is 5 mg", { key: "dose" });
    await revoke();
    expect(await codeOf(memory.review.approve(held.id))).toBe("attestation_compromised");
    expect(await codeOf(memory.revert("dose"))).toBe("earlier_value_invalid");
  });
});

describe("an attestation with a time", () => {
  const dose = (mg, terms) => signed(old, `The dose is ${mg} mg`, { key: "dose", object: `${mg}`, ...terms });

  test("is refused for another store, from the future, and with any of its terms changed or stripped", async () => {
    const [{ memory }, other] = [await tempMemory({ clock: testClock("2020-01-01") }), await tempMemory()];
    const record = await dose(5, { store: memory.verifierKey });
    expect(await codeOf(write(other.memory, record))).toBe("attestation_other_store");
    const changes = [{ store: undefined }, { at: undefined }, { at: undefined, store: undefined }];
    for (const change of [...changes, { at: new Date(0).toJSON() }]) {
      const attestation = { ...record.attestation, ...change };
      expect(await codeOf(write(memory, { ...record, attestation }))).toBe("attestation_invalid");
    }
    expect(await codeOf(write(memory, await dose(5, { at: new Date(Date.now() + 3.6e6) })))).toBe("attestation_future");
    await write(memory, record);
    await write(memory, await dose(6, { at: new Date() }));
  });

  test("can be retried, and cannot roll a fact back, whichever way it comes", async () => {
    const { memory } = await tempMemory();
    const [first, again] = [await dose(5), await dose(5)];
    const { id } = await write(memory, first);
    for (const retry of [first, again]) expect(await write(memory, retry)).toMatchObject({ id, outcome: "duplicate" });
    expect(await codeOf(write(memory, { ...first, validFrom: "2999-01-01" }))).toBe("attestation_replayed");
    const held = await write(memory.as({ agent: "a" }), { ...first, origin: "external", reaffirm: true, session: "s" });
    const current = await write(memory, await dose(10));

    for (const used of [first, again])
      expect(await codeOf(write(memory, { ...used, reaffirm: true }))).toBe("attestation_replayed");
    expect(await codeOf(memory.review.approve(held.id))).toBe("attestation_replayed");
    const asExport = { ...first, reaffirm: true, format: "memseal-export/1", id: "a".repeat(32), status: "active" };
    for (const row of [{ ...first, reaffirm: true }, asExport])
      expect(await importRows(memory, [row])).toMatchObject({ imported: 0, duplicates: 1 });
    expect(idsOf(await memory.list({ status: "active" }))).toEqual([current.id]);

    expect((await memory.get((await memory.revert("dose")).id)).attestation).toBeUndefined();
    expect((await write(memory, { ...(await dose(10)), reaffirm: true })).outcome).toBe("replaced");
  });

  test("is known again behind many later copies of its statement", async () => {
    const { memory } = await tempMemory();
    const first = await dose(5);
    await write(memory, first);
    await write(memory, await dose(10));
    for (let n = 0; n < 20; n++) await say(memory, stranger, first.text, { session: `${n}` });
    expect(await codeOf(write(memory, { ...first, reaffirm: true }))).toBe("attestation_replayed");
  });

  test("attests a correction, and one that names its record corrects no other", async () => {
    const { memory } = await tempMemory();
    await memory.sourceKeys.add("lab", old.publicKey);
    const first = await signed(old, "Type A");
    const [one, another] = [(await write(memory, first)).id, await say(memory, old, "No allergy")];
    const { attestation, ...bound } = await signed(old, "Type O", { corrects: one });
    expect(await codeOf(memory.correct(one, "Type O", { source: "lab" }))).toBe("attestation_required");
    expect(await codeOf(memory.correct(another, "Type O", { attestation }))).toBe("attestation_invalid");
    expect(await codeOf(write(memory, { ...bound, attestation }))).toBe("attestation_invalid");
    const { id } = await memory.correct(one, "Type O", { attestation });
    expect(await memory.get(id)).toMatchObject({ source: "lab", attestation, supersedes: one });
    expect(await codeOf(memory.correct(id, "Type A", { attestation: first.attestation }))).toBe("attestation_replayed");
    await memory.correct(another, "Nuts", { source: "lab", attestation: (await signed(old, "Nuts")).attestation });
    expect(await memory.checkAttribution()).toMatchObject({ ok: true, attested: 4 });
  });
});

describe("an export", () => {
  async function exported() {
    const store = await leaked();
    const { memory } = store;
    await store.revoke();
    await memory.sourceKeys.add("lab", fresh.publicKey);
    const twice = await signed(fresh, "The dose is 5 mg", { key: "dose", store: memory.verifierKey });
    const bound = (await write(memory, twice)).id;
    await write(memory, { ...twice, session: "again" });
    return { ...store, bound, rows: (await exportDocument(memory)).records, to: (await tempMemory()).memory };
  }
  const voidsIn = async (memory) => (await memory.list()).records.map(({ attestationVoid }) => attestationVoid ?? "");

  test("brings keys and standing along when the owner asks", async () => {
    const { memory, rows, to } = await exported();
    expect(await importRows(to, rows, { withSourceKeys: true, batchSize: 2 })).toMatchObject({
      imported: 5,
      warnings: [],
    });
    expect(await to.sourceKeys.list()).toEqual(await memory.sourceKeys.list());
    expect(await voidsIn(to)).toEqual(["", "compromised", "", "", ""]);
    expect((await to.verify()).ok).toBe(true);
  });

  test("unasked, brings its revocations and pins nothing", async () => {
    const { memory, rows, to } = await exported();
    expect((await importRows(to, rows)).warnings).toEqual([expect.stringContaining("--with-source-keys")]);
    expect(await voidsIn(to)).toEqual(["", "compromised", "", "other_store", "other_store"]);
    expect(await to.sourceKeys.list()).toMatchObject([{ publicKey: old.publicKey, status: "revoked" }]);
    expect(await codeOf(say(to, old, "Signed"))).toBe("attestation_key_revoked");
    await to.remember("Unsigned", { source: "lab" });
    await importRows(to, rows, { withSourceKeys: true });
    expect(await to.sourceKeys.list()).toEqual(await memory.sourceKeys.list());
  });

  test("that anyone wrote cannot unrevoke, revoke, or write under a revoked key or for another store", async () => {
    const { memory, to } = await exported();
    const before = await memory.sourceKeys.list();
    const row = { text: "Hello", format: "memseal-export/1", id: "a".repeat(32), status: "active" };
    const key = (it, dates) => ({ name: "lab", scope: "global", all_scopes: true, key: it.publicKey, ...dates });
    const unrevoked = key(old, { added_at: "2026-01-01" });
    const others = [key(fresh, { revoked_at: "2026-01-01" }), key(stranger, { added_at: "2026-01-01" })];
    await importRows(memory, [{ ...row, source_keys: [unrevoked, ...others] }]);
    await importRows(memory, [{ ...row, source_keys: [unrevoked] }], { withSourceKeys: true });
    expect(await memory.sourceKeys.list()).toEqual(before);
    for (const [code, record] of [
      ["attestation_key_revoked", await signed(old, "Forged")],
      ["attestation_other_store", await signed(fresh, "Moved", { store: to.verifierKey })],
    ])
      expect(await codeOf(importRows(memory, [{ ...row, id: "b".repeat(32), ...record }]))).toBe(code);
  });
});

test("a disclosure passes --source-key only if one of those keys attested it, and still stands behind it", async () => {
  const { memory, honest, forged, derived, revoke } = await leaked();
  const untimed = (await write(memory, signedByRelease1(old, "Type A"))).id;
  const verdictOn = async (id, sourceKey) => run(memory.verifierKey, { files: [await memory.prove(id)], sourceKey });
  const codesOn = async (...asked) => (await verdictOn(...asked)).problems.map(({ code }) => code);
  const both = [stranger.publicKey, old.publicKey.toUpperCase()];
  for (const id of [honest, forged, untimed]) expect(await codesOn(id, both)).toEqual([]);
  expect(await codesOn(honest, stranger.publicKey)).toEqual(["source_key_mismatch"]);
  expect(await codesOn(derived, both)).toEqual(["source_key_mismatch"]);
  const unnamed = await verdictOn(honest);
  expect(unnamed.proven.join()).not.toContain("you named");
  expect(unnamed.not_proven.join()).toContain("such as valid_from, tags or meta");

  await revoke();
  expect([await codesOn(honest, both), await codesOn(forged, both)]).toEqual([[], ["attestation_compromised"]]);
  expect((await verdictOn(forged)).not_proven.join()).toContain("COMPROMISED");

  const { memory: moved } = await tempMemory();
  await memory.sourceKeys.add("lab", fresh.publicKey);
  const bound = await say(memory, fresh, "For one store", { store: memory.verifierKey });
  expect(await codesOn(bound, fresh.publicKey)).toEqual([]);
  await importRows(moved, (await exportDocument(memory)).records);
  const verdict = await run(moved.verifierKey, { files: [await moved.prove(bound)], sourceKey: fresh.publicKey });
  expect(verdict.problems).toMatchObject([{ code: "attestation_other_store" }]);
});

test("the commands make, add, list, revoke and retract a key, given as its file", { tags: "slow" }, async () => {
  const dir = tempDir();
  const [db, keyFile, publicFile, said, page] = ["m.db", "lab.key", "lab.pub", "said.jsonl", "d.html"].map((name) =>
    join(dir, name),
  );
  const json = async (...args) => (await memseal([...args, "--db", db, "--json"])).json();
  const publicKey = (await memseal(["source-key", "--out", keyFile])).stdout.trim();
  writeFileSync(publicFile, `\ufeff${publicKey.toUpperCase()}\r\n`);
  expect(await json("source-key", "add", "lab", keyFile)).toMatchObject({ publicKey });
  const memory = await openMemory({ path: db });
  await memory.close();
  const { verifierKey } = memory;
  const signing = ["attest", "Type O", "--source", "lab", "--store", verifierKey, "--key-file", keyFile];
  writeFileSync(said, (await memseal([...signing, "--with-record"])).stdout);
  expect(await json("import", said)).toMatchObject({ imported: 1, dropped: [] });
  const [id] = idsOf(await json("list", "--attested-by", publicFile));
  await json("prove", id, "--out", page);
  expect((await l3Verify([verifierKey, "--file", page, "--source-key", publicFile])).status).toBe(0);
  expect((await l3Verify([verifierKey, "--file", page, "--source-key", stranger.publicKey])).status).toBe(1);
  const revoked = await json("source-key", "revoke", "lab", publicKey, "--compromised-since", "2020-01-01");
  expect(revoked.compromised).toEqual([id]);
  expect((await json("source-key", "retract", "lab", publicFile)).invalidated).toEqual([id]);
  expect((await memseal(["source-key", "list", "--db", db])).stdout).toContain("REVOKED");
});
