import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import pTimeout from "p-timeout";
import { LOCK_WAIT_MS } from "./database.js";

// SQLite's lock has no queue. So one that waits tries often, and one that has kept the lock busy leaves a gap.
const RETRY_MS = 2;
const LONGEST_TURN_MS = 250;
const GAP_MS = 5;

const LARGEST_GROUP = 256;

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
  /** The queue's last item, if that is a group that has not begun. */
  private group: { members: unknown[]; outcomes: Promise<unknown[]> } | undefined;
  /** When this process last took the lock after a gap, and when it last let go of it. */
  private turn = { began: -Infinity, ended: -Infinity };

  /** `write` is tried until it does not throw `LockTaken`: before this returns, if no other waits. */
  async run<Result>(write: () => Result, signal?: AbortSignal): Promise<Result> {
    signal?.throwIfAborted();
    if (this.waiting === 0 && !this.owesGap) {
      try {
        return this.inTurn(write);
      } catch (error) {
        if (!(error instanceof LockTaken)) throw error;
      }
    }
    return this.enqueue(this.last, write, signal);
  }

  /** Waits a turn of the event loop for others to join. `write` gives an outcome for each member, and is always the same. */
  async runInGroup<Member, Outcome>(member: Member, write: (members: Member[]) => Outcome[]): Promise<Outcome> {
    if (!this.group || this.group.members.length === LARGEST_GROUP) {
      const members: Member[] = [];
      const begin = () => {
        if (this.group?.members === members) this.group = undefined;
        return write(members);
      };
      const outcomes = this.enqueue(this.last.then(nextTurn), begin);
      this.group = { members, outcomes };
    }
    const { members, outcomes } = this.group;
    const place = members.push(member) - 1;
    return (await outcomes)[place] as Outcome;
  }

  /** Resolves once every write that was asked for has run or failed. */
  async drained(): Promise<void> {
    while (this.waiting > 0) await this.last;
  }

  private get owesGap(): boolean {
    const { began, ended } = this.turn;
    return ended - began > LONGEST_TURN_MS && performance.now() - ended < GAP_MS;
  }

  private inTurn<Result>(write: () => Result): Result {
    const now = performance.now();
    const began = now - this.turn.ended < GAP_MS ? this.turn.began : now;
    const result = write();
    this.turn = { began, ended: performance.now() };
    return result;
  }

  private enqueue<Result>(earlier: Promise<unknown>, write: () => Result, signal?: AbortSignal): Promise<Result> {
    this.group = undefined;
    const done = this.afterWaiting(earlier, write, signal);
    // One that is cancelled settles early, and the next must still wait for those before it.
    this.last = done.catch(() => earlier).then(() => {});
    return done;
  }

  private async afterWaiting<Result>(earlier: Promise<unknown>, write: () => Result, signal?: AbortSignal) {
    const deadline = performance.now() + LOCK_WAIT_MS;
    this.waiting++;
    try {
      await (signal ? pTimeout(earlier, { milliseconds: Infinity, signal }) : earlier);
      for (; ; await sleep(RETRY_MS)) {
        signal?.throwIfAborted();
        try {
          if (!this.owesGap) return this.inTurn(write);
        } catch (error) {
          if (!(error instanceof LockTaken)) throw error;
          if (performance.now() > deadline) throw error.failure;
        }
      }
    } finally {
      this.waiting--;
    }
  }
}
