// Which log a recovery can give back, from the sizes of its sources. Nothing here writes.
import type { FetchedLog } from "../../../anchor/fetch-log.js";
import { MemsealError } from "../../../keys/error.js";
import type { TreeHead } from "../../ledger/checkpoint.js";
import type { DataPart } from "./data-part.js";
import type { KeyPart } from "./key-part.js";

export interface Sources {
  keys: KeyPart;
  data?: DataPart;
  anchors?: FetchedLog;
}

/** How many entries the sources hold between them. */
export const reachOf = ({ data, anchors }: Sources) => Math.max(data?.size ?? 0, anchors?.entries ?? 0);

/** The checkpoint that a new log cites. */
export function citedHead({ keys, data, anchors }: Sources): TreeHead {
  const { size, root } = (anchors && anchors.size > (data?.size ?? 0) ? anchors : data) ?? keys;
  return { size, root };
}

/** To go on from behind a checkpoint that the same keys have signed would be to fork. */
export function checkCanGoOn(sources: Sources): void {
  const reach = reachOf(sources);
  const ahead = Object.entries({ "key part": sources.keys.size, "newest anchor": sources.anchors?.size ?? 0 });
  const [what, size] = ahead.find(([, signed]) => signed > reach) ?? [];
  if (what === undefined) return;
  throw new MemsealError(
    "needs_as_new",
    `The ${what} signs ${size} entries and only ${reach} can be recovered, so the same log cannot go on. Give newer data, or add --as-new to begin a new log that cites this one.`,
  );
}
