// Makes a tool of an operation from the shared table.
import * as z from "zod";
import type { Operation } from "../doors/table.js";
import { fromWire, type JsonSchema, parseWire, wireSchema } from "../doors/wire.js";
import type { ToolOffer } from "../operations/declare.js";
import type { Tool } from "./tool.js";

const isScalar = ({ type }: JsonSchema) => ["string", "number", "integer", "boolean"].includes(String(type));
const isFlat = (schema: JsonSchema) => isScalar(schema.type === "array" ? (schema.items as JsonSchema) : schema);

/** A nested field is offered as JSON text, because several clients cannot fill in objects or unions. */
function flattened(field: z.ZodType): z.ZodType {
  const { description = "", ...schema } = wireSchema(field);
  if (isFlat(schema)) return field;
  const text = z.string().transform((json, context) => {
    try {
      return fromWire(field, JSON.parse(json));
    } catch {
      context.addIssue({ code: "custom", message: "must be JSON text" });
      return z.NEVER;
    }
  });
  const shape = schema.properties || schema.items ? ` that fits ${JSON.stringify(schema)}` : "";
  return (isOptional(field) ? text.optional() : text).describe(`${description} (as JSON text${shape})`.trim());
}

const isOptional = (field: z.ZodType) => field.safeParse(undefined).success;

const recordId = z.string().regex(/^[0-9a-f]{32}$/);
const writeResult = z.object({ id: recordId, outcome: z.string(), request: recordId.optional() });
const routedWrite = z.object({ result: writeResult });

function remarkOn(result: unknown): string | undefined {
  const { id, outcome, request } =
    writeResult.safeParse(result).data ?? routedWrite.safeParse(result).data?.result ?? {};
  if (outcome === "retired") return "This did not become the current value. The result's policy says why.";
  if (outcome !== "held") return undefined;
  const waits = request
    ? "The record stays in use: archiving it is held for the owner's review. Do not refute it again."
    : "This write is held for the owner's review, and no agent can read it until then. Do not write it again.";
  return (
    `${waits} The owner sees it with \`memseal review\`, and approves it with \`memseal approve ${request ?? id}\`. ` +
    "Never run that yourself."
  );
}

export function toolFor(operation: Operation, offer: ToolOffer, run: Tool["run"]): Tool {
  const { optional, content, defaults } = offer;
  const fields = Object.entries<z.ZodType>(operation.input.shape)
    .filter(([name, field]) => !isOptional(field) || (optional?.includes(name) ?? true))
    .map(([name, field]) => [name === content ? "content" : name, flattened(field)]);
  return {
    name: offer.name ?? `memory_${operation.name}`,
    description: offer.description ?? `${operation.summary}.`,
    input: z.object(Object.fromEntries(fields)),
    effect: operation.effect,
    idempotent: offer.idempotent,
    async run(given) {
      const named = Object.entries(given).map(([name, value]) => [
        name === "content" ? (content ?? name) : name,
        value,
      ]);
      return run(parseWire(operation.input, { ...defaults, ...Object.fromEntries(named) }));
    },
    remark: remarkOn,
  };
}
