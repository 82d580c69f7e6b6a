import { setIdOf } from "../../keys/legacy.js";
import { isoTime } from "../ledger/entry.js";
import { Epochs } from "../store/keys/epochs.js";
import { type KeyHistory, keyHistory } from "../store/keys/key-history.js";
import { erasedUnshut, shuttingOf } from "../store/keys/shut.js";
import { custodyOf } from "../store/parts.js";
import type { Reader } from "../store/reader.js";

export interface KeyStatus extends KeyHistory {
  /** The keyring's file, which under a key provider is the database. */
  keyring: string;
  protected: boolean;
  /** Tombstones that an earlier copy of the database could undo, with a key that the keyring or a provider still has. */
  erasedUnshut: number;
  /** The keys that a provider still has. `keepDays` is what `shred` was told. */
  provider?: { keepDays?: number; epochs: { id: string; inUse: boolean; retiredAt?: string }[] };
  legacy?: { set: string; threshold: number; shares: number };
  /** The ids of records that a recovery could not bring back, and that have not been forgotten since. */
  lost: string[];
}

export const lostRecords = (store: Reader) => store.catalog.lostRecords().map((seq) => store.catalog.idOf(seq));

export function keyStatus(store: Reader): KeyStatus {
  const {
    files,
    isProtected,
    keyring: { legacy, lock },
  } = custodyOf(store);
  const { living, keepDays } = Epochs.of(store);
  const epochs = living.map(({ id, retiredAt }) => ({
    id,
    inUse: id === lock?.epoch?.id,
    ...(retiredAt !== undefined && { retiredAt: isoTime(retiredAt) }),
  }));
  return {
    erasedUnshut: erasedUnshut(store, shuttingOf(store)),
    provider: epochs.length > 0 ? { keepDays, epochs } : undefined,
    keyring: files.keyring,
    protected: isProtected,
    legacy: legacy && { set: setIdOf(legacy), threshold: legacy.threshold, shares: legacy.shares.length },
    ...keyHistory(store),
    lost: lostRecords(store),
  };
}
