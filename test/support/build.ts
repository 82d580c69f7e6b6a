import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { resolve } from "node:path";

// Each run builds its own copy, inside the project so that it finds node_modules.
export default function setup() {
  const dist = resolve(`node_modules/.cache/memseal-${process.pid}`);
  execFileSync(process.execPath, ["scripts/build.mjs", dist], { stdio: "inherit" });
  process.env.MEMSEAL_TEST_DIST = dist;
  return () => rmSync(dist, { recursive: true, force: true });
}
