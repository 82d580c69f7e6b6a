import { setIdOf } from "../../keys/legacy.js";
import { type KeyHistory, keyHistory } from "../store/keys/key-history.js";
import { custodyOf } from "../store/parts.js";
import type { Reader } from "../store/reader.js";

export interface KeyStatus extends KeyHistory {
  /** The keyring's file. */
  keyring: string;
  protected: boolean;
  legacy?: { set: string; threshold: number; shares: number };
  /** The ids of records that a recovery could not bring back, and that have not been forgotten since. */
  lost: string[];
}

export const lostRecords = (store: Reader) => store.catalog.lostRecords().map((seq) => store.catalog.idOf(seq));

export function keyStatus(store: Reader): KeyStatus {
  const {
    files,
    isProtected,
    keyring: { legacy },
  } = custodyOf(store);
  return {
    keyring: files.keyring,
    protected: isProtected,
    legacy: legacy && { set: setIdOf(legacy), threshold: legacy.threshold, shares: legacy.shares.length },
    ...keyHistory(store),
    lost: lostRecords(store),
  };
}
