import { hash } from "node:crypto";
import { stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { FolderTally, listFolder, MARKDOWN_EXTENSION, MAX_FOLDER_DEPTH } from "../../../base/markdown-files.js";
import { fault } from "../fault.js";
import { csvItems, findHeader } from "./csv.js";
import { isJsonLines, jsonItems, jsonLineItems } from "./json.js";
import { fileInput, headOf, heldInput, type Item, pipedInput, type RawInput, unreadable } from "./text.js";

/** The path of a file or a Markdown folder, or a file's content with a name for messages. */
export type ImportSource = string | { name?: string; content: string | Uint8Array | AsyncIterable<Uint8Array> };
export type Syntax = "json" | "jsonl" | "csv" | "markdown";

/** What a file holds, which can be gone through many times. */
export interface ParsedInput {
  name: string;
  syntax: Syntax;
  digest: string;
  items(): AsyncIterable<Item>;
}

const HEAD_CHARS = 2 ** 18;
const JSON_EXTENSION = /\.(json|jsonl|ndjson)$/i;
const JSON_START = /^(\{\s*["}]|\[\s*[{\]])/;

/** Hidden files and symbolic links are left out, so nothing is read from outside the folder. */
function markdownPaths(folder: string): string[] {
  const paths: string[] = [];
  for (const item of listFolder(new FolderTally(folder))) {
    if (item.is === "unreadable") throw unreadable(join(folder, item.path), item.error);
    if (item.is === "too deep") {
      throw fault(join(folder, item.path), undefined, `it is more than ${MAX_FOLDER_DEPTH} folders deep.`, "too_large");
    }
    if (item.is === "file" && MARKDOWN_EXTENSION.test(item.path)) paths.push(item.path);
  }
  return paths.sort();
}

async function parseMarkdown(name: string, files: Map<string, RawInput>): Promise<ParsedInput> {
  const { markdownItems } = await import("./markdown.js");
  const listing = JSON.stringify([...files.values()].map((input) => input.digest));
  async function* items() {
    for (const [path, input] of files) yield* markdownItems(input, path);
  }
  return { name, syntax: "markdown", digest: hash("sha256", listing), items };
}

async function parseFolder(folder: string): Promise<ParsedInput> {
  const files = new Map<string, RawInput>();
  for (const path of markdownPaths(folder)) files.set(path, await fileInput(join(folder, path)));
  if (files.size === 0) throw fault(folder, undefined, "this folder holds no Markdown files.");
  return parseMarkdown(folder, files);
}

/** The content decides, not the name: JSON Lines are often saved as `.json`, and tabs as `.csv`. */
async function parseFile(input: RawInput, syntax?: Syntax): Promise<ParsedInput> {
  const { name, digest } = input;
  if (syntax ? syntax === "markdown" : MARKDOWN_EXTENSION.test(name)) {
    return parseMarkdown(name, new Map([[basename(name), input]]));
  }
  const head = await headOf(input, HEAD_CHARS);
  const start = head.trimStart();
  if (!start) throw fault(name, undefined, head.length < HEAD_CHARS ? "it is empty." : "its first 256 KiB are blank.");
  if (start.startsWith("```")) throw fault(name, 1, "it begins with a code fence. Remove the ``` lines.");

  const isJson = syntax ? syntax !== "csv" : JSON_EXTENSION.test(name) || JSON_START.test(start);
  if (isJson) {
    if (/^(\/[/*]|#)/.test(start)) throw fault(name, 1, "JSON allows no comments. Remove this one.");
    if (isJsonLines(head)) return { name, digest, syntax: "jsonl", items: () => jsonLineItems(input) };
    return { name, digest, syntax: "json", items: () => jsonItems(input) };
  }
  const header = findHeader(head, head.length >= HEAD_CHARS);
  if (!header) {
    const cause =
      'this is not JSON, and no header row has a column named "text". Name one, and save the file as UTF-8.';
    throw fault(name, 1, cause);
  }
  return { name, digest, syntax: "csv", items: () => csvItems(input, head, header) };
}

export async function openInput(source: ImportSource, syntax?: Syntax): Promise<ParsedInput> {
  if (typeof source !== "string") {
    const { name = "the input", content } = source;
    const held = typeof content === "string" || content instanceof Uint8Array;
    return parseFile(held ? heldInput(name, Buffer.from(content)) : await pipedInput(name, content), syntax);
  }
  const found = await stat(source).catch((error) => {
    throw unreadable(source, error);
  });
  if (found.isDirectory()) return parseFolder(source);
  return parseFile(await (found.isFile() ? fileInput(source) : pipedInput(source)), syntax);
}
