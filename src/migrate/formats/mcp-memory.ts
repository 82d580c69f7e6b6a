import { badInput } from "../../../base/error.js";
import { type Format, foreign, type Row, type RowPart } from "./row.js";

const SYSTEM = "mcp-memory";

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
  const itself = foreign(SYSTEM, undefined, { text: type ? `${subject} (${type})` : subject, subject, meta });
  return [
    { ...itself, name: subject },
    ...observations.map((text) => foreign(SYSTEM, undefined, { text, subject, meta })),
  ];
}

/** A relation derives from both its entities, so that it goes when either is forgotten. */
function relation(row: Row): RowPart {
  const [from, type, to] = [row.name("from"), row.name("relationtype"), row.name("to")];
  if (!from || !type || !to) throw badInput('a relation needs "from", "relationType" and "to".');
  const fields = { text: `${from} ${type.replaceAll("_", " ")} ${to}`, subject: from, meta: { relation: type, to } };
  return foreign(SYSTEM, undefined, fields, { parents: [from, to] });
}

export const mcpMemory: Format = {
  recognises: (row) => !row.has("text") && (row.has("observations") || row.has("relationtype")),
  read: (row) =>
    row.wordOf("type", ["entity", "relation"]) === "relation" || row.has("relationtype") ? relation(row) : entity(row),
};
