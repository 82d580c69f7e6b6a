import { type Context, LastRecall } from "../records/context.js";
import { documentsOf, lookup } from "../records/lookups.js";
import { intact } from "../records/salvage.js";
import { type EmbeddingSource, Meaning } from "../search/meaning/meaning.js";
import { SealedIndex } from "../search/sealed-index.js";
import type { SegmentSizes } from "../search/segment-chain.js";
import type { Store } from "../store/store.js";

/** Ordinary records have vectors. Those in collections, such as episodes and aliases, are found by words alone. */
const embeddingSource = (index: SealedIndex): EmbeddingSource => ({
  seqsFrom(store, from) {
    const collected = new Set(index.lookup(store, lookup.anyCollection));
    return Array.from(store.catalog.records(from), ({ seq }) => seq).filter((seq) => !collected.has(seq));
  },
  textOf: (store, seq) => intact(store, seq)?.body.text,
});

/** The owner's context, with no settings. */
export function contextOver(store: Store, models = Meaning.models({}), segmentSizes?: Partial<SegmentSizes>): Context {
  const index = new SealedIndex(documentsOf, segmentSizes);
  const meaning = new Meaning(store, index.vectors, embeddingSource(index), models);
  return { store, index, meaning, settings: {}, caller: {}, lastRecall: LastRecall.ofOwner(), lastSeen: new Map() };
}
