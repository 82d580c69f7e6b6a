// Logs what a recovery could not bring back, so that the recovered store replays as it stands.

import type { EpochKey } from "../../keys/providers/provider.js";
import { logRequest } from "../records/forget/forget.js";
import type { Gaps } from "../store/backup/restore.js";
import { Epochs, logEpochs } from "../store/keys/epochs.js";
import { rangesOf } from "../store/lost.js";
import type { Writer } from "../store/writer.js";
import { restateLostChanges } from "./recovered-changes.js";

function logErasures(store: Writer, { erasedRecords, erasedParties }: Gaps): void {
  if (erasedRecords.length + erasedParties.size === 0) return;
  const erasure = logRequest(store, { selector: "recovery" });
  for (const seq of erasedRecords) store.erase(seq, erasure);
  for (const [party, seqs] of erasedParties) store.eraseParty(party, seqs, erasure);
}

/** Logs the epoch that a keyring is under, or that it is under none, unless the log says so already. */
export function noteEpoch(store: Writer, epoch: EpochKey | undefined): void {
  const logged = store.despiteDamage(() => Epochs.of(store).inUseAt(store.size));
  if (logged !== epoch?.id) logEpochs(store, { in_use: epoch ? { id: epoch.id, ref: epoch.ref } : null });
}

/** A log that came back whole gets no entry, so trying a backup out signs nothing new. */
export function settleRecovery(store: Writer, gaps: Gaps, asNew: boolean): void {
  logErasures(store, gaps);
  const lost = gaps.lost.filter((seq) => !store.catalog.isLost(seq));
  if (!asNew && lost.length === 0) return;
  store.appendEvent("recovery", { lost: rangesOf(lost), as_new: asNew });
  restateLostChanges(store, lost, gaps);
}
