import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { addBackupCommands } from "./commands/backup.js";
import { addDecisionCommands } from "./commands/decisions.js";
import { addDoctorCommands } from "./commands/doctor.js";
import { addDoorCommands, addViewerCommand } from "./commands/doors.js";
import { addForgetCommand, addRetentionCommands } from "./commands/forget.js";
import { addKeyCommands } from "./commands/keys.js";
import { addL3Commands } from "./commands/l3.js";
import { addLegacyCommands } from "./commands/legacy.js";
import { addLogCommands } from "./commands/log.js";
import { addExportCommand, addImportCommand } from "./commands/migrate.js";
import { addNotesCommands } from "./commands/notes.js";
import { addPanicCommand } from "./commands/panic.js";
import { addProveCommand } from "./commands/prove.js";
import { addProvenanceCommands } from "./commands/provenance.js";
import { addRecallCommands } from "./commands/recall.js";
import { addRecordCommands, addReviewCommands } from "./commands/records.js";
import { addReportCommands } from "./commands/report.js";
import { addRequestCommands } from "./commands/requests.js";
import { addShredCommand } from "./commands/shred.js";
import { addSleepCommands } from "./commands/sleep.js";
import { addSuccessionCommands } from "./commands/succession.js";
import { addTrustCommands } from "./commands/trust.js";
import { addUpkeepCommand } from "./commands/upkeep.js";
import { addVersionCommands } from "./commands/versions.js";
import { addWorkflowCommands } from "./commands/workflows.js";
import { print, show, wantsJson } from "./output.js";
import { addGlobalOptions } from "./session.js";
import { write } from "./streams.js";

function addDemoCommand(program: Command): void {
  program
    .command("demo")
    .description("Show the whole path, offline, in a temporary folder")
    .action(async (_options, command: Command) => {
      const { runDemo } = await import("./demo/run.js");
      const scenes = await runDemo(wantsJson(command) ? () => {} : print);
      show(command, { scenes }, () => "\nEvery line above was measured in this run. The temporary folder is gone.");
    });
}

/** The headings of `memseal --help`, each with what adds its commands. */
const GROUPS: Record<string, ((program: Command) => void)[]> = {
  "Start here:": [addDemoCommand],
  "Remember and recall:": [addRecordCommands, addRecallCommands],
  "Correct:": [addVersionCommands],
  "Forget:": [addForgetCommand, addRequestCommands, addRetentionCommands],
  "Move in and out:": [addImportCommand, addExportCommand],
  "Prove:": [
    addLogCommands,
    addReportCommands,
    addProveCommand,
    addDecisionCommands,
    addProvenanceCommands,
    addL3Commands,
  ],
  "Keys and backups:": [
    addKeyCommands,
    addLegacyCommands,
    addBackupCommands,
    addSuccessionCommands,
    addShredCommand,
    addDoctorCommands,
    addUpkeepCommand,
    addPanicCommand,
  ],
  "Agents:": [addDoorCommands, addReviewCommands, addViewerCommand],
  "Trust and sleep:": [addTrustCommands, addSleepCommands],
  "Workflows and notes:": [addWorkflowCommands, addNotesCommands],
};

/** Given the first word of a command line, it stops once it has the command of that name, since no other can run. */
export function buildProgram(firstWord?: string): Command {
  const program = new Command("memseal")
    .description(manifest.description)
    .version(manifest.version)
    .configureHelp({ showGlobalOptions: true })
    // main.ts reports every error, in one way.
    .configureOutput({ outputError: () => {}, writeOut: (text) => write(process.stdout, text) })
    .exitOverride();
  addGlobalOptions(program);
  for (const [heading, adders] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const add of adders) {
      add(program);
      if (program.commands.some((command) => command.name() === firstWord)) return program;
    }
  }
  return program;
}
