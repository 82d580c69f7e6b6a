import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { normalize } from "../../base/normalize.js";

const FORMS = ["NFC", "NFD", "NFKC", "NFKD"] as const;
const CHARACTERS = Array.from({ length: 0xe0200 }, (_, code) => String.fromCodePoint(code)).filter((character) =>
  /\P{C}/u.test(character),
);
const MARKS = CHARACTERS.filter((character) => /[\p{M}\uff9e\uff9f]/u.test(character));

test("a long run of marks comes out as `String.normalize` gives it", { tags: "slow" }, () => {
  const base = fc.constantFrom("a", "ệ", "ᾂ", "ｶ", "ᄀ", "가", "\u0b47", "\u0dd9", "𝅘𝅥𝅮", " ", "");
  const few = fc.constantFrom(..."\u0301\u0316\u0323\u0308\u0344\u0345\u034f\u0b3e\u0dca\u0f73\uff9e\u{1d165}");
  const run = fc.array(fc.oneof(few, fc.constantFrom(...MARKS)), { minLength: 60, maxLength: 300 });
  const text = fc.array(fc.tuple(base, run), { minLength: 1, maxLength: 3 }).map((parts) => parts.flat(2).join(""));
  const holds = (given) => FORMS.every((form) => normalize(given, form) === given.normalize(form));
  fc.assert(fc.property(text, holds), { seed: 1, numRuns: 300 });
  expect(holds(`a${MARKS.toReversed().join("")}`)).toBe(true);
});

test("only marks and the two half-width sound marks can lengthen a run that must be sorted", { tags: "slow" }, () => {
  const startsWithMark = CHARACTERS.filter((character) => {
    const [first] = character.normalize("NFKD");
    return `a\u0345${first}\u0334`.normalize("NFD") !== `a\u0345${first}\u0334`;
  });
  expect(startsWithMark.length).toBeGreaterThan(900);
  expect(startsWithMark.filter((character) => !MARKS.includes(character))).toEqual([]);
  expect(startsWithMark.filter((character) => character.codePointAt(0) > 0x1ffff)).toEqual([]);
});

test("nothing else calls `String.normalize`", () => {
  const files = ["base", "keys", "anchor", "verify", "src"].flatMap((top) =>
    readdirSync(top, { recursive: true }).map((name) => `${top}/${name}`),
  );
  const calling = files.filter(
    (file) => file.endsWith(".ts") && /(?<!posix)\.normalize\(/.test(readFileSync(file, "utf8")),
  );
  expect(calling).toEqual(["base/normalize.ts"]);
});
