import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { GivenPassphrase } from "../../keys/given-passphrase.js";
import { parseKeyring, unlockKeyring } from "../../keys/keyring.js";
import { decrypt } from "../../keys/seal.js";
import { recoverMemory } from "../../src/custody/recover.js";
import { tempDir } from "../support/files.js";
import { tempMemory, withDatabase } from "../support/memory.js";

export const ALICE = ["Alice is allergic to quince", "Alice lives in Zanzibar"];
export const BOB = ["Bob plays the oboe", "Bob keeps bees"];

/** A store with two subjects, and a place for its backups. */
export async function household(options = {}) {
  const opened = await tempMemory(options);
  const write = (texts, subject) => opened.memory.rememberMany(texts.map((text) => ({ text, subject })));
  const [alice, bob] = [await write(ALICE, "alice"), await write(BOB, "bob")].map((all) => all.map(({ id }) => id));
  const away = tempDir();
  const [folder, keysTo] = [join(away, "data"), join(away, "safe", "memory.keys")];
  const backup = (to = keysTo) => opened.memory.keys.backup(folder, { keysTo: to });
  return { ...opened, alice, bob, away, folder, keysTo, backup };
}

export const texts = async (memory) => (await memory.list({ limit: 1000 })).records.map(({ text }) => text).sort();
export const sorted = (...lists) => lists.flat().sort();

export async function expectSound(memory, ...expected) {
  expect((await memory.verify()).problems).toEqual([]);
  expect(await texts(memory)).toEqual(sorted(...expected));
}

/** Where no pin shows that the log went further than a backup. */
export const ON_ANOTHER_MACHINE = { pin: false };

/** Recovers into a new folder, and opens the result. */
export async function recovered(options) {
  const path = join(tempDir(), "memory.db");
  const result = await recoverMemory({ path, ...options });
  return { result, ...(await tempMemory({ path, passphrase: options.newPassphrase ?? options.passphrase })) };
}

export const refusal = (promise) =>
  promise.then(
    () => expect.unreachable("It was not refused."),
    (error) => error,
  );

export const linesOf = (file) =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

/** A copy of a backup's part, with its lines changed. */
export function edited(file, change) {
  const copy = join(tempDir(), "edited");
  writeFileSync(
    copy,
    change(linesOf(file))
      .map((line) => `${JSON.stringify(line)}\n`)
      .join(""),
  );
  return copy;
}

export function mastersIn(keyringText, passphrase = undefined) {
  const { master, previous } = unlockKeyring(parseKeyring(keyringText), GivenPassphrase.ifAny(passphrase));
  return previous ? [master, previous] : [master];
}

/** The wrapped keys and ciphertext of a database, and all that could be their associated data. */
export const holdingsOfStore = (path) =>
  withDatabase(path, (database) => {
    const column = (query) => database.prepare(query).pluck().all();
    const buckets = "(SELECT * FROM buckets UNION SELECT * FROM spare_buckets)";
    const inPlace = `SELECT wrapped, 'body ' || slot AS place FROM slots
      UNION ALL SELECT wrapped, 'segment ' || slot FROM slots
      UNION ALL SELECT wrapped, 'bucket ' || level || ' ' || position FROM ${buckets}`;
    return {
      wrappedKeys: database.prepare(inPlace).all(),
      sealed: column("SELECT data FROM bodies"),
      owners: column("SELECT owner FROM bodies UNION SELECT json ->> 'id' FROM entries"),
    };
  });

export function holdingsOfPart(file) {
  const lines = linesOf(file);
  const bytes = (text) => Buffer.from(text, "base64");
  return {
    wrappedKeys: lines.flatMap(({ slot, owner }) => (slot ? { wrapped: bytes(slot), place: owner } : [])),
    sealed: lines.flatMap(({ data }) => (data ? [bytes(data)] : [])),
    owners: readFileSync(file, "utf8").match(/\b[0-9a-f]{32}\b/g),
  };
}

/** All that opens when the master keys, and each key that they lead to, are tried on every wrapped key and ciphertext. */
export function tryEveryKey(masters, ...holdings) {
  const all = (field) => holdings.flatMap((held) => held[field] ?? []);
  const inHex = (list) => new Set(list.map((bytes) => Buffer.from(bytes).toString("hex")));
  const [keys, wrappedKeys] = [inHex(masters), all("wrappedKeys")];
  // The loop also visits the keys that it adds.
  for (const key of keys) {
    for (const { wrapped, place } of wrappedKeys) {
      const found = decrypt(Buffer.from(key, "hex"), wrapped, place);
      if (found) keys.add(found.toString("hex"));
    }
  }
  const owners = [...new Set(["store", ...all("owners")])];
  const [tried, sealed] = [keys, inHex(all("sealed"))].map((set) => Array.from(set, (hex) => Buffer.from(hex, "hex")));
  const open = (key, data) => owners.flatMap((owner) => decrypt(key, data, owner) ?? []);
  return tried.flatMap((key) => sealed.flatMap((data) => open(key, data))).join("\n");
}
