// One entry on its own: docs/formats.md, "Entries". How entries must relate to each other is in log/rules.ts.
import { isCount, isDay, isHash, isId, isObject, matches, parseJson } from "./encoding.js";
import { LIMITS } from "./limits.js";
import { failed, unchecked } from "./problem.js";

export interface Seal {
  body: string;
  key: string;
}

export const STATUSES = ["active", "superseded", "invalidated", "archived", "held", "rejected"] as const;
export type RecordStatus = (typeof STATUSES)[number];
export type Continued = { origin: string; size: number; root: string };
type Lineage = { derived_from?: string[]; supersedes?: string; policy?: string };

export type Entry = { v: 1; seq: number; prev: string; day: string; erased: number; id: string } & (
  | { type: "genesis"; continues?: Continued }
  | ({ type: "record"; seal: Seal; status: RecordStatus } & Lineage)
  | ({ type: "change"; seal: Seal; record: string; action: string; status?: RecordStatus } & Lineage)
  | { type: "party"; seal: Seal }
  | { type: "event"; seal: Seal; action: string }
  | { type: "erasure"; seal: Seal }
  | { type: "tombstone"; erasure: string; record: string }
  | { type: "tombstone"; erasure: string; party: string; entries: string[] }
);

export type Tombstone = Entry & { type: "tombstone" };

type Test = (value: unknown) => boolean;

/** An object with these fields and no others, in the sorted order of RFC 8785. A name ending in `?` is optional. */
function shape(fields: Record<string, Test>): Test {
  const rules = Object.entries(fields)
    .map(([name, test]) => ({ name: name.replace("?", ""), optional: name.endsWith("?"), test }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  return (value) => {
    if (!isObject(value)) return false;
    const names = Object.keys(value);
    let next = 0;
    for (const { name, optional, test } of rules) {
      if (names[next] === name && test(value[name])) next++;
      else if (!optional) return false;
    }
    return next === names.length;
  };
}

const isWord = matches(/^[a-z_]{1,32}$/);
const isOrigin = matches(/^memseal\/[1-9A-HJ-NP-Za-km-z]{32,44}$/);
const isStatus: Test = (value) => STATUSES.some((status) => status === value);
const isIds: Test = (value) => Array.isArray(value) && value.length <= LIMITS.idsInEntry && value.every(isId);
const seal = shape({ body: isHash, key: isHash });
const lineage = { "derived_from?": isIds, "supersedes?": isId, "policy?": isWord };
const entryWith = (fields: Record<string, Test>) =>
  shape({
    v: (v) => v === 1,
    seq: isCount,
    prev: isHash,
    day: isDay,
    type: isWord,
    erased: isCount,
    id: isId,
    ...fields,
  });

const SHAPES = new Map<unknown, Test[]>([
  ["genesis", [entryWith({ "continues?": shape({ origin: isOrigin, size: isCount, root: isHash }) })]],
  ["record", [entryWith({ seal, status: isStatus, ...lineage })]],
  ["change", [entryWith({ seal, record: isId, action: isWord, "status?": isStatus, ...lineage })]],
  ["party", [entryWith({ seal })]],
  ["event", [entryWith({ seal, action: isWord })]],
  ["erasure", [entryWith({ seal })]],
  [
    "tombstone",
    [entryWith({ erasure: isId, record: isId }), entryWith({ erasure: isId, party: isId, entries: isIds })],
  ],
]);

/** Reads an entry's exact text, and admits nothing that docs/formats.md does not list. */
export function parseEntry(text: string): Entry {
  // Every admitted field is ASCII, so characters are bytes.
  const value = text.length <= LIMITS.entryBytes ? parseJson(text) : undefined;
  if (!isObject(value)) {
    throw failed("entry_malformed", `An entry is a JSON object of at most ${LIMITS.entryBytes} bytes.`);
  }
  if (isCount(value.v) && value.v > 1) {
    throw unchecked("format_unsupported", `An entry has version ${value.v}. Use a newer verifier.`);
  }
  if (!SHAPES.get(value.type)?.some((fits) => fits(value))) {
    throw failed("entry_malformed", "An entry has a field that is missing, unknown, out of order or ill-formed.");
  }
  // With the order of fields settled, this leaves one spelling: no spaces, escapes or repeated names.
  if (JSON.stringify(value) !== text) throw failed("entry_malformed", "An entry is not canonical JSON.");
  return value as Entry;
}

export const isTombstone = (entry: Entry): entry is Tombstone => entry.type === "tombstone";
export const isRequestEvent = (entry: Entry): boolean => entry.type === "event" && entry.action === "request";
export const isRecovery = (entry: Entry): boolean => entry.type === "event" && entry.action === "recovery";

/** The record or party that a tombstone is for. */
export const erasedBy = (tombstone: Tombstone): string => ("record" in tombstone ? tombstone.record : tombstone.party);
