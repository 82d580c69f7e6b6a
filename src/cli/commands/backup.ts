import { type Command, Option } from "commander";
import type { AnchorPlace } from "../../../anchor/read-back/fetch-log.js";
import { badInput, MemsealError } from "../../../base/error.js";
import { staleKeyPartWarning } from "../../audit/key-findings.js";
import { type BackupCheck, checkBackup } from "../../custody/check-backup.js";
import { type Recovery, type Rehearsal, recoverMemory } from "../../custody/recover.js";
import type { Precaution } from "../../records/precautions.js";
import { unloggedKeyPartWarning } from "../../store/backup/key-part.js";
import { asFlag, repeated } from "../flags.js";
import { count, lines, problemLine, show, tell } from "../output.js";
import { addNewPassphraseOption, givenPassphrase, withPassphrase } from "../passphrase.js";
import { storeOptions, withMemory } from "../session.js";
import { confirmNeedOfProvider } from "./keys.js";
import { heirOptions, readShares } from "./legacy.js";
import { describeSuccession } from "./succession.js";

interface SourceFlags {
  shares?: string[];
  from?: string;
  network?: string;
  rpc?: string[];
  gateway?: string[];
}

interface RecoverFlags extends SourceFlags {
  keys: string;
  asNew?: true;
  successorKey?: string;
  withoutAnchors?: true;
  acceptOlder?: true;
  dryRun?: true;
  newPassphraseFile?: string;
}

const DATA = "a data part, a folder of them (the newest is taken), a copy of the database, or a folder of anchors";

const addAnchorOptions = (command: Command) =>
  command
    .option("--from <dir>", "also read the anchors in this folder, if the backup does not name it")
    .addOption(
      new Option("--network <name>", "also read the anchors on this network")
        .choices(["localnet", "devnet", "mainnet"])
        .conflicts("from"),
    )
    .option("--rpc <url>", "a Solana node (repeatable)", repeated)
    .option("--gateway <url>", "an Arweave gateway (repeatable)", repeated);

function anchorsOf({ from, network, rpc, gateway }: SourceFlags): AnchorPlace | undefined {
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

const rehearsalLines = ({ data, records, fromAnchors, forgotten, lost, precautions, verifierKey }: Rehearsal) =>
  lines(
    `${count(records, "record")} would come back: all were restored and verified, and nothing was kept.`,
    data && `Data part: ${data}`,
    fromAnchors > 0 && `${count(fromAnchors, "entry", "entries")} would come from anchors.`,
    forgotten.length > 0 &&
      `Would stay forgotten: ${count(forgotten.length, "record")} erased after the data was written.`,
    lost.length > 0 && `Would be lost: ${count(lost.length, "record")} with no key or no ciphertext here.`,
    precautions.length > 0 && `Would be held or slashed as a precaution: ${precautions.length}.`,
    `Verifier key: ${verifierKey}`,
  );

const NEEDS: Record<Rehearsal["needs"][number], string> = {
  path: "a free place for the store and its keyring (--db, --keyring)",
  acceptOlder: "--accept-older",
  asNew: "--as-new",
};

const refusedWithout = (needs: Rehearsal["needs"]) =>
  needs.length > 0 && `A recovery here would be refused without ${needs.map((need) => NEEDS[need]).join(", and ")}.`;

function describeCheck({ problems, keys, store, notCompared, recovery }: BackupCheck): string {
  const behind = (entries: number, records: number) =>
    entries === 0
      ? "It is up to date with the store."
      : `It is ${count(entries, "entry", "entries")} behind the store, and lacks ${count(records, "newer record")}.`;
  return lines(
    problems.length === 0 ? "The backup works." : "FAILED:",
    ...problems.map(problemLine),
    rehearsalLines(recovery),
    `Key part: ${keys}, of ${count(recovery.keyPart.size, "entry", "entries")}`,
    store && behind(store.entriesBehind, store.recordsBehind),
    store &&
      (store.erasedSince > 0
        ? `It still holds the keys of ${count(store.erasedSince, "record or name", "records or names")} erased since. Back up over it.`
        : "It holds no key of anything erased since."),
    store?.rotatedSince && "It has the keyring from before a rotation, with the passphrase and shares of that time.",
    notCompared && `It was not compared with a live store. ${notCompared}`,
    ...recovery.unread.map((place) => `What was published at ${place} could not be read.`),
    refusedWithout(recovery.needs.filter((need) => need !== "path")),
  );
}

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
  const { keys, asNew, acceptOlder, dryRun, successorKey, withoutAnchors } = flags;
  const anchors = anchorsOf(flags);
  const options = {
    path,
    keyring,
    keyProvider,
    pin,
    data,
    keys,
    asNew,
    acceptOlder,
    dryRun,
    anchors,
    successorKey,
    withoutAnchors,
  };
  const recovering = flags.shares
    ? recoverMemory({ ...options, ...heirOptions(command, flags.shares) })
    : withPassphrase(command, (passphrase) => recoverMemory({ ...options, passphrase }));
  const result = await recovering.catch(inFlags);
  if ("dryRun" in result) show(command, result, () => lines(rehearsalLines(result), refusedWithout(result.needs)));
  else
    show(command, result, () =>
      lines(describeRecovery(result), result.succession && describeSuccession(result.succession)),
    );
  for (const warning of result.warnings) tell(`${dryRun ? "It would warn" : "Warning"}: ${warning}`);
}

async function check(
  given: string | undefined,
  flags: SourceFlags & { data?: string; keys?: string },
  command: Command,
) {
  const { keysTo } = command.optsWithGlobals();
  const [data, keys] = [given ?? flags.data, flags.keys ?? keysTo];
  if ((given !== undefined && flags.data !== undefined) || (flags.keys !== undefined && keysTo !== undefined))
    throw badInput("Name the data once, and the key part once.", "bad_usage");
  // Whoever means a backup must never get a check that passes in its place.
  if (keysTo !== undefined && data === undefined)
    throw badInput("Name the data to check. To back up to a folder named check, write ./check.", "bad_usage");
  const { path, keyring, keyProvider, pin } = storeOptions(command);
  const options = { path, keyring, keyProvider, pin, data, keys, anchors: anchorsOf(flags) };
  const checking = flags.shares
    ? checkBackup({ ...options, shares: readShares(flags.shares), passphrase: givenPassphrase(command) })
    : withPassphrase(command, (passphrase) => checkBackup({ ...options, passphrase }));
  const result = await checking.catch(inFlags);
  show(command, result, describeCheck);
  if (!result.ok) process.exitCode = 1;
}

export function addBackupCommands(program: Command): void {
  const backup = program
    .command("backup")
    .description("Add a data part to a folder, and replace the key part")
    .argument("<dir>", "the data folder, which may be kept anywhere for ever")
    .option("--keys-to <file>", "the key part, outside that folder; keep no old copy of it")
    .option("-y, --yes", "under a key provider, do not ask first")
    .action(async (folder: string, { keysTo, yes }: { keysTo?: string; yes?: true }, command: Command) => {
      // Commander would ask `backup check` for a required option too.
      if (keysTo === undefined) throw badInput("Say where the key part goes, with --keys-to FILE.", "bad_usage");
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

  const checking = backup
    .command("check")
    .description("Restore and verify a backup, keep nothing, and say how far it is behind the store")
    .argument("[data]", `${DATA} (default: where this machine last backed the store up)`)
    .option("--data <path>", "the same, as an option")
    .option("--keys <file>", "the key part (default: likewise)")
    .option("--shares <files...>", "open the key part with legacy shares");
  addAnchorOptions(checking).action(check);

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
    .argument("[data]", DATA)
    .requiredOption("--keys <file>", "the key part")
    .option("--as-new", "begin a new log, under new signing keys, that cites the old one")
    .option("--successor-key <file>", "with --as-new, sign the succession, so that verifiers follow it")
    .option("--without-anchors", "with --as-new, read no anchor, since a thief may have added to them")
    .option("--accept-older", "go on without anchors that cannot be read, though erasures and holds may be undone")
    .option("--shares <files...>", "open the key part with legacy shares, and set a new passphrase")
    .option("--dry-run", "restore and verify, say what would come back, and keep nothing");
  addNewPassphraseOption(addAnchorOptions(command)).action(recover);
}
