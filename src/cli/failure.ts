import { type Command, CommanderError } from "commander";
import { DISK_FAULTS } from "../../base/durable-file.js";
import { asMemsealError, badInput, type FailureKind, gravestOf, MemsealError } from "../../base/error.js";
import { joinLines } from "../../base/text.js";
import { logError } from "../guard/printable.js";
import { asFlag } from "./flags.js";
import { print, tell, wantsJson } from "./output.js";
import { outputFailed } from "./streams.js";

const EXIT_STATUS: Record<FailureKind, number> = { refused: 1, input: 2, unchecked: 3 };
const BAD_PATHS: Record<string, string> = {
  ENOENT: "does not exist",
  EISDIR: "is a folder",
  ENOTDIR: "lies under something that is not a folder",
};

export function explained(error: unknown): MemsealError {
  if (error instanceof MemsealError) return error;
  if (error instanceof CommanderError) {
    // The value of an unknown option may be a secret, as in --passphrase=...
    return badInput(error.message.replace(/^error: /, "").replace(/^(unknown option '[^=]*)=.*/s, "$1'"), "bad_usage");
  }
  const { code = "", path } = error as NodeJS.ErrnoException;
  if (path && BAD_PATHS[code]) return badInput(`${path} ${BAD_PATHS[code]}.`, "bad_path");
  if (path && DISK_FAULTS[code]) return new MemsealError("system_error", `Cannot write ${path}: ${DISK_FAULTS[code]}.`);
  return asMemsealError(error);
}

let hasReported = false;

/** Says what went wrong in one line, and returns the exit status. */
export function reportFailure(error: unknown, json: boolean): number {
  // Commander has printed the help or the version itself.
  if (error instanceof CommanderError && /^commander\.(help|version)/.test(error.code))
    return error.exitCode === 0 ? 0 : 2;
  hasReported = true;
  const failure = explained(error);
  const { code, kind } = failure;
  const message = failure.messageWith(asFlag);
  tell(`memseal: ${joinLines(message, " ")}`);
  if (json) print(JSON.stringify({ error: { code, message } }));
  if (process.env.MEMSEAL_DEBUG) logError(error);
  return EXIT_STATUS[kind];
}

const withErrorsSpelt = (_name: string, value: unknown) =>
  value instanceof MemsealError ? { code: value.code, message: value.messageWith(asFlag), kind: value.kind } : value;

/** As `show`, for work whose parts fail one by one. The exit status is that of the gravest failure. */
export function showOutcomes<Result>(
  command: Command,
  result: Result,
  parts: { error?: MemsealError }[],
  describe: (result: Result) => string,
): void {
  print(wantsJson(command) ? JSON.stringify(result, withErrorsSpelt, 2) : describe(result));
  const gravest = gravestOf(parts.flatMap(({ error }) => error ?? []));
  if (gravest) process.exitCode = EXIT_STATUS[gravest.kind];
}

/** Work goes on when its output is lost, and then ends as unchecked: nobody saw whether it passed or failed. */
export function watchOutput(): void {
  let lost: NodeJS.ErrnoException | undefined;
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error) => {
      lost ??= error;
    });
  }
  process.on("exit", () => {
    if (!lost) return;
    // A reader such as `head` closes the pipe once it has enough, and needs no message.
    if (!hasReported && lost.code !== "EPIPE") reportFailure(outputFailed(lost), false);
    process.exitCode = EXIT_STATUS.unchecked;
  });
}

/** A store that would not open has not been found tampered with, only left unchecked. */
export function asUnchecked(error: unknown): never {
  const isRefusal = error instanceof MemsealError && error.kind === "refused" && error.code !== "store_damaged";
  throw isRefusal ? error.prefixed("Could not check.", "unchecked") : error;
}
