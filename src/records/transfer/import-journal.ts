// How far each import has come. It is read from sealed `import` events, which hold no text and no name.
// An event's id is a keyed digest of its import and its number in that, so the log's own index leads to an import's events.

import { createHmac, randomBytes } from "node:crypto";
import { entryOf } from "../../../base/maps.js";
import type { Body } from "../../store/bodies.js";
import type { StoreCache } from "../../store/caches.js";
import { STORE_OWNER } from "../../store/catalog/catalog.js";
import type { Reader } from "../../store/reader.js";
import { storeDamaged } from "../../store/sqlite/database.js";
import type { Writer } from "../../store/writer.js";
import type { ErasureBody } from "../forget/erase.js";

/** Each batch and undo repeats it, so that the newest event is all that a process has to read first. */
interface Numbering {
  /** The key for the ids of events and the digests of rows. The first import makes one, as does the first after a recovery. */
  row_key: string;
  /** From this entry on, events have such ids. Earlier ones are release 1's or have another key, and are all read. */
  since: number;
}

/** What a batch keeps so that its rows can be known again. */
export interface RowOrigin {
  /** If the import named a subject: a digest of the file, and one of each row with that subject. */
  file?: string;
  for_subject?: string[];
}

export interface RowKeys {
  current: string;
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

export const digestOf = (key: Buffer, ...parts: (string | number | undefined)[]) =>
  createHmac("sha256", key).update(JSON.stringify(parts)).digest("hex").slice(0, 32);

type RunEvent = (BatchEvent | UndoEvent) & Partial<Numbering>;

/** Undefined if a recovery lost it. */
const eventAt = (store: Reader, seq: number) =>
  store.catalog.isLost(seq) ? undefined : importEvent<RunEvent | RowEvent>(store, seq);

function runEventAt(store: Reader, seq: number): RunEvent | undefined {
  const event = eventAt(store, seq);
  return event && "digest" in event ? event : undefined;
}

function* newestFirst(store: Reader, after = 0): Generator<{ seq: number; event: RunEvent }> {
  const before = (seq: number) => store.catalog.lastEvent("import", seq) ?? 0;
  for (let seq = before(Infinity); seq > after; ) {
    const event = eventAt(store, seq);
    if (event && "digest" in event) yield { seq, event };
    // A batch's rows follow it.
    seq = event && "batch" in event ? event.batch : before(seq);
  }
}

const newRun = (): Run => ({ done: 0, batches: [], keptOut: new Set() });

function takeIn(run: Run, seq: number, event: RunEvent): void {
  if ("ids" in event) {
    run.batches.push({ first: event.first, start: event.start, seq });
    Object.assign(run, { done: event.first + event.ids.length, bridged: event.bridged });
  } else {
    Object.assign(run, { done: 0, batches: [] });
    for (const place of event.kept_out) run.keptOut.add(place);
  }
}

/** The events that no id leads to, as far as they have been read. None is ever erased. */
class Unnumbered implements StoreCache {
  readonly runs = new Map<string, Run>();
  /** Each key, and the first event that has it. */
  readonly keys = new Map<string, number>();
  private last = -1;

  rewound(size: number): void {
    if (this.last < size) return;
    this.runs.clear();
    this.keys.clear();
    this.last = -1;
  }

  erased(): void {}

  readUpTo(store: Reader, end: number): this {
    for (const seq of store.catalog.events("import", this.last + 1, end)) {
      const event = runEventAt(store, seq);
      if (event) takeIn(entryOf(this.runs, event.digest, newRun), seq, event);
      if (event?.row_key && !this.keys.has(event.row_key)) this.keys.set(event.row_key, seq);
      this.last = seq;
    }
    return this;
  }
}

/** The import that was read last, so that each batch of a long one reads only the batch before it. */
class LastRun implements StoreCache {
  known: { name: string; run: Run; events: number; last: number } | undefined;

  rewound(size: number): void {
    if (this.known && this.known.last >= size) this.known = undefined;
  }

  erased(): void {}
}

const keptUnnumbered = () => new Unnumbered();
const keptRun = () => new LastRun();

/** For one transaction. */
export class ImportJournal {
  private readonly numbering: Numbering;
  private readonly unnumbered: Unnumbered;
  private opened: { seq: number; ids: BatchEvent["ids"] } | undefined;

  constructor(private readonly store: Reader) {
    // A recovered store or an adopted copy shares its earlier keys with another database, so it makes no id with them.
    const recovered = store.catalog.lastEvent("recovery") ?? 0;
    const [newest] = newestFirst(store, recovered);
    const { row_key, since = store.size } = newest?.event ?? {};
    this.unnumbered = store.cached(keptUnnumbered).readUpTo(store, since);
    const inUse = () => [...this.unnumbered.keys].find(([, seq]) => seq > recovered)?.[0];
    this.numbering = { row_key: row_key ?? inUse() ?? randomBytes(32).toString("base64"), since };
  }

  run(digest: string): Run {
    return this.read(digest).run;
  }

  /** Returns the event's `seq`. */
  append(store: Writer, event: BatchEvent | UndoEvent): number {
    const id = this.idOf(event.digest, this.read(event.digest).events);
    return store.appendSealed({ type: "event", action: "import" }, STORE_OWNER, { ...event, ...this.numbering }, id)
      .seq;
  }

  keysOfRows(): RowKeys {
    const current = this.numbering.row_key;
    return { current, earlier: [...this.unnumbered.keys.keys()].filter((key) => key !== current) };
  }

  /** The digest of the file import that wrote last, and is not undone. */
  newest(): string | undefined {
    const [newest] = this.standingAfter(0);
    return newest?.digest;
  }

  /** The batches of the file imports that stand, and wrote after entry `seq`. */
  batchesOfLater(seq: number): Batch[] {
    return [...this.standingAfter(seq)].flatMap(({ batches }) => batches);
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

  private idOf(digest: string, number: number): string {
    return digestOf(Buffer.from(this.numbering.row_key, "base64"), "event", digest, number);
  }

  private read(digest: string): { run: Run; events: number } {
    const { store } = this;
    const kept = store.cached(keptRun);
    const name = this.idOf(digest, 0);
    if (kept.known?.name !== name) {
      const run = structuredClone(this.unnumbered.runs.get(digest)) ?? newRun();
      kept.known = { name, run, events: 0, last: this.numbering.since - 1 };
    }
    for (const { known } = kept; ; known.events++) {
      const seq = store.catalog.seqOf(this.idOf(digest, known.events));
      if (seq === undefined) return known;
      const event = runEventAt(store, seq);
      if (event) takeIn(known.run, seq, event);
      known.last = seq;
    }
  }

  /** The file imports that are not undone and last wrote after an entry, newest first. */
  private *standingAfter(entry: number): Generator<{ digest: string; batches: Batch[] }> {
    const seen = new Set<string>();
    for (const { event } of newestFirst(this.store, entry)) {
      const { digest } = event;
      if (seen.has(digest) || ("ids" in event && event.bridged)) continue;
      seen.add(digest);
      const { batches, bridged } = this.run(digest);
      if (batches.length > 0 && !bridged) yield { digest, batches };
    }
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
  const journal = new ImportJournal(store);
  if (journal.run(digest).done !== place) return;
  journal.append(store, { digest, first: place, start: store.size, ids: [id], bridged: true });
}
