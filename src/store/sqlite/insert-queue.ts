export type Parameter = string | number | Uint8Array | null;

/** A call into SQLite costs more than the row that it inserts. Past this many rows to a call there is little to gain. */
const ROWS_AT_ONCE = 32;
const ROW = /\(\?(?:, \?)*\)/;

interface Waiting {
  many: string;
  width: number;
  parameters: Parameter[];
}

/** Rows that wait to be inserted together. */
export class InsertQueue {
  private readonly waiting = new Map<string, Waiting>();
  private isEmpty = true;
  /** Kept until `drop`, so that no caller can catch it and go on to commit without the rows. */
  private failure: unknown;

  constructor(private readonly run: (source: string, parameters: Parameter[]) => void) {}

  add(source: string, row: Parameter[]): void {
    let rows = this.waiting.get(source);
    if (!rows) {
      const many = source.replace(ROW, (one) => Array(ROWS_AT_ONCE).fill(one).join());
      rows = { many, width: row.length, parameters: [] };
      this.waiting.set(source, rows);
    }
    this.isEmpty = false;
    if (rows.parameters.push(...row) === ROWS_AT_ONCE * rows.width) this.insert(rows.many, rows.parameters.splice(0));
  }

  flush(): void {
    if (this.isEmpty) return;
    if (this.failure) throw this.failure;
    for (const [source, { width, parameters }] of this.waiting) {
      while (parameters.length > 0) this.insert(source, parameters.splice(0, width));
    }
    this.isEmpty = true;
  }

  drop(): void {
    for (const { parameters } of this.waiting.values()) parameters.length = 0;
    this.isEmpty = true;
    this.failure = undefined;
  }

  private insert(source: string, parameters: Parameter[]): void {
    if (this.failure) throw this.failure;
    try {
      this.run(source, parameters);
    } catch (error) {
      this.failure = error;
      throw error;
    }
  }
}
