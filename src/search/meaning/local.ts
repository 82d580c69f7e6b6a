import { setImmediate as nextTurn } from "node:timers/promises";
import { loadPeer } from "../../../base/optional-peer.js";
import type { Embedder, Reranker } from "./contracts.js";
import { modelFile } from "./model-files.js";

export interface LocalModelOptions {
  /** A name on the Hugging Face hub, or a folder, with an ONNX file, `tokenizer.json` and `tokenizer_config.json`. */
  model: string;
  /** The ONNX file within it, if not one of the usual ones. */
  file?: string;
  /** Longer texts are cut. The default is 256. */
  maxTokens?: number;
}

export interface LocalEmbedderOptions extends LocalModelOptions {
  pooling?: "mean" | "cls";
  /** For models, such as E5, that were trained with them. */
  queryPrefix?: string;
  documentPrefix?: string;
}

const ONNX_FILES = ["onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"];
/** The first call may have to download the model. */
const TIMEOUT_MS = 300_000;

async function loadModel({ model, file, maxTokens = 256 }: LocalModelOptions) {
  const [ort, { Tokenizer }] = await loadPeer(["onnxruntime-web", "@huggingface/tokenizers"], () =>
    Promise.all([import("onnxruntime-web"), import("@huggingface/tokenizers")]),
  );
  const json = async (name: string) => JSON.parse((await modelFile(model, [name])).toString());
  const tokenizer = new Tokenizer(await json("tokenizer.json"), await json("tokenizer_config.json"));
  const session = await ort.InferenceSession.create(await modelFile(model, file ? [file] : ONNX_FILES));
  const clipped = (text: string) => text.slice(0, maxTokens * 8);

  // One text a run: padding a batch costs more than batching saves, and would make a vector depend on its batch.
  return async (text: string, pair: string | undefined, signal: AbortSignal) => {
    await nextTurn(undefined, { signal });
    const encoded = tokenizer.encode(clipped(text), { text_pair: pair && clipped(pair), return_token_type_ids: true });
    const inputs: Record<string, number[]> = {
      input_ids: encoded.ids,
      attention_mask: encoded.attention_mask,
      token_type_ids: encoded.token_type_ids ?? encoded.ids.map(() => 0),
    };
    const feeds = session.inputNames.map((name) => {
      // The last token closes the sequence, so the cut comes before it.
      const values = (inputs[name] ?? []).toSpliced(maxTokens - 1, Math.max(0, encoded.ids.length - maxTokens));
      return [name, new ort.Tensor("int64", BigInt64Array.from(values, BigInt), [1, values.length])];
    });
    const [output] = Object.values(await session.run(Object.fromEntries(feeds)));
    return { values: output?.data as Float32Array, width: output?.dims.at(-1) ?? 0 };
  };
}

/** Loads on first use, and tries again after a failure. */
function lazyModel(options: LocalModelOptions) {
  let loading: ReturnType<typeof loadModel> | undefined;
  return () => {
    loading ??= loadModel(options).catch((error) => {
      loading = undefined;
      throw error;
    });
    return loading;
  };
}

function meanOfTokens(values: Float32Array, width: number): Float32Array {
  const mean = new Float32Array(width);
  values.forEach((value, index) => {
    mean[index % width] = (mean[index % width] as number) + (value * width) / values.length;
  });
  return mean;
}

/** A sentence embedder that runs in this process. No text leaves the machine. */
export function localEmbedder(options: LocalEmbedderOptions): Embedder {
  const model = lazyModel(options);
  const { pooling = "mean", queryPrefix = "", documentPrefix = "", file } = options;
  const variant = [file, pooling === "cls" && pooling, documentPrefix].filter(Boolean);
  return {
    model: [`local:${options.model}`, ...variant].join(" "),
    timeoutMs: TIMEOUT_MS,
    async embed(texts, { purpose, signal }) {
      const run = await model();
      const vectors: Float32Array[] = [];
      for (const text of texts) {
        const { values, width } = await run(
          (purpose === "query" ? queryPrefix : documentPrefix) + text,
          undefined,
          signal,
        );
        vectors.push(pooling === "cls" ? values.slice(0, width) : meanOfTokens(values, width));
      }
      return vectors;
    },
  };
}

/** Logits run from about -11 to 11. Softened by this, their order still shows when all are far from zero. */
const LOGIT_SCALE = 4;

/** A cross-encoder that runs in this process. */
export function localReranker(options: LocalModelOptions & { depth?: number }): Reranker {
  const model = lazyModel(options);
  return {
    depth: options.depth,
    timeoutMs: TIMEOUT_MS,
    async rerank(query, texts, { signal }) {
      const run = await model();
      const scores: number[] = [];
      for (const text of texts) {
        const { values } = await run(query, text, signal);
        scores.push(1 / (1 + Math.exp(-(values[values.length - 1] as number) / LOGIT_SCALE)));
      }
      return scores;
    },
  };
}
