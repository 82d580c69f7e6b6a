// @module-tag slow
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runVerifier } from "../../../verify/ui/command.js";
import { builtFile } from "../../support/commands.js";
import { localnet, readerArgs } from "../../support/localnet.js";
import { brief, folderOf } from "../support.js";
import { story } from "../writer.js";
import { newState, post, put } from "./support.js";

const { log, bundles } = story();

/** Watches in this process. After each line comes the next of `steps`, which may move the clock. */
async function watched(args, steps) {
  const clock = { time: "2026-03-02T13:00:00Z" };
  const result = { lines: [], stderr: "" };
  const stdout = { write: (line) => steps[result.lines.push(line) - 1]?.(clock) };
  const stderr = { write: (text) => (result.stderr += text) };
  const argv = [log.key, ...args, "--watch", "--interval", "1s"];
  const exit = await runVerifier(argv, { stdout, stderr }, () => Date.parse(clock.time));
  for (const line of result.lines) expect(line).toMatch(/^[^\n]+\n$/);
  return { exit, ...result };
}

test("with no state file it remembers between rounds, waits for a folder that is away, and exits on a rollback", async () => {
  const folder = folderOf(bundles.slice(0, 2));
  const { exit, lines, stderr } = await watched(
    ["--from", folder],
    [
      () => renameSync(folder, `${folder}.away`),
      () => [renameSync(`${folder}.away`, folder), put(folder, "2.json", bundles[2])],
      () => rmSync(join(folder, "2.json")),
    ],
  );
  expect([exit, ...lines]).toEqual([
    1,
    "2026-03-02T13:00:00.000Z verified: 11 entries, 2 new anchors, the newest 0 minutes old.\n",
    expect.stringContaining("unchecked: [bad_path]"),
    expect.stringContaining("verified: 14 entries, 1 new anchor,"),
    expect.stringContaining("failed: [rollback]"),
  ]);
  expect(stderr).toContain(log.checkpoint());
});

test.each([
  ["after a pass", 1, ["verified"]],
  ["from the start", 0, []],
])("it rides out a node that is out of reach %s, until --max-age", async (_, after, passes) => {
  const net = await localnet();
  for (const bundle of bundles) post(net, log, bundle, "2026-03-02T13:00:00Z");
  net.faults.add({ on: "getGenesisHash", kind: 403, after, times: Number.POSITIVE_INFINITY });
  const steps = [...passes.map(() => "02T13:00:00"), "03T15:00:00", "03T15:00:01"].map(
    (time) => (clock) => Object.assign(clock, { time: `2026-03-${time}Z` }),
  );
  const { exit, lines } = await watched([...readerArgs(net), "--max-age", "26h", "--json"], steps);
  const away = "unchecked rpc_unreachable";
  expect([exit, ...lines.map((line) => brief(JSON.parse(line)))]).toEqual([
    3,
    ...passes,
    away,
    away,
    `${away} unchecked_too_long`,
  ]);
});

test.each(["SIGINT", "SIGTERM"])("%s stops it cleanly", async (signal) => {
  const state = newState();
  const args = [builtFile("l3-verify.js"), log.key, "--from", folderOf(bundles), "--state", state, "--watch"];
  const child = spawn(process.execPath, args);
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  child.kill(signal);
  expect([await once(child, "close"), readdirSync(dirname(state))]).toEqual([[0, null], ["state"]]);
});
