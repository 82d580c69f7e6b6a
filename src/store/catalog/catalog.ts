import { countBelow, firstPlace, grown } from "../../../base/columns.js";
import { STATUSES, type Status } from "../../ledger/entry.js";
import { Effects } from "./effects.js";
import {
  ERASES,
  type EventKind,
  isPartyLink,
  PARENT,
  PARTY_ROLES,
  type PartyRole,
  ROW_KINDS,
  type Row,
  type RowKind,
  roleOf,
  SUPERSEDES,
  targetOf,
  UNDER_REQUEST,
} from "./row.js";
import { Rows } from "./rows.js";

/** The owner of bodies that are never erased. */
export const STORE_OWNER = "store";

/** For each row. Most records link to a subject and a source. */
const ROOM_FOR_LINKS = 4;

const ascending = (seqs: Iterable<number>) => [...new Set(seqs)].sort((a, b) => a - b);
const isUnadmitted = (status: string | undefined) => status === "held" || status === "rejected";

/**
 * One row for each entry, which answers every lookup. Records and parties are known by the `seq` of their first entry.
 * Nothing enters it but what `apply` wrote, what the master key sealed, or what a replay proved.
 */
export class Catalog {
  private rows = new Rows();
  private effects = new Effects(this.rows, (seq) => this.refile(seq));
  private readonly unadmitted = new Set<number>();
  private readonly unread = new Set<number>();

  get size(): number {
    return this.rows.size;
  }

  /** How many tombstones there are. */
  get erased(): number {
    return this.ofKind("tombstone").length;
  }

  add(row: Row): void {
    this.rows.push(row);
    this.effects.catchUp();
  }

  reserve(size: number): void {
    // Room that is never used costs no memory, while growing by steps would copy the links many times over.
    if (this.size === 0) this.rows.links = grown(this.rows.links, ROOM_FOR_LINKS * size);
    this.rows.reserve(size);
    this.effects.reserve(size);
  }

  truncate(size: number): void {
    if (size === 0) {
      this.rows = new Rows();
      this.effects = new Effects(this.rows, (seq) => this.refile(seq));
    }
    if (size < this.size) {
      this.effects.truncate(size);
      this.rows.truncate(size);
    }
    for (const seqs of [this.unadmitted, this.unread]) for (const seq of seqs) if (seq >= size) seqs.delete(seq);
  }

  /** As `Rows.takeIn`. */
  takeIn(first: number, block: Uint8Array): number | undefined {
    const end = this.rows.takeIn(first, block);
    this.effects.catchUp();
    return end;
  }

  toBlock(first: number, end: number): Buffer {
    return this.rows.toBlock(first, end, (seq) => !this.hasBody(seq));
  }

  /** For an entry whose time no body gives. */
  setTime(seq: number, at: number): void {
    this.rows.setTime(seq, at);
  }

  // Entries

  seqOf(id: string): number | undefined {
    return this.rows.ids.placeOf(id);
  }

  idOf(seq: number): string {
    if (!this.has(seq)) throw new RangeError(`The log has no entry ${seq}.`);
    return this.rows.ids.at(seq);
  }

  kindOf(seq: number): RowKind | undefined {
    return this.has(seq) ? ROW_KINDS[this.rows.kind(seq)] : undefined;
  }

  /** When an entry was recorded, in milliseconds. Recording times never decrease. */
  timeOf(seq: number): number {
    return this.has(seq) ? this.rows.at(seq) : 0;
  }

  /** How many entries had been recorded by a time. */
  sizeAt(time: number): number {
    return firstPlace(this.size, (seq) => this.rows.at(seq) > time);
  }

  /** Names the log up to an entry: no other history has it, since each entry has a random id or a random seal. */
  fingerprint(seq: number): string {
    return this.has(seq) ? this.rows.ids.at(seq) + this.rows.seal(seq) : "";
  }

  row(seq: number): Row {
    const { rows } = this;
    const kind = ROW_KINDS[rows.kind(seq)] as RowKind;
    const seal = this.isSealed(seq) ? rows.seal(seq) : undefined;
    const [status, party, isUnread] = [STATUSES[rows.status(seq) - 1], this.partyId(seq), rows.isUnread(seq)];
    return { id: this.idOf(seq), at: rows.at(seq), kind, status, seal, links: rows.linksOf(seq), party, isUnread };
  }

  events(kind: EventKind): number[] {
    return [...this.ofKind(kind)];
  }

  // Bodies

  /** Whether an entry should have a body that opens. */
  hasBody(seq: number): boolean {
    return this.isSealed(seq) && !this.isErased(seq) && !this.effects.lost.has(seq);
  }

  /** Whose an entry's body is, and what it must hash to. Undefined unless it should open. */
  bodyOf(seq: number): { owner: string; seal: string } | undefined {
    if (!this.hasBody(seq)) return undefined;
    const [kind, first] = [this.kindOf(seq), this.effects.ownerOf(seq) || seq];
    const seal = this.rows.seal(seq);
    if (kind === "record" || kind === "change") return { owner: this.idOf(first), seal };
    return { owner: kind === "party" ? (this.partyId(first) ?? "") : STORE_OWNER, seal };
  }

  /** Entries whose links are unknown, because their bodies did not open when the catalog was built. */
  unreadEntries(): number[] {
    return ascending(this.unread);
  }

  isLost(seq: number): boolean {
    return this.effects.lost.has(seq) && !this.isErased(seq);
  }

  lostEntries(): number[] {
    return ascending(this.effects.lost.keys()).filter((seq) => !this.isErased(seq));
  }

  lostRecords(): number[] {
    return this.lostEntries().filter((seq) => this.kindOf(seq) === "record");
  }

  // Records

  /** Undefined if the entry is not a record. */
  status(seq: number): Status | "forgotten" | "lost" | undefined {
    const status = STATUSES[(this.effects.status[seq] ?? 0) - 1];
    if (status === undefined) return undefined;
    if (this.isErased(seq)) return "forgotten";
    return this.effects.lost.has(seq) ? "lost" : status;
  }

  /** Records that are neither forgotten nor lost, in log order, or against it. */
  *records(from = 0, backwards = false): Generator<{ seq: number; status: Status }> {
    const step = backwards ? -1 : 1;
    for (let seq = backwards ? Math.min(from, this.size - 1) : Math.max(from, 0); this.has(seq); seq += step) {
      const status = this.status(seq);
      if (status && status !== "forgotten" && status !== "lost") yield { seq, status };
    }
  }

  /** Records that are held or rejected. */
  unadmittedRecords(): number[] {
    return ascending(this.unadmitted);
  }

  statusCounts(): Partial<Record<Status | "forgotten" | "lost", number>> {
    const counts: ReturnType<Catalog["statusCounts"]> = {};
    for (let seq = 0; seq < this.size; seq++) {
      const status = this.status(seq);
      if (status) counts[status] = (counts[status] ?? 0) + 1;
    }
    return counts;
  }

  /** Whether an entry is a record or a party's first, and is neither forgotten nor lost. The index holds exactly these. */
  isOwner(seq: number): boolean {
    const isFirst = this.effects.status[seq] !== 0 || this.rows.namesParty(seq);
    return isFirst && this.effects.erasedBy[seq] === 0 && !this.effects.lost.has(seq);
  }

  /** Links outlive forgetting. A change can add a parent. */
  parents(child: number): { seq: number; id: string }[] {
    return ascending(this.linkedFrom(child, PARENT)).map((seq) => ({ seq, id: this.idOf(seq) }));
  }

  children(parent: number): number[] {
    return ascending(this.linkingTo(parent, PARENT));
  }

  /** The records that a record's receipts, or theirs, say that it superseded or was superseded by. */
  supersessions(record: number): number[] {
    return [...this.linkedFrom(record, SUPERSEDES), ...this.linkingTo(record, SUPERSEDES)];
  }

  // Changes

  /** The entries that changed a living record or party, oldest first. */
  changes(owner: number): number[] {
    return this.isErased(owner) || this.effects.ownerOf(owner) !== 0 ? [] : this.effects.changesOf(owner);
  }

  /** The newest change among the first `size` entries that is not lost. */
  lastChange(owner: number, size = Infinity): number | undefined {
    const { change, lost } = this.effects;
    let seq = this.isErased(owner) ? 0 : (change[owner] ?? 0);
    while (seq !== 0 && (seq >= size || lost.has(seq))) seq = change[seq] as number;
    return seq > owner ? seq : undefined;
  }

  /** The living records and parties that an entry from `seq` on has changed, once for each change. */
  changedSince(seq: number): number[] {
    const { changes } = this.effects;
    const owners = changes.slice(countBelow(changes, seq)).map((change) => this.effects.ownerOf(change));
    return owners.filter((owner) => !this.isErased(owner));
  }

  // Parties

  partySeq(id: string): number | undefined {
    const seq = this.rows.partySeqs[this.rows.partyIds.placeOf(id) ?? -1];
    return seq !== undefined && this.hasBody(seq) ? seq : undefined;
  }

  partyId(seq: number): string | undefined {
    if (!this.hasBody(seq) || !this.rows.namesParty(seq)) return undefined;
    return this.rows.partyIds.at(countBelow(this.rows.partySeqs, seq));
  }

  parties(): number[] {
    return this.rows.partySeqs.filter((seq) => this.hasBody(seq));
  }

  changedParties(): number[] {
    return this.rows.partySeqs.filter((seq) => this.effects.change[seq] !== 0 && this.hasBody(seq));
  }

  partyLinks(record: number): { party: number; role: PartyRole }[] {
    const links = this.hasBody(record) ? this.rows.linksOf(record).filter(isPartyLink) : [];
    return ascending(links).map((link) => ({ party: targetOf(link), role: PARTY_ROLES[roleOf(link)] as PartyRole }));
  }

  partiesOf(record: number): number[] {
    return ascending(this.partyLinks(record).map(({ party }) => party));
  }

  /** In log order. */
  recordsOf(party: number): { record: number; role: PartyRole }[] {
    const links = [...this.effects.linksTo(party)].filter(({ from }) => this.hasBody(from)).reverse();
    return links.map(({ from, role }) => ({ record: from, role: PARTY_ROLES[role] as PartyRole }));
  }

  hasRecords(party: number): boolean {
    for (const { from } of this.effects.linksTo(party)) if (this.hasBody(from)) return true;
    return false;
  }

  /** Whether a record has a subject of its own. */
  hasSubject(record: number): boolean {
    return this.rows.linksOf(record).some((link) => PARTY_ROLES[roleOf(link)] === "subject");
  }

  // Erasures

  /** The tombstones after the first `erased`, each with the `seq` of its owner and of its request. */
  tombstones(erased = 0): { seq: number; owner: number; erasure: number }[] {
    return this.ofKind("tombstone")
      .slice(erased)
      .map((seq) => ({ seq, owner: this.erasedBy(seq)[0] ?? 0, erasure: this.requestOf(seq) }));
  }

  /** How many tombstones are among the first `size` entries. */
  erasedWithin(size: number): number {
    return countBelow(this.ofKind("tombstone"), size);
  }

  /** The tombstone that erased an entry's body. */
  tombstoneOf(seq: number): number | undefined {
    return this.effects.erasedBy[seq] || undefined;
  }

  requestOf(tombstone: number): number {
    return this.targets(tombstone, UNDER_REQUEST)[0] ?? 0;
  }

  /** Every entry whose body a tombstone erased. */
  erasedBy(tombstone: number): number[] {
    const withChanges = (seq: number) => (this.kindOf(seq) === "record" ? [seq, ...this.effects.changesOf(seq)] : seq);
    return this.targets(tombstone, ERASES).flatMap(withChanges);
  }

  /** The entries whose bodies may be published: all that are left, but those of held and rejected records. */
  publishable(): number[] {
    const withheld = new Set(this.unadmitted);
    // A party's name stays at home while only withheld records mention it.
    for (const party of new Set([...this.unadmitted].flatMap((record) => this.partiesOf(record)))) {
      if (this.recordsOf(party).every(({ record }) => this.unadmitted.has(record))) withheld.add(party);
    }
    const seqs = [];
    for (let seq = 0; seq < this.size; seq++) {
      if (this.hasBody(seq) && !withheld.has(this.effects.ownerOf(seq) || seq)) seqs.push(seq);
    }
    return seqs;
  }

  private has(seq: number): boolean {
    return seq >= 0 && seq < this.size;
  }

  private isSealed(seq: number): boolean {
    const kind = this.kindOf(seq);
    return kind !== undefined && kind !== "genesis" && kind !== "tombstone" && kind !== "unreadable";
  }

  private isErased(seq: number): boolean {
    return (this.effects.erasedBy[seq] ?? 0) !== 0;
  }

  private ofKind(kind: RowKind): number[] {
    return this.effects.ofKind[ROW_KINDS.indexOf(kind)] as number[];
  }

  private targets(seq: number, role: number): number[] {
    return this.rows.linksOf(seq).flatMap((link) => (roleOf(link) === role ? targetOf(link) : []));
  }

  /** A change's links count as its record's. */
  private linkedFrom(record: number, role: number): number[] {
    if (this.kindOf(record) !== "record") return [];
    return [record, ...this.effects.changesOf(record)].flatMap((seq) => this.targets(seq, role));
  }

  private linkingTo(record: number, wanted: number): number[] {
    const links = [...this.effects.linksTo(record)].filter(({ role }) => role === wanted);
    return links.map(({ from }) => this.effects.ownerOf(from) || from);
  }

  private refile(seq: number): void {
    if (isUnadmitted(this.status(seq))) this.unadmitted.add(seq);
    else this.unadmitted.delete(seq);
    if (this.rows.isUnread(seq) && this.hasBody(seq)) this.unread.add(seq);
    else this.unread.delete(seq);
  }
}

export type CatalogReader = Omit<Catalog, "add" | "reserve" | "truncate" | "takeIn" | "setTime">;
