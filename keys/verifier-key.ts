// The public name of a log, as c2sp.org/signed-note spells it.
import { hash } from "node:crypto";
import { base58, base64, hex } from "@scure/base";
import { ed25519Signer } from "./signer.js";

const ED25519 = Buffer.of(1);

/** All that signs as a store. An anchoring credential holds these, so nothing else may rest on them. */
export interface SigningSeeds {
  logSeed: Uint8Array;
  anchorSeed: Uint8Array;
}

export const originOf = (anchorKey: Uint8Array) => `memseal/${base58.encode(anchorKey)}`;

export function noteKeyOf(origin: string, publicKey: Uint8Array) {
  const typedKey = Buffer.concat([ED25519, publicKey]);
  const keyId = hash("sha256", Buffer.concat([Buffer.from(`${origin}\n`), typedKey]), "buffer").subarray(0, 4);
  return { keyId, verifierKey: `${origin}+${hex.encode(keyId)}+${base64.encode(typedKey)}` };
}

/** Undefined unless it is just what `noteKeyOf` gives. */
export function parseNoteKey(text: string): { origin: string; publicKey: Buffer } | undefined {
  const [, origin = "", key = ""] = /^([^+]+)\+[0-9a-f]{8}\+(.{44})$/.exec(text) ?? [];
  const publicKey = Buffer.from(key, "base64").subarray(ED25519.length);
  return publicKey.length === 32 && noteKeyOf(origin, publicKey).verifierKey === text
    ? { origin, publicKey }
    : undefined;
}

export const verifierKeyOf = ({ logSeed, anchorSeed }: SigningSeeds): string =>
  noteKeyOf(originOf(ed25519Signer(anchorSeed).publicKey), ed25519Signer(logSeed).publicKey).verifierKey;
