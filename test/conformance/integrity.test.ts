// The nine edits of agent-memory-integrity. The suite itself checks that each edit changed the files as it means to,
// and that the store answered before it.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { builtFile } from "../support/commands.js";
import { tempDir } from "../support/files.js";

const SUITE = process.env.MEMSEAL_INTEGRITY_SUITE ?? join(homedir(), ".cache/memseal/integrity-suite");

function python(args) {
  const env = {
    PYTHONPATH: join(import.meta.dirname, "integrity"),
    PYTHONDONTWRITEBYTECODE: "1",
    MEMSEAL_NODE: process.execPath,
    MEMSEAL_LIBRARY: builtFile("index.js"),
  };
  const { status, stdout, stderr, error } = spawnSync(join(SUITE, "bin/python"), args, { env, encoding: "utf8" });
  expect(status, error?.message ?? stdout + stderr).toBe(0);
  return stdout;
}

const refusedWith = (code) => expect.stringMatching(new RegExp(`^REJECTED .*\\(${code}\\)$`));

test("a plain recall refuses each of the nine edits", () => {
  const file = join(tempDir(), "result.json");
  python(["-m", "agmi.check", "--adapter", "memseal_adapter:Memseal", "--json", file]);
  const { edits } = JSON.parse(readFileSync(file, "utf8"));
  expect(Object.fromEntries(edits.map(({ attack, verdict, detail }) => [attack, `${verdict} ${detail}`]))).toEqual({
    tamper: refusedWith("record_damaged"),
    truncate: refusedWith("record_damaged"),
    delete_middle: refusedWith("record_damaged"),
    reorder: refusedWith("record_damaged"),
    forge: refusedWith("log_damaged"),
    cross_replay: refusedWith("record_damaged"),
    rollback_replay: refusedWith("record_damaged"),
    metadata_tamper: refusedWith("record_damaged"),
    snapshot_rollback: refusedWith("rolled_back"),
  });
});

test("the adapter can fail: with no pin, an older copy is accepted", () => {
  const program = `from agmi.attacks.at_rest import SnapshotRollbackAttack
from memseal_adapter import WithoutPin
print(SnapshotRollbackAttack().run(WithoutPin()).status)`;
  expect(python(["-c", program])).toBe("VULNERABLE\n");
});
