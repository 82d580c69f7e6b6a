import type { Report1, Totals } from "../version-1.js";
import { type Content, counted, figure, markup } from "./markup.js";
import {
  anchorTable,
  bad,
  countOf,
  figures,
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
import { timeline } from "./timeline.js";

const ANCHORS_SHOWN = 12;
/** A longer list goes last, so that it does not bury the rest. */
const REQUESTS_IN_LINE = 20;

function verdictBox({ verdict, requests, asserted }: Report1): Content {
  if (!verdict.ok) {
    const problems = verdict.problems.map(({ code, message }) => markup`${message} <code>${code}</code>`);
    return markup`<section class="verdict failed long">\n<h2>Failed: do not rely on this store</h2>\n${list(problems)}</section>\n`;
  }
  const late = countOf(requests, ({ sealed }) => sealed?.on_time === false);
  const dated = countOf(requests, ({ sealed }) => Boolean(sealed?.due_by));
  const unanchored = countOf(requests, (request) => !request.asserted.anchored);
  const copied = countOf(
    requests,
    ({ asserted: its }) => !its.rotated_since || its.in_key_backup || its.disclosed_records > 0,
  );
  const overriding = countOf(requests, ({ sealed }) => (sealed?.holds_overridden ?? 0) > 0);
  const points = list([
    requests.length === 0 && "No erasure is recorded.",
    late > 0 && bad(`${figure(late)} of ${counted(dated, "dated request")} missed the one-month deadline.`),
    late === 0 && dated > 0 && `${figure(dated)} of ${counted(dated, "dated request")} met the one-month deadline.`,
    overriding > 0 && bad(`${counted(overriding, "request")} overrode a legal hold.`),
    asserted.purge_pending && bad("A purge is pending."),
    copied > 0 &&
      `For ${counted(copied, "request")}, an earlier copy of the store or of a key would still open what was erased.`,
    asserted.lost_records > 0 &&
      `A recovery lost ${counted(asserted.lost_records, "record")}. Lost is not erased: a key may exist elsewhere.`,
    unanchored > 0 && `No anchor covers ${counted(unanchored, "request")} yet.`,
    asserted.legal_holds.length > 0 && `${counted(asserted.legal_holds.length, "legal hold")} in force.`,
  ]);
  return markup`<section class="verdict">\n<h2>Passed: the store agrees with its signed log ${tag("word")}</h2>\n${points}</section>\n`;
}

const totals = ({ requests, records, parties, size, tombstones, root }: Totals) => [
  figures([
    [requests, requests === 1 ? "erasure request" : "erasure requests"],
    [records, records === 1 ? "record logged as erased" : "records logged as erased"],
    [parties, parties === 1 ? "name logged as erased" : "names logged as erased"],
  ]),
  paragraph(
    `A name is that of a subject or source. Each erased record or name leaves a tombstone, and the log counts ${figure(tombstones)} in its ` +
      `${counted(size, "entry", "entries")}. The report is complete by the signer's count; a check against the anchors replays the entries, and counts again.`,
  ),
  markup`<p class="muted">Log root <code>${root}</code></p>`,
];

function copies({ requests, asserted }: Report1): Content {
  const found = keyCopies(requests, asserted.purge_pending);
  const history = [
    asserted.last_rotation
      ? `The master key was last changed on ${asserted.last_rotation}.`
      : "The master key has never been changed.",
    asserted.last_key_backup ? `Keys were last backed up on ${asserted.last_key_backup}.` : "No backup is recorded.",
    `The keyring ${asserted.keyring_protected ? "has a" : "has no"} passphrase.`,
    `The log records ${counted(asserted.disclosures, "disclosure")}.`,
  ];
  return [
    found.length > 0 ? list(found) : paragraph("The store knows of none."),
    markup`<p class="muted">${history.join(" ")}</p>`,
  ];
}

function published({ asserted }: Report1): Content {
  const lines = asserted.published.map(({ network, entries, bodies, erased_bodies: erased }) => {
    const place = {
      folder: "In folders",
      localnet: "On a localnet",
      devnet: "On devnet (public)",
      mainnet: "On mainnet (public, and permanent)",
    };
    const ciphertext =
      bodies === 0
        ? "no ciphertext"
        : `${counted(bodies, "encrypted body", "encrypted bodies")}, ${figure(erased)} of them since erased`;
    return `${place[network]}: checkpoints, ${counted(entries, "receipt")} and ${ciphertext}.`;
  });
  if (lines.length === 0) return paragraph("Nothing has been published.");
  return [
    list(lines),
    markup`<p class="muted">A receipt shows a day, a type, random ids and their links, and no word or name. Erasing destroys a body's key, and cannot call back its ciphertext.</p>`,
  ];
}

function anchors({ asserted: { anchors: all, unanchored } }: Report1): Content {
  const tail = `${counted(unanchored.entries, "entry", "entries")}, with ${counted(unanchored.tombstones, "tombstone")}`;
  const reach =
    unanchored.entries === 0
      ? "The newest covers the whole log."
      : `After the newest come ${tail}, which only the owner's signature fixes.`;
  return [
    paragraph(
      all.length === 0
        ? "The log has never been anchored, so only the owner's signature fixes it."
        : `${counted(all.length, "anchor")}. ${reach}`,
    ),
    anchorTable(all.slice(-ANCHORS_SHOWN)),
    all.length > ANCHORS_SHOWN &&
      markup`<p class="muted">These are the newest ${ANCHORS_SHOWN}. The page's JSON has them all.</p>`,
  ];
}

function holds({ asserted }: Report1): Content {
  const lines = asserted.legal_holds.map(
    ({ on, since, records }) => `On a ${on} since ${since}, keeping ${counted(records, "record")}.`,
  );
  return lines.length === 0
    ? paragraph("None is in force.")
    : [paragraph("Erasure and retention are refused for these until they are released."), list(lines)];
}

export function reportPage(report: Report1) {
  const { proven, requests, asserted } = report;
  const { from, to } = asserted.period;
  const period =
    from || to ? `Erasures${from ? ` from ${from}` : ""}${to ? ` up to ${to}` : ""}` : "Every erasure in the log";
  const content = [
    markup`<p class="muted">${period}. Made ${minute(asserted.generated_at)}.</p>\n`,
    verdictBox(report),
    proven && [
      legend,
      section("proven", "Erasures in the log", totals(proven)),
      section("word", "Timeline", timeline(report)),
      requests.length > 0 && requests.length <= REQUESTS_IN_LINE && requestList(report),
      section("word", "Method", paragraph(asserted.method)),
      section("word", "Key copies that predate an erasure", copies(report)),
      section("word", "What has been published", published(report)),
      section("word", "Anchors", anchors(report)),
      section("word", "Legal holds", holds(report), true),
    ],
    howToCheck(report.verifier_key, report.not_proven),
    requests.length > REQUESTS_IN_LINE && requestList(report),
  ];
  return { title: "Governance report", content };
}

const requestList = ({ requests }: Report1) => markup`<section class="long">
<h2>Requests</h2>
<p class="muted">A request's id, ground, dates and reach were sealed into the log with it, and cannot be changed since.</p>
${requestTable(requests)}</section>\n`;
