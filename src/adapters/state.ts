// A framework's own state, kept by the owner as records in collections. It must come back as it was given.
import { randomUUID } from "node:crypto";
import type { Json } from "../../base/json.js";
import { eachRecord, type Transaction } from "../memory/atomic.js";
import { requireChoices } from "../records/forget/choices.js";
import type { ListOptions } from "../records/list.js";
import type { RememberOptions } from "../records/operations.js";
import type { MemoryRecord } from "../records/view.js";

/** The owner's records, opened a page at a time. An agent can write into any collection, and is not believed. */
export function* stateRecords(transaction: Transaction, filter: ListOptions): Generator<MemoryRecord> {
  for (const record of eachRecord(transaction, filter)) if (record.agent === undefined) yield record;
}

/** An agent can archive a record by refuting it, and must not edit a conversation or a graph's state that way. */
export const isLive = ({ status, invalidatedBy }: MemoryRecord) =>
  status === "active" || (status === "archived" && !invalidatedBy);

/** A correction replaces a record's text, and leaves its data as wrong as it was. */
export const isUncorrected = ({ policy }: MemoryRecord) => policy === undefined || policy === "keyed";

/** The first line is random, so that equal values are neither merged as duplicates nor erased as copies. */
export const writeState = (transaction: Transaction, text: string, options: RememberOptions) =>
  transaction.rememberMasked(`${randomUUID()}\n${text}`, { ...options, kind: "fact" });

export const stateText = ({ text }: MemoryRecord) => text.slice(text.indexOf("\n") + 1);

/**
 * A value as JSON, with what is a secret by its shape or its label masked. A string that only looks random stays, since
 * ids and cursors do. `special` may answer for a field in its own way.
 */
export function maskState(
  transaction: Transaction,
  document: unknown,
  special?: (label: string, value: string) => string | undefined,
): Json {
  const leaf = (value: Json, label: string) => {
    const masked = transaction.mask(value, label);
    return masked.kinds.some((kind) => kind !== "token") ? masked.value : value;
  };
  const walk = (value: Json, label: string): Json => {
    if (typeof value === "string") return special?.(label, value) ?? leaf(value, label);
    if (typeof value !== "object" || value === null) return leaf(value, label);
    if (!Array.isArray(value)) {
      return Object.fromEntries(Object.entries(value).map(([name, item]) => [leaf(name, ""), walk(item, name)]));
    }
    // A list of numbers may be the bytes of a key.
    return value.every((item) => typeof item === "number")
      ? leaf(value, label)
      : value.map((item) => walk(item, label));
  };
  return walk(JSON.parse(JSON.stringify(document)), "");
}

/** Ends a record that is about to be erased. It takes the transaction back if that erasure would need a choice. */
export function endState(transaction: Transaction, id: string, withDerived: boolean | undefined): void {
  const derived = transaction.invalidate(id).filter((ended) => ended !== id);
  requireChoices({ derived }, { withDerived });
}
