import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import type { Call, FaultKind, Faults } from "./faults.js";

export interface Reply {
  status: number;
  /** An object is sent as JSON. */
  body: string | Uint8Array | object;
  headers?: Record<string, string>;
}

export interface Route {
  call: Call;
  act(fault?: FaultKind): Reply | Promise<Reply>;
}

export type Router = (method: string, path: string, body: Buffer) => Route | undefined;

// The verifier page asks from a file: origin. All that is served here is public or worthless.
const CORS = { "access-control-allow-origin": "*", "access-control-allow-headers": "*" };

function send(response: ServerResponse, { status, body, headers }: Reply): void {
  const isRaw = typeof body === "string" || body instanceof Uint8Array;
  response.writeHead(status, { ...CORS, "content-type": isRaw ? "text/plain" : "application/json", ...headers });
  response.end(isRaw ? body : JSON.stringify(body));
}

/** Serves a router through the faults. */
export function serverOf(router: Router, faults: Faults) {
  async function answer(request: IncomingMessage): Promise<Reply | undefined> {
    if (request.method === "OPTIONS") return { status: 204, body: "" };
    const { pathname } = new URL(request.url ?? "/", "http://localnet");
    const route = router(request.method ?? "GET", pathname, await buffer(request));
    if (!route) return { status: 404, body: "Not found" };

    const fault = faults.strike(route.call);
    await faults.observe?.(route.call, "arrived");
    if (fault?.kind === "dropRequest") return undefined;
    if (typeof fault?.kind === "number") {
      const asksToWait = fault.kind === 429 && fault.retryAfter !== null;
      const headers = asksToWait ? { "retry-after": String(fault.retryAfter) } : undefined;
      return { status: fault.kind, body: "A fault of the localnet", headers };
    }
    const reply = await route.act(fault?.kind);
    await faults.observe?.(route.call, "acted");
    return fault?.kind === "dropReply" ? undefined : reply;
  }

  return createServer((request, response) => {
    answer(request).then(
      (reply) => (reply ? send(response, reply) : response.destroy()),
      (error) => send(response, { status: 400, body: String(error) }),
    );
  });
}
