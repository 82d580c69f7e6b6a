// What a verdict on a log says, in plain words. Each sentence claims only what the checks establish.

import type { OtherLines } from "../core/witness.js";
import type { LogFacts } from "./log.js";

export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${count.toLocaleString("en-US")} ${count === 1 ? one : many}`;
const entries = (count: number) => counted(count, "entry", "entries");

export const UNANCHORED =
  "That the key signed no other history, or when it signed this one: name the anchors with --from or --network.";

function age(time: string): string {
  const minutes = Math.max(0, Math.floor((Date.now() - Date.parse(time)) / 60_000));
  if (minutes < 120) return counted(minutes, "minute");
  return minutes < 48 * 60 ? counted(Math.floor(minutes / 60), "hour") : counted(Math.floor(minutes / 1440), "day");
}

export function provenOfLog({ place, anchors, checked }: LogFacts): string[] {
  const [oldest] = anchors;
  const newest = anchors.find(({ size }) => size === checked.consistency);
  if (!oldest || !newest) return [];
  const signed = counted(anchors.length, place === "folder" ? "bundle" : "anchor");
  const claims = [`This key signed a log of ${entries(newest.size)}. Across ${signed} it only grew.`];
  for (const { size, block_time: time } of new Set([oldest, newest])) {
    if (time)
      claims.push(
        `The first ${entries(size)} had been fixed by ${time}, ${age(time)} ago, by the ${place} node's block time.`,
      );
  }
  if (checked.entries > 0) {
    const tombstones = counted(checked.tombstones, "tombstone");
    claims.push(
      `Entries 0 to ${checked.entries - 1} were replayed: they keep the log's rules, hash to the signed root and hold ${tombstones}.`,
    );
  }
  if (checked.bodies > 0)
    claims.push(
      `Each entry's seal matches its encrypted body, for the ${counted(checked.bodies, "body", "bodies")} published.`,
    );
  return claims;
}

export function notProvenOfLines(lines: OtherLines[]): string[] {
  const unverified = lines.reduce((total, ofNote) => total + ofNote.unverified, 0);
  if (unverified === 0) return [];
  const what = `Anything about ${counted(unverified, "line")} under a checkpoint in the name of a witness`;
  return [`${what}. Anyone can add one: it counts only if you name that witness with --witness.`];
}

export function notProvenOfLog({ place, nodes, anchors, checked, ignored }: LogFacts): string[] {
  const size = anchors.at(-1)?.size;
  if (size === undefined) return [];
  const lost = anchors.filter(({ bundle }) => bundle === "covered").length;
  const omission =
    nodes > 1
      ? `All ${nodes} nodes could have left out a newer anchor`
      : "One node was asked, and it could have left out a newer anchor";
  return [
    place === "folder"
      ? "When any of this was signed, or that it is the only history. A folder proves as much as it is out of the owner's hands, and its newest bundles can be removed unseen: keep a checkpoint for --since."
      : `That the newest anchor seen is the newest. ${omission}, and other networks were not asked: use --since or another --rpc.`,
    place === "localnet" && "Anything that lasts: a localnet is a simulation on one machine.",
    place === "devnet" && "Anything that lasts: devnet may be reset.",
    `Anything recorded after entry ${size - 1}.`,
    checked.entries < size && `What entries ${checked.entries} to ${size - 1} say: they were not replayed.`,
    checked.bodies === 0 && "Anything about bodies: none was checked.",
    lost > 0 &&
      `What was in ${counted(lost, "lost bundle")}, beyond the entries and bodies that a later bundle covers.`,
    place === "folder" &&
      ignored.unrelated > 0 &&
      `Anything about ${counted(ignored.unrelated, "JSON file")} of another kind in the folder.`,
    "That the entries' days are true, or that nobody kept a key or text that a tombstone says was destroyed.",
  ].filter((claim) => claim !== false);
}
