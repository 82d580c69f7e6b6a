// Knows a file's row again after its record was forgotten, and keeps none of its words. An imported record's id is a
// keyed digest of its row and scope, so the log's own index leads from the row to the record, or to its tombstone.

import { STORE_OWNER } from "../../store/catalog/catalog.js";

import type { Writer } from "../../store/writer.js";
import type { RecordContent } from "../model.js";
import { digestOf, importEvent, type RowEvent, type RowKeys, type RowOrigin, wentWithUndo } from "./import-journal.js";

/** Where the records of a batch come from. */
export interface FileRows {
  /** A hash of the file's bytes. */
  file: string;
  /** The subject that the import gives to rows which name none. */
  subject?: string;
  /** For each record, what its row says, whatever the import's options. */
  rows: string[];
}

/** All that has come of one row, or of rows that say the same. They take the ids 0, 1, … of one series. */
export interface RowHistory {
  /** What its digests are keyed with. */
  key: Buffer;
  digest: string;
  /** The row's own, or else the import's. */
  subject: string | undefined;
  /** How many ids of the series are taken. */
  length: number;
  /** The first id that is not, once it has been worked out. */
  next?: string;
  living: Set<string>;
  isForgotten: boolean;
}

const subjectTag = ({ key, digest, subject }: RowHistory) => digestOf(key, "subject", digest, subject);

function takeId(history: RowHistory): void {
  history.length++;
  history.next = undefined;
}

export class ImportRows {
  private readonly key: Buffer;
  private readonly earlierKeys: Buffer[];
  private readonly histories = new Map<string, RowHistory>();
  private readonly origins = new Map<number, { file?: string; forSubject?: Set<string> }>();
  /** Rows that turned out to be a record with another id. */
  private readonly matches: { id: string; record: string }[] = [];

  /** For one batch. */
  constructor(
    private readonly store: Writer,
    private readonly source: FileRows,
    keys: RowKeys,
  ) {
    this.key = Buffer.from(keys.current, "base64");
    this.earlierKeys = keys.earlier.map((key) => Buffer.from(key, "base64"));
  }

  private fileTag(key: Buffer): string {
    return digestOf(key, "file", this.source.file);
  }

  /** The id for the next record that comes of the row. */
  nextId(history: RowHistory): string {
    history.next ??= digestOf(history.key, "id", history.digest, history.length);
    return history.next;
  }

  historyOf(index: number, { scope, subject }: RecordContent): RowHistory {
    const rowUnder = (key: Buffer) => digestOf(key, "row", scope, this.source.rows[index]);
    const digest = rowUnder(this.key);
    const known = this.histories.get(digest);
    if (known) return known;
    const history = this.lookUp(this.key, digest, subject);
    for (const key of this.earlierKeys) {
      const earlier = this.lookUp(key, rowUnder(key), subject);
      for (const record of earlier.living) history.living.add(record);
      history.isForgotten ||= earlier.isForgotten;
    }
    this.histories.set(digest, history);
    return history;
  }

  private lookUp(key: Buffer, digest: string, subject: string | undefined): RowHistory {
    const { catalog } = this.store;
    const history = { key, digest, subject, length: 0, living: new Set<string>(), isForgotten: false };
    for (; ; takeId(history)) {
      const id = this.nextId(history);
      const seq = catalog.seqOf(id);
      if (seq === undefined) return history;
      if (catalog.isLost(seq)) continue;
      const match = catalog.kindOf(seq) === "import" ? importEvent<RowEvent>(this.store, seq) : undefined;
      const record = match?.record ?? id;
      if (catalog.status(catalog.seqOf(record) ?? -1) !== "forgotten") history.living.add(record);
      else if (!wentWithUndo(this.store, record) && !this.wasAnothers(history, match?.batch ?? seq))
        history.isForgotten = true;
    }
  }

  /** Two people's files, each imported with its own subject, may have a row in common. `seq` lies in the earlier batch. */
  private wasAnothers(history: RowHistory, seq: number): boolean {
    if (this.source.subject === undefined) return false;
    const batch = this.store.catalog.firstEvent("import", seq);
    if (batch === undefined || this.store.catalog.isLost(batch)) return false;
    if (!this.origins.has(batch)) {
      const { file, for_subject } = importEvent<RowOrigin>(this.store, batch);
      this.origins.set(batch, { file, forSubject: for_subject && new Set(for_subject) });
    }
    const { file, forSubject } = this.origins.get(batch) ?? {};
    return forSubject !== undefined && !forSubject.has(subjectTag(history)) && file !== this.fileTag(history.key);
  }

  /** Notes the record that a row has become, or was found to be. */
  became(history: RowHistory, record: string): void {
    if (history.living.has(record)) return;
    const id = this.nextId(history);
    if (id !== record) this.matches.push({ id, record });
    history.living.add(record);
    takeId(history);
  }

  /** What the batch's event must keep. */
  origin(): RowOrigin {
    if (this.source.subject === undefined) return {};
    return {
      file: this.fileTag(this.key),
      for_subject: Array.from(this.histories.values(), subjectTag),
    };
  }

  /** Call after the batch's event, whose `seq` is `batch`. Each takes its row's id, as a record would have. */
  logMatches(batch: number): void {
    for (const { id, record } of this.matches) {
      const event: RowEvent = { record, batch };
      this.store.appendSealed({ type: "event", action: "import" }, STORE_OWNER, event, id);
    }
  }
}
