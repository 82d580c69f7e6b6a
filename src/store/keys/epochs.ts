// Which keys a provider holds for this store, by the log's `epoch` events. While one lives, it opens every copy of the
// database that was made under it.

import { randomBytes } from "node:crypto";
import type { EpochKey } from "../../../keys/providers/provider.js";
import type { Body } from "../bodies.js";
import type { StoreCache } from "../caches.js";
import type { Reader } from "../reader.js";
import type { Writer } from "../writer.js";
import type { Identity } from "./identity.js";

/** The parts of one event take effect in this order. Times are the provider's, in milliseconds. */
export interface EpochChange {
  /** The store is a copy, and the epochs so far are its original's. */
  afresh?: true;
  /** The provider has these, and this log did not make them. */
  found?: string[];
  /** From now on this database may destroy the epochs of these families. */
  owns?: { families: string[]; identity: Identity };
  /** Logged before the provider is asked, so that no kill leaves a key that the log does not know. */
  planned?: string;
  /** The keyring is under this one, or under none. */
  in_use?: EpochKey | null;
  /** All others are retired from this time on, unless they were already. */
  now?: number;
  keep_days?: number;
  /** The provider has been, or is about to be, asked to destroy these, which should be gone by then. */
  doomed?: Record<string, number>;
  destroyed?: string[];
}

export interface KnownEpoch extends EpochKey {
  /** It opens what was erased after this `seq`. */
  from: number;
  retiredAt?: number | undefined;
  goneBy?: number | undefined;
  /** The `seq` of the event that saw it gone. */
  destroyed?: number;
  /** Another copy of the database made it, and may be using it. */
  isForeign?: boolean;
}

const randomHalf = () => randomBytes(8).toString("hex");

/** The epochs of one stay with one provider share the first half of their ids. */
export const familyOf = (id: string) => id.slice(0, 16);
export const newEpochId = (family = randomHalf()) => `${family}-${randomHalf()}`;

/** The keyring is under the first epoch of a family, which this database has made. */
export const firstEpoch = ({ id, ref }: EpochKey, identity: Identity): EpochChange => ({
  owns: { families: [familyOf(id)], identity },
  in_use: { id, ref },
});

export const logEpochs = (store: Writer, change: EpochChange) => void store.appendEvent("epoch", change);

class KeptEpochs implements StoreCache {
  epochs: Epochs | undefined;

  rewound(size: number): void {
    if (this.epochs && this.epochs.last >= size) this.epochs = undefined;
  }

  erased(): void {}
}

const keptEpochs = () => new KeptEpochs();

export class Epochs {
  keepDays: number | undefined;
  /** False if an event is damaged, and the transaction passes over that. Any epoch may then be living, or needed. */
  isWhole = true;
  readonly owners = new Map<string, Identity>();
  private readonly byId = new Map<string, KnownEpoch>();
  private uses: { seq: number; id: string | undefined }[] = [];
  /** The first event that a recovery lost since the last change of epoch that is known. */
  private firstLost: number | undefined;
  /** The last event that was read. */
  last = 0;

  private constructor() {}

  /** Each event is read once in a process, so what this gives moves on with later calls. */
  static of(store: Reader): Epochs {
    const kept = store.cached(keptEpochs);
    const epochs = kept.epochs ?? new Epochs();
    // Given up meanwhile, so that damage is met again by the next to ask.
    kept.epochs = undefined;
    for (const seq of store.catalog.events("epoch", epochs.last + 1)) epochs.read(store, seq);
    if (epochs.isWhole) kept.epochs = epochs;
    return epochs;
  }

  get all(): KnownEpoch[] {
    return [...this.byId.values()];
  }

  get living(): KnownEpoch[] {
    return this.all.filter(({ destroyed }) => destroyed === undefined);
  }

  has(id: string): boolean {
    return this.byId.has(id);
  }

  /** The id of the epoch that the keyring was under at an entry. */
  inUseAt(seq: number): string | undefined {
    return this.uses.findLast((use) => use.seq <= seq)?.id;
  }

  /** Whether the keyring lay in a file at any time before an entry. A store that is born in a provider says so in entry 1. */
  hadKeyringFile(before: number): boolean {
    return this.inUseAt(1) === undefined || this.uses.some(({ seq, id }) => seq < before && id === undefined);
  }

  private read(store: Reader, seq: number): void {
    this.last = seq;
    // A recovery may have lost it. The provider's list then shows what it would have said.
    const event = store.bodies.open<EpochChange & Body>(seq)?.body;
    if (event) this.take(seq, event);
    else if (store.catalog.isLost(seq)) this.firstLost ??= seq;
    else this.isWhole = false;
  }

  private take(seq: number, event: EpochChange): void {
    const { byId, owners } = this;
    if (event.afresh) {
      byId.clear();
      owners.clear();
      this.uses = [];
    }
    for (const id of event.found ?? []) byId.set(id, { id, from: 0, isForeign: true });
    if (event.owns) this.own(event.owns);
    if (event.planned) byId.set(event.planned, { id: event.planned, from: seq });
    if (event.in_use !== undefined) this.use(seq, event.in_use, event.owns ? seq : 0);
    if (event.now !== undefined) this.retireAllBut(this.inUseAt(seq), event.now);
    this.keepDays = event.keep_days ?? this.keepDays;
    for (const [id, goneBy] of Object.entries(event.doomed ?? {})) this.update(id, { goneBy });
    for (const id of event.destroyed ?? []) this.update(id, { destroyed: seq });
  }

  private own({ families, identity }: NonNullable<EpochChange["owns"]>): void {
    for (const family of families) this.owners.set(family, identity);
    for (const epoch of this.byId.values()) if (families.includes(familyOf(epoch.id))) epoch.isForeign = false;
  }

  /** `from` is for an epoch that is new to the log. One that only a recovery's key part names may be of any age. */
  private use(seq: number, key: EpochKey | null, from: number): void {
    const isFromKeyPart = key !== null && from === 0 && !this.byId.has(key.id);
    // The key part was written before the recovery names its epoch, which a lost event began.
    this.uses.push({ seq: isFromKeyPart ? (this.firstLost ?? seq) : seq, id: key?.id });
    this.firstLost = undefined;
    if (key) this.byId.set(key.id, { id: key.id, ref: key.ref, from: this.byId.get(key.id)?.from ?? from });
  }

  private retireAllBut(id: string | undefined, now: number): void {
    for (const epoch of this.byId.values()) if (epoch.id !== id && !epoch.isForeign) epoch.retiredAt ??= now;
  }

  private update(id: string, changes: Partial<KnownEpoch>): void {
    const epoch = this.byId.get(id);
    if (epoch) Object.assign(epoch, changes);
  }
}
