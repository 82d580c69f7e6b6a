import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { LIMITS } from "../../verify/core/limits.js";
import { request } from "../../verify/solana/http.js";

async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

function shorten(limits) {
  const usual = { ...LIMITS };
  Object.assign(LIMITS, limits);
  onTestFinished(() => void Object.assign(LIMITS, usual));
}

function trickle(_, response) {
  const timer = setInterval(() => response.write("x"), 5);
  response.on("close", () => clearInterval(timer));
}

test("a reply past its limit is cut off", async () => {
  await expect(request(await serve(trickle), 3, "down")).rejects.toMatchObject({ code: "too_large" });
});

test.each([
  ["silence", { silenceSeconds: 0.05 }, () => {}],
  ["an endless trickle", { requestSeconds: 0.1 }, trickle],
])("%s is given up on", async (_, limits, handler) => {
  shorten(limits);
  await expect(request(await serve(handler), 1e6, "down")).rejects.toThrow(/did not answer in time/);
});

test("a redirect from loopback is not followed, and no message shows a URL's path", async () => {
  const paths = [];
  const url = await serve((incoming, response) => {
    paths.push(incoming.url);
    response.writeHead(302, { location: "/elsewhere" }).end();
  });
  await expect(request(`${url}/api-key`, 10, "down")).rejects.toMatchObject({
    message: `${new URL(url).host} answered 302.`,
  });
  expect(paths).toEqual(["/api-key"]);
});
