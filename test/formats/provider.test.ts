// A released store under a folder of keys opens, recovers, and goes on shredding.
import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { recoverMemory } from "../../src/index.js";
import { allRecords } from "../stress/support.js";
import { asJson, PROVIDER_SETS, providerCopyOf } from "./support.js";

async function expectWhole(memory, { verifierKey, records }) {
  expect([memory.verifierKey, (await memory.verify()).problems]).toEqual([verifierKey, []]);
  expect(asJson(await allRecords(memory))).toMatchObject(records);
}

describe.each(PROVIDER_SETS)("the store of %s under a provider", (set) => {
  test("opens whole, and only with its provider", async () => {
    const { open, expected } = providerCopyOf(set);
    await expect(open({ keyProvider: undefined })).rejects.toMatchObject({ code: "key_provider_required" });
    expect(expected.records).toHaveLength(2);
    await expectWhole((await open()).memory, expected);
  });

  test("comes back from its backup", async () => {
    const { open, expected, options, file } = providerCopyOf(set);
    const path = file("recovered.db");
    await recoverMemory({ ...options, path, data: file("backup", "data"), keys: file("backup", "memory.keys") });
    await expectWhole((await open({ path })).memory, expected);
  });

  test("knows its retired epoch, and destroys it once the copy is adopted", async () => {
    const { open, expected, file } = providerCopyOf(set);
    const { memory } = await open({ adopt: "moved" });
    const isKept = () => readdirSync(file("keys")).includes(`${expected.retiredEpoch}.key`);
    await expect(memory.keys.shred({ keepDays: 0 })).rejects.toMatchObject({ code: "adopt_needed" });
    expect(isKept()).toBe(true);
    const shredding = await memory.keys.shred({ keepDays: 0, adopt: true });
    expect([shredding.destroyed, shredding.purged, isKept()]).toEqual([[expected.retiredEpoch], true, false]);
    await expectWhole(memory, expected);
  });
});
