import { hash, randomBytes } from "node:crypto";
import { base64 } from "@scure/base";
import { z } from "zod";
import { MemsealError } from "./error.js";
import { deriveKey, isAffordable, type Lock } from "./passphrase.js";
import { decrypt, encrypt, KEY_BYTES } from "./seal.js";

const FORMAT = "memseal-keyring/1";

/** An opened keyring. */
export interface Keyring {
  /** The id of the store's first entry. */
  store: string;
  master: Uint8Array;
  logSeed: Uint8Array;
  anchorSeed: Uint8Array;
  /** Absent while the master key lies in the clear. */
  lock?: Lock;
  /** The master key being rotated away, kept until every slot has been rewrapped. */
  previous?: Uint8Array;
}

const bytes = z.base64().transform((text) => Buffer.from(text, "base64"));
const keyringSchema = z.strictObject({
  format: z.literal(FORMAT),
  store: z.string(),
  scrypt: z.strictObject({ N: z.int(), r: z.int(), p: z.int(), salt: bytes }).refine(isAffordable).optional(),
  master: bytes,
  signing: bytes,
  previous: bytes.optional(),
});

/** A keyring as it is stored: parsed, and still locked. */
export type StoredKeyring = z.output<typeof keyringSchema>;

export const masterKeyId = (master: Uint8Array) =>
  hash("sha256", Buffer.concat([Buffer.from("memseal-master/1\n"), master])).slice(0, 32);

export function newKeyring(store: string, lock?: Lock): Keyring {
  const [master, logSeed, anchorSeed] = [randomBytes(KEY_BYTES), randomBytes(KEY_BYTES), randomBytes(KEY_BYTES)];
  return { store, master, logSeed, anchorSeed, lock };
}

export const withNewMaster = (keyring: Keyring): Keyring => ({
  ...keyring,
  master: randomBytes(KEY_BYTES),
  previous: keyring.master,
});

/** Associated data that keeps each sealed field in its place, and apart from every slot. */
const purpose = (store: string, field: string) => `${FORMAT}\n${store}\n${field}`;

export function encodeKeyring({ store, master, logSeed, anchorSeed, lock, previous }: Keyring): string {
  const sealed = (key: Uint8Array, field: string, secret: Uint8Array) =>
    base64.encode(encrypt(key, secret, purpose(store, field)));
  const file = {
    format: FORMAT,
    store,
    scrypt: lock && { ...lock.scrypt, salt: base64.encode(lock.scrypt.salt) },
    master: lock ? sealed(lock.key, "master", master) : base64.encode(master),
    signing: sealed(master, "signing", Buffer.concat([logSeed, anchorSeed])),
    previous: previous && sealed(master, "previous", previous),
  };
  return `${JSON.stringify(file, null, 2)}\n`;
}

const damaged = (why: string) =>
  new MemsealError("keyring_damaged", `The keyring is damaged (${why}). Restore it from a backup's key part.`);

export function parseKeyring(text: string): StoredKeyring {
  let json: { format?: unknown } | null;
  try {
    json = JSON.parse(text);
  } catch {
    // The parser's own message would quote the file, and so perhaps a key.
    throw damaged("it is not JSON");
  }
  if (typeof json?.format === "string" && json.format !== FORMAT && json.format.startsWith("memseal-keyring/")) {
    throw new MemsealError("format_too_new", "The keyring was written by a newer memseal. Upgrade to open it.");
  }
  const parsed = keyringSchema.safeParse(json);
  if (!parsed.success) throw damaged(`bad ${String(parsed.error.issues[0]?.path[0] ?? "fields")}`);
  return parsed.data;
}

export function unlockKeyring(stored: StoredKeyring, passphrase: string | undefined): Keyring {
  if (!stored.scrypt) return openWithMaster(stored, stored.master);
  if (passphrase === undefined) {
    throw new MemsealError(
      "passphrase_required",
      "The keyring is protected. Give its passphrase (MEMSEAL_PASSPHRASE, --passphrase-file or --passphrase-command).",
    );
  }
  const lock = { scrypt: stored.scrypt, key: deriveKey(passphrase, stored.scrypt) };
  const master = decrypt(lock.key, stored.master, purpose(stored.store, "master"));
  if (!master) throw new MemsealError("wrong_passphrase", "Wrong passphrase: it does not open this keyring.");
  return { ...openWithMaster(stored, master), lock };
}

export const hasMaster = (stored: StoredKeyring, master: Uint8Array) =>
  decrypt(master, stored.signing, purpose(stored.store, "signing")) !== undefined;

function openWithMaster(stored: StoredKeyring, master: Uint8Array): Keyring {
  if (master.length !== KEY_BYTES) throw damaged("bad master");
  const open = (field: string, data: Uint8Array, length: number) => {
    const secret = decrypt(master, data, purpose(stored.store, field));
    if (secret?.length !== length) throw damaged(`bad ${field}`);
    return secret;
  };
  const seeds = open("signing", stored.signing, 2 * KEY_BYTES);
  return {
    store: stored.store,
    master,
    logSeed: seeds.subarray(0, KEY_BYTES),
    anchorSeed: seeds.subarray(KEY_BYTES),
    previous: stored.previous && open("previous", stored.previous, KEY_BYTES),
  };
}
