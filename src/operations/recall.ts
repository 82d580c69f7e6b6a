import { reindexInput } from "../memory/recall.js";
import { scopeInput } from "../memory/scope.js";
import { aliasInput } from "../recall/aliases.js";
import { bisectInput } from "../recall/bisect.js";
import { recallInput } from "../recall/input.js";
import { contextInput } from "../recall/pack.js";
import { operation } from "./operation.js";

export const recall = operation({
  name: "recall",
  summary: "Find the records that best match a query",
  roles: ["agent"],
  effect: "read",
  input: recallInput,
  run: (memory, { query, ...options }) => memory.recall(query, options),
});

export const search = operation({
  name: "search",
  summary: "Recall, with the reason when nothing is found and any warnings",
  roles: [],
  effect: "read",
  input: recallInput,
  run: (memory, { query, ...options }) => memory.search(query, options),
});

export const context = operation({
  name: "context",
  summary: "Pack the best records for a query into a budget, with citations",
  roles: ["agent"],
  effect: "read",
  input: contextInput,
  async run(memory, { query, ...options }) {
    // A door that answers a model fences the whole reply.
    const { fenced: _, ...packed } = await memory.context(query, options);
    return packed;
  },
});

export const bisect = operation({
  name: "bisect",
  summary: "Find the records that push an expected one out of a query's hits",
  roles: [],
  effect: "read",
  input: bisectInput,
  run: (memory, { query, expected, ...options }) => memory.bisect(query, expected, options),
});

export const addAlias = operation({
  name: "add_alias",
  summary: "Make a query for either of two names find the other",
  roles: [],
  effect: "write",
  input: aliasInput,
  run: (memory, { from, to, ...options }) => memory.addAlias(from, to, options),
});

export const aliases = operation({
  name: "aliases",
  summary: "List the aliases",
  roles: [],
  effect: "read",
  input: scopeInput,
  run: (memory, options) => memory.aliases(options),
});

export const reindex = operation({
  name: "reindex",
  summary: "Mend the search index, and embed the records that have no vector",
  roles: [],
  effect: "write",
  input: reindexInput,
  run: (memory, options) => memory.reindex(options),
});
