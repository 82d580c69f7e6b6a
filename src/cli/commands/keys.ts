import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import { MemsealError } from "../../../base/error.js";
import { expandPath } from "../../../base/paths.js";
import { checkNewPassphrase } from "../../../keys/passphrase.js";
import type { Diagnosis } from "../../audit/doctor.js";
import { PANIC_PHRASE, type Panic } from "../../custody/panic.js";
import type { Rotation } from "../../custody/rotation.js";
import type { KeyStatus } from "../../custody/status.js";
import type { Memory } from "../../memory/memory.js";
import type { KeyEvent } from "../../store/keys/key-history.js";
import { addOperation } from "../operation-command.js";
import { count, lines, show, tell } from "../output.js";
import { addNewPassphraseOption, askNewPassphrase, givenNewPassphrase, givenPassphrase } from "../passphrase.js";
import { showKeyDerivation } from "../progress.js";
import { ask, canPrompt } from "../prompt.js";
import { storeOptions, withMemory } from "../session.js";

export const afterRotation = ({ purged, keyPartStale }: Rotation) =>
  lines(
    !purged &&
      "Not purged yet: another process is reading, so the old keys may still be on disk. The next open or write tries again.",
    keyPartStale &&
      "Your backup's key part still holds the old keyring. Run `memseal backup DIR --keys-to FILE` to replace it.",
  );

export const REKEYED = "The keyring is protected by the new passphrase, and the master key was rotated.";
const ADVICE = "Nobody can reset a lost passphrase. `memseal legacy split` makes shares that stand in for it.";

/** With no passphrase to open the store, one that is given for opening it can only be meant as the new one. */
const chosenPassphrase = async (command: Command, given: string | undefined, isProtected: boolean) =>
  given ?? (isProtected ? undefined : givenPassphrase(command)) ?? askNewPassphrase();

async function setPassphrase(command: Command): Promise<void> {
  const given = givenNewPassphrase(command);
  const rekey = async ({ keys }: Memory) => {
    const passphrase = await chosenPassphrase(command, given, (await keys.status()).protected);
    return keys.rekey(passphrase, { onProgress: showKeyDerivation });
  };
  // A passphrase and strict mode are both refused by a keyring in the clear, and this is their remedy.
  const result = await withMemory(command, rekey, { strict: false }).catch((error) => {
    if (!(error instanceof MemsealError && error.code === "keys_unprotected")) throw error;
    return withMemory(command, rekey, { strict: false, passphrase: undefined });
  });
  show(command, result, () => lines(REKEYED, ADVICE, afterRotation(result)));
}

/** The keys of a store that is made here never lie in the clear. */
async function protectKeys(command: Command): Promise<void> {
  const path = expandPath(storeOptions(command).path);
  if (existsSync(path)) return setPassphrase(command);
  const passphrase = await chosenPassphrase(command, givenNewPassphrase(command), false);
  checkNewPassphrase(passphrase);
  const result = await withMemory(command, (memory) => memory.keys.rotate(), { create: true, passphrase });
  show(command, result, () => lines(`There was no store at ${path}, so a protected one was made.`, ADVICE));
}

export function addKeyCommands(program: Command): void {
  addNewPassphraseOption(program.command("protect-keys"))
    .description("Put the keyring under a passphrase, and rotate the master key")
    .action((_options, command: Command) => protectKeys(command));

  addNewPassphraseOption(program.command("rekey"))
    .description("Set a new passphrase, and rotate the master key")
    .addOption(new Option("--keep-passphrase", "only rotate the master key").conflicts("newPassphraseFile"))
    .action(async (options: { keepPassphrase?: true }, command: Command) => {
      if (!options.keepPassphrase) return setPassphrase(command);
      const result = await withMemory(command, (memory) => memory.keys.rotate());
      show(command, result, () => lines("The master key was rotated.", afterRotation(result)));
    });
}

const LABELS = { ok: "ok     ", note: "note   ", warning: "WARNING" };

const describeDiagnosis = ({ findings }: Diagnosis) =>
  lines(
    ...findings.flatMap(({ level, message, mend }) => [`${LABELS[level]}  ${message}`, mend && `         ${mend}`]),
  );

const when = (event: KeyEvent | undefined) =>
  event ? `${event.at}, with ${count(event.erasedSince, "erasure")} since` : "none";

const describeStatus = ({ legacy, keyParts, rotations, lost, ...status }: KeyStatus) =>
  lines(
    `Keyring: ${status.keyring}, ${status.protected ? "under a passphrase" : "in the clear"}`,
    `Legacy shares: ${legacy ? `any ${legacy.threshold} of ${legacy.shares}, set ${legacy.set}` : "none"}`,
    keyParts.map((part) => `Key part ${part.seq}: ${when(part)}`).join("\n") || "Key parts: none",
    `Last rotation: ${when(rotations.at(-1))}`,
    lost.length > 0 && ["Lost records:", ...lost].join("\n  "),
  );

export function addDoctorCommands(program: Command): void {
  addOperation(program, "doctor", { checks: true, describe: describeDiagnosis, failed: ({ ok }) => !ok });
  addOperation(program, "key_status", { run: (memory) => memory.keys.status(), describe: describeStatus });
}

function describePanic({ records, parties, purged, wiped, unreached }: Panic): string {
  const { backups, anchors, disclosures, keyrings } = unreached;
  const newest = backups.at(-1)?.at.slice(0, 10);
  const beyond = [
    newest &&
      `${count(backups.length, "backup")}, the newest of ${newest}. Destroy every key part: it opens what was forgotten here.`,
    ...anchors.map(({ network, destination, bundles, bodies }) => {
      const holding =
        bodies > 0
          ? `${count(bodies, "sealed body", "sealed bodies")}, which only a key part or an old copy opens`
          : "no text";
      return `${count(bundles, "anchor")} at ${network === "folder" ? destination : network}, holding ${holding}.`;
    }),
    disclosures > 0 && `${count(disclosures, "disclosure")}, each with the key of one record.`,
    ...keyrings.map((file) => `The keyring ${file}, of another database of this store.`),
    "Any export, and any copy of the database together with its old keyring.",
  ].filter(Boolean);
  return lines(
    `Forgot ${count(records, "record")} and ${count(parties, "name")}, and rotated the master key.`,
    wiped.length > 0 ? `Removed ${wiped.join(", ")}.` : afterRotation({ purged, protected: true, keyPartStale: false }),
    ["Could not reach:", ...beyond].join("\n  "),
  );
}

const MAX_PHRASE_LENGTH = 1024;

/** An endless input, as from `yes`, is simply not the phrase. */
async function pipedPhrase(): Promise<string> {
  let phrase = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    phrase += chunk;
    if (phrase.length > MAX_PHRASE_LENGTH) return "";
  }
  return phrase;
}

async function typedPhrase(wipeLocal: boolean): Promise<string> {
  if (!canPrompt()) return pipedPhrase();
  tell(
    `This destroys every record, under legal hold or not${wipeLocal ? ", and the store itself" : ""}. It cannot be undone.`,
  );
  return ask(`Type "${PANIC_PHRASE}" to go on: `);
}

export function addPanicCommand(program: Command): void {
  program
    .command("panic")
    .description("Forget everything, in every scope, and rotate the master key")
    .option("--wipe-local", "also remove the store and its keyring")
    .option("--confirm <phrase>", `"${PANIC_PHRASE}", in place of typing it`)
    .action(async ({ wipeLocal = false, confirm }: { wipeLocal?: boolean; confirm?: string }, command: Command) => {
      const result = await withMemory(command, async ({ keys }) =>
        keys.panic(confirm ?? (await typedPhrase(wipeLocal)), { wipeLocal }),
      );
      show(command, result, describePanic);
    });
}
