import type * as z from "zod";
import { parse } from "../../base/parse.js";
import type { Context } from "../records/context.js";
import {
  commitErasure,
  type ForgetResult,
  forgetInput,
  forgetRecords,
  forgetSubject,
  forgetSubjectInput,
  forgetWhere,
  forgetWhereInput,
} from "../records/forget/forget.js";
import { lookAlikesOf, mentionsOf } from "../records/forget/leftovers.js";
import { allowIf, forOwner } from "./access.js";

export { requireChoices } from "../records/forget/choices.js";

export type ForgetOptions = Omit<z.input<typeof forgetInput>, "ids">;
export type ForgetFilter = Pick<z.input<typeof forgetWhereInput>, "where" | "scope">;
export type ForgetSubjectOptions = Omit<z.input<typeof forgetSubjectInput>, "subject">;

export function forgettingMethods(context: Context) {
  const { agent, mayForget = false } = context.caller;
  return {
    ...allowIf(agent === undefined || (mayForget && !context.settings.strict), "owner_only", "the owner", {
      /** Destroys the keys of records, with their versions and exact copies and all that memseal made of them. */
      async forget(which: string | string[] | ForgetFilter, options: ForgetOptions = {}): Promise<ForgetResult> {
        if (typeof which === "object" && !Array.isArray(which)) {
          const filter = parse(forgetWhereInput, { ...options, ...which });
          return commitErasure(context, filter.dryRun, () => forgetWhere(context, filter));
        }
        const input = parse(forgetInput, { ...options, ids: [which].flat() });
        return commitErasure(context, input.dryRun, () => forgetRecords(context, input));
      },
    }),
    ...forOwner(context, {
      /** Destroys the keys of all that is about or by a subject, of all that derives from that, and of the name. */
      async forgetSubject(subject: string, options: ForgetSubjectOptions = {}): Promise<ForgetResult> {
        const input = parse(forgetSubjectInput, { ...options, subject });
        // Both searches run outside the write lock, which would keep every other process waiting for the whole read.
        const lookAlikes = context.store.read(() => lookAlikesOf(context, input.subject, input.scope));
        const erasure = await commitErasure(context, input.dryRun, () => forgetSubject(context, input));
        const result = { ...erasure, ...(lookAlikes.length > 0 && { lookAlikes }) };
        if (!input.dryRun || input.skipMentions) return result;
        return { ...result, ...context.store.read(() => mentionsOf(context, input, new Set(result.erased))) };
      },
    }),
  };
}
