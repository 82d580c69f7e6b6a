import type { ImportedRecord } from "../../records/transfer/import-draft.js";
import type { Row } from "./row.js";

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
  const given = Object.entries({ ...meta, imported_from: system, imported_id: name });
  const marked = Object.fromEntries(given.filter(([, value]) => value !== undefined));
  return { record: { status: "active", ...fields, text, meta: marked, origin: "external" }, name, ...links };
}
