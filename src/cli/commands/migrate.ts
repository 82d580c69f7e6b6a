import { type Command, Option } from "commander";
import { writeStreamDurably } from "../../../base/durable-file.js";
import { badInput, MemsealError } from "../../../base/error.js";
import { parse } from "../../../base/parse.js";
import { expandPath } from "../../../base/paths.js";
import { operationNamed } from "../../doors/table.js";
import { printable } from "../../guard/printable.js";
import type { Memory } from "../../memory/memory.js";
import { describeDropped } from "../../migrate/dropped.js";
import type { ImportOptions, ImportReport, ImportSource } from "../../migrate/index.js";
import { EXPORT_FORMATS, importOptions } from "../../migrate/options.js";
import { exportInput } from "../../records/transfer/export.js";
import type { UndoImportResult } from "../../records/transfer/import-undo.js";
import { addFlags } from "../flags.js";
import { count, lines, setStatus, show, tell, wantsJson } from "../output.js";
import { showProgress, stoppable } from "../progress.js";
import { outputFile, withMemory } from "../session.js";
import { makeOutputPrivate, writeOut } from "../streams.js";
import { confirmErasure, describeForget } from "./forget.js";

function describeImport(report: ImportReport): string {
  const { dryRun, imported, records, format, byStatus, duplicates, forgotten, alreadyImported } = report;
  const statuses = Object.entries(byStatus).map(([status, n]) => count(n, status, status));
  return lines(
    `${dryRun ? "Would import" : "Imported"} ${imported.toLocaleString("en")} of ${count(records, "record")} (format: ${format}).`,
    records !== (byStatus.active ?? 0) && `In the file: ${statuses.join(", ")}.`,
    alreadyImported > 0 && `${count(alreadyImported, "was", "were")} dealt with by an earlier import of this file.`,
    duplicates > 0 && `${count(duplicates, "is", "are")} in the store already.`,
    forgotten > 0 && `${count(forgotten, "stays", "stay")} forgotten.`,
    report.redacted > 0 && `Secrets masked in ${count(report.redacted, "record")}.`,
    report.lostParents > 0 &&
      `Dropped: ${count(report.lostParents, "link")} to parents that are not in the file or the store`,
    ...report.dropped.map((dropped) => `Dropped: ${describeDropped(dropped)}`),
    ...report.warnings,
  );
}

function describeUndo(result: UndoImportResult): string {
  const restored = `${result.dryRun ? "Would restore" : "Restored"} ${count(result.restored.length, "earlier record")}.`;
  return describeForget(result) + (result.restored.length > 0 ? `\n${restored}` : "");
}

/** The store is opened, or created, only once the whole file has been found sound. */
async function runImportCommand(command: Command, source: ImportSource, options: ImportOptions): Promise<ImportReport> {
  const { planImport } = await import("../../migrate/plan.js");
  const { previewImport, runImport } = await import("../../migrate/import.js");
  setStatus("Checking the file");
  const plan = await planImport(source, options);
  const create = !options.dryRun && plan.needs.length === 0;
  const onProgress = showProgress("Importing records");
  const run = (memory: Memory) =>
    stoppable("What was imported is kept. Import the same file again to go on.", () =>
      runImport(memory, plan, { ...options, onProgress }),
    );
  try {
    return await withMemory(command, run, { create });
  } catch (error) {
    if (!create && error instanceof MemsealError && error.code === "store_missing") return previewImport(plan);
    throw error;
  }
}

async function runUndo(command: Command, source: ImportSource | undefined, options: ImportOptions) {
  const { importDigest } = await import("../../migrate/plan.js");
  // The file is read once, since it may be a pipe.
  const digest = source === undefined ? undefined : await importDigest(source, options);
  return withMemory(command, async ({ imports }) => {
    const undo = (dryRun?: boolean) =>
      digest === undefined ? imports.undoNewest({ dryRun }) : imports.undo(digest, { dryRun });
    if (!options.dryRun && !command.opts().yes) await confirmErasure(await undo(true));
    return undo(options.dryRun);
  });
}

function sourceOf(file: string): ImportSource {
  if (file === "-") return { name: "standard input", content: process.stdin };
  return file.startsWith("~") ? expandPath(file) : file;
}

export function addImportCommand(program: Command): void {
  const command = program
    .command("import")
    .description(operationNamed("import").summary)
    .argument("[file]", "a file, a folder of Markdown, or - for standard input")
    .option("--undo", "take back this file's import or, with no file, the newest import")
    .option("-y, --yes", "do not ask before an undo");
  addFlags(command, importOptions).action(async (file: string | undefined) => {
    const { undo, yes: _, ...given } = command.opts();
    const options = parse(importOptions, given);
    const source = file === undefined ? undefined : sourceOf(file);
    if (undo) show(command, await runUndo(command, source, options), describeUndo);
    else if (source === undefined) throw badInput("Name the file to import.", "bad_usage");
    else show(command, await runImportCommand(command, source, options), describeImport);
  });
}

/** Only CSV has no way to escape a control character and still be read back, so it keeps them unless a terminal shows it. */
async function printExport(pieces: AsyncIterable<string>, isCsv: boolean): Promise<void> {
  makeOutputPrivate();
  for await (const text of pieces) {
    await writeOut(isCsv && !process.stdout.isTTY ? text : printable(text.replaceAll("\r\n", "\n")));
  }
}

/** All that is intact of a damaged store is saved, and the damage is thrown afterwards. */
async function saveExport(pieces: AsyncIterable<string>, path: string): Promise<void> {
  let damage: MemsealError | undefined;
  async function* intact() {
    try {
      yield* pieces;
    } catch (error) {
      if (!(error instanceof MemsealError && error.code === "export_incomplete")) throw error;
      damage = error;
    }
  }
  await stoppable("No file was written.", () => writeStreamDurably(path, intact()));
  if (damage) throw damage;
  tell(`Wrote ${path}, in the clear. No later forgetting reaches it.`);
}

export function addExportCommand(program: Command): void {
  const command = program
    .command("export")
    .description(operationNamed("export").summary)
    .option("--out <file>", "write them to a file that only you can read, and not to stdout")
    .addOption(new Option("--format <word>", "how to write them").choices(EXPORT_FORMATS).default("json"));
  addFlags(command, exportInput).action(async () => {
    const { format, out, ...given } = command.opts();
    const selection = parse(exportInput, given);
    if (wantsJson(command) && format !== "json") throw badInput(`Give --json or --format ${format}, not both.`);
    const path = out === undefined ? undefined : outputFile(command, out);
    const { exportText } = await import("../../migrate/index.js");
    await withMemory(command, async (memory) => {
      const pieces = exportText(memory, { ...selection, format });
      await (path === undefined ? printExport(pieces, format === "csv") : saveExport(pieces, path));
      const isEmpty = selection.subject !== undefined && (await memory.imports.records(selection).next()).done;
      if (isEmpty) tell("No record is held about that subject.");
    });
  });
}
