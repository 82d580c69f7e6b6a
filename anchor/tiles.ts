// The log as static files, by c2sp.org/tlog-tiles, and one receipt by c2sp.org/tlog-proof.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { makeFolder, writeDurably } from "../base/durable-file.js";
import { badInput, MemsealError } from "../base/error.js";
import { readStart } from "../base/small-file.js";
import { LIMITS } from "../verify/core/limits.js";
import { verifyInclusion } from "../verify/core/merkle.js";
import { type Checkpoint, openCheckpoint, type VerifierKey } from "../verify/core/note.js";
import { asProblem } from "../verify/core/problem.js";
import { isOtherJson } from "../verify/log/folder.js";
import { HEARTBEAT_FILE, TILE_WIDTH, tilePath } from "../verify/log/tiles.js";
import { buildBundle } from "./bundle.js";
import { storeDamaged, wouldFork } from "./errors.js";
import { base64, hex, leafHash, treeRoot } from "./hash.js";
import { entryAt, type SignedLog } from "./source.js";

function withLength(entry: string): Buffer {
  const length = Buffer.alloc(2);
  length.writeUInt16BE(Buffer.byteLength(entry));
  return Buffer.concat([length, Buffer.from(entry)]);
}

/** The checkpoint of a folder of tiles. Undefined if it has none. */
export function headOfTiles(folder: string, key: VerifierKey): Checkpoint | undefined {
  const path = join(folder, "checkpoint");
  if (!existsSync(path)) return undefined;
  try {
    return openCheckpoint(readStart(path, LIMITS.noteBytes + 1).toString(), key);
  } catch (error) {
    throw new MemsealError("foreign_file", `${path} is not a checkpoint of this store (${asProblem(error).code}).`);
  }
}

/** Each tile of the log at `head`, by its path. */
function* tilesOf({ source, head }: SignedLog): Generator<[name: string, bytes: Buffer]> {
  let hashes: Uint8Array[] = [];
  for (let from = 0; from < head.size; from += TILE_WIDTH) {
    const entries = source.entries(from, Math.min(from + TILE_WIDTH, head.size));
    const leaves = entries.map(leafHash);
    // A tile's root is a node of the tree, so the proof of any of its leaves ends with the tile's own proof.
    const treeOfTiles = { size: Math.ceil(head.size / TILE_WIDTH), root: head.root };
    const proof = source.inclusionProof(from, head.size).slice(Math.ceil(Math.log2(leaves.length)));
    if (!verifyInclusion(treeRoot(leaves), from / TILE_WIDTH, treeOfTiles, proof)) {
      throw storeDamaged("the store's entries do not match its signed checkpoint");
    }
    yield [tilePath("entries", from / TILE_WIDTH, entries.length), Buffer.concat(entries.map(withLength))];
    yield [tilePath(0, from / TILE_WIDTH, leaves.length), Buffer.concat(leaves)];
    if (leaves.length === TILE_WIDTH) hashes.push(treeRoot(leaves));
  }
  for (let level = 1; hashes.length > 0; level++) {
    const above: Uint8Array[] = [];
    for (let from = 0; from < hashes.length; from += TILE_WIDTH) {
      const tile = hashes.slice(from, from + TILE_WIDTH);
      yield [tilePath(level, from / TILE_WIDTH, tile.length), Buffer.concat(tile)];
      if (tile.length === TILE_WIDTH) above.push(treeRoot(tile));
    }
    hashes = above;
  }
}

export function faultyTiles(log: SignedLog, folder: string): { missing: number; changed: number } {
  const faults = { missing: 0, changed: 0 };
  for (const [name, bytes] of tilesOf(log)) {
    const file = join(folder, name);
    if (!existsSync(file)) faults.missing++;
    else if (!readStart(file, bytes.length + 1).equals(bytes)) faults.changed++;
  }
  return faults;
}

/** One that is there is kept in step with the checkpoint. A file of that name which is no bundle is somebody else's. */
function wantsHeartbeat(folder: string, isAsked: boolean): boolean {
  const file = join(folder, HEARTBEAT_FILE);
  if (!existsSync(file)) return isAsked;
  if (!isOtherJson(readStart(file, LIMITS.noteBytes))) return true;
  if (isAsked) throw new MemsealError("foreign_file", `${file} is not a heartbeat of this store. Move it away.`);
  return false;
}

/** Writes the tiles that the folder lacks, and then the checkpoint, so that a reader never meets a missing tile. */
export function exportTiles(
  log: SignedLog,
  folder: string,
  heartbeat = false,
): { folder: string; size: number; written: number } {
  const { source, key, head } = log;
  const older = headOfTiles(folder, key);
  if (older && (older.size > head.size || hex(source.rootAt(older.size)) !== hex(older.root))) {
    throw wouldFork(folder, older.size);
  }

  let written = 0;
  function write(name: string, bytes: Buffer): void {
    const file = join(folder, name);
    if (existsSync(file) && readFileSync(file).equals(bytes)) return;
    makeFolder(dirname(file), 0o777);
    writeDurably(file, bytes, { mode: 0o644 });
    written++;
  }

  const beats = wantsHeartbeat(folder, heartbeat);
  for (const [name, bytes] of tilesOf(log)) write(name, bytes);
  write("checkpoint", Buffer.from(head.note));
  if (beats) {
    const empty = { previousSize: 0, size: head.size, first: 0, entries: [], bodies: [] };
    write(HEARTBEAT_FILE, buildBundle(log, empty, "checkpoint").bytes);
  }
  return { folder, size: head.size, written };
}

/** The entry rides in the `extra` line, so the file is all that a checker needs besides the key. */
export function tlogProof({ source, head }: SignedLog, entryId: string) {
  const index = source.seqOf(entryId);
  const entry = index !== undefined && index < head.size ? entryAt(source, index) : undefined;
  if (index === undefined || entry === undefined) throw badInput("No entry of the log has that id.", "entry_not_found");
  const hashes = source.inclusionProof(index, head.size);
  if (!verifyInclusion(leafHash(entry), index, head, hashes)) {
    throw storeDamaged(`entry ${index} does not match the store's signed checkpoint`);
  }
  const lines = [`extra ${base64(Buffer.from(entry))}`, `index ${index}`, ...hashes.map(base64)];
  return { index, entry, proof: `c2sp.org/tlog-proof@v1\n${lines.join("\n")}\n\n${head.note}` };
}
