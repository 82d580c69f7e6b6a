// The register as an excerpt shows it: docs/formats.md, "The register". The writer calls this too.
import { isRequestEvent, isTombstone } from "../../core/entry.js";
import type { OpenedExcerpt } from "../excerpt.js";
import type { Registered, RegisterTotals } from "./formats.js";
import { advance, type Course, keyOf, standingOf, stepOf } from "./steps.js";

export interface ShownRegister {
  /** In the order of their first steps. */
  requests(): Generator<Registered>;
  /** The erasures of no request. Those that only follow another, with its notes or replies, are not counted. */
  housekeeping: number;
  /** The entries that are, or may be, steps, and that are shown without their bodies. */
  unopened: { seq: number; day: string }[];
}

/** Every step that the excerpt opens counts, whatever its day. `today` is the day on which the document was made. */
export function readRegister({ wholeEntries, bodies }: OpenedExcerpt, today: string): ShownRegister {
  const courses = new Map<string, Course>();
  const unopened = [];
  let housekeeping = 0;
  const ofErasure = new Map<string, Course>();
  for (const entry of wholeEntries()) {
    const { seq, day, type } = entry;
    if (isTombstone(entry)) {
      // An erasure is done with its last tombstone, so that is what a proof of time must cover.
      const course = ofErasure.get(entry.erasure);
      if (course?.closing) course.closing = { seq, day };
    }
    if (type !== "erasure" && !isRequestEvent(entry)) continue;
    const body = bodies.get(seq);
    if (!body) {
      unopened.push({ seq, day });
      continue;
    }
    const step = stepOf(seq, type === "erasure", body);
    const key = step && keyOf(step.token, step.requestId);
    const course = step && key && advance(courses.get(key), step);
    if (course) courses.set(key, course);
    if (course && type === "erasure") ofErasure.set(entry.id, course);
    if (!course && body.selector !== "register" && body.selector !== "replies") housekeeping++;
  }
  function* requests() {
    for (const course of courses.values()) yield standingOf(course, today);
  }
  return { requests, housekeeping, unopened };
}

export function totalsOf(requests: Iterable<Registered>, housekeeping: number): RegisterTotals {
  const totals = { requests: 0, open: 0, in_time: 0, late: 0, housekeeping };
  for (const { closing, timing } of requests) {
    totals.requests++;
    if (!closing) totals.open++;
    if (timing === "in_time" || timing === "late") totals[timing]++;
  }
  return totals;
}
