// What every HTTP door shares: who may reach it, how much they may send, and how it starts and stops.
import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import { badInput, MemsealError } from "../../base/error.js";
import { errorResponse, HttpError } from "./errors.js";

export interface Address {
  /** The interface to listen on. */
  host: string;
  /** 0 takes any free port. */
  port: number;
  /** Further names by which callers may reach the server, as behind a proxy. */
  allowHosts?: string[];
}

export interface Listener {
  url: string;
  close(): Promise<void>;
}

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"];
const bracketed = (host: string) => (isIPv6(host) ? `[${host}]` : host);
export const isLoopback = (host: string) => LOOPBACK_NAMES.includes(bracketed(host));

const HEADERS = {
  "Cache-Control": "no-store",
  "X-Content-Type-Options": "nosniff",
  "Referrer-Policy": "no-referrer",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
};

function hostnameOf(name: string): string {
  const url = URL.parse(`http://${bracketed(name)}`);
  if (url?.pathname !== "/") throw badInput(`"${name}" is not a host name. Give one such as memory.example.org.`);
  return url.hostname;
}

/** `Host` stops a page whose name was rebound to this address; `Origin` stops every other page, on any port. */
function checkCaller(names: string[], host = "", origin?: string): void {
  if (!names.includes(URL.parse(`http://${host}`)?.hostname ?? "")) {
    throw new HttpError(403, "bad_host", "This server does not answer to that host name. Add it with --allow-host.");
  }
  if (origin !== undefined && URL.parse(origin)?.host !== host.toLowerCase()) {
    throw new HttpError(403, "bad_origin", "Pages from other origins may not call this server.");
  }
}

/** Serves `routes` behind the checks above, with `/health`. A route may set a content policy of its own. */
export async function listen(routes: Hono, { host, port, allowHosts = [] }: Address): Promise<Listener> {
  const names = [...LOOPBACK_NAMES, ...[host, ...allowHosts].map(hostnameOf)];
  const site = new Hono()
    .onError(errorResponse)
    .notFound(() => errorResponse(new HttpError(404, "no_such_route", "Nothing is served for that method and path.")))
    .use(async (c, next) => {
      await next();
      for (const [name, value] of Object.entries(HEADERS)) if (!c.res.headers.has(name)) c.header(name, value);
    })
    .use((c, next) => {
      checkCaller(names, c.req.header("host"), c.req.header("origin"));
      return next();
    })
    .get("/health", (c) => c.json({ ok: true }))
    .route("/", routes);

  const server = createServer(getRequestListener(site.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, host), "listening").catch((cause: NodeJS.ErrnoException) => {
    const message = `Cannot listen on ${bracketed(host)}:${port} (${cause.code}). Choose another --port or --host.`;
    throw new MemsealError("cannot_listen", message, "refused", { cause });
  });
  return {
    url: `http://${bracketed(host)}:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
