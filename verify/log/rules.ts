// The rules that tie an entry to those before it, and a published body to its entry: docs/formats.md, "Entries".
import { equalBytes } from "@noble/ciphers/utils.js";
import { hexToBytes } from "@noble/hashes/utils.js";
import type { Bundle } from "../core/bundle.js";
import type { Dated } from "../core/dates.js";
import { type Entry, isRecovery, type RecordStatus, type Tombstone } from "../core/entry.js";
import { failed } from "../core/problem.js";
import { IdIndex, PackedList } from "./packed.js";

const NO_SEAL = new Uint8Array(32);

/** `request` is the position of its erasure entry. */
export type ReplayedTombstone = Dated & { request: number };

/** An entry that gave a record its status. */
export type StatusReceipt = Dated & { status: RecordStatus | "forgotten" };

const broken = (code: string, { seq }: Entry, what: string) => failed(code, `Entry ${seq} ${what}.`);

function statusGivenBy(entry: Entry): StatusReceipt["status"] | undefined {
  if (entry.type === "tombstone") return "forgotten";
  return "status" in entry ? entry.status : undefined;
}

/** What must be remembered of each entry, by position. The entries themselves are not kept. */
export class Rules {
  readonly tombstones: ReplayedTombstone[] = [];
  /** The first entry of each day. */
  readonly dayStarts: Dated[] = [];
  /** The positions of the events that log a recovery. */
  readonly recoveries: number[] = [];
  readonly #ids = new IdIndex();
  readonly #types: Entry["type"][] = [];
  /** The positions of the records and party entries that a tombstone has named. */
  readonly #erased = new Set<number>();
  readonly #days: string[] = [];
  readonly #seals = new PackedList(32);
  readonly #bodySeen: boolean[] = [];
  /** The status that each entry gave, and the position of the record that it gave it to. */
  readonly #statuses: (StatusReceipt["status"] | undefined)[] = [];
  readonly #subjects: number[] = [];

  knows(id: string): boolean {
    return this.#ids.positionOf(id) !== undefined;
  }

  /** How many of the first `size` entries had their body published. */
  bodiesBefore(size: number): number {
    let count = 0;
    for (let seq = 0; seq < size; seq++) if (this.#bodySeen[seq]) count++;
    return count;
  }

  /** Each status that the record at a position had, within the first `size` entries. */
  historyOf(record: number, size: number): StatusReceipt[] {
    const history = [];
    for (let seq = record; seq < size; seq++) {
      const status = this.#statuses[seq];
      if (status && this.#subjects[seq] === record) history.push({ seq, day: this.#days[seq] ?? "", status });
    }
    return history;
  }

  /** Takes the next entry, or throws and changes nothing. */
  admit(entry: Entry): void {
    this.#checkPlace(entry);
    // No change or second tombstone follows a record's tombstone.
    const subject = "record" in entry ? this.#findLiving(entry, "record", entry.record) : entry.seq;
    if (entry.type === "record" || entry.type === "change") {
      if (entry.supersedes) this.#findEarlier(entry, "record", entry.supersedes);
      for (const parent of entry.derived_from ?? []) this.#findEarlier(entry, "record", parent);
    }
    if (entry.type === "tombstone") this.#erase(entry, subject);
    this.#remember(entry, subject);
  }

  /** The rules for the fields that every entry has. Its `seq` and `prev` were checked with its bundle. */
  #checkPlace(entry: Entry): void {
    const erased = this.tombstones.length + (entry.type === "tombstone" ? 1 : 0);
    if ((entry.type === "genesis") !== (entry.seq === 0)) {
      throw broken("genesis_misplaced", entry, "breaks the rule that entry 0 alone is the genesis");
    }
    if (entry.day < this.#lastDay) throw broken("day_decreased", entry, "is dated before the entry that it follows");
    if (entry.erased !== erased) {
      throw broken("erased_miscounted", entry, `counts ${entry.erased} tombstones, and there are ${erased}`);
    }
    if (this.knows(entry.id)) throw broken("id_repeated", entry, "has the id of an earlier entry");
  }

  /** The position of what an entry names, which must be an earlier entry of that type. It may have been erased. */
  #findEarlier(entry: Entry, type: "record" | "party" | "erasure", id: string): number {
    const seq = this.#ids.positionOf(id);
    if (seq !== undefined && this.#types[seq] === type) return seq;
    throw broken("link_dangling", entry, `names ${id}, which is no earlier ${type} entry`);
  }

  #findLiving(entry: Entry, type: "record" | "party", id: string): number {
    const seq = this.#findEarlier(entry, type, id);
    if (!this.#erased.has(seq)) return seq;
    throw broken("used_after_erasure", entry, `acts on ${type} ${id}, which was already erased`);
  }

  #erase(tombstone: Tombstone, subject: number): void {
    const request = this.#findEarlier(tombstone, "erasure", tombstone.erasure);
    const erased =
      "record" in tombstone ? [subject] : tombstone.entries.map((id) => this.#findLiving(tombstone, "party", id));
    for (const seq of erased) this.#erased.add(seq);
    this.tombstones.push({ seq: tombstone.seq, day: this.#shared(tombstone.day), request });
  }

  #remember(entry: Entry, subject: number): void {
    const day = this.#shared(entry.day);
    if (day !== this.#lastDay) this.dayStarts.push({ seq: entry.seq, day });
    if (isRecovery(entry)) this.recoveries.push(entry.seq);
    this.#ids.add(entry.id);
    this.#subjects.push(subject);
    this.#statuses.push(statusGivenBy(entry));
    this.#types.push(entry.type);
    this.#days.push(day);
    this.#seals.push("seal" in entry ? hexToBytes(entry.seal.body) : NO_SEAL);
    this.#bodySeen.push(false);
  }

  get #lastDay(): string {
    return this.#days.at(-1) ?? "";
  }

  /** Entries of one day share one string, which spares memory. */
  #shared(day: string): string {
    return day === this.#lastDay ? this.#lastDay : day;
  }

  /** The bundle root covers neither a body's id nor its day, so both are compared with its entry here. */
  checkBodies(bodies: Bundle["bodies"]): void {
    let last = -1;
    const positions = bodies.map(({ id, day, leaf }) => {
      const seq = this.#ids.positionOf(id);
      if (seq === undefined) throw failed("body_unexpected", `Body ${id} belongs to no published entry.`);
      if (!equalBytes(leaf, this.#seals.at(seq))) {
        throw failed("body_edited", `Body ${id} is not the one that entry ${seq} sealed.`);
      }
      if (day !== this.#days[seq]) throw failed("body_misdated", `Body ${id} does not bear the day of entry ${seq}.`);
      if (seq <= last) throw failed("body_unexpected", `Body ${id} is repeated or out of order.`);
      last = seq;
      return seq;
    });
    for (const seq of positions) this.#bodySeen[seq] = true;
  }
}
