import { expect, test } from "vitest";
import { attest, generateSourceKey } from "../../src/index.js";
import { foldSource } from "../../src/records/source-spellings.js";
import { partsOf } from "../../src/store/parts.js";
import { copyOfCatalog } from "../support/catalog.js";
import { builtFile, memseal, runNode } from "../support/commands.js";
import { everythingReadable, tempMemory, testClock, withDatabase } from "../support/memory.js";

const CLAIM = "The bridge is closed";

async function trusting(options = {}) {
  const clock = testClock();
  const store = await tempMemory({ clock, ...options });
  const { memory } = store;
  const say = async (source, fields = {}, text = CLAIM) => {
    clock.advance(600_000);
    return (await memory.remember(text, { source, ...fields })).id;
  };
  const passes = async (id, gate) => (await memory.trust.standing(id, gate)).passes;
  return { ...store, clock, trust: memory.trust, say, passes };
}

test("a slash reaches every record of a source, whatever it has earned, and reinstating gives the exact standing back", async () => {
  const run = async (isSlashed) => {
    const { memory, trust, say } = await trusting();
    const earned = await say("oracle");
    for (let n = 0; n < 50; n++) await trust.credit(earned, "good");
    const summary = await say("digest", { derivedFrom: [earned] }, "Bridge digest");
    const deeper = await say(undefined, { derivedFrom: [summary] }, "Bridge digest of digests");
    await trust.credit([summary, deeper], "good");
    const witnessed = await say("oracle", {}, "The bridge is red");
    const others = [
      await say("a", {}, "The bridge is red"),
      await say("b", {}, "The bridge is red"),
      await say("c", {}, "The bridge is red"),
    ];
    const spared = await say("digest", {}, "The bridge is long");
    await trust.credit(spared, "good");
    if (isSlashed) await trust.slash({ source: "oracle" });
    const later = await say("oracle", {}, "The bridge is new");
    await trust.credit([later, earned], "good", 3);
    if (isSlashed) {
      const served = async (options) =>
        (await memory.recall("bridge", { limit: 50, ...options })).map(({ id }) => id).sort();
      expect(await served({ influenceOnly: true })).toEqual([...others, spared].sort());
      expect(await served({ influenceOnly: true, knownAt: "2026-01-01T00:35:00Z" })).toEqual([]);
      expect((await memory.context("bridge", { influenceOnly: true })).citations.map(({ id }) => id)).toEqual([
        spared,
        others[2],
      ]);
      expect(await served({})).toHaveLength(4);
      await trust.reinstate({ source: "oracle" });
    }
    const standings = await Promise.all([earned, summary, deeper, witnessed, later].map((id) => trust.standing(id)));
    return [
      standings.map(({ id, witnesses, ...standing }) => ({ ...standing, witnesses: witnesses.length })),
      await trust.sources(),
    ];
  };
  const untouched = await run(false);
  expect(untouched[0].map(({ warrant }) => warrant)).toEqual(["earned", "earned", "earned", "corroborated", "earned"]);
  expect(await run(true)).toEqual(untouched);
});

test("a slash by id reaches later descendants and reverted copies, and two slashes lift apart", async () => {
  const { memory, trust, say, passes } = await trusting();
  const [left, right] = [await say("a", { key: "k", object: "1" }), await say("b", {}, "Right")];
  await trust.slash({ ids: [left, right] });
  const child = await say("c", { derivedFrom: [left, right] }, "Child");
  await say("d", { key: "k", object: "2" });
  const copy = (await memory.revert("k")).id;
  await trust.credit([child, copy], "good");
  expect([await passes(child), await passes(copy)]).toEqual([false, false]);
  await trust.reinstate({ ids: [left] });
  expect([await passes(child), await passes(copy)]).toEqual([false, true]);
  await memory.forget(right, { withDerived: false });
  await trust.reinstate({ ids: [right] });
  expect(await passes(child)).toBe(true);
});

test("spellings of a source fold to one, and different sources do not", () => {
  const spellings = [
    "Example",
    "example.com",
    "https://www.Example.org/a?b",
    "http://user@example.co.uk:8080/",
    "ｅｘａｍｐｌｅ.io",
  ];
  expect(new Set(spellings.map(foldSource))).toEqual(new Set(["example"]));
  expect(new Set(["王伟", "李娜", "a.example.com", "b.example.com", "/etc/a", "/etc/b"].map(foldSource)).size).toBe(6);
});

test("two spellings, or two labels under one key, are one witness", async () => {
  const { say, passes } = await trusting();
  const id = await say("origin");
  await say("news.com");
  await say("https://www.NEWS.com/today");
  await say("www.origin.net");
  expect(await passes(id)).toBe(false);
  await say("radio");
  expect([await passes(id), await passes(id, { attestedOnly: true })]).toEqual([true, false]);

  const signed = async ({ privateKey }, source) =>
    say(source, { attestation: await attest(privateKey, { text: "Signed", source }) }, "Signed");
  const [target, key] = [await say("origin", {}, "Signed"), await generateSourceKey()];
  await signed(key, "one");
  await signed(key, "two");
  expect(await passes(target)).toBe(false);
  await signed(await generateSourceKey(), "three");
  expect(await passes(target, { attestedOnly: true })).toBe(true);
});

test.each([
  ["forgotten", (memory) => memory.forgetSubject("b")],
  ["superseded", (memory, id) => memory.correct(id, "The bridge is open")],
  ["archived", (memory, id) => memory.refute(id, { amount: 1 })],
  ["slashed", (memory) => memory.trust.slash({ source: "b" })],
])("a witness that is %s does not count", async (_, end) => {
  const { memory, say, passes } = await trusting();
  const [id, , witness] = [await say("origin"), await say("a"), await say("b")];
  expect(await passes(id)).toBe(true);
  await end(memory, witness);
  expect(await passes(id)).toBe(false);
});

test("with seeds, only they and those they have cited are witnesses", async () => {
  const { say, passes } = await trusting();
  const id = await say("origin");
  for (const source of ["registry", "cited twice removed", "REGISTRY.org"]) await say(source);
  const far = await say("cited twice removed", {}, "Far");
  await say("registry", { derivedFrom: [await say("cited", { derivedFrom: [far] }, "Near")] }, "Citation");
  const seeds = ["registry"];
  expect([await passes(id, { seeds }), await passes(id, { seeds, hops: 2 })]).toEqual([false, true]);
});

test("an outcome spreads only to the hits that passed, and an agent reports none", async () => {
  const { memory, trust, say } = await trusting();
  const [earned, bystander] = [await say("a", {}, "Bridge one"), await say("b", {}, "Bridge two")];
  await trust.credit(earned, "good");
  const agent = memory.as({ agent: "bot" });
  expect((await agent.recall("bridge")).map(({ warrant }) => warrant)).toEqual(["earned", "unwarranted"]);
  await expect(agent.trust.credit(bystander, "good")).rejects.toMatchObject({ code: "owner_only" });
  expect(await trust.propagateOutcome("good")).toEqual([]);
  expect(await trust.propagateOutcome("bad", { agent: "bot" })).toMatchObject([
    { id: earned, good: 1, bad: 1, reliability: 0.5, earned: true },
  ]);
});

test("an event that passes the gate decays as a fact", async () => {
  const { memory, trust, say, clock } = await trusting();
  const id = await say("a", { kind: "event" });
  clock.advanceDays(20);
  const decay = async () => (await memory.recall("bridge", { explain: true }))[0].explain.decay;
  const asEvent = await decay();
  await trust.credit(id, "good");
  expect(await decay()).toBeGreaterThan(asEvent + 0.1);
});

test("good outcomes bank nothing against a run of bad ones, and a restart resets neither monitor nor budget", async () => {
  const { memory, trust, say, path } = await trusting();
  const id = await say(undefined, { derivedFrom: [await say("oracle")] }, "Summary");
  for (let n = 0; n < 20; n++) await trust.monitor(id, "good");
  for (let n = 0; n < 4; n++) expect((await trust.monitor(id, "bad")).cases).toEqual([]);
  expect((await trust.spendIrreversible(id, 0.7, 1)).allowed).toBe(true);
  await memory.close();

  const reopened = (await tempMemory({ path })).memory.trust;
  expect((await reopened.monitor(id, "bad")).cases).toMatchObject([{ source: "oracle", drift: 3.5, slashed: false }]);
  expect((await reopened.spendIrreversible(id, 0.4, 1)).allowed).toBe(false);
  expect((await reopened.spendIrreversible(id, 0.3, 1)).accounts).toEqual([{ source: "oracle", spent: 1, limit: 1 }]);
  expect(await reopened.cases()).toHaveLength(1);
  await reopened.closeCase({ source: "oracle" });
  expect(await reopened.cases()).toEqual([]);
});

test("a budget is charged to all or none, and is smaller for what has not passed", async () => {
  const { trust, say } = await trusting();
  const [earned, weak, sourceless] = [
    await say("a", {}, "One"),
    await say("b", {}, "Two"),
    await say(undefined, {}, "Three"),
  ];
  await trust.credit(earned, "good");
  expect(await trust.spendIrreversible([earned, weak], 20, 100)).toMatchObject({
    allowed: false,
    exhausted: [{ source: "b", limit: 15 }],
  });
  expect((await trust.spendIrreversible(earned, 100, 100)).allowed).toBe(true);
  expect([
    (await trust.spendIrreversible(sourceless, 10, 100)).allowed,
    (await trust.spendIrreversible(sourceless, 10, 100)).allowed,
  ]).toEqual([true, false]);
  const [corroborated] = [await say("c"), await say("d"), await say("e")];
  expect((await trust.spendIrreversible(corroborated, 50, 100, { requireEarned: true })).allowed).toBe(false);
  expect((await trust.spendIrreversible(corroborated, 50, 100)).allowed).toBe(true);
});

test("eight processes spending one budget never overrun it", async () => {
  const { trust, say, path } = await trusting();
  const id = await say("oracle");
  await trust.credit(id, "good");
  const script = `const { openMemory } = await import(process.argv[1]);
    const memory = await openMemory({ path: process.argv[2] });
    let allowed = 0;
    for (let n = 0; n < 10; n++) allowed += (await memory.trust.spendIrreversible(process.argv[3], 0.1, 3.7)).allowed;
    console.log(allowed);`;
  const runs = await Promise.all(
    Array.from({ length: 8 }, () => runNode(["--input-type=module", "-e", script, builtFile("index.js"), path, id])),
  );
  expect(runs.map(({ stderr }) => stderr).join("")).toBe("");
  expect(runs.reduce((sum, run) => sum + run.json(), 0)).toBe(37);
  expect(await trust.sources()).toMatchObject([{ spent: 3.7 }]);
});

test("grades rise with ratifications by others, and a derived record is capped by its weakest ancestor", async () => {
  const { trust, say } = await trusting();
  const weak = await say("rumour", {}, "Hearsay");
  const id = await say("lab.org", { derivedFrom: [weak] });
  const grade = async () => (await trust.grade(id)).grade;
  expect(await grade()).toBe("claimed");
  await expect(trust.ratify(id, "audit", "https://LAB.org")).rejects.toMatchObject({ code: "self_ratification" });
  await trust.ratify(id, "independent_witness", "neighbour", "sight");
  expect([await grade(), (await trust.convergenceReport(id)).status]).toEqual(["corroborated", "agreed"]);
  await trust.ratify(id, "reproduction", "rival", "survey");
  await expect(trust.ratify(id, "reproduction", "Rival", "other lens")).rejects.toMatchObject({
    code: "already_ratified",
  });
  expect(await grade()).toBe("verified");
  await trust.credit(id, "good");
  await trust.ratify(id, "prior_art_empty", "library");
  expect(await trust.grade(id)).toMatchObject({ grade: "settled", novel: true });
  expect(await trust.convergenceReport(id)).toMatchObject({ grade: "claimed", cappedBy: weak, status: "adjudicated" });
  await trust.slash({ source: "rival" });
  expect(await grade()).toBe("corroborated");
});

test("an agent cannot write its own ratification", async () => {
  const { memory, trust, say } = await trusting();
  const id = await say("lab");
  await memory
    .as({ agent: "bot", collections: ["ratification"] })
    .remember("reproduction", { collection: "ratification", source: "rival", derivedFrom: [id] });
  expect(await trust.grade(id)).toMatchObject({ grade: "claimed", ratifications: [] });
});

test("standing is logged, sealed, checked by verify, and gone with its subject", async () => {
  const { memory, context, trust, say, path } = await trusting();
  const id = await say("oracular");
  const hideHistory = copyOfCatalog(path);
  const changes = [
    () => trust.credit(id, "good"),
    () => trust.monitor(id, "bad"),
    () => trust.spendIrreversible(id, 0.1, 1),
    () => trust.ratify(id, "audit", "inspectorate", "forensics"),
    () => trust.slash({ source: "oracular", reason: "fabrication" }),
    () => trust.slash({ ids: [id], reason: "plagiarism" }),
  ];
  for (const change of changes) {
    const before = partsOf(context.store).catalog.size;
    await change();
    expect(partsOf(context.store).catalog.size).toBeGreaterThan(before);
  }
  const words = /oracular|inspectorate|forensics|fabrication|plagiarism/;
  expect(withDatabase(path, (database) => database.serialize().toString("latin1"))).not.toMatch(words);
  hideHistory();
  expect((await memory.verify()).problems.map(({ code }) => code)).toEqual(["catalog_changed"]);
  await expect(trust.sources()).rejects.toMatchObject({ code: "tables_damaged" });
  await memory.repair();

  // Losing its records does not free a source; being forgotten by name does.
  await memory.forget(id);
  expect(await trust.sources()).toMatchObject([{ source: "oracular", slashed: true, spent: 0.1, records: 0 }]);
  await memory.forgetSubject("oracular");
  expect([await trust.sources(), (await memory.verify()).problems]).toEqual([[], []]);
  expect(everythingReadable(context)).not.toMatch(words);
});

test("the owner slashes and inspects from the command line", async () => {
  const { say, path } = await trusting();
  const id = await say("oracle");
  const run = (...args) => memseal(["trust", ...args, "--db", path]);
  expect((await run("credit", "good", id)).stdout).toContain("earned");
  expect((await run("slash", "--source", "oracle")).status).toBe(0);
  expect((await run("sources")).stdout).toBe("oracle [global]  1 record, 1 good, 0 bad, SLASHED\n");
  expect((await run("spend-irreversible", id, "--amount", "1", "--budget", "1")).status).toBe(1);
});
