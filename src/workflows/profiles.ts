import * as z from "zod";
import { attempt } from "../../base/attempt.js";
import { badInput } from "../../base/error.js";
import { anyId, name, recordOf, shortText } from "../../base/fields.js";
import { entryOf } from "../../base/maps.js";
import type { Transaction } from "../memory/atomic.js";
import { FOR_AGENTS, operation } from "../operations/declare.js";
import { fold } from "../search/terms.js";
import { type Filed, filedIn, isAdmitted, lineageFields, read, scopeField, scopeIn } from "./collections.js";
import type { WorkflowContext } from "./context.js";
import { footingOf, rememberOn } from "./evidence.js";

const TYPES = {
  string: { schema: shortText, wanted: "text" },
  number: { schema: z.number(), wanted: "a number" },
  boolean: { schema: z.boolean(), wanted: "true or false" },
  date: { schema: z.iso.date(), wanted: "a date like 2026-03-01" },
  list: { schema: z.array(shortText), wanted: 'a list like ["a", "b"]' },
};

const typeName = z.enum(["string", "number", "boolean", "date", "list"]);
/** A type's name, or the strings that the field may be. */
const fieldType = z.union([typeName, z.array(shortText).min(1).max(100)], {
  error: "must be string, number, boolean, date, list, or an array of the allowed values",
});
const fieldName = name.regex(/^\p{L}[\p{L}\p{M}\p{N}_ .-]{0,63}$/u, "must be a short name that starts with a letter");
const fieldValue = z.union([shortText, z.number(), z.boolean(), z.array(shortText).max(100)], {
  error: "must be text, a number, true or false, or a list of texts",
});

export type FieldType = z.output<typeof fieldType>;
export type FieldValue = z.output<typeof fieldValue>;

const defineInput = z.strictObject({
  fields: recordOf(fieldName, fieldType, 1000).describe(
    'Each field\'s type, such as {"seats":"number","plan":["free","pro"]}',
  ),
  scope: scopeField,
});
const profileInput = z.strictObject({ subject: name.describe("Whom it is about"), scope: scopeField });
const setInput = profileInput.extend({
  field: fieldName.describe("The field's name"),
  value: fieldValue.describe("Its value"),
  evidence: z.array(anyId).min(1).max(100).describe("Ids of the records that say so"),
  source: lineageFields.source,
  scope: lineageFields.scope,
});

const DEFINITIONS = {
  collection: "profile_definition",
  ownerOnly: true,
  data: z.object({ fields: z.array(z.tuple([z.string(), fieldType])) }),
};

/** The value stands under its field's name, where the guard can see that a `password` is one. */
const CLAIMS = {
  collection: "profile_field",
  data: z.object({ field: fieldName, value: z.record(z.string(), fieldValue) }),
};

export interface Supported {
  value: FieldValue;
  /** The claims that give this value, with what each rests on. */
  sources: { id: string; evidence: string[]; source?: string }[];
}

export type ProfileField = { name: string } & (
  | ({ status: "known" } & Supported)
  | { status: "conflict"; candidates: Supported[] }
  | { status: "unknown"; reason: "never_set" | "stale" }
);

export interface Profile {
  subject: string;
  fields: ProfileField[];
}

type FieldTypes = Map<string, FieldType>;

function typesIn(transaction: Transaction, scope: string): FieldTypes {
  const [definition] = filedIn(transaction, DEFINITIONS, { scope });
  return new Map(definition?.data.fields);
}

function fits(types: FieldTypes, field: string, value: FieldValue): boolean {
  const type = types.get(field);
  if (type === undefined) return types.size === 0;
  return (Array.isArray(type) ? z.enum(type) : TYPES[type].schema).safeParse(value).success;
}

/** Equal for values that differ only in spelling, or in the order of a list. */
const valueKey = (value: FieldValue) =>
  typeof value === "object" ? JSON.stringify(value.map(fold).sort()) : `${typeof value} ${fold(String(value)).trim()}`;

type FieldClaim = Filed<z.output<typeof CLAIMS.data>>;

function fieldOf(transaction: Transaction, name: string, claims: FieldClaim[], types: FieldTypes): ProfileField {
  const values = new Map<string, Supported>();
  for (const { record, data } of claims) {
    const value = data.value[name];
    if (value === undefined || !fits(types, name, value) || footingOf(transaction, record) !== "holds") continue;
    const supported = entryOf(values, valueKey(value), () => ({ value, sources: [] }));
    supported.sources.push({ id: record.id, evidence: record.derivedFrom, source: record.source });
  }
  const [only, ...others] = values.values();
  if (!only) return { name, status: "unknown", reason: claims.length > 0 ? "stale" : "never_set" };
  return others.length > 0
    ? { name, status: "conflict", candidates: [only, ...others] }
    : { name, status: "known", ...only };
}

export function profileOf(transaction: Transaction, subject: string, scope: string): Profile {
  const types = typesIn(transaction, scope);
  const claims = new Map<string, FieldClaim[]>(Array.from(types.keys(), (field) => [field, []]));
  for (const claim of [...filedIn(transaction, CLAIMS, { scope, subject })].reverse()) {
    const { record, data } = claim;
    // One that was written past `set` has not been through review as an identity, or rests on nothing.
    if (!isAdmitted(record) || record.kind !== "identity" || record.derivedFrom.length === 0) continue;
    if (types.size === 0 && !claims.has(data.field)) claims.set(data.field, []);
    claims.get(data.field)?.push(claim);
  }
  return { subject, fields: Array.from(claims, ([field, made]) => fieldOf(transaction, field, made, types)) };
}

export function valuesOf(field: ProfileField): Supported[] {
  if (field.status === "unknown") return [];
  return field.status === "known" ? [field] : field.candidates;
}

export function describeField(field: ProfileField): string {
  if (field.status === "unknown") return `${field.name}: unknown`;
  const shown = valuesOf(field).map(({ value }) => JSON.stringify(value));
  return `${field.name}: ${field.status === "conflict" ? "in conflict, " : ""}${shown.join(" or ")}`;
}

/** Commands and tools can only send text, so `"5"` is read as 5 for a field that is declared a number. */
function readAs(type: FieldType | undefined, value: FieldValue): FieldValue {
  if (typeof value !== "string" || (type !== "number" && type !== "boolean" && type !== "list")) return value;
  return attempt(() => fieldValue.parse(JSON.parse(value))) ?? value;
}

function typedValue(types: FieldTypes, field: string, given: FieldValue): FieldValue {
  const type = types.get(field);
  const value = readAs(type, given);
  if (fits(types, field, value)) return value;
  if (type === undefined) {
    throw badInput(`Profiles have no field "${field}". Read one to see its fields.`, "unknown_field");
  }
  const wanted = Array.isArray(type) ? `one of ${JSON.stringify(type)}` : TYPES[type].wanted;
  throw badInput(`value: "${field}" must be ${wanted}.`, "wrong_field_type");
}

export const profileOperations = {
  /** Checks every field's evidence afresh. A value that no longer holds is not shown. */
  get: operation({
    name: "get_profile",
    summary: "Give a subject's fields, each known with its sources, unknown or in conflict",
    ...FOR_AGENTS,
    effect: "read",
    input: profileInput,
    tool: { set: "workflows", name: "memory_profile" },
    parameters: (subject: string, options: { scope?: string } = {}) => ({ ...options, subject }),
    run: ({ memory }: WorkflowContext, { subject, scope }) =>
      read(memory, (transaction) => profileOf(transaction, subject, scopeIn(memory, scope))),
  }),

  /** Claims a value for a field. An agent's claim is held for the owner, like any identity or preference. */
  set: operation({
    name: "set_profile",
    summary: "Claim a value for one field of a subject's profile",
    ...FOR_AGENTS,
    effect: "write",
    input: setInput,
    parameters: (
      subject: string,
      field: string,
      value: FieldValue,
      options: Omit<z.input<typeof setInput>, "subject" | "field" | "value">,
    ) => ({ ...options, subject, field, value }),
    run({ memory }: WorkflowContext, input) {
      const scope = scopeIn(memory, input.scope);
      return memory.atomically((transaction) => {
        const typed = typedValue(typesIn(transaction, scope), input.field, input.value);
        return rememberOn(transaction, { ...input, scope }, `${input.field}: ${JSON.stringify(typed)}`, {
          collection: CLAIMS.collection,
          kind: "identity",
          meta: { field: input.field, value: { [input.field]: typed } },
        });
      });
    },
  }),

  /** Replaces the fields of a scope's profiles. While none is defined, any field takes any type. */
  define: operation({
    name: "define_profile",
    summary: "Replace the fields and types of a scope's profiles",
    access: "owner",
    effect: "write",
    input: defineInput,
    parameters: (fields: Record<string, FieldType>, options: { scope?: string } = {}) => ({ ...options, fields }),
    run({ memory }: WorkflowContext, input) {
      const scope = scopeIn(memory, input.scope);
      const entries = Object.entries(input.fields);
      return memory.atomically((transaction) => {
        const [last] = filedIn(transaction, DEFINITIONS, { scope });
        const isRepeat = JSON.stringify(last?.data.fields) === JSON.stringify(entries);
        return transaction.remember(`profile fields: ${Object.keys(input.fields).join(", ")}`, {
          collection: DEFINITIONS.collection,
          kind: "decision",
          scope,
          meta: { fields: entries, after: isRepeat ? last?.record.meta.after : last?.record.id },
        });
      });
    },
  }),
};
