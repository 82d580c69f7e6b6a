/** What a memory should hold, kept in an array. Every text is unique, and every version of a key has a new value. */
export class Model {
  /** Forgotten records stay here, because lineage passes through them. */
  all = [];

  get living() {
    return this.all.filter(({ status }) => status !== "forgotten");
  }

  get records() {
    return this.living.filter(({ isEpisode }) => !isEpisode);
  }

  add({ parents = [], corrects, ...fields }) {
    const { id, scope, subject, key } = fields;
    const own = subject ? [`${scope}/${subject}`] : [];
    const record = {
      status: "active",
      confidence: 1,
      ...fields,
      parents,
      fact: key ? `${scope}/${subject}/${key}` : (corrects?.fact ?? id),
      parties: [...own, ...[...parents, corrects].flatMap((other) => other?.parties ?? [])],
    };
    const replaced = this.living.findLast(({ fact }) => fact === record.fact);
    this.all.push(record);
    if (!replaced) return;
    replaced.isReplaced = true;
    if (replaced.status === "active") replaced.status = "superseded";
    for (const derived of this.below([replaced])) {
      derived.isStale = true;
      if (derived.status === "active") derived.status = "invalidated";
    }
  }

  /** All that derives from `roots` through records that `passes` accepts. Parents come before their children. */
  below(roots, passes = (_) => true) {
    const found = [];
    for (const record of this.all) {
      const isChild = record.parents.some((parent) => roots.includes(parent) || found.includes(parent));
      if (isChild && passes(record)) found.push(record);
    }
    return found;
  }

  reachOf(record, withDerived) {
    const versions = this.living.filter(({ fact }) => fact === record.fact);
    const roots = [...versions, ...versions.flatMap(({ parents }) => parents.filter(({ isEpisode }) => isEpisode))];
    return this.amongLiving(
      roots,
      this.below(roots, ({ isMade }) => withDerived || isMade),
    );
  }

  reachOfSubject(scope, subject) {
    const roots = this.living.filter(({ parties }) => parties.includes(`${scope}/${subject}`));
    return this.amongLiving(roots, this.below(roots));
  }

  amongLiving(...lists) {
    return this.living.filter((record) => lists.flat().includes(record));
  }
}
