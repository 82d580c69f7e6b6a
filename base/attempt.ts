/** Undefined if `work` fails in any way: a damaged page can yield rows of any shape. */
export function attempt<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
