// Hands a live store over to a new one under new keys. The old one stops first, so that no write is left behind in it.
import { existsSync } from "node:fs";
import * as z from "zod";
import type { Retirement } from "../../anchor/journal.js";
import { leaveInFormerFolders, storeSucceeded } from "../../anchor/succession.js";
import { attempt } from "../../base/attempt.js";
import { badInput } from "../../base/error.js";
import { shortText } from "../../base/fields.js";
import { parse, refuseUnknown } from "../../base/parse.js";
import { expandPath } from "../../base/paths.js";
import { GivenPassphrase } from "../../keys/given-passphrase.js";
import { type Keyring, newKeyring } from "../../keys/keyring.js";
import type { Lock } from "../../keys/lock.js";
import { GivenProvider } from "../../keys/providers/given-provider.js";
import type { KeyProvider } from "../../keys/providers/provider.js";
import { randomId } from "../../keys/random.js";
import type { SuccessorKey } from "../../keys/successor-key.js";
import { verifierKeyOf } from "../../keys/verifier-key.js";
import { publicationsOf } from "../store/backup/publications.js";
import { checkVacant, type Stage, staged } from "../store/backup/staging.js";
import { firstEpoch, logEpochs, newEpochId } from "../store/keys/epochs.js";
import { identityOf } from "../store/keys/identity.js";
import { headAt } from "../store/keys/keyring-owner.js";
import { besideDatabase, isSamePlace, type NamedFiles, newKeyringFile, realPath } from "../store/keys/keyring-place.js";
import { endorsed } from "../store/keys/statements.js";
import { isInDatabase } from "../store/keys/stored-keyring.js";
import type { FormerKeyring } from "../store/outside/journal.js";
import { custodyOf } from "../store/parts.js";
import { Pin } from "../store/pin.js";
import type { Reader } from "../store/reader.js";
import type { Store } from "../store/store.js";
import type { Writer } from "../store/writer.js";
import { buildNewLog } from "./new-log.js";
import type { PassphraseOptions } from "./rekey.js";
import {
  afterSuccession,
  foldersOf,
  logSuccession,
  requireOwnSuccessor,
  type Succession,
  successionOf,
  successorKeyAt,
  unreachedWarning,
  wordOf,
} from "./successor.js";

export interface SucceedOptions extends PassphraseOptions {
  /** The file of the successor key. Without one, a log that has no commitment is succeeded on the old key's word. */
  successorKey?: string;
  /** The new store, which must not exist. */
  to: string;
  /** The new store's keyring file, if it is not to lie in the usual place. */
  newKeyring?: string;
  /** By default the new store keeps the passphrase, or gets a new epoch in the same key provider. */
  newPassphrase?: string;
  newKeyProvider?: string | KeyProvider;
}

export interface Succeeded extends Succession {
  path: string;
  verifierKey: string;
  warnings: string[];
}

const succeedInput = z.object({ to: shortText, newKeyring: shortText.optional() });
const OPTIONS = ["successorKey", "to", "newKeyring", "newPassphrase", "newKeyProvider", "onProgress"] as const;

const retirementOf = (store: Store) => store.read(({ outside }) => outside.journal.retirement());

/** The one write that a store takes once it has stopped. */
const retire = (store: Store, retirement: Retirement | undefined) =>
  store.write(({ outside }) => outside.journal.retire(retirement), { despite: "anything" });

/** Whether the store that a run was building has reached its place. */
const isPlaced = ({ path, verifierKey }: Retirement) =>
  existsSync(path) && attempt(() => headAt(path)?.checkpoint?.split("\n")[0]) === verifierKey.split("+")[0];

function checkKey(store: Reader, key: SuccessorKey | undefined): void {
  if (key) requireOwnSuccessor(store, key);
  else if (store.catalog.countEvents("successor") > 0) {
    throw badInput(
      (option) =>
        `This log has a successor key, and verifiers follow no other. Give its file with ${option("successorKey")}.`,
      "successor_key_needed",
    );
  }
}

async function newLock(store: Store, options: SucceedOptions): Promise<Lock | undefined> {
  if (options.newPassphrase !== undefined)
    return new GivenPassphrase(options.newPassphrase).newLock(options.onProgress);
  const { provider: present, keyring } = custodyOf(store);
  const provider = options.newKeyProvider === undefined ? present : await GivenProvider.of(options.newKeyProvider);
  return provider ? provider.newLock(newEpochId()) : keyring.lock;
}

/** The old store has stopped, so this gives the same text each time. */
function handoverTo(store: Store, next: string) {
  return store.read((reader) => {
    const { keyring, checkpoints } = custodyOf(reader);
    const old = { keyring, checkpoints, publications: publicationsOf(reader) };
    const rootAt = (size: number) => reader.log.root(size);
    const word = wordOf(old, next, { size: reader.size, root: rootAt(reader.size) }, rootAt);
    return { word, folders: foldersOf(old) };
  });
}

/** The old epochs stay in the log, since they open the old store and each copy of it until they are destroyed. */
function logNewEpoch(store: Writer, { files, keyring }: Stage, path: string): void {
  const epoch = keyring.lock?.epoch;
  if (epoch) logEpochs(store, firstEpoch(epoch, identityOf(path, files.path)));
  else if (store.catalog.countEvents("epoch") > 0) logEpochs(store, { in_use: null });
}

/** Under a key provider it has no such file, and its epochs are tracked instead. */
function keyringsLeftBy(old: Reader): FormerKeyring[] {
  const { files, keyring } = custodyOf(old);
  const own = isInDatabase(files) ? [] : [{ file: realPath(files.keyring), store: keyring.store, size: old.size }];
  return [...old.outside.journal.formerKeyrings(), ...own];
}

async function build(store: Store, key: SuccessorKey | undefined, named: NamedFiles, keyring: Keyring) {
  const target = { path: named.path, keyring: newKeyringFile(named, keyring.store, keyring.lock) };
  const retirement = { path: realPath(target.path), verifierKey: verifierKeyOf(keyring) };
  await retire(store, retirement);
  try {
    const { word, folders } = handoverTo(store, retirement.verifierKey);
    await staged(target, keyring, async (stage) => ({
      result: undefined,
      keyring: await buildNewLog(store, stage, { clock: () => store.clock() }, (writer) => {
        logNewEpoch(writer, stage, target.path);
        logSuccession(writer, word, key, folders);
        writer.outside.journal.noteFormerKeyrings(store.read(keyringsLeftBy));
      }),
    }));
  } catch (error) {
    // Nothing has named the new key yet, so the old store can go on, and be repaired if that is what it needs.
    if (!isPlaced(retirement)) await retire(store, undefined).catch(() => {});
    throw error;
  }
  // Whatever lay at that path has been given up.
  new Pin(keyring.store, target.path, undefined).remove();
  return retirement;
}

function warningsOf(store: Store, key: SuccessorKey | undefined, options: SucceedOptions): string[] {
  const { keyring, files, provider } = custodyOf(store);
  const keepsSecret = options.newPassphrase === undefined && options.newKeyProvider === undefined;
  return [
    ...(key ? afterSuccession : [UNENDORSED]),
    "Back the new store up, to a new key file, and make a new anchoring credential if you use one.",
    `The old store ${files.path} and its backups keep whatever is forgotten from now on. Delete them once the new backup works.`,
    !provider && `Delete its keyring ${files.keyring} with it. Until then, no erasure counts as purged.`,
    keepsSecret &&
      keyring.lock?.scrypt &&
      "The passphrase is the old one. If a thief may know it, run `memseal rekey`.",
    keepsSecret && !keyring.lock && "The keyring is not protected. Run `memseal protect-keys`.",
    provider &&
      "The old epochs still open the old store and its copies. Once the new backup works, run `memseal shred --adopt moved`.",
    keyring.legacy && "The legacy shares do not open the new store. Make new ones with `memseal legacy split`.",
  ].filter((warning) => typeof warning === "string");
}

const UNENDORSED =
  "No successor key signed this, so it is only the old key's word, which a thief can give too. Give your readers the new verifier key yourself, and run `memseal successor-key` in the new store.";

async function handOver(store: Store, key: SuccessorKey | undefined, named: NamedFiles, options: SucceedOptions) {
  const begun = retirementOf(store);
  if (begun && (begun.isDone || isPlaced(begun))) {
    // A second succession would be a rival of the first.
    if (isSamePlace(begun.path, named.path) && isPlaced(begun)) return begun;
    throw storeSucceeded({ ...begun, isDone: true });
  }
  checkVacant({ path: named.path, keyring: named.keyring ?? besideDatabase(named.path) });
  return build(store, key, named, newKeyring(randomId(), await newLock(store, options)));
}

/** Makes a store at `to` with all that this one holds, under new keys. After a kill, the same call goes on. */
export async function succeed(store: Store, options: SucceedOptions): Promise<Succeeded> {
  const { to, newKeyring: keyringFile } = parse(succeedInput, options);
  refuseUnknown(options, OPTIONS);
  if (options.newKeyProvider !== undefined && (options.newPassphrase ?? keyringFile) !== undefined) {
    throw badInput("With a new key provider there is no passphrase and no keyring file. Give one or the other.");
  }
  const key = options.successorKey === undefined ? undefined : successorKeyAt(options.successorKey);
  const named = { path: expandPath(to), keyring: keyringFile === undefined ? undefined : expandPath(keyringFile) };
  // No run of `l3` is then on its way with an anchor that the succession would not name.
  return store.leases.exclusively("l3", async () => {
    await store.followKeys();
    store.read((reader) => checkKey(reader, key));
    const retirement = await handOver(store, key, named, options);
    await retire(store, { ...retirement, isDone: true });
    const { word, folders } = handoverTo(store, retirement.verifierKey);
    const statement = key ? endorsed(word, key) : word;
    const earlier = store.read(({ outside }) => outside.journal.announcements());
    const unreached = leaveInFormerFolders([...earlier, { statement, folders }]);
    const warnings = [...unreached.map(unreachedWarning), ...warningsOf(store, key, options)];
    return { path: named.path, verifierKey: retirement.verifierKey, ...successionOf(statement), warnings };
  });
}
