import * as z from "zod";
import { anyId } from "../../base/fields.js";
import { scopeInput } from "../memory/scope.js";
import { capacityInput } from "../sleep/capacity.js";
import { consolidateInput } from "../sleep/consolidate.js";
import { pairInput, taskInput } from "../sleep/dependencies.js";
import { logInput } from "../sleep/episodes.js";
import { sleepInput } from "../sleep/sleep.js";
import { operation } from "./operation.js";

export const log = operation({
  name: "log",
  summary: "Add an episode to the buffer that sleep draws from",
  roles: ["agent"],
  effect: "write",
  input: logInput,
  run: (memory, { text, ...options }) => memory.log(text, options),
});

export const sleep = operation({
  name: "sleep",
  summary: "Turn a batch of episodes into records",
  roles: ["agent"],
  effect: "write",
  input: sleepInput,
  run: (memory, input) => memory.sleep(input),
});

export const consolidate = operation({
  name: "consolidate",
  summary: "Link near-duplicates, mark hubs and condense clusters, if that does no harm",
  roles: [],
  effect: "write",
  input: consolidateInput,
  run: (memory, input) => memory.consolidate(input),
});

export const consolidations = operation({
  name: "consolidations",
  summary: "List the receipts of consolidations",
  roles: [],
  effect: "read",
  input: z.strictObject({}),
  run: (memory) => memory.consolidations(),
});

export const undo = operation({
  name: "undo",
  summary: "Take a consolidation back",
  roles: [],
  effect: "write",
  input: z.strictObject({ receipt: anyId.optional().describe("Its receipt (default: the newest)") }),
  run: (memory, { receipt }) => memory.undo(receipt),
});

export const capacity = operation({
  name: "capacity",
  summary: "Archive all but a number of records",
  roles: [],
  effect: "write",
  input: capacityInput,
  run: (memory, { limit, ...options }) => memory.capacity(limit, options),
});

export const valueByCohort = operation({
  name: "value_by_cohort",
  summary: "Show what the records under each tag are worth today",
  roles: [],
  effect: "read",
  input: scopeInput,
  run: (memory, input) => memory.valueByCohort(input),
});

export const reportTask = operation({
  name: "report_task",
  summary: "Note how a task turned out, and which records it used",
  roles: [],
  effect: "write",
  input: taskInput,
  run: (memory, { ids, outcome, task }) => memory.dependencies.report(ids, outcome, { task }),
});

export const proposedDependencies = operation({
  name: "proposed_dependencies",
  summary: "List the premises that procedures seem to rest on",
  roles: [],
  effect: "read",
  input: scopeInput,
  run: (memory, input) => memory.dependencies.proposals(input),
});

export const acceptDependency = operation({
  name: "accept_dependency",
  summary: "Let corrections of a premise reach a procedure",
  roles: [],
  effect: "write",
  input: pairInput,
  run: (memory, { procedure, premise }) => memory.dependencies.accept(procedure, premise),
});

export const rejectDependency = operation({
  name: "reject_dependency",
  summary: "Stop proposing that a procedure rests on a premise",
  roles: [],
  effect: "write",
  input: pairInput,
  run: (memory, { procedure, premise }) => memory.dependencies.reject(procedure, premise),
});
