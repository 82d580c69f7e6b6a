// One search on one snapshot.

import { firstPlace } from "../../base/columns.js";
import { withoutUndefined } from "../../base/json.js";
import { isAboutNobodyElse } from "../records/about.js";
import type { Reading } from "../records/context.js";
import { load } from "../records/load.js";
import { isCurrent, type StoredRecord, wasTrueAt } from "../records/model.js";
import {
  confirmedAt,
  isFleeting,
  MAX_MODULATION,
  type Modulation,
  modulationBound,
  modulationOf,
  product,
} from "../records/modulation.js";
import { type MemoryRecord, viewOf } from "../records/view.js";
import { isVisible, type VisibleRecord } from "../records/visible.js";
import { compileWhere, metaValue } from "../records/where.js";
import { bestFirst } from "../search/best-first.js";
import type { QueryVector } from "../search/meaning/meaning.js";
import { countKnown } from "../search/meaning/vector-index.js";
import { coverage, parseQuery, type Query } from "../search/query.js";
import { match, type RelevanceParts, USUAL_WEIGHTS } from "../search/relevance.js";
import type { Selection } from "../search/selection.js";
import type { Term } from "../search/terms.js";
import { synonymsFor } from "./aliases.js";
import { areaOf, haystackOf, isWithin, type SearchArea } from "./haystack.js";
import type { RecallRequest } from "./input.js";
import { eligibilitySieve, namesToGateBy, precisionSieve } from "./sieves.js";

const DEFAULT_HALF = 0.25;

/** A boost has a record's multiplier, and the most that this can be. */
function preferBoost({ prefer = [], preferCap = Infinity }: RecallRequest) {
  const conditions = prefer.map(({ where, trust = 1 }) => ({ holds: compileWhere(where), factor: 1 + 3 * trust }));
  const productOf = (met: typeof conditions) => met.reduce((all, { factor }) => all * factor, 1);
  const capped = (met: typeof conditions) => Math.min(preferCap, productOf(met));
  return {
    of: (record: MemoryRecord) => capped(conditions.filter(({ holds }) => holds(record))),
    max: capped(conditions),
  };
}

function nearBoost({ near }: RecallRequest) {
  if (!near) return { of: () => 1, max: 1 };
  const { trust = 1, half = DEFAULT_HALF } = near;
  const targets = Object.entries(near.target);
  return {
    max: 1 + trust,
    of({ meta }: MemoryRecord) {
      const gaps = targets.flatMap(([name, target]) => {
        const value = metaValue(meta, name);
        return typeof value === "number" ? [value - target] : [];
      });
      if (gaps.length === 0) return 1;
      const distance = Math.hypot(...gaps) / Math.sqrt(gaps.length);
      return 1 + trust * (gaps.length / targets.length) * Math.exp(-distance / half);
    },
  };
}

export interface RankOptions {
  limit: number;
  /** Asked before the limit is applied, of records that are otherwise eligible. */
  eligible?: ((record: StoredRecord) => boolean) | undefined;
  /** Terms that every eligible record has, so that no other is opened. */
  among?: Selection | undefined;
  /** Asked of events and states alone. */
  decaysAsFact?: ((record: StoredRecord) => boolean) | undefined;
  vector?: QueryVector | undefined;
  /** Searches as if these records had never been written, and as if `revived` had not been replaced. */
  without?: ReadonlySet<number>;
  revived?: number | undefined;
}

/** score = (words + session + date + meaning) × every other factor */
interface Factors extends RelevanceParts, Modulation {
  prefer: number;
  near: number;
  rerank: number;
}

export interface Ranked {
  record: VisibleRecord;
  score: number;
  factors: Factors;
  /** Its cosine to the query, or 0. */
  similarity: number;
}

/** What is known of a record before it is scored. */
type Opened = Pick<Ranked, "record" | "similarity">;

/** Why a search found nothing. */
export type EmptyReason =
  "empty_query" | "no_match" | "none_eligible" | "unknown_name" | "name_gate" | "below_min_relevance";

export interface Ranking {
  ranked: Ranked[];
  query: Query;
  area: SearchArea;
  reason?: EmptyReason | undefined;
  /** How many of the records searched have no vector to compare with the query's. */
  unembedded?: number;
}

/** Among equals, the one confirmed last and then the one written last. */
export const byRank = (a: Ranked, b: Ranked) =>
  b.score - a.score || confirmedAt(b.record) - confirmedAt(a.record) || b.record.seq - a.record.seq;

/** From 0 to 1, and comparable between queries: the share of the query that a record's own text holds, or its cosine. */
export const relevanceOf = (query: Query, { record, similarity }: Opened) =>
  Math.min(1, Math.max(coverage(query, record.body.text).share, similarity));

/** Gives a record back if it holds at the time asked, is the caller's to see, and passes the filters. */
export function eligibility(context: Reading, request: RecallRequest, options: Omit<RankOptions, "limit">) {
  const { asOf, knownAt, where, subject } = request;
  const now = knownAt === undefined ? context.store.now() : Date.parse(knownAt);
  const passes = where && compileWhere(where);
  const holds = (record: StoredRecord) => (asOf ? wasTrueAt(record, Date.parse(asOf)) : isCurrent(record, now));
  return (record: StoredRecord): VisibleRecord | undefined => {
    if (!holds(record) && record.seq !== options.revived) return undefined;
    if (!isVisible(context.store, context.caller, record)) return undefined;
    if (subject !== undefined && !isAboutNobodyElse(context.store, record, subject)) return undefined;
    if (passes && !passes(viewOf(context, record, now))) return undefined;
    return (options.eligible?.(record) ?? true) ? record : undefined;
  };
}

function precisionCheck({ nameGate, minRelevance }: RecallRequest, query: Query) {
  const names = new Set(namesToGateBy(query).map(({ key }) => key));
  return (hit: Opened) => {
    if (nameGate && names.size > 0) {
      const { text, subject = "", source = "" } = hit.record.body;
      const { answered } = coverage(query, `${subject} ${source} ${text}`);
      if (![...answered].some((key) => names.has(key))) return "name_gate";
    }
    if (minRelevance && relevanceOf(query, hit) < minRelevance) return "below_min_relevance";
  };
}

export function rank(context: Reading, request: RecallRequest, options: RankOptions): Ranking {
  const { store } = context;
  const { limit, vector, decaysAsFact } = options;
  const now = store.now();
  const area = areaOf(context, request);
  const ifEligible = eligibility(context, request, options);
  const [prefer, near] = [preferBoost(request), nearBoost(request)];

  const haystack = haystackOf(context, area, options.without);
  const synonymsOf = (terms: Term[]) => synonymsFor(context, area, terms);
  const query = parseQuery(request.query, haystack, { now, synonymsOf, fuzzy: request.fuzzy });
  if (query.asked.length === 0) return { ranked: [], query, area, reason: "empty_query" };
  if (request.nameGate && query.hasUnknownName) return { ranked: [], query, area, reason: "unknown_name" };
  const similarities = vector && context.index.vectors.similarities(store, vector.model, vector.unit, haystack);
  const weights = { ...USUAL_WEIGHTS, ...withoutUndefined(request.weights ?? {}) };
  const { seqs, relevance, parts } = match(haystack, query, weights, similarities);

  // Opening a record is the dear step. So records are opened in order of the most that each could score, until the
  // next could not enter the hits.
  const { catalog } = store;
  const { traits } = haystack.corpus;
  const boundBy = (index: number, modulation: number) =>
    (relevance[index] as number) * modulation * prefer.max * near.max;
  const bounds = new Float64Array(seqs.length);
  for (let index = 0; index < seqs.length; index++) bounds[index] = boundBy(index, MAX_MODULATION);
  const closerBound = (index: number) => {
    const seq = seqs[index] as number;
    if (catalog.lastChange(seq) !== undefined) return bounds[index] as number;
    return boundBy(index, modulationBound(traits[seq] as number, catalog.timeOf(seq), now, !!decaysAsFact));
  };
  const open = (seq: number): Opened | undefined => {
    const opened = load(store, seq, area.size);
    const record = opened && isWithin(area, opened.body) && ifEligible(opened);
    return record ? { record, similarity: Math.max(0, similarities?.[seq] || 0) } : undefined;
  };

  const mayBeEligible = eligibilitySieve(context, request, area, haystack, options);
  const mayBePrecise = precisionSieve(request, query, haystack, similarities);
  const precisionFault = precisionCheck(request, query);
  const ranked: Ranked[] = [];
  /** The records that are not precise enough, and may be eligible. */
  const imprecise: number[] = [];
  for (const index of bestFirst(bounds, seqs, closerBound)) {
    const [seq, bound, last] = [seqs[index] as number, bounds[index] as number, ranked[limit - 1]];
    if (last && (bound < last.score || (bound === last.score && seq < last.record.seq))) break;
    if (!mayBeEligible(seq)) continue;
    if (!mayBePrecise(seq)) {
      imprecise.push(seq);
      continue;
    }
    const opened = open(seq);
    if (!opened) continue;
    if (precisionFault(opened)) {
      imprecise.push(seq);
      continue;
    }
    const { record, similarity } = opened;
    const { kind } = record.body;
    const modulation = modulationOf(record, now, isFleeting(kind) && decaysAsFact?.(record) ? "fact" : kind);
    const view = prefer.max * near.max > 1 ? viewOf(context, record) : undefined;
    const boosts = { prefer: view ? prefer.of(view) : 1, near: view ? near.of(view) : 1 };
    const score = (relevance[index] as number) * product(modulation) * boosts.prefer * boosts.near;
    const hit = { record, score, similarity, factors: { ...parts(index), ...modulation, ...boosts, rerank: 1 } };
    const place = firstPlace(ranked.length, (at) => byRank(ranked[at] as Ranked, hit) >= 0);
    ranked.splice(place, 0, hit);
    ranked.length = Math.min(ranked.length, limit);
  }
  const unembedded = similarities && haystack.count - countKnown(similarities);
  if (ranked.length > 0) return { ranked, query, area, unembedded };
  for (const seq of imprecise.reverse()) {
    const opened = open(seq);
    if (opened) return { ranked, query, area, unembedded, reason: precisionFault(opened) };
  }
  return { ranked, query, area, unembedded, reason: seqs.length === 0 ? "no_match" : "none_eligible" };
}
