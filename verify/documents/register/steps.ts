// From the steps of a request to where it stands. The store reads its register by these rules too.
import { isDay } from "../../core/encoding.js";
import { failed } from "../../core/problem.js";
import { isText, isTime } from "../json.js";
import { REQUEST_TYPES, type Registered } from "./formats.js";

/** What a `request` event can say. An erasure that took something has an `erasure` entry instead. */
export const EVENT_STEPS = ["open", "extend", "refuse", "close", "held", "nothing_matched"] as const;

export interface Step {
  seq: number;
  at: string;
  /** `swept` is housekeeping that bears a request id. It is no request, and is a further step of one that is closed. */
  word: (typeof EVENT_STEPS)[number] | "erased" | "swept";
  requestId: string;
  token: string | null;
  type: Registered["type"];
  receivedAt: string | null;
}

const HOUSEKEEPING: unknown[] = ["retention", "import_undo", "register", "recovery", "panic"];

/** Undefined for an erasure that bears no request id. */
export function stepOf(seq: number, isErasure: boolean, body: Record<string, unknown>): Step | undefined {
  const { request_id: requestId, scope_token: token } = body;
  if (isErasure && !isText(requestId)) return undefined;
  const receivedAt = isTime(body.received_at) ? body.received_at : null;
  // Housekeeping was received from nobody.
  const ofErasure = HOUSEKEEPING.includes(body.selector) && !receivedAt ? "swept" : "erased";
  const word = isErasure ? ofErasure : EVENT_STEPS.find((known) => known === body.step);
  const type = word === "open" ? REQUEST_TYPES.find((known) => known === body.type) : "erasure";
  if (!word || !type || !isText(requestId)) {
    throw failed("body_malformed", `The event at entry ${seq} is no step of a request.`);
  }
  return { seq, at: String(body.at), word, requestId, token: isText(token) ? token : null, type, receivedAt };
}

/** The same date some months on, or that month's last day if it has no such date. In UTC. */
export function monthsAfter(time: string, months: number): string | null {
  const due = new Date(time);
  const date = due.getUTCDate();
  // Day 0 of a month is the last day of the month before.
  due.setUTCMonth(due.getUTCMonth() + months + 1, 0);
  due.setUTCDate(Math.min(date, due.getUTCDate()));
  const day = due.toJSON()?.slice(0, 10);
  return isDay(day) ? day : null;
}

/** What the steps so far say of one request. */
export interface Course extends Pick<Registered, "outcome" | "extension" | "closing"> {
  first: Step;
  /** The earliest date of receipt that any step states. */
  stated: string | null;
  isRefused: boolean;
}

/** Takes a request's next step, in log order. Undefined while there is no request. */
export function advance(before: Course | undefined, step: Step): Course | undefined {
  const { word, receivedAt } = step;
  if (word === "swept" && !before?.closing) return before;
  const course = before ?? {
    first: step,
    stated: null,
    isRefused: false,
    outcome: null,
    extension: null,
    closing: null,
  };
  const here = { seq: step.seq, day: step.at.slice(0, 10) };
  if (receivedAt && (course.stated === null || receivedAt < course.stated)) course.stated = receivedAt;
  if (word === "erased" || word === "held") course.outcome = word;
  if (word === "nothing_matched" && course.outcome !== "erased") course.outcome = word;

  // To erase answers only a request for erasure. After any closing, though, it shows that the work was not done.
  const isAnswer = word === "close" || word === "refuse" || course.first.type === "erasure";
  if (word === "extend") course.extension ??= here;
  else if (word === "open" || word === "held") course.closing = null;
  else if (isAnswer || course.closing) {
    course.closing = here;
    course.isRefused = word === "refuse";
  }
  return course;
}

/** GDPR Art. 12(3): one month, and two more if the extension comes within the first. `today` is a UTC day. */
export function standingOf(course: Course, today: string): Registered {
  const { first, stated, outcome, extension, closing } = course;
  const misdated = stated !== null && stated > first.at;
  const received = misdated ? first.at : stated;
  const firstDue = received && monthsAfter(received, 1);
  const isExtended = received && firstDue && extension && extension.day <= firstDue;
  const due = isExtended ? monthsAfter(received, 3) : firstDue;
  const [whileOpen, onceEnded] = [isExtended ? "extended" : "open", course.isRefused ? "refused" : "closed"] as const;
  function timing(): Registered["timing"] {
    if (due === null) return "undated";
    if ((closing?.day ?? today) > due) return "late";
    if (misdated) return "misdated";
    return closing ? "in_time" : "not_yet_due";
  }
  return {
    request_id: first.requestId,
    scope_token: first.token,
    type: first.type,
    status: closing ? onceEnded : whileOpen,
    outcome,
    seq: first.seq,
    received_at: received,
    misdated,
    due_by: due,
    extension: isExtended ? extension : null,
    closing,
    timing: timing(),
  };
}

/** `timeOf` gives the outside time by which an entry had been logged. An extension counts only with one of its own. */
export function isLoggedInTime(request: Registered, timeOf: (seq: number) => string | undefined): boolean {
  const { timing, received_at: received, due_by: due, extension, closing } = request;
  if (timing !== "in_time" || !received || !closing) return false;
  function isLoggedBy(seq: number, day: string | null): boolean {
    const time = timeOf(seq);
    return time !== undefined && day !== null && time.slice(0, 10) <= day;
  }
  const firstDue = monthsAfter(received, 1);
  const isExtendedInTime = extension !== null && isLoggedBy(extension.seq, firstDue);
  return isLoggedBy(closing.seq, isExtendedInTime ? due : firstDue);
}

/** A request is known by its scope and its id. */
export const keyOf = (token: string | null, requestId: string) => JSON.stringify([token, requestId]);
