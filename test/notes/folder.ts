import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { openNotes } from "../../src/notes/index.js";
import { tempDir } from "../support/files.js";

/** A temporary folder that holds `files`, and the library opened on it. */
export async function folderOf(files, options = {}) {
  const dir = tempDir();
  const write = (path, content) => {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  };
  for (const [path, content] of Object.entries(files)) write(path, content);
  return { dir, write, read: (path) => readFileSync(join(dir, path), "utf8"), notes: await openNotes(dir, options) };
}

export const GARDEN = {
  "home.md": "# Home\n\nStart at [[sourdough]] or [[compost]]. One day: [[Pickling]].\n",
  "kitchen/sourdough.md":
    "# Sourdough\n\nFermentation slows because the starter is cold.\nFeed the starter rye flour every\n12 hours. Is the oven hot?\n",
  "garden/compost.md": "# Compost\n\nBacteria heat the heap. Turn the heap when its temperature drops.\n",
  "garden/bokashi.md": "Bokashi is fermentation of scraps by bacteria, from a bran starter, before the heap.\n",
  "taxes.md": "---\nupdated: 2020-01-15\n---\nThe return is due in April.\n",
};
