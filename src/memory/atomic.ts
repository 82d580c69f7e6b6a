import { type Context, commit } from "../records/context.js";
import { correct, correctInput } from "../records/correct.js";
import { draftOf, rememberInput } from "../records/draft.js";
import { parse } from "../records/fields.js";
import { type ListOptions, listInput, listRecords, type Page } from "../records/list.js";
import { findRecord } from "../records/read.js";
import { type MemoryRecord, viewOf } from "../records/view.js";
import { type WriteResult, writeRecord } from "../records/write.js";
import { badInput } from "./errors.js";
import type { RememberOptions } from "./records.js";
import type { CorrectOptions } from "./versions.js";

/** The facade's methods inside one transaction. They are synchronous, so hooks do not run. */
export interface Transaction {
  /** The time that every write of this transaction records. */
  readonly now: Date;
  get(id: string): MemoryRecord | undefined;
  list(options?: ListOptions): Page;
  remember(text: string, options?: RememberOptions): WriteResult;
  correct(id: string, text: string, options?: CorrectOptions): WriteResult;
}

export function atomicMethods(context: Context) {
  const { store } = context;
  return {
    /** Runs synchronous steps under the write lock. They apply whole, or, if they throw or in a dry run, not at all. */
    async atomically<Result>(
      steps: (transaction: Transaction) => Result,
      options: { dryRun?: boolean } = {},
    ): Promise<Result> {
      let open = true;
      // Each step is a write of its own, so that one which throws and is caught leaves nothing half done.
      const step = <Value>(work: () => Value) => {
        if (!open) throw badInput("This transaction has ended. The steps of `atomically` cannot wait for anything.");
        return store.write(work);
      };
      const run = () => {
        const result = steps({
          now: new Date(store.now()),
          get: (id) =>
            step(() => {
              const record = findRecord(context, id);
              return record && viewOf(context, record);
            }),
          list: (filter = {}) => step(() => listRecords(context, parse(listInput, filter))),
          remember: (text, fields) =>
            step(() => writeRecord(context, draftOf(context, parse(rememberInput, { ...fields, text })))),
          correct: (id, text, fields) => step(() => correct(context, parse(correctInput, { ...fields, id, text }))),
        });
        if (!(result instanceof Promise)) return result;
        result.catch(() => {});
        throw badInput("The steps of `atomically` must be synchronous.");
      };
      try {
        return commit(context, run, options.dryRun);
      } finally {
        open = false;
      }
    },
  };
}
