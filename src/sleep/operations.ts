import * as z from "zod";
import { anyId } from "../../base/fields.js";
import { FOR_AGENTS, operation } from "../operations/declare.js";
import { scopeFilter } from "../records/caller.js";
import { commitInGroup } from "../records/context.js";
import { scopeInput } from "../records/list.js";
import { writeRecord } from "../records/write/write.js";
import { capacity, capacityInput, valueByCohort } from "./capacity.js";
import { consolidate, consolidateInput } from "./consolidate.js";
import { dependencyOperations } from "./dependencies.js";
import { receiptsOf, undo } from "./receipts.js";
import { draftEpisode, logInput, sleep, sleepInput } from "./sleep.js";

const EMBEDDED_BY_A_SLEEP = 200;

export const sleepOperations = {
  /** Adds an episode to the buffer that `sleep` draws from. Recall does not see it until then. */
  log: operation({
    summary: "Add an episode to the buffer that sleep draws from",
    ...FOR_AGENTS,
    effect: "write",
    input: logInput,
    tool: {
      set: "sleep",
      description:
        "Note a turn of the conversation or a tool's output without deciding whether it matters. It becomes searchable " +
        "after a sleep. Raise `priority` above 1 for what was surprising or went wrong.",
      content: "text",
    },
    parameters: (text: string, options: Omit<z.input<typeof logInput>, "text"> = {}) => ({ ...options, text }),
    async run(context, input) {
      const draft = await draftEpisode(context, input);
      return commitInGroup(context, (writing) => writeRecord(writing, draft));
    },
  }),

  /** Turns a batch of episodes into records, without letting the sharpest of them crowd out the rest. */
  sleep: operation({
    summary: "Turn a batch of episodes into records",
    ...FOR_AGENTS,
    effect: "write",
    input: sleepInput,
    tool: {
      set: "sleep",
      description: "Turn a batch of logged episodes into records. Call it when a session or a task ends.",
      optional: ["batch", "profile", "scope", "dryRun"],
    },
    async run(context, input) {
      const report = await sleep(context, input);
      if (!report.dryRun && context.meaning.model !== undefined) {
        await context.meaning
          .catchUp({ limit: EMBEDDED_BY_A_SLEEP })
          .catch(() => report.warnings.push("The embedder failed, so some records still have no vector."));
      }
      return report;
    },
  }),

  /** Archives all but `limit` active records. */
  capacity: operation({
    summary: "Archive all but a number of records",
    access: "owner",
    input: capacityInput,
    parameters: (limit: number, options: Omit<z.input<typeof capacityInput>, "limit"> = {}) => ({ ...options, limit }),
    write: (context, { dryRun = false, ...input }) => ({ ...capacity(context, input), dryRun }),
  }),

  /** What the records under each tag are worth today. */
  valueByCohort: operation({
    summary: "Show what the records under each tag are worth today",
    access: "owner",
    input: scopeInput,
    read: (context, { scope }) => valueByCohort(context, scopeFilter(context.caller, scope)),
  }),

  /** Links near-duplicates, marks hubs and condenses clusters. It only adds, and only if that does no harm. */
  consolidate: operation({
    summary: "Link near-duplicates, mark hubs and condense clusters, if that does no harm",
    access: "whole store",
    effect: "write",
    input: consolidateInput,
    run: consolidate,
  }),

  /** The receipt of every consolidation, kept or not. */
  consolidations: operation({
    summary: "List the receipts of consolidations",
    access: "whole store",
    read: ({ store }) => receiptsOf(store),
  }),

  /** Takes a consolidation back: by default the newest. */
  undo: operation({
    summary: "Take a consolidation back",
    access: "whole store",
    input: z.strictObject({ receipt: anyId.optional().describe("Its receipt (default: the newest)") }),
    parameters: (receipt?: string) => ({ receipt }),
    write: (context, { receipt }) => undo(context, receipt),
  }),

  dependencies: dependencyOperations,
};
