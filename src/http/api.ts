import { Hono } from "hono";
import { attempt } from "../../base/attempt.js";
import { utf8Decoder } from "../../base/text.js";
import { OPERATIONS, runOverWire } from "../doors/table.js";
import { enclose } from "../guard/fence.js";
import type { Memory } from "../memory/memory.js";
import { authenticator } from "./bearer.js";
import { errorResponse, HttpError, withoutPaths } from "./errors.js";
import { callerOf, type Grant, mayCall } from "./grants.js";
import { bodyOf } from "./limits.js";
import { openApiDocument } from "./openapi.js";

function inputOf(bytes: Uint8Array): unknown {
  const input: unknown = bytes.byteLength === 0 ? {} : attempt(() => JSON.parse(utf8Decoder().decode(bytes)));
  if (input === undefined) throw new HttpError(400, "invalid_json", "The body must be one JSON object, in UTF-8.");
  return input;
}

/** Every operation as `POST /v1/<name>`, for the holders of the given tokens. Serve it with `listen`. */
export function apiRoutes(memory: Memory, grants: Grant[]): Hono {
  const authenticate = authenticator(grants.map((grant) => ({ ...grant, memory: memory.as(callerOf(grant)) })));
  const routes = new Hono().onError(errorResponse).get("/openapi.json", (c) => c.json(openApiDocument()));

  routes.get("/v1", (c) => {
    const { role, memory } = authenticate(c.req.header("authorization"));
    const operations = OPERATIONS.filter((operation) => mayCall(role, operation)).map(({ name }) => name);
    return c.json({ role, scope: memory.caller.scope, agent: memory.caller.agent, operations });
  });

  routes.all("/v1/:name", async (c) => {
    // No byte of the body is read for a caller who would be refused.
    const { role, memory } = authenticate(c.req.header("authorization"));
    const operation = OPERATIONS.find(({ name }) => name === c.req.param("name"));
    if (!operation) throw new HttpError(404, "no_such_operation", "There is no such operation. GET /v1 lists yours.");
    if (c.req.method !== "POST") throw new HttpError(405, "wrong_method", "Call an operation with POST.");
    if (!mayCall(role, operation)) throw new HttpError(403, "forbidden", `The role ${role} cannot call this.`);

    const result = await runOverWire(operation, memory, inputOf(await bodyOf(c))).catch((error) => {
      throw role === "owner" && memory.caller.scope === undefined ? error : withoutPaths(error);
    });
    if (c.req.header("accept") === "text/plain") return c.text(enclose(JSON.stringify(memory.forModel(result))));
    return c.body(JSON.stringify(result), 200, { "Content-Type": "application/json" });
  });
  return routes;
}
