// How an operation is declared. The library's method, the route, the tool and the command all follow from that.
import { types } from "node:util";
import * as z from "zod";
import { parse } from "../../base/parse.js";
import { withEpochs } from "../../keys/providers/given-provider.js";
import { type Context, commit, type Reading, read, type Writing } from "../records/context.js";
import type { Access } from "./access.js";

/** What `memseal mcp --tools` chooses from. */
export const TOOL_SETS = ["default", "sleep", "workflows", "decisions"] as const;

/** How an operation is offered to a model. Field names are the operation's own, in camelCase. */
export interface ToolOffer {
  set: (typeof TOOL_SETS)[number];
  /** By default, `memory_` and the operation's name. */
  name?: string;
  /** When and why a model should call it. By default, the operation's summary. */
  description?: string;
  /** The optional fields to offer. By default, all. Required ones always are. */
  optional?: string[];
  /** Further ones, by which a read is logged. A server that is read-only does not offer them. */
  logging?: string[];
  /** The field that the tool calls `content`. */
  content?: string;
  /** Values for fields that the model leaves out, or is not offered. */
  defaults?: Record<string, unknown>;
  idempotent?: boolean;
}

/** What the doors know of an operation. Names in `input` and in the result are camelCase. */
export interface Description<Name extends string = string, Input extends z.ZodObject = z.ZodObject> {
  /** On the wire. By default, its name in the library, in snake_case. */
  name?: Name;
  summary: string;
  access: Access;
  /** Whose tokens, besides the owner's, reach it over HTTP. This only narrows `access`. An auditor calls as the owner. */
  roles?: ("agent" | "auditor")[];
  /** By default, it takes none. */
  input?: Input;
  tool?: ToolOffer;
}

/** Agents may call it, in the library and over HTTP. So it must show only what its caller may see. */
export const FOR_AGENTS: Pick<Description, "access" | "roles"> = { access: "anyone", roles: ["agent"] };

/** `destructive` is a write that cannot be taken back. */
export type Effect = "read" | "write" | "destructive";

type Handler<On, Input, Result> =
  /** Runs in one read transaction. */
  | { read(context: Reading, input: Input): Result }
  /** Runs in one write transaction, which is taken back if the input has `dryRun`. */
  | { write(context: Writing, input: Input): Result }
  /** Opens what transactions it needs, and may wait between them. */
  | { effect: Effect; run(on: On, input: Input): Result | Promise<Result> };

type Declared<On, Name extends string, Input extends z.ZodObject, Result> = Description<Name, Input> &
  Handler<On, z.output<Input>, Result>;

/** Without either, the method takes the input as its options. */
interface Library<On, Input, Given extends unknown[], Returned> {
  /** Makes the input of the method's arguments. Its parameters are the method's. */
  parameters?(...given: Given): Input;
  /** The whole method, where the library takes or gives something else than a door does. */
  method?(on: On, ...given: Given): Returned;
}

/** `On` is what a handler works on: a context or, for what stands on the facade, a memory. */
export interface ForDoors<On, Name extends string, Input extends z.ZodObject, Result> extends Description<Name, Input> {
  roles: NonNullable<Description["roles"]>;
  effect: Effect;
  input: Input;
  /** The input has been parsed, and the caller's access checked. */
  run(on: On, input: z.output<Input>): Promise<Result>;
}

/** A generic method is written out in this form, because `libraryOnly` would lose its type parameters. */
export interface ForLibrary<On, Method> {
  access: Access;
  /** The caller's access has been checked. What the method throws reaches the caller as a rejected promise. */
  methodOn(on: On): Method;
}

/** What stands on the facade has no store, and each call that it makes comes here by itself. */
function acrossEpochs<Result>(on: unknown, call: () => Result, effect?: Effect): Result | Promise<Awaited<Result>> {
  const { store } = on as Partial<Context>;
  return store ? store.acrossEpochs(call, effect === "read") : call();
}

const noInput = z.strictObject({});
type NoInput = typeof noInput;

/** An operation that has no method of its own. */
export function doorsOnly<Result, Name extends string = string, Input extends z.ZodObject = NoInput, On = Context>(
  declared: Declared<On, Name, Input, Result>,
): ForDoors<On, Name, Input, Result> {
  async function run(on: On, input: z.output<Input>): Promise<Result> {
    if ("read" in declared) return withEpochs(() => read(on as Context, (reading) => declared.read(reading, input)));
    if ("run" in declared) return acrossEpochs(on, () => declared.run(on, input), declared.effect);
    return commit(on as Context, (writing) => declared.write(writing, input), input.dryRun === true);
  }
  return { roles: [], input: noInput as Input, effect: "read" in declared ? "read" : "write", ...declared, run };
}

/** A method that no door offers. It checks its own arguments. */
export function libraryOnly<Given extends unknown[], Returned, On = Context>(
  access: Access,
  method: (on: On, ...given: Given) => Returned,
  effect?: Effect,
): ForLibrary<On, (...given: Given) => Returned> {
  // A generator cannot be handed back as a promise, and follows the keys by itself.
  const isGenerator: boolean = types.isGeneratorFunction(method);
  const followed = (on: On, ...given: Given) => acrossEpochs(on, () => method(on, ...given), effect) as Returned;
  const call = isGenerator ? method : followed;
  return { access, methodOn: (on) => call.bind(undefined, on) };
}

/** A method of the library that the doors offer too. */
export function operation<
  Result,
  Name extends string = string,
  Input extends z.ZodObject = NoInput,
  Given extends unknown[] = string extends keyof z.input<Input> ? [] : [options?: z.input<Input>],
  Returned = Promise<Result>,
  On = Context,
>(
  declared: Declared<On, Name, Input, Result> & Library<On, z.input<Input>, Given, Returned>,
): ForDoors<On, Name, Input, Result> & ForLibrary<On, (...given: Given) => Returned> {
  const forDoors = doorsOnly<Result, Name, Input, On>(declared);
  const { input, parameters = (options: unknown = {}) => (input ? options : {}) } = declared;
  const parseAndRun = (on: On, ...given: Given) =>
    forDoors.run(on, parse(forDoors.input, parameters(...given))) as Returned;
  return { ...forDoors, ...libraryOnly(declared.access, declared.method ?? parseAndRun, forDoors.effect) };
}
