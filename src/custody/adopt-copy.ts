// A copy that went on under its original's signing keys would fork their log, and one anchor of it would convict both.
// So it is built again, as a recovery under new keys is: the same records, in a new log that cites the old one.
import { writeDurably } from "../../base/durable-file.js";
import { MemsealError } from "../../base/error.js";
import { type Keyring, newKeyring } from "../../keys/keyring.js";
import { newLock } from "../../keys/passphrase.js";
import { randomId } from "../../keys/random.js";
import { verifyStore } from "../audit/verify-store.js";
import { contextOver } from "../memory/context.js";
import { commit } from "../records/context.js";
import { dataPartLines } from "../store/backup/data-part.js";
import { keyFates } from "../store/backup/key-part.js";
import { contentsOf } from "../store/backup/lines.js";
import type { Sources } from "../store/backup/plan.js";
import { publicationsOf, rebuildJournal } from "../store/backup/publications.js";
import { restore } from "../store/backup/restore.js";
import { checkVacant, staged } from "../store/backup/staging.js";
import { besideDatabase, newKeyringFile, realPath, requireKeyringFolder } from "../store/keys/keyring-place.js";
import { storeDamaged } from "../store/sqlite/database.js";
import { Store, type StoreRequest } from "../store/store.js";
import { settleRecovery } from "./recovered.js";

/** The copy's data goes through the file `dataPart`. Its keys are in no file but the two databases. */
function sourcesIn(copy: Store, dataPart: string): Sources {
  const head = copy.read(() => {
    writeDurably(dataPart, contentsOf(dataPartLines(copy)));
    return { size: copy.size, root: copy.log.root(copy.size) };
  });
  async function* fates() {
    yield* keyFates(copy);
  }
  const { keyring, notes, options } = copy;
  const keys = { path: options.path, keyring, notes, fates, publications: publicationsOf(copy), ...head };
  return { keys, data: { path: dataPart, ...head }, anchors: [], unread: [] };
}

async function rebuild(copy: Store, keyring: Keyring, path: string): Promise<void> {
  const sources = sourcesIn(copy, `${path}.data`);
  const { gaps } = await restore(path, keyring, sources);
  const context = contextOver(Store.staged(keyring, { ...copy.options, path }));
  try {
    commit(context, () => settleRecovery(context.store, gaps, true));
    await rebuildJournal(context.store, sources, [], sources.keys.size);
    const [problem] = verifyStore(context).problems;
    if (problem) throw storeDamaged(`The copy was left as it is. ${problem.message}`);
  } finally {
    context.store.close();
  }
}

/** Returns the new keyring's file. */
async function giveOwnKeyring(copy: Store, passphrase: string | undefined): Promise<string> {
  const path = realPath(copy.options.path);
  if (copy.original === undefined) {
    throw new MemsealError(
      "keyring_is_own",
      `${path} has a keyring of its own, so there is nothing to adopt. For a new log, back it up and run \`memseal recover --as-new\`.`,
    );
  }
  checkVacant({ path, keyring: besideDatabase(path), replaces: true });
  const lock = copy.keyring.lock ?? (passphrase === undefined ? undefined : await newLock(passphrase));
  if (!lock) requireKeyringFolder(path, false);
  const keyring = newKeyring(randomId(), lock);
  const target = { path, keyring: newKeyringFile({ path }, keyring.store, lock !== undefined), replaces: true };
  await staged(target, keyring, (built) => rebuild(copy, keyring, built).finally(() => copy.close()));
  return target.keyring;
}

/** Opens a copy that has only its original's keyring, under a new one. The original's is only read. */
export async function adoptCopy(request: StoreRequest, onNotice: (message: string) => void): Promise<Store> {
  const copy = await Store.open(request).catch((error) => {
    // A passphrase that the original does not need protects the new keyring.
    if (!(error instanceof MemsealError && error.code === "keys_unprotected")) throw error;
    return Store.open({ ...request, passphrase: undefined });
  });
  const keyring = await giveOwnKeyring(copy, request.passphrase).finally(() => copy.close());
  onNotice(`The copy is a store of its own, with a new verifier key. It finds its keyring by itself, at ${keyring}.`);
  return Store.open({ ...request, keyring, adopt: undefined });
}
