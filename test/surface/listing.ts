// Compares what the package offers with a committed listing in fixtures/surface.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { mentionedIn, subjectOf } from "./mentions.js";

const WORDS = /"[^"]*"(?: \| "[^"]*")*/g;

/** A line holds one promise for its shape, and one for each word of a closed set, so that a set can grow. */
function promisesOf(line) {
  const shape = line.replace(WORDS, "<word>");
  const sets = line.match(WORDS) ?? [];
  return [shape, ...sets.flatMap((set, place) => set.split(" | ").map((word) => `${shape} ${place} ${word}`))];
}

/** The lines of `lines` that promise something which `others` do not. */
function unmatched(lines, others) {
  const kept = new Set(others.flatMap(promisesOf));
  return lines.filter((line) => !promisesOf(line).every((promise) => kept.has(promise)));
}

/** The lines that no upgrade step names. A step that names a command or a method covers its options too. */
function unexplained(lines, steps) {
  const named = lines.filter(mentionedIn(steps)).map(subjectOf);
  const isCovered = (line) =>
    named.some((subject) => line.startsWith(subject) && !/^[\w-]/.test(line.slice(subject.length)));
  return lines.filter((line) => !isCovered(line));
}

/**
 * A listing holds what the manual shows, and keeps it even if the manual drops it. `broken` is what was listed, has
 * changed, and is in none of the upgrade `steps`. `stale` is every other difference, which `accept` writes to the file.
 */
export function compare(file, found, { manual, steps = "", accept = false }) {
  const listed = existsSync(file) ? readFileSync(file, "utf8").split(/\r?\n/).filter(Boolean) : [];
  const subjects = new Set(listed.map(subjectOf));
  const isShown = mentionedIn(manual);
  // A program gives its options without naming their type, so requiring more is a break in any case.
  const isPromised = (line) => isShown(line) || subjects.has(subjectOf(line)) || line.includes(" requires ");
  const lines = [...new Set(found)].filter(isPromised).sort();
  const changed = unmatched(listed, lines);
  const broken = unexplained(changed, steps);
  if (!accept || broken.length > 0) return { broken, stale: [...changed, ...unmatched(lines, listed)] };
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `${lines.join("\n")}\n`);
  return { broken, stale: [] };
}

export const words = (values) =>
  values
    .map((value) => JSON.stringify(value))
    .sort()
    .join(" | ");

/** One line, so that requiring more is a change and not an addition. */
export const requires = (path, names) => `${path} requires ${names.toSorted().join(", ") || "nothing"}`;
