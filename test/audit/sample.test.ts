import { createHash } from "node:crypto";
import { copyFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { drawPlaces } from "../../src/audit/sample.js";
import { draw } from "../../verify/documents/sample.js";
import { ON_ANOTHER_MACHINE, recovered, refusal } from "../keys/support.js";
import { l3Verify, memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { brief, fileOf, verdictFor } from "../verify/support.js";

const seed = "dice: 4 1 6 6 2 ü";
const idsOf = ({ disclosures }) => disclosures.map(({ proven }) => proven.id);

/** Thirty records in two scopes, and the checkpoint that an auditor took of them. */
async function audited(store = undefined) {
  const opened = store ?? (await tempMemory());
  const { memory } = opened;
  const notes = Array.from({ length: 30 }, (_, n) => ({ text: `Note ${n}`, subject: `p${n % 7}`, scope: `s${n % 2}` }));
  const ids = (await memory.rememberMany(notes)).map(({ id }) => id);
  const [checkpoint, to] = [await memory.checkpoint(), tempDir()];
  const verdictOn = async (files, given = {}, publish = undefined) => {
    await memory.l3.anchor({ to, publish });
    const flags = { from: to, sample: "5", seed, checkpoint: fileOf(checkpoint), ...given };
    const asked = Object.entries(flags).flatMap(([flag, value]) => (value ? [`--${flag}`, value] : []));
    return verdictFor(memory.verifierKey, asked, ...files.map((file) => ["--file", fileOf(file)]));
  };
  return { ...opened, ids, checkpoint, to, verdictOn };
}

describe("the draw", () => {
  test("is the same for the writer and the verifier, and a larger sample only adds to a smaller", () => {
    for (const population of [0, 1, 2, 7, 1000, 10_000_000, 2 ** 47 + 1]) {
      const places = draw("key", population, seed, 20);
      expect(drawPlaces("key", population, seed, 20)).toEqual(places);
      expect(new Set(places).size).toBe(Math.min(20, population));
      expect(draw("key", population, seed, 3)).toEqual(places.slice(0, 3));
    }
  });

  test("follows the formats page, where about half of the numbers are rejected", () => {
    const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
    const population = 2 ** 47 + 1;
    const key = sha256(`memseal-sample/1\nkey\n${population}\n${seed}`);
    const blockAt = (counter) => sha256(Buffer.from(key + counter.toString(16).padStart(16, "0"), "hex"));
    const numbers = Array.from({ length: 40 }, (_, counter) => Number.parseInt(blockAt(counter).slice(0, 12), 16));
    const kept = numbers.filter((number) => number < population);
    expect(kept.length).toBeLessThan(30);
    expect(draw("key", population, seed, kept.length)).toEqual(kept);
  });

  test("favours no place", () => {
    const counts = Array(10).fill(0);
    for (let n = 0; n < 2000; n++) for (const place of drawPlaces("key", 10, `${n}`, 3)) counts[place]++;
    // Each is binomial, with a mean of 600 and a deviation of 20.5.
    for (const count of counts) expect(Math.abs(count - 600)).toBeLessThan(82);
  });
});

describe("a sample", () => {
  test("stays the same whatever the owner appends or forgets once the seed is known", async () => {
    const { memory, checkpoint, verdictOn } = await audited();
    const first = await memory.proveSample(5, { seed, checkpoint, recipient: "Audit LLP" });
    const [awkward] = idsOf(first);
    await memory.forget(awkward);
    await memory.remember("Padding");
    const second = await memory.proveSample(5, { seed, checkpoint });
    expect(idsOf(second)).toEqual(idsOf(first));
    expect(second.disclosures[0].proven).toMatchObject({ body: null, tombstone: expect.any(Object) });
    expect((await memory.events({ kind: "disclosure" })).events).toHaveLength(9);

    const verdict = await verdictOn(second.disclosures.toReversed());
    expect(brief(verdict)).toBe("verified");
    expect(verdict.sample).toMatchObject({ population: 30, drawn: second.disclosures.map(({ proven }) => proven.seq) });
    expect(verdict.not_proven.join()).toContain("What 1 drawn record said");
  });

  test("fails if a record is left out, added, swapped or repeated, or if the seed or the size is another", async () => {
    const { memory, ids, checkpoint, verdictOn } = await audited();
    const sample = await memory.proveSample(5, { seed, checkpoint });
    const files = sample.disclosures;
    const other = await memory.prove(ids.find((id) => !idsOf(sample).includes(id)));
    await memory.rememberMany(Array.from({ length: 20 }, (_, n) => ({ text: `Padding ${n}` })));
    const wrong = [
      [],
      files.slice(1),
      [...files, other],
      [...files.slice(1), other],
      [...files, files[0]],
      [...files, checkpoint],
      (await memory.proveSample(5, { seed: "the owner's", checkpoint })).disclosures,
      (await memory.proveSample(5, { seed })).disclosures,
    ];
    for (const given of wrong) expect(brief(await verdictOn(given))).toBe("failed sample_mismatch");
    expect(brief(await verdictOn(files, { sample: "6" }))).toBe("failed sample_mismatch");
    const forged = { ...files[0], asserted: { ...files[0].asserted, generated_at: "2999-01-01T00:00:00.000Z" } };
    expect(await verdictOn([forged, ...files.slice(1)])).toMatchObject({ status: "failed", proven: [] });
    expect(brief(await verdictOn(files))).toBe("verified");
  });

  test("is not verified without the receipts, or without all that the auditor must give", async () => {
    const { memory, verdictOn } = await audited();
    await memory.l3.anchor({ to: tempDir(), publish: "checkpoint" });
    const { disclosures } = await memory.proveSample(5, { seed });
    const on = async (given) => brief(await verdictOn(disclosures, given, "checkpoint"));
    expect(await on({ from: undefined })).toBe("unchecked sample_unchecked");
    expect(await on({})).toMatch(/^unchecked/);
    for (const given of [{ seed: undefined }, { sample: undefined }, { checkpoint: undefined }, { sample: "0" }])
      expect(await on(given)).toBe("input bad_usage");
  });

  test("is of no checkpoint but this log's", async () => {
    const { memory, path } = await audited();
    await memory.close();
    const fork = join(tempDir(), "memory.db");
    for (const ending of ["", ".key"]) copyFileSync(path + ending, fork + ending);
    const [one, other] = [await audited(await tempMemory({ path })), (await tempMemory({ path: fork })).memory];
    await other.remember("On a fork");
    const forked = await other.checkpoint();
    for (const checkpoint of [forked, await (await tempMemory()).memory.checkpoint(), "text"])
      expect((await refusal(one.memory.proveSample(5, { seed, checkpoint }))).message).toMatch(/^checkpoint: is not/);
    const { disclosures } = await one.memory.proveSample(5, { seed });
    expect(brief(await one.verdictOn(disclosures, { checkpoint: fileOf(forked) }))).toBe("failed fork");
  });

  test("takes every record if there are too few, held ones too, and is for the owner of the whole store", async () => {
    const store = await tempMemory();
    expect(await store.memory.proveSample(3)).toMatchObject({ population: 0, disclosures: [] });
    const held = await store.memory.as({ agent: "scout" }).remember("Heard outside", { origin: "external" });
    expect(held.outcome).toBe("held");
    const { memory, ids, verdictOn } = await audited(store);
    const sample = await memory.proveSample(100, { seed });
    expect(idsOf(sample).sort()).toEqual([held.id, ...ids].sort());
    expect(brief(await verdictOn(sample.disclosures, { sample: "100" }))).toBe("verified");
    expect((await refusal(memory.as({ scope: "s0" }).proveSample(1))).code).toBe("scope_forbidden");
  });

  test("names a lost record, draws no other for it, and is then not verified", async () => {
    const { memory, dir } = await tempMemory();
    await memory.remember("Kept");
    const { keys } = await memory.keys.backup(join(dir, "data"), { keysTo: join(dir, "old.keys") });
    const { id } = await memory.remember("Lost");
    const { data } = await memory.keys.backup(join(dir, "data"), { keysTo: join(dir, "new.keys") });
    const after = await audited(await recovered({ data, keys, ...ON_ANOTHER_MACHINE }));
    await after.memory.l3.reset(after.to);
    const { disclosures, lost } = await after.memory.proveSample(32, { seed });
    expect([lost, disclosures.length]).toEqual([[id], 31]);
    expect(brief(await after.verdictOn(disclosures, { sample: "32" }))).toBe("unchecked sample_incomplete");
  });

  test("goes from the owner's command to the auditor's", { tags: "slow" }, async () => {
    const { memory, path, to } = await audited();
    await memory.l3.anchor({ to });
    const prove = (...args) => memseal(["prove", "--db", path, ...args]);
    const out = join(tempDir(), "sample");
    const asked = ["--sample", "4", "--seed", seed, "--checkpoint", fileOf(await memory.checkpoint())];
    expect((await prove(...asked, "--out", out, "--recipient", "Audit LLP")).status).toBe(0);
    const files = readdirSync(out).flatMap((name) => ["--file", join(out, name)]);
    const checked = await l3Verify([memory.verifierKey, "--from", to, ...asked, ...files]);
    expect(checked).toMatchObject({ status: 0, stdout: expect.stringContaining("just the 4 of 30 records") });
    expect((await prove(...asked, "--out", out)).stderr).toContain("is not empty");
    const listed = await memseal(["events", "--db", path, "--kind", "disclosure"]);
    expect(listed.stdout.match(/To "Audit LLP"/g)).toHaveLength(4);
    const plain = await prove("--sample", "2");
    expect(plain.json().disclosures).toHaveLength(2);
    expect(plain.stderr).toContain("shows an auditor nothing");
  });
});
