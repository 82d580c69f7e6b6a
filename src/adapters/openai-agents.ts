// `memseal/openai-agents`: a session and tools for the OpenAI Agents SDK.
import { randomUUID } from "node:crypto";
import type { AgentInputItem, Session, Tool } from "@openai/agents-core";
import * as z from "zod";
import { attempt } from "../../base/attempt.js";
import { name } from "../../base/fields.js";
import { loadPeer } from "../../base/optional-peer.js";
import { parse } from "../../base/parse.js";
import type { Transaction } from "../memory/atomic.js";
import type { Memory } from "../memory/memory.js";
import type { MemoryRecord } from "../records/view.js";
import { endState, isLive, isUncorrected, maskState, stateRecords, stateText, writeState } from "./state.js";
import { SEARCH_TOOL, schemaOf, type ToolOptions, toolkit } from "./toolkit.js";
import { inOneScope, requireOwner } from "./user.js";

export { type RecordedTurn, recordTurn, type TurnOptions } from "./decisions.js";
export type { ToolOptions } from "./toolkit.js";

const { tool } = await loadPeer(["@openai/agents-core"], () => import("@openai/agents-core"));

export function memoryTools(memory: Memory, options: ToolOptions): Tool[] {
  return toolkit(memory, options).map((each) =>
    tool({ name: each.name, description: each.description, parameters: schemaOf(each), execute: each.run }),
  );
}

const sessionInput = z.strictObject({ user: name, sessionId: name.optional(), withDerived: z.boolean().optional() });

/** The provider's ids, signatures and encoded files. It refuses a conversation in which one has changed. */
const OPAQUE_FIELD = /^(id|callId|call_id|encrypted_?content|signature|data|image|audio|file)$/i;

const NOT_KEPT = `These results are not kept, since they may have been corrected. Call ${SEARCH_TOOL} again if you need them.`;

/** A copy of what memory answered would bring a record back to the model after it was corrected or forgotten. */
function withoutRecalled(item: AgentInputItem): unknown {
  if (item.type !== "function_call_result" || item.name !== SEARCH_TOOL) return item;
  return JSON.stringify(item.output).includes("<<<MEMORY ")
    ? { ...item, output: { type: "text", text: NOT_KEPT } }
    : item;
}

/** A call's arguments are JSON text, and must still be after masking. */
function maskArguments(transaction: Transaction, text: string): string | undefined {
  const parsed: unknown = attempt(() => JSON.parse(text));
  if (parsed === undefined) return undefined;
  const masked = JSON.stringify(maskState(transaction, parsed));
  return masked === JSON.stringify(parsed) ? text : masked;
}

const maskItem = (transaction: Transaction, item: AgentInputItem) =>
  maskState(transaction, withoutRecalled(item), (label, value) => {
    if (label === "arguments") return maskArguments(transaction, value);
    return OPAQUE_FIELD.test(label) && !/\s/.test(value) ? value : undefined;
  });

const itemOf = (record: MemoryRecord): AgentInputItem => JSON.parse(stateText(record));

/** Stands in a session where a compaction replaced what came before. No item is written so, since each is JSON. */
const COMPACTED = "Compacted";

/** One user's conversation. It is written as the owner, because a turn that waited for review would leave a gap. */
export class MemsealSession implements Session {
  readonly #memory: Memory;
  readonly #place: { collection: string; subject: string; session: string };
  readonly #withDerived: boolean | undefined;

  /** `withDerived` says whether records that were derived from an item are erased with it. */
  constructor(memory: Memory, options: { user: string; sessionId?: string; withDerived?: boolean }) {
    const { user, sessionId = randomUUID(), withDerived } = parse(sessionInput, options);
    this.#withDerived = withDerived;
    this.#memory = inOneScope(requireOwner(memory, "MemsealSession"));
    this.#place = { collection: "openai-agents", subject: user, session: sessionId };
  }

  #newest(transaction: Transaction, limit: number): MemoryRecord[] {
    const records = [];
    for (const record of stateRecords(transaction, { ...this.#place, newestFirst: true })) {
      if (records.length >= limit) break;
      if (!isLive(record) || !isUncorrected(record)) continue;
      if (stateText(record) === COMPACTED) break;
      if (!transaction.isSlashed(record.id)) records.push(record);
    }
    return records;
  }

  #append(transaction: Transaction, items: AgentInputItem[]): void {
    for (const item of items) writeState(transaction, JSON.stringify(maskItem(transaction, item)), this.#place);
  }

  async getSessionId(): Promise<string> {
    return this.#place.session;
  }

  async getItems(limit = Infinity): Promise<AgentInputItem[]> {
    const newest = await this.#memory.atomically((transaction) => this.#newest(transaction, limit), { readOnly: true });
    return newest.reverse().map(itemOf);
  }

  async addItems(items: AgentInputItem[]): Promise<void> {
    await this.#memory.atomically((transaction) => this.#append(transaction, items));
  }

  /** The earlier turns leave the session, and stay in the store. Without this method, the SDK would clear them. */
  async replaceHistoryWithCompaction(items: AgentInputItem[]): Promise<void> {
    await this.#memory.atomically((transaction) => {
      writeState(transaction, COMPACTED, this.#place);
      this.#append(transaction, items);
    });
  }

  /** The item is taken under the write lock, so that two callers never get the same one, and is then erased. */
  async popItem(): Promise<AgentInputItem | undefined> {
    const record = await this.#memory.atomically((transaction) => {
      const [last] = this.#newest(transaction, 1);
      if (last) endState(transaction, last.id, this.#withDerived);
      return last;
    });
    if (!record) return undefined;
    await this.#memory.forget(record.id, { withDerived: this.#withDerived });
    return itemOf(record);
  }

  /** Erases the conversation. */
  async clearSession(): Promise<void> {
    const all = (transaction: Transaction) => [...stateRecords(transaction, this.#place)].map(({ id }) => id);
    const ids = await this.#memory.atomically(all, { readOnly: true });
    await this.#memory.forget(ids, { withDerived: this.#withDerived });
  }
}
