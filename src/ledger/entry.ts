import canonicalize from "canonicalize";
import type { Seal } from "../../keys/seal.js";

export const STATUSES = ["active", "superseded", "invalidated", "archived", "held", "rejected"] as const;
export type Status = (typeof STATUSES)[number];

export const POLICIES = [
  "keyed",
  "keyed_reaffirm",
  "keyed_backfill",
  "echo_guard",
  "objectless_guard",
  "correction",
  "revert",
  "rederive",
] as const;
export type Policy = (typeof POLICIES)[number];

/** A hidden record's entry has its kind as its `policy`. The catalog stores their numbers, so this list only grows. */
export const HIDDEN_KINDS = ["decision", "reply", "request"] as const;
export type HiddenKind = (typeof HIDDEN_KINDS)[number];
export const isHiddenKind = (word: unknown): word is HiddenKind => HIDDEN_KINDS.some((kind) => kind === word);

// Actions are public. Each is a fixed word, never a user's.
export type ChangeAction =
  | "recover"
  | "confirm"
  | "refute"
  | "restore"
  | "supersede"
  | "invalidate"
  | "legal_hold"
  | "legal_release"
  | "credit"
  | "slash"
  | "reinstate"
  | "spend"
  | "replay"
  | "archive"
  | "depend"
  | "dismiss"
  | "approve"
  | "reject";
export type EventAction =
  | "rotation"
  | "backup"
  | "recovery"
  | "disclosure"
  | "import"
  | "sleep"
  | "consolidation"
  | "undo"
  | "epoch"
  | "party_set"
  | "credential"
  | "request"
  | "successor"
  | "former_successor"
  | "succession";

export const NO_PREVIOUS = "0".repeat(64);
export const MAX_LINKS = 1000;
const MAX_ENTRY_BYTES = 65_535;

export interface Links {
  derived_from?: string[];
  supersedes?: string;
  policy?: Policy | HiddenKind;
}

/** What the writer decides about an entry that has a body. */
export type SealedFields =
  | ({ type: "record"; status: Status } & Links)
  | ({ type: "change"; record: string; action: ChangeAction; status?: Status } & Links)
  | { type: "party" }
  | { type: "event"; action: EventAction }
  | { type: "erasure" };

export type BareFields =
  | { type: "genesis"; continues?: { origin: string; size: number; root: string } }
  | { type: "tombstone"; erasure: string; record: string }
  | { type: "tombstone"; erasure: string; party: string; entries: string[] };

export type EntryFields = { id: string } & (BareFields | (SealedFields & { seal: Seal }));

/** What the log adds to every entry. */
export interface Position {
  v: 1;
  seq: number;
  prev: string;
  day: string;
  erased: number;
}

export type Entry = Position & EntryFields;

let formatted = { time: Number.NaN, text: "" };

/** Every entry of a transaction has the same time, so the last answer is kept. */
export function isoTime(time: number): string {
  if (time !== formatted.time) formatted = { time, text: new Date(time).toISOString() };
  return formatted.text;
}

export const dayOf = (time: number) => isoTime(time).slice(0, 10);

/** RFC 8785. The value must be plain JSON: `undefined` is dropped, and a Map would become `{}`. */
export const canonicalJson = (value: unknown) => canonicalize(value) as string;

type FieldOf<Union> = Union extends unknown ? keyof Union : never;
type AnyEntry = Partial<Record<FieldOf<Entry>, unknown>> & {
  seal?: Seal;
  continues?: { origin: string; size: number; root: string };
};

/** An entry holds only ASCII words and whole numbers, so RFC 8785 asks no more than fields in sorted order. */
export function encodeEntry(entry: Entry): string {
  const fields: AnyEntry = entry;
  const { continues, seal } = fields;
  const json = JSON.stringify({
    action: fields.action,
    continues: continues && { origin: continues.origin, root: continues.root, size: continues.size },
    day: fields.day,
    derived_from: fields.derived_from,
    entries: fields.entries,
    erased: fields.erased,
    erasure: fields.erasure,
    id: fields.id,
    party: fields.party,
    policy: fields.policy,
    prev: fields.prev,
    record: fields.record,
    seal: seal && { body: seal.body, key: seal.key },
    seq: fields.seq,
    status: fields.status,
    supersedes: fields.supersedes,
    type: fields.type,
    v: fields.v,
  } satisfies Record<FieldOf<Entry>, unknown>);
  // Entries are ASCII, so characters are bytes.
  if (json.length > MAX_ENTRY_BYTES) throw new RangeError(`Entry ${entry.seq} is over ${MAX_ENTRY_BYTES} bytes.`);
  return json;
}

/** Undefined for a text that is no entry at all. It checks no more than a replay needs in order to name the fault. */
export function parseEntry(json: string): Entry | undefined {
  try {
    const entry = JSON.parse(json);
    return entry?.v === 1 && Number.isSafeInteger(entry.seq) && typeof entry.id === "string" ? entry : undefined;
  } catch {
    return undefined;
  }
}
