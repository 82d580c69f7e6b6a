// A document as one HTML page, which carries its JSON and names the template that drew it: docs/formats.md, "Pages".

import { utf8 } from "../core/encoding.js";
import { failed, type Problem, unchecked } from "../core/problem.js";
import { readDocument, type SignedDocument } from "./formats.js";
import { canonical } from "./json.js";
import { template1 } from "./template-1/index.js";
import { plainText } from "./text.js";

export const TEMPLATES = new Map([["1", template1]]);
const NEWEST_TEMPLATE = "1";
const CARRIER = '<script type="application/json" id="memseal-document" data-template="';

export function renderPage(document: SignedDocument, version = NEWEST_TEMPLATE): string {
  const template = TEMPLATES.get(version);
  if (!template) throw unchecked("template_unsupported", "The page names a later template. Use a newer verifier.");
  const json = canonical(document).replaceAll("<", "\\u003c");
  return template(document, `${CARRIER}${version}">${json}</script>`);
}

const edited = () =>
  failed("page_edited", "The page is not what its own JSON draws: it was edited, or saved again by a browser.");

/** `text` has been through `plainText`. Undefined if it is no such page. */
export function readPage(text: string): { document: SignedDocument; problems: Problem[] } | undefined {
  const start = text.startsWith("<") ? text.indexOf(CARRIER) : -1;
  if (start < 0) return undefined;
  const [, version, json = ""] = /^(\d{1,9})">([^<]*)<\/script>/.exec(text.slice(start + CARRIER.length)) ?? [];
  const document = readDocument(json);
  if (!document || !version) throw edited();
  const drawn = plainText(utf8(renderPage(document, version)));
  return { document, problems: drawn === text ? [] : [edited()] };
}
