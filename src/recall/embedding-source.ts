import { lookup } from "../records/lookups.js";
import { tryLoad } from "../records/read.js";
import type { EmbeddingSource } from "../search/meaning/meaning.js";
import type { SealedIndex } from "../search/sealed-index.js";
import type { Store } from "../store/store.js";

/** Ordinary records have vectors. Those in collections, such as episodes and aliases, are found by words alone. */
export const embeddingSource = (store: Store, index: SealedIndex): EmbeddingSource => ({
  seqsFrom(from) {
    const collected = new Set(index.lookup(lookup.anyCollection));
    return Array.from(store.projections.records(from), ({ seq }) => seq).filter((seq) => !collected.has(seq));
  },
  textOf: (seq) => tryLoad(store, seq)?.body.text,
});
