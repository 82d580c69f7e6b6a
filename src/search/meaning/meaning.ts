import pTimeout from "p-timeout";
import { badInput, MemsealError } from "../../../base/error.js";
import type { Reader } from "../../store/reader.js";
import type { Store } from "../../store/store.js";
import type { Embedder, EmbedFunction, EmbedRequest, Reranker, RerankFunction } from "./contracts.js";
import { endpointEmbedder } from "./endpoint.js";
import { localEmbedder, localReranker } from "./local.js";
import { quantise, unitVector } from "./vector-block.js";
import type { Space, VectorIndex } from "./vector-index.js";

/** A string is `local:NAME_OR_FOLDER`, `ollama:MODEL` or `openai:MODEL`. */
export type EmbedderOption = Embedder | EmbedFunction | string;
/** A string is `local:NAME_OR_FOLDER`. */
export type RerankerOption = Reranker | RerankFunction | string;

function embedderOf(option: EmbedderOption): Embedder {
  if (typeof option === "function") return { model: "function", embed: option };
  if (typeof option === "string") {
    const [, kind, model = ""] = /^(local|ollama|openai):(.+)$/.exec(option) ?? [];
    if (kind === "local") return localEmbedder({ model });
    if (kind === "ollama" || kind === "openai") {
      const { MEMSEAL_EMBEDDER_URL: url, MEMSEAL_EMBEDDER_KEY: apiKey } = process.env;
      return endpointEmbedder({ api: kind, model, url: url || undefined, apiKey: apiKey || undefined });
    }
  } else if (typeof option?.embed === "function" && typeof option.model === "string") {
    return option;
  }
  throw badInput("An embedder is local:NAME, ollama:MODEL, openai:MODEL, a function, or { model, embed }.");
}

function rerankerOf(option: RerankerOption): Reranker {
  if (typeof option === "function") return { rerank: option };
  if (typeof option === "string") {
    if (/^local:./.test(option)) return localReranker({ model: option.slice("local:".length) });
  } else if (typeof option?.rerank === "function") {
    return option;
  }
  throw badInput("A reranker is local:NAME, a function, or { rerank }.");
}

export interface ModelOptions {
  /** Adds search by meaning. It sees each record's text, after redaction, and each query. */
  embedder?: EmbedderOption | undefined;
  /** Reorders the best hits. */
  reranker?: RerankerOption | undefined;
}

export interface QueryVector {
  model: string;
  unit: Float32Array;
}

export interface CatchUpOptions {
  /** The most records to embed. */
  limit?: number | undefined;
  onProgress?: ((progress: { done: number; total: number }) => void) | undefined;
  signal?: AbortSignal | undefined;
}

export interface CatchUp {
  embedded: number;
  /** Records that still have no vector of this model. */
  remaining: number;
}

/** The records to embed. */
export interface EmbeddingSource {
  seqsFrom(store: Reader, seq: number): number[];
  textOf(store: Reader, seq: number): string | undefined;
}

const DEFAULT_TIMEOUT_MS = 10_000;
const DEFAULT_RERANK_DEPTH = 20;
const BATCH = 32;
const MAX_DIMENSION = 16_384;
/** Models read only the start of a text, and services refuse a long one. */
const MAX_CHARACTERS = 8000;

const clipped = (text: string) => text.slice(0, MAX_CHARACTERS).toWellFormed();
const failed = (what: string, cause?: unknown) =>
  new MemsealError("model_failed", `The ${what}`, "unchecked", { cause });

/** Stops waiting in time, whether or not the model heeds its signal. */
async function ask<Answer>(
  name: string,
  { timeoutMs = DEFAULT_TIMEOUT_MS }: Embedder | Reranker,
  work: (signal: AbortSignal) => Answer | Promise<Answer>,
): Promise<Answer> {
  const abort = new AbortController();
  function giveUp(): never {
    abort.abort(failed(`${name} did not answer within ${timeoutMs / 1000} s.`));
    throw abort.signal.reason;
  }
  try {
    return await pTimeout(Promise.resolve(work(abort.signal)), { milliseconds: timeoutMs, fallback: giveUp });
  } catch (error) {
    if (error instanceof MemsealError) throw error;
    throw failed(`${name} failed: ${String(error instanceof Error ? error.message : error).split("\n")[0]}`, error);
  }
}

async function embed(embedder: Embedder, texts: string[], purpose: EmbedRequest["purpose"]): Promise<Float32Array[]> {
  const vectors = await ask("embedder", embedder, (signal) => embedder.embed(texts.map(clipped), { purpose, signal }));
  const dimension = vectors?.[0]?.length ?? 0;
  const isVector = (vector: ArrayLike<number>) =>
    vector?.length === dimension && Array.from(vector).every(Number.isFinite);
  const isSized =
    Array.isArray(vectors) && vectors.length === texts.length && dimension > 0 && dimension <= MAX_DIMENSION;
  if (!isSized || !vectors.every(isVector))
    throw failed("embedder must give each text a list of numbers, all of one length.");
  return vectors.map(unitVector);
}

/**
 * The optional models. A record is embedded after its write has committed, in the background, so no model can lose or
 * delay a write. What is missed stays findable by its words, until `catchUp`.
 */
export class Meaning {
  /** The first entry that the background has not looked at. */
  private next: number | undefined;
  private hasNewWrites = false;
  private isEmbedding = false;
  /** The log's size after the last write. */
  private written = 0;
  /** Each waits until the background has passed the first `size` entries. */
  private waiters: { size: number; release(): void }[] = [];

  /** Throws for a model that is badly named, before any store is made. */
  static models({ embedder, reranker }: ModelOptions) {
    return {
      embedder: embedder === undefined ? undefined : embedderOf(embedder),
      reranker: reranker === undefined ? undefined : rerankerOf(reranker),
    };
  }

  constructor(
    private readonly store: Store,
    private readonly vectors: VectorIndex,
    private readonly source: EmbeddingSource,
    private readonly models: ReturnType<typeof Meaning.models>,
  ) {}

  get model(): string | undefined {
    return this.models.embedder?.model;
  }

  get rerankDepth(): number {
    return this.models.reranker ? (this.models.reranker.depth ?? DEFAULT_RERANK_DEPTH) : 0;
  }

  /** After each write, which took the log from `first` entries to `size`. */
  noticeWrite(first: number, size: number): void {
    this.next ??= first;
    this.hasNewWrites = true;
    this.written = size;
    if (this.models.embedder && !this.isEmbedding) void this.embedNew(this.models.embedder);
  }

  /** Resolves once the background has embedded what was written before this call, or has failed to. */
  async settled(): Promise<void> {
    if (this.isEmbedding) await new Promise<void>((release) => this.waiters.push({ size: this.written, release }));
  }

  private passed(size: number): void {
    for (const waiter of this.waiters) if (waiter.size <= size) waiter.release();
    this.waiters = this.waiters.filter((waiter) => waiter.size > size);
  }

  private async embedNew(embedder: Embedder): Promise<void> {
    this.isEmbedding = true;
    try {
      // Writes that come together are embedded together.
      await new Promise(setImmediate);
      while (this.hasNewWrites) {
        this.hasNewWrites = false;
        const from = this.next ?? 0;
        const { seqs, size } = await this.store.readLater((reader) => {
          this.next = reader.size;
          // A write that was taken back never reaches its size.
          for (const waiter of this.waiters) waiter.size = Math.min(waiter.size, reader.size);
          return { seqs: this.source.seqsFrom(reader, from), size: reader.size };
        });
        for (let start = 0; start < seqs.length; start += BATCH) {
          this.passed(seqs[start] as number);
          await this.embedBatch(embedder, seqs.slice(start, start + BATCH));
        }
        this.passed(size);
      }
    } catch {
      // Nobody is told of this. Each later search counts the records that were missed, and says so.
    } finally {
      this.isEmbedding = false;
      this.passed(Infinity);
    }
  }

  private async embedBatch(embedder: Embedder, seqs: number[]): Promise<number> {
    const textsIn = (reader: Reader) => seqs.map((seq) => ({ seq, text: this.source.textOf(reader, seq) ?? "" }));
    const records = (await this.store.readLater(textsIn)).filter(({ text }) => text);
    if (records.length === 0) return 0;
    const texts = records.map(({ text }) => text);
    const units = await embed(embedder, texts, "document");
    const items = units.map((unit, place) => ({ seq: records[place]?.seq ?? 0, vector: quantise(unit) }));
    const space = { model: embedder.model, dimension: units[0]?.length ?? 0 };
    return this.store.write((writer) => this.vectors.add(writer, space, items));
  }

  /** Embeds the records that have no vector of the present model, newest first. Once none is left, other models' vectors go. */
  async catchUp({ limit = Infinity, onProgress, signal }: CatchUpOptions = {}): Promise<CatchUp> {
    const { store } = this;
    const { embedder } = this.models;
    if (!embedder) throw badInput("This memory was opened without an embedder.");
    await this.settled();
    // Only the model can say what its dimension is today.
    const [probe] = await embed(embedder, ["memory"], "document");
    const space: Space = { model: embedder.model, dimension: probe?.length ?? 0 };
    const missing = await store.readLater((reader) => {
      const covered = this.vectors.covered(reader, space);
      return this.source.seqsFrom(reader, 0).filter((seq) => !covered.has(seq));
    });
    const total = Math.min(limit, missing.length);
    let [done, embedded] = [0, 0];
    while (done < total && !signal?.aborted) {
      const batch = missing.splice(-Math.min(BATCH, total - done));
      embedded += await this.embedBatch(embedder, batch);
      done += batch.length;
      onProgress?.({ done, total });
    }
    if (missing.length === 0) await store.write((writer) => this.vectors.dropOutside(writer, space));
    return { embedded, remaining: missing.length };
  }

  /** Also waits for the background, so that a search sees what this process wrote before it. */
  async embedQuery(query: () => string, warnings: string[]): Promise<QueryVector | undefined> {
    const { embedder } = this.models;
    if (!embedder) return undefined;
    const embedding = embed(embedder, [query()], "query").catch((error: Error) => {
      warnings.push(`Searched by words alone. ${error.message}`);
      return [];
    });
    const [[unit]] = await Promise.all([embedding, this.settled()]);
    return unit && { model: embedder.model, unit };
  }

  /** Scores from 0 to 1, or none if the reranker fails. Scores on another scale are stretched to fit. */
  async rerank(query: string, texts: string[], warnings: string[]): Promise<number[]> {
    const { reranker } = this.models;
    if (!reranker) return [];
    try {
      const answer = await ask("reranker", reranker, (signal) =>
        reranker.rerank(clipped(query), texts.map(clipped), { signal }),
      );
      const scores = Array.from(answer ?? []);
      if (scores.length !== texts.length || !scores.every(Number.isFinite))
        throw failed("reranker must give each text a number.");
      const [low, high] = [Math.min(0, ...scores), Math.max(1, ...scores)];
      return scores.map((score) => (score - low) / (high - low));
    } catch (error) {
      warnings.push(`Hits were not reranked. ${(error as Error).message}`);
      return [];
    }
  }
}
