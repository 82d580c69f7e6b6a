import { badInput } from "../../../base/error.js";
import { endpointEmbedder } from "./endpoint.js";
import { localEmbedder, localReranker } from "./local.js";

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

/** A string is `local:NAME_OR_FOLDER`, `ollama:MODEL` or `openai:MODEL`. */
export type EmbedderOption = Embedder | EmbedFunction | string;
/** A string is `local:NAME_OR_FOLDER`. */
export type RerankerOption = Reranker | RerankFunction | string;

export function embedderOf(option: EmbedderOption): Embedder {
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

export function rerankerOf(option: RerankerOption): Reranker {
  if (typeof option === "function") return { rerank: option };
  if (typeof option === "string") {
    if (/^local:./.test(option)) return localReranker({ model: option.slice("local:".length) });
  } else if (typeof option?.rerank === "function") {
    return option;
  }
  throw badInput("A reranker is local:NAME, a function, or { rerank }.");
}
