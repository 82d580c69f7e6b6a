import { termKey, termsOf } from "./terms.js";

/** What the index holds of one entry. None of it may change while the entry's owner lives. */
export interface IndexedDocument {
  seq: number;
  /** Empty for a document that is only looked up, such as a party. */
  text: string;
  scope: string;
  session?: string | undefined;
  /** Milliseconds since 1970, like `recordedAt`. */
  validFrom: number;
  recordedAt: number;
  /** Exact terms, such as `subject\0John`. */
  lookups: string[];
  /** Sixteen bits from which the caller can bound a record's rank without opening it. */
  traits?: number;
}

/** The unforgotten documents with `fromSeq <= seq < toSeq`, in log order. */
export type DocumentSource = (fromSeq: number, toSeq: number) => Iterable<IndexedDocument>;

/** A document reduced to numbers. `keys` has one key for each occurrence of a term. */
export interface AnalysedDocument {
  seq: number;
  /** A hash of scope and session, or 0. */
  session: number;
  validDay: number;
  recordedSecond: number;
  length: number;
  traits: number;
  keys: number[];
}

export const DAY_MS = 86_400_000;

// No word starts with a control character, so these never meet a word's key.
export const lookupKey = (term: string) => termKey(`\x01${term}`);
export const scopeKey = (scope: string) => termKey(`\x02${scope}`);

export function analyse(document: IndexedDocument): AnalysedDocument {
  const { seq, text, scope, session } = document;
  const keys = document.lookups.map(lookupKey);
  let length = 0;
  if (text !== "") keys.push(scopeKey(scope));
  for (const { key, role } of termsOf(text)) {
    keys.push(key);
    if (role === "word") length++;
  }
  return {
    seq,
    session: session === undefined || text === "" ? 0 : (termKey(`${scope}\0${session}`) % 0x7fffffff) + 1,
    validDay: Math.floor(document.validFrom / DAY_MS),
    recordedSecond: Math.floor(document.recordedAt / 1000),
    length: Math.min(length, 0xffff),
    traits: document.traits ?? 0,
    keys,
  };
}
