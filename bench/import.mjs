// Peak memory and CPU time of `memseal import` on a generated JSON Lines file. Run `npm run build` first.
// Usage: node bench/import.mjs [RECORDS] [FOLDER_OF_THE_BUILD]
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const [records = 1_000_000, dist = "dist"] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "memseal-bench-"));
const file = join(folder, "records.jsonl");

let seed = 1;
function below(limit) {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed % limit;
}
// A few words are common and most are rare, as in real text.
const word = () => `w${Math.floor(50_000 ** (below(10_000) / 10_000)).toString(36)}ing`;
const line = (n) => {
  const text = `Note ${n}: ${Array.from({ length: 12 }, word).join(" ")}`;
  return `${JSON.stringify({ text, subject: `person-${below(5000)}`, source: `feed-${below(20)}` })}\n`;
};

try {
  for (let first = 0; first < records; first += 10_000) {
    appendFileSync(file, Array.from({ length: Math.min(10_000, records - first) }, (_, n) => line(first + n)).join(""));
  }
  const probe = 'data:text/javascript,process.on("exit", () => console.log(JSON.stringify(process.resourceUsage())))';
  const command = [join(dist, "memseal.js"), "--db", join(folder, "memory.db"), "import", file];
  const output = execFileSync(process.execPath, ["--import", probe, ...command], { encoding: "utf8" })
    .trim()
    .split("\n");
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(output.pop());
  console.log(output.join("\n"));
  console.log(`File: ${(statSync(file).size / 1e6).toFixed(0)} MB`);
  console.log(`Peak memory: ${((maxRSS * 1024) / 1e6).toFixed(0)} MB`);
  console.log(`CPU time: ${((userCPUTime + systemCPUTime) / 1e6).toFixed(0)} s`);
} finally {
  rmSync(folder, { recursive: true });
}
