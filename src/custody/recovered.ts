// Logs what a recovery could not bring back, so that the recovered store replays as it stands.

import type { EpochKey } from "../../keys/providers/provider.js";
import { companionsOf } from "../records/forget/companions.js";
import { logRequest } from "../records/forget/erase.js";
import { heldAmong } from "../records/forget/legal-hold.js";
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

/**
 * The sources may end between a record's tombstone and its companion's. And no subject's erasure reaches a record that is
 * lost, so a reply that may quote one goes now, unless a hold keeps it.
 */
function eraseStrayReplies(store: Writer): void {
  const { catalog } = store;
  const restsOn = (status: string) => (reply: number) =>
    catalog
      .cited(reply)
      .some((decision) => [decision, ...catalog.cited(decision)].some((seq) => catalog.status(seq) === status));
  const replies = [...catalog.hiddenRecords()].filter((seq) => catalog.hiddenKind(seq) === "reply");
  const onLost = replies.filter(restsOn("lost"));
  const held = new Set(heldAmong(store, onLost));
  const strays = new Set([...replies.filter(restsOn("forgotten")), ...onLost.filter((seq) => !held.has(seq))]);
  if (strays.size === 0) return;
  const erasure = logRequest(store, { selector: "recovery" });
  for (const seq of [...strays, ...companionsOf(store, strays)]) store.erase(seq, erasure);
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
  if (asNew || lost.length > 0) {
    store.appendEvent("recovery", { lost: rangesOf(lost), as_new: asNew });
    restateLostChanges(store, lost, gaps);
  }
  eraseStrayReplies(store);
}
