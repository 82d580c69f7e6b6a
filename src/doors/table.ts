// Every operation that a door offers, by its name on the wire.
import type * as z from "zod";
import { entranceOf, type Memory, memoryOperations } from "../memory/memory.js";
import { migrateOperations } from "../migrate/operations.js";
import { requireAccess } from "../operations/access.js";
import type { Description } from "../operations/declare.js";
import { type DeclaredIn, declarationsIn, type Entrance, type Table } from "../operations/methods.js";
import { workflowEntrance, workflowOperations } from "../workflows/operations.js";

/** One thing that can be asked of a memory through a door. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Result = unknown>
  extends Description<string, Input> {
  /** The input must have been parsed. It refuses a caller who lacks the access. */
  run(memory: Memory, input: z.output<Input>): Promise<Result>;
}

function operationsIn<On>(table: Table<On>, entrance: (memory: Memory) => Entrance<On>): Operation[] {
  return declarationsIn(table).flatMap(([method, declared]) => {
    if (!("run" in declared)) return [];
    const run: Operation["run"] = async (memory, input) =>
      declared.run(entrance(memory)(declared.access, method), input);
    return { ...declared, run };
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
type Offered = Extract<DeclaredIn<Tables>, { name: string }>;

/** The schema of each operation's input. */
export type Inputs = { [Each in Offered as Each["name"]]: Each["input"] };

/** What each operation returns, by its name on the wire. `npm run generate` reads it. */
export type Results = { [Each in Offered as Each["name"]]: Awaited<ReturnType<Each["run"]>> };

export type OperationName = keyof Results;

export const operationNamed = <Name extends OperationName>(name: Name) =>
  OPERATIONS.find((operation) => operation.name === name) as Operation<Inputs[Name], Results[Name]>;
