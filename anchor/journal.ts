/** From least to most revealing. */
export const PUBLISH_MODES = ["checkpoint", "receipts", "ciphertext"] as const;
export type PublishMode = (typeof PUBLISH_MODES)[number];

/** Each state is written down before the step that it names is taken. */
export type TripState =
  /** The bundle is built, and has not left the machine. */
  | "prepared"
  /** It may have left. */
  | "sending"
  /** A gateway has served it back. */
  | "uploaded"
  /** Its memo transaction is signed, and may have been sent. */
  | "submitted"
  | "anchored"
  /** It was anchored, and its bundle has since gone from the destination. */
  | "lost"
  /** It may have left, and will never be anchored. */
  | "abandoned";

const OPEN_STATES: readonly TripState[] = ["prepared", "sending", "uploaded", "submitted"];

/** What a bundle holds. */
export interface Manifest {
  publish: PublishMode;
  createdAt: string;
  /** The size of its checkpoint, and the log's root there, in hex. */
  size: number;
  logRoot: string;
  /** The size that its consistency proof starts from. */
  previousSize: number;
  /** The seq of its first entry, and how many it has. */
  first: number;
  entries: number;
  bundleRoot: string;
  leaves: number;
  /** The length and SHA-256 of its bytes. */
  bytes: number;
  digest: string;
  /** The names of the witnesses whose cosignatures it carries. */
  witnesses: string[];
}

/** How far a bundle has come. */
export interface TripProgress {
  state: TripState;
  /** Its file name, or its Arweave id. */
  location?: string;
  /** The signature of its memo transaction. */
  transaction?: string;
  /** In Unix seconds. */
  blockTime?: number;
}

export const NETWORK_NAMES = ["localnet", "devnet", "mainnet"] as const;

export interface Place {
  /** A folder's real path, or a network's genesis hash: a network that is reset is a new destination. */
  destination: string;
  network: "folder" | (typeof NETWORK_NAMES)[number];
}

/** One bundle's way to one destination. */
export interface Trip extends Place, Manifest, TripProgress {
  id: number;
  /** How many bodies it has. */
  bodies: number;
}

export interface SignedMemo {
  /** The whole transaction, in base64. */
  wire: string;
  lastValidBlockHeight: number;
  /** It cannot land before this slot. */
  slot: number;
}

/** The bytes that an open trip has yet to send. */
export interface Parcel {
  bundle?: Uint8Array;
  dataItem?: Uint8Array;
  memo?: SignedMemo;
}

/** What is known of a destination besides its trips. */
export interface PlaceNote {
  kind: Place["network"] | "tiles" | "witness";
  /** A folder's real path, or the name of a network or a witness. */
  place: string;
  /** It holds at least this many entries. */
  size: number;
  /** How a network is reached. Absent if that was through URLs of the owner's own, which are not kept. */
  urls?: "default" | { rpc: string[]; gateway: string[] };
  /** A recovery could not read it, so it may be ahead of the log. */
  isUnread?: true;
  /** It was seen to hold a signed head, of `size` entries, that the log does not extend. */
  isForked?: true;
  /** The owner has given it up, or declared it new. */
  isReset?: true;
}

/** A write is durable when it resolves, and a forget may come before or after it. A destination has at most one open trip. */
export interface Journal {
  /** Runs `work` while no other run, in any process, is anchoring this store. A run that dies frees the next. */
  exclusively<T>(work: () => Promise<T>): Promise<T>;
  /** Oldest first. */
  trips(destination?: string): Trip[];
  /** The seqs of the entries whose bodies a trip has. */
  bodiesOf(trip: Trip): number[];
  parcelOf(trip: Trip): Parcel;
  /** Opens a trip, unless one of its bodies has been forgotten since it was read. */
  begin(trip: Place & Manifest, bodies: number[], bundle: Uint8Array): Promise<Trip | undefined>;
  /** Notes an anchor that another copy of the store made. */
  adopt(trip: Place & Manifest & TripProgress, bodies: number[]): Promise<void>;
  /** Replaces a trip's progress and parcel, unless it has been withdrawn since it was read. */
  advance(trip: Trip, progress: TripProgress, parcel?: Parcel): Promise<Trip | undefined>;
  /** Ends an open trip: without trace if it never left the machine, else as abandoned. */
  withdraw(trip: Trip): Promise<void>;
  notes(): PlaceNote[];
  /** Replaces the note on that place. */
  note(note: PlaceNote): Promise<void>;
  /** Whether a recovery made this copy, so that the log may have been published to places that it has no note of. */
  wasRecovered(): boolean;
}

/** Thrown when a forget has withdrawn a trip under the run that was carrying it. */
export class Withdrawn extends Error {}

export async function advance(journal: Journal, trip: Trip, progress: TripProgress, parcel?: Parcel): Promise<Trip> {
  const advanced = await journal.advance(trip, progress, parcel);
  if (!advanced) throw new Withdrawn();
  return advanced;
}

export function waitingParcel(journal: Journal, trip: Trip): Parcel & { bundle: Uint8Array } {
  const { bundle, dataItem } = journal.parcelOf(trip);
  if (!bundle) throw new Withdrawn();
  return { bundle, dataItem };
}

/** A forget can come during any wait, even the one for `advance`. So call this last, before a bundle leaves. */
export function checkNotWithdrawn(journal: Journal, trip: Trip): void {
  waitingParcel(journal, trip);
}

export const isOpen = (trip: Trip): boolean => OPEN_STATES.includes(trip.state);
export const revealsMore = (mode: PublishMode, than: PublishMode): boolean =>
  PUBLISH_MODES.indexOf(mode) > PUBLISH_MODES.indexOf(than);
