// A store for a program that anchors it or looks at its anchors, and is not to read it.

import * as z from "zod";
import type { AnchorHost } from "../../anchor/anchoring.js";
import { shortText } from "../../base/fields.js";
import { parse, refuseUnknown } from "../../base/parse.js";
import { expandPath } from "../../base/paths.js";
import { readCredential } from "../../keys/credential.js";
import { checkUpkeepOptions, type Upkeep, type UpkeepOptions, upkeepOfAnchors } from "../custody/upkeep.js";
import { anchoringOperations } from "../l3/operations.js";
import { type Methods, methodsOf } from "../operations/methods.js";
import { jobJournalOf } from "../store/keyless/job-journal.js";
import { jobSourceOf } from "../store/keyless/job-source.js";
import { KeylessStore } from "../store/keyless/keyless-store.js";
import { pinOption } from "../store/pin.js";
import { checkedClock } from "./open.js";

export interface AnchoringOptions {
  /** The database file. */
  path: string;
  /** The file that `l3.credential` wrote. Without it, nothing can be published. */
  credential?: string;
  /** Without a credential: the keyring, if it is not in its usual place. Only its verifier key is read. */
  keyring?: string;
  /** It is honoured, and never moved. */
  pin?: string | false;
  clock?: () => Date | number;
}

const operations = anchoringOperations((host: AnchorHost) => host);

export interface Anchoring {
  readonly verifierKey: string;
  /** The signed checkpoint of the whole log. */
  checkpoint(): Promise<string>;
  /** As `memory.l3`, without `reset` and `credential`. It publishes no ciphertext. */
  readonly l3: Methods<typeof operations>;
  /** Of the night's work, the anchors. The other steps are reported as left. */
  upkeep(options?: UpkeepOptions): Promise<Upkeep>;
  close(): Promise<void>;
}

const files = z.object({ path: shortText, credential: shortText.optional(), keyring: shortText.optional() });

/** Opens a store with no passphrase and no key provider. Nothing sealed can be read through it, and nothing appended. */
export async function openAnchoring(options: AnchoringOptions): Promise<Anchoring> {
  const { path, credential, keyring } = parse(files, options);
  refuseUnknown(options, [...files.keyof().options, "pin", "clock"]);
  const store = KeylessStore.open({
    path: expandPath(path),
    credential: credential === undefined ? undefined : readCredential(expandPath(credential)),
    keyring: keyring === undefined ? undefined : expandPath(keyring),
    pin: pinOption(options.pin),
  });
  const source = jobSourceOf(store, checkedClock(options.clock));
  const host: AnchorHost = { source, journal: jobJournalOf(store), byCredential: true, keysAreProtected: () => false };
  const l3 = methodsOf(operations, () => host);
  return {
    verifierKey: store.verifierKey,
    checkpoint: async () => source.latestCheckpoint(),
    l3,
    upkeep: async (options = {}) => upkeepOfAnchors(l3.anchor, checkUpkeepOptions(options).dryRun),
    close: () => store.close(),
  };
}
