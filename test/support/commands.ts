import { spawn } from "node:child_process";
import { join } from "node:path";
import { TestRunner } from "vitest";

/** A file of this run's build. The quick tier makes none, and leaves the test that asks for one to `npm test`. */
export function builtFile(name) {
  if (import.meta.env.MODE === "quick") TestRunner.getCurrentTest().context.skip();
  return join(process.env.MEMSEAL_TEST_DIST, name);
}

/** Runs Node to its end without blocking, so that servers in the test's own process can answer. */
export function runNode(args, { env = {}, input = "", cwd = undefined } = {}) {
  const child = spawn(process.execPath, args, { cwd, env: { ...process.env, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => {}).end(input);
  return new Promise((resolve) =>
    child.on("close", (status, signal) =>
      resolve({ status, signal, ...output, json: () => JSON.parse(output.stdout) }),
    ),
  );
}

export const memseal = (args, options) => runNode([builtFile("memseal.js"), ...args], options);
export const l3Verify = (args, options) => runNode([builtFile("l3-verify.js"), ...args], options);
