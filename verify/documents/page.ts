// A document as one HTML page, which carries its JSON and names the template that drew it: docs/formats.md, "Pages".

import { utf8 } from "../core/encoding.js";
import { failed, type Problem, unchecked } from "../core/problem.js";
import { isVersion1, readDocument, type SignedDocument } from "./formats.js";
import { canonicalPieces, inChunks, inUtf8 } from "./json.js";
import { template1 } from "./template-1/index.js";
import { template2 } from "./template-2/index.js";
import { isPlainTextOf, LESS_THAN } from "./text.js";

export const TEMPLATES = ["1", "2"];
const CARRIER = '<script type="application/json" id="memseal-document" data-template="';
const CARRIER_END = "</script>";

function* carrierOf(document: SignedDocument, version: string): Generator<string> {
  yield `${CARRIER}${version}">`;
  for (const json of inChunks(canonicalPieces(document))) yield json.replaceAll("<", "\\u003c");
  yield CARRIER_END;
}

/**
 * In pieces, since a report's page can be too long to hold. Each version has one template: template 1 would not show
 * what version 2 adds.
 */
export const drawPage = (document: SignedDocument): Iterable<string> =>
  isVersion1(document) ? template1(document, carrierOf(document, "1")) : template2(document, carrierOf(document, "2"));

const edited = () =>
  failed("page_edited", "The page is not what its own JSON draws: it was edited, or saved again by a browser.");

/** Where a tag first occurs, or -1. */
function positionOf(tag: string, html: Uint8Array): number {
  const bytes = utf8(tag);
  let at = html.indexOf(LESS_THAN);
  while (at >= 0 && !bytes.every((byte, i) => html[at + i] === byte)) at = html.indexOf(LESS_THAN, at + 1);
  return at;
}

/** `html` is a `NamedText`'s. Undefined if it is no such page. */
export function readPage(html: Uint8Array): { document: SignedDocument; problems: Problem[] } | undefined {
  const start = html[0] === LESS_THAN ? positionOf(CARRIER, html) : -1;
  if (start < 0) return undefined;
  const rest = html.subarray(start + CARRIER.length);
  const [opening = "", version] = /^(\d{1,9})">/.exec(String.fromCharCode(...rest.subarray(0, 11))) ?? [];
  const end = rest.indexOf(LESS_THAN);
  const isClosed = version !== undefined && end === positionOf(CARRIER_END, rest) && end >= 0;
  const document = isClosed && readDocument(rest.subarray(opening.length, end));
  if (!document) throw edited();
  if (!TEMPLATES.includes(version)) {
    throw unchecked("template_unsupported", "The page names a later template. Use a newer verifier.");
  }
  return { document, problems: isPlainTextOf(html, inUtf8(drawPage(document))) ? [] : [edited()] };
}
