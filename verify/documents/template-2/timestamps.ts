// A page cannot check a token, and its reader chooses whom to trust. So what a token states is never tagged as proven.
import { firstPassing } from "../../log/packed.js";
import { type Content, figure } from "../template-1/markup.js";
import type { CarriedTimestamp } from "../version-2.js";
import { moment } from "./dates.js";
import { claim, code, list, note, paragraph, section } from "./parts.js";
import { written } from "./written.js";

const SHOWN = 12;

export type StampOf = (seq: number) => CarriedTimestamp | undefined;

/** Gives the earliest that covers an entry. */
export function stampsIn(timestamps: CarriedTimestamp[]): StampOf {
  const reachingFurther: CarriedTimestamp[] = [];
  for (const stamp of timestamps.toSorted((a, b) => Date.parse(a.time) - Date.parse(b.time))) {
    if (stamp.size > (reachingFurther.at(-1)?.size ?? 0)) reachingFurther.push(stamp);
  }
  return (seq) => reachingFurther[firstPassing(reachingFurther, ({ size }) => size > seq)];
}

/** For an opening. `seq` is the last entry that the page is about. */
export function stampInBrief(timestamps: CarriedTimestamp[], seq: number): Content {
  const stamp = stampsIn(timestamps)(seq);
  return (
    stamp &&
    claim("yours", [
      ["A timestamp in this file says that this had been logged by ", moment(stamp.time), ". "],
      "It counts if you trust the service that issued it.",
    ])
  );
}

const lineOf = ({ time, authority, size }: CarriedTimestamp) => [
  moment(time),
  [", from ", written(authority), `, for the log up to change ${figure(size)}.`],
];

export const timestampSection = (timestamps: CarriedTimestamp[]): Content =>
  timestamps.length > 0 &&
  section(
    claim("yours", "Timestamps"),
    paragraph([
      "A timestamp is an outside service's signed note of when it saw the log. Anyone can run such a service under any name. ",
      "So get the certificate of one that you trust, and give it to the verifier page under “More checks”, or add ",
      [code("--tsa-cert FILE"), " to the command. Until then, these times and names are the owner's word."],
    ]),
    list(timestamps.slice(-SHOWN).map(lineOf)),
    timestamps.length > SHOWN && note(`These are the last ${SHOWN} of ${figure(timestamps.length)}.`),
  );
