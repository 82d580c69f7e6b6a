import { INSTRUCTION_PATTERNS } from "./instruction-patterns.js";
import { readingsOf } from "./readings.js";

/**
 * Whether a text seems to give orders to a model. It is an aid that sends likely injections to review, and is easy to
 * write around: review and the fence are the boundary.
 */
export function readsLikeInstruction(text: string): boolean {
  return [...readingsOf(text)].some((reading) => INSTRUCTION_PATTERNS.some((pattern) => pattern.test(reading)));
}
