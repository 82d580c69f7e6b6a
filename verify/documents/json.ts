// What reports, disclosures and certificates share: one reading of their JSON, and the log key's signature over it.

import { base64, hex } from "@scure/base";
import type { Dated } from "../core/dates.js";
import { decode, hasMoreValues, isObject, parseJson, repeatsAMember, respellsANumber, utf8 } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import { KEY_TYPE, type VerifierKey } from "../core/note.js";
import { failed, type Problem, unchecked } from "../core/problem.js";
import { verifySignature } from "../core/signature.js";

const MAX_DEPTH = 64;

/** What a document's checker found. `shows` is the owner's word, for the reader. */
export interface Findings {
  proven: string[];
  notProven: string[];
  facts: { checkpoint: string; days: Dated[]; shows: string[]; [more: string]: unknown };
}

export const malformed = (why: string) => failed("document_malformed", `The file ${why}.`);

/** RFC 8785, for a value that came from JSON. */
export function canonical(value: unknown, depth = 0): string {
  if (depth > MAX_DEPTH) throw malformed(`nests more than ${MAX_DEPTH} levels deep`);
  if (Array.isArray(value)) return `[${value.map((item) => canonical(item, depth + 1)).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const member = (name: string) => `${JSON.stringify(name)}:${canonical(value[name], depth + 1)}`;
  return `{${Object.keys(value).sort().map(member).join(",")}}`;
}

export const isSame = (left: unknown, right: unknown) => canonical(left) === canonical(right);

export function parseDocument(json: string): Record<string, unknown> | undefined {
  const bytes = utf8(json);
  if (hasMoreValues(bytes, LIMITS.fileValues)) {
    throw unchecked("too_large", `The file holds more than ${LIMITS.fileValues} values.`);
  }
  const value = parseJson(json);
  if (!isObject(value)) return undefined;
  canonical(value); // Refuses what nests too deep.
  if (repeatsAMember(bytes, value)) throw malformed("gives a member twice");
  if (respellsANumber(bytes)) throw malformed("spells a number so that it reads as another");
  return value;
}

interface Signed {
  verifier_key: string;
  signature: string;
}

/** The key in the file is only a label. What counts is the caller's. */
export function checkIssuer({ verifier_key: named }: Signed, { name, id, publicKey }: VerifierKey): void {
  const line = `${name}+${hex.encode(id)}+${base64.encode(Uint8Array.of(KEY_TYPE.log, ...publicKey))}`;
  if (named !== line) throw failed("wrong_key", "The file is of another store than this key's.");
}

export function signatureProblems({ signature, ...signed }: Signed, key: VerifierKey): Problem[] {
  const bytes = decode(base64, signature, 64);
  if (bytes && verifySignature(bytes, utf8(`memseal-report/1\n${canonical(signed)}`), key.publicKey)) return [];
  return [failed("document_edited", "The file is not as the log key signed it.")];
}
