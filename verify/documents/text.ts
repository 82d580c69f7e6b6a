// A user's file, as its reader will see it: docs/verifying.md, "Files".
// A file's name chooses the program that shows it. So evidence counts only under a name that shows it as it was checked.
import { attempt, utf8 } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import { failed, unchecked } from "../core/problem.js";
import { type InputFile, readWithin } from "../log/folder.js";

export interface NamedText {
  name: string;
  /** As `tidied` gives them, or none if they are not UTF-8. A report is too long to be held as a string too. */
  bytes: Uint8Array;
}

const [TAB, LF, CR, SPACE] = [0x09, 0x0a, 0x0d, 0x20];
export const LESS_THAN = 0x3c;
const DECODED_AT_ONCE = 64 * 1024;
const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];
/** How a document, a verdict and a page begin. No other file is long. */
const LONG_OPENINGS = [...utf8("{<")];

/**
 * A user's text file without what editors and mail add: a byte order mark, carriage returns, and blanks at the end of a
 * line or around the whole. It works in place, and fills the room that it gains with blanks.
 */
function tidied(bytes: Uint8Array): Uint8Array {
  const hasMark = BYTE_ORDER_MARK.every((byte, at) => bytes[at] === byte);
  let [length, endOfLine, endOfText] = [0, 0, 0];
  for (let at = hasMark ? BYTE_ORDER_MARK.length : 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    const endsLine = byte === LF || byte === CR;
    const isBlank = byte === SPACE || byte === TAB;
    if (length === 0 && (endsLine || isBlank)) continue;
    if (byte === CR && bytes[at + 1] === LF) at++;
    if (endsLine) length = endOfLine;
    bytes[length++] = endsLine ? LF : byte;
    if (!isBlank) endOfLine = length;
    if (!isBlank && !endsLine) endOfText = length;
  }
  return bytes.fill(SPACE, length).subarray(0, endOfText);
}

const strictDecoder = () => new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

function isUtf8(bytes: Uint8Array): boolean {
  const decoder = strictDecoder();
  const decodeAll = () => {
    for (let at = 0; at < bytes.length; at += DECODED_AT_ONCE) {
      decoder.decode(bytes.subarray(at, at + DECODED_AT_ONCE), { stream: true });
    }
    return decoder.decode();
  };
  return attempt(decodeAll) !== undefined;
}

/** Tidied bytes as text, with its last line ended. Empty if they are not UTF-8. */
export const textOf = (bytes: Uint8Array): string => attempt(() => `${strictDecoder().decode(bytes)}\n`) ?? "";

export const plainText = (bytes: Uint8Array): string => textOf(tidied(bytes));

/** Whether `text` is `expected`, tidied. That must begin with no blank, have no carriage return, and end in one newline. */
export function isPlainTextOf(text: Uint8Array, expected: Iterable<Uint8Array>): boolean {
  let [at, afterLastMark, areBlanksSame] = [0, 0, true];
  for (const piece of expected) {
    for (let i = 0; i < piece.length; i++) {
      const byte = piece[i];
      if (byte === LF) [at, areBlanksSame] = [afterLastMark, true];
      const isSame = byte === (at === text.length ? LF : text[at]);
      at++;
      if (byte === SPACE || byte === TAB) areBlanksSame &&= isSame;
      else if (isSame && areBlanksSame) afterLastMark = at;
      else return false;
    }
  }
  return at === text.length + 1;
}

export async function readNamedText(file: InputFile, maxBytes: number = LIMITS.fileBytes): Promise<NamedText> {
  const bytes = tidied(await readWithin(maxBytes, file));
  // With the newline that ends its last line.
  if (bytes.length + 1 > LIMITS.proofBytes && !LONG_OPENINGS.includes(bytes[0] ?? 0)) {
    const most = `a proof or checkpoint has at most ${LIMITS.proofBytes} bytes`;
    throw unchecked("too_large", `${file.name} does not begin as JSON or a page does, and ${most}.`);
  }
  return { name: file.name, bytes: isUtf8(bytes) ? bytes : new Uint8Array() };
}

/** For a file that is never a page. */
export async function readShownAsText(file: InputFile, maxBytes: number): Promise<string> {
  const named = await readNamedText(file, maxBytes);
  checkShownAsText(named);
  return textOf(named.bytes);
}

/** Endings that a browser or an office program draws, and does not show as text. */
const DRAWN = /^([a-z]?html?|xht|mht|hta|svgz?|xml|xslt?|md|markdown|pdf|rtf|eml|[ct]sv|xlsx?|docx?)$/;
/** Endings under which markup is known to stay text. */
const PLAIN = ["", "json", "txt"];

/** Windows drops dots and blanks from the end of a name. */
function endingOf(path: string): string {
  const [, ...endings] = (path.split(/[/\\]/).at(-1) ?? "").split(".");
  const ending = endings.map((part) => part.trim()).findLast((part) => part !== "");
  return ending?.toLowerCase() ?? "";
}

function misnamed(name: string, ending: string) {
  const cure = `Rename it to end in .${ending}, and read it so.`;
  return failed("file_misnamed", `What ${name} shows under that name is not what was signed. ${cure}`);
}

/** For every file but a page. */
export function checkShownAsText({ name, bytes }: NamedText): void {
  const ending = endingOf(name);
  const mayBeTakenForMarkup = bytes.includes(LESS_THAN) && !PLAIN.includes(ending);
  if (DRAWN.test(ending) || mayBeTakenForMarkup) throw misnamed(name, "txt");
}

/** A page's text is escaped for HTML, and would be markup or a formula to any other program that draws it. */
export function checkShownAsPage({ name }: NamedText): void {
  const ending = endingOf(name);
  if (DRAWN.test(ending) && !/^html?$/.test(ending)) throw misnamed(name, "html");
}
