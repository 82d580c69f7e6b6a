// Whether a write may bear its source's name.

import { MemsealError } from "../../../base/error.js";
import { CLOCK_TOLERANCE_MS } from "../../store/clock.js";
import type { Reader } from "../../store/reader.js";
import { correctsAnother, requireSoundAttestation } from "../attestation.js";
import type { Reading } from "../context.js";
import type { AttestationVoid } from "../model.js";
import type { Draft } from "../write/draft.js";
import { type KeyRefusal, keysOf } from "./keys.js";

const REFUSALS: Record<KeyRefusal, () => MemsealError> = {
  required: () =>
    new MemsealError(
      "attestation_required",
      (option) => `That source has pinned keys. Give ${option("attestation")}, or leave ${option("source")} out.`,
    ),
  unknown_key: () =>
    new MemsealError(
      "attestation_unknown_key",
      "The attestation is under another key than those named for its source.",
    ),
  key_revoked: () =>
    new MemsealError(
      "attestation_key_revoked",
      "The attestation's key has been revoked. Its source must sign with another.",
    ),
  key_in_doubt: () =>
    new MemsealError(
      "attestation_key_in_doubt",
      "A change that cannot be read may have revoked the attestation's key. The owner must add it again, or revoke it.",
    ),
};

/** A store may be given a clock of its own, and `attest` knows only the machine's. */
export const isAhead = (store: Reader, time: string) =>
  Date.parse(time) > Math.max(store.now(), Date.now()) + CLOCK_TOLERANCE_MS;

/** Throws if it may not. Otherwise gives the reason why its attestation will count for nothing, if there is one. */
export function admitToSource(context: Reading, { content, exported }: Draft): AttestationVoid | undefined {
  const { attestation } = content;
  const keys = keysOf(context, content);
  const refusal = keys.refusalOf(attestation?.key);
  if (refusal) throw REFUSALS[refusal]();
  if (!attestation) return undefined;
  requireSoundAttestation(content);
  // An export need not hold the record that was corrected.
  if (attestation.corrects !== undefined && content.corrects === undefined && !exported) throw correctsAnother();
  if (attestation.at !== undefined && isAhead(context.store, attestation.at)) {
    throw new MemsealError("attestation_future", `The attestation is dated ${attestation.at}. Check both clocks.`);
  }
  const isAnotherStores =
    attestation.store !== undefined &&
    !context.store.verifierKey.startsWith(`${attestation.store}+`) &&
    !exported?.mayBeAnotherStores;
  // Anyone can write a file that looks like an export, so such a row gets no further than an unsigned one would.
  if (isAnotherStores && (!exported || keys.mustSign)) {
    throw new MemsealError("attestation_other_store", (option) => {
      const cure = exported ? `If this is your own export, give ${option("withSourceKeys", true)}.` : "";
      return `The attestation was signed for another store. ${cure}`.trim();
    });
  }
  if (exported?.isCompromised) return "compromised";
  return isAnotherStores ? "other_store" : undefined;
}
