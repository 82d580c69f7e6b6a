import type { Reader } from "../store/reader.js";
import { termKey } from "./terms.js";
import { lookupKey, nameKeys, pushKeys } from "./text-keys.js";

/** What the index holds of one entry. None of it may change while the entry's owner lives. */
export interface IndexedDocument {
  seq: number;
  /** Empty for a document that is only looked up, such as a party. */
  text: string;
  scope: string;
  session?: string | undefined;
  /** Milliseconds since 1970. */
  validFrom: number;
  /** Exact terms, such as `subject\0John`. */
  lookups: string[];
  /** Who said it, or whom it is about. A query that names one of them favours the document. */
  names?: string[];
  /** Sixteen bits from which the caller can bound a record's rank without opening it. */
  traits?: number;
  /** Thirty-two more, for its filters. */
  marks?: number;
}

/** The unforgotten documents with `fromSeq <= seq < toSeq`, in log order. */
export type DocumentSource = (store: Reader, fromSeq: number, toSeq: number) => Iterable<IndexedDocument>;

export const DAY_MS = 86_400_000;

/** The label that opens a line of a transcript, as in `Ana Silva: hello`. */
const SPEAKER = /^([^\s:]{1,24}(?: [^\s:]{1,24}){0,2})(?:: |：)/;
export const MAX_LENGTH = 0x7fff;

export function analyse(document: IndexedDocument) {
  const { seq, text, scope, session } = document;
  const keys: number[] = [];
  for (const term of document.lookups) keys.push(lookupKey(term));
  const speaker = SPEAKER.exec(text)?.[1];
  if (speaker) for (const key of nameKeys(speaker)) keys.push(key);
  for (const name of document.names ?? []) for (const key of nameKeys(name)) keys.push(key);
  const length = pushKeys(text, keys);
  return {
    seq,
    /** A hash of scope and session, or 0. */
    session: session === undefined || text === "" ? 0 : (termKey(`${scope}\0${session}`) % 0x7fffffff) + 1,
    validDay: Math.floor(document.validFrom / DAY_MS),
    /** Its words, and 0 only for a document with no text. */
    length: text === "" ? 0 : Math.max(1, Math.min(length, MAX_LENGTH)),
    asks: /[?？؟](?!\w)/.test(text),
    traits: document.traits ?? 0,
    marks: document.marks ?? 0,
    keys,
  };
}

/** A document reduced to numbers. `keys` has one key for each occurrence of a term, its lookups first. */
export type AnalysedDocument = ReturnType<typeof analyse>;
