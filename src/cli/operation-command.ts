import type { Command } from "commander";
import type * as z from "zod";
import { parse } from "../../base/parse.js";
import type { Operation } from "../operations/operation.js";
import { addArgument, addFlags, kebab } from "./flags.js";
import { show } from "./output.js";
import { withMemory } from "./session.js";

interface CommandShape<Input, Result> {
  /** By default, the operation's name in kebab-case. */
  name?: string;
  /** The fields that are positional arguments. Every other field is a flag. */
  args?: (keyof Input & string)[];
  /** Fields that make no sense in a process that ends with the command. */
  omit?: (keyof Input & string)[];
  /** It may be a store's first write. */
  creates?: boolean;
  describe(result: Result): string;
  /** Makes the exit status 1. */
  failed?(result: Result): boolean;
}

/** Makes a command of an operation. Its input is checked before the store is opened, or created. */
export function addOperation<Input extends z.ZodObject, Result>(
  parent: Command,
  operation: Operation<Input, Result>,
  { name, args = [], omit = [], creates = false, describe, failed }: CommandShape<z.output<Input>, Result>,
): Command {
  const command = parent.command(name ?? kebab(operation.name)).description(operation.summary);
  for (const field of args) addArgument(command, field, operation.input.shape[field]);
  return addFlags(command, operation.input, [...args, ...omit]).action(async () => {
    // Commander gives an empty list for a list that was left out.
    const given = command.processedArgs.map((value) =>
      Array.isArray(value) && value.length === 0 ? undefined : value,
    );
    const positional = Object.fromEntries(args.map((field, position) => [field, given[position]]));
    const input = parse(operation.input, { ...command.opts(), ...positional });
    const result = await withMemory(command, (memory) => operation.run(memory, input), { create: creates });
    show(command, result, describe);
    if (failed?.(result)) process.exitCode = 1;
  });
}
