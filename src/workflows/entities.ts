// An entity's name is a subject, and a relation is about both its ends. So forgetting either takes the relation.
import * as z from "zod";
import { name } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import type { Transaction } from "../memory/atomic.js";
import { FOR_AGENTS, libraryOnly, operation } from "../operations/declare.js";
import { filedIn, lineageFields, read, scopeField, scopeIn } from "./collections.js";
import type { WorkflowContext } from "./context.js";
import { footingOf, rememberOn } from "./evidence.js";

const MAX_HOPS = 4;

const { subject: _, ...lineage } = lineageFields;
const entityInput = z.strictObject({
  name: name.describe("The entity's name, which is also its subject"),
  type: name.describe("What it is, such as person or service"),
  ...lineage,
});
const relateInput = z.strictObject({
  from: name.describe("The entity that it starts at"),
  relation: name.describe("How they are related, such as depends_on"),
  to: name.describe("The entity that it leads to"),
  ...lineage,
});
const walkInput = z.strictObject({
  name: name.describe("The entity to start at"),
  hops: z.int().min(1).max(MAX_HOPS).default(MAX_HOPS).describe(`How far to go (default and most: ${MAX_HOPS})`),
  direction: z.enum(["out", "in", "both"]).default("both").describe("Which way to follow relations (default: both)"),
  relation: name.optional().describe("Only relations of this name"),
  limit: z.int().min(1).max(10_000).default(200).describe("The most relations to return (default: 200)"),
  scope: scopeField,
});

const ENTITIES = { collection: "entity", data: z.object({ type: z.string() }) };
/** `subject` is where it starts, and `session` where it leads, so that it is found from either end. */
const RELATIONS = { collection: "relation", data: z.object({ relation: z.string() }) };

export interface Relation {
  id: string;
  from: string;
  relation: string;
  to: string;
  evidence: string[];
}

export interface Walk {
  /** Nearest first, the start included. */
  entities: { name: string; hops: number; types: string[] }[];
  relations: Relation[];
  /** True if `limit` cut it short. */
  truncated: boolean;
}

type WalkInput = z.output<typeof walkInput> & { scope: string };

function* touching(transaction: Transaction, entity: string, { direction, scope }: WalkInput) {
  if (direction !== "in") yield* filedIn(transaction, RELATIONS, { scope, subject: entity });
  if (direction !== "out") yield* filedIn(transaction, RELATIONS, { scope, session: entity });
}

function* relationsAt(transaction: Transaction, entity: string, input: WalkInput): Generator<Relation> {
  for (const { record, data } of touching(transaction, entity, input)) {
    const { id, subject: from, session: to, derivedFrom: evidence } = record;
    const isAsked = input.relation === undefined || input.relation === data.relation;
    if (!isAsked || from === undefined || to === undefined) continue;
    if (footingOf(transaction, record) === "holds") yield { id, from, relation: data.relation, to, evidence };
  }
}

function typesOf(transaction: Transaction, subject: string, scope: string): string[] {
  const claims = [...filedIn(transaction, ENTITIES, { scope, subject })];
  const holding = claims.filter(({ record }) => footingOf(transaction, record) === "holds");
  return [...new Set(holding.map(({ data }) => data.type))];
}

function walk(transaction: Transaction, input: WalkInput): Walk {
  const distances = new Map([[input.name, 0]]);
  const relations = new Map<string, Relation>();
  let truncated = false;
  // The map is the queue too: the loop goes on to the entities that it adds.
  for (const [entity, hops] of distances) {
    if (hops === input.hops || truncated) break;
    for (const relation of relationsAt(transaction, entity, input)) {
      if (relations.has(relation.id)) continue;
      truncated = relations.size === input.limit;
      if (truncated) break;
      relations.set(relation.id, relation);
      for (const end of [relation.from, relation.to]) if (!distances.has(end)) distances.set(end, hops + 1);
    }
  }
  return {
    entities: Array.from(distances, ([name, hops]) => ({ name, hops, types: typesOf(transaction, name, input.scope) })),
    relations: [...relations.values()],
    truncated,
  };
}

function addEntity(
  { memory }: WorkflowContext,
  name: string,
  type: string,
  options: Omit<z.input<typeof entityInput>, "name" | "type"> = {},
) {
  const input = parse(entityInput, { ...options, name, type });
  const lineage = { ...input, scope: scopeIn(memory, input.scope), subject: input.name };
  const fields = { collection: ENTITIES.collection, kind: "fact" as const, meta: { type: input.type } };
  return memory.atomically((transaction) => rememberOn(transaction, lineage, `${input.name} (${input.type})`, fields));
}

export const entityOperations = {
  /** Gives an entity a type. An entity needs none to be related. */
  add: libraryOnly("anyone", addEntity),

  relate: operation({
    summary: "Record a relation between two entities",
    ...FOR_AGENTS,
    effect: "write",
    input: relateInput,
    parameters: (
      from: string,
      relation: string,
      to: string,
      options: Omit<z.input<typeof relateInput>, "from" | "relation" | "to"> = {},
    ) => ({ ...options, from, relation, to }),
    run({ memory }: WorkflowContext, input) {
      const { from, relation, to } = input;
      const lineage = { ...input, scope: scopeIn(memory, input.scope), subject: from };
      const ends = { session: to, alsoAbout: [to] };
      const fields = { collection: RELATIONS.collection, kind: "fact" as const, ...ends, meta: { relation } };
      return memory.atomically((transaction) => rememberOn(transaction, lineage, `${from} ${relation} ${to}`, fields));
    },
  }),

  /** Breadth first, along the relations whose evidence still holds. */
  walk: operation({
    summary: "Follow the relations around an entity",
    ...FOR_AGENTS,
    effect: "read",
    input: walkInput,
    parameters: (name: string, options: Omit<z.input<typeof walkInput>, "name"> = {}) => ({ ...options, name }),
    run: ({ memory }: WorkflowContext, input) =>
      read(memory, (transaction) => walk(transaction, { ...input, scope: scopeIn(memory, input.scope) })),
  }),
};
