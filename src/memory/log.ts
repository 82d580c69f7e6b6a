import * as z from "zod";
import { parse } from "../../base/parse.js";
import { type Repair, repairStore } from "../audit/repair.js";
import { type Verification, verifyOnTwoCores } from "../audit/verify-store.js";
import type { Context } from "../records/context.js";
import { forWholeStore } from "./access.js";

export const verifyInput = z.strictObject({
  since: z.string().max(65_536).optional().describe("An earlier checkpoint, which the log must extend"),
});

export function logMethods(context: Context) {
  const { store } = context;
  return forWholeStore(context, {
    /** The signed checkpoint of the whole log. Kept elsewhere, it lets `verify({ since })` catch a rollback. */
    async checkpoint(): Promise<string> {
      return store.read(() => store.log.checkpoint());
    },

    /** Replays the log, and compares every body, projection and index segment with it. */
    async verify(options: z.input<typeof verifyInput> = {}): Promise<Verification> {
      return verifyOnTwoCores(context, parse(verifyInput, options).since);
    },

    /** Builds the tables and the index again from the log. It changes nothing unless the store then verifies. */
    async repair(): Promise<Repair> {
      return repairStore(context);
    },
  });
}
