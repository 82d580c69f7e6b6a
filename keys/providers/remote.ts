// What the providers across a network share.
import { setTimeout } from "node:timers/promises";
import { badInput } from "../../base/error.js";
import { providerUnavailable } from "./errors.js";

export const isLoopback = (hostname: string) => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);

/** The secret that is wrapped crosses this connection. */
export function refusePlainHttp(what: string, { protocol, hostname }: { protocol: string; hostname: string }): void {
  if (protocol === "https:" || (protocol === "http:" && isLoopback(hostname))) return;
  throw badInput(`${what} must start with https://, or with http:// on loopback.`, "insecure_endpoint");
}

export const tooSlow = (who: string) => providerUnavailable(`${who} did not answer in time.`);

interface Patience {
  pausesMs: number[];
  mayPass(error: unknown): boolean;
  signal: AbortSignal;
}

/** Tries again after each pause, while the failure is one that may pass. An abort ends it with the latest failure. */
export async function patiently<Result>(work: () => Promise<Result>, patience: Patience): Promise<Result> {
  const { pausesMs, mayPass, signal } = patience;
  for (const pause of pausesMs) {
    try {
      return await work();
    } catch (error) {
      if (!mayPass(error)) throw error;
      await setTimeout(pause, undefined, { signal }).catch(() => Promise.reject(error));
    }
  }
  return work();
}

/** Our own clock never stands in: set ahead, it would have keys destroyed early. */
export function clockOf(who: string, dateHeader: string | null | undefined): Date {
  const now = new Date(dateHeader ?? Number.NaN);
  if (Number.isNaN(now.getTime())) throw providerUnavailable(`${who} sent no Date header, so its time is not known.`);
  return now;
}
