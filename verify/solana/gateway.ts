// A gateway's bytes carry no signature, so they count only once a check has tied them to an anchor.

import { LIMITS } from "../core/limits.js";
import { asProblem, type Problem, unchecked } from "../core/problem.js";
import { HttpProblem, hostOf, request } from "./http.js";

export function rawUrl(gateway: string, id: string): string {
  const url = new URL(gateway);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/raw/${id}`;
  return url.href;
}

/**
 * Tries each gateway until `accept` takes what it sent, so that one bad gateway cannot spoil a good log.
 * `silent` remembers those that never answered or never stopped throttling, so that a run waits for each only once.
 */
export async function fetchAccepted<T>(
  gateways: string[],
  id: string,
  accept: (bytes: Uint8Array) => T,
  silent = new Map<string, Problem>(),
): Promise<T> {
  const absent: string[] = [];
  let rejected: Problem | undefined;
  for (const gateway of gateways) {
    try {
      if (silent.has(gateway)) throw silent.get(gateway);
      return accept(await request(rawUrl(gateway, id), LIMITS.bundleBytes, "bundle_unavailable"));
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
