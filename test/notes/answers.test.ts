import { utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { findDuplicates, hashOf, shinglesOf } from "../../src/notes/duplicates.js";
import { folderOf, GARDEN } from "./folder.js";

test("the report finds dead links, orphans with suggestions, and the connected share", async () => {
  const report = await (await folderOf(GARDEN)).notes.maintenanceReport();
  expect(report.deadLinks).toEqual([{ path: "home.md", line: 3, target: "Pickling" }]);
  expect(report.orphans.map(({ path, suggestions }) => [path, suggestions.map((each) => each.path).sort()])).toEqual([
    ["garden/bokashi.md", ["garden/compost.md", "kitchen/sourdough.md"]],
    ["taxes.md", []],
  ]);
  expect(report.connectedShare).toBe(3 / 5);
});

test("a note is stale by its front matter first, and by its file's time otherwise", async () => {
  const dated = (fields) => `---\n${fields}\n---\nText`;
  const files = {
    "day-120.md": dated("date: 2025-01-31"),
    "day-121.md": dated("Date: '2025/1/30 09:00'"),
    "revised.md": dated("created: 2001-01-01\nupdated: 2025-05-30T10:00:00Z"),
    "ambiguous.md": dated("date: 01/02/2024"),
    "broken.md": dated("title: a: b"),
    "undated.md": "Text",
  };
  const { notes, dir } = await folderOf(files, { clock: () => new Date("2025-05-31T12:00:00Z") });
  for (const name of ["undated.md", "revised.md"]) utimesSync(join(dir, name), 0, new Date("2024-05-31T00:00:00Z"));
  const report = await notes.maintenanceReport();
  expect(report.stale).toEqual([
    { path: "undated.md", date: "2024-05-31", ageDays: 365, datedBy: "file_time" },
    { path: "day-121.md", date: "2025-01-30", ageDays: 121, datedBy: "front_matter" },
  ]);
  expect(report.warnings).toEqual([
    { path: "ambiguous.md", warning: expect.stringContaining('"01/02/2024" is not a date') },
    { path: "broken.md", warning: expect.stringMatching(/not valid YAML.*line 2/) },
  ]);
  expect((await notes.maintenanceReport({ staleDays: 200 })).stale).toHaveLength(1);
  await expect(notes.maintenanceReport({ staleDays: -1 })).rejects.toMatchObject({ kind: "input" });
});

test("a note that opens with a rule keeps its text", async () => {
  const { notes } = await folderOf({
    "a.md": "---\nJust prose about owls.\n\n---\nMore.",
    "b.md": "---\nOnly owls here.",
  });
  expect((await notes.relevantNotes("owl")).map((hit) => hit.excerpt.line)).toEqual([2, 2]);
});

test("near-duplicates are grouped, and notes that only share words or are empty are not", async () => {
  const words = Array.from({ length: 40 }, (_, index) => `w${index}`);
  const { notes } = await folderOf({
    "one.md": words.join(" "),
    "copy.md": `---\ntags: [x]\n---\n${words.join("\r\n")}`,
    "edited.md": words.with(20, "changed").join(" "),
    "reversed.md": words.toReversed().join(" "),
    "empty.md": "",
    "blank.md": "\n",
  });
  expect((await notes.maintenanceReport()).duplicates).toEqual([
    { paths: ["copy.md", "edited.md", "one.md"], similarity: 0.902 },
  ]);
});

test("the prefix filter finds what comparing every pair finds", { tags: "slow" }, () => {
  const edits = fc.array(fc.tuple(fc.nat(29), fc.nat(5)), { maxLength: 5 });
  fc.assert(
    fc.property(fc.array(edits, { minLength: 2, maxLength: 9 }), (all) => {
      const notes = all.map((changes, index) => {
        const terms = Array.from({ length: 30 }, (_, at) => `t${at}`);
        for (const [at, word] of changes) terms[at] = `new${word}`;
        return { path: `${index}`, shingles: shinglesOf(terms.map(hashOf)) };
      });
      const isClose = (a, b) => {
        const union = new Set([...a.shingles, ...b.shingles]).size;
        return a !== b && (a.shingles.length + b.shingles.length - union) / union >= 0.7;
      };
      const groups = findDuplicates(notes);
      for (const note of notes) {
        const group = groups.find(({ paths }) => paths.includes(note.path));
        const close = notes.filter((other) => isClose(note, other)).map((other) => other.path);
        if (close.length === 0) expect(group).toBeUndefined();
        else expect(group.paths).toEqual(expect.arrayContaining(close));
      }
    }),
    { seed: 11, numRuns: 200 },
  );
});

test("relevant notes come best first, with the line that matches, in any script", async () => {
  const { notes } = await folderOf({ ...GARDEN, "zh.md": "我住在北京市。" });
  expect(await notes.relevantNotes("feeding rye to a starter", { limit: 2 })).toMatchObject([
    { path: "kitchen/sourdough.md", title: "Sourdough", excerpt: { line: 4 } },
    { path: "garden/bokashi.md", title: "bokashi" },
  ]);
  expect(await notes.relevantNotes("北京")).toMatchObject([{ path: "zh.md" }]);
  expect(await notes.relevantNotes("")).toEqual([]);
  await expect(notes.relevantNotes("x", { limit: 0 })).rejects.toMatchObject({ kind: "input" });
});

test("a coverage gap names the words, as typed, that no note supports", async () => {
  expect(await (await folderOf(GARDEN)).notes.coverageGap("Do Earthworms heat the heaps?")).toMatchObject({
    missing: ["Earthworms"],
    supported: [
      { word: "heat", notes: 1 },
      { word: "heaps", notes: 2 },
    ],
    coverage: 0.667,
  });
});

test("gaps are unlinked notes, thin folders and wanted names", async () => {
  const { notes } = await folderOf({ ...GARDEN, "garden/beds/beans.md": "[[pickling]] [[home]] [[Soil]]" });
  expect(await notes.findGaps()).toEqual({
    unlinked: ["garden/bokashi.md", "taxes.md"],
    thinFolders: [
      { folder: "garden/beds", notes: 1 },
      { folder: "kitchen", notes: 1 },
    ],
    wanted: [
      { name: "pickling", links: 2 },
      { name: "Soil", links: 1 },
    ],
  });
});

test("a bridge joins alike notes of different folders, until they are linked", async () => {
  const { notes, write } = await folderOf(GARDEN);
  const bridge = { from: "garden/bokashi.md", to: "kitchen/sourdough.md", sharedWords: ["fermentation", "starter"] };
  expect(await notes.bridgeCandidates()).toMatchObject([bridge]);
  expect(await notes.bridgeCandidates({ note: "bokashi" })).toMatchObject([bridge]);
  write("kitchen/sourdough.md", `${GARDEN["kitchen/sourdough.md"]} [[bokashi]]`);
  expect(await notes.bridgeCandidates()).toEqual([]);
});

test("claims are statements of the prose, with the lines on which they begin", async () => {
  const extra =
    "\n```\nCode always lies to readers.\n```\n- [ ] Buy more rye flour today\n- Wet dough makes larger holes.\n";
  const { notes } = await folderOf({ "bread.md": `---\ntags: food\n---\n${GARDEN["kitchen/sourdough.md"]}${extra}` });
  expect((await notes.extractClaims("bread")).claims).toEqual([
    { line: 6, text: "Fermentation slows because the starter is cold.", signals: ["causal"] },
    { line: 7, text: "Feed the starter rye flour every 12 hours.", signals: ["figure", "absolute"] },
    { line: 14, text: "Wet dough makes larger holes.", signals: [] },
  ]);
});
