import { attempt } from "../../../base/attempt.js";
import { type Bodies, READ_AHEAD, type WrappedPage } from "../bodies.js";
import type { Thread } from "./threads.js";
import type { Unsealed } from "./unseal.js";

/** How far ahead of the replay the thread is kept. */
const MOST_PAGES = 64;

/**
 * Has a thread unseal the bodies that a replay is about to reach. The thread never opens the file: it is handed rows that
 * the replay's own transaction has read, so both see one snapshot.
 */
export class UnsealAhead {
  /** The entries of each page that has been asked for, and not yet received. */
  private readonly asked: number[][] = [];
  private nextToAsk = 0;
  private readonly answered = new Map<number, Unsealed>();
  /** The last body that the thread has answered for. */
  private answeredUntil = -1;

  constructor(
    private readonly thread: Thread<WrappedPage, Unsealed[]>,
    private readonly bodies: Bodies,
    private readonly size: number,
  ) {}

  /** Call it in log order. Undefined says nothing of the body, which the caller must then read itself. */
  take(seq: number): Unsealed | undefined {
    if (seq > this.answeredUntil) {
      this.receiveUntil(seq);
      this.askFrom(seq);
    }
    return this.answered.get(seq);
  }

  private receiveUntil(seq: number): void {
    while (this.answeredUntil < seq && this.asked.length > 0) {
      const answer = this.thread.answer();
      if (!answer) return;
      const seqs = this.asked.shift() as number[];
      this.answeredUntil = seqs.at(-1) as number;
      this.answered.clear();
      for (const [place, each] of seqs.entries()) this.answered.set(each, answer[place] as Unsealed);
    }
  }

  private askFrom(seq: number): void {
    this.nextToAsk = Math.max(this.nextToAsk, seq - (seq % READ_AHEAD) + READ_AHEAD);
    while (this.asked.length < MOST_PAGES && this.nextToAsk < this.size) {
      // The replay meets the same failure when it reads that page itself, and names it.
      const page = attempt(() => this.bodies.wrappedPage(this.nextToAsk));
      this.nextToAsk += READ_AHEAD;
      if (!page) continue;
      this.asked.push(page.rows.map(([each]) => each));
      this.thread.ask(page);
    }
  }
}
