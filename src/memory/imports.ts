import { createHash } from "node:crypto";
import { parse } from "../../base/parse.js";
import { type Context, commit } from "../records/context.js";
import { commitErasure } from "../records/forget/forget.js";
import { canSee, isGone, scopeFor } from "../records/read.js";
import {
  type ExportDamage,
  type ExportedRecord,
  type ExportSelection,
  exportedRecords,
  exportIncomplete,
  exportInput,
} from "../records/transfer/export.js";
import { type BatchOptions, type ImportOutcome, writeBatch } from "../records/transfer/import-batch.js";
import { type ImportDraft, type ImportedRecord, importDraft } from "../records/transfer/import-draft.js";
import { ImportJournal, noteMatch, wentWithUndo } from "../records/transfer/import-journal.js";
import { type UndoImportResult, undoImport } from "../records/transfer/import-undo.js";
import { forOwner, forWholeStore } from "./access.js";

export { MAX_LINKS, STATUSES } from "../ledger/entry.js";
export { KINDS } from "../records/kinds.js";
export { checkImported, type Link } from "../records/transfer/import-draft.js";
export type { MemoryRecord } from "../records/view.js";
export type { ExportDamage, ExportedRecord, ExportSelection, ImportedRecord, ImportOutcome, UndoImportResult };
export { exportIncomplete };

/** Names the import that holds a bridge's copies of one memory. */
export const bridgedName = (system: string, scope: string, oldId: string) =>
  JSON.stringify(["memseal-bridge/1", system, scope, oldId]);

// The log never erases this, so it gets a hash, whatever the name holds. Each bound scope has imports of its own.
const digestFor = (name: string, boundTo: string | undefined) =>
  createHash("sha256")
    .update(JSON.stringify([name, boundTo]))
    .digest("hex");

/** What `memseal/migrate` and `memseal/bridge` stand on. An import is a numbered series of records under one name. */
export function importsGroup(context: Context) {
  const { store, caller } = context;
  const digestOf = (name: string) => digestFor(name, caller.scope);
  const undo = (digest: string | undefined, dryRun?: boolean) =>
    commitErasure(context, dryRun, () => undoImport(context, digest, dryRun)) as Promise<UndoImportResult>;

  return {
    /**
     * Every record that this caller may see, of any status or collection, with its lineage. Damage is counted into
     * `damage` or, without it, thrown as `export_incomplete` after the last intact record.
     */
    async *records(selection: ExportSelection = {}, damage?: ExportDamage): AsyncGenerator<ExportedRecord> {
      const found = damage ?? { unreadable: 0, partial: 0 };
      yield* exportedRecords(context, parse(exportInput, selection), found);
      if (!damage && found.unreadable + found.partial > 0) throw exportIncomplete(found);
    },

    ...forOwner(context, {
      /** How many records of an import are dealt with, and the id of the last: null if it was left out as forgotten. */
      async progress(name: string): Promise<{ done: number; lastId?: string | null }> {
        return store.read(() => {
          const journal = ImportJournal.of(store);
          const run = journal.run(digestOf(name));
          return { done: run.done, lastId: journal.idAt(run, run.done - 1) };
        });
      },

      /** @internal Whether a memory's copy was forgotten or lost, whether or not its bridge was bound to the scope. */
      async withholds(system: string, oldId: string, asked?: string): Promise<boolean> {
        const scope = scopeFor(caller, asked);
        return store.read(() => {
          const journal = ImportJournal.of(store);
          return [undefined, scope].some((boundTo) => {
            const run = journal.run(digestFor(bridgedName(system, scope, oldId), boundTo));
            const id = journal.idAt(run, run.done - 1);
            if (typeof id !== "string") return run.done > 0;
            const seq = store.log.seqOf(id) ?? -1;
            return store.projections.isLost(seq) || (isGone(store, seq) && !wentWithUndo(store, id));
          });
        });
      },

      /** Takes a record that is here already for the one at a place in a bridge's import. */
      async match(name: string, place: number, id: string): Promise<void> {
        commit(context, () => noteMatch(store, digestOf(name), place, id));
      },

      /** Whether an id is that of a record which the caller sees, or of a forgotten one. */
      async knows(id: string): Promise<boolean> {
        return store.read(() => {
          const seq = store.log.seqOf(id) ?? -1;
          const status = store.projections.status(seq);
          return status === "forgotten" || (status !== undefined && canSee(context, seq));
        });
      },

      /** Writes the records from place `first` on, and the import's progress, in one transaction. */
      async write(
        name: string,
        first: number,
        records: ImportedRecord[],
        options: Omit<BatchOptions, "digest" | "first"> = {},
      ): Promise<ImportOutcome[]> {
        const drafts: ImportDraft[] = [];
        for (const [index, record] of records.entries()) {
          options.onRecord?.(index);
          drafts.push(await importDraft(context, record));
        }
        options.onRecord?.(undefined);
        const batch = { ...options, digest: digestOf(name), first };
        return commit(context, () => writeBatch(context, drafts, batch), options.dryRun);
      },

      async undo(name: string, options: { dryRun?: boolean } = {}): Promise<UndoImportResult> {
        return undo(digestOf(name), options.dryRun);
      },
    }),

    ...forWholeStore(context, {
      async undoNewest(options: { dryRun?: boolean } = {}): Promise<UndoImportResult> {
        return undo(undefined, options.dryRun);
      },
    }),
  };
}
