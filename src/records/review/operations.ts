import { operation } from "../../operations/declare.js";
import { scopeFilter } from "../caller.js";
import type { Reading } from "../context.js";
import { idInput, reasonField, scopeInput } from "../inputs.js";
import { type MemoryRecord, viewOf } from "../view.js";
import type { VisibleRecord } from "../visible.js";
import { isVisible, loadVisible } from "../visible.js";
import { Redactor } from "../write/draft.js";
import { recordToArchive } from "./archive-request.js";
import { approve, reject } from "./decisions.js";

export interface HeldRecord extends MemoryRecord {
  /** If this is an agent's request to archive a record: that record. */
  archives?: MemoryRecord;
}

function heldView(context: Reading, held: VisibleRecord): HeldRecord {
  const record = recordToArchive(context.store, held);
  const isShown = record !== undefined && isVisible(context.store, context.caller, record);
  return { ...viewOf(context, held), ...(isShown && { archives: viewOf(context, record) }) };
}

export const reviewOperations = {
  /** The agents' writes that wait for the owner, oldest first, of every collection. */
  list: operation({
    name: "review",
    summary: "List the agents' writes that wait for approval",
    access: "owner",
    input: scopeInput,
    read(context, input) {
      const { store, caller } = context;
      const scope = scopeFilter(caller, input.scope);
      return loadVisible({ ...context, caller: { ...caller, scope } }, store.projections.unadmittedRecords())
        .filter(({ state }) => state.status === "held")
        .map((record) => heldView(context, record));
    },
  }),

  /** Admits a held write, under the ordinary rules, or archives the record that an agent asked to. */
  approve: operation({
    summary: "Admit a held write, or grant a request to archive",
    access: "owner",
    input: idInput,
    parameters: (id: string) => ({ id }),
    write: (context, { id }) => approve(context, id),
  }),

  reject: operation({
    summary: "Turn a held write down",
    access: "owner",
    input: idInput.extend({ reason: reasonField }),
    parameters: (id: string, options: { reason?: string } = {}) => ({ ...options, id }),
    write: (context, { id, reason }) => viewOf(context, reject(context, id, new Redactor(context).text(reason))),
  }),
};
