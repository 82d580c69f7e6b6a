// The store's own events, in its owner's words. Imports, sleep and requests have lists of their own.

import * as z from "zod";
import { badInput } from "../../base/error.js";
import * as field from "../../base/fields.js";
import { withoutUndefined } from "../../base/json.js";
import { type EventAction, isoTime } from "../ledger/entry.js";
import { load } from "../records/load.js";
import type { Body } from "../store/bodies.js";
import type { EpochChange } from "../store/keys/epochs.js";
import type { BackupEvent } from "../store/keys/key-parts.js";
import { countIn, type RecoveryBody } from "../store/lost.js";
import type { Reader } from "../store/reader.js";
import type { DisclosureEvent } from "./copies.js";

type Action = Exclude<EventAction, "party_set" | "request" | "import" | "sleep" | "consolidation" | "undo">;
type Kind = Action | "split";

export interface StoreEvent {
  /** Its entry in the log. */
  id: string;
  seq: number;
  at: string;
  kind: Kind;
  /** What happened, in a sentence that names nobody. */
  summary: string;
  /** Of a disclosure: the record's id, and that of the record which says to whom and why, even if either is forgotten. */
  record?: string;
  note?: string;
}

export interface EventPage {
  events: NotedEvent[];
  next?: string;
}

export interface NotedEvent extends StoreEvent {
  recipient?: string;
  purpose?: string;
}

type Told = Pick<StoreEvent, "summary" | "record" | "note"> & { kind?: Kind };

interface RotationEvent extends Body {
  protected: boolean;
  legacy_set?: string;
}

/** A split is logged as the rotation that first names its set. */
function tellRotation({ protected: isProtected, legacy_set: set }: RotationEvent, store: Reader, seq: number): Told {
  const last = store.catalog.lastEvent("rotation", seq);
  const before = last === undefined ? { legacy_set: undefined } : store.bodies.open<RotationEvent>(last)?.body;
  const rotated = `The master key was rotated${isProtected ? "" : ", in a keyring that is not protected"}.`;
  if (!before || before.legacy_set === set) return { summary: rotated };
  const ended = before.legacy_set && `The legacy shares of set ${before.legacy_set} were ended.`;
  const summary = [set && `Legacy shares were made, as set ${set}.`, ended, rotated].filter(Boolean).join(" ");
  return set ? { kind: "split", summary } : { summary };
}

function tellBackup({ gone, over, late }: BackupEvent, _: Reader, seq: number): Told {
  if (gone) return { summary: `These key parts were declared gone: ${gone.join(", ")}.` };
  const begun = late ? "A backup was made earlier, while the store could not be written to" : "A backup was begun";
  return { summary: `${begun}, with key part ${seq}${over === undefined ? "" : ` in place of ${over}`}.` };
}

const tellRecovery = ({ lost, as_new }: RecoveryBody): Told => ({
  summary: `The store was recovered${as_new ? " as a new log" : ""}. Entries lost: ${countIn(lost)}.`,
});

const tellDisclosure = ({ record, note }: DisclosureEvent): Told => ({
  summary: `Record ${record} was disclosed, with its key.`,
  record,
  note,
});

function tellEpoch({ in_use, planned, doomed = {}, destroyed = [] }: EpochChange): Told {
  const steps = [
    planned && `The key provider was asked for epoch ${planned}.`,
    in_use && `The keyring went under the key provider's epoch ${in_use.id}.`,
    in_use === null && "The keyring left its key provider.",
    ...Object.keys(doomed).map((id) => `The key provider was asked to destroy epoch ${id}.`),
    ...destroyed.map((id) => `Epoch ${id} was seen to be destroyed.`),
  ];
  return {
    summary: steps.filter(Boolean).join(" ") || "The list of the key provider's epochs was brought up to date.",
  };
}

const TELLERS: Record<Action, (body: never, store: Reader, seq: number) => Told> = {
  rotation: tellRotation,
  backup: tellBackup,
  recovery: tellRecovery,
  disclosure: tellDisclosure,
  epoch: tellEpoch,
  credential: () => ({ summary: "An anchoring credential was issued." }),
  // Only the successor key tells a commitment from the mark that it was replaced.
  successor: () => ({ summary: "A successor key was committed to, or marked as replaced." }),
  former_successor: () => ({ summary: "A successor key of an earlier log was committed to, or marked as replaced." }),
  succession: () => ({ summary: "A succession from one verifier key to another was signed." }),
};
const ACTIONS = Object.keys(TELLERS) as Action[];

export const eventsInput = z.strictObject({
  kind: z
    .enum<Kind[]>([...ACTIONS, "split"])
    .optional()
    .describe("Only events of this kind"),
  from: field.time.optional().describe("Leave out those before this day or time"),
  to: field.endTime.optional().describe("Leave out those after this day or time"),
  limit: z.int().min(1).max(1000).default(100).describe("How many to give, newest first (default: 100)"),
  cursor: field.id.optional().describe("The `next` of the page before"),
});

function eventAt(store: Reader, seq: number): StoreEvent {
  const { catalog } = store;
  const action = catalog.kindOf(seq) as Action;
  const body = store.bodies.open(seq)?.body;
  const told = body ? TELLERS[action](body as never, store, seq) : { summary: "Its details cannot be read." };
  return withoutUndefined({ id: catalog.idOf(seq), seq, at: isoTime(catalog.timeOf(seq)), kind: action, ...told });
}

function* newestFirst({ catalog }: Reader, actions: readonly Action[], start: number, end: number): Generator<number> {
  const before = (seq: number) => Math.max(...actions.map((action) => catalog.lastEvent(action, seq) ?? -1));
  for (let seq = before(end); seq >= start; seq = before(seq)) yield seq;
}

export function listEvents(
  store: Reader,
  { kind, from, to, limit, cursor }: z.output<typeof eventsInput>,
): { events: StoreEvent[]; next?: string } {
  const { catalog } = store;
  const resume = cursor === undefined ? store.size : catalog.seqOf(cursor);
  if (resume === undefined) throw badInput("cursor: is not the `next` of a page of this store's events.");
  const start = from === undefined ? 0 : catalog.sizeAt(Date.parse(from) - 1);
  const end = Math.min(resume, to === undefined ? resume : catalog.sizeAt(Date.parse(to)));
  const actions = kind === undefined ? ACTIONS : [kind === "split" ? "rotation" : kind];
  const events: StoreEvent[] = [];
  for (const seq of newestFirst(store, actions, start, end)) {
    const event = eventAt(store, seq);
    if (kind !== undefined && event.kind !== kind) continue;
    if (events.length === limit) return { events, next: events.at(-1)?.id };
    events.push(event);
  }
  return { events };
}

/** With the recipient and the purpose of a disclosure, for as long as they are not forgotten. */
export function withNote(store: Reader, event: StoreEvent): NotedEvent {
  const note = event.note === undefined ? undefined : load(store, store.catalog.seqOf(event.note) ?? -1);
  return { ...event, ...note?.body.meta };
}
