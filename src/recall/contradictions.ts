// Contradictions between unkeyed records are flagged, and never resolved.

import type * as z from "zod";
import { isAboutNobodyElse } from "../records/about.js";
import { type Calling, type Context, type Reading, read } from "../records/context.js";
import { listInput, selectRecords } from "../records/list.js";
import { isGone } from "../records/load.js";
import { isCurrent, type RecordContent, type StoredRecord } from "../records/model.js";
import { type Clash, clashBetween, mayConflict, type Wording, wordingOf } from "../records/versions/clash.js";
import { type MemoryRecord, viewOf } from "../records/view.js";
import { isVisible, loadVisible, type VisibleRecord } from "../records/visible.js";
import { draftOf, rememberInput } from "../records/write/draft.js";
import { latestOf, valueIn, versionsOf } from "../records/write/placement.js";
import { rank } from "./rank.js";
import { NEIGHBOURS_BY_WORD, SimilarPairs } from "./similar-pairs.js";

export const conflictInput = rememberInput.pick({ text: true, key: true, object: true }).extend({
  subject: listInput.shape.subject.describe("Whom it is about"),
  scope: listInput.shape.scope.describe("The scope to look in (default: global)"),
});
export const contradictionsInput = listInput.pick({ scope: true, subject: true, limit: true });

/** `value`: another value of the same key. `incompatible`: the hook says so. */
export type ConflictReason = Clash | "value" | "incompatible";

export interface Conflict {
  record: MemoryRecord;
  reason: ConflictReason;
}

export interface Contradiction {
  records: [MemoryRecord, MemoryRecord];
  reason: ConflictReason;
}

/** How many of the closest texts the hook is asked about. */
const ASKED_OF_HOOK = 10;
const RECORDS_IN_A_READ = 1000;

/** A hook that throws fails the call: "no conflict" must not mean "could not ask". */
async function reasonFor(context: Calling, clash: Clash | undefined, isClose: boolean, left: string, right: string) {
  if (clash || !isClose || left === right) return clash;
  return (await context.settings.incompatible?.(left, right)) ? ("incompatible" as const) : undefined;
}

/** The records that a text could contradict: the closest in words, and the current value of its key. */
function rivalsOf(context: Reading, content: RecordContent) {
  const { store, caller } = context;
  const eligible = (record: StoredRecord) =>
    mayConflict(content, record.body) &&
    (content.subject === undefined || isAboutNobodyElse(store, record, content.subject));
  const request = { query: content.text, scope: content.scope };
  const { ranked } = rank(context, request, { limit: NEIGHBOURS_BY_WORD, eligible });
  const latest = content.key === undefined ? undefined : latestOf(versionsOf(context, content), store.now());
  const stands = latest && isCurrent(latest, store.now()) && isVisible(store, caller, latest);
  return { similar: ranked.map(({ record }) => record), current: stands ? latest : undefined };
}

export async function checkConflict(context: Context, input: z.output<typeof conflictInput>): Promise<Conflict[]> {
  const { content } = draftOf(context, input);
  const { similar, current } = read(context, (reading) => rivalsOf(reading, content));
  const found: [VisibleRecord, ConflictReason][] =
    current && valueIn(current.body) !== valueIn(content) ? [[current, "value"]] : [];
  const wording = wordingOf(content.text);
  for (const [place, record] of similar.entries()) {
    const { text } = record.body;
    const clash = clashBetween(wordingOf(text), wording);
    const reason = await reasonFor(context, clash, place < ASKED_OF_HOOK, text, content.text);
    if (reason) found.push([record, reason]);
  }
  return read(context, (reading) =>
    found.flatMap(([record, reason]) =>
      isGone(reading.store, record.seq) ? [] : { record: viewOf(reading, record), reason },
    ),
  );
}

type Filter = Omit<z.output<typeof contradictionsInput>, "limit">;

/** In short reads, so that neither the records nor a transaction are held while the hook is asked. */
function* currentRecords(context: Context, filter: Filter): Generator<VisibleRecord> {
  const stands = ({ store, caller }: Reading, record: StoredRecord) =>
    isCurrent(record, store.now()) && (!record.body.private || record.body.agent === caller.agent);
  for (let cursor: string | undefined = "0"; cursor !== undefined; ) {
    const from: string = cursor;
    const page: VisibleRecord[] = [];
    cursor = read(context, (reading) => {
      for (const record of selectRecords(reading, { ...filter, status: "active", cursor: from })) {
        if (page.length === RECORDS_IN_A_READ) return String(record.seq);
        if (stands(reading, record)) page.push(record);
      }
      return undefined;
    });
    yield* page;
  }
}

export async function contradictions(
  context: Context,
  { limit = 100, ...filter }: z.output<typeof contradictionsInput>,
): Promise<Contradiction[]> {
  const { settings } = context;
  const pairs = new SimilarPairs();
  const found: [VisibleRecord, VisibleRecord, ConflictReason][] = [];
  for (const later of currentRecords(context, filter)) {
    let wording: Wording | undefined;
    for (const [place, { seq, isSimilar }] of pairs.add(later).entries()) {
      const isAsked = settings.incompatible !== undefined && place < ASKED_OF_HOOK;
      const [earlier] = isSimilar || isAsked ? read(context, (reading) => loadVisible(reading, [seq])) : [];
      if (!earlier) continue;
      wording ??= wordingOf(later.body.text);
      const clash = clashBetween(wordingOf(earlier.body.text), wording);
      const reason = await reasonFor(context, clash, isAsked, earlier.body.text, later.body.text);
      if (reason) found.push([earlier, later, reason]);
      if (found.length === limit) break;
    }
    if (found.length === limit) break;
  }
  return read(context, (reading) =>
    found
      .filter(([earlier, later]) => !isGone(reading.store, earlier.seq) && !isGone(reading.store, later.seq))
      .map(([earlier, later, reason]) => ({ records: [viewOf(reading, earlier), viewOf(reading, later)], reason })),
  );
}
