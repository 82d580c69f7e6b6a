import { libraryOnly } from "../operations/declare.js";

/** Runs `work` with the id of a lease, which ends when `work` settles or this process dies. */
export const withLease = libraryOnly({
  access: "owner",
  method:
    ({ store }) =>
    <Result>(work: (lease: string) => Promise<Result>) =>
      store.leases.during(work),
});
