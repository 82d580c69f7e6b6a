import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openNotes } from "../../src/notes/index.js";
import { NO_HURRY, scaled } from "../stress/support.js";
import { tempDir } from "../support/files.js";
import { folderOf } from "./folder.js";

const TARGET = "---\naliases: [The Bistro, 2024]\n---\n# Café\n\n## Opening hours\n\nAll day. ^when\n";
const orphansOf = (report) => report.orphans.map((orphan) => orphan.path);

describe.each([
  ["composed", "places/Café Straße.md"],
  ["decomposed", "places/Café Straße.md".normalize("NFD")],
])("a note with a %s name", (_, path) => {
  test.each([
    "[[Café Straße]]",
    "[[Café Straße|a label]]",
    "[[Café Straße#Opening hours]]",
    "[[Café Straße#Café#Opening hours|both]]",
    "[[Café Straße#^when]]",
    "[[places/Café Straße]]",
    "[[../places/Café Straße.md]]",
    "[[/places/Café Straße]]",
    "![[Café Straße]]",
    "[[the bistro]]",
    "[[2024]]",
    "[[CAFÉ STRASSE]]",
    "[[ café straße ]]",
    "[[Café Straße]]".normalize("NFD"),
    "| a | b |\n|---|---|\n| [[Café Straße\\|label]] | 1 |",
    "- item\n\t- **[[Café Straße]]**",
    '---\nrelated: "[[Café Straße]]"\n---\n',
    "[text](../places/Caf%C3%A9%20Stra%C3%9Fe.md#opening-hours)",
  ])("is reached by %j", async (link) => {
    const { notes } = await folderOf({ [path]: TARGET, "diary/monday.md": link });
    expect(await notes.maintenanceReport()).toMatchObject({
      deadLinks: [],
      deadHeadings: [],
      orphans: [],
      connectedShare: 1,
    });
  });
});

test.each([
  "`[[a]] [[gone]]`",
  "``one ` [[a]] [[gone]]``",
  "```\n[[a]] [[gone]]\n```",
  "~~~md\n[[a]] [[gone]]\n~~~",
  "````\n```\n[[a]] [[gone]]\n```\n````",
  "> - quoted\n>   ```\n>   [[a]] [[gone]]\n>   ```",
  "text\n\n    [[a]] [[gone]]",
  "```\nnever closed [[a]] [[gone]]",
  "see <code>[[a]] [[gone]]</code>",
  "<!-- [[a]] [[gone]] -->",
  "\\[\\[a]] \\[[gone]]",
  "[[1]](https://example.org/gone.md) [site](https://example.org/a.md) [up](../outside.md)",
])("%j is no link", async (text) => {
  const report = await (await folderOf({ "a.md": "A", "b.md": text })).notes.maintenanceReport();
  expect(report.deadLinks).toEqual([]);
  expect(orphansOf(report)).toEqual(["a.md", "b.md"]);
});

test.each(["\n", "\r\n", "\r"])("dead links and headings come with their lines, ended by %j", async (end) => {
  const lines = [
    "\uFEFF---",
    "up: '[[parent]]'",
    "---",
    "`two",
    "lines` [[gone|x]]",
    "",
    "> a",
    "> [b](lost.md) [[a#No]]",
  ];
  const { notes } = await folderOf({
    "a.md": "# Yes\n![[cat.png]] ![[dog.png]] [[#Yes]]",
    "b.md": lines.join(end),
    "img/Cat.PNG": "",
  });
  const report = await notes.maintenanceReport();
  expect(report.deadLinks).toEqual([
    { path: "a.md", line: 2, target: "dog.png" },
    { path: "b.md", line: 2, target: "parent" },
    { path: "b.md", line: 5, target: "gone" },
    { path: "b.md", line: 8, target: "lost.md" },
  ]);
  expect(report.deadHeadings).toEqual([{ path: "b.md", line: 8, target: "a.md", heading: "No" }]);
});

test("of several notes with one name, a link takes the one beside it, or the one that its path names", async () => {
  const { notes } = await folderOf({
    "a/index.md": "",
    "b/index.md": "",
    "b/page.md": "[[index]]",
    "c/deep/index.md": "",
    "other.md": "---\nalias: index\n---\n",
    "top.md": "[[deep/index]] [[eep/index]]",
  });
  const report = await notes.maintenanceReport();
  expect(orphansOf(report)).toEqual(["a/index.md", "other.md"]);
  expect(report.deadLinks).toEqual([{ path: "top.md", line: 1, target: "eep/index" }]);
});

test("a link to itself or to a picture does not save a note from being an orphan", async () => {
  const { notes } = await folderOf({ "a.md": "[[a]] ![[p.png]]", "p.png": "" });
  expect(orphansOf(await notes.maintenanceReport())).toEqual(["a.md"]);
});

test("symbolic links out of the folder are not followed, and those inside are another name", async () => {
  const parent = tempDir();
  const [dir, outside] = [join(parent, "notes"), join(parent, "notes-private")];
  for (const folder of [dir, outside]) mkdirSync(folder);
  writeFileSync(join(outside, "diary.md"), "The zeppelin is hidden in the barn.");
  writeFileSync(join(dir, "a.md"), "[[leak]] [[../notes-private/diary]] [[shortcut]]");
  writeFileSync(join(dir, "b.md"), "Plain.");
  symlinkSync(join(outside, "diary.md"), join(dir, "leak.md"));
  symlinkSync(outside, join(dir, "door"));
  symlinkSync(dir, join(dir, "loop"));
  symlinkSync("b.md", join(dir, "shortcut.md"));
  symlinkSync(dir, join(parent, "by-link"));

  const notes = await openNotes(join(parent, "by-link"));
  const report = await notes.maintenanceReport();
  expect(report).toMatchObject({ notes: 2, orphans: [] });
  expect(report.deadLinks.map((link) => link.target)).toEqual(["leak", "../notes-private/diary"]);
  expect(report.skipped).toEqual(
    ["door", "leak.md"].map((path) => ({ path, reason: "a symbolic link out of the folder" })),
  );
  expect(await notes.relevantNotes("zeppelin")).toEqual([]);
  for (const name of ["leak.md", "door/diary.md", "../notes-private/diary.md", join(outside, "diary.md")]) {
    await expect(notes.extractClaims(name)).rejects.toMatchObject({ code: "note_not_found" });
  }
});

test("files that are too large or not UTF-8 are named, and links to them are not dead", async () => {
  const { notes } = await folderOf({
    "a.md": "[[big]] [[wide]]",
    "big.md": "x".repeat(2 * 1024 * 1024 + 1),
    "fits.MD": "word ".repeat(419_430).padEnd(2 * 1024 * 1024),
    "wide.md": Buffer.from("\uFEFFtext", "utf16le"),
    ".trash/old.md": "[[gone]]",
  });
  expect(await notes.maintenanceReport()).toMatchObject({
    notes: 2,
    deadLinks: [],
    skipped: [
      { path: "big.md", reason: "larger than 2 MiB" },
      { path: "wide.md", reason: "not UTF-8 text; save it as UTF-8" },
    ],
  });
  await expect(notes.extractClaims("big")).rejects.toThrow("larger than 2 MiB");
});

test("answers follow files that are added, edited and removed", async () => {
  const { notes, write, dir } = await folderOf({ "a.md": "[[b]] apples" });
  expect((await notes.maintenanceReport()).deadLinks).toHaveLength(1);
  write("b.md", "pears");
  expect((await notes.maintenanceReport()).deadLinks).toEqual([]);
  write("a.md", "[[b]] quinces");
  expect(await notes.relevantNotes("apple")).toEqual([]);
  expect(await notes.relevantNotes("quince")).toMatchObject([{ path: "a.md" }]);
  rmSync(join(dir, "b.md"));
  expect(await notes.indexStatus()).toMatchObject({ notes: 1, links: 0 });
});

test("a path that is not a folder is bad input, and an empty folder is not", async () => {
  const { dir } = await folderOf({ "a.md": "" });
  for (const path of ["", join(dir, "a.md"), join(dir, "missing")]) {
    await expect(openNotes(path)).rejects.toMatchObject({ code: "bad_path", kind: "input" });
  }
  expect(await (await openNotes(tempDir())).maintenanceReport()).toMatchObject({ notes: 0, connectedShare: 0 });
});

test("dead links for which the report has no room are counted in a warning", { tags: "slow" }, async () => {
  const path = `${`${"f".repeat(200)}/`.repeat(4)}a.md`;
  const { deadLinks, warnings } = await (await folderOf({ [path]: "[[b]] ".repeat(20_000) })).notes.maintenanceReport();
  expect(warnings).toEqual([
    { path, warning: expect.stringMatching(`^${20_000 - deadLinks.length} of its dead links`) },
  ]);
});

test.runIf(scaled(false, true))(
  "a folder of too many notes is refused",
  async () => {
    const { notes, write } = await folderOf({});
    for (let n = 0; n <= 100_000; n++) write(`${n}.md`, "");
    await expect(notes.indexStatus()).rejects.toMatchObject({
      code: "too_large",
      message: expect.stringContaining("100,000 Markdown files"),
    });
  },
  NO_HURRY,
);
