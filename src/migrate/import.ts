import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { MemsealError } from "../../base/error.js";
import { weightOf } from "../../base/json.js";
import { parse } from "../../base/parse.js";
import type { Memory } from "../memory/memory.js";
import type { UndoImportResult } from "../records/transfer/import-undo.js";
import type { Dropped } from "./dropped.js";
import { fault, placeOf, shown } from "./fault.js";
import type { Edge } from "./links.js";
import { type FormatName, type ImportInput, importOptions } from "./options.js";
import { type ImportPlan, importDigest, type PlannedRecord, planImport } from "./plan.js";
import type { ImportSource } from "./read/open.js";

const BATCH_RECORDS = 4000;
const BATCH_WEIGHT = 4 * 2 ** 20;

interface RunOptions {
  /** @internal The most records that one transaction writes. Tests shrink it, so that small files cross its boundary. */
  batchSize?: number;
  onProgress?(progress: { done: number; total: number }): void;
}

export type ImportOptions = ImportInput & RunOptions;

const checked = ({ batchSize, onProgress, ...options }: ImportOptions): ImportOptions => ({
  ...parse(importOptions, options),
  batchSize,
  onProgress,
});

/** `imported`, `duplicates`, `forgotten` and `alreadyImported` add up to `records`. */
export interface ImportReport {
  format: FormatName;
  dryRun: boolean;
  /** How many records the file holds. */
  records: number;
  byStatus: Record<string, number>;
  imported: number;
  /** Already in the store, by content or by id. */
  duplicates: number;
  /** Left out because they, or records that they derive from, were forgotten here. */
  forgotten: number;
  /** Dealt with by an earlier run on the same file. */
  alreadyImported: number;
  /** Imported records in which a secret was masked. */
  redacted: number;
  /** Links, in our own export, to parents that are neither in it nor in the store. */
  lostParents: number;
  dropped: Dropped[];
  warnings: string[];
}

const COUNTED_AS = {
  written: "imported",
  duplicate: "duplicates",
  forgotten: "forgotten",
  earlier: "alreadyImported",
} as const;

async function* batchesOf(plan: ImportPlan, skip: number, size: number) {
  let batch: PlannedRecord[] = [];
  let weight = 0;
  let end = 0;
  for await (const planned of plan.records()) {
    end++;
    if (end <= skip) continue;
    batch.push(planned);
    weight += weightOf(planned.record, Infinity);
    if (batch.length < size && weight < BATCH_WEIGHT && end < plan.count) continue;
    yield { first: end - batch.length, batch };
    batch = [];
    weight = 0;
  }
}

async function write(memory: Memory, plan: ImportPlan, first: number, batch: PlannedRecord[], options: ImportOptions) {
  const { dryRun, withSourceKeys } = options;
  let reached: number | undefined;
  const onRecord = (index: number | undefined) => {
    reached = index;
  };
  const records = batch.map(({ record }) => record);
  const source = { ...plan.origin, rows: batch.map(({ says }) => says) };
  try {
    return await memory.imports.write(plan.digest, first, records, { dryRun, withSourceKeys, onRecord, source });
  } catch (error) {
    if (!(error instanceof MemsealError) || reached === undefined) throw error;
    throw error.prefixed(`${placeOf(plan.name, batch[reached]?.line)}:`);
  }
}

function unknownParent(plan: ImportPlan, { to, line }: Edge) {
  const cause = `derived_from names ${shown(to)}, which is neither in the file nor in the store.`;
  return fault(plan.name, line, cause, "unknown_parent");
}

function reportOf({ format, count, byStatus, dropped, warnings }: ImportPlan, dryRun: boolean): ImportReport {
  const counts = { imported: 0, duplicates: 0, forgotten: 0, alreadyImported: 0, redacted: 0, lostParents: 0 };
  return { format, dryRun, records: count, byStatus, ...counts, dropped, warnings };
}

/** What a plan would do where there is no store yet. It throws if the plan needs one. */
export function previewImport(plan: ImportPlan): ImportReport {
  if (plan.needs[0]) throw unknownParent(plan, plan.needs[0]);
  return { ...reportOf(plan, true), imported: plan.count };
}

/** The last step, which a second run of the same file also takes, so that the owner can then ask for the keys. */
async function withKeysTaken(memory: Memory, plan: ImportPlan, report: ImportReport, options: ImportOptions) {
  if (plan.sourceKeys.length === 0) return report;
  const { dryRun, withSourceKeys } = options;
  const left = await memory.imports.takeKeys(plan.sourceKeys, { dryRun, withSourceKeys, isNew: report.imported > 0 });
  if (left === 0) return report;
  const warning = `Source keys that the file would add or revoke, and that were left as they are: ${left}. If it is your own export, import it again with withSourceKeys (--with-source-keys).`;
  return { ...report, warnings: [...report.warnings, warning] };
}

/** Writes a plan in batches, each with the import's progress, so that a run that is stopped can be run again. */
export async function runImport(memory: Memory, plan: ImportPlan, options: ImportOptions = {}): Promise<ImportReport> {
  const { dryRun = false, batchSize = BATCH_RECORDS, withSourceKeys, onProgress } = options;
  const report = reportOf(plan, dryRun);
  report.alreadyImported = (await memory.imports.progress(plan.digest)).done;
  if (report.alreadyImported >= plan.count) return withKeysTaken(memory, plan, report, options);
  for (const need of plan.needs) if (!(await memory.imports.knows(String(need.to)))) throw unknownParent(plan, need);

  const { scope } = memory.caller;
  if (scope !== undefined && [...plan.scopes].some((other) => other !== scope)) {
    const message = `${plan.name} has records of another scope than this memory is bound to.`;
    throw new MemsealError("scope_forbidden", message);
  }

  if (plan.needsTrial && !dryRun) await runImport(memory, plan, { dryRun: true, batchSize, withSourceKeys });

  for await (const { first, batch } of batchesOf(plan, report.alreadyImported, batchSize)) {
    const outcomes = await write(memory, plan, first, batch, options);
    for (const { outcome, redacted, lostParents = 0 } of outcomes) {
      report[COUNTED_AS[outcome]]++;
      report.redacted += Number(redacted ?? 0);
      report.lostParents += lostParents;
    }
    onProgress?.({ done: first + batch.length, total: plan.count });
    await sleep(0);
    // Signals are heard between a timer and this, so Ctrl-C never waits for another batch.
    await setImmediate();
  }
  return withKeysTaken(memory, plan, report, options);
}

/** Checks the whole file, and only then writes. The same file again finishes the job, or adds nothing. */
export async function importFile(
  memory: Memory,
  source: ImportSource,
  options: ImportOptions = {},
): Promise<ImportReport> {
  const input = checked(options);
  return runImport(memory, await planImport(source, input), input);
}

/** Forgets what a file's import wrote, or without a file the newest import, unless something was built on it. */
export async function undoImport(
  memory: Memory,
  source?: ImportSource,
  options: ImportOptions = {},
): Promise<UndoImportResult> {
  const { dryRun, ...input } = checked(options);
  if (source === undefined) return memory.imports.undoNewest({ dryRun });
  return memory.imports.undo(await importDigest(source, input), { dryRun });
}
