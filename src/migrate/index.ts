export type { UndoImportResult } from "../records/transfer/import-undo.js";
export type { Dropped } from "./dropped.js";
export { type ExportDocument, type ExportOptions, exportDocument, exportText } from "./export.js";
export { type ImportOptions, type ImportReport, importFile, undoImport } from "./import.js";
export { EXPORT_FORMATS, IMPORT_FORMATS } from "./options.js";
export type { ImportSource } from "./read/open.js";
