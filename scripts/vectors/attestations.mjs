// Vectors of attestations, each in a disclosure that is otherwise sound.
import canonicalize from "canonicalize";
import { disclosureOf, signDocument } from "../../test/verify/documents.js";
import { keyPair, TestLog } from "../../test/verify/writer.js";
import { edited, logWith, NEUTRAL, NO_SUCH_ID, RECORD, remember } from "./support.mjs";

const hex = (bytes) => bytes.toString("hex");
const source = keyPair("source");
const [ourStore, otherStore] = [new TestLog(), new TestLog("other")];
const said = { text: RECORD.text, scope: RECORD.scope, source: "lab", subject: "Zoë" };
const { source: _, ...sourceless } = said;
const at = "2026-03-01T08:00:00.000Z";

/** A body with these fields and their attestation, which is of version 2 if it has terms. */
export function attested(terms = undefined, fields = said) {
  const message = `memseal-attest/${terms ? 2 : 1}\n${canonicalize({ ...fields, ...terms })}`;
  return { ...fields, attestation: { key: hex(source.publicKey), signature: hex(source.sign(message)), ...terms } };
}

function disclosed(body, status = "active") {
  const disclosure = disclosureOf(
    logWith((log) => remember(log, body)),
    1,
  );
  return {
    files: [
      signDocument(
        ourStore,
        edited(disclosure, ({ asserted }) => Object.assign(asserted, { status })),
      ),
    ],
  };
}

const withAttestation = (body, members) => disclosed({ ...body, attestation: { ...body.attestation, ...members } });
const named = (inputs, { publicKey } = source) => ({ ...inputs, sourceKey: [hex(publicKey)] });
const dated = attested({ at, store: ourStore.origin });
const forOtherStore = disclosed(attested({ at, store: otherStore.origin }));
const compromised = disclosed(dated, "active; its attesting key was compromised");
const anyones = { key: hex(NEUTRAL), signature: hex(NEUTRAL) + "00".repeat(32) };

export const attestations = {
  section: "Attestations",
  vectors: [
    ["undated", "verified", disclosed(attested())],
    ["dated", "verified", disclosed(dated)],
    ["of-a-correction", "verified", disclosed({ ...attested({ at, corrects: NO_SUCH_ID }), corrects: NO_SUCH_ID })],
    ["of-another-text", "failed attestation_invalid", disclosed({ ...attested(), text: "Likes gin." })],
    ["key-added", "failed attestation_invalid", disclosed({ ...dated, key: "drink" })],
    ["no-source", "failed attestation_invalid", disclosed(attested(undefined, sourceless))],
    ["time-added", "failed attestation_invalid", withAttestation(attested(), { at })],
    ["terms-stripped", "failed attestation_invalid", withAttestation(dated, { at: undefined, store: undefined })],
    ["store-with-no-time", "failed attestation_invalid", disclosed(attested({ store: ourStore.origin }))],
    ["unknown-term", "failed attestation_invalid", disclosed(attested({ at, note: "Audited" }))],
    [
      "corrects-another",
      "failed attestation_invalid",
      disclosed({ ...attested({ at, corrects: NO_SUCH_ID }), corrects: "ef".repeat(16) }),
    ],
    ["weak-key", "failed attestation_weak_key", withAttestation(attested(), anyones)],
    ["by-the-named-key", "verified", named(disclosed(dated))],
    ["by-another-key", "failed source_key_mismatch", named(disclosed(dated), keyPair("another source"))],
    ["none-although-named", "failed source_key_mismatch", named(disclosed({}))],
    ["for-another-store", "verified", forOtherStore],
    ["for-another-store-and-named", "failed attestation_other_store", named(forOtherStore)],
    ["compromised", "verified", compromised],
    ["compromised-and-named", "failed attestation_compromised", named(compromised)],
  ],
};
