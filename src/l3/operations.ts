// These take paths, wallets and addresses, so no door offers them.

import type { AnchorOptions } from "../../anchor/options.js";
import { shortText } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { libraryOnly } from "../operations/declare.js";
import { type Context, read } from "../records/context.js";
import { journalOf, logSourceOf } from "../store/anchoring.js";
import { custodyOf } from "../store/parts.js";

// Most programs never anchor, and need not load the verifier.
const anchoring = () => import("../../anchor/anchoring.js");

const logOf = ({ store }: Context) => ({ source: logSourceOf(store), journal: journalOf(store) });

export const l3Operations = {
  /** Publishes what a folder or a network lacks. After any failure, the same call resumes. */
  anchor: libraryOnly("whole store", async (context, options: AnchorOptions) => {
    const keysAreProtected = () => read(context, ({ store }) => custodyOf(store).isProtected);
    return (await anchoring()).anchor({ ...logOf(context), keysAreProtected }, options);
  }),

  /** Every bundle in the journal, oldest first. It asks no destination. */
  status: libraryOnly("whole store", async (context) => (await anchoring()).status(logOf(context).journal)),

  /** The checkpoint, cosigned by each witness, which is given as `KEY@URL`. */
  cosign: libraryOnly("whole store", async (context, witnesses: string[]) =>
    (await anchoring()).cosignedCheckpoint(logOf(context), witnesses),
  ),

  /** Writes the log's receipts to a folder as C2SP tiles. */
  tiles: libraryOnly("whole store", async (context, folder: string) =>
    (await anchoring()).tiles(logOf(context), parse(shortText, folder, "folder")),
  ),

  /** Gives up a folder, or a network or witness by its name. The next run there starts it afresh. */
  reset: libraryOnly("whole store", async (context, place: string) =>
    (await anchoring()).reset(logOf(context), parse(shortText, place)),
  ),

  /** One receipt as a `.tlog-proof`. It discloses no body and no key. */
  proof: libraryOnly("whole store", async (context, id: string) =>
    (await anchoring()).proof(logOf(context).source, id),
  ),
};
