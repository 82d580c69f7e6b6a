import type { Command } from "commander";
import { operationNamed } from "../../doors/table.js";
import type { Memory } from "../../memory/memory.js";
import type { Alias } from "../../recall/aliases.js";
import type { Bisection } from "../../recall/bisect.js";
import type { RecallRequest } from "../../recall/input.js";
import type { Reindexed, ReindexOptions } from "../../recall/operations.js";
import type { PackedContext } from "../../recall/pack.js";
import type { EmptyReason } from "../../recall/rank.js";
import type { Hit } from "../../recall/recall.js";
import { addOperation } from "../operation-command.js";
import { count, describeWrite, listOf, oneLine, recordLine, tell } from "../output.js";
import { showProgress } from "../progress.js";

const EMPTY_REASONS: Record<EmptyReason, string> = {
  empty_query: "The query has no words.",
  no_match: "Nothing in the scopes searched matches. Choose others with --scope or --all-scopes.",
  none_eligible: "Records match, but none is current and passes the filters.",
  unknown_name: "The query has a name that no record mentions.",
  name_gate: "No match mentions a name of the query.",
  below_min_relevance: "No match reaches --min-relevance.",
};

function describeHit(hit: Hit): string {
  const { matched = [], ...factors } = hit.explain ?? {};
  const parts = Object.entries<number>(factors).map(([name, value]) => `${name} ${value.toFixed(2)}`);
  return [
    `${hit.score.toFixed(2).padStart(6)}  ${recordLine(hit)}`,
    hit.replaced && `replaced since${hit.replacedBy ? ` by ${hit.replacedBy}` : ""}`,
    hit.conflictsWith && `conflicts with ${hit.conflictsWith.join(", ")}`,
    hit.explain && `matched: ${matched.join(" ") || "no word of its own"}`,
    hit.explain && parts.join(", "),
  ]
    .filter(Boolean)
    .join("\n        ");
}

/** Stdout has the hits alone, as `memory.recall` returns them. */
async function recallAloud(memory: Memory, request: RecallRequest): Promise<Hit[]> {
  const { hits, reason, warnings } = await operationNamed("search").run(memory, request);
  for (const warning of warnings) tell(warning);
  if (reason) tell(EMPTY_REASONS[reason]);
  return hits;
}

function describeContext({ fenced, citations, omitted, reason, warnings }: PackedContext): string {
  for (const warning of warnings) tell(warning);
  for (const { n, id } of citations) tell(`[${n}] ${id}`);
  if (omitted.length > 0) tell(`Left out ${count(omitted.length, "record")}. --json says which, and why.`);
  if (reason) tell(reason === "over_budget" ? "No hit fits the budget." : EMPTY_REASONS[reason]);
  return fenced;
}

function describeBisection({ outcome, expected, rank, culprits, confirmed }: Bisection): string {
  if (outcome === "in_place") return `Nothing pushes ${expected} out: it is hit ${rank}.`;
  if (outcome === "not_found")
    return `${expected} does not match the query, is not current, or is too far down to trace.`;
  const check = confirmed ? "A search without them finds it." : "A search without them did not confirm it.";
  return [`${expected} is pushed out by:`, ...culprits.map(recordLine), check].join("\n");
}

const aliasLine = ({ id, from, to, scope }: Alias) => oneLine(`${id}  [${scope}] ${from} = ${to}`);

function describeReindex({ rebuilt, model, embedded, remaining }: Reindexed): string {
  const words = rebuilt ? "Rebuilt the index." : "The index matches the records.";
  if (model === undefined) return `${words} Give --embedder to add search by meaning.`;
  return `${words} Embedded ${count(embedded, "record")} with ${model}; ${remaining} left.`;
}

/** Ctrl-C stops embedding after the batch in hand, and keeps what is done. Before that it ends the process at once. */
async function reindexWithProgress(memory: Memory, options: ReindexOptions): Promise<Reindexed> {
  const stopping = new AbortController();
  const stop = () => stopping.abort();
  const onProgress: ReindexOptions["onProgress"] = (progress) => {
    if (!process.listeners("SIGINT").includes(stop)) process.once("SIGINT", stop);
    showProgress("Embedding records")(progress);
  };
  try {
    return await memory.reindex({ ...options, onProgress, signal: stopping.signal });
  } finally {
    process.off("SIGINT", stop);
  }
}

export function addRecallCommands(program: Command): void {
  addOperation(program, "recall", { args: ["query"], run: recallAloud, describe: listOf(describeHit, "No hits.") });
  addOperation(program, "context", {
    args: ["query"],
    run: (memory, { query, ...options }) => memory.context(query, options),
    describe: describeContext,
  });
  addOperation(program, "bisect", {
    args: ["query", "expected"],
    describe: describeBisection,
    failed: ({ confirmed }) => !confirmed,
  });
  addOperation(program, "reindex", { run: reindexWithProgress, describe: describeReindex });

  const alias = program.command("alias").description("Other names for the same thing; `forget ID` removes one");
  addOperation(alias, "add_alias", { name: "add", args: ["from", "to"], creates: true, describe: describeWrite });
  addOperation(alias, "aliases", { name: "list", describe: listOf(aliasLine, "No aliases.") });
}
