// Vectors of decisions' proofs. Entry 1 is always a record.
import { decide, decisionProofOf, reply, signVersion2 } from "../../test/verify/decisions.js";
import { edited, forget, logOf, logWith, NO_SUCH_ID, remember } from "./support.mjs";

const [FIRST, THIRD] = [1, 3].map((seq) => logOf(4).entry(seq).id);

/** `write` adds to a log of one record. The proof is of its first decision, unless `seq` names another entry. */
function proven(write, { seq, isAnchored, ...options } = {}) {
  const log = logWith((log) => [remember(log), write(log)]);
  const decision = seq ?? log.texts.findIndex((text) => text.includes('"policy":"decision"'));
  return { files: [decisionProofOf(log, decision, options)], ...(isAnchored && { from: [log.bundle(0, log.size)] }) };
}

const answered = proven((log) => reply(log, decide(log, [FIRST])));
const archive = (log) => log.sealed({ type: "change", record: FIRST, action: "archive", status: "archived" }, FIRST);
const erasedFirst = (log) => [forget(log, FIRST), decide(log, [FIRST], 2)];
const two = proven((log) => decide(log, [FIRST, remember(log)]));
const reordered = signVersion2(
  logOf(1),
  edited(two.files[0], (it) => it.proven.used.reverse()),
);
const lookAlike = (log) => remember(log, { label: "loan-17", cites: [FIRST], meta: { size: 2 } });

export const decisions = {
  section: "Decisions",
  vectors: [
    ["with-its-prompt", "verified", { ...answered, input: "Why?" }],
    ["prompt-has-a-newline", "failed digest_mismatch", { ...answered, input: "Why?\n" }],
    ["no-digest-of-the-answer", "unchecked digest_absent", { ...answered, output: "Yes." }],
    [
      "record-erased-since",
      "verified",
      proven((log) => [decide(log, [FIRST]), forget(log, FIRST)], { isAnchored: true }),
    ],
    [
      "size-past-the-decision",
      "failed decision_record_later",
      proven((log) => [decide(log, [THIRD], 4), remember(log)]),
    ],
    ["record-past-the-size", "failed decision_record_later", proven((log) => decide(log, [FIRST], 1))],
    ["order-changed", "failed claim_changed", { files: [reordered] }],
    ["id-of-no-entry", "failed decision_record_unknown", proven((log) => decide(log, [NO_SUCH_ID]))],
    ["id-of-a-change", "failed decision_record_unknown", proven((log) => decide(log, [archive(log)]))],
    ["id-of-a-reply", "failed decision_record_unknown", proven((log) => decide(log, [reply(log, FIRST)]))],
    ["record-twice", "failed decision_malformed", proven((log) => decide(log, [FIRST, FIRST]))],
    ["record-passed-off", "failed decision_malformed", proven(lookAlike, { seq: 2 })],
    ["shows-another-entry", "failed document_malformed", proven((log) => decide(log, [FIRST]), { also: [0] })],
    ["erased-before", "failed used_after_erasure", proven(erasedFirst)],
    [
      "tombstone-left-out",
      "failed used_after_erasure",
      proven(erasedFirst, { withTombstones: false, isAnchored: true }),
    ],
    ["reply-of-another", "failed reply_mismatch", proven((log) => [decide(log, [FIRST]), reply(log, decide(log, []))])],
    [
      "archived-by-then",
      "failed status_misstated",
      proven((log) => [archive(log), decide(log, [FIRST])], { isAnchored: true }),
    ],
  ],
};
