// What an erasure leaves that its caller should hear of. Nothing here changes the store.

import escapeStringRegexp from "escape-string-regexp";
import { stringsIn } from "../../../base/json.js";
import { skeletonOf } from "../../guard/readings.js";
import { fold } from "../../search/terms.js";
import { lookupKey } from "../../search/text-keys.js";
import type { StoreCache } from "../../store/caches.js";
import type { Reader } from "../../store/reader.js";
import { isInScope, scopeFilter } from "../caller.js";
import type { Reading } from "../context.js";
import type { ChangeBody, Party, RecordBody } from "../model.js";
import { loadParty } from "../parties.js";
import { readable } from "../salvage.js";
import type { NamedParty } from "../transfer/export.js";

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

/** Whether any of some texts has a name as a whole, whatever its case, accents or spacing. */
function finderOf(name: string): (texts: string[]) => boolean {
  const plain = (text: string) =>
    fold(text)
      .normalize("NFD")
      .replace(/[\u0300-\u036f]/g, "")
      .replaceAll("’", "'");
  const wanted = plain(name).trim();
  const words = wanted.split(/\s+/).map(escapeStringRegexp);
  const before = /^[a-z0-9]/.test(wanted) ? "(?<![a-z0-9])" : "";
  const after = /[a-z0-9]$/.test(wanted) ? "(?![a-z0-9])" : "";
  const pattern = new RegExp(before + words.join("[\\s_.-]+") + after);
  return (texts) =>
    texts.some((text) => pattern.test(plain(text)) || (text.includes("\\") && pattern.test(plain(unescaped(text)))));
}

/** Reads every record in the scope: the index knows stems, and a name must be found as it is written. */
export function mentionsOf(
  { store, caller }: Reading,
  { subject, scope }: { subject: string; scope?: string },
  taken: Set<string>,
): { mentions: string[]; mentionedWith?: NamedParty[] } {
  const within = scopeFilter(caller, scope);
  const hasName = finderOf(subject);
  const mentions = [];
  for (const { seq } of store.catalog.records()) {
    for (const { id, body } of readable(store, [seq])) {
      if (taken.has(id) || !isInScope(within, body.scope)) continue;
      if (hasName(wordsOfRecord(body)) || hasName(wordsOfChanges(store, seq))) mentions.push(id);
    }
  }
  const mentionedWith = store.catalog
    .parties()
    .flatMap((seq) => loadParty(store, seq) ?? [])
    .filter(
      ({ seq, name, scope }) =>
        name !== subject && isInScope(within, scope) && hasName([name, ...wordsOfChanges(store, seq)]),
    )
    .map(({ name, scope }) => ({ name, scope }));
  return { mentions, ...(mentionedWith.length > 0 && { mentionedWith }) };
}

/** A number for the look of each party's name, by `seq`. A name never changes, so a process opens each party once. */
class Looks implements StoreCache {
  ofParty = new Map<number, number>();
  size = 0;

  rewound(size: number): void {
    if (size < this.size) this.ofParty.clear();
  }

  /** Each use keeps only the parties that are left. */
  erased(): void {}
}

const keptLooks = () => new Looks();

function looksOfParties(store: Reader): Map<number, number> {
  const known = store.cached(keptLooks);
  const present = new Map<number, number>();
  const lookOf = (party?: Party) => party && lookupKey(skeletonOf(party.name));
  for (const seq of store.catalog.parties()) {
    const look = known.ofParty.get(seq) ?? lookOf(loadParty(store, seq));
    if (look !== undefined) present.set(seq, look);
  }
  Object.assign(known, { ofParty: present, size: store.size });
  return present;
}

/**
 * The subjects and sources whose names differ from one only in case, accents, spacing, punctuation or script. If
 * there is nobody of that name in the scope that was asked for, the caller's other scopes are searched too.
 */
export function lookAlikesOf(context: Reading, name: string, scope: string | undefined): NamedParty[] {
  const { store, caller } = context;
  const skeleton = skeletonOf(name);
  const wanted = lookupKey(skeleton);
  const alike: NamedParty[] = [];
  for (const [seq, look] of looksOfParties(store)) {
    if (look !== wanted) continue;
    const party = loadParty(store, seq);
    if (party && isInScope(caller.scope, party.scope) && skeletonOf(party.name) === skeleton)
      alike.push({ name: party.name, scope: party.scope });
  }
  const isMeant = (party: NamedParty) => party.name === name && isInScope(scope, party.scope);
  return alike.some(isMeant) ? alike.filter((party) => isInScope(scope, party.scope) && !isMeant(party)) : alike;
}
