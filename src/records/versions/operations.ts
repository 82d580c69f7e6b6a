import type * as z from "zod";
import { FOR_AGENTS, operation } from "../../operations/declare.js";
import { scopeFilter } from "../caller.js";
import { commit } from "../context.js";
import { idInput, scopeInput } from "../list.js";
import { viewOf } from "../view.js";
import { draftWithHooks } from "../write/draft.js";
import { correct, correctInput, retractInput, retractLineage } from "./correct.js";
import { factInput, historyOf, revert, revertInput, supersessionReport, timelineOf } from "./history.js";
import { rederive } from "./rederive.js";
import { route, routeInput } from "./route.js";

export type CorrectOptions = Omit<z.input<typeof correctInput>, "id" | "text">;

export const versionOperations = {
  /** Supersedes a record, and invalidates all that derives from it. */
  correct: operation({
    summary: "Replace a wrong record, and invalidate all that derives from it",
    ...FOR_AGENTS,
    input: correctInput,
    tool: {
      set: "default",
      description:
        "Replace a record that is wrong. The old text stays as history, and what derives from it is invalidated.",
      content: "text",
      optional: ["object", "source", "reason", "capability"],
    },
    parameters: (id: string, text: string, options: CorrectOptions = {}) => ({ ...options, id, text }),
    write: correct,
  }),

  /** Every version of a record, earlier and later, in order of validity. */
  timeline: operation({
    summary: "List every version of a record",
    ...FOR_AGENTS,
    input: idInput,
    tool: { set: "default", description: "List every version of a record, earlier and later." },
    parameters: (id: string) => ({ id }),
    read: (context, { id }) => timelineOf(context, id).map((version) => viewOf(context, version)),
  }),

  /** Every version of a key, in order of validity. */
  history: operation({
    summary: "List every version of a key",
    ...FOR_AGENTS,
    input: factInput,
    parameters: (key: string, options: Omit<z.input<typeof factInput>, "key"> = {}) => ({ ...options, key }),
    read: (context, fact) => historyOf(context, fact).map((version) => viewOf(context, version)),
  }),

  /** Appends a copy of the value that was current before. */
  revert: operation({
    summary: "Go back to the value that a key had before",
    ...FOR_AGENTS,
    input: revertInput,
    tool: {
      set: "default",
      description: "Bring back the value that a keyed fact had before its current one.",
      optional: ["subject", "scope", "capability"],
    },
    parameters: (key: string, options: Omit<z.input<typeof revertInput>, "key"> = {}) => ({ ...options, key }),
    write: revert,
  }),

  /** Tells whether a sentence asserts, corrects, reverts or echoes, and writes accordingly. */
  route: operation({
    summary: "Tell whether a sentence asserts, corrects, reverts or echoes, and write accordingly",
    ...FOR_AGENTS,
    effect: "write",
    input: routeInput,
    tool: {
      set: "default",
      description:
        "Act on what the user said about a keyed fact: tell a new value, a correction, a revert and an echo apart.",
      content: "text",
      // The policy is left out: a model must not be able to choose one that trusts an echo.
      optional: ["key", "object", "subject", "source", "scope", "capability", "previousTurn", "dryRun"],
    },
    parameters: (text: string, options: Omit<z.input<typeof routeInput>, "text"> = {}) => ({ ...options, text }),
    async run(context, input) {
      const { policy: _policy, previousTurn: _turn, dryRun, ...fields } = input;
      const draft = await draftWithHooks(context, fields);
      return commit(context, (writing) => route(writing, input, draft), dryRun);
    },
  }),

  /** How many writes each rule of versions has decided. */
  supersessionReport: operation({
    summary: "Count the writes that each rule of versions decided",
    access: "anyone",
    roles: ["agent", "auditor"],
    input: scopeInput,
    read: (context, { scope }) => supersessionReport(context, scopeFilter(context.caller, scope)),
  }),

  /** Invalidates a source's records and all that derives from them. */
  retractLineage: operation({
    summary: "Invalidate a source's records and all that derives from them",
    access: "owner",
    input: retractInput,
    parameters: (source: string, options: Omit<z.input<typeof retractInput>, "source"> = {}) => ({
      ...options,
      source,
    }),
    write: retractLineage,
  }),

  /** Writes invalidated records again against the corrected values, and skips those that it cannot change. */
  rederive: operation({
    summary: "Write invalidated records again against the corrected values",
    access: "owner",
    effect: "write",
    input: scopeInput,
    run: (context, { scope }) => rederive(context, scopeFilter(context.caller, scope)),
  }),
};
