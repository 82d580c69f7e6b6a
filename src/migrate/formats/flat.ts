// The formats whose records have no links to one another.

import { isObject } from "../../../base/json.js";
import { type Format, foreign, type Row } from "./row.js";

/** Whether a row is free of the fields that would be lost if a plain file were taken for another system's. */
const lacksOurFields = (row: Row) =>
  !["subject", "scope", "source", "session", "key", "kind", "meta", "derivedfrom"].some((name) => row.has(name));

export const mem0: Format = {
  recognises: (row) => typeof row.peek("memory") === "string" && !row.has("text"),
  read(row) {
    const [createdAt, updatedAt] = [row.time("createdat"), row.time("updatedat")];
    return foreign("mem0", row.name("id"), {
      text: row.text("memory"),
      subject: row.name("userid"),
      source: row.name("actorid"),
      session: row.name("runid"),
      tags: row.list("categories"),
      validFrom: createdAt,
      lastConfirmedAt: updatedAt ?? createdAt,
      meta: {
        agent_id: row.name("agentid"),
        app_id: row.name("appid"),
        role: row.name("role"),
        ...row.object("metadata"),
      },
    });
  },
};

export const letta: Format = {
  recognises: (row) =>
    row.has("label") && !row.has("text") && !row.has("namespace") && (row.has("value") || row.has("id")),
  read(row) {
    // Many agents have a block of the same label, so it cannot be a key.
    const label = row.name("label");
    return foreign("letta", row.name("id"), {
      text: row.text("value"),
      tags: label ? [label] : undefined,
      meta: { description: row.text("description"), ...row.object("metadata") },
    });
  },
};

const TEXT_FIELDS = ["text", "memory", "content", "data"];

export const langgraph: Format = {
  recognises: (row) => Array.isArray(row.peek("namespace")) && row.has("key") && !row.has("text"),
  read(row) {
    const [namespace, key, value] = [row.list("namespace") ?? [], row.text("key"), row.any("value")];
    const inner = isObject(value) ? value : {};
    const [only, ...others] = Object.keys(inner);
    const bare = only && others.length === 0 && TEXT_FIELDS.includes(only) ? inner[only] : value;
    const user = inner.user_id ?? inner.userId;
    const [createdAt, updatedAt] = [row.time("createdat"), row.time("updatedat")];
    return foreign("langgraph", undefined, {
      text: typeof bare === "string" ? bare : JSON.stringify(value),
      subject: typeof user === "string" && user ? user : undefined,
      key: [...namespace, key].map((part = "") => part.replace(/[%/]/g, encodeURIComponent)).join("/"),
      validFrom: updatedAt ?? createdAt,
      lastConfirmedAt: updatedAt ?? createdAt,
      meta: { namespace, key },
    });
  },
};

export const graphiti: Format = {
  recognises: (row) => row.has("fact") && row.has("uuid") && !row.has("text"),
  read(row) {
    const [createdAt, invalidAt, expiredAt] = [row.time("createdat"), row.time("invalidat"), row.time("expiredat")];
    return foreign("graphiti", row.name("uuid"), {
      text: row.text("fact"),
      status: invalidAt || expiredAt ? "superseded" : "active",
      subject: row.name("groupid"),
      validFrom: row.time("validat") ?? createdAt,
      validTo: invalidAt ?? expiredAt,
      lastConfirmedAt: createdAt,
      meta: { relation: row.name("name") },
    });
  },
};

export const hindsight: Format = {
  recognises: (row, list) => list === "items" && row.has("state") && lacksOurFields(row),
  read(row) {
    const state = row.word("state") ?? "valid";
    return foreign("hindsight", row.name("id"), {
      text: row.text("text"),
      status: state === "valid" ? "active" : state === "invalidated" ? state : "archived",
      tags: row.list("tags"),
      validFrom: row.time("date"),
      meta: { context: row.text("context") },
    });
  },
};

export const supermemory: Format = {
  recognises: (row, list) => list === "memories" && !row.has("text") && (row.has("content") || row.has("status")),
  read(row) {
    const tags = row.list("containertags") ?? row.list("containertag");
    const createdAt = row.time("createdat");
    return foreign("supermemory", row.name("id"), {
      text: row.text("content"),
      status: (row.word("status") ?? "done") === "done" ? "active" : "archived",
      // A container usually stands for one user. Of several, none can be picked.
      subject: tags?.length === 1 ? tags[0] : undefined,
      tags: tags?.length === 1 ? undefined : tags,
      validFrom: createdAt,
      lastConfirmedAt: row.time("updatedat") ?? createdAt,
      meta: { title: row.text("title"), ...row.object("metadata") },
    });
  },
};

const MNEMOSYNE_KINDS = new Map([
  ["episodic", "event"],
  ["semantic", "fact"],
  ["preference", "preference"],
  ["procedural", "procedure"],
  ["profile", "identity"],
]);

export const mnemosyne: Format = {
  recognises: (row, list) =>
    list === "result.points" || (row.has("id") && row.has("text") && row.has("agentid") && lacksOurFields(row)),
  read(row) {
    const fields = row.has("payload") ? row.inner("payload") : row;
    const type = fields.word("memorytype");
    return foreign("mnemosyne", row.name("id"), {
      text: fields.text("text"),
      source: fields.name("agentid"),
      kind: MNEMOSYNE_KINDS.get(type ?? ""),
      validFrom: fields.time("createdat"),
      meta: { memory_type: type },
    });
  },
};

export const markdown: Format = {
  recognises: () => false,
  read(row) {
    const front = row.inner("frontmatter");
    return foreign("markdown", undefined, {
      text: row.text("passage"),
      subject: front.name("subject"),
      source: front.name("source"),
      scope: front.name("scope"),
      kind: front.word("kind"),
      tags: front.list("tags"),
      validFrom: front.time("date"),
      meta: { file: row.text("path"), title: front.text("title"), heading: row.text("heading") },
    });
  },
};
