// Which premises a procedure seems to rest on, from the records that successful tasks used together. Pure.

import { tally } from "../../base/maps.js";
import { append } from "../records/append.js";

export interface Reliance {
  procedure: string;
  premise: string;
  /** Successful tasks that used both. */
  together: number;
  /** The share of the procedure's successes that used the premise. */
  reliance: number;
  /** That share, over the premise's share of all successes. */
  lift: number;
  /** The lower end of the reliance's 95% Wilson interval. */
  lowerBound: number;
}

const LEAST = { together: 2, reliance: 0.4, lift: 1.5, lowerBound: 0.25 };
const Z = 1.96;

function wilsonLowerBound(hits: number, trials: number): number {
  const spread = Z * Math.sqrt((hits * (trials - hits)) / trials + Z ** 2 / 4);
  return (hits + Z ** 2 / 2 - spread) / (trials + Z ** 2);
}

/** `successes` has, for each successful task, the distinct ids that it used. */
export function likelyDependencies(successes: string[][], isProcedure: (id: string) => boolean): Reliance[] {
  const tasksUsing = new Map<string, string[][]>();
  for (const used of successes) for (const id of used) append(tasksUsing, id, used);
  return [...tasksUsing]
    .filter(([id]) => isProcedure(id))
    .flatMap(([procedure, tasks]) => {
      const counts = tally(tasks.flat().filter((id) => !isProcedure(id)));
      return [...counts].map(([premise, together]) => {
        const reliance = together / tasks.length;
        const lift = (together * successes.length) / (tasks.length * (tasksUsing.get(premise)?.length ?? together));
        return { procedure, premise, together, reliance, lift, lowerBound: wilsonLowerBound(together, tasks.length) };
      });
    })
    .filter((found) => Object.entries(LEAST).every(([name, least]) => found[name as keyof typeof LEAST] >= least));
}
