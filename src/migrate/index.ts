export type { Dropped } from "./dropped.js";
export { type ExportDocument, type ExportOptions, exportDocument, exportText } from "./export.js";
export { type ImportOptions, type ImportReport, importFile, previewImport, runImport, undoImport } from "./import.js";
export { EXPORT_FORMATS, IMPORT_FORMATS } from "./options.js";
export { type ImportPlan, planImport } from "./plan.js";
export type { ImportSource } from "./read/source.js";
