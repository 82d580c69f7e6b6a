// Logs what a recovery could not bring back, so that the recovered store replays as it stands.
import { randomId } from "../../keys/random.js";
import { MAX_LINKS } from "../ledger/entry.js";
import type { Gaps } from "../store/backup/restore.js";
import { STORE_OWNER } from "../store/bodies.js";
import { rebuildProjections } from "../store/check/replay.js";
import { rangesOf } from "../store/lost.js";
import type { Store } from "../store/store.js";
import { restateLostChanges } from "./recovered-changes.js";

function logErasures(store: Store, { erasedRecords, erasedParties }: Gaps): void {
  if (erasedRecords.length + erasedParties.size === 0) return;
  const erasure = store.appendSealed({ type: "erasure" }, STORE_OWNER, { selector: "recovery" }).id;
  for (const seq of erasedRecords) store.erase(seq, erasure);
  // These parties never opened here, so the projections that `store.erase` reads do not know them.
  for (const [party, seqs] of erasedParties) {
    for (let start = 0; start < seqs.length; start += MAX_LINKS) {
      const entries = seqs.slice(start, start + MAX_LINKS).map((seq) => store.log.row(seq).id);
      store.projections.apply(
        store.log.append({ type: "tombstone", id: randomId(), erasure, party, entries }, store.now()),
      );
    }
  }
}

/** Call inside a write. A log that came back whole gets no entry, so trying a backup out signs nothing new. */
export function settleRecovery(store: Store, gaps: Gaps, asNew: boolean): void {
  rebuildProjections(store);
  // What the log calls lost stays lost, even if these sources happen to hold it.
  for (const seq of store.projections.lostEntries()) store.bodies.destroy(seq);
  logErasures(store, gaps);
  const lost = gaps.lost.filter((seq) => !store.projections.isLost(seq));
  if (!asNew && lost.length === 0) return;
  store.appendEvent("recovery", { lost: rangesOf(lost), as_new: asNew });
  restateLostChanges(store, lost, gaps);
}
