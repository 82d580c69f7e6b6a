// Every way back into a released memory: backups, shares, anchors and exports.
// @module-tag slow
import { readFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { combineShares, recoverMemory } from "../../src/index.js";
import { importFile } from "../../src/migrate/index.js";
import { allRecords } from "../stress/support.js";
import { memseal } from "../support/commands.js";
import { tempMemory } from "../support/memory.js";
import { asJson, copyOf, readJson, SETS } from "./support.js";

// Only new passphrases are cheap. The sets' own keyrings state their real cost.
// The network that a set was anchored to is gone, and whatever has its port now is not to be called.
vi.stubGlobal("fetch", () => Promise.reject(new TypeError("fetch failed")));

const newPassphrase = "the heir's own passphrase";
const sheetsOf = ({ filesIn }) => filesIn("shares").map((sheet) => readFileSync(sheet, "utf8"));

async function recovered({ file, options, open }, given) {
  const path = file("recovered.db");
  const parts = { data: file("backup", "data"), keys: file("backup", "memory.keys") };
  const result = await recoverMemory({ ...options, path, ...parts, acceptOlder: true, ...given });
  const { memory } = await open({ path, passphrase: given.newPassphrase ?? { ...options, ...given }.passphrase });
  expect((await memory.verify()).problems).toEqual([]);
  return { result, records: asJson(await allRecords(memory)) };
}

describe.each(SETS)("%s", (set) => {
  test("its backup gives the whole store", async () => {
    const copy = copyOf(set);
    const { verifierKey, entries, records } = copy.expected;
    expect(await recovered(copy, {})).toMatchObject({ result: { verifierKey, entries }, records });
  });

  test("an heir recovers it with two sheets and no passphrase, and not with revoked shares", async () => {
    const copy = copyOf(set);
    const asHeir = (shares) => recovered(copy, { shares, passphrase: undefined, newPassphrase });
    await expect(asHeir(copy.expected.revokedShares)).rejects.toMatchObject({ code: "share_revoked" });
    expect((await asHeir(sheetsOf(copy).slice(1))).records).toMatchObject(copy.expected.records);
  });

  test("its shares open its keyring in place", async () => {
    const copy = copyOf(set);
    const { path, clock } = copy.options;
    await combineShares({ path, clock, shares: sheetsOf(copy).slice(0, 2), newPassphrase });
    const { memory } = await copy.open({ passphrase: newPassphrase });
    expect(asJson(await allRecords(memory))).toMatchObject(copy.expected.records);
  });

  test("its anchors and key part give all but what was never published", async () => {
    const copy = copyOf(set);
    const { records } = await recovered(copy, { data: copy.file("anchors") });
    expect(records).toMatchObject(copy.expected.records.filter(({ status }) => !/held|rejected/.test(status)));
  });

  test("a backup whose keyring is in the clear comes back", async () => {
    const copy = copyOf(set);
    const parts = {
      data: copy.file("unprotected-backup", "data"),
      keys: copy.file("unprotected-backup", "memory.keys"),
    };
    const { result, records } = await recovered(copy, { ...parts, passphrase: undefined });
    expect(result).toMatchObject({ protected: false, lost: [] });
    expect(records).toHaveLength(2);
  });

  test("each of its exports imports whole", async () => {
    const { filesIn, expected, options } = copyOf(set);
    const essence = ({ id, text, status, subject, key, object, meta, collection }) =>
      asJson({ id, text, status, subject, key, object, meta, collection });
    for (const file of filesIn("exports")) {
      const { memory } = await tempMemory({ clock: options.clock });
      const { records, imported } = await importFile(memory, file);
      expect([imported > 0, imported]).toEqual([true, file.endsWith("all.jsonl") ? expected.records.length : records]);
      expect(expected.records.map(essence)).toEqual(expect.arrayContaining((await allRecords(memory)).map(essence)));
    }
  });

  test("its source key still attests", async () => {
    const keyFile = copyOf(set).file("source.key");
    const attested = await memseal(["attest", "A text", "--source", "almanac", "--key-file", keyFile]);
    expect(attested.json().key).toBe(readJson(keyFile).public_key);
  });
});
