// The rules that tie an entry to those before it, and a published body to its entry: docs/formats.md, "Rules of the log".
import { equalBytes } from "@noble/ciphers/utils.js";
import { hexToBytes } from "@noble/hashes/utils.js";
import type { Bundle } from "../core/bundle.js";
import type { Dated } from "../core/dates.js";
import {
  type Continued,
  type Entry,
  isRecovery,
  isRequestEvent,
  type RecordStatus,
  STATUSES,
  type Tombstone,
} from "../core/entry.js";
import { failed } from "../core/problem.js";
import { Column, firstPassing, IdIndex, PackedList, type Take } from "./packed.js";

const NO_SEAL = new Uint8Array(32);
/** Types and statuses are remembered by their places in these lists. */
const TYPES: Entry["type"][] = ["genesis", "record", "change", "party", "event", "erasure", "tombstone"];
const GIVEN_STATUSES = [undefined, ...STATUSES, "forgotten"] as const;

/** `request` is the position of its erasure entry. */
export type ReplayedTombstone = Dated & { request: number };

/** An entry that gave a record its status. */
export type StatusReceipt = Dated & { status: RecordStatus | "forgotten" };

/** An event that commits to a successor. `key` is its `seal.key`. */
export interface SuccessorEvent {
  seq: number;
  key: string;
}

/** What the rules remember of some entries only. The rest is packed. */
export type RuleLists = Pick<
  Rules,
  "tombstones" | "dayStarts" | "recoveries" | "requestEvents" | "successors" | "continues"
> & {
  erased: number[];
};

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
  /** And of those that are a step of a request. */
  readonly requestEvents: number[] = [];
  readonly successors: SuccessorEvent[] = [];
  /** The log that entry 0 cites. */
  continues: Continued | undefined;
  readonly #ids = new IdIndex();
  readonly #types = new Column();
  /** The positions of the records and party entries that a tombstone has named. */
  readonly #erased = new Set<number>();
  readonly #seals = new PackedList(32);
  readonly #bodySeen = new Column();
  /** The status that each entry gave, and the position of the record that it gave it to. */
  readonly #statuses = new Column();
  readonly #subjects = new Column();

  /** All that is remembered, for a monitor's state. A member that is added above must be added here. */
  pack(): { lists: RuleLists; packed: Uint8Array[] } {
    const { tombstones, dayStarts, recoveries, requestEvents, successors, continues } = this;
    const columns = this.#columns.map((column) => column.pack(this.#seals.length));
    return {
      lists: { tombstones, dayStarts, recoveries, requestEvents, successors, continues, erased: [...this.#erased] },
      packed: [...this.#ids.pack(), ...this.#seals.pack(), ...columns],
    };
  }

  unpack(size: number, lists: RuleLists, take: Take): void {
    const { erased, ...named } = lists;
    Object.assign(this, named);
    for (const seq of erased) this.#erased.add(seq);
    for (const list of [this.#ids, this.#seals, ...this.#columns]) list.unpack(size, take);
  }

  get #columns(): Column[] {
    return [this.#types, this.#bodySeen, this.#statuses, this.#subjects];
  }

  knows(id: string): boolean {
    return this.#ids.positionOf(id) !== undefined;
  }

  /** How many of the first `size` entries had their body published. */
  bodiesBefore(size: number): number {
    let count = 0;
    for (let seq = 0; seq < size; seq++) count += this.#bodySeen.at(seq);
    return count;
  }

  /** The positions of the records among the first `size` entries. */
  recordsWithin(size: number): number[] {
    const records = [];
    for (let seq = 0; seq < size; seq++) if (TYPES[this.#types.at(seq)] === "record") records.push(seq);
    return records;
  }

  /** The entries among the first `size` that may be a step of a request: the erasures, and then the events. */
  stepsWithin(size: number): Dated[] {
    const erasures = [];
    for (let seq = 0; seq < size; seq++) if (TYPES[this.#types.at(seq)] === "erasure") erasures.push(seq);
    const events = this.requestEvents.filter((seq) => seq < size);
    return [...erasures, ...events].map((seq) => ({ seq, day: this.dayOf(seq) }));
  }

  /** Each status that the record at a position had, within the first `size` entries. */
  historyOf(record: number, size: number): StatusReceipt[] {
    const history = [];
    for (let seq = record; seq < size; seq++) {
      const status = GIVEN_STATUSES[this.#statuses.at(seq)];
      if (status && this.#subjects.at(seq) === record) history.push({ seq, day: this.dayOf(seq), status });
    }
    return history;
  }

  /** The last of those for each of several records, in one pass. */
  statusesWithin(records: number[], size: number): Map<number, StatusReceipt> {
    const [wanted, last] = [new Set(records), new Map<number, StatusReceipt>()];
    for (let seq = 0; seq < size; seq++) {
      const [record, status] = [this.#subjects.at(seq), GIVEN_STATUSES[this.#statuses.at(seq)]];
      if (status && wanted.has(record)) last.set(record, { seq, day: this.dayOf(seq), status });
    }
    return last;
  }

  /** How far, within `size`, another log has the same ids, days, sealed bodies and statuses. Entry 0 is each log's own. */
  sharedWith(other: Rules, size: number): number {
    const isSame = (seq: number) =>
      seq < other.#seals.length &&
      equalBytes(this.#ids.at(seq), other.#ids.at(seq)) &&
      equalBytes(this.#seals.at(seq), other.#seals.at(seq)) &&
      this.dayOf(seq) === other.dayOf(seq) &&
      this.#types.at(seq) === other.#types.at(seq) &&
      this.#statuses.at(seq) === other.#statuses.at(seq) &&
      this.#subjects.at(seq) === other.#subjects.at(seq);
    let seq = 1;
    while (seq < size && isSame(seq)) seq++;
    return Math.min(seq, size);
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
    if (seq !== undefined && TYPES[this.#types.at(seq)] === type) return seq;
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
    this.tombstones.push({ seq: tombstone.seq, day: tombstone.day, request });
  }

  #remember(entry: Entry, subject: number): void {
    const { seq, day } = entry;
    if (day !== this.#lastDay) this.dayStarts.push({ seq, day });
    if (entry.type === "genesis") this.continues = entry.continues;
    if (isRequestEvent(entry)) this.requestEvents.push(seq);
    if (isRecovery(entry)) this.recoveries.push(seq);
    if (entry.type === "event" && entry.action === "successor") this.successors.push({ seq, key: entry.seal.key });
    this.#ids.add(entry.id);
    this.#subjects.set(seq, subject);
    this.#statuses.set(seq, GIVEN_STATUSES.indexOf(statusGivenBy(entry)));
    this.#types.set(seq, TYPES.indexOf(entry.type));
    this.#seals.push("seal" in entry ? hexToBytes(entry.seal.body) : NO_SEAL);
  }

  get #lastDay(): string {
    return this.dayStarts.at(-1)?.day ?? "";
  }

  dayOf(position: number): string {
    return this.dayStarts[firstPassing(this.dayStarts, ({ seq }) => seq > position) - 1]?.day ?? "";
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
      if (day !== this.dayOf(seq)) throw failed("body_misdated", `Body ${id} does not bear the day of entry ${seq}.`);
      if (seq <= last) throw failed("body_unexpected", `Body ${id} is repeated or out of order.`);
      last = seq;
      return seq;
    });
    for (const seq of positions) this.#bodySeen.set(seq, 1);
  }
}
