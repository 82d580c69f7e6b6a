// `memseal/verify` in Node: the command without its arguments and its printing.
import { asPrinted, run } from "../run.js";
import { DISK } from "./command-disk.js";
import type { Verdict, VerifyOptions } from "./library.js";

export type * from "./library.js";

/** Gives the verdict that `l3-verify --json` prints. It never throws: only `ok` says that all held. */
export const verify = (key: string | undefined, options: VerifyOptions): Promise<Verdict> =>
  run(key, options, DISK).then(asPrinted);
