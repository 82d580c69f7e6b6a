import * as z from "zod";
import { badInput, MemsealError } from "../../base/error.js";
import { name, text } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { enclose } from "../guard/fence.js";
import type { Transaction } from "../memory/atomic.js";
import type { Memory } from "../memory/memory.js";
import { libraryOnly } from "../operations/declare.js";
import type { ContextOptions } from "../recall/operations.js";
import { EPISODES } from "../records/model.js";
import type { RememberOptions } from "../records/operations.js";
import type { WriteResult } from "../records/write/write.js";
import { describe, read, scopeField, scopeIn } from "./collections.js";
import type { WorkflowContext } from "./context.js";
import { due } from "./freshness.js";
import { describeHandoff, resume } from "./handoffs.js";
import { describeField, profileOf, valuesOf } from "./profiles.js";
import { describeSkill, provenSkills } from "./skills.js";
import { freshnessOf } from "./watches.js";

const MAX_SKILLS = 3;
const MAX_QUERY_LENGTH = 20_000;
const GAP = "\n\n";

const prepareInput = z.strictObject({
  /** Adds this task's handoff. */
  task: name.optional(),
  /** Whom the turn is for. It adds their profile, and leaves out all that is about another subject. */
  subject: name.optional(),
  /** Serves other subjects' records too. */
  allSubjects: z.boolean().optional(),
  scope: scopeField,
  bytes: z.int().min(0).default(8000),
});

export interface Prepared {
  /** The handoff, the profile, proven skills and recalled records, in that order. This is what `bytes` bounds. */
  text: string;
  /** `text` between markers that tell a model it is data. Put this in a prompt. */
  fenced: string;
  /** The ids of the records in it, which `bind` takes. */
  used: string[];
  /** The ids of those that did not fit. Nothing is cut short. */
  omitted: string[];
}

interface Section {
  text: string;
  ids: string[];
}

function profileSection(transaction: Transaction, subject: string, scope: string): Section {
  const { fields } = profileOf(transaction, subject, scope);
  return {
    text: describe({ [`profile of ${subject}`]: fields.map(describeField) }),
    ids: fields.flatMap(valuesOf).flatMap(({ sources }) => sources.map(({ id }) => id)),
  };
}

/** The scope's watches are all read only if an overdue record would otherwise be served. */
async function contextWithoutOverdue(memory: Memory, query: string, options: ContextOptions & { scope: string }) {
  const recalled = await memory.context(query, options);
  const overdue = await read(memory, (transaction) => {
    const hits = [...recalled.citations, ...recalled.omitted].flatMap(({ id }) => transaction.get(id) ?? []);
    const isAnyOverdue = hits.some((hit) => freshnessOf(transaction, hit).state === "stale");
    return isAnyOverdue ? due(transaction, options.scope).map(({ id }) => id) : [];
  });
  return overdue.length === 0 ? recalled : memory.context(query, { ...options, where: { id: { $nin: overdue } } });
}

async function prepare(
  { memory, floor }: WorkflowContext,
  input: string,
  { task, subject, allSubjects, bytes, ...options }: z.output<typeof prepareInput>,
): Promise<Prepared> {
  const scope = scopeIn(memory, options.scope);
  const servedTo = allSubjects ? undefined : subject;
  const query = input.slice(0, MAX_QUERY_LENGTH);
  const sections = await read(memory, (transaction) => {
    const { handoff } = task === undefined ? {} : resume(transaction, task, scope, servedTo);
    const skills = provenSkills(transaction, scope, floor, query, servedTo).slice(0, MAX_SKILLS);
    const sections: Section[] = [
      ...(handoff ? [{ text: describeHandoff(handoff), ids: [handoff.id] }] : []),
      ...(subject === undefined ? [] : [profileSection(transaction, subject, scope)]),
      ...skills.map((skill) => ({ text: describeSkill(skill), ids: [skill.id] })),
    ];
    // They show the names of a task, a subject and skills.
    for (const section of sections) section.text = memory.forModel(section.text) as string;
    return sections;
  });

  const packed: Section[] = [];
  const omitted: string[] = [];
  let room = bytes;
  for (const section of sections.filter(({ text }) => text)) {
    const size = Buffer.byteLength(section.text + GAP);
    if (size > room) omitted.push(...section.ids);
    else {
      packed.push(section);
      room -= size;
    }
  }
  const whose = servedTo === undefined ? {} : { subject: servedTo, withShared: true };
  const recalled = await contextWithoutOverdue(memory, query, { bytes: room, scope, ...whose });
  if (!recalled.abstained) packed.push({ text: recalled.text, ids: recalled.citations.map(({ id }) => id) });
  const text = packed.map((section) => section.text).join(GAP);
  return {
    text,
    fenced: text && enclose(text),
    used: packed.flatMap(({ ids }) => ids),
    omitted: [...omitted, ...recalled.omitted.map(({ id }) => id)],
  };
}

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
