import { createInterface } from "node:readline/promises";
import { MemsealError } from "../../base/error.js";

export const canPrompt = () => process.stdin.isTTY === true;

/** Asks on the terminal. The end of input counts as an empty answer. */
export async function ask(question: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  try {
    const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
    return await Promise.race([terminal.question(question), closed]);
  } finally {
    terminal.close();
  }
}

/** The question as it stands, with no mark, colour or hint around it. */
const PLAIN = { prefix: "", style: { message: (text: string) => text, maskedText: "" } };

/** Asks on the terminal, and never shows the answer. Ctrl-C and the end of input cancel. */
export async function askUnseen(message: string): Promise<string> {
  const { default: password } = await import("@inquirer/password");
  try {
    return await password({ message, toggleMask: false, theme: PLAIN }, { output: process.stderr });
  } catch (error) {
    if ((error as Error).name !== "ExitPromptError") throw error;
    throw new MemsealError("cancelled", "Cancelled. Nothing was changed.");
  }
}

/** With no terminal to ask on, it fails with `refusal`. */
export async function agree(refusal: string, question: string): Promise<void> {
  if (!canPrompt()) throw new MemsealError("not_confirmed", refusal);
  const answer = await ask(`${question} [y/N] `);
  if (!/^y(es)?$/i.test(answer.trim())) throw new MemsealError("not_confirmed", "Nothing was changed.");
}

/** Asks before something is destroyed. With no terminal to ask on, only `--yes` will do. */
export const confirm = (what: string, question: string) =>
  agree(`This would ${what} for good. Add --yes to go ahead.`, question);
