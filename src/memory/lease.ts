import { libraryOnly } from "../operations/declare.js";
import { takeLease } from "../store/sqlite/lease.js";

/** Runs `work` with the id of a lease, which ends when `work` settles or this process dies. */
export const withLease = libraryOnly({
  access: "owner",
  method:
    (context) =>
    async <Result>(work: (lease: string) => Promise<Result>): Promise<Result> => {
      const lease = takeLease(context.store.sql);
      try {
        return await work(lease.id);
      } finally {
        lease.end();
      }
    },
});
