import { badInput } from "../../../base/error.js";
import type { Embedder, EmbedFunction, Reranker, RerankFunction } from "./contracts.js";
import { endpointEmbedder } from "./endpoint.js";
import { localEmbedder, localReranker } from "./local.js";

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
