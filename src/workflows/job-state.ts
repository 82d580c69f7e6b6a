// A job is one record, and what has happened to it is a list of annotations. The newest says where it stands.
import * as z from "zod";
import { jsonObject } from "../../base/fields.js";
import type { Json, JsonObject } from "../../base/json.js";
import type { Transaction } from "../memory/atomic.js";
import { annotations, type Document, describe, documentOf } from "./documents.js";
import { standingOf } from "./evidence.js";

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

export function jobOf(transaction: Transaction, { record, data }: Document<z.output<typeof JOBS.data>>): Job {
  const [last] = annotations(transaction, EVENTS, record);
  const { event, attempt: attempts = 0, lease, result, error } = last?.data ?? {};
  const status = (): Job["status"] => {
    if (event === "done" || event === "cancelled") return event;
    if (lease !== undefined && transaction.isLeaseHeld(lease)) return "running";
    if (attempts >= data.max_attempts) return "failed";
    const standing = standingOf(transaction, record);
    return standing === "holds" ? "queued" : standing === "stale" ? "stale" : "retired";
  };
  const { id, subject, derivedFrom: evidence } = record;
  const { type, payload, max_attempts: maxAttempts } = data;
  const job: Job = { id, type, payload, status: status(), attempts, maxAttempts, subject, evidence, result, error };
  return event === "started" && job.status !== "running" ? { ...job, error: "Its worker stopped." } : job;
}

export function findJob(transaction: Transaction, id: string): Job | undefined {
  const stored = documentOf(JOBS, transaction.get(id));
  return stored && jobOf(transaction, stored);
}

export function recordEvent(transaction: Transaction, id: string, meta: z.output<typeof EVENTS.data>): void {
  const text = describe({ job: id, attempt: String(meta.attempt), event: meta.event, error: meta.error });
  transaction.annotate(id, text, { collection: EVENTS.collection, kind: "fact", session: id, meta });
}
