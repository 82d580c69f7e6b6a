// A file's name chooses the program that shows it. So evidence counts only under a name that shows it as it was checked.
import { failed } from "../core/problem.js";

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
export function checkShownAsText(name: string, text: string): void {
  const ending = endingOf(name);
  if (DRAWN.test(ending) || (text.includes("<") && !PLAIN.includes(ending))) throw misnamed(name, "txt");
}

/** A page's text is escaped for HTML, and would be markup or a formula to any other program that draws it. */
export function checkShownAsPage(name: string): void {
  const ending = endingOf(name);
  if (DRAWN.test(ending) && !/^html?$/.test(ending)) throw misnamed(name, "html");
}
