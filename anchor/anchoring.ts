// All that can be done with a log and its journal. `memory.l3` passes its calls here.

import { parse } from "../base/parse.js";
import { withMemsealErrors } from "./errors.js";
import { outputFolder } from "./folder.js";
import { ForkGuard, type JournalledLog } from "./fork-guard.js";
import type { Journal } from "./journal.js";
import {
  type AnchorAllOptions,
  type AnchorOptions,
  checkOptions,
  isTimestampAlone,
  tilesInput,
  witnessesInput,
} from "./options.js";
import { type AnchorHost, type AnchorResult, cosignBy, publishTiles } from "./publish/one-place.js";
import { anchorAndTimestamp, type TimestampResult, timestampAlone } from "./publish/timestamped.js";
import { type AnchorAllResult, anchorAll } from "./routine/all.js";
import { checkDestinations } from "./routine/check.js";
import { type LogSource, signedLogOf } from "./source.js";
import { type AnchorStatus, statusOf } from "./status.js";
import { tlogProof } from "./tiles.js";
import { parseWitnesses } from "./witness.js";

export { destinations } from "./routine/overview.js";
export type { AnchorHost, AnchorResult, TimestampResult };

export function anchor(host: AnchorHost, options: AnchorOptions | AnchorAllOptions) {
  return withMemsealErrors((): Promise<AnchorResult | AnchorAllResult | TimestampResult> => {
    checkOptions(options);
    if (!options.all)
      return isTimestampAlone(options) ? timestampAlone(host, options) : anchorAndTimestamp(host, options);
    // The settings are read under the lock, since the run may have waited for one that changed them.
    return options.dryRun ? anchorAll(host, options) : host.journal.exclusively(() => anchorAll(host, options));
  });
}

export const cosignedCheckpoint = (host: JournalledLog, given: string[]): Promise<string> =>
  withMemsealErrors(async () => {
    const witnesses = parseWitnesses(parse(witnessesInput, given, "witnesses"));
    return (await cosignBy(host, witnesses)).head.note;
  });

export const tiles = (host: JournalledLog, path: string, options: { heartbeat?: boolean } = {}) =>
  withMemsealErrors(() => publishTiles(host, outputFolder(path), parse(tilesInput, options).heartbeat));

export const reset = (host: JournalledLog, place: string) =>
  withMemsealErrors(() => host.journal.exclusively(() => ForkGuard.over(host, (guard) => guard.reset(place))));

export const proof = (source: LogSource, entryId: string) =>
  withMemsealErrors(() => tlogProof(signedLogOf(source), entryId));

export const status = (journal: Journal): AnchorStatus[] => journal.trips().map(statusOf);

export const check = (host: JournalledLog) => withMemsealErrors(() => checkDestinations(host));
