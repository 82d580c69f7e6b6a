import * as z from "zod";

import { parse } from "../../base/parse.js";
import { type Alias, addAlias, aliasInput, listAliases } from "../recall/aliases.js";
import { type Bisection, bisect, bisectInput } from "../recall/bisect.js";
import { type RecallOptions, recallInput } from "../recall/input.js";
import { type CountTokens, contextInput, type PackedContext, packContext } from "../recall/pack.js";
import { type Hit, recall, type SearchResult } from "../recall/recall.js";
import { type Reindexed, type ReindexOptions, reindex } from "../recall/reindex.js";
import { type Context, commit } from "../records/context.js";
import type { WriteResult } from "../records/write/write.js";
import { forWholeStore } from "./access.js";
import { rulesFor } from "./recall-rules.js";
import { type ScopeOptions, scopeInput } from "./scope.js";

export type AliasOptions = Omit<z.input<typeof aliasInput>, "from" | "to">;

export type BisectOptions = Omit<z.input<typeof bisectInput>, "query" | "expected">;
export interface ContextOptions extends Omit<z.input<typeof contextInput>, "query"> {
  /** The model's own count. The default is a third of the bytes. */
  countTokens?: CountTokens;
}

export const reindexInput = z.strictObject({
  limit: z.int().min(1).optional().describe("The most records to embed (default: all that lack a vector)"),
});

export function recallMethods(context: Context) {
  const search = (query: string, options: RecallOptions) => {
    const request = parse(recallInput, { ...options, query });
    return recall(context, request, rulesFor(context, request));
  };

  return {
    /** The records that best match a query, best first. */
    async recall(query: string, options: RecallOptions = {}): Promise<Hit[]> {
      return (await search(query, options)).hits;
    },

    /** As `recall`, with the reason when there are no hits, and a warning for each model that failed. */
    async search(query: string, options: RecallOptions = {}): Promise<SearchResult> {
      return search(query, options);
    },

    /** Packs the hits into a text for a prompt, with citations. A bare number is a budget in tokens. */
    async context(
      query: string,
      budget: number | ContextOptions = {},
      options: ContextOptions = {},
    ): Promise<PackedContext> {
      const { countTokens, ...rest } = { ...(typeof budget === "number" ? { tokens: budget } : budget), ...options };
      const request = parse(contextInput, { ...rest, query });
      return packContext(context, request, rulesFor(context, request), countTokens);
    },

    /** Finds a minimal set of records that keep the expected one, given by id or by words of its text, from the top. */
    async bisect(query: string, expected: string, options: BisectOptions = {}): Promise<Bisection> {
      const request = parse(bisectInput, { ...options, query, expected });
      return bisect(context, request, rulesFor(context, request));
    },

    ...forWholeStore(context, {
      /** Mends a damaged index, and embeds the records that have no vector of the present model. */
      async reindex({ onProgress, signal, ...rest }: ReindexOptions = {}): Promise<Reindexed> {
        return reindex(context, { ...parse(reindexInput, rest), onProgress, signal });
      },
    }),

    /** Makes a query for either name find the other, within one scope. Forget its id to take it back. */
    async addAlias(from: string, to: string, options: AliasOptions = {}): Promise<WriteResult> {
      const input = parse(aliasInput, { ...options, from, to });
      return commit(context, () => addAlias(context, input));
    },

    async aliases(options: ScopeOptions = {}): Promise<Alias[]> {
      const { scope } = parse(scopeInput, options);
      return context.store.read(() => listAliases(context, scope));
    },
  };
}
