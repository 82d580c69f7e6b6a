import * as z from "zod";
import { importOptions } from "../migrate/options.js";
import { exportInput } from "../records/transfer/export.js";
import { operation } from "./operation.js";

const migrate = () => import("../migrate/index.js");

// A door takes the file's content, never a path: a caller must not make the server read its own disk.
const content = z.string().describe("The text of the file");

export const exportRecords = operation({
  name: "export",
  summary: "Export records whole, with their sources and lineage",
  roles: ["agent"],
  effect: "read",
  input: exportInput.extend({ limit: z.int().min(1).optional().describe("Records on a page") }),
  run: async (memory, selection) => (await migrate()).exportDocument(memory, selection),
});

export const importRecords = operation({
  name: "import",
  summary: "Import JSON Lines, JSON, CSV, Markdown or another memory system's export",
  roles: [],
  effect: "write",
  input: importOptions.extend({ content }),
  run: async (memory, { content, ...options }) => (await migrate()).importFile(memory, { content }, options),
});

export const undoImport = operation({
  name: "undo_import",
  summary: "Take back the import of a file or, without one, the newest import",
  roles: [],
  effect: "destructive",
  input: importOptions.extend({ content: content.optional() }),
  run: async (memory, { content, ...options }) =>
    (await migrate()).undoImport(memory, content === undefined ? undefined : { content }, options),
});
