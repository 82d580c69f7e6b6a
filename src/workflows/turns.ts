import type * as z from "zod";
import { badInput, MemsealError } from "../../base/error.js";
import { name, text } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import type { Transaction } from "../memory/atomic.js";
import type { Memory } from "../memory/memory.js";
import { libraryOnly } from "../operations/declare.js";
import { EPISODES } from "../records/model.js";
import type { RememberOptions } from "../records/operations.js";
import type { WriteResult } from "../records/write/write.js";
import { read, scopeIn } from "./collections.js";
import type { WorkflowContext } from "./context.js";
import { type Prepared, prepare, prepareInput } from "./prepare.js";

const turnInput = prepareInput.extend({ session: name.optional() });

type Speaker = "user" | "assistant";

/** An episode that could not be written says why, and costs the caller nothing else. */
export type Logged = { role: Speaker } & (Pick<WriteResult, "id" | "outcome"> | { error: string });

export interface Turn {
  reply: string;
  context: Prepared;
  logged: Logged[];
}

const contextChanged = (what: string) => new MemsealError("context_changed", `${what} while the model ran.`);

type ForgottenTest = (transaction: Transaction) => boolean;

/** Gives a test of whether a subject who has records or episodes now has lost them all. */
async function watchSubject(memory: Memory, subject: string | undefined, scope: string): Promise<ForgottenTest> {
  const isKnown = (transaction: Transaction) =>
    subject !== undefined &&
    [undefined, EPISODES].some(
      (collection) => transaction.list({ subject, scope, collection, limit: 1 }).records.length > 0,
    );
  const wasKnown = await read(memory, isKnown);
  return (transaction) => wasKnown && !isKnown(transaction);
}

async function logEpisode(
  memory: Memory,
  role: Speaker,
  words: string,
  options: RememberOptions,
  wasForgotten: ForgottenTest,
): Promise<Logged> {
  try {
    const { id, outcome } = await memory.atomically((transaction) => {
      if (wasForgotten(transaction)) throw contextChanged("The subject was forgotten");
      const parents = options.derivedFrom?.map((parent) => transaction.get(parent)) ?? [];
      // The reply may repeat what it was given, so it is kept only while all of that is.
      if (parents.some((parent) => parent?.status !== "active"))
        throw contextChanged("A record in the context changed");
      const isPrivate = parents.some((parent) => parent?.private) || undefined;
      const fields = { collection: EPISODES, meta: { role }, private: isPrivate };
      return transaction.remember(words, { ...options, ...fields });
    });
    return { role, id, outcome };
  } catch (error) {
    if (!(error instanceof MemsealError)) throw error;
    return { role, error: error.code };
  }
}

export const turnOperations = {
  /** What a model should be given before it answers `input`. Nothing unproven, retired or overdue is in it. */
  prepare: libraryOnly("anyone", (on: WorkflowContext, input: string, options: z.input<typeof prepareInput> = {}) =>
    prepare(on, parse(text, input, "input"), parse(prepareInput, options)),
  ),

  /** Prepares context, calls `model`, and logs both sides as episodes. If `model` throws, nothing is logged. */
  turn: libraryOnly(
    "anyone",
    async (
      { memory, floor }: WorkflowContext,
      input: string,
      model: (context: Prepared, input: string) => string | Promise<string>,
      options: z.input<typeof turnInput> = {},
    ): Promise<Turn> => {
      if (typeof model !== "function") throw badInput("model: must be a function that returns the reply.");
      const { session, ...asked } = parse(turnInput, options);
      const wasForgotten = await watchSubject(memory, asked.subject, scopeIn(memory, asked.scope));
      const context = await prepare({ memory, floor }, parse(text, input, "input"), asked);
      const derivedFrom = [...context.used];
      const reply = await model(context, input);
      const shared = { session, subject: asked.subject, scope: asked.scope };
      const logged = [
        await logEpisode(memory, "user", input, shared, wasForgotten),
        await logEpisode(memory, "assistant", reply, { ...shared, origin: "agent", derivedFrom }, wasForgotten),
      ];
      return { reply, context, logged };
    },
  ),
};
