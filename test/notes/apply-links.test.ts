import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { filesUnder } from "../support/files.js";
import { folderOf, GARDEN } from "./folder.js";

const ORPHAN = "garden/bokashi.md";
const BLOCK = "<!-- memseal:links -->\nRelated notes:\n\n- [[compost]]\n- [[sourdough]]\n\n<!-- /memseal:links -->";

test("by default it says what it would do and writes nothing", async () => {
  const { notes, dir } = await folderOf(GARDEN);
  const before = filesUnder(dir);
  expect(await notes.applyLinks()).toEqual({
    dryRun: true,
    changed: [{ path: ORPHAN, links: ["[[compost]]", "[[sourdough]]"] }],
    unchanged: [],
    skipped: [{ path: "taxes.md", reason: "no note is similar enough" }],
  });
  expect(filesUnder(dir)).toEqual(before);
});

test.each(["\n", "\r\n", "\r"])("it appends one block in the file's own line ending %j, once", async (end) => {
  const original = `\uFEFF# Bokashi${end}${GARDEN[ORPHAN].trim()}`;
  const { notes, dir, read } = await folderOf({ ...GARDEN, [ORPHAN]: original });
  chmodSync(join(dir, ORPHAN), 0o664);
  await notes.applyLinks({ dryRun: false });
  expect(read(ORPHAN)).toBe(original + `\n\n${BLOCK}\n`.replaceAll("\n", end));
  const { mode, mtimeMs } = statSync(join(dir, ORPHAN));
  expect(mode & 0o777).toBe(0o664);
  expect((await notes.maintenanceReport()).connectedShare).toBe(4 / 5);

  const once = filesUnder(dir);
  expect(await notes.applyLinks({ dryRun: false })).toMatchObject({ changed: [], unchanged: [ORPHAN] });
  expect(filesUnder(dir)).toEqual(once);
  expect(statSync(join(dir, ORPHAN)).mtimeMs).toBe(mtimeMs);
});

test("run again, it replaces only its block, and not markers quoted in code or left astray", async () => {
  const before = `${GARDEN[ORPHAN]}\r\n\`\`\`\n${BLOCK}\n\`\`\`\n<!-- memseal:links -->\nMine.\n\n`;
  const after = "\r\nWritten afterwards.  \n";
  const { notes, read } = await folderOf({ ...GARDEN, [ORPHAN]: before + BLOCK.replace("compost", "renamed") + after });
  const [{ links }] = (await notes.applyLinks({ notes: ["bokashi"], dryRun: false })).changed;
  expect(links).toContain("[[compost]]");
  const items = links.map((link) => `- ${link}`).join("\n");
  expect(read(ORPHAN)).toBe(before + BLOCK.replace(/- .*\n- .*/, items) + after);
});

test("it leaves alone a linked note, a read-only one, and one that ends inside code", async () => {
  const { notes, dir } = await folderOf({ ...GARDEN, "open.md": `${GARDEN[ORPHAN]}\`\`\`\ncode` });
  chmodSync(join(dir, ORPHAN), 0o444);
  const before = filesUnder(dir);
  const { skipped } = await notes.applyLinks({ notes: ["home", "bokashi", "open"], dryRun: false });
  expect(skipped.map((file) => file.reason)).toEqual([
    "not an orphan",
    "read-only",
    "ends inside an unclosed code block or comment",
  ]);
  await expect(notes.applyLinks({ notes: ["nowhere"], dryRun: false })).rejects.toMatchObject({
    code: "note_not_found",
  });
  expect(filesUnder(dir)).toEqual(before);
});

test("in any folder, the links written resolve, the authors' text stays, and a second run changes nothing", {
  tags: "slow",
}, async () => {
  const path = fc.constantFrom("a.md", "x/a.md", "y/a.md", "x/C# [1].md", "y/b|c (2).md", "é.md", "x/`d`.md", "<b>.md");
  const piece = fc.constantFrom(
    "kiln ",
    "glaze ",
    "clay ",
    "wheel ",
    "\n",
    "\r\n",
    "\n- ",
    "\n> ",
    "\n```\n",
    "`",
    "[[a]]",
  );
  await fc.assert(
    fc.asyncProperty(fc.dictionary(path, fc.string({ unit: piece }), { minKeys: 3 }), async (files) => {
      const { notes, dir, read } = await folderOf(files);
      const { deadLinks } = await notes.maintenanceReport();
      const { changed } = await notes.applyLinks({ dryRun: false });
      const report = await notes.maintenanceReport();
      expect(report.deadLinks).toEqual(deadLinks);
      for (const { path } of changed) expect(report.orphans.map((orphan) => orphan.path)).not.toContain(path);
      for (const [path, text] of Object.entries(files)) expect(read(path).slice(0, text.length)).toBe(text);
      const once = filesUnder(dir);
      expect((await notes.applyLinks({ dryRun: false })).changed).toEqual([]);
      expect(filesUnder(dir)).toEqual(once);
    }),
    { seed: 11, numRuns: 60 },
  );
});
