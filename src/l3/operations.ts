// These take paths, wallets and addresses, so no door offers them.

import type { AnchorHost, AnchorResult, TimestampResult } from "../../anchor/anchoring.js";
import type { AnchorAllOptions, AnchorOptions, TimestampOptions } from "../../anchor/options.js";
import type { AnchorAllResult } from "../../anchor/routine/all.js";
import { shortText } from "../../base/fields.js";
import { parse } from "../../base/parse.js";
import { type ForLibrary, libraryOnly } from "../operations/declare.js";
import { type Context, read } from "../records/context.js";
import { journalOf, logSourceOf } from "../store/anchoring.js";
import { custodyOf } from "../store/parts.js";
import { makeCredential } from "./credential.js";

// Most programs never anchor, and need not load the verifier.
const anchoring = () => import("../../anchor/anchoring.js");

const hostOf = (context: Context): AnchorHost => ({
  source: logSourceOf(context.store),
  journal: journalOf(context.store),
  keysAreProtected: () => read(context, ({ store }) => custodyOf(store).isProtected),
});

export interface Anchor {
  (options: AnchorAllOptions): Promise<AnchorAllResult>;
  (options: TimestampOptions): Promise<TimestampResult>;
  (options: AnchorOptions): Promise<AnchorResult>;
}

/** What needs no master key. `hostOf` leads from an open store to its log and journal. */
export const anchoringOperations = <On>(hostOf: (on: On) => AnchorHost) => ({
  /** Publishes what a folder or a network lacks or, with `all`, every remembered destination. After any failure, the same call resumes. */
  anchor: libraryOnly("whole store", async (on: On, options: AnchorOptions | AnchorAllOptions) =>
    (await anchoring()).anchor(hostOf(on), options),
  ) as ForLibrary<On, Anchor>,

  /** Every bundle in the journal, oldest first. It asks no destination. */
  status: libraryOnly("whole store", async (on: On) => (await anchoring()).status(hostOf(on).journal)),

  /** Each remembered destination: how far it has come, its mode, and what it has cost. It asks none. */
  destinations: libraryOnly("whole store", async (on: On) => (await anchoring()).destinations(hostOf(on))),

  /** Looks at each remembered destination, and changes nothing. */
  check: libraryOnly("whole store", async (on: On) => (await anchoring()).check(hostOf(on))),

  /** The checkpoint, cosigned by each witness, which is given as `KEY@URL`. */
  cosign: libraryOnly("whole store", async (on: On, witnesses: string[]) =>
    (await anchoring()).cosignedCheckpoint(hostOf(on), witnesses),
  ),

  /** Writes the log's receipts to a folder as C2SP tiles. */
  tiles: libraryOnly("whole store", async (on: On, folder: string, options: { heartbeat?: boolean } = {}) =>
    (await anchoring()).tiles(hostOf(on), parse(shortText, folder, "folder"), options),
  ),

  /** One receipt as a `.tlog-proof`. It discloses no body and no key. */
  proof: libraryOnly("whole store", async (on: On, id: string) => (await anchoring()).proof(hostOf(on).source, id)),
});

export const l3Operations = {
  ...anchoringOperations(hostOf),

  /** Gives up a folder, or a network, witness or time-stamping authority by its name. The next run there starts it afresh. */
  reset: libraryOnly("whole store", async (context: Context, place: string) =>
    (await anchoring()).reset(hostOf(context), parse(shortText, place)),
  ),

  /** Writes a file with which a job can anchor, and can neither read nor append. It can sign as the store. */
  credential: libraryOnly("whole store", async (context, file: string) =>
    makeCredential(context, parse(shortText, file, "file")),
  ),
};
