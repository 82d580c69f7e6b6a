import { entryOf } from "../../base/maps.js";
import type { Calling } from "../records/context.js";
import type { StoredRecord } from "../records/model.js";
import { type Clash, clashBetween, mayConflict, type Wording, wordingOf } from "../records/versions/clash.js";

/**
 * How far past the limit a hit's rivals are looked for. A text that differs by a number from this many others is one of
 * a series, such as invoices, and contradicts none of them.
 */
export const CONFLICT_DEPTH = 5;
/** Comparing is quadratic, so only the best records are compared, and fewer if each pair costs a call to a hook. */
const MOST_COMPARED = 100;
const MOST_ASKED = 12;
/** Past this a text is a document, not a claim. */
export const MAX_CLAIM_LENGTH = 2000;

/** For each of these records that others of them contradict, those others' ids. It runs outside transactions. */
export async function conflictsAmong({ settings }: Calling, found: StoredRecord[], warnings: string[]) {
  const { incompatible } = settings;
  const records = found
    .slice(0, incompatible ? MOST_ASKED : MOST_COMPARED)
    .filter(({ body }) => body.text.length <= MAX_CLAIM_LENGTH);
  const wordings = new Map<StoredRecord, Wording>();
  const wording = (record: StoredRecord) => entryOf(wordings, record, () => wordingOf(record.body.text));
  const pairs: { ids: string[]; clash: Clash | true }[] = [];
  try {
    for (const [place, left] of records.entries()) {
      for (const right of records.slice(place + 1)) {
        if (!mayConflict(left.body, right.body)) continue;
        const clash =
          clashBetween(wording(left), wording(right)) ??
          (incompatible && (await incompatible(left.body.text, right.body.text)));
        if (clash) pairs.push({ ids: [left.id, right.id], clash });
      }
    }
  } catch {
    warnings.push("The `incompatible` hook failed, so some conflicts may not be marked.");
  }
  const byNumber = rivalsIn(pairs.filter(({ clash }) => clash === "number"));
  const inSeries = (id: string) => (byNumber.get(id)?.length ?? 0) >= CONFLICT_DEPTH;
  return rivalsIn(pairs.filter(({ ids, clash }) => clash !== "number" || !ids.some(inSeries)));
}

function rivalsIn(pairs: { ids: string[] }[]): Map<string, string[]> {
  const rivals = new Map<string, string[]>();
  for (const { ids } of pairs) {
    for (const id of ids) rivals.set(id, [...(rivals.get(id) ?? []), ...ids.filter((other) => other !== id)]);
  }
  return rivals;
}
