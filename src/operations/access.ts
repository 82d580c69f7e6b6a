import { MemsealError } from "../../base/error.js";
import type { Caller } from "../records/context.js";

/**
 * Who may call an operation, in the library and through every door.
 * - `anyone`: agents too, so it must show only what its caller may see.
 * - `eraser`: the owner and, outside strict mode, an agent that may forget.
 * - `owner`: no agent. The owner may still be bound to a scope.
 * - `whole store`: an owner who is bound to no scope. It is for what concerns every scope: keys, anchors, reports.
 */
export type Access = "anyone" | "eraser" | "owner" | "whole store";

export function requireAccess(access: Access, method: string, caller: Readonly<Caller>, isStrict = false): void {
  if (access === "anyone") return;
  if (access === "eraser" && caller.mayForget && !isStrict) return;
  if (caller.agent !== undefined) throw new MemsealError("owner_only", `Only the owner can call ${method}.`);
  if (access === "whole store" && caller.scope !== undefined) {
    throw new MemsealError("scope_forbidden", `Only the owner of the whole store can call ${method}.`);
  }
}
