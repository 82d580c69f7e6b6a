import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { asFile, brief, checkBundles } from "./support.js";
import { forkOf, story, TestLog, withRoot } from "./writer.js";

test("a whole log verifies, whatever the order of its files", async () => {
  const { log, bundles } = story();
  for (const order of ["012", "021", "102", "120", "201", "210", "2100112"]) {
    const verdict = await checkBundles(
      log,
      [...order].map((i) => bundles[i]),
    );
    expect(brief(verdict)).toBe("verified");
    expect(verdict.checked).toEqual({ consistency: 14, entries: 14, bodies: 5, tombstones: 2 });
    expect(verdict.checkpoint).toBe(log.checkpoint());
    expect(verdict.not_proven[0]).toMatch(/out of the owner's hands/);
  }
});

test.each([
  ["beside the log", '{"format"', '{"note":"Audited and approved","format"'],
  ["in the log", '"first":', '"note":"x","first":'],
  ["in a record", '"data":', '"text":"Likes coffee.","data":'],
  ["in a forget", '"destroyed_at":', '"subject":"Bob","destroyed_at":'],
  ["under a name that comes again", '"entries":', '"entries":["what a person reads first"],"entries":'],
])("nothing unsigned rides along in a bundle: %s", async (_, from, to) => {
  const { log, bundles } = story();
  const changed = JSON.stringify(bundles[1]).replace(from, to);
  expect(brief(await checkBundles(log, bundles.with(1, JSON.stringify(bundles[1], null, 2))))).toBe("verified");
  expect(brief(await checkBundles(log, bundles.with(1, changed)))).toBe("failed bundle_malformed");
});

describe("tampering has a code for each kind", () => {
  const edit = (bundle, i, from, to) => {
    expect(bundle.log.entries[i]).toMatch(from);
    bundle.log.entries[i] = bundle.log.entries[i].replace(from, to);
  };
  const otherBody = Buffer.alloc(92).toString("base64");
  test.each([
    ["an edited status", "entry_edited", ([a]) => edit(a, 2, "active", "held")],
    ["an edited parent link", "entry_edited", ([a]) => edit(a, 3, /"derived_from":\[.*?\]/, '"derived_from":[]')],
    ["an edit to the log's last entry", "entry_edited", ([, , c]) => edit(c, 2, "active", "held")],
    ["a dropped entry", "entry_dropped", ([a]) => a.log.entries.splice(2, 1)],
    ["a dropped first entry", "entry_dropped", ([, , c]) => c.log.entries.shift()],
    ["a repeated entry", "entry_added", ([a]) => a.log.entries.splice(2, 0, a.log.entries[2])],
    ["an entry added at the end", "entry_added", ([, , c], log) => c.log.entries.push(log.grow(15).texts[14])],
    ["reordered entries", "entry_reordered", ([a]) => a.log.entries.splice(1, 2, a.log.entries[2], a.log.entries[1])],
    ["a truncated log", "log_truncated", ([, , c]) => c.log.entries.pop()],
    ["a respaced entry", "entry_malformed", ([a]) => edit(a, 1, ",", ", ")],
    ["an edited body", "bundle_changed", ([a]) => Object.assign(a.records[0], { data: otherBody })],
    [
      "an edited body under a new root",
      "body_edited",
      ([a]) => Object.assign(a.records[0], { data: otherBody }) && withRoot(a),
    ],
    ["a body under another's id", "body_edited", ([a]) => Object.assign(a.records[0], { id: a.records[1].id })],
    ["a body with no entry", "body_unexpected", ([a]) => Object.assign(a.records[0], { id: "0".repeat(32) })],
    ["a repeated body", "body_unexpected", ([a]) => a.records.push(a.records[1]) && withRoot(a)],
    ["a redated body", "body_misdated", ([a]) => Object.assign(a.records[0], { created_at: "2026-02-01" })],
    ["a dropped body", "bundle_changed", ([a]) => a.records.pop()],
    ["a dropped forget", "forgets_mismatch", ([, b]) => b.forgets.pop() && withRoot(b)],
    ["a dropped body under a new root", "bundle_signature_invalid", ([a]) => a.records.pop() && withRoot(a)],
    [
      "an added body under a new root",
      "bundle_signature_invalid",
      ([, , c], log) => Object.assign(c, { records: log.bundle(11, 14, { bodies: [12, 13] }).records }) && withRoot(c),
    ],
    [
      "the newest bundle stripped to its checkpoint",
      "bundle_signature_invalid",
      ([, , c]) => Object.assign(c.log, { entries: [] }) && c.records.pop() && withRoot(c),
    ],
    ["a redated bundle", "bundle_signature_invalid", ([a]) => Object.assign(a, { created_at: "2020-01-01" })],
    [
      "a bundle cut loose from the one before",
      "bundle_signature_invalid",
      ([, , c]) => Object.assign(c.log, { previous_size: 0, consistency: [] }),
    ],
    ["no signature", "bundle_signature_invalid", ([a]) => delete a.log.signature],
    [
      "another's signature",
      "bundle_signature_invalid",
      ([a, b]) => Object.assign(a.log, { signature: b.log.signature }),
    ],
    ["another owner", "bundle_changed", ([a]) => Object.assign(a, { owner: "0".repeat(64) })],
    ["another format", "bundle_malformed", ([, , c]) => Object.assign(c, { format: "other" })],
    ["a changed proof", "consistency_failed", ([, b]) => b.log.consistency.reverse()],
    [
      "a changed size",
      "signature_invalid",
      ([a]) => Object.assign(a.log, { checkpoint: a.log.checkpoint.replace("\n5\n", "\n6\n") }),
    ],
    ["half a file", "not_a_bundle", (all) => all.push(JSON.stringify(all.pop()).slice(0, 900))],
    [
      "a log signed by another key",
      "wrong_key",
      (all) => all.splice(0, 3, ...story(new TestLog("store", "thief")).bundles),
    ],
  ])("%s: %s", async (_, code, tamper) => {
    const { log, bundles } = story();
    tamper(bundles, log);
    const verdict = await checkBundles(log, bundles);
    expect(brief(verdict)).toBe(`failed ${code}`);
    expect(verdict.proven).toEqual([]);
  });
});

describe("a signed log that breaks a rule fails", () => {
  const nobody = "0".repeat(32);
  test.each([
    ["genesis_misplaced", ({ log }) => log.append({ type: "genesis" })],
    ["day_decreased", ({ log }) => log.record({ day: "2026-03-01" })],
    ["erased_miscounted", ({ log }) => log.record({ erased: 1 })],
    ["id_repeated", ({ log, first }) => log.record({ id: first })],
    ["link_dangling", ({ log }) => log.record({ derived_from: [nobody] })],
    ["link_dangling", ({ log }) => log.record({ derived_from: [log.nextId()] })],
    ["link_dangling", ({ log, erasure }) => log.record({ supersedes: erasure })],
    ["link_dangling", ({ log }) => log.append({ type: "tombstone", erasure: nobody, record: log.entry(3).id })],
    [
      "link_dangling",
      ({ log, erasure, first }) => log.append({ type: "tombstone", erasure, party: nobody, entries: [first] }),
    ],
    ["used_after_erasure", ({ log, first }) => log.sealed({ type: "change", record: first, action: "restore" })],
    ["used_after_erasure", ({ log, erasure, first }) => log.append({ type: "tombstone", erasure, record: first })],
    [
      "used_after_erasure",
      ({ log, erasure, party }) => log.append({ type: "tombstone", erasure, party: nobody, entries: [party] }),
    ],
    ["entry_edited", ({ log }) => log.record({ prev: "1".repeat(64) })],
    ["entry_malformed", ({ log }) => log.record({ subject: "Ada" })],
    ["entry_malformed", ({ log }) => log.record({ day: "2026-04-31" })],
    ["entry_malformed", ({ log }) => log.record({ status: "forgotten" })],
    ["entry_malformed", ({ log, first }) => log.record({ derived_from: Array(1001).fill(first) })],
  ])("%s %#", async (code, breakRule) => {
    const told = story();
    breakRule(told);
    expect(brief(await checkBundles(told.log, [...told.bundles, told.log.bundle(14, 15)]))).toBe(`failed ${code}`);
  });

  test("one that does not begin with its genesis", async () => {
    const log = new TestLog();
    log.record();
    expect(brief(await checkBundles(log, [log.bundle(0, 1)]))).toBe("failed genesis_misplaced");
  });
});

describe("what is absent is never valid, and never tampering", () => {
  const log = new TestLog().grow(20);
  const bare = (previous, size, bodies = []) => log.bundle(previous, size, { first: 0, end: 0, bodies });
  test.each([
    ["no bundle", "no_anchor", []],
    ["the first bundle", "bundle_missing", [log.bundle(5, 9)]],
    ["a middle bundle", "bundle_missing", [log.bundle(0, 5), log.bundle(9, 20)]],
    ["a middle checkpoint", "bundle_missing", [bare(0, 5), bare(9, 20)]],
    ["the entries of published bodies", "bundle_missing", [log.bundle(0, 5), bare(9, 9, [7])]],
    ["the anchor that a repeat follows", "bundle_missing", [bare(9, 9), bare(9, 9)]],
    ["the rest of a filling", "entries_incomplete", [bare(0, 9), log.bundle(9, 9, { first: 0, end: 4 })]],
    ["a link between two anchors", "anchors_unlinked", [bare(0, 5), bare(0, 9)]],
    ["a newer verifier", "format_unsupported", [{ ...log.bundle(0, 5), format: "memseal-l3/2" }]],
  ])("%s: %s", async (_, code, bundles) => {
    expect(brief(await checkBundles(log, bundles))).toBe(`unchecked ${code}`);
  });

  test("a later bundle covers a lost one", async () => {
    const verdict = await checkBundles(log, [
      log.bundle(0, 5),
      log.bundle(9, 20),
      log.bundle(20, 20, { first: 5, end: 9 }),
    ]);
    expect([brief(verdict), verdict.checked.entries]).toEqual(["verified", 20]);
  });

  test("a kept checkpoint shows that the newest bundles are gone", async () => {
    const since = (size, from = log) => ({ since: asFile(from.checkpoint(size)) });
    expect(brief(await checkBundles(log, [log.bundle(0, 9)], since(7)))).toBe("verified");
    expect(brief(await checkBundles(log, [log.bundle(0, 9)], since(12)))).toBe("unchecked anchors_behind");
    expect(brief(await checkBundles(log, [log.bundle(0, 9)], since(7, forkOf(3, 9))))).toBe("failed fork");
    expect(brief(await checkBundles(log, [bare(0, 9)], since(7)))).toBe("unchecked not_anchored");
    expect(brief(await checkBundles(log, [bare(0, 7), bare(7, 9)], since(7)))).toBe("verified");
  });

  test("other JSON beside the bundles is passed over, and said to be", async () => {
    const verdict = await checkBundles(log, [log.bundle(0, 5), { name: "a-package" }]);
    expect(brief(verdict)).toBe("verified");
    expect(verdict.not_proven.join()).toMatch(/1 JSON file of another kind/);
  });
});

test("the three modes verify in any order, and the verdict says how far each part was checked", {
  tags: "slow",
}, async () => {
  const step = fc.tuple(
    fc.constantFrom("checkpoint", "receipts", "ciphertext"),
    fc.nat(4),
    fc.integer({ min: 1, max: 6 }),
  );
  const log = new TestLog().grow(25);
  const property = fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 5 }), fc.nat(), async (steps, turn) => {
    const bundles = [];
    let [target, size, entries, bodies] = [1, 0, 0, 1];
    for (const [mode, growth, perBundle] of steps) {
      target += growth;
      do {
        const end = mode === "checkpoint" ? entries : Math.min(target, entries + perBundle);
        const next = mode === "checkpoint" ? target : Math.max(size, end);
        const seqs = mode === "ciphertext" ? Array.from({ length: end - bodies }, () => bodies++) : [];
        bundles.push(log.bundle(size, next, { first: entries, end, bodies: seqs }));
        [size, entries] = [next, end];
      } while (mode !== "checkpoint" && entries < target);
    }
    const verdict = await checkBundles(log, [...bundles.splice(turn % bundles.length), ...bundles.reverse()]);
    expect(brief(verdict)).toBe("verified");
    expect(verdict.checked).toEqual({ consistency: target, entries, bodies: bodies - 1, tombstones: 0 });
    expect(verdict.not_proven.some((claim) => claim.includes("not replayed"))).toBe(entries < target);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

describe("a fork is convicted, with both signed checkpoints", () => {
  const [log, other] = [new TestLog().grow(12), forkOf(3, 12)];
  const bare = { first: 0, end: 0 };
  test.each([
    ["of one size", [log.bundle(3, 7, bare), other.bundle(3, 7, bare)]],
    ["by its entries", [log.bundle(3, 7), other.bundle(3, 9)]],
    ["by its entries, the larger first", [other.bundle(3, 9), log.bundle(3, 7)]],
    ["by a checkpoint against entries", [log.bundle(3, 9), other.bundle(3, 7, bare)]],
    ["by its own consistency proof", [log.bundle(3, 7, bare), other.bundle(7, 9, bare)]],
    ["that claims to follow", [log.bundle(3, 7), other.bundle(7, 9)]],
  ])("%s", async (_, rivals) => {
    const verdict = await checkBundles(log, [log.bundle(0, 3), ...rivals]);
    expect(brief(verdict)).toBe("failed fork");
    expect(verdict.problems[0].evidence.sort()).toEqual(rivals.map((bundle) => bundle.log.checkpoint).sort());
  });

  test("where the evidence stops short of a conviction, it is still not valid", async () => {
    const after = (...rivals) => checkBundles(log, [log.bundle(0, 3), ...rivals]);
    expect(brief(await after(log.bundle(3, 8), other.bundle(8, 9)))).toBe("failed consistency_failed");
    expect(brief(await after(log.bundle(3, 7, bare), other.bundle(3, 9, bare)))).toBe("unchecked anchors_unlinked");
  });
});
