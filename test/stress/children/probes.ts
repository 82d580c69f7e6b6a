// A probe gives an input of the size that it is asked for.
import { once } from "node:events";
import { createServer } from "node:http";

export const chars = (n) =>
  "ab "
    .repeat(n / 3 + 1)
    .slice(0, n - 1)
    .concat("c");
export const times = (n, item) => Array(n).fill(item);
export const fields = (n, value) => Object.fromEntries(Array.from({ length: n }, (_, at) => [`f${at}`, value]));
export const refuse = (code) => Promise.reject({ code, message: code });

/** Input at these limits is real work, so only the refusal is tried. */
export const pastOnly = (probe) => Object.assign(probe, { pastOnly: true });

/** Runs `use` with the URL of a server on loopback. `answer` is the body of each reply, or a handler. */
export async function serving(answer, use) {
  const server = createServer(typeof answer === "function" ? answer : (_, response) => response.end(answer));
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    return await use(`http://127.0.0.1:${server.address().port}`);
  } finally {
    server.close().closeAllConnections();
  }
}
