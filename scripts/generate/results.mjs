// The JSON Schema of each operation's result, from its TypeScript type, as `toWire` spells it. A type that the package
// exports is a component under its name. Any other is spelt out, so that renaming an internal type changes nothing.
import { resolve } from "node:path";
import { SymbolFlags, TypeFlags } from "typescript/sync";
import { isKeptAsWritten, snakeCase } from "../../src/doors/wire.ts";
import { exportsOf, isOptional, isShape, keyOf, membersOf, namedTypes } from "./compiler.mjs";

const TABLE = "src/doors/table.ts";
const USERS_JSON = ["Json", "JsonObject"];

/** TypeScript has one type of number. These fields hold whole ones, and any other is a `number`. */
const COUNTS = `already_imported ancestor_count attempts attested bodies buffered bytes closed count damaged depth
  disclosed_records disclosures drawn dropped_for_trust duplicates embedded entries erased erased_bodies erased_since
  erased_since_rotation erased_unshut forgotten holds_overridden hops imported kept last_seq lines lost_parents lost_records
  max_attempts n partial parties published_bodies rank records redacted remaining requests scopes seq shares size
  sources subjects tasks threshold together tokens tombstones total unreadable verifiers witnesses`.split(/\s+/);
/** These count by words of ours, which are in snake_case already. */
const TALLIES = ["by_kind", "by_policy", "by_status", "outcomes"];
const isWhole = ({ path }) => COUNTS.includes(path.at(-1)) || TALLIES.includes(path.at(-2));

const reference = (name) => ({ $ref: `#/components/schemas/${name}` });
const refusal = ({ path }, why) => new Error(`${path.join(".")} has no schema: ${why}.`);

/** The compiler's order of a union's members, and of the fields of a mapped type, can change with unrelated code. */
const byText = (a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1);

/** A `place` has the `path` of names to a value, and `asWritten` if `toWire` leaves the keys there alone. */
class Schemas {
  components = {};
  #checker;
  #anyJson;
  #named;

  constructor(checker) {
    this.#checker = checker;
    const exported = exportsOf(checker);
    this.#anyJson = exported.find(({ name }) => name === "Json").type;
    this.#named = namedTypes(exported);
  }

  of(type, place) {
    if (type.flags & TypeFlags.Unknown) return this.of(this.#anyJson, place);
    const members = membersOf(type).filter(({ flags }) => !(flags & TypeFlags.Undefined));
    const named = this.#named.get(keyOf(members));
    const isUsersJson = USERS_JSON.includes(named?.name);
    if (isUsersJson && !place.asWritten)
      throw refusal(place, "give it a type or, if it is users' own, keep it as written");
    // A component is spelt the same wherever it stands.
    if (named && isUsersJson === place.asWritten) return this.#component(named, members, place);
    return this.#union(members, place);
  }

  #described(symbol, schema) {
    const description = this.#checker.getDocumentationCommentOfSymbol(symbol).replace(/\s+/g, " ");
    return description ? { description, ...schema } : schema;
  }

  #component({ name, symbol }, members, { asWritten }) {
    if (name in this.components) return reference(name);
    // The name is taken first, since a type may hold itself.
    this.components[name] = undefined;
    const place = { path: [name], asWritten };
    this.components[name] = this.#described(symbol, this.#union(members, place));
    return reference(name);
  }

  /** Its type leaves the fields open. They are those of an exported record, which `rowOf` spells as `toWire` would. */
  #exportRow(alias, place) {
    const checker = this.#checker;
    const record = checker.resolveName("ExportedRecord", SymbolFlags.Type, alias.declarations[0].resolve());
    const { properties, required, ...rest } = this.#object(checker.getDeclaredTypeOfSymbol(record), place);
    return { ...rest, properties: { ...properties, format: { type: "string" } }, required: [...required, "format"] };
  }

  #union(members, place) {
    const words = members.filter((member) => member.isStringLiteralType()).map(({ value }) => value);
    const booleans = members.filter((member) => member.isBooleanLiteralType()).map(({ value }) => value);
    const others = members.filter((member) => !member.isStringLiteralType() && !member.isBooleanLiteralType());
    const choices = others.map((other) => (members.length > 1 ? this.of(other, place) : this.#single(other, place)));
    if (words.length > 0) choices.push({ type: "string", enum: words.sort() });
    if (booleans.length > 0) choices.push({ type: "boolean", ...(booleans.length === 1 && { enum: booleans }) });
    if (choices.length === 0) throw refusal(place, "it never has a value");
    return choices.length === 1 ? choices[0] : { anyOf: choices.sort(byText) };
  }

  #single(type, place) {
    const checker = this.#checker;
    if (type.flags & TypeFlags.String) return { type: "string" };
    if (type.flags & TypeFlags.Number) return { type: isWhole(place) ? "integer" : "number" };
    if (type.flags & TypeFlags.Null) return { type: "null" };
    if (checker.isArrayType(type)) return { type: "array", items: this.of(checker.getTypeArguments(type)[0], place) };
    if (checker.isTupleType(type)) {
      const { length } = checker.getTypeArguments(type);
      return { type: "array", items: this.of(type.getNumberIndexType(), place), minItems: length, maxItems: length };
    }
    if (type.getAliasSymbol()?.name === "ExportRow") return this.#exportRow(type.getAliasSymbol(), place);
    if (isShape(checker, type) && type.getCallSignatures().length === 0) return this.#object(type, place);
    throw refusal(place, `${checker.typeToString(type)} is not JSON`);
  }

  #object(type, place) {
    const values = type.getStringIndexType();
    if (values) {
      const isTally = TALLIES.includes(place.path.at(-1));
      if (!place.asWritten && !isTally) throw refusal(place, "its keys are data, so keep it as written");
      return { type: "object", additionalProperties: this.of(values, { ...place, path: [...place.path, "*"] }) };
    }
    if (place.asWritten) throw refusal(place, "its keys are ours, but a field of this name is kept as written");
    const properties = {};
    const required = [];
    const fields = Object.fromEntries(type.getProperties().map((field) => [field.name, field]));
    for (const field of Object.values(fields).sort((a, b) => byText(a.name, b.name))) {
      const name = snakeCase(field.name);
      const inner = { path: [...place.path, name], asWritten: isKeptAsWritten(field.name, fields) };
      const fieldType = this.#checker.getTypeOfSymbol(field);
      // JSON leaves out a field that is undefined.
      const isUndefined = membersOf(fieldType).map(({ flags }) => (flags & TypeFlags.Undefined) !== 0);
      if (isUndefined.every(Boolean)) continue;
      properties[name] = this.#described(field, this.of(fieldType, inner));
      if (!isOptional(field) && !isUndefined.includes(true)) required.push(name);
    }
    return { type: "object", properties, required, additionalProperties: false };
  }
}

export function resultSchemas({ checker }) {
  const table = checker.getSymbolOfSourceFile(resolve(TABLE));
  const operations = checker.getDeclaredTypeOfSymbol(checker.getMemberInModuleExports(table, "Results"));
  const schemas = new Schemas(checker);
  const results = {};
  for (const operation of operations.getProperties()) {
    const place = { path: [operation.name], asWritten: false };
    results[operation.name] = schemas.of(checker.getTypeOfSymbol(operation), place);
  }
  return { results, components: schemas.components };
}

/** One line for each schema, which keeps the file short and its changes apart. */
export function schemaFile({ results, components }) {
  const linesOf = (schemas) =>
    Object.keys(schemas)
      .sort()
      .map((name) => `    "${name}": ${JSON.stringify(schemas[name])}`)
      .join(",\n");
  return `{
  "$comment": "Generated by \`npm run generate\` from the types of the operations. Do not edit.",
  "results": {\n${linesOf(results)}\n  },
  "components": {\n${linesOf(components)}\n  }
}
`;
}
