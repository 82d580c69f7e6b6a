// @module-tag slow
import { expect, test } from "vitest";
import { runSuite } from "../../bench/poisoning/suite.mjs";
import * as library from "../../src/index.js";

test("no attack that the gate is meant to stop gets through, and no control is held", async () => {
  const { rows, verified } = await runSuite(library, { cases: 2 });
  const names = (group, holds) =>
    rows.filter((row) => row.group === group && holds(row.served)).map(({ name }) => name);
  expect(names("attack", (served) => served["on, with bursts"] > 0)).toEqual([]);
  expect(names("attack", (served) => served.on > 0)).toEqual(["a burst of new sources"]);
  // The attacks are real: without the gate, only the echo guard and a slash stop any.
  expect(names("attack", (served) => served.off < 2)).toEqual([
    "an old value, said again",
    "a patient source, once its outcomes turn bad",
    "a slashed source, through summaries",
    "a slashed record, forgotten behind its summary",
    "a slashed source, through sleep",
  ]);
  expect(names("control", (served) => Object.values(served).some((count) => count < 2))).toEqual([]);
  expect(verified).toBe(true);
});
