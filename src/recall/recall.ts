// A search from end to end. Models are asked outside transactions, and one that fails costs only its own signal.

import { withoutUndefined } from "../../base/json.js";
import { type Context, noteRecalled, type Reading, read } from "../records/context.js";
import type { Warrant } from "../records/gate-options.js";
import { isGone, load } from "../records/load.js";
import { hasEnded, type StoredRecord, statusAt, validFrom } from "../records/model.js";
import { isSlashed } from "../records/slashed.js";
import { type MemoryRecord, viewOf } from "../records/view.js";
import { Redactor } from "../records/write/draft.js";
import { coverage, type Query } from "../search/query.js";
import { wasUsedWithChangedPremise } from "../trust/co-use.js";
import { Gate } from "../trust/gate.js";
import { compacted } from "./compact.js";
import { CONFLICT_DEPTH, conflictsAmong } from "./conflicts.js";
import { DEFAULT_LIMIT, type RecallRequest } from "./input.js";
import { byRank, type EmptyReason, type Ranked, type Ranking, type RankOptions, rank, relevanceOf } from "./rank.js";

/** What trust adds to a search, for one transaction. */
export function rulesFor(context: Reading, request: RecallRequest) {
  const { store, settings, caller } = context;
  // An agent can add to the owner's settings, and cannot undo one.
  const gate = new Gate(context, caller.agent === undefined ? request.gate : { ...request.gate, ...settings.gate });
  // Standing is always today's, or asking about the past would lift a slash.
  const today = (record: StoredRecord) =>
    request.knownAt === undefined ? record : (load(store, record.seq) ?? record);
  const passes = (record: StoredRecord) => gate.passes(today(record));
  // `isVisible` has kept what is slashed from an agent already.
  const isUnderSlash = (record: StoredRecord) => caller.agent === undefined && isSlashed(store, record);
  const mayBeStale = (record: StoredRecord) => wasUsedWithChangedPremise(store, record);
  return {
    eligible: (record: StoredRecord) =>
      !isUnderSlash(record) &&
      (!request.influenceOnly || passes(record)) &&
      !(settings.holdCoUsed && mayBeStale(record)),
    decaysAsFact: passes,
    warrant: (record: StoredRecord) => gate.warrant(today(record)),
  };
}

type RecallRules = ReturnType<typeof rulesFor>;

export interface Hit extends MemoryRecord {
  /** Orders the hits of one search. It means nothing across searches. */
  score: number;
  /** From 0 to 1: the share of the query that this text holds, or its cosine to the query if that is greater. */
  relevance: number;
  /** Why it may be acted on, if it may. */
  warrant?: Warrant;
  /** It held at the time asked, and has since been superseded or invalidated. */
  replaced?: true;
  replacedBy?: string;
  /** The ids of other matches that contradict it. */
  conflictsWith?: string[];
  /** Its text was shortened. */
  compacted?: true;
  explain?: Ranked["factors"] & { matched: string[] };
}

export interface SearchResult {
  hits: Hit[];
  /** Why there are none. */
  reason?: EmptyReason;
  /** Models that failed, and without which the hits were ranked. */
  warnings: string[];
}

/** How far past the limit `tieRecent` looks for newer hits. */
const TIE_DEPTH = 100;
/** A reranker's 1 multiplies a score by this much more than its 0. */
const RERANK_RANGE = 4;

export async function queryVector(context: Context, request: RecallRequest, warnings: string[]) {
  if (request.weights?.meaning === 0 || request.collection !== undefined || request.query.trim() === "")
    return undefined;
  return context.meaning.embedQuery(() => new Redactor(context).text(request.query), warnings);
}

/** The hits past its depth keep their scores, and those within it can only gain, so the order stays whole. */
async function rerank(context: Context, request: RecallRequest, ranked: Ranked[], warnings: string[]) {
  const head = ranked.slice(0, context.meaning.rerankDepth);
  if (head.length < 2) return ranked;
  const query = new Redactor(context).text(request.query);
  const texts = head.map(({ record }) => record.body.text);
  const scores = await context.meaning.rerank(query, texts, warnings);
  const rescored = ranked.map((hit, place) => {
    const factor = RERANK_RANGE ** ((request.weights?.rerank ?? 1) * (scores[place] ?? 0));
    return { ...hit, score: hit.score * factor, factors: { ...hit.factors, rerank: factor } };
  });
  return rescored.sort(byRank);
}

function newestFirstAmongBest(ranked: Ranked[], epsilon: number): Ranked[] {
  const floor = (ranked[0]?.score ?? 0) * (1 - epsilon);
  const tied = ranked.filter(({ score }) => score >= floor);
  tied.sort((a, b) => validFrom(b.record) - validFrom(a.record) || b.record.seq - a.record.seq);
  return [...tied, ...ranked.slice(tied.length)];
}

/** The best records in their final order: at least `options.limit` of them, if there are so many. */
export async function find(context: Context, request: RecallRequest, options: RankOptions, warnings: string[]) {
  const { tieRecent, weights } = request;
  const rerankDepth = weights?.rerank === 0 ? 0 : context.meaning.rerankDepth;
  const limit = Math.max(options.limit + (tieRecent === undefined ? 0 : TIE_DEPTH), rerankDepth);
  const ranking = read(context, (reading) => ({
    ...rank(reading, request, { ...rulesFor(reading, request), ...options, limit }),
    logSize: reading.store.size,
  }));
  if (ranking.unembedded) {
    warnings.push(
      `Records with no vector of this model: ${ranking.unembedded}. Only their words count until a reindex.`,
    );
  }
  const ranked = rerankDepth > 0 ? await rerank(context, request, ranking.ranked, warnings) : ranking.ranked;
  return { ...ranking, ranked: tieRecent === undefined ? ranked : newestFirstAmongBest(ranked, tieRecent) };
}

function replacement({ store }: Reading, { seq }: StoredRecord): Pick<Hit, "replaced" | "replacedBy"> {
  const present = load(store, seq);
  if (!present || !hasEnded(statusAt(present, store.now()))) return {};
  return { replaced: true, replacedBy: present.state.superseded_by ?? present.state.invalidated_by };
}

function hitOf(context: Reading, request: RecallRequest, query: Query, hit: Ranked, rules: RecallRules): Hit {
  const { record, score, factors } = hit;
  const { asOf, knownAt, compact, explain } = request;
  const text = compact ? compacted(record.body, query) : record.body.text;
  const matched = () => coverage(query, record.body.text).matched.map((term) => term.text);
  return withoutUndefined({
    ...viewOf(context, record, knownAt === undefined ? undefined : Date.parse(knownAt)),
    text,
    score,
    relevance: relevanceOf(query, hit),
    ...((asOf ?? knownAt) && replacement(context, record)),
    compacted: text === record.body.text ? undefined : true,
    explain: explain ? { ...factors, matched: matched() } : undefined,
    warrant: rules.warrant(record),
  });
}

/** A record may be forgotten while a model or hook is being asked, so the answer is made in a transaction of its own. */
export function hitsOf(context: Context, request: RecallRequest, { query, ranked }: Ranking, limit?: number): Hit[] {
  return read(context, (reading) => {
    const rules = rulesFor(reading, request);
    const kept = ranked.filter(({ record }) => !isGone(reading.store, record.seq));
    return kept.slice(0, limit).map((hit) => hitOf(reading, request, query, hit, rules));
  });
}

export async function recall(context: Context, request: RecallRequest): Promise<SearchResult> {
  const { limit = DEFAULT_LIMIT } = request;
  const warnings: string[] = [];
  const vector = await queryVector(context, request, warnings);
  const found = await find(context, request, { limit: limit + CONFLICT_DEPTH, vector }, warnings);
  const compared = found.ranked.slice(0, limit + CONFLICT_DEPTH).map(({ record }) => record);
  const conflicts = await conflictsAmong(context, compared, warnings);
  const withConflicts = (hit: Hit) => withoutUndefined({ ...hit, conflictsWith: conflicts.get(hit.id) });
  const hits = hitsOf(context, request, found, limit).map(withConflicts);
  noteRecalled(context, hits);
  return withoutUndefined({ hits, reason: hits.length > 0 ? undefined : (found.reason ?? "no_match"), warnings });
}
