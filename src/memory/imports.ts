import { hash } from "node:crypto";
import { parse } from "../../base/parse.js";
import { libraryOnly } from "../operations/declare.js";
import { type CarriedKey, type KeyChoices, takeKeys } from "../records/attested/carried-keys.js";
import { scopeFor } from "../records/caller.js";
import { type Context, commit, read } from "../records/context.js";
import { commitErasure } from "../records/forget/erase.js";
import { isGone } from "../records/load.js";
import type { ExportDamage, ExportedRecord, ExportSelection } from "../records/transfer/export.js";
import { exportedRecords, exportIncomplete, exportInput } from "../records/transfer/export.js";
import { type BatchOptions, type ImportOutcome, writeBatch } from "../records/transfer/import-batch.js";
import { type ImportDraft, type ImportedRecord, importDraft } from "../records/transfer/import-draft.js";
import { ImportJournal, noteMatch, wentWithUndo } from "../records/transfer/import-journal.js";
import { type UndoImportResult, undoImport } from "../records/transfer/import-undo.js";
import { canSee } from "../records/visible.js";
import type { Reader } from "../store/reader.js";

/** Names the import that holds a bridge's copies of one memory. */
export const bridgedName = (system: string, scope: string, oldId: string) =>
  JSON.stringify(["memseal-bridge/1", system, scope, oldId]);

// The log never erases this, so it gets a hash, whatever the name holds. Each bound scope has imports of its own.
const digestFor = (name: string, boundTo: string | undefined) => hash("sha256", JSON.stringify([name, boundTo]));

const undo = (context: Context, digest: string | undefined, dryRun?: boolean) =>
  commitErasure(context, dryRun, (writing) => undoImport(writing, digest, dryRun)) as Promise<UndoImportResult>;

/** Whether a memory's copy was forgotten or lost, whether or not its bridge was bound to the scope. */
function withholds(store: Reader, system: string, oldId: string, scope: string): boolean {
  const journal = new ImportJournal(store);
  return [undefined, scope].some((boundTo) => {
    const run = journal.run(digestFor(bridgedName(system, scope, oldId), boundTo));
    const id = journal.idAt(run, run.done - 1);
    if (typeof id !== "string") return run.done > 0;
    const seq = store.catalog.seqOf(id) ?? -1;
    return store.catalog.isLost(seq) || (isGone(store, seq) && !wentWithUndo(store, id));
  });
}

/** What `memseal/migrate` and `memseal/bridge` stand on. An import is a numbered series of records under one name. */
export const importOperations = {
  /**
   * Every record that this caller may see, of any status or collection, with its lineage. Damage is counted into
   * `damage` or, without it, thrown as `export_incomplete` after the last intact record.
   */
  records: libraryOnly(
    "anyone",
    async function* (context, selection: ExportSelection = {}, damage?: ExportDamage): AsyncGenerator<ExportedRecord> {
      const found = damage ?? { unreadable: 0, partial: 0 };
      await context.store.followKeys();
      for (const record of exportedRecords(context, parse(exportInput, selection), found)) {
        yield record;
        await context.store.followKeys();
      }
      context.store.noticeRollback();
      if (!damage && found.unreadable + found.partial > 0) throw exportIncomplete(found);
    },
  ),

  /** How many records of an import are dealt with, and the id of the last: null if it was left out as forgotten. */
  progress: libraryOnly("owner", async (context, name: string) =>
    read(context, ({ store, caller }) => {
      const journal = new ImportJournal(store);
      const run = journal.run(digestFor(name, caller.scope));
      return { done: run.done, lastId: journal.idAt(run, run.done - 1) };
    }),
  ),

  withholds: libraryOnly("owner", async (context, system: string, oldId: string, scope?: string) =>
    read(context, ({ store, caller }) => withholds(store, system, oldId, scopeFor(caller, scope))),
  ),

  /** Takes a record that is here already for the one at a place in a bridge's import. */
  match: libraryOnly("owner", (context, name: string, place: number, id: string) =>
    commit(context, ({ store, caller }) => noteMatch(store, digestFor(name, caller.scope), place, id)),
  ),

  /** Whether an id is that of a record which the caller sees, or of a forgotten one. */
  knows: libraryOnly("owner", async (context, id: string) =>
    read(context, (reading) => {
      const seq = reading.store.catalog.seqOf(id) ?? -1;
      const status = reading.store.catalog.status(seq);
      return status === "forgotten" || (status !== undefined && canSee(reading, seq));
    }),
  ),

  /** Writes the records from place `first` on, and the import's progress, in one transaction. */
  write: libraryOnly(
    "owner",
    async (
      context,
      name: string,
      first: number,
      records: ImportedRecord[],
      options: Omit<BatchOptions, "digest" | "first"> = {},
    ): Promise<ImportOutcome[]> => {
      const drafts: ImportDraft[] = [];
      for (const [index, record] of records.entries()) {
        options.onRecord?.(index);
        drafts.push(await importDraft(context, record));
      }
      options.onRecord?.(undefined);
      const batch = { ...options, digest: digestFor(name, context.caller.scope), first };
      return commit(context, (writing) => writeBatch(writing, drafts, batch), options.dryRun);
    },
  ),

  takeKeys: libraryOnly("owner", (context, keys: CarriedKey[], options: KeyChoices & { dryRun?: boolean }) =>
    commit(context, (writing) => takeKeys(writing, keys, options), options.dryRun),
  ),

  undo: libraryOnly("owner", (context, name: string, options: { dryRun?: boolean } = {}) =>
    undo(context, digestFor(name, context.caller.scope), options.dryRun),
  ),

  undoNewest: libraryOnly("whole store", (context, options: { dryRun?: boolean } = {}) =>
    undo(context, undefined, options.dryRun),
  ),
};
