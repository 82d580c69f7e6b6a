import type { MemoryRecord } from "../records/view.js";
import { compileWhere, metaValue } from "../records/where.js";
import type { RecallRequest } from "./input.js";

const DEFAULT_HALF = 0.25;

/** A multiplier, and the most that it can be. */
export interface Boost {
  of(record: MemoryRecord): number;
  max: number;
}

export function preferBoost({ prefer = [], preferCap = Infinity }: RecallRequest): Boost {
  const conditions = prefer.map(({ where, trust = 1 }) => ({ holds: compileWhere(where), factor: 1 + 3 * trust }));
  const productOf = (met: typeof conditions) => met.reduce((all, { factor }) => all * factor, 1);
  const capped = (met: typeof conditions) => Math.min(preferCap, productOf(met));
  return { of: (record) => capped(conditions.filter(({ holds }) => holds(record))), max: capped(conditions) };
}

export function nearBoost({ near }: RecallRequest): Boost {
  if (!near) return { of: () => 1, max: 1 };
  const { trust = 1, half = DEFAULT_HALF } = near;
  const targets = Object.entries(near.target);
  return {
    max: 1 + trust,
    of({ meta }) {
      const gaps = targets.flatMap(([name, target]) => {
        const value = metaValue(meta, name);
        return typeof value === "number" ? [value - target] : [];
      });
      if (gaps.length === 0) return 1;
      const distance = Math.hypot(...gaps) / Math.sqrt(gaps.length);
      return 1 + trust * (gaps.length / targets.length) * Math.exp(-distance / half);
    },
  };
}
