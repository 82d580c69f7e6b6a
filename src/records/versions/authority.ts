// With a revert authority, going back to an old value needs a capability. One names the fact's current version, so it
// is spent by the write that it allows.

import { createHmac, timingSafeEqual } from "node:crypto";
import { badInput, MemsealError } from "../../../base/error.js";
import { normalize } from "../../../base/normalize.js";
import { ed25519Signer } from "../../../keys/signer.js";
import { isAdmissibleKey, verifySignature } from "../../../verify/core/signature.js";
import { canonicalJson } from "../../ledger/entry.js";
import type { Calling } from "../context.js";

/** What a capability is good for. */
export interface RevertChallenge {
  key: string;
  currentId: string;
}

const messageOf = ({ key, currentId }: RevertChallenge) =>
  Buffer.from(`memseal-revert/1\n${canonicalJson({ key: normalize(key), current_id: currentId })}`);

const hmac = (secret: string, challenge: RevertChallenge) =>
  createHmac("sha256", secret).update(messageOf(challenge)).digest();

function hexKey(key: string, what: string): Buffer {
  if (!/^[0-9a-f]{64}$/i.test(key)) throw badInput(`The revert authority's ${what} must be 64 hex digits.`);
  return Buffer.from(key, "hex");
}

/** Made by whoever holds the authority's secret, or its Ed25519 private key in hex. It needs no store. */
export async function revertCapability(
  authority: { secret: string } | { privateKey: string },
  challenge: RevertChallenge,
): Promise<string> {
  if ("secret" in authority) return hmac(authority.secret, challenge).toString("hex");
  const signer = ed25519Signer(hexKey(authority.privateKey, "private key"));
  return Buffer.from(signer.sign(messageOf(challenge))).toString("hex");
}

const isSigned = (signature: Uint8Array, message: Uint8Array, publicKey: Uint8Array) =>
  isAdmissibleKey(publicKey) && verifySignature(signature, message, publicKey);

export function requireCapability({ settings }: Calling, { key, currentId }: RevertChallenge, capability = ""): void {
  const authority = settings.revertAuthority;
  if (!authority) return;
  const given = Buffer.from(/^([0-9a-f]{2})+$/i.test(capability) ? capability : "", "hex");
  const allowed =
    "secret" in authority
      ? given.length === 32 && timingSafeEqual(given, hmac(authority.secret, { key, currentId }))
      : isSigned(given, messageOf({ key, currentId }), hexKey(authority.publicKey, "public key"));
  if (!allowed) {
    throw new MemsealError(
      "capability_required",
      `Going back to an old value needs a capability from the revert authority, for this key and the id ${currentId}.`,
    );
  }
}
