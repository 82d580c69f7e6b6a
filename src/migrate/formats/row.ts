import { badInput } from "../../../base/error.js";
import { MAX_NAME_LENGTH, MAX_TEXT_BYTES } from "../../../base/fields.js";
import { isObject } from "../../../base/json.js";
import { normalize } from "../../../base/normalize.js";
import type { ImportedRecord } from "../../records/transfer/import-draft.js";
import { shown } from "../fault.js";
import { MAX_VALUES, parseBounded, TOO_WIDE } from "../read/bounded-json.js";
import type { Fields } from "../read/json.js";

/** `validFrom`, `valid_from` and "Valid from" are one name. */
export const fieldName = (written: string) =>
  written.length > MAX_NAME_LENGTH ? written : written.toLowerCase().replace(/[\s_-]/g, "");

const isBlank = (value: unknown) => value === undefined || value === null || value === "";
const isEmpty = (value: unknown) => isBlank(value) || (typeof value === "object" && Object.keys(value).length === 0);
const DECIMAL = /^[+-]?(\d+(?:[.,]\d*)?|[.,]\d+)(e[+-]?\d+)?$/i;

export type TimeReader = (value: unknown, field: string) => string;

/** One object or table row. It remembers which fields were asked for, so that the rest can be reported as dropped. */
export class Row {
  private readonly fields = new Map<string, { written: string; value: unknown; taken: boolean }>();
  private readonly inners: [written: string | undefined, row: Row][] = [];

  constructor(
    value: Fields,
    private readonly readTime: TimeReader,
  ) {
    for (const written of Object.keys(value)) {
      if (isBlank(value[written])) continue;
      const name = fieldName(written);
      const other = this.fields.get(name);
      if (other) throw badInput(`${shown(other.written)} and ${shown(written)} are the same field. Keep one.`);
      this.fields.set(name, { written, value: value[written], taken: false });
    }
  }

  /** Names are given as `fieldName` spells them. A null or empty value counts as absent. */
  has(name: string): boolean {
    return this.fields.has(name);
  }

  peek(name: string): unknown {
    return this.fields.get(name)?.value;
  }

  any(name: string): unknown {
    const field = this.fields.get(name);
    if (field) field.taken = true;
    return field?.value;
  }

  private wrong(name: string, wanted: string) {
    const field = this.fields.get(name);
    return badInput(`${field?.written} is ${shown(field?.value)}, but must be ${wanted}.`);
  }

  private asText(name: string, value: unknown): string {
    if (typeof value === "string") {
      // No field takes more, and reading one can make it many times longer.
      if (value.length > MAX_TEXT_BYTES) throw this.wrong(name, "at most 1 MiB");
      return value;
    }
    // A longer number has already lost digits, and could name someone else.
    if (typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER) return String(value);
    throw this.wrong(name, "text, in quotes");
  }

  text(name: string): string | undefined {
    return this.has(name) ? this.asText(name, this.any(name)) : undefined;
  }

  /** Text that names something. Spaces around it would make it a second name that looks like the first. */
  name(name: string): string | undefined {
    return normalize(this.text(name)?.trim() ?? "") || undefined;
  }

  word(name: string): string | undefined {
    return this.name(name)?.toLowerCase();
  }

  /** The word, if it is one of `words`. Any other value is left, to be reported as dropped. */
  wordOf<Word extends string>(name: string, words: readonly Word[]): Word | undefined {
    const written = String(this.peek(name)).trim().toLowerCase();
    const word = words.find((known) => known === written);
    if (word) this.any(name);
    return word;
  }

  number(name: string): number | undefined {
    const value = this.any(name);
    if (value === undefined || typeof value === "number") return value;
    const written = typeof value === "string" ? normalize(this.asText(name, value), "NFKC").trim() : "";
    if (!DECIMAL.test(written)) throw this.wrong(name, "a number");
    return Number(written.replace(",", "."));
  }

  flag(name: string): boolean | undefined {
    if (!this.has(name)) return undefined;
    const written = String(this.any(name)).trim().toLowerCase();
    if (["true", "yes", "1"].includes(written)) return true;
    if (["false", "no", "0"].includes(written)) return false;
    throw this.wrong(name, "true or false");
  }

  json(name: string, wanted = "JSON"): unknown {
    const value = this.any(name);
    if (typeof value !== "string") return value;
    const parsed = parseBounded(value);
    if (parsed === undefined) throw this.wrong(name, wanted);
    return parsed;
  }

  /** An array, a JSON array in a cell, or words between commas or semicolons. */
  list(name: string): string[] | undefined {
    if (!this.has(name)) return undefined;
    const value = this.any(name);
    const wanted = 'a list such as ["a","b"] or a, b';
    const typed = typeof value === "string" && !value.trimStart().startsWith("[");
    const words = typed ? value.split(/[,;]/, MAX_VALUES + 1).map((item) => item.trim()) : undefined;
    const items = words ?? [this.json(name, wanted)].flat();
    if (items.length > MAX_VALUES) throw badInput(TOO_WIDE, "too_large");
    const texts = items.filter((item) => !isBlank(item)).map((item) => this.asText(name, item));
    return texts.length > 0 ? texts : undefined;
  }

  /** An object, or one written as JSON in a cell. */
  object(name: string): Fields | undefined {
    const value = this.json(name, "a JSON object");
    if (value !== undefined && !isObject(value)) throw this.wrong(name, "a JSON object");
    return value;
  }

  inner(name: string): Row {
    const inner = new Row(this.object(name) ?? {}, this.readTime);
    this.inners.push([this.fields.get(name)?.written, inner]);
    return inner;
  }

  time(name: string): string | undefined {
    const field = this.fields.get(name);
    return field && this.readTime(this.any(name), field.written);
  }

  epochSeconds(name: string): string | undefined {
    const seconds = this.number(name);
    if (seconds === undefined) return undefined;
    if (!(Math.abs(seconds) < 1e11)) throw this.wrong(name, "a time in seconds since 1970");
    return new Date(seconds * 1000).toISOString();
  }

  /** The fields, as they were written, that hold something and were never asked for. */
  untaken(): string[] {
    const left: string[] = [];
    for (const { written, value, taken } of this.fields.values()) if (!taken && !isEmpty(value)) left.push(written);
    for (const [outer, row] of this.inners) for (const written of row.untaken()) left.push(`${outer}.${written}`);
    return left;
  }
}

/** A record as a file describes it. `name` and the links are the file's own ids. */
export interface FileRecord {
  record: ImportedRecord;
  name?: string;
  /** What the row says, before any option of the import. A forgotten row is known again by it. */
  says?: string;
  parents?: string[];
  supersedes?: string;
  supersededBy?: string;
}

/** A record, a link that is listed apart from its records, or the reason why a row gives neither. */
export type RowPart = FileRecord | { child: string; parent: string } | { dropped: string };

export const NO_TEXT: RowPart = { dropped: "it has no text" };

export interface Format {
  /** Whether a row, found under the wrapper's field `list`, has a shape that only this format has. */
  recognises(row: Row, list: string | undefined): boolean;
  read(row: Row, list: string | undefined): RowPart | RowPart[];
}

type Links = Pick<FileRecord, "parents" | "supersedes" | "supersededBy">;
type Foreign = Omit<ImportedRecord, "text" | "origin"> & { text: string | undefined };

/** A record from another system: always `external`, and marked with where it came from. */
export function foreign(system: string, name: string | undefined, fields: Foreign, links?: Links): RowPart {
  const { text, meta } = fields;
  if (!text?.trim()) return NO_TEXT;
  if (text.length > MAX_TEXT_BYTES) throw badInput("text: must be at most 1 MiB.");
  const given = Object.entries({ ...meta, imported_from: system, imported_id: name });
  const marked = Object.fromEntries(given.filter(([, value]) => value !== undefined));
  return { record: { status: "active", ...fields, text, meta: marked, origin: "external" }, name, ...links };
}
