import * as z from "zod";
import { badInput, MemsealError } from "../../base/error.js";
import { share } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { isoTime } from "../ledger/entry.js";
import { FOR_AGENTS, operation } from "../operations/declare.js";
import { scopeFilter } from "./caller.js";
import { confirm, REFUTE_STEP, refute, restore } from "./confidence.js";
import { type Context, commit, commitInGroup, type Reading, read } from "./context.js";
import { idInput, type ListOptions, listInput, listRecords, reasonField, scopeInput, statsOf } from "./list.js";
import { requestArchiving, requestsToArchive } from "./review/archive-request.js";
import { reject } from "./review/operations.js";
import { type MemoryRecord, viewOf } from "./view.js";
import { findRecord, requireRecord, unknownRecord } from "./visible.js";
import { type Draft, draftWithHooks, type NewRecord, Redactor, rememberInput } from "./write/draft.js";
import { type WriteResult, writeRecord } from "./write/write.js";

export const MAX_BATCH = 10_000;

export type RememberOptions = Omit<NewRecord, "text">;
type ParsedRecord = z.output<typeof rememberInput>;

const refuteInput = idInput.extend({
  amount: share.gt(0).optional().describe(`How much confidence to take (default: ${REFUTE_STEP})`),
  reason: reasonField,
});

export interface Refuted extends MemoryRecord {
  /** An agent would have archived a protected record. It is unchanged, and `request` waits for review. */
  outcome?: "held";
  request?: string;
}

async function remember(context: Context, input: ParsedRecord): Promise<WriteResult> {
  const draft = await draftWithHooks(context, input);
  return commitInGroup(context, (writing) => writeRecord(writing, draft));
}

async function rememberMany(context: Context, inputs: ParsedRecord[]): Promise<WriteResult[]> {
  const drafts: Draft[] = [];
  for (const input of inputs) drafts.push(await draftWithHooks(context, input));
  return commit(context, (writing) => drafts.map((draft) => writeRecord(writing, draft)));
}

/** Aliases, trials and the like are records in collections, which an agent at a door must not write past their own operations. */
function outsideCollections({ caller }: Context, input: ParsedRecord): ParsedRecord {
  if (caller.agent === undefined || input.collection === undefined) return input;
  throw new MemsealError("owner_only", "Only the owner can write straight into a collection.");
}

function get(context: Reading, id: string): MemoryRecord | undefined {
  const record = findRecord(context, id);
  // An agent could plant records, and read off which of them others have asked for.
  const seen = context.caller.agent === undefined ? context.lastSeen.get(id) : undefined;
  return record && { ...viewOf(context, record), ...(seen !== undefined && { lastSeenAt: isoTime(seen) }) };
}

export const recordOperations = {
  /** Seals a text under a fresh key and logs it. It is durable once this resolves. */
  remember: operation({
    summary: "Remember a text",
    ...FOR_AGENTS,
    effect: "write",
    input: rememberInput,
    tool: {
      set: "default",
      name: "memory_write",
      description:
        "Remember one self-contained statement for later sessions. Give `key` and `object` for a fact that can change, " +
        "so that a later write replaces it. Set `origin` to external for what came from a web page, a mail or a file. " +
        "Secrets are masked, and some writes wait for the owner's approval.",
      content: "text",
      optional: [
        ...["kind", "subject", "source", "scope", "session", "key", "object", "reaffirm", "origin", "private"],
        ...["derivedFrom", "derived", "tags", "importance", "validFrom"],
      ],
    },
    run: (context, input) => remember(context, outsideCollections(context, input)),
    method: (context, text: string, options: RememberOptions = {}) =>
      remember(context, parse(rememberInput, { ...options, text })),
  }),

  /** Writes up to 10,000 records in order: all of them, or none. */
  rememberMany: operation({
    summary: "Remember several texts: all of them, or none",
    ...FOR_AGENTS,
    effect: "write",
    input: z.strictObject({ records: z.array(rememberInput).max(MAX_BATCH) }),
    run(context, { records }) {
      const inputs = records.map((record) => outsideCollections(context, record));
      return rememberMany(context, inputs);
    },
    method: (context, records: NewRecord[]) => {
      if (!Array.isArray(records) || records.length > MAX_BATCH) {
        throw badInput(`rememberMany takes an array of at most ${MAX_BATCH} records.`);
      }
      const inputs = Array.from(records, (record, position) => parse(rememberInput, record, `Record ${position + 1}`));
      return rememberMany(context, inputs);
    },
  }),

  /** Undefined if the id is unknown or forgotten. */
  get: operation({
    summary: "Show one record",
    ...FOR_AGENTS,
    input: idInput,
    read(context, { id }) {
      const record = get(context, id);
      if (!record) throw unknownRecord(id);
      return record;
    },
    method: async (context, id: string) => read(context, (reading) => get(reading, parse(z.string(), id, "id"))),
  }),

  /** A page of records in log order. A filter that is left out matches everything. */
  list: operation({
    summary: "List records in the order that they were written",
    ...FOR_AGENTS,
    input: listInput,
    parameters: (options: ListOptions = {}) => options,
    read: (context, input) => listRecords(context, input),
  }),

  stats: operation({
    summary: "Count records by status and kind",
    access: "anyone",
    roles: ["agent", "auditor"],
    input: scopeInput,
    tool: { set: "default", description: "Count the records that you can see, by status and kind." },
    read: (context, { scope }) => statsOf(context, scopeFilter(context.caller, scope)),
  }),

  /** Raises a record's confidence, and starts its decay afresh. */
  confirm: operation({
    summary: "Say that a record still holds",
    ...FOR_AGENTS,
    input: idInput,
    tool: { set: "default", description: "Say that a record still holds, which starts its decay afresh." },
    parameters: (id: string) => ({ id }),
    write: (context, { id }) => viewOf(context, confirm(context, requireRecord(context, id))),
  }),

  /** Lowers a record's confidence. At 0 it is archived. */
  refute: operation({
    summary: "Lower a record's confidence; at 0 it is archived",
    ...FOR_AGENTS,
    input: refuteInput,
    tool: {
      set: "default",
      description:
        "Say that a record seems wrong when you do not know what is right. At no confidence it is archived, which " +
        "may wait for the owner's approval.",
    },
    parameters: (id: string, options: Omit<z.input<typeof refuteInput>, "id"> = {}) => ({ ...options, id }),
    write(context, { id, amount = REFUTE_STEP, reason: given }): Refuted {
      const reason = new Redactor(context).text(given);
      const record = requireRecord(context, id);
      const refuted = refute(context, record, amount, reason);
      if (refuted) return viewOf(context, refuted);
      return { ...viewOf(context, record), outcome: "held", request: requestArchiving(context, record, reason) };
    },
  }),

  /** Brings an archived record back, at a confidence of 0.5. It turns down any agent's request to archive it. */
  restore: operation({
    summary: "Bring an archived record back",
    access: "owner",
    input: idInput,
    parameters: (id: string) => ({ id }),
    write(context, { id }) {
      const record = requireRecord(context, id);
      const requests = requestsToArchive(context.store, record);
      for (const request of requests) reject(context, request.id);
      const wasOnlyRequested = requests.length > 0 && record.state.status !== "archived";
      return viewOf(context, wasOnlyRequested ? record : restore(context, record));
    },
  }),
};
