import type { Entry, EventAction, Status } from "../ledger/entry.js";
import type { Body, OpenedBody } from "./bodies.js";
import type { RecoveryBody } from "./lost.js";
import type { Sql } from "./sqlite/sql.js";

export const PARTY_ROLES = ["subject", "source", "inherited_subject", "inherited_source"] as const;
export type PartyRole = (typeof PARTY_ROLES)[number];

/** The ids of a record's parties. This is all that the store reads of a record's body. */
export type PartyLinks = Partial<Record<PartyRole, string[]>>;

type Owner = { seq: number; isParty: 0 | 1 };
const OWNERS_AT_ONCE = 4096;
const OWNERS = `SELECT seq, 0 AS isParty FROM records WHERE seq BETWEEN ? AND ? AND status NOT IN ('forgotten', 'lost')
  UNION ALL SELECT seq, 1 FROM parties WHERE seq BETWEEN ? AND ? ORDER BY seq LIMIT ${OWNERS_AT_ONCE}`;

/** In a replay, a party that has since been erased is not there, and gets no link. */
const LINK_PARTY = `INSERT OR FAIL INTO record_parties
  SELECT column1, seq, column2 FROM (VALUES (?, ?, ?)) CROSS JOIN parties ON id = column3`;

/** The tables that follow from the log. `apply` is their only writer, live and in replay alike. */
export class Projections {
  constructor(
    private readonly sql: Sql,
    private readonly seqOf: (id: string) => number | undefined,
  ) {}

  /** `opened` is absent when the body has been erased; the tombstone that follows makes up the difference. */
  apply(entry: Entry, opened?: OpenedBody<Body & { parties?: PartyLinks }>): void {
    switch (entry.type) {
      case "record":
        this.sql.insertSoon("INSERT OR FAIL INTO records VALUES (?, ?)", entry.seq, entry.status);
        this.linkParents(entry.seq, entry.derived_from);
        this.linkParties(entry.seq, opened?.body.parties);
        break;
      case "change": {
        const record = this.known(entry.record);
        this.sql.run("INSERT INTO changes VALUES (?, ?)", record, entry.seq);
        if (entry.status) this.sql.run("UPDATE records SET status = ? WHERE seq = ?", entry.status, record);
        this.linkParents(record, entry.derived_from);
        break;
      }
      case "party":
        if (opened) this.applyParty(entry.seq, opened.owner);
        break;
      case "event":
      case "erasure":
        this.sql.run("INSERT INTO events VALUES (?, ?)", "action" in entry ? entry.action : entry.type, entry.seq);
        if ("action" in entry && entry.action === "recovery" && opened) this.applyLoss(opened.body as RecoveryBody);
        break;
      case "tombstone":
        this.applyTombstone(entry);
        break;
    }
  }

  private known(id: string | undefined): number {
    const seq = id === undefined ? undefined : this.seqOf(id);
    if (seq === undefined) throw new RangeError(`An entry links to ${id}, which is not in the log.`);
    return seq;
  }

  private linkParents(child: number, parents: string[] = []): void {
    for (const parent of parents)
      this.sql.run("INSERT OR IGNORE INTO parents VALUES (?, ?)", child, this.known(parent));
  }

  private linkParties(record: number, links: PartyLinks = {}): void {
    for (const role of PARTY_ROLES) {
      for (const party of links[role] ?? []) this.sql.insertSoon(LINK_PARTY, record, role, party);
    }
  }

  private applyParty(seq: number, id: string): void {
    const party = this.partySeq(id);
    if (party === undefined) this.sql.run("INSERT INTO parties VALUES (?, ?)", seq, id);
    else this.sql.run("INSERT INTO changes VALUES (?, ?)", party, seq);
  }

  private applyLoss({ lost }: RecoveryBody): void {
    for (const [first, last] of lost) {
      for (let seq = first; seq <= last; seq++) this.sql.run("INSERT OR IGNORE INTO lost VALUES (?)", seq);
      this.sql.run("UPDATE records SET status = 'lost' WHERE seq BETWEEN ? AND ?", first, last);
    }
  }

  private applyTombstone(entry: Entry & { type: "tombstone" }): void {
    const owner = this.known("record" in entry ? entry.record : entry.entries[0]);
    this.sql.run(
      "INSERT INTO tombstones VALUES (?, ?, ?, ?)",
      entry.erased,
      entry.seq,
      owner,
      this.known(entry.erasure),
    );
    this.sql.run(
      "DELETE FROM lost WHERE seq IN (SELECT ? UNION ALL SELECT seq FROM changes WHERE owner = ?)",
      owner,
      owner,
    );
    this.sql.run("DELETE FROM changes WHERE owner = ?", owner);
    if ("record" in entry) {
      this.sql.run("UPDATE records SET status = 'forgotten' WHERE seq = ?", owner);
      this.sql.run("DELETE FROM record_parties WHERE record = ?", owner);
    } else {
      this.sql.run("DELETE FROM parties WHERE seq = ?", owner);
    }
  }

  /** Undefined if the entry is not a record. */
  status(seq: number): Status | "forgotten" | "lost" | undefined {
    return this.sql.value("SELECT status FROM records WHERE seq = ?", seq);
  }

  isLost(seq: number): boolean {
    return this.sql.value("SELECT 1 FROM lost WHERE seq = ?", seq) !== undefined;
  }

  lostEntries(): number[] {
    return this.sql.values("SELECT seq FROM lost ORDER BY seq");
  }

  lostRecords(): number[] {
    return this.sql.values("SELECT seq FROM lost JOIN records USING (seq) ORDER BY seq");
  }

  /** Records that are neither forgotten nor lost, in log order, or against it. */
  records(from = 0, backwards = false): Iterable<{ seq: number; status: Status }> {
    const walk = backwards ? "seq <= ? ORDER BY seq DESC" : "seq >= ? ORDER BY seq";
    return this.sql.paged(`SELECT * FROM records WHERE status NOT IN ('forgotten', 'lost') AND ${walk}`, from);
  }

  /** Records that are held or rejected. */
  unadmittedRecords(): number[] {
    return this.sql.values("SELECT seq FROM records WHERE status IN ('held', 'rejected') ORDER BY seq");
  }

  /** The entries whose bodies may be published: all that are left, but those of held and rejected records. */
  publishable(): number[] {
    return this.sql.values(`
      WITH withheld AS (SELECT seq FROM records WHERE status IN ('held', 'rejected')),
      withheld_owners AS (
        SELECT seq FROM withheld
        UNION
        -- A party's name stays at home while only withheld records mention it.
        SELECT party FROM record_parties AS link WHERE record IN withheld
          AND NOT EXISTS (SELECT 1 FROM record_parties WHERE party = link.party AND record NOT IN withheld)
      )
      SELECT seq FROM bodies
      WHERE seq NOT IN withheld_owners AND seq NOT IN (SELECT seq FROM changes WHERE owner IN withheld_owners)
      ORDER BY seq`);
  }

  /** The records and parties that an entry from `seq` on has changed. */
  changedSince(seq: number): number[] {
    return this.sql.values("SELECT owner FROM changes WHERE seq >= ?", seq);
  }

  statusCounts(): Partial<Record<Status | "forgotten" | "lost", number>> {
    const rows = this.sql.rows<{ status: string; n: number }>("SELECT status, count(*) AS n FROM records GROUP BY 1");
    return Object.fromEntries(rows.map(({ status, n }) => [status, n]));
  }

  /** Unforgotten records and parties in a range of `seq`, both ends included. */
  *owners(first: number, last: number): Generator<Owner> {
    for (let from = first; from <= last; ) {
      const page = this.sql.rows<Owner>(OWNERS, from, last, from, last);
      yield* page;
      from = (page[OWNERS_AT_ONCE - 1]?.seq ?? Infinity) + 1;
    }
  }

  parents(child: number): { seq: number; id: string }[] {
    return this.sql.rows(
      "SELECT seq, id FROM parents JOIN entries ON seq = parent WHERE child = ? ORDER BY parent",
      child,
    );
  }

  children(parent: number): number[] {
    return this.sql.values("SELECT child FROM parents WHERE parent = ? ORDER BY child", parent);
  }

  /** The entries that changed a record or party, oldest first. */
  changes(owner: number): number[] {
    return this.sql.values("SELECT seq FROM changes WHERE owner = ? ORDER BY seq", owner);
  }

  /** The newest change among the first `size` entries that is not lost. */
  lastChange(owner: number, size = Number.MAX_SAFE_INTEGER): number | undefined {
    return this.sql.value("SELECT max(seq) FROM changes WHERE owner = ? AND seq < ? AND seq NOT IN lost", owner, size);
  }

  partySeq(id: string): number | undefined {
    return this.sql.value("SELECT seq FROM parties WHERE id = ?", id);
  }

  partyId(seq: number): string | undefined {
    return this.sql.value("SELECT id FROM parties WHERE seq = ?", seq);
  }

  parties(): number[] {
    return this.sql.values("SELECT seq FROM parties ORDER BY seq");
  }

  changedParties(): number[] {
    return this.sql.values("SELECT seq FROM parties WHERE EXISTS (SELECT 1 FROM changes WHERE owner = parties.seq)");
  }

  partiesOf(record: number): number[] {
    return this.sql.values("SELECT DISTINCT party FROM record_parties WHERE record = ?", record);
  }

  partyLinks(record: number): { party: number; role: PartyRole }[] {
    return this.sql.rows("SELECT party, role FROM record_parties WHERE record = ?", record);
  }

  recordsOf(party: number): { record: number; role: PartyRole }[] {
    return this.sql.rows("SELECT record, role FROM record_parties WHERE party = ? ORDER BY record", party);
  }

  /** The records from `seq` on that have a subject of their own. */
  withSubject(seq: number): number[] {
    return this.sql.values("SELECT record FROM record_parties WHERE record >= ? AND role = 'subject'", seq);
  }

  hasRecords(party: number): boolean {
    return this.sql.value("SELECT 1 FROM record_parties WHERE party = ? LIMIT 1", party) !== undefined;
  }

  events(action: EventAction | "erasure"): number[] {
    return this.sql.values("SELECT seq FROM events WHERE action = ? ORDER BY seq", action);
  }

  erased(): number {
    return this.sql.value<number>("SELECT max(erased) FROM tombstones") ?? 0;
  }

  /** The tombstones after the first `erased`, each with the `seq` of its owner and of its request. */
  tombstones(erased = 0): { seq: number; owner: number; erasure: number }[] {
    return this.sql.rows("SELECT seq, owner, erasure FROM tombstones WHERE erased > ? ORDER BY erased", erased);
  }

  tombstoneOf(owner: number): number | undefined {
    return this.sql.value("SELECT seq FROM tombstones WHERE owner = ?", owner);
  }
}
