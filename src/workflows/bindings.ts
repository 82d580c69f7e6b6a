import * as z from "zod";
import { MemsealError } from "../../base/error.js";
import { anyId } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import type { Transaction } from "../memory/atomic.js";
import { libraryOnly } from "../operations/declare.js";
import { read } from "./collections.js";
import type { WorkflowContext } from "./context.js";
import { footingOf, isCurrent, requireRecord } from "./evidence.js";
import { freshnessOf } from "./watches.js";

const MAX_BOUND = 1000;

export const bindingInput = z.strictObject({
  records: z
    .array(z.strictObject({ id: anyId, confidence: z.number() }))
    .min(1)
    .max(MAX_BOUND),
});

/** Plain JSON with no text in it, so it can be kept, or sent to another process. Text is never edited, so ids do. */
export type Binding = z.output<typeof bindingInput>;

function changeIn(transaction: Transaction, { id, confidence }: Binding["records"][number]): string | undefined {
  const record = transaction.get(id);
  if (!record) return "is gone";
  if (!isCurrent(transaction, record)) return record.status === "active" ? "is not valid yet" : `is ${record.status}`;
  if (transaction.isSlashed(id)) return "is slashed";
  if (record.confidence < confidence) return "has been refuted";
  if (freshnessOf(transaction, record).state === "stale") return "is overdue for a check";
  const isWorkflowState = record.collection !== undefined;
  return isWorkflowState && footingOf(transaction, record) !== "holds" ? "has lost its evidence" : undefined;
}

export function requireUnchanged(transaction: Transaction, { records }: Binding): void {
  for (const bound of records) {
    const change = changeIn(transaction, bound);
    if (change) throw new MemsealError("binding_changed", `Record ${bound.id} ${change}. Read again before acting.`);
  }
}

export const bindingOperations = {
  /** Notes the records that an action is about to rely on. */
  bind: libraryOnly("anyone", async ({ memory }: WorkflowContext, ids: string[]): Promise<Binding> => {
    const unique = new Set(parse(z.array(anyId).min(1).max(MAX_BOUND), ids, "ids"));
    return read(memory, (transaction) => {
      const records = Array.from(unique, (id) => ({ id, confidence: requireRecord(transaction, id).confidence }));
      requireUnchanged(transaction, { records });
      return { records };
    });
  }),

  /** Starts an action in the outside world, unless a bound record has changed. It holds no lock while that runs. */
  act: {
    access: "anyone",
    methodOn:
      ({ memory }: WorkflowContext) =>
      async <Result>(binding: Binding, action: () => Result | Promise<Result>): Promise<Result> => {
        const bound = parse(bindingInput, binding, "binding");
        await read(memory, (transaction) => requireUnchanged(transaction, bound));
        return action();
      },
  } as const,

  /** As `act`, for synchronous steps. The check and the steps share the write lock, so nothing can come between. */
  commit: {
    access: "anyone",
    methodOn:
      ({ memory }: WorkflowContext) =>
      async <Result>(binding: Binding, steps: (transaction: Transaction) => Result): Promise<Result> => {
        const bound = parse(bindingInput, binding, "binding");
        return memory.atomically((transaction) => {
          requireUnchanged(transaction, bound);
          return steps(transaction);
        });
      },
  } as const,
};
