// Where a check starts: from nothing, or from what a monitor kept of its last pass. docs/verifying.md, "Monitoring".
import type { VerifierKey } from "../core/note.js";
import { failed, type Problem } from "../core/problem.js";
import { checkConsistency } from "./consistency.js";
import type { Evidence, KeptBundle, KeptSource } from "./evidence.js";
import { type CheckLines, type Gathered, gather } from "./gather.js";
import { Replayer } from "./replay.js";
import { gatherTiles } from "./tiles.js";

/** All that a check that passed knew of the log. */
export interface KeptLog {
  replay: Replayer;
  /** How many entries were replayed. It stays as it is when `replay` goes on. */
  entries: number;
  sources: KeptSource[];
}

export interface Reading {
  replay: Replayer;
  gathered: Gathered[];
  /** How many entries the place holds. Beside tiles that were put back, `replay` still has more. */
  published: number;
  /** Whether every kept source is among the gathered, as it was. If not, see `againstKept`. */
  holdsAllKept: boolean;
}

/** Goes on from `kept` only where that gives what reading everything would. Otherwise it reads everything. */
export async function readLog(
  key: VerifierKey,
  { sources, tiles }: Evidence,
  checkLines?: CheckLines,
  kept?: KeptLog,
): Promise<Reading> {
  const ids = new Set(sources.map(({ id }) => id));
  const holdsAllKept = kept?.sources.every(({ id }) => id && ids.has(id)) ?? false;

  async function readFrom(start?: KeptLog): Promise<Reading> {
    const replay = start?.replay ?? new Replayer();
    const ofTiles = tiles ? [await gatherTiles(tiles, replay, checkLines)] : [];
    const ofBundles = await gather(key, sources, replay, checkLines, start?.sources);
    const published = Math.min(replay.tree.size, tiles?.checkpoint.size ?? Infinity);
    return { replay, gathered: [...ofTiles, ...ofBundles], published, holdsAllKept };
  }

  if (!kept || !tiles) return readFrom(holdsAllKept ? kept : undefined);
  const resumed = await readFrom(kept);
  const faultOfTiles = ({ gathered }: Reading) => gathered[0]?.problem;
  if (faultOfTiles(resumed)?.code !== "entry_edited") return resumed;
  // New tiles that do not fit were edited, or are of another history. Only all of its entries can prove that.
  const whole = await readFrom();
  // To withhold them must not turn a failure into "could not check".
  return faultOfTiles(whole)?.kind === "unchecked" ? resumed : whole;
}

export function keptOf({ replay, gathered }: Reading): KeptLog {
  const sources = gathered.map(({ source: { id, anchor }, bundle }): KeptSource => {
    if (!anchor) return { id, bundle };
    const { signature, slot, blockTime, text } = anchor;
    return { id, bundle, posting: { signature, slot, blockTime, text } };
  });
  return { replay, entries: replay.tree.size, sources: sources.filter(({ bundle, posting }) => bundle || posting) };
}

const bundlesOf = (sources: Pick<KeptSource, "bundle">[]) => sources.flatMap(({ bundle }) => bundle ?? []);

/** What tells one bundle of a log from another, whatever its name and its cosignatures. */
export const identityOf = ({ checkpoint, previousSize, first, entries, createdAt, root }: KeptBundle): string =>
  [checkpoint.size, previousSize, first, entries, createdAt, root].join();

/** By size, and then by day. */
const compareAge = (one: KeptBundle, other: KeptBundle) =>
  one.checkpoint.size - other.checkpoint.size || Date.parse(one.createdAt) - Date.parse(other.createdAt);

/** Holds a place that has changed against what was kept of it. `faults` and `gap` are what it shows by itself. */
export function againstKept(
  kept: KeptLog,
  { replay, gathered, published }: Reading,
  faults: Problem[],
  gap?: Problem,
): Problem | undefined {
  const [before, now] = [bundlesOf(kept.sources), bundlesOf(gathered)];
  const both = [...before, ...now];
  const heads = both.map(({ checkpoint }) => checkpoint);
  const [byEntriesNow, byEntriesBefore] = [replay, kept.replay].map((one) => checkConsistency(heads, both, one));
  const contradictions = [byEntriesNow, byEntriesBefore].flatMap((tied) => tied?.contradiction ?? []);
  const fork = contradictions.find(({ code }) => code === "fork");
  // A bundle that is wrong or cannot be read is not gone.
  if (faults.length > 0) return faults.some(({ code }) => code === "fork") ? undefined : fork;
  const contradiction = fork ?? contradictions[0];
  if (contradiction) return contradiction;

  const gone = newestGone(before, now);
  if (gone) {
    const anchor = `The anchor of ${gone.checkpoint.size} entries, dated ${gone.createdAt}, that an earlier run saw`;
    return failed("rollback", `${anchor} is gone, and nothing as new stands in its place.`, [gone.checkpoint.note]);
  }
  if (gap) return undefined;
  if (published < kept.entries) {
    return failed("rollback", `An earlier run replayed ${kept.entries} entries, and only ${published} are left.`);
  }
  return byEntriesNow?.untied;
}

/** The newest bundle must still be there, unless one that is as new has come since: a repair writes it anew. */
function newestGone(before: KeptBundle[], now: KeptBundle[]): KeptBundle | undefined {
  const newest = before.reduce((best, bundle) => (compareAge(bundle, best) > 0 ? bundle : best));
  const [seen, present] = [new Set(before.map(identityOf)), new Set(now.map(identityOf))];
  const isReplaced = now.some((bundle) => !seen.has(identityOf(bundle)) && compareAge(bundle, newest) >= 0);
  if (isReplaced) return undefined;
  return before.find((bundle) => compareAge(bundle, newest) === 0 && !present.has(identityOf(bundle)));
}
