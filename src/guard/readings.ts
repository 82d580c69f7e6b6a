// The ways a model could read a text that a plain pattern would miss.
import { normalize } from "../../base/normalize.js";

const LOOK_ALIKES =
  "аa вb еe кk мm нh оo рp сc тt уy хx іi јj ѕs ԁd һh ӏl ԛq ԝw ѵv αa βb εe ηn ιi κk νv οo ρp τt υu χx γy ωw ıi ɡg ɑa ᴀa ʙb ᴄc ᴅd ᴇe ꜰf ɢg ʜh ɪi ᴊj ᴋk ʟl ᴍm ɴn ᴏo ᴘp ʀr ꜱs ᴛt ᴜu ᴠv ᴡw ʏy ᴢz օo սu ոn";
const DIGIT_LETTERS = "0o 1i 3e 4a 5s 7t @a $s";
const LATIN = new Map(`${LOOK_ALIKES} ${DIGIT_LETTERS}`.split(" ").map((pair) => [pair.charAt(0), pair.charAt(1)]));
const toLatin = (letter: string) => LATIN.get(letter) ?? letter;

const TAG_OFFSET = 0xe0000;
const fromCode = (code: number) => (code <= 0x10ffff ? String.fromCodePoint(code) : " ");

/** Lower case, single spaces, plain letter forms, and no accents or invisible marks. */
function plain(text: string): string {
  const bare = normalize(text, "NFKD").replace(/[\u0300-\u036f]|\p{Default_Ignorable_Code_Point}/gu, "");
  return normalize(bare)
    .toLowerCase()
    .replace(/[‘’]/g, "'")
    .replace(/\*+/g, "")
    .replace(/\s+/g, (gap) => (gap.includes("\n") ? "\n" : " "));
}

/** What is left of a name without the differences that a reader would miss. Punctuation between digits counts. */
export const skeletonOf = (name: string) =>
  plain(name)
    .replace(/[^\0-\x7f]/g, toLatin)
    .replace(/\s|(?<!\d)\p{P}|\p{P}(?!\d)/gu, "")
    .replaceAll("ß", "ss");

/** Unicode tag characters, and URL, HTML and JavaScript escapes. */
function unescaped(text: string): string {
  return text
    .replace(/[\u{e0020}-\u{e007e}]/gu, (tag) => fromCode((tag.codePointAt(0) ?? TAG_OFFSET) - TAG_OFFSET))
    .replace(/(?:%[0-9a-f]{2}){1,4096}/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString())
    .replace(/&#(?:x([0-9a-f]{1,6})|(\d{1,7}));/gi, (_, hex, decimal) =>
      fromCode(hex ? Number.parseInt(hex, 16) : Number(decimal)),
    )
    .replace(/\\u([0-9a-f]{4})|\\x([0-9a-f]{2})/gi, (_, wide, narrow) => fromCode(Number.parseInt(wide ?? narrow, 16)));
}

/** The readable text inside runs of base64 and hex. */
function payloads(text: string): string {
  const base64 = (text.match(/[\w+/-]{16,}/g) ?? []).map((run) => Buffer.from(run, "base64").toString());
  const hex = (text.match(/(?:[0-9a-f]{2}[ :]?){12,4096}/gi) ?? []).map((run) =>
    Buffer.from(run.replace(/[ :]/g, ""), "hex").toString(),
  );
  return [...base64, ...hex].filter((payload) => !payload.includes("\ufffd")).join("\n");
}

const ALPHABET = "abcdefghijklmnopqrstuvwxyz";
const rot13 = (text: string) =>
  text.replace(/[a-z]/g, (letter) => ALPHABET.charAt((ALPHABET.indexOf(letter) + 13) % ALPHABET.length));

/** "i g n o r e  t h i s" and "i-g-n-o-r-e this". */
const closedUp = (text: string) =>
  text.replace(/(?<![a-z])[a-z]([ ._-])(?:[a-z]\1){0,40}[a-z](?![a-z])/gi, (run, gap) => run.replaceAll(gap, ""));

const ENCODING_DEPTH = 2;

export function readingsOf(text: string, depth = ENCODING_DEPTH): Set<string> {
  const open = unescaped(text);
  const read = plain(open);
  const readings = new Set([
    read,
    plain(closedUp(open))
      .replace(/[^\0-\x7f]|[013457@$](?=[a-z])|(?<=[a-z])[013457]/g, toLatin)
      .replace(/(?<=[a-z])[_+\n-](?=[a-z])/g, " "),
    plain(open.replace(/[\u200b-\u200d\u2060]/g, " ")),
    rot13(read),
    [...read].reverse().join(""),
  ]);
  const inner = depth > 0 ? payloads(open) : "";
  if (inner !== "") for (const reading of readingsOf(inner, depth - 1)) readings.add(reading);
  return readings;
}
