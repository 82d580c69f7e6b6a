// Every operation that a door offers, by its name on the wire.
import type * as z from "zod";
import { entranceOf, type Memory, memoryOperations } from "../memory/memory.js";
import { migrateOperations } from "../migrate/operations.js";
import { type Access, requireAccess } from "../operations/access.js";
import type { ForDoors } from "../operations/declare.js";
import { type Entrance, isDeclaration, type Table } from "../operations/methods.js";
import { workflowEntrance, workflowOperations } from "../workflows/operations.js";
import { parseWire, snakeCase, toWire } from "./wire.js";

/** One thing that can be asked of a memory through a door. Its `run` refuses a caller who lacks the access. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Result = unknown>
  extends ForDoors<Memory, string, Input, Result> {
  name: string;
}

function operationsIn<On>(table: Table<On>, entrance: (memory: Memory) => Entrance<On>): Operation[] {
  return Object.entries(table).flatMap(([method, declared]) => {
    if (!isDeclaration(declared)) return operationsIn(declared, entrance);
    if (!("run" in declared)) return [];
    const run: Operation["run"] = async (memory, input) =>
      declared.run(entrance(memory)(declared.access, method), input);
    return { name: snakeCase(method), ...declared, run };
  });
}

const onFacade =
  (memory: Memory): Entrance<Memory> =>
  (access, method) => {
    requireAccess(access, method, memory.caller);
    return memory;
  };

export const OPERATIONS: Operation[] = [
  ...operationsIn(memoryOperations, entranceOf),
  ...operationsIn(migrateOperations, onFacade),
  ...operationsIn(workflowOperations, workflowEntrance),
];

type Tables = {
  memory: typeof memoryOperations;
  migrate: typeof migrateOperations;
  workflows: typeof workflowOperations;
};
export type SnakeCase<Name> = Name extends `${infer First}${infer Rest}`
  ? `${First extends Lowercase<First> ? "" : "_"}${Lowercase<First>}${SnakeCase<Rest>}`
  : Name;
type OfferedIn<Group> = {
  [Key in keyof Group]: Group[Key] extends ForDoors<never, infer Name, infer Input, infer Result>
    ? { name: string extends Name ? SnakeCase<Key> : Name; input: Input; result: Result }
    : Group[Key] extends { access: Access }
      ? never
      : OfferedIn<Group[Key]>;
}[keyof Group];
type Offered = OfferedIn<Tables>;

/** The schema of each operation's input. */
export type Inputs = { [Each in Offered as Each["name"]]: Each["input"] };

/** What each operation returns, by its name on the wire. `npm run generate` reads it. */
export type Results = { [Each in Offered as Each["name"]]: Each["result"] };

export type OperationName = keyof Results;

export const operationNamed = <Name extends OperationName>(name: Name) =>
  OPERATIONS.find((operation) => operation.name === name) as Operation<Inputs[Name], Results[Name]>;

export async function runOverWire(operation: Operation, memory: Memory, input: unknown): Promise<unknown> {
  return toWire(await operation.run(memory, parseWire(operation.input, input))) ?? null;
}
