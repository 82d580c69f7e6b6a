// A source's signature over what it said. Making one needs no store.
import { createPublicKey, type KeyObject, randomBytes, verify } from "node:crypto";
import * as z from "zod";
import { MemsealError } from "../../base/error.js";
import * as field from "../../base/fields.js";
import { withoutUndefined } from "../../base/json.js";
import { parse } from "../../base/parse.js";
import { ed25519Signer } from "../../keys/signer.js";
import { isAdmissibleKey } from "../../verify/core/signature.js";
import { sourceKeyIn } from "../../verify/documents/attestation.js";
import { canonicalJson, isoTime } from "../ledger/entry.js";
import { type Attestation, DEFAULT_SCOPE, type StoredRecord } from "./model.js";

const hexOf = (bytes: number) =>
  z
    .string()
    .regex(new RegExp(`^[0-9a-fA-F]{${2 * bytes}}$`), `must be ${2 * bytes} hex digits`)
    .toLowerCase();
const toHex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");

const ORIGIN = /^memseal\/[1-9A-HJ-NP-Za-km-z]{32,44}$/;

/** An attestation's members are signed as they stand, so none is rewritten. */
export const attestationField = z.strictObject({
  key: hexOf(32),
  signature: hexOf(64),
  at: field.timeText.refine((time) => new Date(time).toJSON() === time, "must be as `attest` gave it").optional(),
  store: field.name.regex(ORIGIN, "must be as `attest` gave it").optional(),
  corrects: field.id.optional(),
});

export const publicKeyField = z
  .string()
  .max(field.MAX_SHORT_LENGTH)
  .overwrite((given) => sourceKeyIn(given) ?? "")
  .refine((key) => key !== "", "must be a source's public key: 64 hex digits, or what its key file holds");

export const statementInput = z.object({
  text: field.text.describe("What the source says"),
  source: field.name.describe("The name that the source goes by"),
  subject: field.label.optional().describe("Whom it is about"),
  scope: field.label.optional().describe("The scope that it is for (default: global)"),
  key: field.name.optional().describe("The fact that it names"),
  object: field.shortText.optional().describe("The fact's value"),
  store: field.name
    .overwrite((line) => line.trim().split("+")[0] ?? "")
    .refine((origin) => ORIGIN.test(origin), "must be the line that `memseal identity` prints")
    .optional()
    .describe("The verifier key of the one store that may take it"),
  corrects: field.id.optional().describe("The id of the one record that it may correct"),
  at: field.time.optional().describe("When it is said (default: now)"),
});
export type Statement = z.input<typeof statementInput>;
type Terms = Omit<Attestation, "key" | "signature">;
type Attested = Omit<Statement, "source" | "store" | "at"> & { source?: string; attestation?: Attestation };

/** Ed25519 keys, in hex. */
export interface SourceKey {
  publicKey: string;
  privateKey: string;
}

/** The two versions have different first lines, so that neither can be made of the other. */
function messageOf({ text, source, subject, scope = DEFAULT_SCOPE, key, object }: Attested, terms: Terms): Buffer {
  const { at, store, corrects } = terms;
  const signed = canonicalJson({ text, source, subject, scope, key, object, at, store, corrects });
  return Buffer.from(`memseal-attest/${at === undefined ? 1 : 2}\n${signed}`);
}

/** Whether two records have the same six fields that an attestation covers. */
export const sayTheSame = (left: Attested, right: Attested) => messageOf(left, {}).equals(messageOf(right, {}));

export async function generateSourceKey(): Promise<SourceKey> {
  const seed = randomBytes(32);
  return { publicKey: toHex(ed25519Signer(seed).publicKey), privateKey: toHex(seed) };
}

/** Signs a statement and its time. The result is the `attestation` of `remember` or `correct`, for just these fields. */
export async function attest(privateKey: string, statement: Statement): Promise<Attestation> {
  const signer = ed25519Signer(Buffer.from(parse(hexOf(32), privateKey, "privateKey"), "hex"));
  const { at = isoTime(Date.now()), store, corrects, ...said } = parse(statementInput, statement);
  const terms = withoutUndefined({ at, store, corrects });
  return { key: toHex(signer.publicKey), signature: toHex(signer.sign(messageOf(said, terms))), ...terms };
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

const weakKey = () =>
  new MemsealError("attestation_weak_key", "That is not a sound Ed25519 key: anyone could sign under it.");

export function requireSoundKey(key: string): void {
  if (!admit(key)) throw weakKey();
}

export const correctsAnother = () =>
  new MemsealError("attestation_invalid", "The attestation was signed as the correction of another record.");

/** Why a record's attestation does not hold. Undefined if it holds, or there is none. */
export function attestationFault(record: Attested): MemsealError | undefined {
  const { attestation, source } = record;
  if (!attestation) return undefined;
  const key = admit(attestation.key);
  if (!key) return weakKey();
  const { at, store, corrects, signature } = attestation;
  if (corrects !== undefined && corrects !== (record.corrects ?? corrects)) return correctsAnother();
  const isWhole = source !== undefined && (at !== undefined || (store ?? corrects) === undefined);
  if (isWhole && verify(null, messageOf(record, attestation), key, Buffer.from(signature, "hex"))) return undefined;
  return new MemsealError(
    "attestation_invalid",
    "The attestation is not a signature over this text, source, subject, scope, key and object.",
  );
}

export function requireSoundAttestation(record: Attested): void {
  const fault = attestationFault(record);
  if (fault) throw fault;
}

/** The key of a record's attestation, unless that has lost its standing. */
export const standingKey = ({ body, state }: StoredRecord) =>
  state.attestation_void ? undefined : body.attestation?.key;

export const isCompromised = ({ state }: StoredRecord) => state.attestation_void === "compromised";
