// What a filter selects for erasure. A slip that would only widen a search would here destroy, so it is refused.

import { badInput } from "../../../base/error.js";
import type { Json, JsonObject } from "../../../base/json.js";
import { normalize } from "../../../base/normalize.js";
import { skeletonOf } from "../../guard/readings.js";
import { POLICIES, STATUSES } from "../../ledger/entry.js";
import { allOf, type Selection } from "../../search/selection.js";
import { fold } from "../../search/terms.js";
import { scopeFilter, scopeFor } from "../caller.js";
import type { Reading } from "../context.js";
import { KINDS } from "../kinds.js";
import { inCollection, named } from "../lookups.js";
import { ORIGINS } from "../model.js";
import { intact, shouldOpen } from "../salvage.js";
import { ANY_META, type Moment, momentOf, withField } from "../value-terms.js";
import { type MemoryRecord, viewOf } from "../view.js";
import { isVisible } from "../visible.js";
import { compileWhere, FIELDS, fieldName, lackCommonZone, operatorsOf, readerOf, TIMES } from "../where.js";
import { selectionFor, sieveFor } from "../where-index.js";
import { mayBelong } from "./damage.js";
import { lookAlikesOf } from "./leftovers.js";

const WORDS = new Map<string, readonly Json[]>(
  Object.entries({ kind: KINDS, status: STATUSES, origin: ORIGINS, policy: POLICIES }),
);
const TYPES = new Map(
  Object.entries({ confidence: "number", importance: "number", private: "boolean", orphan: "boolean" }),
);

const quoted = (value: unknown) => JSON.stringify(value).slice(0, 60);
function typeOf(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "list" : typeof value;
}
const isBlank = (value: Json) => value === null || (typeof value === "string" && fold(value).trim() === "");
const itemsOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : [value]);
const likenessOf = (value: unknown) => (/\p{L}/u.test(String(value)) ? skeletonOf(String(value)) : String(value));

/** Whether one name is the other but for its case, or one letter that is added, dropped, changed or swapped. */
function isSlipFor(given: string, known: string): boolean {
  const [left, right] = [given.toLowerCase(), known.toLowerCase()];
  if (Math.min(left.length, right.length) < 3) return left === right;
  let same = 0;
  while (same < left.length && left[same] === right[same]) same++;
  const endsAlike = (inLeft: number, inRight: number) => left.slice(same + inLeft) === right.slice(same + inRight);
  const isSwap = left[same] === right[same + 1] && left[same + 1] === right[same] && endsAlike(2, 2);
  return isSwap || endsAlike(1, 1) || endsAlike(0, 1) || endsAlike(1, 0);
}

/** One operator of a filter, held against the records that the filter is tried on. */
class Condition {
  readonly isNegation: boolean;
  readonly read: (record: MemoryRecord) => unknown;
  /** The types that its field is known to have. */
  readonly types = new Set<string>();
  private readonly operands: Json[];
  private readonly likenesses: Set<string>;

  constructor(
    readonly field: string,
    private readonly operator: string,
    operand: Json,
  ) {
    const name = fieldName(field);
    this.isNegation = operator === "$ne" || operator === "$nin";
    this.read = readerOf(field);
    this.operands = (operator === "$in" || operator === "$nin") && Array.isArray(operand) ? operand : [operand];
    this.likenesses = new Set(this.operands.filter((one) => typeof one !== "object").map((one) => likenessOf(one)));
    if (FIELDS.has(name)) this.types.add(TYPES.get(name) ?? "string");

    const isEquality = operator === "$eq" || operator === "$in";
    if (!isEquality && (this.operands.length === 0 || this.operands.some(isBlank)))
      throw this.fault(`has an empty ${operator}, which would take what it should spare`);
    const words = isEquality || this.isNegation ? WORDS.get(name) : undefined;
    const stranger = words && this.operands.find((one) => !words.includes(one));
    if (stranger !== undefined) throw this.fault(`is never ${quoted(stranger)}: it is one of ${words?.join(", ")}`);
  }

  fault(what: string) {
    return badInput(`where: ${quoted(this.field)} ${what}. Nothing was forgotten.`);
  }

  see(record: MemoryRecord, isSelected: boolean): void {
    const value = this.read(record);
    if (value === undefined || value === null) return;
    for (const one of [value, ...itemsOf(value)]) this.types.add(typeOf(one));
    if (!this.isNegation || !isSelected) return;
    const alike = itemsOf(value).find((one) => typeof one !== "object" && this.likenesses.has(likenessOf(one)));
    if (alike !== undefined)
      throw this.fault(
        `would not spare ${quoted(alike)}, which only looks like a value of its ${this.operator}. List it in $nin, or select it by name`,
      );
  }

  /** Sees records that the filter did not select, for as long as one of them could change whether it is refused. */
  survey(searched: (terms: Selection | undefined) => Iterable<MemoryRecord>): void {
    const name = fieldName(this.field);
    const limit = this.operands.map(momentOf).find((one) => one !== undefined);
    const mayMixZones = limit !== undefined && limit.form !== "day";
    const isSettled = () => !mayMixZones && this.types.size > 0 && this.strangeOperand() === undefined;
    if (isSettled()) return;
    // A record's own times are all instants, as is what they are compared with.
    const isOnlyInMeta = !FIELDS.has(name) || TIMES.includes(name);
    for (const record of searched(isOnlyInMeta ? withField(this.field) : undefined)) {
      this.see(record, false);
      this.refuseMixedZones(record, limit);
      if (isSettled()) return;
    }
  }

  /** A time with a zone and one without cannot be compared, so the record would stay or go by chance. */
  private refuseMixedZones(record: MemoryRecord, limit: Moment | undefined): void {
    const moment = limit && momentOf(this.read(record));
    if (limit && moment && lackCommonZone(moment, limit))
      throw this.fault(
        "has times with a zone and without. Compare it with a bare date, or with a time of its own form",
      );
  }

  private strangeOperand(): Json | undefined {
    return this.operands.find((one) => one !== null && !this.types.has(typeOf(one)));
  }

  refuseWrongType(): void {
    const stranger = this.strangeOperand();
    if (stranger !== undefined && this.types.size > 0)
      throw this.fault(
        `holds no ${typeOf(stranger)} such as ${quoted(stranger)}, only ${[...this.types].join(" or ")} values`,
      );
  }
}

/** The values that a filter asks a field to have. */
export function valuesWanted(where: JsonObject, field: string): string[] {
  const wanted = operatorsOf(where[field] ?? {}).filter(([operator]) => operator === "$eq" || operator === "$in");
  return wanted
    .flatMap(([, operand]) => itemsOf(operand))
    .flatMap((one) => (typeof one === "string" ? normalize(one) : []));
}

/** The caller's records that have some terms, in every collection. One that does not open is an error. */
function* recordsIn(context: Reading, scope: string | undefined, terms?: Selection, mayPass = (_seq: number) => true) {
  const { store, index, caller } = context;
  for (const seq of index.candidates(store, allOf(named({ scope }), terms))) {
    if (!shouldOpen(store, seq) || !mayPass(seq)) continue;
    const record = intact(store, seq);
    if (!record) throw mayBelong(context, seq);
    if (isVisible(store, { ...caller, scope }, record)) yield { seq, record: viewOf(context, record) };
  }
}

export function selectForErasure(context: Reading, where: JsonObject, scope: string | undefined) {
  const { caller } = context;
  const passes = compileWhere(where);
  const conditions = Object.entries(where).flatMap(([field, condition]) =>
    operatorsOf(condition).map(([operator, operand]) => new Condition(field, operator, operand)),
  );
  const within = "scope" in where ? scopeFilter(caller, scope) : scopeFor(caller, scope);
  const collections = valuesWanted(where, "collection");
  const seqs = [];
  const left = new Map<string, number>();
  const isSearched = ({ collection }: MemoryRecord) =>
    collection === undefined ? collections.length === 0 : collections.includes(collection);
  for (const { seq, record } of recordsIn(context, within, selectionFor(where), sieveFor(context, where))) {
    if (!passes(record)) continue;
    const { collection } = record;
    if (isSearched(record)) {
      seqs.push(seq);
      for (const condition of conditions) condition.see(record, true);
    } else if (collection !== undefined) left.set(collection, (left.get(collection) ?? 0) + 1);
  }

  const inCollections = collections.length === 0 ? inCollection(undefined) : { any: collections.map(inCollection) };
  function* searched(terms: Selection | undefined) {
    for (const { record } of recordsIn(context, within, allOf(inCollections, terms)))
      if (isSearched(record)) yield record;
  }
  for (const condition of conditions) condition.survey(searched);
  for (const condition of conditions) condition.refuseWrongType();
  // An erasure that has taken the last record with a field must still be harmless when it is run again.
  const unknown = conditions.filter(({ types }) => types.size === 0);
  const knownFields = new Set(FIELDS);
  for (const { meta } of unknown.length > 0 ? searched(ANY_META) : []) for (const name in meta) knownFields.add(name);
  for (const condition of unknown) {
    const meant = [...knownFields].find((name) => name !== condition.field && isSlipFor(condition.field, name));
    if (meant !== undefined)
      throw condition.fault(
        `is a field of no record. For ${quoted(meant)}, write that; otherwise write ${quoted(`meta.${condition.field}`)}`,
      );
    if (condition.isNegation && seqs.length > 0)
      throw condition.fault("is a field of no record, so it would spare none");
  }

  const [name, ...others] = [...valuesWanted(where, "subject"), ...valuesWanted(where, "source")];
  const isOwner = caller.agent === undefined;
  const lookAlikes = isOwner && name !== undefined && others.length === 0 ? lookAlikesOf(context, name, within) : [];
  const unknownFields = left.size > 0 ? [] : [...new Set(unknown.map(({ field }) => field))];
  return {
    seqs,
    ...(left.size > 0 && { collectionsLeft: [...left].map(([collection, records]) => ({ collection, records })) }),
    ...(unknownFields.length > 0 && { unknownFields }),
    ...(lookAlikes.length > 0 && { lookAlikes }),
  };
}
