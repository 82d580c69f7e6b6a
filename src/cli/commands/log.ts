import type { Command } from "commander";
import { badInput } from "../../../base/error.js";
import { expandPath } from "../../../base/paths.js";
import { readStart } from "../../../base/small-file.js";
import { requireText } from "../../../base/text.js";
import { LIMITS } from "../../../verify/core/limits.js";
import type { EventPage, NotedEvent } from "../../audit/events.js";
import type { Repair } from "../../audit/repair-store.js";
import type { Verification } from "../../audit/verify-store.js";
import { operationNamed } from "../../doors/table.js";
import { asUnchecked } from "../failure.js";
import { withPublicPart } from "../keyless.js";
import { addOperation } from "../operation-command.js";
import { count, lines, oneLine, problemLine, show } from "../output.js";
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

function eventLine({ at, kind, summary, note, recipient, purpose }: NotedEvent): string {
  const noted = [recipient && `To ${JSON.stringify(recipient)}.`, purpose && `For ${JSON.stringify(purpose)}.`];
  const more = note && (noted.filter(Boolean).join(" ") || "To whom and why is no longer known.");
  return oneLine([`${at}  ${kind.padEnd(10)}`, summary, more].filter(Boolean).join("  "));
}

const describeEvents = ({ events, next }: EventPage) =>
  lines(...events.map(eventLine), next && `For earlier ones, add --cursor ${next}`) || "No events.";

export function readCheckpoint(file: string): string {
  const bytes = readStart(expandPath(file), LIMITS.noteBytes + 1);
  if (bytes.length > LIMITS.noteBytes) throw badInput(`${file} is too large to be a checkpoint.`);
  const text = requireText(bytes, file).trim();
  // `checkpoint --json` prints it as a JSON string.
  return /^".*"$/.test(text) ? text.slice(1, -1).replaceAll("\\n", "\n") : text;
}

export function addLogCommands(program: Command): void {
  program
    .command("identity")
    .description(operationNamed("identity").summary)
    .action(async (_, command: Command) =>
      show(command, await withPublicPart(command, async (store) => store.verifierKey), (key) => key),
    );
  program
    .command("checkpoint")
    .description(operationNamed("checkpoint").summary)
    .action(async (_, command: Command) =>
      show(command, await withPublicPart(command, (store) => store.checkpoint()), (note) => note.trimEnd()),
    );
  addOperation(program, "events", { run: (memory, input) => memory.events(input), describe: describeEvents });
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
