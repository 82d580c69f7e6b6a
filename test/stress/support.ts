import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { onTestFinished } from "vitest";
import { MemsealError } from "../../base/error.js";
import { exportText } from "../../src/migrate/export.js";
import { builtFile } from "../support/commands.js";

/** `npm run stress` sets MEMSEAL_STRESS=full. MEMSEAL_SEED gives other random choices. */
export const scaled = (short, full) => (process.env.MEMSEAL_STRESS === "full" ? full : short);
export const SEED = Number(process.env.MEMSEAL_SEED ?? 1);
export const NO_HURRY = scaled(600_000, 7_200_000);

/** A whole number below `bound`, which the seed and the labels decide. */
export const pick = (bound, ...labels) =>
  createHash("sha256")
    .update(JSON.stringify([SEED, labels]))
    .digest()
    .readUInt32BE() % bound;

/** One file with all that a program of children/ uses, because finding modules is most of a short process's cost. */
export function bundleChild(name) {
  const outfile = builtFile(`stress-${name}-${process.pid}.mjs`);
  buildSync({
    entryPoints: [fileURLToPath(new URL(`children/${name}.ts`, import.meta.url))],
    outfile,
    bundle: true,
    minifyWhitespace: true,
    platform: "node",
    format: "esm",
    external: [
      "better-sqlite3",
      "@solana/*",
      "@ardrive/*",
      "@aws-sdk/*",
      "@dha-team/*",
      "@huggingface/*",
      "onnxruntime-web",
      "axios",
      "litesvm",
    ],
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
  });
  return outfile;
}

/** Starts a bundled child, which takes one JSON argument and says one JSON value on each line. */
export function startChild(file, input, launcher = [process.execPath]) {
  const [program, ...flags] = launcher;
  const child = spawn(program, [...flags, file, JSON.stringify(input)], { stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const said = [];
  const lines = createInterface({ input: child.stdout }).on("line", (line) => said.push(JSON.parse(line)));
  const ended = once(child, "close").then(([status, signal]) => signal ?? status);
  async function until(holds) {
    while (!holds(said)) {
      const hasEnded = await Promise.race([once(lines, "line").then(() => false), ended.then(() => true)]);
      if (hasEnded && !holds(said)) throw new Error(`The child ended early, with ${await ended}.`);
    }
  }
  return { child, said, ended, until };
}

export async function allRecords(memory) {
  const records = [];
  for await (const record of memory.imports.records()) records.push(record);
  return records;
}

/** What an export gave, as the whole JSON document, and the code of the error that followed it. */
export async function exportAll(memory) {
  let text = "";
  let code;
  try {
    for await (const piece of exportText(memory)) text += piece;
  } catch (error) {
    if (!(error instanceof MemsealError)) throw error;
    code = error.code;
  }
  return { records: JSON.parse(text).records, code };
}

/** Starts Node with caps on its CPU time and its heap. */
export const cappedAt = (seconds, megabytes = 256) => [
  "sh",
  "-c",
  `ulimit -t ${seconds} && exec "$0" "$@"`,
  process.execPath,
  `--max-old-space-size=${megabytes}`,
];

export const CAPPED = cappedAt(60);

/** As `CAPPED`, for a child that reports its peak memory. Linux counts in the size of whoever forked it, so a shell does. */
export const METERED = ["sh", "-c", '"$0" "$@"; exit $?', ...CAPPED];

/** The rows of the table in docs/reliability.md whose first column has this heading. */
export function documentedLimits(heading) {
  const UNITS = { KiB: 2 ** 10, MiB: 2 ** 20 };
  const [table] = readFileSync("docs/reliability.md", "utf8").split(`| ${heading} |`)[1].split("\n\n");
  return table
    .split("\n")
    .slice(2)
    .map((line) => line.split("|").map((cell) => cell.trim()))
    .map(([, name, most, code]) => {
      const [count, unit] = most.replaceAll(",", "").split(" ");
      return { name, limit: count * (UNITS[unit] ?? 1), past: code.replaceAll("`", "") };
    });
}
