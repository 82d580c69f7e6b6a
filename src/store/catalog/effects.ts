// What later rows have done to earlier ones. It follows from the rows alone, one at a time, and is undone likewise.
import { grown } from "../../../base/columns.js";
import { HIDDEN_KINDS } from "../../ledger/entry.js";
import {
  CITES,
  CORRECTS,
  ERASES,
  HIDDEN,
  isTaggedKind,
  LOST_FROM,
  NAMES,
  OWNER,
  PARENT,
  ROW_KINDS,
  roleOf,
  SUPERSEDES,
  targetOf,
  UNSETTLED,
} from "./row.js";
import type { Rows } from "./rows.js";

const [RECORD, CHANGE, PARTY] = (["record", "change", "party"] as const).map((kind) => ROW_KINDS.indexOf(kind));

const isFollowedBack = (role: number) => role <= PARENT || role === SUPERSEDES || role === CORRECTS || role === CITES;

/** Entry 0 is the genesis, which has no links. So in these columns 0 stands for "none". */
export class Effects {
  /** For a record, the status that the log last gave it, numbered as in `Rows`. */
  status = new Uint8Array(0);
  /** The tombstone that erased an entry's body. */
  erasedBy = new Int32Array(0);
  /** For a hidden record, its place in `HIDDEN_KINDS` plus one. */
  hidden = new Uint8Array(0);
  /** How many records have a tombstone, by that number: the ordinary ones come first. */
  readonly forgotten = [0, ...HIDDEN_KINDS.map(() => 0)];
  /** For a record or party its newest change, and for a change the one before it. */
  change = new Int32Array(0);
  /** Entries that a recovery left with no body, and that recovery's event. */
  readonly lost = new Map<number, number>();
  /** In order: the entries of each kind that is not a record's or a party's own, and all changes of those. */
  readonly ofKind: number[][] = ROW_KINDS.map(() => []);
  readonly changes: number[] = [];
  /** The steps that left a request open, and that no later one has settled. */
  readonly unsettled = new Set<number>();
  /** The rows that should bear a tag, and bear none. */
  readonly untagged: number[] = [];
  /** As `newestLink`, for each tag. */
  private readonly newestTagged = new Map<number, number>();
  /** The links to each row, as a list from the newest: a place in `Rows.links` plus one, and the row that has it. */
  private newestLink = new Int32Array(0);
  private earlierLink = new Int32Array(0);
  private linkSource = new Int32Array(0);
  private size = 0;

  /** `onChange` is told of each row whose standing has changed, or is new. */
  constructor(
    private readonly rows: Rows,
    private readonly onChange: (seq: number) => void,
  ) {}

  reserve(size: number): void {
    this.status = grown(this.status, size);
    this.hidden = grown(this.hidden, size);
    this.erasedBy = grown(this.erasedBy, size);
    this.change = grown(this.change, size);
    this.newestLink = grown(this.newestLink, size);
  }

  catchUp(): void {
    const { rows } = this;
    this.reserve(rows.size);
    this.earlierLink = grown(this.earlierLink, rows.links.length);
    this.linkSource = grown(this.linkSource, rows.links.length);
    for (; this.size < rows.size; this.size++) this.follow(this.size);
  }

  /** Call before the rows themselves go. */
  truncate(size: number): void {
    for (; this.size > size; this.size--) this.undo(this.size - 1);
  }

  /** The record or party that a row changes, or 0. */
  ownerOf(seq: number): number {
    const [first, end] = [this.rows.linksStart(seq), this.rows.linksStart(seq + 1)];
    const link = this.rows.links[first] as number;
    return first < end && roleOf(link) === OWNER ? targetOf(link) : 0;
  }

  /** Oldest first, even if they are erased. */
  changesOf(owner: number): number[] {
    const changes = [];
    for (let seq = this.change[owner] ?? 0; seq !== 0; seq = this.change[seq] as number) changes.push(seq);
    return changes.reverse();
  }

  /** The rows that name one as a party, a parent, or what they supersede or correct, newest first. */
  *linksTo(seq: number): Generator<{ from: number; role: number }> {
    for (let place = (this.newestLink[seq] ?? 0) - 1; place >= 0; place = (this.earlierLink[place] as number) - 1) {
      yield { from: this.linkSource[place] as number, role: roleOf(this.rows.links[place] as number) };
    }
  }

  /** The rows that bear a tag, newest first. */
  *tagged(tag: number): Generator<number> {
    for (
      let place = (this.newestTagged.get(tag) ?? 0) - 1;
      place >= 0;
      place = (this.earlierLink[place] as number) - 1
    ) {
      yield this.linkSource[place] as number;
    }
  }

  private follow(seq: number): void {
    const { rows } = this;
    const kind = rows.kind(seq);
    if (kind === RECORD) this.status[seq] = rows.status(seq);
    else if (kind !== CHANGE && kind !== PARTY) this.ofKind[kind]?.push(seq);
    if (rows.linksStart(seq) === rows.linksStart(seq + 1) && isTaggedKind(ROW_KINDS[kind])) this.untagged.push(seq);
    for (let place = rows.linksStart(seq), end = rows.linksStart(seq + 1); place < end; place++) {
      const link = rows.links[place] as number;
      const [target, role] = [targetOf(link), roleOf(link)];
      if (role === UNSETTLED && kind !== RECORD) {
        if (target === seq) this.unsettled.add(seq);
        else this.unsettled.delete(target);
      } else if (isFollowedBack(role)) {
        this.earlierLink[place] = this.newestLink[target] as number;
        this.linkSource[place] = seq;
        this.newestLink[target] = place + 1;
      } else if (role === NAMES) {
        this.earlierLink[place] = this.newestTagged.get(target) ?? 0;
        this.linkSource[place] = seq;
        this.newestTagged.set(target, place + 1);
      } else if (role === OWNER) {
        this.change[seq] = this.change[target] as number;
        this.change[target] = seq;
        this.changes.push(seq);
        this.status[target] = rows.status(seq) || (this.status[target] as number);
        this.onChange(target);
      } else if (role === HIDDEN) {
        this.hidden[seq] = target + 1;
      } else if (role === ERASES) {
        this.markErased(target, 0, seq);
      } else if (role === LOST_FROM) {
        for (let lost = target; lost <= targetOf(rows.links[place + 1] as number); lost++) {
          if (!this.lost.has(lost)) this.lost.set(lost, seq);
          this.onChange(lost);
        }
      }
    }
    this.onChange(seq);
  }

  private undo(seq: number): void {
    const { rows } = this;
    if (this.ofKind[rows.kind(seq)]?.at(-1) === seq) this.ofKind[rows.kind(seq)]?.pop();
    if (this.untagged.at(-1) === seq) this.untagged.pop();
    for (let place = rows.linksStart(seq + 1) - 1; place >= rows.linksStart(seq); place--) {
      const link = rows.links[place] as number;
      const [target, role] = [targetOf(link), roleOf(link)];
      if (role === UNSETTLED && rows.kind(seq) !== RECORD) {
        if (target === seq) this.unsettled.delete(seq);
        else this.unsettled.add(target);
      } else if (isFollowedBack(role)) {
        this.newestLink[target] = this.earlierLink[place] as number;
      } else if (role === NAMES) {
        this.newestTagged.set(target, this.earlierLink[place] as number);
      } else if (role === OWNER) {
        this.change[target] = this.change[seq] as number;
        this.changes.pop();
        if (rows.status(seq) !== 0) {
          const lastToSay = this.changesOf(target).findLast((change) => rows.status(change) !== 0);
          this.status[target] = rows.status(lastToSay ?? target);
          this.onChange(target);
        }
      } else if (role === ERASES) {
        this.markErased(target, seq, 0);
      } else if (role === LOST_FROM) {
        for (let lost = target; lost <= targetOf(rows.links[place + 1] as number); lost++) {
          if (this.lost.get(lost) === seq) this.lost.delete(lost);
          this.onChange(lost);
        }
      }
    }
    this.status[seq] = 0;
    this.hidden[seq] = 0;
    this.change[seq] = 0;
  }

  /** A record's tombstone takes its changes with it. A party's names each of its entries. */
  private markErased(target: number, was: number, tombstone: number): void {
    const isRecord = this.rows.kind(target) === RECORD;
    const kind = this.hidden[target] as number;
    if (isRecord && this.erasedBy[target] === was)
      this.forgotten[kind] = (this.forgotten[kind] as number) + (tombstone === 0 ? -1 : 1);
    const changes = isRecord ? this.changesOf(target) : [];
    for (const seq of [target, ...changes]) {
      if (this.erasedBy[seq] === was) this.erasedBy[seq] = tombstone;
      this.onChange(seq);
    }
  }
}
