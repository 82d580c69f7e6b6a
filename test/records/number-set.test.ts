import fc from "fast-check";
import { expect, test } from "vitest";
import { NumberSet } from "../../base/number-set.js";

test("a NumberSet answers as a Set does, also to a loop that adds to it", () => {
  const numbers = fc.array(fc.oneof(fc.nat(100), fc.nat(2 ** 28)), { maxLength: 600, size: "max" });
  fc.assert(
    fc.property(numbers, numbers, (added, asked) => {
      const [ours, theirs] = [new NumberSet(added), new Set(added)];
      for (const set of [ours, theirs]) for (const number of set) set.add(Math.floor(number / 31));
      expect([ours.size, ...ours]).toEqual([theirs.size, ...theirs]);
      expect([-1, ...asked].map((number) => ours.has(number))).toEqual([-1, ...asked].map((one) => theirs.has(one)));
    }),
    { seed: 1, numRuns: 50 },
  );
});
