import * as z from "zod";
import { parse } from "../../base/parse.js";
import { doorsOnly, FOR_AGENTS, libraryOnly, operation } from "../operations/declare.js";
import { type Context, read } from "../records/context.js";
import { checkAttribution } from "./attribution.js";
import { type Certificate, type DecisionProof, type Disclosure, type Report, whole } from "./documents.js";
import { type EventPage, eventsInput, listEvents, withNote } from "./events.js";
import { certificateInput, erasureCertificate, prove, proveInput } from "./prove.js";
import { decisionProofInput, proveDecision } from "./prove-decision.js";
import { provenance, provenanceInput } from "./provenance.js";
import { repairStore } from "./repair-store.js";
import { governanceReport, reportInput } from "./report.js";
import { proveSample, sampleInput } from "./sample.js";
import { verifyWithThreads } from "./verify-store.js";

export type ReportOptions = z.input<typeof reportInput>;
export type ProveOptions = Omit<z.input<typeof proveInput>, "id">;
export type SampleOptions = Omit<z.input<typeof sampleInput>, "sample">;
export type DecisionProofOptions = Omit<z.input<typeof decisionProofInput>, "id">;
export type EventsOptions = z.input<typeof eventsInput>;

const FOR_AUDITORS: typeof FOR_AGENTS = { access: "whole store", roles: ["auditor"] };
const ANCESTORS_LISTED_AT_A_DOOR = 100;

const verifyInput = z.strictObject({
  since: z.string().max(65_536).optional().describe("An earlier checkpoint, which the log must extend"),
});

const reportOf = (context: Context, input: z.output<typeof reportInput>) =>
  read(context, (reading) => governanceReport(reading, input), "anything");

/** As the operations below, with the evidence left spooled, for a command that writes it out in pieces. */
export const spooledReport = doorsOnly({
  summary: "Give a signed account of every erasure, which a stranger can check",
  ...FOR_AUDITORS,
  input: reportInput,
  effect: "read",
  run: reportOf,
});

export const spooledCertificate = doorsOnly({
  summary: "Prove what came of one request to the person who made it",
  ...FOR_AUDITORS,
  input: certificateInput,
  read: erasureCertificate,
});

export const auditOperations = {
  identity: doorsOnly({
    summary: "Print the verifier key",
    access: "anyone",
    roles: ["agent", "auditor"],
    effect: "read",
    run: ({ store }) => store.verifierKey,
  }),

  /** The signed checkpoint of the whole log. Kept elsewhere, it lets `verify({ since })` catch a rollback. */
  checkpoint: operation({
    summary: "Print the signed checkpoint",
    ...FOR_AUDITORS,
    read: ({ store }) => store.log.checkpoint(),
  }),

  /** Replays the log, and compares every body, projection and index segment with it. */
  verify: operation({
    summary: "Replay the log, and compare the whole store with it",
    ...FOR_AUDITORS,
    effect: "read",
    input: verifyInput,
    run: (context, { since }) => verifyWithThreads(context, since),
  }),

  /** Builds the tables and the index again from the log. It changes nothing unless the store then verifies. */
  repair: libraryOnly("whole store", async (context) => repairStore(context)),

  /** Where a record came from: its source, attestation, ancestors, versions, receipt and anchors. */
  provenance: operation({
    summary: "Show where a record came from: its source, attestation, ancestors, versions and receipt",
    ...FOR_AGENTS,
    input: provenanceInput,
    tool: {
      set: "default",
      description: "Show where a record came from: its source, ancestors, versions and receipt.",
    },
    read: (context, { id, limit = ANCESTORS_LISTED_AT_A_DOOR }) => provenance(context, { id, limit }),
    method: async (context, id: string, options: { limit?: number } = {}) =>
      read(context, (reading) => provenance(reading, parse(provenanceInput, { ...options, id }))),
  }),

  /** Checks the store, and signs an account of every erasure that `l3-verify` can check. It names nobody. */
  governanceReport: operation({
    summary: spooledReport.summary,
    ...FOR_AUDITORS,
    input: reportInput,
    parameters: (options: ReportOptions = {}) => options,
    effect: "read",
    run: (context, input): Report => whole(reportOf(context, input)),
  }),

  /** Shows a third party one record, with its key, which cannot be called back. For a forgotten one, its erasure. */
  prove: operation({
    summary: "Disclose one record with its key and proof, or prove that it was erased",
    access: "whole store",
    input: proveInput,
    parameters: (id: string, options: ProveOptions = {}) => ({ ...options, id }),
    write: (context, input): Disclosure => whole(prove(context, input)),
  }),

  /** Discloses the records that an auditor's seed draws from the whole log, of every scope and status. */
  proveSample: operation({
    summary: "Disclose the records that an auditor's seed draws",
    access: "whole store",
    input: sampleInput,
    parameters: (sample: number, options: SampleOptions = {}) => ({ ...options, sample }),
    write: proveSample,
  }),

  /** Shows a third party a decision, its reply and its subject's records, with keys that cannot be called back. */
  proveDecision: operation({
    summary: "Disclose a decision, with proof that each record that it used came before it",
    access: "whole store",
    input: decisionProofInput,
    parameters: (id: string, options: DecisionProofOptions = {}) => ({ ...options, id }),
    write: (context, input): DecisionProof => whole(proveDecision(context, input)),
  }),

  /** Rotations, splits, backups, recoveries, disclosures and the like, newest first. */
  events: operation({
    summary: "List the store's own events: rotations, splits, backups, recoveries, disclosures",
    ...FOR_AUDITORS,
    input: eventsInput,
    // An auditor is told no name, so a door gives only the id of a disclosure's note.
    read: ({ store }, input) => listEvents(store, input),
    method: async (context, options: EventsOptions = {}): Promise<EventPage> =>
      read(context, ({ store }) => {
        const page = listEvents(store, parse(eventsInput, options));
        return { ...page, events: page.events.map((event) => withNote(store, event)) };
      }),
  }),

  /** Shows the person who made a request what came of it, and nothing of anyone else's request. */
  erasureCertificate: operation({
    summary: spooledCertificate.summary,
    ...FOR_AUDITORS,
    input: certificateInput,
    parameters: (requestId: string, options: { scope?: string } = {}) => ({ ...options, requestId }),
    read: (context, input): Certificate => whole(erasureCertificate(context, input)),
  }),

  /** Names every record whose source or lineage differs from its receipt, or whose attestation does not hold. */
  checkAttribution: operation({
    summary: "Name every record whose source or lineage differs from its receipt",
    ...FOR_AUDITORS,
    effect: "read",
    run: (context) => read(context, checkAttribution, "anything"),
  }),
};
