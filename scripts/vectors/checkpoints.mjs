// Vectors of keys, checkpoints, cosignatures and proofs of one entry.
import { base58 } from "@scure/base";
import { forkOf, keyPair, noteKey, TestLog, witness } from "../../test/verify/writer.js";
import { logOf, logWith, NEUTRAL, signWithNeutralR, withLargeS, withTorsion } from "./support.mjs";

const log = logOf(5);
const note = log.checkpoint();
const text = `${note.split("\n\n")[0]}\n`;
const { publicKey } = log.logPair;

const under = (key) => ({ key, files: [note] });
const alone = (...files) => ({ files });

export const keys = {
  section: "Verifier key",
  vectors: [
    ["sound", "verified", under(log.key)],
    ["cut-short", "input key_malformed", under(log.key.slice(0, -4))],
    ["wrong-id", "input key_malformed", under(log.key.replace(/\+[0-9a-f]{8}\+/, "+00000000+"))],
    ["type-of-a-witness", "input key_malformed", under(noteKey(log.origin, publicKey, 4).line)],
    ["origin-not-ours", "input key_malformed", under(noteKey("example.com/log", publicKey).line)],
    ["small-order", "input key_weak", under(noteKey(log.origin, NEUTRAL).line)],
    ["torsion", "input key_weak", under(noteKey(log.origin, withTorsion(publicKey)).line)],
    ["weak-anchor-key", "input key_weak", under(noteKey(`memseal/${base58.encode(NEUTRAL)}`, publicKey).line)],
  ],
};

export const files = {
  section: "Files",
  vectors: [
    ["as-an-editor-saves-it", "verified", alone(`\ufeff\r\n${note.replaceAll("\n", " \r\n")}\r\n`)],
    ["no-last-newline", "verified", alone(note.trimEnd())],
    ["of-no-kind", "input file_unknown", alone("Dear auditor,\n")],
    ["other-json", "input file_unknown", alone({ format: "shopping-list/1" })],
    ["named-as-a-page", "failed file_misnamed", alone({ ending: "html", content: note })],
    ["two-of-one-log", "verified", alone(note, log.proof(1, 3))],
    ["two-roots-for-one-size", "failed fork", alone(note, forkOf(2, 5).checkpoint())],
    ["two-entries-for-one-position", "failed fork", alone(log.proof(3), forkOf(2, 4).proof(3))],
  ],
};

const withSignature = (signature) => `${text}\n${noteKey(log.origin, publicKey).signatureLine(signature)}`;

export const checkpoints = {
  section: "Tree and checkpoints",
  vectors: [
    ["signed", "verified", alone(note)],
    ["signed-by-another-key", "failed wrong_key", under(new TestLog("store", "another log key").key)],
    ["size-changed", "failed signature_invalid", alone(note.replace("\n5\n", "\n6\n"))],
    ["s-not-reduced", "failed signature_invalid", alone(withSignature(withLargeS(log.logPair.sign(text))))],
    ["r-of-small-order", "failed signature_invalid", alone(withSignature(signWithNeutralR(log.logPair, text)))],
    ["another-origin", "failed wrong_origin", alone(log.signed(text.replace(log.origin, new TestLog("other").origin)))],
    ["leading-zero", "failed checkpoint_malformed", alone(log.signed(text.replace("\n5\n", "\n05\n")))],
    ["fourth-line", "failed checkpoint_malformed", alone(log.signed(`${text}more\n`))],
    ["root-unpadded", "failed checkpoint_malformed", alone(log.signed(text.replace("=\n", "\n")))],
    ["line-is-no-signature", "failed checkpoint_malformed", alone(`${note}Approved by the auditor\n`)],
  ],
};

const [a, b] = [witness("a.example/w"), witness("b.example/w")];
const alias = witness("alias.example/w", "a.example/w");
const keyOfTypeOne = noteKey("a.example/w", keyPair("a.example/w").publicKey, 1).line;
const lineForAnotherSize = a.cosign(log.checkpoint(4)).slice(log.checkpoint(4).length);
const unsignedLine = noteKey("b.example/w", publicKey).signatureLine(Buffer.from("All is well"));
// The witnesses' time is 2026-12-25T10:49:59Z.
const witnessedOn = (day) => {
  const dated = logWith((log) => Object.assign(log, { day }).record());
  return { files: [dated.proof(1).replace(dated.checkpoint(), a.cosign(dated.checkpoint()))], witness: [a.key] };
};
const cosignedBundle = log.bundle(0, 5, { end: 0 });
cosignedBundle.log.checkpoint = a.cosign(note);

export const cosignatures = {
  section: "Cosignatures",
  vectors: [
    ["named", "verified", { files: [a.cosign(note)], witness: [a.key] }],
    ["key-of-type-1", "verified", { files: [a.cosign(note)], witness: [keyOfTypeOne] }],
    ["not-named", "verified", alone(a.cosign(note))],
    ["added-to-a-bundle", "verified", { from: [cosignedBundle], witness: [a.key] }],
    ["one-of-two-suffices", "verified", { files: [a.cosign(note)], witness: [a.key, b.key], quorum: 1 }],
    ["one-of-two", "unchecked quorum_not_met", { files: [a.cosign(note)], witness: [a.key, b.key] }],
    [
      "one-key-under-two-names",
      "unchecked quorum_not_met",
      { files: [alias.cosign(a.cosign(note))], witness: [a.key, alias.key, b.key], quorum: 2 },
    ],
    ["of-another-checkpoint", "failed cosignature_invalid", { files: [note + lineForAnotherSize], witness: [a.key] }],
    ["no-cosignature", "failed line_unsigned", alone(note + unsignedLine)],
    ["name-is-no-address", "failed line_unsigned", alone(witness("=APPROVED()").cosign(note))],
    ["entry-of-the-next-day", "verified", witnessedOn("2026-12-26")],
    ["entry-of-two-days-later", "failed dated_after_anchor", witnessedOn("2026-12-27")],
  ],
};

const proof = log.proof(2);
const bare = log.proof(2, 5, { carry: false });
const receipts = [logOf(3).bundle(0, 3)];

export const proofs = {
  section: "Proofs of one entry",
  vectors: [
    ["with-its-entry", "verified", alone(proof)],
    ["of-the-last-entry", "verified", alone(log.proof(4))],
    ["of-the-only-entry", "verified", alone(log.proof(0, 1))],
    ["entry-apart", "verified", { files: [bare], entry: `${log.texts[2]}\n` }],
    ["another-entry-apart", "failed inclusion_failed", { files: [bare], entry: `${log.texts[3]}\n` }],
    ["hash-missing", "failed inclusion_failed", alone(proof.replace(/(index 2\n).*\n/, "$1"))],
    ["hash-too-many", "failed inclusion_failed", alone(proof.replace(/(index 2\n)(.*\n)/, "$1$2$2"))],
    ["index-with-leading-zero", "failed proof_malformed", alone(proof.replace("index 2", "index 02"))],
    ["seq-is-not-its-index", "failed entry_reordered", alone(logWith((log) => log.record({ seq: 7 })).proof(1))],
    ["entry-was-replayed", "verified", { from: receipts, files: [proof] }],
    ["entry-past-the-anchors", "unchecked not_anchored", { from: receipts, files: [log.proof(4)] }],
    ["of-another-history", "failed fork", { from: receipts, files: [forkOf(2, 5).proof(2)] }],
  ],
};
