import type { RecallRequest } from "../recall/input.js";
import type { RulesIn } from "../recall/rank.js";
import type { StoredRecord } from "../records/model.js";
import { tryLoad } from "../records/read.js";
import { isSlashed } from "../records/slashed.js";
import { wasUsedWithChangedPremise } from "../sleep/dependencies.js";
import { Gate } from "./gate.js";

/** What the rooms above the records add to every search. */
export const rulesFor =
  (request: RecallRequest): RulesIn =>
  (context) => {
    const { store, settings, caller } = context;
    // An agent can add to the owner's settings, and cannot undo one.
    const gate = new Gate(context, caller.agent === undefined ? request.gate : { ...request.gate, ...settings.gate });
    // Standing is always today's, or asking about the past would lift a slash.
    const today = (record: StoredRecord) =>
      request.knownAt === undefined ? record : (tryLoad(store, record.seq) ?? record);
    const passes = (record: StoredRecord) => gate.passes(today(record));
    return {
      eligible: (record) =>
        !isSlashed(store, record) &&
        (!request.influenceOnly || passes(record)) &&
        !(settings.holdCoUsed && wasUsedWithChangedPremise(store, record)),
      decaysAsFact: passes,
      annotate: (record) => ({ warrant: gate.warrant(today(record)) }),
    };
  };
