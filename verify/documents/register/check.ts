// Holds a document's register against its evidence and the anchors, and judges each deadline.
// docs/formats.md, "The register".
import { type Dated, isoTime } from "../../core/dates.js";
import { failed } from "../../core/problem.js";
import { counted, sentences } from "../../log/claims.js";
import type { Deadline, RegisterFacts } from "../../log/facts.js";
import type { AnchoredLog } from "../../log/log.js";
import type { AnchoredStep, OpenedExcerpt, ProvenExcerpt } from "../excerpt.js";
import { knownToSigner } from "../excerpt-anchors.js";
import { type Certificate, type Document2, isKind, type Report, type Stated } from "../formats.js";
import { isSame } from "../json.js";
import { type LoggedBy, loggedByOf } from "../logged-by.js";
import { isWithin, lastPossibleRecovery } from "../report.js";
import type { Registered } from "./formats.js";
import { readRegister, type ShownRegister, totalsOf } from "./read.js";
import { isLoggedInTime } from "./steps.js";

type WithRegister = Stated<Report> | Stated<Certificate>;

export function checkRegister(document: Stated<Document2>, opened: OpenedExcerpt): AnchoredStep | undefined {
  if (!("register" in document)) return undefined;
  const shown = readRegister(opened, document.asserted.generated_at.slice(0, 10));
  checkSaysWhatItShows(document, shown);
  return judging(document, shown.unopened, new Set(opened.bodies.keys()));
}

function checkSaysWhatItShows(document: WithRegister, shown: ShownRegister): void {
  const changed = () => failed("request_changed", "The file's register is not the one that its own evidence gives.");
  const stated = document.register[Symbol.iterator]();
  for (const request of shown.requests()) if (!isSame(stated.next().value ?? null, request)) throw changed();
  if (!stated.next().done) throw changed();
  if (!isKind(document, "report")) return;
  if (!isSame(document.register_totals, totalsOf(document.register, shown.housekeeping))) throw changed();
}

/** `opened` has the position of each body that the file opens. */
function judging(document: WithRegister, unopened: Dated[], opened: Set<number>): AnchoredStep {
  return (findings, log, ownTimes) => {
    const { excerpt } = findings;
    const anchoredUnseen = log ? unseenIn(log, excerpt, opened) : [];
    if (isKind(document, "report")) checkNoneKeptBack(document, unopened, anchoredUnseen, excerpt, log);
    const isReplayed = log !== undefined && log.replayed >= excerpt.checkpoint.size;
    // A step says which request it is of only in its body. So one that is not seen could make any of them late.
    const unseen = new Set([...unopened, ...anchoredUnseen].map(({ seq }) => seq)).size;
    const mayLackSteps = unseen > 0 || (!isReplayed && !claimsEveryStep(document, excerpt));

    const loggedBy = loggedByOf(excerpt, log, ownTimes);
    const timeOf = (seq: number) => {
      const fixing = loggedBy(seq);
      return fixing && isoTime(fixing.time);
    };
    const timely = new Set(document.register.filter((request) => isLoggedInTime(request, timeOf)));
    const deadlineOf = (request: Registered): Deadline => {
      if (request.timing === "late") return "late";
      return timely.has(request) && !mayLackSteps ? "met" : "not_proven";
    };
    const register = factsOf(document, deadlineOf, isReplayed && unseen === 0);
    const claims = isKind(document, "report")
      ? claimsOfReport(register, timely.size, unseen)
      : claimsOfCertificate(register, [...timely], loggedBy);
    return {
      ...findings,
      proven: [...findings.proven, ...claims.proven],
      notProven: [...claims.notProven, ...findings.notProven],
      facts: { ...findings.facts, register },
    };
  };
}

/** The replayed steps that the file does not open, and the tombstones that it leaves out of those that it does. */
const unseenIn = (log: AnchoredLog, { seqs }: ProvenExcerpt, opened: Set<number>): Dated[] => [
  ...log.steps().filter(({ seq }) => !opened.has(seq)),
  ...log.tombstones.filter(({ seq, request }) => opened.has(request) && !seqs.has(seq)),
];

/** A report owes every step of its period that its signer knew of. Only a later recovery can have lost a step's key. */
function checkNoneKeptBack(
  { asserted }: Stated<Report>,
  unopened: Dated[],
  anchoredUnseen: Dated[],
  excerpt: ProvenExcerpt,
  log: AnchoredLog | undefined,
): void {
  const isKnown = knownToSigner(excerpt.checkpoint.size, asserted.generated_at);
  const isOwed = (step: Dated) => isWithin(asserted.period, step) && isKnown(step);
  const omitted = anchoredUnseen.find((step) => isOwed(step) && !excerpt.seqs.has(step.seq));
  if (omitted) {
    const step = `the anchored step of a request at entry ${omitted.seq}, dated ${omitted.day}`;
    throw failed("erasure_omitted", `The report leaves out ${step}.`);
  }
  const recovery = lastPossibleRecovery(excerpt, log);
  const withheld = unopened.find((step) => isOwed(step) && step.seq > recovery);
  if (!withheld) return;
  const step = `the step of a request at entry ${withheld.seq}`;
  throw failed("request_withheld", `The report withholds ${step}, and no recovery since can have lost it.`);
}

/** Only a report of the whole log does. */
function claimsEveryStep(document: WithRegister, { entries }: ProvenExcerpt): boolean {
  if (!isKind(document, "report")) return false;
  const { period } = document.asserted;
  return period.from === null && entries.every((entry) => isWithin(period, entry));
}

function factsOf(
  document: WithRegister,
  deadlineOf: (request: Registered) => Deadline,
  complete: boolean,
): RegisterFacts {
  const deadlines = document.register.map((request) => {
    const { request_id, scope_token, status, due_by } = request;
    return { request_id, scope_token, status, due_by, deadline: deadlineOf(request) };
  });
  const count = (wanted: Deadline) => deadlines.filter(({ deadline }) => deadline === wanted).length;
  return {
    requests: deadlines.length,
    open: document.register.filter(({ closing }) => !closing).length,
    met: count("met"),
    not_proven: count("not_proven"),
    late: count("late"),
    housekeeping: isKind(document, "report") ? document.register_totals.housekeeping : 0,
    complete,
    deadlines,
  };
}

function claimsOfReport(register: RegisterFacts, timely: number, unseen: number) {
  const { requests, open, met, not_proven: unproven, late, complete } = register;
  const counts = `Deadlines met: ${met}. Not proven: ${unproven}. Late: ${late}.`;
  const caveat = complete ? "" : "By the steps that the report shows: ";
  const untimed = unproven - (timely - met);
  return {
    proven: sentences([
      requests > 0 && `${caveat}${counted(requests, "request")}, ${open} of them open. ${counts}`,
      complete && "The register is complete: the report opens every step that the replayed receipts hold.",
    ]),
    notProven: sentences([
      !complete &&
        "That the register is complete. A step that is left out could make a request late, or open. " +
          (unseen > 0
            ? `The report does not open ${counted(unseen, "entry", "entries")} of the register. Ask for a new report of the whole log.`
            : "Only anchors that hold every entry, as receipts, and a report of the whole log can show that none is."),
      timely > met &&
        `That the deadline of ${counted(timely - met, "request")} held. The steps shown were logged in time, and others may be missing.`,
      untimed > 0 &&
        `That the deadline of ${counted(untimed, "request")} held. That takes a date of receipt, an answer, and a ` +
          "timestamp, a block time or a named witness's time over the answer and any extension, each before it was due.",
    ]),
  };
}

function claimsOfCertificate({ deadlines, met }: RegisterFacts, timely: Registered[], loggedBy: LoggedBy) {
  const provenOf = ({ closing, due_by: due }: Registered) => {
    const fixing = closing && loggedBy(closing.seq);
    const within = met > 0 ? `so its deadline of ${due} was met` : `no later than its deadline of ${due}`;
    return fixing && `By ${fixing.by}, the answer shown had been logged by ${isoTime(fixing.time)}, ${within}.`;
  };
  const isUntimed = deadlines.filter(({ deadline }) => deadline !== "late").length > timely.length;
  return {
    proven: sentences(timely.map((request) => provenOf(request) ?? false)),
    notProven: sentences([
      isUntimed && "That it was answered in time. No timestamp, block time or named witness's time shows that.",
    ]),
  };
}
