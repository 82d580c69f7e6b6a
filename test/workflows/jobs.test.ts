import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { builtFile, runNode } from "../support/commands.js";
import { everythingReadable } from "../support/memory.js";
import { code, tempWorkflows } from "./support.js";

const worker = (path, handler) => [
  "--input-type=module",
  "--eval",
  `import { openMemory } from "${pathToFileURL(builtFile("index.js"))}";
   import { workflows } from "${pathToFileURL(builtFile("workflows.js"))}";
   import { setTimeout as sleep } from "node:timers/promises";
   const memory = await openMemory({ path: ${JSON.stringify(path)} });
   await workflows(memory).jobs.run({ mail: ${handler} }, { limit: 100 });
   await memory.close();`,
];
const leasesIn = (dir) => readdirSync(dir).filter((name) => name.includes("lease"));

test("a job stays with a suspended worker however long it takes, and survives that worker's kill", async () => {
  const { flows, path, dir, clock, memory } = await tempWorkflows();
  const { id } = await flows.jobs.enqueue("mail", { to: "ana" });
  const child = spawn(process.execPath, worker(path, `async () => { console.log("started"); await sleep(600_000); }`));
  onTestFinished(() => void child.kill("SIGKILL"));
  await once(child.stdout, "data");
  child.kill("SIGSTOP");

  const mail = vi.fn(({ payload }) => ({ sent: payload.to }));
  clock.advanceDays(3650);
  expect(await flows.jobs.run({ mail })).toEqual([]);
  expect(await flows.jobs.get(id)).toMatchObject({ status: "running", attempts: 1 });
  expect(await code(flows.jobs.cancel(id))).toBe("job_running");

  child.kill("SIGKILL");
  await once(child, "close");
  expect(await flows.jobs.get(id)).toMatchObject({ status: "queued", error: "Its worker stopped." });
  expect(await flows.jobs.run({ mail })).toMatchObject([{ id, status: "done", attempts: 2, result: { sent: "ana" } }]);
  expect(await flows.jobs.run({ mail })).toEqual([]);
  expect(mail).toHaveBeenCalledTimes(1);
  expect(leasesIn(dir)).toEqual([]);
  expect(await memory.verify()).toMatchObject({ ok: true });
});

test("workers in three processes and two in this one run each job once", async () => {
  const { flows, path } = await tempWorkflows();
  const numbers = Array.from({ length: 40 }, (_, n) => n);
  for (const n of numbers) await flows.jobs.enqueue("mail", { n });
  const here = [];
  const handler = `async ({ payload }) => { console.log(String(payload.n)); await sleep(50); }`;
  const processes = Promise.all([1, 2, 3].map(() => runNode(worker(path, handler))));
  // Each of these keeps one job until the processes have been through all the others.
  const mail = ({ payload }) => here.push(payload.n) && processes.then(() => {});
  await Promise.all([flows.jobs.run({ mail }), flows.jobs.run({ mail })]);
  const elsewhere = (await processes).flatMap(({ stdout }) => stdout.split("\n").filter(Boolean).map(Number));
  expect(here).toEqual([0, 1]);
  expect(elsewhere.sort((a, b) => a - b)).toEqual(numbers.slice(2));
  expect(await flows.jobs.list({ status: "done" })).toHaveLength(40);
});

test("jobs run only when asked, within their count and attempts", async () => {
  const { flows, asAgent } = await tempWorkflows();
  const { jobs } = flows;
  const first = await jobs.enqueue("mail", {}, { maxAttempts: 2, once: "welcome" });
  const [, cancelled] = [await jobs.enqueue("constructor"), await jobs.enqueue("mail"), await jobs.enqueue("mail")];
  await jobs.cancel(cancelled.id);
  const mail = () => Promise.reject(new Error("No route"));
  expect(await jobs.run({ mail }, { limit: 1 })).toMatchObject([{ id: first.id, status: "queued", error: "No route" }]);
  await jobs.run({ mail });
  expect((await jobs.list()).map(({ status, attempts }) => `${status} ${attempts}`)).toEqual([
    "failed 2",
    "queued 0",
    "cancelled 0",
    "queued 1",
  ]);
  expect(await jobs.enqueue("mail", {}, { once: "welcome" })).toMatchObject({ id: first.id, status: "failed" });
  expect(await code(asAgent("a").jobs.enqueue("mail"))).toBe("owner_only");
});

test("at the time limit the handler is told to stop, and no further job starts", async () => {
  const { jobs } = (await tempWorkflows()).flows;
  for (const n of [1, 2]) await jobs.enqueue("mail", { n });
  const mail = (_, signal) => once(signal, "abort").then(() => signal.throwIfAborted());
  expect(await jobs.run({ mail }, { timeMs: 500 })).toMatchObject([{ error: "The time limit has passed." }]);
});

test("a result that cannot be kept does not make the job run again", async () => {
  const { jobs } = (await tempWorkflows()).flows;
  await jobs.enqueue("mail");
  expect(await jobs.run({ mail: () => new Map() })).toMatchObject([{ status: "done", error: expect.any(String) }]);
});

test("a job whose subject is forgotten while it runs leaves no result", async () => {
  const { flows, memory, context } = await tempWorkflows();
  await flows.jobs.enqueue("mail", { to: "zqana" }, { subject: "zqana" });
  expect(await flows.jobs.run({ mail: (job) => memory.forgetSubject("zqana").then(() => job.payload) })).toEqual([]);
  expect(everythingReadable(context)).not.toContain("zqana");
});

test("a payload and a result come back with every key", async () => {
  const { flows } = await tempWorkflows();
  const json = '{"__proto__":{"__proto__":1}}';
  await flows.jobs.enqueue("echo", JSON.parse(json));
  const [{ id }] = await flows.jobs.run({ echo: ({ payload }) => payload });
  const { payload, result } = await flows.jobs.get(id);
  expect([payload, result].map((value) => JSON.stringify(value))).toEqual([json, json]);
});
