// Trust comes from the door: which of an agent's writes wait for the owner.
import { readsLikeInstruction } from "../guard/instructions.js";
import type { Context } from "./context.js";
import { guessKind, isPersonalKind } from "./kinds.js";
import { lookup } from "./lookups.js";
import type { HoldReason, RecordContent, StoredRecord } from "./model.js";
import type { Placement } from "./placement.js";

const isProtected = ({ body }: StoredRecord) => body.agent === undefined || isPersonalKind(body.kind);

/** `raw` is every string of the write before redaction, which could otherwise hide an encoded instruction. */
export function holdReasons(context: Context, content: RecordContent, raw: string, placement: Placement): HoldReason[] {
  if (context.caller.agent === undefined) return [];
  const isPersonal = isPersonalKind(content.kind) || isPersonalKind(guessKind(content.text));
  const reasons: Record<HoldReason, boolean> = {
    strict: context.settings.strict === true,
    external: content.origin === "external",
    instruction: readsLikeInstruction(raw),
    identity_or_preference: isPersonal && context.index.lookup(lookup.scope(content.scope)).length > 0,
    replaces_protected: placement.replaces !== undefined && isProtected(placement.replaces),
  };
  return (Object.keys(reasons) as HoldReason[]).filter((reason) => reasons[reason]);
}
