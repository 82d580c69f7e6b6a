import { parse, YAMLParseError } from "yaml";

export interface FrontMatter {
  /** How many lines it takes, with both fences. */
  length: number;
  /** Every scalar stays text, so that 2024 or "no" is kept as typed. */
  fields: Record<string, unknown>;
  /** Set if it is not valid YAML. It then has no fields. */
  invalid?: { line: number; cause: string };
}

const NONE: FrontMatter = { length: 0, fields: {} };

/** The YAML at the top of a file, from a line of `---` to one of `---` or `...`. */
export function frontMatterOf(lines: string[], { uniqueKeys }: { uniqueKeys: boolean }): FrontMatter {
  if (lines[0]?.trimEnd() !== "---") return NONE;
  const end = lines.findIndex((line, at) => at > 0 && ["---", "..."].includes(line.trimEnd()));
  if (end < 0) return NONE;
  const length = end + 1;
  // The empty line stands for the opening fence, so that an error counts lines as the file does.
  const yaml = ["", ...lines.slice(1, end), ""].join("\n");
  try {
    const fields = parse(yaml, { schema: "failsafe", uniqueKeys, logLevel: "error" }) ?? {};
    const isProseBetweenRules = typeof fields !== "object" || Array.isArray(fields);
    return isProseBetweenRules ? NONE : { length, fields };
  } catch (error) {
    const line = error instanceof YAMLParseError ? error.linePos?.[0].line : undefined;
    const [cause = ""] = (error as Error).message.split(":\n");
    return { length, fields: {}, invalid: { line: line ?? 1, cause } };
  }
}
