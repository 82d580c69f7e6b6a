// How long to wait for a service.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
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

const RESPONSES = "undici:request:headers";

interface ResponseEvent {
  request: { origin: string | URL };
  /** Names and values in turn. */
  response: { headers: Buffer[] };
}

/** The Turbo SDK drops a failed response's headers, so `Retry-After` is read where Node's fetch reports them. */
export function watchRetryAfter(url: string): { seconds(): number; stop(): void } {
  let seconds = 0;
  function onResponse(event: unknown): void {
    const { request, response } = event as ResponseEvent;
    if (String(request.origin).replace(/\/$/, "") !== new URL(url).origin) return;
    const at = response.headers.findIndex((text, index) => index % 2 === 0 && /^retry-after$/i.test(String(text)));
    if (at >= 0) seconds = Number(String(response.headers[at + 1])) || 0;
  }
  subscribe(RESPONSES, onResponse);
  return { seconds: () => seconds, stop: () => unsubscribe(RESPONSES, onResponse) };
}
