// Reads all the destinations that a backup names, and says which of them could not be read.
import { MemsealError } from "../../base/error.js";
import { isUnreadable, withMemsealErrors } from "../errors.js";
import type { PlaceNote } from "../journal.js";
import { holdsLog, isAt } from "../places.js";
import { type AnchorPlace, type FetchedLog, fetchLog, fetchTiles } from "./fetch-log.js";

export interface ReadBack {
  /** The one that the caller named comes first. */
  anchors: FetchedLog[];
  unread: { note: PlaceNote; why: string }[];
}

/** The log, or why there is none. */
async function tryToRead(verifierKey: string, { kind, place, urls }: PlaceNote): Promise<FetchedLog | string> {
  try {
    if (kind === "tiles") return await withMemsealErrors(() => fetchTiles(verifierKey, place));
    if (kind === "folder") return await fetchLog(verifierKey, { from: place });
    if (!urls) return "its URLs are not kept, since they may hold a secret";
    // The journal is not signed, so only a localnet's URLs are followed, which cannot leave loopback.
    return await fetchLog(verifierKey, { network: kind, ...(kind === "localnet" && urls !== "default" && urls) });
  } catch (error) {
    if (!(error instanceof MemsealError || isUnreadable(error))) throw error;
    return error.message.replace(/\.$/, "");
  }
}

/** A fault in `given` is thrown, as the caller asked for it. If the backup does not name it, it may be a folder that moved. */
export async function readBack(verifierKey: string, named: PlaceNote[], given?: AnchorPlace): Promise<ReadBack> {
  const asked = given && (await fetchLog(verifierKey, given));
  const result: ReadBack = { anchors: asked ? [asked] : [], unread: [] };
  let moved = asked?.at.kind === "folder" && !named.some(isAt(asked.at)) ? asked : undefined;
  // A witness can only be asked to cosign, which the recovered store does before it publishes.
  for (const note of named.filter(holdsLog)) {
    const log = asked && isAt(note)(asked.at) ? asked : await tryToRead(verifierKey, note);
    if (typeof log !== "string") {
      if (log !== asked) result.anchors.push(log);
      if (log.size < note.size) result.unread.push({ note, why: `it shows ${log.size} entries, and had ${note.size}` });
      continue;
    }
    // The folder that was given can stand in for one that is missing, and no more.
    if (note.kind === "folder" && moved && moved.size >= note.size) moved = undefined;
    else result.unread.push({ note, why: log });
  }
  return result;
}
