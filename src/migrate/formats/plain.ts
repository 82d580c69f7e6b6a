import { badInput } from "../../../base/error.js";
import { HIDDEN_KINDS, STATUSES } from "../../ledger/entry.js";
import type { ImportedRecord } from "../../records/transfer/import-draft.js";
import { shown } from "../fault.js";
import type { Format, Row, RowPart } from "./row.js";

/** Marks each row of our own exports. Only such a row's id is known to be random, and so fit for the public log. */
export const EXPORT_FORMAT = "memseal-export/1";

/** The options of `remember`. The store checks their values. */
function rememberFields(row: Row, name = (field: string) => row.name(field)): ImportedRecord {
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

/** Our own export, which keeps its ids, so that a record that was forgotten since stays so. */
export const memseal: Format = {
  recognises: (row) => String(row.peek("format")).startsWith("memseal-export/"),
  read(row, list) {
    // A row that someone added to the export by hand.
    if (!memseal.recognises(row, list)) return plain.read(row, list);
    const format = row.text("format");
    if (format !== EXPORT_FORMAT)
      throw badInput(`${shown(format)} was written by a newer memseal. Upgrade to read it.`, "format_too_new");
    if (row.wordOf("madeby", HIDDEN_KINDS))
      return { dropped: "it is evidence of what happened in the store that it came from" };
    const id = row.word("id");
    const status = row.wordOf("status", STATUSES);
    if (!status) throw badInput(`status must be one of ${STATUSES.join(", ")}.`);
    const recordedAt = row.time("recordedat");
    const record = {
      ...rememberFields(row, (field) => row.text(field)),
      status,
      private: row.flag("private"),
      policy: row.word("policy"),
      validTo: row.time("validto"),
      lastConfirmedAt: row.time("lastconfirmedat") ?? recordedAt,
      own: {
        id,
        confidence: row.number("confidence"),
        agent: row.text("agent"),
        orphan: row.flag("orphan"),
        vouched: row.flag("vouched"),
        kindStated: row.flag("kindstated"),
        madeBy: row.word("madeby"),
        corrects: row.word("corrects"),
        reason: row.text("reason"),
        supersededBy: row.word("supersededby"),
        invalidatedBy: row.word("invalidatedby"),
        heldFor: row.list("heldfor"),
        inheritedSubjects: row.json("inheritedsubjects"),
        inheritedSources: row.json("inheritedsources"),
        legalHolds: row.json("legalholds"),
        slashedBy: row.list("slashedby"),
        partyStandings: row.json("partystandings"),
        attestationVoid: row.word("attestationvoid"),
        sourceKeys: row.json("sourcekeys"),
      },
    };
    return { record, name: id, parents: row.list("derivedfrom"), supersedes: row.word("supersedes") };
  },
};
