export interface EmbedRequest {
  /** Some models read a query and a stored text differently. */
  purpose: "query" | "document";
  /** Aborted once memseal has stopped waiting. */
  signal: AbortSignal;
}

type Vectors = readonly ArrayLike<number>[];

/** Gives one vector for each text, in order. */
export type EmbedFunction = (texts: string[], request: EmbedRequest) => Vectors | Promise<Vectors>;

export interface Embedder {
  /** Kept with each vector. Vectors of one model are never compared with another's. */
  model: string;
  embed: EmbedFunction;
  /** How long one call may take. The default is 10 seconds. */
  timeoutMs?: number;
}

/** Gives each text's relevance to the query, from 0 to 1, in order. */
export type RerankFunction = (
  query: string,
  texts: string[],
  request: { signal: AbortSignal },
) => ArrayLike<number> | Promise<ArrayLike<number>>;

export interface Reranker {
  rerank: RerankFunction;
  /** How many of the best hits it reads. The default is 20. */
  depth?: number;
  timeoutMs?: number;
}
