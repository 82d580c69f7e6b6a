import type * as z from "zod";
import { anyId } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { type Context, commit } from "../records/context.js";
import { type MemoryRecord, viewOf } from "../records/view.js";
import { type WriteResult, writeRecord } from "../records/write/write.js";
import { type Cohort, capacity, capacityInput, valueByCohort } from "../sleep/capacity.js";
import { consolidate, consolidateInput } from "../sleep/consolidate.js";
import {
  acceptDependency,
  pairInput,
  proposedDependencies,
  rejectDependency,
  reportTask,
  taskInput,
} from "../sleep/dependencies.js";
import { draftEpisode, logInput } from "../sleep/episodes.js";
import { type ConsolidationReceipt, receiptsOf, type Undoing, undo } from "../sleep/receipts.js";
import type { Reliance } from "../sleep/reliance.js";
import { type SleepReport, sleep, sleepInput } from "../sleep/sleep.js";
import { Gate } from "../trust/gate.js";
import { forOwner, forWholeStore } from "./access.js";
import { type ScopeOptions, scopeOf } from "./scope.js";

const EMBEDDED_BY_A_SLEEP = 200;

export function sleepMethods(context: Context) {
  const { store, meaning } = context;
  return {
    /** Adds an episode to the buffer that `sleep` draws from. Recall does not see it until then. */
    async log(text: string, options: Omit<z.input<typeof logInput>, "text"> = {}): Promise<WriteResult> {
      const draft = await draftEpisode(context, parse(logInput, { ...options, text }));
      return commit(context, () => writeRecord(context, draft));
    },

    /** Turns a batch of episodes into records, without letting the sharpest of them crowd out the rest. */
    async sleep(options: z.input<typeof sleepInput> = {}): Promise<SleepReport> {
      const report = await sleep(context, parse(sleepInput, options));
      if (!report.dryRun && meaning.model !== undefined) {
        await meaning
          .catchUp({ limit: EMBEDDED_BY_A_SLEEP })
          .catch(() => report.warnings.push("The embedder failed, so some records still have no vector."));
      }
      return report;
    },

    ...forOwner(context, {
      /** Archives all but `limit` active records. */
      async capacity(
        limit: number,
        options: Omit<z.input<typeof capacityInput>, "limit"> = {},
      ): Promise<{ kept: number; archived: string[]; dryRun: boolean }> {
        const { dryRun = false, ...input } = parse(capacityInput, { ...options, limit });
        return { ...commit(context, () => capacity(context, input), dryRun), dryRun };
      },

      /** What the records under each tag are worth today. */
      async valueByCohort(options: ScopeOptions = {}): Promise<Cohort[]> {
        return store.read(() => valueByCohort(context, scopeOf(context, options)));
      },
    }),

    ...forWholeStore(context, {
      /** Links near-duplicates, marks hubs and condenses clusters. It only adds, and only if that does no harm. */
      async consolidate(
        options: z.input<typeof consolidateInput> = {},
      ): Promise<ConsolidationReceipt & { dryRun: boolean; warnings: string[] }> {
        const gate = new Gate(context);
        return consolidate(context, parse(consolidateInput, options), (record) => gate.passes(record));
      },

      /** The receipt of every consolidation, kept or not. */
      async consolidations(): Promise<(ConsolidationReceipt & { undone: boolean })[]> {
        return store.read(() => receiptsOf(store));
      },

      /** Takes a consolidation back: by default the newest. */
      async undo(receipt?: string): Promise<Undoing> {
        return commit(context, () => undo(context, parse(anyId.optional(), receipt, "receipt")));
      },
    }),

    dependencies: forOwner(context, {
      /** Notes how a task turned out, and which records it used. */
      async report(ids: string[], outcome: "good" | "bad", options: { task?: string } = {}): Promise<{ id: string }> {
        return commit(context, () => reportTask(context, parse(taskInput, { ...options, ids, outcome })));
      },

      /** Premises that procedures seem to rest on, for review. */
      async proposals(options: ScopeOptions = {}): Promise<Reliance[]> {
        return store.read(() => proposedDependencies(context, scopeOf(context, options)));
      },

      /** From now on, a correction of the premise invalidates the procedure. */
      async accept(procedure: string, premise: string): Promise<MemoryRecord> {
        return commit(context, () =>
          viewOf(context, acceptDependency(context, parse(pairInput, { procedure, premise }))),
        );
      },

      async reject(procedure: string, premise: string): Promise<MemoryRecord> {
        return commit(context, () =>
          viewOf(context, rejectDependency(context, parse(pairInput, { procedure, premise }))),
        );
      },
    }),
  };
}
