// Inputs within their limits, so long that work which grew with their square would pass the cap on CPU time or heap.
import { expect, test } from "vitest";
import { tempDir } from "../support/files.js";
import { bundleChild, cappedAt, NO_HURRY, SEED, scaled, startChild } from "./support.js";

const UNITS = Object.entries({
  spaces: " ",
  tabs: "\t",
  "line ends": "\n",
  "line ends of Windows": "\r\n",
  digits: "1",
  letters: "a",
  capitals: "A",
  dots: ".",
  dashes: "-",
  quotes: '"',
  backslashes: "\\",
  "control characters": "\x01",
  "mixed combining marks": "\u0301\u0316",
  joiners: "\u200d",
  "astral characters": "👩",
  Han: "東",
  Hangul: "가",
  "bidi controls": "\u202e",
  "ligatures of 18 letters": "\ufdfa",
  "spaces and line ends": " \n",
  "letters and spaces": "a ",
  "digits and dots": "1.",
  "capitals, dots and spaces": "A. ",
  "marks and joiners": "\u0301\u200d\u0316",
});

/** The short run gives each input and printer at least one class, and stores each class. The full run tries every pair. */
const STRIDE = scaled(UNITS.length, 1);
const CLASSES_IN_A_CHILD = scaled(8, 1);
const FIRSTS = UNITS.map((_, at) => at).filter((at) => at % CLASSES_IN_A_CHILD === 0);

test.each(FIRSTS)(
  "long runs go through every input and printer, from class %i",
  { timeout: NO_HURRY },
  async (first) => {
    const units = Object.fromEntries(UNITS.slice(first, first + CLASSES_IN_A_CHILD));
    const given = {
      folder: tempDir(),
      units,
      longest: scaled(500_000, 10_000_000),
      stride: STRIDE,
      first: first + SEED,
    };
    const { said, ended } = startChild(bundleChild("long-runs"), given, cappedAt(scaled(60, 300)));
    expect(await ended).toBe(0);
    const { accepted, refused, commands, printed } = said.pop();
    expect(said).toEqual([]);
    expect(accepted).toBeGreaterThan(refused);
    expect(commands).toBeGreaterThan(0);
    expect(printed).toBeGreaterThan(0);
  },
);

test("inputs that are each within their limit do not cost their product", { timeout: NO_HURRY }, async () => {
  const given = { folder: tempDir(), documents: scaled(24, 400) };
  const { said, ended } = startChild(bundleChild("products"), given, scaled(cappedAt(90, 128), cappedAt(900)));
  expect(await ended).toBe(0);
  expect(Object.fromEntries(said)).toEqual({
    "a long `$in` by long lists": 1,
    "a long query by many sentences": "assistant: … The kettle is blue.",
    "a chain of aliases of two words": 1,
    "a value that holds one part many times over": "meta: must be at most 256 KiB.",
    "a name of dashes by a run of them": [],
    "a value of ligatures, which folds to 18 times its length": 2,
    "contradictions among long documents": ["number"],
  });
});
