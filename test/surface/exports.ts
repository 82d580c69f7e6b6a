// Every export of every subpath, as the compiler sees it. An exported type stands under its name, and any other is
// spelt out where it is used, so that renaming an internal type changes nothing here.
import { ModifierFlags, SymbolFlags, TypeFlags } from "typescript/sync";
import {
  exportsOf,
  isOptional,
  isOurs,
  isShape,
  keyOf,
  membersOf,
  namedTypes,
} from "../../scripts/generate/compiler.mjs";
import { requires } from "./listing.js";

const isFrameworks = ({ declarations: [{ path }] }) => /\/node_modules\/(?!zod\/|@?typescript\/)/.test(path);
/** The build leaves what is marked internal out of the declarations. */
function isHidden({ name, declarations }) {
  const node = declarations[0]?.resolve();
  const isInternal = node?.jsDoc?.some(({ tags }) => tags?.some(({ tagName }) => tagName.text === "internal"));
  return /^(__)?#/.test(name) || isInternal || (node?.modifierFlags & ModifierFlags.NonPublicAccessibilityModifier) > 0;
}

const symbolOf = (type) => type.getAliasSymbol() ?? type.getSymbol();

class Listing {
  lines = new Set();
  unnamed = new Set();
  #names;
  #declared = new Set();
  #open = new Map();

  constructor(
    readonly checker,
    exported,
  ) {
    this.#names = namedTypes(exported);
  }

  /** `given` marks what the user's code supplies, where a new required field would break that code. */
  declare(name, members, given = false) {
    if (this.#declared.has(`${name} ${given}`)) return name;
    this.#declared.add(`${name} ${given}`);
    const outer = this.#open;
    this.#open = new Map();
    const text = this.#spell(name, members, { given });
    if (text !== "{…}") this.lines.add(`${name} = ${text}`);
    this.#open = outer;
    return name;
  }

  member(path, symbol, given = false) {
    const type = this.checker.getTypeOfSymbol(symbol);
    const optional = isOptional(symbol);
    const text = this.#text(path, type, { given, optional });
    this.lines.add(`${path}${optional ? "?" : ""}: ${text}`);
  }

  #text(path, type, use) {
    const members = membersOf(type).filter(({ flags }) => !(use.optional && flags & TypeFlags.Undefined));
    const name = this.#names.get(keyOf(members))?.name;
    // Users pass a memory in, but never write one.
    if (name) return this.declare(name, members, use.given && name !== "Memory");
    const symbol = symbolOf(members.length === 1 ? members[0] : type);
    const isNamed = symbol?.flags & (SymbolFlags.Class | SymbolFlags.Interface | SymbolFlags.TypeAlias);
    // A generic helper or a list reads as well spelt out.
    const isPlain = type.getAliasTypeArguments().length > 0 || this.checker.isArrayType(type);
    if (use.inSignature && isNamed && isOurs(symbol) && !isPlain) this.unnamed.add(`${symbol.name}, in ${path}`);
    // A framework's type is the framework's to change, so only its name is promised.
    const alias = type.getAliasSymbol();
    if (alias && isFrameworks(alias)) return alias.name;
    return this.#spell(path, members, { ...use, optional: false });
  }

  #spell(path, members, use) {
    const key = keyOf(members);
    if (this.#open.has(key)) return `typeof ${this.#open.get(key)}`;
    this.#open.set(key, path);
    const shapes = members.filter((member) => isShape(this.checker, member) && !this.#names.has(keyOf([member])));
    const texts = members.map((member) => {
      if (members.length === 1) return this.#single(path, member, use);
      return this.#text(
        shapes.length > 1 && shapes.includes(member) ? `${path}{${this.#mark(member, shapes)}}` : path,
        member,
        use,
      );
    });
    this.#open.delete(key);
    const distinct = new Set(texts);
    if (distinct.has("true") && distinct.delete("false")) distinct.add("boolean").delete("true");
    const bracketed = (text) => (distinct.size > 1 && text.startsWith("(") ? `(${text})` : text);
    return [...distinct].sort().map(bracketed).join(" | ");
  }

  /** What tells one shape of a union from the others: a fixed value, or else its required fields. */
  #mark(shape, shapes) {
    const required = shape.getProperties().filter((field) => !isOptional(field));
    const tag = required.find((field) => this.checker.getTypeOfSymbol(field).isLiteralType());
    if (tag) return `${tag.name}=${this.checker.getTypeOfSymbol(tag).value}`;
    return required.find(({ name }) => shapes.some((other) => !other.getProperty(name)))?.name ?? "";
  }

  #single(path, type, use) {
    const { checker } = this;
    if (isShape(checker, type)) return this.#shape(path, type, use.given);
    if (!type.isObjectType()) return checker.typeToString(type);
    const inner = (type.isTypeReference() ? checker.getTypeArguments(type) : []).map((argument, index) =>
      this.#text(index === 0 ? path : `${path}<${index}>`, argument, use),
    );
    if (checker.isTupleType(type)) return `[${inner.join(", ")}]`;
    const { name } = type.getSymbol();
    if (name === "Array") return /[|>]/.test(inner[0]) ? `Array<${inner[0]}>` : `${inner[0]}[]`;
    return inner.length > 0 ? `${name}<${inner.join(", ")}>` : name;
  }

  #shape(path, type, given) {
    const calls = [...type.getCallSignatures(), ...type.getConstructSignatures()];
    if (calls.length > 0) return calls.map((signature) => this.#signature(path, signature, given)).join(" & ");
    const fields = type
      .getProperties()
      .filter((field) => !isHidden(field) && (isOurs(field) || field.declarations.length === 0));
    for (const field of fields) this.member(`${path}.${field.name.replace(/^__@(\w+).*/, "[$1]")}`, field, given);
    for (const { keyType, valueType } of type.getIndexInfos()) {
      const at = `${path}[${this.checker.typeToString(keyType)}]`;
      this.lines.add(`${at}: ${this.#text(at, valueType, { given })}`);
    }
    for (const base of (type.isClassOrInterface() && type.getBaseTypes()) || []) {
      if (base.getSymbol()?.flags & (SymbolFlags.Class | SymbolFlags.Interface) && !isOurs(base.getSymbol()))
        this.lines.add(`${path} extends ${base.getSymbol().name}`);
    }
    const required = fields.filter((field) => !isOptional(field)).map(({ name }) => name);
    if (given && fields.length > 0) this.lines.add(requires(path, required));
    return "{…}";
  }

  /** A rest parameter that stands for another function's parameters is spelt out, as an editor shows it. */
  #parametersOf(signature) {
    return signature.getParameters().flatMap((parameter) => {
      const declaration = parameter.valueDeclaration.resolve();
      const type = this.checker.getTypeOfSymbol(parameter);
      if (!declaration.dotDotDotToken || !this.checker.isTupleType(type)) return { declaration, type };
      const labels = type.getTarget().labeledElementDeclarations;
      return this.checker.getTypeArguments(type).map((type, place) => ({ declaration: labels[place].resolve(), type }));
    });
  }

  #signature(path, signature, given) {
    const parameters = this.#parametersOf(signature).map(({ declaration, type }) => {
      // A tuple's label is no parameter, and the checker answers only for those.
      const optional = Boolean(declaration.questionToken) || this.checker.isOptionalParameter(declaration);
      const name = declaration.name.text ?? "options";
      const text = this.#text(`${path}(${name})`, type, { given: !given, optional, inSignature: true });
      return `${declaration.dotDotDotToken ? "..." : ""}${name}${optional ? "?" : ""}: ${text}`;
    });
    const result = this.#text(`${path}()`, signature.getReturnType(), { given, inSignature: true });
    return `${signature.isConstruct ? "new " : ""}(${parameters.join(", ")}) => ${result}`;
  }
}

/** `unnamed` has the types that a function takes or gives and no subpath exports. `T["field"]` names a field's. */
export function listExports({ checker }) {
  const exported = exportsOf(checker);
  const listing = new Listing(checker, exported);
  for (const { from, name, value, type } of exported) {
    if (value) listing.member(`${from} ${name}`, value);
    else listing.lines.add(`${from} type ${name}`);
    if (type) listing.declare(name, membersOf(type));
  }
  return { lines: [...listing.lines], unnamed: [...listing.unnamed] };
}
