import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { GivenPassphrase } from "../../keys/given-passphrase.js";
import { parseKeyring, unlockKeyring } from "../../keys/keyring.js";
import { decrypt, WRAPPED_KEY_BYTES } from "../../keys/seal.js";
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

/** The slots and ciphertext of a database, and every id that could be an owner. */
export const holdingsOfStore = (path) =>
  withDatabase(path, (database) => {
    const column = (query) => database.prepare(query).pluck().all();
    return {
      slots: column("SELECT wrapped FROM slots"),
      sealed: column("SELECT data FROM bodies"),
      owners: column(
        "SELECT owner FROM bodies UNION SELECT owner FROM segments UNION SELECT json ->> 'id' FROM entries",
      ),
    };
  });

export function holdingsOfPart(file) {
  const lines = linesOf(file);
  const bytes = (field) => lines.flatMap((line) => (line[field] ? [Buffer.from(line[field], "base64")] : []));
  return { slots: bytes("slot"), sealed: bytes("data"), owners: readFileSync(file, "utf8").match(/\b[0-9a-f]{32}\b/g) };
}

/** All that opens when every master key is tried on every slot, and every key found on every ciphertext. */
export function tryEveryKey(masters, ...holdings) {
  const all = (field) => holdings.flatMap((held) => held[field] ?? []);
  const owners = [...new Set(["store", ...all("owners")])];
  const open = (keys, ciphertexts) =>
    keys.flatMap((key) => ciphertexts.flatMap((data) => owners.flatMap((owner) => decrypt(key, data, owner) ?? [])));
  const keys = open(
    masters,
    all("slots").filter(({ length }) => length === WRAPPED_KEY_BYTES),
  );
  const distinct = (buffers) => [...new Map(buffers.map((buffer) => [buffer.toString("hex"), buffer])).values()];
  return open(distinct([...masters, ...keys].map((key) => Buffer.from(key))), distinct(all("sealed"))).join("\n");
}
