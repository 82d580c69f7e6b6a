import { hash, hkdfSync, randomBytes } from "node:crypto";
import { base64 } from "@scure/base";
import * as z from "zod";
import { attempt } from "../base/attempt.js";
import { MemsealError } from "../base/error.js";
import { IF_KEYRING_LOST } from "../base/wording.js";
import type { Lock } from "./lock.js";
import { isAffordable } from "./passphrase.js";
import { EPOCH_ID } from "./providers/epoch-id.js";
import { openAs, sealTo } from "./recipient.js";
import { decrypt, encrypt, KEY_BYTES, SEALING_BYTES } from "./seal.js";
import { lockOf, type Secret } from "./secret.js";
import { type SigningSeeds, verifierKeyOf } from "./verifier-key.js";

const FORMAT_1 = "memseal-keyring/1";
const FORMAT = "memseal-keyring/2";
const FORMATS = [FORMAT_1, FORMAT];

/** What a keyring knows of a set of legacy shares. None of it is secret. */
export interface LegacySet {
  /** The X25519 public key, in base64. */
  recipient: string;
  threshold: number;
  /** A fingerprint of each share, by its number. */
  shares: string[];
}

/** An opened keyring. */
export interface Keyring extends SigningSeeds {
  /** The id of the store's first entry. */
  store: string;
  master: Uint8Array;
  /** The master key has moved on from every erasure before this `seq`, and opens no copy from before one. */
  since: number;
  /** Lasts as long as the signing keys, and is in no anchoring credential. It is used through `keyFor`. */
  storeSecret: Uint8Array;
  /** It is release 1's, or has the same master key, and no credential has been made. */
  opensFormat1?: true | undefined;
  /** Absent while the master key lies in the clear. */
  lock?: Lock;
  /** The master key being rotated away, kept until the database is under the new one. */
  previous?: Uint8Array;
  legacy?: LegacySet;
  /** The ids of sets that have been ended. */
  revoked?: string[];
  /** The real path of its database, unless it lies beside that. It guards against slips, and is not sealed. */
  database?: string;
}

const bytes = z.base64().transform((text) => Buffer.from(text, "base64"));
const masterKeys = { master: bytes, previous: bytes.optional() };
const keyringSchema = z.strictObject({
  format: z.enum(FORMATS),
  store: z.string(),
  verifier_key: z.string().optional(),
  // The ids tell which of a store's keyrings fits a database, with no passphrase.
  database: z.strictObject({ path: z.string(), master_key_ids: z.array(z.string()) }).optional(),
  scrypt: z.strictObject({ N: z.int(), r: z.int(), p: z.int(), salt: bytes }).refine(isAffordable).optional(),
  epoch: z.strictObject({ id: z.string().regex(EPOCH_ID), ref: z.string().optional(), wrapped: bytes }).optional(),
  since: z.int().min(0).default(0),
  ...masterKeys,
  signing: bytes,
  legacy: z
    .strictObject({ recipient: z.base64(), threshold: z.int().min(2), shares: z.array(z.string()), ...masterKeys })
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

export function newKeyring(store: string, lock?: Lock): Keyring {
  const fresh = () => randomBytes(KEY_BYTES);
  return { store, master: fresh(), since: 0, logSeed: fresh(), anchorSeed: fresh(), storeSecret: fresh(), lock };
}

const derived = (key: Uint8Array, label: string) => Buffer.from(hkdfSync("sha256", key, "", label, KEY_BYTES));

/** Release 1 had none. It follows from the master key, so that every saved copy of a keyring gains the same one. */
export const storeSecretOfFormat1 = (master: Uint8Array) => derived(master, "memseal-store-secret/1");

/** The sealed field then has the two signing keys alone. */
export const opensFormat1 = ({ signing }: StoredKeyring) => signing.length === SEALING_BYTES + 2 * KEY_BYTES;

const keysBySecret = new WeakMap<Uint8Array, Map<string, Buffer>>();

/** The key for one use of the store's secret. */
export function keyFor({ storeSecret }: Keyring, label: string): Buffer {
  const keys = keysBySecret.get(storeSecret) ?? new Map<string, Buffer>();
  const key = keys.get(label) ?? derived(storeSecret, label);
  keysBySecret.set(storeSecret, keys.set(label, key));
  return key;
}

export const withNewMaster = (keyring: Keyring): Keyring => ({
  ...keyring,
  master: randomBytes(KEY_BYTES),
  previous: keyring.master,
  opensFormat1: undefined,
});

/**
 * One way, so that a saved keyring can follow, and a later one opens no earlier copy. The entry holds a random id, so an
 * erasure that was cut short, or made in a copy, never leads to the same key as another.
 */
export const afterErasure = (keyring: Keyring, erasure: { seq: number; json: string }): Keyring => ({
  ...keyring,
  master: Buffer.from(hkdfSync("sha256", keyring.master, erasure.json, "memseal-master-step/1", KEY_BYTES)),
  since: erasure.seq + 1,
});

/** Associated data that keeps each sealed field in its place, and apart from every slot. */
const purpose = (store: string, field: string) => `${FORMAT_1}\n${store}\n${field}`;

/** Whoever could swap the recipient would be sent the next master key, so the signing keys open only beside it. */
function signingField({ legacy, revoked = [], since }: Pick<Keyring, "legacy" | "revoked" | "since">): string {
  const sets = [legacy ? [legacy.recipient, legacy.threshold, legacy.shares] : null, revoked];
  return `signing\n${JSON.stringify(since === 0 ? sets : [...sets, since])}`;
}

function lastingKeys({ master, logSeed, anchorSeed, storeSecret, opensFormat1 }: Keyring): Buffer {
  const isImplied = opensFormat1 && storeSecretOfFormat1(master).equals(storeSecret);
  return Buffer.concat(isImplied ? [logSeed, anchorSeed] : [logSeed, anchorSeed, storeSecret]);
}

/** No master key is sealed under another, and under a provider not even the heirs' copy goes round the epoch. */
export function encodeKeyring(keyring: Keyring): string {
  const { store, master, since, lock, previous, legacy, revoked, database } = keyring;
  const sealed = (key: Uint8Array | undefined, field: string, secret: Uint8Array) =>
    base64.encode(key ? encrypt(key, secret, purpose(store, field)) : secret);
  const forHeirs = ({ recipient }: LegacySet, field: string, secret: Uint8Array) =>
    sealed(lock?.epoch && lock.key, field, sealTo(base64.decode(recipient), secret, purpose(store, field)));
  const file = {
    format: FORMAT,
    store,
    verifier_key: verifierKeyOf(keyring),
    database: database && { path: database, master_key_ids: [master, previous ?? []].flat().map(masterKeyId) },
    scrypt: lock?.scrypt && { ...lock.scrypt, salt: base64.encode(lock.scrypt.salt) },
    epoch: lock?.epoch && { ...lock.epoch, wrapped: base64.encode(lock.epoch.wrapped) },
    since,
    master: sealed(lock?.key, "master", master),
    previous: previous && sealed(lock?.key, "previous", previous),
    signing: sealed(master, signingField(keyring), lastingKeys(keyring)),
    legacy: legacy && {
      ...legacy,
      master: forHeirs(legacy, "legacy", master),
      previous: previous && forHeirs(legacy, "legacy previous", previous),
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

/** Undefined if it does not open. With no key, the field is in the clear. */
const opened = ({ store }: StoredKeyring, key: Uint8Array | undefined, field: string, data: Uint8Array | undefined) =>
  key && data ? decrypt(key, data, purpose(store, field)) : data;

export function unlockKeyring(stored: StoredKeyring, secret: Secret | undefined): Keyring {
  const lock = lockOf(stored, secret);
  const master = opened(stored, lock?.key, "master", stored.master);
  if (!master && lock?.scrypt) {
    throw new MemsealError("wrong_passphrase", "Wrong passphrase: it does not open this keyring.");
  }
  return { ...openWithMaster(stored, master, opened(stored, lock?.key, "previous", stored.previous)), lock };
}

/** Opens a keyring with the private key that its legacy shares make up, and with its provider if it has one. */
export function unlockAsHeir(stored: StoredKeyring, identity: Uint8Array, provider: Secret | undefined): Keyring {
  const lock = lockOf({ epoch: stored.epoch }, provider);
  const open = (field: string, data: Uint8Array | undefined) => {
    const sealed = opened(stored, lock?.key, field, data);
    return sealed && openAs(identity, sealed, purpose(stored.store, field));
  };
  const master = open("legacy", stored.legacy?.master);
  if (!master) throw keyringDamaged("bad legacy", stored.file);
  return openWithMaster(stored, master, open("legacy previous", stored.legacy?.previous));
}

function openWithMaster(stored: StoredKeyring, master?: Uint8Array, unlockedPrevious?: Uint8Array): Keyring {
  const { store, since, legacy, revoked, format, file } = stored;
  if (master?.length !== KEY_BYTES) throw keyringDamaged("bad master", file);
  const lasting = opened(stored, master, signingField(stored), stored.signing);
  const isOld = opensFormat1(stored);
  if (lasting?.length !== (isOld ? 2 : 3) * KEY_BYTES) throw keyringDamaged("bad signing", file);
  const seeds = { logSeed: lasting.subarray(0, KEY_BYTES), anchorSeed: lasting.subarray(KEY_BYTES, 2 * KEY_BYTES) };
  if (stored.verifier_key !== undefined && stored.verifier_key !== verifierKeyOf(seeds)) {
    throw keyringDamaged("its verifier key is not that of its signing keys", file);
  }
  const previous = format === FORMAT_1 ? opened(stored, master, "previous", stored.previous) : unlockedPrevious;
  if (stored.previous && previous?.length !== KEY_BYTES) throw keyringDamaged("bad previous", file);
  return {
    store,
    master,
    since,
    ...seeds,
    storeSecret: isOld ? storeSecretOfFormat1(master) : lasting.subarray(2 * KEY_BYTES),
    opensFormat1: isOld || undefined,
    previous,
    legacy: legacy && { recipient: legacy.recipient, threshold: legacy.threshold, shares: legacy.shares },
    revoked,
    database: stored.database?.path,
  };
}
