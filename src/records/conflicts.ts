// Contradictions between unkeyed records are flagged, and never resolved.
import type { z } from "zod";
import { type Claim, type Clash, claimOf, clashBetween, mayConflict } from "./clash.js";
import type { Context } from "./context.js";
import { draftOf, rememberInput } from "./draft.js";
import { listInput, selectRecords } from "./list.js";
import { isCurrent, type StoredRecord } from "./model.js";
import { latestOf, valueIn, versionsOf } from "./placement.js";
import { isGone, isVisible } from "./read.js";
import { rank } from "./recall/rank.js";
import { type MemoryRecord, viewOf } from "./view.js";

export const conflictInput = rememberInput.pick({ text: true, subject: true, scope: true, key: true, object: true });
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

/** How many of the records that share a word a text is compared with. It keeps the work linear. */
const NEIGHBOURS_BY_WORD = 50;
/** How many of the closest texts the hook is asked about. */
const ASKED_OF_HOOK = 10;

interface Pair {
  earlier: StoredRecord;
  later: StoredRecord;
  clash: Clash | undefined;
  /** It is among the closest few to `later`. */
  isClose: boolean;
}

/** Pairs each record with the earlier ones that share one of its rarer words, as any similar text must. */
function* similarPairs(records: Iterable<StoredRecord>): Generator<Pair> {
  const byWord = new Map<string, { record: StoredRecord; claim: Claim }[]>();
  for (const later of records) {
    const claim = claimOf(later.body.text);
    const buckets = [...claim.words].map((word) => {
      const key = `${later.body.scope}\0${word}`;
      return byWord.get(key) ?? byWord.set(key, []).get(key) ?? [];
    });
    const rarer = buckets.toSorted((a, b) => a.length - b.length).slice(0, Math.floor(buckets.length / 2) + 1);
    const others = [...new Set(rarer.flatMap((bucket) => bucket.slice(-NEIGHBOURS_BY_WORD).reverse()))];
    for (const [place, other] of others.filter(({ record }) => mayConflict(record.body, later.body)).entries()) {
      yield { earlier: other.record, later, clash: clashBetween(other.claim, claim), isClose: place < ASKED_OF_HOOK };
    }
    const entry = { record: later, claim };
    for (const bucket of buckets) bucket.push(entry);
  }
}

/** A hook that throws fails the call: "no conflict" must not mean "could not ask". */
async function reasonFor(context: Context, clash: Clash | undefined, isClose: boolean, left: string, right: string) {
  if (clash || !isClose || left === right) return clash;
  return (await context.settings.incompatible?.(left, right)) ? ("incompatible" as const) : undefined;
}

export async function checkConflict(context: Context, input: z.output<typeof conflictInput>): Promise<Conflict[]> {
  const { store, caller } = context;
  const { content } = draftOf(context, input);
  const { similar, current } = store.read(() => {
    const eligible = ({ body }: StoredRecord) => mayConflict(content, body);
    const { ranked } = rank(
      context,
      { query: content.text, scope: content.scope },
      { limit: NEIGHBOURS_BY_WORD, eligible },
    );
    const latest = content.key === undefined ? undefined : latestOf(versionsOf(context, content), store.now());
    const stands = latest && isCurrent(latest, store.now()) && isVisible(caller, latest);
    return { similar: ranked.map(({ record }) => record), current: stands ? latest : undefined };
  });
  const found: [StoredRecord, ConflictReason][] =
    current && valueIn(current.body) !== valueIn(content) ? [[current, "value"]] : [];
  const claim = claimOf(content.text);
  for (const [place, record] of similar.entries()) {
    const { text } = record.body;
    const reason = await reasonFor(
      context,
      clashBetween(claimOf(text), claim),
      place < ASKED_OF_HOOK,
      text,
      content.text,
    );
    if (reason) found.push([record, reason]);
  }
  return store.read(() =>
    found.flatMap(([record, reason]) => (isGone(store, record.seq) ? [] : { record: viewOf(context, record), reason })),
  );
}

export async function contradictions(
  context: Context,
  { limit = 100, ...filter }: z.output<typeof contradictionsInput>,
): Promise<Contradiction[]> {
  const { store, caller, settings } = context;
  const records = store.read(() =>
    [...selectRecords(context, { ...filter, status: "active" })].filter(
      (record) => isCurrent(record, store.now()) && (!record.body.private || record.body.agent === caller.agent),
    ),
  );
  const found: [StoredRecord, StoredRecord, ConflictReason][] = [];
  for (const { earlier, later, clash, isClose } of similarPairs(records)) {
    const reason = settings.incompatible
      ? await reasonFor(context, clash, isClose, earlier.body.text, later.body.text)
      : clash;
    if (reason && found.push([earlier, later, reason]) === limit) break;
  }
  return store.read(() =>
    found
      .filter(([earlier, later]) => !isGone(store, earlier.seq) && !isGone(store, later.seq))
      .map(([earlier, later, reason]) => ({ records: [viewOf(context, earlier), viewOf(context, later)], reason })),
  );
}
