import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Command, Option } from "commander";
import { badInput, MemsealError } from "../../base/error.js";
import { expandPath } from "../../base/paths.js";
import { readStart } from "../../base/small-file.js";
import type { Memory } from "../memory/memory.js";
import { type OpenOptions, openMemory } from "../memory/open.js";
import { chatHooksNamed } from "../sleep/chat-model.js";
import { ADOPTIONS } from "../store/keys/keyring-owner.js";
import { kebab } from "./flags.js";
import { setStatus, tell } from "./output.js";
import { givenPassphrase, withPassphrase } from "./passphrase.js";
import { showPass } from "./progress.js";

const DEFAULT_PATH = "~/.memseal/memory.db";

export function addGlobalOptions(program: Command): Command {
  return program
    .option("--db <file>", `the store (default: MEMSEAL_DB, else ${DEFAULT_PATH})`)
    .option("--keyring <file>", "its keyring (default: <db>.key with a passphrase, else in your data folder)")
    .addOption(
      new Option(
        "--adopt <as>",
        "for a store at a new path: it was moved, or is a copy that gets its own keyring",
      ).choices(ADOPTIONS),
    )
    .option(
      "--pin <file>",
      "where the newest state seen is kept, so that an older copy is refused (default: in your state folder)",
    )
    .option("--no-pin", "keep none, and notice no older copy")
    .option("--skip-damaged", "read what is intact, and name the rest on standard error")
    .option("--passphrase-file <file>", "read its passphrase from a file (else MEMSEAL_PASSPHRASE, else a prompt)")
    .option("--passphrase-command <command>", "take its passphrase from what a command prints")
    .option(
      "--key-provider <uri>",
      "keep its keys in file:PATH, hashivault://NAME or awskms:///alias/NAME (or MEMSEAL_KEY_PROVIDER)",
    )
    .option("--json", "print what the library returns")
    .option("--strict", "hold every agent write, ignore weakening switches, refuse unprotected keys")
    .option("--strict-provenance", "make a record with neither source nor parent an orphan")
    .option("--revert-authority <key>", "going back to an old value needs a capability under this public key, in hex")
    .option("--embedder <model>", "search by meaning: local:NAME, ollama:MODEL or openai:MODEL (or MEMSEAL_EMBEDDER)")
    .option("--reranker <model>", "reorder the best hits: local:NAME (or MEMSEAL_RERANKER)")
    .option("--summariser <model>", "summarise in sleep: ollama:MODEL or openai:MODEL (or MEMSEAL_SUMMARISER)")
    .option("--classifier <model>", "name the kind of what is written, likewise (or MEMSEAL_CLASSIFIER)")
    .option("--allow-clock-behind", "write although the log's last entry is later than the clock")
    .option("--keep-secrets", "do not mask secrets in what is written");
}

export const storePath = (command: Command): string =>
  command.optsWithGlobals().db ?? (process.env.MEMSEAL_DB || DEFAULT_PATH);

export const namedProvider = (command: Command): string | undefined =>
  command.optsWithGlobals().keyProvider ?? (process.env.MEMSEAL_KEY_PROVIDER || undefined);

/** What the global options and the environment say about the store. */
export function storeOptions(command: Command): OpenOptions {
  const flags = command.optsWithGlobals();
  const { keyring, adopt, revertAuthority, strict, strictProvenance, keepSecrets, embedder, reranker } = flags;
  const { summariser = process.env.MEMSEAL_SUMMARISER, classifier = process.env.MEMSEAL_CLASSIFIER } = flags;
  return {
    path: storePath(command),
    keyring,
    adopt,
    pin: command.optsWithGlobals().pin,
    onDamage: command.optsWithGlobals().skipDamaged
      ? ({ message }) => tell(`memseal: Passed over: ${message}`)
      : undefined,
    onNotice: (message) => tell(`memseal: ${message}`),
    strict,
    strictProvenance,
    keepSecrets,
    revertAuthority: revertAuthority === undefined ? undefined : { publicKey: revertAuthority },
    embedder: embedder ?? (process.env.MEMSEAL_EMBEDDER || undefined),
    reranker: reranker ?? (process.env.MEMSEAL_RERANKER || undefined),
    summarise: summariser ? chatHooksNamed(summariser).summarise : undefined,
    classify: classifier ? chatHooksNamed(classifier).classify : undefined,
    allowClockBehind: flags.allowClockBehind,
    passphrase: givenPassphrase(command),
    keyProvider: namedProvider(command),
    onProgress: showPass,
  };
}

/** Only a command that can be a store's first write passes `create`. */
export async function openFor(command: Command, options: Partial<OpenOptions> = {}): Promise<Memory> {
  const memory = await withPassphrase(command, (passphrase) =>
    openMemory({ ...storeOptions(command), passphrase, create: false, ...options }),
  );
  for (const name of memory.ignoredSwitches) tell(`memseal: strict mode ignores --${kebab(name)}.`);
  return memory;
}

export async function withMemory<Result>(
  command: Command,
  use: (memory: Memory) => Promise<Result>,
  options?: Partial<OpenOptions>,
): Promise<Result> {
  const memory = await openFor(command, options);
  try {
    return await use(memory);
  } finally {
    setStatus("");
    await memory.close();
  }
}

/** A database, a legacy share, or any of memseal's own JSON files but the documents that can be made again. */
const PRECIOUS =
  /^SQLite format 3|^LEGACY SHARE|^MEMSEAL1|^\s*\{\s*"format":\s*"memseal-(?!report|disclosure|certificate|export)/;

function inRealFolder(path: string): string {
  return statSync(dirname(path), { throwIfNoEntry: false }) ? join(realpathSync(dirname(path)), basename(path)) : path;
}

/** The path to write an output to. Call before the store is opened: reading its file would drop SQLite's locks. */
export function outputFile(command: Command, name: string): string {
  if (name.trim() === "") throw badInput("--out is empty.");
  const path = inRealFolder(expandPath(name));
  accessSync(dirname(path), constants.W_OK);
  const existing = statSync(path, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) throw badInput(`${name} is not a regular file.`, "bad_path");
  const { path: store, keyring = `${store}.key` } = storeOptions(command);
  const own = [store, `${store}-wal`, `${store}-shm`, keyring].map((file) => inRealFolder(expandPath(file)));
  if (own.includes(path) || (existing && PRECIOUS.test(readStart(path, 256).toString()))) {
    throw new MemsealError("output_exists", `${name} is a store, a key or a bundle. Choose another file.`);
  }
  return path;
}
