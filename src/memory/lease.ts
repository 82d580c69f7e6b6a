import type { Context } from "../records/context.js";
import { takeLease } from "../store/sqlite/lease.js";
import { forOwner } from "./access.js";

export const leaseMethods = (context: Context) =>
  forOwner(context, {
    /** Runs `work` with the id of a lease, which ends when `work` settles or this process dies. */
    async withLease<Result>(work: (lease: string) => Promise<Result>): Promise<Result> {
      const lease = takeLease(context.store.sql);
      try {
        return await work(lease.id);
      } finally {
        lease.end();
      }
    },
  });
