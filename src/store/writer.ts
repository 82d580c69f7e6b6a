import type { Seal } from "../../keys/seal.js";
import {
  type BareFields,
  type Entry,
  type EventAction,
  isoTime,
  MAX_LINKS,
  type SealedFields,
} from "../ledger/entry.js";
import { apply } from "./apply.js";
import { sealBody } from "./bodies.js";
import { STORE_OWNER } from "./catalog/catalog.js";
import { clockBehind, isBehind } from "./clock.js";
import { entryIdOf } from "./entry-id.js";
import type { Outside } from "./outside/outside.js";
import { PARTS } from "./parts.js";
import { partyEntryId } from "./party-entry-id.js";
import { Reader } from "./reader.js";
import type { Segments } from "./segments.js";
import { explain } from "./sqlite/database.js";

export type Work = (store: Writer) => unknown;
export type Outcome = PromiseSettledResult<unknown>;

/** A transaction that holds the write lock. It makes entries, and `apply` does the rest. */
export class Writer extends Reader {
  override get terms(): Segments {
    return this[PARTS].terms;
  }

  override get outside(): Outside {
    return this[PARTS].outside;
  }

  /** Runs `work`, and takes back only that if it throws. */
  step<Result>(work: () => Result): Result {
    return this[PARTS].transactions.step(work, true);
  }

  /** Runs each as a step, at a time of its own. It throws only if nothing is left to commit. */
  eachApart(group: Work[]): Outcome[] {
    const parts = this[PARTS];
    return group.map((work) => {
      const run = () => work(new Writer(parts));
      if (group.length === 1) return { status: "fulfilled", value: run() };
      try {
        return { status: "fulfilled", value: this.step(run) };
      } catch (reason) {
        // SQLite rolls back by itself after some failures, such as a full disk.
        if (!parts.sql.database.inTransaction) throw reason;
        return { status: "rejected", reason: explain(reason) };
      }
    });
  }

  /** Runs `work`, and then takes it back. */
  rehearse<Result>(work: () => Result): Result {
    return this[PARTS].transactions.step(work, false);
  }

  /** Appends an entry whose body is sealed under a fresh key. A record owns its own body, and so passes its `id`. */
  appendSealed(fields: SealedFields, owner: string, content: object, id?: string, key?: Buffer): Entry {
    const parts = this[PARTS];
    // First, so that a damaged time in the log is not blamed on the clock.
    parts.log.nextSeq();
    const { clock, now } = this.times();
    // A record's time decides its versions and its decay. No erasure, hold, rotation or backup may wait for a clock.
    const isTimed = fields.type === "record" && fields.policy !== "request";
    if (isTimed && isBehind(clock, now) && !parts.options.allowClockBehind) {
      throw clockBehind(clock, now);
    }
    const { sealed, seal } = sealBody(owner, { at: isoTime(now), ...content }, key);
    const entry = this.following({ seal, ...fields }, now, id);
    apply(parts, entry, now, sealed);
    return entry;
  }

  /** The body is never erased, so it must hold no text and no name. */
  appendEvent(action: EventAction, content: object = {}): Entry {
    return this.appendSealed({ type: "event", action }, STORE_OWNER, content);
  }

  /** An event that commits to `key` by its seal. Whoever learns that key can open the body, so it has no content. */
  appendOpenEvent(action: EventAction, key: Buffer): Entry {
    return this.appendSealed({ type: "event", action }, STORE_OWNER, {}, undefined, key);
  }

  /** `party.seq` is that of the party's first entry, which may be this one. */
  appendParty(party: { seq: number; id: string }, content: object): void {
    const id = partyEntryId(this[PARTS].custody.keyring, party.seq, this.size);
    this.appendSealed({ type: "party" }, party.id, content, id);
  }

  /** Appends the tombstone of a record or party, which destroys its keys and ciphertext. */
  erase(owner: number, erasure: string): void {
    const { catalog } = this;
    const party = catalog.partyId(owner);
    if (party !== undefined) this.eraseParty(party, [owner, ...catalog.changes(owner)], erasure);
    else if ((catalog.status(owner) ?? "forgotten") === "forgotten")
      throw new RangeError(`Entry ${owner} cannot be erased.`);
    else this.appendTombstone({ type: "tombstone", erasure, record: catalog.idOf(owner) });
  }

  /** As `erase`, by the party's entries. A recovery knows those of parties that never opened here. */
  eraseParty(party: string, seqs: number[], erasure: string): void {
    for (let start = 0; start < seqs.length; start += MAX_LINKS) {
      const entries = seqs.slice(start, start + MAX_LINKS).map((seq) => this.catalog.idOf(seq));
      this.appendTombstone({ type: "tombstone", erasure, party, entries });
    }
  }

  private appendTombstone(fields: BareFields): void {
    apply(this[PARTS], this.following(fields, this.now()), this.now());
  }

  private following(fields: BareFields | (SealedFields & { seal: Seal }), at: number, id?: string): Entry {
    const { log, custody } = this[PARTS];
    const entry = log.following({ id: id ?? "", ...fields }, at);
    if (id === undefined) entry.id = entryIdOf(custody.keyring, entry);
    return entry;
  }
}
