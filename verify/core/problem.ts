/** Evidence was examined and is wrong; evidence could not be had; or the caller's own input is unusable. */
export type ProblemKind = "failed" | "unchecked" | "input";

/** A problem as it appears in a verdict. `evidence` holds signed statements that anyone can check again. */
export interface Finding {
  code: string;
  kind: ProblemKind;
  message: string;
  evidence?: string[];
}

/** What every check in this folder throws. `code` is stable, and docs/verifying.md lists them all. */
export class Problem extends Error implements Finding {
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

  toJSON(): Finding {
    const { code, kind, message, evidence } = this;
    return { code, kind, message, ...(evidence && { evidence }) };
  }
}

export const failed = (code: string, message: string, evidence?: string[]) =>
  new Problem(code, message, "failed", evidence);
export const unchecked = (code: string, message: string) => new Problem(code, message, "unchecked");
export const unusable = (code: string, message: string) => new Problem(code, message, "input");

/** For `catch` blocks: anything but a Problem is a bug, and must not pass for a verdict. */
export function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  throw error;
}

export type Status = "verified" | ProblemKind;

/** What every check ends in. `proven` and `not_proven` are plain sentences for the reader. */
export interface Verdict {
  ok: boolean;
  status: Status;
  problems: Finding[];
  proven: string[];
  not_proven: string[];
}

export const EXIT_STATUS: Record<Status, number> = { verified: 0, failed: 1, input: 2, unchecked: 3 };

/** Wrong evidence outweighs missing evidence, and only no problem at all is "verified". */
export function verdictOf(found: Finding[], proven: string[] = [], notProven: string[] = []): Verdict {
  const gravest: ProblemKind[] = ["input", "failed", "unchecked"];
  const problems = gravest
    .flatMap((kind) => found.filter((problem) => problem.kind === kind))
    .map((problem) => (problem instanceof Problem ? problem.toJSON() : problem));
  const status = problems[0]?.kind ?? "verified";
  return { ok: status === "verified", status, problems, proven, not_proven: notProven };
}
