// A page is checked by drawing it again, byte for byte. So this folder's output never changes once it is released.
// Others' text goes through written.ts. Any that did not would still be escaped, by template 1's `markup`.
import type { Document2 } from "../formats.js";
import { Markup, markup } from "../template-1/markup.js";
import { certificatePage } from "./certificate.js";
import { moment } from "./dates.js";
import { decisionPage } from "./decision.js";
import { disclosurePage } from "./disclosure.js";
import type { Page } from "./parts.js";
import { reportPage } from "./report.js";
import { STYLE } from "./style.js";

function pageOf(document: Document2): Page {
  if (document.format === "memseal-report/2") return reportPage(document);
  if (document.format === "memseal-decision/2") return decisionPage(document);
  return document.format === "memseal-disclosure/2" ? disclosurePage(document) : certificatePage(document);
}

/** `carrier` is the element that holds the document's JSON. */
export function template2(document: Document2, carrier: Iterable<string>): Iterable<string> {
  const { title, about, content, isWide } = pageOf(document);
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title} · memseal</title>
<style>${new Markup([STYLE])}</style>
</head>
<body${isWide && markup` class="wide"`}>
<header>
<h1>${title}</h1>
<p class="muted">${about && [about, ". "]}Made ${moment(document.asserted.generated_at)}.</p>
</header>
<main>
${content}</main>
${new Markup([carrier])}
</body>
</html>
`.source();
}
