import manifest from "../../package.json" with { type: "json" };
import type { Operation } from "../operations/operation.js";
import { OPERATIONS } from "../operations/table.js";
import { wireSchema } from "../operations/wire.js";

const json = (schema: object) => ({ "application/json": { schema } });
const FAILURE = { $ref: "#/components/responses/Failure" };

const ERROR_SCHEMA = {
  type: "object",
  required: ["error"],
  properties: {
    error: {
      type: "object",
      required: ["code", "message"],
      properties: { code: { type: "string", description: "Stable" }, message: { type: "string" } },
    },
  },
};

function describe({ name, summary, roles, effect, input }: Operation) {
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
        content: { ...json({}), "text/plain": { schema: { type: "string" } } },
      },
      default: FAILURE,
    },
  };
}

const simpleGet = (operationId: string, summary: string) => ({
  operationId,
  summary,
  responses: { 200: { description: summary, content: json({ type: "object" }) }, default: FAILURE },
});

export const openApiDocument = () => ({
  openapi: "3.1.0",
  info: { title: "memseal", version: manifest.version, description: manifest.description },
  security: [{ token: [] }],
  paths: {
    "/health": { get: { ...simpleGet("health", "That the server is up"), security: [] } },
    "/v1": { get: simpleGet("whoami", "The token's role, scope and operations") },
    ...Object.fromEntries(OPERATIONS.map((operation) => [`/v1/${operation.name}`, { post: describe(operation) }])),
  },
  components: {
    securitySchemes: { token: { type: "http", scheme: "bearer" } },
    responses: { Failure: { description: "Why the call failed", content: json(ERROR_SCHEMA) } },
  },
});
