import { createMcpHandler } from "@modelcontextprotocol/server";
import { Hono } from "hono";
import { authenticator } from "../http/bearer.js";
import { bodyOf, MAX_BODY_BYTES } from "../http/limits.js";
import { type Address, type Listener, listen } from "../http/site.js";
import { createServer, type Toolbox } from "./tool.js";

/** Serves Streamable HTTP at `/mcp`, to callers who hold the token. */
export async function serveOverHttp(toolbox: Toolbox, address: Address, token: string): Promise<Listener> {
  const authenticate = authenticator([{ token }]);
  const handler = createMcpHandler(() => createServer(toolbox), { maxRequestBodySize: MAX_BODY_BYTES });
  const routes = new Hono().all("/mcp", async (c) => {
    authenticate(c.req.header("authorization"));
    const { url, method, headers, signal } = c.req.raw;
    const body = method === "POST" ? await bodyOf(c) : null;
    return handler.fetch(new Request(url, { method, headers, signal, body }));
  });
  const listener = await listen(routes, address);
  return {
    url: `${listener.url}/mcp`,
    async close() {
      await handler.close();
      await listener.close();
    },
  };
}
