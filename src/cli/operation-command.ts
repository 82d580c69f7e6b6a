import type { Command } from "commander";
import type * as z from "zod";
import { parse } from "../../base/parse.js";
import { type Inputs, type Operation, type OperationName, operationNamed, type Results } from "../doors/table.js";
import type { Memory } from "../memory/memory.js";
import { asUnchecked } from "./failure.js";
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
  /** Turns what was typed for a field into its value, as when that may be the name of a file. */
  read?: { [Field in keyof Input]?: (typed: string) => unknown };
  /** It may be a store's first write. */
  creates?: boolean;
  /** It checks the store, so a refusal to open leaves the store unchecked. */
  checks?: boolean;
  /** In place of the operation's own, for a command that asks first, shows progress or prints more than a door gives. */
  run?(memory: Memory, input: Input): Promise<Result>;
  describe(result: NoInfer<Result>, input: Record<string, unknown>): string;
  /** Makes the exit status 1. */
  failed?(result: NoInfer<Result>): boolean;
}

type ShapeOf<Name extends OperationName, Result = Results[Name]> = CommandShape<z.output<Inputs[Name]>, Result>;
type AnyShape = CommandShape<Record<string, unknown>, unknown>;

/** Makes a command of an operation. Its input is checked before the store is opened, or created. */
export function addOperation<Name extends OperationName, Result = Results[Name]>(
  parent: Command,
  wireName: Name,
  shape: ShapeOf<Name, Result>,
): Command;
export function addOperation(parent: Command, wireName: OperationName, shape: AnyShape): Command {
  const operation: Operation = operationNamed(wireName);
  const { args = [], omit = [], run = operation.run } = shape;
  const command = parent.command(shape.name ?? kebab(wireName)).description(operation.summary);
  for (const field of args) addArgument(command, field, operation.input.shape[field]);
  return addFlags(command, operation.input, [...args, ...omit]).action(async () => {
    // Commander gives an empty list for a list that was left out.
    const given = command.processedArgs.map((value) =>
      Array.isArray(value) && value.length === 0 ? undefined : value,
    );
    const positional = Object.fromEntries(args.map((field, position) => [field, given[position]]));
    const flags = Object.entries(command.opts()).filter(([flag]) => flag in operation.input.shape);
    const typed = { ...Object.fromEntries(flags), ...positional };
    for (const [field, read] of Object.entries(shape.read ?? {})) typed[field] &&= read?.(typed[field]);
    const input = parse(operation.input, typed);
    const running = withMemory(command, (memory) => run(memory, input), { create: shape.creates === true });
    const result = await (shape.checks ? running.catch(asUnchecked) : running);
    show(command, result, () => shape.describe(result, input));
    if (shape.failed?.(result)) process.exitCode = 1;
  });
}

/** The same for several, by their names on the wire, in the order that the help lists them. */
export function addOperations(parent: Command, shapes: { [Name in OperationName]?: ShapeOf<Name> }): void {
  for (const [name, shape] of Object.entries(shapes)) addOperation(parent, name as OperationName, shape as AnyShape);
}
