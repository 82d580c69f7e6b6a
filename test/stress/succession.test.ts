import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openMemory } from "../../src/index.js";
import { newStore, on, verdictOn } from "../anchor/support.js";
import { refusal, texts } from "../keys/support.js";
import { l3Verify, memseal, runNode } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { localnet, readerArgs, writerArgs } from "../support/localnet.js";
import { newState } from "../verify/monitor/support.js";
import { buildRelease1, historyHasRelease1 } from "./release-1.js";
import { bundleChild, startChild } from "./support.js";

test("a succession that is killed at any step loses nothing, and can be run again", async () => {
  const program = bundleChild("succeeder");
  const seen = new Set();
  for (let fatal = 1, ended = "SIGKILL"; ended === "SIGKILL"; fatal++) {
    const [{ memory, l3, path, key }, home, old, state] = [await newStore(), tempDir(), tempDir(), newState()];
    const { file: successorKey } = await memory.keys.makeSuccessorKey(join(home, "successor.key"));
    await l3.anchor({ to: old });
    await verdictOn(old, key, "--state", state);
    const options = { successorKey, to: join(home, "new.db"), newKeyring: join(home, "new.key") };
    ended = await startChild(program, { path, options, fatal }).ended;

    const isStopped = (await memory.keys.doctor()).findings.some(({ message }) => message.includes("succeeded by"));
    if (isStopped) expect((await refusal(memory.remember("Too late"))).code).toBe("store_succeeded");
    else await memory.remember("Just in time");
    seen.add(`${isStopped ? "stopped" : "going"}, ${existsSync(options.to) ? "placed" : "not placed"}`);
    const { verifierKey } = await memory.keys.succeed(options);
    const [next, folder] = [await openMemory({ path: options.to, keyring: options.newKeyring }), tempDir()];
    expect([next.verifierKey, await texts(next)]).toEqual([verifierKey, await texts(memory)]);
    await next.l3.anchor({ to: folder });
    await next.close();
    expect((await verdictOn(old, key, "--from", folder, "--follow", "--state", state)).verifier_key).toBe(verifierKey);
    expect([0, "SIGKILL"]).toContain(ended);
  }
  expect([...seen]).toEqual(expect.arrayContaining(["stopped, not placed", "stopped, placed"]));
  expect(seen).not.toContain("going, placed");
});

test.runIf(historyHasRelease1())(
  "the commands hand a store over, with a credential too, and release 1's verifier accepts both logs",
  async () => {
    const [net, home, old, folder] = [await localnet(), tempDir(), tempDir(), tempDir()];
    const at = (name) => join(home, name);
    async function run(db, ...args) {
      const result = await memseal(["--db", at(db), "--json", ...args]);
      expect(result.status, result.stderr).toBe(0);
      return result.json();
    }
    const first = await openMemory({ path: at("old.db") });
    await first.remember("Ann keeps bees");
    await run("old.db", "successor-key", "--out", at("first.key"));
    await run("old.db", "successor-key", "--out", at("second.key"), "--replace", at("first.key"));
    for (const place of [{ to: old }, on(net)]) await first.l3.anchor(place);
    await first.close();
    const { verifierKey } = await run("old.db", "succeed", "--successor-key", at("second.key"), "--to", at("new.db"));
    await run("new.db", "l3", "credential", "--out", at("credential"));
    for (const place of [["--to", folder], writerArgs(net)]) {
      await run("new.db", "l3", ...place, "--credential", at("credential"));
    }
    const followed = await l3Verify([first.verifierKey, "--follow", ...readerArgs(net)]);
    expect([followed.status, followed.stdout]).toEqual([0, expect.stringContaining(`${verifierKey} succeeds`)]);

    const verifier = join(buildRelease1().dist, "l3-verify.js");
    for (const [key, from] of [
      [first.verifierKey, old],
      [verifierKey, folder],
    ]) {
      expect(readdirSync(from).filter((name) => name.endsWith(".succession"))).toHaveLength(2);
      for (const place of [["--from", from], readerArgs(net)]) {
        expect((await runNode([verifier, key, ...place, "--json"])).json().status).toBe("verified");
      }
    }
  },
);
