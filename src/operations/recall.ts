import { recallInput } from "../records/recall/input.js";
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
