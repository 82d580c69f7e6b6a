import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { builtFile } from "../support/commands.js";

/** Runs `memseal viewer` on a free port until the test ends. */
export async function startViewer(path, ...flags) {
  const args = [builtFile("memseal.js"), "viewer", "--db", path, "--port", "0", ...flags];
  const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
  const closed = once(child, "close");
  async function stop() {
    child.kill();
    return (await closed)[0];
  }
  onTestFinished(stop);
  const [line] = await once(createInterface(child.stdout), "line");
  const { url } = JSON.parse(line);
  const [base, token] = url.split("#token=");
  return { url, base, token, stop };
}
