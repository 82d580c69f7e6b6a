// Whatever takes a path, a passphrase or a share, and `panic`, can be asked only on the owner's own machine.
import * as z from "zod";
import { shortText } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { expandPath } from "../../base/paths.js";
import type { KeyProvider } from "../../keys/providers/provider.js";
import { diagnose } from "../audit/doctor.js";
import { libraryOnly, operation } from "../operations/declare.js";
import { commit, read } from "../records/context.js";
import { precautionsOf } from "../records/precautions.js";
import { backUp, declareGone } from "../store/backup/backup.js";
import { releasePrecautions } from "../trust/precautions.js";
import { revokeLegacy, type SplitOptions, splitLegacy } from "./legacy.js";
import { panic } from "./panic.js";
import { type PassphraseOptions, rekey, useProvider } from "./rekey.js";
import { rotate } from "./rotation.js";
import { type ShredOptions, shred } from "./shred.js";
import { keyStatus } from "./status.js";
import { type SucceedOptions, succeed } from "./succeed.js";
import { endorse, makeSuccessorKey, type SuccessorKeyOptions } from "./successor.js";

const backupInput = z.strictObject({ folder: shortText, keysTo: shortText });
const goneInput = z.strictObject({ keyParts: z.array(z.int().min(0)).min(1).max(1_000_000) });
const panicInput = z.strictObject({ wipeLocal: z.boolean().default(false) });

const setPassphrase = libraryOnly("whole store", (context, passphrase: string, options: PassphraseOptions = {}) =>
  rekey(context.store, passphrase, options),
);

export const keyOperations = {
  /** Wraps the keyring under a passphrase, and rotates the master key. */
  protect: setPassphrase,

  /** Sets a new passphrase, in place of the old one or of a key provider, and rotates the master key. */
  rekey: setPassphrase,

  /** Puts the keyring under a key provider and into the database, removes its file, and rotates the master key. */
  useProvider: libraryOnly("whole store", (context, provider: string | KeyProvider) =>
    useProvider(context.store, provider),
  ),

  /** Begins a new epoch in the key provider, and destroys those that were retired over `keepDays` ago. */
  shred: libraryOnly("whole store", (context, options: ShredOptions = {}) => shred(context.store, options)),

  /** Rotates the master key, and keeps the passphrase or provider. */
  rotate: libraryOnly("whole store", async (context) => rotate(context.store)),

  /** Makes legacy shares, which stand in for the passphrase. They are returned once, and never stored. */
  split: libraryOnly("whole store", (context, options: SplitOptions) => splitLegacy(context.store, options)),

  /** Ends the set of legacy shares, and rotates the master key. */
  revoke: libraryOnly("whole store", (context) => revokeLegacy(context.store)),

  /** Writes a successor key to `file`, to be kept offline, and commits to it in the log. */
  makeSuccessorKey: libraryOnly("whole store", (context, file: string, options: SuccessorKeyOptions = {}) =>
    makeSuccessorKey(context.store, file, options),
  ),

  /** After a theft: makes a store with all that this one holds, under new keys, and ends this one's writes. */
  succeed: libraryOnly("whole store", (context, options: SucceedOptions) => succeed(context.store, options)),

  /** Signs, with the old log's successor key, the succession of a store that was recovered without it. */
  endorse: libraryOnly("whole store", (context, successorKey: string) => endorse(context.store, successorKey)),

  /** Adds a data part to `folder`, and replaces the key part at `keysTo`. `recoverMemory` reads them. */
  backup: libraryOnly("whole store", async (context, folder: string, options: { keysTo: string }) => {
    const input = parse(backupInput, { ...options, folder });
    return backUp(context.store, expandPath(input.folder), expandPath(input.keysTo));
  }),

  /** Logs the owner's word that these key parts, by their `seq` in `status().keyParts`, no longer exist. */
  declareGone: libraryOnly("whole store", async (context, keyParts: number[]) => {
    await declareGone(context.store, parse(goneInput, { keyParts }).keyParts);
  }),

  /** Forgets every record and party, and rotates. `phrase` must be "forget everything". */
  panic: libraryOnly("whole store", (context, phrase: string, options: z.input<typeof panicInput> = {}) =>
    panic(context, phrase, parse(panicInput, options).wipeLocal),
  ),

  /** The holds and slashes that a recovery placed where it could not read a change. */
  precautions: libraryOnly("whole store", async (context) => read(context, ({ store }) => precautionsOf(store))),

  /** Lifts them all, and returns them. A hold or slash that was placed again stays. */
  releasePrecautions: libraryOnly("whole store", async (context) => commit(context, releasePrecautions)),

  status: operation({
    name: "key_status",
    summary: "Show the keyring's protection, its shares, backups and rotations, and lost records",
    access: "whole store",
    roles: ["auditor"],
    read({ store }) {
      // An auditor is not told where the keyring lies. `doctor` tells the owner.
      const { keyring: _, ...status } = keyStatus(store);
      return status;
    },
    method: async (context) => read(context, ({ store }) => keyStatus(store)),
  }),

  /** Checks the store's safekeeping, and says how to mend what is wrong. */
  doctor: operation({
    summary: "Check keys, files, integrity, backups and anchors, and say what to mend",
    access: "whole store",
    effect: "read",
    run: (context) => diagnose(context),
  }),
};

export const pinOperations = {
  /** Goes on from the store as it is, although this machine has seen a later state of it, which is then given up. */
  accept: libraryOnly("whole store", async ({ store }) => store.acceptOlder()),
};
