import { badInput, MemsealError } from "../../../keys/error.js";
import { isLoopback } from "../../../verify/networks.js";
import type { Embedder } from "./models.js";

export interface EndpointOptions {
  api: "ollama" | "openai";
  model: string;
  /** The base, such as `https://api.openai.com/v1`. Only Ollama has a default, on this machine. */
  url?: string | undefined;
  apiKey?: string | undefined;
  timeoutMs?: number;
}

interface Reply {
  embeddings?: number[][];
  data?: { index: number; embedding: number[] }[];
}

const OLLAMA_URL = "http://127.0.0.1:11434";

/** Texts and keys travel to this URL in the clear unless it is HTTPS or never leaves the machine. */
export function privateUrl(text: string, what: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "https:" && !(url?.protocol === "http:" && isLoopback(text))) {
    throw badInput(`${what} must start with https://, or with http:// on loopback.`, "insecure_endpoint");
  }
  if (url.username || url.password) throw badInput(`${what} may hold no user name or password.`);
  return url;
}

/** An embedder behind Ollama's API or an OpenAI-compatible one. The service sees every text and query. */
export function endpointEmbedder({ api, model, url: given, apiKey, timeoutMs = 30_000 }: EndpointOptions): Embedder {
  const base = given ?? (api === "ollama" ? OLLAMA_URL : undefined);
  if (!base) throw badInput("An OpenAI-compatible embedder needs its base URL. Set MEMSEAL_EMBEDDER_URL.");
  if (apiKey !== undefined && !/^[!-~]+$/.test(apiKey)) throw badInput("The embedder's key holds a space or control.");
  const url = privateUrl(base, "An embedder's URL");
  url.pathname = url.pathname.replace(/\/*$/, api === "ollama" ? "/api/embed" : "/embeddings");
  const failed = (what: string) => new MemsealError("embedder_failed", `${url.host} ${what}.`, "unchecked");

  return {
    model: `${api}:${model}`,
    timeoutMs,
    async embed(input, { signal }) {
      const response = await fetch(url, {
        method: "POST",
        headers: { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
        body: JSON.stringify({ model, input }),
        // A redirect could carry the texts to a place that was never checked.
        redirect: "manual",
        signal,
      }).catch(() => Promise.reject(failed("could not be reached")));
      if (response.status !== 200) {
        await response.body?.cancel();
        throw failed(`answered ${response.status} for the model ${model}`);
      }
      const reply: Reply | null = await response.json().catch(() => null);
      const vectors = reply?.embeddings ?? reply?.data?.sort((a, b) => a.index - b.index).map((one) => one.embedding);
      if (!vectors) throw failed("sent no embeddings");
      return vectors;
    },
  };
}
