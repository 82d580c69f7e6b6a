// The steps that reports, disclosures and certificates share, as JSON or as a page: docs/formats.md, "Documents".
import { checkDays, type Dated } from "../core/dates.js";
import { lineOf, openCheckpoint, type VerifierKey } from "../core/note.js";
import { asProblem, failed, failingAt, failingLater, type Problem } from "../core/problem.js";
import { checkOtherLines } from "../core/witness.js";
import type { FileCheck } from "../log/files.js";
import { claimsOfTimestamps, fixingOf, type NamedClocks } from "../log/timestamps.js";
import { openAdditions } from "./additions.js";
import { openDecision } from "./decision.js";
import { openCertificate, openDisclosure } from "./disclosure.js";
import { type ExcerptCheck, type OpenedContents, underCheckpoint } from "./excerpt.js";
import { isKind, isVersion1, kindOf, readDocument, type SignedDocument } from "./formats.js";
import { readPage } from "./page.js";
import { openReport } from "./report.js";
import { isSignedBy } from "./signing.js";
import { openCarried } from "./timestamps.js";

export async function openDocumentFile(json: Uint8Array, key: VerifierKey, clocks: NamedClocks) {
  const document = readDocument(json);
  return document && openDocument(document, key, clocks, { problems: [], proven: [] });
}

export async function openPageFile(html: Uint8Array, key: VerifierKey, clocks: NamedClocks) {
  const page = readPage(html);
  const proven = ["The page shows just what its signed JSON says."];
  return page && openDocument(page.document, key, clocks, { problems: page.problems, proven });
}

type OfPage = { problems: Problem[]; proven: string[] };

/** Checks all that needs no anchors. What it returns does not hold the file, which need not be in memory beside a log. */
async function openDocument(
  document: SignedDocument,
  key: VerifierKey,
  clocks: NamedClocks,
  ofPage: OfPage,
): Promise<FileCheck> {
  checkIssuer(document, key);
  const kind = kindOf(document);
  const problems = [...signatureProblems(document, key), ...ofPage.problems];
  // The contents are checked even under a broken signature, because they can name what was changed.
  const checkContents = failingLater(openContents, document, key);
  const ownTimes = await openOwnTimes(document, key, clocks).then((times) => () => times, failingAt);
  return (log) => {
    try {
      const { fixings, timestamps } = ownTimes();
      const { excerpt, facts, proven, notProven } = checkContents(log, fixings);
      if (problems.length > 0) return { problems, proven: [], notProven: [], facts: { kind } };
      const days = firstOfEachDay(excerpt.entries);
      for (const dated of [days, log?.days ?? []]) checkDays(dated, fixings);
      const ofTime = claimsOfTimestamps(timestamps);
      return {
        proven: [...proven, ...ofTime.proven, ...ofPage.proven],
        notProven: [...notProven, ...ofTime.notProven],
        days,
        timestamps,
        under: underCheckpoint(excerpt),
        facts: { kind, checkpoint: excerpt.checkpoint.note, ...facts },
      };
    } catch (error) {
      return { problems: [asProblem(error), ...problems], proven: [], notProven: [], facts: { kind } };
    }
  };
}

/** Tokens are opened first, since that must wait, and the checks of a file are handed plain facts. */
async function openOwnTimes(document: SignedDocument, key: VerifierKey, { witnesses, openToken }: NamedClocks) {
  if (!document.evidence) return { fixings: [], timestamps: { trusted: [], others: 0 } };
  const checkpoint = openCheckpoint(document.evidence.checkpoint, key);
  const timestamps = await openCarried(isVersion1(document) ? [] : document.timestamps, checkpoint, openToken);
  const witnessed = checkOtherLines(checkpoint, key, witnesses).fixings;
  return { fixings: [...timestamps.trusted.map(fixingOf), ...witnessed], timestamps };
}

/** The key in the file is only a label. What counts is the caller's. */
function checkIssuer(document: SignedDocument, key: VerifierKey): void {
  if (document.verifier_key !== lineOf(key)) throw failed("wrong_key", "The file is of another store than this key's.");
}

const signatureProblems = (document: SignedDocument, key: VerifierKey): Problem[] =>
  isSignedBy(document, key) ? [] : [failed("document_edited", "The file is not as the log key signed it.")];

function openKind(document: SignedDocument, key: VerifierKey): OpenedContents {
  if (isKind(document, "report")) return openReport(document, key);
  if (isKind(document, "disclosure")) return openDisclosure(document, key);
  if (isKind(document, "decision")) return openDecision(document, key);
  return openCertificate(document, key);
}

function openContents(document: SignedDocument, key: VerifierKey): ExcerptCheck {
  const { opened, check } = openKind(document, key);
  const additions = isVersion1(document) ? [] : openAdditions(document, opened, key);
  return (log, ownTimes) => additions.reduce((findings, add) => add(findings, log, ownTimes), check(log, ownTimes));
}

/** Days never decrease, so the first entry of each day stands for the rest. */
const firstOfEachDay = (entries: Dated[]): Dated[] => entries.filter(({ day }, i) => day !== entries[i - 1]?.day);
