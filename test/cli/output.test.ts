// What the command does when its output is lost, and that no user's text drives a terminal.
import { spawnSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { builtFile, memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";

/** Runs `script`, in which "$@" is the command. */
function inShell(script, args, input = "") {
  const command = [process.execPath, builtFile("memseal.js"), ...args];
  return spawnSync("bash", ["-c", script, "bash", ...command], { encoding: "utf8", input, cwd: tempDir() });
}

/** The reader has gone before the command starts. */
const BROKEN_PIPE = 'exec 3> >(:); wait $!; "$@" >&3';
const FULL = '"$@" >/dev/full';
const SPLIT = ["legacy", "split", "--shares", "3", "--threshold", "2"];

describe.runIf(process.platform === "linux")("lost output", () => {
  test("ends as unchecked, whatever the command found", async () => {
    const { memory, path } = await tempMemory();
    await memory.rememberMany(Array.from({ length: 40 }, (_, n) => ({ text: `Reading ${n}` })));
    const ping = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" })}\n`;
    for (const args of [["verify"], ["doctor"], ["export"], ["--help"], ["api", "--port", "0"], ["mcp"]]) {
      const { status, stderr } = inShell(FULL, [...args, "--db", path], ping);
      expect([args, status, stderr]).toEqual([args, 3, expect.stringMatching(/^memseal: [^\n]*output[^\n]*\n$/)]);
    }
    expect(inShell(BROKEN_PIPE, ["list", "--db", path])).toMatchObject({ status: 3, stderr: "" });
    expect(inShell('"$@" 2>/dev/full', ["forget", "--subject", "", "--db", path]).status).toBe(3);
    expect(inShell('"$@" 2>/dev/full', ["export", "--subject", "nobody", "--db", path]).status).toBe(3);
    // The file takes the first bytes of the only write, and no more.
    const nearlyFull = 'truncate -s 1048570 out; ulimit -f 1024; "$@" >>out';
    expect(inShell(nearlyFull, ["list", "--db", path]).status).toBe(3);
  });

  test("stops a server whose new token nobody would see", async () => {
    const { path } = await tempMemory();
    for (const server of [["api"], ["viewer"], ["mcp", "--http"]]) {
      expect(inShell('"$@" >/dev/null', [...server, "--port", "0", "--db", path]).status).toBe(3);
    }
  });

  test("leaves the earlier shares in force", async () => {
    const { memory, path } = await tempMemory();
    const { set } = await memory.keys.split({ shares: 2, threshold: 2 });
    const cases = [FULL, BROKEN_PIPE, '"$@" >&-', '"$@" >/dev/null', '"$@" --json >/dev/null'];
    for (const script of cases) {
      const { status, stderr } = inShell(script, [...SPLIT, "--yes", "--db", path]);
      expect([script, status, stderr]).toEqual([script, 3, expect.stringContaining("earlier ones still work")]);
    }
    expect((await memory.keys.status()).legacy.set).toBe(set);
  });

  test("a file that the shell makes for shares, an export or a disclosure becomes private", async () => {
    const { memory, path } = await tempMemory();
    const { id } = await memory.remember("Allergic to walnuts");
    for (const args of [SPLIT, ["export"], ["prove", id]]) {
      const file = join(tempDir(), "out");
      expect(inShell(`umask 022; "$@" >'${file}'`, [...args, "--db", path]).status).toBe(0);
      expect([statSync(file).mode & 0o777, readFileSync(file, "utf8").length > 100]).toEqual([0o600, true]);
    }
  });
});

test("shares are revoked only with --yes where nobody can be asked", async () => {
  const { memory, path } = await tempMemory();
  const run = async (...args) => (await memseal([...args, "--db", path, "--json"])).json();
  const { set } = await run(...SPLIT);
  for (const args of [SPLIT, ["legacy", "revoke"]]) expect((await run(...args)).error.code).toBe("not_confirmed");
  expect((await memory.keys.status()).legacy.set).toBe(set);
  const second = await run(...SPLIT, "--yes");
  expect(second).toMatchObject({ revoked: set, threshold: 2, sheets: [], purged: true, shares: { length: 3 } });
  expect((await run("legacy", "revoke", "--yes")).revoked).toBe(second.set);
});

test("no control character of a user's reaches the output, in a result or in an error", async () => {
  const { memory, path, dir } = await tempMemory();
  const hostile = "x\u001b[2J\u009b2J\u202e\u0007";
  await memory.remember(hostile, { tags: [hostile], meta: { [hostile]: hostile } });
  const file = join(dir, "rows.jsonl");
  writeFileSync(file, JSON.stringify({ text: "Sound", [hostile]: 1 }));
  const call = { jsonrpc: "2.0", id: hostile, method: "ping" };
  const commands = [
    ["export"],
    ["export", "--format", "markdown"],
    ["import", file, "--dry-run"],
    ["import", hostile],
    [hostile],
    ["mcp"],
  ];
  for (const args of commands) {
    const options = { env: { MEMSEAL_DEBUG: "1" }, input: `${JSON.stringify(call)}\n` };
    const { stdout, stderr } = await memseal([...args, "--db", path], options);
    expect(stdout + stderr, `${args}`).toContain("u202e");
    expect(stdout + stderr, `${args}`).not.toMatch(/(?![\n\t])[\p{Cc}\u202e]/u);
  }
});
