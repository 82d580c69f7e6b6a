import { MemsealError } from "../../base/error.js";
import { isoTime } from "../ledger/entry.js";
import { changeRecord } from "./change.js";
import type { Reading, Writing } from "./context.js";
import { isPersonal } from "./kinds.js";
import type { RecordState, StoredRecord } from "./model.js";
import { RESTORED_CONFIDENCE, rounded, STARTING_CONFIDENCE, statusAt } from "./model.js";
import { anyProtected, isOwners } from "./review/protection.js";
import { refuseUnreviewedChange } from "./review/rules.js";
import type { VisibleRecord } from "./visible.js";

const CONFIRM_STEP = 0.05;
export const REFUTE_STEP = 0.3;

function requireStatus({ store }: Reading, record: StoredRecord, wanted: "active" | "archived"): void {
  const status = statusAt(record, store.now());
  if (status !== wanted) throw new MemsealError(`not_${wanted}`, `Record ${record.id} is ${status}, not ${wanted}.`);
}

/** The owner who speaks up for an agent's record makes it their own. */
const vouchFor = (record: StoredRecord): Partial<RecordState> => ({
  before_agents: undefined,
  ...(record.body.agent !== undefined && { vouched: true }),
});

/** Keeps how the owner left a record of theirs, through an agent's change to it. */
function keepOwnersView(record: StoredRecord): Partial<RecordState> {
  const { confidence, confirmed_at, before_agents = { confidence, confirmed_at } } = record.state;
  return isOwners(record) ? { before_agents } : {};
}

export function confirm<Given extends StoredRecord>(context: Writing, record: Given): Given {
  requireStatus(context, record, "active");
  refuseUnreviewedChange(context);
  const { store, caller } = context;
  const { confidence } = record.state;
  const ceiling = caller.agent === undefined ? 1 : Math.max(confidence, STARTING_CONFIDENCE[record.body.origin]);
  return changeRecord(store, record, "confirm", {
    confidence: Math.min(ceiling, rounded(confidence + CONFIRM_STEP)),
    confirmed_at: isoTime(store.now()),
    ...(caller.agent === undefined ? vouchFor(record) : keepOwnersView(record)),
  });
}

/** Undefined, with nothing changed, if it would archive what only the owner may. */
export function refute(context: Writing, record: VisibleRecord, amount: number, reason?: string) {
  const { store, caller } = context;
  requireStatus(context, record, "active");
  refuseUnreviewedChange(context, reason);
  const confidence = Math.max(0, rounded(record.state.confidence - amount));
  if (confidence === 0 && caller.agent !== undefined) {
    if (isPersonal(record.body)) {
      throw new MemsealError("owner_only", "Only the owner can archive an identity or a preference.");
    }
    if (anyProtected(store, [record])) return undefined;
  }
  const status = confidence === 0 ? "archived" : record.state.status;
  const detail = reason === undefined ? undefined : { reason };
  const ownersView = caller.agent === undefined ? { before_agents: undefined } : keepOwnersView(record);
  return changeRecord(store, record, "refute", { confidence, status, ...ownersView }, { detail });
}

/** The status that a record takes when it leaves the archive or review: it may have been overtaken meanwhile. */
function statusOnReturn(state: Partial<RecordState>): RecordState["status"] {
  if (state.invalidated_by) return "invalidated";
  return state.superseded_by ? "superseded" : "active";
}

export function restore(context: Writing, record: VisibleRecord): VisibleRecord {
  requireStatus(context, record, "archived");
  const patch = { status: statusOnReturn(record.state), confidence: RESTORED_CONFIDENCE, ...vouchFor(record) };
  return changeRecord(context.store, record, "restore", patch);
}
