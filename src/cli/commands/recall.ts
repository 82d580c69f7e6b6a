import type { Command } from "commander";
import type { Memory } from "../../memory/memory.js";
import { recall } from "../../operations/recall.js";
import type { RecallRequest } from "../../records/recall/input.js";
import type { EmptyReason } from "../../records/recall/rank.js";
import type { Hit } from "../../records/recall/recall.js";
import { addOperation } from "../operation-command.js";
import { recordLine, tell } from "../output.js";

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
    hit.explain && `matched: ${matched.join(" ") || "no word of its own"}`,
    hit.explain && parts.join(", "),
  ]
    .filter(Boolean)
    .join("\n        ");
}

/** Stdout has the hits alone, as `memory.recall` returns them. */
async function recallAloud(memory: Memory, { query, ...options }: RecallRequest): Promise<Hit[]> {
  const { hits, reason, warnings } = await memory.search(query, options);
  for (const warning of warnings) tell(warning);
  if (reason) tell(EMPTY_REASONS[reason]);
  return hits;
}

export function addRecallCommands(program: Command): void {
  addOperation(
    program,
    { ...recall, run: recallAloud },
    {
      args: ["query"],
      describe: (hits) => hits.map(describeHit).join("\n") || "No hits.",
    },
  );
}
