/** Evidence was examined and is wrong; evidence could not be had; or the caller's own input is unusable. */
export type ProblemKind = "failed" | "unchecked" | "input";

/** A problem as it appears in a verdict. `evidence` holds signed statements that anyone can check again. */
export interface ProblemJson {
  code: string;
  kind: ProblemKind;
  message: string;
  evidence?: string[];
}

/** What every check of the verifier throws. `code` is stable, and docs/verifying.md lists them all. */
export class Problem extends Error {
  override readonly name = "Problem";

  constructor(
    readonly code: string,
    message: string,
    readonly kind: ProblemKind,
    readonly evidence?: string[],
  ) {
    super(message);
  }

  /** The same problem, saying where it was found. */
  at(place: string): Problem {
    return new Problem(this.code, `${place}: ${this.message}`, this.kind, this.evidence);
  }

  toJSON(): ProblemJson {
    const { code, kind, message, evidence } = this;
    return { code, kind, message, ...(evidence && { evidence }) };
  }
}

export const failed = (code: string, message: string, evidence?: string[]) =>
  new Problem(code, message, "failed", evidence);
export const unchecked = (code: string, message: string) => new Problem(code, message, "unchecked");
export const unusable = (code: string, message: string) => new Problem(code, message, "input");
export const badUsage = (message: string) => unusable("bad_usage", message);

/** For `catch` blocks: anything but a Problem is a bug, and must not pass for a verdict. */
export function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  throw error;
}

/** Plain sentences for the reader. Each claims only what the checks establish. */
export interface Claims {
  proven: string[];
  notProven: string[];
}

/** What a whole check ends in, as `--json` prints it. */
export interface Verdict {
  ok: boolean;
  status: "verified" | ProblemKind;
  problems: ProblemJson[];
  proven: string[];
  not_proven: string[];
}

/** Wrong evidence outweighs all else, so that neither a mistyped path nor a missing bundle can hide it. */
const GRAVEST_FIRST: ProblemKind[] = ["failed", "input", "unchecked"];

export const gravestFirst = (found: Problem[]): Problem[] =>
  GRAVEST_FIRST.flatMap((kind) => found.filter((problem) => problem.kind === kind));

/** Only no problem at all is "verified", and only that claims anything. */
export function verdictOf(found: Problem[], claims?: Claims): Verdict {
  const problems = gravestFirst(found);
  const [gravest] = problems;
  const { proven, notProven } = claims && !gravest ? claims : { proven: [], notProven: [] };
  const status = gravest?.kind ?? "verified";
  return { ok: !gravest, status, problems: problems.map((one) => one.toJSON()), proven, not_proven: notProven };
}

/** Whatever was thrown ends in a problem. A bug is "could not check", and accuses nobody. */
export const problemOfError = (error: unknown): Problem =>
  error instanceof Problem ? error : unchecked("internal_error", `The verifier broke down: ${error}`);

export const verdictOfError = (error: unknown): Verdict => verdictOf([problemOfError(error)]);

/** Takes the first step of a check, which gives the second. If it fails, the second does in its place. */
export function failingLater<Given extends unknown[], Later extends unknown[], Result>(
  first: (...given: Given) => (...later: Later) => Result,
  ...given: Given
): (...later: Later) => Result {
  try {
    return first(...given);
  } catch (error) {
    return failingAt(error);
  }
}

/** A second step that fails as the first did. */
export function failingAt(error: unknown): () => never {
  const problem = asProblem(error);
  return () => {
    throw problem;
  };
}
