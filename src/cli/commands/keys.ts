import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import { expandPath } from "../../memory/open.js";
import type { Rotation } from "../../memory/rotation.js";
import { show } from "../output.js";
import {
  addNewPassphraseOption,
  askNewPassphrase,
  givenNewPassphrase,
  givenPassphrase,
  progressBar,
} from "../passphrase.js";
import { storeOptions, withMemory } from "../session.js";

export const sentences = (...lines: (string | false | undefined)[]) => lines.filter(Boolean).join("\n");

export const afterRotation = ({ purged, keyPartStale }: Rotation) =>
  sentences(
    !purged &&
      "Not purged yet: another process is reading, so the old keys may still be on disk. The next open or write tries again.",
    keyPartStale && "Your backup's key part still holds the old keyring. Run `memseal backup` to replace it.",
  );

async function setPassphrase(command: Command, create: boolean): Promise<void> {
  const given = givenNewPassphrase(command);
  // A keyring in the clear needs no passphrase to open, so one that is given can only be meant for protecting it.
  const choose = async (isProtected: boolean) =>
    given ?? (isProtected ? undefined : givenPassphrase(command)) ?? askNewPassphrase();
  const isNew = create && !existsSync(expandPath(storeOptions(command).path));
  const first = isNew ? await choose(false) : undefined;
  const result = await withMemory(
    command,
    async ({ keys }) =>
      keys.rekey(first ?? (await choose((await keys.status()).protected)), { onProgress: progressBar() }),
    // Strict mode refuses an unprotected keyring, and this is its remedy.
    { create, strict: false },
  );
  const done = "The keyring is protected by the new passphrase, and the master key was rotated.";
  const advice = "Nobody can reset a lost passphrase; `memseal legacy split` makes shares that stand in for it.";
  show(command, result, () => sentences(done, advice, afterRotation(result)));
}

export function addKeyCommands(program: Command): void {
  addNewPassphraseOption(program.command("protect-keys"))
    .description("Put the keyring under a passphrase, and rotate the master key")
    .action((_options, command: Command) => setPassphrase(command, true));

  addNewPassphraseOption(program.command("rekey"))
    .description("Set a new passphrase, and rotate the master key")
    .addOption(new Option("--keep-passphrase", "only rotate the master key").conflicts("newPassphraseFile"))
    .action(async (options: { keepPassphrase?: true }, command: Command) => {
      if (!options.keepPassphrase) return setPassphrase(command, false);
      const result = await withMemory(command, (memory) => memory.keys.rotate());
      show(command, result, () => sentences("The master key was rotated.", afterRotation(result)));
    });
}
