// `memseal/verify` in a browser. command-library.ts is the same with paths.
import type { VerifyOptions } from "../options.js";
import { asPrinted, run, type VerifyVerdict } from "../run.js";

export type { ProblemJson as Problem } from "../core/problem.js";
export type { FileInput, FolderInput } from "../inputs.js";
export type { FileFacts } from "../log/facts.js";
export type { FileVerdict } from "../log/verify.js";
export type { VerifyOptions } from "../options.js";
export type { VerifyVerdict as Verdict } from "../run.js";

/** Gives the verdict that `l3-verify --json` prints. It never throws: only `ok` says that all held. */
export const verify = (key: string | undefined, options: VerifyOptions): Promise<VerifyVerdict> =>
  run(key, options).then(asPrinted);
