// The versions of a fact that ever stood. Their outlines answer each question, and only the answer is opened.

import { allOf, type Selection } from "../../search/selection.js";
import type { Outline } from "../../store/catalog/outline.js";
import type { Reading } from "../context.js";
import { load } from "../load.js";
import { type Fact, lookup } from "../lookups.js";
import { type RecordContent, type StoredRecord, validFrom, valueIn } from "../model.js";
import { anyProtectedBelow, isOwnersOrPersonal } from "../review/protection.js";
import { type Alike, alike, begunBy, isActiveAt, outlineOf, wasAdmitted } from "./outlines.js";

type Test = (version: Outline) => boolean;

/** Approved after what it rests on had fallen, so that it was never placed. */
export const fellWhileHeld = ({ status, hasPolicy, from, to }: Outline) =>
  status === "invalidated" && !hasPolicy && to <= from;

/** Only an approval decides anew on a record that a guard turned away. */
const mayEverStand: Test = ({ isRetired, status }) => !isRetired || status === "held";

export const stood: Test = (version) => wasAdmitted(version) && !version.isRetired && !fellWhileHeld(version);

/** Of two that begin together, the one that was replaced ends first, whichever was written first. */
const byValidity = (left: Outline, right: Outline) =>
  left.from - right.from || left.to - right.to || left.seq - right.seq;

const always: Test = () => true;

export class Versions {
  private constructor(
    private readonly context: Reading,
    private readonly fact: Fact,
    private readonly all: Alike,
    private readonly counts: Test,
  ) {}

  static of(context: Reading, fact: Fact): Versions {
    return new Versions(context, fact, alike(context, lookup.versions, fact, mayEverStand), stood);
  }

  /** A record with no key is all that its correction meets. */
  static only(context: Reading, record: StoredRecord): Versions {
    const outline = { ...(outlineOf(context.store, record.seq) as Outline), from: validFrom(record) };
    const all = { outlines: [outline], open: () => record, has: (seq: number) => seq === record.seq };
    return new Versions(context, record.body, all, always);
  }

  without(records: StoredRecord[]): Versions {
    if (records.length === 0) return this;
    const left = new Set(records.map(({ seq }) => seq));
    return new Versions(this.context, this.fact, this.all, (one) => this.counts(one) && !left.has(one.seq));
  }

  has(seq: number): boolean {
    const outline = outlineOf(this.context.store, seq);
    return outline !== undefined && this.counts(outline) && this.all.has(seq);
  }

  /** The last, in order of validity, that begins no later than `time`. */
  lastBy(time: number, test = always): StoredRecord | undefined {
    const { outlines } = this.all;
    return this.opened(test, (passes) => {
      let last: Outline | undefined;
      // Those of one batch begin together, but nothing ends later than one with no end.
      for (let place = begunBy(outlines, time) - 1; place >= 0 && last?.to !== Infinity; place--) {
        const version = outlines[place] as Outline;
        if (last && version.from < last.from) break;
        if ((!last || version.to > last.to) && passes(version)) last = version;
      }
      return last;
    });
  }

  /** The first, in order of validity, that begins after `time`. */
  firstAfter(time: number, test = always): StoredRecord | undefined {
    const { outlines } = this.all;
    return this.opened(test, (passes) => {
      let first: Outline | undefined;
      for (let place = begunBy(outlines, time); place < outlines.length; place++) {
        const version = outlines[place] as Outline;
        if (first && version.from > first.from) break;
        if ((!first || version.to < first.to) && passes(version)) first = version;
      }
      return first;
    });
  }

  current(besides?: StoredRecord): StoredRecord | undefined {
    const now = this.context.store.now();
    const isCurrent: Test = (version) => isActiveAt(version, now) && version.seq !== besides?.seq;
    return this.lastBy(this.fact.key === undefined ? Infinity : now, isCurrent);
  }

  /** The current version or, if none is current, the last that has begun. */
  latest(): StoredRecord | undefined {
    return this.current() ?? this.lastBy(this.context.store.now());
  }

  /** All that come before one, the nearest first. */
  before({ seq }: StoredRecord): Outline[] {
    const versions = this.after(-Infinity);
    const place = versions.findIndex((version) => version.seq === seq);
    return versions.slice(0, place).reverse();
  }

  /** In order of validity. */
  after(time: number): Outline[] {
    const { outlines } = this.all;
    return outlines.slice(begunBy(outlines, time)).filter(this.counts).sort(byValidity);
  }

  /** Empty if the index named it in error. */
  open(version: Outline): StoredRecord[] {
    const record = this.all.open(version);
    return record ? [record] : [];
  }

  /** Those that have a value. */
  withValueOf(content: RecordContent): Versions {
    const { context, fact, all } = this;
    if (fact.key !== undefined)
      return new Versions(context, fact, alike(context, lookup.value, content, mayEverStand), this.counts);
    const hasValue: Test = (version) => this.open(version).some(({ body }) => valueIn(body) === valueIn(content));
    return new Versions(context, fact, { ...all, outlines: all.outlines.filter(hasValue) }, this.counts);
  }

  /** `holds` is asked of those that pass `test`, the latest first. */
  some(test = always, holds = (_: StoredRecord) => true): boolean {
    const { outlines } = this.all;
    for (let place = outlines.length - 1; place >= 0; place--) {
      const version = outlines[place] as Outline;
      if (test(version) && this.counts(version) && this.open(version).some(holds)) return true;
    }
    return false;
  }

  /** Those that have begun by `time`, and that records derive from. In order of validity. */
  parentsBy(time: number): { seq: number; id: string }[] {
    const { catalog } = this.context.store;
    return this.all.outlines
      .filter((version) => version.hasChildren && version.from <= time && this.counts(version))
      .filter(({ seq }) => this.all.has(seq))
      .sort(byValidity)
      .map(({ seq }) => ({ seq, id: catalog.idOf(seq) }));
  }

  anyProtected(): boolean {
    const isProtected = this.protection();
    const { outlines } = this.all;
    for (let place = outlines.length - 1; place >= 0; place--) {
      const version = outlines[place] as Outline;
      if (isProtected(version)) return true;
    }
    return false;
  }

  /**
   * Tells whether a version is protected, as `anyProtected` would of its record. Until it first says yes, it walks below
   * each record once.
   */
  protection(): Test {
    const { store, index } = this.context;
    const { fact, all } = this;
    const versionsWith = (flag: Selection) =>
      new Set(fact.key === undefined ? [] : index.lookup(store, allOf(flag, lookup.versions(fact))));
    const personal = versionsWith(lookup.personalVersion);
    const mayBeSo: Test = ({ isOwners, seq }) =>
      isOwners || fact.key === undefined || (personal.size > 0 && personal.has(seq));
    let plain: Set<number> | undefined;
    // In a running summary each version derives from the last, and none of them need be opened for that.
    const isPlain = (seq: number) => {
      if (!plain) {
        // The index may name a record with no key, and does not say whether such a one is personal.
        const keyless = versionsWith({ lacks: lookup.anyKey });
        plain = new Set(all.outlines.flatMap((one) => (mayBeSo(one) || keyless.has(one.seq) ? [] : one.seq)));
      }
      return plain.has(seq);
    };
    const walked = new Set<number>();
    return (version) => {
      if (!(mayBeSo(version) || version.hasChildren) || !this.counts(version)) return false;
      if (mayBeSo(version) && this.open(version).some(isOwnersOrPersonal)) return true;
      if (!version.hasChildren || !anyProtectedBelow(store, [version.seq], walked, isPlain)) return false;
      // If the index named it in error, what lies below it may yet protect a true version.
      walked.clear();
      return all.has(version.seq);
    };
  }

  /** Opens what `choose` gives. If the index named that in error, it chooses again without it. */
  private opened(test: Test, choose: (passes: Test) => Outline | undefined): StoredRecord | undefined {
    const strangers: Outline[] = [];
    const passes: Test = (version) => test(version) && this.counts(version) && !strangers.includes(version);
    for (let version = choose(passes); version; version = choose(passes)) {
      const record = this.all.open(version);
      if (record) return record;
      strangers.push(version);
    }
    return undefined;
  }
}

/**
 * The first record that is `wanted` of each fact among some keyed records. The index's word that a record is another
 * version proves nothing, so one is passed over unopened only if a receipt also ties it to a known version.
 */
export function* firstOfEachFact(
  { store, index }: Reading,
  seqs: number[],
  wanted: (record: StoredRecord) => boolean,
): Generator<StoredRecord> {
  /** For each fact that was found, by its term, the records that the index takes for its versions. */
  const found = new Map<string, Set<number>>();
  const versionsOf = new Map<number, Set<number>>();
  for (const seq of seqs) {
    const tied = store.catalog.supersessions(seq).find((other) => versionsOf.get(other)?.has(seq));
    if (tied !== undefined) {
      versionsOf.set(seq, versionsOf.get(tied) as Set<number>);
      continue;
    }
    const record = load(store, seq);
    if (!record) continue;
    const term = lookup.versions(record.body);
    if (!found.has(term) && wanted(record)) {
      yield record;
      found.set(term, new Set(index.lookup(store, term)));
    }
    const versions = found.get(term);
    if (versions) versionsOf.set(seq, versions);
  }
}
