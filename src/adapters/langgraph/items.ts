// How a store's items lie in records. An item's values are the versions of one key. A namespace has one record under
// each of its prefixes, so that a search opens only what lies below its own.
import { hash } from "node:crypto";
import type { Item, PutOperation } from "@langchain/langgraph-checkpoint";
import type { Json } from "../../../base/json.js";
import type { Transaction } from "../../memory/atomic.js";
import type { ListOptions } from "../../records/list.js";
import type { MemoryRecord } from "../../records/view.js";
import { endState, isLive, isUncorrected, maskState, stateRecords, writeState } from "../state.js";

export const ITEMS = "langgraph";
const NAMESPACES = "langgraph namespaces";

export interface Stored {
  record: MemoryRecord;
  item: Item;
}

/** LangGraph tells apart strings that memseal's names do not, and sets no limit to their length. */
export const nameOf = (path: unknown) => hash("sha256", JSON.stringify(path));

const prefixesOf = (namespace: string[]) => namespace.map((_, last) => namespace.slice(0, last + 1));

/** An item is kept as JSON text, which keeps the order of its keys. */
const itemIn = ({ meta }: MemoryRecord): Item => JSON.parse(String(meta.json));

const oneItem = (namespace: string[], key: string) => ({ collection: ITEMS, key: nameOf([namespace, key]) });

/** Each value that an item has had, oldest first. Items come in the order of their first put. */
function versionsIn(transaction: Transaction, filter: ListOptions): Stored[][] {
  const items = new Map<string | undefined, Stored[]>();
  for (const record of stateRecords(transaction, filter)) {
    if (record.status === "invalidated" || !isUncorrected(record)) {
      items.delete(record.key);
      continue;
    }
    const versions = items.get(record.key) ?? [];
    const updatedAt = new Date(record.recordedAt);
    const createdAt = versions[0]?.item.updatedAt ?? updatedAt;
    versions.push({ record, item: { ...itemIn(record), createdAt, updatedAt } });
    items.set(record.key, versions);
  }
  return [...items.values()];
}

/** The newest value of each item. No older one stands in for a value that is slashed. */
function currentIn(transaction: Transaction, filter: ListOptions): Stored[] {
  const newest = versionsIn(transaction, filter).flatMap((versions) => versions.slice(-1));
  return newest.filter(({ record }) => isLive(record) && !transaction.isSlashed(record.id));
}

export const currentItems = (transaction: Transaction, namespace: string[], key: string) =>
  currentIn(transaction, oneItem(namespace, key));

export function historyOf(transaction: Transaction, namespace: string[], key: string): Item[] {
  const [versions = []] = versionsIn(transaction, oneItem(namespace, key));
  return versions.filter(({ record }) => !transaction.isSlashed(record.id)).map(({ item }) => item);
}

/** In the order of their first use. */
export function namespacesUnder(transaction: Transaction, prefix: string[]): string[][] {
  const session = prefix.length > 0 ? nameOf(prefix) : undefined;
  const records = stateRecords(transaction, { collection: NAMESPACES, session });
  const distinct = new Set(Array.from(records, ({ meta }) => String(meta.json)));
  return Array.from(distinct, (json) => JSON.parse(json));
}

export function* itemsUnder(transaction: Transaction, prefix: string[]): Generator<Stored> {
  for (const namespace of namespacesUnder(transaction, prefix)) {
    yield* currentIn(transaction, { collection: ITEMS, session: nameOf(namespace) });
  }
}

function noteNamespace(transaction: Transaction, namespace: string[], subject: string | undefined): void {
  const [known] = stateRecords(transaction, { collection: NAMESPACES, key: nameOf(namespace) });
  if (known) return;
  for (const prefix of prefixesOf(namespace)) {
    const key = prefix.length === namespace.length ? nameOf(namespace) : undefined;
    const meta = { json: JSON.stringify(namespace) };
    writeState(transaction, "Namespace", { collection: NAMESPACES, subject, session: nameOf(prefix), key, meta });
  }
}

function wordsIn(value: Json | undefined): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(wordsIn);
  return typeof value === "string" || typeof value === "number" ? [String(value).toWellFormed()] : [];
}

/** All that lies at a path such as `chapters[*].title` or `authors[0]`. */
function valuesAt(value: Json, path: string): Json[] {
  const steps = path.split(/[.[\]]+/).filter((step) => step !== "" && step !== "$");
  const take = (from: Json, step: string): Json[] => {
    if (typeof from !== "object" || from === null) return [];
    if (step === "*") return Object.values(from);
    return [(Array.isArray(from) ? from.at(Number(step)) : from[step]) ?? null];
  };
  return steps.reduce((found, step) => found.flatMap((from) => take(from, step)), [value]);
}

export function putItem(transaction: Transaction, operation: PutOperation, subject: string | undefined): void {
  const { namespace, key, index } = operation;
  const value = maskState(transaction, operation.value);
  const searched = index === false ? [] : (index ?? ["$"]).flatMap((path) => valuesAt(value, path));
  noteNamespace(transaction, namespace, subject);
  writeState(transaction, wordsIn(searched).join("\n"), {
    ...oneItem(namespace, key),
    subject,
    session: nameOf(namespace),
    tags: prefixesOf(namespace).map(nameOf),
    meta: { json: JSON.stringify({ value, key, namespace }) },
  });
}

/** Ends an item, and gives the ids of its versions, to be erased. */
export function endItem(transaction: Transaction, { namespace, key }: PutOperation, withDerived?: boolean): string[] {
  const ids = [...stateRecords(transaction, oneItem(namespace, key))].map(({ id }) => id);
  const newest = ids.at(-1);
  if (newest) endState(transaction, newest, withDerived);
  return ids;
}
