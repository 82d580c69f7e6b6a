import { existsSync } from "node:fs";
import type { Command } from "commander";
import { badInput } from "../../../base/error.js";
import { parse } from "../../../base/parse.js";
import type { GivenShare } from "../../../keys/legacy.js";
import { looksLikeShare } from "../../../keys/share.js";
import { combineShares } from "../../custody/combine.js";
import { type LegacySplit, type NewShares, type SplitOptions, splitInput } from "../../custody/legacy.js";
import type { Memory } from "../../memory/memory.js";
import { explained } from "../failure.js";
import { addFlags } from "../flags.js";
import { lines, print, show, tell, wantsJson } from "../output.js";
import { addNewPassphraseOption, askNewPassphrase, givenNewPassphrase, readSecretFile } from "../passphrase.js";
import { showKeyDerivation } from "../progress.js";
import { confirm } from "../prompt.js";
import { storeOptions, withMemory } from "../session.js";
import { showOnce } from "../streams.js";
import { afterRotation, confirmNeedOfProvider, LEFT_PROVIDER, REKEYED } from "./keys.js";

export function readShares(files: string[]): GivenShare[] {
  if (files.some((name) => looksLikeShare(name) && !existsSync(name))) {
    throw badInput(
      "Give the names of files that hold shares. A share itself would stay in the shell's history.",
      "share_in_arguments",
    );
  }
  return files.map((name) => ({ name, text: readSecretFile(name, name) }));
}

/** What setting a passphrase with shares needs. A bad file is refused here, before anything else is done. */
export const heirOptions = (command: Command, files: string[]) => ({
  shares: readShares(files),
  newPassphrase: givenNewPassphrase(command) ?? askNewPassphrase,
  onProgress: showKeyDerivation,
});

const adviceOn = (split: LegacySplit) =>
  lines(
    `Any ${split.threshold} of these ${split.shares.length} shares (set ${split.set}) stand in for the passphrase. The store keeps no copy of them.`,
    split.needsProvider && "They open nothing without the key provider, and nothing whose epoch has been shredded.",
    split.sheets.length > 0 &&
      "Print the sheets, give each to one heir, and delete the files. Keep the .tgz of memseal with the backup, and write its place on each sheet.",
    split.revoked && `The shares of the earlier set ${split.revoked} no longer open the store.`,
    "A backup is due: shares alone recover nothing, and no earlier backup knows them. Run `memseal backup DIR --keys-to FILE`.",
    !split.protected &&
      "The keyring still lies in the clear. Run `memseal protect-keys` first; the shares will go on working.",
    afterRotation({ ...split, keyPartStale: false }),
  );

/** Asks before the set in force is ended, if there is one. */
async function confirmRevocation({ keys }: Memory): Promise<void> {
  const { legacy } = await keys.status();
  if (!legacy) return;
  const what = `revoke the ${legacy.shares} shares of set ${legacy.set}`;
  await confirm(what, `This cannot be undone, and their holders need new ones. Really ${what}?`);
}

/** With no sheets, the output is the only copy of the shares, so they take effect only once it has been written. */
async function splitToOutput({ keys }: Memory, options: SplitOptions, json: boolean): Promise<LegacySplit> {
  const fieldsOf = (value: object) => JSON.stringify(value, null, 2).slice("{\n".length, -"\n}".length);
  const deliver = (made: NewShares) => showOnce(json ? `{\n${fieldsOf(made)},\n` : `${made.shares.join("\n")}\n`);
  const result = await keys.split({ ...options, deliver }).catch((error) => {
    throw explained(error).prefixed("No new shares took effect, and any earlier ones still work.");
  });
  const { shares, set, threshold, sheets, ...outcome } = result;
  if (json) print(`${fieldsOf(outcome)}\n}`);
  return result;
}

export function addLegacyCommands(program: Command): void {
  const legacy = program.command("legacy").description("Shares that let heirs, or you, in without the passphrase");

  const split = legacy
    .command("split")
    .description("Make a set of shares, in place of any earlier set")
    .option("-y, --yes", "do not ask before an earlier set is revoked, or under a key provider");
  addFlags(split, splitInput).action(async ({ yes, ...flags }) => {
    const options = parse(splitInput, flags);
    const result = await withMemory(split, async (memory) => {
      if (!yes) await confirmNeedOfProvider(split, "Heirs will need the key provider as well as their shares.");
      if (!yes) await confirmRevocation(memory);
      if (options.out === undefined) return splitToOutput(memory, options, wantsJson(split));
      return memory.keys.split(options);
    });
    if (options.out !== undefined) show(split, result, ({ sheets }) => sheets.join("\n"));
    tell(adviceOn(result));
  });

  addNewPassphraseOption(legacy.command("combine"))
    .description("Open the store with shares, and set a new passphrase")
    .argument("<files...>", "one share in each")
    .action(async (files: string[], _options, command: Command) => {
      const { path, keyring, keyProvider, adopt, pin } = storeOptions(command);
      const result = await combineShares({ path, keyring, keyProvider, adopt, pin, ...heirOptions(command, files) });
      const advice =
        "The shares still work. Now that they have been gathered, `memseal legacy split` can replace them.";
      show(command, result, () =>
        lines(REKEYED, keyProvider !== undefined && LEFT_PROVIDER, advice, afterRotation(result)),
      );
    });

  legacy
    .command("revoke")
    .description("End the set of shares, and rotate the master key")
    .option("-y, --yes", "do not ask first")
    .action(async ({ yes }, command: Command) => {
      const result = await withMemory(command, async (memory) => {
        if (!yes) await confirmRevocation(memory);
        return memory.keys.revoke();
      });
      const done = `The shares of set ${result.revoked} no longer open the store.`;
      show(command, result, () => lines(done, afterRotation(result)));
    });
}
