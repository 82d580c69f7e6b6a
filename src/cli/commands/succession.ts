import { type Command, Option } from "commander";
import { badInput } from "../../../base/error.js";
import type { Succession } from "../../custody/successor.js";
import { count, lines, show, tell } from "../output.js";
import { addNewPassphraseOption, givenNewPassphrase } from "../passphrase.js";
import { showKeyDerivation } from "../progress.js";
import { outputFile, withMemory } from "../session.js";

interface SucceedFlags {
  successorKey?: string;
  to?: string;
  endorse?: true;
  newKeyring?: string;
  newKeyProvider?: string;
}

export const describeSuccession = ({ succeeds, lastGoodSize, endorsed }: Succession) =>
  `It succeeds ${succeeds} after ${count(lastGoodSize, "entry", "entries")}, ${endorsed ? "by its successor key" : "on the old key's word alone"}.`;

async function succeed({ successorKey, to, endorse, newKeyring, newKeyProvider }: SucceedFlags, command: Command) {
  let warnings: string[];
  if (endorse && successorKey !== undefined) {
    const result = await withMemory(command, ({ keys }) => keys.endorse(successorKey));
    show(command, result, describeSuccession);
    warnings = result.warnings;
  } else if (to !== undefined) {
    const newPassphrase = givenNewPassphrase(command);
    const options = { successorKey, to, newKeyring, newKeyProvider, newPassphrase, onProgress: showKeyDerivation };
    const result = await withMemory(command, ({ keys }) => keys.succeed(options));
    show(command, result, ({ path, verifierKey }) =>
      lines(
        `The store goes on at ${path}, and the old one takes no more writes.`,
        describeSuccession(result),
        `Verifier key: ${verifierKey}`,
      ),
    );
    warnings = result.warnings;
  } else throw badInput("Name the new store with --to, or give --endorse and --successor-key.", "bad_usage");
  for (const warning of warnings) tell(warning);
}

export function addSuccessionCommands(program: Command): void {
  program
    .command("successor-key")
    .description("Make the key that can name a new log after a theft, and commit to it in this one")
    .requiredOption("--out <file>", "the new key file, to keep offline")
    .option("--replace <file>", "the present successor key, which alone can replace itself")
    .action(async ({ out, replace }: { out: string; replace?: string }, command: Command) => {
      const file = outputFile(command, out);
      const result = await withMemory(command, ({ keys }) => keys.makeSuccessorKey(file, { replace }));
      show(command, result, ({ seq }) => `Wrote ${file}. Entry ${seq} commits to it.`);
      tell(
        lines(
          "Keep that file offline, away from the store and its backups. If it is lost, nothing can replace it.",
          "It counts once it is anchored: run `memseal l3` now, and then back up.",
          result.replaced && "Destroy the old key's file. Until then it could still be used first.",
        ),
      );
    });

  const command = program
    .command("succeed")
    .description("After a theft: go on in a new store under new keys, which verifiers follow from the old key")
    .option("--successor-key <file>", "the file that `successor-key` wrote")
    .option("--to <file>", "the new store")
    .option("--new-keyring <file>", "its keyring, if that is not to lie in the usual place")
    .option("--new-key-provider <uri>", "keep its keys in this key provider")
    .addOption(
      new Option("--endorse", "only sign the succession of a store that `recover --as-new` made").conflicts([
        "to",
        "newKeyring",
        "newKeyProvider",
        "newPassphraseFile",
      ]),
    );
  addNewPassphraseOption(command).action(succeed);
}
