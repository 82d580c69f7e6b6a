// Records as they leave the store: whole, of every status and collection.

import * as z from "zod";
import { attempt } from "../../../base/attempt.js";
import { countBelow } from "../../../base/columns.js";
import { MemsealError } from "../../../base/error.js";
import * as field from "../../../base/fields.js";
import { type JsonObject, withoutUndefined } from "../../../base/json.js";
import type { Reader } from "../../store/reader.js";
import { isWhole, pinState } from "../../store/salvage.js";
import { storeDamaged } from "../../store/sqlite/database.js";
import { isAboutNobodyElse } from "../about.js";
import { type CarriedKey, carriedKeys } from "../attested/carried-keys.js";
import { isInScope, scopeFilter, seesAll } from "../caller.js";
import { type Context, type Reading, read } from "../context.js";
import { cautiousState } from "../forget/legal-hold.js";
import { reachOfSubject, type SubjectSelector } from "../forget/subject.js";
import { descendantsOf, listedSources, listedSubjects, parentSeqs } from "../lineage.js";
import { load } from "../load.js";
import { lookup, recordsWith } from "../lookups.js";
import type { Party, RecordContent, StoredRecord } from "../model.js";
import { partiesIn, partyById, refuseSeveralScopes } from "../parties.js";
import { partiesAmong } from "../party-sets.js";
import { isOwners } from "../review/protection.js";
import { lastReadable, readable, shouldOpen } from "../salvage.js";
import { type MemoryRecord, viewOf } from "../view.js";
import { canSee, isVisible, loadVisible, ownsHidden, placeOfCursor, type VisibleRecord } from "../visible.js";
import { type Carried, carrier } from "./carried.js";

/** All that bears a name, and all that derives from that, in log order. Some of it may not be the caller's to see. */
function recordsOfSubject(context: Reading, selector: SubjectSelector): number[] {
  const { store, caller } = context;
  if (caller.agent === undefined) return reachOfSubject(context, selector).records;
  // A name can stand on hidden records alone, so an agent starts from the records that it sees, and not from the name.
  const scope = scopeFilter(caller, selector.scope);
  const named = [lookup.subject(selector.subject), lookup.source(selector.subject)]
    .flatMap((term) => recordsWith(context, term, readable, scope))
    .filter((record) => isVisible(store, { ...caller, scope }, record));
  if (!selector.allScopes) refuseSeveralScopes(named.map(({ body }) => body));
  const seqs = named.map(({ seq }) => seq);
  return [...new Set([...seqs, ...descendantsOf(store, seqs)])].sort((a, b) => a - b);
}

/** Whether a subject or source that a record inherits may be named. It is asked in each page's transaction. */
export type Naming = (reading: Reading, party: Party) => boolean;

/**
 * Tells whether an export may name a party that a record inherits. For an agent, a record that it sees must bear the
 * name. An export `onlyFor` a subject names them, and the sources of their own records.
 */
function nameGuard(context: Reading, onlyFor: string | undefined): Naming {
  const { store, caller } = context;
  const named = onlyFor === undefined ? [] : recordsWith(context, lookup.subject(onlyFor), readable, caller.scope);
  const theirs = named.filter((record) => isVisible(store, caller, record));
  const theirSources = new Set(theirs.flatMap(({ body }) => body.parties?.source ?? []));
  const known = new Map<string, boolean>();
  function isOnVisibleRecord(reading: Reading, { seq }: Party): boolean {
    const bearers = reading.store.catalog.recordsOf(seq).filter(({ role }) => !role.startsWith("inherited"));
    const isSeen = ({ record }: { record: number }) => canSee(reading, record);
    // A damaged record fails the question only if no sound one settles it.
    return bearers.some((bearer) => attempt(() => isSeen(bearer))) || bearers.some(isSeen);
  }
  return (reading, party) => {
    if (!isInScope(caller.scope, party.scope)) return false;
    if (onlyFor !== undefined && party.name !== onlyFor && !theirSources.has(party.id)) return false;
    if (caller.agent === undefined) return true;
    if (!known.has(party.id)) known.set(party.id, isOnVisibleRecord(reading, party));
    return known.get(party.id) === true;
  };
}

export const exportInput = z.strictObject({
  subject: field.name.optional().describe("All about or by this subject, and all that derives from it"),
  withOthers: z.boolean().optional().describe("With a subject, also the records among those that are about others"),
  scope: field.name.optional().describe("Only this scope or, with a subject, the scope that the subject is in"),
  allScopes: z.boolean().optional().describe("Take the subject's name in every scope"),
  cursor: field.id.optional().describe("The `next` of the page before: only records written after that one"),
});
export type ExportSelection = z.input<typeof exportInput>;

type Selection = z.output<typeof exportInput>;

export interface NamedParty {
  name: string;
  scope: string;
}

export interface ExportedRecord extends MemoryRecord, Carried {
  madeBy?: RecordContent["made_by"];
  corrects?: string;
  /** It is an event because its writer said so. */
  kindStated?: true;
  /** It bears an agent's name, and the owner has made it their own. */
  vouched?: true;
  /** Whom its ancestors are about, and who said them. A list of over 32 leaves out what a parent in the export passes on. */
  inheritedSubjects?: NamedParty[];
  inheritedSources?: NamedParty[];
  /** On the last record of an owner's export, so that an import has every record before it learns of a revocation. */
  sourceKeys?: CarriedKey[];
}

const PAGE_RECORDS = 500;
const PAGE_CHARS = 4 * 2 ** 20;

function isWanted({ store }: Reading, record: StoredRecord, { within, onlyFor }: ExportPlan): boolean {
  return isInScope(within, record.body.scope) && (onlyFor === undefined || isAboutNobodyElse(store, record, onlyFor));
}

/** The parents that come before a record in the same export. */
function parentsAlong(context: Reading, { seq }: StoredRecord, plan: ExportPlan): StoredRecord[] {
  const seqs = parentSeqs(context.store, seq).filter((parent) => parent < seq && (plan.chosen?.has(parent) ?? true));
  const parents = seqs.flatMap((parent) => attempt(() => loadVisible(context, [parent])) ?? []);
  return parents.filter((parent) => isWanted(context, parent, plan));
}

function exported(context: Reading, record: VisibleRecord, now: number, plan: ExportPlan): ExportedRecord {
  const { store } = context;
  const { parties, made_by, corrects, kind_stated } = record.body;
  const named = (own: string[] = [], ids: string[] = [], listedBy: (parent: StoredRecord) => string[]) => {
    // An import passes a parent's parties on again, so a long list is not repeated at each step of a chain.
    const isLong = ids.some((id) => store.catalog.partySetSeq(id) !== undefined);
    const passed = new Set([...own, ...(isLong ? parentsAlong(context, record, plan).flatMap(listedBy) : [])]);
    const inherited = partiesAmong(store, ids, passed).flatMap((id) => partyById(store, id) ?? []);
    const shown = inherited.filter((party) => plan.mayName(context, party));
    return shown.length > 0 ? shown.map(({ name, scope }) => ({ name, scope })) : undefined;
  };
  const vouched = (record.body.agent !== undefined && isOwners(record)) || undefined;
  const inherited = {
    inheritedSubjects: named(parties?.subject, parties?.inherited_subject, listedSubjects),
    inheritedSources: named(parties?.source, parties?.inherited_source, listedSources),
  };
  return {
    ...viewOf(context, record, now),
    ...withoutUndefined({ madeBy: made_by, corrects, kindStated: kind_stated, vouched, ...inherited }),
  };
}

/** For its subject alone. An import passes over it. */
function exportedHidden(context: Reading, record: StoredRecord, now: number): ExportedRecord {
  const { label, cites, meta, made_by } = record.body;
  const view = viewOf(context, record as VisibleRecord, now);
  return { ...view, meta: withoutUndefined({ label, cites, ...meta }) as JsonObject, madeBy: made_by };
}

/** What damage kept from an export. */
export interface ExportDamage {
  /** Entries that do not open, each of which is or may be a record. */
  unreadable: number;
  /** Records that came without their lineage or their newest changes. */
  partial: number;
}

export const exportIncomplete = ({ unreadable, partial }: ExportDamage) =>
  storeDamaged(
    `The store is damaged. All that is intact was exported. Entries that do not open: ${unreadable}. Records exported in part: ${partial}.`,
    "export_incomplete",
  );

/** An export goes on in spite of damage, which it counts as it begins. So each page must find the same log, and as sound. */
const footingOf = (store: Reader, size: number) =>
  [
    store.catalog.fingerprint(size - 1),
    isWhole(store),
    !pinState(store).rollback,
    store.catalog.unreadEntries(),
  ].join();

interface ExportPlan {
  within: string | undefined;
  onlyFor: string | undefined;
  /** For a subject: the records to choose from. */
  chosen: Set<number> | undefined;
  mayName: Naming;
  carry: ReturnType<typeof carrier> | undefined;
  damaged: ExportDamage;
}

/** Undefined if the entry is no record that is wanted, or does not open, which is counted. */
function exportedAt(context: Reading, seq: number, now: number, plan: ExportPlan): ExportedRecord | undefined {
  const { store, caller } = context;
  const { carry, damaged } = plan;
  if (!shouldOpen(store, seq)) return undefined;
  const whole = attempt(() => load(store, seq));
  if (whole && store.catalog.isHidden(seq)) {
    const isAsked = plan.chosen !== undefined && ownsHidden(store, caller, whole) && isWanted(context, whole, plan);
    return isAsked ? exportedHidden(context, whole, now) : undefined;
  }
  if (whole) {
    if (!isVisible(store, caller, whole) || !isWanted(context, whole, plan)) return undefined;
    const record = attempt(() => exported(context, whole, now, plan));
    if (record) return { ...record, ...carry?.(context, whole) };
  }
  // For the owner alone: the change that does not open may be one that hid it from an agent.
  const part = caller.agent === undefined ? store.despiteDamage(() => lastReadable(store, seq)) : undefined;
  if (!part) {
    damaged.unreadable++;
    return undefined;
  }
  if (!isVisible(store, caller, part) || !isWanted(context, part, plan)) return undefined;
  damaged.partial++;
  const state = attempt(() => store.despiteDamage(() => cautiousState(store, seq))) ?? part.state;
  const record = attempt(() => exported(context, part, now, plan)) ?? viewOf(context, part, now, []);
  return { ...record, ...carry?.(context, { ...part, state }) };
}

/**
 * The records that the log held when it began, in log order. Each page is a read of its own, so that a slow consumer
 * holds up no purge. With `withOthers`, a subject's selection is all that `forgetSubject` can erase.
 * It goes by number through the log, so that no damaged row or page hides its neighbours, and counts what is `damaged`.
 */
export function* exportedRecords(context: Context, selection: Selection, damaged: ExportDamage) {
  const { subject, scope, allScopes, withOthers, cursor } = selection;
  const within = subject === undefined ? scopeFilter(context.caller, scope) : undefined;
  const onlyFor = withOthers ? undefined : subject;
  const isOwnersWhole = context.caller.agent === undefined && subject === undefined;
  const despite = seesAll(context.caller) ? "anything" : undefined;
  function begin(reading: Reading) {
    const { store } = reading;
    const mayName = nameGuard(reading, onlyFor);
    const chosen = subject === undefined ? undefined : recordsOfSubject(reading, { subject, scope, allScopes });
    const last = cursor === undefined ? -1 : placeOfCursor(reading, cursor);
    // Damage can leave entries that only a walk through the whole log finds.
    const isIndexed = within !== undefined && isWhole(store) && store.catalog.unreadEntries().length === 0;
    const ofScope = isIndexed ? attempt(() => partiesIn(reading, within)) : undefined;
    const parties = () => ofScope ?? store.catalog.changedParties();
    const carry = isOwnersWhole ? carrier(reading, within, parties(), cursor === undefined) : undefined;
    const sourceKeys = isOwnersWhole ? carriedKeys(reading, within, parties()) : [];
    return { chosen, indexed: ofScope && within, last, mayName, carry, sourceKeys };
  }
  function beginCounting(reading: Reading) {
    const { store } = reading;
    const { result, met } = store.notingDamage(() => begin(reading));
    // The records that the walk comes to are counted there.
    const chosen = result.chosen && new Set(result.chosen);
    const isBeside = (seq: number) => {
      const record = store.catalog.seqOf(store.catalog.bodyOf(seq)?.owner ?? "") ?? -1;
      return !shouldOpen(store, record) || chosen?.has(record) === false;
    };
    damaged.unreadable += store.catalog.unreadEntries().filter(isBeside).length + (isWhole(store) ? 0 : 1);
    damaged.partial += [...met].filter(isBeside).length;
    return { ...result, size: store.size, footing: footingOf(store, store.size) };
  }
  const { chosen, indexed, last, size, footing, sourceKeys, ...helpers } = read(context, beginCounting, despite);
  const plan = { ...helpers, chosen: chosen && new Set(chosen), within, onlyFor, damaged };
  let next = last + 1;
  function* ahead({ store, index }: Reading): Generator<number> {
    if (chosen)
      for (let place = countBelow(chosen, next); place < chosen.length; place++) yield chosen[place] as number;
    else if (indexed !== undefined) yield* index.candidates(store, lookup.scope(indexed), next);
    else for (let seq = next; seq < size; seq++) yield seq;
  }
  const readPage = (reading: Reading) => {
    if (footingOf(reading.store, size) !== footing) {
      throw new MemsealError(
        "store_changed",
        "The store was put back, damaged or mended during the export. Export again.",
      );
    }
    const page: ExportedRecord[] = [];
    const now = reading.store.now();
    let [entries, chars] = [0, 0];
    for (const seq of ahead(reading)) {
      if (seq >= size) break;
      const record = exportedAt(reading, seq, now, plan);
      if (record) page.push(record);
      chars += record?.text.length ?? 0;
      next = seq + 1;
      if (++entries === PAGE_RECORDS || chars >= PAGE_CHARS) return page;
    }
    next = size;
    return page;
  };
  let heldBack: ExportedRecord | undefined;
  while (next < size) {
    const page = read(context, readPage, despite);
    if (heldBack) page.unshift(heldBack);
    if (sourceKeys.length > 0) heldBack = page.pop();
    yield* page;
  }
  if (heldBack) yield { ...heldBack, sourceKeys };
}
