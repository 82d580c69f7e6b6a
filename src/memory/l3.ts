import type { AnchorResult } from "../../anchor/anchoring.js";
import type { AnchorOptions } from "../../anchor/options.js";
import type { AnchorStatus } from "../../anchor/status.js";
import { shortText } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import type { Context } from "../records/context.js";
import { StoreJournal } from "../store/journal.js";
import { logSourceOf } from "../store/log-source.js";
import { forWholeStore } from "./access.js";

export type { AnchorOptions, AnchorResult, AnchorStatus };

// Most programs never anchor, and need not load the verifier.
const anchoring = () => import("../../anchor/anchoring.js");

export function l3Group(context: Context) {
  const { store } = context;
  const [source, journal] = [logSourceOf(store), new StoreJournal(store)];
  return forWholeStore(context, {
    /** Publishes what a folder or a network lacks. After any failure, the same call resumes. */
    async anchor(options: AnchorOptions): Promise<AnchorResult> {
      const keysAreProtected = () => store.read(() => store.keyring.lock !== undefined);
      return (await anchoring()).anchor({ source, journal, keysAreProtected }, options);
    },

    /** Every bundle in the journal, oldest first. It asks no destination. */
    async status(): Promise<AnchorStatus[]> {
      return (await anchoring()).status(journal);
    },

    /** The checkpoint, cosigned by each witness, which is given as `KEY@URL`. */
    async cosign(witnesses: string[]): Promise<string> {
      return (await anchoring()).cosignedCheckpoint({ source, journal }, witnesses);
    },

    /** Writes the log's receipts to a folder as C2SP tiles. */
    async tiles(folder: string): Promise<{ folder: string; size: number; written: number }> {
      return (await anchoring()).tiles({ source, journal }, folder);
    },

    /** Gives up a folder, or a network or witness by its name. The next run there starts it afresh. */
    async reset(place: string): Promise<{ place: string }> {
      return (await anchoring()).reset({ source, journal }, parse(shortText, place));
    },

    /** One receipt as a `.tlog-proof`. It discloses no body and no key. */
    async proof(id: string): Promise<{ index: number; entry: string; proof: string }> {
      return (await anchoring()).proof(source, id);
    },
  });
}
