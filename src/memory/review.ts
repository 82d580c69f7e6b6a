import { z } from "zod";
import { type Context, commit } from "../records/context.js";
import { Redactor } from "../records/draft.js";
import * as field from "../records/fields.js";
import { listInput } from "../records/list.js";
import { isVisible, loadAll, scopeFilter } from "../records/read.js";
import { approve, reject } from "../records/review.js";
import { type MemoryRecord, viewOf } from "../records/view.js";
import type { WriteResult } from "../records/write.js";
import { forOwner } from "./access.js";
import { idInput } from "./records.js";

export const reviewInput = z.strictObject({ scope: listInput.shape.scope });
export const rejectInput = idInput.extend({ reason: field.shortText.optional().describe("Why") });

export function reviewGroup(context: Context) {
  const { store, caller } = context;
  return forOwner(context, {
    /** The agents' writes that wait for the owner, oldest first, of every collection. */
    async list(options: z.input<typeof reviewInput> = {}): Promise<MemoryRecord[]> {
      const scope = scopeFilter(caller, field.parse(reviewInput, options).scope);
      return store.read(() =>
        loadAll(store, store.projections.unadmittedRecords())
          .filter((record) => record.state.status === "held" && isVisible({ scope }, record))
          .map((record) => viewOf(context, record)),
      );
    },

    /** Admits a held write, under the ordinary rules. */
    async approve(id: string): Promise<WriteResult> {
      return commit(context, () => approve(context, field.parse(idInput, { id }).id));
    },

    async reject(id: string, options: { reason?: string } = {}): Promise<MemoryRecord> {
      const reason = new Redactor(context).text(field.parse(rejectInput, { ...options, id }).reason);
      return commit(context, () => viewOf(context, reject(context, id, reason)));
    },
  });
}
