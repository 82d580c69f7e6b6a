import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import { badInput, MemsealError } from "../../../base/error.js";
import { expandPath } from "../../../base/paths.js";
import { checkNewPassphrase } from "../../../keys/passphrase.js";
import type { Rotation } from "../../custody/rotation.js";
import type { Memory } from "../../memory/memory.js";
import { lines, show, tell } from "../output.js";
import { addNewPassphraseOption, askNewPassphrase, givenNewPassphrase, givenPassphrase } from "../passphrase.js";
import { showKeyDerivation } from "../progress.js";
import { agree } from "../prompt.js";
import { namedProvider, storeOptions, withMemory } from "../session.js";

export const afterRotation = ({ purged, keyPartStale }: Rotation) =>
  lines(
    !purged &&
      "Not purged yet: another process is reading or the keyring cannot be replaced, so the old keys may still be on disk. The next open or write tries again.",
    keyPartStale &&
      "Your backup's key part still holds the old keyring. Run `memseal backup DIR --keys-to FILE` to replace it.",
  );

/** `need` is a sentence that says who will need the provider. */
export async function confirmNeedOfProvider(command: Command, need: string): Promise<void> {
  if (namedProvider(command) === undefined) return;
  await agree(`${need} Add --yes to go ahead.`, `${need} Go ahead?`);
}

export const REKEYED = "The keyring is protected by the new passphrase, and the master key was rotated.";
export const LEFT_PROVIDER =
  "The keyring is now beside the database, so leave --key-provider and MEMSEAL_KEY_PROVIDER out. The provider's keys still open earlier copies, and no erasure is purged, until `memseal shred --former-provider URI`.";
const LEAVING_PROVIDER =
  "This takes the keys out of the key provider. To stay with it and only rotate, use `memseal rekey --keep-passphrase`.";
const ADVICE = "Nobody can reset a lost passphrase. `memseal legacy split` makes shares that stand in for it.";

/** With no passphrase to open the store, one that is given for opening it can only be meant as the new one. */
const chosenPassphrase = async (command: Command, given: string | undefined, isProtected: boolean) =>
  given ?? (isProtected ? undefined : givenPassphrase(command)) ?? askNewPassphrase();

async function setPassphrase(command: Command): Promise<void> {
  const given = givenNewPassphrase(command);
  const leavesProvider = namedProvider(command) !== undefined;
  const rekey = async ({ keys }: Memory) => {
    if (leavesProvider && given === undefined) tell(LEAVING_PROVIDER);
    const passphrase = await chosenPassphrase(command, given, (await keys.status()).protected);
    return keys.rekey(passphrase, { onProgress: showKeyDerivation });
  };
  // A passphrase and strict mode are both refused by a keyring in the clear, and this is their remedy.
  const result = await withMemory(command, rekey, { strict: false }).catch((error) => {
    if (!(error instanceof MemsealError && error.code === "keys_unprotected")) throw error;
    return withMemory(command, rekey, { strict: false, passphrase: undefined });
  });
  show(command, result, () => lines(REKEYED, leavesProvider && LEFT_PROVIDER, ADVICE, afterRotation(result)));
}

async function moveToProvider(command: Command, uri: string): Promise<void> {
  const result = await withMemory(command, ({ keys }) => keys.useProvider(uri), { strict: false });
  show(command, result, () =>
    lines(
      "The keyring is now in the database, under the key provider. From now on name that with --key-provider or MEMSEAL_KEY_PROVIDER, and give no passphrase.",
      "An erasure is purged once `memseal shred` has destroyed the key of its time, so run that regularly.",
      "Copies of the old keyring, and of key parts, still open what the store held until now. Delete them.",
      afterRotation(result),
    ),
  );
}

/** The keys of a store that is made here never lie in the clear. */
async function protectKeys(command: Command): Promise<void> {
  if (namedProvider(command) !== undefined) {
    throw badInput(
      "A store under a key provider is protected already. To put it under a passphrase instead, run `memseal rekey`.",
      "bad_usage",
    );
  }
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
    .description("Set a new passphrase or key provider, and rotate the master key")
    .addOption(
      new Option(
        "--keep-passphrase",
        "only rotate the master key, under the same passphrase or key provider",
      ).conflicts("newPassphraseFile"),
    )
    .addOption(
      new Option("--new-key-provider <uri>", "move the keys to a key provider instead").conflicts([
        "newPassphraseFile",
        "keepPassphrase",
      ]),
    )
    .action(async (options: { keepPassphrase?: true; newKeyProvider?: string }, command: Command) => {
      if (options.newKeyProvider !== undefined) return moveToProvider(command, options.newKeyProvider);
      if (!options.keepPassphrase) return setPassphrase(command);
      const result = await withMemory(command, (memory) => memory.keys.rotate());
      show(command, result, () => lines("The master key was rotated.", afterRotation(result)));
    });
}
