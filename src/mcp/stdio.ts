import { Console } from "node:console";
import { PassThrough, Writable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { INVALID_REQUEST } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { printable } from "../guard/printable.js";
import { BODY_LIMITS, hasTooManyValues, MAX_BODY_BYTES } from "../http/limits.js";
import { callTool, createServer, type Toolbox } from "./tool.js";

/** JSON-RPC would give it a null id. MCP leaves the id out, and its clients reject a null one. */
const TOO_LONG = {
  jsonrpc: "2.0",
  error: { code: INVALID_REQUEST, message: `A message may be ${BODY_LIMITS}.` },
};

/** Whole lines, less those past the limit, on which the SDK's transport would close. */
async function* linesOf(input: AsyncIterable<Buffer>, onTooLong: () => void) {
  let pieces: Buffer[] = [];
  let length = 0;
  for await (let chunk of input) {
    while (chunk.length > 0) {
      const end = chunk.indexOf("\n") + 1;
      const piece = chunk.subarray(0, end || chunk.length);
      chunk = chunk.subarray(piece.length);
      length += piece.length;
      if (length <= MAX_BODY_BYTES) pieces.push(piece);
      if (end === 0) break;
      const line = Buffer.concat(pieces);
      if (length <= MAX_BODY_BYTES && !hasTooManyValues(line)) yield line;
      else onTooLong();
      pieces = [];
      length = 0;
    }
  }
}

/** Reads standard input, and answers through `send`. Resolves once the input has ended and every call has been answered. */
export async function serveOverStdio(toolbox: Toolbox, send: (text: string) => Promise<unknown>): Promise<void> {
  // Standard output belongs to the protocol, whatever a hook or a library logs.
  globalThis.console = new Console(process.stderr);

  const running = new Set<Promise<unknown>>();
  const trackedCall: typeof callTool = (tool, input) => {
    const call = callTool(tool, input).finally(() => running.delete(call));
    running.add(call);
    return call;
  };
  const messages = new PassThrough();
  const replies = new Writable({
    decodeStrings: false,
    write: (line, _encoding, done) => void send(printable(line)).then(() => done()),
  });
  const server = serveStdio(() => createServer(toolbox, trackedCall), {
    transport: new StdioServerTransport(messages, replies),
    onerror: (error) => console.error(`memseal: ignored a message (${error.name})`),
  });

  const refuse = () => replies.write(`${JSON.stringify(TOO_LONG)}\n`);
  for await (const line of linesOf(process.stdin, refuse)) messages.write(line);
  do {
    await Promise.all(running);
    await nextTurn();
  } while (running.size > 0);
  await nextTurn();
  await server.close();
}
