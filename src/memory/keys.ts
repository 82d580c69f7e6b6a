import * as z from "zod";
import { shortText } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { setIdOf } from "../../keys/legacy.js";
import { newLock } from "../../keys/passphrase.js";
import { type Diagnosis, diagnose } from "../audit/doctor.js";
import { type LegacySplit, revokeLegacy, type SplitOptions, splitLegacy } from "../custody/legacy.js";
import { type Panic, panic } from "../custody/panic.js";
import { type Rotation, rotate } from "../custody/rotation.js";
import { type Context, commit } from "../records/context.js";
import { type Precaution, precautionsOf } from "../records/precautions.js";
import { type Backup, backUp, declareGone } from "../store/backup/backup.js";
import { type KeyHistory, keyHistory } from "../store/keys/key-history.js";
import type { Store } from "../store/store.js";
import { releasePrecautions } from "../trust/precautions.js";
import { forWholeStore } from "./access.js";
import { expandPath } from "./open.js";

export interface PassphraseOptions {
  /** Told how far the derivation of the key has come. */
  onProgress?(progress: { done: number; total: number }): void;
}

export interface KeyStatus extends KeyHistory {
  /** The keyring's file. */
  keyring: string;
  protected: boolean;
  legacy?: { set: string; threshold: number; shares: number };
  /** The ids of records that a recovery could not bring back, and that have not been forgotten since. */
  lost: string[];
}

export const pathInput = shortText;
const backupInput = z.strictObject({ folder: pathInput, keysTo: pathInput });
const goneInput = z.strictObject({ keyParts: z.array(z.int().min(0)).min(1) });
const panicInput = z.strictObject({ wipeLocal: z.boolean().default(false) });

export const lostRecords = (store: Store) => store.projections.lostRecords().map((seq) => store.log.row(seq).id);

function statusOf(store: Store): KeyStatus {
  const { lock, legacy } = store.keyring;
  return {
    keyring: store.options.keyringPath,
    protected: lock !== undefined,
    legacy: legacy && { set: setIdOf(legacy), threshold: legacy.threshold, shares: legacy.shares.length },
    ...keyHistory(store),
    lost: lostRecords(store),
  };
}

export function keysGroup(context: Context) {
  const { store } = context;

  async function rekey(passphrase: string, options: PassphraseOptions = {}): Promise<Rotation> {
    const lock = await newLock(passphrase, options.onProgress);
    return rotate(store, (keyring) => ({ ...keyring, lock }), passphrase);
  }

  return forWholeStore(context, {
    /** Wraps the keyring under a passphrase, and rotates the master key. */
    protect: rekey,

    /** Sets a new passphrase, and rotates the master key. */
    rekey,

    /** Rotates the master key, and keeps the passphrase. */
    async rotate(): Promise<Rotation> {
      return rotate(store);
    },

    /** Makes legacy shares, which stand in for the passphrase. They are returned once, and never stored. */
    async split(options: SplitOptions): Promise<LegacySplit> {
      return splitLegacy(store, options);
    },

    /** Ends the set of legacy shares, and rotates the master key. */
    async revoke(): Promise<Rotation & { revoked: string }> {
      return revokeLegacy(store);
    },

    /** Adds a data part to `folder`, and replaces the key part at `keysTo`. `recoverMemory` reads them. */
    async backup(folder: string, options: { keysTo: string }): Promise<Backup> {
      const input = parse(backupInput, { ...options, folder });
      return backUp(store, expandPath(input.folder), expandPath(input.keysTo));
    },

    /** Logs the owner's word that these key parts, by their `seq` in `status().keyParts`, no longer exist. */
    async declareGone(keyParts: number[]): Promise<void> {
      await declareGone(store, parse(goneInput, { keyParts }).keyParts);
    },

    /** Forgets every record and party, and rotates. `phrase` must be "forget everything". */
    async panic(phrase: string, options: z.input<typeof panicInput> = {}): Promise<Panic> {
      return panic(context, phrase, parse(panicInput, options).wipeLocal);
    },

    /** The holds and slashes that a recovery placed where it could not read a change. */
    async precautions(): Promise<Precaution[]> {
      return store.read(() => precautionsOf(store));
    },

    /** Lifts them all, and returns them. A hold or slash that was placed again stays. */
    async releasePrecautions(): Promise<Precaution[]> {
      return commit(context, () => releasePrecautions(context));
    },

    async status(): Promise<KeyStatus> {
      return store.read(() => statusOf(store));
    },

    /** Checks the store's safekeeping, and says how to mend what is wrong. */
    async doctor(): Promise<Diagnosis> {
      return diagnose(context);
    },
  });
}
