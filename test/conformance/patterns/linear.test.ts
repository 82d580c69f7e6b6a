// No regular expression of the product takes more than linear time. There are no exceptions.
import { check } from "recheck";
import { expect, test } from "vitest";
import { builtDuring, readSource } from "./find.js";

/** Every limit counts steps and none counts time, so the verdicts are the same on any machine. */
const SETTINGS = {
  timeout: null,
  attackTimeout: null,
  incubationTimeout: null,
  seedingTimeout: null,
  recallTimeout: -1,
  randomSeed: 1,
  // The automaton gives a proof. It takes what has no unbounded repeat, or is small and has no lookaround.
  maxRepeatCount: 1_000_000,
  maxPatternSize: 100_000,
  maxNFASize: 3000,
  // The rest is fuzzed. These many steps are more than our widest bounded repeat takes on these many characters.
  maxAttackStringSize: 20_000,
  attackLimit: 10_000_000,
  maxDegree: 2,
};

/** recheck does not know the flag `v`, which is used only to take one class from another. */
const withoutSetNotation = ({ source, flags }) =>
  flags.includes("v")
    ? [source.replace(/\[(\[[^[\]]*\])--(\[[^[\]]*\]|\\p\{\w+\})\]/g, "(?:(?!$2)$1)"), flags.replace("v", "u")]
    : [source, flags];

async function faultsAmong(patterns) {
  const distinct = new Map(patterns.map((pattern) => [`/${pattern.source}/${pattern.flags}`, pattern]));
  const faults = [];
  for (const [written, pattern] of distinct) {
    const { status, attack, error } = await check(...withoutSetNotation(pattern), SETTINGS);
    if (status !== "safe") faults.push({ place: pattern.place, written, status, cause: attack?.pattern ?? error });
  }
  return faults;
}

const AWKWARD_PHRASES = ["ann lee", "- - - a", "a . . . b", "_ a _", "- -", "1.5", "東東東", "(a+)+$"];

/** Patterns that are made from what a user gave. */
async function buildFromInput() {
  const { namePattern } = await import("../../../src/records/forget/leftovers.js");
  const { phrasePattern, replacePhrases } = await import("../../../src/records/versions/rewording.js");
  for (const phrase of AWKWARD_PHRASES) {
    namePattern(phrase);
    phrasePattern(phrase);
  }
  replacePhrases(
    "",
    AWKWARD_PHRASES.map((from) => ({ from, to: "" })),
  );
}

const { literals, builtAt, buildingFiles } = readSource();

test("every literal is linear", async () => {
  expect(literals.length).toBeGreaterThan(300);
  expect(await faultsAmong(literals)).toEqual([]);
});

test("every pattern that is built is linear", async () => {
  const all = await builtDuring(async () => {
    for (const file of buildingFiles) await import(file);
    await buildFromInput();
  });
  const built = all.filter(({ place }) => builtAt.includes(place));
  // A place that is missing here builds from input: give it some in `buildFromInput`.
  expect(new Set(built.map(({ place }) => place))).toEqual(new Set(builtAt));
  expect(await faultsAmong(built)).toEqual([]);
});

test.each([
  ["a square", /\s*\n\s*/g, "vulnerable"],
  ["an exponential", /^(?:\w+ ?)+$/, "vulnerable"],
  ["a square behind a lookbehind", /[*_]|(?<=^\s*\d+)[.)]/gm, "vulnerable"],
  ["a square behind a keyword", /(?<![a-z])password is [^\n]*;/i, "vulnerable"],
  ["a square beside a wide bounded repeat", /(?<=")[^"]{1,200}(?=")|\p{Lu}\p{L}+(?='s)/gu, "vulnerable"],
  ["a square in a difference of classes", { source: "[[\\p{L}]--[a-z]]+!", flags: "v" }, "vulnerable"],
  ["what recheck cannot read", { source: "[\\q{ab}]+", flags: "v" }, "unknown"],
])("the check finds %s", async (_, { source, flags }, status) => {
  expect(await faultsAmong([{ source, flags }])).toMatchObject([{ status }]);
});
