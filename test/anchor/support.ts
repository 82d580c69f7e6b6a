import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { openMemory } from "../../src/index.js";
import { runVerifier } from "../../verify/ui/command.js";
import { filesUnder, tempDir } from "../support/files.js";
import { readerArgs } from "../support/localnet.js";

const PASSPHRASE = "a passphrase for the anchor tests";

async function open(path, passphrase) {
  const memory = await openMemory({ path, keyring: `${path}.key`, passphrase });
  onTestFinished(() => memory.close());
  return { memory, path, passphrase, l3: memory.l3 };
}

let written = 0;
export const fill = (memory, count, fields = {}) =>
  memory.rememberMany(Array.from({ length: count }, () => ({ text: `Parcel ${written++} left the depot`, ...fields })));

// Wrapping a keyring takes seconds, so protected stores start as copies of one.
let protectedFiles;
async function newProtectedFiles() {
  const folder = tempDir();
  await (await openMemory({ path: join(folder, "memory.db"), passphrase: PASSPHRASE })).close();
  return filesUnder(folder);
}

/** A store with a few records. Only a protected one may publish ciphertext. */
export async function newStore({ records = 3, protect = false } = {}) {
  const folder = tempDir();
  if (protect) {
    protectedFiles ??= await newProtectedFiles();
    for (const [path, bytes] of protectedFiles) writeFileSync(join(folder, basename(path)), bytes, { mode: 0o600 });
  }
  const store = await open(join(folder, "memory.db"), protect ? PASSPHRASE : undefined);
  const ids = (await fill(store.memory, records)).map(({ id }) => id);
  return { ...store, ids, key: store.memory.verifierKey };
}

/** A second, writable copy of a store that is at rest. */
export function copyOf({ path, passphrase }) {
  const folder = tempDir();
  cpSync(dirname(path), folder, { recursive: true });
  return open(join(folder, "memory.db"), passphrase);
}

export const on = ({ rpc, upload, gateway, wallet }, more = {}) => ({
  ...{ network: "localnet", rpc, upload, gateway, wallet },
  ...more,
});

/** `l3-verify`'s JSON verdict on a folder or a localnet, with its exit status and problem codes. */
export async function verdictOn(place, key, ...more) {
  let text = "";
  const out = { write: (part) => (text += part) };
  const where = typeof place === "string" ? ["--from", place] : readerArgs(place);
  const exit = await runVerifier([key, ...where, ...more, "--json"], { stdout: out, stderr: out });
  const verdict = JSON.parse(text);
  return { ...verdict, exit, codes: verdict.problems.map(({ code }) => code) };
}

export const bundlePaths = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".json"))
    .sort()
    .map((name) => join(folder, name));

export function bundlesAt(place) {
  const files =
    typeof place === "string"
      ? bundlePaths(place).map((path) => readFileSync(path))
      : [...place.storage.payloads.values()];
  return files.map((bytes) => JSON.parse(Buffer.from(bytes).toString()));
}

export const bodyIdsAt = (place) => bundlesAt(place).flatMap(({ records }) => records.map(({ id }) => id));
export const memosOn = (net) => net.chain.landed.filter(({ err }) => err === null).flatMap(({ memos }) => memos);
export const statesOf = async (l3) => (await l3.status()).map(({ state }) => state);
export const sizeOf = async (memory) => Number((await memory.checkpoint()).split("\n")[1]);
