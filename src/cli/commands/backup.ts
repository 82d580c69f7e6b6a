import { type Command, Option } from "commander";
import type { AnchorPlace } from "../../../anchor/read-back/fetch-log.js";
import { badInput, MemsealError } from "../../../base/error.js";
import { staleKeyPartWarning } from "../../audit/key-findings.js";
import { type Recovery, recoverMemory } from "../../custody/recover.js";
import type { Precaution } from "../../records/precautions.js";
import { unloggedKeyPartWarning } from "../../store/backup/key-part.js";
import { asFlag, repeated } from "../flags.js";
import { count, lines, show, tell } from "../output.js";
import { addNewPassphraseOption, withPassphrase } from "../passphrase.js";
import { storeOptions, withMemory } from "../session.js";
import { confirmNeedOfProvider } from "./keys.js";
import { heirOptions } from "./legacy.js";

interface RecoverFlags {
  keys: string;
  asNew?: true;
  acceptOlder?: true;
  shares?: string[];
  newPassphraseFile?: string;
  from?: string;
  network?: string;
  rpc?: string[];
  gateway?: string[];
}

function anchorsOf({ from, network, rpc, gateway }: RecoverFlags): AnchorPlace | undefined {
  if (network !== undefined) return { network, rpc, gateway };
  if (rpc || gateway) throw badInput("--rpc and --gateway need --network.", "bad_usage");
  return from === undefined ? undefined : { from };
}

const describeRecovery = ({ path, keyring, data, records, fromAnchors, forgotten, lost, verifierKey }: Recovery) =>
  lines(
    `Recovered ${count(records, "record")} to ${path}, and verified the store.`,
    `Keyring: ${keyring === path ? "in the database, under the key provider" : keyring}`,
    data && `Data part: ${data}`,
    fromAnchors > 0 && `${count(fromAnchors, "entry", "entries")} came from anchors.`,
    forgotten.length > 0 && `Still forgotten: ${count(forgotten.length, "record")} erased after the data was written.`,
    lost.length > 0 &&
      `Lost: ${count(lost.length, "record")} with no key or no ciphertext here. \`memseal key-status\` lists the ids.`,
    `Verifier key: ${verifierKey}`,
  );

function describePrecaution({ id, name, scope, held, slashed }: Precaution): string {
  const what = [held && "held", slashed && "slashed"].filter(Boolean).join(" and ");
  return `${id ?? JSON.stringify(name)} in ${JSON.stringify(scope)}: ${what}`;
}

/** The library's one option for anchors is two flags here. */
function inFlags(error: unknown): never {
  if (!(error instanceof MemsealError)) throw error;
  const message = error.messageWith((name, value) =>
    name === "anchors" ? "--from or --network" : asFlag(name, value),
  );
  throw new MemsealError(error.code, message, error.kind, { cause: error });
}

async function recover(data: string | undefined, flags: RecoverFlags, command: Command): Promise<void> {
  if (flags.newPassphraseFile !== undefined && !flags.shares) {
    throw badInput(
      "A recovered store keeps the key part's passphrase, unless --shares opens it. Run `memseal rekey` afterwards.",
      "bad_usage",
    );
  }
  const { path, keyring, keyProvider, pin } = storeOptions(command);
  const { keys, asNew, acceptOlder } = flags;
  const options = { path, keyring, keyProvider, pin, data, keys, asNew, acceptOlder, anchors: anchorsOf(flags) };
  const recovering = flags.shares
    ? recoverMemory({ ...options, ...heirOptions(command, flags.shares) })
    : withPassphrase(command, (passphrase) => recoverMemory({ ...options, passphrase }));
  const result = await recovering.catch(inFlags);
  show(command, result, describeRecovery);
  for (const warning of result.warnings) tell(`Warning: ${warning}`);
}

export function addBackupCommands(program: Command): void {
  program
    .command("backup")
    .description("Add a data part to a folder, and replace the key part")
    .argument("<dir>", "the data folder, which may be kept anywhere for ever")
    .requiredOption("--keys-to <file>", "the key part, outside that folder; keep no old copy of it")
    .option("-y, --yes", "under a key provider, do not ask first")
    .action(async (folder: string, { keysTo, yes }: { keysTo: string; yes?: true }, command: Command) => {
      await withMemory(command, async ({ keys }) => {
        if (!yes) await confirmNeedOfProvider(command, "This backup can be recovered only with the key provider.");
        const paths = await keys.backup(folder, { keysTo });
        show(command, paths, () => `Data part: ${paths.data}\nKey part:  ${paths.keys}`);
        if (paths.unlogged) tell(`Warning: ${unloggedKeyPartWarning(paths.keys)}`);
        const status = await keys.status();
        const stale = staleKeyPartWarning(status);
        if (stale) tell(`Warning: this backup did not replace every key part. ${stale.message} ${stale.mend}`);
        if (status.protected) return;
        tell("Warning: the key part is not under a passphrase. Run `memseal protect-keys`, and back up again.");
      });
    });

  program
    .command("key-part-gone")
    .description("Declare that key parts no longer exist, so that doctor and reports stop counting them")
    .argument("<numbers...>", "as `memseal key-status` lists them")
    .action(async (numbers: string[], _options, command: Command) => {
      const gone = numbers.map(Number);
      await withMemory(command, ({ keys }) => keys.declareGone(gone));
      show(command, null, () => `Logged ${count(gone.length, "key part")} as gone.`);
    });

  program
    .command("precautions")
    .description("List the holds and slashes that a recovery placed where it could not read a change")
    .option("--release", "lift them all; first place again those that were real")
    .action(async ({ release }: { release?: true }, command: Command) => {
      const list = await withMemory(command, ({ keys }) => (release ? keys.releasePrecautions() : keys.precautions()));
      const total = `${count(list.length, "precaution")} ${release ? "released" : "in force"}.`;
      show(command, list, (all) => [...all.map(describePrecaution), total].join("\n"));
    });

  const command = program
    .command("recover")
    .description("Make a store from a key part and a data part, anchors, or both")
    .argument(
      "[data]",
      "a data part, a folder of them (the newest is taken), a copy of the database, or a folder of anchors",
    )
    .requiredOption("--keys <file>", "the key part")
    .option("--as-new", "begin a new log, under new signing keys, that cites the old one")
    .option("--accept-older", "go on without anchors that cannot be read, though erasures and holds may be undone")
    .option("--shares <files...>", "open the key part with legacy shares, and set a new passphrase")
    .option("--from <dir>", "also read the anchors in this folder, if the backup does not name it")
    .addOption(
      new Option("--network <name>", "also read the anchors on this network")
        .choices(["localnet", "devnet", "mainnet"])
        .conflicts("from"),
    )
    .option("--rpc <url>", "a Solana node (repeatable)", repeated)
    .option("--gateway <url>", "an Arweave gateway (repeatable)", repeated);
  addNewPassphraseOption(command).action(recover);
}
