import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

/** Runs the check on a tree of these files, and gives each fault that it prints. */
function faultsIn(files) {
  const root = mkdtempSync(join(tmpdir(), "memseal-imports-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const top of ["base", "verify", "keys", "anchor", "src", "test"]) mkdirSync(join(root, top));
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), `${text}\n`);
  }
  const { status, stdout } = spawnSync(process.execPath, ["scripts/check-imports.mjs", root], { encoding: "utf8" });
  const faults = stdout.trim().split("\n").slice(0, -1);
  expect(status).toBe(faults.length > 0 ? 1 : 0);
  return faults;
}

/** Each has a statement, a file in which it breaks the rule, and one in which it does not. */
const CASES = [
  ["SQL stays", 'import Database from "better-sqlite3";', "src/records/a.ts", "src/store/a.ts"],
  ["SQL stays", 'import type { Sql } from "../store/sqlite/sql.js";', "src/records/a.ts", "src/store/a.ts"],
  ["SQL stays", 'import { connect } from "../store/sqlite/driver.js";', "src/records/a.ts", "src/store/a.ts"],
  ["a Reader or a Writer", 'import {\n  partsOf,\n} from "../store/parts.js";', "src/audit/a.ts", "src/store/a.ts"],
  ["a Reader or a Writer", 'import * as parts from "../store/parts.js";', "src/audit/a.ts", "src/store/a.ts"],
  ["a Reader or a Writer", 'import { apply } from "../store/apply.js";', "src/audit/a.ts", "src/store/a.ts"],
  ["keys stay", 'import { custodyOf } from "../store/parts.js";', "src/records/a.ts", "src/custody/a.ts"],
  ["keys stay", 'import { decrypt, type Seal } from "../../keys/seal.js";', "src/records/a.ts", "src/custody/a.ts"],
  ["on the facade", 'import type { Store } from "../store/store.js";', "src/notes/a.ts", "src/records/a.ts"],
  ["on the facade", 'import { commit } from "../records/context.js";', "src/mcp/a.ts", "src/memory/a.ts"],
  ["only noble and scure", 'import "node:fs";', "verify/core/a.ts", "verify/ui/command.ts"],
  ["between the top folders", 'export { a } from "../verify/index.js";', "keys/a.ts", "anchor/a.ts"],
  ["between the rooms", 'const cli = await import("../cli/main.js");', "src/records/a.ts", "src/cli/a.ts"],
  ["within the verifier", 'import { a } from "../log/claims.js";', "verify/core/a.ts", "verify/documents/a.ts"],
];

test.each(CASES)("%s: %s", (rule, statement, breaking, keeping) => {
  const faults = faultsIn({ [breaking]: statement, [keeping]: statement });
  expect(faults).toEqual([expect.stringMatching(`^${breaking} imports .*${rule}`)]);
});

test("a room must be on the map", () => {
  const files = { "src/cli/a.ts": 'import "../attic/b.js";', "src/attic/b.ts": "" };
  expect(faultsIn(files)).toEqual([expect.stringContaining("between the rooms")]);
});

test("a circle is found, although one of its imports is a type", () => {
  const files = {
    "base/a.ts": 'import { b } from "./b.js";',
    "base/b.ts": 'import { c } from "./c.js";',
    "base/c.ts": 'import type { A } from "./a.js";',
  };
  expect(faultsIn(files)).toEqual(["a circle of imports: base/a.ts > base/b.ts > base/c.ts > base/a.ts"]);
});

test("a folder holds at most 30 files", () => {
  const filled = (folder, length) => Array.from({ length }, (_, number) => [`${folder}/${number}.ts`, ""]);
  expect(faultsIn(Object.fromEntries([...filled("base", 30), ...filled("test/a", 31)]))).toEqual([
    "test/a has 31 files",
  ]);
});

test("an exported string is no import", () => {
  expect(faultsIn({ "verify/core/a.ts": 'export const FORMAT = "memseal-l3/1";' })).toEqual([]);
});
