import { randomUUID } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import * as z from "zod";
import { badInput, MemsealError } from "../../base/error.js";
import { anyId, jsonObject, name } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import type { Memory } from "../memory/memory.js";
import { libraryOnly, operation } from "../operations/declare.js";
import { filedIn, lineageFields, read, scopeField, scopeIn } from "./collections.js";
import type { WorkflowContext } from "./context.js";
import { rememberOn } from "./evidence.js";
import { findJob, JOB_STATUSES, JOBS, type Job, jobOf, recordEvent } from "./job-state.js";
import { timeLimit, withTimeLimit } from "./time-limit.js";

/** What it returns is kept as the job's result. It should stop when `signal` aborts; the worker waits until it has. */
export type JobHandler = (job: Job, signal: AbortSignal) => unknown;

const MAX_ERROR_LENGTH = 2000;
const MAX_RESULT_BYTES = 64 * 1024;

const enqueueInput = z.strictObject({
  type: name,
  payload: jsonObject,
  /** Enqueuing under the same name again returns the first job, whatever has become of it. */
  once: name.optional(),
  maxAttempts: z.int().min(1).max(100).default(3),
  ...lineageFields,
});
const jobsInput = z.strictObject({
  status: z.enum(JOB_STATUSES).optional().describe("Only this status"),
  scope: scopeField,
});
const runInput = z.strictObject({
  limit: z.int().min(1).default(20),
  timeMs: timeLimit.default(60_000),
  scope: scopeField,
});
const handlerInput = z.custom<JobHandler>((value) => typeof value === "function", "must be a function");
const handlersInput = z.record(z.string(), handlerInput);

async function endOf(handler: JobHandler, job: Job, signal: AbortSignal) {
  let value: unknown;
  try {
    value = await handler(job, signal);
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    return { event: "failed" as const, error: message.slice(0, MAX_ERROR_LENGTH).toWellFormed() };
  }
  // The work is done, so a result that cannot be kept is no reason to do it again.
  const result = jsonObject.safeParse({ value }).data;
  if (result && Buffer.byteLength(JSON.stringify(result)) <= MAX_RESULT_BYTES)
    return { event: "done" as const, result: result.value };
  return { event: "done" as const, error: "Its result was not kept: it must be plain JSON of at most 64 KiB." };
}

/** The job is taken under the write lock, and names a lease that lasts for exactly as long as the attempt. */
function attempt(memory: Memory, id: string, handler: JobHandler, signal: AbortSignal): Promise<Job | undefined> {
  return memory.withLease(async (lease) => {
    const job = await memory.atomically((transaction) => {
      const waiting = findJob(transaction, id);
      if (waiting?.status !== "queued") return undefined;
      recordEvent(transaction, id, { event: "started", attempt: waiting.attempts + 1, lease });
      return findJob(transaction, id);
    });
    if (!job) return undefined;
    const { attempts } = job;
    const end = await endOf(handler, job, signal);
    return memory.atomically((transaction) => {
      // If it was forgotten while it ran, its result must not bring its contents back.
      if (transaction.get(id)) recordEvent(transaction, id, { ...end, attempt: attempts });
      return findJob(transaction, id);
    });
  });
}

async function listJobs(memory: Memory, { status, scope }: z.output<typeof jobsInput>): Promise<Job[]> {
  const jobs = await read(memory, (transaction) =>
    Array.from(filedIn(transaction, JOBS, { scope: scopeIn(memory, scope) }), (job) => jobOf(transaction, job)),
  );
  return jobs.filter((job) => status === undefined || job.status === status).reverse();
}

function enqueue(
  { memory }: WorkflowContext,
  type: string,
  payload: Record<string, unknown> = {},
  options: Omit<z.input<typeof enqueueInput>, "type" | "payload"> = {},
): Promise<Job> {
  const input = parse(enqueueInput, { ...options, type, payload });
  const session = input.once ?? randomUUID();
  const scope = scopeIn(memory, input.scope);
  return memory.atomically((transaction) => {
    const [earlier] = filedIn(transaction, JOBS, { scope, session });
    if (earlier) return jobOf(transaction, earlier);
    const text = `job ${session}: ${input.type} ${JSON.stringify(input.payload)}`;
    const { id } = rememberOn(transaction, { ...input, scope }, text, {
      collection: JOBS.collection,
      kind: "decision",
      session,
      meta: { type: input.type, payload: input.payload, max_attempts: input.maxAttempts },
    });
    return findJob(transaction, id) as Job;
  });
}

function cancel(memory: Memory, id: string): Promise<Job> {
  return memory.atomically((transaction) => {
    const job = findJob(transaction, id);
    if (!job) throw badInput(`There is no job ${JSON.stringify(id.slice(0, 64))}.`, "job_not_found");
    if (job.status === "running" || job.status === "done") {
      throw new MemsealError(`job_${job.status}`, `Job ${id} is ${job.status}, so it cannot be cancelled.`);
    }
    recordEvent(transaction, id, { event: "cancelled", attempt: job.attempts });
    return { ...job, status: "cancelled" };
  });
}

function runJobs(
  { memory }: WorkflowContext,
  handlers: Record<string, JobHandler>,
  bounds: z.input<typeof runInput> = {},
): Promise<Job[]> {
  const { limit, timeMs, scope } = parse(runInput, bounds);
  const byType = new Map(Object.entries(parse(handlersInput, handlers, "handlers")));
  return withTimeLimit(timeMs, async (signal) => {
    const tried: Job[] = [];
    for (const { id, type } of await listJobs(memory, { status: "queued", scope })) {
      const handler = byType.get(type);
      if (!handler) continue;
      // A handler that never waits would otherwise keep the timer from firing.
      await nextTurn();
      if (signal.aborted || tried.length === limit) break;
      const job = await attempt(memory, id, handler, signal);
      if (job) tried.push(job);
    }
    return tried;
  });
}

export const jobOperations = {
  /** Oldest first. */
  list: operation({
    name: "list_jobs",
    summary: "List jobs and where they stand",
    access: "owner",
    effect: "read",
    input: jobsInput,
    run: ({ memory }: WorkflowContext, input) => listJobs(memory, input),
  }),

  get: libraryOnly("owner", ({ memory }: WorkflowContext, id: string) =>
    read(memory, (transaction) => findJob(transaction, parse(anyId, id, "id"))),
  ),

  enqueue: libraryOnly("owner", enqueue),

  cancel: libraryOnly("owner", ({ memory }: WorkflowContext, id: string) => cancel(memory, parse(anyId, id, "id"))),

  /** Tries each waiting job that has a handler once, oldest first, within the bounds. Nothing else runs a job. */
  run: libraryOnly("owner", runJobs),
};
