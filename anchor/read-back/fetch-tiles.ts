// Reads a log back from a folder of tiles, for recovery.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEntry } from "../../verify/core/entry.js";
import { parseVerifierKey } from "../../verify/core/note.js";
import { couldNotCheck } from "../errors.js";
import { hex, leafHash, treeRoot } from "../hash.js";
import { headOfTiles, TILE_WIDTH, tilePath } from "../tiles.js";
import type { FetchedBatch, FetchedLog } from "./fetch-log.js";

function entriesIn(tile: Buffer): string[] {
  const entries: string[] = [];
  for (let start = 2; start <= tile.length; ) {
    const end = start + tile.readUInt16BE(start - 2);
    entries.push(tile.toString("utf8", start, end));
    start = end + 2;
  }
  return entries;
}

export function fetchTiles(verifierKey: string, folder: string): FetchedLog {
  const head = headOfTiles(folder, parseVerifierKey(verifierKey));
  if (!head) throw couldNotCheck("no_anchor", "The folder holds no checkpoint.");
  const { size, note } = head;
  const starts = Array.from({ length: Math.ceil(size / TILE_WIDTH) }, (_, index) => index * TILE_WIDTH);
  const read = (start: number) =>
    entriesIn(readFileSync(join(folder, tilePath("entries", start / TILE_WIDTH, Math.min(TILE_WIDTH, size - start)))));

  // Each tile's root is a node of the tree.
  const root = hex(treeRoot(starts.map((start) => treeRoot(read(start).map(leafHash)))));
  if (root !== hex(head.root)) throw couldNotCheck("bundle_changed", "The tiles do not add up to their checkpoint.");

  async function* batches(): AsyncGenerator<FetchedBatch> {
    for (const start of starts) {
      const entries = read(start).map((text, offset) => ({ seq: start + offset, text, entry: parseEntry(text) }));
      yield { entries, bodies: [] };
    }
  }
  return { at: { kind: "tiles", place: folder, size }, checkpoint: note, size, root, entries: size, batches };
}
