import fc from "fast-check";
import { expect, test } from "vitest";
import { jsonPieces } from "../../src/cli/json-pieces.js";

const listOf = (length, item) => Array.from({ length }, (_, place) => (place % 500 === 7 ? item : `id ${place}`));

test("the pieces of a result with long lists add up to its JSON, and none holds a long list whole", () => {
  const [length, value] = [fc.constantFrom(0, 1000, 1001, 3000), fc.option(fc.jsonValue(), { nil: undefined })];
  fc.assert(
    fc.property(length, length, value, (outer, inner, item) => {
      const result = { erased: listOf(outer, item), item, deep: [{ list: listOf(inner, item) }] };
      for (const whole of [result, result.erased]) {
        const pieces = [...jsonPieces(whole)];
        expect(pieces.join("")).toBe(JSON.stringify(whole, null, 2));
        expect(pieces.filter((piece) => piece.includes('"id 0"') && piece.includes('"id 1000"'))).toEqual([]);
      }
    }),
    { seed: 1, numRuns: 40 },
  );
});
