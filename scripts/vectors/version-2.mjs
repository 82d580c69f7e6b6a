// Vectors of what version 2 of the documents changes. Each is made from one of version 1.
import { signVersion2 } from "../../test/verify/decisions.js";
import { certificateOf, disclosureOf, reportOf, signDocument } from "../../test/verify/documents.js";
import { keyPair, TestLog } from "../../test/verify/writer.js";
import { attested } from "./attestations.mjs";
import { edited, forget, logWith, remember } from "./support.mjs";

const signer = new TestLog();
const set = (object, members) => void Object.assign(object, members);
const alone = (document, edit = () => {}) => ({ files: [signVersion2(signer, edited(document, edit))] });

const inVersion2 = (document, asserted, members) => ({
  ...document,
  format: document.format.replace("/1", "/2"),
  asserted: { ...document.asserted, ...asserted },
  timestamps: [],
  ...members,
});

const disclosed = (body) =>
  disclosureOf(
    logWith((log) => remember(log, body)),
    1,
  );
const first = disclosed();
const disclosure = inVersion2(first, { key_compromised: false });
const compromised = inVersion2(disclosed(attested()), { key_compromised: true });
const sourceKey = [keyPair("source").publicKey.toString("hex")];

/** Entry 2 is a request with no date of receipt, of 1 March, and entry 3 its tombstone. */
const erased = logWith((log) => forget(log, remember(log), { request_id: "DSR-1", left_elsewhere: true }));
const registered = {
  ...{ request_id: "DSR-1", scope_token: null, type: "erasure", status: "closed", outcome: "erased", seq: 2 },
  ...{ received_at: null, misdated: false, due_by: null, extension: null },
  ...{ closing: { seq: 3, day: "2026-03-01" }, timing: "undated" },
};

function withRequests(document, members) {
  const remains = { shut_on: "2026-03-01", shredded_on: null, older_keyring: true, left_elsewhere: true };
  const requests = document.requests.map((request) => ({ ...request, asserted: { ...request.asserted, ...remains } }));
  return inVersion2(document, { unshut: null }, { requests, register: [registered], ...members });
}

const certificate = withRequests(certificateOf(erased, [2]));
const firstLimits = reportOf(erased).not_proven;
const report = withRequests(reportOf(erased), {
  register_totals: { requests: 1, open: 0, in_time: 0, late: 0, housekeeping: 0 },
  not_proven: firstLimits.with(
    2,
    "That dates and grounds are true. The log fixes them, and only a timestamp, a witness or a block time bounds a date.",
  ),
});

const saying = (said, unshut = null) =>
  alone(certificate, (it) => [set(it.requests[0].asserted, said), set(it.asserted, { unshut })]);
const notShut = { rotated_since: false, shut_on: null };

export const version2 = {
  section: "Version 2",
  vectors: [
    ["disclosure", "verified", alone(disclosure)],
    ["certificate", "verified", alone(certificate)],
    ["report", "verified", alone(report)],
    ["signed-as-version-1", "failed document_edited", { files: [signDocument(signer, disclosure)] }],
    ["version-1-signed-as-2", "failed document_edited", alone(first)],
    ["members-of-version-1", "failed document_malformed", alone({ ...first, format: disclosure.format })],
    ["limits-of-version-1", "failed limits_changed", alone({ ...report, not_proven: firstLimits })],
    ["key-compromised", "verified", alone(compromised)],
    ["key-compromised-and-named", "failed attestation_compromised", { ...alone(compromised), sourceKey }],
    ["no-key-compromised", "failed status_misstated", alone(inVersion2(first, { key_compromised: true }))],
    [
      "status-with-an-ending",
      "failed status_misstated",
      alone(compromised, (it) => set(it.asserted, { status: "active; its attesting key was compromised" })),
    ],
    ["waits-for-a-shred", "verified", saying(notShut, { waits_for: "shred", not_before: "2026-03-31" })],
    ["waits-for-nothing", "failed remains_misstated", saying(notShut)],
    ["shut-before-it-was-erased", "failed remains_misstated", saying({ shut_on: "2026-02-28" })],
    ["left-elsewhere-denied", "failed remains_misstated", saying({ left_elsewhere: false })],
  ],
};
