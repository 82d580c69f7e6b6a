// Reads a log back from its anchors or its tiles, for recovery. Nothing is handed over that has not been checked.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseBundle } from "../../verify/core/bundle.js";
import { type Entry, parseEntry } from "../../verify/core/entry.js";
import { parseVerifierKey, type VerifierKey } from "../../verify/core/note.js";
import { Problem, unchecked, verdictOf } from "../../verify/core/problem.js";
import type { BundleSource, Evidence } from "../../verify/log/evidence.js";
import { fromFolder } from "../../verify/log/folder.js";
import { checkLog } from "../../verify/log/log.js";
import { TILE_WIDTH, tilePath } from "../../verify/log/tiles.js";
import { fromNetwork } from "../../verify/solana/evidence.js";
import { endpointsOf } from "../../verify/solana/networks.js";
import { checkGenesis } from "../../verify/solana/rpc.js";
import { bundleFiles } from "../../verify/ui/command-files.js";
import { manifestOf } from "../bundle.js";
import { couldNotCheck, withMemsealErrors } from "../errors.js";
import { outputFolder } from "../folder.js";
import { digestOf, hex, leafHash, treeRoot } from "../hash.js";
import type { Manifest, Place, PlaceNote, Timestamp, TripProgress } from "../journal.js";
import { addressOf, urlsToKeep } from "../places.js";
import { headOfTiles } from "../tiles.js";
import { timestampsIn } from "../time/beside.js";

export type AnchorPlace = { from: string } | { network: string; rpc?: string | string[]; gateway?: string | string[] };

export interface FetchedBatch {
  /** They go on from the batch before, with no gap and no repeat. */
  entries: { seq: number; text: string; entry: Entry }[];
  /** Each matches the seal of an entry in this batch or an earlier one. One may come twice, or be forgotten since. */
  bodies: { id: string; data: Uint8Array }[];
  /** The anchor that it came from, and its place in the destination's history. Tiles have none. */
  source?: { anchor: Place & Manifest & TripProgress; position: number };
}

export interface FetchedLog {
  at: PlaceNote;
  /** The newest anchored checkpoint, signed, with its size and its root in hex. */
  checkpoint: string;
  size: number;
  root: string;
  /** How many entries are published. It is less than `size` if the last anchors were made in `checkpoint` mode. */
  entries: number;
  /** The tokens beside a folder's bundles. */
  timestamps?: Timestamp[];
  /** Reads the bundles again, one at a time, in log order. */
  batches(): AsyncGenerator<FetchedBatch>;
}

/** In a folder, `names` gives the file of each source. */
async function open(
  key: VerifierKey,
  given: AnchorPlace,
): Promise<{ at: Place; evidence: Evidence; names?: string[] }> {
  if ("from" in given) {
    const files = bundleFiles(given.from);
    const at = { network: "folder", destination: outputFolder(given.from) } as const;
    return { at, evidence: fromFolder(files), names: files.map(({ name }) => name) };
  }
  const endpoints = endpointsOf(given.network, [given.rpc ?? []].flat(), [given.gateway ?? []].flat());
  const evidence = await fromNetwork(key, endpoints);
  const destination = await checkGenesis(endpoints.rpcs[0] ?? "", endpoints.network);
  return { at: { network: endpoints.network.name, destination }, evidence };
}

/** Fails as `l3-verify` would, with its code: `no_anchor`, `bundle_unavailable`, `fork` and so on. */
export function fetchLog(verifierKey: string, place: AnchorPlace): Promise<FetchedLog> {
  return withMemsealErrors(async () => {
    const key = parseVerifierKey(verifierKey);
    const { at, evidence, names } = await open(key, place);
    /** The bundles that the verifier took, by digest and transaction: one day's heartbeats are the same bytes. */
    const passed = new Map<string, { digest: string; source: BundleSource; position: number; first: number }>();
    const noting = (source: BundleSource, position: number): BundleSource => ({
      anchor: source.anchor,
      load: (accept) =>
        source.load((bytes) => {
          accept(bytes);
          const { log } = JSON.parse(Buffer.from(bytes).toString());
          // A bundle that has no entry comes last, since its bodies may belong to any.
          const first = log.entries.length > 0 ? log.first : Number.MAX_SAFE_INTEGER;
          const digest = digestOf(bytes);
          passed.set(`${digest} ${source.anchor?.signature}`, { digest, source, position, first });
        }),
    });
    const log = await checkLog(key, { ...evidence, sources: evidence.sources.map(noting) });
    const [problem] = verdictOf(log.problems).problems;
    if (problem) throw new Problem(problem.code, problem.message, problem.kind);
    const { checkpoint } = log.facts;
    if (!log.newest || !checkpoint) throw unchecked("bundle_unavailable", "The newest anchor's bundle is missing.");

    async function reread(digest: string, source: BundleSource, position: number): Promise<FetchedBatch> {
      const { arweaveId, signature: transaction, blockTime } = source.anchor ?? {};
      const where = { location: arweaveId ?? names?.[position], transaction, blockTime: blockTime ?? undefined };
      let batch: FetchedBatch = { entries: [], bodies: [] };
      await source.load((bytes) => {
        const bundle = parseBundle(bytes, key);
        const anchor = { ...at, ...manifestOf(bundle, bytes), ...where, state: "anchored" } as const;
        if (anchor.digest !== digest) throw unchecked("bundle_changed", "A bundle changed while it was being read.");
        const entries = bundle.entries.map(({ text, entry }) => ({ seq: entry.seq, text, entry }));
        // A folder's files may have any names, so their sizes give their order.
        batch = { entries, bodies: bundle.bodies, source: { anchor, position: names ? anchor.size : position } };
      });
      return batch;
    }

    async function* batches(): AsyncGenerator<FetchedBatch> {
      let next = 0;
      for (const { digest, source, position } of [...passed.values()].sort((a, b) => a.first - b.first)) {
        const batch = await withMemsealErrors(() => reread(digest, source, position));
        const fresh = batch.entries.filter(({ seq }) => seq >= next);
        next += fresh.length;
        yield { ...batch, entries: fresh };
      }
    }
    const { size, root } = log.newest;
    const note = { ...addressOf(at), size, urls: "from" in place ? undefined : urlsToKeep(place) };
    const timestamps = "from" in place ? await timestampsIn(place.from, key.name, log) : [];
    return { at: note, checkpoint, size, root: hex(root), entries: log.replayed, timestamps, batches };
  });
}

function entriesIn(tile: Buffer): string[] {
  const entries: string[] = [];
  // One entry too many is enough to fail the root, and a file of zeros holds millions.
  for (let start = 2; start <= tile.length && entries.length <= TILE_WIDTH; ) {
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
