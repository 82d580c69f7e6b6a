import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { underStrictMode } from "../guard/strict.js";
import { type Context, LastRecall, type Settings } from "../records/context.js";
import { documentsOf } from "../records/lookups.js";
import { embeddingSource } from "../records/recall/embedding-source.js";
import { Meaning, type ModelOptions } from "../search/meaning/meaning.js";
import { SealedIndex, type SegmentSizes } from "../search/sealed-index.js";
import { type Progress, Store } from "../store/store.js";
import { badInput, MemsealError } from "./errors.js";
import { facadeOver, type Memory } from "./memory.js";
import { refuseUnknown } from "./options.js";

export interface OpenOptions extends Settings, ModelOptions {
  /** The database file. A leading `~` is the home folder. */
  path: string;
  /** Opens a protected keyring, and protects a new one. */
  passphrase?: string;
  /** The keyring file (default: `<path>.key`). */
  keyring?: string;
  /** With `false`, a missing store is an error. */
  create?: boolean;
  /** The time, as a Date or in milliseconds. */
  clock?: () => Date | number;
  /**
   * Writes records while the clock is over five minutes behind the log, with the time of the last entry, where they
   * would fail with `clock_behind`. On by default with a `clock` of your own, whose steps back are meant.
   */
  allowClockBehind?: boolean;
  /** Told how far a verify, a key rotation or a reindex has come. It must not use the memory. */
  onProgress?: (progress: Progress) => void;
}

const OPTIONS = [
  "path",
  "passphrase",
  "keyring",
  "create",
  "clock",
  "allowClockBehind",
  "onProgress",
  "embedder",
  "reranker",
  "classify",
  "extractor",
  "incompatible",
  "rewrite",
  "summarise",
  "gate",
  "holdCoUsed",
  "revertAuthority",
  "echoGuard",
  "keepSecrets",
  "strictProvenance",
  "sourceKeys",
  "strict",
] as const;

const YEAR_10000 = Date.UTC(10_000, 0, 1);

/** Settings files of MCP clients reach us with no shell to expand `~`. */
export const expandPath = (path: string) => resolve(path.replace(/^~(?=$|[\\/])/, () => homedir()));

export function checkedClock(clock: () => Date | number = Date.now): () => number {
  return () => {
    const time = Math.floor(new Date(clock()).getTime());
    if (!(time >= 0 && time < YEAR_10000)) throw badInput("clock: must give a time between 1970 and 9999.");
    return time;
  };
}

/** Tests shrink the segments, so that small stores cross their boundaries. */
export async function openContext(options: OpenOptions, segmentSizes?: Partial<SegmentSizes>): Promise<Context> {
  if (typeof options?.path !== "string" || options.path.trim() === "" || options.path === ":memory:") {
    throw badInput("path: must name the store's file.");
  }
  refuseUnknown(options, OPTIONS);
  const {
    path,
    passphrase,
    keyring,
    create = true,
    clock,
    allowClockBehind = options.clock !== undefined,
    onProgress,
    embedder,
    reranker,
    ...given
  } = options;
  const models = Meaning.models({ embedder, reranker });
  const { settings, ignoredSwitches } = underStrictMode(given);
  const refuseUnprotected = () =>
    new MemsealError(
      "keys_unprotected",
      "Strict mode needs a protected keyring. Run `memseal protect-keys`, and give its passphrase.",
    );
  // Refused before it is made, so that no unprotected keyring is left behind.
  if (settings.strict && create && passphrase === undefined && !existsSync(expandPath(path))) throw refuseUnprotected();
  const store = await Store.open({
    path: expandPath(path),
    keyringPath: expandPath(keyring ?? `${path}.key`),
    passphrase,
    create,
    clock: checkedClock(clock),
    allowClockBehind,
    onProgress,
  });
  if (settings.strict && !store.keyring.lock) {
    store.close();
    throw refuseUnprotected();
  }
  return { ...contextOver(store, models, segmentSizes), settings, ignoredSwitches };
}

/** The owner's context, with no settings. */
export function contextOver(store: Store, models = Meaning.models({}), segmentSizes?: Partial<SegmentSizes>): Context {
  const index = new SealedIndex(store, (from, to) => documentsOf(store, from, to), segmentSizes);
  const meaning = new Meaning(store, index.vectors, embeddingSource(store, index), models);
  return { store, index, meaning, settings: {}, caller: {}, lastRecall: LastRecall.ofOwner(), lastSeen: new Map() };
}

/** Opens the store at `path`, and creates it if there is none. */
export async function openMemory(options: OpenOptions): Promise<Memory> {
  return facadeOver(await openContext(options));
}
