import { embeddingSource } from "../recall/embedding-source.js";
import { type Context, LastRecall } from "../records/context.js";
import { documentsOf } from "../records/lookups.js";
import { Meaning } from "../search/meaning/meaning.js";
import { SealedIndex } from "../search/sealed-index.js";
import type { SegmentSizes } from "../search/segment-chain.js";
import type { Store } from "../store/store.js";

/** The owner's context, with no settings. */
export function contextOver(store: Store, models = Meaning.models({}), segmentSizes?: Partial<SegmentSizes>): Context {
  const index = new SealedIndex(documentsOf, segmentSizes);
  const meaning = new Meaning(store, index.vectors, embeddingSource(index), models);
  return { store, index, meaning, settings: {}, caller: {}, lastRecall: LastRecall.ofOwner(), lastSeen: new Map() };
}
