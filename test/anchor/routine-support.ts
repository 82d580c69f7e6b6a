import { onTestFinished } from "vitest";
import { startWitness } from "../../scripts/fixtures/witness.mjs";
import { forward, serve } from "../support/loopback.js";
import { tempMemory, testClock } from "../support/memory.js";
import { fill } from "./support.js";

/** A protected store whose clock starts far enough back that a test's days never pass the localnet's. */
export async function nightlyStore(options = {}) {
  const clock = testClock(new Date(Date.now() - 100 * 86_400_000).toISOString());
  const passphrase = options.keyProvider ? undefined : "a passphrase for the night";
  const opened = await tempMemory({ passphrase, clock, ...options });
  const ids = (await fill(opened.memory, 3)).map(({ id }) => id);
  return { ...opened, clock, passphrase, ids, l3: opened.memory.l3, key: opened.memory.verifierKey };
}

/** A server that stops when the current test ends. */
export async function served(answer) {
  const server = await serve(answer);
  onTestFinished(server.stop);
  return server;
}

/** A witness that keeps the size of what it last cosigned, and answers 409 to any other old size. */
export async function witnessWithState() {
  const { key, address } = await startWitness(Date.now);
  const state = { size: 0 };
  const server = await served((request) => {
    const [header, note] = request.body.split("\n\n");
    if (Number(header.split(/\s/)[1]) !== state.size) return { status: 409, body: `${state.size}\n` };
    state.size = Number(note.split("\n")[1]);
    return forward(address.slice(key.length + 1), request);
  });
  return { ...server, key, state, address: `${key}@${server.url}` };
}

/** By kind: `ok`, or the code of the failure. */
export const outcomesOf = ({ destinations }) =>
  Object.fromEntries(destinations.map(({ kind, error }) => [kind, error?.code ?? "ok"]));
