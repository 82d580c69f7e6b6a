// Opens a store, which upgrades it, and says which stage it has reached. At `haltAt` it stands still.
import { once } from "node:events";
import Database from "better-sqlite3";
import { openMemory } from "../../../src/memory/open.js";
import { input, say } from "./talk.js";

const { path, passphrase, haltAt, verifies } = input();

function reach(stage, more = {}) {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  say({ stage, ...more, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, peakMegabytes: Math.round(maxRSS / 1024) });
  if (stage === haltAt) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}

// No listener hears of the commit, so the statement itself is watched.
const statement = Object.getPrototypeOf(new Database(":memory:").prepare("SELECT 1"));
const { run } = statement;
let isUpgrading = false;
statement.run = function (...parameters) {
  if (!isUpgrading || this.source !== "COMMIT") return run.apply(this, parameters);
  isUpgrading = false;
  reach("commit");
  const result = run.apply(this, parameters);
  reach("purge");
  return result;
};

reach("start");
const memory = await openMemory({
  path,
  passphrase,
  onProgress({ task, done, total }) {
    isUpgrading ||= task === "upgrade";
    reach(task, { share: done / total });
  },
  onNotice: (notice) => reach("notice", { notice }),
});
reach("open");
if (verifies) say({ ...(await memory.verify()), checkpoint: await memory.checkpoint() });
else await once(process.stdin.resume(), "end");
await memory.close();
