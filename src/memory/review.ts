import * as field from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { type Context, commit } from "../records/context.js";
import type { StoredRecord } from "../records/model.js";
import { isVisible, loadAll } from "../records/read.js";
import { recordToArchive } from "../records/review/archive-request.js";
import { approve, reject } from "../records/review/decisions.js";
import { type MemoryRecord, viewOf } from "../records/view.js";
import { Redactor } from "../records/write/draft.js";
import type { WriteResult } from "../records/write/write.js";
import { forOwner } from "./access.js";
import { idInput } from "./records.js";
import { type ScopeOptions, scopeOf } from "./scope.js";

export const rejectInput = idInput.extend({ reason: field.shortText.optional().describe("Why") });

export interface HeldRecord extends MemoryRecord {
  /** If this is an agent's request to archive a record: that record. */
  archives?: MemoryRecord;
}

function heldView(context: Context, held: StoredRecord): HeldRecord {
  const record = recordToArchive(context.store, held);
  const isShown = record !== undefined && isVisible(context.store, context.caller, record);
  return { ...viewOf(context, held), ...(isShown && { archives: viewOf(context, record) }) };
}

export function reviewGroup(context: Context) {
  const { store } = context;
  return forOwner(context, {
    /** The agents' writes that wait for the owner, oldest first, of every collection. */
    async list(options: ScopeOptions = {}): Promise<HeldRecord[]> {
      const scope = scopeOf(context, options);
      return store.read(() =>
        loadAll(store, store.projections.unadmittedRecords())
          .filter((record) => record.state.status === "held" && isVisible(store, { scope }, record))
          .map((record) => heldView(context, record)),
      );
    },

    /** Admits a held write, under the ordinary rules, or archives the record that an agent asked to. */
    async approve(id: string): Promise<WriteResult> {
      return commit(context, () => approve(context, parse(idInput, { id }).id));
    },

    async reject(id: string, options: { reason?: string } = {}): Promise<MemoryRecord> {
      const reason = new Redactor(context).text(parse(rejectInput, { ...options, id }).reason);
      return commit(context, () => viewOf(context, reject(context, id, reason)));
    },
  });
}
