// The steps that reports, disclosures and certificates share, as JSON or as a page: docs/formats.md, "Documents".
import { base64, hex } from "@scure/base";
import type { Dated } from "../core/dates.js";
import { decode, utf8 } from "../core/encoding.js";
import { KEY_TYPE, type VerifierKey } from "../core/note.js";
import { asProblem, failed, failingLater, type Problem } from "../core/problem.js";
import { verifyInPieces } from "../core/signature.js";
import type { FileCheck } from "../log/verify.js";
import { openCertificate, openDisclosure } from "./disclosure.js";
import type { ExcerptCheck } from "./excerpt.js";
import { DISCLOSURE_FORMAT, REPORT_FORMAT, readDocument, type SignedDocument } from "./formats.js";
import { canonicalPieces, inUtf8 } from "./json.js";
import { readPage } from "./page.js";
import { openReport } from "./report.js";

export function openDocumentFile(json: Uint8Array, key: VerifierKey): FileCheck | undefined {
  const document = readDocument(json);
  return document && openDocument(document, key, { problems: [], proven: [] });
}

export function openPageFile(html: Uint8Array, key: VerifierKey): FileCheck | undefined {
  const page = readPage(html);
  const proven = ["The page shows just what its signed JSON says."];
  return page && openDocument(page.document, key, { problems: page.problems, proven });
}

type OfPage = { problems: Problem[]; proven: string[] };

/** Checks all that needs no anchors. What it returns does not hold the file, which need not be in memory beside a log. */
function openDocument(document: SignedDocument, key: VerifierKey, ofPage: OfPage): FileCheck {
  checkIssuer(document, key);
  const kind = document.format.replace(/^memseal-|\/.*/g, "");
  const problems = [...signatureProblems(document, key), ...ofPage.problems];
  // The contents are checked even under a broken signature, because they can name what was changed.
  const checkContents = failingLater(openContents, document, key);
  return (log) => {
    try {
      const { excerpt, facts, proven, notProven } = checkContents(log);
      if (problems.length > 0) return { problems, proven: [], notProven: [], facts: { kind } };
      return {
        proven: [...proven, ...ofPage.proven],
        notProven,
        days: firstOfEachDay(excerpt.entries),
        facts: { kind, checkpoint: excerpt.checkpoint.note, ...facts },
      };
    } catch (error) {
      return { problems: [asProblem(error), ...problems], proven: [], notProven: [], facts: { kind } };
    }
  };
}

/** The key in the file is only a label. What counts is the caller's. */
function checkIssuer(document: SignedDocument, { name, id, publicKey }: VerifierKey): void {
  const line = `${name}+${hex.encode(id)}+${base64.encode(Uint8Array.of(KEY_TYPE.log, ...publicKey))}`;
  if (document.verifier_key !== line) throw failed("wrong_key", "The file is of another store than this key's.");
}

function* signedBytes(signed: object): Generator<Uint8Array> {
  yield utf8("memseal-report/1\n");
  yield* inUtf8(canonicalPieces(signed));
}

function signatureProblems({ signature, ...signed }: SignedDocument, key: VerifierKey): Problem[] {
  const bytes = decode(base64, signature, 64);
  if (bytes && verifyInPieces(bytes, signedBytes(signed), key.publicKey)) return [];
  return [failed("document_edited", "The file is not as the log key signed it.")];
}

function openContents(document: SignedDocument, key: VerifierKey): ExcerptCheck {
  if (document.format === REPORT_FORMAT) return openReport(document, key);
  if (document.format === DISCLOSURE_FORMAT) return openDisclosure(document, key);
  return openCertificate(document, key);
}

/** Days never decrease, so the first entry of each day stands for the rest. */
const firstOfEachDay = (entries: Dated[]): Dated[] => entries.filter(({ day }, i) => day !== entries[i - 1]?.day);
