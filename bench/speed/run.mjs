// memseal beside a plain SQLite store. docs/performance.md gives the method.
// npm run bench [-- --sizes 10000,100000] [--vectors N] [--every-command] [--svg FILE] [--dist DIR]
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { drawGrowth } from "./chart.mjs";
import { runNode, startMs } from "./child.mjs";
import { queriesFor, recordsFrom } from "./text.mjs";
import { measureWholeStoreCommands } from "./whole-store.mjs";
import "../own-state.mjs";

const { values } = parseArgs({
  options: {
    sizes: { type: "string", default: "10000,100000,1000000" },
    vectors: { type: "string" },
    "every-command": { type: "boolean" },
    svg: { type: "string", default: join(tmpdir(), "memseal-growth.svg") },
    dist: { type: "string", default: "dist" },
  },
});
const sizes = values.sizes
  .split(",")
  .map(Number)
  .sort((a, b) => a - b);
const vectors = Number(values.vectors ?? Math.min(100_000, sizes.at(-1)));
if (![...sizes, vectors || 100].every((size) => Number.isInteger(size) && size >= 100)) {
  console.error("Give whole numbers of at least 100, as in --sizes 10000,100000. --vectors 0 leaves vectors out.");
  process.exit(2);
}
const dist = resolve(values.dist);
const TASKS = fileURLToPath(new URL("tasks.mjs", import.meta.url));

const shown = (number) => Number(number.toPrecision(3)).toLocaleString("en");
const rows = [];

/** `against` names what the figure is divided by, where that is not the same work on the baseline. */
function report(row) {
  const { work, size, unit, ours, plain, against = "baseline", megabytes, note } = row;
  rows.push(row);
  const cells = [
    work.padEnd(26),
    `${shown(ours)} ${unit}`.padStart(16),
    (plain ? `${shown(ours / plain)} × ${against} (${shown(plain)})` : "").padEnd(38),
    megabytes ? `${Math.round(megabytes)} MB`.padStart(7) : "",
    note ?? "",
  ];
  console.log(`${size.toLocaleString("en").padStart(9)}  ${cells.join("  ").trimEnd()}`);
}

function toolsFor(folder, size) {
  mkdirSync(folder);
  const files = ["--db", join(folder, "memory.db"), "--keyring", join(folder, "memory.db.key")];
  const command = (...args) => [join(dist, "memseal.js"), ...files, ...args];
  async function task(name, side) {
    const { output, megabytes } = await runNode([TASKS, name, side, folder, String(size), dist]);
    return { ...JSON.parse(output), megabytes };
  }
  const both = async (name) => [await task(name, "memseal"), await task(name, "baseline")];
  return { folder, size, command, task, both, row: (work, figures) => report({ work, size, ...figures }) };
}

async function measureWholeStore({ folder, size, command, task, row }) {
  const file = join(folder, "records.jsonl");
  for (let first = 0; first < size; first += 10_000) {
    const lines = recordsFrom(first, Math.min(10_000, size - first)).map((record) => `${JSON.stringify(record)}\n`);
    appendFileSync(file, lines.join(""));
  }
  const bulk = await task("fill", "baseline");
  async function rated(work, args, countOf, against) {
    const { output, seconds, megabytes } = await runNode([...args, "--json"]);
    const ours = countOf(JSON.parse(output)) / seconds;
    row(work, { unit: "/s", ours, plain: against && bulk.rate, against, megabytes });
  }
  await rated("import", command("import", file), ({ imported }) => imported, "baseline");
  const bytesOf = (name) => statSync(join(folder, name)).size / size;
  row("bytes for each record", { unit: "B", ours: bytesOf("memory.db"), plain: bytesOf("baseline.db") });
  rmSync(file);

  await rated("verify", command("verify"), ({ entries }) => entries, "bulk write");
  const bundles = join(folder, "bundles");
  await rated("l3 to a folder", command("l3", "--to", bundles), (anchoring) => anchoring.size);
  const key = (await runNode(command("identity"))).output.trim();
  const verifier = [join(dist, "l3-verify.js"), key, "--from", bundles];
  await rated("l3-verify", verifier, ({ checked }) => checked.entries, "bulk write");
  rmSync(bundles, { recursive: true });
}

async function measureCalls({ size, command, task, both, row }) {
  const recall = command("recall", queriesFor(size, 1)[0]);
  const { megabytes } = await runNode(recall);
  const start = { ours: await startMs(recall), plain: await startMs(["--eval", ""]) };
  row("open and first recall", { unit: "ms", ...start, against: "bare Node", megabytes });

  const [ours, plain] = await both("recall");
  const note = `${ours.same} of ${ours.compared} top tens as exhaustive scoring gives`;
  row("recall, p95", { unit: "ms", ours: ours.ms, plain: plain.ms, megabytes: ours.megabytes, note });
  row("  the same p95", { unit: "ms", ours: ours.ms, plain: plain.sparedMs, against: "FTS5, no stop words" });
  async function compare(name, unit, figure) {
    const [memseal, baseline] = await both(name);
    row(name, { unit, ours: memseal[figure], plain: baseline[figure], megabytes: memseal.megabytes });
    return baseline[figure];
  }
  await compare("forget", "ms", "ms");
  const oneAtATime = await compare("remember", "/s", "rate");
  const crowd = await task("crowd", "memseal");
  const against = "baseline, one at a time";
  row("remember, 32 callers", { unit: "/s", ours: crowd.rate, plain: oneAtATime, against, megabytes: crowd.megabytes });
  await compare("rememberMany", "/s", "rate");
}

async function measureStart({ size, command, task, row }) {
  await task("fill", "memseal");
  const ours = await startMs(command("recall", queriesFor(size, 1)[0]));
  row("a command's start", { unit: "ms", ours, plain: await startMs(["--eval", ""]), against: "bare Node" });
}

async function measureVectors({ task, row }) {
  const { ms, scanMs, shared } = await task("vectors", "memseal");
  const note = `${shown(100 * shared)}% of the scan's top ten`;
  row("recall with vectors, p95", { unit: "ms", ours: ms, plain: scanMs, against: "float32 scan", note });
}

const root = mkdtempSync(join(tmpdir(), "memseal-bench-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));
process.on("SIGINT", () => process.exit(130));

console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}`);
await measureStart(toolsFor(join(root, "small"), 100));
if (vectors > 0) await measureVectors(toolsFor(join(root, "vectors"), vectors));
let tools;
for (const size of new Set(sizes)) {
  if (tools) rmSync(tools.folder, { recursive: true });
  tools = toolsFor(join(root, String(size)), size);
  await measureWholeStore(tools);
  await measureCalls(tools);
}
writeFileSync(values.svg, drawGrowth(rows));
console.log(`Drew ${values.svg}`);
if (values["every-command"]) await measureWholeStoreCommands(tools);
