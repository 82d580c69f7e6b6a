import { asMemsealError, MemsealError, type Wording } from "../base/error.js";
import { asProblem, Problem } from "../verify/core/problem.js";

export const couldNotCheck = (code: string, message: Wording, cause?: unknown) =>
  new MemsealError(code, message, "unchecked", { cause });

export const storeDamaged = (what: string) =>
  new MemsealError("store_damaged", `Nothing was published, because ${what}. Run \`memseal verify\`.`);

export const FORK_CURE =
  "Use the copy of the store that published there, or recover its backup with those anchors. To keep this copy, back it up to a new " +
  "key file, and make a new log of that at another path with `memseal recover --as-new --accept-older`.";

export const wouldFork = (holder: string, size: number) =>
  new MemsealError(
    "would_fork",
    `This log does not extend the one of ${size} entries that ${holder} holds, so publishing it anywhere would fork the history. ${FORK_CURE}`,
  );

/** Whether the file system failed, or a folder holds what is not the store's. */
export const isUnreadable = (error: unknown): error is Error =>
  error instanceof MemsealError ? error.code === "foreign_file" : error instanceof Error && "syscall" in error;

/** What one of the verifier's checks returns, or undefined if it finds a problem. */
export function unlessRejected<T>(check: () => T): T | undefined {
  try {
    return check();
  } catch (error) {
    asProblem(error);
    return undefined;
  }
}

/** Any failure as one of ours, a problem of the verifier's too. */
export function failureOf(cause: unknown): MemsealError {
  if (!(cause instanceof Problem)) return asMemsealError(cause);
  return new MemsealError(cause.code, cause.message, cause.kind === "failed" ? "refused" : cause.kind, { cause });
}

/** The verifier's readers raise errors of their own class. Callers of the library see only ours. */
export async function withMemsealErrors<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (cause) {
    throw cause instanceof Problem ? failureOf(cause) : cause;
  }
}
