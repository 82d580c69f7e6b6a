// A report, disclosure or certificate as it is handed out: signed, and small enough to be checked.
import { createHash } from "node:crypto";
import { badInput } from "../../base/error.js";
import { LIMITS } from "../../verify/core/limits.js";
import type * as formats from "../../verify/documents/formats.js";
import { canonicalPieces, inChunks } from "../../verify/documents/json.js";
import { canonicalJson } from "../ledger/entry.js";
import { custodyOf } from "../store/parts.js";
import type { Reader } from "../store/reader.js";

type InArrays<Evidence> = {
  [Name in keyof Evidence]: Evidence[Name] extends string
    ? Evidence[Name]
    : Evidence[Name] extends Iterable<infer Item>
      ? Item[]
      : never;
};

/** Plain JSON, with its evidence in arrays. */
type Whole<Document> = {
  [Name in keyof Document]: Name extends "evidence" ? InArrays<Document[Name]> : Document[Name];
};

export type Report = Whole<formats.Report>;
export type Disclosure = Whole<formats.Disclosure>;
export type DecisionProof = Whole<formats.DecisionProof>;
export type Certificate = Whole<formats.Certificate>;

export function signed<Document extends object>(store: Reader, document: Document): Document & { signature: string } {
  const hash = createHash("sha256");
  for (const chunk of inChunks(canonicalPieces(document, canonicalJson))) hash.update(chunk);
  const signature = custodyOf(store).signDocument(hash.digest());
  return { ...document, signature: Buffer.from(signature).toString("base64") };
}

/** Call with a document's text, before any of it is given out. */
export function requireCheckable(text: Iterable<string>): void {
  let bytes = 0;
  for (const piece of text) bytes += Buffer.byteLength(piece);
  if (bytes <= LIMITS.fileBytes) return;
  throw badInput(
    (option) =>
      `The document would have ${bytes} bytes, and no verifier reads more than ${LIMITS.fileBytes}. ` +
      `Ask for reports of shorter periods, with ${option("from")} and ${option("to")}.`,
    "too_large",
  );
}

export function whole<Document extends formats.Document2>(document: Document): Whole<Document> {
  requireCheckable(canonicalPieces(document));
  const { evidence: given } = document;
  const evidence = given && {
    ...given,
    entries: [...given.entries],
    bodies: [...given.bodies],
    proof: [...given.proof],
  };
  return { ...document, evidence } as Whole<Document>;
}
