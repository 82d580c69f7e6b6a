import { MemsealError } from "../../base/error.js";
import type { Context } from "../records/context.js";
import { mend } from "../store/check/mend.js";
import type { Problem } from "../store/check/problems.js";
import { isDamage } from "../store/sqlite/database.js";
import type { Writer } from "../store/writer.js";
import { verifyStore } from "./verify-store.js";

export interface Repair {
  /** What `verify` found before, and finds no longer. */
  mended: Problem[];
}

const ADVICE =
  "Nothing was changed. `memseal export` saves all that is intact, and `memseal recover` restores a backup.";
const beyondRepair = (why: string, cause?: unknown) =>
  new MemsealError("beyond_repair", `The log alone cannot mend this. ${why} ${ADVICE}`, "refused", { cause });

/** Builds all that follows from the log again, and keeps the result only if the whole store then verifies. */
export async function repairStore(context: Context): Promise<Repair> {
  const { problems } = verifyStore(context);
  const [first] = problems;
  if (!first) return { mended: [] };
  const confirm = (store: Writer) => {
    context.index.rebuild(store);
    const [left] = verifyStore({ ...context, store }).problems;
    if (left) throw beyondRepair(left.message);
  };
  try {
    await mend(context.store, confirm, problems);
  } catch (error) {
    if (error instanceof MemsealError && !isDamage(error)) throw error;
    throw beyondRepair(first.message, error);
  }
  return { mended: problems };
}
