import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";

const METER = `data:text/javascript,import { writeSync } from "node:fs";
  process.on("exit", () => writeSync(3, JSON.stringify(process.resourceUsage())))`;

/** Runs Node to its end, and gives its output, its time from start to exit, its CPU time and its peak memory. */
export async function runNode(args, { metered = true, keepOutput = true, mayFindFault = false } = {}) {
  const start = performance.now();
  const child = spawn(process.execPath, metered ? ["--import", METER, ...args] : args, {
    stdio: ["ignore", keepOutput ? "pipe" : "ignore", "pipe", "pipe"],
    // The user's own store, passphrase and models have no part in this. Extra certificates would triple a bare Node's start.
    env: Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !/^(MEMSEAL_|NODE_EXTRA_CA_CERTS$)/.test(name)),
    ),
  });
  const [output, errors, usage, [status]] = await Promise.all([
    ...child.stdio.slice(1).map((stream) => stream && text(stream)),
    once(child, "close"),
  ]);
  const seconds = (performance.now() - start) / 1000;
  if (status !== 0 && !(mayFindFault && status === 1))
    throw new Error(`node ${args.join(" ")} ended with status ${status}.\n${errors}${output ?? ""}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(usage || "{}");
  return { output, seconds, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, megabytes: (maxRSS * 1024) / 1e6 };
}

/** The median of five runs, in milliseconds. The meter would add to so short a time. */
export async function startMs(args) {
  const times = [];
  for (let run = 0; run < 5; run++) times.push((await runNode(args, { metered: false })).seconds * 1000);
  return times.sort((a, b) => a - b)[2];
}
