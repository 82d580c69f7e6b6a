// What the catalog knows of one entry. The numbers of kinds, statuses and roles are stored, so each list only grows.
import { hash } from "node:crypto";
import { type Entry, type EventAction, HIDDEN_KINDS, isHiddenKind, type Status } from "../../ledger/entry.js";
import type { RecoveryBody } from "../lost.js";
import { type OutlinedBody, outlineNumbers } from "./outline.js";

export const PARTY_ROLES = ["subject", "source", "inherited_subject", "inherited_source"] as const;
export type PartyRole = (typeof PARTY_ROLES)[number];

/** The ids of a record's parties. An inherited one may be that of a set of parties. */
export type PartyLinks = Partial<Record<PartyRole, string[]>>;

/** An entry's type or, for an event, its action. `unreadable` is met only while a damaged log is salvaged. */
export const ROW_KINDS = [
  ...(["unreadable", "genesis", "record", "change", "party", "tombstone", "erasure"] as const),
  ...(["rotation", "backup", "recovery", "disclosure", "import", "sleep", "consolidation", "undo", "epoch"] as const),
  "party_set",
  "credential",
  ...(["successor", "former_successor", "succession"] as const),
  "request",
] as const;
export type RowKind = (typeof ROW_KINDS)[number];
export type EventKind = EventAction | "erasure";

/** How a row bears on an earlier one. The roles before these are the parties'. */
export const [PARENT, SUPERSEDES, OWNER, ERASES, UNDER_REQUEST, LOST_FROM, LOST_TO] = [4, 5, 6, 7, 8, 9, 10];
/** A record's body names the one that it corrects. A link of the last role has a number of an outline in place of a `seq`. */
export const [CORRECTS, OUTLINE] = [11, 12];
/** Leads to no row: it holds the `tagOf` a request's id, or of the id of a record that was disclosed. */
export const NAMES = 13;
/** A hidden record's body names those that it cites. A link of the last role holds its place in `HIDDEN_KINDS`. */
export const [CITES, HIDDEN] = [14, 15];
/** On a row that is no record: from a step that leaves a request open to itself, and from the one that ends it to each such. */
export const UNSETTLED = CITES;
const ROLES = 16;

/** A link is one number, of a role and a `seq`. */
export const linkTo = (seq: number, role: number) => seq * ROLES + role;
export const targetOf = (link: number) => link >>> 4;
export const roleOf = (link: number) => link & (ROLES - 1);
export const isPartyLink = (link: number) => roleOf(link) < PARTY_ROLES.length;
/** Only a body shows it, so it goes when that does. */
export const isFromBody = (link: number) => isPartyLink(link) || (roleOf(link) >= CORRECTS && roleOf(link) !== HIDDEN);
export const MAX_ROWS = 2 ** 32 / ROLES;

/** Two names may share a tag, so it only narrows which bodies are opened. */
export const tagOf = (name: string) => hash("sha256", name, "buffer").readUInt32BE(0) >>> 4;

/** Besides its id, a step of a request in a scope is found by these. */
export const nameOfToken = (token: string) => `\n${token}`;
export const nameOfRequest = (token: string | null, id: string) => (token === null ? id : `${id}${nameOfToken(token)}`);

/** The kinds of row that bear a tag, unless their body did not open when the row was made. */
export const TAGGED_KINDS = ["erasure", "disclosure", "request"] as const;
export type TaggedKind = (typeof TAGGED_KINDS)[number];
export const isTaggedKind = (kind: RowKind | undefined) => TAGGED_KINDS.some((tagged) => tagged === kind);

interface TaggedBody {
  request_id?: string;
  record?: string;
  scope_token?: string;
  step?: string;
  settles?: number[];
}

export interface Row {
  id: string;
  /** The recording time, in milliseconds. */
  at: number;
  kind: RowKind;
  status?: Status | undefined;
  /** The first 128 bits of the hash of its sealed body. */
  seal?: string | undefined;
  links: number[];
  /** On a party's first entry: the party's id. */
  party?: string | undefined;
  /** Some of its links are in a body that did not open, and so are unknown. */
  isUnread?: boolean | undefined;
}

export const sealOf = (hashOfBody: string) => hashOfBody.slice(0, 32);

/** As much of an entry's body as is known to be the one that it seals. */
export interface KnownBody {
  owner: string;
  body?: object | undefined;
}

export interface Earlier {
  seqOf(id: string): number | undefined;
  partySeq(id: string): number | undefined;
  partySetSeq(id: string): number | undefined;
}

function notInLog(id: string): never {
  throw new RangeError(`An entry links to ${id}, which is not in the log.`);
}

/** `onUnknown` is told of a link to an id that no earlier entry has. */
export function rowOf(
  entry: Entry,
  at: number,
  known: KnownBody | undefined,
  earlier: Earlier,
  onUnknown: (id: string) => void = notInLog,
): Row {
  const kind: RowKind = entry.type === "event" ? entry.action : entry.type;
  const row: Row = { id: entry.id, at, kind, seal: "seal" in entry ? sealOf(entry.seal.body) : undefined, links: [] };
  const link = (seq: number | undefined, role: number) => {
    if (seq !== undefined) row.links.push(linkTo(seq, role));
  };
  const linkAll = (ids: string[] | undefined, role: number) => {
    for (const id of ids ?? []) link(earlier.seqOf(id) ?? onUnknown(id) ?? undefined, role);
  };
  // In a replay, a party that has since been erased or lost is not there, and gets no link.
  const linkParties = (ids: string[] | undefined, role: number) => {
    for (const id of ids ?? []) link(earlier.partySeq(id) ?? earlier.partySetSeq(id), role);
  };
  if (entry.type === "change") linkAll([entry.record], OWNER);
  if (entry.type === "record" || entry.type === "change") {
    row.status = entry.status;
    linkAll(entry.derived_from, PARENT);
    if (entry.supersedes) link(earlier.seqOf(entry.supersedes), SUPERSEDES);
    const body: OutlinedBody = known?.body ?? {};
    const corrected = body.corrects === undefined ? undefined : earlier.seqOf(body.corrects);
    if (corrected !== undefined && corrected < entry.seq) link(corrected, CORRECTS);
    for (const number of outlineNumbers(body, entry.type)) link(number, OUTLINE);
  }
  if (entry.type === "record") {
    const parties = (known?.body as { parties?: PartyLinks } | undefined)?.parties;
    for (const [number, role] of PARTY_ROLES.entries()) linkParties(parties?.[role], number);
    if (isHiddenKind(entry.policy)) {
      link(HIDDEN_KINDS.indexOf(entry.policy), HIDDEN);
      linkAll((known?.body as { cites?: string[] } | undefined)?.cites, CITES);
    }
    row.isUnread = !known?.body;
  } else if (kind === "party_set") {
    // Its members have the role in which a record names it, so this one says nothing.
    linkParties((known?.body as { members: string[] } | undefined)?.members, PARTY_ROLES.indexOf("inherited_subject"));
    row.isUnread = !known?.body;
  } else if (entry.type === "party") {
    const first = known && earlier.partySeq(known.owner);
    if (first !== undefined && first !== entry.seq) link(first, OWNER);
    // One whose owner is unknown passes for a party of its own, so that `panic` reaches it.
    else row.party = known?.owner ?? entry.id;
    row.isUnread = !known;
  } else if (entry.type === "tombstone") {
    linkAll("record" in entry ? [entry.record] : entry.entries, ERASES);
    linkAll([entry.erasure], UNDER_REQUEST);
  } else if (isTaggedKind(kind) && known?.body) {
    const { request_id: requestId, record, scope_token: token, step, settles = [] } = known.body as TaggedBody;
    const name = String(requestId ?? record ?? "");
    link(tagOf(name), NAMES);
    for (const more of token ? [nameOfToken(token), nameOfRequest(token, name)] : []) link(tagOf(more), NAMES);
    for (const seq of step === "open" || step === "held" ? [entry.seq] : settles) link(seq, UNSETTLED);
  } else if (kind === "recovery") {
    for (const [first, last] of (known?.body as RecoveryBody | undefined)?.lost ?? []) {
      row.links.push(linkTo(first, LOST_FROM), linkTo(last, LOST_TO));
    }
    row.isUnread = !known?.body;
  }
  return row;
}
