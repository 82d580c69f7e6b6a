// Vectors of entries, bundles and folders. Whatever a fault does not have to break is signed again.
import { forkOf, sha, story, TestLog, withRoot } from "../../test/verify/writer.js";
import { bury, edited, forget, logOf, logWith, NO_SUCH_ID, PARTY, request, respell } from "./support.mjs";

const whole = (log) => ({ from: [log.bundle(0, log.size)] });
const written = (write) => whole(logWith(write));
const withRecord = (fields) => written((log) => log.record(fields));
const respelled = (edit) => written((log) => respell(log, edit));

export const entries = {
  section: "Entries",
  vectors: [
    ["of-every-type", "verified", { from: story().bundles }],
    ["action-of-a-later-version", "verified", written((log) => log.sealed({ type: "event", action: "not_yet_known" }))],
    ["later-version", "unchecked format_unsupported", withRecord({ v: 2 })],
    ["unknown-field", "failed entry_malformed", withRecord({ note: "hello" })],
    ["missing-field", "failed entry_malformed", withRecord({ status: undefined })],
    ["unknown-type", "failed entry_malformed", written((log) => log.sealed({ type: "note" }))],
    ["unknown-status", "failed entry_malformed", withRecord({ status: "forgotten" })],
    ["policy-is-no-word", "failed entry_malformed", withRecord({ policy: "Keyed" })],
    ["no-such-day", "failed entry_malformed", withRecord({ day: "2026-04-31" })],
    ["id-in-capitals", "failed entry_malformed", withRecord({ id: NO_SUCH_ID.toUpperCase() })],
    ["with-a-space", "failed entry_malformed", respelled((text) => text.replace(",", ", "))],
    [
      "fields-out-of-order",
      "failed entry_malformed",
      respelled((text) => `{"v":1,${text.slice(1).replace(',"v":1', "")}`),
    ],
    ["number-respelled", "failed entry_malformed", respelled((text) => text.replace('"seq":0', '"seq":0.0'))],
  ],
};

/** A record, its erasure, and then what `write` does with the record's id. */
const afterErasure = (write) =>
  written((log) => {
    const id = log.record();
    forget(log, id);
    write(log, id);
  });

function partyErased(log, times) {
  const [party, erasure] = [log.sealed({ type: "party" }, PARTY), request(log)];
  for (let i = 0; i < times; i++) log.append({ type: "tombstone", erasure, party: PARTY, entries: [party] });
}

const noGenesis = new TestLog();
noGenesis.record();

export const rules = {
  section: "Rules of the log",
  vectors: [
    ["derived-from-the-erased", "verified", afterErasure((log, id) => log.record({ derived_from: [id] }))],
    ["no-genesis", "failed genesis_misplaced", whole(noGenesis)],
    ["second-genesis", "failed genesis_misplaced", written((log) => log.append({ type: "genesis" }))],
    ["day-goes-back", "failed day_decreased", withRecord({ day: "2026-02-28" })],
    ["counts-a-tombstone-too-many", "failed erased_miscounted", withRecord({ erased: 1 })],
    ["id-used-twice", "failed id_repeated", withRecord({ id: logOf(1).entry(0).id })],
    ["parent-unknown", "failed link_dangling", withRecord({ derived_from: [NO_SUCH_ID] })],
    ["supersedes-no-record", "failed link_dangling", withRecord({ supersedes: logOf(1).entry(0).id })],
    ["tombstone-without-request", "failed link_dangling", written((log) => bury(log, NO_SUCH_ID, log.record()))],
    [
      "change-after-erasure",
      "failed used_after_erasure",
      afterErasure((log, record) => log.sealed({ type: "change", record, action: "confirm" }, record)),
    ],
    ["party-erased-twice", "failed used_after_erasure", written((log) => partyErased(log, 2))],
  ],
};

const log = logOf(5);
const small = log.bundle(0, 2);
const withBody = log.bundle(0, 2, { bodies: [1] });
const erasing = logWith((log) => forget(log, log.record()));
const signedAgain = (bundle, edit) => ({ from: [log.signBundle(withRoot(edited(bundle, edit)))] });
const asServed = (bundle, edit) => ({ from: [edited(bundle, edit)] });
const asText = (edit) => ({ from: [edit(JSON.stringify(small))] });
const changed = (name, value) => (object) => Object.assign(object, { [name]: value });
const ofEntries = (edit) => signedAgain(log.bundle(0, 3), (bundle) => edit(bundle.log.entries));
const ofBodies = (edit) => signedAgain(withBody, (bundle) => edit(bundle.records));
const zeros = "0".repeat(64);

export const bundles = {
  section: "Bundles",
  vectors: [
    ["receipts", "verified", { from: [small] }],
    ["checkpoint-alone", "verified", { from: [log.bundle(0, 2, { end: 0 })] }],
    ["with-a-body", "verified", { from: [withBody] }],
    ["whole-number-with-a-point", "verified", asText((text) => text.replace('"first":0', '"first":0.0'))],
    ["cut-short", "failed not_a_bundle", asText((text) => text.slice(0, 200))],
    ["later-format", "unchecked format_unsupported", signedAgain(small, changed("format", "memseal-l3/2"))],
    ["date-is-no-day", "failed bundle_malformed", signedAgain(small, changed("created_at", "2026-03-01T00:00:00Z"))],
    ["unknown-member", "failed bundle_malformed", asServed(small, changed("note", "Audited"))],
    ["member-twice", "failed bundle_malformed", asText((text) => text.replace("{", '{"forgets":[],'))],
    ["number-respelled", "failed bundle_malformed", asText((text) => text.replace('"first":0', '"first":57e-400'))],
    ["another-owner", "failed bundle_changed", signedAgain(small, changed("owner", zeros))],
    [
      "root-is-not-its-leaves",
      "failed bundle_changed",
      { from: [log.signBundle({ ...structuredClone(small), root: zeros })] },
    ],
    ["entry-twice", "failed entry_added", ofEntries((texts) => texts.push(texts[2]))],
    ["entries-swapped", "failed entry_reordered", ofEntries((texts) => texts.push(...texts.splice(1, 1)))],
    [
      "first-entry-left-out",
      "failed entry_dropped",
      signedAgain(log.bundle(0, 3), (bundle) => bundle.log.entries.shift()),
    ],
    ["last-entry-left-out", "failed log_truncated", { from: [log.bundle(0, 3, { end: 2 })] }],
    ["prev-is-wrong", "failed entry_edited", withRecord({ prev: zeros })],
    ["tombstone-not-listed", "failed forgets_mismatch", signedAgain(erasing.bundle(0, 4), changed("forgets", []))],
    ["redated", "failed bundle_signature_invalid", asServed(small, changed("created_at", "2026-03-09"))],
    ["entries-stripped", "failed bundle_signature_invalid", asServed(small, (bundle) => bundle.log.entries.splice(0))],
    ["unsigned", "failed bundle_signature_invalid", asServed(small, (bundle) => delete bundle.log.signature)],
  ],
};

const checkpointOnly = (log, previous, size) => log.bundle(previous, size, { first: 0, end: 0 });
const [second, third] = [log.bundle(2, 3), log.bundle(3, 4)];
const heartbeat = (size) => Object.assign(logOf(5), { day: "2026-03-05" }).bundle(size, size);
const chain = [checkpointOnly(log, 0, 3), checkpointOnly(log, 3, 5)];
const badProof = log.signBundle(
  edited(chain[1], (bundle) => bundle.log.consistency.fill(sha("").toString("base64"), 1, 2)),
);
const notAsSigned = (texts) => texts.push(texts.pop().replace("active", "held"));
const otherFiles = [
  { name: "list.json", content: { format: "shopping-list/1" } },
  { name: "notes.txt", content: "Not a bundle.\n" },
];

export const folders = {
  section: "The anchored log",
  vectors: [
    ["names-give-no-order", "verified", { from: [third, small, second] }],
    ["checkpoints-alone", "verified", { from: chain }],
    [
      "entries-filled-in-behind",
      "verified",
      { from: [chain[0], log.bundle(3, 3, { first: 0, end: 2 }), log.bundle(3, 3, { first: 2 })] },
    ],
    ["body-after-its-entry", "verified", { from: [small, log.bundle(2, 2, { bodies: [1] })] }],
    ["lost-bundle-covered", "verified", { from: [log.bundle(2, 3, { first: 0 })] }],
    ["heartbeat", "verified", { from: [small, heartbeat(2), second] }],
    ["other-files-passed-over", "verified", { from: [small, ...otherFiles] }],
    ["no-bundle", "unchecked no_anchor", { from: otherFiles }],
    ["gap", "unchecked bundle_missing", { from: [small, third] }],
    ["heartbeat-alone", "unchecked bundle_missing", { from: [heartbeat(2)] }],
    ["unlinked", "unchecked anchors_unlinked", { from: [chain[0], checkpointOnly(log, 0, 5)] }],
    [
      "entries-reach-no-checkpoint",
      "unchecked entries_incomplete",
      { from: [chain[0], log.bundle(3, 3, { first: 0, end: 2 })] },
    ],
    [
      "entries-are-not-the-signed",
      "failed entry_edited",
      signedAgain(small, (bundle) => notAsSigned(bundle.log.entries)),
    ],
    [
      "body-is-not-the-sealed",
      "failed body_edited",
      ofBodies(([body]) => changed("data", sha("").toString("base64"))(body)),
    ],
    ["body-of-another-day", "failed body_misdated", ofBodies(([body]) => changed("created_at", "2026-03-02")(body))],
    ["body-of-no-entry", "failed body_unexpected", ofBodies(([body]) => changed("id", NO_SUCH_ID)(body))],
    ["body-twice", "failed body_unexpected", ofBodies((bodies) => bodies.push(bodies[0]))],
    ["proof-fails", "failed consistency_failed", { from: [chain[0], badProof] }],
    ["two-roots-for-one-size", "failed fork", { from: [chain[0], checkpointOnly(forkOf(2, 3), 0, 3)] }],
    ["proof-leads-to-another-root", "failed fork", { from: [chain[0], checkpointOnly(forkOf(2, 5), 3, 5)] }],
    ["heartbeat-of-another-history", "failed fork", { from: [small, forkOf(1, 2).bundle(2, 2)] }],
    ["extends-what-was-kept", "verified", { from: chain, since: log.checkpoint(3) }],
    ["rolled-back", "unchecked anchors_behind", { from: [small], since: log.checkpoint(3) }],
    ["kept-size-has-no-root", "unchecked not_anchored", { from: chain, since: log.checkpoint(4) }],
    ["rewritten-since", "failed fork", { from: chain, since: forkOf(2, 3).checkpoint() }],
  ],
};

function tileOf(texts) {
  return Buffer.concat(texts.flatMap((text) => [Buffer.of(text.length >> 8, text.length & 255), Buffer.from(text)]));
}

const tiled = (...tile) => ({
  from: [
    { name: "checkpoint", content: log.checkpoint(2) },
    ...tile.map((content) => ({ name: "tile/entries/000.p/2", content })),
  ],
});

export const tiles = {
  section: "Tiles",
  vectors: [
    ["whole", "verified", tiled(tileOf(log.texts.slice(0, 2)))],
    ["cut-short", "failed tile_malformed", tiled(tileOf(log.texts.slice(0, 2)).subarray(0, -1))],
    ["absent", "unchecked tile_missing", tiled()],
  ],
};
