// The newest head that this machine has seen of a store, kept where a copy of the store's folder does not take it along.
// It may lag, and moves only to a head that extends it.

import { hash } from "node:crypto";
import {
  closeSync,
  constants,
  existsSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import envPaths from "env-paths";
import * as z from "zod";
import { attempt } from "../../base/attempt.js";
import { badInput, MemsealError } from "../../base/error.js";
import { expandPath } from "../../base/paths.js";
import { shellWord } from "../../base/wording.js";
import { LastBackup } from "./backup/last-backup.js";
import type { CatalogReader } from "./catalog/catalog.js";
import { KeyPartNotes } from "./keys/key-part-notes.js";
import { realPath } from "./keys/keyring-place.js";
import { Occupant } from "./occupant.js";

const FORMAT = "memseal-pin/1";
/** It is overwritten in place by one write, which costs a commit far less than a rename does. */
const PADDED_LENGTH = 1024;
const MAX_PIN_BYTES = 65_536;

const pinSchema = z.object({
  format: z.literal(FORMAT),
  store: z.string(),
  path: z.string(),
  checkpoint: z.string(),
  size: z.int(),
  /** The catalog's fingerprint of the last entry, and its time. */
  last: z.string(),
  at: z.number(),
  erased: z.int(),
  /** A digest of what lies outside the log, which format 1 cannot authenticate. */
  outside: z.string().optional(),
  /** The journal's, which moves while the log stands still. */
  revision: z.int().optional(),
  /** Whether an anchoring credential was made, so that a signature alone proves nothing. */
  hasCredential: z.boolean().optional(),
});
export type Pinned = z.output<typeof pinSchema>;
export type SeenHead = Pick<Pinned, "checkpoint" | "outside" | "revision">;

/** A read can overlap another process's write, and halves of two pins can be valid JSON. */
const sumOf = (pin: object) => hash("sha256", JSON.stringify(pin));
const encodePin = (pin: Pinned) => `${JSON.stringify({ ...pin, sum: sumOf(pin) }).padEnd(PADDED_LENGTH)}\n`;

/** Undefined for one that is torn, which counts as none. */
function parsePin(text: string): Pinned | undefined {
  return attempt(() => {
    const { sum, ...pin } = JSON.parse(text);
    return sum === sumOf(pin) ? pinSchema.parse(pin) : undefined;
  });
}

/** Whether it is this store's pin, or what a crash left of that. */
function mayOverwrite(text: string, store: string): boolean {
  const [written, start] = [text.replaceAll("\0", "").trimEnd(), `{"format":"${FORMAT}","store":"${store}"`];
  return written.startsWith(start) || start.startsWith(written);
}

const textOf = (file: string) => attempt(() => readFileSync(file, "utf8")) ?? "";

function requirePinOf(store: string, named: string): void {
  const file = attempt(() => statSync(named));
  if (!file) return;
  const text = file.isFile() && file.size <= MAX_PIN_BYTES ? attempt(() => readFileSync(named, "utf8")) : undefined;
  if (text !== undefined && mayOverwrite(text, store)) return;
  throw badInput((option) => `${named} is not this store's pin. Name another file with ${option("pin")}.`, "bad_path");
}

/** XDG_STATE_HOME counts on every system, so that one variable moves the folder. */
function folderOf(store: string): string {
  const { XDG_STATE_HOME: chosen } = process.env;
  const { data, log } = envPaths("memseal", { suffix: "" });
  // `log` is the XDG state folder. macOS and Windows have none, and their logs get cleared away.
  const usual = ["darwin", "win32"].includes(process.platform) ? data : log;
  return join(chosen ? join(chosen, "memseal") : usual, "pins", store);
}

const fileFor = (store: string, path: string) => join(folderOf(store), hash("sha256", path).slice(0, 32));

const occupantOf = (store: string, path: string) => new Occupant(fileFor("paths", path), store);

/** For a store that its owner has just made at a path, or said to be the one there. */
export const claimPath = (store: string, path: string) => occupantOf(store, resolve(path)).claim();

/** Every pin that this machine keeps of a store, at whatever path, and the one in the file `named`. */
export function pinsOf(store: string, named?: string): Pinned[] {
  if (named) requirePinOf(store, named);
  const files = (attempt(() => readdirSync(folderOf(store))) ?? []).map((name) => join(folderOf(store), name));
  return [...files, ...(named ? [named] : [])].flatMap((file) => parsePin(textOf(file)) ?? []);
}

/** A store that is said to have moved is held to what was seen of it before. Both paths are real ones. */
export function carryPin(store: string, from: string, to: string): void {
  attempt(() => renameSync(fileFor(store, from), fileFor(store, to)));
}

export const extendsPin = (catalog: CatalogReader, { size, last }: Pinned) => catalog.fingerprint(size - 1) === last;

/** A log, as it is held against a pin. */
interface PinnedLog {
  size: number;
  erased: number;
  extends(pin: Pinned): boolean;
}

export const byCatalog = (catalog: CatalogReader): PinnedLog => ({
  size: catalog.size,
  erased: catalog.erased,
  extends: (pin) => extendsPin(catalog, pin),
});

/** A journal that is damaged has no revision, and answers nothing. */
const isBehind = (log: PinnedLog, pin: Pinned, revision = Infinity) =>
  !log.extends(pin) || (log.size === pin.size && revision < (pin.revision ?? 0));

export const whatWasSeen = ({ size, erased, at }: Pinned) =>
  `${size} entries and ${erased} tombstones, the last entry of ${new Date(at).toISOString()}`;

export function pinOption(pin: unknown): string | false | undefined {
  if (pin === undefined || pin === false) return pin;
  if (typeof pin === "string" && pin.trim() !== "") return expandPath(pin);
  throw badInput("pin: must name the pin's file, or be false.");
}

export class Pin {
  readonly files: string[];
  readonly keyPartNotes: KeyPartNotes;
  readonly lastBackup: LastBackup;
  /** Whether the last try to move it failed. */
  isStuck = false;
  private readonly realPath: string;
  private readonly occupant: Occupant | undefined;
  /** What each file held when it was last read or written. */
  private texts: string[] = [];
  /** Most often a file still holds what was last written, which need not be parsed again. */
  private written: { text: string; pin: Pinned } | undefined;

  /** With `named` false it keeps nothing. A store has a pin for the path that it is opened by too, lest a link be bent. */
  constructor(
    private readonly store: string,
    private readonly path: string,
    private readonly named: string | false | undefined,
    /** Whether the database leads to its keyring. One that is named, or lies beside it, opens no other store. */
    private readonly choosesKeyring = false,
  ) {
    if (named) requirePinOf(store, named);
    this.realPath = realPath(path);
    const usual = [...new Set([this.realPath, path])].map((place) => fileFor(store, place));
    this.files = named === false ? [] : named ? [named] : usual;
    this.keyPartNotes = new KeyPartNotes(named === false ? undefined : usual[0]);
    this.lastBackup = new LastBackup(this.files[0]);
    this.occupant = named === undefined ? occupantOf(store, resolve(path)) : undefined;
  }

  /** Reads it again. True if another process has moved it, perhaps past the open transaction's snapshot. */
  reload(): boolean {
    const before = this.texts;
    this.texts = this.files.map(textOf);
    return this.texts.some((text, place) => text !== before[place]);
  }

  /** The newest revision of the journal that was seen. */
  get revision(): number {
    return Math.max(0, ...this.texts.map((text) => parsePin(text)?.revision ?? 0));
  }

  /** Why the store is refused, if it does not extend what was seen. `outside` is given if nothing else vouches for it. */
  rollback(log: PinnedLog, outside?: string, revision?: number): MemsealError | undefined {
    // Without the path, the command would accept the default store.
    const command = `memseal pin accept --db ${shellWord(this.path)}${this.named ? ` --pin ${shellWord(this.named)}` : ""}`;
    if (this.choosesKeyring && this.occupant?.isAnother) {
      const state = `${this.path} is another store than the one that this machine last saw there.`;
      return new MemsealError("rolled_back", `${state} Put that back or, to go on with this one, run \`${command}\`.`);
    }
    const hasOtherOutside = (pin: Pinned) =>
      outside !== undefined && (pin.hasCredential || (pin.outside ?? outside) !== outside);
    const pins = this.texts.flatMap((text) => parsePin(text) ?? []);
    const ahead = pins.find((pin) => isBehind(log, pin, revision) || hasOtherOutside(pin));
    if (!ahead) return undefined;
    const state = `${this.path} is an older copy, or one that went another way: it has ${log.size} entries and ${log.erased} tombstones.`;
    const newer = log.extends(ahead) ? "another journal of anchors" : whatWasSeen(ahead);
    const seen = `This machine has seen it with ${newer}.`;
    const loss =
      "What was written, corrected, held or anchored since would be lost, and what was erased would come back.";
    const cure = `Put the newer copy back or, to go on from this one, run \`${command}\`.`;
    return new MemsealError("rolled_back", `${state} ${seen} ${loss} ${cure}`);
  }

  /** Call with a committed head. Only `isAccepted` moves it back. With nowhere to write, the store works on. */
  moveTo(catalog: CatalogReader, head: SeenHead, isAccepted = false): void {
    const { store, realPath: path } = this;
    const { size, erased } = catalog;
    const { checkpoint } = head;
    const [last, at] = [catalog.fingerprint(size - 1), catalog.timeOf(size - 1)];
    this.isStuck = false;
    this.occupant?.claim();
    for (const [place, file] of this.files.entries()) {
      // Another process may have pinned a later commit since it was last read.
      const found = textOf(file);
      const pinned = found === this.written?.text ? this.written.pin : parsePin(found);
      const isOurs = !this.named || mayOverwrite(found, store);
      // A journal that nothing vouches for must not make the pin forget the one that it saw.
      const { outside, revision } = head.revision === undefined && pinned && !isAccepted ? pinned : head;
      const isThere = pinned?.last === last && pinned.outside === outside && pinned.revision === revision;
      const isAhead = pinned !== undefined && isBehind(byCatalog(catalog), pinned, head.revision);
      if (isOurs && (isThere || (isAhead && !isAccepted))) continue;
      const seen = { size, last, at, erased, checkpoint, outside, revision };
      const hasCredential = catalog.lastEvent("credential") !== undefined || undefined;
      const pin: Pinned = { format: FORMAT, store, path, ...seen, hasCredential };
      const text = encodePin(pin);
      this.written = { text, pin };
      if (isOurs && overwrite(file, text, found)) this.texts[place] = text;
      else this.isStuck = true;
    }
  }

  /** Returns the files that it removed. One that cannot be removed holds nothing up. */
  remove(): string[] {
    this.occupant?.remove();
    this.lastBackup.remove();
    const present = this.files.filter((file) => existsSync(file));
    for (const file of present) attempt(() => rmSync(file));
    attempt(() => rmdirSync(folderOf(this.store)));
    return present.filter((file) => !existsSync(file));
  }
}

/** False if it cannot be written. */
function overwrite(file: string, text: string, found: string): boolean {
  try {
    if (found === "") mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const descriptor = openSync(file, constants.O_WRONLY | constants.O_CREAT, 0o600);
    try {
      const written = writeSync(descriptor, text);
      if (Buffer.byteLength(found) > written) ftruncateSync(descriptor, written);
      return written === Buffer.byteLength(text);
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return false;
  }
}
