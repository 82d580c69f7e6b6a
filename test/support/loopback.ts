import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/**
 * A server on loopback. `answer({ method, url, headers, body })` gives `{ status, headers, body }`, where an object goes as
 * JSON; or "reset" to drop the connection, or "hang" to keep it and say nothing.
 */
export async function serve(answer) {
  const requests = [];
  const server = createServer(async (incoming, outgoing) => {
    const request = {
      method: incoming.method,
      url: incoming.url,
      headers: incoming.headers,
      body: await text(incoming),
    };
    requests.push(request);
    const reply = await answer(request);
    if (reply === "hang") return;
    if (reply === "reset") return void incoming.socket.destroy();
    const { status = 200, headers = {}, body = "" } = reply;
    outgoing.sendDate = headers.date === undefined;
    outgoing.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const stop = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { url: `http://127.0.0.1:${port}`, port, requests, stop };
}

/** Passes a request on to another server, and gives its answer in the form that `serve` takes. */
export async function forward(origin, { method, url, headers, body }) {
  const { host, connection, "content-length": length, ...passed } = headers;
  const response = await fetch(origin + url, { method, headers: passed, body: body || undefined, redirect: "manual" });
  const type = response.headers.get("content-type") ?? "application/json";
  return { status: response.status, headers: { "content-type": type }, body: await response.text() };
}
