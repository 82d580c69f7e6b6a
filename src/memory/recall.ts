import type { z } from "zod";
import { type Context, commit } from "../records/context.js";
import * as field from "../records/fields.js";
import { type Alias, addAlias, aliasInput, listAliases } from "../records/recall/aliases.js";
import { type RecallOptions, recallInput } from "../records/recall/input.js";
import { type Hit, recall, type SearchResult } from "../records/recall/recall.js";
import type { WriteResult } from "../records/write.js";

export type AliasOptions = Omit<z.input<typeof aliasInput>, "from" | "to">;

export function recallMethods(context: Context) {
  const search = (query: string, options: RecallOptions) =>
    recall(context, field.parse(recallInput, { ...options, query }));

  return {
    /** The records that best match a query, best first. */
    async recall(query: string, options: RecallOptions = {}): Promise<Hit[]> {
      return (await search(query, options)).hits;
    },

    /** As `recall`, with the reason when there are no hits, and a warning for each model that failed. */
    async search(query: string, options: RecallOptions = {}): Promise<SearchResult> {
      return search(query, options);
    },

    /** Makes a query for either name find the other, within one scope. Forget its id to take it back. */
    async addAlias(from: string, to: string, options: AliasOptions = {}): Promise<WriteResult> {
      const input = field.parse(aliasInput, { ...options, from, to });
      return commit(context, () => addAlias(context, input));
    },

    async aliases(options: { scope?: string } = {}): Promise<Alias[]> {
      const { scope } = field.parse(aliasInput.pick({ scope: true }), options);
      return context.store.read(() => listAliases(context, scope));
    },
  };
}
