// Knows a file's row again after its record was forgotten, and keeps none of its words. An imported record's id is a
// keyed digest of its row and scope, so the log's own index leads from the row to the record, or to its tombstone.
import { createHmac } from "node:crypto";
import { newKey } from "../../keys/seal.js";
import { STORE_OWNER } from "../store/bodies.js";
import type { Store } from "../store/store.js";
import { type BatchEvent, importEvent, type RowEvent, type RowOrigin, wentWithUndo } from "./import-journal.js";
import type { RecordContent } from "./model.js";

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
  digest: string;
  /** The row's own, or else the import's. */
  subject: string | undefined;
  /** How many ids of the series are taken. */
  length: number;
  living: Set<string>;
  isForgotten: boolean;
}

export class ImportRows {
  private readonly key: Buffer;
  private readonly file: string;
  private readonly histories = new Map<string, RowHistory>();
  private readonly origins = new Map<number, { file?: string; forSubject?: Set<string> }>();
  /** Rows that turned out to be a record with another id. */
  private readonly matches: { id: string; record: string }[] = [];
  private importEvents: number[] | undefined;

  /** For one batch, inside its transaction. `knownKey` is the store's, unless this is its first import. */
  constructor(
    private readonly store: Store,
    private readonly source: FileRows,
    private readonly knownKey: string | undefined,
  ) {
    this.key = knownKey === undefined ? newKey() : Buffer.from(knownKey, "base64");
    this.file = this.digest("file", source.file);
  }

  private digest(...parts: (string | number | undefined)[]): string {
    return createHmac("sha256", this.key).update(JSON.stringify(parts)).digest("hex").slice(0, 32);
  }

  private subjectTag({ digest, subject }: RowHistory): string {
    return this.digest("subject", digest, subject);
  }

  /** The id for the next record that comes of the row. */
  nextId({ digest, length }: RowHistory): string {
    return this.digest("id", digest, length);
  }

  historyOf(index: number, { scope, subject }: RecordContent): RowHistory {
    const digest = this.digest("row", scope, this.source.rows[index]);
    const history = this.histories.get(digest) ?? this.lookUp(digest, subject);
    this.histories.set(digest, history);
    return history;
  }

  private lookUp(digest: string, subject: string | undefined): RowHistory {
    const { log, projections } = this.store;
    const history = { digest, subject, length: 0, living: new Set<string>(), isForgotten: false };
    for (; ; history.length++) {
      const id = this.nextId(history);
      const seq = log.seqOf(id);
      if (seq === undefined) return history;
      if (projections.isLost(seq)) continue;
      const match = log.entry(seq).type === "event" ? importEvent<RowEvent>(this.store, seq) : undefined;
      const record = match?.record ?? id;
      if (projections.status(log.seqOf(record) ?? -1) !== "forgotten") history.living.add(record);
      else if (!wentWithUndo(this.store, record) && !this.wasAnothers(history, match?.batch ?? seq))
        history.isForgotten = true;
    }
  }

  /** Two people's files, each imported with its own subject, may have a row in common. `seq` lies in the earlier batch. */
  private wasAnothers(history: RowHistory, seq: number): boolean {
    if (this.source.subject === undefined) return false;
    this.importEvents ??= this.store.projections.events("import");
    const batch = this.importEvents.find((event) => event >= seq);
    if (batch === undefined || this.store.projections.isLost(batch)) return false;
    if (!this.origins.has(batch)) {
      const { file, for_subject } = importEvent<BatchEvent>(this.store, batch);
      this.origins.set(batch, { file, forSubject: for_subject && new Set(for_subject) });
    }
    const { file, forSubject } = this.origins.get(batch) ?? {};
    return file !== this.file && forSubject !== undefined && !forSubject.has(this.subjectTag(history));
  }

  /** Notes the record that a row has become, or was found to be. */
  became(history: RowHistory, record: string): void {
    if (history.living.has(record)) return;
    const id = this.nextId(history);
    if (id !== record) this.matches.push({ id, record });
    history.living.add(record);
    history.length++;
  }

  /** What the batch's event must keep. */
  origin(): RowOrigin {
    const row_key = this.knownKey === undefined ? this.key.toString("base64") : undefined;
    if (this.source.subject === undefined) return { row_key };
    return {
      row_key,
      file: this.file,
      for_subject: Array.from(this.histories.values(), (row) => this.subjectTag(row)),
    };
  }

  /** Call after the batch's event, whose `seq` is `batch`. Each takes its row's id, as a record would have. */
  logMatches(batch: number): void {
    for (const { id, record } of this.matches) {
      this.store.appendSealed(
        { type: "event", action: "import" },
        STORE_OWNER,
        { record, batch } satisfies RowEvent,
        id,
      );
    }
  }
}
