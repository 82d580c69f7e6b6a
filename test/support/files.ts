import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, TestRunner } from "vitest";

// Left alone, `toEqual` walks a file's bytes as so many properties, which takes seconds for one small store.
expect.addEqualityTesters([(a, b) => (Buffer.isBuffer(a) && Buffer.isBuffer(b) ? a.equals(b) : undefined)]);

/** A folder that is removed when the current test ends. */
export const tempDir = () => newFolderIn(tmpdir());

/** The same on another device, and outside the temporary folder, as a container's volume is. Only Linux has one at hand. */
export function volumeDir() {
  if (process.platform !== "linux") TestRunner.getCurrentTest().context.skip();
  return newFolderIn("/dev/shm");
}

function newFolderIn(parent) {
  const dir = mkdtempSync(join(parent, "memseal-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** The bytes of every file under a folder, by path. */
export function filesUnder(dir) {
  const paths = readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((item) => item.isFile())
    .map((item) => join(item.parentPath, item.name));
  return new Map(paths.map((path) => [path, readFileSync(path)]));
}

/** Other people's vectors and data, which only the conformance tests and benchmarks read. */
export const sharedPath = (name) => resolve(process.env.MEMSEAL_SHARED ?? "../shared", name);
export const sharedJson = (name) => JSON.parse(readFileSync(sharedPath(name), "utf8"));
