// Where a newcomer stands among the versions of its fact.

import { MemsealError } from "../../keys/error.js";
import type { Policy } from "../ledger/entry.js";
import { fold } from "../search/terms.js";
import { changeRecord, invalidate, invalidateDerived } from "./change.js";
import type { Context } from "./context.js";
import { lookup, recordsWith } from "./lookups.js";
import {
  isCurrent,
  isoTime,
  isRetired,
  type RecordContent,
  type RecordState,
  type StoredRecord,
  validFrom,
  validTo,
} from "./model.js";
import { loadAll, tryLoad } from "./read.js";

export interface Placement {
  /** The newcomer's own state. */
  state: Pick<RecordState, "status" | "policy" | "supersedes" | "superseded_by" | "valid_to">;
  /** When the newcomer takes over. */
  from: number;
  /** The version whose validity it ends. */
  replaces?: StoredRecord;
  /** Versions whose value no longer holds, so that what derives from them is stale. */
  outdated: StoredRecord[];
  versions: StoredRecord[];
  /** Set if it brings an old value back: the id that a revert authority's capability must name. */
  goesBackFrom?: string;
}

export const valueIn = ({ object, text }: RecordContent) => fold(object ?? text).trim();

const isAdmitted = ({ state }: StoredRecord) => state.status !== "held" && state.status !== "rejected";

/** The versions of a fact that ever stood, in order of validity. */
export function versionsOf(context: Context, fact: Parameters<typeof lookup.versions>[0]): StoredRecord[] {
  return recordsWith(context, lookup.versions(fact))
    .filter((version) => isAdmitted(version) && !isRetired(version))
    .sort((left, right) => validFrom(left) - validFrom(right) || left.seq - right.seq);
}

/** A dated record, a turn of a conversation or an episode only reports that its words were said. */
const isClaim = (content: RecordContent) =>
  (content.session ?? content.valid_from ?? content.collection) === undefined || content.made_by === "sleep";

/** The newest record that tells what became of some words. Later echoes are retired too, so one is enough. */
function lastWordOn({ store, index }: Context, content: RecordContent): StoredRecord | undefined {
  const copies = lookup.copies(content);
  for (const seq of index.lookup(copies).toReversed()) {
    const copy = tryLoad(store, seq);
    if (!copy || lookup.copies(copy.body) !== copies || copy.body.collection || copy.body.private) continue;
    const { body, state } = copy;
    const isMeant = isClaim(body) || body.reaffirm || body.key !== undefined || body.corrects !== undefined;
    if (isAdmitted(copy) && (isMeant || state.superseded_by)) return copy;
  }
  return undefined;
}

/** Words that were corrected stay corrected. */
function stateOfUnkeyed(context: Context, content: RecordContent, from: number): Placement["state"] {
  const { store, settings } = context;
  if (!isClaim(content) || content.reaffirm || settings.echoGuard === false) return { status: "active" };
  const correction = lastWordOn(context, content)?.state.superseded_by;
  if (!correction || tryLoad(store, store.log.seqOf(correction) ?? -1)?.state.policy !== "correction")
    return { status: "active" };
  return { status: "superseded", policy: "echo_guard", superseded_by: correction, valid_to: isoTime(from) };
}

/** Decides, and changes nothing. `from` is when the newcomer becomes valid. */
export function place(context: Context, content: RecordContent, from: number, corrected?: StoredRecord): Placement {
  if (content.key === undefined && !corrected)
    return { state: stateOfUnkeyed(context, content, from), from, outdated: [], versions: [] };
  const now = context.store.now();
  const versions = content.key === undefined && corrected ? [corrected] : versionsOf(context, content);
  const current = versions.findLast((version) => isCurrent(version, now));
  const value = valueIn(content);
  const differs = (version: StoredRecord) => valueIn(version.body) !== value;
  const goesBack =
    (!current || differs(current)) && versions.some((version) => !differs(version) && wasReplaced(version, now));
  const goesBackFrom = goesBack ? latestOf(versions, now)?.id : undefined;

  if (corrected) {
    const policy = content.made_by === "rederive" ? "rederive" : "correction";
    const slot = insert(versions, content, Math.max(from, validFrom(corrected)), policy, corrected);
    // It follows from a change that was allowed, and that has already invalidated all below.
    if (policy === "rederive") return { ...slot, outdated: [] };
    // The words may be all that was wrong, so a correction reaches what was derived even if the value is the same.
    return {
      ...slot,
      goesBackFrom,
      outdated: [corrected, ...slot.outdated.filter(({ seq }) => seq !== corrected.seq)],
    };
  }
  const retire = (policy: Policy): Placement => ({
    state: { status: "superseded", policy, superseded_by: current?.id, valid_to: isoTime(from) },
    from,
    outdated: [],
    versions,
  });
  const isRevert = content.made_by === "revert";
  if (content.object === undefined && current?.body.object !== undefined && !isRevert)
    return retire("objectless_guard");
  const guardsEchoes = context.settings.echoGuard !== false || context.settings.revertAuthority !== undefined;
  if (goesBack && guardsEchoes && !content.reaffirm && !isRevert) return retire("echo_guard");
  if (current && from < validFrom(current)) return insert(versions, content, from, "keyed_backfill");
  const policy = isRevert ? "revert" : goesBack && content.reaffirm ? "keyed_reaffirm" : "keyed";
  return { ...insert(versions, content, from, policy), goesBackFrom };
}

/** The current version or, if none is current, the last that has begun. */
export const latestOf = (versions: StoredRecord[], now: number) =>
  versions.findLast((version) => isCurrent(version, now)) ?? versions.findLast((version) => validFrom(version) <= now);

const wasReplaced = (version: StoredRecord, now: number) =>
  (version.state.status === "superseded" || version.state.superseded_by !== undefined) && validTo(version) <= now;

function insert(
  versions: StoredRecord[],
  content: RecordContent,
  from: number,
  policy: Policy,
  replaces = versions.findLast((version) => validFrom(version) <= from),
): Placement {
  const next = versions.find((version) => validFrom(version) > from);
  const oldValue = replaces && valueIn(replaces.body);
  const changesValue = policy !== "keyed_backfill" && oldValue !== undefined && oldValue !== valueIn(content);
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
    outdated: changesValue ? versions.filter((old) => validFrom(old) <= from && valueIn(old.body) === oldValue) : [],
    versions,
  };
}

/** Carries a placement out once the newcomer is in the log. Returns the ids of the records that it invalidated. */
export function settle(context: Context, placement: Placement, newcomer: { seq: number; id: string }): string[] {
  const { replaces, from, outdated, versions } = placement;
  if (!replaces) return [];
  changeRecord(context.store, replaces, "supersede", {
    status: replaces.state.status === "active" ? "superseded" : replaces.state.status,
    superseded_by: newcomer.id,
    valid_to: isoTime(Math.min(from, validTo(replaces))),
  });
  return invalidateDerived(context, outdated, from, new Set([newcomer.seq, ...versions.map(({ seq }) => seq)]));
}

/** When what a record says is due to stop holding, if it is. A later statement of the same value is no end. */
function dueEnd(context: Context, record: StoredRecord): number | undefined {
  if (!record.state.valid_to || validTo(record) <= context.store.now() || isRetired(record)) return undefined;
  if (record.state.invalidated_by || record.body.key === undefined) return validTo(record);
  const change = versionsOf(context, record.body).find(
    (version) => validFrom(version) >= validTo(record) && valueIn(version.body) !== valueIn(record.body),
  );
  return change && validFrom(change);
}

/** A change from the future invalidates when it is written, so a record that is derived later must catch up with it. */
export function endWithParents(context: Context, seq: number, content: RecordContent, parents: StoredRecord[]): void {
  for (const parent of parents) {
    const end = dueEnd(context, parent);
    const isOwnVersion = content.key !== undefined && lookup.versions(content) === lookup.versions(parent.body);
    if (end === undefined || isOwnVersion) continue;
    invalidate(context, loadAll(context.store, [seq]), parent.state.invalidated_by ?? parent.id, end);
  }
}

export function requireCorrectable(record: StoredRecord, now: number): void {
  if (!isAdmitted(record)) {
    throw new MemsealError(
      "not_correctable",
      `Record ${record.id} is ${record.state.status}, so it cannot be corrected.`,
    );
  }
  if (isRetired(record) || wasReplaced(record, now)) {
    throw new MemsealError("not_correctable", `Record ${record.id} has been replaced. Correct its current version.`);
  }
}
