import pTimeout from "p-timeout";
import * as z from "zod";

const LONGEST_TIMER_MS = 2 ** 31 - 1;
export const timeLimit = z.int().min(1).max(LONGEST_TIMER_MS);

/** Aborts the signal after `ms`, and waits for `work`. Unlike `AbortSignal.timeout`, it keeps the process alive. */
export function withTimeLimit<Result>(ms: number, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  const running = work(controller.signal);
  function abortAndWait() {
    controller.abort(new DOMException("The time limit has passed.", "TimeoutError"));
    return running;
  }
  return pTimeout(running, { milliseconds: ms, fallback: abortAndWait });
}
