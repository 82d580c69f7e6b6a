// Checks a report, disclosure or certificate, as JSON or as a page.

import type { VerifierKey } from "../core/note.js";
import { asProblem, type Problem, verdictOf } from "../core/problem.js";
import type { AnchoredLog } from "../log/log.js";
import { checkCertificate, checkDisclosure } from "./disclosure.js";
import type { FileRequest, FileVerdict } from "./file.js";
import { type Document, readDocument } from "./formats.js";
import { checkIssuer, type Findings, signatureProblems } from "./json.js";
import { readPage } from "./page.js";
import { checkReport } from "./report.js";

function checkContents(document: Document, key: VerifierKey, log?: AnchoredLog): Findings {
  if (document.format === "memseal-report/1") return checkReport(document, key, log);
  if (document.format === "memseal-disclosure/1") return checkDisclosure(document, key, log);
  return checkCertificate(document, key, log);
}

export function checkDocumentFile(request: FileRequest): FileVerdict | undefined {
  const document = readDocument(request.text);
  return document && checkDocument(document, request);
}

export function checkPageFile(request: FileRequest): FileVerdict | undefined {
  const page = readPage(request.text);
  return page && checkDocument(page.document, request, page);
}

function checkDocument(document: Document, { key, log }: FileRequest, page?: { problems: Problem[] }): FileVerdict {
  checkIssuer(document, key);
  const kind = document.format.replace(/^memseal-|\/.*/g, "");
  const problems = [...signatureProblems(document, key), ...(page?.problems ?? [])];
  try {
    // The contents are checked even under a broken signature, because they can name what was changed.
    const { proven, notProven, facts } = checkContents(document, key, log);
    if (page) proven.push("The page shows just what its signed JSON says.");
    if (problems.length === 0) return { ...verdictOf([], proven, notProven), kind, ...facts };
  } catch (error) {
    problems.unshift(asProblem(error));
  }
  return { ...verdictOf(problems), kind };
}
