import * as z from "zod";
import * as field from "../../base/fields.js";
import { type Context, type Reading, read } from "../records/context.js";
import { selectRecords } from "../records/list.js";
import { isGone } from "../records/load.js";
import { type MemoryRecord, viewOf } from "../records/view.js";
import { findRecord, unknownRecord, type VisibleRecord } from "../records/visible.js";
import { fold } from "../search/terms.js";
import { areaOf, isWithin } from "./haystack.js";
import { recallInput } from "./input.js";
import { find, queryVector } from "./recall.js";

/** How far down the expected record is looked for. */
const DEPTH = 1000;

export const bisectInput = recallInput.omit({ explain: true, compact: true }).extend({
  expected: field.shortText.describe("The id of the record that should be found, or words from its text"),
  limit: z.int().min(1).max(DEPTH).optional().describe("How near the top it should be (default: 1)"),
});
type Request = z.output<typeof bisectInput>;

export interface Bisection {
  /**
   * `displaced`: the culprits push it out. `in_place`: nothing does. `not_found`: it does not match, is not eligible,
   * or lies below the first 1,000 hits.
   */
  outcome: "displaced" | "in_place" | "not_found";
  /** The id of the expected record. */
  expected: string;
  /** Its place among the hits today, from 1. */
  rank?: number;
  /** Without these it is within the limit, and with any one of them back it is not. */
  culprits: MemoryRecord[];
  /** A last search without the culprits found it within the limit. */
  confirmed: boolean;
  warnings: string[];
}

/** Words name the oldest record that holds them, since what came later is what is under suspicion. */
function expectedRecord(context: Reading, request: Request): VisibleRecord {
  const byId = findRecord(context, request.expected);
  if (byId) return byId;
  const area = areaOf(context, request);
  const words = fold(request.expected);
  const scope = area.scopes?.length === 1 ? area.scopes[0] : undefined;
  for (const record of selectRecords(context, { scope, subject: area.subject, collection: area.collection })) {
    if (isWithin(area, record.body) && fold(record.body.text).includes(words)) return record;
  }
  throw unknownRecord(request.expected);
}

/** The later versions that took a record's place, each of which would replace it alone. */
function successorsOf(context: Reading, record: VisibleRecord): VisibleRecord[] {
  const successors = new Map<string, VisibleRecord>();
  for (let id = record.state.superseded_by; id !== undefined && !successors.has(id); ) {
    const next = findRecord(context, id);
    if (next) successors.set(id, next);
    id = next?.state.superseded_by;
  }
  return [...successors.values()];
}

/** Drops runs of items, halving their length down to one, for as long as `suffices` holds of what is left. */
async function minimal<Item>(items: Item[], suffices: (items: Item[]) => Promise<boolean>): Promise<Item[]> {
  let kept = items;
  for (let run = Math.ceil(items.length / 2); ; run = Math.ceil(run / 2)) {
    const before = kept.length;
    for (let start = 0; start < kept.length; ) {
      const rest = kept.toSpliced(start, run);
      if (await suffices(rest)) kept = rest;
      else start += run;
    }
    if (run <= 1 && kept.length === before) return kept;
  }
}

/** Nothing is written: each trial is a search that leaves some records out, as if they had never been there. */
export async function bisect(context: Context, request: Request): Promise<Bisection> {
  const { limit = 1 } = request;
  const expected = read(context, (reading) => expectedRecord(reading, request));
  const successors = read(context, (reading) => successorsOf(reading, expected));
  const warnings: string[] = [];
  const vector = await queryVector(context, request, warnings);

  /** The records above the expected one, or undefined if it is not within `depth`. */
  const above = async (removed: VisibleRecord[], depth: number) => {
    const without = new Set(removed.map(({ seq }) => seq));
    const isRevived = successors.length > 0 && successors.every(({ seq }) => without.has(seq));
    const revived = isRevived ? expected.seq : undefined;
    const { ranked } = await find(context, request, { vector, without, revived, limit: depth }, warnings);
    const place = ranked.slice(0, depth).findIndex(({ record }) => record.seq === expected.seq);
    return place < 0 ? undefined : ranked.slice(0, place).map(({ record }) => record);
  };
  const suffices = async (removed: VisibleRecord[]) => (await above(removed, limit)) !== undefined;

  const today = await above([], DEPTH);
  const report = (outcome: Bisection["outcome"], culprits: VisibleRecord[] = [], confirmed = false): Bisection => ({
    outcome,
    expected: expected.id,
    ...(today && { rank: today.length + 1 }),
    culprits: read(context, (reading) =>
      culprits.filter(({ seq }) => !isGone(reading.store, seq)).map((record) => viewOf(reading, record)),
    ),
    confirmed,
    warnings: [...new Set(warnings)],
  });
  if (today && today.length < limit) return report("in_place", [], true);

  // Leaving records out shifts the rarity of words, so others may rise above it in turn.
  const suspects = today ? [] : [...successors];
  for (let rivals = await above(suspects, DEPTH); ; rivals = await above(suspects, DEPTH)) {
    if (!rivals) return report("not_found");
    if (rivals.length < limit) break;
    suspects.push(...rivals);
  }
  // The oldest are cleared first, so that where any of several would do, the newest is blamed.
  suspects.sort((a, b) => a.seq - b.seq);
  const culprits = await minimal(suspects, suffices);
  return report("displaced", culprits, await suffices(culprits));
}
