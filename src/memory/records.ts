import * as z from "zod";
import { badInput } from "../../base/error.js";
import * as field from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { confirm, REFUTE_STEP, refute, restore } from "../records/confidence.js";
import { type Context, commit } from "../records/context.js";
import { type ListOptions, listInput, listRecords, type Page } from "../records/list.js";
import { isoTime, type StoredRecord } from "../records/model.js";
import { findRecord, requireRecord } from "../records/read.js";
import { requestArchiving, requestsToArchive } from "../records/review/archive-request.js";
import { reject } from "../records/review/decisions.js";
import { type Stats, statsOf } from "../records/stats.js";
import { type MemoryRecord, viewOf } from "../records/view.js";
import { type Draft, draftWithHooks, type NewRecord, Redactor, rememberInput } from "../records/write/draft.js";
import { type WriteResult, writeRecord } from "../records/write/write.js";
import { forOwner } from "./access.js";
import { type ScopeOptions, scopeOf } from "./scope.js";

export const MAX_BATCH = 10_000;

export type RememberOptions = Omit<NewRecord, "text">;

export const idInput = z.strictObject({ id: field.anyId.describe("The record's id") });
export const refuteInput = idInput.extend({
  amount: field.share.gt(0).optional().describe(`How much confidence to take (default: ${REFUTE_STEP})`),
  reason: field.shortText.optional().describe("Why"),
});

export interface Refuted extends MemoryRecord {
  /** An agent would have archived a protected record. It is unchanged, and `request` waits for review. */
  outcome?: "held";
  request?: string;
}

export function recordMethods(context: Context) {
  const { store } = context;
  const change = (id: string, decide: (record: StoredRecord) => StoredRecord) =>
    commit(context, () => viewOf(context, decide(requireRecord(context, parse(field.anyId, id, "id")))));

  return {
    /** Seals a text under a fresh key and logs it. It is durable once this resolves. */
    async remember(text: string, options: RememberOptions = {}): Promise<WriteResult> {
      const draft = await draftWithHooks(context, parse(rememberInput, { ...options, text }));
      return commit(context, () => writeRecord(context, draft));
    },

    /** Writes up to 10,000 records in order: all of them, or none. */
    async rememberMany(records: NewRecord[]): Promise<WriteResult[]> {
      if (!Array.isArray(records) || records.length > MAX_BATCH) {
        throw badInput(`rememberMany takes an array of at most ${MAX_BATCH} records.`);
      }
      const inputs = Array.from(records, (record, position) => parse(rememberInput, record, `Record ${position + 1}`));
      const drafts: Draft[] = [];
      for (const input of inputs) drafts.push(await draftWithHooks(context, input));
      return commit(context, () => drafts.map((draft) => writeRecord(context, draft)));
    },

    /** Undefined if the id is unknown or forgotten. */
    async get(id: string): Promise<MemoryRecord | undefined> {
      return store.read(() => {
        const record = findRecord(context, parse(z.string(), id, "id"));
        // An agent could plant records, and read off which of them others have asked for.
        const seen = context.caller.agent === undefined ? context.lastSeen.get(id) : undefined;
        return record && { ...viewOf(context, record), ...(seen !== undefined && { lastSeenAt: isoTime(seen) }) };
      });
    },

    /** A page of records in log order. A filter that is left out matches everything. */
    async list(options: ListOptions = {}): Promise<Page> {
      return store.read(() => listRecords(context, parse(listInput, options), true));
    },

    async stats(options: ScopeOptions = {}): Promise<Stats> {
      return store.read(() => statsOf(context, scopeOf(context, options)));
    },

    /** Raises a record's confidence, and starts its decay afresh. */
    async confirm(id: string): Promise<MemoryRecord> {
      return change(id, (record) => confirm(context, record));
    },

    /** Lowers a record's confidence. At 0 it is archived. */
    async refute(id: string, options: Omit<z.input<typeof refuteInput>, "id"> = {}): Promise<Refuted> {
      const { amount = REFUTE_STEP, reason: given } = parse(refuteInput, { ...options, id });
      const reason = new Redactor(context).text(given);
      return commit(context, () => {
        const record = requireRecord(context, id);
        const refuted = refute(context, record, amount, reason);
        if (refuted) return viewOf(context, refuted);
        return { ...viewOf(context, record), outcome: "held", request: requestArchiving(context, record, reason) };
      });
    },

    ...forOwner(context, {
      /** Brings an archived record back, at a confidence of 0.5. It turns down any agent's request to archive it. */
      async restore(id: string): Promise<MemoryRecord> {
        return change(id, (record) => {
          const requests = requestsToArchive(store, record);
          for (const request of requests) reject(context, request.id);
          return requests.length > 0 && record.state.status !== "archived" ? record : restore(context, record);
        });
      },
    }),
  };
}
