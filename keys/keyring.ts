import { hash, randomBytes } from "node:crypto";
import { base64 } from "@scure/base";
import * as z from "zod";
import { attempt } from "../base/attempt.js";
import { MemsealError } from "../base/error.js";
import { IF_KEYRING_LOST, passphraseOption } from "../base/wording.js";
import type { GivenPassphrase } from "./given-passphrase.js";
import { isAffordable, type Lock } from "./passphrase.js";
import { openAs, sealTo } from "./recipient.js";
import { decrypt, encrypt, KEY_BYTES } from "./seal.js";

const FORMAT = "memseal-keyring/1";
/** Format 1 with `database`. Its fields are sealed as they are there. */
const FORMAT_WITH_DATABASE = "memseal-keyring/2";
const FORMATS = [FORMAT, FORMAT_WITH_DATABASE];

/** What a keyring knows of a set of legacy shares. None of it is secret. */
export interface LegacySet {
  /** The X25519 public key, in base64. */
  recipient: string;
  threshold: number;
  /** A fingerprint of each share, by its number. */
  shares: string[];
}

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
  legacy?: LegacySet;
  /** The ids of sets that have been ended. */
  revoked?: string[];
  /** The real path of its database, unless it lies beside that. It guards against slips, and is not sealed. */
  database?: string;
}

const bytes = z.base64().transform((text) => Buffer.from(text, "base64"));
const keyringSchema = z.strictObject({
  format: z.enum(FORMATS),
  store: z.string(),
  // The ids tell which of a store's keyrings fits a database, with no passphrase.
  database: z.strictObject({ path: z.string(), master_key_ids: z.array(z.string()) }).optional(),
  scrypt: z.strictObject({ N: z.int(), r: z.int(), p: z.int(), salt: bytes }).refine(isAffordable).optional(),
  master: bytes,
  signing: bytes,
  previous: bytes.optional(),
  legacy: z
    .strictObject({ recipient: z.base64(), threshold: z.int().min(2), shares: z.array(z.string()), master: bytes })
    .optional(),
  revoked: z.array(z.string()).optional(),
});

/** A keyring as it is stored: parsed, and still locked. */
export type StoredKeyring = z.output<typeof keyringSchema> & {
  /** Where it was read, for errors to name. */
  file?: string;
};

export const masterKeyId = (master: Uint8Array) =>
  hash("sha256", Buffer.concat([Buffer.from("memseal-master/1\n"), master])).slice(0, 32);

export const masterKeyIds = ({ master, previous }: Keyring) =>
  (previous ? [master, previous] : [master]).map(masterKeyId);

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

/** Whoever could swap the recipient would be sent the next master key, so the signing keys open only beside it. */
const signingField = ({ legacy, revoked = [] }: Pick<Keyring, "legacy" | "revoked">) =>
  `signing\n${JSON.stringify([legacy ? [legacy.recipient, legacy.threshold, legacy.shares] : null, revoked])}`;

export function encodeKeyring(keyring: Keyring): string {
  const { store, master, logSeed, anchorSeed, lock, previous, legacy, revoked, database } = keyring;
  const sealed = (key: Uint8Array, field: string, secret: Uint8Array) =>
    base64.encode(encrypt(key, secret, purpose(store, field)));
  const file = {
    format: database === undefined ? FORMAT : FORMAT_WITH_DATABASE,
    store,
    database: database && { path: database, master_key_ids: masterKeyIds(keyring) },
    scrypt: lock && { ...lock.scrypt, salt: base64.encode(lock.scrypt.salt) },
    master: lock ? sealed(lock.key, "master", master) : base64.encode(master),
    signing: sealed(master, signingField(keyring), Buffer.concat([logSeed, anchorSeed])),
    previous: previous && sealed(master, "previous", previous),
    legacy: legacy && {
      ...legacy,
      master: base64.encode(sealTo(base64.decode(legacy.recipient), master, purpose(store, "legacy"))),
    },
    revoked: revoked?.length ? revoked : undefined,
  };
  return `${JSON.stringify(file, null, 2)}\n`;
}

export const keyringDamaged = (why: string, file: string | undefined) =>
  new MemsealError("keyring_damaged", `The keyring ${file ? `${file} ` : ""}is damaged (${why}). ${IF_KEYRING_LOST}`);

export function parseKeyring(text: string, file?: string): StoredKeyring {
  // The parser's own message would quote the file, and so perhaps a key.
  const json: { format?: unknown } | null | undefined = attempt(() => JSON.parse(text));
  if (json === undefined) throw keyringDamaged("it is not JSON", file);
  const format = typeof json?.format === "string" ? json.format : "";
  if (format.startsWith("memseal-keyring/") && !FORMATS.includes(format)) {
    throw new MemsealError("format_too_new", "The keyring was written by a newer memseal. Upgrade to open it.");
  }
  const parsed = keyringSchema.safeParse(json);
  if (!parsed.success) throw keyringDamaged(`bad ${String(parsed.error.issues[0]?.path[0] ?? "fields")}`, file);
  return { ...parsed.data, file };
}

export function unlockKeyring(stored: StoredKeyring, passphrase: GivenPassphrase | undefined): Keyring {
  if (!stored.scrypt) return openWithMaster(stored, stored.master);
  if (passphrase === undefined) {
    throw new MemsealError(
      "passphrase_required",
      (option) => `The keyring is protected. Give its passphrase (${passphraseOption(option)}).`,
    );
  }
  const lock = passphrase.lockFor(stored.scrypt);
  const master = decrypt(lock.key, stored.master, purpose(stored.store, "master"));
  if (!master) throw new MemsealError("wrong_passphrase", "Wrong passphrase: it does not open this keyring.");
  return { ...openWithMaster(stored, master), lock };
}

/** Opens a keyring with the private key that its legacy shares make up. */
export function unlockAsHeir(stored: StoredKeyring, identity: Uint8Array): Keyring {
  const master = stored.legacy && openAs(identity, stored.legacy.master, purpose(stored.store, "legacy"));
  if (!master) throw keyringDamaged("bad legacy", stored.file);
  return openWithMaster(stored, master);
}

export const hasMaster = (stored: StoredKeyring, master: Uint8Array) =>
  decrypt(master, stored.signing, purpose(stored.store, signingField(stored))) !== undefined;

function openWithMaster(stored: StoredKeyring, master: Uint8Array): Keyring {
  if (master.length !== KEY_BYTES) throw keyringDamaged("bad master", stored.file);
  const open = (field: string, data: Uint8Array, length: number) => {
    const secret = decrypt(master, data, purpose(stored.store, field));
    if (secret?.length !== length) throw keyringDamaged(`bad ${field.split("\n")[0]}`, stored.file);
    return secret;
  };
  const seeds = open(signingField(stored), stored.signing, 2 * KEY_BYTES);
  const { legacy, revoked } = stored;
  return {
    store: stored.store,
    master,
    logSeed: seeds.subarray(0, KEY_BYTES),
    anchorSeed: seeds.subarray(KEY_BYTES),
    previous: stored.previous && open("previous", stored.previous, KEY_BYTES),
    legacy: legacy && { recipient: legacy.recipient, threshold: legacy.threshold, shares: legacy.shares },
    revoked,
    database: stored.database?.path,
  };
}
