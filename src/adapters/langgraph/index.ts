// `memseal/langgraph`: a long-term store for LangGraph.js.
import type * as Graph from "@langchain/langgraph-checkpoint";
import { badInput } from "../../../base/error.js";
import { loadPeer } from "../../../base/optional-peer.js";
import { enclose } from "../../guard/fence.js";
import type { Transaction } from "../../memory/atomic.js";
import type { Memory } from "../../memory/memory.js";
import type { MemoryRecord } from "../../records/view.js";
import { type DecisionOption, logSearch } from "../decisions.js";
import { inOneScope, queryFrom, requireOwner } from "../user.js";
import { currentItems, endItem, historyOf, ITEMS, itemsUnder, nameOf, namespacesUnder, putItem } from "./items.js";
import { fixedPrefixOf, passes, selectNamespaces } from "./matching.js";

export { type RecordedTurn, recordTurn, type TurnOptions } from "../decisions.js";

const { BaseStore, validateNamespace } = await loadPeer(
  ["@langchain/langgraph-checkpoint"],
  () => import("@langchain/langgraph-checkpoint"),
);

export interface StoreOptions extends DecisionOption {
  /** The user whose namespace it is, and with whom its items are erased. Undefined for one that is shared. */
  userOf: (namespace: string[]) => string | undefined;
  /** Whether records that were derived from an item are erased when it is deleted. */
  withDerived?: boolean;
}

const MOST_RANKED = 10_000;
/** Items are not turns of a conversation, so none gains from those beside it. */
const OWN_WORDS = { neighbours: 0, session: 0, date: 0, speaker: 0 };

/** Items' values as a text for a prompt, between markers that tell a model it is data. */
export const fenced = (items: Graph.Item[]) => enclose(JSON.stringify(items.map(({ value }) => value)));

/** It is written as the owner, because a graph must read back what it has put. */
export class MemsealStore extends BaseStore {
  readonly #memory: Memory;
  readonly #userOf: StoreOptions["userOf"];
  readonly #withDerived: boolean | undefined;
  readonly #decisions: boolean | undefined;

  constructor(memory: Memory, options: StoreOptions) {
    super();
    if (typeof options?.userOf !== "function")
      throw badInput("userOf: must be a function from a namespace to its user.");
    this.#memory = inOneScope(requireOwner(memory, "MemsealStore"));
    this.#userOf = options.userOf;
    this.#withDerived = options.withDerived;
    this.#decisions = options.decisions;
  }

  /** As in LangGraph's own store, reads see none of their batch's writes, and the last write to a key stands. */
  async batch<Operations extends Graph.Operation[]>(
    operations: Operations,
  ): Promise<Graph.OperationResults<Operations>> {
    const writes = new Map<string, Graph.PutOperation>();
    const results = [];
    for (const operation of operations) {
      if ("namespace" in operation) validateNamespace(operation.namespace, { allowReservedRoot: true });
      if ("value" in operation) writes.set(nameOf([operation.namespace, operation.key]), operation);
      results.push("value" in operation ? null : await this.#answer(operation));
    }
    if (writes.size > 0) await this.#write([...writes.values()]);
    return results as Graph.OperationResults<Operations>;
  }

  /** Each value that an item has had, oldest first. `delete` erases them all. */
  async history(namespace: string[], key: string): Promise<Graph.Item[]> {
    return this.#read((transaction) => historyOf(transaction, namespace, key));
  }

  #read<Result>(steps: (transaction: Transaction) => Result): Promise<Result> {
    return this.#memory.atomically(steps, { readOnly: true });
  }

  async #answer(
    operation: Exclude<Graph.Operation, Graph.PutOperation>,
  ): Promise<Graph.Item | Graph.Item[] | string[][] | null> {
    if ("namespacePrefix" in operation) return this.#search(operation);
    if (!("key" in operation))
      return this.#read((transaction) =>
        selectNamespaces(namespacesUnder(transaction, fixedPrefixOf(operation)), operation),
      );
    const current = await this.#read((transaction) => currentItems(transaction, operation.namespace, operation.key));
    return (await this.#served(current.slice(0, 1)))[0] ?? null;
  }

  /** A search may span several users' namespaces, and is then about none of them. */
  async #served<Item>(found: { record: MemoryRecord; item: Item }[]): Promise<Item[]> {
    const users = new Set(found.flatMap(({ record }) => record.subject ?? []));
    const used = found.map(({ record }) => record.id);
    await logSearch(this.#memory, this.#decisions, users.size === 1 ? [...users][0] : undefined, used);
    return found.map(({ item }) => item);
  }

  async #search({
    namespacePrefix,
    filter,
    query,
    offset = 0,
    limit = 10,
  }: Graph.SearchOperation): Promise<Graph.SearchItem[]> {
    const where = namespacePrefix.length > 0 ? { tags: nameOf(namespacePrefix) } : undefined;
    const wanted = filter ? MOST_RANKED : Math.min(Math.max(offset + limit, 1), MOST_RANKED);
    const options = { collection: ITEMS, where, limit: wanted, weights: OWN_WORDS };
    const hits = query ? await this.#memory.recall(queryFrom(query), options) : [];
    const scores = new Map(hits.map(({ id, score }) => [id, score]));
    const found = await this.#read((transaction) => {
      const items: { record: MemoryRecord; item: Graph.SearchItem }[] = [];
      for (const { record, item } of itemsUnder(transaction, namespacePrefix)) {
        if (passes(item, filter)) items.push({ record, item: { ...item, score: scores.get(record.id) } });
        // With nothing to rank by, the first ones found are the answer.
        if (scores.size === 0 && items.length >= offset + limit) break;
      }
      return items;
    });
    found.sort((left, right) => (right.item.score ?? 0) - (left.item.score ?? 0));
    return this.#served(found.slice(offset, offset + limit));
  }

  async #write(operations: Graph.PutOperation[]): Promise<void> {
    const deleted = await this.#memory.atomically((transaction) =>
      operations.flatMap((operation) => {
        if (operation.value === null) return endItem(transaction, operation, this.#withDerived);
        putItem(transaction, operation, this.#userOf(operation.namespace));
        return [];
      }),
    );
    if (deleted.length > 0) await this.#memory.forget(deleted, { withDerived: this.#withDerived });
  }
}
