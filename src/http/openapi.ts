import generated from "../../generated/results.json" with { type: "json" };
import manifest from "../../package.json" with { type: "json" };
import { OPERATIONS, type Operation } from "../doors/table.js";
import { wireSchema } from "../doors/wire.js";
import { ROLES } from "./grants.js";

/** What `npm run generate` makes of the operations' types. */
interface ResultSchemas {
  results: Record<string, object>;
  components: Record<string, object>;
}

const json = (schema?: object) => ({ "application/json": { schema } });
const FAILURE = { $ref: "#/components/responses/Failure" };
const TEXT = { type: "string" };

const fields = (properties: object, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});

const ERROR = fields({ error: fields({ code: { ...TEXT, description: "Stable" }, message: TEXT }) });
const HEALTH = fields({ ok: { type: "boolean" } });
const CALLER = fields(
  { role: { ...TEXT, enum: ROLES }, operations: { type: "array", items: TEXT }, scope: TEXT, agent: TEXT },
  ["role", "operations"],
);

function describe({ name, summary, roles, effect, input }: Operation, { results }: ResultSchemas) {
  const schema = wireSchema(input);
  return {
    operationId: name,
    summary,
    "x-roles": ["owner", ...roles],
    "x-effect": effect,
    requestBody: { required: schema.required !== undefined, content: json(schema) },
    responses: {
      200: {
        description: "What the library returns, in snake_case. As text/plain, the same inside a fence, for a model.",
        content: { ...json(results[name]), "text/plain": { schema: TEXT } },
      },
      default: FAILURE,
    },
  };
}

const simpleGet = (operationId: string, summary: string, result: object) => ({
  operationId,
  summary,
  responses: { 200: { description: summary, content: json(result) }, default: FAILURE },
});

export const openApiDocument = (schemas: ResultSchemas = generated) => ({
  openapi: "3.1.0",
  info: { title: "memseal", version: manifest.version, description: manifest.description },
  security: [{ token: [] }],
  paths: {
    "/health": { get: { ...simpleGet("health", "That the server is up", HEALTH), security: [] } },
    "/v1": {
      get: simpleGet("whoami", "The token's role, scope and operations", { $ref: "#/components/schemas/Caller" }),
    },
    ...Object.fromEntries(
      OPERATIONS.map((operation) => [`/v1/${operation.name}`, { post: describe(operation, schemas) }]),
    ),
  },
  components: {
    schemas: { ...schemas.components, Caller: CALLER },
    securitySchemes: { token: { type: "http", scheme: "bearer" } },
    responses: { Failure: { description: "Why the call failed", content: json(ERROR) } },
  },
});
