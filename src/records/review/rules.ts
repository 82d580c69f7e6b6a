// Trust comes from the door: which of an agent's writes wait for the owner, and which are refused.

import { MemsealError } from "../../../base/error.js";
import { readsLikeInstruction } from "../../guard/instruction-patterns.js";
import type { Calling, Reading } from "../context.js";
import { isPersonal } from "../kinds.js";
import { load } from "../load.js";
import { lookup, named } from "../lookups.js";
import { HANDOFFS, type HoldReason, type RecordContent } from "../model.js";
import { isSlashed } from "../slashed.js";
import type { Placement } from "../write/placement.js";
import { anyProtected } from "./protection.js";

/** An agent's memory is its scope if it is bound to one. Otherwise it could open a new scope for each claim. */
function isMemoryEmpty({ caller, index, store }: Reading): boolean {
  const { scope } = caller;
  if (scope !== undefined)
    return !index.lookup(store, lookup.scope(scope)).some((seq) => load(store, seq)?.body.scope === scope);
  const [first] = store.catalog.records();
  return first === undefined;
}

/** Only the owner's own words count here, or one approval would put each later step of the task under review. */
function followsOwnersHandoff({ store, index }: Reading, { collection, scope, session }: RecordContent): boolean {
  if (collection !== HANDOFFS || session === undefined) return false;
  for (const seq of index.lookup(store, named({ scope, collection, session })).toReversed()) {
    const earlier = store.catalog.status(seq) === "active" ? load(store, seq) : undefined;
    if (earlier?.body.scope !== scope || earlier.body.collection !== collection) continue;
    // A record with a policy is a correction or a version of a key, which `resume` never gives.
    if (earlier.body.session !== session || earlier.state.policy !== undefined) continue;
    if (earlier.body.agent === undefined) return true;
    if (!earlier.body.private && !isSlashed(store, earlier)) return false;
  }
  return false;
}

/** `raw` is every string of the write before redaction, which could otherwise hide an encoded instruction. */
export function holdReasons(context: Reading, content: RecordContent, raw: string, placement: Placement): HoldReason[] {
  if (context.caller.agent === undefined) return [];
  // Any version counts: a value slipped into history is what a revert brings back, and what the echo guard turns away.
  const { meets, corrected } = placement;
  const meetsProtected =
    (corrected && anyProtected(context.store, [corrected])) ||
    meets?.anyProtected() ||
    followsOwnersHandoff(context, content);
  const reasons: Partial<Record<HoldReason, boolean>> = {
    strict: context.settings.strict === true,
    external: content.origin === "external",
    instruction: readsLikeInstruction(raw),
    identity_or_preference: isPersonal(content) && !isMemoryEmpty(context),
    replaces_protected: meetsProtected,
    // By the time that it takes effect, the owner may have written or built on what it ends.
    dated_ahead: !meetsProtected && placement.takesOverLater === true,
  };
  return (Object.keys(reasons) as HoldReason[]).filter((reason) => reasons[reason]);
}

/** A change to a record cannot wait in the queue as a new record can, so one that would be held is refused. */
export function refuseUnreviewedChange({ caller, settings }: Calling, reason = ""): void {
  if (caller.agent === undefined) return;
  if (settings.strict) throw new MemsealError("owner_only", "In strict mode only the owner can change a record.");
  if (readsLikeInstruction(reason)) {
    throw new MemsealError("reads_like_instruction", "That reason reads like an instruction. Say only what is wrong.");
  }
}
