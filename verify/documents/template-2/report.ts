import type { Report, Totals } from "../formats.js";
import type { Registered } from "../register/formats.js";
import { isLoggedInTime } from "../register/steps.js";
import { type Content, counted, figure, markup } from "../template-1/markup.js";
import { anchorSection, PLACES } from "./anchors.js";
import { day } from "./dates.js";
import {
  bad,
  claim,
  code,
  countOf,
  fields,
  howToCheck,
  limits,
  list,
  note,
  type Page,
  paragraph,
  section,
  summary,
  totalOf,
} from "./parts.js";
import { remainsInBrief, remainsSection } from "./remains.js";
import { erasureTable, recordsAndNames, requestTable } from "./requests.js";
import { timeline } from "./timeline.js";
import { stampsIn, timestampSection } from "./timestamps.js";
import { written } from "./written.js";

const HOLDS_SHOWN = 100;
/** Longer tables go last, so that they do not bury the rest. */
const ROWS_IN_LINE = 20;

const joined = (parts: Content[]) => parts.filter(Boolean).map((part, i) => [i > 0 && ", ", part]);

function deadlines(register: Registered[]): Content {
  const some = (words: (count: number) => Content, test: (request: Registered) => unknown) => {
    const count = countOf(register, test);
    return count > 0 && words(count);
  };
  const was = (count: number) => `${figure(count)} ${count === 1 ? "was" : "were"}`;
  const is = (count: number) => `${figure(count)} ${count === 1 ? "is" : "are"}`;
  const counts = [
    some(
      (count) => `${was(count)} answered in time`,
      ({ timing }) => timing === "in_time",
    ),
    some(
      (count) => bad(`${was(count)} answered late`),
      ({ timing, closing }) => timing === "late" && closing,
    ),
    some(
      (count) => bad(`${is(count)} open and overdue`),
      ({ timing, closing }) => timing === "late" && !closing,
    ),
    some(
      (count) => `${is(count)} open and not yet due`,
      ({ timing }) => timing === "not_yet_due",
    ),
    some(
      (count) => bad(`${was(count)} said to be received after work began`),
      ({ timing }) => timing === "misdated",
    ),
    some(
      (count) => `${was(count)} given no date of receipt`,
      ({ timing }) => timing === "undated",
    ),
  ];
  return register.length > 0 && claim("word", ["By the owner's dates, ", joined(counts), "."]);
}

function timestamped({ register, timestamps }: Report): Content {
  const stampOf = stampsIn(timestamps);
  const timely = register.filter(({ timing }) => timing === "in_time");
  const stamped = countOf(timely, (request) => isLoggedInTime(request, (seq) => stampOf(seq)?.time));
  const ofExtensions = timely.some(({ extension }) => extension)
    ? " An extension counts only if it has one too, within the first month."
    : "";
  const carried = `Of those answered in time, ${stamped === 0 ? "none has" : `${figure(stamped)} ${stamped === 1 ? "has" : "have"}`} a timestamp in this file that is within the deadline.`;
  return (
    timely.length > 0 &&
    claim("yours", `${carried}${ofExtensions} A deadline is proven only by an outside clock that you trust.`)
  );
}

function opening(report: Report, totals: Totals): Content {
  const { register, requests: erasures, asserted } = report;
  const overriding = countOf(erasures, ({ sealed }) => sealed?.holds_overridden);
  const unopened = countOf(erasures, ({ sealed }) => !sealed);
  const lateWithoutId = countOf(erasures, ({ sealed }) => sealed?.request_id === null && sealed.on_time === false);
  const housekeeping = report.register_totals.housekeeping;
  const claims = [
    claim("proven", [
      `From the log, this shows ${counted(register.length, "request")}, and the erasure of ${recordsAndNames(totals.records, totals.parties)}.`,
      housekeeping > 0 && ` That includes housekeeping: ${counted(housekeeping, "erasure")} under no request.`,
    ]),
    deadlines(register),
    lateWithoutId > 0 &&
      claim(
        "word",
        bad(`${counted(lateWithoutId, "erasure")} with no request id came more than a month after the stated receipt.`),
      ),
    timestamped(report),
    unopened > 0 && claim("word", bad(`The dates of ${counted(unopened, "erasure")} are not shown, and may be late.`)),
    overriding > 0 && claim("word", bad(`${counted(overriding, "erasure")} overrode a legal hold.`)),
    erasures.length > 0 && remainsInBrief(report),
    asserted.lost_records > 0 &&
      claim(
        "word",
        `A recovery lost ${counted(asserted.lost_records, "record")}. Lost is not erased: a key may exist elsewhere.`,
      ),
    asserted.legal_holds.length > 0 && claim("word", `${counted(asserted.legal_holds.length, "legal hold")} in force.`),
    claim("yours", "Only a check against the published log proves that no logged request is left out."),
  ];
  return summary(claim("word", "Passed: the store agrees with its signed log"), claims);
}

const failure = ({ verdict }: Report) => markup`<section class="summary failed">
<h2>Failed: do not rely on this store</h2>
${list(verdict.problems.map((problem) => [written(problem.message), " ", code(written(problem.code))]))}</section>\n`;

function keyHistory({ asserted }: Report): Content {
  const { last_rotation: rotation, last_key_backup: backup } = asserted;
  return fields([
    ["Last full change of keys", rotation ? day(rotation) : "None is logged"],
    ["Last backup of the keys", backup ? day(backup) : "None is logged"],
    ["The key file is protected", asserted.keyring_protected ? "Yes" : "No"],
    ["Disclosures in the log", figure(asserted.disclosures)],
  ]);
}

function published({ asserted }: Report): Content {
  const places = asserted.published.map(({ network, entries, bodies, erased_bodies: erased }) => {
    const encrypted =
      bodies === 0
        ? "no encrypted item"
        : `${counted(bodies, "encrypted item")}, ${figure(erased)} of them since erased`;
    return `Published ${PLACES[network]}: ${counted(entries, "receipt")} and ${encrypted}.`;
  });
  return (
    places.length > 0 && [list(places), note("A receipt shows a day, a type and random ids, and no word or name.")]
  );
}

function reachOfAnchors({ asserted: { unanchored } }: Report): string {
  if (unanchored.entries === 0) return "The newest covers the whole log.";
  const tail = `${counted(unanchored.entries, "change")}, ${figure(unanchored.tombstones)} of which erased something`;
  return `After the newest come ${tail}. Those rest on the owner's signature.`;
}

function holds({ asserted: { legal_holds: all } }: Report): Content {
  if (all.length === 0) return paragraph("None is in force.");
  return [
    paragraph(
      `They keep ${counted(
        totalOf(all, ({ records }) => records),
        "record",
      )} from erasure until they are released.`,
    ),
    list(
      all
        .slice(0, HOLDS_SHOWN)
        .map(({ on, since, records }) => [`On a ${on} since `, day(since), `, keeping ${counted(records, "record")}.`]),
    ),
    all.length > HOLDS_SHOWN && note(`These are the first ${HOLDS_SHOWN} of ${figure(all.length)}.`),
  ];
}

const theLog = ({ size, tombstones, root }: Totals) =>
  section(
    claim("proven", "The signed log"),
    fields([
      ["Changes", figure(size)],
      ["Erased in all", `${figure(tombstones)} records and names, by the signer's count`],
      ["Fingerprint", code(root)],
    ]),
  );

function findings(report: Report, totals: Totals): Content {
  const { register, requests: erasures, timestamps, asserted } = report;
  const today = asserted.generated_at;
  const tables = [
    register.length > 0 && section("Requests", requestTable(register, today, stampsIn(timestamps))),
    erasures.length > 0 && section("Erasures", erasureTable(erasures)),
  ];
  const areShort = Math.max(register.length, erasures.length) <= ROWS_IN_LINE;
  return [
    opening(report, totals),
    register.length > 0 && section(claim("word", "Requests against their deadlines"), timeline(register, today)),
    areShort && tables,
    remainsSection(report, keyHistory(report), published(report)),
    section(claim("word", "Legal holds"), holds(report)),
    howToCheck(report.verifier_key),
    limits(report.not_proven),
    timestampSection(timestamps),
    anchorSection(asserted.anchors, reachOfAnchors(report)),
    theLog(totals),
    section(claim("word", "The method"), paragraph(written(asserted.method))),
    !areShort && tables,
  ];
}

export function reportPage(report: Report): Page {
  const { verdict, proven, asserted } = report;
  const { from, to } = asserted.period;
  const about =
    from || to ? ["For the days", from && [" from ", day(from)], to && [" up to ", day(to)]] : "For the whole log";
  const content = verdict.ok && proven ? findings(report, proven) : [failure(report), howToCheck(report.verifier_key)];
  return { title: "Governance report", about, content, isWide: true };
}
