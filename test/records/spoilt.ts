import { partsOf } from "../../src/store/parts.js";
import { tempMemory, withDatabase } from "../support/memory.js";

/** Flips one bit of a body: a record's own, or else the newest. Returns the store opened afresh. */
export async function spoilt({ path, context }, id = undefined, options = {}) {
  const seq = id === undefined ? partsOf(context.store).catalog.size - 1 : partsOf(context.store).catalog.seqOf(id);
  withDatabase(path, (database) => {
    const data = database.prepare("SELECT data FROM bodies WHERE seq = ?").pluck().get(seq);
    data[20] ^= 1;
    database.prepare("UPDATE bodies SET data = ? WHERE seq = ?").run(data, seq);
  });
  return (await tempMemory({ path, ...options })).memory;
}
