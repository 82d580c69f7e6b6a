// The owner holds the keys, and so can sign entries that break the log's rules and never anchor them.
// @module-tag slow

import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { registerMembers } from "../../src/audit/register-evidence.js";
import { custodyOf } from "../../src/store/parts.js";
import { parseVerifierKey } from "../../verify/core/note.js";
import { readEvidence } from "../../verify/documents/report.js";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { brief } from "../verify/support.js";
import { consistency, inclusion, leafOf, root } from "../verify/writer.js";
import { clinic, edited, signedAgain, verdictOn, withAnchors } from "./support.js";

/** A report of no erasure, which shows only one unanchored entry with the given false fields. */
async function reportBehind({ memory, context, key }, lie, period) {
  const { store } = context;
  const texts = store.read((store) => Array.from(store.log.storedRows(), ({ json }) => json));
  const anchored = texts.map(leafOf);
  const last = JSON.parse(texts.at(-1));
  const forged = JSON.stringify({
    ...last,
    id: "f".repeat(32),
    prev: anchored.at(-1).toString("hex"),
    seq: texts.length,
    ...lie,
  });
  const leaves = [...anchored, leafOf(forged)];
  const inBase64 = (hashes) => hashes.map((hash) => hash.toString("base64"));
  const evidence = {
    checkpoint: custodyOf(store).checkpoints.signCheckpoint({
      size: leaves.length,
      root: root(leaves).toString("hex"),
    }),
    entries: [forged],
    bodies: [],
    proof: inBase64(inclusion(texts.length, leaves).reverse()),
    prefixes: [
      {
        size: texts.length,
        root: root(anchored).toString("hex"),
        consistency: inBase64(consistency(texts.length, leaves)),
      },
    ],
  };
  const honest = await memory.governanceReport(period);
  const { opened, totals } = readEvidence(evidence, parseVerifierKey(key), honest.asserted.period);
  const register = registerMembers(opened, honest.asserted.generated_at);
  return signedAgain(context, { ...honest, proven: totals, requests: [], ...register, evidence });
}

test.each([
  ["counts no tombstone", { erased: 0 }, {}, "erasure_omitted"],
  ["is dated before the period", { day: "2025-01-01" }, { from: "2026-01-01" }, "erasure_omitted"],
  ["counts too few, in a period that has none", { erased: 1 }, { from: "2027-01-01" }, "erased_miscounted"],
  ["is dated before the anchored ones", { day: "2025-01-01" }, { from: "2027-01-01" }, "day_decreased"],
])("a report cannot hide anchored erasures behind an unanchored entry that %s", async (_, lie, period, code) => {
  const store = await clinic();
  await store.memory.l3.anchor({ to: store.folder });
  const report = await reportBehind(store, lie, period);
  expect(brief(await withAnchors(store.key, report, "--from", store.folder))).toBe(`failed ${code}`);

  // With no entries to replay, nothing can expose it, and the verdict says so.
  const sizesOnly = tempDir();
  await store.memory.l3.anchor({ to: sizesOnly, publish: "checkpoint" });
  for (const verdict of [
    await verdictOn(store.key, report),
    await withAnchors(store.key, report, "--from", sizesOnly),
  ]) {
    expect(verdict).toMatchObject({ ok: true, file: { complete: "by_signers_count" } });
    expect(verdict.not_proven.join()).toContain("That the signer's count is true");
  }
});

test("a report of another history is convicted by its entries, even with its prefixes left out", async () => {
  const { memory, key, dir, folder, clock } = await clinic();
  const copy = tempDir();
  cpSync(dir, copy, { recursive: true });
  await memory.rememberMany(["One", "Two", "Three"].map((text) => ({ text })));
  await memory.l3.anchor({ to: folder });

  const twin = await tempMemory({ path: join(copy, "memory.db"), clock });
  await twin.memory.forget((await twin.memory.remember("Another history")).id);
  await twin.memory.remember("Which is longer");
  const report = edited(await twin.memory.governanceReport(), ({ evidence }) => evidence.prefixes.splice(0));
  expect(brief(await withAnchors(key, signedAgain(twin.context, report), "--from", folder))).toBe("failed fork");
});

test("a report cannot stop short of an anchored erasure from before the day that it was made", async () => {
  const { memory, context, key, folder, clock } = await clinic();
  const { id } = await memory.remember("Soon to go");
  const report = await memory.governanceReport();
  await memory.forget(id);
  await memory.l3.anchor({ to: folder });
  const verdictAs = async (generated_at) => {
    const dated = signedAgain(context, { ...report, asserted: { ...report.asserted, generated_at } });
    return withAnchors(key, dated, "--from", folder);
  };
  expect(await verdictAs(report.asserted.generated_at)).toMatchObject({ ok: true });
  clock.advanceDays(1);
  expect(brief(await verdictAs(new Date(clock()).toISOString()))).toBe("failed erasure_omitted");
});

test("a report made just after midnight does not answer for an erasure that was then still under way", async () => {
  const { memory, key, path, folder } = await clinic();
  const at = async (time) => (await tempMemory({ path, clock: () => Date.parse(time) })).memory;
  const { id } = await memory.remember("Soon to go");
  const report = await (await at("2026-04-01T00:00:01Z")).governanceReport();
  const eraser = await at("2026-03-31T23:59:58Z");
  await eraser.forget(id);
  await eraser.l3.anchor({ to: folder });
  const verdict = await withAnchors(key, report, "--from", folder);
  expect([brief(verdict), verdict.not_proven.join()]).toEqual(["verified", expect.stringContaining("and 1 tombstone")]);
});

test.each(["2026-03-06T99:00", "2026-04-31T09:00", "2026-13-01T09:00"])("no report was made at %s", async (time) => {
  const { memory, context, key } = await clinic();
  const report = edited(await memory.governanceReport(), ({ asserted }) => (asserted.generated_at = `${time}:00.000Z`));
  expect(brief(await verdictOn(key, signedAgain(context, report)))).toBe("failed document_malformed");
});
