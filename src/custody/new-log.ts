// Builds an open store again, as a recovery under new keys does: the same records, in a new log that cites the old one.
import { writeDurably } from "../../base/durable-file.js";
import type { Keyring } from "../../keys/keyring.js";
import { verifyStore } from "../audit/verify-store.js";
import { contextOver } from "../memory/context.js";
import { commit } from "../records/context.js";
import { dataPartLines } from "../store/backup/data-part.js";
import { keyFates } from "../store/backup/key-part.js";
import { contentsOf } from "../store/backup/lines.js";
import type { Sources } from "../store/backup/plan.js";
import { publicationsOf } from "../store/backup/publications.js";
import { rebuildJournal } from "../store/backup/rebuild-journal.js";
import { restore } from "../store/backup/restore.js";
import type { Stage } from "../store/backup/staging.js";
import { custodyOf, type StoreOptions } from "../store/parts.js";
import { storeDamaged } from "../store/sqlite/database.js";
import type { Store } from "../store/store.js";
import type { Writer } from "../store/writer.js";
import { settleRecovery } from "./recovered.js";

/** The old store's data goes through the file `dataPart`. Its keys are in no file but the two databases. */
function sourcesIn(old: Store, dataPart: string): Sources {
  const head = old.read((reader) => {
    writeDurably(dataPart, contentsOf(dataPartLines(reader)));
    return { size: reader.size, root: reader.log.root(reader.size) };
  });
  async function* fates() {
    yield* keyFates(old);
  }
  const { keyring, checkpoints, files } = custodyOf(old);
  const keys = { path: files.path, keyring, checkpoints, fates, publications: old.read(publicationsOf), ...head };
  return { keys, data: { path: dataPart, ...head }, anchors: [], unread: [] };
}

/** Nothing may write to `old` meanwhile. `first` runs in the new log's first write. Returns the keyring that it ended under. */
export async function buildNewLog(
  old: Store,
  stage: Stage,
  options: StoreOptions,
  first: (store: Writer) => void,
): Promise<Keyring> {
  const sources = sourcesIn(old, `${stage.files.path}.data`);
  const { store, gaps } = await restore(stage, sources, options);
  try {
    const context = contextOver(store);
    await commit(
      context,
      (writing) => {
        first(writing.store);
        settleRecovery(writing.store, gaps, true);
        rebuildJournal(writing.store, sources, [], sources.keys.size);
        context.index.rebuild(writing.store);
      },
      false,
      "tables",
    );
    const [problem] = verifyStore(context).problems;
    if (problem) throw storeDamaged(`The store was left as it is. ${problem.message}`);
    return custodyOf(store).keyring;
  } finally {
    await store.close();
  }
}
