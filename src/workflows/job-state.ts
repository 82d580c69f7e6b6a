// A job is one record, and what has happened to it is a list of annotations. The newest says where it stands.
import * as z from "zod";
import { jsonObject } from "../../base/fields.js";
import type { Json, JsonObject } from "../../base/json.js";
import type { Transaction } from "../memory/atomic.js";
import { annotations, describe, type Filed, filedAs } from "./collections.js";
import { footingOf } from "./evidence.js";

export const JOB_STATUSES = ["queued", "running", "done", "failed", "cancelled", "stale", "retired"] as const;

export const JOBS = {
  collection: "job",
  ownerOnly: true,
  data: z.object({ type: z.string(), payload: jsonObject, max_attempts: z.int() }),
};

const EVENTS = {
  collection: "job_event",
  ownerOnly: true,
  data: z.object({
    event: z.enum(["started", "done", "failed", "cancelled"]),
    attempt: z.int(),
    lease: z.string().optional(),
    result: z.custom<Json>().optional(),
    error: z.string().optional(),
  }),
};

export interface Job {
  id: string;
  type: string;
  payload: JsonObject;
  status: (typeof JOB_STATUSES)[number];
  /** How often it has been started. */
  attempts: number;
  maxAttempts: number;
  subject?: string;
  evidence: string[];
  result?: Json;
  error?: string;
}

type FiledJob = Filed<z.output<typeof JOBS.data>>;
type JobEvent = z.output<typeof EVENTS.data>;

function statusOf(transaction: Transaction, { record, data }: FiledJob, last?: JobEvent): Job["status"] {
  if (last?.event === "done" || last?.event === "cancelled") return last.event;
  if (last?.lease !== undefined && transaction.isLeaseHeld(last.lease)) return "running";
  if ((last?.attempt ?? 0) >= data.max_attempts) return "failed";
  const footing = footingOf(transaction, record);
  if (footing === "holds") return "queued";
  return footing === "stale" ? "stale" : "retired";
}

export function jobOf(transaction: Transaction, filed: FiledJob): Job {
  const { id, subject, derivedFrom: evidence } = filed.record;
  const { type, payload, max_attempts: maxAttempts } = filed.data;
  const [last] = annotations(transaction, EVENTS, filed.record);
  const { event, attempt: attempts = 0, result } = last?.data ?? {};
  const status = statusOf(transaction, filed, last?.data);
  const error = event === "started" && status !== "running" ? "Its worker stopped." : last?.data.error;
  return { id, type, payload, status, attempts, maxAttempts, subject, evidence, result, error };
}

export function findJob(transaction: Transaction, id: string): Job | undefined {
  const filed = filedAs(JOBS, transaction.get(id));
  return filed && jobOf(transaction, filed);
}

export function recordEvent(transaction: Transaction, id: string, meta: JobEvent): void {
  const text = describe({ job: id, attempt: String(meta.attempt), event: meta.event, error: meta.error });
  transaction.annotate(id, text, { collection: EVENTS.collection, kind: "fact", session: id, meta });
}
