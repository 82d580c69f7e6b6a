import { type Command, InvalidArgumentError, Option } from "commander";
import { badInput } from "../../../base/error.js";
import { expandPath } from "../../../base/paths.js";
import { checkUpkeepOptions, type Upkeep, type UpkeepOptions, type UpkeepStep } from "../../custody/upkeep.js";
import { showOutcomes } from "../failure.js";
import { asFlag } from "../flags.js";
import { CREDENTIAL_HELP, withSigner } from "../keyless.js";
import { lines, show, warn } from "../output.js";
import { stoppable } from "../progress.js";
import { namedProvider, storePath } from "../session.js";
import { type Nightly, SCHEDULERS, timerText } from "../timer.js";
import { outcomeLine } from "./l3-words.js";

interface Flags extends UpkeepOptions {
  timer?: (typeof SCHEDULERS)[number];
  credential?: string;
  at?: Pick<Nightly, "hour" | "minute">;
}

/** What a timer repeats. No secret is among them, and nothing that is meant for one run. */
const PATH_FLAGS = ["keyring", "pin", "passphraseFile", "credential", "backup", "keysTo"];
const OTHER_FLAGS = ["retentionDays", "strict", "strictProvenance", "embedder", "summariser", "classifier"];
/** The keyring and the pin may lie under the first two, which a scheduler does not set. */
const VARIABLES = ["XDG_DATA_HOME", "XDG_STATE_HOME", "MEMSEAL_EMBEDDER", "MEMSEAL_SUMMARISER", "MEMSEAL_CLASSIFIER"];

function wordsOf(name: string, value: string | number | boolean | undefined): string[] {
  if (value === undefined) return [];
  return typeof value === "boolean" ? [asFlag(name, value)] : [asFlag(name), String(value)];
}

function nightlyOf(command: Command): Nightly {
  const flags = command.optsWithGlobals();
  const provider = flags.credential ? undefined : namedProvider(command);
  const inFull = (path: string | false | undefined) => path && expandPath(path);
  const words = [
    "/usr/bin/env",
    ...VARIABLES.flatMap((name) => (process.env[name] ? `${name}=${process.env[name]}` : [])),
    ...[process.execPath, process.argv[1] ?? "", "upkeep"],
    ...wordsOf("db", expandPath(storePath(command))),
    ...wordsOf("keyProvider", provider?.startsWith("file:") ? `file:${expandPath(provider.slice(5))}` : provider),
    ...PATH_FLAGS.flatMap((name) => wordsOf(name, inFull(flags[name]))),
    ...OTHER_FLAGS.flatMap((name) => wordsOf(name, flags[name])),
    ...(flags.sleep ? [] : ["--no-sleep"]),
  ];
  const canOpen = flags.credential || flags.passphraseFile || provider;
  const notes = [
    !canOpen &&
      "If the store has a passphrase, add --passphrase-file or --passphrase-command. Neither it nor a command is copied here.",
    provider && "The key provider's address and login are not copied here. Give them in the job's environment.",
  ].filter((note) => typeof note === "string");
  return { words, notes, ...(flags.at ?? { hour: 3, minute: 10 }) };
}

function stepLines({ step, status, message, error, destinations = [] }: UpkeepStep, dryRun: boolean): string {
  const label = error ? "FAILED" : status;
  return lines(
    `${label.padEnd(7)}  ${step.padEnd(9)}  ${error?.messageWith(asFlag) ?? message}`,
    ...destinations.map((outcome) => `  ${outcomeLine(outcome, dryRun)}`),
  );
}

const describeUpkeep = ({ steps, dryRun }: Upkeep) => lines(...steps.map((step) => stepLines(step, dryRun)));

async function upkeep({ timer, at, credential: _, ...given }: Flags, command: Command): Promise<void> {
  const options = checkUpkeepOptions(given);
  if (timer) return show(command, timerText(timer, nightlyOf(command)), (text) => text);
  if (at) throw badInput("--at goes with --timer.", "bad_usage");
  const result = await withSigner(command, (store) =>
    stoppable("What was done stays done. Run the same command to go on.", () => store.upkeep(options)),
  );
  showOutcomes(command, result, result.steps, describeUpkeep);
  warn(result.steps.flatMap(({ warnings = [] }) => warnings));
}

function toDays(text: string): number {
  if (!/^\d{1,6}$/.test(text)) throw new InvalidArgumentError("It must be a whole number of days.");
  return Number(text);
}

function toTime(text: string): Flags["at"] {
  const [, hour, minute] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(text) ?? [];
  if (!hour) throw new InvalidArgumentError("It must be a time of day, such as 03:10.");
  return { hour: Number(hour), minute: Number(minute) };
}

export function addUpkeepCommand(program: Command): void {
  program
    .command("upkeep")
    .description("Do the night's work: verify, sleep, erase what is due, back up and anchor; --timer schedules it")
    .option("--retention-days <days>", "forget what `apply-retention` finds older than this (default: nothing)", toDays)
    .option("--no-sleep", "leave episodes as they are")
    .option("--backup <dir>", "the data folder (default: where the store was last backed up)")
    .option("--keys-to <file>", "the key part, with --backup")
    .option("--credential <file>", CREDENTIAL_HELP)
    .option("--dry-run", "say what each step would do, and change nothing")
    .addOption(
      new Option("--timer [scheduler]", "do nothing, and print a timer that runs this command every night")
        .choices(SCHEDULERS)
        .preset("systemd")
        .conflicts("dryRun"),
    )
    .option("--at <time>", "with --timer, the local time (default: 03:10)", toTime)
    .action(upkeep);
}
