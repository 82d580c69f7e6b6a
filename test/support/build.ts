import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

// Each run builds its own copy, inside the project so that it finds node_modules.
export default function setup() {
  const dist = resolve(`node_modules/.cache/memseal-${process.pid}`);
  execFileSync(process.execPath, ["scripts/build.mjs", dist], { stdio: "inherit" });
  process.env.MEMSEAL_TEST_DIST = dist;
  // New keyrings go here, and not in the user's own data folder.
  const data = mkdtempSync(join(tmpdir(), "memseal-data-"));
  process.env.XDG_DATA_HOME = data;
  return () => {
    for (const folder of [dist, data]) rmSync(folder, { recursive: true, force: true });
  };
}
