// The rules that tie an entry to those before it, and a published body to its entry.
import { equalBytes } from "@noble/ciphers/utils.js";
import { hexToBytes } from "@noble/hashes/utils.js";
import type { Bundle } from "../core/bundle.js";
import type { Dated } from "../core/dates.js";
import { type Entry, isRecovery, type RecordStatus } from "../core/entry.js";
import { failed } from "../core/problem.js";
import { IdIndex } from "./id-index.js";
import { PackedList } from "./tree.js";

const NO_SEAL = new Uint8Array(32);

/** An entry's type, until its record or party is erased. */
type State = Entry["type"] | "erased record" | "erased party";

/** `request` is the position of its erasure entry. */
export type ReplayedTombstone = Dated & { request: number };

/** An entry that gave a record its status. */
export type StatusReceipt = Dated & { status: RecordStatus | "forgotten" };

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
  readonly #states: State[] = [];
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
    return this.#bodySeen.reduce((count, seen, seq) => count + Number(seen && seq < size), 0);
  }

  /** Each status that the record at a position had, within the first `size` entries. */
  historyOf(record: number, size: number): StatusReceipt[] {
    const history = [];
    for (let seq = record; seq < size; seq++) {
      const status = this.#subjects[seq] === record && this.#statuses[seq];
      if (status) history.push({ seq, day: this.#days[seq] ?? "", status });
    }
    return history;
  }

  /** Takes the next entry, or throws and changes nothing. */
  admit(entry: Entry): void {
    const broken = (code: string, what: string) => failed(code, `Entry ${entry.seq} ${what}.`);
    const lastDay = this.#days.at(-1) ?? "";
    // Entries of one day share one string.
    const day = entry.day === lastDay ? lastDay : entry.day;
    const erased = this.tombstones.length + Number(entry.type === "tombstone");
    if ((entry.type === "genesis") !== (entry.seq === 0))
      throw broken("genesis_misplaced", "breaks the rule that entry 0 alone is the genesis");
    if (entry.day < lastDay) throw broken("day_decreased", "is dated before the entry that it follows");
    if (entry.erased !== erased)
      throw broken("erased_miscounted", `counts ${entry.erased} tombstones, and there are ${erased}`);
    if (this.knows(entry.id)) throw broken("id_repeated", "has the id of an earlier entry");

    const find = (id: string, type: "record" | "party" | "erasure", living: boolean): number => {
      const seq = this.#ids.positionOf(id) ?? -1;
      const gone = this.#states[seq] === `erased ${type}`;
      if (gone && living) throw broken("used_after_erasure", `acts on ${type} ${id}, which was already erased`);
      if (!gone && this.#states[seq] !== type)
        throw broken("link_dangling", `names ${id}, which is no earlier ${type} entry`);
      return seq;
    };
    const subject = "record" in entry ? find(entry.record, "record", true) : entry.seq;
    if (entry.type === "record" || entry.type === "change") {
      if (entry.supersedes) find(entry.supersedes, "record", false);
      for (const parent of entry.derived_from ?? []) find(parent, "record", false);
    } else if (entry.type === "tombstone") {
      const request = find(entry.erasure, "erasure", false);
      if ("record" in entry) this.#states[subject] = "erased record";
      else for (const seq of entry.entries.map((id) => find(id, "party", true))) this.#states[seq] = "erased party";
      this.tombstones.push({ seq: entry.seq, day, request });
    } else if (isRecovery(entry)) this.recoveries.push(entry.seq);

    if (day !== lastDay) this.dayStarts.push({ seq: entry.seq, day });
    this.#ids.add(entry.id);
    this.#subjects.push(subject);
    this.#statuses.push(statusGivenBy(entry));
    this.#states.push(entry.type);
    this.#days.push(day);
    this.#seals.push("seal" in entry ? hexToBytes(entry.seal.body) : NO_SEAL);
    this.#bodySeen.push(false);
  }

  /** The bundle root covers neither a body's id nor its day, so both are compared with its entry here. */
  checkBodies(bodies: Bundle["bodies"]): void {
    let last = -1;
    const positions = bodies.map(({ id, day, leaf }) => {
      const seq = this.#ids.positionOf(id);
      if (seq === undefined) throw failed("body_unexpected", `Body ${id} belongs to no published entry.`);
      if (!equalBytes(leaf, this.#seals.at(seq)))
        throw failed("body_edited", `Body ${id} is not the one that entry ${seq} sealed.`);
      if (day !== this.#days[seq]) throw failed("body_misdated", `Body ${id} does not bear the day of entry ${seq}.`);
      if (seq <= last) throw failed("body_unexpected", `Body ${id} is repeated or out of order.`);
      last = seq;
      return seq;
    });
    for (const seq of positions) this.#bodySeen[seq] = true;
  }
}
