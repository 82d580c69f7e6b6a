// A door takes a file's content, never a path: a caller must not make the server read its own disk.
import * as z from "zod";
import type { Memory } from "../memory/memory.js";
import { doorsOnly, FOR_AGENTS } from "../operations/declare.js";
import { exportInput } from "../records/transfer/export.js";
import { importOptions } from "./options.js";

const migrate = () => import("./index.js");

/** No request can carry more. */
const MAX_CONTENT_LENGTH = 10_000_000;
const content = z.string().max(MAX_CONTENT_LENGTH).describe("The text of the file");

export const migrateOperations = {
  exportDocument: doorsOnly({
    name: "export",
    summary: "Export records whole, with their sources and lineage",
    ...FOR_AGENTS,
    effect: "read",
    input: exportInput.extend({ limit: z.int().min(1).optional().describe("Records on a page") }),
    tool: {
      set: "default",
      description: "Read out the records that you can see, 100 to a page unless you give a limit.",
      optional: ["subject", "scope", "limit", "cursor"],
      defaults: { limit: 100 },
    },
    run: async (memory: Memory, selection) => (await migrate()).exportDocument(memory, selection),
  }),

  importFile: doorsOnly({
    name: "import",
    summary: "Import JSON Lines, JSON, CSV, Markdown or another memory system's export",
    access: "owner",
    effect: "write",
    input: importOptions.extend({ content }),
    run: async (memory: Memory, { content, ...options }) => (await migrate()).importFile(memory, { content }, options),
  }),

  undoImport: doorsOnly({
    summary: "Take back the import of a file or, without one, the newest import",
    access: "owner",
    effect: "destructive",
    input: importOptions.extend({ content: content.optional() }),
    run: async (memory: Memory, { content, ...options }) =>
      (await migrate()).undoImport(memory, content === undefined ? undefined : { content }, options),
  }),
};
