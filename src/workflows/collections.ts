// Workflow state is records in collections. `text` is for people, `meta` is the data, and `session` is the name that
// they are found by. An agent can write into any collection, so nothing is believed here for being in one.
import * as z from "zod";
import { anyId, label, name } from "../../base/fields.js";
import { eachRecord, type Transaction } from "../memory/atomic.js";
import type { Memory } from "../memory/memory.js";
import { DEFAULT_SCOPE } from "../records/model.js";
import type { MemoryRecord } from "../records/view.js";

export interface Collection<Data> {
  collection: string;
  data: z.ZodType<Data>;
  /** Only the owner's records count, whatever their status: an agent must not undo one by archiving it. */
  ownerOnly?: boolean;
}

/** A record of a collection, with its data checked. */
export interface Filed<Data> {
  record: MemoryRecord;
  data: Data;
}

export const scopeField = name.optional().describe("The scope that it is in (default: global)");

/** Whose it is, and what it rests on. */
export const lineageFields = {
  evidence: z.array(anyId).max(100).default([]).describe("Ids of the records that it rests on"),
  subject: label.optional().describe("Whom it is about"),
  source: name.optional().describe("Who said it"),
  scope: label.optional().describe("The partition that it belongs to (default: global)"),
};

export const scopeIn = (memory: Memory, asked?: string) => asked ?? memory.caller.scope ?? DEFAULT_SCOPE;

export const read = <Result>(memory: Memory, steps: (transaction: Transaction) => Result) =>
  memory.atomically(steps, { readOnly: true });

export function filedAs<Data>(of: Collection<Data>, record: MemoryRecord | undefined): Filed<Data> | undefined {
  if (record?.collection !== of.collection || (of.ownerOnly && record.agent !== undefined)) return undefined;
  // A correction or a rederivation changes the text and copies the data, which is then the very thing that was wrong.
  if (record.policy !== undefined) return undefined;
  const parsed = of.data.safeParse(record.meta);
  return parsed.success ? { record, data: parsed.data } : undefined;
}

/** Newest first, opened a page at a time. With `servedTo`, none that is about another subject. */
export function* filedIn<Data>(
  transaction: Transaction,
  of: Collection<Data>,
  { servedTo, ...filter }: { scope: string; session?: string; subject?: string; servedTo?: string },
): Generator<Filed<Data>> {
  for (const record of eachRecord(transaction, { ...filter, collection: of.collection, newestFirst: true })) {
    const filed = filedAs(of, record);
    if (filed && (servedTo === undefined || transaction.isAboutNobodyElse(record.id, servedTo))) yield filed;
  }
}

/** What has been noted about a record, newest first. */
export const annotations = <Data>(transaction: Transaction, of: Collection<Data>, { id, scope }: MemoryRecord) =>
  filedIn(transaction, of, { scope, session: id });

export const isAdmitted = ({ status }: MemoryRecord) => status !== "held" && status !== "rejected";

/** Labelled lines, less those with nothing to say. */
export function describe(parts: Record<string, string | string[] | undefined>): string {
  return Object.entries(parts)
    .flatMap(([label, value]) => {
      if (!value?.length) return [];
      return typeof value === "string" ? `${label}: ${value}` : [`${label}:`, ...value.map((item) => `- ${item}`)];
    })
    .join("\n");
}
