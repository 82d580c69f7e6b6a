// Takes an import back: forgets what it wrote, and restores what it replaced.

import { badInput, MemsealError } from "../../../base/error.js";
import type { Entry } from "../../ledger/entry.js";
import type { Reader } from "../../store/reader.js";
import type { Writer } from "../../store/writer.js";
import { append } from "../append.js";
import { changeRecord } from "../change.js";
import type { Reading, Writing } from "../context.js";
import { companionsOf } from "../forget/companions.js";
import { mayBelong } from "../forget/damage.js";
import { erase } from "../forget/erase.js";
import { refuseHeld } from "../forget/legal-hold.js";
import type { ForgetResult } from "../forget/result.js";
import { descendantsOf } from "../lineage.js";
import { isGone, linkedVersion, load } from "../load.js";
import { intact, shouldOpen } from "../salvage.js";
import { canSee } from "../visible.js";
import { type Batch, ImportJournal } from "./import-journal.js";

export interface UndoImportResult extends ForgetResult {
  /** Earlier records that the import had superseded or invalidated, and that stand as they did before it. */
  restored: string[];
}

const OUTLASTS_UNDO = new Set(["confirm", "legal_hold", "slash"]);

/** The changes by which an import ended records that it did not write, by record. */
function endedOutside(store: Reader, batches: Batch[], written: Set<number>): Map<number, number[]> {
  const ended = new Map<number, number[]>();
  for (const batch of batches) {
    for (const json of store.log.texts(batch.start, batch.seq)) {
      const entry: Entry = JSON.parse(json);
      const record =
        entry.type === "change" && !OUTLASTS_UNDO.has(entry.action) ? store.catalog.seqOf(entry.record) : undefined;
      if (record === undefined || written.has(record) || isGone(store, record)) continue;
      append(ended, record, entry.seq);
    }
  }
  return ended;
}

/**
 * Records outside the import that derive from it, replace or correct a part of it, or have changed since it ended them.
 * One that may do so and is too damaged to tell counts.
 */
function builtOn(store: Reader, written: Set<number>, ended: Map<number, number[]>): number[] {
  const seqOf = (id: string | undefined) => (id === undefined ? -1 : (store.catalog.seqOf(id) ?? -1));
  const isDamaged = (seq: number) => shouldOpen(store, seq) && !intact(store, seq);
  const built = descendantsOf(store, written);
  for (const seq of written) {
    const changed = store.catalog.lastChange(seq) === undefined ? undefined : load(store, seq);
    const next = changed?.state.superseded_by;
    if (!changed || seqOf(next) <= seq) continue;
    if (isDamaged(seqOf(next)) || linkedVersion(store, changed, next)) built.add(seqOf(next));
  }
  const [first = store.size] = written;
  const isUnadmitted = (seq: number) => store.catalog.isUnadmitted(seq);
  for (const part of written) for (const seq of store.catalog.corrections(part).filter(isUnadmitted)) built.add(seq);
  // A row that is unread does not show what it corrects.
  for (const seq of store.catalog.unreadEntries().filter(isUnadmitted)) if (seq > first) built.add(seq);
  for (const [record, changes] of ended) {
    if (store.catalog.changes(record).some((seq) => seq > (changes[0] ?? 0) && !changes.includes(seq)))
      built.add(record);
  }
  return [...built].filter((seq) => !written.has(seq) && !isGone(store, seq));
}

function builtOnError(context: Reading, built: number[]): MemsealError {
  const seen = built.filter((seq) => canSee(context, seq));
  const ids = seen.slice(0, 5).map((seq) => context.store.catalog.idOf(seq));
  const more = seen.length > ids.length ? ` and ${seen.length - ids.length} more` : "";
  const why =
    seen.length > 0
      ? `these records build on it: ${ids.join(", ")}${more}`
      : "another scope builds on it. Ask the owner of the whole store";
  return new MemsealError("import_built_on", `The import stays, because ${why}.`);
}

/** A later import that found a row here wrote no record of its own for it, and would lose it. */
function refuseIfShared(store: Reader, journal: ImportJournal, batches: Batch[], written: Set<number>): void {
  const isWritten = (id: string | null) => id !== null && written.has(store.catalog.seqOf(id) ?? -1);
  if (journal.batchesOfLater(batches.at(-1)?.seq ?? 0).some((batch) => journal.idsOf(batch).some(isWritten))) {
    throw new MemsealError(
      "import_built_on",
      "The import stays, because a later import has some of the same rows. Undo that one first.",
    );
  }
}

function restore(store: Writer, seq: number, size: number): string[] {
  const [record, before] = [load(store, seq), load(store, seq, size)];
  if (!record || !before) return [];
  const cleared = Object.fromEntries(Object.keys(record.state).map((name) => [name, undefined]));
  return [changeRecord(store, record, "restore", { ...cleared, ...before.state }).id];
}

/** Without a digest it takes the newest import. */
export function undoImport(context: Writing, asked: string | undefined, dryRun?: boolean): UndoImportResult {
  const { store } = context;
  const journal = new ImportJournal(store);
  const digest = asked ?? journal.newest();
  const batches = digest === undefined ? [] : journal.run(digest).batches;
  if (digest === undefined || batches.length === 0) {
    const which = asked === undefined ? "There is no import" : "This file, with these options, has no import";
    throw badInput(`${which} to undo.`, "import_not_found");
  }

  const written = new Set<number>();
  const keptOut: number[] = [];
  for (const batch of batches) {
    for (const [index, id] of journal.idsOf(batch).entries()) {
      const seq = id === null ? undefined : store.catalog.seqOf(id);
      if (seq === undefined || isGone(store, seq)) keptOut.push(batch.first + index);
      else if (seq >= batch.start) written.add(seq);
    }
  }
  for (const companion of companionsOf(store, written)) written.add(companion);
  // First, since the cure for each refusal below would meet the hold too.
  refuseHeld(store, [...written], []);
  refuseIfShared(store, journal, batches, written);
  const ended = endedOutside(store, batches, written);
  const built = builtOn(store, written, ended);
  const damaged = built.find((seq) => shouldOpen(store, seq) && !intact(store, seq));
  if (damaged !== undefined) throw mayBelong(context, damaged);
  if (built.length > 0) throw builtOnError(context, built);

  const restored = [...ended].flatMap(([seq, [firstChange = 0]]) => {
    const ids = restore(store, seq, firstChange);
    return canSee(context, seq) ? ids : [];
  });
  const records = [...written];
  // A set takes five times the memory of a list, and erasing a large import needs the room.
  written.clear();
  const result = erase(context, { records, derived: [], parties: [] }, "import_undo", { dryRun });
  journal.append(store, { digest, erasure: result.erasure, kept_out: keptOut });
  return { ...result, restored };
}
