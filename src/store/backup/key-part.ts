// A backup's key part: the keyring, the checkpoint, and what has become of the key of every sealed entry.

import { createHash } from "node:crypto";
import { fstatSync, statSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import * as z from "zod";
import type { Timestamp } from "../../../anchor/journal.js";
import { badInput } from "../../../base/error.js";
import { encodeKeyring, type Keyring, parseKeyring, type StoredKeyring } from "../../../keys/keyring.js";
import { decrypt, encrypt } from "../../../keys/seal.js";
import type { CheckpointSigner, TreeHead } from "../../ledger/checkpoint.js";
import type { Entry } from "../../ledger/entry.js";
import { checkpointSignerOf } from "../keys/custody.js";
import { type Unlogged, unloggedSchema } from "../keys/key-part-notes.js";
import { realPath } from "../keys/keyring-place.js";
import type { Holder } from "../parts.js";
import { custodyOf, partsOf } from "../parts.js";
import type { Reader } from "../reader.js";
import { storeDamaged } from "../sqlite/database.js";
import type { Sql } from "../sqlite/sql.js";
import { backupDamaged, parseLine, readHeader, readLines } from "./lines.js";
import { type Publications, publicationsOf } from "./publications.js";

const FORMAT = "memseal-keys/1";

const headerSchema = z.strictObject({
  format: z.literal(FORMAT),
  checkpoint: z.string(),
  keyring: z.looseObject({}),
  unlogged: unloggedSchema.optional(),
});
const endSchema = z.strictObject({ end: z.base64() });

/** Erasure is stated, and never inferred from a missing line, so that a lost key cannot pass for a forgotten one. */
export type KeyFate = { key: string } & (
  | { fate: "kept"; owner: string; slot: string }
  | { fate: "erased"; party?: string }
  | { fate: "lost" }
);

export interface KeyPartHeader {
  path: string;
  checkpoint: string;
  keyring: StoredKeyring;
  unlogged?: Unlogged;
}

/** A key part that is held open, so that it reads the same throughout, even if a backup replaces it. */
export interface HeldKeyPart extends KeyPartHeader {
  file: FileHandle;
}

export interface KeyPart extends TreeHead {
  path: string;
  keyring: Keyring;
  checkpoints: CheckpointSigner;
  unlogged?: Unlogged;
  /** Release 1 did not say. */
  publications?: Publications;
  timestamps?: Timestamp[];
  /** One for each sealed entry, in log order. Trust none until the last has been read: a changed file throws then. */
  fates(): AsyncGenerator<KeyFate>;
}

function erasedPartyEntries(sql: Sql): Map<string, string> {
  const parties = new Map<string, string>();
  const query = `SELECT seq, json FROM entries WHERE instr(json, '"party":') AND seq >= ? ORDER BY seq`;
  for (const { json } of sql.paged<{ seq: number; json: string }>(query, 0)) {
    const { party, entries } = JSON.parse(json);
    for (const id of entries) parties.set(id, party);
  }
  return parties;
}

export function* keyFates(store: Holder): Generator<KeyFate> {
  const { sql, catalog, log, bodies, custody } = partsOf(store);
  const parties = erasedPartyEntries(sql);
  const stored = bodies.reader();
  for (const { seq, json } of log.storedRows()) {
    const entry: Entry = JSON.parse(json);
    if (!("seal" in entry)) continue;
    const { key } = entry.seal;
    const body = stored(seq);
    if (body && !body.key) throw storeDamaged(`The key of entry ${seq} does not open.`);
    const slot = body?.key && encrypt(custody.keyring.master, body.key, body.owner).toString("base64");
    if (body && slot) yield { key, fate: "kept", owner: body.owner, slot };
    else if (catalog.isLost(seq)) yield { key, fate: "lost" };
    else yield { key, fate: "erased", party: parties.get(entry.id) };
  }
}

function* linesBeforeEnd(store: Reader, unlogged?: Unlogged): Generator<object> {
  const custody = custodyOf(store);
  // The path tells a copy of the store that this key part is not its own to replace.
  const database = realPath(custody.files.path);
  // Release 1 writes to no store that was upgraded, so a recovery can hold all later entries to their ids.
  const opensFormat1 = partsOf(store).condition?.format === 1 || undefined;
  const keyring = JSON.parse(encodeKeyring({ ...custody.keyring, previous: undefined, database, opensFormat1 }));
  yield { format: FORMAT, checkpoint: store.log.checkpoint(), keyring, unlogged };
  yield* keyFates(store);
  // A line each, since years of them would not fit into one.
  for (const timestamp of store.outside.journal.timestamps()) yield { timestamp };
}

/** Call on a snapshot that the data part has just checked. The last line authenticates the rest under the master key. */
export function* keyPartLines(store: Reader, unlogged?: Unlogged): Generator<string> {
  const digest = createHash("sha256");
  for (const value of linesBeforeEnd(store, unlogged)) {
    const line = JSON.stringify(value);
    digest.update(`${line}\n`);
    yield line;
  }
  const publications = Buffer.from(JSON.stringify(publicationsOf(store)));
  const end = encrypt(custodyOf(store).keyring.master, publications, `${FORMAT}\n${digest.digest("hex")}`);
  yield JSON.stringify({ end: end.toString("base64") });
}

/** Undefined if the file is no key part. */
export function keyPartHeader(path: string): KeyPartHeader | undefined {
  const header = readHeader(path, FORMAT, headerSchema);
  if (!header) return undefined;
  const { checkpoint, keyring, unlogged } = header;
  return { path, checkpoint, keyring: parseKeyring(JSON.stringify(keyring)), unlogged };
}

function requireKeyPart(path: string): KeyPartHeader {
  const header = keyPartHeader(path);
  if (header) return header;
  throw badInput(
    (option) => `${path} is not the key part of a backup, which is the file that ${option("keysTo")} named.`,
    "not_a_key_part",
  );
}

export const isReplaced = ({ path, file }: HeldKeyPart) => statSync(path).ino !== fstatSync(file.fd).ino;

export async function withKeyPart<Result>(path: string, use: (part: HeldKeyPart) => Promise<Result>): Promise<Result> {
  // Opening a pipe could wait for ever.
  requireKeyPart(path);
  const file = await open(path);
  try {
    const part = { ...requireKeyPart(path), file };
    return await (isReplaced(part) ? withKeyPart(path, use) : use(part));
  } finally {
    await file.close();
  }
}

export const unloggedKeyPartWarning = (path: string) =>
  `${path} was made while the store could not be written to, so the log does not count it yet, and may never. Back up over it as soon as the store can be written to.`;

const changed = (path: string) => backupDamaged(path, "it has changed since it was written");

/**
 * Yields the lines between the header and the end, and returns what the end seals. It streams, because a large store's
 * key part is hundreds of megabytes.
 */
async function* authenticatedLines(
  { path, checkpoint, file }: HeldKeyPart,
  { master }: Keyring,
): AsyncGenerator<string, string> {
  const digest = createHash("sha256");
  let [last, number] = ["", 0];
  for await (const line of readLines(path, file)) {
    if (number === 1 && parseLine(headerSchema, last)?.checkpoint !== checkpoint) throw changed(path);
    if (number > 0) digest.update(`${last}\n`);
    if (number++ > 1) yield last;
    last = line;
  }
  const end = parseLine(endSchema, last)?.end;
  if (end === undefined) throw backupDamaged(path, "it is cut short");
  const sealed = decrypt(master, Buffer.from(end, "base64"), `${FORMAT}\n${digest.digest("hex")}`);
  if (!sealed) throw changed(path);
  return sealed.toString();
}

const isTimestampLine = (line: string) => line.startsWith('{"timestamp":');

export async function readKeyPart(header: HeldKeyPart, keyring: Keyring): Promise<KeyPart> {
  const { path, unlogged } = header;
  const lines = authenticatedLines(header, keyring);
  const timestampLines: string[] = [];
  let last = await lines.next();
  for (; !last.done; last = await lines.next()) if (isTimestampLine(last.value)) timestampLines.push(last.value);
  const timestamps = timestampLines.map((line): Timestamp => JSON.parse(line).timestamp);
  const publications: Publications | undefined = last.value === "" ? undefined : JSON.parse(last.value);
  const checkpoints = checkpointSignerOf(keyring);
  const head = checkpoints.openCheckpoint(header.checkpoint);
  if (!head) throw changed(path);
  async function* fates() {
    for await (const line of authenticatedLines(header, keyring)) if (!isTimestampLine(line)) yield JSON.parse(line);
  }
  return { path, keyring, checkpoints, unlogged, publications, timestamps, fates, ...head };
}
