// How template 2 shows text that somebody else wrote.
import fc from "fast-check";
import { expect, test } from "vitest";
import { written } from "../../verify/documents/template-2/written.js";

const shown = (text: string) =>
  [...written(text).source()]
    .join("")
    .slice("<bdi>".length, -"</bdi>".length)
    .replace(/<span[^>]*>(.*?)<\/span>/g, "[$1]");

test.each([
  ["Hebrew with a mark and a phone number", "שלום\u200f \u202a+972 50-123-4567\u202c."],
  ["a number as a phone copies it", "התקשר \u202d+972 50\u202c"],
  ["Arabic with an isolated name", "تعمل في \u2066Acme Inc.\u2069 منذ\u061c 2020"],
  ["Persian with a non-joiner", "می\u200cخواهم"],
  ["emoji", "❤\ufe0f\u200d🔥 1\ufe0f\u20e3"],
  ["Scotland's flag", "\u{1f3f4}\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}"],
])("%s is shown as written", (_, text) => expect(shown(text)).toBe(text));

test.each([
  ["one\r\ntwo\rthree", "one\ntwo[U+000D]three"],
  ["pay \u202e001\u202c", "pay [U+202E]001[U+202C]"],
  ["pay \u2067100 200\u2069", "pay [U+2067]100 200[U+2069]"],
  ["100\u200f 200", "100[U+200F] 200"],
  ["\u202dשלום\u202c", "[U+202D]שלום[U+202C]"],
  ["ש\u2069\u202bש", "ש[U+2069 and 1 more]ש"],
  ["\u2067ש\nש\u2069", "[U+2067]ש\nש[U+2069]"],
  ["ad\u200bmin", "ad[U+200B]min"],
  [`é${"\ufe01".repeat(40)}`, "é[U+FE01 and 39 more]"],
  ["\u{1f3f4}\u{e0068}\u{e0069}\u{e007f}", "\u{1f3f4}[U+E0068 and 2 more]"],
])("%j is shown as %j", (text, expected) => expect(shown(text)).toBe(expected));

test("every span of direction that is left in a text ends in it, so none reaches the page around it", () => {
  const piece = fc.constantFrom(..."aש \n\u2029\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069");
  const property = fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
    const controls = shown(pieces.join("")).replace(/[^\n\u2029\u202a-\u202e\u2066-\u2069]/g, "");
    expect(controls).toMatch(/^(\n|[\u202a\u202b\u202d]\u202c|[\u2066-\u2068]\u2069)*$/);
  });
  fc.assert(property, { seed: 2, numRuns: 2000 });
});
