// Times anchoring a backlog to a folder in the modes that `npm run bench` leaves out,
// anchoring one more record, and exporting tiles.
// node bench/l3.mjs [--records N] [--dist DIR] [--keep DIR]
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import "./own-state.mjs";

const { values } = parseArgs({
  options: {
    records: { type: "string", default: "100000" },
    dist: { type: "string", default: "dist" },
    keep: { type: "string" },
  },
});
const { openMemory } = await import(pathToFileURL(resolve(values.dist, "index.js")));
const folder = values.keep ?? mkdtempSync(join(tmpdir(), "memseal-bench-"));
const memory = await openMemory({ path: join(folder, "memory.db"), passphrase: "a passphrase for the benchmark" });

const total = Number(values.records);
for (let done = 0; done < total; done += 10_000) {
  const texts = Array.from({ length: Math.min(10_000, total - done) }, (_, i) =>
    `Parcel ${done + i} left the depot. `.repeat(4),
  );
  await memory.rememberMany(texts.map((text) => ({ text })));
}

async function time(label, work) {
  const [start, cpu] = [performance.now(), process.cpuUsage()];
  const { anchors } = await work();
  const { user, system } = process.cpuUsage(cpu);
  const bytes = anchors?.reduce((sum, anchor) => sum + anchor.bytes, 0);
  const seconds = `${((performance.now() - start) / 1000).toFixed(1)} s (${((user + system) / 1e6).toFixed(1)} s of CPU)`;
  console.log(`${label}: ${seconds}${anchors ? `, ${anchors.length} bundles, ${bytes} bytes` : ""}`);
}

console.log(`${total} records, ${cpus().length} × ${cpus()[0].model}, Node ${process.version}\n${memory.verifierKey}`);
for (const publish of ["checkpoint", "ciphertext"]) {
  await time(publish, () => memory.l3.anchor({ to: join(folder, publish), publish }));
}
await memory.remember("One more parcel left the depot.");
await time("one more record, ciphertext", () =>
  memory.l3.anchor({ to: join(folder, "ciphertext"), publish: "ciphertext" }),
);
await time("tiles", () => memory.l3.tiles(join(folder, "tiles")));
await memory.close();
if (!values.keep) rmSync(folder, { recursive: true });
