// A legal hold keeps a record, or all of a subject's, from being erased. It is sealed with what it holds.

import * as z from "zod";
import { attempt } from "../../../base/attempt.js";
import { badInput, MemsealError } from "../../../base/error.js";
import * as field from "../../../base/fields.js";
import { withoutUndefined } from "../../../base/json.js";
import { type ChangeAction, isoTime, STATUSES } from "../../ledger/entry.js";
import type { Reader } from "../../store/reader.js";
import type { Writer } from "../../store/writer.js";
import { isInScope } from "../caller.js";
import { changeRecord } from "../change.js";
import type { Reading, Writing } from "../context.js";
import { ancestorsOf, descendantsOf } from "../lineage.js";
import { isGone } from "../load.js";
import { recordsIn } from "../lookups.js";
import type { ChangeBody, LegalHold, Party, RecordBody, RecordState, StoredRecord } from "../model.js";
import { changeParty, loadParty, partiesIn, partiesSelected, unreadableHold, withStanding } from "../parties.js";
import { readable } from "../salvage.js";
import { canSee, isVisible, requireRecord } from "../visible.js";
import { Redactor } from "../write/draft.js";

export const holdInput = z.strictObject({
  id: field.anyId.optional().describe("The record"),
  subject: field.name.optional().describe("All about or by this subject, now or later, and all that derives from it"),
  scope: field.name.optional().describe("The scope that the subject is in"),
  allScopes: z.boolean().optional().describe("Take the subject's name in every scope"),
  matter: field.name.max(200).optional().describe("Your reference. Each matter's hold is released on its own"),
});
type HoldInput = z.output<typeof holdInput>;

export interface HoldInForce {
  /** One of these two is given. */
  id?: string;
  subject?: string;
  scope: string;
  matter?: string;
  since: string;
  /** How many records it keeps. */
  records: number;
}

export type Holdable = StoredRecord | Party;
const isParty = (holder: Holdable): holder is Party => "name" in holder;
export const holdsOn = (holder: Holdable | undefined) => holder?.state.legal_holds ?? [];

/**
 * A changed record's state, for its holds and slashes. Its text is not needed, and a change that does not open lifts nothing: if its
 * receipt shows a hold or a slash, or cannot be read either, the record has one.
 */
export function cautiousState(store: Reader, seq: number): RecordState {
  const id = store.catalog.idOf(seq);
  const unread: number[] = [];
  let known: RecordState | undefined;
  for (const entry of [seq, ...store.catalog.changes(seq)].reverse()) {
    const opened = store.bodies.open<ChangeBody>(entry);
    known = opened?.owner === id ? opened.body.state : undefined;
    if (known) break;
    if (entry !== seq && !store.catalog.isLost(entry)) unread.push(entry);
  }
  const mayBe = (action: ChangeAction) => (change: number) => {
    const receipt = attempt(() => store.log.entry(change));
    return receipt?.type !== "change" || receipt.action === action;
  };
  const status = STATUSES.find((logged) => logged === store.catalog.status(seq)) ?? "archived";
  const state: RecordState = { confidence: 0, ...known, status };
  // A release seals this state, and must not undo what could not be read.
  if (unread[0] !== undefined) state.as_in = unread[0];
  const placed = unread.find(mayBe("legal_hold"));
  if (placed !== undefined) state.legal_holds = [...(state.legal_holds ?? []), unreadableHold(store, placed)];
  if (unread.some(mayBe("slash"))) state.slashed_by = [...(state.slashed_by ?? []), id];
  return state;
}

/** A record's state, if it has a hold. */
function heldState(store: Reader, seq: number): RecordState | undefined {
  // A hold comes with a change, so a record that has none need not be opened.
  if (store.catalog.lastChange(seq) === undefined) return undefined;
  const state = cautiousState(store, seq);
  return state.legal_holds?.length ? state : undefined;
}

/** A record that has a hold, however damaged, so that the hold can be listed and released. */
function heldRecord({ store, caller }: Reading, seq: number): StoredRecord | undefined {
  const state = isGone(store, seq) ? undefined : heldState(store, seq);
  if (!state) return undefined;
  // A body that does not open has no scope to show, so only the owner of the whole store sees its hold.
  const body = readable(store, [seq])[0]?.body ?? ({ scope: "" } as RecordBody);
  const record = { seq, id: store.catalog.idOf(seq), body, state };
  return isVisible(store, caller, record) ? record : undefined;
}

/** A parent that was linked later passes no parties on, so links are walked. */
const withDescendants = (store: Reader, records: number[]) =>
  new Set([...records, ...descendantsOf(store, records)].filter((seq) => !isGone(store, seq)));

/** All that forgetting a party would take. */
const keptFor = (store: Reader, party: number) => withDescendants(store, store.catalog.bearers(party));

function viewsOf(context: Reading, holder: Holdable, holds = holdsOn(holder)): HoldInForce[] {
  if (holds.length === 0) return [];
  const on = isParty(holder)
    ? {
        subject: holder.name,
        scope: holder.scope,
        records: [...keptFor(context.store, holder.seq)].filter((seq) => canSee(context, seq)).length,
      }
    : { id: holder.id, scope: holder.body.scope, records: 1 };
  return holds.map((hold) => withoutUndefined({ ...on, ...hold }));
}

function holdersOf(context: Reading, { id, subject, ...where }: HoldInput): Holdable[] {
  if (id !== undefined && subject === undefined) {
    return [heldRecord(context, context.store.catalog.seqOf(id) ?? -1) ?? requireRecord(context, id)];
  }
  if (id !== undefined || subject === undefined) throw badInput("Give either a record's id or a subject.");
  const parties = partiesSelected(context, subject, where);
  if (parties.length === 0) throw badInput("No record has that subject or source.", "subject_not_found");
  return parties;
}

export function setHolds(
  store: Writer,
  holder: Holdable,
  action: "legal_hold" | "legal_release",
  holds: LegalHold[],
): void {
  const patch = { legal_holds: holds.length > 0 ? holds : undefined };
  if (isParty(holder)) changeParty(store, holder, action, patch);
  else changeRecord(store, holder, action, patch);
}

/** Placing the same hold again changes nothing. */
export function placeHold(context: Writing, input: HoldInput): HoldInForce[] {
  const { store } = context;
  const matter = new Redactor(context).text(input.matter);
  return holdersOf(context, input).flatMap((holder) => {
    const known = holdsOn(holder).find((hold) => hold.matter === matter);
    const hold = known ?? { matter, since: isoTime(store.now()) };
    if (!known) setHolds(store, holder, "legal_hold", [...holdsOn(holder), hold]);
    return viewsOf(context, holder, [hold]);
  });
}

/** Returns the holds that it released. The matter may be left out where there is only one. */
export function releaseHold(context: Writing, input: HoldInput): HoldInForce[] {
  const { store } = context;
  const holders = holdersOf(context, input);
  const matters = [...new Set(holders.flatMap(holdsOn).map((hold) => hold.matter))];
  const matter = new Redactor(context).text(input.matter) ?? (matters.length === 1 ? matters[0] : undefined);
  if (!matters.includes(matter)) {
    const inForce = matters
      .map((name) => (name === undefined ? "one with no matter" : JSON.stringify(name)))
      .join(", ");
    const message = inForce
      ? `Name the matter to release. In force: ${inForce}.`
      : "There is no legal hold to release.";
    throw badInput(message, "hold_not_found");
  }
  return holders.flatMap((holder) => {
    const released = holdsOn(holder).filter((hold) => hold.matter === matter);
    const kept = holdsOn(holder).filter((hold) => hold.matter !== matter);
    if (released.length > 0) setHolds(store, holder, "legal_release", kept);
    return viewsOf(context, holder, released);
  });
}

/** Every hold that the caller may see, oldest first. */
export function holdsInForce(context: Reading): HoldInForce[] {
  const { store, caller } = context;
  const holds: HoldInForce[] = [];
  for (const party of withStanding(store, partiesIn(context, caller.scope))) {
    if (isInScope(caller.scope, party.scope)) holds.push(...viewsOf(context, party));
  }
  for (const seq of recordsIn(context, caller.scope)) {
    const record = heldRecord(context, seq);
    if (record) holds.push(...viewsOf(context, record));
  }
  return holds.sort((a, b) => Date.parse(a.since) - Date.parse(b.since));
}

/** Those of `records` that a hold keeps: their own, or one on a subject or source of theirs or of an ancestor. */
export function heldAmong(store: Reader, records: number[]): number[] {
  const { catalog } = store;
  const mayBeHeld = (seq: number) => {
    if (catalog.lastChange(seq) === undefined) return false;
    const party = loadParty(store, seq);
    return !party || holdsOn(party).length > 0;
  };
  const lineage = records.concat([...ancestorsOf(store, records)]);
  const bearers = new Set(
    catalog
      .partiesOf(lineage)
      .filter(mayBeHeld)
      .flatMap((party) => catalog.bearers(party)),
  );
  // A set that does not open may hold any party.
  const inDoubt = catalog.heirsOfUnknown();
  if (inDoubt.length > 0 && catalog.parties().some(mayBeHeld)) for (const heir of inDoubt) bearers.add(heir);
  const linked = lineage.filter((seq) => bearers.has(seq));
  const kept = withDescendants(store, linked);
  return records.filter((seq) => kept.has(seq) || heldState(store, seq) !== undefined);
}

/** Refuses the whole erasure, since half of one would be reported as done. Returns how many it was told to override. */
export function refuseHeld(store: Reader, records: number[], parties: Party[], override = false): number {
  const held = heldAmong(store, records).length || parties.filter((party) => holdsOn(party).length > 0).length;
  if (held === 0 || override) return held;
  throw new MemsealError(
    "legal_hold",
    `Nothing was forgotten, because a legal hold keeps ${held} of these. The owner can see it with \`memseal holds\`, and release it.`,
  );
}
