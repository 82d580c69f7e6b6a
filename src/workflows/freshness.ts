import { once } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import * as z from "zod";
import { badInput } from "../../base/error.js";
import { shortText } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import type { Transaction } from "../memory/atomic.js";
import type { Memory } from "../memory/memory.js";
import { FOR_AGENTS, libraryOnly, operation } from "../operations/declare.js";
import { idInput } from "../records/list.js";
import type { MemoryRecord } from "../records/view.js";
import { annotations, describe, filedIn, read, scopeField, scopeIn } from "./collections.js";
import type { WorkflowContext } from "./context.js";
import { isCurrent, requireCurrent, requireRecord } from "./evidence.js";
import { timeLimit, withTimeLimit } from "./time-limit.js";
import { CHECK_RESULTS, CHECKS, type CheckResult, type Freshness, freshnessOf, WATCHES } from "./watches.js";

const watchInput = idInput.extend({
  maxAgeMs: z.int().min(1).describe("How long a confirmation lasts, in milliseconds"),
  locator: shortText.optional().describe("Where to check it, such as a URL; memseal never opens it"),
});
const checkInput = idInput.extend({
  result: z.enum(CHECK_RESULTS).describe("What the check found; `changed` invalidates the record"),
});
const dueInput = z.strictObject({ scope: scopeField });
const probeInput = dueInput.extend({ limit: z.int().min(1).default(20), timeMs: timeLimit.default(10_000) });

/** Looks at a record's source. If it throws, answers anything else or runs out of time, the source is `unavailable`. */
export type Probe = (
  record: MemoryRecord,
  watch: Freshness & { signal: AbortSignal },
) => Promise<CheckResult> | CheckResult;

export interface Probed {
  checked: { id: string; result: CheckResult }[];
  /** The records that were due and that the bounds left unchecked. */
  remaining: number;
}

function setWatch(transaction: Transaction, id: string, maxAgeMs?: number, locator?: string): Freshness {
  const record = requireCurrent(transaction, id);
  const [last] = annotations(transaction, WATCHES, record);
  if (!last || last.data.max_age_ms !== maxAgeMs || last.data.locator !== locator) {
    const text = describe({ "watch on": id, "maximum age": maxAgeMs ? `${maxAgeMs} ms` : "none", locator });
    const meta = { max_age_ms: maxAgeMs, locator, after: last?.record.id };
    transaction.annotate(id, text, { collection: WATCHES.collection, kind: "decision", session: id, meta });
  }
  return freshnessOf(transaction, record);
}

function recordCheck(transaction: Transaction, record: MemoryRecord, result: CheckResult): string[] {
  const { id } = record;
  const at = transaction.now.toISOString();
  const confirmedAt = result === "confirmed" ? at : freshnessOf(transaction, record).confirmedAt;
  const text = describe({ "check of": id, at, result });
  const meta = { result, confirmed_at: confirmedAt };
  transaction.annotate(id, text, { collection: CHECKS.collection, kind: "fact", session: id, meta });
  return result === "changed" ? transaction.invalidate(id, "A check found that its source had changed.") : [];
}

/** The one checked longest ago comes first, so that a source that is always down does not starve the rest. */
export function due(transaction: Transaction, scope: string): Freshness[] {
  const current = new Map<string, MemoryRecord>();
  for (const { record: watch } of filedIn(transaction, WATCHES, { scope })) {
    let record = transaction.get(watch.session ?? "");
    while (record?.supersededBy && record.status !== "active") record = transaction.get(record.supersededBy);
    if (record && isCurrent(transaction, record)) current.set(record.id, record);
  }
  const lastTried = ({ lastCheck, confirmedAt }: Freshness) => Date.parse(lastCheck?.at ?? confirmedAt);
  return Array.from(current.values(), (record) => freshnessOf(transaction, record))
    .filter(({ state }) => state === "stale")
    .reverse()
    .sort((a, b) => lastTried(a) - lastTried(b));
}

async function answerOf(probe: Probe, ...question: Parameters<Probe>): Promise<unknown> {
  try {
    return await probe(...question);
  } catch {
    return undefined;
  }
}

async function probeDue(memory: Memory, probe: Probe, waiting: Freshness[], signal: AbortSignal) {
  const checked: Probed["checked"] = [];
  const timeUp = once(signal, "abort");
  for (const watch of waiting) {
    // A probe that never waits would otherwise keep the timer from firing.
    await nextTurn();
    if (signal.aborted) break;
    const record = await memory.get(watch.id);
    if (record?.status !== "active") continue;
    const answer = await Promise.race([answerOf(probe, record, { ...watch, signal }), timeUp]);
    const result = CHECK_RESULTS.find((known) => known === answer) ?? "unavailable";
    await memory.atomically((transaction) => {
      // It may have been corrected or forgotten while the probe ran.
      if (transaction.get(record.id)?.status !== "active") return;
      recordCheck(transaction, record, result);
      checked.push({ id: record.id, result });
    });
  }
  return checked;
}

const listDue = (memory: Memory, scope?: string) =>
  read(memory, (transaction) => due(transaction, scopeIn(memory, scope)));

export const freshnessOperations = {
  status: libraryOnly("anyone", ({ memory }: WorkflowContext, id: string) => {
    parse(idInput, { id });
    return read(memory, (transaction) => freshnessOf(transaction, requireRecord(transaction, id)));
  }),

  /** The watched records that are past their maximum age. */
  due: operation({
    name: "list_due",
    summary: "List the watched records that are past their maximum age",
    ...FOR_AGENTS,
    effect: "read",
    input: dueInput,
    run: ({ memory }: WorkflowContext, { scope }) => listDue(memory, scope),
  }),

  watch: operation({
    summary: "Give a record a maximum age, past which what rests on it is withheld until it is checked",
    access: "owner",
    effect: "write",
    input: watchInput,
    parameters: (id: string, options: Omit<z.input<typeof watchInput>, "id">) => ({ ...options, id }),
    run: ({ memory }: WorkflowContext, { id, maxAgeMs, locator }) =>
      memory.atomically((transaction) => setWatch(transaction, id, maxAgeMs, locator)),
  }),

  unwatch: operation({
    summary: "Take a record's maximum age away",
    access: "owner",
    effect: "write",
    input: idInput,
    parameters: (id: string) => ({ id }),
    run: ({ memory }: WorkflowContext, { id }) => memory.atomically((transaction) => setWatch(transaction, id)),
  }),

  check: operation({
    name: "report_check",
    summary: "Record what a look at a record's source found",
    access: "owner",
    effect: "write",
    input: checkInput,
    parameters: (id: string, result: CheckResult) => ({ id, result }),
    run: ({ memory }: WorkflowContext, { id, result }) =>
      memory.atomically((transaction) => {
        const record = requireCurrent(transaction, id);
        const invalidated = recordCheck(transaction, record, result);
        return { ...freshnessOf(transaction, record), invalidated };
      }),
  }),

  /** Checks up to `limit` of the records that are due, one at a time, for at most `timeMs` in all. */
  probe: libraryOnly(
    "owner",
    async ({ memory }: WorkflowContext, probe: Probe, bounds: z.input<typeof probeInput> = {}): Promise<Probed> => {
      if (typeof probe !== "function") throw badInput("probe: must be a function.");
      const { scope, limit, timeMs } = parse(probeInput, bounds);
      const waiting = await listDue(memory, scope);
      const checked = await withTimeLimit(timeMs, (signal) => probeDue(memory, probe, waiting.slice(0, limit), signal));
      return { checked, remaining: waiting.length - checked.length };
    },
  ),
};
