// A file's name chooses the program that shows it. So evidence counts only under a name that shows it as it was checked.
import { failed } from "./problem.js";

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

/** For every file but a page, whose markup is all the template's. */
export function checkShownAsText(name: string, text: string): void {
  const ending = endingOf(name);
  const mayBeDrawn = DRAWN.test(ending) || (text.includes("<") && !PLAIN.includes(ending));
  if (!mayBeDrawn) return;
  throw failed(
    "file_misnamed",
    `${name} is not a page, so what it shows under that name is not what was signed. Rename it to end in .txt, and read it so.`,
  );
}
