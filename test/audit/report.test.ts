import { cpSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseVerifierKey } from "../../verify/core/note.js";
import { openExcerpt } from "../../verify/documents/excerpt.js";
import { monthsAfter } from "../../verify/documents/register/steps.js";
import { newStore, on } from "../anchor/support.js";
import { SPOIL_HEAD_SEAL } from "../support/catalog.js";
import { excerptOf } from "../support/documents.js";
import { tempDir } from "../support/files.js";
import { localnet, readerArgs } from "../support/localnet.js";
import { tempMemory, withDatabase } from "../support/memory.js";
import { brief } from "../verify/support.js";
import { briefOn, changesThatPass, clinic, edited, NAMES, signedAgain, verdictOn, withAnchors } from "./support.js";

test("gives erasures in total and by request, with deadlines, holds and the unanchored tail, and names nobody", async () => {
  const { memory, key, dir } = await clinic();
  const report = await memory.governanceReport({ expectedKey: `${key}\n` });
  expect(report.verdict).toEqual({ ok: true, problems: [] });
  expect(report.proven).toMatchObject({ requests: 3, records: 5, parties: 2, tombstones: 7 });
  expect(report.requests).toMatchObject([
    {
      proven: { records: 2, parties: 1 },
      sealed: {
        request_id: "DSR-2026-001",
        ground: "consent_withdrawn",
        due_by: "2026-02-12",
        on_time: true,
        selector: "subject",
      },
      asserted: { anchored: true },
    },
    {
      sealed: { erased_at: "2026-02-24T09:00:00.000Z", due_by: "2026-02-20", on_time: false },
      asserted: { anchored: false },
    },
    { proven: { records: 1, parties: 0 }, sealed: { request_id: null, on_time: null, selector: "ids" } },
  ]);
  expect(report.asserted.legal_holds).toEqual([{ on: "subject", since: "2026-03-06", records: 2 }]);
  expect(report.asserted.unanchored).toEqual({ entries: 7, tombstones: 4 });
  expect(await briefOn(key, report)).toBe("verified");

  const opened = [...openExcerpt(report.evidence, parseVerifierKey(key)).bodies.values()];
  for (const word of [
    ...NAMES.flatMap((name) => name.split(" ")).filter((part) => part.length > 4),
    "front desk",
    dir,
  ]) {
    expect(JSON.stringify([report, opened])).not.toContain(word);
  }
});

test("an erasure left out and a count changed each have a code, whether or not the owner signs again", async () => {
  const { memory, context, key } = await clinic();
  const report = await memory.governanceReport();
  const withoutSecondRequest = (copy) => {
    // The most careful omission: sound proofs of all the rest, and totals to match.
    const [{ proven }] = copy.requests.splice(1, 1);
    const seqs = copy.evidence.entries
      .map((text) => JSON.parse(text).seq)
      .filter((seq) => seq < proven.seq || seq > proven.last_seq);
    copy.evidence = context.store.read((store) =>
      excerptOf(
        store,
        seqs,
        copy.requests.map((kept) => kept.proven.seq),
      ),
    );
    Object.assign(copy.proven, { requests: 2, records: 3, parties: 1 });
  };
  const cases = [
    ["erasure_omitted", (copy) => copy.requests.pop()],
    ["erasure_omitted", (copy) => copy.evidence.entries.splice(1, 1)],
    ["erasure_omitted", (copy) => copy.evidence.entries.pop()],
    ["erasure_omitted", withoutSecondRequest],
    ["count_changed", (copy) => copy.proven.records++],
    ["count_changed", (copy) => copy.requests[0].proven.records--],
    ["request_changed", (copy) => Object.assign(copy.requests[1].sealed, { on_time: true })],
    ["limits_changed", (copy) => copy.not_proven.pop()],
  ];
  for (const [code, edit] of cases) {
    expect(await briefOn(key, edited(report, edit))).toBe(`failed ${code} document_edited`);
    expect(await briefOn(key, signedAgain(context, edited(report, edit)))).toBe(`failed ${code}`);
  }
});

test("a change to any field fails, and signed again it passes only where the format says asserted", {
  tags: "slow",
}, async () => {
  const store = await clinic();
  const report = await store.memory.governanceReport();
  const property = fc.asyncProperty(fc.nat(), async (choice) => {
    const { unsigned, signed } = await changesThatPass(store, report, choice);
    expect(unsigned).toEqual([]);
    expect(signed).toContain("asserted.purge_pending");
    // Without its prefixes a report says nothing less that is proven; it just cannot be tied to an anchor.
    expect(signed.filter((path) => !path.split(".").includes("asserted"))).toEqual(["evidence.prefixes"]);
  });
  await fc.assert(property, { seed: 5, numRuns: 1, endOnFailure: true });
});

test("is checked against the caller's key, and read in one way only", async () => {
  const [{ memory, key }, other] = [await clinic(), await tempMemory()];
  const report = await memory.governanceReport();
  const otherKey = other.memory.verifierKey;
  expect(await briefOn(otherKey, report)).toBe("failed wrong_key");
  expect(await briefOn(otherKey, signedAgain(other.context, { ...report, verifier_key: otherKey }))).toBe(
    "failed wrong_key",
  );

  const json = JSON.stringify(report, null, 2);
  expect(await briefOn(key, `\ufeff${json.replaceAll("\n", "\r\n")}`)).toBe("verified");
  expect(await briefOn(key, json.replace('"records": 5', '"records": 500, "records": 5'))).toBe(
    "failed document_malformed",
  );
  expect(await briefOn(key, json.slice(0, -200))).toBe("input file_unknown");
  expect(await briefOn(key, { ...report, format: "memseal-report/3" })).toBe("unchecked format_unsupported");

  const unexpected = await memory.governanceReport({ expectedKey: otherKey });
  expect(unexpected.verdict).toMatchObject({ ok: false, problems: [{ code: "wrong_key" }] });
  expect(await briefOn(key, unexpected)).toBe("failed verdict_failed");
});

test.each([
  [SPOIL_HEAD_SEAL, "catalog_changed"],
  [
    "DELETE FROM entries WHERE seq = (SELECT min(seq) FROM entries WHERE json ->> 'type' = 'tombstone')",
    "entry_dropped",
  ],
  ["DELETE FROM entries WHERE seq = (SELECT max(seq) FROM entries)", "log_damaged"],
])("a tampered store gets a failed verdict: %s", async (sql, code) => {
  const { memory, path, key } = await clinic();
  await memory.close();
  withDatabase(path, (database) => database.exec(sql));
  const report = await (await tempMemory({ path })).memory.governanceReport();
  expect(report.verdict.problems.map((problem) => problem.code)).toContain(code);
  expect(await briefOn(key, report)).toBe("failed verdict_failed");
});

test("a period is complete within its bounds, and cannot be passed off as a wider one", async () => {
  const { memory, context, key } = await clinic();
  const periods = [
    [{ from: "2026-02-24", to: "2026-02-24" }, ["DSR-2026-002"]],
    [{ to: "2026-02-23" }, ["DSR-2026-001"]],
    [{ from: "2026-02-25" }, [null]],
    [{ from: "2026-01-26", to: "2026-02-23" }, []],
    [{ to: "2020-01-01" }, []],
    [{ from: "2030-01-01" }, []],
  ];
  for (const [period, ids] of periods) {
    const report = await memory.governanceReport(period);
    expect(report.requests.map(({ sealed }) => sealed.request_id)).toEqual(ids);
    expect(report.evidence.bodies).toHaveLength(ids.length);
    expect(await briefOn(key, report)).toBe("verified");
    const widened = edited(report, (copy) => Object.assign(copy.asserted.period, { from: null, to: null }));
    expect(await briefOn(key, signedAgain(context, widened))).toBe("failed erasure_omitted");
  }
  await expect(memory.governanceReport({ from: "2026-03-01", to: "2026-02-01" })).rejects.toMatchObject({
    kind: "input",
  });
  await expect(memory.governanceReport({ from: "2026-02-30" })).rejects.toMatchObject({ kind: "input" });
});

test("against anchors: a tail is named, a replayed report is complete, an older one is called so, a fork fails", async () => {
  const { memory, key, folder, dir, ids, clock } = await clinic();
  const copy = tempDir();
  cpSync(dir, copy, { recursive: true });
  const report = await memory.governanceReport();
  const early = await withAnchors(key, report, "--from", folder);
  expect(early).toMatchObject({ ok: true, file: { complete: "by_signers_count", older_than_newest_anchor: false } });
  expect(early.not_proven.join()).toContain("signed, not anchored, and hold 2 erasures");

  await memory.l3.anchor({ to: folder });
  expect(await withAnchors(key, report, "--from", folder)).toMatchObject({ ok: true, file: { complete: "replayed" } });
  expect((await verdictOn(key, report)).file.complete).toBe("by_signers_count");

  await memory.forget(ids[NAMES[2]][1]);
  await memory.l3.anchor({ to: folder });
  const late = await withAnchors(key, report, "--from", folder);
  expect(late.file.older_than_newest_anchor).toBe(true);
  expect(late.not_proven.join()).toContain("older than the newest anchor, by 3 entries and 2 tombstones");
  const olderFolder = join(copy, "anchors");
  expect(brief(await withAnchors(key, await memory.governanceReport(), "--from", olderFolder))).toBe(
    "unchecked anchors_behind",
  );

  const twin = (await tempMemory({ path: join(copy, "memory.db"), clock })).memory;
  await twin.remember("Another history");
  expect(brief(await withAnchors(key, await twin.governanceReport(), "--from", folder))).toBe("failed fork");
});

test("says what became of each copy of a key, and what lies on a network", { tags: "slow" }, async () => {
  const net = await localnet();
  const { memory, key, ids } = await newStore({ protect: true });
  await memory.confirm(ids[0]);
  await memory.l3.anchor(on(net, { publish: "ciphertext" }));
  await memory.prove(ids[0]);
  await memory.forget(ids[0], { requestId: "R-1", receivedAt: new Date() });
  await memory.keys.rotate();
  await memory.keys.backup(join(tempDir(), "data"), { keysTo: join(tempDir(), "keys") });
  await memory.forget(ids[1]);
  await memory.l3.anchor(on(net));
  const report = await memory.governanceReport();
  expect(report.requests.map(({ asserted }) => asserted)).toMatchObject([
    { anchored: true, rotated_since: true, in_key_backup: false, disclosed_records: 1, published_bodies: 2 },
    { anchored: true, rotated_since: true, in_key_backup: true, disclosed_records: 0, published_bodies: 1 },
  ]);
  expect(report.asserted.published).toMatchObject([
    { network: "localnet", entries: report.proven.size, erased_bodies: 3 },
  ]);
  const verdict = await withAnchors(key, report, ...readerArgs(net));
  expect(verdict).toMatchObject({ ok: true, file: { complete: "replayed" } });
  expect(verdict.file.register).toMatchObject({ requests: 1, met: 1, complete: true });

  const backdated = edited(report, (copy) =>
    Object.assign(copy.asserted.anchors[0], { block_time: "2020-01-01T00:00:00.000Z" }),
  );
  expect(brief(await withAnchors(key, backdated, ...readerArgs(net)))).toBe("failed anchor_misstated document_edited");
});

test("one proof covers any set of entries, at every size", { tags: "slow" }, async () => {
  const { memory, context } = await tempMemory();
  const key = parseVerifierKey(memory.verifierKey);
  for (let size = 1; size <= 18; size++) {
    const seqs = fc.subarray(Array.from({ length: size }, (_, seq) => seq));
    const property = fc.property(seqs, (shown) => {
      const excerpt = context.store.read((store) => excerptOf(store, shown, []));
      expect(openExcerpt(excerpt, key).excerpt.entries.map(({ seq }) => seq)).toEqual(shown);
      expect(() => openExcerpt({ ...excerpt, proof: [...excerpt.proof, excerpt.proof[0] ?? ""] }, key)).toThrow(
        "do not hash",
      );
      if (shown.length > 1)
        expect(() => openExcerpt({ ...excerpt, entries: excerpt.entries.toReversed() }, key)).toThrow("do not hash");
    });
    fc.assert(property, { seed: size, numRuns: 4 });
    await memory.remember(`Note ${size}`);
  }
});

test.each([
  ["2026-01-15T23:59:59.000Z", "2026-02-15"],
  ["2026-01-31T00:00:00.000Z", "2026-02-28"],
  ["2028-01-30T00:00:00.000Z", "2028-02-29"],
  ["2026-12-31T12:00:00.000Z", "2027-01-31"],
  ["2026-13-45T00:00:00.000Z", null],
])("one month after %s is %s", (received, due) => {
  expect(monthsAfter(received, 1)).toBe(due);
});
