import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { builtFile } from "../support/commands.js";
import { tempDir } from "../support/files.js";

const PYTHON = join(process.env.MEMSEAL_PYTHON_CLIENT ?? join(homedir(), ".cache/memseal/python-client"), "bin/python");

function python(...args) {
  const env = { ...process.env, MEMSEAL_COMMAND: builtFile("memseal.js"), OTEL_SDK_DISABLED: "true" };
  const { status, stdout, stderr, error } = spawnSync(PYTHON, ["-m", ...args], {
    cwd: "clients/python",
    env,
    encoding: "utf8",
  });
  expect(status, error?.message ?? stdout + stderr).toBe(0);
  return stdout;
}

test("the Python client, its adapters and its examples work against a real server", () => {
  expect(python("pytest", "-q", "-p", "no:cacheprovider")).toMatch(/^\d+ passed/m);
});

test("the Python client and its examples pass strict type checking", () => {
  expect(python("mypy", "--cache-dir", tempDir())).toMatch(/^Success/);
});
