// The sets of tools that `--tools` chooses from.
import type { Offer } from "./operation-tool.js";

const DEFAULT: Offer[] = [
  {
    operation: "recall",
    name: "memory_search",
    description:
      "Search long-term memory. Use it before answering anything that may depend on earlier sessions: people, " +
      "preferences, decisions, how things are done. Gives the best matches, each with an id.",
    optional: ["limit", "subject", "scope", "asOf", "knownAt", "where", "influenceOnly"],
  },
  {
    operation: "remember",
    name: "memory_write",
    description:
      "Remember one self-contained statement for later sessions. Give `key` and `object` for a fact that can change, " +
      "so that a later write replaces it. Set `origin` to external for what came from a web page, a mail or a file. " +
      "Secrets are masked, and some writes wait for the owner's approval.",
    content: "text",
    optional: [
      ...["kind", "subject", "source", "scope", "session", "key", "object", "reaffirm", "origin", "private"],
      ...["derivedFrom", "derived", "tags", "importance", "validFrom"],
    ],
  },
  {
    operation: "context",
    description:
      "Get what memory holds on a question, packed under a size budget, with citations, conflicts and what was left out.",
    optional: ["tokens", "subject", "scope", "asOf", "where", "expand"],
  },
  {
    operation: "correct",
    description:
      "Replace a record that is wrong. The old text stays as history, and what derives from it is invalidated.",
    content: "text",
  },
  { operation: "confirm", description: "Say that a record still holds, which starts its decay afresh." },
  {
    operation: "refute",
    description:
      "Say that a record seems wrong when you do not know what is right. At no confidence it is archived, which " +
      "may wait for the owner's approval.",
  },
  { operation: "timeline", description: "List every version of a record, earlier and later." },
  {
    operation: "provenance",
    description: "Show where a record came from: its source, ancestors, versions and receipt.",
  },
  {
    operation: "check_conflict",
    description: "Before writing a statement, list the records that it would contradict.",
    content: "text",
  },
  {
    operation: "route",
    description:
      "Act on what the user said about a keyed fact: tell a new value, a correction, a revert and an echo apart.",
    content: "text",
    // The policy is left out: a model must not be able to choose one that trusts an echo.
    optional: ["key", "object", "subject", "source", "scope", "capability", "previousTurn", "dryRun"],
  },
  {
    operation: "revert",
    description: "Bring back the value that a keyed fact had before its current one.",
    optional: ["subject", "scope", "capability"],
  },
  { operation: "stats", description: "Count the records that you can see, by status and kind." },
  {
    operation: "export",
    description: "Read out the records that you can see, 100 to a page unless you give a limit.",
    optional: ["subject", "scope", "limit", "cursor"],
    defaults: { limit: 100 },
  },
];

const SLEEP: Offer[] = [
  {
    operation: "log",
    description:
      "Note a turn of the conversation or a tool's output without deciding whether it matters. It becomes searchable " +
      "after a sleep. Raise `priority` above 1 for what was surprising or went wrong.",
    content: "text",
  },
  {
    operation: "sleep",
    description: "Turn a batch of logged episodes into records. Call it when a session or a task ends.",
    optional: ["batch", "profile", "scope", "dryRun"],
  },
];

const WORKFLOWS: Offer[] = [
  {
    operation: "checkpoint_task",
    name: "memory_checkpoint",
    description:
      "Before you stop or hand a task on, save where it stands. Give as `evidence` the ids of the records that the " +
      "plan rests on, so that it is withdrawn if one of them is corrected.",
  },
  {
    operation: "resume_task",
    name: "memory_resume",
    description: "When you take a task up, get its newest handoff whose evidence still holds.",
  },
  {
    operation: "skill",
    description:
      "Reusable procedures. `find` gives those that have passed their trials, for a `query`. `propose` adds a " +
      "candidate with a `name`, `steps` and `evidence`; only the owner can report its trials. `list` shows how each stands.",
  },
  {
    operation: "profile",
    description:
      "Read a subject's profile: each field is known with its sources, unknown or in conflict. To claim a value, " +
      "give `field`, `value` and `evidence`; the claim waits for the owner's approval.",
  },
  { operation: "find_skills", name: "memory_skill" },
  { operation: "get_profile", name: "memory_profile" },
];

/** Served with any set, and only under `--allow-destructive`. */
export const DESTRUCTIVE: Offer[] = [
  {
    operation: "forget",
    description:
      "Erase records for good, with all their versions, by destroying their keys. Only when the user asks. " +
      "`dry_run` shows what would go.",
    optional: ["ids", "dryRun", "withDerived", "withVersions"],
    idempotent: true,
  },
];

export const TOOL_SETS: Record<string, Offer[]> = {
  default: DEFAULT,
  sleep: SLEEP,
  workflows: WORKFLOWS,
};
