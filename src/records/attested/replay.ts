// An attestation with a time cannot bring back a statement that has since been corrected, superseded or retracted.

import { MemsealError } from "../../../base/error.js";
import type { Writer } from "../../store/writer.js";
import { sayTheSame } from "../attestation.js";
import { changeRecord } from "../change.js";
import type { Reading } from "../context.js";
import { canBeVersions, load, loadAll } from "../load.js";
import { lookup } from "../lookups.js";
import { isAdmitted, isRetired, type RecordContent, type StoredRecord } from "../model.js";

/** A source may say the same very often. The very same signature is found however long ago it came. */
const NEWEST_COPIES_READ = 16;

/** These times have one form, so they compare as text. */
const lastSigned = ({ body, state }: StoredRecord) => state.attested_again_at ?? body.attestation?.at ?? "";

/** The record, among the first `size` entries, that a write would bring back with a signature no newer than its own. */
export function replayedRecord({ store, index }: Reading, content: RecordContent, size = Infinity) {
  const { attestation, key, valid_from } = content;
  if (attestation?.at === undefined) return undefined;
  const { at } = attestation;
  const earlier = (term: string) => index.lookupFrom(store, term, 0).filter((seq) => seq < size);
  const copies = [
    ...earlier(lookup.signature(attestation.signature)),
    ...earlier(lookup.claim(content)).slice(-NEWEST_COPIES_READ),
  ];
  const isSameStatement = ({ body }: StoredRecord) =>
    body.attestation?.key === attestation.key &&
    sayTheSame(body, content) &&
    body.collection === content.collection &&
    canBeVersions(body, content);
  // `validFrom` is not signed, and a copy that is dated ahead would outlast the next value.
  const isDatedAhead = key !== undefined && valid_from !== undefined && Date.parse(valid_from) > store.now();
  const isBroughtBack = (copy: StoredRecord) =>
    copy.state.status !== "active" || (isDatedAhead && copy.body.valid_from !== valid_from);
  const hasStood = (copy: StoredRecord) => isAdmitted(copy) && !isRetired(copy);
  return loadAll(store, new Set(copies)).find(
    (copy) => isSameStatement(copy) && at <= lastSigned(copy) && hasStood(copy) && isBroughtBack(copy),
  );
}

export function refuseReplay(context: Reading, content: RecordContent): void {
  if (!replayedRecord(context, content)) return;
  throw new MemsealError(
    "attestation_replayed",
    "This attestation has been used, and cannot bring its statement back. If that holds again, its source must sign it anew.",
  );
}

/** For a write that turned out to be a duplicate. Its attestation is not kept, and could otherwise be used later. */
export function noteAttestedAgain(store: Writer, duplicate: number, { attestation }: RecordContent): void {
  if (attestation?.at === undefined) return;
  const record = load(store, duplicate) as StoredRecord;
  if (attestation.at > lastSigned(record))
    changeRecord(store, record, "confirm", { attested_again_at: attestation.at });
}
