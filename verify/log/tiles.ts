// A log that is published as static files, by c2sp.org/tlog-tiles: docs/formats.md, "Tiles".
import { readEntries } from "../core/bundle.js";
import { LIMITS } from "../core/limits.js";
import { openCheckpoint, type VerifierKey } from "../core/note.js";
import { asProblem, failed, unchecked } from "../core/problem.js";
import type { BundleSource, Evidence, KeptBundle, Tiles } from "./evidence.js";
import type { CheckLines, Gathered } from "./gather.js";
import type { Replayer } from "./replay.js";

export const TILE_WIDTH = 256;
/** It is replaced in place, so the writer does not count it among the anchors of a folder that has both. */
export const HEARTBEAT_FILE = "heartbeat.json";

/** Reads a file under the tiles' folder or URL. Undefined if it is not there. */
export type ReadTile = (path: string, maxBytes: number) => Promise<Uint8Array | undefined>;

/** Tile 1000 is `x001/000`, and a tile that is not full adds its width. */
export function tilePath(level: number | "entries", index: number, width: number): string {
  const digits = String(index).padStart(3 * Math.ceil(String(index).length / 3), "0");
  const name = digits.replace(/\d{3}(?=\d)/g, "x$&/");
  return `tile/${level}/${name}${width < TILE_WIDTH ? `.p/${width}` : ""}`;
}

const NOT_PROVEN = [
  "When any of this was signed, or that others are shown the same tiles. They can be put back to an older state unseen: use --state, or keep a checkpoint for --since.",
  "Anything about the tiles of hashes: every hash was computed from the entries.",
];

const textOf = (bytes: Uint8Array) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);

export async function fromTiles(key: VerifierKey, read: ReadTile): Promise<Evidence> {
  // The heartbeat is written last and read first, so it is never ahead of the checkpoint.
  const heartbeat = await read(HEARTBEAT_FILE, LIMITS.proofBytes);
  const note = await read("checkpoint", LIMITS.noteBytes);
  const checkpoint = note && openCheckpoint(textOf(note), key);
  if (!checkpoint?.size) throw unchecked("no_anchor", "The tiles have no checkpoint, so there is nothing to check.");

  const entriesOf = async (index: number) => {
    const width = Math.min(TILE_WIDTH, checkpoint.size - index * TILE_WIDTH);
    const [path, fullPath] = [tilePath("entries", index, width), tilePath("entries", index, TILE_WIDTH)];
    let bytes = await read(path, LIMITS.tileBytes);
    // A partial tile may be removed once the full one is there.
    const isReplaced = !bytes && path !== fullPath;
    if (isReplaced) bytes = await read(fullPath, LIMITS.tileBytes);
    if (!bytes) throw unchecked("tile_missing", "It is missing.");
    return splitTile(bytes, isReplaced ? TILE_WIDTH : width).slice(0, width);
  };
  return {
    place: "tiles",
    sources: heartbeat ? [sourceOf(heartbeat)] : [],
    tiles: { checkpoint, entriesOf },
    nodes: 0,
    ignored: { failed: 0, strangers: 0, unrelated: 0 },
    problems: [],
    notProven: NOT_PROVEN,
  };
}

const sourceOf = (heartbeat: Uint8Array): BundleSource => ({
  async load(accept) {
    try {
      accept(heartbeat);
    } catch (error) {
      throw asProblem(error).at(HEARTBEAT_FILE);
    }
  },
});

/** Each entry follows its length in two bytes. */
function splitTile(bytes: Uint8Array, width: number): string[] {
  const texts = [];
  let at = 0;
  while (texts.length < width && at + 2 <= bytes.length) {
    const end = at + 2 + 256 * (bytes[at] ?? 0) + (bytes[at + 1] ?? 0);
    texts.push(textOf(bytes.subarray(at + 2, end)));
    at = end;
  }
  if (texts.length === width && at === bytes.length) return texts;
  throw failed("tile_malformed", `It is not ${width} entries, each after its length.`);
}

/** Replays the tiles that hold an entry which `replay` lacks. They count as one bundle, of the day of its last entry. */
export async function gatherTiles(
  { checkpoint, entriesOf }: Tiles,
  replay: Replayer,
  checkLines?: CheckLines,
): Promise<Gathered> {
  checkLines?.(checkpoint);
  const { size } = checkpoint;
  const bundle: KeptBundle = {
    checkpoint,
    previousSize: 0,
    consistency: [],
    first: 0,
    entries: size,
    root: "",
    createdAt: "",
  };
  while (replay.tree.size < size) {
    const index = Math.floor(replay.tree.size / TILE_WIDTH);
    const first = index * TILE_WIDTH;
    try {
      // Like a bundle that fills in behind an anchor, a tile may stop short of the checkpoint.
      const entries = readEntries(await entriesOf(index), { ...bundle, first, previousSize: size });
      replay.add({ first, entries, bodies: [], checkpoint });
    } catch (error) {
      return { source: {}, bundle, problem: asProblem(error).at(`Entry tile ${index}`) };
    }
  }
  return { source: {}, bundle: { ...bundle, createdAt: replay.rules.dayOf(size - 1) } };
}
