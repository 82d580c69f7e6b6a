// Makes a store from a backup.

import { existsSync } from "node:fs";
import * as z from "zod";
import type { AnchorPlace } from "../../anchor/read-back/fetch-log.js";
import { attempt } from "../../base/attempt.js";
import { badInput, MemsealError } from "../../base/error.js";
import { shortText } from "../../base/fields.js";
import { parse, refuseUnknown } from "../../base/parse.js";
import { expandPath } from "../../base/paths.js";
import { GivenPassphrase } from "../../keys/given-passphrase.js";
import { type Keyring, newKeyring, unlockKeyring } from "../../keys/keyring.js";
import { readKeyring } from "../../keys/keyring-file.js";
import { type GivenShare, setIdOf, unlockWithShares } from "../../keys/legacy.js";
import { withEpochs } from "../../keys/providers/given-provider.js";
import type { EpochKey } from "../../keys/providers/provider.js";
import { randomId } from "../../keys/random.js";
import { secretOf } from "../../keys/secret.js";
import type { SuccessorKey } from "../../keys/successor-key.js";
import { verifyStore } from "../audit/verify-store.js";
import type { TreeHead } from "../ledger/checkpoint.js";
import { contextOver } from "../memory/context.js";
import { checkedClock, type OpenOptions } from "../memory/open.js";
import { commit } from "../records/context.js";
import { type Precaution, precautionsOf } from "../records/precautions.js";
import { type HeldKeyPart, isReplaced, readKeyPart, withKeyPart } from "../store/backup/key-part.js";
import { blindSpotsOf, checkChoices, citedHead, reachOf, type Sources, whyNewLog } from "../store/backup/plan.js";
import { rebuildJournal } from "../store/backup/rebuild-journal.js";
import { type Restored, restore } from "../store/backup/restore.js";
import { checkVacant, namelessStage, staged } from "../store/backup/staging.js";
import { logLate } from "../store/keys/key-parts.js";
import {
  besideDatabase,
  isSamePlace,
  keyringsOf,
  type NamedFiles,
  newKeyringFile,
  requireKeyringFolder,
} from "../store/keys/keyring-place.js";
import { custodyOf } from "../store/parts.js";
import { Pin, pinOption, pinsOf } from "../store/pin.js";
import type { Reader } from "../store/reader.js";
import { chosenLock, filesInput, filesOf, HEIR_OPTIONS, type NewPassphrase } from "./combine.js";
import { noteEpoch, settleRecovery } from "./recovered.js";
import { findSources, pastForks } from "./recovery-sources.js";
import type { PassphraseOptions } from "./rekey.js";
import { lostRecords } from "./status.js";
import { afterSuccession, foldersOf, logSuccession, type Succession, successorKeyAt, wordOf } from "./successor.js";

export interface RecoverOptions
  extends Pick<OpenOptions, "path" | "keyring" | "clock" | "passphrase" | "keyProvider" | "pin">,
    PassphraseOptions {
  /** A data part, a folder of them, of which the newest is taken, a copy of the database, or a folder of anchors. */
  data?: string;
  /** The key part. */
  keys: string;
  /** Where the store's anchors are, besides the places that the backup names. They bring the log up to date, and can stand in for `data`. */
  anchors?: AnchorPlace;
  /** Begin a log under new signing keys, which cites the old one. */
  asNew?: boolean;
  /** With `asNew`, the file of the old log's successor key. The new log then vouches only for what the backup holds. */
  successorKey?: string;
  /** With `asNew`, read no anchor, since a thief may have added to them. What was erased after the backup comes back. */
  withoutAnchors?: boolean;
  /** Go on although anchors cannot be read, or they or a pin show that the log went further. What was erased since may come back. */
  acceptOlder?: boolean;
  /** They open the key part in place of its passphrase, and need `newPassphrase`. */
  shares?: GivenShare[];
  newPassphrase?: NewPassphrase;
}

export interface Recovery {
  path: string;
  /** The new keyring's file, which under a key provider is the database. */
  keyring: string;
  verifierKey: string;
  asNew: boolean;
  /** How a new log follows the old one. */
  succession?: Succession;
  protected: boolean;
  /** The data part that was read. */
  data?: string;
  /** Entries of the old log that came back, and how many of them came from anchors alone. */
  entries: number;
  fromAnchors: number;
  /** Records that can be read, of any status. */
  records: number;
  /** The ids of records that were in the data, and were erased before the key part was written. */
  forgotten: string[];
  /** The ids of records whose key or ciphertext is in none of the sources. They have no tombstone. */
  lost: string[];
  /** The destinations that the backup names, and that could not be read. */
  unread: string[];
  /** What is held or slashed because a change to it could not be read. */
  precautions: Precaution[];
  warnings: string[];
}

/** What a recovery would give. `verifierKey` is the backup's. */
export interface Rehearsal extends Omit<Recovery, "path" | "keyring"> {
  dryRun: true;
  /** The options without which it would be refused. `path` means that the place is taken. */
  needs: ("path" | "acceptOlder" | "asNew")[];
  /** The log as the key part knows it. */
  keyPart: TreeHead;
  /** Whether the data and the key part were written by one backup. */
  partsMatch: boolean;
}

const recoverInput = filesInput.extend({
  keys: shortText,
  data: shortText.optional(),
  asNew: z.boolean().optional(),
  successorKey: shortText.optional(),
  withoutAnchors: z.boolean().optional(),
  acceptOlder: z.boolean().optional(),
  dryRun: z.boolean().optional(),
});

/** The master key is always new, so the key part's keyring opens nothing that is written from here on. */
function keyringAfter(old: Keyring, asNew: boolean, { afterTheft }: Sources): Keyring {
  const fresh = newKeyring(randomId());
  // The thief may hold legacy shares too.
  if (afterTheft) return { ...fresh, lock: old.lock };
  return { ...old, ...(asNew ? { ...fresh, lock: old.lock } : { master: fresh.master }) };
}

/** A backup is tried out beside a store that lives on, and nobody may be told to delete that one's keyring. */
function earlierKeyringWarning(file: string, path: string): string {
  const owner = attempt(() => readKeyring(file))?.database?.path;
  return owner !== undefined && !isSamePlace(owner, path)
    ? `The keyring ${file} is left as it is. The store that was kept at ${owner} cannot be read without it, so keep it while you need that store or a copy of it.`
    : `The keyring ${file} is left as it is. It opens earlier copies of the store, so delete it once you need none of them.`;
}

interface Outcome extends Pick<Recovery, "path" | "asNew"> {
  successor: SuccessorKey | undefined;
}

function successionWarnings(store: Reader, sources: Sources): (string | false | undefined)[] {
  const { keys, afterTheft } = sources;
  const later = reachOf(sources) - citedHead(sources).size;
  if (afterTheft) {
    return [
      ...afterSuccession,
      "That publishes the succession. If you recover more than once, anchor only one of the stores: two would be rivals.",
      later > 0 &&
        `${later} entries came from anchors after the backup, and may be a thief's. The succession does not vouch for them. To leave them out, recover again with --without-anchors.`,
      keys.keyring.legacy && "The legacy shares do not open the new store. Make new ones with `memseal legacy split`.",
      keys.keyring.lock?.scrypt && "If a thief may know the passphrase, run `memseal rekey`.",
    ];
  }
  const cure =
    store.catalog.countEvents("former_successor") > 0
      ? "Endorse it with `memseal succeed --endorse --successor-key FILE`."
      : "Give your readers the new verifier key yourself.";
  return [
    `No successor key was given, so the succession is only the old key's word, which is published with this store's anchors, and which no verifier takes for proof. ${cure}`,
  ];
}

function warningsOf(
  store: Reader,
  sources: Sources,
  roots: Restored["roots"],
  { path, asNew }: Pick<Recovery, "path" | "asNew">,
): string[] {
  const { keys, anchors } = sources;
  const { legacy, lock } = custodyOf(store).keyring;
  const lastKnown = anchors.length > 0 ? "the backup and the newest anchor" : "this backup";
  const unreadable = store.catalog.lostEntries().length - lostRecords(store).length;
  const precautions = precautionsOf(store).length;
  const lostImports = store.catalog.events("import").some((seq) => store.catalog.isLost(seq));
  return [
    `Any erasure made after ${lastKnown} is undone, as is any legal hold, slash or correction. Make it again.`,
    ...blindSpotsOf(sources, { catalog: store.catalog, roots }),
    asNew
      ? `This is a new log with a new verifier key. Its first entry cites ${keys.checkpoints.origin}. Make a new backup, to a new key file.`
      : "The same log goes on here, so write to no other copy of the store: that would fork it.",
    ...(asNew ? successionWarnings(store, sources) : []),
    !keys.publications &&
      anchors.length === 0 &&
      "This backup is too old to say where the store was anchored. If it was, recover again with its anchors.",
    unreadable > 0 &&
      `${unreadable} entries other than records cannot be read. Statuses were kept, and changes of confidence or credit are undone.`,
    lostImports &&
      "What was imported or bridged after the backup is unknown here. Doing that again can bring back what was forgotten since.",
    precautions > 0 &&
      `${precautions} of the records and names may have had a legal hold or a slash since, and so have one here. Review them with \`memseal precautions\`.`,
    legacy &&
      `The legacy shares of set ${setIdOf(legacy)} open this store. If they were revoked or replaced after the backup, end them again with \`memseal legacy revoke\`.`,
    ...keyringsOf(keys.keyring.store).map((file) => earlierKeyringWarning(file, path)),
    lock?.epoch &&
      `The store is under its backup's epoch ${lock.epoch.id}, which a shred in the original may destroy. If it takes the original's place, run \`memseal shred --adopt moved\`.`,
    !lock && "The keyring is not protected. Run `memseal protect-keys`.",
  ].filter((warning) => typeof warning === "string");
}

async function settle(
  sources: Sources,
  { store: restored, gaps, anchorsRead, roots }: Restored,
  { path, asNew, successor }: Outcome,
  backupsEpoch: EpochKey | undefined,
): Promise<Omit<Recovery, "path" | "keyring">> {
  const context = contextOver(restored);
  const entries = reachOf(sources);
  const { unlogged } = sources.keys;
  const word = asNew && wordOf(sources.keys, restored.verifierKey, citedHead(sources), (size) => roots.get(size));
  const succession = await commit(
    context,
    ({ store }) => {
      // First, so that the log shows which epoch a key part that is ahead of it needs.
      noteEpoch(store, backupsEpoch);
      if (unlogged && sources.keys.size <= entries) logLate(store, unlogged);
      const succession = word ? logSuccession(store, word, successor, foldersOf(sources.keys)) : undefined;
      settleRecovery(store, gaps, asNew);
      noteEpoch(store, custodyOf(store).keyring.lock?.epoch);
      rebuildJournal(store, sources, anchorsRead, entries);
      context.index.rebuild(store);
      // A key part that is ahead of the data already lacks every key that has a tombstone here.
      if (sources.keys.size > entries) store.outside.keyPartMark = store.size - 1;
      else if (!unlogged) store.outside.keyPartMark = sources.keys.size - 1;
      return succession;
    },
    false,
    "tables",
  );
  const [problem] = verifyStore(context).problems;
  if (problem)
    throw new MemsealError(
      "backup_damaged",
      `The recovered store does not verify, so it was not kept. ${problem.message}`,
    );
  return restored.read((store) => {
    const { forgotten: _, lost: __, ...readable } = store.catalog.statusCounts();
    return {
      verifierKey: store.verifierKey,
      asNew,
      ...(succession && { succession }),
      protected: custodyOf(store).isProtected,
      data: sources.data?.path,
      entries,
      fromAnchors: entries - (sources.data?.size ?? 0),
      records: Object.values(readable).reduce((sum, count) => sum + count, 0),
      forgotten: gaps.erasedRecords.filter((seq) => !store.catalog.isHidden(seq)).map((seq) => store.catalog.idOf(seq)),
      lost: lostRecords(store),
      unread: sources.unread.map(({ note }) => note.place),
      precautions: precautionsOf(store),
      warnings: warningsOf(store, sources, roots, { path, asNew }),
    };
  });
}

/** A passphrase that a key part in the clear does not need protects the new keyring. */
async function lockAfter(opened: Keyring, options: RecoverOptions) {
  if (options.shares) return (await chosenLock(options)).lock;
  return opened.lock ?? GivenPassphrase.ifAny(options.passphrase)?.newLock(options.onProgress);
}

function checkPlace(part: HeldKeyPart, named: NamedFiles, { shares, passphrase }: RecoverOptions): void {
  // A file beside the database would be taken for its keyring, wherever the new one goes.
  checkVacant({ path: named.path, keyring: named.keyring ?? besideDatabase(named.path) });
  const isProtected = [shares, part.keyring.scrypt, part.keyring.epoch, passphrase].some(
    (secret) => secret !== undefined,
  );
  if (!isProtected && named.keyring === undefined) requireKeyringFolder(named.path);
}

/** Recovers into a database that has no name. It goes on past the choices that only time forces, and lists them. */
async function rehearse(
  sources: Sources,
  part: HeldKeyPart,
  named: NamedFiles,
  options: RecoverOptions,
  successor: SuccessorKey | undefined,
): Promise<Rehearsal> {
  const { keys, data } = sources;
  // Data that lacks what the key part knows is not merely old.
  if (keys.size > reachOf(sources) && !options.asNew) checkChoices(sources, options);
  const newLog = options.asNew ? undefined : whyNewLog(sources);
  const asNew = options.asNew || newLog !== undefined;
  // Nobody is asked for a passphrase that would protect nothing.
  const lock = await lockAfter(keys.keyring, { ...options, newPassphrase: randomId() });
  const isPlaceFree = attempt(() => checkPlace(part, named, options) ?? true);
  const stage = namelessStage(keyringAfter({ ...keys.keyring, lock }, asNew, sources));
  const restored = await restore(stage, sources, { clock: checkedClock(options.clock) });
  try {
    const isOlder = !options.acceptOlder && blindSpotsOf(sources, restored).length > 0;
    // A statement that names a key which nobody has must never get out.
    const { succession: _, ...settled } = await settle(
      sources,
      restored,
      { path: named.path, asNew, successor },
      part.keyring.epoch,
    );
    const needs: Rehearsal["needs"] = [];
    if (!isPlaceFree) needs.push("path");
    if (isOlder) needs.push("acceptOlder");
    if (newLog) needs.push("asNew");
    return {
      ...settled,
      dryRun: true,
      verifierKey: keys.checkpoints.verifierKey,
      needs,
      keyPart: { size: keys.size, root: keys.root },
      partsMatch: data?.root === keys.root,
      warnings: [...(newLog ? [newLog] : []), ...settled.warnings],
    };
  } finally {
    await restored.store.close();
  }
}

async function recoverFrom(
  part: HeldKeyPart,
  named: NamedFiles,
  options: RecoverOptions & { dryRun?: boolean },
): Promise<Recovery | Rehearsal> {
  const { asNew = false, shares, dryRun } = options;
  const successor = options.successorKey === undefined ? undefined : successorKeyAt(options.successorKey);
  if (!dryRun) checkPlace(part, named, options);
  const opened = shares
    ? await unlockWithShares(part.keyring, shares, await secretOf({ keyProvider: options.keyProvider }))
    : await secretOf(options).then((secret) => withEpochs(() => unlockKeyring(part.keyring, secret)));
  const pin = pinOption(options.pin);
  const pins = pin === false ? [] : pinsOf(opened.store, pin);
  const found = await findSources(await readKeyPart(part, opened), options);
  const sources = { ...found, pins, afterTheft: successor !== undefined };
  // A backup came in between. Its data would lose records with the key part from before it.
  if (reachOf(sources) > sources.keys.size && isReplaced(part)) return recoverMemory(options);
  if (dryRun) return pastForks(sources, options, (from) => rehearse(from, part, named, options, successor));
  checkChoices(sources, options);
  const keyring = keyringAfter({ ...opened, lock: await lockAfter(opened, options) }, asNew, sources);
  const target = { path: named.path, keyring: newKeyringFile(named, keyring.store, keyring.lock) };

  const build = (from: Sources) =>
    staged(target, keyring, async (stage) => {
      const restored = await restore(stage, from, { clock: checkedClock(options.clock) });
      try {
        checkChoices(from, options, restored);
        const settled = await settle(from, restored, { path: target.path, asNew, successor }, part.keyring.epoch);
        return { result: { ...target, ...settled }, keyring: custodyOf(restored.store).keyring };
      } finally {
        await restored.store.close();
      }
    });
  const recovery = await pastForks(sources, options, build);
  // Whatever lay at that path has been given up.
  new Pin(pin ? opened.store : keyring.store, target.path, pin).remove();
  return recovery;
}

/** Restores and verifies, says what came of it, and keeps nothing. `path` may be taken. */
export function recoverMemory(options: RecoverOptions & { dryRun: true }): Promise<Rehearsal>;
export function recoverMemory(options: RecoverOptions & { dryRun: boolean | undefined }): Promise<Recovery | Rehearsal>;
/** Makes a store at `path` from a key part and a data part, anchors or both. It overwrites nothing. */
export function recoverMemory(options: RecoverOptions): Promise<Recovery>;
export async function recoverMemory(options: RecoverOptions & { dryRun?: boolean }): Promise<Recovery | Rehearsal> {
  const input = parse(recoverInput, options);
  refuseUnknown(options, [
    ...HEIR_OPTIONS,
    "passphrase",
    "data",
    "keys",
    "anchors",
    "asNew",
    "acceptOlder",
    "dryRun",
    "successorKey",
    "withoutAnchors",
  ]);
  const forNewLog = (["successorKey", "withoutAnchors"] as const).find((name) => input[name]);
  if (forNewLog && !input.asNew) throw badInput((option) => `${option(forNewLog)} goes with ${option("asNew", true)}.`);
  if (input.withoutAnchors && options.anchors) {
    throw badInput((option) => `Give ${option("anchors")} or ${option("withoutAnchors", true)}, not both.`);
  }
  if (input.data === undefined && !options.anchors)
    throw badInput(
      (option) => `Give a backup's data part, or say where the store's anchors are with ${option("anchors")}.`,
    );
  if (input.data !== undefined && !existsSync(expandPath(input.data)))
    throw badInput(`${input.data} does not exist.`, "bad_path");
  return withKeyPart(expandPath(input.keys), (part) => recoverFrom(part, filesOf(input), options));
}
