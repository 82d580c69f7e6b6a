import { scopeInput } from "../memory/scope.js";
import { assessInput, propagateInput } from "../memory/trust.js";
import { spendInput } from "../trust/budget.js";
import { creditInput, monitorInput } from "../trust/credit.js";
import { ratifyInput } from "../trust/grade.js";
import { slashInput, sourceInput } from "../trust/slash.js";
import { operation } from "./operation.js";

export const credit = operation({
  name: "credit",
  summary: "Add a good or bad outcome to records",
  roles: [],
  effect: "write",
  input: creditInput,
  run: (memory, { ids, outcome, weight }) => memory.trust.credit(ids, outcome, weight),
});

export const propagateOutcome = operation({
  name: "propagate_outcome",
  summary: "Credit the hits of the last recall that pass the gate",
  roles: [],
  effect: "write",
  input: propagateInput,
  run: (memory, { outcome, ...options }) => memory.trust.propagateOutcome(outcome, options),
});

export const monitor = operation({
  name: "monitor",
  summary: "Credit records, and raise a case against a source whose bad outcomes run on",
  roles: [],
  effect: "write",
  input: monitorInput,
  run: (memory, { ids, outcome, ...options }) => memory.trust.monitor(ids, outcome, options),
});

export const slash = operation({
  name: "slash",
  summary: "Stop serving a source or records, and all that derives from them",
  roles: [],
  effect: "write",
  input: slashInput,
  run: (memory, target) => memory.trust.slash(target),
});

export const reinstate = operation({
  name: "reinstate",
  summary: "Lift a slash",
  roles: [],
  effect: "write",
  input: slashInput,
  run: (memory, target) => memory.trust.reinstate(target),
});

export const spendIrreversible = operation({
  name: "spend_irreversible",
  summary: "Charge an action that cannot be undone to its sources' lifetime budgets",
  roles: [],
  effect: "write",
  input: spendInput,
  run: (memory, { ids, amount, budget, ...options }) => memory.trust.spendIrreversible(ids, amount, budget, options),
});

export const ratify = operation({
  name: "ratify",
  summary: "Note that someone other than its author has checked a record",
  roles: [],
  effect: "write",
  input: ratifyInput,
  run: (memory, { id, kind, by, lens }) => memory.trust.ratify(id, kind, by, lens),
});

export const standing = operation({
  name: "standing",
  summary: "Show whether a record passes the gate, and why",
  roles: [],
  effect: "read",
  input: assessInput,
  run: (memory, { id, ...options }) => memory.trust.standing(id, options),
});

export const grade = operation({
  name: "grade",
  summary: "Grade a record: claimed, corroborated, verified or settled",
  roles: [],
  effect: "read",
  input: assessInput,
  run: (memory, { id, ...options }) => memory.trust.grade(id, options),
});

export const convergenceReport = operation({
  name: "convergence_report",
  summary: "Show whether a record's grade rests on checks or on mere agreement",
  roles: [],
  effect: "read",
  input: assessInput,
  run: (memory, { id, ...options }) => memory.trust.convergenceReport(id, options),
});

export const sources = operation({
  name: "sources",
  summary: "List each source's standing",
  roles: [],
  effect: "read",
  input: scopeInput,
  run: (memory, input) => memory.trust.sources(input),
});

export const cases = operation({
  name: "cases",
  summary: "List the sources that have an open case",
  roles: [],
  effect: "read",
  input: scopeInput,
  run: (memory, input) => memory.trust.cases(input),
});

export const closeCase = operation({
  name: "close_case",
  summary: "Close a source's case",
  roles: [],
  effect: "write",
  input: sourceInput,
  run: (memory, target) => memory.trust.closeCase(target),
});
