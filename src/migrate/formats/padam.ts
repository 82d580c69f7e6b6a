import { KINDS } from "../../records/kinds.js";
import { type Format, foreign } from "./row.js";

const KEPT_STATUSES = ["active", "superseded", "invalidated", "archived", "rejected"] as const;

export const padam: Format = {
  recognises: (row, list) => (list === "memory" && !row.has("text")) || (list === "links" && row.has("src")),
  read(row, list) {
    if (list === "links") {
      const [parent, child] = [row.name("src"), row.name("dst")];
      return parent && child ? { parent, child } : { dropped: "it is a link with one end" };
    }
    if (row.wordOf("status", ["revoked"])) return { dropped: "it was revoked" };
    const held = row.wordOf("status", ["quarantined"]);
    const createdAt = row.time("createdat");
    const id = row.name("id");
    const fields = {
      text: row.text("content"),
      status: held ? "held" : (row.wordOf("status", KEPT_STATUSES) ?? (row.has("status") ? "archived" : "active")),
      kind: row.wordOf("kind", KINDS),
      scope: row.name("scope"),
      importance: row.number("importance"),
      validFrom: row.time("validfrom") ?? createdAt,
      validTo: row.time("validto"),
      lastConfirmedAt: row.time("lastconfirmedat") ?? createdAt,
    } as const;
    return foreign("padam", id, fields, { supersedes: row.name("supersedes"), supersededBy: row.name("supersededby") });
  },
};
