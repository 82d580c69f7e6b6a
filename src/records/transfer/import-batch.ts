// Writes one batch of an import, and the event that says so.

import { MemsealError } from "../../../base/error.js";
import { withoutUndefined } from "../../../base/json.js";
import { replayedRecord } from "../attested/replay.js";
import { markCompromised } from "../attested/source-keys.js";
import { isInScope } from "../caller.js";
import { changeRecord } from "../change.js";
import type { Reading, Writing } from "../context.js";
import { canBeVersions, isGone } from "../load.js";
import { lookup } from "../lookups.js";
import { hasEnded, type RecordContent, type RecordState, type StoredRecord, validFrom } from "../model.js";
import { alike } from "../versions/outlines.js";
import { Versions } from "../versions/versions.js";
import { canSee, findRecord, requireRecord } from "../visible.js";
import type { Draft } from "../write/draft.js";
import { settle } from "../write/placement.js";
import { writeRecord } from "../write/write.js";
import { putBack } from "./carried.js";
import type { NamedParty } from "./export.js";
import { type ImportDraft, type ImportLink, stateOf } from "./import-draft.js";
import { type BatchEvent, ImportJournal, wentWithUndo } from "./import-journal.js";
import { type FileRows, ImportRows, type RowHistory } from "./import-rows.js";

export interface ImportOutcome {
  /** `earlier`: another run of the same import got there first. */
  outcome: "written" | "duplicate" | "forgotten" | "earlier";
  id?: string;
  redacted?: boolean;
  /** How many of its parents are neither in the file nor in the store. */
  lostParents?: number;
}

const FORGOTTEN: ImportOutcome = { outcome: "forgotten" };

function isForgotten({ store }: Reading, id: string): boolean {
  const seq = store.catalog.seqOf(id);
  return seq !== undefined && isGone(store, seq);
}

/** The same record from an earlier export, whatever has become of it here. */
function earlierCopy(context: Reading, content: RecordContent): StoredRecord | undefined {
  const { outlines, open } = alike(context, lookup.duplicates, content);
  const copy = outlines.find((outline) => outline.isOwners && open(outline));
  return copy && open(copy);
}

/** Writes a record in the state that its file gives it, and ends the version that it replaces. */
function writeWithHistory(context: Writing, draft: Draft, state: Partial<RecordState>, replaces?: StoredRecord) {
  const result = writeRecord(context, { ...draft, state: { ...state, supersedes: replaces?.id } });
  if (replaces && replaces.state.superseded_by === undefined) {
    const written = requireRecord(context, result.id);
    const outdated = replaces.state.status === "active" ? [replaces] : [];
    settle(context, { state: written.state, from: validFrom(written), replaces, outdated }, written);
  }
  return result;
}

/** The record that a file names as another version, if the writer sees it and it can be one. */
function versionNamed(context: Reading, content: RecordContent, id: string | null | undefined) {
  const record = id ? findRecord(context, id) : undefined;
  return record && canBeVersions(content, record.body) ? record : undefined;
}

/** A file may name a record that comes later in it, so only a link to one that is here can be judged. */
function withoutBadLinks(context: Reading, content: RecordContent, state: Partial<RecordState>): Partial<RecordState> {
  const isHere = (id: string | undefined): id is string =>
    id !== undefined && !isGone(context.store, context.store.catalog.seqOf(id) ?? -1);
  const { superseded_by, invalidated_by } = state;
  if (superseded_by === undefined && invalidated_by === undefined) return state;
  return withoutUndefined({
    ...state,
    superseded_by: isHere(superseded_by) ? versionNamed(context, content, superseded_by)?.id : superseded_by,
    invalidated_by: isHere(invalidated_by) ? findRecord(context, invalidated_by)?.id : invalidated_by,
  });
}

type IdOf = (link: ImportLink) => string | null | undefined;

/** `id` is for the record, if one is written. */
function writeOne(context: Writing, { record, draft }: ImportDraft, idOf: IdOf, id?: string): ImportOutcome {
  const { store, caller } = context;
  const { own, status } = record;
  const { content } = draft;
  const named = (record.derivedFrom ?? []).map(idOf);
  if (named.some((id) => id === null || (id !== undefined && isForgotten(context, id)))) return FORGOTTEN;
  const derivedFrom = [...new Set(named.flatMap((id) => (id && findRecord(context, id) ? id : [])))];
  const lostParents = named.filter((id) => id && !derivedFrom.includes(id)).length;

  const state = withoutBadLinks(context, content, stateOf(record, store.now()));
  const copy = status !== undefined && !own ? earlierCopy(context, content) : undefined;
  if (copy) {
    if (copy.state.status === "active" && hasEnded(state.status)) {
      const action = state.status === "superseded" ? "supersede" : "invalidate";
      changeRecord(store, copy, action, { status: state.status, valid_to: state.valid_to });
    }
    return { outcome: "duplicate", id: copy.id };
  }

  const isAdmitted = status !== "held" && status !== "rejected";
  const replacedId = isAdmitted && record.supersedes !== undefined ? idOf(record.supersedes) : undefined;
  const replaces = versionNamed(context, content, replacedId);
  const inScope = (parties: NamedParty[] = []) => parties.filter(({ scope }) => isInScope(caller.scope, scope));
  const full = Object.assign({}, draft, {
    derivedFrom,
    id,
    inherited: { subjects: inScope(own?.inheritedSubjects), sources: inScope(own?.inheritedSources) },
  });
  // A file's history knows nothing of a value that is current here, so the ordinary rules decide between the two.
  const meetsCurrent =
    state.status === "active" &&
    content.key !== undefined &&
    Versions.of(context, content).current(replaces) !== undefined;
  const isOrdinary = status === undefined || meetsCurrent;
  if (!isOrdinary && versionNamed(context, content, own?.corrects)) content.corrects = own?.corrects;
  const result = isOrdinary ? writeRecord(context, full) : writeWithHistory(context, full, state, replaces);
  if (result.outcome === "duplicate") return { outcome: "duplicate", id: result.id };
  return { outcome: "written", id: result.id, redacted: result.redacted.length > 0, lostParents };
}

/**
 * Passes over a row whose record is here or was forgotten. Our own export names that record, and `rows` knows the others.
 * `start` is the size of the log before the import.
 */
function writeRow(
  context: Writing,
  item: ImportDraft,
  idOf: IdOf,
  start: number,
  rows?: ImportRows,
  history?: RowHistory,
): ImportOutcome {
  const { store } = context;
  const { own } = item.record;
  const taken = own && store.catalog.seqOf(own.id);
  if (own && taken !== undefined) {
    // An undo is no request to forget, and a hidden record is no duplicate. Either row comes in under a new id.
    if (isGone(store, taken)) {
      if (!wentWithUndo(store, own.id)) return FORGOTTEN;
    } else if (canSee(context, taken)) return { outcome: "duplicate", id: own.id };
  }
  // An export may hold one attestation twice, so only what was here before the import can be replayed by it.
  const replayed = replayedRecord(context, item.draft.content, own && start);
  if (replayed && !history?.isForgotten) return { outcome: "duplicate", id: replayed.id };
  const ownId = taken === undefined ? own?.id : undefined;
  if (!rows || !history) return writeOne(context, item, idOf, ownId);
  if (history.isForgotten) return FORGOTTEN;
  const [living] = history.living;
  if (own && living) return { outcome: "duplicate", id: living };
  const outcome = writeOne(context, item, idOf, ownId ?? rows.nextId(history));
  if (outcome.id && outcome.id !== ownId) rows.became(history, outcome.id);
  return outcome;
}

export interface BatchOptions extends Pick<BatchEvent, "digest" | "first" | "bridged"> {
  dryRun?: boolean;
  /** The owner vouches for the file, so attestations that name the store it came from keep their standing. */
  withSourceKeys?: boolean;
  /** Given for the records of a file. */
  source?: FileRows;
  /** Told which record is being worked on, if any, so that a refusal can be traced to its line. */
  onRecord?(index: number | undefined): void;
}

export function writeBatch(
  context: Writing,
  drafts: ImportDraft[],
  { digest, first, bridged, dryRun, withSourceKeys, source, onRecord }: BatchOptions,
): ImportOutcome[] {
  const { store } = context;
  const journal = new ImportJournal(store);
  const run = journal.run(digest);
  if (first > run.done && !dryRun) throw new MemsealError("import_undone", "This import was undone while it ran.");
  const event: BatchEvent = { digest, first: Math.max(first, run.done), start: store.size, ids: [], bridged };
  const idOf = (link: ImportLink) => {
    if (typeof link === "string") return link;
    return link < event.first ? journal.idAt(run, link) : event.ids[link - event.first];
  };
  const start = run.batches[0]?.start ?? event.start;
  const rows = source && new ImportRows(store, source, journal.keysOfRows());
  // Before any write, since each look-up in the log would flush the inserts that are queued.
  const histories = drafts.map(({ draft }, index) => rows?.historyOf(index, draft.content));
  const outcomes = drafts.map((draft, index): ImportOutcome => {
    if (first + index < run.done) return { outcome: "earlier" };
    onRecord?.(index);
    const { own } = draft.record;
    const isCompromised = own?.attestationVoid === "compromised";
    if (own) draft.draft.exported = { isCompromised, mayBeAnotherStores: withSourceKeys === true };
    const outcome = run.keptOut.has(first + index)
      ? FORGOTTEN
      : writeRow(context, draft, idOf, start, rows, histories[index]);
    if (isCompromised && outcome.id && outcome.id === own?.id)
      markCompromised(store, requireRecord(context, outcome.id));
    if (outcome.id && own) putBack(context, outcome.id, own, outcome.outcome === "written");
    event.ids.push(outcome.id ?? null);
    return outcome;
  });
  onRecord?.(undefined);
  if (event.ids.length === 0) return outcomes;
  const seq = journal.append(store, { ...event, ...rows?.origin() });
  rows?.logMatches(seq);
  return outcomes;
}
