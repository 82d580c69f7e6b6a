import * as z from "zod";
import { MemsealError } from "../../base/error.js";
import type { Memory } from "../memory/memory.js";
import { idInput, MAX_BATCH, refuteInput } from "../memory/records.js";
import { scopeInput } from "../memory/scope.js";
import { listInput } from "../records/list.js";
import { unknownRecord } from "../records/read.js";
import { rememberInput } from "../records/write/draft.js";
import { operation } from "./operation.js";

/** Aliases, trials and the like are records in collections, which an agent must not write past their own operations. */
function outsideCollections<Write extends { collection?: string }>({ caller }: Memory, write: Write): Write {
  if (caller.agent === undefined || write.collection === undefined) return write;
  throw new MemsealError("owner_only", "Only the owner can write straight into a collection.");
}

export const remember = operation({
  name: "remember",
  summary: "Remember a text",
  roles: ["agent"],
  effect: "write",
  input: rememberInput,
  run: async (memory, { text, ...options }) => memory.remember(text, outsideCollections(memory, options)),
});

export const rememberMany = operation({
  name: "remember_many",
  summary: "Remember several texts: all of them, or none",
  roles: ["agent"],
  effect: "write",
  input: z.strictObject({ records: z.array(rememberInput).max(MAX_BATCH) }),
  run: async (memory, { records }) => memory.rememberMany(records.map((record) => outsideCollections(memory, record))),
});

export const get = operation({
  name: "get",
  summary: "Show one record",
  roles: ["agent"],
  effect: "read",
  input: idInput,
  async run(memory, { id }) {
    const record = await memory.get(id);
    if (!record) throw unknownRecord(id);
    return record;
  },
});

export const list = operation({
  name: "list",
  summary: "List records in the order that they were written",
  roles: ["agent"],
  effect: "read",
  input: listInput,
  run: (memory, input) => memory.list(input),
});

export const stats = operation({
  name: "stats",
  summary: "Count records by status and kind",
  roles: ["agent", "auditor"],
  effect: "read",
  input: scopeInput,
  run: (memory, input) => memory.stats(input),
});

export const confirm = operation({
  name: "confirm",
  summary: "Say that a record still holds",
  roles: ["agent"],
  effect: "write",
  input: idInput,
  run: (memory, { id }) => memory.confirm(id),
});

export const refute = operation({
  name: "refute",
  summary: "Lower a record's confidence; at 0 it is archived",
  roles: ["agent"],
  effect: "write",
  input: refuteInput,
  run: (memory, { id, ...options }) => memory.refute(id, options),
});

export const restore = operation({
  name: "restore",
  summary: "Bring an archived record back",
  roles: [],
  effect: "write",
  input: idInput,
  run: (memory, { id }) => memory.restore(id),
});
