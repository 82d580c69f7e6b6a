// The kinds of value that an option takes. Each reads what a caller gave, and refuses anything else.
import { isObject, utf8 } from "./core/encoding.js";
import { asProblem, badUsage, unusable } from "./core/problem.js";
import { sourceKeyIn } from "./documents/attestation.js";
import { type Folder, type InputFile, isBundleName, isOwnBundleName } from "./log/folder.js";
import { isTimestampName } from "./log/timestamps.js";
import { parseSpan } from "./monitor/age.js";
import type { StateKeeper, WithState } from "./monitor/monitor.js";
import type { SaveBundle } from "./solana/evidence.js";
import { tilesAt } from "./solana/http.js";
import { isSuccessionName } from "./succession/files.js";

/** What Node adds. A browser has none, so it takes no path. */
export interface Disk {
  file(path: string): InputFile;
  folder(path: string): Folder;
  /** `folders` are those whose files count as bundles. */
  stateAt(path: string, folders: string[], follows?: boolean): WithState;
  saveInto(path: string): SaveBundle;
}

export interface Reading {
  /** The option as the command spells it, for messages. */
  flag: string;
  disk?: Disk;
  /** Among several values, from 1. */
  position?: number;
}

/** `Given` is what the library takes, and `Read` what the check gets. */
export interface Kind<Given, Read> {
  read(value: Given, reading: Reading): Read;
  /** From one use of the flag. Without it, the flag takes no value. */
  ofFlag?(text: string): Given;
  isRepeatable?: boolean;
}

/** The last is a `Blob` or `File`, spelled out for programs that have no types of the DOM or of Node. */
export type Content = string | Uint8Array | ArrayBuffer | { size: number; arrayBuffer(): Promise<ArrayBuffer> };

/**
 * A `File`, bytes or text, with or without a name; a parsed document or verdict; or, in Node, a path. A string is text if
 * it has a line break or begins with `{` or `<`, and otherwise a path. Give an untrusted string as `content`.
 */
export type FileInput =
  Content | { name?: string; content: Content } | { path: string } | { format: string } | { status: string };

/** The files of a folder of bundles, the URL of tiles or, in Node, the path of a folder of either. */
export type FolderInput = string | ArrayLike<FileInput>;

const wrong = ({ flag }: Reading, expected: string) => badUsage(`${flag} takes ${expected}.`);

export function diskOf({ flag, disk }: Reading): Disk {
  if (disk) return disk;
  throw badUsage(`${flag} was given a path, and a browser has none. Give a File, bytes or the text itself.`);
}

export const text: Kind<string, string> = {
  ofFlag: (value) => value,
  read(value, reading) {
    if (typeof value !== "string") throw wrong(reading, "text");
    if (value === "") throw badUsage(`${reading.flag} is empty.`);
    return value;
  },
};

export const count: Kind<number, number> = {
  ofFlag: (value) => (/^\d+$/.test(value) ? Number(value) : Number.NaN),
  read(value, reading) {
    if (Number.isSafeInteger(value) && value >= 0) return value;
    throw wrong(reading, "a whole number");
  },
};

export const yesOrNo: Kind<boolean, boolean> = {
  read(value, reading) {
    if (typeof value === "boolean") return value;
    throw wrong(reading, "true or false");
  },
};

/** Text that `parse` makes something of. */
export const textAs = <Read>(parse: (value: string, reading: Reading) => Read): Kind<string, Read> => ({
  ...text,
  read: (value, reading) => parse(text.read(value, reading), reading),
});

/** An empty list is refused, since it would be a check of nothing that passes. */
export const oneOrMore = <Given, Read>(kind: Kind<Given, Read>): Kind<Given | readonly Given[], Read[]> => ({
  ofFlag: kind.ofFlag,
  isRepeatable: true,
  read(value, reading) {
    const values = listIn<Given>(value) ?? [value as Given];
    if (values.length === 0) throw badUsage(`${reading.flag} is empty.`);
    return values.map((one, i) => kind.read(one, { ...reading, position: i + 1 }));
  },
});

/** An array, or a browser's `FileList`. */
function listIn<Item>(value: unknown): Item[] | undefined {
  const isList = Array.isArray(value) || Object.prototype.toString.call(value) === "[object FileList]";
  return isList ? Array.from(value as ArrayLike<Item>) : undefined;
}

export const file: Kind<FileInput, InputFile> = { ofFlag: (path) => ({ path }), read: inputFileOf };

/** One of several files. That it cannot be read is its own problem, and must not keep the others from being checked. */
export const fileAmongOthers: Kind<FileInput, InputFile> = {
  ...file,
  read(value, reading) {
    const path = pathIn(value);
    try {
      return inputFileOf(value, reading);
    } catch (error) {
      if (path === undefined || asProblem(error).code !== "bad_path") throw error;
      return { name: path, size: 0, read: () => Promise.reject(error) };
    }
  },
};

/** A source's public key, or a file that holds one. */
export const sourceKey: Kind<FileInput, string | InputFile> = {
  ofFlag: (value) => value,
  read: (value, reading) => (typeof value === "string" && sourceKeyIn(value)) || inputFileOf(value, reading),
};

export const span = textAs((value, { flag }) => parseSpan(flag, value));

export const pathOrKeeper: Kind<string | StateKeeper, string | StateKeeper> = {
  ...text,
  read(value, reading) {
    if (typeof value === "string") return text.read(value, reading);
    const isKeeper = isObject(value) && typeof value.keep === "function";
    if (isKeeper && (value.bytes === undefined || value.bytes instanceof Uint8Array)) return value;
    throw wrong(reading, "a path, or { bytes, keep }");
  },
};

/** It is listed only when called. A listing from before a monitor's state was read could look like a rollback. */
function folderOf(value: FolderInput, reading: Reading): () => Folder {
  if (typeof value === "string" && /^https?:\/\//i.test(value)) return () => ({ tiles: tilesAt(value) });
  if (typeof value === "string") return () => diskOf(reading).folder(text.read(value, reading));
  const items = listIn<FileInput>(value);
  if (!items) throw wrong(reading, "a folder's path, or a list of its files");
  const files = items.filter(isAtTop).map((item, i) => inputFileOf(item, reading, `bundle ${i + 1}.json`));
  const named = (isNamed: (name: string) => boolean) =>
    files.filter(({ name }) => isNamed(name.split(/[/\\]/).at(-1) ?? ""));
  return () => ({
    folder: named(isBundleName),
    successions: named(isSuccessionName),
    timestamps: named(isTimestampName),
    inner: () => innerFolderOf(items),
  });
}

/** One folder, or one for each log of a line of successors. `{ folder }` is never taken for a file. */
export type FoldersInput = FolderInput | { folder: string } | readonly (FolderInput | { folder: string })[];

const isFolderInput = (item: unknown) =>
  typeof item === "string"
    ? !isText(item) && !/\.(json|succession|tsr)$/i.test(item)
    : listIn(item) !== undefined || (isObject(item) && typeof item.folder === "string");

/** A list is one of folders only if each item must be one. Otherwise it is one folder's files. */
export function foldersIn(value: unknown): FolderInput[] {
  if (isObject(value) && typeof value.folder === "string") return [value.folder];
  const areFolders = Array.isArray(value) && value.length > 0 && value.every(isFolderInput);
  return areFolders
    ? value.map((item) => (isObject(item) ? (item.folder ?? item) : item) as FolderInput)
    : [value as FolderInput];
}

export const folders: Kind<FoldersInput, (() => Folder)[]> = {
  ofFlag: (path) => ({ folder: path }),
  isRepeatable: true,
  read: (value, reading) => foldersIn(value).map((one) => folderOf(one, reading)),
};

/** A browser lists the files of subfolders too, and the command does not read those. */
const isAtTop = (item: FileInput) => !(item instanceof File) || (item.webkitRelativePath ?? "").split("/").length <= 2;

function innerFolderOf(items: FileInput[]): string | undefined {
  const bundle = items.find(
    (item): item is File => item instanceof File && !isAtTop(item) && isOwnBundleName(item.name),
  );
  return bundle?.webkitRelativePath.split("/").slice(1, -1).join("/");
}

const isText = (value: string) => /[\r\n]|^\ufeff?[{<]/.test(value);
const hasOnly = (value: object, ...names: string[]) => Object.keys(value).every((name) => names.includes(name));

function pathIn(value: unknown): string | undefined {
  if (typeof value === "string") return isText(value) ? undefined : value;
  return isObject(value) && typeof value.path === "string" && hasOnly(value, "path") ? value.path : undefined;
}

function inputFileOf(value: unknown, reading: Reading, unnamed = `file ${reading.position ?? 1}`): InputFile {
  const path = pathIn(value);
  if (path !== undefined) return diskOf(reading).file(text.read(path, reading));
  const found = inMemory(value, value instanceof File ? value.name : unnamed) ?? ofObject(value, unnamed);
  if (found) return found;
  throw wrong(reading, "a path, a File, bytes or text");
}

function ofObject(value: unknown, unnamed: string): InputFile | undefined {
  if (!isObject(value)) return undefined;
  if ("format" in value || "status" in value) return inMemory(JSON.stringify(value), unnamed);
  const { name = unnamed, content } = value;
  return typeof name === "string" && hasOnly(value, "name", "content") ? inMemory(content, name) : undefined;
}

/** Each reading gives a copy, since the verifier tidies the bytes that it reads, and the caller's must not change. */
function inMemory(content: unknown, name: string): InputFile | undefined {
  if (typeof content === "string") return { name, size: utf8(content).length, read: async () => utf8(content) };
  if (content instanceof ArrayBuffer) return inMemory(new Uint8Array(content), name);
  if (content instanceof Uint8Array) return { name, size: content.length, read: async () => new Uint8Array(content) };
  if (!(content instanceof Blob)) return undefined;
  const unreadable = () => Promise.reject(unusable("bad_path", `Cannot read ${name}. Choose it again.`));
  return { name, size: content.size, read: () => content.arrayBuffer().then((b) => new Uint8Array(b), unreadable) };
}
