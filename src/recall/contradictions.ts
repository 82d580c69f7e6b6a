// Contradictions between unkeyed records are flagged, and never resolved.

import type * as z from "zod";
import { isAboutNobodyElse } from "../records/about.js";
import { type Calling, type Context, type Reading, read } from "../records/context.js";
import { listInput, selectRecords } from "../records/list.js";
import { isGone } from "../records/load.js";
import { aboutOrShared, lookup } from "../records/lookups.js";
import { isCurrent, type RecordContent, type StoredRecord, valueIn } from "../records/model.js";
import { type Clash, clashBetween, mayConflict, wordingOf } from "../records/versions/clash.js";
import { Versions } from "../records/versions/versions.js";
import { type MemoryRecord, viewOf } from "../records/view.js";
import { isVisible, loadVisible, type VisibleRecord } from "../records/visible.js";
import { draftOf, rememberInput } from "../records/write/draft.js";
import { allOf } from "../search/selection.js";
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
const IN_A_READ = { records: 1000, characters: 4_000_000 };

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
  // As `mayConflict` decides.
  const among = allOf(
    content.subject === undefined ? undefined : aboutOrShared(content.subject),
    content.key === undefined ? undefined : { lacks: lookup.anyKey },
  );
  const request = { query: content.text, scope: content.scope };
  const { ranked } = rank(context, request, { limit: NEIGHBOURS_BY_WORD, eligible, among });
  const current = content.key === undefined ? undefined : Versions.of(context, content).current();
  const stands = current && isVisible(store, caller, current);
  return { similar: ranked.map(({ record }) => record), current: stands ? current : undefined };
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
      let characters = 0;
      for (const record of selectRecords(reading, { ...filter, status: "active", cursor: from })) {
        if (page.length === IN_A_READ.records || characters > IN_A_READ.characters) return String(record.seq);
        if (!stands(reading, record)) continue;
        const { text, meta } = record.body;
        characters += text.length + (meta ? JSON.stringify(meta).length : 0);
        page.push(record);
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
  const found: { seqs: number[]; reason: ConflictReason }[] = [];
  for (const later of currentRecords(context, filter)) {
    const wording = wordingOf(later.body.text);
    for (const [place, { seq, isSimilar }] of pairs.add(later, wording).entries()) {
      const isAsked = settings.incompatible !== undefined && place < ASKED_OF_HOOK;
      const [earlier] = isSimilar || isAsked ? read(context, (reading) => loadVisible(reading, [seq])) : [];
      if (!earlier) continue;
      const clash = isSimilar ? clashBetween(wordingOf(earlier.body.text), wording) : undefined;
      const reason = await reasonFor(context, clash, isAsked, earlier.body.text, later.body.text);
      if (reason) found.push({ seqs: [earlier.seq, later.seq], reason });
      if (found.length === limit) break;
    }
    if (found.length === limit) break;
  }
  // A record is opened once, however many pairs it is in.
  return read(context, (reading) => {
    const records = loadVisible(reading, [...new Set(found.flatMap(({ seqs }) => seqs))]);
    const views = new Map(records.map((record) => [record.seq, viewOf(reading, record)]));
    return found.flatMap(({ seqs, reason }) => {
      const [first, second] = seqs.map((seq) => views.get(seq));
      return first && second ? { records: [first, second], reason } : [];
    });
  });
}
