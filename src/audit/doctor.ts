// What could cost the owner the memory, or bring an erasure back, and how to mend it.

import { statSync } from "node:fs";
import { shellWord } from "../../base/wording.js";
import { type Context, read } from "../records/context.js";
import { precautionsOf } from "../records/precautions.js";
import { bothTimes, clockCure, isBehind } from "../store/clock.js";
import { custodyOf } from "../store/parts.js";
import { pinState } from "../store/salvage.js";
import { isDamage } from "../store/sqlite/database.js";
import { anchors } from "./anchor-finding.js";
import { credential } from "./credential-finding.js";
import { type Check, counted, countedEntries, type Finding, note, ok, warning } from "./finding.js";
import { backup, keyring, legacy, protection, rotation } from "./key-findings.js";
import { requests } from "./request-finding.js";
import { successor } from "./successor-finding.js";
import { verifyStore } from "./verify-store.js";

export interface Diagnosis {
  /** False if there is a warning. */
  ok: boolean;
  findings: Finding[];
}

const fileModes: Check = ({ store }) => {
  if (process.platform === "win32")
    return note("File permissions are not checked on Windows.", "Keep the store in your own profile.");
  const { path, keyring: keyringPath } = custodyOf(store).files;
  const isOpen = (file: string) => ((statSync(file, { throwIfNoEntry: false })?.mode ?? 0) & 0o077) !== 0;
  const open = [...new Set([keyringPath, path, `${path}-wal`, `${path}-shm`])].filter(isOpen);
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
  credential,
  successor,
  lost,
  precautions,
  requests,
  switches,
};

/** `isVerified` leaves out the replay, for a caller who has just made it. */
export function diagnose(context: Context, { isVerified = false } = {}): Diagnosis {
  const checks = Object.entries(CHECKS).filter(([, check]) => !(isVerified && check === integrity));
  const findings = checks.map(([check, run]): Finding => {
    try {
      return { check, ...read(context, run, "anything") };
    } catch (error) {
      if (!isDamage(error)) throw error;
      return { check, ...warning("This could not be checked, because the store is damaged.", "Run `memseal verify`.") };
    }
  });
  return { ok: findings.every(({ level }) => level !== "warning"), findings };
}
