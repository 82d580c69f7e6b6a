// The steps that reports, disclosures and certificates share, as JSON or as a page: docs/formats.md, "Documents".
import { base64, hex } from "@scure/base";
import type { Dated } from "../core/dates.js";
import { decode, utf8 } from "../core/encoding.js";
import { KEY_TYPE, type VerifierKey } from "../core/note.js";
import { asProblem, failed, type Problem } from "../core/problem.js";
import { verifySignature } from "../core/signature.js";
import type { AnchoredLog } from "../log/log.js";
import type { FileFindings } from "../log/verify.js";
import { checkCertificate, checkDisclosure } from "./disclosure.js";
import type { ExcerptFindings } from "./excerpt.js";
import { DISCLOSURE_FORMAT, REPORT_FORMAT, readDocument, type SignedDocument } from "./formats.js";
import { canonical } from "./json.js";
import { readPage } from "./page.js";
import { checkReport } from "./report.js";

export function checkDocumentFile(text: string, key: VerifierKey, log?: AnchoredLog): FileFindings | undefined {
  const document = readDocument(text);
  return document && checkDocument(document, key, log);
}

export function checkPageFile(text: string, key: VerifierKey, log?: AnchoredLog): FileFindings | undefined {
  const page = readPage(text);
  if (!page) return undefined;
  const findings = checkDocument(page.document, key, log, page.problems);
  return { ...findings, proven: [...findings.proven, "The page shows just what its signed JSON says."] };
}

function checkDocument(document: SignedDocument, key: VerifierKey, log?: AnchoredLog, ofPage: Problem[] = []) {
  checkIssuer(document, key);
  const kind = document.format.replace(/^memseal-|\/.*/g, "");
  const problems = [...signatureProblems(document, key), ...ofPage];
  try {
    // The contents are checked even under a broken signature, because they can name what was changed.
    const { excerpt, facts, ...claims } = checkContents(document, key, log);
    if (problems.length === 0) {
      const checkpoint = excerpt.checkpoint.note;
      return { ...claims, days: firstOfEachDay(excerpt.entries), facts: { kind, checkpoint, ...facts } };
    }
  } catch (error) {
    problems.unshift(asProblem(error));
  }
  return { problems, proven: [], notProven: [], facts: { kind } };
}

/** The key in the file is only a label. What counts is the caller's. */
function checkIssuer(document: SignedDocument, { name, id, publicKey }: VerifierKey): void {
  const line = `${name}+${hex.encode(id)}+${base64.encode(Uint8Array.of(KEY_TYPE.log, ...publicKey))}`;
  if (document.verifier_key !== line) throw failed("wrong_key", "The file is of another store than this key's.");
}

function signatureProblems({ signature, ...signed }: SignedDocument, key: VerifierKey): Problem[] {
  const bytes = decode(base64, signature, 64);
  if (bytes && verifySignature(bytes, utf8(`memseal-report/1\n${canonical(signed)}`), key.publicKey)) return [];
  return [failed("document_edited", "The file is not as the log key signed it.")];
}

function checkContents(document: SignedDocument, key: VerifierKey, log?: AnchoredLog): ExcerptFindings {
  if (document.format === REPORT_FORMAT) return checkReport(document, key, log);
  if (document.format === DISCLOSURE_FORMAT) return checkDisclosure(document, key, log);
  return checkCertificate(document, key, log);
}

/** Days never decrease, so the first entry of each day stands for the rest. */
const firstOfEachDay = (entries: Dated[]): Dated[] => entries.filter(({ day }, i) => day !== entries[i - 1]?.day);
