// A source's signature over what it said. Making one needs no store.
import { createPublicKey, type KeyObject, randomBytes, verify } from "node:crypto";
import * as z from "zod";
import { MemsealError } from "../../base/error.js";
import * as field from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { ed25519Signer } from "../../keys/signer.js";
import { isAdmissibleKey } from "../../verify/core/signature.js";
import { canonicalJson } from "../ledger/entry.js";
import { fold } from "../search/terms.js";
import { type Attestation, DEFAULT_SCOPE } from "./model.js";

const hexOf = (bytes: number) =>
  z
    .string()
    .regex(new RegExp(`^[0-9a-fA-F]{${2 * bytes}}$`), `must be ${2 * bytes} hex digits`)
    .toLowerCase();
const toHex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");

export const attestationField = z.strictObject({ key: hexOf(32), signature: hexOf(64) });

export const statementInput = z.object({
  text: field.text.describe("What the source says"),
  source: field.name.describe("The name that the source goes by"),
  subject: field.label.optional().describe("Whom it is about"),
  scope: field.label.optional().describe("The scope that it is for (default: global)"),
  key: field.name.optional().describe("The fact that it names"),
  object: field.shortText.optional().describe("The fact's value"),
});
export type Statement = z.input<typeof statementInput>;
type Attested = Omit<Statement, "source"> & { source?: string; attestation?: Attestation };

/** Ed25519 keys, in hex. */
export interface SourceKey {
  publicKey: string;
  privateKey: string;
}

const messageOf = ({ text, source, subject, scope = DEFAULT_SCOPE, key, object }: Attested) =>
  Buffer.from(`memseal-attest/1\n${canonicalJson({ text, source, subject, scope, key, object })}`);

export async function generateSourceKey(): Promise<SourceKey> {
  const seed = randomBytes(32);
  return { publicKey: toHex(ed25519Signer(seed).publicKey), privateKey: toHex(seed) };
}

/** Signs a statement. The result is `remember`'s `attestation`, and holds for just these six fields. */
export async function attest(privateKey: string, statement: Statement): Promise<Attestation> {
  const signer = ed25519Signer(Buffer.from(parse(hexOf(32), privateKey, "privateKey"), "hex"));
  const signature = signer.sign(messageOf(parse(statementInput, statement)));
  return { key: toHex(signer.publicKey), signature: toHex(signature) };
}

const KEYS_KEPT = 1000;
/** Admitting a key costs far more than a signature, and a source signs many records. */
const admitted = new Map<string, KeyObject>();

function admit(key: string): KeyObject | undefined {
  const bytes = Buffer.from(key, "hex");
  if (!admitted.has(key) && isAdmissibleKey(bytes)) {
    if (admitted.size >= KEYS_KEPT) admitted.clear();
    const jwk = { kty: "OKP", crv: "Ed25519", x: bytes.toString("base64url") };
    admitted.set(key, createPublicKey({ key: jwk, format: "jwk" }));
  }
  return admitted.get(key);
}

/** Why a record's attestation does not hold. Undefined if it holds, or there is none. */
export function attestationFault(record: Attested): MemsealError | undefined {
  const { attestation, source } = record;
  if (!attestation) return undefined;
  const key = admit(attestation.key);
  if (!key) {
    return new MemsealError(
      "attestation_weak_key",
      "The attestation's key is not a sound Ed25519 key: anyone could sign under it.",
    );
  }
  if (source !== undefined && verify(null, messageOf(record), key, Buffer.from(attestation.signature, "hex")))
    return undefined;
  return new MemsealError(
    "attestation_invalid",
    "The attestation is not a signature over this text, source, subject, scope, key and object.",
  );
}

export function requireSoundAttestation(record: Attested): void {
  const fault = attestationFault(record);
  if (fault) throw fault;
}

/** The keys that are pinned for a source, if any are. Another case or width of its name does not get round them. */
function pinsOf(sourceKeys: Record<string, string[]> = {}, source: string | undefined): string[] | undefined {
  const isSource = (name: string) => source !== undefined && fold(name).trim() === fold(source).trim();
  const pinned = Object.entries(sourceKeys).filter(([name]) => isSource(name));
  return pinned.length > 0 ? pinned.flatMap(([, keys]) => keys.map((key) => key.toLowerCase())) : undefined;
}

/** Whether the owner has named this key for the source. Undefined if no key is named for it, or nothing is attested. */
export const isPinned = (sourceKeys: Record<string, string[]> | undefined, { source, attestation }: Attested) =>
  attestation && pinsOf(sourceKeys, source)?.includes(attestation.key);

/** Its source has no pinned keys, or it is attested under one of them. */
export const fitsPins = (sourceKeys: Record<string, string[]> | undefined, record: Attested) =>
  pinsOf(sourceKeys, record.source) === undefined || isPinned(sourceKeys, record) === true;

/** The label that words may bear which their source did not sign: none, if it has pinned keys. */
export const unsignedSource = (sourceKeys: Record<string, string[]> | undefined, source: string | undefined) =>
  pinsOf(sourceKeys, source) === undefined ? source : undefined;

/** The checks that need a write as it was given, beside what redaction made of it. */
export function admitAttested(given: Attested, masked: Attested, sourceKeys?: Record<string, string[]>): void {
  if (!given.attestation) {
    if (fitsPins(sourceKeys, given)) return;
    throw new MemsealError(
      "attestation_required",
      (option) => `That source has pinned keys. Give ${option("attestation")}, or leave ${option("source")} out.`,
    );
  }
  if (given.text !== masked.text || given.object !== masked.object) {
    throw new MemsealError(
      "attested_secret",
      "This attested text holds a secret, and masking it would break its signature.",
    );
  }
  if (isPinned(sourceKeys, given) === false) {
    throw new MemsealError(
      "attestation_unknown_key",
      "The attestation is under another key than those named for its source.",
    );
  }
}
