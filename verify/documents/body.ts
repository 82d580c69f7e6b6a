// Opens a body whose key a document shows: docs/formats.md, "Bodies".
import { gcm } from "@noble/ciphers/aes.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, concatBytes } from "@noble/hashes/utils.js";
import { isObject, parseJson, repeatsAMember, utf8 } from "../core/encoding.js";
import type { Entry, Seal } from "../core/entry.js";
import { leafHash } from "../core/merkle.js";
import { failed } from "../core/problem.js";
import { isTime } from "./shape.js";

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Checks that these are the ciphertext and the key that a seal commits to. */
function checkSeal(seal: Seal, data: Uint8Array, key: Uint8Array): void {
  if (bytesToHex(leafHash(data)) !== seal.body) throw failed("body_edited", "A body is not the one its entry sealed.");
  if (key.length !== 32 || bytesToHex(sha256(concatBytes(utf8("memseal-key/1\n"), key))) !== seal.key) {
    throw failed("body_key_wrong", "A key is not the one its entry sealed.");
  }
}

/** AES-256-GCM over nonce ‖ ciphertext ‖ tag. */
export function decrypt(data: Uint8Array, key: Uint8Array, associatedData: Uint8Array): Uint8Array | undefined {
  if (key.length !== 32 || data.length < NONCE_BYTES + TAG_BYTES) return undefined;
  try {
    return gcm(key, data.subarray(0, NONCE_BYTES), associatedData).decrypt(data.subarray(NONCE_BYTES));
  } catch {
    return undefined;
  }
}

function ownerOf(entry: Entry, party: string | undefined): string | undefined {
  if (entry.type === "record") return entry.id;
  if (entry.type === "change") return entry.record;
  return entry.type === "party" ? party : "store";
}

/** Checks an entry's seal and opens its body. A `party` entry does not name its owner, so the caller must. */
export function openBody(entry: Entry, data: Uint8Array, key: Uint8Array, party?: string): Record<string, unknown> {
  if (!("seal" in entry)) throw failed("body_unexpected", `A ${entry.type} entry has no body.`);
  checkSeal(entry.seal, data, key);
  const owner = ownerOf(entry, party);
  const plain = owner === undefined ? undefined : decrypt(data, key, utf8(owner));
  const isPadded = plain && plain.length % 64 === 0;
  const body = isPadded ? parseJson(plain) : undefined;
  if (!plain || !isObject(body)) {
    throw failed("body_malformed", "A body does not open to padded JSON under its key and owner.");
  }
  if (repeatsAMember(plain, body)) throw failed("body_malformed", "A body gives a member twice.");
  if (!isTime(body.at) || !body.at.startsWith(`${entry.day}T`)) {
    throw failed("body_malformed", "A body's time does not fall on its entry's day.");
  }
  return body;
}
