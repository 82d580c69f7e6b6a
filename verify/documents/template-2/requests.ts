// Requests and erasures in words. A page never says that a deadline was met: that takes a time which the reader trusts.
import type { StatedRequest } from "../formats.js";
import type { Registered } from "../register/formats.js";
import { type Content, counted, figure } from "../template-1/markup.js";
import { dayNumber, hourOf, shortDay } from "./dates.js";
import { bad, type Column, lines, note, table } from "./parts.js";
import { remnantsOf } from "./remains.js";
import type { StampOf } from "./timestamps.js";
import { written } from "./written.js";

/** Nobody reads more, and a browser would not show them. The file's JSON has all. */
const MOST_ROWS = 1000;

const GROUNDS = new Map([
  ["no_longer_necessary", "No longer needed"],
  ["consent_withdrawn", "Consent was withdrawn"],
  ["objection", "An objection"],
  ["unlawful_processing", "Unlawful processing"],
  ["legal_obligation", "A legal obligation"],
  ["child_data", "A child's data"],
  ["request", "It was asked for"],
  ["retention", "Its time was up"],
  ["other", "Another reason"],
]);

const SELECTORS = new Map([
  ["ids", "Records that were picked one by one"],
  ["where", "Records that matched a search"],
  ["subject", "The records filed under one name"],
  ["retention", "Records past their time limit"],
  ["panic", "Everything"],
  ["import_undo", "An import that was undone"],
  ["recovery", "Erased again after a recovery"],
  ["register", "Notes on old requests"],
  ["replies", "Replies that may have quoted erased records"],
]);

const inWords = (words: Map<string, string>, word: string | null | undefined) =>
  word && (words.get(word) ?? written(word));
export const groundOf = ({ sealed }: StatedRequest) => inWords(GROUNDS, sealed?.ground);
export const reachOf = ({ sealed }: StatedRequest) => inWords(SELECTORS, sealed?.selector);

export const recordsAndNames = (records: number, names: number) =>
  counted(records, "record") + (names > 0 ? ` and ${counted(names, "name")}` : "");

const daysFrom = (from: string | null, to: string | null) => (dayNumber(to) ?? 0) - (dayNumber(from) ?? 0);

export function timingOf({ timing, status, closing, due_by: due }: Registered, today: string): Content {
  const state = closing ? (status === "refused" ? "refused" : "answered") : "still open";
  const over = daysFrom(due, closing?.day ?? today);
  if (timing === "late")
    return bad(
      closing ? `${state} ${counted(over, "day")} late` : `${state}, ${counted(over, "day")} past its deadline`,
    );
  if (timing === "misdated") return bad(`${state}, and said to be received after work on it began`);
  if (timing === "undated") return `${state}, with no date of receipt`;
  return closing ? `${state} in time` : `${state}, with ${counted(-over, "day")} left`;
}

/** The `most` of the lowest rank, in log order. Within a rank the newest come first. */
function firstRanked<Item>(all: Item[], most: number, rankOf: (item: Item) => number): Item[] {
  const ranks = all.map(rankOf);
  const places = [...ranks.keys()].sort((a, b) => (ranks[a] ?? 0) - (ranks[b] ?? 0) || b - a);
  const chosen = new Set(places.slice(0, most));
  return all.filter((_, place) => chosen.has(place));
}

function urgencyOf({ timing, closing }: Registered): number {
  if (timing === "late") return closing ? 1 : 0;
  if (timing === "misdated") return 2;
  return closing ? 4 : 3;
}

export const mostPressing = (register: Registered[], most: number) => firstRanked(register, most, urgencyOf);

const leftOut = (count: number, which: string) =>
  count > MOST_ROWS &&
  note(
    `This lists ${figure(MOST_ROWS)} of ${figure(count)}: ${which}, and then the newest. The JSON inside this file has them all.`,
  );

const TYPES = { erasure: "Erasure", access: "Access", correction: "Correction", restriction: "Restriction" };
export const OUTCOMES = {
  erased: "Records were erased",
  nothing_matched: "Nothing was found to erase",
  held: "A legal hold stopped the erasure",
};

const withHour = (time: string) => shortDay(time) + (hourOf(time) && `, ${hourOf(time)}`);

function receiptOf({ received_at: at, misdated }: Registered): Content {
  if (!at) return "Not given";
  return lines(withHour(at), misdated && bad("This is when work began. A later receipt was stated."));
}

function answerOf({ closing, outcome }: Registered, stampOf: StampOf): Content {
  const stamp = closing && stampOf(closing.seq);
  return lines(
    closing ? shortDay(closing.day) : "Not yet",
    outcome && OUTCOMES[outcome],
    stamp && `Timestamp of ${shortDay(stamp.time)}`,
  );
}

export function requestTable(register: Registered[], today: string, stampOf: StampOf): Content {
  const columns: Column<Registered>[] = [
    { name: "Request", standing: "proven", cell: ({ request_id: id, type }) => lines(written(id), TYPES[type]) },
    { name: "Received (UTC)", standing: "word", cell: receiptOf },
    {
      name: "Due (UTC)",
      standing: "word",
      cell: ({ due_by: due, extension }) =>
        lines(due ? shortDay(due) : "Unknown", extension && `Extended on ${shortDay(extension.day)}`),
    },
    {
      name: "Answered (UTC)",
      standing: "word",
      cell: (request) => answerOf(request, stampOf),
    },
    { name: "By these dates", standing: "word", cell: (request) => timingOf(request, today) },
  ];
  return [
    table(
      "The dates are those that were sealed into the log with each request's steps.",
      columns,
      mostPressing(register, MOST_ROWS),
    ),
    leftOut(register.length, "the late and the open ones"),
  ];
}

function nameOf({ sealed }: StatedRequest): Content {
  if (!sealed) return bad("Not shown");
  return sealed.request_id === null ? "No request" : written(sealed.request_id);
}

function carriedOut(erasure: StatedRequest): Content {
  const { sealed, asserted } = erasure;
  return lines(
    sealed && withHour(sealed.erased_at),
    reachOf(erasure),
    groundOf(erasure),
    (sealed?.holds_overridden ?? 0) > 0 && bad("Despite a legal hold"),
    !asserted.anchored && "Not anchored yet",
  );
}

const earlierBackups = ({ asserted: { shut_on: shutOn, shredded_on: shreddedOn } }: StatedRequest) =>
  shutOn
    ? lines(`Shut on ${shortDay(shutOn)}`, shreddedOn && `Key destroyed on ${shortDay(shreddedOn)}`)
    : bad("Not shut yet");

const ERASURE_COLUMNS: Column<StatedRequest>[] = [
  { name: "Under request", standing: "proven", cell: nameOf },
  {
    name: "Logged as erased",
    standing: "proven",
    cell: ({ proven }) => lines(recordsAndNames(proven.records, proven.parties), `Entry ${figure(proven.seq)}`),
  },
  { name: "Carried out (UTC)", standing: "word", cell: carriedOut },
  { name: "Earlier backups (UTC)", standing: "word", cell: earlierBackups },
  {
    name: "May be found through",
    standing: "word",
    cell: (erasure) => remnantsOf([erasure]).join("; ") || "nothing known",
  },
];

const isOrdinary = ({ sealed, asserted }: StatedRequest) => sealed?.holds_overridden === 0 && asserted.rotated_since;

export const erasureTable = (erasures: StatedRequest[]): Content => [
  table(
    "One request may take several erasures, and housekeeping has no request.",
    ERASURE_COLUMNS,
    firstRanked(erasures, MOST_ROWS, (erasure) => Number(isOrdinary(erasure))),
  ),
  leftOut(erasures.length, "those that are not shut, are not shown or overrode a hold"),
];
