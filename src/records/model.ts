// What is sealed about records and parties. Bodies can leave the machine in a disclosure, so they are snake_case.

import type { JsonObject } from "../../base/json.js";
import type { HiddenKind, Policy, Status } from "../ledger/entry.js";
import { fold } from "../search/terms.js";
import type { Body } from "../store/bodies.js";
import type { PartyLinks } from "../store/catalog/row.js";
import type { Kind } from "./kinds.js";

export const ORIGINS = ["user", "agent", "external"] as const;
export type Origin = (typeof ORIGINS)[number];
export const STARTING_CONFIDENCE: Record<Origin, number> = { user: 1, agent: 0.8, external: 0.6 };

export const RESTORED_CONFIDENCE = 0.5;

export const DEFAULT_SCOPE = "global";
/** The collection that sleep draws from. Forgetting a record takes the episodes that it came from. */
export const EPISODES = "episode";
/** Each of its records has two names for one thing in its `meta`, as `from` and `to`. */
export const ALIASES = "alias";
/** Of its records with one session, which is the task, the newest takes over from the rest. */
export const HANDOFFS = "handoff";

export type HoldReason =
  | "strict"
  | "external"
  | "instruction"
  | "identity_or_preference"
  | "replaces_protected"
  | "archives_protected"
  | "dated_ahead";

/** A source's Ed25519 public key and its signature, in hex. */
export interface Attestation {
  key: string;
  signature: string;
  /** The time that was signed. Release 1's attestations have none. */
  at?: string;
  /** The origin of the one store that it is for, and the id of the one record that it may correct. */
  store?: string;
  corrects?: string;
}

/** Why an attestation counts for nothing: the log received it while its key was compromised, or it is another store's. */
export type AttestationVoid = "compromised" | "other_store";

/** A source's key, as its party's state holds it. */
export interface LoggedKey {
  key: string;
  /** It holds in every scope. Such a key lies with the party of the default scope. */
  all_scopes?: true;
  /** A key that has this makes its source sign each write. A revocation alone has none. */
  added_at?: string;
  revoked_at?: string;
  compromised_since?: string;
  /** A change that cannot be read may have revoked it. */
  in_doubt?: true;
}

export interface LegalHold {
  since: string;
  matter?: string;
}

/** All of a record that can change. Each change seals the whole of it, so the newest change is the present. */
export interface RecordState {
  status: Status;
  confidence: number;
  confirmed_at?: string;
  /** The weight of the good and bad outcomes credited to it. */
  good?: number;
  bad?: number;
  /** The ids of the slashed records that it is, or rests on. */
  slashed_by?: string[];
  /** A recovery slashed it for a change that it could not read, and the owner has yet to review that. */
  slashed_in_doubt?: true;
  /** Lifetime budget spent on irreversible actions, for a record with no source to charge. */
  spent?: number;
  /** Parents that were linked after it was written, and those that the owner has ruled out. */
  premises?: string[];
  not_premises?: string[];
  /** For an episode: how many sleeps have drawn it. */
  replays?: number;
  /** When it stopped being true, or will. */
  valid_to?: string;
  policy?: Policy;
  supersedes?: string;
  superseded_by?: string;
  /** The record whose correction or retraction reached this one. */
  invalidated_by?: string;
  held_for?: HoldReason[];
  attestation_void?: AttestationVoid;
  /** The latest time of an attestation that came as a duplicate of this record, and so has no record of its own. */
  attested_again_at?: string;
  /** It bears an agent's name, and the owner has made it their own. */
  vouched?: true;
  /** For a record of the owner's that agents have confirmed or refuted: how it stood before they did. */
  before_agents?: { confidence: number; confirmed_at?: string | undefined };
  legal_holds?: LegalHold[];
  /** Sealed by a release while the change with this `seq` did not open. All but the holds is as that one says. */
  as_in?: number;
}

/** What the register of requests keeps where it can be erased. With no request id, it ties its scope to the token. */
export interface RegisterNote {
  token: string | null;
  request_id?: string;
  subjects?: string[];
  reason?: string | undefined;
}

/** All of a record that never changes. */
export interface RecordContent {
  text: string;
  scope: string;
  kind: Kind;
  /** Set on an event whose writer said that it is one. Retention takes no event that was only guessed to be. */
  kind_stated?: true;
  origin: Origin;
  importance: number;
  subject?: string;
  source?: string;
  session?: string;
  agent?: string;
  private?: true;
  collection?: string;
  key?: string;
  object?: string;
  tags?: string[];
  meta?: JsonObject;
  attestation?: Attestation;
  /** As the writer gave it. Without it, a record is valid from its recording. */
  valid_from?: string;
  /** Set when memseal itself made this record of its parents, so that it is forgotten with any of them. */
  made_by?: "sleep" | "consolidation" | "revert" | "rederive" | "annotation" | HiddenKind;
  /** Of a hidden record: what its writer knows it by, and the ids of the records that it names without resting on them. */
  label?: string;
  cites?: string[];
  /** Of a reply: its prompt and its answer. */
  input?: Digest;
  output?: Digest;
  /** It should have a source or a parent, and has neither. */
  orphan?: true;
  reaffirm?: true;
  /** The record that it was written to replace, and why. */
  corrects?: string;
  reason?: string;
  /** Of a hidden record of the kind `request`. */
  register?: RegisterNote;
}

export interface RecordBody extends Body, RecordContent {
  parties?: PartyLinks;
  state: RecordState;
}

export interface ChangeBody extends Body {
  state: RecordState;
  detail?: JsonObject;
}

export interface StoredRecord {
  seq: number;
  id: string;
  body: RecordBody;
  state: RecordState;
}

/** All of a party that can change, sealed whole with each change. */
export interface PartyState {
  legal_holds?: LegalHold[];
  slashed?: true;
  /** As for a record. */
  slashed_in_doubt?: true;
  /** The running sum of bad outcomes beyond those tolerated, and since when it has had an open case. */
  drift?: number;
  case_since?: string;
  /** Lifetime budget spent on irreversible actions. */
  spent?: number;
  source_keys?: LoggedKey[];
}

export type PartyAction =
  | "new"
  | "legal_hold"
  | "legal_release"
  | "slash"
  | "reinstate"
  | "monitor"
  | "close_case"
  | "spend"
  | "add_key"
  | "revoke_key"
  | "recover"
  | "release_precaution";

/** HMAC-SHA-256 of a text's UTF-8, under a random salt. Both are in hex. */
export interface Digest {
  salt: string;
  digest: string;
}

export interface PartyBody extends Body {
  name: string;
  scope: string;
  action: PartyAction;
  state: PartyState;
  detail?: JsonObject;
}

export interface Party {
  seq: number;
  id: string;
  name: string;
  scope: string;
  state: PartyState;
}

export const valueIn = ({ object, text }: RecordContent) => fold(object ?? text).trim();

export const validFrom = ({ body }: Pick<StoredRecord, "body">) => Date.parse(body.valid_from ?? body.at);
export const validTo = ({ state }: StoredRecord) => (state.valid_to ? Date.parse(state.valid_to) : Infinity);

export const isAdmitted = ({ state }: StoredRecord) => state.status !== "held" && state.status !== "rejected";

/** A newcomer that a guard turned away. It is kept, and was never true. */
export const isRetired = ({ state }: { state: Pick<RecordState, "policy"> }) =>
  state.policy === "echo_guard" || state.policy === "objectless_guard";

export const hasEnded = (status: Status | undefined) => status === "superseded" || status === "invalidated";

/** A replacement that is valid from the future is logged at once, and takes effect when that time comes. */
export function statusAt(record: StoredRecord, now: number): Status {
  const { status } = record.state;
  const endsLater = record.state.valid_to !== undefined && validTo(record) > now;
  return hasEnded(status) && endsLater && !isRetired(record) ? "active" : status;
}

export function wasTrueAt(record: StoredRecord, time: number): boolean {
  const { status } = record.state;
  const bounded = hasEnded(status) && record.state.valid_to !== undefined;
  return (status === "active" || bounded) && validFrom(record) <= time && time < validTo(record);
}

/** Active, and not a version that waits for its time. An unkeyed record may be about the future and still be current. */
export const isCurrent = (record: StoredRecord, now: number) =>
  statusAt(record, now) === "active" && (record.body.key === undefined || validFrom(record) <= now);

/** Sums of decimal fractions must compare as a person would compare them, and reach 0 and 1 exactly. */
export const rounded = (value: number) => Math.round(value * 1e9) / 1e9;
