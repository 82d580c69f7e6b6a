// A source's signature in a disclosed body, and the keys that a reader expects it under. docs/formats.md, "Attestations".

import { hex } from "@scure/base";
import { decode, isId, isObject, parseJson, utf8 } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import type { VerifierKey } from "../core/note.js";
import { failed, unusable } from "../core/problem.js";
import { isAdmissibleKey, verifySignature } from "../core/signature.js";
import type { Attested } from "../log/facts.js";
import type { FileCheck } from "../log/files.js";
import type { InputFile } from "../log/folder.js";
import { canonical, isText, isTime } from "./json.js";
import { plainText } from "./text.js";

export const ATTESTED_FIELDS = ["text", "source", "subject", "scope", "key", "object"];

const invalid = () => failed("attestation_invalid", "The record's attestation is not a signature over what it says.");

/** `terms` are the attestation's members besides its key and signature. */
function messageOf(body: Record<string, unknown>, terms: Record<string, unknown>): Uint8Array {
  const statement = Object.fromEntries(Object.entries(body).filter(([name]) => ATTESTED_FIELDS.includes(name)));
  if (Object.keys(terms).length === 0) return utf8(`memseal-attest/1\n${canonical(statement)}`);
  const { at, store, corrects, ...unknown } = terms;
  const isWellFormed =
    isTime(at) && (store === undefined || isText(store)) && (corrects === undefined || isId(corrects));
  if (!isWellFormed || Object.keys(unknown).length > 0) throw invalid();
  return utf8(`memseal-attest/2\n${canonical({ ...statement, ...terms })}`);
}

/** A body need have no attestation. One that it has must hold. */
export function attestingKey(body: Record<string, unknown>): string | null {
  const { attestation } = body;
  if (attestation === undefined) return null;
  const { key: keyHex, signature: signatureHex, ...terms } = isObject(attestation) ? attestation : ({} as typeof body);
  const [key, signature] = [decode(hex, keyHex, 32), decode(hex, signatureHex, 64)];
  if (key && !isAdmissibleKey(key)) {
    throw failed("attestation_weak_key", "Anyone could sign under the attestation's key.");
  }
  const correctsAnother = "corrects" in terms && "corrects" in body && terms.corrects !== body.corrects;
  if (!key || !signature || !("source" in body) || correctsAnother) throw invalid();
  if (!verifySignature(signature, messageOf(body, terms), key)) throw invalid();
  return hex.encode(key);
}

/** For a body that `attestingKey` has passed. */
export function attestedOf(
  body: Record<string, unknown>,
  key: string,
  log: VerifierKey,
  compromised: boolean,
): Attested {
  const { at = null, store = null, corrects = null } = body.attestation as Partial<Attested>;
  const for_other_store = store !== null && ![log.name, ...(log.formerNames ?? [])].includes(store);
  return { key, at, store, corrects, for_other_store, compromised };
}

export function claimsOfAttestation({ key, at, store, corrects, for_other_store, compromised }: Attested) {
  const terms = [
    at && `the time ${at}`,
    store && `${for_other_store ? "ANOTHER" : "this"} store's name, ${canonical(store)}`,
    corrects && `that they correct record ${corrects}`,
  ].filter((term) => term !== null);
  const besides = terms.length > 0 ? `with ${terms.join(" and ")}, and no other part` : "and no date or other part";
  return {
    proven: [`The holder of the key ${key} signed those fields, ${besides}.`],
    notProven: [
      compromised
        ? "That its source said this: the owner states that the key was COMPROMISED when the log received the record."
        : "That the key had not been stolen or revoked, or when it signed. Only its source can say.",
      "That its source said anything else that the record or its page shows, such as valid_from, tags or meta.",
    ],
  };
}

/** A public key as people hand it over: 64 hex digits in either case, or the text of the file that `source-key` wrote. */
export function sourceKeyIn(text: string): string | undefined {
  const file = text.trim().startsWith("{") ? parseJson(text.trim()) : undefined;
  const given = isObject(file) && file.format === "memseal-source-key/1" ? file.public_key : text.trim();
  return isText(given) && /^[0-9a-f]{64}$/i.test(given) ? given.toLowerCase() : undefined;
}

function checkAttestedBy(attested: Attested | null | undefined, named: string[]): void {
  if (!attested) throw failed("source_key_mismatch", "A source key was named, and the file shows no attested record.");
  const { key, store } = attested;
  if (!named.includes(key)) {
    throw failed("source_key_mismatch", `The record is attested by the key ${key}, which is not one that was named.`);
  }
  if (attested.compromised) {
    throw failed("attestation_compromised", "The owner states that the key was compromised when the record came.");
  }
  if (attested.for_other_store) {
    throw failed("attestation_other_store", `The source signed this for another store, ${canonical(store)}.`);
  }
}

/** What `--source-key` adds to the check of each file. */
export const requiringSourceKey =
  (check: FileCheck, named: string[]): FileCheck =>
  (log) => {
    const findings = check(log);
    if (findings.problems?.length) return findings;
    checkAttestedBy(findings.facts.attestation, named);
    return { ...findings, proven: [...findings.proven, "The attesting key is one of the source keys that you named."] };
  };

/** A key, or a file that holds one. */
export async function readSourceKey(given: string | InputFile): Promise<string> {
  if (typeof given === "string") return given;
  const key = given.size <= LIMITS.noteBytes ? sourceKeyIn(plainText(await given.read())) : undefined;
  if (key) return key;
  throw unusable("key_malformed", `${given.name} does not hold a source's public key, which is 64 hex digits.`);
}
