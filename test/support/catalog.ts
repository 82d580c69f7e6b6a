// Ways to make a store's catalog differ from its log.

import { partsOf } from "../../src/store/parts.js";
import { withDatabase } from "./memory.js";

/** The head's seal holds the newest rows, and the digest of the blocks that hold the others. */
export const SPOIL_HEAD_SEAL = "UPDATE head SET seal = randomblob(length(seal))";

/** Copies the catalog as it is stored now. Returns the way to put that copy back, under a log that has gone on. */
export function copyOfCatalog(path) {
  const { seal, blocks } = withDatabase(path, (database) => ({
    seal: database.prepare("SELECT seal FROM head").pluck().get(),
    blocks: database.prepare("SELECT * FROM segments JOIN slots USING (slot) WHERE kind = 'catalog'").all(),
  }));
  return () =>
    withDatabase(path, (database) => {
      database.prepare("UPDATE head SET seal = ?").run(seal);
      database.exec("DELETE FROM segments WHERE kind = 'catalog'");
      for (const block of blocks) {
        database.prepare("INSERT INTO segments VALUES (@id, @kind, @first, @last, @owner, @slot, @data)").run(block);
        database.prepare("UPDATE slots SET wrapped = @wrapped WHERE slot = @slot").run(block);
      }
    });
}

/** Seals a wrong row with the store's own keys, as a fault in memseal itself would. Only a replay of the log can tell. */
export function sealWrongRow({ store }, seq, change) {
  return store.write((writer) => {
    const parts = partsOf(writer);
    const { catalog } = parts;
    const rows = Array.from({ length: catalog.size }, (_, place) => catalog.row(place));
    rows[seq] = { ...rows[seq], ...change(rows[seq]) };
    catalog.truncate(0);
    for (const row of rows) catalog.add(row);
    parts.stored.discard();
    parts.sealHead();
  });
}
