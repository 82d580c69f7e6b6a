import * as z from "zod";
import { parse } from "../../base/parse.js";
import { FOR_AGENTS, operation } from "../operations/declare.js";
import type { Context } from "../records/context.js";
import { scopeInput } from "../records/list.js";
import type { CatchUp, CatchUpOptions } from "../search/meaning/meaning.js";
import { addAlias, aliasInput, listAliases } from "./aliases.js";
import { bisect, bisectInput } from "./bisect.js";
import { checkConflict, conflictInput, contradictions, contradictionsInput } from "./contradictions.js";
import { type RecallOptions, recallInput } from "./input.js";
import { type CountTokens, contextInput, packContext } from "./pack.js";
import { recall } from "./recall.js";

export interface ReindexOptions extends CatchUpOptions {}

export interface Reindexed extends CatchUp {
  /** Whether the index differed from the records, and was built again. */
  rebuilt: boolean;
  /** The embedder's model, if there is one. */
  model?: string;
}

/** Mends the index of words if it needs it, and then embeds each record that has no vector of the present model. */
export async function reindex({ store, index, meaning }: Context, options: ReindexOptions): Promise<Reindexed> {
  const rebuilt = store.read((reader) => index.check(reader).length > 0);
  await store.write((writer) => (rebuilt ? index.rebuild(writer) : index.seal(writer)));
  const { model } = meaning;
  return model === undefined
    ? { rebuilt, embedded: 0, remaining: 0 }
    : { rebuilt, model, ...(await meaning.catchUp(options)) };
}

export type AliasOptions = Omit<z.input<typeof aliasInput>, "from" | "to">;
export type BisectOptions = Omit<z.input<typeof bisectInput>, "query" | "expected">;
export interface ContextOptions extends Omit<z.input<typeof contextInput>, "query"> {
  /** The model's own count. The default is a third of the bytes. */
  countTokens?: CountTokens;
}

const reindexInput = z.strictObject({
  limit: z.int().min(1).optional().describe("The most records to embed (default: all that lack a vector)"),
});

export const recallOperations = {
  /** The records that best match a query, best first. */
  recall: operation({
    summary: "Find the records that best match a query",
    ...FOR_AGENTS,
    effect: "read",
    input: recallInput,
    tool: {
      set: "default",
      name: "memory_search",
      description:
        "Search long-term memory. Use it before answering anything that may depend on earlier sessions: people, " +
        "preferences, decisions, how things are done. Gives the best matches, each with an id.",
      optional: ["limit", "subject", "scope", "asOf", "knownAt", "where", "influenceOnly"],
    },
    parameters: (query: string, options: RecallOptions = {}) => ({ ...options, query }),
    run: async (context, request) => (await recall(context, request)).hits,
  }),

  /** As `recall`, with the reason when there are no hits, and a warning for each model that failed. */
  search: operation({
    summary: "Recall, with the reason when nothing is found and any warnings",
    access: "anyone",
    effect: "read",
    input: recallInput,
    parameters: (query: string, options: RecallOptions = {}) => ({ ...options, query }),
    run: recall,
  }),

  /** Packs the hits into a text for a prompt, with citations. A bare number is a budget in tokens. */
  context: operation({
    summary: "Pack the best records for a query into a budget, with citations",
    ...FOR_AGENTS,
    effect: "read",
    input: contextInput,
    tool: {
      set: "default",
      description:
        "Get what memory holds on a question, packed under a size budget, with citations, conflicts and what was left out.",
      optional: ["tokens", "subject", "scope", "asOf", "where", "expand"],
      logging: ["decision"],
    },
    async run(context, request) {
      // A door that answers a model fences the whole reply.
      const { fenced: _, ...packed } = await packContext(context, request);
      return packed;
    },
    method: (context, query: string, budget: number | ContextOptions = {}, options: ContextOptions = {}) => {
      const { countTokens, ...rest } = { ...(typeof budget === "number" ? { tokens: budget } : budget), ...options };
      return packContext(context, parse(contextInput, { ...rest, query }), countTokens);
    },
  }),

  /** Finds a minimal set of records that keep the expected one, given by id or by words of its text, from the top. */
  bisect: operation({
    summary: "Find the records that push an expected one out of a query's hits",
    access: "anyone",
    effect: "read",
    input: bisectInput,
    parameters: (query: string, expected: string, options: BisectOptions = {}) => ({ ...options, query, expected }),
    run: bisect,
  }),

  /** Mends a damaged index, and embeds the records that have no vector of the present model. */
  reindex: operation({
    summary: "Mend the search index, and embed the records that have no vector",
    access: "whole store",
    effect: "write",
    input: reindexInput,
    run: reindex,
    method(context, options: ReindexOptions = {}) {
      const { onProgress, signal, ...rest } = options;
      return reindex(context, { ...parse(reindexInput, rest), onProgress, signal });
    },
  }),

  /** Makes a query for either name find the other, within one scope. Forget its id to take it back. */
  addAlias: operation({
    summary: "Make a query for either of two names find the other",
    access: "anyone",
    input: aliasInput,
    parameters: (from: string, to: string, options: AliasOptions = {}) => ({ ...options, from, to }),
    write: addAlias,
  }),

  aliases: operation({
    summary: "List the aliases",
    access: "anyone",
    input: scopeInput,
    read: (context, { scope }) => listAliases(context, scope),
  }),
};

export const conflictOperations = {
  /** The current records that a text would contradict. Nothing is written. */
  checkConflict: operation({
    summary: "List the records that a text would contradict, without writing it",
    ...FOR_AGENTS,
    effect: "read",
    input: conflictInput,
    tool: {
      set: "default",
      description: "Before writing a statement, list the records that it would contradict.",
      content: "text",
    },
    parameters: (text: string, options: Omit<z.input<typeof conflictInput>, "text"> = {}) => ({ ...options, text }),
    run: checkConflict,
  }),

  /** Pairs of current records that contradict each other. */
  contradictions: operation({
    summary: "List pairs of records that contradict each other",
    ...FOR_AGENTS,
    effect: "read",
    input: contradictionsInput,
    run: contradictions,
  }),
};
