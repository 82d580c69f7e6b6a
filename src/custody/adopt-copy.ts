// A copy that went on under its original's signing keys would fork their log, and one anchor of it would convict both.
// So it is built again, as a recovery under new keys is: the same records, in a new log that cites the old one.

import { MemsealError } from "../../base/error.js";
import { newKeyring } from "../../keys/keyring.js";
import { GivenProvider } from "../../keys/providers/given-provider.js";
import { randomId } from "../../keys/random.js";
import { checkVacant, type Stage, staged } from "../store/backup/staging.js";
import { firstEpoch, logEpochs, newEpochId } from "../store/keys/epochs.js";
import { identityOf } from "../store/keys/identity.js";
import { besideDatabase, newKeyringFile, realPath, requireKeyringFolder } from "../store/keys/keyring-place.js";
import type { StoreRequest } from "../store/open.js";
import { openStore } from "../store/open.js";
import { custodyOf } from "../store/parts.js";
import { claimPath } from "../store/pin.js";
import type { Store } from "../store/store.js";
import type { Writer } from "../store/writer.js";
import { buildNewLog } from "./new-log.js";

/** The original's epochs are no concern of the copy's, which has a family of its own. */
function logOwnEpochs(store: Writer, { files, keyring }: Stage, path: string): void {
  const { epoch } = keyring.lock ?? {};
  const own = epoch && firstEpoch(epoch, identityOf(path, files.path));
  if (own || store.catalog.events("epoch").length > 0) logEpochs(store, { afresh: true, ...own });
}

/** Returns the new keyring's file. */
async function giveOwnKeyring(copy: Store, request: StoreRequest): Promise<string> {
  const custody = custodyOf(copy);
  const path = realPath(custody.files.path);
  if (custody.original === undefined) {
    throw new MemsealError(
      "keyring_is_own",
      `${path} has a keyring of its own, so there is nothing to adopt. For a new log, back it up and run \`memseal recover --as-new\`.`,
    );
  }
  checkVacant({ path, keyring: besideDatabase(path), replaces: true });
  const { secret } = request;
  const lock =
    secret instanceof GivenProvider
      ? await secret.newLock(newEpochId())
      : (custody.keyring.lock ?? (await secret?.newLock()));
  if (!lock) requireKeyringFolder(path, false);
  const keyring = newKeyring(randomId(), lock);
  const target = { path, keyring: newKeyringFile({ path }, keyring.store, lock), replaces: true };
  await staged(target, keyring, async (stage) => ({
    result: undefined,
    keyring: await buildNewLog(copy, stage, request, (store) => logOwnEpochs(store, stage, custody.files.path)).finally(
      () => copy.close(),
    ),
  }));
  if (request.pin === undefined) claimPath(keyring.store, custody.files.path);
  return target.keyring;
}

/** Opens a copy that has only its original's keyring, under a new one. The original's is only read. */
export async function adoptCopy(request: StoreRequest, onNotice: (message: string) => void): Promise<Store> {
  // The pin is for the new log.
  const source = { ...request, pin: false } as const;
  const copy = await openStore(source).catch((error) => {
    // A passphrase that the original does not need protects the new keyring.
    if (!(error instanceof MemsealError && error.code === "keys_unprotected")) throw error;
    return openStore({ ...source, secret: undefined });
  });
  const keyring = await giveOwnKeyring(copy, request).finally(() => copy.close());
  const place = request.secret instanceof GivenProvider ? "" : ` It finds its keyring by itself, at ${keyring}.`;
  onNotice(`The copy is a store of its own, with a new verifier key.${place}`);
  return openStore({ ...request, keyring, adopt: undefined });
}
