import type { Command } from "commander";
import type { Diagnosis } from "../../audit/doctor.js";
import type { KeyStatus } from "../../custody/status.js";
import type { KeyEvent } from "../../store/keys/key-history.js";
import { addOperation } from "../operation-command.js";
import { count, lines } from "../output.js";

const LABELS = { ok: "ok     ", note: "note   ", warning: "WARNING" };

const describeDiagnosis = ({ findings }: Diagnosis) =>
  lines(
    ...findings.flatMap(({ level, message, mend }) => [`${LABELS[level]}  ${message}`, mend && `         ${mend}`]),
  );

const when = (event: KeyEvent | undefined) =>
  event ? `${event.at}, with ${count(event.erasedSince, "erasure")} since` : "none";

function describeKeyring(status: Pick<KeyStatus, "keyring" | "protected" | "provider">): string {
  if (status.provider?.epochs.some(({ inUse }) => inUse)) return "in the database, under a key provider";
  return `${status.keyring}, ${status.protected ? "under a passphrase" : "in the clear"}`;
}

const describeStatus = ({ legacy, keyParts, rotations, lost, ...status }: KeyStatus) =>
  lines(
    `Keyring: ${describeKeyring(status)}`,
    ...(status.provider?.epochs ?? []).map(
      ({ id, inUse, retiredAt }) =>
        `Epoch ${id}: ${inUse ? "in use" : retiredAt ? `retired ${retiredAt}` : "not in use"}`,
    ),
    status.erasedUnshut > 0 && `Not yet shut in earlier copies: ${count(status.erasedUnshut, "erasure")}`,
    `Legacy shares: ${legacy ? `any ${legacy.threshold} of ${legacy.shares}, set ${legacy.set}` : "none"}`,
    keyParts.map((part) => `Key part ${part.seq}: ${when(part)}`).join("\n") || "Key parts: none",
    `Last rotation: ${when(rotations.at(-1))}`,
    lost.length > 0 && ["Lost records:", ...lost].join("\n  "),
  );

export function addDoctorCommands(program: Command): void {
  addOperation(program, "doctor", { checks: true, describe: describeDiagnosis, failed: ({ ok }) => !ok });
  addOperation(program, "key_status", { run: (memory) => memory.keys.status(), describe: describeStatus });
}
