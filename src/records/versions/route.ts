// Decides whether a sentence asserts, corrects, reverts or merely echoes, and acts on that. No model is involved.

import * as z from "zod";
import * as field from "../../../base/fields.js";
import { allOf } from "../../search/selection.js";
import { fold, termsOf } from "../../search/terms.js";
import type { Reading, Writing } from "../context.js";
import { hasLookup, lookup, named } from "../lookups.js";
import { type RecordContent, type StoredRecord, validFrom, valueIn } from "../model.js";
import { isVisible, type VisibleRecord } from "../visible.js";
import { type Draft, rememberInput } from "../write/draft.js";
import { type WriteResult, writeRecord } from "../write/write.js";
import { earlierValues, factInput, revertTo } from "./history.js";
import { affirmedIn, type Cues, cuesOf, mentionsChange } from "./intent.js";
import { outlineOf } from "./outlines.js";
import { phrasePattern, replacePhrases } from "./rewording.js";
import { firstOfEachFact, stood, Versions } from "./versions.js";

export const routeInput = rememberInput.pick({ key: true, object: true, source: true, capability: true }).extend({
  subject: field.name.optional().describe("Whose facts it may be about"),
  scope: factInput.shape.scope,
  text: field.shortText.describe("What was said"),
  policy: z
    .enum(["safe", "trusting", "context"])
    .optional()
    .describe("What an unmarked old value means (default: safe, which blocks it)"),
  previousTurn: field.shortText.optional().describe("What was said just before"),
  dryRun: z.boolean().optional().describe("Decide, and change nothing"),
});
type RouteInput = z.output<typeof routeInput>;

export interface Routing {
  intent: "assert" | "correct" | "revert" | "echo";
  /** `blocked`: an old value was kept from coming back. `unresolved`: nothing was written, and `reason` says why. */
  action: "written" | "restored" | "blocked" | "unresolved";
  key?: string;
  reason?: string;
  result?: WriteResult;
}

interface Fact {
  current: VisibleRecord;
  versions: Versions;
  /** The first earlier value that passes a test, from the most recently current. It opens none beyond that. */
  earlier(test?: (version: VisibleRecord) => boolean): VisibleRecord | undefined;
}

const wordsOf = (text: string) =>
  new Set(termsOf(text).flatMap(({ role, text: stem }) => (role === "word" ? stem : [])));
/** V8 makes no pattern of twice this. Only a value of ligatures folds to as much. */
const MAX_PHRASE_LENGTH = 16_384;
/** A pattern is slow to make, and most of a scope's values are nowhere in the text. */
const hasPhrase = (folded: string, phrase: string) =>
  phrase.length <= MAX_PHRASE_LENGTH && folded.includes(phrase) && phrasePattern(phrase).test(folded);
const isIn = (folded: string, { body }: StoredRecord) =>
  body.object === undefined ? folded.trim() === valueIn(body) : hasPhrase(folded, valueIn(body));
const names = (text: string, version: StoredRecord) => isIn(fold(text), version);

/** It gives the value as true. The value is masked first, because "not started" denies nothing. */
function affirms(text: string, version: StoredRecord): boolean {
  if (!names(text, version)) return false;
  if (version.body.object === undefined) return true;
  return affirmedIn(replacePhrases(fold(text), [{ from: valueIn(version.body), to: "\0" }])).includes("\0");
}

function factsIn(context: Reading, { scope, subject, key }: RecordContent, cues: Cues): Fact[] {
  const ofKey = key === undefined ? undefined : lookup.versions({ scope, subject, key });
  // As in `revert`, a key alone finds its subject.
  const { store, index, caller } = context;
  const among = (term: string, seqs: number[]) =>
    firstOfEachFact(context, seqs, (record) => hasLookup(record.body, term) && isVisible(store, caller, record));
  const [exact] = ofKey ? among(ofKey, index.lookup(store, ofKey)) : [];
  const isExact = ofKey && (subject !== undefined || !cues.revert || exact);
  const keyed = lookup.keyed(scope);
  const everStood = (seq: number) => {
    const outline = outlineOf(store, seq);
    return outline !== undefined && stood(outline);
  };
  const others = () => among(keyed, index.lookup(store, allOf(keyed, named({ key, subject }))).filter(everStood));
  const firsts = exact ? [exact] : isExact ? [] : others();
  return [...firsts].flatMap(({ body }): Fact | [] => {
    const isMeant = (key === undefined || body.key === key) && (subject === undefined || body.subject === subject);
    if (body.private || !isMeant) return [];
    const versions = Versions.of(context, body);
    const current = versions.latest();
    if (!current || !isVisible(store, caller, current)) return [];
    const earlier: Fact["earlier"] = (test = () => true) => {
      for (const version of earlierValues(context, versions, current)) if (test(version)) return version;
      return undefined;
    };
    return { current, versions, earlier };
  });
}

/** The facts that a text fits best, by the words of their keys and by their values. */
function factsMeant(facts: Fact[], text: string, cues: Cues): Fact[] {
  const [words, folded] = [wordsOf(text), fold(text)];
  const fits = facts.map(({ current, earlier }) => {
    const keyWords = [...wordsOf(current.body.key?.replace(/[^\p{L}\p{N}]+/gu, " ") ?? "")];
    const share = keyWords.filter((word) => words.has(word)).length / Math.max(1, keyWords.length);
    // Earlier values are opened only for a fact that one of them could make the text's topic.
    if (share === 0 && !(cues.revert && cues.namesTarget && cues.isCommand)) return 0;
    const hasValue = isIn(folded, current) || earlier((version) => isIn(folded, version)) !== undefined;
    const hasSubject = current.body.subject !== undefined && hasPhrase(folded, fold(current.body.subject));
    // A value alone proves little: "I flew to Osaka" is not about the cache's region.
    // Nor is "restore the cache": a key's last word says what it holds.
    const namesKey = share >= 0.5 && (cues.isExplicit || hasValue || words.has(keyWords.at(-1) ?? ""));
    const isAbout = cues.revert
      ? namesKey || (hasValue && cues.namesTarget && cues.isCommand)
      : share === 1 || (share > 0 && hasValue);
    return isAbout ? share + Number(hasValue) + Number(hasSubject) : 0;
  });
  const best = fits.reduce((most, fit) => Math.max(most, fit), 0);
  return facts.filter((_, position) => best > 0 && fits[position] === best);
}

function goBack(context: Writing, input: RouteInput, cues: Cues, facts: Fact[]): Routing {
  const unresolved = (reason: string): Routing => ({ intent: "revert", action: "unresolved", reason });
  const [fact, ...others] = facts;
  if (!fact) return unresolved("No keyed fact has an earlier value to go back to.");
  if (others.length > 0) return unresolved(`It could mean any of ${facts.length} facts. Give a key or a subject.`);
  const meant = fact.earlier((version) => affirms(input.object ?? input.text, version));
  if (!meant && (cues.namesTarget || input.object)) return unresolved("That was never an earlier value of this fact.");
  const oldest = () =>
    [...earlierValues(context, fact.versions, fact.current)].sort(
      (a, b) => validFrom(a) - validFrom(b) || a.seq - b.seq,
    )[0];
  const target = meant ?? (cues.original ? oldest() : fact.earlier());
  if (!target) return unresolved("This fact has no earlier value.");
  if (!meant && cues.original) {
    const original = fact.versions.firstAfter(-Infinity) ?? target;
    if (valueIn(original.body) === valueIn(fact.current.body))
      return unresolved("This fact has its original value already.");
  }
  return {
    intent: "revert",
    action: "restored",
    key: target.body.key,
    result: revertTo(context, target, input.capability),
  };
}

function echo(context: Writing, input: RouteInput, { current }: Fact, old: VisibleRecord): Routing {
  const { policy, previousTurn = "" } = input;
  const followsChange = names(previousTurn, current) || (mentionsChange(previousTurn) && names(previousTurn, old));
  const { key } = current.body;
  if (policy === "trusting" || (policy === "context" && followsChange)) {
    return { intent: "echo", action: "restored", key, result: revertTo(context, old, input.capability) };
  }
  return { intent: "echo", action: "blocked", key, reason: "That value was replaced. To bring it back, say so." };
}

export function route(context: Writing, input: RouteInput, draft: Draft): Routing {
  const { content } = draft;
  const cues = cuesOf(content.text);
  const write = (intent: Routing["intent"], fields: Partial<RecordContent> = {}): Routing => {
    const written = { ...content, ...fields };
    const result = writeRecord(context, { ...draft, content: written });
    return { intent, action: result.outcome === "retired" ? "blocked" : "written", key: written.key, result };
  };
  // "Do not go back to Osaka" is worth remembering, and is no value of any key.
  if (cues.revert === "denied") return write("assert", { key: undefined, object: undefined });

  const facts = factsIn(context, content, cues);
  const meant = content.key === undefined ? factsMeant(facts, content.text, cues) : facts;
  if (cues.revert && (meant.length > 0 || cues.isBare)) {
    const fromTurn = factsMeant(facts, input.previousTurn ?? "", { ...cues, namesTarget: true, isCommand: true });
    const changed = facts.filter(({ earlier }) => earlier() !== undefined);
    return goBack(context, input, cues, [meant, fromTurn].find((found) => found.length > 0) ?? changed);
  }
  const [fact] = meant;
  if (!fact || meant.length > 1) return write("assert");

  const said = content.object ?? content.text;
  const isValue = (version: StoredRecord) =>
    content.object ? valueIn(version.body) === valueIn(content) : affirms(said, version);
  const isNewValue =
    content.object && !fact.versions.withValueOf({ ...fact.current.body, object: content.object }).some();
  const old = isNewValue || isValue(fact.current) ? undefined : fact.earlier(isValue);
  const { key, subject } = fact.current.body;
  // "Actually Bob's city is Rome" must not change the only city on record, which is Alice's.
  const knowsWhose = subject === content.subject || hasPhrase(fold(content.text), fold(subject ?? ""));
  const reason = "It does not say whose fact it corrects. Give a subject.";
  const unsure: Routing = { intent: "correct", action: "unresolved", reason };
  if (old && !knowsWhose) return cues.correction ? unsure : echo(context, { ...input, policy: "safe" }, fact, old);
  if (old) return cues.correction ? goBack(context, input, cues, [fact]) : echo(context, input, fact, old);
  if (isValue(fact.current) && !cues.correction) return write("assert");
  if (!knowsWhose) return cues.correction ? unsure : write("assert");
  if (content.object !== undefined) return write(isValue(fact.current) ? "assert" : "correct", { key, subject });
  // A question or a denial gives no value to put in the current one's place.
  const givesValue =
    factsMeant([fact], affirmedIn(content.text), cues).length > 0 ||
    (content.key !== undefined && factsMeant([fact], content.text, cues).length === 0 && !/\?\s*$/.test(content.text));
  if (cues.correction && givesValue && !isValue(fact.current))
    return write("correct", { key, subject, corrects: fact.current.id });
  return write(content.key === undefined ? "assert" : "correct");
}
