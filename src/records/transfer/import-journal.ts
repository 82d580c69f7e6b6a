// How far each import has come. It is read from sealed `import` events, which hold no text and no name.

import type { Body } from "../../store/bodies.js";
import type { StoreCache } from "../../store/caches.js";
import type { Reader } from "../../store/reader.js";
import { storeDamaged } from "../../store/sqlite/database.js";
import type { Writer } from "../../store/writer.js";
import type { ErasureBody } from "../forget/forget.js";

/** What a batch keeps so that its rows can be known again. The digests are keyed with `row_key`. */
export interface RowOrigin {
  /** The key for the digests of rows, in the first batch of the store, and the first after each recovery. */
  row_key?: string;
  /** If the import named a subject: a digest of the file, and one of each row with that subject. */
  file?: string;
  for_subject?: string[];
}

export interface RowKeys {
  /** Undefined until a batch has made one. */
  current: string | undefined;
  earlier: string[];
}

/** A row was found to be a record that has another id than the row's. The event has the row's. */
export interface RowEvent {
  record: string;
  /** The `seq` of its batch's event. */
  batch: number;
}

/** Committed with the records that it lists. */
export interface BatchEvent extends RowOrigin {
  digest: string;
  /** The place of its first record in the import. */
  first: number;
  /** The size of the log before the batch. */
  start: number;
  /** What each record became, or was found to be already; null if it was left out as forgotten. */
  ids: (string | null)[];
  /** A bridge copied it. */
  bridged?: true;
}

export interface UndoEvent {
  digest: string;
  /** The request under which the undo erased. */
  erasure?: string;
  /** The places of records that had been forgotten before, and so stay out if the file comes again. */
  kept_out: number[];
}

export interface Batch {
  first: number;
  start: number;
  seq: number;
}

/** One import since it was last undone. */
export interface Run {
  done: number;
  batches: Batch[];
  keptOut: Set<number>;
  bridged?: true;
}

export function importEvent<Event>(store: Reader, seq: number): Event {
  const opened = store.bodies.open<Body & Event>(seq);
  if (!opened) throw storeDamaged(`Entry ${seq}, which says what was imported, does not open.`, "record_damaged");
  return opened.body;
}

const newRun = (): Run => ({ done: 0, batches: [], keptOut: new Set() });

/** What the import events say, as far as they have been read. None is ever erased. */
class ImportsRead implements StoreCache {
  readonly runs = new Map<string, Run>();
  readonly rowKeys: { key: string; seq: number }[] = [];
  private size = 0;
  private lastEvent = -1;

  rewound(size: number): void {
    this.size = Math.min(this.size, size);
    if (this.lastEvent < size) return;
    this.runs.clear();
    this.rowKeys.length = 0;
    this.size = 0;
    this.lastEvent = -1;
  }

  erased(): void {}

  catchUp(store: Reader): void {
    if (this.size === store.size) return;
    for (const seq of store.catalog.events("import")) {
      if (seq > this.lastEvent && !store.catalog.isLost(seq)) this.takeIn(seq, importEvent(store, seq));
    }
    this.size = store.size;
  }

  private takeIn(seq: number, event: BatchEvent | UndoEvent | RowEvent): void {
    this.lastEvent = seq;
    if ("record" in event) return;
    const run = this.runs.get(event.digest) ?? newRun();
    if ("ids" in event) {
      if (event.row_key) this.rowKeys.push({ key: event.row_key, seq });
      run.batches.push({ first: event.first, start: event.start, seq });
      Object.assign(run, { done: event.first + event.ids.length, bridged: event.bridged });
    } else {
      Object.assign(run, { done: 0, batches: [] });
      for (const place of event.kept_out) run.keptOut.add(place);
    }
    this.runs.set(event.digest, run);
  }
}

const keptImports = () => new ImportsRead();

export class ImportJournal {
  private readonly read: ImportsRead;
  private opened: { seq: number; ids: BatchEvent["ids"] } | undefined;

  constructor(private readonly store: Reader) {
    this.read = store.cached(keptImports);
    this.read.catchUp(store);
  }

  run(digest: string): Run {
    return this.read.runs.get(digest) ?? newRun();
  }

  /** A recovered store or an adopted copy shares its earlier keys with another database, so it makes no id with them. */
  keysOfRows(): RowKeys {
    const recovered = this.store.catalog.events("recovery").at(-1) ?? 0;
    return {
      current: this.read.rowKeys.find(({ seq }) => seq > recovered)?.key,
      earlier: this.read.rowKeys.filter(({ seq }) => seq < recovered).map(({ key }) => key),
    };
  }

  /** The digest of the file import that wrote last, and is not undone. */
  newest(): string | undefined {
    const lastWrite = ({ batches, bridged }: Run) => (bridged ? 0 : (batches.at(-1)?.seq ?? 0));
    const standing = [...this.read.runs].filter(([, run]) => lastWrite(run) > 0);
    return standing.sort(([, left], [, right]) => lastWrite(right) - lastWrite(left))[0]?.[0];
  }

  /** The batches of the file imports that stand, and wrote after entry `seq`. */
  batchesOfLater(seq: number): Batch[] {
    const isLater = ({ batches, bridged }: Run) => !bridged && (batches.at(-1)?.seq ?? 0) > seq;
    return [...this.read.runs.values()].filter(isLater).flatMap(({ batches }) => batches);
  }

  idsOf({ seq }: Batch): BatchEvent["ids"] {
    if (this.opened?.seq !== seq) this.opened = { seq, ids: importEvent<BatchEvent>(this.store, seq).ids };
    return this.opened.ids;
  }

  /** Undefined if the import has not come that far. */
  idAt(run: Run, place: number): string | null | undefined {
    const batch = run.batches.findLast(({ first }) => first <= place);
    return batch && this.idsOf(batch)[place - batch.first];
  }
}

/** Whether a record went with the undoing of an import, which is no request to forget it. */
export function wentWithUndo(store: Reader, id: string): boolean {
  const { catalog, bodies } = store;
  const tombstone = catalog.tombstoneOf(catalog.seqOf(id) ?? -1);
  return (
    tombstone !== undefined && bodies.open<ErasureBody>(catalog.requestOf(tombstone))?.body.selector === "import_undo"
  );
}

/** Notes that a place in a bridge's import is a record that was here already, so that its erasure is remembered. */
export function noteMatch(store: Writer, digest: string, place: number, id: string): void {
  if (new ImportJournal(store).run(digest).done !== place) return;
  const event: BatchEvent = { digest, first: place, start: store.size, ids: [id], bridged: true };
  store.appendEvent("import", { ...event });
}
