import type * as z from "zod";
import { parse } from "../../base/parse.js";
import type { Certificate, Disclosure, Report } from "../../verify/documents/formats.js";
import { type Attribution, checkAttribution } from "../audit/attribution.js";
import { certificateInput, erasureCertificate, prove, proveInput } from "../audit/prove.js";
import { type Provenance, provenance, provenanceInput } from "../audit/provenance.js";
import { governanceReport, reportInput } from "../audit/report.js";
import { type Context, commit } from "../records/context.js";
import { commitErasure } from "../records/forget/forget.js";
import { type HoldInForce, holdInput, holdsInForce, placeHold, releaseHold } from "../records/forget/legal-hold.js";
import { applyRetention, type RetentionResult, retentionInput } from "../records/forget/retention.js";
import { forOwner, forWholeStore } from "./access.js";

export type ReportOptions = z.input<typeof reportInput>;
export type RetentionOptions = Omit<z.input<typeof retentionInput>, "days">;
export type HoldTarget = z.input<typeof holdInput>;

export function auditMethods(context: Context) {
  const { store } = context;
  return {
    /** Where a record came from: its source, attestation, ancestors, versions, receipt and anchors. */
    async provenance(id: string, options: { limit?: number } = {}): Promise<Provenance> {
      return store.read(() => provenance(context, parse(provenanceInput, { ...options, id })));
    },

    ...forOwner(context, {
      /** Forgets old superseded versions, events and episodes. It leaves current values, lasting kinds and what is held. */
      async applyRetention(days: number, options: RetentionOptions = {}): Promise<RetentionResult> {
        const input = parse(retentionInput, { ...options, days });
        return commitErasure(context, input.dryRun, () => applyRetention(context, input));
      },
    }),

    holds: forOwner(context, {
      /** Until it is released, every erasure that would take the record, or any of the subject's, is refused. */
      async place(target: HoldTarget): Promise<HoldInForce[]> {
        return commit(context, () => placeHold(context, parse(holdInput, target)));
      },
      async release(target: HoldTarget): Promise<HoldInForce[]> {
        return commit(context, () => releaseHold(context, parse(holdInput, target)));
      },
      async list(): Promise<HoldInForce[]> {
        return store.read(() => holdsInForce(context));
      },
    }),

    ...forWholeStore(context, {
      /** Checks the store, and signs an account of every erasure that `l3-verify` can check. It names nobody. */
      async governanceReport(options: ReportOptions = {}): Promise<Report> {
        return governanceReport(context, parse(reportInput, options));
      },

      /** Shows a third party one record, with its key, which cannot be called back. For a forgotten one, its erasure. */
      async prove(id: string): Promise<Disclosure> {
        return prove(context, parse(proveInput, { id }));
      },

      /** Shows the person who asked for an erasure that it was logged, and nothing of anyone else's request. */
      async erasureCertificate(requestId: string): Promise<Certificate> {
        return store.read(() => erasureCertificate(context, parse(certificateInput, { requestId })));
      },

      /** Names every record whose source or lineage differs from its receipt, or whose attestation does not hold. */
      async checkAttribution(): Promise<Attribution> {
        return store.read(() => checkAttribution(context));
      },
    }),
  };
}
