import { execFileSync } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openApiDocument } from "../../src/http/openapi.js";
import { AGENT, SCOPE, SEEN, toolInputs } from "../doors/samples.js";
import { overStdio, ownFolders, seededStore, startServer } from "../doors/support.js";
import { builtFile } from "../support/commands.js";

const PYTHON = join(process.env.MEMSEAL_MCP_PYTHON ?? join(homedir(), ".cache/memseal/mcp-python"), "bin/python");
const python = (args, input) => execFileSync(PYTHON, args, { input: JSON.stringify(input), encoding: "utf8" });

test.each([
  ["stdio", "legacy", "2025-11-25"],
  ["stdio", "auto", "2026-07-28"],
  ["HTTP", "legacy", "2025-11-25"],
  ["HTTP", "auto", "2026-07-28"],
])("the official Python client lists and calls every tool over %s, in mode %s", async (transport, mode, version) => {
  const { path, ids } = await seededStore();
  const args = ["--db", path, "--scope", SCOPE, "--agent", AGENT, "--tools", "all", "--allow-destructive"];
  const { tools } = await overStdio(args);
  const server =
    transport === "HTTP"
      ? await startServer(["mcp", "--http", ...args])
      : { command: process.execPath, args: [builtFile("memseal.js"), "mcp", ...args], env: ownFolders() };

  const seen = JSON.parse(python(["test/conformance/mcp-client.py"], { server, mode, calls: toolInputs(tools, ids) }));
  expect(seen.version).toBe(version);
  expect(seen.listed).toEqual(tools.map(({ name }) => name));
  expect(seen.listed.filter((name) => seen.results[name].failed)).toEqual([]);
  expect(seen.results.memory_search.text).toContain(SEEN);
});

test("the OpenAPI document is valid, and the validator can tell", () => {
  const validate = (document) => python(["-m", "openapi_spec_validator", "-"], document);
  expect(validate(openApiDocument())).toContain("OK");
  expect(() => validate({ ...openApiDocument(), info: {} })).toThrow();
});
