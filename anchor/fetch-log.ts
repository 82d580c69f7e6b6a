// Reads a log back from its anchors, for recovery. Nothing is handed over that the verifier has not passed.
import { parseBundle } from "../verify/bundle.js";
import { bundleFiles } from "../verify/command-files.js";
import type { Entry } from "../verify/entry.js";
import { checkLog } from "../verify/log.js";
import { endpointsOf } from "../verify/networks.js";
import { parseVerifierKey, type VerifierKey } from "../verify/note.js";
import { Problem, unchecked, verdictOf } from "../verify/problem.js";
import { type BundleSource, type Evidence, fromFolder, fromNetwork } from "../verify/sources.js";
import { withMemsealErrors } from "./errors.js";
import { hex, sha256 } from "./hash.js";

export type AnchorPlace = { from: string } | { network: string; rpc?: string | string[]; gateway?: string | string[] };

export interface Batch {
  /** They go on from the batch before, with no gap and no repeat. */
  entries: { seq: number; text: string; entry: Entry }[];
  /** Each matches the seal of an entry in this batch or an earlier one. One may come twice, or be forgotten since. */
  bodies: { id: string; data: Uint8Array }[];
}

export interface FetchedLog {
  /** The newest anchored checkpoint, signed, with its size and its root in hex. */
  checkpoint: string;
  size: number;
  root: string;
  /** How many entries are published. It is less than `size` if the last anchors were made in `checkpoint` mode. */
  entries: number;
  /** Reads the bundles again, one at a time, in log order. */
  batches(): AsyncGenerator<Batch>;
}

interface Passed {
  digest: string;
  /** Infinity for a bundle without entries, whose bodies may belong to any. */
  first: number;
}

async function evidenceOf(key: VerifierKey, place: AnchorPlace): Promise<Evidence> {
  if ("from" in place) return fromFolder(bundleFiles(place.from));
  return fromNetwork(key, endpointsOf(place.network, [place.rpc ?? []].flat(), [place.gateway ?? []].flat()));
}

async function reread(key: VerifierKey, source: BundleSource, digest: string): Promise<Batch> {
  const batch: Batch = { entries: [], bodies: [] };
  await source.load((bytes) => {
    const bundle = parseBundle(bytes, key);
    if (hex(sha256(bytes)) !== digest) throw unchecked("bundle_changed", "A bundle changed while it was being read.");
    batch.entries = bundle.entries.map(({ text, entry }) => ({ seq: entry.seq, text, entry }));
    batch.bodies = bundle.bodies.map(({ id, data }) => ({ id, data }));
  });
  return batch;
}

/** Fails as `l3-verify` would, with its code: `no_anchor`, `bundle_unavailable`, `fork` and so on. */
export function fetchLog(verifierKey: string, place: AnchorPlace): Promise<FetchedLog> {
  return withMemsealErrors(async () => {
    const key = parseVerifierKey(verifierKey);
    const evidence = await evidenceOf(key, place);
    const passed = new Map<BundleSource, Passed>();
    const noting = (source: BundleSource): BundleSource => ({
      anchor: source.anchor,
      load: (accept) =>
        source.load((bytes) => {
          accept(bytes);
          const { log } = JSON.parse(Buffer.from(bytes).toString());
          passed.set(source, { digest: hex(sha256(bytes)), first: log.entries.length > 0 ? log.first : Infinity });
        }),
    });
    const log = await checkLog(key, { ...evidence, sources: evidence.sources.map(noting) });
    const [problem] = verdictOf(log.problems).problems;
    if (problem) throw new Problem(problem.code, problem.message, problem.kind);
    if (!log.newest || !log.checkpoint) throw unchecked("bundle_unavailable", "The newest anchor's bundle is missing.");

    async function* batches(): AsyncGenerator<Batch> {
      let next = 0;
      for (const [source, { digest }] of [...passed].sort(([, a], [, b]) => Math.sign(a.first - b.first) || 0)) {
        const { entries, bodies } = await withMemsealErrors(() => reread(key, source, digest));
        const fresh = entries.filter(({ seq }) => seq >= next);
        next += fresh.length;
        yield { entries: fresh, bodies };
      }
    }
    const { size, root } = log.newest;
    return { checkpoint: log.checkpoint, size, root: hex(root), entries: log.checked.entries, batches };
  });
}
