// The only place where the verifier touches the network.
import { LIMITS } from "../core/limits.js";
import { asProblem, badUsage, Problem, unchecked } from "../core/problem.js";
import type { ReadTile } from "../log/tiles.js";
import { isLoopback, isPlainUrl } from "./networks.js";

/** Paths and queries often hold API keys, so messages name the host alone. */
export const hostOf = (url: string): string => new URL(url).host;

/** A request that got no 200. `status` is absent if nothing answered. */
export class HttpProblem extends Problem {
  constructor(
    code: string,
    message: string,
    readonly status?: number,
  ) {
    super(code, message, "unchecked");
  }
}

async function readAtMost(response: Response, maxBytes: number, onChunk: () => void): Promise<Uint8Array> {
  const chunks: BlobPart[] = [];
  let length = 0;
  const reader = response.body?.getReader();
  for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
    length += part.value.length;
    if (length > maxBytes) {
      await reader?.cancel();
      throw unchecked("too_large", `${hostOf(response.url)} sent more than ${maxBytes} bytes.`);
    }
    chunks.push(part.value);
    onChunk();
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}

let cancelled: AbortSignal | undefined;

/** For the page, which runs one check at a time: `signal` ends its requests and its waits, and so the check. */
export function cancelRequestsOn(signal: AbortSignal): void {
  cancelled = signal;
}

/** Aborts after a silence, or when a reply has trickled in for too long. A large bundle on a slow line gets through. */
function patience() {
  const controller = new AbortController();
  const deadline = Date.now() + LIMITS.requestSeconds * 1000;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const end = () => clearTimeout(timer);
  function renew(): void {
    end();
    timer = setTimeout(() => controller.abort(), Math.min(LIMITS.silenceSeconds * 1000, deadline - Date.now()));
  }
  renew();
  return { signal: cancelled ? AbortSignal.any([controller.signal, cancelled]) : controller.signal, renew, end };
}

export async function pause(seconds: number): Promise<void> {
  const ofThisCheck = cancelled;
  await new Promise((resolve) => setTimeout(resolve, Math.max(0, seconds) * 1000));
  ofThisCheck?.throwIfAborted();
}

/** A page is seldom shown `Retry-After`, so without it the waits after a 429 outlast a public node's 10 s window. */
function secondsToWait(attempt: number, response?: Response): number {
  const retryAfter = response?.headers.get("retry-after") ?? "";
  const asked = /^\d+$/.test(retryAfter) ? Number(retryAfter) : (Date.parse(retryAfter) - Date.now()) / 1000;
  return Number.isNaN(asked) ? (response?.status === 429 ? 1 : 0.1) * 3 ** (attempt - 1) : asked;
}

/** The body of a 200 reply, to a GET or to a POST of `json`. Anything else is "could not check", under `code`. */
export async function request(url: string, maxBytes: number, code: string, json?: object): Promise<Uint8Array> {
  const ofThisCheck = cancelled;
  for (let attempt = 1; ; attempt++) {
    let outcome: string;
    let status: number | undefined;
    let wait = secondsToWait(attempt);
    const { signal, renew, end } = patience();
    try {
      const response = await fetch(url, {
        ...(json && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(json) }),
        // Public gateways do redirect. What is on loopback must not lead anywhere else.
        redirect: json || isLoopback(url) ? "manual" : "follow",
        credentials: "omit",
        referrerPolicy: "no-referrer",
        signal,
      });
      if (response.status === 200) return await readAtMost(response, maxBytes, renew);
      await response.body?.cancel();
      status = response.status;
      outcome = `answered ${status}`;
      const mayPass = response.status === 429 || response.status >= 500;
      wait = mayPass ? secondsToWait(attempt, response) : Number.POSITIVE_INFINITY;
    } catch (error) {
      ofThisCheck?.throwIfAborted();
      if (error instanceof Problem) throw error;
      outcome = signal.aborted ? "did not answer in time" : "could not be reached";
      if (signal.aborted) wait = Number.POSITIVE_INFINITY;
    } finally {
      end();
    }
    if (attempt === LIMITS.attempts || wait > LIMITS.retryWaitSeconds) {
      throw new HttpProblem(code, `${hostOf(url)} ${outcome}.`, status);
    }
    await pause(wait);
  }
}

function urlUnder(base: string, path: string): string {
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/${path}`;
  return url.href;
}

export const rawUrl = (gateway: string, id: string): string => urlUnder(gateway, `raw/${id}`);

/** A bucket that may not be listed answers 403 for what it lacks. */
const NOT_THERE: unknown[] = [403, 404, 410];

export function tilesAt(base: string): ReadTile {
  if (!isPlainUrl(base)) throw badUsage("The URL of tiles starts with http:// or https://, and holds no user name.");
  return (path, maxBytes) =>
    request(urlUnder(base, path), maxBytes, "tiles_unreachable").catch((error) => {
      if (error instanceof HttpProblem && NOT_THERE.includes(error.status)) return undefined;
      throw error;
    });
}

/**
 * A gateway's bytes carry no signature, so they count only once a check has tied them to an anchor.
 * Tries each gateway until `accept` takes what it sent, so that one bad gateway cannot spoil a good log.
 * `silent` remembers those that never answered or never stopped throttling, so that a run waits for each only once.
 */
export async function fetchAccepted<T>(
  gateways: string[],
  id: string,
  accept: (bytes: Uint8Array) => T,
  silent = new Map<string, Problem>(),
): Promise<{ bytes: Uint8Array; accepted: T }> {
  const absent: string[] = [];
  let rejected: Problem | undefined;
  for (const gateway of gateways) {
    try {
      if (silent.has(gateway)) throw silent.get(gateway);
      const bytes = await request(rawUrl(gateway, id), LIMITS.bundleBytes, "bundle_unavailable");
      return { bytes, accepted: accept(bytes) };
    } catch (error) {
      const problem = asProblem(error);
      const isSilent = problem instanceof HttpProblem && (problem.status === undefined || problem.status === 429);
      if (isSilent) silent.set(gateway, problem);
      // An error page or half a download is no evidence against anyone.
      if (problem.code === "not_a_bundle") absent.push(`${hostOf(gateway)} sent something else.`);
      else if (["bundle_unavailable", "too_large"].includes(problem.code)) absent.push(problem.message);
      else rejected ??= problem.at(`Bundle ${id}, as ${hostOf(gateway)} serves it`);
    }
  }
  throw rejected ?? unchecked("bundle_unavailable", `Bundle ${id} could not be fetched. ${absent.join(" ")}`);
}
