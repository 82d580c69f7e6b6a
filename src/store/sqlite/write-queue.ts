import { setTimeout as sleep } from "node:timers/promises";
import pTimeout from "p-timeout";
import { LOCK_WAIT_MS } from "./database.js";

const LONGEST_PAUSE_MS = 25;

/** Thrown by a write that has done nothing, because another process holds the lock. */
export class LockTaken extends Error {
  /** `failure` is what to tell the caller once it has waited long enough. */
  constructor(readonly failure: unknown) {
    super();
  }
}

/** Runs writes in the order asked. A wait for another process never blocks the thread. */
export class WriteQueue {
  private waiting = 0;
  private last: Promise<unknown> = Promise.resolve();

  /** `write` is tried until it does not throw `LockTaken`: before this returns, if no other waits. */
  async run<Result>(write: () => Result, signal?: AbortSignal): Promise<Result> {
    signal?.throwIfAborted();
    if (this.waiting === 0) {
      try {
        return write();
      } catch (error) {
        if (!(error instanceof LockTaken)) throw error;
      }
    }
    const earlier = this.last;
    const done = this.afterWaiting(earlier, write, signal);
    // One that is cancelled settles early, and the next must still wait for those before it.
    this.last = done.catch(() => earlier).then(() => {});
    return done;
  }

  /** Resolves once every write that was asked for has run or failed. */
  async drained(): Promise<void> {
    while (this.waiting > 0) await this.last;
  }

  private async afterWaiting<Result>(earlier: Promise<unknown>, write: () => Result, signal?: AbortSignal) {
    const deadline = performance.now() + LOCK_WAIT_MS;
    this.waiting++;
    try {
      await pTimeout(earlier, { milliseconds: Infinity, signal });
      for (let pause = 1; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
        signal?.throwIfAborted();
        try {
          return write();
        } catch (error) {
          if (!(error instanceof LockTaken)) throw error;
          if (performance.now() > deadline) throw error.failure;
        }
        await sleep(pause);
      }
    } finally {
      this.waiting--;
    }
  }
}
