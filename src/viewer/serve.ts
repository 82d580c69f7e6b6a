// The viewer is three files beside the HTTP door. They hold nothing of the store, so they need no token.
import { readFileSync } from "node:fs";
import { apiRoutes } from "../http/api.js";
import type { Grant } from "../http/grants.js";
import { type Address, type Listener, listen } from "../http/site.js";
import type { Memory } from "../memory/memory.js";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src data:",
  "connect-src 'self'",
  "form-action 'none'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
  // With no policy to make a trusted type, the browser refuses to parse any string as markup.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

const FILES = [
  { path: "/", name: "index.html", type: "text/html" },
  { path: "/main.js", name: "main.js", type: "text/javascript" },
  { path: "/style.css", name: "style.css", type: "text/css" },
];

export function serveViewer(memory: Memory, grant: Grant, address: Address): Promise<Listener> {
  const routes = apiRoutes(memory, [grant]);
  for (const { path, name, type } of FILES) {
    // The build puts them beside the bundle that this module is in.
    const text = readFileSync(new URL(`viewer/${name}`, import.meta.url), "utf8");
    const headers = { "Content-Type": `${type}; charset=utf-8`, "Content-Security-Policy": POLICY };
    routes.get(path, (c) => c.body(text, 200, headers));
  }
  return listen(routes, address);
}
