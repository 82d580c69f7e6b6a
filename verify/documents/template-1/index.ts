// A page is checked by drawing it again, byte for byte. So this folder's output never changes once it is released:
// a new look is a new folder, added to TEMPLATES in ../page.ts.
import type { Document1 } from "../version-1.js";
import { certificatePage, disclosurePage } from "./disclosure.js";
import { Markup, markup } from "./markup.js";
import { reportPage } from "./report.js";
import { STYLE } from "./style.js";

function pageOf(document: Document1) {
  if (document.format === "memseal-report/1") return reportPage(document);
  return document.format === "memseal-disclosure/1" ? disclosurePage(document) : certificatePage(document);
}

/** `carrier` is the element that holds the document's JSON. */
export function template1(document: Document1, carrier: Iterable<string>): Iterable<string> {
  const { title, content } = pageOf(document);
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title} · memseal</title>
<style>${new Markup([STYLE])}</style>
</head>
<body>
<h1>${title}</h1>
${content}${new Markup([carrier])}
</body>
</html>
`.source();
}
