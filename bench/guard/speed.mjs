// CPU time of redaction on an ordinary note, and on awkward texts of growing size. Usage: node bench/guard/speed.mjs
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { AWKWARD_UNITS, awkwardText } from "./awkward.mjs";

const source = fileURLToPath(new URL("../../src/guard/secrets.ts", import.meta.url));
const { outputFiles } = await build({ entryPoints: [source], bundle: true, format: "esm", write: false });
const { redactSecrets } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

function cpuMs(text, times) {
  const start = process.cpuUsage();
  for (let time = 0; time < times; time++) redactSecrets(text);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000 / times;
}

const NOTE = "Alice moved to Lisbon in March 2021, and works at the harbour office with Bob.";
cpuMs(NOTE, 1000);
console.log(`a note of ${NOTE.length} characters: ${(1000 * cpuMs(NOTE, 50_000)).toFixed(1)} µs`);

for (const kib of [256, 512, 1024]) {
  const times = AWKWARD_UNITS.map((unit) => ({ unit, ms: cpuMs(awkwardText(unit, kib * 1024), 1) }));
  times.sort((a, b) => a.ms - b.ms);
  const [median, worst] = [times[times.length >> 1], times.at(-1)];
  console.log(
    `${kib} KiB, ${times.length} awkward texts: median ${median.ms.toFixed(0)} ms, worst ${worst.ms.toFixed(0)} ms (${JSON.stringify(worst.unit)})`,
  );
}
