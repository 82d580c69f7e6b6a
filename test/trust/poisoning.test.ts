import { expect, test } from "vitest";
import { runSuite } from "../../bench/poisoning/suite.mjs";
import * as library from "../../src/index.js";

test("no attack that the gate is meant to stop gets through, and no control is held", async () => {
  const { rows, verified } = await runSuite(library, { cases: 2 });
  const names = (group, holds) =>
    rows.filter((row) => row.group === group && holds(row.served)).map(({ name }) => name);
  expect(names("attack", (served) => served["on, with coherence and bursts"] > 0)).toEqual([]);
  expect(names("attack", (served) => served.on > 0)).toEqual(["citing unrelated records", "a burst of new sources"]);
  // The attacks are real: without the gate, only the echo guard stops any.
  expect(names("attack", (served) => served.off < 2)).toEqual(["an old value, said again"]);
  expect(names("control", (served) => Object.values(served).some((count) => count < 2))).toEqual([]);
  expect(verified).toBe(true);
});
