import { readFileSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import { GivenPassphrase } from "../../keys/given-passphrase.js";
import { encodeKeyring, type Keyring, storeSecretOfFormat1, unlockKeyring } from "../../keys/keyring.js";
import { readKeyring } from "../../keys/keyring-file.js";
import { encrypt } from "../../keys/seal.js";
import { withDatabase } from "../support/memory.js";
import { copyOf, expectAnswers } from "./support.js";

let cheapKeyring;

async function withCheapLock(path, text) {
  const passphrase = new GivenPassphrase(text);
  return { ...unlockKeyring(readKeyring(path), passphrase), lock: await passphrase.newLock() };
}

/** Release 1 had no `since` and no verifier key, and sealed the previous master key under the new one. */
export function writeAsRelease1(file, { previous, ...keyring }) {
  const old = { ...keyring, opensFormat1: true, storeSecret: storeSecretOfFormat1(keyring.master) } as Keyring;
  const { since: _, verifier_key: __, ...fields } = JSON.parse(encodeKeyring(old));
  const format = "memseal-keyring/1";
  const sealed = previous && encrypt(keyring.master, previous, `${format}\n${keyring.store}\nprevious`);
  writeFileSync(file, JSON.stringify({ ...fields, format, previous: sealed?.toString("base64") }));
}

/** A copy of release 1's store, for tests that open it often: its keyring has the same keys under a cheap lock. */
export async function oldCopy() {
  const copy = copyOf("format-1");
  const { path, passphrase } = copy.options;
  cheapKeyring ??= await withCheapLock(`${path}.key`, passphrase);
  writeAsRelease1(`${path}.key`, cheapKeyring);
  const notices = [];
  const open = (more = {}) => copy.open({ onNotice: (notice) => notices.push(notice), ...more });
  return { ...copy, path, keyring: cheapKeyring, notices, open };
}

export const formatOf = (path) => withDatabase(path, (database) => database.pragma("user_version", { simple: true }));
export const rowsOf = (path, query) => withDatabase(path, (database) => database.prepare(query).all());

/** The slots of a store of format 1 that hold a key, each with the owner that it is bound to. */
export const oldSlotsOf = (path) =>
  rowsOf(
    path,
    "SELECT * FROM slots JOIN (SELECT slot, owner FROM bodies UNION SELECT slot, owner FROM segments) USING (slot)",
  );

/** Every statement of the schema, and every row. */
export const contentsOf = (path) =>
  withDatabase(path, (database) =>
    database
      .prepare("SELECT type, name, sql FROM sqlite_schema ORDER BY name")
      .all()
      .map(({ type, name, sql }) => [sql, type === "table" && database.prepare(`SELECT * FROM ${name}`).all()]),
  );

export async function expectWhole(memory, { expected, file }) {
  await expectAnswers(memory, expected);
  expect((await memory.verify({ since: readFileSync(file("early.checkpoint"), "utf8") })).problems).toEqual([]);
}
