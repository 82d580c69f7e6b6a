// Packs hits into a text for a prompt. Nothing is cut short: a record enters whole, or is listed as left out.

import * as z from "zod";
import { MemsealError } from "../../base/error.js";
import { withoutUndefined } from "../../base/json.js";
import { entryOf } from "../../base/maps.js";
import { enclose } from "../guard/fence.js";
import { type Calling, type Context, commitInGroup, noteRecalled, type Reading, read } from "../records/context.js";
import { decisionId } from "../records/decisions/decision.js";
import { logServed } from "../records/decisions/record.js";
import { parentSeqs } from "../records/lineage.js";
import { loadAll } from "../records/load.js";
import { EPISODES, type StoredRecord } from "../records/model.js";
import { Redactor } from "../records/write/draft.js";
import { CONFLICT_DEPTH, conflictsAmong } from "./conflicts.js";
import { isWithin } from "./haystack.js";
import { type RecallRequest, recallInput } from "./input.js";
import { type EmptyReason, eligibility, type Ranked, type Ranking } from "./rank.js";
import { find, type Hit, hitsOf, queryVector, rulesFor } from "./recall.js";

const DEFAULT_TOKENS = 2000;
const DEFAULT_CANDIDATES = 50;

export const contextInput = recallInput.omit({ explain: true }).extend({
  limit: recallInput.shape.limit.describe(`The most hits to consider (default: ${DEFAULT_CANDIDATES})`),
  tokens: z
    .int()
    .min(0)
    .optional()
    .describe(`The budget in tokens (default: ${DEFAULT_TOKENS}, unless bytes is given)`),
  bytes: z.int().min(0).optional().describe("The budget in bytes of UTF-8"),
  expand: z.boolean().optional().describe("Follow each summary with the records that it was made from"),
  decision: decisionId.optional().describe("Log what is served, under this id of a decision"),
});
type ContextRequest = z.output<typeof contextInput>;

export type CountTokens = (text: string) => number;

export interface Citation extends Pick<Hit, "id" | "subject" | "source" | "validFrom" | "derivedFrom"> {
  /** The number in brackets that starts its line. */
  n: number;
}

export interface Omission {
  id: string;
  /** `conflict_over_budget`: it is in conflict with others, and they did not fit together. */
  reason: "over_budget" | "conflict_over_budget" | "duplicate";
}

export interface PackedContext {
  /** One numbered line for each record. This is what the budget bounds. */
  text: string;
  /** `text` between markers that tell a model it is data. Put this in a prompt. Empty if it abstained. */
  fenced: string;
  citations: Citation[];
  /** The ids of each group of records that contradict each other. */
  conflicts: string[][];
  omitted: Omission[];
  abstained: boolean;
  reason?: EmptyReason | "over_budget";
  used: { bytes: number; tokens: number };
  warnings: string[];
}

/** On the high side for English, and about right for Chinese. */
const estimateTokens = (bytes: number) => Math.ceil(bytes / 3);

/** Further lines are indented, so that no text can pass for another citation. */
function lineOf(context: Calling, hit: Hit, n: number, rivals: number[]): string {
  const redactor = new Redactor(context);
  const notes = [
    hit.validFrom.slice(0, 10),
    hit.subject && `about ${redactor.text(hit.subject)}`,
    hit.source && `${hit.attestationVoid ? "said to be " : ""}from ${redactor.text(hit.source)}`,
    hit.attestationVoid === "compromised" && "signed with a compromised key",
    hit.replaced && "since replaced",
    rivals.length > 0 && `conflicts with ${rivals.join(", ")}`,
  ];
  return `[${n}] (${notes.filter(Boolean).join("; ")}) ${hit.text}`.replace(/\r\n|[\n\r\v\f\x85\u2028\u2029]/g, "\n  ");
}

/** A record and all that it conflicts with, directly or not. */
function groupOf(id: string, conflicts: Map<string, string[]>): Set<string> {
  const group = new Set([id]);
  for (const member of group) for (const rival of conflicts.get(member) ?? []) group.add(rival);
  return group;
}

/** Gives the records that a summary was made from, as far as the search may serve them. */
function originalsFinder(context: Reading, request: RecallRequest, { area }: Ranking) {
  const { store } = context;
  const ifEligible = eligibility(context, request, rulesFor(context, request));
  return (summary: StoredRecord) => {
    const parents = parentSeqs(store, summary.seq).filter((seq) => seq < area.size);
    return loadAll(store, parents, area.size).flatMap((record) => {
      const collection = record.body.collection === EPISODES ? EPISODES : area.collection;
      if (!isWithin({ ...area, collection }, record.body)) return [];
      return ifEligible(record) ?? [];
    });
  };
}

/** Also gives the size of the log that the records were read from. */
async function pack(context: Context, request: ContextRequest, countTokens?: CountTokens) {
  const { limit = DEFAULT_CANDIDATES, bytes = Infinity, expand } = request;
  const tokens = request.tokens ?? (request.bytes === undefined ? DEFAULT_TOKENS : Infinity);
  const warnings: string[] = [];
  const vector = await queryVector(context, request, warnings);
  const found = await find(context, request, { vector, limit: limit + CONFLICT_DEPTH }, warnings);
  const wanted = read(context, (reading) => {
    const originalsOf = originalsFinder(reading, request, found);
    const withOriginals = (hit: Ranked) => [hit, ...originalsOf(hit.record).map((record) => ({ ...hit, record }))];
    const best = found.ranked.slice(0, limit);
    return expand ? best.flatMap(withOriginals) : best;
  });
  const pool = [...new Map([...wanted, ...found.ranked].map((hit) => [hit.record.id, hit])).values()];
  const compared = pool.map(({ record }) => record);
  const conflicts = await conflictsAmong(context, compared, warnings);
  const hits = hitsOf(context, request, { ...found, ranked: pool });

  const packed: Hit[] = [];
  const omitted: Omission[] = [];
  const groups: string[][] = [];
  const decided = new Set<string>();
  const places = new Map(hits.map((hit, place) => [hit.id, { hit, place }]));
  const subjectsOfText = new Map<string, Set<string | undefined>>();
  const tokensIn = (words: string, size: number) => (countTokens ? countTokens(words) : estimateTokens(size));
  let [text, size] = ["", 0];
  for (const { record } of wanted) {
    if (decided.has(record.id)) continue;
    const ids = groupOf(record.id, conflicts);
    const group = [...ids]
      .flatMap((id) => places.get(id) ?? [])
      .sort((a, b) => a.place - b.place)
      .map(({ hit }) => hit);
    const numberOf = (id: string) => packed.length + 1 + group.findIndex((hit) => hit.id === id);
    const rivalsOf = ({ id }: Hit) =>
      group.filter((hit) => conflicts.get(id)?.includes(hit.id)).map((hit) => numberOf(hit.id));
    const lines = group.map((hit) => lineOf(context, hit, numberOf(hit.id), rivalsOf(hit)));
    const added = (text ? ["", ...lines] : lines).join("\n");
    const [longer, longerSize] = [text + added, size + Buffer.byteLength(added)];
    const isRepeat = group.every((hit) => subjectsOfText.get(hit.text)?.has(hit.subject));
    for (const id of ids) decided.add(id);
    if (group.length > 1) groups.push(group.map(({ id }) => id));
    if (!isRepeat && longerSize <= bytes && tokensIn(longer, longerSize) <= tokens) {
      [text, size] = [longer, longerSize];
      for (const hit of group) entryOf(subjectsOfText, hit.text, () => new Set()).add(hit.subject);
      packed.push(...group);
    } else {
      const tooLong = group.length > 1 ? "conflict_over_budget" : "over_budget";
      for (const { id } of group) omitted.push({ id, reason: isRepeat ? "duplicate" : tooLong });
    }
  }

  const abstained = packed.length === 0;
  const result: PackedContext = withoutUndefined({
    text,
    fenced: abstained ? "" : enclose(text),
    citations: packed.map(({ id, subject, source, validFrom, derivedFrom }, place) =>
      withoutUndefined({ n: place + 1, id, subject, source, validFrom, derivedFrom }),
    ),
    conflicts: groups,
    omitted,
    abstained,
    reason: abstained ? (found.reason ?? "over_budget") : undefined,
    used: { bytes: size, tokens: abstained ? 0 : tokensIn(text, size) },
    warnings,
  });
  return { result, logSize: found.logSize };
}

const MOST_PACKINGS = 3;

/** For a decision, nothing is served until it is logged. A record may be erased while that waits, and then all is packed again. */
export async function packContext(
  context: Context,
  request: ContextRequest,
  countTokens?: CountTokens,
): Promise<PackedContext> {
  const { decision: id, scopes = [], allScopes, subject } = request;
  const scope = request.scope ?? (scopes.length === 1 ? scopes[0] : undefined);
  const searched = allScopes ? [context.caller.scope] : scopes;
  for (let packings = 1; ; packings++) {
    const { result, logSize: size } = await pack(context, request, countTokens);
    const served = { used: result.citations.map((citation) => citation.id), size, searched };
    try {
      if (id !== undefined)
        await commitInGroup(context, (writing) => logServed(writing, { id, scope, subject }, served));
    } catch (error) {
      if (error instanceof MemsealError && error.code === "record_not_found" && packings < MOST_PACKINGS) continue;
      throw error;
    }
    noteRecalled(context, result.citations);
    return result;
  }
}
