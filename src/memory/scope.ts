import * as z from "zod";
import { parse } from "../../base/parse.js";
import type { Context } from "../records/context.js";
import { listInput } from "../records/list.js";
import { scopeFilter } from "../records/read.js";

export const scopeInput = z.strictObject({ scope: listInput.shape.scope });
export type ScopeOptions = z.input<typeof scopeInput>;

/** The scope that the options name, or else the one that the caller is bound to. Undefined stands for every scope. */
export const scopeOf = ({ caller }: Context, options: ScopeOptions) =>
  scopeFilter(caller, parse(scopeInput, options).scope);
