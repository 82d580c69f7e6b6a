/** Undefined if `work` fails in any way, as it may on damaged input. */
export function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
