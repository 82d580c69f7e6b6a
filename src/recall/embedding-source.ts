import { lookup } from "../records/lookups.js";
import { intact } from "../records/salvage.js";
import type { EmbeddingSource } from "../search/meaning/meaning.js";
import type { SealedIndex } from "../search/sealed-index.js";

/** Ordinary records have vectors. Those in collections, such as episodes and aliases, are found by words alone. */
export const embeddingSource = (index: SealedIndex): EmbeddingSource => ({
  seqsFrom(store, from) {
    const collected = new Set(index.lookup(store, lookup.anyCollection));
    return Array.from(store.projections.records(from), ({ seq }) => seq).filter((seq) => !collected.has(seq));
  },
  textOf: (store, seq) => intact(store, seq)?.body.text,
});
