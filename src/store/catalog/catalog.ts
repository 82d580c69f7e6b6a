import { countBelow, firstPlace, grown } from "../../../base/columns.js";
import { entryOf } from "../../../base/maps.js";
import { NumberSet } from "../../../base/number-set.js";
import { HIDDEN_KINDS, type HiddenKind, STATUSES, type Status } from "../../ledger/entry.js";
import { Effects } from "./effects.js";
import { type Outline, type OutlinedBody, outlineFrom, outlineNumbers } from "./outline.js";
import {
  CITES,
  CORRECTS,
  ERASES,
  type EventKind,
  isPartyLink,
  linkTo,
  OUTLINE,
  OWNER,
  PARENT,
  PARTY_ROLES,
  type PartyRole,
  ROW_KINDS,
  type Row,
  type RowKind,
  roleOf,
  SUPERSEDES,
  type TaggedKind,
  tagOf,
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
  private readonly held = new Set<number>();
  private readonly unread = new Set<number>();

  get size(): number {
    return this.rows.size;
  }

  /** How many tombstones there are. */
  get erased(): number {
    return this.ofKind("tombstone").length;
  }

  /** How many records are forgotten: the ordinary ones, or the hidden ones of a kind. */
  countForgotten(kind?: HiddenKind): number {
    return this.effects.forgotten[kind === undefined ? 0 : HIDDEN_KINDS.indexOf(kind) + 1] as number;
  }

  add(row: Row): void {
    this.rows.push(row);
    this.effects.catchUp();
  }

  reserve(size: number): void {
    // Growing by steps would copy the links many times over.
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
    for (const seqs of [this.unadmitted, this.held, this.unread]) {
      for (const seq of seqs) if (seq >= size) seqs.delete(seq);
    }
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

  /** From one entry up to, and not including, another. */
  events(kind: EventKind, from = 0, to = Infinity): number[] {
    const all = this.ofKind(kind);
    return all.slice(countBelow(all, from), countBelow(all, to));
  }

  countEvents(kind: EventKind, from = 0): number {
    return this.ofKind(kind).length - countBelow(this.ofKind(kind), from);
  }

  firstEvent(kind: EventKind, from = 0): number | undefined {
    return this.ofKind(kind)[countBelow(this.ofKind(kind), from)];
  }

  lastEvent(kind: EventKind, before = Infinity): number | undefined {
    return this.ofKind(kind)[countBelow(this.ofKind(kind), before) - 1];
  }

  /** The events that may bear one of these names. One whose body did not open when its row was made may bear any. */
  mayName(kind: TaggedKind, names: string[]): number[] {
    const tagged = [...new Set(names.map(tagOf))].flatMap((tag) => [...this.effects.tagged(tag)]);
    return ascending([...tagged, ...this.effects.untagged]).filter((seq) => this.kindOf(seq) === kind);
  }

  /** The steps that left a request open, if none has ended it since. One with no tag may be such a step. */
  unsettledSteps(): number[] {
    const { unsettled, untagged } = this.effects;
    return ascending([...unsettled, ...untagged]).filter((seq) => this.isUnsettled(seq));
  }

  isUnsettled(step: number): boolean {
    const { unsettled, untagged } = this.effects;
    return unsettled.has(step) || (this.kindOf(step) === "request" && untagged.includes(step));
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
    // A set cannot be forgotten, and hides nothing once its heirs are.
    return ascending(this.unread).filter((seq) => !this.isPartySet(seq) || this.hasRecords(seq));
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

  /** What its receipts said of a record after the first `size` entries, even if it has been forgotten since. */
  statusWithin(seq: number, size: number): Status | undefined {
    const receipts = [seq, ...this.effects.changesOf(seq)];
    const last = receipts.findLast((receipt) => receipt < size && this.rows.status(receipt) !== 0);
    return last === undefined ? undefined : STATUSES[this.rows.status(last) - 1];
  }

  /** Records that are neither forgotten, lost nor hidden, in log order, or against it. */
  *records(from = 0, backwards = false): Generator<{ seq: number; status: Status }> {
    const step = backwards ? -1 : 1;
    for (let seq = backwards ? Math.min(from, this.size - 1) : Math.max(from, 0); this.has(seq); seq += step) {
      const status = this.status(seq);
      if (status && status !== "forgotten" && status !== "lost" && !this.isHidden(seq)) yield { seq, status };
    }
  }

  /** Its receipt says so, and so this is known of a record that is forgotten or does not open. */
  hiddenKind(seq: number): HiddenKind | undefined {
    return this.isHidden(seq) ? HIDDEN_KINDS[(this.effects.hidden[seq] as number) - 1] : undefined;
  }

  isHidden(seq: number): boolean {
    return (this.effects.hidden[seq] ?? 0) !== 0;
  }

  /** Those that are neither forgotten nor lost, in log order. */
  *hiddenRecords(): Generator<number> {
    for (let seq = 0; seq < this.size; seq++) if (this.isHidden(seq) && this.hasBody(seq)) yield seq;
  }

  /** The living hidden records that cite a record, oldest first. This is no lineage. */
  citing(record: number): number[] {
    return ascending(this.linkingTo(record, CITES)).filter((seq) => this.hasBody(seq));
  }

  /** What a living hidden record cites, in its own order. */
  cited(hidden: number): number[] {
    return this.hasBody(hidden) ? this.targets(hidden, CITES) : [];
  }

  /** Records that are held or rejected. */
  unadmittedRecords(): number[] {
    return ascending(this.unadmitted);
  }

  get anyHeld(): boolean {
    return this.held.size > 0;
  }

  heldRecords(): number[] {
    return ascending(this.held);
  }

  /**
   * Of a record that is neither forgotten nor lost. `open` gives its state if the rows do not, as when a body did not
   * open while they were made.
   */
  outline(seq: number, open: () => OutlinedBody | undefined): Outline | undefined {
    if (this.kindOf(seq) !== "record" || !this.hasBody(seq)) return undefined;
    const [at, change] = [this.timeOf(seq), this.lastChange(seq)];
    const own = this.targets(seq, OUTLINE);
    const newest = change === undefined ? own : this.targets(change, OUTLINE);
    const lineage = { parents: ascending(this.linkedFrom(seq, PARENT)).join(), hasChildren: this.hasChildren(seq) };
    const isKnown = !this.rows.isUnread(seq) && (change === undefined || newest.length > 0);
    if (isKnown) return outlineFrom(seq, at, own, newest, lineage);
    const opened = open();
    const numbers = opened && outlineNumbers(opened, "record");
    return numbers && outlineFrom(seq, at, this.rows.isUnread(seq) ? numbers : own, numbers, lineage);
  }

  /** The records whose outlines an entry may have changed. */
  touchedBy(seq: number): number[] {
    return [...this.targets(seq, OWNER), ...this.targets(seq, PARENT)];
  }

  isUnadmitted(seq: number): boolean {
    return this.unadmitted.size > 0 && this.unadmitted.has(seq);
  }

  statusCounts(): Partial<Record<Status | "forgotten" | "lost", number>> {
    const counts: ReturnType<Catalog["statusCounts"]> = {};
    for (let seq = 0; seq < this.size; seq++) {
      const status = this.status(seq);
      if (status && !this.isHidden(seq)) counts[status] = (counts[status] ?? 0) + 1;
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

  /** The living records that were written to correct one, whatever became of them. */
  corrections(record: number): number[] {
    return ascending(this.linkingTo(record, CORRECTS)).filter((seq) => this.hasBody(seq));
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

  partySetSeq(id: string): number | undefined {
    const seq = this.ofKind("party_set").length > 0 ? this.seqOf(id) : undefined;
    return seq !== undefined && this.isPartySet(seq) ? seq : undefined;
  }

  /** The living records that inherit a set whose members are unknown, as its body is lost or did not open. */
  heirsOfUnknown(): number[] {
    const unknown = [...this.unread, ...this.effects.lost.keys()].filter((seq) => this.isPartySet(seq));
    return ascending(unknown.flatMap((set) => this.bearers(set)));
  }

  /** As its body lists them, so that one may be a set of parties. */
  partyLinks(record: number): { party: number; role: PartyRole }[] {
    const links = this.hasBody(record) ? this.rows.linksOf(record).filter(isPartyLink) : [];
    return ascending(links).map((link) => ({ party: targetOf(link), role: PARTY_ROLES[roleOf(link)] as PartyRole }));
  }

  /** All that these records have or inherit. */
  partiesOf(records: Iterable<number>): number[] {
    const reached = new Set<number>();
    const follow = (seq: number) => {
      for (const { party } of this.partyLinks(seq)) reached.add(party);
    };
    for (const record of records) follow(record);
    for (const seq of reached) if (this.isPartySet(seq)) follow(seq);
    return ascending(reached).filter((seq) => !this.isPartySet(seq));
  }

  /** In log order. */
  recordsOf(party: number): { record: number; role: PartyRole }[] {
    // A record may inherit it through several sets.
    const links = ascending(Array.from(this.linksOfBearers(party), ({ from, role }) => linkTo(from, role)));
    return links.map((link) => ({ record: targetOf(link), role: PARTY_ROLES[roleOf(link)] as PartyRole }));
  }

  /** As `recordsOf`, in whatever role. */
  bearers(party: number): number[] {
    const records = new NumberSet();
    for (const { from } of this.linksOfBearers(party)) records.add(from);
    return [...records].sort((a, b) => a - b);
  }

  /** `ofSets` keeps the answers for sets, which many parties share. */
  hasRecords(party: number, ofSets = new Map<number, boolean>()): boolean {
    for (const { from } of this.effects.linksTo(party)) {
      const leadsToOne = this.isPartySet(from)
        ? entryOf(ofSets, from, () => !this.linksOfBearers(from).next().done)
        : this.hasBody(from);
      if (leadsToOne) return true;
    }
    return false;
  }

  // Erasures

  /** The tombstones after the first `erased` and among the first `until`, each with the `seq` of its owner and of its request. */
  tombstones(erased = 0, until = Infinity): { seq: number; owner: number; erasure: number }[] {
    return this.ofKind("tombstone")
      .slice(erased, until)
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
    const isMentioned = (party: number) => {
      for (const { from } of this.linksOfBearers(party)) if (!this.unadmitted.has(from)) return true;
      return false;
    };
    for (const party of this.partiesOf(this.unadmitted)) if (!isMentioned(party)) withheld.add(party);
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
    return this.rows
      .linksOf(seq)
      .filter((link) => roleOf(link) === role)
      .map(targetOf);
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

  private isPartySet(seq: number): boolean {
    return this.kindOf(seq) === "party_set";
  }

  /** The links of living records to a party or a set, and to each set that holds it. */
  private *linksOfBearers(party: number): Generator<{ from: number; role: number }> {
    const holders = new Set([party]);
    for (const holder of holders) {
      for (const link of this.effects.linksTo(holder)) {
        if (this.isPartySet(link.from)) holders.add(link.from);
        else if (this.hasBody(link.from)) yield link;
      }
    }
  }

  private hasChildren(parent: number): boolean {
    for (const { role } of this.effects.linksTo(parent)) if (role === PARENT) return true;
    return false;
  }

  private refile(seq: number): void {
    const status = this.status(seq);
    if (isUnadmitted(status)) this.unadmitted.add(seq);
    else this.unadmitted.delete(seq);
    if (status === "held") this.held.add(seq);
    else this.held.delete(seq);
    if (this.rows.isUnread(seq) && this.hasBody(seq)) this.unread.add(seq);
    else this.unread.delete(seq);
  }
}

export type CatalogReader = Omit<Catalog, "add" | "reserve" | "truncate" | "takeIn" | "setTime">;
