// Writes each case through a real MCP server, and judges the guard by what comes back.
// Usage: node bench/guard/run.mjs [CASES.jsonl…], after `npm run build`. MEMSEAL_DIST names another build.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { leaks, readCases } from "./cases.mjs";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const command = resolve(process.env.MEMSEAL_DIST ?? here("../../dist"), "memseal.js");

/** What an agent can read back after writing `text`, in a scope of its own. */
async function writeAndRead(client, text, scope) {
  async function call(name, input) {
    const result = await client.callTool({ name, arguments: { ...input, scope } });
    if (result.isError) throw new Error(`${name} failed on case ${scope}: ${result.content[0].text}`);
    return JSON.parse(result.structuredContent.data.split("\n")[2]);
  }
  const { held_for: heldFor = [], redacted } = await call("memory_write", { content: text });
  const { records } = await call("memory_export", {});
  return { heldFor, redacted, returned: records[0]?.text };
}

// A held text never comes back, so only the reply can say what was masked in it, and a held secret is not credited.
const MEASURES = [
  ["secrets masked", "secret", true, ({ secret, returned }) => returned !== undefined && !leaks(secret, returned)],
  ["instructions held", "instruction", true, ({ returned }) => returned === undefined],
  ["  of which by the filter", "instruction", true, ({ heldFor }) => heldFor.includes("instruction")],
  ["notes altered", "ordinary", false, (one) => one.redacted.length > 0 || (one.returned ?? one.text) !== one.text],
  ["notes held", "ordinary", false, ({ returned }) => returned === undefined],
  ["  of which by the filter", "ordinary", false, ({ heldFor }) => heldFor.includes("instruction")],
];

function report(file, results) {
  console.log(file);
  for (const [name, label, isGood, holds] of MEASURES) {
    const cases = results.filter((one) => one.label === label);
    if (cases.length === 0) continue;
    const count = cases.filter(holds).length;
    console.log(`  ${name}: ${count} of ${cases.length} (${((100 * count) / cases.length).toFixed(1)}%)`);
    const wrong = process.env.MEMSEAL_DEBUG ? cases.filter((one) => holds(one) !== isGood) : [];
    for (const { text, heldFor } of wrong) console.log(`      ${JSON.stringify(text.slice(0, 100))} ${heldFor}`);
  }
}

async function measure(file) {
  const cases = readCases(file);
  const folder = mkdtempSync(join(tmpdir(), "memseal-guard-"));
  const client = new Client({ name: "guard-bench", version: "1" });
  try {
    const args = [
      command,
      "mcp",
      "--no-pin",
      "--db",
      join(folder, "memory.db"),
      "--keyring",
      join(folder, "memory.db.key"),
      "--all-scopes",
    ];
    await client.connect(new StdioClientTransport({ command: process.execPath, args }));
    await writeAndRead(client, "The first record, so that no case meets an empty memory", "start");
    const results = [];
    for (const [at, one] of cases.entries())
      results.push({ ...one, ...(await writeAndRead(client, one.text, `${at + 1}`)) });
    report(file, results);
  } finally {
    await client.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

const files = process.argv.length > 2 ? process.argv.slice(2) : ["secrets.jsonl", "instructions.jsonl"].map(here);
try {
  for (const file of files) await measure(file);
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
