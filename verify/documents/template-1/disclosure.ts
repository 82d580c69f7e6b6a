import { canonical } from "../json.js";
import { type Certificate1, type Disclosure1, NOT_PROVEN_OF, type StatedAnchor } from "../version-1.js";
import { counted, figure, markup } from "./markup.js";
import {
  anchorTable,
  fields,
  howToCheck,
  keyCopies,
  legend,
  list,
  minute,
  paragraph,
  requestTable,
  section,
  tag,
} from "./parts.js";

const made = (time: string) => markup`<p class="muted">Made ${minute(time)}.</p>\n`;
const headline = (text: string) => markup`<section class="verdict"><h2>${text} ${tag("proven")}</h2></section>\n`;
const code = (text: string | null) => Boolean(text) && markup`<code>${text}</code>`;
const asText = (value: unknown) => (value === undefined || typeof value === "string" ? value : canonical(value));

const anchoring = (anchors: StatedAnchor[]) =>
  section(
    "word",
    "Anchors",
    anchorTable(anchors) || paragraph("No anchor covers this yet, so only the owner's signature fixes it."),
  );

export function disclosurePage({ proven, asserted, verifier_key }: Disclosure1) {
  const { id, seq, day, body, tombstone, attested_by, derived_from } = proven;
  const receipt = fields([
    ["Record", code(id)],
    ["Entry", `${figure(seq)}, dated ${day}`],
    ["Derives from", code(derived_from.join("\n"))],
    ["Attested by the key", code(attested_by)],
    ["Tombstone", tombstone && `Entry ${figure(tombstone.seq)}, dated ${tombstone.day}`],
  ]);
  const { text, ...rest } = body ?? {};
  const sealed = [
    markup`<blockquote dir="auto">${asText(text)}</blockquote>\n`,
    fields(
      Object.keys(rest)
        .sort()
        .map((name) => [name, asText(rest[name])]),
    ),
  ];
  const content = [
    made(asserted.generated_at),
    headline(tombstone ? "The log records this record's erasure" : "The log holds this record"),
    legend,
    body && section("proven", "What was sealed", sealed, true),
    section("proven", "Its receipt", receipt),
    body && section("word", "Its status now", paragraph(asserted.status)),
    anchoring(asserted.anchors),
    howToCheck(verifier_key, NOT_PROVEN_OF[tombstone ? "erasure" : "record"]),
  ];
  return { title: tombstone ? "Proof of erasure" : "Disclosure", content };
}

export function certificatePage({ proven, requests, asserted, verifier_key }: Certificate1) {
  const copies = keyCopies(requests, asserted.purge_pending);
  const content = [
    made(asserted.generated_at),
    headline(
      `The log records the erasure of ${counted(proven.records.length, "record")} under request “${proven.request_id}”`,
    ),
    legend,
    markup`<section class="long">\n${requestTable(requests)}</section>\n`,
    section("word", "Method", paragraph(asserted.method)),
    section("word", "Key copies that predate the erasure", list(copies) || paragraph("The store knows of none.")),
    anchoring(asserted.anchors),
    howToCheck(verifier_key, NOT_PROVEN_OF.erasure),
  ];
  return { title: "Erasure certificate", content };
}
