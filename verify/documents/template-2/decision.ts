import { type Digest, NOT_PROVEN_OF_DECISION, type ProvenReply, type UsedRecord } from "../decision-format.js";
import type { DecisionProof } from "../formats.js";
import { type Content, counted, figure, markup } from "../template-1/markup.js";
import { anchorSection } from "./anchors.js";
import { day, moment } from "./dates.js";
import { asText, membersOf, STATUSES } from "./disclosure.js";
import {
  bad,
  claim,
  code,
  countOf,
  fields,
  howToCheck,
  limits,
  note,
  type Page,
  paragraph,
  part,
  rows,
  section,
  summary,
} from "./parts.js";
import { stampInBrief, timestampSection } from "./timestamps.js";
import { quoted, written } from "./written.js";

const DESCRIBING = ["subject", "source", "key", "object", "valid_from"];

function contentOf({ body, tombstone }: UsedRecord): Content {
  if (tombstone) return paragraph(claim("proven", "It was erased after the decision, so only its receipt is left."));
  if (!body) return paragraph("Only its receipt is shown. That is the rule for a record about someone else.");
  return [
    paragraph(claim("proven", "The log holds it as follows.")),
    quoted(asText(body.text)),
    membersOf(body, DESCRIBING),
  ];
}

function usedRow(record: UsedRecord, place: number, status = ""): Content {
  const { id, seq, day: dated, tombstone } = record;
  const inWords = STATUSES.get(status) ?? "not given";
  return part(
    `Record ${figure(place + 1)}`,
    contentOf(record),
    fields([
      ["Its status then", claim("word", status === "active" ? inWords : bad(inWords))],
      ["Written on", claim("word", day(dated))],
      ["Erased on", tombstone && claim("word", day(tombstone.day))],
      ["Its receipt", claim("proven", [code(id), `, at position ${figure(seq)}`])],
    ]),
  );
}

const fingerprint = (digest: Digest | null) => (digest ? code(digest.digest) : "Not logged");

function replySection(reply: ProvenReply | null): Content {
  const title = claim("word", "The reply");
  if (!reply)
    return section(title, paragraph("None is shown. None was logged, or it was erased with a record that it used."));
  const howToHold = [
    "If you hold the prompt or the answer, give it to the verifier page with this file, or add ",
    [
      code("--input FILE"),
      " and ",
      code("--output FILE"),
      " to the command. It tells whether they are the ones that were logged.",
    ],
  ];
  return section(
    title,
    fields([
      ["Logged", moment(reply.at)],
      ["Model", reply.model === null ? "Not given" : written(reply.model)],
      ["Fingerprint of the prompt", fingerprint(reply.input)],
      ["Fingerprint of the answer", fingerprint(reply.output)],
    ]),
    (reply.input || reply.output) && paragraph(claim("yours", howToHold)),
  );
}

function opening({ proven, asserted, timestamps }: DecisionProof): Content {
  const { at, agent, subject, used } = proven;
  const unused = countOf(asserted.statuses_then, (status) => status !== "active");
  const erased = countOf(used, ({ tombstone }) => tombstone);
  const names = used.length === 0 ? "no record" : `${counted(used.length, "record")} logged before it`;
  return summary(claim("proven", `The log holds this decision, and it names ${names}`), [
    claim("word", [
      ["It was logged on ", moment(at), subject !== null && [", and is about ", written(subject)], ". "],
      agent === null ? "The agent" : ["The agent ", written(agent)],
      used.length === 0 ? " was given no record." : " was given these records, in this order, and no others.",
    ]),
    used.length > 0 &&
      claim(
        "word",
        unused === 0
          ? "Each was in use at that time."
          : bad(`${figure(unused)} of them had another status than “in use” at that time.`),
      ),
    erased > 0 && claim("proven", `The log records the later erasure of ${figure(erased)} of them.`),
    used.length > 0 && claim("yours", "A check against the published log proves each record's status at that time."),
    stampInBrief(timestamps, (proven.reply ?? proven).seq),
  ]);
}

export function decisionPage(proof: DecisionProof): Page {
  const { proven, asserted } = proof;
  const content = [
    opening(proof),
    proven.used.length > 0 &&
      section(
        claim("word", "What the agent was given, in order"),
        note("A receipt is the log's line for a record. It shows a day and a random id, and none of its words."),
        rows(proven.used.map((record, i) => usedRow(record, i, asserted.statuses_then[i]))),
        note("For each record whose text is shown, the JSON inside this file holds all of its fields."),
      ),
    replySection(proven.reply),
    howToCheck(proof.verifier_key),
    limits(NOT_PROVEN_OF_DECISION),
    section(
      "Its place in the log",
      fields([
        ["The decision's receipt", claim("proven", [code(proven.record), `, at position ${figure(proven.seq)}`])],
        ["Its scope", claim("proven", written(proven.scope))],
        ["The log when it was read", claim("word", counted(proven.size, "change"))],
      ]),
    ),
    timestampSection(proof.timestamps),
    anchorSection(asserted.anchors),
  ];
  return { title: "Proof of a decision", about: markup`For decision ${written(proven.id)}`, content };
}
