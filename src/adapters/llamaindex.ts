// `memseal/llamaindex`: a memory block for LlamaIndex.TS.
import type { MemoryMessage } from "@llamaindex/core/memory";
import * as z from "zod";
import { name } from "../../base/fields.js";
import { loadPeer } from "../../base/optional-peer.js";
import { parse } from "../../base/parse.js";
import type { Memory } from "../memory/memory.js";
import { logSearch } from "./decisions.js";
import { turnKeeper } from "./turns.js";
import { asAgent, queryFrom, requireOwner, type UserOptions, userInput } from "./user.js";

export { type RecordedTurn, recordTurn, type TurnOptions } from "./decisions.js";

const [{ BaseMemoryBlock }, { extractText }] = await loadPeer(["@llamaindex/core"], () =>
  Promise.all([import("@llamaindex/core/memory"), import("@llamaindex/core/utils")]),
);

export interface BlockOptions extends UserOptions {
  id?: string;
  /** LlamaIndex always includes a block of priority 0, the default, and others if they fit. */
  priority?: number;
  /** The budget for what is recalled (default: 1,000). */
  tokens?: number;
}

const blockInput = userInput.extend({
  id: name.optional(),
  priority: z.number().default(0),
  tokens: z.int().min(0).default(1000),
});

/** LlamaIndex gives a tool's result the user's role. */
const isUsers = ({ role, options }: MemoryMessage) => role === "user" && !(options && "toolResult" in options);

export class MemsealBlock extends BaseMemoryBlock {
  readonly #memory: Memory;
  readonly #whose: UserOptions;
  readonly #tokens: number;
  readonly #keep = turnKeeper();

  constructor(memory: Memory, options: BlockOptions) {
    const { id, priority, tokens, ...whose } = parse(blockInput, options);
    super({ id, priority });
    this.#memory = requireOwner(memory, "MemsealBlock");
    this.#whose = whose;
    this.#tokens = tokens;
  }

  /** What is known that bears on the user's last message, fenced. */
  async get(messages: MemoryMessage[] = []): Promise<MemoryMessage[]> {
    const question = messages.findLast(isUsers);
    if (!question) return [];
    const { user, agent, decisions } = this.#whose;
    const query = queryFrom(extractText(question.content));
    const guest = asAgent(this.#memory, agent);
    const { fenced, citations } = await guest.context(query, { subject: user, tokens: this.#tokens });
    await logSearch(
      guest,
      decisions,
      user,
      citations.map(({ id }) => id),
    );
    return fenced ? [{ id: this.id, role: "memory", content: fenced }] : [];
  }

  /** LlamaIndex calls this with the messages that leave its short-term memory. */
  async put(messages: MemoryMessage[]): Promise<void> {
    const turns = messages.filter(isUsers).map(({ id, content }) => ({ id, text: extractText(content) }));
    await this.#keep(this.#memory, this.#whose, this.id, turns);
  }
}
