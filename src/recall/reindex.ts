import type { Context } from "../records/context.js";
import type { CatchUp, CatchUpOptions } from "../search/meaning/meaning.js";

export interface ReindexOptions extends CatchUpOptions {}

export interface Reindexed extends CatchUp {
  /** Whether the index differed from the records, and was built again. */
  rebuilt: boolean;
  /** The embedder's model, if there is one. */
  model?: string;
}

/** Mends the index of words if it needs it, and then embeds each record that has no vector of the present model. */
export async function reindex({ store, index, meaning }: Context, options: ReindexOptions): Promise<Reindexed> {
  const rebuilt = store.read((reader) => index.check(reader).length > 0);
  await store.write((writer) => (rebuilt ? index.rebuild(writer) : index.seal(writer)));
  const { model } = meaning;
  return model === undefined
    ? { rebuilt, embedded: 0, remaining: 0 }
    : { rebuilt, model, ...(await meaning.catchUp(options)) };
}
