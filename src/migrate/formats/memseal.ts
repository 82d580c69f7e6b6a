import { badInput } from "../../../base/error.js";
import { STATUSES } from "../../ledger/entry.js";
import { shown } from "../fault.js";
import type { Format } from "./format.js";
import { EXPORT_FORMAT, plain, rememberFields } from "./plain.js";

/** Our own export, which keeps its ids, so that a record that was forgotten since stays so. */
export const memseal: Format = {
  recognises: (row) => String(row.peek("format")).startsWith("memseal-export/"),
  read(row, list) {
    // A row that someone added to the export by hand.
    if (!memseal.recognises(row, list)) return plain.read(row, list);
    const format = row.text("format");
    if (format !== EXPORT_FORMAT)
      throw badInput(`${shown(format)} was written by a newer memseal. Upgrade to read it.`, "format_too_new");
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
      },
    };
    return { record, name: id, parents: row.list("derivedfrom"), supersedes: row.word("supersedes") };
  },
};
