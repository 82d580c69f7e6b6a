// When key parts were written and master keys rotated, and what has been erased since.

import type { EventAction } from "../../ledger/entry.js";
import type { Reader } from "../reader.js";
import { beganBackup, trackedKeyParts } from "./key-parts.js";

export interface KeyEvent {
  seq: number;
  at: string;
  /** Tombstones, of records and of parties, that came after it. */
  erasedSince: number;
}

export interface KeyHistory {
  /** Every backup that was begun, oldest first. Each may have left a key part. */
  backups: KeyEvent[];
  /** The key parts that were neither seen to be replaced nor declared gone, oldest first. Each is known by its `seq`. */
  keyParts: KeyEvent[];
  rotations: KeyEvent[];
  /** Recoveries that lost something or began a new log. */
  recoveries: KeyEvent[];
  /** The newest key part known to be written whole, or else the first that was begun. */
  lastKeyPart?: KeyEvent & { finished: boolean };
  /** Tombstones since the last rotation, or all of them. A keyring from before one leads to the present master key. */
  erasedSinceRotation: number;
}

function keyEvent(store: Reader, seq: number): KeyEvent {
  const { catalog } = store;
  return {
    seq,
    at: new Date(catalog.timeOf(seq)).toISOString(),
    erasedSince: catalog.erased - catalog.erasedWithin(seq + 1),
  };
}

/** A backup is logged before it is written, so its entry alone does not show that the old key part was replaced. */
export function lastKeyPart(store: Reader): KeyHistory["lastKeyPart"] {
  const marked = store.outside.keyPartMark;
  const seq = marked ?? store.catalog.firstEvent("backup");
  return seq === undefined ? undefined : { ...keyEvent(store, seq), finished: marked !== undefined };
}

export function keyHistory(store: Reader): KeyHistory {
  const eventsOf = (action: EventAction) => store.catalog.events(action).map((seq) => keyEvent(store, seq));
  const rotations = eventsOf("rotation");
  return {
    backups: eventsOf("backup").filter(({ seq }) => beganBackup(store, seq)),
    keyParts: trackedKeyParts(store).map((seq) => keyEvent(store, seq)),
    rotations,
    recoveries: eventsOf("recovery"),
    lastKeyPart: lastKeyPart(store),
    erasedSinceRotation: rotations.at(-1)?.erasedSince ?? store.erased,
  };
}

/** The key parts that hold an erased key, or a keyring from before a rotation. */
export const staleKeyParts = ({ keyParts, rotations }: KeyHistory) =>
  keyParts.filter(({ seq, erasedSince }) => erasedSince > 0 || seq < (rotations.at(-1)?.seq ?? 0));
