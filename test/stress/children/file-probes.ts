// The limits of files to import, and of folders of notes.
import { mkdirSync, mkdtempSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { FolderTally } from "../../../base/markdown-files.js";
import { planImport } from "../../../src/migrate/plan.js";
import { openNotes } from "../../../src/notes/index.js";
import { chars, pastOnly, refuse } from "./probes.js";

const each = (count, make) => Array.from({ length: count }, (_, n) => make(n)).join("");
const importing = (name, content) => planImport({ name, content });
const markdown = (content) => importing("a.md", content);
const frontMatter = (yaml) => markdown(`---\n${yaml}\n---\nText`);

async function* pipe(bytes) {
  const megabyte = Buffer.alloc(2 ** 20);
  for (let left = bytes; left > 0; left -= megabyte.length) yield megabyte.subarray(0, left);
}

export function fileProbes(parent) {
  const newFolder = () => mkdtempSync(join(parent, "notes-"));

  async function note(content, path = "a.md") {
    const folder = newFolder();
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
    const { skipped } = await (await openNotes(folder)).indexStatus();
    if (skipped.length > 0) await refuse("skipped");
  }

  /** Folders of this size take minutes to make. */
  const tallied = (what) => (n) => new FolderTally(parent).add(what, n);

  return {
    "One record in a file to import": pastOnly((n) =>
      importing("a.jsonl", `{"text":"a"}\n{"text":"${chars(n - 11)}"}\n`),
    ),
    "An import from a pipe": pastOnly((n) => planImport({ content: pipe(n) })),
    "JSON values in one record, as commas and opening brackets": (n) =>
      importing("a.json", `[{"text":"a","b":[${"0,".repeat(n - 3)}0]}]`),
    "JSON values around a file's lists of records": pastOnly((n) =>
      importing("a.json", `{"results":[],"b":[${"0,".repeat(n - 4)}0]}`),
    ),
    "The depth of JSON to import": (n) =>
      importing("a.jsonl", `{"text":"a","b":${"[".repeat(n - 1)}${"]".repeat(n - 1)}}`),
    "Cells in a row of CSV": (n) => importing("a.csv", `text\na${",".repeat(n - 1)}\n`),
    "Empty rows in CSV, other than blank lines": pastOnly((n) => importing("a.csv", `text,a\n${",\n".repeat(n)}`)),
    "Lines of a Markdown file": pastOnly((n) => markdown("\n".repeat(n))),
    "Its quoted lines, once for each level": pastOnly((n) => markdown(">\n".repeat(n))),
    "Its table cells and escapes": pastOnly((n) => markdown("|".repeat(n))),
    "The depth of its lists and quotations": (n) => markdown(`${">".repeat(n)}a`),
    "Its front matter and headings, once for each record": pastOnly((n) =>
      markdown(`# ${"a".repeat(2 ** 17)}\n${"- a\n".repeat(Math.ceil(n / 2 ** 17))}`),
    ),
    "Front matter": (n) => frontMatter(`a: ${chars(n - "---\na: \n---\n".length)}`),
    "The depth of front matter": (n) => frontMatter(`a: ${"[".repeat(n - 1)}${"]".repeat(n - 1)}`),
    "YAML aliases in front matter": (n) => frontMatter(each(n, (at) => `a${at}: &a${at} x\nb${at}: *a${at}\n`)),
    "A note in a folder": pastOnly((n) => note(chars(n))),
    "A note's links and headings": pastOnly((n) => note("#\n".repeat(n))),
    "A note's different words": pastOnly((n) =>
      note(each(n, (at) => String.fromCharCode(0x4e00 + (at % 2 ? at % 997 : 1000 + Math.floor(at / 997))))),
    ),
    "Marks and line ends in a note's paragraph": pastOnly((n) => note(`a${"*".repeat(n)}a`)),
    "The depth of a folder of notes": (n) => note("Text", `${"a/".repeat(n)}a.md`),
    "A folder's Markdown files": tallied("Markdown files"),
    "Its files, folders and aliases": tallied("files, folders and aliases"),
    "Its paths, titles and aliases": tallied("characters of paths, titles and aliases"),
    "Its notes": pastOnly(async (n) => {
      const folder = newFolder();
      for (let left = n; left > 0; left -= 2 ** 21) {
        writeFileSync(join(folder, `${left}.md`), "");
        truncateSync(join(folder, `${left}.md`), Math.min(left, 2 ** 21));
      }
      await (await openNotes(folder)).indexStatus();
    }),
    "Its links and headings": tallied("links and headings"),
    "Its different words, counted note by note": tallied("different words, counted note by note"),
    "A query over notes": async (n) => (await openNotes(newFolder())).relevantNotes(chars(n)),
  };
}
