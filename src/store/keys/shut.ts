// Which erasures have shut the earlier copies of the database, and what the others wait for.
import { attempt } from "../../../base/attempt.js";
import { readKeyring } from "../../../keys/keyring-file.js";
import type { FormerKeyring } from "../outside/journal.js";
import { partsOf } from "../parts.js";
import type { Reader } from "../reader.js";
import type { Custody } from "./custody.js";
import { Epochs } from "./epochs.js";
import { besideDatabase, isSamePlace, keyringsOf } from "./keyring-place.js";
import { isInDatabase, readStoredKeyring } from "./stored-keyring.js";

const DAY_MS = 86_400_000;

/**
 * Why an erasure is not yet purged: another process is reading, the keyring could not be replaced, a key provider
 * still has a key that opens earlier copies, release 1 made it and the master key has not changed since, or a store that
 * this one succeeded still has its keyring.
 */
export type PurgeWait = "reader" | "keyring" | "shred" | "rotation" | "removal";

export interface Shutting {
  /** No key in the keyring or a provider opens, in any copy, what the requests before this `seq` erased. */
  before: number;
  /** What the later ones wait for. `rotation` is for those of release 1, and `removal` is of `leftKeyring`. */
  waitsFor: "keyring" | "shred" | "rotation" | "removal";
  /** A keyring file that still lies where this store kept or would keep one, although it is under a provider, or a former store's. */
  leftKeyring?: string | undefined;
  /** Whether a keyring file, which no provider can destroy, was in use at any time before a request. */
  hadKeyringFile(request: number): boolean;
  /** The time at which the last epoch that could open a request was seen destroyed. Undefined if none outlived it. */
  shreddedAt(request: number): number | undefined;
  /** The time of the entry with which the master key moved on from a request: its own, unless release 1 logged it. */
  movedOnAt(request: number): number | undefined;
  /** The first time at which a shred can destroy every epoch that opens a request. Undefined if no term is known. */
  shredDueAt(request: number): number | undefined;
}

/** A move to or from a provider that is cut short leaves one, and it opens the copies of its time. */
function keyringLeftBy({ files, keyring }: Custody): string | undefined {
  const beside = besideDatabase(files.path);
  return [beside, ...keyringsOf(keyring.store)].find((file) => {
    const stored = attempt(() => readKeyring(file));
    const isForThis = stored?.database ? isSamePlace(stored.database.path, files.path) : file === beside;
    return isForThis && stored?.store === keyring.store;
  });
}

/** The oldest that is still there. With it, the store that was succeeded opens all that is erased here. */
export function formerKeyring({ catalog, outside }: Reader): FormerKeyring | undefined {
  if (catalog.lastEvent("succession") === undefined) return undefined;
  return outside.journal.formerKeyrings().find(({ file, store }) => attempt(() => readKeyring(file))?.store === store);
}

function shutByKeyring(store: Reader): { before: number; isBehind: boolean; left?: string | undefined } {
  const { sql, custody } = partsOf(store);
  if (isInDatabase(custody.files)) {
    const left = keyringLeftBy(custody);
    return { before: left === undefined ? Infinity : 0, isBehind: false, left };
  }
  const stored = attempt(() => readStoredKeyring(sql, custody.files));
  const rotation = store.catalog.lastEvent("rotation") ?? 0;
  if (!stored || stored.previous) return { before: stored?.since ?? 0, isBehind: true };
  return { before: Math.max(stored.since, rotation), isBehind: stored.since < custody.keyring.since };
}

export function shuttingOf(store: Reader): Shutting {
  const keyring = shutByKeyring(store);
  const epochs = Epochs.of(store);
  const byEpochs = epochs.isWhole ? Math.min(...epochs.living.map(({ from }) => from)) : 0;
  const former = attempt(() => formerKeyring(store));
  const leftKeyring = keyring.left ?? former?.file;
  const before = Math.min(keyring.before, byEpochs, former?.size ?? Infinity);
  function shreddedAt(request: number): number | undefined {
    const last = Math.max(...epochs.all.filter(({ from }) => from < request).map(({ destroyed = 0 }) => destroyed));
    return request < before && last > request ? store.catalog.timeOf(last) : undefined;
  }
  function movedOnAt(request: number): number | undefined {
    const { catalog, outside } = store;
    // Not the head's `steps_from`, which nothing vouches for.
    const firstStep = outside.journal.upgradedAt();
    if (request >= firstStep) return catalog.timeOf(request);
    const moves = [catalog.firstEvent("rotation", request), catalog.firstEvent("erasure", firstStep)];
    const first = Math.min(...moves.map((seq) => seq ?? Infinity));
    return first < Infinity ? catalog.timeOf(first) : undefined;
  }
  function shredDueAt(request: number): number | undefined {
    const { keepDays, living } = epochs;
    const opening = living.filter(({ from }) => from < request);
    if (keepDays === undefined || opening.length === 0) return undefined;
    return Math.max(...opening.map(({ goneBy, retiredAt = store.now() }) => goneBy ?? retiredAt + keepDays * DAY_MS));
  }
  function waitsFor(): Shutting["waitsFor"] {
    if (leftKeyring !== undefined) return "removal";
    if (keyring.isBehind) return "keyring";
    return byEpochs < Infinity ? "shred" : "rotation";
  }
  const hadKeyringFile = (request: number) => epochs.hadKeyringFile(request);
  return { before, waitsFor: waitsFor(), leftKeyring, hadKeyringFile, shreddedAt, movedOnAt, shredDueAt };
}

/** How many tombstones an earlier copy could still undo. */
export const erasedUnshut = ({ catalog, size }: Reader, { before }: Shutting) =>
  catalog.erased - catalog.erasedWithin(catalog.firstEvent("erasure", before) ?? size);
