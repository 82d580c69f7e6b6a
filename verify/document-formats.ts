// The three signed documents, told apart by their `format`.
import {
  CERTIFICATE_FORMAT,
  type Certificate,
  DISCLOSURE_FORMAT,
  type Disclosure,
  isCertificate,
  isDisclosure,
} from "./disclosure-format.js";
import { malformed, parseDocument } from "./document.js";
import { unchecked } from "./problem.js";
import { isReport, REPORT_FORMAT, type Report } from "./report-format.js";

export type Document = Report | Disclosure | Certificate;

export const DOCUMENT_FORMATS = [REPORT_FORMAT, DISCLOSURE_FORMAT, CERTIFICATE_FORMAT];

/** Undefined if the JSON does not claim to be one of them. */
export function readDocument(json: string): Document | undefined {
  const value = parseDocument(json);
  const format = typeof value?.format === "string" ? value.format : "";
  if (!/^memseal-(report|disclosure|certificate)\//.test(format)) return undefined;
  if (!DOCUMENT_FORMATS.includes(format)) {
    throw unchecked("format_unsupported", "The file is of a later format. Use a newer verifier.");
  }
  if (isReport(value) || isDisclosure(value) || isCertificate(value)) return value;
  throw malformed("has a member that is missing, unknown or ill-formed");
}
