import { type Document, isAlias, isCollection, parseDocument, visit, YAMLParseError } from "yaml";
import { weightOf } from "./json.js";
import { countLineEnds } from "./text.js";

const MAX_CHARS = 64 * 1024;
const MAX_DEPTH = 32;
const MAX_ALIASES = 100;
/** More than any text within the limit weighs without aliases. */
const MAX_WEIGHT = 64 * MAX_CHARS;

export interface FrontMatter {
  /** As it is written, with both fences and the last line end. */
  text: string;
  /** Every scalar stays text, so that 2024 or "no" is kept as typed. */
  fields: Record<string, unknown>;
  /** Set if it cannot be read. It then has no fields. `fault` goes on from "the front matter". */
  invalid?: { line: number; fault: string; detail?: string };
}

const NONE: FrontMatter = { text: "", fields: {} };
const TANGLED = `nests more than ${MAX_DEPTH} levels deep, or its aliases are circular or too many`;

/** Turning a document into values costs the square of its depth, and of its aliases. */
function isTangled(document: Document): boolean {
  let [aliases, isTooDeep] = [0, false];
  visit(document, (_, node, path) => {
    if (isAlias(node)) aliases++;
    isTooDeep ||= isCollection(node) && path.filter(isCollection).length >= MAX_DEPTH;
    return isTooDeep ? visit.BREAK : undefined;
  });
  return isTooDeep || aliases > MAX_ALIASES;
}

/** The YAML at the top of a file, from a line of `---` to one of `---` or `...`. Lines end in LF alone. */
export function frontMatterOf(file: string, { uniqueKeys }: { uniqueKeys: boolean }): FrontMatter {
  const closing = /^---[^\S\n]*\n/.test(file) && /\n(?:---|\.\.\.)[^\S\n]*(?:\n|$)/.exec(file);
  if (!closing) return NONE;
  const text = file.slice(0, closing.index + closing[0].length);
  const invalid = (fault: string, line = 1, detail?: string) => ({
    text,
    fields: {},
    invalid: { line, fault, detail },
  });
  if (text.length > MAX_CHARS) return invalid("is longer than 64 KiB");
  // The opening fence's line end stays, so that an error counts lines as the file does.
  const yaml = file.slice(file.indexOf("\n"), closing.index + 1);
  try {
    const document = parseDocument(yaml, { schema: "failsafe", uniqueKeys, logLevel: "error" });
    if (isTangled(document)) return invalid(TANGLED);
    if (document.errors[0]) throw document.errors[0];
    const fields = document.toJS() ?? {};
    const isProseBetweenRules = typeof fields !== "object" || Array.isArray(fields);
    if (isProseBetweenRules) return NONE;
    return weightOf(fields, MAX_DEPTH, MAX_WEIGHT) > MAX_WEIGHT ? invalid(TANGLED) : { text, fields };
  } catch (error) {
    const line = error instanceof YAMLParseError ? error.linePos?.[0].line : undefined;
    return invalid("is not valid YAML", line, (error as Error).message.split(":\n", 1)[0]);
  }
}

/** What follows the front matter, and the number of the line at which that begins. */
export const bodyAfter = ({ text }: FrontMatter, file: string) => ({
  text: file.slice(text.length),
  firstLine: countLineEnds(text) + 1,
});

export type Body = ReturnType<typeof bodyAfter>;
