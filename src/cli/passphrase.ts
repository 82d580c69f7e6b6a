// Where passphrases come from. No message here quotes what it was given: a slip may have put the secret there.

import { spawnSync } from "node:child_process";
import type { Command } from "commander";
import { badInput, MemsealError } from "../../base/error.js";
import { normalize } from "../../base/normalize.js";
import { expandPath } from "../../base/paths.js";
import { readStart } from "../../base/small-file.js";
import { requireText } from "../../base/text.js";
import { checkNewPassphrase } from "../../keys/passphrase.js";
import { tell } from "./output.js";
import { askUnseen, canPrompt } from "./prompt.js";

const MAX_SECRET_BYTES = 65_536;
const TRIES = 3;

function decoded(bytes: Uint8Array, what: string): string {
  if (bytes.length > MAX_SECRET_BYTES) throw badInput(`${what} is over 64 KiB.`);
  return requireText(bytes, what);
}

export function readSecretFile(path: string, what: string): string {
  try {
    return decoded(readStart(expandPath(path), MAX_SECRET_BYTES + 1), what);
  } catch (error) {
    if (error instanceof MemsealError) throw error;
    const { code } = error as NodeJS.ErrnoException;
    throw badInput(`${what} ${code === "ENOENT" ? "does not exist" : `cannot be read (${code})`}.`, "bad_path");
  }
}

const linesOf = (text: string) => text.split(/[\r\n]+/).filter((line) => line.trim() !== "");

function fromFile(path: string, flag: string): string {
  const what = `The file of ${flag}`;
  const [line, another] = linesOf(readSecretFile(path, what));
  if (line === undefined) throw badInput(`${what} is empty.`, "bad_passphrase");
  if (another !== undefined)
    throw badInput(`${what} has several lines. It must hold the passphrase alone.`, "bad_passphrase");
  return line;
}

/** Takes the first line, since password managers print notes below it. */
function fromCommand(command: string): string {
  // Unless it is a terminal, our standard input is data or a protocol, which the command must not eat.
  const input = canPrompt() ? "inherit" : "ignore";
  const { status, stdout } = spawnSync(command, {
    shell: true,
    stdio: [input, "pipe", "inherit"],
    maxBuffer: MAX_SECRET_BYTES,
  });
  const [line] = status === 0 ? linesOf(decoded(stdout, "The output of --passphrase-command")) : [];
  if (line !== undefined) return line;
  const fault = status === 0 ? "printed nothing" : `failed${status === null ? "" : ` with status ${status}`}`;
  throw new MemsealError("passphrase_command_failed", `The --passphrase-command ${fault}.`);
}

/** A settings file with CRLF leaves its line ending in the value. */
const fromEnvironment = (name: string) => process.env[name]?.replace(/(?<![\r\n])[\r\n]+$/, "") || undefined;

/** A pipe can be read only once, and a keychain should ask only once. */
const given = new WeakMap<Command, string | undefined>();

/** The passphrase that the options or the environment give, without asking. */
export function givenPassphrase(command: Command): string | undefined {
  if (given.has(command)) return given.get(command);
  const { passphraseFile: file, passphraseCommand: program } = command.optsWithGlobals();
  if (file !== undefined && program !== undefined)
    throw badInput("Give --passphrase-file or --passphrase-command, not both.");
  if (program?.trim() === "") throw badInput("The --passphrase-command is empty.");
  if (file !== undefined) given.set(command, fromFile(file, "--passphrase-file"));
  else given.set(command, program === undefined ? fromEnvironment("MEMSEAL_PASSPHRASE") : fromCommand(program));
  return given.get(command);
}

/** Calls `open` with the given passphrase. If none was given and one is needed, asks on the terminal. */
export async function withPassphrase<Result>(
  command: Command,
  open: (passphrase: string | undefined) => Promise<Result>,
): Promise<Result> {
  let passphrase = givenPassphrase(command);
  // An MCP server's standard input is its protocol, even when that is a terminal.
  const mayAsk = canPrompt() && command.name() !== "mcp" && passphrase === undefined;
  for (let asked = 0; ; asked++) {
    try {
      return await open(passphrase);
    } catch (error) {
      const isLocked =
        error instanceof MemsealError && ["passphrase_required", "wrong_passphrase"].includes(error.code);
      if (!isLocked || !mayAsk || asked === TRIES) throw error;
      passphrase = await askUnseen(asked === 0 ? "Passphrase:" : "Wrong passphrase. Try again:");
    }
  }
}

export const addNewPassphraseOption = (command: Command) =>
  command.option(
    "--new-passphrase-file <file>",
    "read the new passphrase from a file (else MEMSEAL_NEW_PASSPHRASE, else a prompt)",
  );

export function givenNewPassphrase(command: Command): string | undefined {
  const { newPassphraseFile: file } = command.opts();
  const passphrase =
    file === undefined ? fromEnvironment("MEMSEAL_NEW_PASSPHRASE") : fromFile(file, "--new-passphrase-file");
  if (passphrase === undefined) return undefined;
  checkNewPassphrase(passphrase);
  // `echo phrase > file` leaves one on Windows, and nobody would think of typing it.
  if (passphrase !== passphrase.trim())
    tell("Warning: the new passphrase begins or ends with a space, which is part of it.");
  return passphrase;
}

export async function askNewPassphrase(): Promise<string> {
  if (!canPrompt()) {
    throw badInput(
      "There is no terminal to ask for the new passphrase. Give it with --new-passphrase-file or MEMSEAL_NEW_PASSPHRASE.",
      "new_passphrase_required",
    );
  }
  for (let tried = 0; tried < TRIES; tried++) {
    const passphrase = await askUnseen("New passphrase:");
    checkNewPassphrase(passphrase);
    const again = await askUnseen("The same again:");
    if (normalize(again, "NFKC") === normalize(passphrase, "NFKC")) return passphrase;
    tell("The two differ.");
  }
  throw badInput("The passphrases did not match. Nothing was changed.", "passphrases_differ");
}
