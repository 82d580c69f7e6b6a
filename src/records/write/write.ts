// The one way in: every record is written by `writeRecord`.

import { badInput } from "../../../base/error.js";
import { withoutUndefined } from "../../../base/json.js";
import { randomId } from "../../../keys/random.js";
import { isoTime, type Policy } from "../../ledger/entry.js";
import type { Outline } from "../../store/catalog/outline.js";
import { standingKey } from "../attestation.js";
import { admitToSource } from "../attested/admission.js";
import { noteAttestedAgain, refuseReplay } from "../attested/replay.js";
import { confirm } from "../confidence.js";
import type { Reading, Writing } from "../context.js";
import { isDisclosureNote } from "../forget/companions.js";
import { type InheritedNames, linkParties, partiesOf } from "../lineage.js";
import type { HoldReason, RecordContent, RecordState, StoredRecord } from "../model.js";
import { isRetired, STARTING_CONFIDENCE, statusAt, validFrom } from "../model.js";
import { partiesNamed } from "../parties.js";
import { isOwners, isOwnersWrite } from "../review/protection.js";
import { holdReasons } from "../review/rules.js";
import { requireCapability } from "../versions/authority.js";
import { isActiveAt } from "../versions/outlines.js";
import { findHidden, findRecord, requireRecord, unknownRecord } from "../visible.js";
import type { Draft } from "./draft.js";
import { endWithParents, type Newcomer, type Placement, place, requireCorrectable, settle } from "./placement.js";
import { sameWrites } from "./same-writes.js";

export interface WriteResult {
  id: string;
  /**
   * `created`: it is new. `replaced`: it is new, and supersedes a version. `backfilled`: it slots into history.
   * `retired`: a guard turned it away. `duplicate`: `id` is the record that was there. `held`: it waits for review.
   * `archived`, from an approval alone: the record that an agent asked to archive is.
   */
  outcome: "created" | "replaced" | "backfilled" | "retired" | "duplicate" | "held" | "archived";
  policy?: Policy;
  supersedes?: string;
  /** The ids of derived records that no longer hold. */
  invalidated: string[];
  /** The kinds of secret that were masked. */
  redacted: string[];
  heldFor?: HoldReason[];
  /** The ids of agents' versions that would have stood after this one, and now wait for review. */
  sentToReview?: string[];
}

export const sentToReview = ({ overtaken = [] }: Placement) =>
  overtaken.length > 0 && { sentToReview: overtaken.map(({ id }) => id) };

export function outcomeOf({ policy, supersedes }: Placement["state"]): WriteResult["outcome"] {
  if (isRetired({ state: { policy } })) return "retired";
  if (policy === "keyed_backfill") return "backfilled";
  return supersedes ? "replaced" : "created";
}

/** The owner says it again, which confirms it. */
const isOwnersRepeat = ({ agent, origin, made_by }: RecordContent) =>
  agent === undefined && origin === "user" && made_by === undefined;

/** An agent's record can stand for the owner's words only if nothing that the agent chose would decide their fate. */
function canAdopt({ body, state }: StoredRecord, content: RecordContent): boolean {
  const isPlain = body.key === undefined && body.collection === undefined && !body.orphan;
  const isUntouched = state.confidence === STARTING_CONFIDENCE[body.origin] && !state.valid_to && !state.slashed_by;
  const isAlike = (["kind", "kind_stated", "importance"] as const).every((name) => body[name] === content[name]);
  return isOwnersRepeat(content) && isPlain && isUntouched && isAlike;
}

/**
 * An active record that says the same, or the backfill that the same dated write left before. It must be forgotten
 * with each party that the newcomer would inherit: `inherited` has their ids, and undefined for one that is new.
 */
export function findDuplicate(
  context: Reading,
  newcomer: Newcomer,
  parentIds: string[],
  inherited: (string | undefined)[],
): StoredRecord | undefined {
  const now = context.store.now();
  const { content } = newcomer;
  const stands = (outline: Outline) =>
    isActiveAt(outline, now) || (content.valid_from !== undefined && outline.isBackfill);
  const isTied = (record: StoredRecord) => {
    const own = new Set<string | undefined>(inherited.length > 0 ? partiesOf(context.store, record) : []);
    return inherited.every((id) => own.has(id));
  };
  for (const record of sameWrites(context, content, parentIds, stands)) {
    const isOwnersEnough = isOwners(record) || !newcomer.isOwners || canAdopt(record, content);
    const isSignedAlike = !content.attestation || standingKey(record) === content.attestation.key;
    if (isOwnersEnough && isSignedAlike && isTied(record)) return record;
  }
  return undefined;
}

const idsOfNamed = (context: Reading, { subjects = [], sources = [] }: InheritedNames = {}) =>
  [...subjects, ...sources].map(({ name, scope }) => partiesNamed(context, name, scope)[0]?.id);

function parentsOf(context: Reading, { derivedFrom, content }: Draft): StoredRecord[] {
  return derivedFrom.map((id) => {
    const parent = findRecord(context, id) ?? (isDisclosureNote({ body: content }) && findHidden(context, id));
    if (!parent) throw unknownRecord(id, "unknown_parent");
    if (parent.body.private && !(content.private && content.agent === parent.body.agent)) {
      throw badInput(`Record ${id} is private, so only a private record can derive from it.`, "private_parent");
    }
    return parent;
  });
}

/** The correction of a version that has not begun waits as that did, or both it and the present one would be current. */
function datedAs(corrected: StoredRecord, content: RecordContent, now: number): RecordContent {
  const isAhead = content.key !== undefined && validFrom(corrected) > now;
  return isAhead ? { ...content, valid_from: corrected.body.valid_from } : content;
}

export function writeRecord(context: Writing, draft: Draft): WriteResult {
  const { store, caller } = context;
  const { redacted } = draft;
  const now = store.now();
  const attestation_void = admitToSource(context, draft);
  const parents = parentsOf(context, draft);
  const { corrects } = draft.content;
  const corrected = corrects === undefined ? undefined : requireRecord(context, corrects);
  if (corrected && !draft.state) requireCorrectable(context, corrected);
  const content = corrected && !draft.state ? datedAs(corrected, draft.content, now) : draft.content;
  const from = content.valid_from === undefined ? now : Date.parse(content.valid_from);
  const newcomer = { content, from, corrected, isOwners: draft.isOwners ?? isOwnersWrite(caller, content, corrected) };

  const duplicate =
    corrected || draft.state
      ? undefined
      : findDuplicate(context, newcomer, draft.derivedFrom, idsOfNamed(context, draft.inherited));
  if (duplicate) {
    const isNews = duplicate.body.at !== isoTime(now) || !isOwners(duplicate);
    if (isOwnersRepeat(content) && isNews && statusAt(duplicate, now) === "active") confirm(context, duplicate);
    noteAttestedAgain(store, duplicate.seq, content);
    return { id: duplicate.id, outcome: "duplicate", invalidated: [], redacted };
  }

  if (!draft.exported) refuseReplay(context, content);
  const placement = draft.state ? undefined : place(context, newcomer);
  if (placement?.goesBackFrom && content.key !== undefined) {
    requireCapability(context, { key: content.key, currentId: placement.goesBackFrom }, draft.capability);
  }
  const heldFor = placement ? holdReasons(context, content, draft.raw, placement) : [];
  const isHeld = heldFor.length > 0;
  const state: RecordState = {
    status: "active",
    confidence: STARTING_CONFIDENCE[content.origin],
    ...(isHeld ? { status: "held", held_for: heldFor } : (placement?.state ?? draft.state)),
  };

  if (newcomer.isOwners && content.agent !== undefined) state.vouched = true;
  if (attestation_void) state.attestation_void = attestation_void;

  const id = draft.id ?? randomId();
  const { status, supersedes, policy } = state;
  const derived_from = parents.length > 0 ? draft.derivedFrom : undefined;
  const inheritsFrom = draft.copyOf ? [...parents, draft.copyOf] : parents;
  const slashes = new Set(inheritsFrom.flatMap((parent) => parent.state.slashed_by ?? []));
  if (content.made_by === "rederive" && corrected?.state.slashed_by?.includes(corrected.id)) slashes.add(corrected.id);
  if (slashes.size > 0) state.slashed_by = [...slashes];
  const parties = linkParties(context, content, inheritsFrom, corrected, draft.inherited);
  const body = Object.assign(withoutUndefined(content), { parties, state });
  const { seq } = store.appendSealed({ type: "record", status, derived_from, supersedes, policy }, id, body, id);
  if (isHeld) return { id, outcome: "held", invalidated: [], redacted, heldFor };
  const invalidated = placement ? settle(context, placement, { seq, id }) : [];
  if (placement) endWithParents(context, seq, content, parents);
  return {
    id,
    outcome: outcomeOf(state),
    ...(policy && { policy }),
    ...(supersedes && { supersedes }),
    ...(placement && sentToReview(placement)),
    invalidated,
    redacted,
  };
}
