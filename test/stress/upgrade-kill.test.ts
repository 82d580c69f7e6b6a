// An upgrade that is killed leaves the store of format 1 as it was, or the store of format 2 whole.
import { createHash } from "node:crypto";
import { cpSync, createReadStream, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { exportText } from "../../src/migrate/export.js";
import { formatOf, oldCopy, rowsOf } from "../formats/format-1.js";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { buildRelease1 } from "./release-1.js";
import { bundleChild, NO_HURRY, pick, scaled, startChild } from "./support.js";

const RECORDS = 100_000;

const halted = (stage) => ({ stage, haltAt: stage });

/** A kill costs all the work before it, so the early moments of a stage get more of them. */
const spread = (stage, count, longestWaitMs) =>
  Array.from({ length: count }, (_, n) => ({
    stage,
    share: 0.95 * (n / (count - 1)) ** 3,
    waitMs: pick(longestWaitMs, stage, n),
  }));

/** Each from the commit on is followed by one more, of the next process to open the store. */
const MOMENTS = scaled(["verify", "upgrade", "commit", "purge"].map(halted), [
  ...spread("verify", 72, 100),
  ...spread("upgrade", 9, 500),
  ...spread("index", 5, 100),
  ...[0, 10, 50, 150, 300, 600].map((waitMs) => ({ stage: "commit", waitMs })),
  halted("purge"),
]);

/** Each gives a folder with a store of format 1, and release 1's export of it. */
async function smallStore() {
  const { path, options, file } = await oldCopy();
  return { folder: dirname(path), passphrase: options.passphrase, exported: file("exports", "all.jsonl") };
}

/** MEMSEAL_RELEASE_1_STORE can name the folder of one that release 1 has made already, as `memory.db`. */
async function largeStore() {
  const [release1, given] = [buildRelease1(), process.env.MEMSEAL_RELEASE_1_STORE];
  const [folder, exported] = [tempDir(), join(tempDir(), "all.jsonl")];
  const path = join(folder, "memory.db");
  if (given) cpSync(given, folder, { recursive: true });
  else await release1.run({ path, work: "fill", records: RECORDS });
  await release1.run({ path, work: "export", to: exported });
  return { folder, passphrase: undefined, exported };
}

async function digestOf(path) {
  const digest = createHash("sha256");
  await pipeline(createReadStream(path), digest);
  return digest.digest("hex");
}

/** Release 2 adds fields, and keeps every one of release 1. */
async function expectExport(memory, exported) {
  let text = "";
  for await (const piece of exportText(memory, { format: "jsonl" })) text += piece;
  const [now, before] = [text, readFileSync(exported, "utf8")].map((all) => all.trimEnd().split("\n"));
  expect(now.length).toBe(before.length);
  const added = new Set();
  for (const [place, line] of before.entries()) {
    const [was, is] = [JSON.parse(line), JSON.parse(now[place])];
    for (const name of Object.keys(is)) if (!(name in was)) added.add(name);
    if (Object.keys(was).some((name) => JSON.stringify(was[name]) !== JSON.stringify(is[name]))) {
      expect(Object.fromEntries(Object.keys(was).map((name) => [name, is[name]]))).toEqual(was);
    }
  }
  return { records: now.length, added: [...added] };
}

test(
  "kills in every stage of an upgrade lose nothing, and the export is then that of release 1",
  async () => {
    const { folder, passphrase, exported } = await scaled(smallStore, largeStore)();
    const upgrader = bundleChild("upgrader");
    const original = await digestOf(join(folder, "memory.db"));
    const [{ checkpoint }] = rowsOf(join(folder, "memory.db"), "SELECT checkpoint FROM head");
    const tally = {};
    const count = (what) => (tally[what] = (tally[what] ?? 0) + 1);

    function reset(path) {
      rmSync(dirname(path), { recursive: true, force: true });
      cpSync(folder, dirname(path), { recursive: true });
    }

    /** Returns the stages that the process had reached. */
    async function kill(path, { stage, share = 0, waitMs = 0, haltAt = undefined }) {
      const { child, said, ended, until } = startChild(upgrader, { path, passphrase, haltAt });
      const isReached = (line) => line.stage === "commit" || (line.stage === stage && (line.share ?? 0) >= share);
      await until(() => said.some((line) => (stage === "purge" ? line.stage === stage : isReached(line))));
      await sleep(waitMs);
      child.kill("SIGKILL");
      expect(await ended).toBe("SIGKILL");
      count(stage === "start" ? "killed in the next open" : `killed in ${said.at(-1).stage}`);
      return said.map(({ stage }) => stage);
    }

    /** In a process of its own, so that the other lanes' kills come on time. */
    async function openAndVerify(path) {
      const { said, ended } = startChild(upgrader, { path, passphrase, verifies: true });
      expect([await ended, formatOf(path)]).toEqual([0, 2]);
      expect(said.at(-1)).toMatchObject({ problems: [], purgePending: false, checkpoint });
      return { notices: said.flatMap(({ notice }) => notice ?? []), cost: said.find(({ stage }) => stage === "open") };
    }

    /** Each victim meets the files as the last kill left them. */
    async function lane(moments) {
      const path = join(tempDir(), "store", "memory.db");
      reset(path);
      for (const moment of moments) {
        const stages = await kill(path, moment);
        if (stages.includes("commit")) {
          await kill(path, { stage: "start", waitMs: scaled(0, pick(300, "again", moment)) });
          const format = formatOf(path);
          if (stages.includes("purge")) expect(format).toBe(2);
          count(`left in format ${format} from the commit on`);
          if (format === 2) {
            expect((await openAndVerify(path)).notices).toEqual([]);
            reset(path);
          }
        }
        expect(await digestOf(path)).toBe(original);
      }
      return path;
    }

    // The latest come first, so that the last upgrade meets what a series of kills has left.
    const lanes = Array.from({ length: scaled(1, 4) }, (_, number) => number);
    const momentsOf = (number) => MOMENTS.filter((_, place) => place % lanes.length === number).reverse();
    const [path] = await Promise.all(lanes.map((number) => lane(momentsOf(number))));
    const { notices, cost } = await openAndVerify(path);
    expect(notices).toEqual([expect.stringContaining("was upgraded")]);
    const { memory } = await tempMemory({ path, passphrase });
    console.info(tally, cost, await expectExport(memory, exported));
  },
  NO_HURRY,
);
