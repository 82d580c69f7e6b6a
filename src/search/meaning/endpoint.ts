import { badInput, MemsealError } from "../../../base/error.js";
import { withoutEndSlashes } from "../../../base/paths.js";
import { parseJson } from "../../../verify/core/encoding.js";
import { isLoopback } from "../../../verify/solana/networks.js";
import type { Embedder } from "./contracts.js";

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
/** Over twice a batch of the widest vectors that are taken. */
const MAX_REPLY_BYTES = 32 * 2 ** 20;

/** Texts and keys travel to this URL in the clear unless it is HTTPS or never leaves the machine. */
export function privateUrl(text: string, what: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "https:" && !(url?.protocol === "http:" && isLoopback(text))) {
    throw badInput(`${what} must start with https://, or with http:// on loopback.`, "insecure_endpoint");
  }
  if (url.username || url.password) throw badInput(`${what} may hold no user name or password.`);
  return url;
}

/** A way to post JSON to one route of a model service. `role` names the service in errors and in its variables. */
export function jsonEndpoint(
  { api, model, url: given, apiKey }: EndpointOptions,
  route: string,
  role: "embedder" | "model",
) {
  const base = given ?? (api === "ollama" ? OLLAMA_URL : undefined);
  if (!base) throw badInput(`An OpenAI-compatible ${role} needs its base URL. Set MEMSEAL_${role.toUpperCase()}_URL.`);
  if (apiKey !== undefined && !/^[!-~]+$/.test(apiKey)) throw badInput(`The ${role}'s key holds a space or control.`);
  const url = privateUrl(base, `The ${role}'s URL`);
  url.pathname = withoutEndSlashes(url.pathname) + route;
  const failed = (what: string) => new MemsealError(`${role}_failed`, `${url.host} ${what}.`, "unchecked");

  return async (body: object, signal: AbortSignal | undefined): Promise<unknown> => {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
      body: JSON.stringify(body),
      // A redirect could carry the texts to a place that was never checked.
      redirect: "manual",
      signal,
    }).catch(() => Promise.reject(failed("could not be reached")));
    if (response.status !== 200) {
      await response.body?.cancel();
      throw failed(`answered ${response.status} for the model ${model}`);
    }
    const chunks: Uint8Array[] = [];
    let length = 0;
    for await (const chunk of response.body ?? []) {
      length += chunk.length;
      if (length > MAX_REPLY_BYTES) throw failed("sent more than 32 MiB");
      chunks.push(chunk);
    }
    return parseJson(Buffer.concat(chunks)) ?? null;
  };
}

/** An embedder behind Ollama's API or an OpenAI-compatible one. The service sees every text and query. */
export function endpointEmbedder(options: EndpointOptions): Embedder {
  const { api, model, timeoutMs = 30_000 } = options;
  const post = jsonEndpoint(options, api === "ollama" ? "/api/embed" : "/embeddings", "embedder");
  return {
    model: `${api}:${model}`,
    timeoutMs,
    async embed(input, { signal }) {
      const reply = (await post({ model, input }, signal)) as Reply | null;
      const vectors = reply?.embeddings ?? reply?.data?.sort((a, b) => a.index - b.index).map((one) => one.embedding);
      if (!vectors) throw new MemsealError("model_failed", "The embedder sent no embeddings.", "unchecked");
      return vectors;
    },
  };
}
