// What the compiler knows of the package's types. The generator and the pin of the public surface both ask here.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { API, SymbolFlags } from "typescript/sync";

/** Close `compiler` when done. */
export function openProject() {
  const compiler = new API({ cwd: process.cwd() });
  const snapshot = compiler.createSnapshot({ openProjects: [resolve("tsconfig.json")] });
  return { compiler, snapshot, project: snapshot.getProjects()[0] };
}

export function* nodesIn(node) {
  yield node;
  const children = [];
  node.forEachChild((child) => void children.push(child));
  for (const child of children) yield* nodesIn(child);
}

export const isOurs = (symbol) => symbol?.declarations.some(({ path }) => !path.includes("/node_modules/")) ?? false;
export const isOptional = (symbol) => (symbol.flags & SymbolFlags.Optional) !== 0;

export const membersOf = (type) => (type.isUnionType() ? type.getTypes() : [type]);
/** The same for the same members of a union, in whatever order. */
export const keyOf = (members) => String(members.map(({ id }) => id).sort());

/** Whether a type is an object of ours, and no list, `Date` or the like. */
export function isShape(checker, type) {
  if (type.isIntersectionType()) return true;
  const symbol = type.getSymbol();
  return (
    type.isObjectType() && !checker.isTupleType(type) && (!symbol || isOurs(symbol) || symbol.name.startsWith("__"))
  );
}

/** Every export of every subpath, with its `value` and its `type` where it has them. */
export function exportsOf(checker) {
  const manifest = JSON.parse(readFileSync("package.json", "utf8"));
  return Object.entries(manifest.exports).flatMap(([subpath, { types }]) => {
    if (!types) return [];
    const module = checker.getSymbolOfSourceFile(types.replace(/^.*?types\/(.*)\.d\.ts$/, `${process.cwd()}/$1.ts`));
    return checker.getExportsOfModule(module).map((alias) => {
      const symbol = alias.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
      const isTypeOnly = alias.declarations.some(
        (handle) => handle.resolve().isTypeOnly || handle.resolve().parent?.parent?.isTypeOnly,
      );
      return {
        from: manifest.name + subpath.slice(1),
        name: alias.name,
        symbol,
        value: symbol.flags & SymbolFlags.Value && !isTypeOnly ? symbol : undefined,
        type: symbol.flags & SymbolFlags.Type ? checker.getDeclaredTypeOfSymbol(symbol) : undefined,
      };
    });
  });
}

/** The exported types, by the `keyOf` their members. Of two names for one type, the first stands. */
export function namedTypes(exported) {
  const named = new Map();
  for (const each of exported) {
    if (!each.type || each.type.isIntrinsicType()) continue;
    const key = keyOf(membersOf(each.type));
    if (!named.has(key)) named.set(key, each);
  }
  return named;
}
