// A user's file, as its reader will see it: docs/verifying.md, "Files".
// A file's name chooses the program that shows it. So evidence counts only under a name that shows it as it was checked.
import { attempt, fromUtf8 } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import { failed } from "../core/problem.js";
import { type InputFile, readWithin } from "../log/folder.js";

export interface NamedText {
  name: string;
  /** As `plainText` gives it. */
  text: string;
}

/**
 * A user's text file without what editors and mail add: a byte order mark, carriage returns, and blanks at the end of a
 * line or around the whole. Empty if it is not UTF-8.
 */
export function plainText(bytes: Uint8Array): string {
  const text = attempt(() => fromUtf8(bytes));
  if (text === undefined) return "";
  const lines = text.replace(/(?<![ \t])[ \t]*(?:\r\n?|\n)/g, "\n");
  return `${lines.replace(/^[ \t\n]+|(?<![ \t\n])[ \t\n]+$/g, "")}\n`;
}

export async function readNamedText(file: InputFile): Promise<NamedText> {
  return { name: file.name, text: plainText(await readWithin(LIMITS.fileBytes, file)) };
}

/** For a file that is never a page. */
export async function readShownAsText(file: InputFile): Promise<string> {
  const named = await readNamedText(file);
  checkShownAsText(named);
  return named.text;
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
export function checkShownAsText({ name, text }: NamedText): void {
  const ending = endingOf(name);
  const mayBeTakenForMarkup = text.includes("<") && !PLAIN.includes(ending);
  if (DRAWN.test(ending) || mayBeTakenForMarkup) throw misnamed(name, "txt");
}

/** A page's text is escaped for HTML, and would be markup or a formula to any other program that draws it. */
export function checkShownAsPage({ name }: NamedText): void {
  const ending = endingOf(name);
  if (DRAWN.test(ending) && !/^html?$/.test(ending)) throw misnamed(name, "html");
}
