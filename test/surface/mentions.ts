// Whether a text shows the name that a line of a listing is about.
import { readdirSync, readFileSync } from "node:fs";

/** One spelling for `dryRun`, `dry_run` and `--dry-run`: the manual gives a name once for all doors. */
const plain = (name) => name.replace(/[-_]/g, "").toLowerCase();

export const codeIn = (markdown) => (markdown.match(/```[\s\S]*?```|`[^`]+`/g) ?? []).join("\n");

/** What a line is about, without its type, its parameters or what it requires. */
export function subjectOf(line) {
  const [before] = line.split(/: | (?:requires|serves|extends|for|=) /);
  return before.replace(/\.__init__|\?| [<(].*|\([^)]*$/g, "");
}

/** Gives a test of whether the code in `markdown` has the last name of a line's subject. */
export function mentionedIn(markdown) {
  const names = new Set((codeIn(markdown).match(/[\w-]+/g) ?? []).map(plain));
  return (line) =>
    names.has(
      plain(
        subjectOf(line)
          .match(/[\w-]+/g)
          .at(-1),
      ),
    );
}

export function readManual() {
  const pages = readdirSync("docs").filter((name) => name.endsWith(".md") && name !== "contributing.md");
  return ["README.md", ...pages.map((name) => `docs/${name}`)].map((file) => readFileSync(file, "utf8")).join("\n");
}

/** The upgrade steps of the coming release. Those of an earlier one excuse no new break. */
export function upgradeSteps(changelog) {
  const unreleased = changelog.split(/^## /m).find((section) => section.startsWith("Unreleased")) ?? "";
  return unreleased.split(/^### /m).find((section) => section.startsWith("Upgrading")) ?? "";
}
