// From a record as a file gives it to what will be sealed. Nothing here touches the store.

import * as z from "zod";
import { badInput } from "../../../base/error.js";
import * as field from "../../../base/fields.js";
import { withoutUndefined } from "../../../base/json.js";
import { parse } from "../../../base/parse.js";
import { POLICIES, STATUSES } from "../../ledger/entry.js";
import { publicKeyField, requireSoundAttestation } from "../attestation.js";
import type { Calling } from "../context.js";
import { holdInput } from "../forget/legal-hold.js";
import type { RecordState } from "../model.js";
import { draftOf, draftWithHooks, Redactor, rememberInput } from "../write/draft.js";

/** A link to the record at an earlier place in the same import, or to an id in the store. */
export type ImportLink = number | string;

const link = z.union([z.int().min(0), field.anyId]);
const parties = z.array(z.object({ name: field.name, scope: field.name })).max(10_000);
const holds = z.array(z.strictObject({ matter: holdInput.shape.matter, since: field.time })).max(10_000);
const partyStanding = z.strictObject({
  name: field.name,
  scope: field.name,
  holds: holds.optional(),
  slashed: z.literal(true).optional(),
});

const sourceKey = z.strictObject({
  name: field.name,
  scope: field.name,
  key: publicKeyField,
  all_scopes: z.literal(true).optional(),
  added_at: field.time.optional(),
  revoked_at: field.time.optional(),
  compromised_since: field.time.optional(),
  in_doubt: z.literal(true).optional(),
});

/** A record with a `status` brings its history along. One without is written as `remember` would write it. */
const importedRecord = rememberInput.omit({ derived: true, capability: true }).extend({
  derivedFrom: z.array(link).optional(),
  supersedes: link.optional(),
  status: z.enum(STATUSES).optional(),
  policy: z.enum(POLICIES).optional(),
  validTo: field.time.optional(),
  lastConfirmedAt: field.time.optional(),
  /** What only our own export knows. */
  own: z
    .strictObject({
      id: field.id,
      confidence: field.share.optional(),
      agent: field.name.optional(),
      orphan: z.boolean().optional(),
      vouched: z.boolean().optional(),
      kindStated: z.boolean().optional(),
      madeBy: z.enum(["sleep", "consolidation", "revert", "rederive", "annotation"]).optional(),
      corrects: field.id.optional(),
      reason: field.shortText.optional(),
      supersededBy: field.id.optional(),
      invalidatedBy: field.id.optional(),
      heldFor: z
        .array(z.string().regex(/^[a-z_]{1,32}$/))
        .max(100)
        .optional(),
      inheritedSubjects: parties.optional(),
      inheritedSources: parties.optional(),
      legalHolds: holds.optional(),
      slashedBy: z.array(field.id).max(10_000).optional(),
      partyStandings: z.array(partyStanding).max(20_000).optional(),
      attestationVoid: z.enum(["compromised", "other_store"]).optional(),
      sourceKeys: z.array(sourceKey).max(100_000).optional(),
    })
    .optional(),
});

type Given = z.input<typeof importedRecord>;
type Unchecked = "kind" | "origin" | "policy" | "attestation" | "own";
/** Words and nested values come straight from a file, and are checked here. */
export type ImportedRecord = Omit<Given, Unchecked> & Partial<Record<Unchecked, unknown>>;
export type CheckedRecord = z.output<typeof importedRecord>;

export type ImportDraft = Awaited<ReturnType<typeof importDraft>>;

/** Throws what writing the record would throw for its content. It needs no store. */
export function checkImported(given: ImportedRecord): CheckedRecord {
  const record = parse(importedRecord, withoutUndefined(given));
  if (record.private && record.own?.agent === undefined) throw badInput("A private record must name its agent.");
  requireSoundAttestation(record);
  return record;
}

export async function importDraft(context: Calling, given: ImportedRecord) {
  const record = checkImported(given);
  const { own, status = "active" } = record;
  const input = Object.assign(withoutUndefined(record), { derivedFrom: undefined, private: undefined });
  const draft = own || status !== "active" ? draftOf(context, input) : await draftWithHooks(context, input);
  if (own) {
    draft.isOwners = own.agent === undefined || own.vouched === true;
    const reason = new Redactor(context).text(own.reason);
    const flags = {
      private: record.private || undefined,
      orphan: own.orphan || undefined,
      kind_stated: own.kindStated || undefined,
    };
    Object.assign(draft.content, { ...flags, agent: own.agent, made_by: own.madeBy, reason });
  }
  return { record, draft };
}

export function stateOf({ status = "active", policy, validTo, lastConfirmedAt, own }: CheckedRecord, now: number) {
  // A record that shows as active with an end ahead of it is logged as ended.
  const ended = own?.invalidatedBy ? "invalidated" : "superseded";
  return withoutUndefined<Partial<RecordState>>({
    status: status === "active" && validTo !== undefined ? ended : status,
    policy,
    valid_to: validTo,
    // Decay runs from this time, so a later one would keep a record fresh.
    confirmed_at: lastConfirmedAt && Date.parse(lastConfirmedAt) <= now ? lastConfirmedAt : undefined,
    confidence: own?.confidence,
    superseded_by: own?.supersededBy,
    invalidated_by: own?.invalidatedBy,
    held_for: (own?.heldFor ?? (status === "held" ? ["external"] : undefined)) as RecordState["held_for"],
  });
}
