// What `doctor` finds of the keyring, its backups and its shares.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { setIdOf } from "../../keys/legacy.js";
import { DAY_MS } from "../search/document.js";
import { Epochs } from "../store/keys/epochs.js";
import { type KeyHistory, keyHistory, staleKeyParts } from "../store/keys/key-history.js";
import {
  besideDatabase,
  couldOutliveKeyringFolder,
  isInKeyringFolder,
  liesIn,
  otherKeyrings,
} from "../store/keys/keyring-place.js";
import { erasedUnshut, type Shutting, shuttingOf } from "../store/keys/shut.js";
import { custodyOf } from "../store/parts.js";
import type { Reader } from "../store/reader.js";
import { type Check, counted, countedEntries, note, ok, warning } from "./finding.js";

/** A nightly job, and a provider that takes a week to delete. */
const DAYS_OF_GRACE = 10;
const BACK_UP = "Run `memseal backup DIR --keys-to FILE`";

export const keyring: Check = ({ store }) => {
  const { path, keyring: keyringPath } = custodyOf(store).files;
  const { original, provider } = custodyOf(store);
  const place = provider ? "The keyring is in the database" : `The keyring is ${keyringPath}`;
  if (original !== undefined) {
    return warning(
      `${place}. It belongs to ${original}, so this store can only be read.`,
      "Run this again with `--adopt moved` if the store was moved, or with `--adopt copy`.",
    );
  }
  if (isInKeyringFolder(keyringPath) && couldOutliveKeyringFolder(path)) {
    return warning(
      `${place}, on another device than the store, which may outlive it.`,
      `Run \`memseal protect-keys\`, and then move the keyring to ${besideDatabase(path)}.`,
    );
  }
  if (provider && existsSync(besideDatabase(path))) {
    return warning(
      `${place}, and ${besideDatabase(path)} is left beside it.`,
      "Delete that, which no `shred` can shut.",
    );
  }
  const others = otherKeyrings(custodyOf(store).keyring.store, keyringPath);
  if (others.length === 0) return ok(`${place}.`);
  return note(
    `${place}. Other databases of this store, from before or after a recovery, have ${others.join(" and ")}.`,
    "Delete those whose database you no longer need: each opens copies of it.",
  );
};

export const protection: Check = ({ store }) => {
  const { isProtected, provider, files } = custodyOf(store);
  if (provider?.folder !== undefined && liesIn(dirname(files.path), join(provider.folder, "epoch.key"))) {
    return warning(
      `The key provider's folder ${provider.folder} is the store's or lies in it, so a copy of that takes the keys along.`,
      "Move it to a place that is not backed up with the store.",
    );
  }
  if (isProtected) return ok(`The keyring is under a ${provider ? "key provider" : "passphrase"}.`);
  return warning(
    "The master key lies in the clear, so whoever copies the keyring and the store can read the memory.",
    "Run `memseal protect-keys`.",
  );
};

/** Undefined unless some key part holds what the store has let go of. */
export function staleKeyPartWarning(history: KeyHistory) {
  const stale = staleKeyParts(history);
  const [oldest] = stale;
  if (!oldest) return undefined;
  const holds =
    oldest.erasedSince > 0
      ? `could undo ${counted(oldest.erasedSince, "erasure")} made since`
      : "has the keyring from before a rotation, with the passphrase and shares of that time";
  const others = stale.length > 1 ? ` ${counted(stale.length - 1, "later one is", "later ones are")} stale too.` : "";
  const numbers = stale.map(({ seq }) => seq).join(" ");
  return warning(
    `Key part ${oldest.seq}, of ${oldest.at.slice(0, 10)}, ${holds}.${others}`,
    `${BACK_UP} over each, with its disk plugged in, and delete any copies. For those that no longer exist, run \`memseal key-part-gone ${numbers}\`.`,
  );
}

export const backup: Check = ({ store }) => {
  const history = keyHistory(store);
  const { lastKeyPart, keyParts, backups, recoveries } = history;
  const newest = keyParts.at(-1);
  if (!lastKeyPart) return note("No backup has been made.", `${BACK_UP}.`);
  if (!newest) return note("Every key part was declared gone, so no backup can be recovered.", `${BACK_UP}.`);
  const stale = staleKeyPartWarning(history);
  if (stale) return stale;
  const isLater = (events: { seq: number }[], from: number) => (events.at(-1)?.seq ?? -1) >= from;
  if (isLater(recoveries, lastKeyPart.seq))
    return warning("The store has not been backed up since it was recovered.", `${BACK_UP}.`);
  if (!lastKeyPart.finished || isLater(backups, lastKeyPart.seq + 1))
    return warning("The last backup did not finish.", `${BACK_UP}.`);
  const later = countedEntries(store.size - 1 - newest.seq);
  return ok(`No key part holds an erased key. ${later} came after the backup of ${newest.at.slice(0, 10)}.`);
};

const SHUTTING_CURES = {
  keyring: "Let memseal write to the keyring's folder, and run this again.",
  shred: "Run `memseal shred`, regularly. It says what it has to keep, and until when.",
  rotation: "Run `memseal rekey --keep-passphrase`, and delete older copies of the keyring.",
};

export const rotation: Check = ({ store }) => {
  const shutting = shuttingOf(store);
  if (shutting.waitsFor === "removal") {
    return warning(
      "A keyring file that the store no longer uses opens earlier copies of it.",
      `Delete ${shutting.leftKeyring}.`,
    );
  }
  const erased = erasedUnshut(store, shutting);
  if (erased > 0) {
    const key = shutting.waitsFor === "shred" ? "a key that the provider still has" : "this keyring";
    const message = `An earlier copy of the database, with ${key}, could undo ${counted(erased, "erasure")}.`;
    return (isAwaitingItsDays(store, shutting) ? note : warning)(message, SHUTTING_CURES[shutting.waitsFor]);
  }
  const shut = "No key in use opens what was erased, in any earlier copy of the database.";
  if (custodyOf(store).provider || store.erased === 0) return ok(shut);
  return ok(`${shut} An older copy of the keyring still does, so keep none.`);
};

/** Under a provider some erasures always wait. That is a fault only once `shred` is overdue, or has never run. */
function isAwaitingItsDays(store: Reader, { before, waitsFor }: Shutting): boolean {
  const { keepDays } = Epochs.of(store);
  const oldest = store.catalog.firstEvent("erasure", before);
  if (waitsFor !== "shred" || keepDays === undefined || oldest === undefined) return false;
  return store.clock() < store.catalog.timeOf(oldest) + (keepDays + DAYS_OF_GRACE) * DAY_MS;
}

export const legacy: Check = ({ store }) => {
  const set = custodyOf(store).keyring.legacy;
  if (custodyOf(store).provider)
    return ok("Whoever may use the key provider opens the store. Shares do not without it.");
  if (set)
    return ok(
      `Any ${set.threshold} of the ${set.shares.length} shares of set ${setIdOf(set)} stand in for the passphrase.`,
    );
  return note(
    "There are no legacy shares, so nothing replaces a lost passphrase.",
    "Run `memseal legacy split --shares 5 --threshold 3`.",
  );
};
