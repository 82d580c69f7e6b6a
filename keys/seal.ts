import { createCipheriv, createDecipheriv, hash, type KeyObject } from "node:crypto";
import { random } from "./random.js";

export const KEY_BYTES = 32;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** What `encrypt` adds to a plaintext. */
export const SEALING_BYTES = NONCE_BYTES + TAG_BYTES;
export const WRAPPED_KEY_BYTES = SEALING_BYTES + KEY_BYTES;
// Without this, Node accepts tags as short as 4 bytes.
const GCM = { authTagLength: TAG_BYTES };
const LEAF_PREFIX = Buffer.of(0);
const KEY_PREFIX = Buffer.from("memseal-key/1\n");

export type Key = Uint8Array | KeyObject;

/** What an entry commits to. The key is hashed too, because GCM alone lets one ciphertext open under two keys. */
export interface Seal {
  body: string;
  key: string;
}

export const newKey = () => random(KEY_BYTES);

/** AES-256-GCM under a random nonce. Returns nonce ‖ ciphertext ‖ tag. */
export function encrypt(key: Key, plaintext: Uint8Array, associated: string | Uint8Array): Buffer {
  const nonce = random(NONCE_BYTES);
  const cipher = createCipheriv("aes-256-gcm", key, nonce, GCM).setAAD(Buffer.from(associated));
  return Buffer.concat([nonce, cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]);
}

/** The plaintext, or undefined if the key, the data or the associated data is not the one sealed. */
export function decrypt(key: Key, data: Uint8Array, associated: string | Uint8Array): Buffer | undefined {
  // One flipped bit in a row's header turns its blob into text or a number.
  if (!ArrayBuffer.isView(data)) return undefined;
  if (data.length < NONCE_BYTES + TAG_BYTES) return undefined;
  const decipher = createDecipheriv("aes-256-gcm", key, data.subarray(0, NONCE_BYTES), GCM);
  decipher.setAAD(Buffer.from(associated)).setAuthTag(data.subarray(-TAG_BYTES));
  const plaintext = decipher.update(data.subarray(NONCE_BYTES, -TAG_BYTES));
  try {
    decipher.final();
  } catch {
    return undefined;
  }
  return plaintext;
}

export const hashCiphertext = (data: Uint8Array) => hash("sha256", Buffer.concat([LEAF_PREFIX, data]));
export const hashKey = (key: Uint8Array) => hash("sha256", Buffer.concat([KEY_PREFIX, key]));
