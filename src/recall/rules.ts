import type { Reading } from "../records/context.js";
import { load } from "../records/load.js";
import type { StoredRecord } from "../records/model.js";
import { unlessDamaged } from "../records/salvage.js";
import { isSlashed } from "../records/slashed.js";
import { wasUsedWithChangedPremise } from "../trust/co-use.js";
import { Gate } from "../trust/gate.js";
import type { RecallRequest } from "./input.js";

/** What trust adds to a search, for one transaction. */
export function rulesFor(context: Reading, request: RecallRequest) {
  const { store, settings, caller } = context;
  // An agent can add to the owner's settings, and cannot undo one.
  const gate = new Gate(context, caller.agent === undefined ? request.gate : { ...request.gate, ...settings.gate });
  // Standing is always today's, or asking about the past would lift a slash.
  const today = (record: StoredRecord) =>
    request.knownAt === undefined ? record : (load(store, record.seq) ?? record);
  const passes = (record: StoredRecord) => gate.passes(today(record));
  // `isVisible` has kept what is slashed from an agent already.
  const isUnderSlash = (record: StoredRecord) => caller.agent === undefined && isSlashed(store, record);
  const mayBeStale = (record: StoredRecord) => unlessDamaged(() => wasUsedWithChangedPremise(store, record)) ?? true;
  return {
    eligible: (record: StoredRecord) =>
      !isUnderSlash(record) &&
      (!request.influenceOnly || passes(record)) &&
      !(settings.holdCoUsed && mayBeStale(record)),
    decaysAsFact: passes,
    warrant: (record: StoredRecord) => gate.warrant(today(record)),
  };
}

export type RecallRules = ReturnType<typeof rulesFor>;
