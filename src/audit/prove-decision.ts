// The writer's half of verify/documents/decision.ts.

import * as z from "zod";
import { parseVerifierKey } from "../../verify/core/note.js";
import { readDecision } from "../../verify/documents/decision.js";
import { DECISION_FORMAT } from "../../verify/documents/decision-format.js";
import type { DecisionProof } from "../../verify/documents/formats.js";
import { isoTime, type Status } from "../ledger/entry.js";
import { isAboutNobodyElse } from "../records/about.js";
import type { Writing } from "../records/context.js";
import { findDecision, replyTo, unknownDecision, whichInput } from "../records/decisions/decision.js";
import { loadAll } from "../records/load.js";
import { signed } from "./documents.js";
import { anchorsCovering, excerptOf } from "./excerpt.js";
import { checked, logDisclosure, proveInput } from "./prove.js";
import { timestampsFor } from "./timestamps.js";

export const decisionProofInput = whichInput.extend({
  withOthers: z.boolean().optional().describe("Disclose other people's records too, and not only their receipts"),
  ...proveInput.omit({ id: true }).shape,
});

/** No subject has this name, so for a decision about nobody, every person's records are another's. */
const NOBODY = "";

export function proveDecision(context: Writing, input: z.output<typeof decisionProofInput>): DecisionProof {
  const { store } = context;
  const { catalog } = store;
  const decision = findDecision(context, input);
  if (!decision) throw unknownDecision();
  const { subject = NOBODY, meta } = decision.body;
  const used = catalog.cited(decision.seq);
  const theirs = loadAll(store, used).filter((record) => input.withOthers || isAboutNobodyElse(store, record, subject));
  const disclosed = [decision, replyTo(store, decision) ?? [], theirs].flat();
  const receipts = [...used, ...used.flatMap((seq) => catalog.tombstoneOf(seq) ?? [])];
  const opened = disclosed.map(({ seq }) => seq).sort((a, b) => a - b);

  const evidence = excerptOf(store, receipts, opened);
  const { proven } = checked(() => readDecision(evidence, parseVerifierKey(store.verifierKey)));
  const asserted = {
    generated_at: isoTime(store.now()),
    statuses_then: used.map((seq) => catalog.statusWithin(seq, meta.size) as Status),
    anchors: anchorsCovering(store)(Math.max(...receipts, ...opened)),
  };
  const proof = signed(store, {
    format: DECISION_FORMAT,
    verifier_key: store.verifierKey,
    proven,
    asserted,
    timestamps: timestampsFor(store, [decision.seq, ...opened.slice(-1)]),
    evidence,
  } as const);
  for (const { id } of disclosed) logDisclosure(context, id, input);
  return proof;
}
