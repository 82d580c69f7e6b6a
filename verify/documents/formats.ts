// Tells the signed documents apart, and reads either version: docs/formats.md, "Documents".
import { isId } from "../core/encoding.js";
import { unchecked } from "../core/problem.js";
import { DECISION_FORMAT } from "./decision-format.js";
import { arrayOf, type ListReader, malformed, parseDocument } from "./json.js";
import { isRegistered } from "./register/formats.js";
import * as v1 from "./version-1.js";
import * as v2 from "./version-2.js";

export type { Excerpt, ReportPeriod, ShownRequest, StatedAnchor, Totals } from "./version-1.js";
export type { Certificate, DecisionProof, Disclosure, Document2, Report, StatedRequest } from "./version-2.js";

export type AnyReport = v1.Report1 | v2.Report;
export type AnyDisclosure = v1.Disclosure1 | v2.Disclosure;
export type AnyCertificate = v1.Certificate1 | v2.Certificate;
export type SignedDocument = v1.Document1 | v2.Document2;

/** All that is kept of a document once its evidence has been read. */
export type Stated<Document extends SignedDocument> = Document extends unknown ? Omit<Document, "evidence"> : never;

const SHAPES = new Map<string, (value: unknown) => value is SignedDocument>([
  ["memseal-report/1", v1.isReport1],
  ["memseal-disclosure/1", v1.isDisclosure1],
  ["memseal-certificate/1", v1.isCertificate1],
  [v2.REPORT_FORMAT, v2.isReport],
  [v2.DISCLOSURE_FORMAT, v2.isDisclosure],
  [v2.CERTIFICATE_FORMAT, v2.isCertificate],
  [DECISION_FORMAT, v2.isDecisionProof],
]);
export const DOCUMENT_FORMATS = [...SHAPES.keys()];

type Named = Pick<SignedDocument, "format">;
type KindIn<Format> = Format extends `memseal-${infer Kind}/${string}` ? Kind : never;
export type DocumentKind = KindIn<Named["format"]>;

const familyOf = (format: string) => format.slice(0, format.indexOf("/") + 1);

export const kindOf = ({ format }: Named) => familyOf(format).slice("memseal-".length, -1) as DocumentKind;

export const isKind = <Document extends Named, Kind extends DocumentKind>(
  document: Document,
  kind: Kind,
): document is Extract<Document, { format: `memseal-${Kind}/${string}` }> => kindOf(document) === kind;

export const isVersion1 = <Document extends Named>(
  document: Document,
): document is Extract<Document, { format: `${string}/1` }> => document.format.endsWith("/1");

const leftInFile: ListReader = (list) => list;

/** The lists that grow with a log. */
const LONG_LISTS = {
  entries: leftInFile,
  bodies: leftInFile,
  proof: leftInFile,
  requests: arrayOf((request) => v2.isRequest(request) || v1.isRequest1(request)),
  register: arrayOf(isRegistered),
  records: arrayOf(isId),
  anchors: arrayOf(v1.isAnchor),
  legal_holds: arrayOf(v1.isHold),
  timestamps: arrayOf(v2.isCarriedTimestamp),
};

/** Undefined if the JSON does not claim to be one of them. */
export function readDocument(json: Uint8Array): SignedDocument | undefined {
  const value = parseDocument(json, LONG_LISTS);
  const format = typeof value?.format === "string" ? value.format : "";
  if (!DOCUMENT_FORMATS.some((known) => familyOf(known) === familyOf(format))) return undefined;
  const hasShape = SHAPES.get(format);
  if (!hasShape) throw unchecked("format_unsupported", "The file is of a later format. Use a newer verifier.");
  if (hasShape(value)) return value;
  throw malformed("has a member that is missing, unknown or ill-formed");
}
