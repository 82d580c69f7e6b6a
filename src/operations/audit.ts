import * as z from "zod";
import { certificateInput, proveInput } from "../audit/prove.js";
import { provenanceInput } from "../audit/provenance.js";
import { reportInput } from "../audit/report.js";
import { holdInput } from "../records/forget/legal-hold.js";
import { retentionInput } from "../records/forget/retention.js";
import { operation } from "./operation.js";

const ANCESTORS_LISTED = 100;

export const provenance = operation({
  name: "provenance",
  summary: "Show where a record came from: its source, attestation, ancestors, versions and receipt",
  roles: ["agent"],
  effect: "read",
  input: provenanceInput,
  run: (memory, { id, limit = ANCESTORS_LISTED }) => memory.provenance(id, { limit }),
});

export const checkAttribution = operation({
  name: "check_attribution",
  summary: "Name every record whose source or lineage differs from its receipt",
  roles: ["auditor"],
  effect: "read",
  input: z.strictObject({}),
  run: (memory) => memory.checkAttribution(),
});

export const governanceReport = operation({
  name: "governance_report",
  summary: "Give a signed account of every erasure, which a stranger can check",
  roles: ["auditor"],
  effect: "read",
  input: reportInput,
  run: (memory, input) => memory.governanceReport(input),
});

export const prove = operation({
  name: "prove",
  summary: "Disclose one record with its key and proof, or prove that it was erased",
  roles: [],
  effect: "write",
  input: proveInput,
  run: (memory, { id }) => memory.prove(id),
});

export const erasureCertificate = operation({
  name: "erasure_certificate",
  summary: "Prove one erasure request to the person who made it",
  roles: ["auditor"],
  effect: "read",
  input: certificateInput,
  run: (memory, { requestId }) => memory.erasureCertificate(requestId),
});

export const applyRetention = operation({
  name: "apply_retention",
  summary: "Forget old superseded versions, events and episodes",
  roles: [],
  effect: "destructive",
  input: retentionInput,
  run: (memory, { days, ...options }) => memory.applyRetention(days, options),
});

export const placeHold = operation({
  name: "place_hold",
  summary: "Keep a record or a subject from being erased",
  roles: [],
  effect: "write",
  input: holdInput,
  run: (memory, input) => memory.holds.place(input),
});

export const releaseHold = operation({
  name: "release_hold",
  summary: "Release a legal hold",
  roles: [],
  effect: "write",
  input: holdInput,
  run: (memory, input) => memory.holds.release(input),
});

export const listHolds = operation({
  name: "list_holds",
  summary: "List the legal holds in force",
  roles: [],
  effect: "read",
  input: z.strictObject({}),
  run: (memory) => memory.holds.list(),
});
