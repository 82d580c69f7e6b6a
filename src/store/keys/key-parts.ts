// Which key parts may still exist. Each is known by the `seq` of the `backup` event that began it, and counts until a
// later backup has been seen to write over it, or the owner declares it gone.

import { badInput } from "../../../base/error.js";
import type { Body } from "../bodies.js";
import type { Reader } from "../reader.js";
import type { Writer } from "../writer.js";
import type { Unlogged } from "./key-part-notes.js";

/** The body of a `backup` event. One that says nothing, or does not open, began a key part and replaced none. */
export interface BackupEvent extends Body {
  /** The newest key part that had been written whole by then. */
  finished?: number;
  /** The key part that lay in the file that this backup is to write. */
  over?: number;
  /** Instead of beginning a backup, it declares these gone. */
  gone?: number[];
  /** The id of a key part that was written before this event could be. */
  late?: string;
}

const eventAt = (store: Reader, seq: number): Partial<BackupEvent> => store.bodies.open<BackupEvent>(seq)?.body ?? {};

export const beganBackup = (store: Reader, seq: number) => eventAt(store, seq).gone === undefined;

/** The key part that reflects the log up to `seq`. One that was ahead of the recovered data is known by its recovery. */
export function keyPartAsOf({ catalog }: Reader, seq: number): number | undefined {
  const events = [...catalog.events("backup"), ...catalog.events("recovery")];
  return events.sort((a, b) => a - b).findLast((event) => event <= seq);
}

/** A backup holds the whole log, so the log can say only with the next one that it finished. Until then a mark does. */
function lastFinished(store: Reader): number | undefined {
  const marked = store.outside.keyPartMark;
  return marked === undefined ? undefined : keyPartAsOf(store, marked);
}

/** For each file, the key parts that it may hold, oldest first. There are several after a backup that did not finish. */
class Files {
  private readonly fileOf = new Map<number, Set<number>>();
  private readonly whole = new Set<number>();

  begin(part: number, file = new Set<number>()): Set<number> {
    this.fileOf.set(part, file.add(part));
    return file;
  }

  /** It was written whole, so what lay in its file before it is gone. */
  finish(part: number | undefined): void {
    if (part === undefined) return;
    this.whole.add(part);
    const file = this.fileOf.get(part) ?? this.begin(part);
    for (const earlier of file) if (earlier < part) file.delete(earlier);
  }

  /** The file in which a key part was found. It counts again, if it was thought gone. */
  holding(part: number): Set<number> {
    this.finish(part);
    const file = this.fileOf.get(part);
    return file?.has(part) ? file : this.begin(part);
  }

  destroy(part: number): void {
    this.fileOf.get(part)?.clear();
  }

  /** The newest that was written whole, and any later one that may have been. */
  newest(): number[] {
    const parts = [...new Set([...this.fileOf.values()].flatMap((file) => [...file]))].sort((a, b) => a - b);
    return parts.slice(
      Math.max(
        parts.findLastIndex((part) => this.whole.has(part)),
        0,
      ),
    );
  }

  oldestOfEach(): number[] {
    const files = [...new Set(this.fileOf.values())].filter(({ size }) => size > 0);
    return files.map((file) => Math.min(...file)).sort((a, b) => a - b);
  }
}

function filesOf(store: Reader): Files {
  const files = new Files();
  for (const seq of store.catalog.events("backup")) {
    const { finished, over, gone } = eventAt(store, seq);
    files.finish(finished);
    if (gone) for (const part of gone) files.destroy(part);
    else files.begin(seq, over === undefined ? undefined : files.holding(over));
  }
  files.finish(lastFinished(store));
  return files;
}

/** Oldest first. */
export const trackedKeyParts = (store: Reader) => filesOf(store).oldestOfEach();

/** Those of which a recovery would need one. */
export const newestKeyParts = (store: Reader) => filesOf(store).newest();

/** Spares each erasure the reading of every backup's event. */
export function anyKeyPart(store: Reader): boolean {
  const last = store.catalog.lastEvent("backup");
  return (last !== undefined && beganBackup(store, last)) || trackedKeyParts(store).length > 0;
}

export const logBackup = (store: Writer, over: number | undefined) =>
  store.appendEvent("backup", { finished: lastFinished(store), over });

/** The event that has since logged such a key part, if any has. */
export const loggedLate = (store: Reader, { id }: Unlogged) =>
  store.despiteDamage(() => store.catalog.events("backup").findLast((seq) => eventAt(store, seq).late === id));

/** Call before any erasure, so that the key part counts as holding what that takes. */
export function logLate(store: Writer, part: Unlogged): void {
  if (loggedLate(store, part) !== undefined) return;
  // The store may have been put back since.
  const over = part.over === undefined ? undefined : keyPartAsOf(store, part.over);
  const isKnown = over === part.over;
  store.appendEvent("backup", { finished: lastFinished(store), over: isKnown ? over : undefined, late: part.id });
}

export function logGone(store: Writer, gone: number[]): void {
  const tracked = new Set(trackedKeyParts(store));
  const unknown = gone.find((part) => !tracked.has(part));
  if (unknown !== undefined) {
    const known = tracked.size > 0 ? `The tracked ones are ${[...tracked].join(", ")}` : "None is tracked";
    throw badInput(`There is no key part ${unknown}. ${known}.`, "key_part_not_found");
  }
  store.appendEvent("backup", { finished: lastFinished(store), gone });
}
