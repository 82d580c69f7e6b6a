// What is kept of a long text, to rule out most clashes with it before it is opened again. Its size is fixed.
import { areSimilar, type Wording } from "../records/versions/clash.js";
import { termKey } from "../search/terms.js";

const SAMPLE = 256;
const NUMBER_GROUPS = 16;
/** A sample can understate what two texts have in common. This is five standard errors, or more. */
const SLACK = 0.16;

export interface Sketch {
  /** The hashes of its words, from the lowest. So two texts sample the same words. */
  sample: Float64Array;
  /** The highest hash that the sample speaks for. */
  reach: number;
  numberCount: number;
  /** A hash of every sixteenth number, from each start. */
  numberGroups: number[];
  negated: boolean;
}

export function sketchOf({ words, numbers, negated }: Wording): Sketch {
  const hashes = Float64Array.from(words, (word) => termKey(word)).sort();
  const numberGroups = Array.from({ length: NUMBER_GROUPS }, (_, group) =>
    termKey(numbers.filter((_, place) => place % NUMBER_GROUPS === group).join(" ")),
  );
  const reach = hashes.length > SAMPLE ? (hashes[SAMPLE - 1] as number) : Infinity;
  return { sample: hashes.slice(0, SAMPLE), reach, numberCount: numbers.length, numberGroups, negated };
}

/** All of a text's words, or those of its sample if it has more. */
export const sampledWords = ({ words }: Wording, { reach }: Sketch) =>
  [...words].filter((word) => termKey(word) <= reach);

/** Whether `clashBetween` could find anything. */
export function mayClash(left: Sketch, right: Sketch): boolean {
  if (left.numberCount !== right.numberCount) return false;
  const differing = left.numberGroups.filter((hash, group) => hash !== right.numberGroups[group]).length;
  if (left.negated !== right.negated ? differing !== 0 : left.negated || differing !== 1) return false;

  const reach = Math.min(left.reach, right.reach);
  const [ours, theirs] = [
    new Set(left.sample.filter((hash) => hash <= reach)),
    right.sample.filter((hash) => hash <= reach),
  ];
  const common = theirs.filter((hash) => ours.has(hash)).length;
  const slack = reach === Infinity ? 0 : SLACK;
  return areSimilar(common, ours.size, theirs.length, slack);
}
