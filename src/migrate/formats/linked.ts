// The formats whose records have links to one another.

import { badInput } from "../../../base/error.js";
import { KINDS } from "../../records/kinds.js";
import { type Format, foreign, type Row, type RowPart } from "./row.js";

const MNEMO_KINDS = new Map(Object.entries({ episodic: "event", semantic: "fact", procedural: "procedure" }));
/** Versions that never were current, with our word for why. */
const RETIRED_ON_ARRIVAL = new Map([
  ["keyed_lww_backfill", "keyed_backfill"],
  ["echo_guard", "echo_guard"],
  ["objectless_guard", "objectless_guard"],
]);

export const mnemo: Format = {
  recognises: (row) => row.has("mtype") || (row.has("ts") && typeof row.peek("value") === "number" && row.has("text")),
  read(row) {
    const meta = row.object("meta") ?? {};
    const written = row.word("status") ?? "active";
    const retired = written !== "superseded" ? "archived" : meta.retracted_reason ? "invalidated" : "superseded";
    const live = written === "active" || written === "hub";
    const policy = live ? undefined : RETIRED_ON_ARRIVAL.get(String(meta.superseded_by_policy));
    const key = row.name("key");
    const kind = MNEMO_KINDS.get(row.word("mtype") ?? "");
    const value = row.number("value");
    const recordedAt = row.epochSeconds("ts");
    const successor = meta.superseded_by_toggle;
    const id = row.name("id");
    const fields = {
      text: row.text("text"),
      status: live ? "active" : retired,
      policy,
      // `episodic` is mnemo's default, and a keyed value is no passing event.
      kind: key && kind === "event" ? "fact" : kind,
      source: typeof row.peek("source") === "string" ? row.name("source") : row.inner("source").name("doc"),
      key,
      object: row.text("object"),
      tags: row.list("tags"),
      // Value has no upper bound. Its default, 1, becomes ours, 0.5.
      importance: value === undefined ? undefined : 1 - 1 / (1 + Math.max(0, value)),
      validFrom: row.epochSeconds("validfrom") ?? recordedAt,
      validTo: row.epochSeconds("invalidatedat"),
      lastConfirmedAt: recordedAt,
      meta,
    } as const;
    // mnemo's revert copies a value without its source. As a parent, the original takes it along when it is forgotten.
    const parents = [
      ...(row.list("derivedfrom") ?? []),
      ...(typeof meta.revert_of === "string" ? [meta.revert_of] : []),
    ];
    const supersededBy = !policy && typeof successor === "string" ? successor : undefined;
    return foreign("mnemo", id, fields, { parents, supersededBy });
  },
};

const PADAM_STATUSES = ["active", "superseded", "invalidated", "archived", "rejected"] as const;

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
      status: held ? "held" : (row.wordOf("status", PADAM_STATUSES) ?? (row.has("status") ? "archived" : "active")),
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

const MCP_MEMORY = "mcp-memory";

/** One record says that the entity exists, and each observation is another. */
function entity(row: Row): RowPart[] {
  const subject = row.name("name");
  const observations = row.any("observations") ?? [];
  if (!subject) throw badInput('this entity has no "name".');
  if (!Array.isArray(observations) || !observations.every((text) => typeof text === "string")) {
    throw badInput("observations must be a list of texts.");
  }
  const type = row.name("entitytype");
  const meta = { entity_type: type };
  const itself = foreign(MCP_MEMORY, undefined, { text: type ? `${subject} (${type})` : subject, subject, meta });
  return [
    { ...itself, name: subject },
    ...observations.map((text) => foreign(MCP_MEMORY, undefined, { text, subject, meta })),
  ];
}

/** A relation derives from both its entities, so that it goes when either is forgotten. */
function relation(row: Row): RowPart {
  const [from, type, to] = [row.name("from"), row.name("relationtype"), row.name("to")];
  if (!from || !type || !to) throw badInput('a relation needs "from", "relationType" and "to".');
  const fields = { text: `${from} ${type.replaceAll("_", " ")} ${to}`, subject: from, meta: { relation: type, to } };
  return foreign(MCP_MEMORY, undefined, fields, { parents: [from, to] });
}

export const mcpMemory: Format = {
  recognises: (row) => !row.has("text") && (row.has("observations") || row.has("relationtype")),
  read: (row) =>
    row.wordOf("type", ["entity", "relation"]) === "relation" || row.has("relationtype") ? relation(row) : entity(row),
};
