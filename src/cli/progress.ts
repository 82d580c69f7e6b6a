// Long work: how far it has come, on a terminal, and what Ctrl-C does to it.
import type { Progress } from "../store/parts.js";
import { setStatus, tell } from "./output.js";

const INTERRUPTED = 130;
/** Less than this is over before it could be read. */
const LEAST_SHOWN = 2000;
const BAR_WIDTH = 30;

export const showProgress =
  (label: string) =>
  ({ done, total }: Omit<Progress, "task">) =>
    setStatus(done < total ? `${label}: ${Math.floor((100 * done) / total)}% of ${total.toLocaleString("en")}` : "");

export function showKeyDerivation({ done, total }: Omit<Progress, "task">): void {
  const bar = "#".repeat(Math.floor((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH);
  setStatus(done < total ? `Deriving the key [${bar}]` : "");
}

const PASSES: Record<Progress["task"], string> = {
  verify: "Verifying entries",
  index: "Indexing entries",
  upgrade: "Upgrading the store (if stopped, the next command begins again)",
  rotate: "Rotating keys (if stopped, the next command finishes it)",
};

/** Each pass is one transaction, which no handler can interrupt. Ctrl-C ends the process, and SQLite takes it back. */
export function showPass(progress: Progress): void {
  if (progress.total >= LEAST_SHOWN) showProgress(PASSES[progress.task])(progress);
}

/** For work in many transactions. Ctrl-C ends the process between two of them, and says how to go on. */
export async function stoppable<Result>(advice: string, work: () => Promise<Result>): Promise<Result> {
  function stop(): never {
    tell(`memseal: Stopped. ${advice}`);
    process.exit(INTERRUPTED);
  }
  process.once("SIGINT", stop);
  try {
    return await work();
  } finally {
    process.off("SIGINT", stop);
  }
}
