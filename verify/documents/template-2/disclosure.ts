import type { Dated } from "../../core/dates.js";
import { isObject } from "../../core/encoding.js";
import type { Disclosure } from "../formats.js";
import { canonical, isText, isTime } from "../json.js";
import { type Content, figure } from "../template-1/markup.js";
import { anchorSection } from "./anchors.js";
import { day, moment } from "./dates.js";
import { bad, claim, code, fields, howToCheck, limits, lines, note, type Page, section, summary } from "./parts.js";
import { stampInBrief, timestampSection } from "./timestamps.js";
import { quoted, written } from "./written.js";

type Body = Record<string, unknown>;

/** With `text`, the six that an attestation covers. */
const SIGNED = ["source", "subject", "scope", "key", "object"];
const TIMES = ["at", "valid_from"];

export const STATUSES = new Map([
  ["active", "in use"],
  ["superseded", "replaced by a newer record"],
  ["invalidated", "withdrawn as wrong or out of date"],
  ["archived", "archived"],
  ["held", "held for review, and not in use"],
  ["rejected", "rejected, and not in use"],
  ["forgotten", "erased"],
]);

export const asText = (value: unknown) => (isText(value) ? value : canonical(value ?? null));

export const membersOf = (body: Body, names: string[]) =>
  fields(
    names
      .filter((name) => Object.hasOwn(body, name))
      .map((name) => {
        const value = body[name];
        return [code(written(name)), TIMES.includes(name) && isTime(value) ? moment(value) : written(asText(value))];
      }),
  );

export const namesBut = (body: Body, left: string[]) =>
  Object.keys(body)
    .filter((name) => !left.includes(name))
    .sort();

function attestedSections(body: Body, key: string, verifierKey: string): Content {
  const terms = isObject(body.attestation) ? body.attestation : {};
  return [
    section(
      claim("proven", "What the signature covers"),
      quoted(asText(body.text)),
      membersOf(body, SIGNED),
      fields([
        ["Signed with the key", code(key)],
        ["Signed as of", isTime(terms.at) && moment(terms.at)],
        [
          "Signed for the log",
          isText(terms.store) && [
            code(written(terms.store)),
            !verifierKey.startsWith(`${terms.store}+`) && [" ", bad("That is not this log's name.")],
          ],
        ],
        ["Signed to correct", isText(terms.corrects) && code(terms.corrects)],
      ]),
      note("Whoever holds that key signed these fields, and no others."),
    ),
    section(
      claim("word", "What the signature does not cover"),
      note("The owner logged these with the record, and cannot have changed them since."),
      membersOf(body, namesBut(body, ["text", "attestation", ...SIGNED])),
    ),
  ];
}

const unattestedSection = (body: Body) =>
  section(
    claim("proven", "What the log holds"),
    quoted(asText(body.text)),
    membersOf(body, [...SIGNED, ...namesBut(body, ["text", ...SIGNED])]),
  );

function statusOf({ status }: Disclosure["asserted"]): Content {
  const [word = "", from] = status.split(" from ");
  const inWords = STATUSES.get(word) ?? written(word);
  if (from) return ["When this page was made it was in use, and set to be ", inWords, " from ", moment(from), "."];
  return ["When this page was made it was ", word === "active" ? inWords : bad(inWords), "."];
}

const placeInLog = ({ id, seq, derived_from: parents, tombstone }: Disclosure["proven"]) =>
  section(
    claim("proven", "Its place in the log"),
    fields([
      ["The record's id", code(id)],
      ["Written at position", figure(seq)],
      ["Erased at position", tombstone && figure(tombstone.seq)],
      ["Draws on the records", parents.length > 0 && lines(...parents.map(code))],
    ]),
  );

function erasurePage({ proven, asserted, timestamps, verifier_key: key }: Disclosure, tombstone: Dated): Page {
  const content = [
    summary(claim("proven", "One record is logged as erased"), [
      claim("word", [
        "The record was written on ",
        day(proven.day),
        ", and its key was destroyed on ",
        day(tombstone.day),
        ".",
      ]),
      stampInBrief(timestamps, tombstone.seq),
    ]),
    howToCheck(key),
    limits([
      "That nobody kept a copy: in a backup, an export, a disclosure or what an AI model was shown.",
      "That this was all that was held about a person, or that the dates are true.",
    ]),
    placeInLog(proven),
    timestampSection(timestamps),
    anchorSection(asserted.anchors),
  ];
  return { title: "Proof of erasure", content };
}

export function disclosurePage(disclosure: Disclosure): Page {
  const { proven, asserted, timestamps, verifier_key: key } = disclosure;
  const { tombstone, attested_by: attestedBy } = proven;
  if (tombstone) return erasurePage(disclosure, tombstone);
  const body = proven.body ?? {};
  const content = [
    summary(claim("proven", "The log holds this record, just as it is shown here"), [
      claim("word", ["It was written on ", day(proven.day), ". ", statusOf(asserted)]),
      claim(
        "proven",
        attestedBy
          ? "Its text bears a signature. Only its source can say whether the key, shown below, is theirs."
          : "It bears no signature of a source, so only the owner says where it came from.",
      ),
      asserted.key_compromised &&
        claim("word", bad("That key was compromised when the record came in, so someone else may have signed it.")),
      stampInBrief(timestamps, proven.seq),
    ]),
    attestedBy ? attestedSections(body, attestedBy, key) : unattestedSection(body),
    howToCheck(key),
    limits([
      "That the text is true, or who holds a source's key.",
      "That the record still stands. It may have been corrected or erased since.",
    ]),
    placeInLog(proven),
    timestampSection(timestamps),
    anchorSection(asserted.anchors),
  ];
  return { title: "Disclosure", content };
}
