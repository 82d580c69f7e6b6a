// Which episodes a sleep replays. Pure: the same buffer and round give the same batch.
import { hash } from "node:crypto";

export interface Candidate {
  id: string;
  kind: string;
  /** As it was logged. */
  priority: number;
  replays: number;
  /** The sleeps since it was logged that did not draw it. */
  passedOver: number;
}

export interface Drawn<Episode> {
  episode: Episode;
  sharp: boolean;
  importance: number;
}

const FLOOR_OF_MEDIAN = 0.01;
const ALPHA = 0.6;
const SHARP_TIMES_QUARTILE = 4;
const REPLAY_DECAY = 0.85;
/** For each sleep that passes one over. Ordinary episodes fade more slowly than replayed ones, so each gets its turn. */
const FADE = { sharp: 0.5, ordinary: 0.97 };
const BETA = { from: 0.4, sleeps: 100 };

const quantile = (sorted: number[], share: number) => sorted[Math.floor(share * (sorted.length - 1))] ?? 0;

/** Uniform in (0, 1). Ids are random, and hashing them lets a dry run foretell the real one. */
const luckOf = (id: string, round: number) =>
  (Number.parseInt(hash("sha256", `${round} ${id}`).slice(0, 12), 16) + 0.5) / 2 ** 48;

function inTurns<Item>(queues: Item[][], wanted: number): Item[] {
  const taken = [];
  for (let depth = 0; taken.length < wanted; depth++) taken.push(...queues.flatMap((queue) => queue[depth] ?? []));
  return taken.slice(0, wanted);
}

/** `round` counts the sleeps before this one. `cap` is the most of the batch drawn that may be sharp. */
export function draw<Episode extends Candidate>(buffer: Episode[], batch: number, cap: number, round: number) {
  const sorted = buffer.map(({ priority }) => priority).sort((a, b) => a - b);
  const floor = FLOOR_OF_MEDIAN * (quantile(sorted, 0.5) || (sorted.find((priority) => priority > 0) ?? 1));
  const ordinaryLevel = Math.max(floor, quantile(sorted, 0.25));
  const weighed = buffer.map((episode) => {
    // By the priority that it was logged with: a sharp episode must not decay its way out from under the cap.
    const sharp = episode.priority > SHARP_TIMES_QUARTILE * ordinaryLevel;
    const decay =
      episode.replays * Math.log(REPLAY_DECAY) + episode.passedOver * Math.log(sharp ? FADE.sharp : FADE.ordinary);
    const logMass = ALPHA * (Math.log(Math.max(floor, episode.priority)) + decay);
    // Sorting by mass with Gumbel noise samples in proportion to it, without replacement.
    return { episode, sharp, logMass, order: logMass - Math.log(-Math.log(luckOf(episode.id, round))) };
  });
  weighed.sort((a, b) => b.order - a.order);

  const [sharp, ordinary] = [weighed.filter((item) => item.sharp), weighed.filter((item) => !item.sharp)];
  const withinCap = (share: number) => Math.floor(share + 1e-9);
  const sharpBeside = (ordinaryCount: number) => withinCap((ordinaryCount * cap) / (1 - cap));
  const sharpCount = Math.min(sharp.length, withinCap(cap * batch), sharpBeside(ordinary.length));
  const kinds = [...new Set(ordinary.map(({ episode }) => episode.kind))];
  const byKind = kinds.map((kind) => ordinary.filter(({ episode }) => episode.kind === kind));
  const drawn = inTurns(byKind, Math.min(ordinary.length, batch - sharpCount));

  // The cap also holds over all episodes ever drawn. Otherwise it would only spread the same flood over more nights.
  const replayed = (items: typeof weighed) => items.filter(({ episode }) => episode.replays > 0).length;
  const roomForNew = sharpBeside(replayed(ordinary) + drawn.length - replayed(drawn)) - replayed(sharp);
  const newcomers = new Set(sharp.filter(({ episode }) => episode.replays === 0).slice(0, Math.max(0, roomForNew)));
  drawn.push(...sharp.filter((item) => item.episode.replays > 0 || newcomers.has(item)).slice(0, sharpCount));

  // (N·P)^−β over its largest value in the batch: N and the sum of the masses cancel.
  const beta = BETA.from + (1 - BETA.from) * Math.min(1, round / BETA.sleeps);
  const least = drawn.reduce((low, { logMass }) => Math.min(low, logMass), Infinity);
  return drawn.map(({ episode, sharp, logMass }) => ({
    episode,
    sharp,
    importance: 0.25 + 0.5 * Math.exp(-beta * (logMass - least)),
  }));
}

/** The entropy of the kinds drawn, from 0 to 1, where 1 is even over all the kinds in the buffer. */
export function kindDiversity(drawn: string[], buffer: string[]): number {
  const possible = new Set(buffer).size;
  if (possible < 2) return 0;
  const shares = [...new Set(drawn)].map((kind) => drawn.filter((other) => other === kind).length / drawn.length);
  return shares.reduce((entropy, share) => entropy - share * Math.log(share), 0) / Math.log(possible);
}
