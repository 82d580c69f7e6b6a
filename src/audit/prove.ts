import * as z from "zod";
import { badInput, MemsealError } from "../../base/error.js";
import * as field from "../../base/fields.js";
import { parseVerifierKey } from "../../verify/core/note.js";
import { asProblem } from "../../verify/core/problem.js";
import { readCertificate, readDisclosure } from "../../verify/documents/disclosure.js";
import type { Certificate, Disclosure } from "../../verify/documents/formats.js";
import { CERTIFICATE_FORMAT, DISCLOSURE_FORMAT } from "../../verify/documents/formats.js";
import { isoTime } from "../ledger/entry.js";
import type { Reading, Writing } from "../records/context.js";
import type { ErasureBody } from "../records/forget/forget.js";
import { type StoredRecord, statusAt, validTo } from "../records/model.js";
import { requireRecord } from "../records/visible.js";
import type { Reader } from "../store/reader.js";
import { storeDamaged } from "../store/sqlite/database.js";
import { copiesOf, type DisclosureEvent } from "./copies.js";
import { signed } from "./documents.js";
import { anchorsCovering, excerptOf } from "./excerpt.js";

export const proveInput = z.strictObject({ id: field.anyId.describe("The record's id") });
export const certificateInput = z.strictObject({ requestId: field.name.describe("The id that the erasure was given") });

/** Evidence goes through the verifier's own reading before it is signed. */
function checked<Result>(read: () => Result): Result {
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

function disclosureOf(context: Reading, id: string): Disclosure {
  const { store } = context;
  const seq = store.catalog.seqOf(id) ?? -1;
  const tombstone = store.catalog.status(seq) === "forgotten" ? store.catalog.tombstoneOf(seq) : undefined;
  const record = tombstone === undefined ? requireRecord(context, id) : undefined;
  const evidence = tombstone === undefined ? excerptOf(store, [], [seq]) : excerptOf(store, [seq, tombstone], []);
  const { proven } = checked(() => readDisclosure(evidence, parseVerifierKey(store.verifierKey)));
  const asserted = {
    generated_at: isoTime(store.now()),
    status: record ? statedStatus(record, store.now()) : "forgotten",
    anchors: anchorsCovering(store)(tombstone ?? seq),
  };
  return signed(store, {
    format: DISCLOSURE_FORMAT,
    verifier_key: store.verifierKey,
    proven,
    asserted,
    evidence,
  } as const);
}

/** A key that is handed out cannot be called back, so that is logged in the transaction that reads it. */
export function prove(context: Writing, { id }: z.output<typeof proveInput>): Disclosure {
  const { store } = context;
  const disclosure = disclosureOf(context, id);
  if (disclosure.proven.body) store.appendEvent("disclosure", { record: id } satisfies Omit<DisclosureEvent, "at">);
  return disclosure;
}

/** A request's tombstones are logged before the next request is. */
function tombstonesOf({ catalog, size }: Reader, request: number): number[] {
  const next = catalog.firstEvent("erasure", request + 1) ?? size;
  const between = catalog.tombstones(catalog.erasedWithin(request), catalog.erasedWithin(next));
  return between.flatMap(({ seq, erasure }) => (erasure === request ? seq : []));
}

/** It hands out no record's key, so it is not logged. */
export function erasureCertificate({ store }: Reading, { requestId }: z.output<typeof certificateInput>): Certificate {
  const isAsked = (seq: number) => store.bodies.open<ErasureBody>(seq)?.body.request_id === requestId;
  const asked = store.catalog.mayName("erasure", [requestId]).filter(isAsked);
  const tombstones = asked.flatMap((request) => tombstonesOf(store, request));
  const last = tombstones.at(-1);
  if (last === undefined) throw badInput("No erasure has that request id.", "request_not_found");
  const evidence = excerptOf(store, tombstones, asked);
  const { proven, requests } = checked(() => readCertificate(evidence, parseVerifierKey(store.verifierKey)));
  const copies = copiesOf(store, tombstones);
  const covering = anchorsCovering(store);
  return signed(store, {
    format: CERTIFICATE_FORMAT,
    verifier_key: store.verifierKey,
    proven,
    requests: requests.map((request) => copies.added(request, covering(request.proven.last_seq).length > 0)),
    asserted: {
      generated_at: isoTime(store.now()),
      method: copies.methodFor(requests),
      purge_pending: store.purgePending,
      anchors: covering(last),
    },
    evidence,
  } as const);
}
