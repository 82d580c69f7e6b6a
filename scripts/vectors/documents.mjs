// Vectors of bodies, reports, disclosures and certificates. All but `document_edited` are signed as they are.
import { createCipheriv } from "node:crypto";
import { certificateOf, disclosureOf, excerptOf, reportOf, signDocument } from "../../test/verify/documents.js";
import { leafOf, sha, TestLog } from "../../test/verify/writer.js";
import { bury, edited, forget, logWith, PARTY, RECORD, remember, request } from "./support.mjs";

const signer = new TestLog();
const alone = (document) => ({ files: [document] });
const resigned = (document, edit) => signDocument(signer, edited(document, edit));
const set = (object, members) => void Object.assign(object, members);
const receipts = (log, size = log.size) => [log.bundle(0, size)];
const OTHER_HASH = sha("other");

const kept = logWith(remember);
const disclosure = disclosureOf(kept, 1);
const ofDisclosure = (edit) => alone(resigned(disclosure, edit));

/** Discloses a record whose body is exactly `plain`, sealed for `owner`. */
function sealedAs(plain, owner) {
  const log = logWith((log) => {
    const [key, nonce] = [sha("body key"), sha(plain).subarray(0, 12)];
    const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(Buffer.from(owner ?? log.nextId()));
    const data = Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
    log.bodies.set(1, { data, key });
    const seal = { body: leafOf(data).toString("hex"), key: sha("memseal-key/1\n", key).toString("hex") };
    log.append({ type: "record", status: "active", seal });
  });
  return alone(resigned(disclosureOf(log, 1), ({ proven }) => set(proven, { body: JSON.parse(plain) })));
}

const plain = JSON.stringify({ at: "2026-03-01T09:00:00.000Z", ...RECORD });
const padded = (text) => text.padEnd(64 * Math.ceil(text.length / 64));
/** RFC 8785 orders names by UTF-16, which puts the emoji first, and has its own spelling of numbers. */
const awkward = { "\uff21": 1e21, "\u{1f375}": 1e-7, "\u00e9\n": [0.1, 100, null] };
const unsealedKey = logWith((log) => log.record({ seal: { ...kept.entry(1).seal, key: OTHER_HASH.toString("hex") } }));
unsealedKey.bodies = kept.bodies;
const unsealedBody = logWith((log) =>
  log.record({ seal: { ...kept.entry(1).seal, body: OTHER_HASH.toString("hex") } }),
);
unsealedBody.bodies = kept.bodies;

export const bodies = {
  section: "Bodies",
  vectors: [
    ["opens", "verified", alone(disclosure)],
    ["not-the-sealed-body", "failed body_edited", alone(disclosureOf(unsealedBody, 1))],
    ["not-the-sealed-key", "failed body_key_wrong", alone(disclosureOf(unsealedKey, 1))],
    ["of-another-owner", "failed body_malformed", sealedAs(padded(plain), "store")],
    ["not-padded", "failed body_malformed", sealedAs(`${padded(plain)} `)],
    ["member-twice", "failed body_malformed", sealedAs(padded(plain.replace("{", '{"text":"Likes gin.",')))],
    ["time-on-another-day", "failed body_malformed", sealedAs(padded(plain.replace("03-01T", "03-02T")))],
  ],
};

const asText = (edit) => alone(edit(JSON.stringify(disclosure)));
const longer = logWith((log) => [remember(log), log.grow(5)]);
const withPrefix = disclosureOf(longer, 1, { prefixes: [3] });

export const documents = {
  section: "Documents",
  vectors: [
    [
      "awkward-to-canonicalize",
      "verified",
      alone(
        disclosureOf(
          logWith((log) => remember(log, { meta: awkward })),
          1,
        ),
      ),
    ],
    ["with-a-prefix", "verified", alone(withPrefix)],
    ["later-format", "unchecked format_unsupported", ofDisclosure((it) => set(it, { format: "memseal-disclosure/3" }))],
    ["unknown-member", "failed document_malformed", ofDisclosure((it) => set(it.asserted, { audited: true }))],
    ["missing-member", "failed document_malformed", ofDisclosure((it) => delete it.asserted.anchors)],
    [
      "time-without-milliseconds",
      "failed document_malformed",
      ofDisclosure((it) => set(it.asserted, { generated_at: "2026-03-01T12:00:00Z" })),
    ],
    ["member-twice", "failed document_malformed", asText((text) => text.replace("{", '{"signature":"",'))],
    ["number-respelled", "failed document_malformed", asText((text) => text.replace('"seq":1', '"seq":10e-1'))],
    [
      "names-another-key",
      "failed wrong_key",
      ofDisclosure((it) => set(it, { verifier_key: new TestLog("other").key })),
    ],
    ["edited", "failed document_edited", asText((text) => text.replace("T12:00", "T13:00"))],
    [
      "proof-fails",
      "failed inclusion_failed",
      ofDisclosure((it) => it.evidence.proof.fill(OTHER_HASH.toString("base64"))),
    ],
    [
      "hash-left-over",
      "failed inclusion_failed",
      ofDisclosure((it) => it.evidence.proof.push(OTHER_HASH.toString("base64"))),
    ],
    ["body-twice", "failed body_unexpected", ofDisclosure(({ evidence }) => evidence.bodies.push(evidence.bodies[0]))],
    [
      "prefix-fails",
      "failed consistency_failed",
      alone(resigned(withPrefix, (it) => set(it.evidence.prefixes[0], { root: OTHER_HASH.toString("hex") }))),
    ],
    [
      "older-than-its-entry",
      "failed document_misdated",
      ofDisclosure((it) => set(it.asserted, { generated_at: "2026-02-28T12:00:00.000Z" })),
    ],
  ],
};

/** Entry 2 is a request, of 1 March, and entry 3 its tombstone. */
const erasedOne = (body) => logWith((log) => forget(log, remember(log), { request_id: "DSR-1", ...body }));
const erased = erasedOne({ ground: "objection", received_at: "2026-02-20T10:00:00.000Z" });
const certificate = certificateOf(erased, [2]);
const receivedAt = (received_at) => alone(certificateOf(erasedOne({ received_at }), [2]));
const lateTombstone = logWith((log) => {
  const [record, erasure] = [remember(log), request(log, { request_id: "DSR-1" })];
  bury(Object.assign(log, { day: "2026-03-02" }), erasure, record);
});
const report = reportOf(erased);
const ofReport = (edit) => alone(resigned(report, edit));

export const requests = {
  section: "Requests",
  vectors: [
    ["due-on-the-day", "verified", receivedAt("2026-02-01T23:59:59.999Z")],
    ["late-and-due-on-28-february", "verified", receivedAt("2026-01-31T00:00:00.000Z")],
    ["received-on-the-next-day", "verified", receivedAt("2026-03-02T23:00:00.000Z")],
    ["received-two-days-later", "failed request_misdated", receivedAt("2026-03-03T00:00:00.000Z")],
    ["tombstone-on-a-later-day", "failed tombstone_late", alone(certificateOf(lateTombstone, [2]))],
    ["not-shown", "failed erasure_omitted", ofReport((it) => set(it, { evidence: excerptOf(erased, [3], []) }))],
  ],
};

/** Requests at 4, 6 and 8, each with its tombstone, on three days. Entry 10 is a record. */
const busy = logWith((log) => {
  for (const [i, record] of [remember(log), remember(log), remember(log)].entries()) {
    forget(Object.assign(log, { day: `2026-03-0${i + 2}` }), record, { request_id: `DSR-${i + 1}` });
  }
  remember(log);
});
const ofOneDay = { from: "2026-03-03", to: "2026-03-03" };
const withParty = logWith((log) => {
  const [party, erasure] = [log.sealed({ type: "party" }, PARTY), request(log, { selector: "subject" })];
  log.append({ type: "tombstone", erasure, party: PARTY, entries: [party] });
});
const afterErasure = (write) => logWith((log) => [forget(log, remember(log), { request_id: "DSR-1" }), write(log)]);
const recovered = afterErasure((log) => log.sealed({ type: "event", action: "recovery" }));
const goneOn = afterErasure(remember);
const miscounted = logWith((log) => {
  const [record, erasure] = [remember(log), request(log)];
  log.append({ type: "tombstone", erasure, record, erased: 0 });
});
const verdict = { ok: false, problems: [{ code: "body_changed", message: "A body was changed." }] };

export const reports = {
  section: "Reports",
  vectors: [
    ["of-the-whole-log", "verified", alone(report)],
    ["of-no-erasure", "verified", alone(reportOf(kept))],
    ["of-a-party", "verified", alone(reportOf(withParty))],
    ["of-a-period", "verified", alone(reportOf(busy, ofOneDay))],
    ["request-lost-in-a-recovery", "verified", alone(reportOf(recovered, { unopened: [2] }))],
    ["own-verdict-failed", "failed verdict_failed", ofReport((it) => set(it, { verdict }))],
    [
      "newest-entry-left-out",
      "failed erasure_omitted",
      alone(resigned(reportOf(goneOn), (it) => set(it, { evidence: excerptOf(goneOn, [2, 3], [2]) }))),
    ],
    ["tombstone-left-out", "failed erasure_omitted", alone(reportOf(goneOn, { without: [3] }))],
    ["tombstone-not-counted", "failed erased_miscounted", alone(reportOf(miscounted))],
    [
      "opens-a-record",
      "failed body_unexpected",
      alone(resigned(reportOf(kept), (it) => set(it, { evidence: excerptOf(kept, [1], [1]) }))),
    ],
    ["total-changed", "failed count_changed", ofReport((it) => set(it.proven, { records: 2 }))],
    [
      "deadline-changed",
      "failed request_changed",
      ofReport((it) => set(it.requests[0].sealed, { due_by: "2026-03-22" })),
    ],
    ["limit-left-out", "failed limits_changed", ofReport((it) => it.not_proven.pop())],
    ["request-withheld", "failed request_withheld", alone(reportOf(goneOn, { unopened: [2] }))],
  ],
};

const withStatus = (document, status) => resigned(document, (it) => set(it.asserted, { status }));

export const disclosures = {
  section: "Disclosures",
  vectors: [
    ["of-a-record", "verified", alone(disclosure)],
    ["of-an-erasure", "verified", alone(disclosureOf(erased, 1))],
    ["end-yet-to-come", "verified", alone(withStatus(disclosure, "superseded from 2026-04-01T00:00:00.000Z"))],
    [
      "shows-another-entry",
      "failed document_malformed",
      ofDisclosure((it) => set(it, { evidence: excerptOf(longer, [1, 2], [1]) })),
    ],
    ["text-changed", "failed claim_changed", ofDisclosure((it) => set(it.proven.body, { text: "Likes gin." }))],
    ["forgotten-with-no-tombstone", "failed status_misstated", alone(withStatus(disclosure, "forgotten"))],
  ],
};

/** Requests at 3 and 5, with their tombstones. */
const inTwoSteps = (...ids) =>
  logWith((log) => {
    for (const [i, record] of [remember(log), remember(log)].entries()) forget(log, record, { request_id: ids[i] });
  });

export const certificates = {
  section: "Certificates",
  vectors: [
    ["of-one-step", "verified", alone(certificate)],
    ["of-two-steps", "verified", alone(certificateOf(inTwoSteps("DSR-1", "DSR-1"), [3, 5]))],
    ["of-two-request-ids", "failed document_malformed", alone(certificateOf(inTwoSteps("DSR-1", "DSR-2"), [3, 5]))],
    ["shows-another-entry", "failed document_malformed", alone(certificateOf(erased, [2], { also: [0] }))],
    ["record-left-out", "failed claim_changed", alone(resigned(certificate, (it) => it.proven.records.pop()))],
    [
      "ground-changed",
      "failed claim_changed",
      alone(resigned(certificate, (it) => set(it.requests[0].sealed, { ground: "other" }))),
    ],
  ],
};

const against = (from, document) => ({ from, files: [document] });
const superseded = logWith((log) => {
  const record = remember(log);
  log.sealed({ type: "change", record, action: "supersede", status: "superseded" }, record);
});
const twoTombstones = logWith((log) => {
  const [records, erasure] = [[remember(log), remember(log)], request(log, { request_id: "DSR-1" })];
  for (const record of records) bury(log, erasure, record);
});
const stated = { network: "folder", size: 2, root: OTHER_HASH.toString("hex"), publish: "receipts", day: "2026-03-01" };
const misstated = resigned(disclosure, (it) =>
  it.asserted.anchors.push({ ...stated, transaction: null, block_time: null }),
);
const madeOn = (document, generated_at) => resigned(document, (it) => set(it.asserted, { generated_at }));
const bare = (log) => [log.bundle(0, log.size, { end: 0 })];

export const anchored = {
  section: "Documents against anchors",
  vectors: [
    ["report", "verified", against(receipts(erased), report)],
    ["certificate", "verified", against(receipts(erased), certificate)],
    ["tied-by-its-prefix", "verified", against(receipts(longer, 3), withPrefix)],
    ["erased-after-it-was-made", "verified", against(receipts(erased), disclosure)],
    [
      "report-before-an-erasure",
      "verified",
      against(receipts(erased), madeOn(reportOf(kept), "2026-03-02T00:59:59.999Z")),
    ],
    [
      "report-stops-short",
      "failed erasure_omitted",
      against(receipts(erased), madeOn(reportOf(kept), "2026-03-02T01:00:00.000Z")),
    ],
    ["of-another-history", "failed fork", against(receipts(withParty), disclosure)],
    ["newer-with-no-prefix", "unchecked anchors_behind", against(receipts(longer, 3), disclosureOf(longer, 1))],
    ["older-than-a-bare-checkpoint", "unchecked not_anchored", against(bare(longer), disclosure)],
    [
      "entry-past-the-anchors",
      "unchecked not_anchored",
      against(receipts(longer, 3), disclosureOf(longer, 4, { prefixes: [3] })),
    ],
    [
      "tombstone-of-its-request-left-out",
      "failed erasure_omitted",
      against(receipts(twoTombstones), certificateOf(twoTombstones, [3], { without: [5] })),
    ],
    ["states-an-anchor-off-the-log", "failed anchor_misstated", against(receipts(erased), misstated)],
    [
      "active-although-erased",
      "failed status_misstated",
      against(receipts(erased), disclosureOf(erased, 1, { erased: false })),
    ],
    [
      "active-although-superseded",
      "unchecked status_unproven",
      against(receipts(superseded), disclosureOf(superseded, 1)),
    ],
    [
      "archived-although-active",
      "failed status_misstated",
      against(receipts(erased), withStatus(disclosure, "archived")),
    ],
  ],
};
