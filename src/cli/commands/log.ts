import type { Command } from "commander";
import { badInput } from "../../../base/error.js";
import { expandPath } from "../../../base/paths.js";
import { readStart } from "../../../base/small-file.js";
import { requireText } from "../../../base/text.js";
import { LIMITS } from "../../../verify/core/limits.js";
import type { Repair } from "../../audit/repair-store.js";
import type { Verification } from "../../audit/verify-store.js";
import { operationNamed } from "../../doors/table.js";
import { asUnchecked } from "../failure.js";
import { addOperation } from "../operation-command.js";
import { count, lines, problemLine, show } from "../output.js";
import { withMemory } from "../session.js";

function describeVerification({ ok, problems, entries, erased, purgePending }: Verification): string {
  const checked = `${count(entries, "entry", "entries")} and ${count(erased, "tombstone")}`;
  return lines(
    ok
      ? `Verified: ${checked}. The store agrees with its signed log.`
      : `FAILED: ${count(problems.length, "problem")}.`,
    problems.map(problemLine).join("\n"),
    purgePending && "A purge is pending: destroyed keys may still be on disk while another process reads.",
    !ok && "`memseal repair` mends what follows from the log. `memseal export` saves all that is intact.",
  );
}

function describeRepair({ mended }: Repair): string {
  if (mended.length === 0) return "The store verifies, so there is nothing to mend.";
  const done = `Mended ${count(mended.length, "problem")}. The store agrees with its signed log.`;
  return lines(done, ...mended.map(problemLine));
}

const describeAcceptance = ({ entries, wasBehind }: { entries: number; wasBehind: boolean }) =>
  wasBehind
    ? `Accepted the store with its ${count(entries, "entry", "entries")}. Make any later erasure, hold or correction again.`
    : "The store is not behind its pin, so there is nothing to accept.";

function readCheckpoint(file: string): string {
  const bytes = readStart(expandPath(file), LIMITS.noteBytes + 1);
  if (bytes.length > LIMITS.noteBytes) throw badInput(`${file} is too large to be a checkpoint.`);
  const text = requireText(bytes, file).trim();
  // `checkpoint --json` prints it as a JSON string.
  return /^".*"$/.test(text) ? text.slice(1, -1).replaceAll("\\n", "\n") : text;
}

export function addLogCommands(program: Command): void {
  addOperation(program, "identity", { describe: (key) => key });
  addOperation(program, "checkpoint", { describe: (note) => note.trimEnd() });
  program
    .command("verify")
    .description(operationNamed("verify").summary)
    .option("--since <file>", "an earlier checkpoint, which the log must extend")
    .action(async (options: { since?: string }, command: Command) => {
      const since = options.since === undefined ? undefined : readCheckpoint(options.since);
      const result = await withMemory(command, (memory) => memory.verify({ since })).catch(asUnchecked);
      show(command, result, describeVerification);
      if (!result.ok) process.exitCode = 1;
    });
  program
    .command("repair")
    .description("Build the tables and the index again from an intact log")
    .action(async (_, command: Command) =>
      show(command, await withMemory(command, (memory) => memory.repair()), describeRepair),
    );
  program
    .command("pin")
    .description("The newest state of the store that this machine has seen")
    .command("accept")
    .description("Go on from an older copy of the store, and give up what came after it")
    .action(async (_, command: Command) =>
      show(command, await withMemory(command, (memory) => memory.pin.accept()), describeAcceptance),
    );
}
