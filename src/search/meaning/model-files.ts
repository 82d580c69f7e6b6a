import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { writeDurably } from "../../../base/durable-file.js";
import { badInput, MemsealError } from "../../../base/error.js";
import { privateUrl } from "./endpoint.js";

const HUB_NAME = /^\w[\w.-]*\/\w[\w.-]*$/;

const cacheFolder = () =>
  process.env.MEMSEAL_MODELS || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "memseal", "models");

async function download(model: string, name: string): Promise<Uint8Array | undefined> {
  const hub = privateUrl(process.env.HF_ENDPOINT || "https://huggingface.co", "HF_ENDPOINT");
  const failed = (what: string) =>
    new MemsealError("model_unavailable", `${hub.host} ${what} for ${model}. Give a folder instead.`, "unchecked");
  const response = await fetch(`${hub.href.replace(/\/$/, "")}/${model}/resolve/main/${name}`).catch(() =>
    Promise.reject(failed("could not be reached")),
  );
  if (response.ok) return new Uint8Array(await response.arrayBuffer());
  await response.body?.cancel();
  if (response.status !== 404) throw failed(`answered ${response.status}`);
}

/** The first of `names` that a model has. A model is a folder, or a name on the Hugging Face hub, fetched once. */
export async function modelFile(model: string, names: string[]): Promise<Buffer> {
  const isFolder = existsSync(model);
  if (!isFolder && !HUB_NAME.test(model)) {
    throw badInput(`${model} is neither a folder nor a hub name such as Xenova/all-MiniLM-L6-v2.`, "model_unavailable");
  }
  const folder = isFolder ? model : join(cacheFolder(), model);
  const present = names.map((name) => join(folder, name)).find(existsSync);
  if (present) return readFileSync(present);
  for (const name of isFolder ? [] : names) {
    const bytes = await download(model, name);
    if (!bytes) continue;
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeDurably(path, bytes, { mode: 0o644 });
    return Buffer.from(bytes.buffer);
  }
  throw badInput(`${model} has no ${names.join(" or ")}.`, "model_unavailable");
}
