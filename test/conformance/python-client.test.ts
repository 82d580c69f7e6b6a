import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openApiDocument } from "../../src/http/openapi.js";
import { realReplies } from "../doors/replies.js";
import { builtFile } from "../support/commands.js";
import { tempDir } from "../support/files.js";

const PYTHON = join(process.env.MEMSEAL_PYTHON_CLIENT ?? join(homedir(), ".cache/memseal/python-client"), "bin/python");

function python(args, expectedStatus = 0) {
  const env = { ...process.env, MEMSEAL_COMMAND: builtFile("memseal.js"), OTEL_SDK_DISABLED: "true" };
  const { status, stdout, stderr, error } = spawnSync(PYTHON, ["-m", ...args], {
    cwd: "clients/python",
    env,
    encoding: "utf8",
  });
  expect(status, error?.message ?? stdout + stderr).toBe(expectedStatus);
  return stdout;
}

test("the Python client, its adapters and its examples work against a real server", () => {
  expect(python(["pytest", "-q", "-p", "no:cacheprovider"])).toMatch(/^\d+ passed/m);
});

test("the Python client and its examples pass strict type checking", () => {
  expect(python(["mypy", "--cache-dir", tempDir()])).toMatch(/^Success/);
});

function literal(value) {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(literal)}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  return `{${Object.entries(value).map(([key, item]) => `${literal(key)}: ${literal(item)}`)}}`;
}

const { paths } = openApiDocument();
const inputOf = (operation) => paths[`/v1/${operation}`].post.requestBody.content["application/json"].schema;
const spelt = (name) => (["from", "import", "list"].includes(name) ? `${name}_` : name);

/** The call gives the variable its type, and the type checker then holds the reply against that. */
function typedCall(operation, { input, result }, index) {
  // An option that is named `from` can be given only in a dict, whose keys the type checker does not follow.
  const isFromRequired = inputOf(operation).required?.includes("from");
  const fields = Object.entries(input).filter(([name]) => name !== "from" || isFromRequired);
  const given = fields.map(([name, value]) => `${spelt(name)}=${literal(value)}`);
  return `def ${operation}_${index}(client: Client) -> None:
    result = client.${spelt(operation)}(${given})
    result = ${literal(result)}`;
}

test("the type checker accepts real calls and replies of every operation, and no others", async () => {
  const folder = tempDir();
  function check(calls, expectedStatus) {
    const file = join(folder, "calls.py");
    writeFileSync(file, ["from memseal import Client", ...calls].join("\n"));
    return python(["mypy", "--cache-dir", join(folder, "cache"), file], expectedStatus);
  }
  const replies = await realReplies(folder);
  const calls = Object.entries(replies).flatMap(([name, all]) => all.map((reply, n) => typedCall(name, reply, n)));
  expect(check(calls, 0)).toMatch(/^Success/);

  const [{ input, result }] = replies.stats;
  const wrong = [
    { input: { colour: "red" }, result },
    { input, result: { ...result, colour: "red" } },
    { input, result: { ...result, records: 0.5 } },
  ];
  const wrongCalls = wrong.map((reply, n) => typedCall("stats", reply, n));
  expect(check(wrongCalls, 1)).toContain("Found 3 errors");
});
