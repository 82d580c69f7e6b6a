// Logs what a recovery could not bring back, so that the recovered store replays as it stands.

import type { Gaps } from "../store/backup/restore.js";
import { STORE_OWNER } from "../store/catalog/catalog.js";
import { rangesOf } from "../store/lost.js";
import type { Writer } from "../store/writer.js";
import { restateLostChanges } from "./recovered-changes.js";

function logErasures(store: Writer, { erasedRecords, erasedParties }: Gaps): void {
  if (erasedRecords.length + erasedParties.size === 0) return;
  const erasure = store.appendSealed({ type: "erasure" }, STORE_OWNER, { selector: "recovery" }).id;
  for (const seq of erasedRecords) store.erase(seq, erasure);
  for (const [party, seqs] of erasedParties) store.eraseParty(party, seqs, erasure);
}

/** A log that came back whole gets no entry, so trying a backup out signs nothing new. */
export function settleRecovery(store: Writer, gaps: Gaps, asNew: boolean): void {
  logErasures(store, gaps);
  const lost = gaps.lost.filter((seq) => !store.catalog.isLost(seq));
  if (!asNew && lost.length === 0) return;
  store.appendEvent("recovery", { lost: rangesOf(lost), as_new: asNew });
  restateLostChanges(store, lost, gaps);
}
