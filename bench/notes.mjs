// Times the maintenance report on generated folders, against only reading and parsing the same files.
// Usage: node bench/notes.mjs [DIST]. Exits 1 if the report takes 10 times as long, or grows much faster than the folder.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import markdownIt from "markdown-it";
import { parse } from "yaml";

const SIZES = [2_500, 5_000, 10_000, 20_000];
const RUNS = 3;
const VOCABULARY = 30_000;
const [dist = "dist", task, folder] = process.argv.slice(2);
const { openNotes } = await import(pathToFileURL(resolve(dist, "notes.js")));

const TASKS = {
  parse() {
    const parser = markdownIt({ html: true });
    for (const path of readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".md"))) {
      const [, frontMatter, body] = readFileSync(join(folder, path), "utf8").split("---\n");
      parse(frontMatter);
      parser.parse(body, {});
    }
    return {};
  },
  async report() {
    const { notes, deadLinks, orphans, duplicates } = await (await openNotes(folder)).maintenanceReport();
    return { notes, deadLinks: deadLinks.length, orphans: orphans.length, duplicates: duplicates.length };
  },
};

/** Notes of about 200 words of Zipf frequency. A tenth follow one template, a fiftieth are copies, a fifth are orphans. */
function generate(dir, size) {
  let seed = 11;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const below = (limit) => Math.floor(random() * limit);
  const spell = (rank) =>
    [...rank.toString(20)].map((digit) => `${"bcdfghjklmnpqrstvwxz"[parseInt(digit, 20)]}a`).join("");
  const sentence = () => `${Array.from({ length: 12 }, () => spell(Math.floor(VOCABULARY ** random()))).join(" ")}.`;
  const paragraphs = (count) => Array.from({ length: count }, () => [0, 1, 2, 3].map(sentence).join(" ")).join("\n\n");
  const link = () => `[[note ${random() < 0.02 ? size + below(size) : below(size / 5) * 5 + 1 + below(4)}]]`;
  const template = paragraphs(3);
  let body = "";
  for (let index = 0; index < size; index++) {
    if (index % 50 !== 49) body = index % 10 === 3 ? `${template}\n\n${paragraphs(1)}` : paragraphs(4);
    const links = index % 5 === 0 ? "" : `- ${link()}\n- ${link()}\n- ${link()}\n`;
    const fields = `aliases: [alias ${index}]\ntags: [${spell(below(40))}]\ndate: ${2020 + below(7)}-03-14\n`;
    const area = join(dir, `area ${below(50)}`);
    mkdirSync(area, { recursive: true });
    writeFileSync(join(area, `note ${index}.md`), `---\n${fields}---\n# Note ${index}\n\n${body}\n\n${links}`);
  }
}

/** The fastest of several runs, each in a new process, so that none finds anything cached by another. */
function measure(name, dir) {
  const run = () => JSON.parse(execFileSync(process.execPath, [fileURLToPath(import.meta.url), dist, name, dir]));
  return Array.from({ length: RUNS }, run).sort((a, b) => a.ms - b.ms)[0];
}

if (task) {
  const start = performance.now();
  const found = await TASKS[task]();
  console.log(JSON.stringify({ ms: Math.round(performance.now() - start), ...found }));
} else {
  const rows = SIZES.map((size) => {
    const dir = mkdtempSync(join(tmpdir(), "memseal-notes-"));
    try {
      generate(dir, size);
      const [{ ms: parseMs }, { ms: reportMs, ...found }] = [measure("parse", dir), measure("report", dir)];
      return { ...found, parseMs, reportMs, ratio: Number((reportMs / parseMs).toFixed(1)) };
    } finally {
      rmSync(dir, { recursive: true });
    }
  });
  const [from, to] = rows.slice(-2);
  const exponent = Math.log(to.reportMs / from.reportMs) / Math.log(to.notes / from.notes);
  console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}, best of ${RUNS}`);
  console.table(rows);
  console.log(`From ${from.notes} to ${to.notes} notes, time grows as notes^${exponent.toFixed(2)}`);
  process.exitCode = rows.every((row) => row.ratio < 10) && exponent < 1.3 ? 0 : 1;
}
