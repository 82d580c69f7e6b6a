// The real release 1, built from the repository's history.
import { execFileSync, spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect } from "vitest";
import { tempDir } from "../support/files.js";
import { bundleChild, startChild } from "./support.js";

const COMMIT = "dc5a8d0";

/** A shallow clone lacks it. */
export const historyHasRelease1 = () => spawnSync("git", ["cat-file", "-e", COMMIT]).status === 0;

/** `start` and `run` take the input of children/release-1.ts. */
export function buildRelease1() {
  const cwd = tempDir();
  execFileSync("tar", ["-x"], { cwd, input: execFileSync("git", ["archive", COMMIT], { maxBuffer: Infinity }) });
  symlinkSync(resolve("node_modules"), join(cwd, "node_modules"));
  execFileSync(process.execPath, ["scripts/build.mjs"], { cwd });
  const program = bundleChild("release-1");
  const dist = join(cwd, "dist");
  const start = (input) => startChild(program, { dist, ...input });
  return { dist, start, run: async (input) => expect(await start(input).ended).toBe(0) };
}
