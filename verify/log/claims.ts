// What a verdict on a log says, in plain words: docs/verifying.md, "What a verdict proves". Nothing is decided here.
import type { Claims } from "../core/problem.js";
import type { OtherLines } from "../core/witness.js";
import type { LogFacts } from "./log.js";

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${count.toLocaleString("en-US")} ${count === 1 ? one : many}`;
export const countedEntries = (count: number) => counted(count, "entry", "entries");

export const UNANCHORED =
  "That the key signed no other history, or when it signed this one: name the anchors with --from or --network.";

/** For lists in which a line is written `condition && "Sentence."`: those whose condition holds. */
export const sentences = (lines: (string | false | null | undefined)[]): string[] =>
  lines.filter((line): line is string => Boolean(line));

/** `ofPlace` is what no check of that folder or network can prove. */
export const claimsOfLog = (facts: LogFacts, ofPlace: string[], now: number): Claims => ({
  proven: provenOf(facts, now),
  notProven: [...ofPlace, ...notProvenOf(facts)],
});

function provenOf({ place, anchors, checked }: LogFacts, now: number): string[] {
  const [oldest] = anchors;
  const newest = anchors.find(({ size }) => size === checked.consistency);
  if (!oldest || !newest) return [];
  const signed = counted(anchors.length, place === "folder" ? "bundle" : "anchor");
  const fixed = ({ size, block_time: time }: typeof oldest) =>
    time &&
    `The first ${countedEntries(size)} had been fixed by ${time}, ${spanOf((now - Date.parse(time)) / 1000)} ago, by the ${place} node's block time.`;
  return sentences([
    `This key signed a log of ${countedEntries(newest.size)}. Across ${signed} it only grew.`,
    fixed(oldest),
    newest !== oldest && fixed(newest),
    checked.entries > 0 &&
      `Entries 0 to ${checked.entries - 1} were replayed: they keep the log's rules, hash to the signed root and hold ${counted(checked.tombstones, "tombstone")}.`,
    checked.bodies > 0 &&
      `Each entry's seal matches its encrypted body, for the ${counted(checked.bodies, "body", "bodies")} published.`,
  ]);
}

export function spanOf(seconds: number): string {
  const minutes = Math.max(0, Math.floor(seconds / 60));
  if (minutes < 120) return counted(minutes, "minute");
  return minutes < 48 * 60 ? counted(Math.floor(minutes / 60), "hour") : counted(Math.floor(minutes / 1440), "day");
}

function notProvenOf({ place, anchors, checked, ignored }: LogFacts): string[] {
  const size = anchors.at(-1)?.size;
  if (size === undefined) return [];
  const lost = anchors.filter(({ bundle }) => bundle === "covered").length;
  const otherFiles = place === "folder" ? ignored.unrelated : 0;
  return sentences([
    `Anything recorded after entry ${size - 1}.`,
    checked.entries < size && `What entries ${checked.entries} to ${size - 1} say: they were not replayed.`,
    checked.bodies === 0 && "Anything about bodies: none was checked.",
    lost > 0 &&
      `What was in ${counted(lost, "lost bundle")}, beyond the entries and bodies that a later bundle covers.`,
    otherFiles > 0 && `Anything about ${counted(otherFiles, "JSON file")} of another kind in the folder.`,
    "That the entries' days are true, or that nobody kept a key or text that a tombstone says was destroyed.",
  ]);
}

export function notProvenOfLines(lines: OtherLines[]): string[] {
  const unverified = lines.reduce((total, ofNote) => total + ofNote.unverified, 0);
  if (unverified === 0) return [];
  const what = `Anything about ${counted(unverified, "line")} under a checkpoint in the name of a witness`;
  return [`${what}. Anyone can add one: it counts only if you name that witness with --witness.`];
}
