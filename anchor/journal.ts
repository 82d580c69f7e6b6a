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
  /** What it has cost so far. A step that names neither leaves both as they were. The fees include those of memos that
   * failed, and are null if the node did not state one. The price is on the upload's receipt. */
  lamports?: number | null;
  winc?: string;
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
  /** A run with an anchoring credential noted it, and the owner has only its word. */
  byCredential?: true;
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

/** Absent is the default. Null was given and is not kept, so that nothing falls back to the default. */
export interface NetworkSettings {
  rpc?: string | null;
  upload?: string | null;
  payment?: string | null;
  gateway?: (string | null)[];
  wallet?: string | null;
  uploadWallet?: string | null;
  waitSeconds?: number;
}

/** What a folder or a network was last given. */
export interface PlaceSettings extends NetworkSettings {
  publish: PublishMode;
  maxBundleBytes?: number;
  /** By name. Each has a note of its own. */
  witnesses: string[];
}

/** What is known of a destination besides its trips. */
export interface PlaceNote {
  kind: Place["network"] | "tiles" | "witness" | "tsa";
  /** A folder's real path, or the name of a network, a witness or a time-stamping authority. */
  place: string;
  /** It holds at least this many entries. */
  size: number;
  /** How a network is reached. Absent if that was through URLs of the owner's own, which are not kept. */
  urls?: "default" | { rpc: string[]; gateway: string[] };
  settings?: PlaceSettings;
  /** A witness's verifier key, and its URL unless that may hold a secret. */
  witness?: { key: string; url: string | null };
  /** An authority's URL, unless that may hold a secret. */
  url?: string | null;
  /** A recovery could not read it, so it may be ahead of the log. */
  isUnread?: true;
  /** It was seen to hold a signed head, of `size` entries, that the log does not extend. */
  isForked?: true;
  /** The owner has given it up, or declared it new. */
  isReset?: true;
}

/** An RFC 3161 token over the checkpoint of `size` entries, whose root is `logRoot`. */
export interface Timestamp {
  size: number;
  logRoot: string;
  /** In Unix seconds, with its accuracy added. */
  time: number;
  /** The name in its signer's certificate, and that certificate's SHA-256. */
  authority: string;
  signer: string;
  /** The whole reply, in base64. */
  token: string;
  /** A run with an anchoring credential noted it, and the owner has only its word. */
  byCredential?: true;
}

/** A succession statement that is to be published, and the folders of the log that it ends. */
export interface Announcement {
  statement: string;
  folders: string[];
}

/** The store that has taken this one's place. */
export interface Retirement {
  path: string;
  verifierKey: string;
  /** Unset while that store is being built. */
  isDone?: true;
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
  /** Replaces the note on that place. `isNamed` if its settings were given to this run, and not remembered. */
  note(note: PlaceNote, isNamed?: boolean): Promise<void>;
  /** Each is over a head of this log. */
  timestamps(): Timestamp[];
  /** Only the owner's run gives `inPlaceOf`: the job's tokens that it has opened. */
  keepTimestamps(timestamps: Timestamp[], inPlaceOf?: Timestamp[]): Promise<void>;
  /** Whether a recovery made this copy, so that the log may have been published to places that it has no note of. */
  wasRecovered(): boolean;
  /** Oldest first. */
  announcements(): Announcement[];
  retirement(): Retirement | undefined;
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
export const leastOf = (mode: PublishMode, other: PublishMode): PublishMode =>
  revealsMore(mode, other) ? other : mode;

/** It says only that the log was still at this size. */
export const isHeartbeat = ({ size, previousSize, entries, leaves }: Manifest): boolean =>
  previousSize === size && entries === 0 && leaves === 0;
