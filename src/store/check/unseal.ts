// The cryptography of a body's check. It reads nothing but what it is given, so any thread can do it.

import { decrypt, hashCiphertext, hashKey, WRAPPED_KEY_BYTES } from "../../../keys/seal.js";
import type { SealedBody, WrappedPage } from "../bodies.js";
import { bucketOf, unwrap } from "../keys/slots.js";

/** What a stored body turns out to be. It holds no key, and nothing has yet been held against its entry. */
export interface Unsealed {
  owner: string;
  bodyHash: string;
  /** Undefined if its slot does not open. */
  keyHash: string | undefined;
  /** Undefined if it does not open under that key and owner. */
  json: string | undefined;
}

export function unseal({ owner, data, key }: SealedBody): Unsealed {
  const plaintext = key && typeof owner === "string" ? decrypt(key, data, owner) : undefined;
  return { owner, bodyHash: hashCiphertext(data), keyHash: key && hashKey(key), json: plaintext?.toString() };
}

export function unsealPage({ rows, bytes, bucketKeys }: WrappedPage): Unsealed[] {
  let offset = 0;
  const next = (length: number) => {
    offset += length;
    return Buffer.from(bytes.buffer, bytes.byteOffset + offset - length, length);
  };
  return rows.map(([, owner, slot, dataBytes]) => {
    const [bucketKey, wrapped, data] = [bucketKeys.get(bucketOf(slot)), next(WRAPPED_KEY_BYTES), next(dataBytes)];
    return unseal({ owner, data, key: bucketKey && unwrap(bucketKey, wrapped, "body", slot) });
  });
}
