import { idInput } from "../memory/records.js";
import { scopeInput } from "../memory/scope.js";
import { conflictInput, contradictionsInput } from "../records/versions/conflicts.js";
import { correctInput } from "../records/versions/correct.js";
import { factInput, revertInput } from "../records/versions/history.js";
import { retractInput } from "../records/versions/retract.js";
import { routeInput } from "../records/versions/route.js";
import { operation } from "./operation.js";

export const correct = operation({
  name: "correct",
  summary: "Replace a wrong record, and invalidate all that derives from it",
  roles: ["agent"],
  effect: "write",
  input: correctInput,
  run: (memory, { id, text, ...options }) => memory.correct(id, text, options),
});

export const timeline = operation({
  name: "timeline",
  summary: "List every version of a record",
  roles: ["agent"],
  effect: "read",
  input: idInput,
  run: (memory, { id }) => memory.timeline(id),
});

export const history = operation({
  name: "history",
  summary: "List every version of a key",
  roles: ["agent"],
  effect: "read",
  input: factInput,
  run: (memory, { key, ...options }) => memory.history(key, options),
});

export const revert = operation({
  name: "revert",
  summary: "Go back to the value that a key had before",
  roles: ["agent"],
  effect: "write",
  input: revertInput,
  run: (memory, { key, ...options }) => memory.revert(key, options),
});

export const route = operation({
  name: "route",
  summary: "Tell whether a sentence asserts, corrects, reverts or echoes, and write accordingly",
  roles: ["agent"],
  effect: "write",
  input: routeInput,
  run: (memory, { text, ...options }) => memory.route(text, options),
});

export const supersessionReport = operation({
  name: "supersession_report",
  summary: "Count the writes that each rule of versions decided",
  roles: ["agent", "auditor"],
  effect: "read",
  input: scopeInput,
  run: (memory, input) => memory.supersessionReport(input),
});

export const retractLineage = operation({
  name: "retract_lineage",
  summary: "Invalidate a source's records and all that derives from them",
  roles: [],
  effect: "write",
  input: retractInput,
  run: (memory, { source, ...options }) => memory.retractLineage(source, options),
});

export const rederive = operation({
  name: "rederive",
  summary: "Write invalidated records again against the corrected values",
  roles: [],
  effect: "write",
  input: scopeInput,
  run: (memory, input) => memory.rederive(input),
});

export const checkConflict = operation({
  name: "check_conflict",
  summary: "List the records that a text would contradict, without writing it",
  roles: ["agent"],
  effect: "read",
  input: conflictInput,
  run: (memory, { text, ...options }) => memory.checkConflict(text, options),
});

export const contradictions = operation({
  name: "contradictions",
  summary: "List pairs of records that contradict each other",
  roles: ["agent"],
  effect: "read",
  input: contradictionsInput,
  run: (memory, input) => memory.contradictions(input),
});
