// Checks a file that holds a signed document.
import { checkIssuer, malformed, parseDocument, signatureProblems } from "./document.js";
import type { FileVerdict } from "./file.js";
import type { AnchoredLog } from "./log.js";
import type { VerifierKey } from "./note.js";
import { asProblem, unchecked, verdictOf } from "./problem.js";
import { checkReport } from "./report.js";
import { isReport, REPORT_FORMAT } from "./report-format.js";

/** Undefined if the text is no such document. */
export function checkDocumentFile(text: string, key: VerifierKey, log?: AnchoredLog): FileVerdict | undefined {
  const document = parseDocument(text);
  if (!String(document?.format).startsWith("memseal-report/")) return undefined;
  if (document?.format !== REPORT_FORMAT) throw unchecked("format_unsupported", "Use a newer verifier.");
  if (!isReport(document)) throw malformed("has a member that is missing, unknown or ill-formed");
  checkIssuer(document, key);
  const unsigned = signatureProblems(document, key);
  try {
    const { proven, notProven, facts } = checkReport(document, key, log);
    return unsigned.length > 0
      ? { ...verdictOf(unsigned), kind: "report" }
      : { ...verdictOf([], proven, notProven), ...facts };
  } catch (error) {
    return { ...verdictOf([asProblem(error), ...unsigned]), kind: "report" };
  }
}
