import { snakeCase } from "../../src/doors/wire.js";
import { internalOperations, memoryOperations } from "../../src/memory/memory.js";
import { workflows } from "../../src/workflows/index.js";
import { workflowOperations } from "../../src/workflows/operations.js";

const leavesOf = (group, isLeaf, above = []) =>
  Object.entries(group).flatMap(([name, member]) =>
    isLeaf(member) ? [{ path: [...above, name], member }] : leavesOf(member, isLeaf, [...above, name]),
  );

/** Both facades in one, as the paths of `DECLARED_METHODS` name them. */
const libraryOver = (memory) => ({ memory, workflows: workflows(memory) });
const TABLES = { memory: { ...memoryOperations, ...internalOperations }, workflows: workflowOperations };

/** Each declaration that has a method, with a path such as `memory.keys.rotate`. */
export const DECLARED_METHODS = leavesOf(TABLES, ({ access }) => typeof access === "string")
  .filter(({ member }) => member.methodOn)
  .map(({ path, member }) => ({
    name: member.run && snakeCase(path.at(-1)),
    ...member,
    path: path.join("."),
    key: path.at(-1),
    on: (memory) => path.reduce((group, name) => group[name], libraryOver(memory)),
  }));

/** The path of every function that the library really has. */
export const pathsOfMethods = (memory) =>
  leavesOf(libraryOver(memory), (member) => typeof member !== "object")
    .filter(({ member }) => typeof member === "function")
    .map(({ path }) => path.join("."));

/** Calls a method with an input as a door takes it: fields that its parameters name go first, and the rest as options. */
export function callWithInput(declared, memory, input) {
  const [parameters] = String(declared.parameters ?? declared.method ?? "").split("=>");
  const positional = (parameters.match(/\w+/g) ?? []).filter((name) => name in input);
  const options = Object.entries(input).filter(([name]) => !positional.includes(name));
  return declared.on(memory)(...positional.map((name) => input[name]), Object.fromEntries(options));
}
