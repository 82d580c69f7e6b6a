// What a row keeps of the record's state that its body seals, so that a write finds its place among thousands of versions
// and opens only its neighbours. It is stored as numbers of 28 bits: the marks, and two for each time that they announce.
import { type Policy, STATUSES, type Status } from "../../ledger/entry.js";

/** All that is read of the body of a record, or of a change to one. */
export interface OutlinedBody {
  key?: string;
  agent?: string;
  private?: true;
  valid_from?: string;
  corrects?: string;
  state?: {
    status: Status;
    policy?: Policy;
    valid_to?: string;
    superseded_by?: string;
    invalidated_by?: string;
    vouched?: true;
    as_in?: number;
  };
}

/** The marks are stored, so this list only grows. Their three lowest bits are the status. */
const [HAS_FROM, HAS_TO, BY_AGENT, PRIVATE, VOUCHED, SUCCEEDED, INVALIDATED, PLACED, RETIRED, BACKFILLED] = [
  8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096,
];
const STATUS_BITS = 7;
/** An active record of the owner's, with no key. Most are, so its row goes without an outline. */
const PLAIN = STATUSES.indexOf("active");

/** Times count from long before the year 0. */
const [HALF, EPOCH] = [2 ** 28, 2 ** 50];

interface Lineage {
  /** The `seq` of each, in order and joined, so that two records are quick to compare. */
  parents: string;
  hasChildren: boolean;
}

export interface Outline extends Lineage {
  readonly seq: number;
  status: Status;
  /** In milliseconds. A record with no key has its time of recording here, whatever its date. */
  from: number;
  to: number;
  /** The owner wrote it, or has approved, confirmed or restored it. */
  isOwners: boolean;
  isPrivate: boolean;
  hasSuccessor: boolean;
  hasInvalidator: boolean;
  hasPolicy: boolean;
  isRetired: boolean;
  isBackfill: boolean;
}

const bit = (value: number, isSet: unknown) => (isSet ? value : 0);
const statusIn = (marks: number) => STATUSES[marks & STATUS_BITS] as Status;

function halvesOf(time: string | undefined): number[] {
  if (!time) return [];
  const count = Date.parse(time) + EPOCH;
  return [Math.floor(count / HALF), count % HALF];
}

const timeOf = ([high = 0, low = 0]: number[]) => high * HALF + low - EPOCH;

/** None for a change whose state defers to another's, and which therefore has to be opened. */
export function outlineNumbers(body: OutlinedBody, type: "record" | "change"): number[] {
  const { state } = body;
  if (!state || state.as_in !== undefined) return [];
  const { policy, valid_to } = state;
  const valid_from = body.key === undefined ? undefined : body.valid_from;
  const marks =
    (STATUSES.indexOf(state.status) & STATUS_BITS) |
    bit(HAS_FROM, valid_from) |
    bit(HAS_TO, valid_to) |
    bit(BY_AGENT, body.agent !== undefined) |
    bit(PRIVATE, body.private) |
    bit(VOUCHED, state.vouched) |
    bit(SUCCEEDED, state.superseded_by !== undefined) |
    bit(INVALIDATED, state.invalidated_by !== undefined) |
    bit(PLACED, policy !== undefined) |
    bit(RETIRED, policy === "echo_guard" || policy === "objectless_guard") |
    bit(BACKFILLED, policy === "keyed_backfill");
  return type === "record" && marks === PLAIN ? [] : [marks, ...halvesOf(valid_from), ...halvesOf(valid_to)];
}

/** From the numbers of a record's own row, and those of its newest state. */
export function outlineFrom(seq: number, at: number, own: number[], newest: number[], lineage: Lineage): Outline {
  const [first, last] = [own[0] ?? PLAIN, newest[0] ?? PLAIN];
  const status = statusIn(last);
  const wasApproved = statusIn(first) === "held" && status !== "held" && status !== "rejected";
  return {
    seq,
    status,
    from: first & HAS_FROM ? timeOf(own.slice(1)) : at,
    to: last & HAS_TO ? timeOf(newest.slice(-2)) : Infinity,
    isOwners: (first & BY_AGENT) === 0 || (last & VOUCHED) !== 0 || wasApproved,
    isPrivate: (first & PRIVATE) !== 0,
    hasSuccessor: (last & SUCCEEDED) !== 0,
    hasInvalidator: (last & INVALIDATED) !== 0,
    hasPolicy: (last & PLACED) !== 0,
    isRetired: (last & RETIRED) !== 0,
    isBackfill: (last & BACKFILLED) !== 0,
    parents: lineage.parents,
    hasChildren: lineage.hasChildren,
  };
}
