// Plans what a consolidation would add, tries it, and keeps it only if it does no harm.

import * as z from "zod";
import * as field from "../../base/fields.js";
import { DEFAULT_LIMIT } from "../recall/input.js";
import { rank } from "../recall/rank.js";
import { append } from "../records/append.js";
import { isCompromised } from "../records/attestation.js";
import { type Context, commit, type Reading, read, type Writing } from "../records/context.js";
import { selectRecords } from "../records/list.js";
import { loadAll } from "../records/load.js";
import { isCurrent, ORIGINS, type StoredRecord } from "../records/model.js";
import { isOwners } from "../records/review/protection.js";
import { isSlashed } from "../records/slashed.js";
import { wordingOf } from "../records/versions/clash.js";
import { requireRecord } from "../records/visible.js";
import { annotate } from "../records/write/annotations.js";
import { Gate } from "../trust/gate.js";
import { groupsOf, hubsOf, type Member, memberOf, mostTypical, withoutClashes } from "./clusters.js";
import { type ConsolidationReceipt, logReceipt, visibleStateHash } from "./receipts.js";
import { summarised } from "./summary.js";

const TOPIC_SIMILARITY = 0.5;

const pastQuery = z.strictObject({
  query: field.shortText,
  ids: z.array(field.anyId).min(1).max(100),
  limit: z.int().min(1).max(100).optional(),
});

export const consolidateInput = z.strictObject({
  scope: field.name.optional().describe("Only this scope (default: every scope)"),
  similarity: field.share.min(0.5).optional().describe("How alike near-duplicates are (default: 0.82)"),
  clusterSize: z.int().min(1).optional().describe("Clusters of more records than this are condensed (default: 15)"),
  queries: z
    .array(pastQuery)
    .max(1000)
    .optional()
    .describe("Past queries, each with the ids of the records that answered it well"),
  dryRun: z.boolean().optional().describe("Report, and change nothing"),
});
type Request = z.output<typeof consolidateInput>;

interface Output {
  role: "link" | "hub" | "summary";
  from: StoredRecord[];
  text: string;
}

function outputOf(role: Output["role"], members: Member[], text: string): Output {
  return { role, from: members.map(({ record }) => record), text };
}

function plan(context: Reading, { scope, similarity = 0.82, clusterSize = 15 }: Request): Output[] {
  const { store } = context;
  const byPerson = new Map<string, number[]>();
  for (const record of selectRecords(context, { scope, status: "active" })) {
    const { body } = record;
    if (body.private || body.key !== undefined || body.made_by === "consolidation") continue;
    if (isSlashed(store, record) || isCompromised(record)) continue;
    // One output never mixes scopes or subjects.
    const person = JSON.stringify([body.scope, body.subject]);
    append(byPerson, person, record.seq);
  }
  const isCondensed = ({ record }: Member) =>
    loadAll(store, store.catalog.children(record.seq)).some(
      ({ body, state }) => body.made_by === "consolidation" && !body.collection && state.status === "active",
    );
  return [...byPerson.values()].flatMap((seqs) => {
    const members = loadAll(store, seqs).map(memberOf);
    const hubs = new Set(hubsOf(groupsOf(members, TOPIC_SIMILARITY)));
    const rest = members.filter((member) => !hubs.has(member));
    const links = groupsOf(rest, similarity)
      .map(withoutClashes)
      .filter((group) => group.length > 1);
    const uncondensed = rest.filter((member) => !isCondensed(member));
    const clusters = groupsOf(uncondensed, TOPIC_SIMILARITY).filter((group) => group.length > clusterSize);
    return [
      ...links.map((group) => outputOf("link", group, "These are near-duplicates.")),
      ...[...hubs].map((hub) => outputOf("hub", [hub], "This matches nearly everything.")),
      ...clusters.map((group) => outputOf("summary", group, mostTypical(group)?.record.body.text ?? "")),
    ];
  });
}

function hasUnsourcedWords({ text, from }: Output): boolean {
  const [said, sources] = [wordingOf(text), from.map(({ body }) => wordingOf(body.text))];
  const known = new Set(sources.flatMap(({ words, numbers }) => [...words, ...numbers]));
  return (
    [...said.words, ...said.numbers].some((term) => !known.has(term)) ||
    sources.every(({ negated }) => negated !== said.negated)
  );
}

/** The mean share of each query's good records that are among its hits. A record that is gone counts for neither side. */
function coverage(context: Reading, queries: Request["queries"] = []): number | undefined {
  const shares = queries.flatMap(({ query, ids, limit = DEFAULT_LIMIT }) => {
    const seqs = ids.flatMap((id) => context.store.catalog.seqOf(id) ?? []);
    const wanted = loadAll(context.store, seqs);
    if (!wanted[0]) return [];
    const hits = rank(context, { query, scope: wanted[0].body.scope }, { limit }).ranked.map(({ record }) => record.id);
    return wanted.filter(({ id }) => hits.includes(id)).length / wanted.length;
  });
  return shares.length === 0 ? undefined : shares.reduce((sum, share) => sum + share) / shares.length;
}

function add(context: Writing, { role, from, text }: Output): string | undefined {
  const bodies = from.map(({ body }) => body);
  const confidence = Math.min(...from.map(({ state }) => state.confidence));
  const fields = {
    subject: bodies[0]?.subject,
    kind: bodies[0]?.kind ?? "fact",
    origin: ORIGINS.findLast((origin) => bodies.some((body) => body.origin === origin)) ?? "external",
    // With no agent's name on it, it would pass for the owner's.
    agent: from.find((member) => !isOwners(member))?.body.agent,
    importance: Math.max(...bodies.map(({ importance }) => importance)),
  };
  const note = { text, made_by: "consolidation" as const, ...(role === "summary" ? fields : { collection: role }) };
  const { id, outcome } = annotate(context, from, note, role === "summary" ? { confidence } : undefined);
  return outcome === "duplicate" ? undefined : id;
}

/** A summary of many sources is corroborated by them, which is a rise if they themselves are not. */
function raisesTrust(context: Writing, output: Output): boolean {
  const passes = (record: StoredRecord) => new Gate(context).passes(record);
  if (output.role !== "summary" || output.from.every(passes)) return false;
  return context.store.rehearse(() => passes(requireRecord(context, add(context, output) ?? "")));
}

function tryOut(context: Writing, request: Request, planned: Output[]): ConsolidationReceipt {
  const { store } = context;
  const isStillCurrent = ({ seq }: StoredRecord) =>
    loadAll(store, [seq]).some((record) => isCurrent(record, store.now()));
  const standing = planned.filter(({ from }) => from.every(isStillCurrent));
  const outputs = standing.filter((output) => !raisesTrust(context, output));
  const addAll = () =>
    outputs.flatMap((output) => {
      const id = add(context, output);
      return id === undefined ? [] : { role: output.role, id };
    });
  const coverageWithAll = () => {
    addAll();
    return coverage(context, request.queries);
  };

  const coverageBefore = coverage(context, request.queries);
  const coverageAfter = coverageBefore === undefined ? undefined : store.rehearse(coverageWithAll);
  const reasons: ConsolidationReceipt["reasons"] = [];
  if ((coverageAfter ?? 0) < (coverageBefore ?? 0)) reasons.push("coverage_fell");
  if (outputs.some((output) => output.role === "summary" && hasUnsourcedWords(output))) reasons.push("unsourced_words");
  const stateBefore = visibleStateHash(context, request.scope);
  const added = reasons.length === 0 ? addAll() : [];
  const ids = (role: Output["role"]) => added.flatMap((output) => (output.role === role ? output.id : []));
  const facts = {
    kept: reasons.length === 0,
    reasons,
    links: ids("link"),
    hubs: ids("hub"),
    summaries: ids("summary"),
    droppedForTrust: standing.length - outputs.length,
    coverageBefore,
    coverageAfter,
    stateBefore,
    stateAfter: added.length > 0 ? visibleStateHash(context, request.scope) : stateBefore,
  };
  return logReceipt(store, facts, request.scope);
}

export async function consolidate(context: Context, request: Request) {
  const { dryRun = false } = request;
  const warnings = new Set<string>();
  const outputs = read(context, (reading) => plan(reading, request));
  for (const output of outputs.filter(({ role }) => role === "summary")) {
    const texts = output.from.map(({ body }) => body.text);
    output.text = (await summarised(context, texts, warnings)) ?? output.text;
  }
  const receipt = await commit(context, (writing) => tryOut(writing, request, outputs), dryRun);
  return { ...receipt, dryRun, warnings: [...warnings] };
}
