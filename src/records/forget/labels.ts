// A hidden record's label, such as a decision's id, is the caller's own text, and may name somebody whom it is not about.

import type { NumberSet } from "../../../base/number-set.js";
import { allOf } from "../../search/selection.js";
import { fold } from "../../search/terms.js";
import type { Reader } from "../../store/reader.js";
import type { Reading } from "../context.js";
import { lookup, readingsOf, wordsOf } from "../lookups.js";
import type { StoredRecord } from "../model.js";
import { readable } from "../salvage.js";

/** Shorter names turn up in ids by chance. */
const SHORTEST_GUARDED_NAME = 4;

export function hasWords(label: string, name: string): boolean {
  const spaced = (words: string[]) => ` ${words.join(" ")} `;
  return readingsOf(label).some((words) => spaced(words).includes(spaced(wordsOf(name))));
}

const squeezed = (text: string) => fold(text).replace(/[\s\p{P}]/gu, "");

/** Separators are dropped, so that "dsr-alicesmith2" is seen to hold "Alice Smith". */
export const hasLetters = (label: string, name: string) =>
  [...name].length >= SHORTEST_GUARDED_NAME && squeezed(name) !== "" && squeezed(label).includes(squeezed(name));

/** Whether a text about `subject` has a name only as a part of theirs, as "loan-ann-smith" has "Ann". */
export function hasOnlyWithin(text: string, name: string, subject: string | undefined): boolean {
  if (subject === undefined || subject === name) return false;
  const [part, whole] = [squeezed(name), squeezed(subject)];
  return whole.includes(part) && !squeezed(text).replaceAll(whole, " ").includes(part);
}

/** As the adapters make them up, in either language. */
const MADE_UP = /^(search|turn)-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** "Loan" and "May" are names too. So in a decision about another, which used none of `theirs`, only the caller can tell. */
export const mayBeMereWord = ({ catalog }: Reader, { seq, body }: StoredRecord, name: string, theirs: NumberSet) =>
  wordsOf(name).length === 1 && (body.subject ?? name) !== name && !catalog.cited(seq).some((used) => theirs.has(used));

/**
 * Those whose labels have a name as whole words. A name of digits alone could be any serial number, so it counts only in a
 * record that cites one of `theirs`. In such a record, so does a name inside a word.
 */
export function labelledWith(
  { store, index }: Reading,
  name: string,
  scope: string | undefined,
  theirs: Iterable<number>,
): StoredRecord[] {
  const words = wordsOf(name);
  if (words.length === 0) return [];
  const citing = new Set<number>();
  for (const seq of theirs) for (const citer of store.catalog.citing(seq)) citing.add(citer);
  const selection = allOf(...words.map((word) => lookup.labelWord(word, scope)));
  const others = /\p{L}/u.test(name) ? index.lookup(store, selection).filter((seq) => !citing.has(seq)) : [];
  return [
    ...readable(store, citing).filter(({ body: { label = "" } }) => hasWords(label, name) || hasLetters(label, name)),
    ...readable(store, others).filter(
      ({ body }) => hasWords(body.label ?? "", name) && body.scope === (scope ?? body.scope),
    ),
  ].filter(({ body: { label = "", subject } }) => !MADE_UP.test(label) && !hasOnlyWithin(label, name, subject));
}
