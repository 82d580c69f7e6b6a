// What the index and the catalog can say of a `where`. Each answer may only keep too much: the opened record decides.

import type { Json, JsonObject } from "../../base/json.js";
import { STATUSES } from "../ledger/entry.js";
import { allOf, type Selection } from "../search/selection.js";
import type { Reading } from "./context.js";
import { KINDS } from "./kinds.js";
import { lookup } from "./lookups.js";
import { EXACT } from "./marks.js";
import { confidenceIn, importanceIn, mayBeOfKind } from "./modulation.js";
import { ANY_TIME, type Known, knownBy, mayHaveStatus, type Span, validFromSpan } from "./unopened.js";
import { LOOKED_UP, VALUED, withField, withValue } from "./value-terms.js";
import { type Clause, clausesOf, FIELDS } from "./where.js";

const HAVE_VALUE_TERMS = new Set<string>([...VALUED, "tags", "origin"]);

/** The values of which the field must be, or list, one. */
function valuesAsked({ name, operator, operand }: Clause): Json[] | undefined {
  if (operator === "$in") return operand as Json[];
  return operator === "$eq" || (operator === "$contains" && name === "tags") ? [operand] : undefined;
}

/** A field that a record lacks is read from its `meta`, so that is searched too. */
function termsFor(clause: Clause): Selection | undefined {
  const { asked, name, operator } = clause;
  if (operator === "$ne" || operator === "$nin") return undefined;
  const values = valuesAsked(clause);
  const valued = values && withValue(asked, values);
  if (!FIELDS.has(name)) return valued ?? withField(asked);
  if (!values || !valued) return undefined;
  const lookedUp = LOOKED_UP.find((one) => one === name);
  if (lookedUp) return { any: [valued, ...values.filter((one) => typeof one === "string").map(lookup[lookedUp])] };
  return HAVE_VALUE_TERMS.has(name) && !(name === "origin" && values.includes("user")) ? valued : undefined;
}

/** The terms that a record must have to pass. */
export const selectionFor = (where: JsonObject) => allOf(...clausesOf(where).map(termsFor));

type Sieve = (seq: number) => boolean;

function timeSieve({ operator, operand }: Clause, spanOf: (seq: number) => Span): Sieve | undefined {
  if (typeof operand !== "string") return undefined;
  const time = Date.parse(operand);
  const mayHold = new Map<string, (span: Span) => boolean>([
    ["$eq", ([earliest, latest]) => earliest <= time && time <= latest],
    ["$gt", ([, latest]) => latest > time],
    ["$gte", ([, latest]) => latest >= time],
    ["$lt", ([earliest]) => earliest < time],
    ["$lte", ([earliest]) => earliest <= time],
  ]).get(operator);
  return mayHold && ((seq) => mayHold(spanOf(seq)));
}

function sieveOf({ store, index }: Reading, clause: Clause, known: Known): Sieve | undefined {
  const { catalog } = store;
  const corpus = index.corpus(store);
  const { check } = clause;
  const traits = (seq: number) => corpus.traits[seq] as number;
  const isExact = (seq: number) => ((corpus.marks[seq] as number) & EXACT) !== 0;
  const isAsWritten = (seq: number) => isExact(seq) && catalog.lastChange(seq, known.size) === undefined;
  const recorded = (seq: number): Span => [catalog.timeOf(seq), catalog.timeOf(seq)];
  switch (clause.name) {
    case "id":
      return (seq) => check(catalog.idOf(seq));
    case "derivedFrom":
      return (seq) => check(catalog.parents(seq).map(({ id }) => id));
    case "kind": {
      const kinds = KINDS.filter(check);
      return (seq) => kinds.some((kind) => mayBeOfKind(traits(seq), kind));
    }
    case "status": {
      const statuses = STATUSES.filter(check);
      return (seq) => statuses.some((status) => mayHaveStatus(store, seq, status, known));
    }
    case "importance":
      return (seq) => !isExact(seq) || check(importanceIn(traits(seq)));
    case "confidence":
      return (seq) => !isAsWritten(seq) || check(confidenceIn(traits(seq)));
    case "recordedAt":
      return timeSieve(clause, recorded);
    case "lastConfirmedAt":
      return timeSieve(clause, (seq) => (isAsWritten(seq) ? recorded(seq) : ANY_TIME));
    case "validFrom":
      return timeSieve(clause, (seq) => validFromSpan(store, corpus, seq));
  }
}

/** False of a record that cannot pass as it then stood, by the conditions that have no terms. */
export function sieveFor(context: Reading, where: JsonObject, known = knownBy(context.store)): Sieve {
  const sieves = clausesOf(where).flatMap((clause) => sieveOf(context, clause, known) ?? []);
  return (seq) => sieves.every((mayPass) => mayPass(seq));
}
