// Whether a backup works: a recovery's dry run, held against the store that it was made of.

import { attempt } from "../../base/attempt.js";
import { badInput, MemsealError } from "../../base/error.js";
import { parse, refuseUnknown } from "../../base/parse.js";
import { secretOf } from "../../keys/secret.js";
import type { TreeHead } from "../ledger/checkpoint.js";
import { checkedClock } from "../memory/open.js";
import { headAt } from "../store/keys/keyring-owner.js";
import type { NamedFiles } from "../store/keys/keyring-place.js";
import { openStore } from "../store/open.js";
import { Pin, pinOption } from "../store/pin.js";
import type { Reader } from "../store/reader.js";
import { filesInput, filesOf } from "./combine.js";
import { type RecoverOptions, type Rehearsal, recoverMemory } from "./recover.js";

const OPTIONS = ["path", "keyring", "passphrase", "keyProvider", "shares", "pin", "clock", "data", "anchors"] as const;

/** `path` is the live store's, if there is one. Without `data` and `keys`, its latest backup on this machine is checked. */
export interface BackupCheckOptions extends Pick<RecoverOptions, (typeof OPTIONS)[number]> {
  keys?: string;
}

/** What the live store has logged since the key part was written. */
interface Lag {
  entriesBehind: number;
  recordsBehind: number;
  /** Records and parties that are erased in the store, and whose keys the key part still holds. */
  erasedSince: number;
  rotatedSince: boolean;
}

export interface BackupCheck {
  ok: boolean;
  problems: { code: "parts_mismatch"; message: string }[];
  /** The key part that was read. */
  keys: string;
  recovery: Rehearsal;
  store?: Lag;
  /** Why there is no `store`. */
  notCompared?: string;
}

function placesOf(path: string, { data, keys, anchors, pin }: BackupCheckOptions): { data?: string; keys: string } {
  if (keys !== undefined && (data !== undefined || anchors)) return { data, keys };
  const store = attempt(() => headAt(path))?.store;
  const last = store === undefined ? undefined : new Pin(store, path, pinOption(pin)).lastBackup.read();
  if (last) return { data: data ?? last.data, keys: keys ?? last.keys };
  throw badInput(
    (option) => `This machine knows of no backup of ${path}. Name one with ${option("data")} and ${option("keys")}.`,
  );
}

function lagOf({ catalog, log, size }: Reader, keyPart: TreeHead): Lag | undefined {
  if (keyPart.size > size || log.root(keyPart.size) !== keyPart.root) return undefined;
  const owners = catalog.tombstones(catalog.erasedWithin(keyPart.size)).map(({ owner }) => owner);
  let recordsBehind = 0;
  for (const _ of catalog.records(keyPart.size)) recordsBehind++;
  return {
    entriesBehind: size - keyPart.size,
    recordsBehind,
    erasedSince: owners.filter((owner) => owner < keyPart.size).length,
    rotatedSince: catalog.countEvents("rotation", keyPart.size) > 0,
  };
}

/** The store is opened with no pin and no upgrade, so that nothing moves. A backup is needed most when it will not open. */
async function compare(
  files: NamedFiles,
  { verifierKey, keyPart }: Rehearsal,
  options: BackupCheckOptions,
): Promise<Pick<BackupCheck, "store" | "notCompared">> {
  try {
    const [secret, clock] = [await secretOf(options), checkedClock(options.clock)];
    const store = await openStore({ ...files, secret, clock, create: false, pin: false });
    try {
      if (store.verifierKey !== verifierKey) return { notCompared: `${files.path} is another store.` };
      const lag = await store.readLater((reader) => lagOf(reader, keyPart));
      return lag ? { store: lag } : { notCompared: `${files.path} is an older copy, or one that went another way.` };
    } finally {
      await store.close();
    }
  } catch (error) {
    if (!(error instanceof MemsealError)) throw error;
    return { notCompared: error.code === "store_missing" ? `There is none at ${files.path}.` : error.message };
  }
}

/** A recovery can be told to go on from data that is older than its key part. A check has nothing to go on to. */
function asMismatch(error: unknown): never {
  if (!(error instanceof MemsealError && error.code === "needs_as_new")) throw error;
  throw new MemsealError(
    "parts_mismatch",
    "The data is older than the key part, so records would be lost. Name the data part that was written with it, or back up again.",
  );
}

/** Restores and verifies a backup, and keeps nothing. A part that is damaged, or of another store, throws. */
export async function checkBackup(options: BackupCheckOptions): Promise<BackupCheck> {
  const files = filesOf(parse(filesInput, options));
  refuseUnknown(options, [...OPTIONS, "keys"]);
  const places = placesOf(files.path, options);
  const recovery = await recoverMemory({ ...options, ...places, dryRun: true }).catch(asMismatch);
  const problems: BackupCheck["problems"] = [];
  if (recovery.data !== undefined && !recovery.partsMatch) {
    const message = `${recovery.data} was not written with this key part. Name the data part that was, or back up again.`;
    problems.push({ code: "parts_mismatch", message });
  }
  return {
    ok: problems.length === 0,
    problems,
    keys: places.keys,
    recovery,
    ...(await compare(files, recovery, options)),
  };
}
