// Its reader asked to be forgotten, has a phone, and knows none of our words.
import type { Certificate, StatedRequest } from "../formats.js";
import type { Registered } from "../register/formats.js";
import { type Content, counted, figure, markup } from "../template-1/markup.js";
import { anchorSection } from "./anchors.js";
import { day, moment } from "./dates.js";
import {
  bad,
  claim,
  fields,
  howToCheck,
  limits,
  note,
  type Page,
  paragraph,
  part,
  section,
  summary,
  totalOf,
} from "./parts.js";
import { remainsInBrief, remainsSection } from "./remains.js";
import { groundOf, OUTCOMES, reachOf, recordsAndNames, timingOf } from "./requests.js";
import { stampInBrief, timestampSection } from "./timestamps.js";
import { written } from "./written.js";

const STEPS_SHOWN = 20;

function courseOf(request: Registered, today: string): Content[] {
  const { received_at: received, due_by: due, extension, misdated, closing, status } = request;
  const ending = closing
    ? status === "refused" && [bad("The request was refused"), " on ", day(closing.day), "."]
    : bad("The request is still open.");
  const dates =
    received && due
      ? [
          ["The request came in on ", moment(received), ", and an answer was due by ", day(due)],
          extension && [", after an extension on ", day(extension.day)],
          [". By these dates it ", closing ? "was " : "is ", timingOf(request, today), "."],
        ]
      : "No date was given for when the request came in.";
  return [
    request.outcome && request.outcome !== "erased" && `${OUTCOMES[request.outcome]}.`,
    ending,
    misdated
      ? bad("The request is said to have come in after work on it began, so its dates cannot all be right.")
      : dates,
  ];
}

function whenErased(erasures: StatedRequest[]): Content {
  const last = erasures.at(-1)?.sealed?.erased_at;
  const inSteps = erasures.length > 1 && `in ${counted(erasures.length, "step")}, the last `;
  return last && claim("word", ["The erasure was carried out ", inSteps, "on ", day(last), "."]);
}

const stepOf = (erasure: StatedRequest) =>
  fields([
    ["How much", claim("proven", recordsAndNames(erasure.proven.records, erasure.proven.parties))],
    ["Which", reachOf(erasure) && claim("word", reachOf(erasure))],
    ["When", erasure.sealed && claim("word", moment(erasure.sealed.erased_at))],
    ["Why", groundOf(erasure) && claim("word", groundOf(erasure))],
  ]);

function whatWasErased(erasures: StatedRequest[]): Content {
  const firstShown = Math.max(0, erasures.length - STEPS_SHOWN);
  const steps = erasures
    .slice(firstShown)
    .map((erasure, i) =>
      erasures.length > 1 ? part(`Step ${figure(firstShown + i + 1)}`, stepOf(erasure)) : stepOf(erasure),
    );
  return section(
    "What was erased",
    paragraph(
      "A record is one thing that the owner's system remembered, such as a note, a message, or the log of one search, decision or reply by its AI. A name is that of a person, or of a source, under which records were filed. This page repeats neither.",
    ),
    steps,
    firstShown > 0 && note(`These are the last ${STEPS_SHOWN} steps.`),
    paragraph(
      claim("word", "Each was locked with a key of its own. That key was destroyed, and the locked text deleted."),
    ),
  );
}

export function certificatePage(certificate: Certificate): Page {
  const { proven, requests: erasures, register, timestamps, asserted } = certificate;
  const lastSteps = [
    erasures.at(-1)?.proven.last_seq ?? 0,
    ...register.map(({ seq, extension, closing }) => Math.max(seq, extension?.seq ?? 0, closing?.seq ?? 0)),
  ];
  const stamped = stampInBrief(
    timestamps,
    lastSteps.reduce((a, b) => Math.max(a, b)),
  );
  const about = markup`For request ${written(proven.request_id)}`;
  const course = register
    .flatMap((request) => courseOf(request, asserted.generated_at))
    .map((said) => said && claim("word", said));
  const howToCheckIt = howToCheck(certificate.verifier_key);
  const laterSteps = "That the dates are true, or that nothing more was done under this request.";
  if (erasures.length === 0) {
    const opening = summary(claim("proven", "The log records this request, and this page shows no erasure under it"), [
      ...course,
      stamped,
    ]);
    const notProven = limits(["That nothing is held about the person who asked.", laterSteps]);
    return {
      title: "Record of a request",
      about,
      content: [opening, howToCheckIt, notProven, timestampSection(timestamps), anchorSection(asserted.anchors)],
    };
  }
  const erased = recordsAndNames(
    proven.records.length,
    totalOf(erasures, (erasure) => erasure.proven.parties),
  );
  const content = [
    summary(claim("proven", `Logged as erased: ${erased}`), [
      whenErased(erasures),
      ...course,
      remainsInBrief(certificate),
      stamped,
    ]),
    whatWasErased(erasures),
    remainsSection(certificate),
    howToCheckIt,
    limits([
      "That nobody kept a copy, in one of the places above or anywhere else.",
      "That these records were all that was held about a person.",
      laterSteps,
    ]),
    timestampSection(timestamps),
    anchorSection(asserted.anchors),
    section(claim("word", "The method, for a specialist"), paragraph(written(asserted.method))),
  ];
  return { title: "Erasure certificate", about, content };
}
