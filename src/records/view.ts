import { type JsonObject, withoutUndefined } from "../../base/json.js";
import type { Policy, Status } from "../ledger/entry.js";
import type { Reading } from "./context.js";
import type { Kind } from "./kinds.js";
import { type Attestation, type AttestationVoid, type HoldReason, type Origin, statusAt } from "./model.js";
import type { VisibleRecord } from "./visible.js";

/** A record as callers see it. Times are ISO 8601 in UTC. */
export interface MemoryRecord {
  id: string;
  text: string;
  status: Status;
  kind: Kind;
  scope: string;
  origin: Origin;
  confidence: number;
  importance: number;
  subject?: string;
  source?: string;
  session?: string;
  agent?: string;
  private?: boolean;
  collection?: string;
  key?: string;
  object?: string;
  tags: string[];
  meta: JsonObject;
  attestation?: Attestation;
  /** Set if its attestation counts for nothing, and says why. */
  attestationVoid?: AttestationVoid;
  derivedFrom: string[];
  orphan?: boolean;
  recordedAt: string;
  lastConfirmedAt: string;
  /** From the owner's `get` alone: when this process last recalled it. It is not stored, and never ranks. */
  lastSeenAt?: string;
  validFrom: string;
  validTo?: string;
  policy?: Policy;
  supersedes?: string;
  supersededBy?: string;
  invalidatedBy?: string;
  /** Why it was written as a correction. */
  reason?: string;
  heldFor?: HoldReason[];
}

export function viewOf(
  { store }: Reading,
  record: VisibleRecord,
  now = store.now(),
  parents = store.catalog.parents(record.seq),
): MemoryRecord {
  const { body, state } = record;
  return withoutUndefined({
    id: record.id,
    text: body.text,
    status: statusAt(record, now),
    kind: body.kind,
    scope: body.scope,
    origin: body.origin,
    confidence: state.confidence,
    importance: body.importance,
    subject: body.subject,
    source: body.source,
    session: body.session,
    agent: body.agent,
    private: body.private,
    collection: body.collection,
    key: body.key,
    object: body.object,
    tags: body.tags ?? [],
    meta: body.meta ?? {},
    attestation: body.attestation,
    attestationVoid: state.attestation_void,
    derivedFrom: parents.map(({ id }) => id),
    orphan: body.orphan,
    recordedAt: body.at,
    lastConfirmedAt: state.confirmed_at ?? body.at,
    validFrom: body.valid_from ?? body.at,
    validTo: state.valid_to,
    policy: state.policy,
    supersedes: state.supersedes,
    supersededBy: state.superseded_by,
    invalidatedBy: state.invalidated_by,
    reason: body.reason,
    heldFor: state.held_for,
  });
}
