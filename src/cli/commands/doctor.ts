import type { Command } from "commander";
import type { Diagnosis } from "../../audit/doctor.js";
import type { KeyStatus } from "../../memory/keys.js";
import { doctor, keyStatus } from "../../operations/keys.js";
import type { KeyEvent } from "../../store/keys/key-history.js";
import { addOperation } from "../operation-command.js";
import { count, show } from "../output.js";
import { withMemory } from "../session.js";
import { sentences } from "./keys.js";
import { asUnchecked } from "./log.js";

const LABELS = { ok: "ok     ", note: "note   ", warning: "WARNING" };

const describeDiagnosis = ({ findings }: Diagnosis) =>
  sentences(
    ...findings.flatMap(({ level, message, mend }) => [`${LABELS[level]}  ${message}`, mend && `         ${mend}`]),
  );

const when = (event: KeyEvent | undefined) =>
  event ? `${event.at}, with ${count(event.erasedSince, "erasure")} since` : "none";

const describeStatus = ({ legacy, keyParts, rotations, lost, ...status }: KeyStatus) =>
  sentences(
    `Keyring: ${status.keyring}, ${status.protected ? "under a passphrase" : "in the clear"}`,
    `Legacy shares: ${legacy ? `any ${legacy.threshold} of ${legacy.shares}, set ${legacy.set}` : "none"}`,
    keyParts.map((part) => `Key part ${part.seq}: ${when(part)}`).join("\n") || "Key parts: none",
    `Last rotation: ${when(rotations.at(-1))}`,
    lost.length > 0 && ["Lost records:", ...lost].join("\n  "),
  );

export function addDoctorCommands(program: Command): void {
  program
    .command("doctor")
    .description(doctor.summary)
    .action(async (_options, command: Command) => {
      const result = await withMemory(command, (memory) => memory.keys.doctor()).catch(asUnchecked);
      show(command, result, describeDiagnosis);
      if (!result.ok) process.exitCode = 1;
    });
  addOperation(program, { ...keyStatus, run: (memory) => memory.keys.status() }, { describe: describeStatus });
}
