// `memseal/google-adk`: a memory service for Google's Agent Development Kit.
import type { BaseMemoryService, SearchMemoryRequest, SearchMemoryResponse, Session } from "@google/adk";
import * as z from "zod";
import { name } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { enclose } from "../guard/fence.js";
import type { Memory } from "../memory/memory.js";
import { type DecisionOption, decisionOption, logSearch } from "./decisions.js";
import { turnKeeper } from "./turns.js";
import { asAgent, queryFrom, requireOwner } from "./user.js";

export { type RecordedTurn, recordTurn, type TurnOptions } from "./decisions.js";

export interface ServiceOptions extends DecisionOption {
  /** The name on its writes (default: `agent`). */
  agent?: string;
  /** The scope of an app's memories. By default it is the app's name, which keeps apps apart as ADK does. */
  scopeOf?: (appName: string) => string;
}

const serviceInput = z.strictObject({
  agent: name.optional(),
  ...decisionOption,
  scopeOf: z.custom<ServiceOptions["scopeOf"]>((value) => typeof value === "function", "must be a function").optional(),
});

export class MemsealMemoryService implements BaseMemoryService {
  readonly #memory: Memory;
  readonly #options: ServiceOptions;
  readonly #keep = turnKeeper();

  constructor(memory: Memory, options: ServiceOptions = {}) {
    this.#memory = requireOwner(memory, "MemsealMemoryService");
    this.#options = parse(serviceInput, options);
  }

  #ofApp(appName: string): Memory {
    const { scopeOf = (app: string) => app } = this.#options;
    return this.#memory.as({ scope: parse(name, scopeOf(appName), "The app's scope") });
  }

  /** Keeps the user's turns. A session can be added again as it grows. */
  async addSessionToMemory({ id, appName, userId, events }: Session): Promise<void> {
    const turns = events
      .filter(({ author }) => author === "user")
      .map((event) => ({
        id: event.id,
        text: (event.content?.parts ?? []).flatMap(({ text }) => text ?? []).join("\n"),
      }));
    const whose = { user: parse(name, userId, "userId"), agent: this.#options.agent };
    await this.#keep(this.#ofApp(appName), whose, id, turns);
  }

  /** Each memory is fenced, since ADK puts its text straight into the instructions. */
  async searchMemory({ appName, userId, query }: SearchMemoryRequest): Promise<SearchMemoryResponse> {
    const guest = asAgent(this.#ofApp(appName), this.#options.agent);
    const subject = parse(name, userId, "userId");
    const hits = await guest.recall(queryFrom(query), { subject });
    await logSearch(
      guest,
      this.#options.decisions,
      subject,
      hits.map(({ id }) => id),
    );
    return {
      memories: hits.map(({ text, validFrom }) => ({
        content: { role: "user", parts: [{ text: enclose(text) }] },
        timestamp: validFrom,
      })),
    };
  }
}
