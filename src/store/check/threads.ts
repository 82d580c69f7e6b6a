// The threads that help one run of `verify`. Nobody waits for them: what they have not answered by the time it is
// needed, the asker does itself. So a thread that dies, lags or never starts costs only time.

import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import { attempt } from "../../../base/attempt.js";

/** Below this, starting a thread takes longer than the work that it spares. */
const ENTRIES_WORTH_A_THREAD = 5000;

export type Task = "checkFile" | "unsealPage";

export interface Thread<Question, Answer> {
  ask(question: Question): void;
  /** The next answer, in the order asked, if it has come. */
  answer(): Answer | undefined;
}

export class Threads {
  private readonly started: { port: MessagePort; ended: Promise<unknown> }[] = [];

  /** By default `program` is thread-main.ts, as the build leaves it. */
  constructor(
    private readonly program?: URL,
    readonly fromEntries = ENTRIES_WORTH_A_THREAD,
  ) {}

  start<Question, Answer>(task: Task): Thread<Question, Answer> | undefined {
    const { port1: port, port2: theirs } = new MessageChannel();
    // It is given keys, so it runs none of the code that the process's flags or NODE_OPTIONS would load into it.
    const options = { workerData: { task, port: theirs }, transferList: [theirs], execArgv: [], env: {} };
    const worker = attempt(() => new Worker(this.program ?? new URL("verify-thread.js", import.meta.url), options));
    if (!worker) return undefined;
    this.started.push({ port, ended: new Promise((resolve) => worker.on("error", () => {}).on("exit", resolve)) });
    return {
      ask: (question) => port.postMessage(question),
      answer: () => receiveMessageOnPort(port)?.message,
    };
  }

  /** Once this resolves, no thread is left that holds a key or reads the file. */
  async end(): Promise<void> {
    for (const { port } of this.started) port.close();
    await Promise.all(this.started.map(({ ended }) => ended));
  }
}
