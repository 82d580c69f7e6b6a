// Times a rotation, a backup and a recovery. Usage: npm run build && node bench/keys.mjs [records] [built folder]
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import "./own-state.mjs";

const [records = 100_000, dist = "dist"] = process.argv.slice(2);
const { openMemory, recoverMemory } = await import(pathToFileURL(resolve(dist, "index.js")));
const dir = mkdtempSync(join(tmpdir(), "memseal-bench-"));

async function timed(name, work) {
  const [start, used] = [performance.now(), process.cpuUsage()];
  const result = await work();
  const { user, system } = process.cpuUsage(used);
  console.log(
    `${name}: ${((user + system) / 1e6).toFixed(1)} s of CPU, ${((performance.now() - start) / 1e3).toFixed(1)} s in all`,
  );
  return result;
}

try {
  console.log(`${records} records, Node ${process.version}, ${cpus().length} × ${cpus()[0].model}`);
  const memory = await openMemory({ path: join(dir, "memory.db"), keyring: join(dir, "memory.db.key") });
  for (let done = 0; done < records; done += 10_000) {
    const note = (_, n) => ({
      text: `Order ${done + n} was shipped to depot ${n % 97}`,
      subject: `customer ${n % 500}`,
    });
    await memory.rememberMany(Array.from({ length: Math.min(10_000, records - done) }, note));
  }
  await timed("rotate", () => memory.keys.rotate());
  const parts = await timed("backup", () => memory.keys.backup(join(dir, "data"), { keysTo: join(dir, "keys") }));
  await memory.close();
  await timed("recover", () =>
    recoverMemory({ ...parts, path: join(dir, "recovered.db"), keyring: join(dir, "recovered.db.key") }),
  );
  for (const [name, file] of Object.entries(parts))
    console.log(`${name} part: ${(statSync(file).size / 1e6).toFixed(1)} MB`);
} finally {
  rmSync(dir, { recursive: true, force: true });
}
