export const idsOf = (records) => records.map(({ id }) => id);
export const isActive = ({ status }) => status === "active";
export const wordsOf = (text) => text.split(" ").filter((word) => word.length > 5);
const partyKey = (scope, name) => (name === undefined ? [] : [`${scope}/${name}`]);
const union = (...lists) => [...new Set(lists.flat())];

/** What a memory should hold, kept in an array. Records are in log order, which is also their order in time. */
export class Model {
  /** Forgotten records stay here, because lineage passes through them. */
  all = [];
  /** The standing of each subject and source, by `scope/name`. */
  parties = new Map();
  /** Records that were written to be nearly equal. */
  pairs = [];
  consolidations = [];
  /** The records that each erasure took, by its request id. */
  requests = new Map();

  constructor(readonly now) {}

  get living() {
    return this.all.filter(({ status }) => status !== "forgotten");
  }

  /** Those outside collections. */
  get records() {
    return this.living.filter(({ collection }) => !collection);
  }

  party(key) {
    if (!this.parties.has(key)) this.parties.set(key, { slashed: false, spent: 0, drift: 0, hasCase: false });
    return this.parties.get(key);
  }

  versionsOf(fact) {
    return this.living.filter((record) => record.fact === fact && !record.isRetired);
  }

  add({ parents = [], corrects, copyOf, ...fields }) {
    const { id, scope, subject, source, key, origin = "user" } = fields;
    const forebears = [...parents, copyOf ?? []].flat();
    const inherited = (name) => forebears.flatMap((forebear) => forebear[name]);
    const sources = union(partyKey(scope, source), inherited("sources"));
    const record = {
      ...{ status: "active", confidence: origin === "user" ? 1 : 0.6, importance: 0.5, kind: "fact" },
      ...{ good: 0, bad: 0, spent: 0, premises: [], confirmedAt: this.now() },
      ...fields,
      parents,
      corrects,
      fact: key ? `${scope}/${subject}/${key}` : (corrects?.fact ?? id),
      sources,
      parties: union(partyKey(scope, subject), sources, inherited("parties"), corrects?.parties ?? []),
      slashedBy: union(inherited("slashedBy")),
    };
    for (const party of record.parties) this.party(party);
    const versions = this.versionsOf(record.fact);
    this.all.push(record);
    const replaced = corrects ?? versions.at(-1);
    if (!replaced || record.isRetired) return record;

    record.policy ??= corrects ? "correction" : "keyed";
    replaced.replacedBy = record;
    if (isActive(replaced)) replaced.status = "superseded";
    // A reverted value has been stated more than once, and records may derive from any of its statements.
    const outdated = key ? versions.filter(({ object }) => object === replaced.object) : [replaced];
    const isNews = corrects ? record.policy !== "rederive" : replaced.object !== record.object;
    if (isNews) this.invalidate(this.below(outdated), "parent");
    return record;
  }

  /** `cause` is "itself" or "parent". Returns the ordinary records that were active. */
  invalidate(records, cause) {
    const reached = records.filter(({ status, isRetired }) => !/forgotten|rejected/.test(status) && !isRetired);
    const ended = reached.filter(isActive);
    for (const record of reached) if (cause === "itself" || !record.fellBy) record.fellBy = cause;
    for (const record of ended) record.status = "invalidated";
    return ended.filter(({ collection }) => !collection);
  }

  /** All that derives from `roots` through records that `passes` accepts. */
  below(roots, passes = (_) => true) {
    const found = new Set();
    for (const queue = [...roots]; queue.length > 0; ) {
      const parent = queue.pop();
      const children = this.all.filter((child) => child.parents.includes(parent) && passes(child) && !found.has(child));
      for (const child of children) found.add(child);
      queue.push(...children);
    }
    return this.all.filter((record) => found.has(record));
  }

  above(record) {
    return this.all.filter((other) => this.below([other]).includes(record));
  }

  reachOf(record, withDerived) {
    const versions = this.living.filter(({ fact }) => fact === record.fact);
    const sameWords = (one, other) => ["text", "scope", "subject"].every((name) => one[name] === other[name]);
    const copies = this.living.filter((other) => versions.some((version) => sameWords(version, other)));
    const episodes = copies.flatMap(({ parents }) => parents.filter(({ collection }) => collection === "episode"));
    const goesToo = ({ isMade, status }) => isMade && status !== "forgotten";
    const roots = this.amongLiving(copies, episodes);
    // What was made of a version goes too, even if retention has taken that version.
    const leadsToOne = (version) => version && (versions.includes(version) || leadsToOne(version.replacedBy));
    const follows = (version) =>
      this.all.some((one) => one.replacedBy === version && (versions.includes(one) || follows(one)));
    const taken = this.all.filter(
      (one) => one.status === "forgotten" && !one.isRetired && (leadsToOne(one) || follows(one)),
    );
    const above = [...roots, ...taken];
    return this.amongLiving(roots, withDerived ? this.belowWithCorrections(above) : this.below(above, goesToo));
  }

  belowWithCorrections(roots) {
    const found = new Set(roots);
    for (let size = -1; size < found.size; ) {
      size = found.size;
      for (const record of this.below([...found])) found.add(record);
      const isDerived = (record) => found.has(record) && record.status !== "forgotten";
      for (const record of this.living) if (!record.isMade && isDerived(record.corrects)) found.add(record);
    }
    return [...found];
  }

  reachOfParty(key) {
    const roots = this.living.filter(({ parties }) => parties.includes(key));
    return this.amongLiving(roots, this.below(roots));
  }

  isKept(record) {
    const holds = ([key, { isOnHold }]) => isOnHold && this.reachOfParty(key).includes(record);
    return record.isOnHold || [...this.parties].some(holds);
  }

  /** A party goes with its last record, unless it is slashed or has spent budget. */
  erase(records) {
    for (const record of records) record.status = "forgotten";
    for (const key of union(...records.map(({ parties }) => parties))) {
      const { slashed, spent } = this.party(key);
      if (!slashed && spent === 0 && !this.living.some(({ parties }) => parties.includes(key)))
        this.parties.delete(key);
    }
  }

  amongLiving(...lists) {
    const wanted = new Set(lists.flat());
    return this.living.filter((record) => wanted.has(record));
  }

  isSlashed({ slashedBy, sources }) {
    return slashedBy.length > 0 || sources.some((source) => this.party(source).slashed);
  }

  isServed(record) {
    return isActive(record) && !this.isSlashed(record);
  }

  /** The records of a scope that recall can serve, and that share a word with a text. */
  matching(text, scope) {
    const words = wordsOf(text);
    const matches = (record) => record.text.split(" ").some((word) => words.includes(word));
    return this.records.filter((record) => record.scope === scope && this.isServed(record) && matches(record));
  }

  worthOf({ importance, confidence, kind, confirmedAt }) {
    const halfLives = kind === "procedure" ? 0 : (this.now() - confirmedAt) / 86_400_000 / 180;
    return importance * confidence * 2 ** -halfLives;
  }
}
