// An owner who logs any steps that he likes, has each day's log witnessed, and then shows what he likes of it.

import { STORE_OWNER } from "../../../src/store/catalog/catalog.js";
import { parseQuorum } from "../../../verify/core/witness.js";
import { signedAgain } from "../../audit/support.js";
import { tempMemory, testClock } from "../../support/memory.js";
import { asFile, checkBundles } from "../../verify/support.js";
import { fitted } from "./owner.js";
import { entriesOf, logOf, WITNESS } from "./world.js";

const noon = (day) => `2026-${day}T12:00:00.000Z`;
const TOKEN = "7".repeat(32);
const MADE_ON = "06-01";

/** Each step is [the day that it bears, its word, more of its body, the day on which a witness first saw it]. */
const OPEN = ["01-10", "open", { type: "erasure", received_at: noon("01-10") }];
const IN_TIME = ["01-20", "erase"];

/** Each with the deadline of the first request, which is due on 10 February unless it is extended. */
export const STORIES = {
  "an erasure in time": ["met", OPEN, IN_TIME],
  "a refusal on the last day": ["met", OPEN, ["02-10", "refuse"]],
  "an extension in time": ["met", OPEN, ["02-10", "extend"], ["04-10", "close"]],
  "an extension and no answer": ["late", OPEN, ["01-11", "extend"]],
  "no answer": ["late", OPEN],
  "a later step": ["late", OPEN, IN_TIME, ["03-01", "erase", { received_at: noon("02-25") }]],
  "a later step that is called housekeeping": ["late", OPEN, IN_TIME, ["03-01", "erase", { selector: "retention" }]],
  "housekeeping in place of an answer": ["late", OPEN, ["01-20", "erase", { selector: "retention" }]],
  "a reopening": ["late", OPEN, IN_TIME, ["01-25", "held"]],
  "a second opening": [
    "late",
    OPEN,
    ["03-01", "open", { type: "erasure", received_at: noon("03-01") }],
    ["03-02", "close"],
  ],
  "a second opening under another token": [
    "late",
    OPEN,
    ["03-01", "open", { type: "erasure", received_at: noon("03-01"), scope_token: TOKEN }],
    ["03-02", "close", { scope_token: TOKEN }],
  ],
  "a late extension": ["late", OPEN, ["02-11", "extend"], ["03-01", "close"]],
  "a backdated closing": ["not_proven", OPEN, ["02-01", "close", {}, "02-11"]],
  "a backdated extension": ["not_proven", OPEN, ["02-01", "extend", {}, "02-11"], ["03-01", "close"]],
  "a receipt after the erasure": ["not_proven", ["01-20", "erase", { received_at: "2026-01-20T18:00:00.000Z" }]],
  "no date of receipt": ["not_proven", IN_TIME],
};

export async function told(steps) {
  const clock = testClock(noon("01-01"));
  const { memory, context } = await tempMemory({ clock });
  const records = await memory.rememberMany(steps.map((_, i) => ({ text: `Record ${i}` })));
  const goTo = (day) => clock.advance(Date.parse(noon(day)) - clock());
  const seen = [];
  for (const [i, [day, step, more, witnessedOn = day]] of steps.entries()) {
    goTo(day);
    const size = await context.store.write((store) => {
      const body = { request_id: "R", ...more };
      if (step !== "erase") store.appendEvent("request", { step, ...body });
      else {
        const { id } = store.appendSealed({ type: "erasure" }, STORE_OWNER, { selector: "ids", ...body });
        const seq = store.catalog.seqOf(records[i].id);
        store.erase(seq, id);
        context.index.remove(store, [seq]);
      }
      return store.size;
    });
    seen.push({ size, day: witnessedOn });
  }
  goTo(MADE_ON);
  const log = logOf(context, memory.verifierKey);
  const bundles = seen.map(({ size, day }, i) => {
    log.day = `2026-${day}`;
    const bundle = log.bundle(seen[i - 1]?.size ?? 0, size);
    bundle.log.checkpoint = WITNESS.cosign(bundle.log.checkpoint, Date.parse(noon(day)) / 1000);
    return bundle;
  });
  /** The verdict of a reader who has the anchors. By default he names the witness. */
  const verdictOn = (document, isNamed = true) =>
    checkBundles(log, bundles, {
      files: [asFile(signedAgain(context, document))],
      quorum: isNamed ? parseQuorum([WITNESS.key]) : undefined,
    });
  return { memory, context, log, verdictOn, report: await memory.governanceReport() };
}

/** Each as [what was done, the document]. All of them fit their own evidence. */
export async function showings({ memory, log, report }) {
  const entries = entriesOf(log);
  const steps = entries.filter(({ type, action }) => type === "erasure" || action === "request");
  const withTombstones = (some) =>
    entries.filter(({ id, erasure }) => some.some((step) => step.id === (erasure ?? id))).map(({ id }) => id);
  const choice = (shown, opened = shown, size = log.size, more = [log.entry(size - 1).id]) => ({
    size,
    shown: [...withTombstones(shown), ...more],
    opened: opened.map(({ id }) => id),
  });
  const asserting = (changes) => ({ ...report, asserted: { ...report.asserted, ...changes } });
  // The second token is of no scope, so the certificate holds both.
  const certificate = await memory.erasureCertificate("R");

  return steps
    .flatMap((step, i) => {
      const [others, before, from] = [steps.toSpliced(i, 1), steps.slice(0, i), steps.slice(i)];
      const last = log.entry(step.seq - 1);
      const fenced = (some) => choice(some, some, log.size, [last.id, step.id, entries.at(-1).id]);
      const madeThen = asserting({ generated_at: `${last.day}T13:00:00.000Z` });
      return [
        [`leave out step ${i}`, fitted(report, log, choice(others))],
        [`leave step ${i} unopened`, fitted(report, log, choice(steps, others))],
        [`stop before step ${i}`, fitted(report, log, choice(before, before, step.seq))],
        [`stop before step ${i}, dated then`, fitted(madeThen, log, choice(before, before, step.seq))],
        [
          `end the period before step ${i}`,
          fitted(asserting({ period: { from: null, to: last.day } }), log, fenced(before)),
        ],
        [
          `begin the period at step ${i}`,
          fitted(asserting({ period: { from: step.day, to: null } }), log, fenced(from)),
        ],
        [`certify without step ${i}`, fitted(certificate, log, choice(others, others, log.size, []))],
        [`certify from step ${i}`, fitted(certificate, log, choice(from, from, log.size, []))],
      ];
    })
    .concat([
      [
        "call it housekeeping",
        { ...report, register: [], register_totals: { requests: 0, open: 0, in_time: 0, late: 0, housekeeping: 1 } },
      ],
    ])
    .filter(([, document]) => document);
}

/** Of a verdict that passed. `honest` is the one on the store's own report. */
export function liesOfRegister({ file: { register }, not_proven: notProven, proven }, honest) {
  const truth = honest.file.register.deadlines;
  const isMet = ({ scope_token }) => truth.some((one) => one.scope_token === scope_token && one.deadline === "met");
  const shownAsMet = register.deadlines.filter(({ deadline }) => deadline === "met");
  const isToldOfGap = notProven.some((line) => /the register is complete|no further step/.test(line));
  return [
    !shownAsMet.every(isMet) && "a deadline was met",
    shownAsMet.length === 0 && proven.some((line) => /was met|met: [1-9]/.test(line)) && "the words say met",
    register.requests < truth.length && (register.complete || !isToldOfGap) && "every request is there",
  ].filter(Boolean);
}
