import { LIMITS } from "../../verify/core/limits.js";
import { asProblem } from "../../verify/core/problem.js";
import { rawUrl } from "../../verify/solana/gateway.js";
import { HttpProblem, hostOf, request } from "../../verify/solana/http.js";

const GONE = [404, 410, 451];

/** `isGone` only if every gateway answered, and none has the bundle or expects to. An outage is not a loss. */
export type Lookup<T> = { served: T } | { served?: undefined; isGone: boolean; why: string };

/** Asks each gateway until `accept` takes what it sent. */
export async function lookUp<T>(
  gateways: string[],
  id: string,
  accept: (bytes: Uint8Array) => T | undefined,
): Promise<Lookup<T>> {
  const reasons: string[] = [];
  let isGone = true;
  for (const gateway of gateways) {
    try {
      const served = accept(await request(rawUrl(gateway, id), LIMITS.bundleBytes, "bundle_unavailable"));
      if (served !== undefined) return { served };
      reasons.push(`${hostOf(gateway)} sent something else.`);
    } catch (error) {
      reasons.push(asProblem(error).message);
      if (error instanceof HttpProblem && !GONE.includes(error.status ?? 0)) isGone = false;
    }
  }
  return { isGone, why: reasons.join(" ") };
}
