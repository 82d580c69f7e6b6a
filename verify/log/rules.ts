// The rules that tie an entry to those before it, and a published body to its entry: docs/formats.md, "Entries".
import { equalBytes } from "@noble/ciphers/utils.js";
import { hexToBytes } from "@noble/hashes/utils.js";
import type { Bundle } from "../core/bundle.js";
import type { Dated } from "../core/dates.js";
import { type Entry, isRecovery, type RecordStatus, STATUSES, type Tombstone } from "../core/entry.js";
import { failed } from "../core/problem.js";
import { Column, firstPassing, IdIndex, PackedList } from "./packed.js";

const NO_SEAL = new Uint8Array(32);
/** Types and statuses are remembered by their places in these lists. */
const TYPES: Entry["type"][] = ["genesis", "record", "change", "party", "event", "erasure", "tombstone"];
const GIVEN_STATUSES = [undefined, ...STATUSES, "forgotten"] as const;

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
  readonly #types = new Column();
  /** The positions of the records and party entries that a tombstone has named. */
  readonly #erased = new Set<number>();
  readonly #seals = new PackedList(32);
  readonly #bodySeen = new Column();
  /** The status that each entry gave, and the position of the record that it gave it to. */
  readonly #statuses = new Column();
  readonly #subjects = new Column();

  knows(id: string): boolean {
    return this.#ids.positionOf(id) !== undefined;
  }

  /** How many of the first `size` entries had their body published. */
  bodiesBefore(size: number): number {
    let count = 0;
    for (let seq = 0; seq < size; seq++) count += this.#bodySeen.at(seq);
    return count;
  }

  /** Each status that the record at a position had, within the first `size` entries. */
  historyOf(record: number, size: number): StatusReceipt[] {
    const history = [];
    for (let seq = record; seq < size; seq++) {
      const status = GIVEN_STATUSES[this.#statuses.at(seq)];
      if (status && this.#subjects.at(seq) === record) history.push({ seq, day: this.#dayOf(seq), status });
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
    if (isRecovery(entry)) this.recoveries.push(seq);
    this.#ids.add(entry.id);
    this.#subjects.set(seq, subject);
    this.#statuses.set(seq, GIVEN_STATUSES.indexOf(statusGivenBy(entry)));
    this.#types.set(seq, TYPES.indexOf(entry.type));
    this.#seals.push("seal" in entry ? hexToBytes(entry.seal.body) : NO_SEAL);
  }

  get #lastDay(): string {
    return this.dayStarts.at(-1)?.day ?? "";
  }

  #dayOf(position: number): string {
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
      if (day !== this.#dayOf(seq)) throw failed("body_misdated", `Body ${id} does not bear the day of entry ${seq}.`);
      if (seq <= last) throw failed("body_unexpected", `Body ${id} is repeated or out of order.`);
      last = seq;
      return seq;
    });
    for (const seq of positions) this.#bodySeen.set(seq, 1);
  }
}
