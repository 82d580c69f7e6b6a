import * as z from "zod";
import { MemsealError } from "../../base/error.js";
import * as field from "../../base/fields.js";
import { parseVerifierKey } from "../../verify/core/note.js";
import { asProblem } from "../../verify/core/problem.js";
import { readCertificate, readDisclosure } from "../../verify/documents/disclosure.js";
import type { Certificate, Disclosure } from "../../verify/documents/formats.js";
import { CERTIFICATE_FORMAT, DISCLOSURE_FORMAT } from "../../verify/documents/version-2.js";
import { isoTime } from "../ledger/entry.js";
import { isCompromised } from "../records/attestation.js";
import type { Reading, Writing } from "../records/context.js";
import { DISCLOSURES } from "../records/forget/companions.js";
import { type StoredRecord, statusAt, validTo } from "../records/model.js";
import { findHidden, requireRecord } from "../records/visible.js";
import { annotate } from "../records/write/annotations.js";
import { Redactor } from "../records/write/draft.js";
import { storeDamaged } from "../store/sqlite/database.js";
import { copiesOf, type DisclosureEvent, METHOD } from "./copies.js";
import { signed } from "./documents.js";
import { anchorsCovering, excerptOf } from "./excerpt.js";
import { registerMembers, stepsCertified, tombstonesOf } from "./register-evidence.js";
import { deadlineEntries, timestampsFor } from "./timestamps.js";

export const proveInput = z.strictObject({
  id: field.anyId.describe("The record's id"),
  recipient: field.name
    .optional()
    .describe("Who gets it. It is kept in a record, and forgotten with the disclosed one"),
  purpose: field.shortText.optional().describe("Why, kept likewise"),
});
type Note = Omit<z.output<typeof proveInput>, "id">;

export const certificateInput = z.strictObject({
  requestId: field.name.describe("The request's id"),
  scope: field.name.optional().describe("The request's scope. Needed if several have that id"),
});

/** Evidence goes through the verifier's own reading before it is signed. */
export function checked<Result>(read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw error instanceof MemsealError ? error : storeDamaged(asProblem(error).message, "log_damaged");
  }
}

/** Readers hold this against the receipts, which show an end as soon as it is logged. */
function statedStatus(record: StoredRecord, now: number): string {
  const { status } = record.state;
  return statusAt(record, now) === status ? status : `${status} from ${isoTime(validTo(record))}`;
}

/** A sample is drawn from every record's receipt, so it may come upon a hidden one. */
const toDisclose = (context: Reading, id: string) => findHidden(context, id) ?? requireRecord(context, id);

export function disclosureOf(context: Reading, id: string): Disclosure {
  const { store } = context;
  const seq = store.catalog.seqOf(id) ?? -1;
  const tombstone = store.catalog.status(seq) === "forgotten" ? store.catalog.tombstoneOf(seq) : undefined;
  const record = tombstone === undefined ? toDisclose(context, id) : undefined;
  const evidence = tombstone === undefined ? excerptOf(store, [], [seq]) : excerptOf(store, [seq, tombstone], []);
  const { proven } = checked(() => readDisclosure(evidence, parseVerifierKey(store.verifierKey)));
  const asserted = {
    generated_at: isoTime(store.now()),
    status: record ? statedStatus(record, store.now()) : "forgotten",
    key_compromised: record !== undefined && isCompromised(record),
    anchors: anchorsCovering(store)(tombstone ?? seq),
  };
  return signed(store, {
    format: DISCLOSURE_FORMAT,
    verifier_key: store.verifierKey,
    proven,
    asserted,
    timestamps: timestampsFor(store, [seq, tombstone ?? seq]),
    evidence,
  } as const);
}

function writeNote(context: Writing, id: string, { recipient, purpose }: Note): string | undefined {
  if (recipient === undefined && purpose === undefined) return undefined;
  const record = toDisclose(context, id);
  const redactor = new Redactor(context);
  const meta = {
    ...(recipient && { recipient: redactor.text(recipient) }),
    ...(purpose && { purpose: redactor.text(purpose) }),
  };
  const text = [
    `Record ${id} was disclosed`,
    meta.recipient && `to ${meta.recipient}`,
    meta.purpose && `for: ${meta.purpose}`,
  ];
  const note = { collection: DISCLOSURES, subject: record.body.subject, text: text.filter(Boolean).join(" "), meta };
  return annotate(context, [record], note, {}).id;
}

/** A key that is handed out cannot be called back, so that is logged in the transaction that reads it. */
export function logDisclosure(context: Writing, id: string, note: Note): void {
  const event: Omit<DisclosureEvent, "at"> = { record: id, note: writeNote(context, id, note) };
  context.store.appendEvent("disclosure", event);
}

export function prove(context: Writing, { id, ...note }: z.output<typeof proveInput>): Disclosure {
  const disclosure = disclosureOf(context, id);
  if (disclosure.proven.body) logDisclosure(context, id, note);
  return disclosure;
}

/** It hands out no record's key, so it is not logged. */
export function erasureCertificate(
  context: Reading,
  { requestId, scope }: z.output<typeof certificateInput>,
): Certificate {
  const { store } = context;
  const asked = stepsCertified(context, requestId, scope);
  const tombstones = asked.flatMap((step) => tombstonesOf(store, step));
  const last = Math.max(asked.at(-1) ?? 0, tombstones.at(-1) ?? 0);
  const evidence = excerptOf(store, tombstones, asked);
  const { opened, proven, requests } = checked(() => readCertificate(evidence, parseVerifierKey(store.verifierKey)));
  const copies = copiesOf(store, tombstones, opened);
  const covering = anchorsCovering(store);
  const { register } = checked(() => registerMembers(opened, isoTime(store.now())));
  return signed(store, {
    format: CERTIFICATE_FORMAT,
    verifier_key: store.verifierKey,
    proven,
    register,
    requests: requests.map((request) => copies.added(request, covering(request.proven.last_seq).length > 0)),
    asserted: {
      generated_at: isoTime(store.now()),
      method: METHOD,
      unshut: copies.unshutAmong(requests),
      purge_pending: store.purgePending,
      anchors: covering(last),
    },
    timestamps: timestampsFor(store, [...deadlineEntries(register), last]),
    evidence,
  } as const);
}
