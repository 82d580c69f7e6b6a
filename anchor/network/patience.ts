import { setTimeout } from "node:timers/promises";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 3000;

/** Yields at once, and then after growing pauses until the time is up. */
export async function* polls(seconds: number): AsyncGenerator<void> {
  const deadline = performance.now() + seconds * 1000;
  yield;
  for (let pause = FIRST_PAUSE_MS; performance.now() < deadline; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    await setTimeout(pause);
    yield;
  }
}
