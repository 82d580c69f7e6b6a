// The records that have a lookup term, known by their outlines. A long list is kept, and read on from where it ended.

import { hash } from "node:crypto";
import { firstPlace } from "../../../base/columns.js";
import { entryOf } from "../../../base/maps.js";
import type { StoreCache } from "../../store/caches.js";
import type { Outline } from "../../store/catalog/outline.js";
import type { Reader } from "../../store/reader.js";
import type { Reading } from "../context.js";
import { load } from "../load.js";
import { hasEnded, type RecordContent, type StoredRecord } from "../model.js";
import { readable } from "../salvage.js";

/** A shorter list costs less to make than to keep. */
const SHORTEST_KEPT = 16;
const MOST_OUTLINES_KEPT = 100_000;

/** Undefined if it is forgotten, lost or no record. */
export const outlineOf = (store: Reader, seq: number) =>
  store.catalog.outline(seq, () => {
    const [record] = readable(store, [seq]);
    return record && { ...record.body, state: record.state };
  });

/** As `statusAt(record, now) === "active"`. */
export const isActiveAt = ({ status, to, isRetired }: Outline, now: number) =>
  status === "active" || (to > now && to !== Infinity && hasEnded(status) && !isRetired);

export const wasAdmitted = ({ status }: Outline) => status !== "held" && status !== "rejected";

interface List {
  /** By `from`, and then by `seq`. */
  outlines: Outline[];
  /** How many entries it has been read from. */
  size: number;
  /** For each record that has been opened, whether it does have the term. */
  confirmed: Map<number, boolean>;
}

class KeptLists implements StoreCache {
  /** By the `nameOf` their term. */
  readonly lists = new Map<string, List>();
  /** Lists share these, and they are changed in place. */
  readonly outlines = new Map<number, Outline>();
  private size = 0;

  rewound(size: number): void {
    if (size < this.size) this.erased();
  }

  erased(): void {
    this.lists.clear();
    this.outlines.clear();
  }

  catchUp(store: Reader): void {
    const { catalog, size } = store;
    if (size - this.size > 2 * this.outlines.size) this.erased();
    for (let seq = this.size; seq < size && this.outlines.size > 0; seq++) {
      // It may log any record as lost.
      if (catalog.kindOf(seq) === "recovery") this.erased();
      for (const touched of catalog.touchedBy(seq)) {
        const kept = this.outlines.get(touched);
        if (kept) Object.assign(kept, outlineOf(store, touched));
      }
    }
    this.size = size;
  }
}

const keptLists = () => new KeptLists();

/** A term may be long. Its key in the index would not do, since anyone can find another term with the same. */
const nameOf = (term: string) => hash("sha256", Buffer.from(term, "utf16le"), "base64");

const byBeginning = (left: Outline, right: Outline) => left.from - right.from || left.seq - right.seq;

/** How many of some outlines, which are in order, begin no later than a time. */
export const begunBy = (outlines: readonly Outline[], time: number) =>
  firstPlace(outlines.length, (place) => (outlines[place] as Outline).from > time);

function listOf({ store, index }: Reading, term: string, mayEverCount: (outline: Outline) => boolean): List {
  const kept = store.cached(keptLists);
  kept.catchUp(store);
  const known = kept.lists.size > 0 ? kept.lists.get(nameOf(term)) : undefined;
  const seqs = index.lookupFrom(store, term, known?.size ?? 0);
  const isKept = known !== undefined || seqs.length >= SHORTEST_KEPT;
  if (isKept && !known && kept.outlines.size > MOST_OUTLINES_KEPT) kept.erased();
  const added = seqs.flatMap((seq) => kept.outlines.get(seq) ?? outlineOf(store, seq) ?? []).filter(mayEverCount);
  const list = known ?? { outlines: added.sort(byBeginning), size: 0, confirmed: new Map() };
  if (known) for (const outline of added) list.outlines.splice(begunBy(list.outlines, outline.from), 0, outline);
  list.size = store.size;
  if (isKept) for (const outline of added) kept.outlines.set(outline.seq, outline);
  if (isKept && !known) kept.lists.set(nameOf(term), list);
  return list;
}

/** The index may name others too, so each record counts only once `open` or `has` has confirmed it. */
export interface Alike {
  /** In order of their beginning, and of the log among those that begin together. They hold until the next write. */
  outlines: readonly Outline[];
  open(outline: Outline): StoredRecord | undefined;
  has(seq: number): boolean;
}

/** The records to which `termOf` gives the same lookup term as to `content`. `mayEverCount` must go with `termOf`. */
export function alike<Fields>(
  context: Reading,
  termOf: (of: Fields | RecordContent) => string,
  content: Fields,
  mayEverCount = (_: Outline) => true,
): Alike {
  const term = termOf(content);
  const { outlines, confirmed } = listOf(context, term, mayEverCount);
  function open({ seq }: { seq: number }): StoredRecord | undefined {
    const record = load(context.store, seq);
    return record && termOf(record.body) === term ? record : undefined;
  }
  return { outlines, open, has: (seq) => entryOf(confirmed, seq, () => open({ seq }) !== undefined) };
}
