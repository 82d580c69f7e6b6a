// Where a newcomer stands among the versions of its fact.

import { MemsealError } from "../../../base/error.js";
import { isoTime, type Policy } from "../../ledger/entry.js";
import type { Outline } from "../../store/catalog/outline.js";
import { changeRecord, invalidate, invalidateDerived } from "../change.js";
import type { Reading, Writing } from "../context.js";
import { linkedVersion, load, loadAll } from "../load.js";
import { areCopies, COPY_TERMS, lookup } from "../lookups.js";
import type { RecordContent, RecordState, StoredRecord } from "../model.js";
import { isAdmitted, isRetired, validFrom, validTo, valueIn } from "../model.js";
import { isOwners } from "../review/protection.js";
import { alike, outlineOf, wasAdmitted } from "../versions/outlines.js";
import { fellWhileHeld, Versions } from "../versions/versions.js";

export interface Newcomer {
  content: RecordContent;
  /** When it becomes valid. */
  from: number;
  isOwners: boolean;
  corrected?: StoredRecord | undefined;
}

export interface Placement {
  /** The newcomer's own state. */
  state: Pick<RecordState, "status" | "policy" | "supersedes" | "superseded_by" | "valid_to">;
  /** When the newcomer takes over. */
  from: number;
  takesOverLater?: boolean;
  /** The version whose validity it ends. */
  replaces?: StoredRecord;
  /** Versions whose value no longer holds, so that what derives from them is stale. */
  outdated: { seq: number; id: string }[];
  /** The records whose fact it has a say in. None if a guard turned it away. */
  meets?: Versions;
  /** It has a say in this one too, even if that never stood among them. */
  corrected?: StoredRecord;
  /** Agents' versions that would stand after the owner's newcomer, and go back to the review queue. */
  overtaken?: StoredRecord[];
  /** Set if it brings an old value back: the id that a revert authority's capability must name. */
  goesBackFrom?: string;
}

const successorOf = ({ store }: Reading, version: StoredRecord) =>
  linkedVersion(store, version, version.state.superseded_by);

/** The guards hold against the owner only what the owner has decided, or an agent could bar any value in advance. */
function ownerDecided(context: Reading, version: StoredRecord): boolean {
  const successor = successorOf(context, version);
  if (!successor) return isOwners(version);
  return isOwners(successor) && (isOwners(version) || successor.state.policy === "correction");
}

/** A dated record, a turn of a conversation or an episode only reports that its words were said. */
const isClaim = (content: RecordContent) =>
  (content.session ?? content.valid_from ?? content.collection) === undefined || content.made_by === "sleep";

/** The newest record that tells what became of some words. Later echoes are retired too, so one is enough. */
function lastWordOn(context: Reading, { content, isOwners }: Newcomer): StoredRecord | undefined {
  const lists = COPY_TERMS.map((termOf) => alike(context, termOf, content));
  // Words that were never replaced have nothing to tell.
  if (!lists.some(({ outlines }) => outlines.some(({ hasSuccessor }) => hasSuccessor))) return undefined;
  const mayTell = (copy: Outline) =>
    wasAdmitted(copy) && !copy.isPrivate && (copy.isOwners || copy.hasSuccessor || !isOwners);
  const copies = lists.flatMap(({ outlines }) => outlines.filter(mayTell)).sort((a, b) => b.seq - a.seq);
  for (const { seq } of copies) {
    const copy = load(context.store, seq);
    if (!copy || !areCopies(copy.body, content) || copy.body.collection) continue;
    if (isOwners && !ownerDecided(context, copy)) continue;
    const { body, state } = copy;
    const isMeant = isClaim(body) || body.reaffirm || body.key !== undefined || body.corrects !== undefined;
    if (isMeant || state.superseded_by) return copy;
  }
  return undefined;
}

const retired = (policy: Policy, from: number, inFavourOf?: StoredRecord): Placement => ({
  state: { status: "superseded", policy, superseded_by: inFavourOf?.id, valid_to: isoTime(from) },
  from,
  outdated: [],
});

/** Words that were corrected stay corrected. */
function placeUnkeyed(context: Reading, newcomer: Newcomer): Placement {
  const { content, from } = newcomer;
  const stands: Placement = { state: { status: "active" }, from, outdated: [] };
  if (!isClaim(content) || context.settings.echoGuard === false) return stands;
  const lastWord = lastWordOn(context, newcomer);
  const correction = lastWord && successorOf(context, lastWord);
  if (correction?.state.policy !== "correction") return stands;
  return content.reaffirm
    ? { ...stands, meets: Versions.only(context, correction) }
    : retired("echo_guard", from, correction);
}

const wasReplaced = ({ status, hasSuccessor, to }: Outline, now: number) =>
  (status === "superseded" || hasSuccessor) && to <= now;

/** Whether a write that brings back a replaced value merely repeats it. `statements` are the versions with that value. */
function isEcho(context: Reading, { content, from, isOwners }: Newcomer, statements: Versions): boolean {
  const { echoGuard, revertAuthority } = context.settings;
  if (content.reaffirm || content.made_by === "revert") return false;
  if (revertAuthority) return true;
  if (echoGuard === false) return false;
  if (!isOwners) return true;
  // Sleep dates a record by when its words were said, which is no claim that they held again.
  const isDated = content.valid_from !== undefined && content.made_by !== "sleep";
  const now = context.store.now();
  const isRepeated = (old: Outline) => !(isDated && from > old.to) && wasReplaced(old, now);
  return statements.some(isRepeated, (old) => ownerDecided(context, old));
}

/** The versions that begin after the owner's newcomer, and that would have been held had it been written first. */
function overtakenBy({ store }: Reading, { from, isOwners: byOwner }: Newcomer, versions: Versions): StoredRecord[] {
  const first = byOwner ? versions.firstAfter(from) : undefined;
  if (!first || isOwners(first)) return [];
  const later = versions.after(from);
  const next = later.find(versions.protection());
  // If that one has begun, the newcomer and all between are history.
  if (next && next.from <= store.now()) return [];
  return later.slice(0, next && later.indexOf(next)).flatMap((version) => versions.open(version));
}

function placeAmong(context: Reading, newcomer: Newcomer, versions: Versions): Placement {
  const { content, from, corrected } = newcomer;
  const now = context.store.now();
  const current = versions.current();
  const statements = versions.withValueOf(content);
  const isRestated = current !== undefined && valueIn(current.body) === valueIn(content);
  const goesBack = !isRestated && statements.some((version) => wasReplaced(version, now));
  const goesBackFrom = goesBack ? (current ?? versions.lastBy(now))?.id : undefined;

  if (corrected) {
    const policy = content.made_by === "rederive" ? "rederive" : "correction";
    const slot = insert(versions, content, from, policy, corrected);
    // It follows from a change that was allowed, and that has already invalidated all below.
    if (policy === "rederive") return { ...slot, outdated: [] };
    // The words may be all that was wrong, so a correction reaches what was derived even if the value is the same.
    return {
      ...slot,
      goesBackFrom,
      corrected,
      outdated: [corrected, ...slot.outdated.filter(({ seq }) => seq !== corrected.seq)],
    };
  }
  const isRevert = content.made_by === "revert";
  const dropsObject = content.object === undefined && current?.body.object !== undefined && !isRevert;
  if (dropsObject && (isOwners(current) || !newcomer.isOwners)) return retired("objectless_guard", from, current);
  if (goesBack && isEcho(context, newcomer, statements)) return retired("echo_guard", from, current);
  if (current && from < validFrom(current)) return insert(versions, content, from, "keyed_backfill");
  const keyedPolicy = goesBack && content.reaffirm ? "keyed_reaffirm" : "keyed";
  return { ...insert(versions, content, from, isRevert ? "revert" : keyedPolicy), goesBackFrom };
}

/** Decides, and changes nothing. */
export function place(context: Reading, asked: Newcomer): Placement {
  const { content, corrected } = asked;
  if (content.key === undefined && !corrected) return placeUnkeyed(context, asked);
  // Without a key a record is current whatever its date, so its correction takes effect at once.
  const earliest = corrected && content.key !== undefined ? validFrom(corrected) : -Infinity;
  const newcomer = { ...asked, from: Math.max(asked.from, earliest) };
  const versions =
    content.key === undefined && corrected ? Versions.only(context, corrected) : Versions.of(context, content);
  const overtaken = overtakenBy(context, newcomer, versions);
  const placement = placeAmong(context, newcomer, versions.without(overtaken));
  if (isRetired(placement)) return placement;
  return { ...placement, overtaken, takesOverLater: newcomer.from > context.store.now() };
}

function insert(
  versions: Versions,
  content: RecordContent,
  from: number,
  policy: Policy,
  replaces = versions.lastBy(from),
): Placement {
  const next = versions.firstAfter(from);
  const changesValue = policy !== "keyed_backfill" && replaces && valueIn(replaces.body) !== valueIn(content);
  return {
    state: {
      status: next ? "superseded" : "active",
      policy,
      supersedes: replaces?.id,
      superseded_by: next?.id,
      valid_to: next && isoTime(validFrom(next)),
    },
    from,
    replaces,
    // A value may have been restated, and records may derive from any of its statements.
    outdated: changesValue ? versions.withValueOf(replaces.body).parentsBy(from) : [],
    meets: versions,
  };
}

/** Carries a placement out once the newcomer is in the log. Returns the ids of the records that it invalidated. */
export function settle(context: Writing, placement: Placement, newcomer: { seq: number; id: string }): string[] {
  const { replaces, from, outdated, meets, overtaken = [] } = placement;
  for (const version of overtaken) {
    const unplaced = { policy: undefined, supersedes: undefined, superseded_by: undefined, valid_to: undefined };
    changeRecord(context.store, version, "supersede", {
      ...unplaced,
      status: "held",
      held_for: ["replaces_protected"],
    });
  }
  if (replaces) {
    changeRecord(context.store, replaces, "supersede", {
      status: replaces.state.status === "active" ? "superseded" : replaces.state.status,
      superseded_by: newcomer.id,
      valid_to: isoTime(Math.min(from, validTo(replaces))),
    });
  }
  const spared = new Set([newcomer, ...overtaken].map(({ seq }) => seq));
  const isMet = (seq: number) => meets !== undefined && (seq === replaces?.seq || meets.has(seq));
  return invalidateDerived(context, [...outdated, ...overtaken], from, (seq) => spared.has(seq) || isMet(seq));
}

/** When what a record says is due to stop holding, if it is. A later statement of the same value is no end. */
function dueEnd(context: Reading, record: StoredRecord): number | undefined {
  if (!record.state.valid_to || validTo(record) <= context.store.now() || isRetired(record)) return undefined;
  if (record.state.invalidated_by || record.body.key === undefined) return validTo(record);
  const versions = Versions.of(context, record.body);
  const isChange = (version: Outline) =>
    versions.open(version).some(({ body }) => valueIn(body) !== valueIn(record.body));
  return versions.after(validTo(record) - 1).find(isChange)?.from;
}

/** A change from the future invalidates when it is written, so a record that is derived later must catch up with it. */
export function endWithParents(context: Writing, seq: number, content: RecordContent, parents: StoredRecord[]): void {
  for (const parent of parents) {
    const end = dueEnd(context, parent);
    const isOwnVersion = content.key !== undefined && lookup.versions(content) === lookup.versions(parent.body);
    if (end === undefined || isOwnVersion) continue;
    invalidate(context, loadAll(context.store, [seq]), parent.state.invalidated_by ?? parent.id, end);
  }
}

/** It has no place among the versions of its key, so what took its place would end none of them. */
export const standsApart = (context: Reading, { seq, body }: StoredRecord) =>
  body.key !== undefined &&
  fellWhileHeld(outlineOf(context.store, seq) as Outline) &&
  Versions.of(context, body).lastBy(Infinity) !== undefined;

export function requireCorrectable(context: Reading, record: StoredRecord): void {
  const refusal = (why: string) => new MemsealError("not_correctable", `Record ${record.id} ${why}`);
  if (!isAdmitted(record)) throw refusal(`is ${record.state.status}, so it cannot be corrected.`);
  const { store } = context;
  if (
    isRetired(record) ||
    wasReplaced(outlineOf(store, record.seq) as Outline, store.now()) ||
    standsApart(context, record)
  ) {
    throw refusal("has been replaced. Correct its current version.");
  }
}
