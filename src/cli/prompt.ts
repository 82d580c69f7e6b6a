import { createInterface } from "node:readline/promises";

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
