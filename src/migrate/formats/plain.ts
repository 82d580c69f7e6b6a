import { badInput } from "../../../base/error.js";
import { STATUSES } from "../../ledger/entry.js";
import type { ImportedRecord } from "../../records/transfer/import-draft.js";
import type { Format, RowPart } from "./format.js";
import type { Row } from "./row.js";

/** Marks each row of our own exports. Only such a row's id is known to be random, and so fit for the public log. */
export const EXPORT_FORMAT = "memseal-export/1";

/** The options of `remember`. The store checks their values. */
export function rememberFields(row: Row, name = (field: string) => row.name(field)): ImportedRecord {
  const text = row.text("text");
  if (text === undefined) throw badInput('this record has no "text".');
  return {
    text,
    kind: row.word("kind"),
    subject: name("subject"),
    source: name("source"),
    scope: name("scope"),
    session: name("session"),
    collection: name("collection"),
    key: name("key"),
    object: typeof row.peek("object") === "boolean" ? String(row.any("object")) : row.text("object"),
    reaffirm: row.flag("reaffirm"),
    origin: row.word("origin") ?? "external",
    tags: row.list("tags"),
    meta: row.object("meta"),
    importance: row.number("importance"),
    validFrom: row.time("validfrom"),
    attestation: row.object("attestation"),
  };
}

export const plain: Format = {
  recognises: (row) => row.has("text"),
  read(row): RowPart {
    if (row.wordOf("status", ["forgotten"])) return { dropped: "it is marked as forgotten" };
    const record = rememberFields(row);
    // A file that says a record is held or out of date must not make it current.
    const status = row.wordOf("status", STATUSES);
    if (status !== "active") record.status = status;
    const id = row.peek("id");
    const name = typeof id === "object" ? undefined : id?.toString().trim();
    return { record, name, parents: row.list("derivedfrom") };
  },
};
