// Trust comes from the door: which of an agent's writes wait for the owner, and which are refused.
import { MemsealError } from "../../keys/error.js";
import { readsLikeInstruction } from "../guard/instructions.js";
import { makesPersonalClaim } from "../guard/personal.js";
import { readingsOf } from "../guard/readings.js";
import type { Context } from "./context.js";
import { guessKind, isPersonalKind } from "./kinds.js";
import { descendantsOf } from "./lineage.js";
import { lookup } from "./lookups.js";
import type { HoldReason, RecordContent, StoredRecord } from "./model.js";
import type { Placement } from "./placement.js";
import { loadAll } from "./read.js";

/** An identity or a preference, whatever kind it claims and however it is spelt. */
export function isPersonal({ kind, text }: RecordContent): boolean {
  const readsSo = (reading: string) => isPersonalKind(guessKind(reading)) || makesPersonalClaim(reading);
  return isPersonalKind(kind) || readsSo(text) || [...readingsOf(text)].some(readsSo);
}

const isProtected = ({ body }: StoredRecord) => body.agent === undefined || isPersonal(body);

/** An agent's memory is its scope if it is bound to one. Otherwise it could open a new scope for each claim. */
function isMemoryEmpty({ caller, index, store }: Context): boolean {
  if (caller.scope !== undefined) return index.lookup(lookup.scope(caller.scope)).length === 0;
  const [first] = store.projections.records();
  return first === undefined;
}

function displacesProtected({ store }: Context, { replaces, state, versions, outdated }: Placement): boolean {
  if (replaces && isProtected(replaces)) return true;
  // A value slipped into history is what a revert brings back, and what the echo guard turns away.
  if (state.policy === "keyed_backfill") return versions.some(isProtected);
  const roots = outdated.map(({ seq }) => seq);
  return loadAll(store, descendantsOf(store, roots)).some(
    // What memseal made of a record is meant to fall with it.
    (derived) => derived.state.status === "active" && derived.body.made_by === undefined && isProtected(derived),
  );
}

/** `raw` is every string of the write before redaction, which could otherwise hide an encoded instruction. */
export function holdReasons(context: Context, content: RecordContent, raw: string, placement: Placement): HoldReason[] {
  if (context.caller.agent === undefined) return [];
  const reasons: Record<HoldReason, boolean> = {
    strict: context.settings.strict === true,
    external: content.origin === "external",
    instruction: readsLikeInstruction(raw),
    identity_or_preference: isPersonal(content) && !isMemoryEmpty(context),
    replaces_protected: displacesProtected(context, placement),
  };
  return (Object.keys(reasons) as HoldReason[]).filter((reason) => reasons[reason]);
}

/** A change to a record cannot wait in the queue as a new record can, so one that would be held is refused. */
export function refuseUnreviewedChange({ caller, settings }: Context, reason = ""): void {
  if (caller.agent === undefined) return;
  if (settings.strict) throw new MemsealError("owner_only", "In strict mode only the owner can change a record.");
  if (readsLikeInstruction(reason)) {
    throw new MemsealError("reads_like_instruction", "That reason reads like an instruction. Say only what is wrong.");
  }
}
