import { existsSync } from "node:fs";
import { badInput, MemsealError } from "../../base/error.js";
import { parse, refuseUnknown } from "../../base/parse.js";
import { expandPath } from "../../base/paths.js";
import type { KeyProvider } from "../../keys/providers/provider.js";
import { secretOf } from "../../keys/secret.js";
import { adoptCopy } from "../custody/adopt-copy.js";
import { underStrictMode } from "../guard/strict.js";
import type { Context, Settings } from "../records/context.js";
import { Meaning, type ModelOptions } from "../search/meaning/meaning.js";
import type { SegmentSizes } from "../search/segment-chain.js";
import type { Problem } from "../store/check/problems.js";
import { migrate } from "../store/format-1/migrate.js";
import { ADOPTIONS, type Adoption } from "../store/keys/keyring-owner.js";
import { openStore, type StoreRequest } from "../store/open.js";
import { custodyOf, noticeOnStandardError, type Progress } from "../store/parts.js";
import { pinOption } from "../store/pin.js";
import { contextOver } from "./context.js";
import { facadeOver, type Memory } from "./memory.js";
import { openInput } from "./open-input.js";

export interface OpenOptions extends Settings, ModelOptions {
  /** The database file. A leading `~` is the home folder. */
  path: string;
  /** Opens a protected keyring, and protects a new one. A keyring in the clear refuses it. */
  passphrase?: string;
  /** Keeps the keys in place of a passphrase: `file:PATH`, `hashivault://NAME`, `awskms:///alias/NAME`, or your own. */
  keyProvider?: string | KeyProvider;
  /** The keyring file. By default a new one is `<path>.key` with a passphrase, and else in the user's data folder. */
  keyring?: string;
  /** For a store at another path than its keyring records: it was moved, or is a copy that gets its own keyring and log. */
  adopt?: Adoption;
  /** The file that remembers the newest state seen, so that an older copy is refused. By default it is in the user's state folder. */
  pin?: string | false;
  /** Makes reads pass over what is damaged, and is told of each part. Without it they throw. It must not use the memory. */
  onDamage?: (problem: Problem) => void;
  /** Told of an upgrade, of an export from an older copy, and where a new keyring is, if that is not where you named. By default the line goes to standard error. */
  onNotice?: (message: string) => void;
  /** With `false`, a missing store is an error. */
  create?: boolean;
  /** The time, as a Date or in milliseconds. */
  clock?: () => Date | number;
  /**
   * Writes records while the clock is over five minutes behind the log, with the time of the last entry, where they
   * would fail with `clock_behind`. On by default with a `clock` of your own, whose steps back are meant.
   */
  allowClockBehind?: boolean;
  /** Told how far a verify, a key rotation, a reindex or an upgrade has come. It must not use the memory. */
  onProgress?: (progress: Progress) => void;
}

const YEAR_10000 = Date.UTC(10_000, 0, 1);

export function checkedClock(clock: () => Date | number = Date.now): () => number {
  return () => {
    const time = Math.floor(new Date(clock()).getTime());
    if (!(time >= 0 && time < YEAR_10000)) throw badInput("clock: must give a time between 1970 and 9999.");
    return time;
  };
}

/** Tests shrink the segments, so that small stores cross their boundaries. */
export async function openContext(options: OpenOptions, segmentSizes?: Partial<SegmentSizes>): Promise<Context> {
  if (typeof options?.path !== "string" || options.path.trim() === "" || options.path === ":memory:") {
    throw badInput("path: must name the store's file.");
  }
  const {
    path,
    passphrase,
    keyProvider,
    keyring,
    adopt,
    pin,
    onDamage,
    onNotice = noticeOnStandardError,
    create = true,
    clock,
    allowClockBehind = options.clock !== undefined,
    onProgress,
    embedder,
    reranker,
    ...given
  } = options;
  if (keyring !== undefined && (typeof keyring !== "string" || keyring.trim() === "")) {
    throw badInput("keyring: must name the keyring's file.");
  }
  if (adopt !== undefined && !ADOPTIONS.includes(adopt)) throw badInput('adopt: must be "moved" or "copy".');
  refuseUnknown(options, openInput.keyof().options);
  parse(openInput, options);
  const models = Meaning.models({ embedder, reranker });
  const { settings, ignoredSwitches } = underStrictMode(given);
  const refuseUnprotected = () =>
    new MemsealError(
      "keys_unprotected",
      "Strict mode needs a protected keyring. Run `memseal protect-keys`, and give its passphrase.",
    );
  const secret = await secretOf({ passphrase, keyProvider, keyring });
  // Refused before it is made, so that no unprotected keyring is left behind.
  if (settings.strict && create && !secret && !existsSync(expandPath(path))) throw refuseUnprotected();
  const request: StoreRequest = {
    path: expandPath(path),
    keyring: keyring === undefined ? undefined : expandPath(keyring),
    secret,
    create: create && adopt !== "copy",
    adopt,
    pin: pinOption(pin),
    onDamage,
    segmentSizes,
    clock: checkedClock(clock),
    allowClockBehind,
    onProgress,
    onNotice,
    onNewKeyring(file) {
      if (keyring !== undefined || secret) return;
      onNotice(`The new store's keyring is ${file}. Nothing can be read without it, so make a backup.`);
    },
  };
  const store = await (adopt === "copy" ? adoptCopy(request, onNotice) : openStore(request));
  if (settings.strict && !custodyOf(store).isProtected) {
    await store.close();
    throw refuseUnprotected();
  }
  const context = { ...contextOver(store, models, segmentSizes), settings, ignoredSwitches };
  try {
    await migrate(store, context.index, onNotice);
  } catch (error) {
    await store.close();
    throw error;
  }
  return context;
}

/** Opens the store at `path`, and creates it if there is none. */
export async function openMemory(options: OpenOptions): Promise<Memory> {
  return facadeOver(await openContext(options));
}
