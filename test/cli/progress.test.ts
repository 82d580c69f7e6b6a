import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { builtFile, memseal, runNode } from "../support/commands.js";

// The tests share one store, and run in order.
const dir = mkdtempSync(join(tmpdir(), "memseal-"));
afterAll(() => rmSync(dir, { recursive: true }));
const db = ["--db", join(dir, "memory.db")];
const RECORDS = 5000;
const CLEAR = "\r\x1b[K";

/** Runs a command as if stderr were a terminal, and presses Ctrl-C once it shows `stopAt`. */
function onTerminal(args, stopAt = /(?!)/) {
  const terminal = `
    const write = process.stderr.write.bind(process.stderr);
    process.stderr.isTTY = true;
    process.stderr.write = (text) => (write(text), ${stopAt}.test(text) && process.kill(process.pid, "SIGINT"));`;
  const preload = `data:text/javascript,${encodeURIComponent(terminal)}`;
  return runNode(["--import", preload, builtFile("memseal.js"), ...db, ...args]);
}

const json = async (...args) => (await memseal([...db, ...args, "--json"])).json();

test("an import that is stopped keeps its batches, says how to go on, and goes on", async () => {
  const file = join(dir, "records.jsonl");
  const line = (_, n) => `${JSON.stringify({ text: `Parcel ${n} left the depot at the usual time.` })}\n`;
  writeFileSync(file, Array.from({ length: RECORDS }, line).join(""));
  const stopped = await onTerminal(["import", file], /Importing records: \d+% of 5,000/);
  expect(stopped.status).toBe(130);
  expect(stopped.stderr).toContain(`${CLEAR}memseal: Stopped. What was imported is kept.`);
  const { imported, alreadyImported } = await json("import", file);
  expect(Math.min(imported, alreadyImported)).toBeGreaterThan(0);
  expect(imported + alreadyImported).toBe(RECORDS);
});

test("anchoring that is stopped goes on from its last bundle", async () => {
  const args = ["l3", "--to", join(dir, "bundles"), "--max-bundle-bytes", "500000"];
  const stopped = await onTerminal(args, /Anchoring entries: [1-9]/);
  expect(stopped.status).toBe(130);
  expect(stopped.stderr).toContain("Run the same command to go on.");
  const { anchors, size } = await json(...args);
  expect(anchors[0].first).toBeGreaterThan(0);
  expect(size).toBeGreaterThan(RECORDS);
});

test("a rotation, a reindex and a verify end at once, and leave a store that verifies", async () => {
  for (const [args, stopAt] of [
    [["rekey", "--keep-passphrase"], /Rotating keys .*: [1-9]/],
    [["reindex"], /Indexing entries: \d/],
    [["verify"], /Verifying entries: [1-9]/],
  ]) {
    expect(await onTerminal(args, stopAt)).toMatchObject({ signal: "SIGINT", stdout: "" });
  }
  const { stdout, stderr } = await onTerminal(["verify"]);
  expect(stdout).toMatch(/^Verified/);
  expect(stderr.endsWith(CLEAR)).toBe(true);
  expect((await memseal([...db, "reindex"])).stderr).toBe("");
});
