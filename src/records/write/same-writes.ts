// The records that a write would only repeat.

import type { Outline } from "../../store/catalog/outline.js";
import type { Reading } from "../context.js";
import { loadAll } from "../load.js";
import { lookup } from "../lookups.js";
import type { RecordContent, StoredRecord } from "../model.js";
import { alike } from "../versions/outlines.js";

/**
 * The records that the same write would make: equal in all that tells one record from another. They come in log order,
 * and only those that `mayCount` are opened.
 */
export function* sameWrites(
  context: Reading,
  content: RecordContent,
  parentIds: string[],
  mayCount: (outline: Outline) => boolean,
  open = loadAll,
): Generator<StoredRecord> {
  const { store } = context;
  const { outlines } = alike(context, lookup.duplicates, content);
  if (outlines.length === 0) return;
  const parents = parentIds
    .map((id) => store.catalog.seqOf(id) ?? -1)
    .sort((a, b) => a - b)
    .join();
  const isSame = ({ body }: StoredRecord) =>
    lookup.duplicates(body) === lookup.duplicates(content) &&
    body.private === content.private &&
    (!content.private || body.agent === content.agent);
  for (const { seq } of outlines.filter((outline) => mayCount(outline) && outline.parents === parents)) {
    yield* open(store, [seq]).filter(isSame);
  }
}
