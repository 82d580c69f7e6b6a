// A table holds declarations under the names that the library gives them, some of them in groups such as `keys`.
import type * as z from "zod";
import type { Access } from "./access.js";
import type { ForDoors, ForLibrary } from "./declare.js";

type Method = (...given: never[]) => unknown;
type Declaration<On> = ForLibrary<On, Method> | ForDoors<On, string, z.ZodObject, unknown>;

export interface Table<On> {
  [name: string]: Declaration<On> | Table<On>;
}

/** The one way to what a handler works on. It throws for a caller who may not call that method. */
export type Entrance<On> = (access: Access, method: string) => On;

type DoorsOnly = { access: Access; methodOn?: undefined };

/** A table as the library shows it. Each method keeps the comment that its declaration has. */
export type Methods<Group> = {
  [Name in keyof Group as Group[Name] extends DoorsOnly ? never : Name]: Group[Name] extends {
    methodOn(on: never): infer Declared;
  }
    ? Declared
    : Methods<Group[Name]>;
};

export const isDeclaration = <On>(entry: Table<On>[string]): entry is Declaration<On> =>
  typeof entry.access === "string";

/** Not `async`, which would wrap an asynchronous generator in a promise. */
function methodOf<On>(name: string, declared: ForLibrary<On, Method>, enter: Entrance<On>): Method {
  return (...given) => {
    try {
      return declared.methodOn(enter(declared.access, name))(...given);
    } catch (refusal) {
      return Promise.reject(refusal);
    }
  };
}

export function methodsOf<On, Group extends Table<On>>(table: Group, enter: Entrance<On>): Methods<Group> {
  const methods: Record<string, unknown> = {};
  for (const [name, entry] of Object.entries(table)) {
    if (!isDeclaration(entry)) methods[name] = methodsOf(entry, enter);
    else if ("methodOn" in entry) methods[name] = methodOf(name, entry, enter);
  }
  return methods as Methods<Group>;
}
