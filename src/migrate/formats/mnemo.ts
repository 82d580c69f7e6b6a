import { type Format, foreign } from "./row.js";

const KINDS = new Map(Object.entries({ episodic: "event", semantic: "fact", procedural: "procedure" }));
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
    const kind = KINDS.get(row.word("mtype") ?? "");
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
