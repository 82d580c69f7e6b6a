import * as z from "zod";
import { name } from "../../base/fields.js";
import { enclose } from "../guard/fence.js";
import type { Transaction } from "../memory/atomic.js";
import { describe, read, scopeField, scopeIn } from "./collections.js";
import type { WorkflowContext } from "./context.js";
import { due } from "./freshness.js";
import { describeHandoff, resume } from "./handoffs.js";
import { describeField, profileOf, valuesOf } from "./profiles.js";
import { describeSkill, provenSkills } from "./skill-state.js";

const MAX_SKILLS = 3;
const MAX_QUERY_LENGTH = 20_000;
const GAP = "\n\n";

export const prepareInput = z.strictObject({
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

export async function prepare(
  { memory, floor }: WorkflowContext,
  input: string,
  { task, subject, allSubjects, bytes, ...options }: z.output<typeof prepareInput>,
): Promise<Prepared> {
  const scope = scopeIn(memory, options.scope);
  const servedTo = allSubjects ? undefined : subject;
  const query = input.slice(0, MAX_QUERY_LENGTH);
  const { sections, overdue } = await read(memory, (transaction) => {
    const { handoff } = task === undefined ? {} : resume(transaction, task, scope, servedTo);
    const skills = provenSkills(transaction, scope, floor, query, servedTo).slice(0, MAX_SKILLS);
    const sections: Section[] = [
      ...(handoff ? [{ text: describeHandoff(handoff), ids: [handoff.id] }] : []),
      ...(subject === undefined ? [] : [profileSection(transaction, subject, scope)]),
      ...skills.map((skill) => ({ text: describeSkill(skill), ids: [skill.id] })),
    ];
    // They show the names of a task, a subject and skills.
    for (const section of sections) section.text = memory.forModel(section.text) as string;
    return { sections, overdue: due(transaction, scope).map(({ id }) => id) };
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
  const where = overdue.length > 0 ? { id: { $nin: overdue } } : undefined;
  const whose = servedTo === undefined ? {} : { subject: servedTo, withShared: true };
  const recalled = await memory.context(query, { bytes: room, scope, where, ...whose });
  if (!recalled.abstained) packed.push({ text: recalled.text, ids: recalled.citations.map(({ id }) => id) });
  const text = packed.map((section) => section.text).join(GAP);
  return {
    text,
    fenced: text && enclose(text),
    used: packed.flatMap(({ ids }) => ids),
    omitted: [...omitted, ...recalled.omitted.map(({ id }) => id)],
  };
}
