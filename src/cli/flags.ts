// Turns the fields of an operation's schema into flags.
import { type Command, InvalidArgumentError, Option } from "commander";
import * as z from "zod";
import type { OptionSpeller } from "../../base/error.js";
import { MAX_NAME_LENGTH } from "../../base/fields.js";

export const kebab = (name: string) => name.replace(/_|(?=[A-Z])/g, "-").toLowerCase();

export const asFlag: OptionSpeller = (name, value) => {
  if (value === false) return `--no-${kebab(name)}`;
  return value === undefined || value === true ? `--${kebab(name)}` : `--${kebab(name)} ${value}`;
};

function innermost(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return innermost(schema.unwrap());
  if (schema instanceof z.ZodPipe) return innermost(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
  return schema;
}

function toNumber(text: string): number {
  if (text.trim() === "" || Number.isNaN(Number(text))) throw new InvalidArgumentError("It must be a number.");
  return Number(text);
}

function toJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError("It must be JSON.");
  }
}

export const toList = (text: string, earlier: string[] = []) => [
  ...earlier,
  ...text.split(",").map((item) => item.trim()),
];
export const repeated = (text: string, earlier: string[] = []) => [...earlier, text];

/** Longer than a name, so its commas are its own. */
const isProse = (schema: z.core.$ZodType) => schema instanceof z.ZodString && (schema.maxLength ?? 0) > MAX_NAME_LENGTH;

function optionFor(name: string, field: z.ZodType): Option {
  const type = innermost(field);
  const flag = (value: string, hint = "") =>
    new Option(`--${kebab(name)}${value}`, `${field.description ?? ""}${hint}`);
  if (type instanceof z.ZodBoolean) return flag("");
  if (type instanceof z.ZodEnum) return flag(" <word>").choices(type.options.map(String));
  if (type instanceof z.ZodString) return flag(" <text>");
  if (type instanceof z.ZodNumber) return flag(" <number>").argParser(toNumber);
  if (type instanceof z.ZodArray && innermost(type.element) instanceof z.ZodString) {
    if (isProse(type.element)) return flag(" <text>", " (repeat it for each)").argParser(repeated);
    return flag(" <list>", " (repeat it, or use commas)").argParser(toList);
  }
  return flag(" <json>").argParser(toJson);
}

export function addFlags(command: Command, schema: z.ZodObject, except: string[] = []): Command {
  for (const [name, field] of Object.entries(schema.shape)) {
    if (!except.includes(name)) command.addOption(optionFor(name, field));
  }
  return command;
}

/** Declares a field as a positional argument. */
export function addArgument(command: Command, name: string, field: z.ZodType): void {
  const type = innermost(field);
  const label = `${kebab(name)}${type instanceof z.ZodArray ? "..." : ""}`;
  const argument = command.createArgument(
    field instanceof z.ZodOptional ? `[${label}]` : `<${label}>`,
    field.description,
  );
  command.addArgument(type instanceof z.ZodNumber ? argument.argParser(toNumber) : argument);
}
