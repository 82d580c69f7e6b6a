// What could cost the owner the memory, or bring an erasure back, and how to mend it.

import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { FORK_CURE } from "../../anchor/errors.js";
import type { PlaceNote, Trip } from "../../anchor/journal.js";
import { addressOf, isAnchor, isAt, rememberedPlaces } from "../../anchor/places.js";
import { shellWord } from "../../base/wording.js";
import { setIdOf } from "../../keys/legacy.js";
import { type Context, type Reading, read } from "../records/context.js";
import { precautionsOf } from "../records/precautions.js";
import { bothTimes, clockCure, isBehind } from "../store/clock.js";
import { type KeyHistory, keyHistory, staleKeyParts } from "../store/keys/key-history.js";
import {
  besideDatabase,
  couldOutliveKeyringFolder,
  isInKeyringFolder,
  otherKeyrings,
} from "../store/keys/keyring-place.js";
import { custodyOf } from "../store/parts.js";
import type { Reader } from "../store/reader.js";
import { pinState } from "../store/salvage.js";
import { isDamage } from "../store/sqlite/database.js";
import { verifyStore } from "./verify-store.js";

export interface Finding {
  check: string;
  /** A `note` is about something that was never set up, or cannot be mended. It does not fail the diagnosis. */
  level: "ok" | "note" | "warning";
  message: string;
  mend?: string;
}

export interface Diagnosis {
  /** False if there is a warning. */
  ok: boolean;
  findings: Finding[];
}

type Check = (context: Reading) => Omit<Finding, "check">;

const ok = (message: string) => ({ level: "ok", message }) as const;
const note = (message: string, mend: string) => ({ level: "note", message, mend }) as const;
const warning = (message: string, mend: string) => ({ level: "warning", message, mend }) as const;
const counted = (n: number, one: string, many = `${one}s`) => `${n} ${n === 1 ? one : many}`;
const countedEntries = (n: number) => counted(n, "entry", "entries");

const BACK_UP = "Run `memseal backup DIR --keys-to FILE`";

const keyring: Check = ({ store }) => {
  const { path, keyring: keyringPath } = custodyOf(store).files;
  const place = `The keyring is ${keyringPath}`;
  const { original } = custodyOf(store);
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
  const others = otherKeyrings(custodyOf(store).keyring.store, keyringPath);
  if (others.length === 0) return ok(`${place}.`);
  return note(
    `${place}. Other databases of this store, from before or after a recovery, have ${others.join(" and ")}.`,
    "Delete those whose database you no longer need: each opens copies of it.",
  );
};

const protection: Check = ({ store }) =>
  custodyOf(store).isProtected
    ? ok("The keyring is under a passphrase.")
    : warning(
        "The master key lies in the clear, so whoever copies the keyring and the store can read the memory.",
        "Run `memseal protect-keys`.",
      );

const fileModes: Check = ({ store }) => {
  if (process.platform === "win32")
    return note("File permissions are not checked on Windows.", "Keep the store in your own profile.");
  const { path, keyring: keyringPath } = custodyOf(store).files;
  const isOpen = (file: string) => ((statSync(file, { throwIfNoEntry: false })?.mode ?? 0) & 0o077) !== 0;
  const open = [keyringPath, path, `${path}-wal`, `${path}-shm`].filter(isOpen);
  if (open.length === 0) return ok("Only their owner can read the store and its keyring.");
  return warning(
    `Other users have access to ${counted(open.length, "file")} of the store.`,
    `Run \`chmod 600 ${open.map(shellWord).join(" ")}\`.`,
  );
};

const integrity: Check = (context) => {
  const { problems, entries } = verifyStore(context);
  const [first] = problems;
  if (!first) return ok(`The store agrees with its signed log of ${countedEntries(entries)}.`);
  return warning(
    `Verification finds ${counted(problems.length, "problem")}. ${first.message}`,
    "Run `memseal verify` for the list, then `memseal repair` or, if that cannot mend it, `memseal recover`.",
  );
};

const pin: Check = ({ store }) => {
  const { file, isStuck, rollback } = pinState(store);
  if (rollback) return warning(rollback.message, "Put the newer copy back, or accept this one.");
  const unseen = "so an older copy of the whole store would not be noticed";
  if (file === undefined) return note(`The store is opened with no pin, ${unseen}.`, "Leave --no-pin out.");
  if (rollback === undefined)
    return warning("The log is too damaged to be held against its pin.", "Run `memseal verify`.");
  if (isStuck)
    return warning(`The pin ${file} cannot be written, ${unseen}.`, "Name a place that can with --pin FILE.");
  return ok(`The pin ${file} would show an older copy of the store.`);
};

const purge: Check = ({ store }) =>
  store.purgePending
    ? warning(
        "A purge is unfinished, so destroyed keys may still be on disk.",
        "Stop the other program that is reading the store, and run this again.",
      )
    : ok("No destroyed key waits to be purged.");

const clock: Check = ({ store }) => {
  const times = [store.clock(), store.catalog.timeOf(store.size - 1)] as const;
  return isBehind(...times)
    ? warning(bothTimes(...times), clockCure("--allow-clock-behind"))
    : ok("The clock is not behind the log.");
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

const backup: Check = ({ store }) => {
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

const rotation: Check = ({ store }) => {
  const erased = keyHistory(store).erasedSinceRotation;
  if (erased === 0) return ok("Nothing has been erased under the present master key.");
  return warning(
    `An earlier copy of the database, with this keyring, could undo ${counted(erased, "erasure")}.`,
    "Run `memseal rekey --keep-passphrase`, and delete older copies of the keyring.",
  );
};

const legacy: Check = ({ store }) => {
  const set = custodyOf(store).keyring.legacy;
  if (set)
    return ok(
      `Any ${set.threshold} of the ${set.shares.length} shares of set ${setIdOf(set)} stand in for the passphrase.`,
    );
  return note(
    "There are no legacy shares, so nothing replaces a lost passphrase.",
    "Run `memseal legacy split --shares 5 --threshold 3`.",
  );
};

const precautions: Check = ({ store }) => {
  const { length } = precautionsOf(store);
  if (length === 0) return ok("No hold or slash of a recovery waits for review.");
  return warning(
    `A recovery held or slashed ${counted(length, "record or name", "records or names")}, whose later changes it could not read.`,
    "Run `memseal precautions`, place again the holds and slashes that were real, and run it with --release.",
  );
};

const lost: Check = ({ store }) => {
  const { length } = store.catalog.lostRecords();
  if (length === 0) return ok("No record is lost.");
  return note(
    `A recovery could not bring back ${counted(length, "record")}.`,
    "Recover again with newer parts, or forget the ids that `memseal key-status` lists.",
  );
};

const switches: Check = ({ settings }) => {
  const weakened = [
    settings.keepSecrets && "keepSecrets (--keep-secrets)",
    settings.echoGuard === false && "echoGuard: false",
  ].filter(Boolean);
  if (weakened.length === 0) return ok("No switch weakens the guard in this process.");
  return warning(`The guard is weakened by ${weakened.join(" and ")}.`, "Leave it out, or use --strict.");
};

type Trouble = Required<Pick<Finding, "message" | "mend">>;

function commandFor({ kind, place }: PlaceNote): string {
  if (kind === "witness") return "`memseal l3 --witness KEY@URL`";
  if (kind === "tiles") return `\`memseal l3 tiles ${place}\``;
  return `\`memseal l3 ${kind === "folder" ? "--to" : "--network"} ${place}\``;
}

function filesOf({ kind }: PlaceNote, anchors: Trip[]): string[] {
  if (kind === "tiles") return ["checkpoint"];
  return kind === "folder" ? anchors.flatMap(({ location }) => location ?? []) : [];
}

function troubleAt(store: Reader, note: PlaceNote, anchors: Trip[]): Trouble | undefined {
  const { place, size, isUnread } = note;
  const files = filesOf(note, anchors);
  const missing = files.filter((name) => !existsSync(join(place, name))).length;
  const behind = note.kind === "witness" ? 0 : store.size - size;
  const faults = [
    isUnread && "has not been read since the store was recovered",
    missing > 0 && (missing === files.length ? "is missing or empty" : `has lost ${missing} of its bundles`),
    behind > 0 && `lacks the newest ${countedEntries(behind)}, which could be rolled back with no trace there`,
  ].filter(Boolean);
  if (faults.length === 0) return undefined;
  const mend = `Run ${commandFor(note)} or, if it is gone for good, \`memseal l3 reset ${place}\`.`;
  return { message: `${place} ${faults.join(", and ")}.`, mend };
}

const anchors: Check = ({ store }) => {
  const journal = store.outside.journal;
  const [places, trips] = [rememberedPlaces(journal), journal.trips().filter(isAnchor)];
  const fork = places.find(({ isForked }) => isForked);
  if (fork) {
    return warning(
      `${fork.place} holds a history that this log does not extend, so nothing can be published.`,
      FORK_CURE,
    );
  }
  const anchorsAt = (note: PlaceNote) => trips.filter((trip) => isAt(note)(addressOf(trip)));
  const troubles = places.flatMap((note) => troubleAt(store, note, anchorsAt(note)) ?? []);
  if (troubles.length > 0) {
    const all = (part: keyof Trouble) => troubles.map((trouble) => trouble[part]).join(" ");
    return warning(all("message"), all("mend"));
  }
  if (places.every(({ kind }) => kind === "tiles" || kind === "witness")) {
    const message = `The log's ${countedEntries(store.size)} ${store.size === 1 ? "is" : "are"} unanchored, so a rollback would leave no outside trace.`;
    return note(message, "Run `memseal l3`, with --to DIR or --network.");
  }
  const lastBackup = store.catalog.events("backup").at(-1) ?? Infinity;
  const unnamed = places.filter((note) => (anchorsAt(note)[0]?.size ?? 0) > lastBackup).map(({ place }) => place);
  if (unnamed.length === 0) return ok("Every entry is anchored.");
  const gap = `The last backup does not name ${unnamed.join(" or ")}, so a recovery would not look there.`;
  return note(`Every entry is anchored. ${gap}`, "Back up again.");
};

const CHECKS = {
  keyring,
  protection,
  file_modes: fileModes,
  integrity,
  pin,
  purge,
  clock,
  backup,
  rotation,
  legacy,
  anchors,
  lost,
  precautions,
  switches,
};

export function diagnose(context: Context): Diagnosis {
  const findings = Object.entries(CHECKS).map(([check, run]): Finding => {
    try {
      return { check, ...read(context, run, "anything") };
    } catch (error) {
      if (!isDamage(error)) throw error;
      return { check, ...warning("This could not be checked, because the store is damaged.", "Run `memseal verify`.") };
    }
  });
  return { ok: findings.every(({ level }) => level !== "warning"), findings };
}
