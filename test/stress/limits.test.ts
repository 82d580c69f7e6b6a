import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { tempDir } from "../support/files.js";
import { bundleChild, startChild } from "./support.js";

const CPU_SECONDS = 60;
const HEAP_MEGABYTES = 256;
const PEAK_MEGABYTES = 500;
const UNITS = { KiB: 2 ** 10, MiB: 2 ** 20 };

/** Their sizes are in verify/limits.ts. test/verify has those that need a server or a file. */
const VERIFIERS = {
  bundleBytes: "too_large",
  bundles: "too_large",
  noteBytes: "checkpoint_malformed",
  noteSignatures: "checkpoint_malformed",
  proofHashes: "refused",
};

test("each limit in the docs is the real one, and input just past it is refused within a cap on memory and time", async () => {
  const table = readFileSync("docs/reliability.md", "utf8").split("## Limits")[1].split("\n## ")[0];
  const rows = table
    .split("\n")
    .filter((line) => line.startsWith("|"))
    .slice(2)
    .map((line) => line.split("|").map((cell) => cell.trim()))
    .map(([, name, most, code]) => {
      const [count, unit] = most.replaceAll(",", "").split(" ");
      return { name, limit: count * (UNITS[unit] ?? 1), past: code.replaceAll("`", "") };
    });
  const limits = Object.fromEntries(rows.map(({ name, limit }) => [name, limit]));
  const capped = [
    "sh",
    "-c",
    `ulimit -t ${CPU_SECONDS} && exec "$0" "$@"`,
    process.execPath,
    `--max-old-space-size=${HEAP_MEGABYTES}`,
  ];
  const { said, ended } = startChild(bundleChild("past-limits"), { folder: tempDir(), limits }, capped);
  expect(await ended).toBe(0);
  expect(said.pop().peakMegabytes).toBeLessThan(PEAK_MEGABYTES);
  expect(said).toEqual([
    ...rows.map(({ name, past }) => ({ name, past })),
    ...Object.entries(VERIFIERS).map(([name, past]) => ({ name, past })),
  ]);
});
