// What an erasure leaves that its caller should hear of. Nothing here changes the store.

import escapeStringRegexp from "escape-string-regexp";
import { stringsIn } from "../../../base/json.js";
import { normalize } from "../../../base/normalize.js";
import { skeletonOf } from "../../guard/readings.js";
import { allOf } from "../../search/selection.js";
import { fold } from "../../search/terms.js";
import type { Reader } from "../../store/reader.js";
import { isInScope, scopeFilter } from "../caller.js";
import type { Reading } from "../context.js";
import { lookup, recordsIn } from "../lookups.js";
import type { ChangeBody, RecordBody } from "../model.js";
import { loadParty, partiesIn } from "../parties.js";
import { readable } from "../salvage.js";
import type { NamedParty } from "../transfer/export.js";
import { companionsOf } from "./companions.js";
import { reachOfSubject, type SubjectSelector } from "./subject.js";

/** The fields in memseal's own words are named and left out, so that a new field is searched unasked. */
function wordsOfRecord(body: RecordBody): string[] {
  const { at, state, parties, kind, origin, importance, made_by, corrects, valid_from, attestation, ...given } = body;
  return Object.values(given).flatMap(stringsIn);
}

/** The reasons and matters that were ever sealed with a record or a party. */
function wordsOfChanges(store: Reader, owner: number): string[] {
  return store.catalog.changes(owner).flatMap((seq) => {
    const { detail = {}, state } = store.bodies.open<ChangeBody>(seq)?.body ?? {};
    return stringsIn([Object.values(detail), state?.legal_holds?.map(({ matter }) => matter)]);
  });
}

/** Adapters keep JSON as text, in which a line break before a name reads as the letter n. */
const unescaped = (text: string) =>
  text.replace(/\\{1,8}(?:u([0-9a-f]{4})|[bfnrt]|(["/]))/gi, (_, code, plain) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (plain ?? " "),
  );

/** A longer name is known by its start. Compiling a pattern costs the square of its words. */
const MOST_WORDS = 64;

/** Where a name has a space, a text may have any separators. Those beside it go with it, or the search would backtrack. */
export function namePattern(name: string): RegExp {
  const spaced = name.replace(/[\s_.-]+/g, (separators) => (/\s/.test(separators) ? " " : separators)).trim();
  const words = spaced === "" ? [name] : spaced.split(" ", MOST_WORDS);
  const before = /^[a-z0-9]/.test(spaced) ? "(?<![a-z0-9])" : "";
  const after = /[a-z0-9]$/.test(words.join(" ")) ? "(?![a-z0-9])" : "";
  return new RegExp(before + words.map(escapeStringRegexp).join("[\\s_.-]+") + after);
}

/** Whether any of some texts has a name as a whole, whatever its case, accents or spacing. */
function finderOf(name: string): (texts: string[]) => boolean {
  const plain = (text: string) =>
    normalize(fold(text), "NFD")
      .replace(/[\u0300-\u036f]/g, "")
      .replaceAll("’", "'");
  const pattern = namePattern(plain(name).trim());
  return (texts) =>
    texts.some((text) => pattern.test(plain(text)) || (text.includes("\\") && pattern.test(plain(unescaped(text)))));
}

/** The decisions and replies that stay beside the records `taken`, which are known by their ids. */
function* decisionsLeft(context: Reading, selector: SubjectSelector, within: string | undefined, taken: Set<string>) {
  const { store, index } = context;
  const { catalog } = store;
  const all = index.lookup(store, { any: [lookup.hidden("decision", within), lookup.hidden("reply", within)] });
  if (all.length === 0) return;
  const going = reachOfSubject(context, selector).records.filter(
    (seq) => catalog.isHidden(seq) || taken.has(catalog.idOf(seq)),
  );
  const gone = new Set([...going, ...companionsOf(store, going)]);
  for (const seq of all)
    if (!gone.has(seq)) yield* readable(store, [seq]).filter(({ body }) => isInScope(within, body.scope));
}

/** Reads every record in the scope: the index knows stems, and a name must be found as it is written. */
export function mentionsOf(
  context: Reading,
  selector: SubjectSelector,
  taken: Set<string>,
): { mentions: string[]; mentionedWith?: NamedParty[] } {
  const { store, caller } = context;
  const { subject, scope } = selector;
  const within = scopeFilter(caller, scope);
  const hasName = finderOf(subject);
  const mentions = [];
  for (const seq of recordsIn(context, within)) {
    for (const { id, body } of readable(store, [seq])) {
      if (taken.has(id) || !isInScope(within, body.scope)) continue;
      if (hasName(wordsOfRecord(body)) || hasName(wordsOfChanges(store, seq))) mentions.push(id);
    }
  }
  for (const { id, body } of decisionsLeft(context, selector, within, taken)) {
    if (hasName(stringsIn([body.label, body.agent, body.meta?.model]))) mentions.push(id);
  }
  const mentionedWith = partiesIn(context, within)
    .flatMap((seq) => loadParty(store, seq) ?? [])
    .filter(
      ({ seq, name, scope }) =>
        name !== subject && isInScope(within, scope) && hasName([name, ...wordsOfChanges(store, seq)]),
    )
    .map(({ name, scope }) => ({ name, scope }));
  return { mentions, ...(mentionedWith.length > 0 && { mentionedWith }) };
}

/**
 * The subjects and sources whose names differ from one only in case, accents, spacing, punctuation or script. If
 * there is nobody of that name in the scope that was asked for, the caller's other scopes are searched too.
 */
export function lookAlikesOf(context: Reading, name: string, scope: string | undefined): NamedParty[] {
  const { store, index, caller } = context;
  const skeleton = skeletonOf(name);
  const alikeIn = (within: string | undefined): NamedParty[] =>
    [...index.candidates(store, allOf(lookup.partiesLike(name), within && lookup.partiesOf(within)))]
      .flatMap((seq) => loadParty(store, seq) ?? [])
      .filter((party) => isInScope(within, party.scope) && skeletonOf(party.name) === skeleton)
      .map(({ name, scope }) => ({ name, scope }));
  const alike = alikeIn(caller.scope ?? scope);
  const isMeant = (party: NamedParty) => party.name === name && isInScope(scope, party.scope);
  if (alike.some(isMeant)) return alike.filter((party) => !isMeant(party));
  return scope === undefined ? alike : alikeIn(caller.scope);
}
