// Where a store's keyring lies: where its owner says, beside the database, or in the user's data folder.

import { existsSync, mkdtempSync, readdirSync, realpathSync, rmdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import envPaths from "env-paths";
import { attempt } from "../../../base/attempt.js";
import { writeDurably } from "../../../base/durable-file.js";
import { MemsealError } from "../../../base/error.js";
import { readStart } from "../../../base/small-file.js";
import { IF_KEYRING_LOST, keyringOption, passphraseOption } from "../../../base/wording.js";
import { readKeyring } from "../../../keys/keyring-file.js";
import type { Lock } from "../../../keys/lock.js";
import { GivenProvider } from "../../../keys/providers/given-provider.js";
import { randomId } from "../../../keys/random.js";
import { providerRequired, type Secret } from "../../../keys/secret.js";
import { readHead } from "../sqlite/database.js";
import type { Sql } from "../sqlite/sql.js";
import { inDatabase, keyringInDatabase, type StoreFiles } from "./stored-keyring.js";

/** A database, its keyring if the owner named one, and what opens that. */
export interface NamedFiles {
  path: string;
  keyring?: string | undefined;
  secret?: Secret | undefined;
}

const MAX_PATH_BYTES = 4096;

/** The variables that decide where keyrings and pins are, as far as they are set. */
export const dataFolderVariables = (): Record<string, string> =>
  Object.fromEntries(
    ["XDG_DATA_HOME", "XDG_STATE_HOME", "LOCALAPPDATA", "HOME"].flatMap((name) =>
      process.env[name] ? [[name, process.env[name]]] : [],
    ),
  );

/** XDG_DATA_HOME counts on every system, so that one variable moves the folder. */
export function keyringFolder(): string {
  const { XDG_DATA_HOME: chosen } = process.env;
  return join(chosen ? join(chosen, "memseal") : envPaths("memseal", { suffix: "" }).data, "keyrings");
}

const existingPart = (path: string): string =>
  existsSync(path) || dirname(path) === path ? path : existingPart(dirname(path));

/** Where a path leads, even if its end does not exist yet. */
export function realPath(path: string): string {
  const part = existingPart(path);
  return join(realpathSync.native(part), path.slice(part.length));
}

/** Some file systems give every folder the number 0. */
function folderIdOf(file: string): string | undefined {
  const folder = attempt(() => statSync(dirname(file), { bigint: true }));
  return folder?.ino ? `${folder.dev}:${folder.ino}` : undefined;
}

/** Whether two paths lead to one name in one folder, which may be mounted twice. A hard link has another WAL, and is a copy. */
export function isSamePlace(one: string, other: string): boolean {
  const [a, b] = [realPath(one), realPath(other)];
  return a === b || (basename(a) === basename(b) && folderIdOf(a) !== undefined && folderIdOf(a) === folderIdOf(b));
}

export const besideDatabase = (path: string) => `${realPath(path)}.key`;

/** A container's volume, a stick or a share is still there when the data folder is gone. */
export function couldOutliveKeyringFolder(path: string): boolean {
  const deviceOf = (place: string) => statSync(existingPart(place)).dev;
  return !liesIn(tmpdir(), path) && deviceOf(path) !== deviceOf(keyringFolder());
}

/** Whether a file could be made at `path`, with the folders that lead to it. */
export function canMakeFile(path: string): boolean {
  try {
    // Asking the system would miss a Windows ACL, and a process that has changed its user.
    rmdirSync(mkdtempSync(join(existingPart(dirname(path)), ".memseal-")));
    return true;
  } catch {
    return false;
  }
}

export const liesIn = (folder: string, path: string) => realPath(path).startsWith(join(realPath(folder), sep));

/** Refuses to make a store at `path` whose keyring the data folder could not keep. */
export function requireKeyringFolder(path: string, mayNameKeyring = true): void {
  const folder = keyringFolder();
  const refusal = (why: string) =>
    new MemsealError("keyring_place_needed", (option) => {
      const orNamed = mayNameKeyring ? `, or name a lasting place with ${keyringOption(option)}` : "";
      return `The keyring of ${path} would lie in ${folder}, which ${why}. Give a passphrase (${passphraseOption(option)}) to keep it protected beside the store${orNamed}.`;
    });
  if (!isAbsolute(folder)) throw refusal("is not a full path");
  if (couldOutliveKeyringFolder(path)) throw refusal("is on another device and may be gone before the store is");
  if (!canMakeFile(join(folder, "new.key"))) throw refusal("cannot be written to");
}

/** A database may give anything as its id. */
const prefixOf = (store: string) => `${encodeURIComponent(store)}-`;

/** Each name is new, so that a store that is recovered never takes the place of an earlier one's keyring. */
export function newKeyringFile({ path, keyring }: NamedFiles, store: string, lock: Lock | undefined): string {
  if (lock?.epoch) return inDatabase(path).keyring;
  if (keyring !== undefined) return keyring;
  if (lock) return besideDatabase(path);
  requireKeyringFolder(path);
  return join(keyringFolder(), `${prefixOf(store)}${randomId().slice(0, 8)}.key`);
}

export const isInKeyringFolder = (file: string) => dirname(file) === keyringFolder();

/** The keyrings in the data folder that bear a store's id: one for each recovery too, and what a killed one was writing. */
export function keyringsOf(store: string): string[] {
  const folder = keyringFolder();
  return (attempt(() => readdirSync(folder)) ?? [])
    .filter((name) => name.startsWith(prefixOf(store)))
    .map((name) => join(folder, name));
}

/** Those that another database of this store, or an earlier one, has left in the data folder. */
export const otherKeyrings = (store: string, own: string) =>
  keyringsOf(store).filter((file) => !isSamePlace(file, own));

const noteOf = (path: string) => `${realPath(path)}.where`;

/** Leaves word beside the database of where its keyring is. */
export function noteKeyringPlace({ path, keyring }: StoreFiles): void {
  if (isInKeyringFolder(keyring)) writeDurably(noteOf(path), `${keyring}\n`);
}

function notedPlace(path: string): string | undefined {
  if (!statSync(noteOf(path), { throwIfNoEntry: false })?.isFile()) return undefined;
  return attempt(() =>
    readStart(noteOf(path), MAX_PATH_BYTES)
      .toString()
      .replace(/\p{Cc}/gu, ""),
  );
}

/** For a path at which there is no database any more. */
export const dropKeyringNote = (path: string) => void attempt(() => rmSync(noteOf(path)));

/** A new store in the place of one that was emptied would answer that nothing was ever remembered. */
export function refuseIfEmptied(path: string): void {
  const noted = notedPlace(path);
  if (!noted || !existsSync(noted)) return;
  throw new MemsealError(
    "store_damaged",
    `${path} is empty, and yet a store was kept in it, with the keyring ${noted}. Put that store back or, to start afresh, delete the empty file.`,
  );
}

const isWhole = (file: string) => file.endsWith(".key");

function fromDataFolder(sql: Sql, path: string): string | undefined {
  const head = attempt(() => readHead(sql));
  // Either may be damaged.
  const ids = [head?.store, attempt(() => sql.value<string>("SELECT json ->> 'id' FROM entries WHERE seq = 0"))];
  const look = (file: string) => ({ file, stored: attempt(() => readKeyring(file)) });
  const isOwn = ({ stored }: ReturnType<typeof look>) =>
    stored?.database && isSamePlace(stored.database.path, path) && ids.includes(stored.store);
  // The note serves a program that was started without the variables that name the folder. It leads no copy to the keys.
  const noted = notedPlace(path);
  const found = [
    ...[...new Set(ids)].flatMap((id) => (id === undefined ? [] : keyringsOf(id).filter(isWhole))).map(look),
    ...(noted ? [look(noted)].filter(isOwn) : []),
  ];
  const fitting = found.filter(({ stored }) => stored?.database?.master_key_ids.includes(head?.master_key_id ?? ""));
  // One that does not fit is still opened, to say what is wrong with it, unless it was made for another database.
  const madeForIt = found.filter((one) => !noted || isOwn(one) || basename(one.file) === basename(noted));
  const candidates = fitting.length > 0 ? fitting : madeForIt;
  return (candidates.find(isOwn) ?? candidates[0])?.file;
}

export const lookForKeyring = (sql: Sql, { path, keyring }: NamedFiles): string | undefined =>
  keyring ?? [`${path}.key`, besideDatabase(path)].find(existsSync) ?? fromDataFolder(sql, path);

export function findKeyring(sql: Sql, files: NamedFiles): string {
  const { path, keyring, secret } = files;
  if (secret instanceof GivenProvider) return inDatabase(path).keyring;
  const isNamed = keyring !== undefined && existsSync(keyring);
  if (!isNamed && attempt(() => keyringInDatabase(sql)) !== undefined) throw providerRequired();
  const found = lookForKeyring(sql, files);
  if (found !== undefined) return found;
  const note = notedPlace(path);
  const madeAt = note
    ? `at ${note}`
    : `as ${basename(path)}.key beside it, or as ${prefixOf(readHead(sql).store)}*.key in its maker's data folder`;
  throw new MemsealError(
    "keyring_missing",
    (option) =>
      `${path} cannot be read without its keyring, which was made ${madeAt}. To move a store, take that file along, and put it in ${note ? keyringFolder() : "the same place here"} or name it with ${keyringOption(option)}. ${IF_KEYRING_LOST}`,
  );
}
