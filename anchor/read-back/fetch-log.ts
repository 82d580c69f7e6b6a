// Reads a log back from its anchors, for recovery. Nothing is handed over that the verifier has not passed.
import { parseBundle } from "../../verify/core/bundle.js";
import { isObject } from "../../verify/core/encoding.js";
import type { Entry } from "../../verify/core/entry.js";
import { parseVerifierKey, type VerifierKey } from "../../verify/core/note.js";
import { Problem, unchecked, verdictOf } from "../../verify/core/problem.js";
import type { BundleSource, Evidence } from "../../verify/log/evidence.js";
import { fromFolder } from "../../verify/log/folder.js";
import { checkLog } from "../../verify/log/log.js";
import { fromNetwork } from "../../verify/solana/evidence.js";
import { endpointsOf } from "../../verify/solana/networks.js";
import { badReply, exchange } from "../../verify/solana/rpc.js";
import { bundleFiles } from "../../verify/ui/command-files.js";
import { manifestOf } from "../bundle.js";
import { withMemsealErrors } from "../errors.js";
import { outputFolder } from "../folder.js";
import { digestOf, hex } from "../hash.js";
import type { Manifest, Place, PlaceNote, TripProgress } from "../journal.js";
import { addressOf, urlsToKeep } from "../places.js";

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
  /** Reads the bundles again, one at a time, in log order. */
  batches(): AsyncGenerator<FetchedBatch>;
}

interface Passed {
  source: BundleSource;
  position: number;
  /** Its first entry. A bundle that has none comes last, since its bodies may belong to any. */
  first: number;
}

interface Opened {
  place: Place;
  evidence: Evidence;
  /** In a folder, the file of each source. */
  names?: string[];
}

async function open(key: VerifierKey, given: AnchorPlace): Promise<Opened> {
  if ("from" in given) {
    const files = bundleFiles(given.from);
    const place = { network: "folder", destination: outputFolder(given.from) } as const;
    return { place, evidence: fromFolder(files), names: files.map(({ name }) => name) };
  }
  const endpoints = endpointsOf(given.network, [given.rpc ?? []].flat(), [given.gateway ?? []].flat());
  const evidence = await fromNetwork(key, endpoints);
  const [rpc = ""] = endpoints.rpcs;
  const question = { jsonrpc: "2.0", id: 1, method: "getGenesisHash", params: [] };
  const reply = await exchange(rpc, question);
  if (!isObject(reply) || typeof reply.result !== "string") throw badReply(rpc, "no genesis hash");
  return { place: { network: endpoints.network.name, destination: reply.result }, evidence };
}

async function reread(
  key: VerifierKey,
  { place, names }: Opened,
  digest: string,
  passed: Passed,
): Promise<FetchedBatch> {
  const { source, position } = passed;
  const batch: FetchedBatch = { entries: [], bodies: [] };
  await source.load((bytes) => {
    const bundle = parseBundle(bytes, key);
    const manifest = manifestOf(bundle, bytes);
    if (manifest.digest !== digest) throw unchecked("bundle_changed", "A bundle changed while it was being read.");
    batch.entries = bundle.entries.map(({ text, entry }) => ({ seq: entry.seq, text, entry }));
    batch.bodies = bundle.bodies.map(({ id, data }) => ({ id, data }));
    const progress: TripProgress = {
      state: "anchored",
      location: source.anchor?.arweaveId ?? names?.[position],
      transaction: source.anchor?.signature,
      blockTime: source.anchor?.blockTime ?? undefined,
    };
    // A folder's files may have any names, so their sizes give their order.
    batch.source = { anchor: { ...place, ...manifest, ...progress }, position: names ? manifest.size : position };
  });
  return batch;
}

/** Fails as `l3-verify` would, with its code: `no_anchor`, `bundle_unavailable`, `fork` and so on. */
export function fetchLog(verifierKey: string, place: AnchorPlace): Promise<FetchedLog> {
  return withMemsealErrors(async () => {
    const key = parseVerifierKey(verifierKey);
    const opened = await open(key, place);
    const { evidence } = opened;
    const passed = new Map<string, Passed>();
    const noting = (source: BundleSource, position: number): BundleSource => ({
      anchor: source.anchor,
      load: (accept) =>
        source.load((bytes) => {
          accept(bytes);
          const { log } = JSON.parse(Buffer.from(bytes).toString());
          const first = log.entries.length > 0 ? log.first : Number.MAX_SAFE_INTEGER;
          passed.set(digestOf(bytes), { source, position, first });
        }),
    });
    const log = await checkLog(key, { ...evidence, sources: evidence.sources.map(noting) });
    const [problem] = verdictOf(log.problems).problems;
    if (problem) throw new Problem(problem.code, problem.message, problem.kind);
    const { checkpoint } = log.facts;
    if (!log.newest || !checkpoint) throw unchecked("bundle_unavailable", "The newest anchor's bundle is missing.");

    async function* batches(): AsyncGenerator<FetchedBatch> {
      let next = 0;
      for (const [digest, one] of [...passed].sort(([, a], [, b]) => a.first - b.first)) {
        const batch = await withMemsealErrors(() => reread(key, opened, digest, one));
        const fresh = batch.entries.filter(({ seq }) => seq >= next);
        next += fresh.length;
        yield { ...batch, entries: fresh };
      }
    }
    const { size, root } = log.newest;
    const at = { ...addressOf(opened.place), size, urls: "from" in place ? undefined : urlsToKeep(place) };
    return { at, checkpoint, size, root: hex(root), entries: log.replayed, batches };
  });
}
