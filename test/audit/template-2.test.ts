// What the pages of version 2 say. test/conformance/ has how they look.
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { reportCsv } from "../../src/cli/report-csv.js";
import { attest, generateSourceKey } from "../../src/index.js";
import { renderPage } from "../support/documents.js";
import { tempMemory, testClock } from "../support/memory.js";
import { briefOn, clinic } from "./support.js";

/** What a reader sees, with each standing in brackets. */
const wordsOf = (html: string) =>
  html
    .replace(/<(style|script).*?<\/\1>/gs, "")
    .replace(/<span class="tag \w+">(.*?)<\/span>/g, "[$1]")
    .replace(/<\/(dt|div)>/g, " ")
    .replace(/<[^>]+>/g, "")
    .replaceAll("&#39;", "'");
const sectionsOf = (document) => renderPage(document).split("<section").slice(1).map(wordsOf);
const sectionOf = (document, title: string) =>
  sectionsOf(document).find((words) => words.split("\n")[1].startsWith(title));

test("a certificate says what was erased, what may remain and how to check it, in no word of ours", async () => {
  const { memory, key } = await clinic();
  const certificate = await memory.erasureCertificate("DSR-2026-001");
  const [opening] = sectionsOf(certificate);
  expect(opening).toContain("Logged as erased: 2 records and 1 name [Proven]");
  expect(opening).toContain("carried out on 25 January 2026 (UTC). [Owner's word]");
  expect(opening).toContain("due by 12 February 2026 (UTC). By these dates it was answered in time. [Owner's word]");
  expect(sectionOf(certificate, "What may remain")).toMatch(/old copy of the owner's key file.*How long: Until/s);
  expect(sectionOf(certificate, "How to check")).toMatch(/verifier\.html.*from a source that you trust/);
  const words = wordsOf(renderPage(certificate));
  expect(words).not.toMatch(/master key|keyring|entry|tombstone|shred|checkpoint|\bmet\b/i);
  expect(words.slice(0, words.indexOf("anchor"))).toMatch(/a fingerprint of its log, called an $/);
  expect(await briefOn(key, renderPage(certificate))).toBe("verified");
});

test("a request that erased nothing gets no page that says it did", async () => {
  const { memory } = await clinic();
  await memory.forgetSubject("nobody", { requestId: "R-0" });
  const certificate = await memory.erasureCertificate("R-0");
  expect(wordsOf(renderPage(certificate))).not.toMatch(/Erasure certificate|What was erased/);
  expect(sectionsOf(certificate)[0]).toContain("Nothing was found to erase. [Owner's word]");
});

test("a report counts requests and not their steps, and flags a receipt that cannot be", async () => {
  const clock = testClock("2026-03-10T09:00:00Z");
  const { memory } = await tempMemory({ clock });
  const forgetOne = async (options) => memory.forget((await memory.remember(`Note ${memory.verifierKey}`)).id, options);
  await forgetOne({ requestId: "R-1", receivedAt: "2026-03-01T00:30:00+02:00" });
  await forgetOne({ requestId: "R-2", receivedAt: "2026-01-05" });
  await forgetOne({ requestId: "R-2" });
  await forgetOne({ requestId: "R-3", receivedAt: "2026-03-10T20:00:00Z" });
  await forgetOne({});
  await memory.requests.open("R-4", { type: "access", receivedAt: "2026-02-01" });
  const report = await memory.governanceReport();
  const [opening] = sectionsOf(report);
  expect(opening).toContain("4 requests, and the erasure of 5 records. That includes housekeeping: 1 erasure");
  expect(opening).toContain(
    "1 was answered in time, 1 was answered late, 1 is open and overdue, 1 was said to be received after work began. [Owner's word]",
  );
  expect(sectionOf(report, "Requests against")).toMatch(/R-2: answered 33 days late.*R-4: still open, 9 days past/s);
  expect(wordsOf(renderPage(report))).toContain("Received (UTC) [Owner's word]28 Feb 2026, 22:30");
  const rows = parse([...reportCsv(report)].join(""), { bom: true, columns: true });
  expect(rows.map(({ request_id, status, timing }) => [request_id, status, timing].join())).toEqual([
    "R-1,closed,in_time",
    "R-2,closed,late",
    "R-2,closed,late",
    "R-3,closed,misdated",
    ",,",
    "R-4,open,late",
  ]);
});

test("a report of very many requests draws a page of bounded size, which keeps the one that is overdue", async () => {
  const { memory } = await clinic();
  const report = await memory.governanceReport();
  const [timely] = report.register;
  const drawn = (count: number) => {
    const register = Array.from({ length: count }, (_, n) => ({ ...timely, request_id: `R-${100_000 + n}` }));
    register[0] = { ...timely, request_id: "overdue", status: "open", closing: null, timing: "late" };
    return renderPage({ ...report, register }).replace(/<script.*/s, "");
  };
  const [some, many] = [drawn(2000), drawn(20_000)];
  expect(many.length - some.length).toBeLessThan(100);
  expect(many.match(/<bdi>overdue/g)).toHaveLength(2);
  expect(many).toMatch(/<rect class="late" [^>]* height="3"/);
  expect(many).toContain("This lists 1,000 of 20,000");
});

test("a disclosure sets apart what its source signed", async () => {
  const { memory } = await tempMemory();
  const said = { source: "lab", subject: "p-17" };
  const attestation = await attest((await generateSourceKey()).privateKey, { text: "Fit to fly", ...said });
  const { id } = await memory.remember("Fit to fly", { ...said, attestation, meta: { valid_until: "2030-01-01" } });
  const disclosure = await memory.prove(id);
  const [signed, unsigned] = ["covers [Proven]", "does not cover [Owner"].map((title) =>
    sectionOf(disclosure, `What the signature ${title}`),
  );
  expect(signed).toMatch(/Fit to fly.*lab.*p-17/s);
  expect(signed).not.toMatch(/meta|valid_until|importance/);
  expect(unsigned).toContain("valid_until");
  const compromised = { ...disclosure, asserted: { ...disclosure.asserted, key_compromised: true } };
  expect(sectionsOf(compromised)[0]).toMatch(/key was compromised.*\[Owner's word\]/);
});

test("a decision's page has what was served in order, and others' records as receipts", async () => {
  const { memory } = await tempMemory();
  const remember = async (text: string, subject: string) => (await memory.remember(text, { subject })).id;
  const [first, others, last] = [
    await remember("Earns well", "ines"),
    await remember("Owes rent", "joss"),
    await remember("Rents a flat", "ines"),
  ];
  await memory.decisions.record("loan-17", {
    used: [last, others, first],
    subject: "ines",
    model: "m-1",
    output: "Yes",
  });
  const proof = await memory.proveDecision("loan-17");
  expect(sectionsOf(proof)[0]).toContain("in this order, and no others. [Owner's word]");
  expect(sectionOf(proof, "What the agent was given")).toMatch(
    /Rents a flat.*in use \[Owner's word\].*Only its receipt.*Earns well/s,
  );
  expect(renderPage(proof)).not.toMatch(/Owes rent|joss/);
  expect(await briefOn(memory.verifierKey, renderPage(proof))).toBe("verified");
});

test("a timestamp is the reader's to check, and is cited only for what it covers", async () => {
  const { memory } = await clinic();
  const [report, certificate] = [await memory.governanceReport(), await memory.erasureCertificate("DSR-2026-001")];
  const last = certificate.requests[0].proven.last_seq;
  const stamp = (size: number, day: string) => ({ size, time: `${day}T03:00:00.000Z`, authority: "tsa.example" });
  const opening = (document, ...timestamps) => sectionsOf({ ...document, timestamps })[0];
  const [tooShort, inTime, tooLate] = [
    stamp(last, "2026-01-25"),
    stamp(last + 1, "2026-02-12"),
    stamp(last + 1, "2026-02-13"),
  ];
  expect(opening(certificate, tooShort)).not.toContain("timestamp");
  expect(opening(certificate, tooShort, tooLate, inTime)).toMatch(
    /logged by 12 February 2026, 03:00 UTC.*\[Yours to check\]/,
  );
  expect(opening(report, tooShort, tooLate)).toContain("none has a timestamp");
  expect(opening(report, tooLate, inTime)).toMatch(/1 has a timestamp.*\[Yours to check\]/);
});
