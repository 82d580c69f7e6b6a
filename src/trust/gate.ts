// The one gate. Recall, warrants, grades and budgets all ask it, so they cannot disagree.

import { entryOf } from "../../base/maps.js";
import { isCompromised, standingKey } from "../records/attestation.js";
import { speaksForSource } from "../records/attested/keys.js";
import type { Reading } from "../records/context.js";
import { type GateOptions, LEAST_COHERENCE, type Warrant } from "../records/gate-options.js";
import { lookup } from "../records/lookups.js";
import type { StoredRecord } from "../records/model.js";
import { withStanding } from "../records/parties.js";
import { isOwners } from "../records/review/protection.js";
import { isSlashed } from "../records/slashed.js";
import { foldSource } from "../records/source-spellings.js";
import { MapCache } from "../store/caches.js";
import { vouchedFor } from "./sources.js";
import { coherenceOf, independentOf, possibleWitnesses } from "./witnesses.js";

export const WITNESSES_NEEDED = 2;
const USUAL = { burstSeconds: 60, hops: 1 };

export const isEarned = ({ state: { good = 0, bad = 0 } }: StoredRecord) => good > 0 && good >= bad;

/** By scope. */
const slashedVoices = () => new MapCache<string, boolean>();

/** It remembers whom the seeds vouch for, so make a new one after writing. */
export class Gate {
  private readonly options: GateOptions;
  private readonly vouched = new Map<string, Set<string>>();

  constructor(
    private readonly context: Reading,
    options: GateOptions = {},
  ) {
    this.options = { ...context.settings.gate, ...options };
  }

  /** Why no credit and no witness can let a record through. */
  barrier(record: StoredRecord): "slashed" | "compromised" | "orphan" | undefined {
    if (isCompromised(record)) return "compromised";
    if (isSlashed(this.context.store, record)) return "slashed";
    return record.body.orphan ? "orphan" : undefined;
  }

  /** Whether a name is a slashed source's, in any spelling. */
  isSlashedVoice(name: string, scope: string): boolean {
    const { store, index } = this.context;
    const voice = foldSource(name);
    const spelt = lookup.partyInScope(scope, voice);
    return entryOf(store.cached(slashedVoices).at(store.size), spelt, () => {
      const parties = withStanding(store, index.candidates(store, { any: [spelt, lookup.respelt(scope, voice)] }));
      return [...parties].some(
        (party) => party.state.slashed && party.scope === scope && foldSource(party.name) === voice,
      );
    });
  }

  private counts(record: StoredRecord, witness: StoredRecord): boolean {
    const { attestedOnly, coherence, seeds, hops = USUAL.hops } = this.options;
    const { source = "", scope } = witness.body;
    if (this.barrier(witness) || this.isSlashedVoice(source, scope)) return false;
    if (attestedOnly && !standingKey(witness)) return false;
    // It may be older than the pin, or come from a process that was given none.
    if (!speaksForSource(this.context, witness)) return false;
    if (coherenceOf(record, witness) < Math.max(LEAST_COHERENCE, typeof coherence === "number" ? coherence : 0))
      return false;
    return !seeds || entryOf(this.vouched, scope, () => vouchedFor(this.context, scope, seeds, hops)).has(source);
  }

  /** One record for each independent source that bears this one out. */
  witnesses(record: StoredRecord, possible = possibleWitnesses(this.context, record)): StoredRecord[] {
    const { burstSeconds = false } = this.options;
    const seconds = burstSeconds === true ? USUAL.burstSeconds : burstSeconds;
    const counted = possible.filter((witness) => this.counts(record, witness));
    const independent = (witnesses: StoredRecord[]) =>
      independentOf(this.context.store, record, witnesses, seconds === false ? undefined : seconds * 1000);
    const all = independent(counted);
    // One record that rests on two voices makes them one, so an agent could write the owner's witnesses away.
    const owners = counted.every(isOwners) ? all : independent(counted.filter(isOwners));
    return owners.length > all.length ? owners : all;
  }

  isCorroborated(record: StoredRecord): boolean {
    const possible = possibleWitnesses(this.context, record);
    return possible.length >= WITNESSES_NEEDED && this.witnesses(record, possible).length >= WITNESSES_NEEDED;
  }

  warrant(record: StoredRecord): Warrant {
    if (this.barrier(record)) return "unwarranted";
    if (isEarned(record)) return "earned";
    return this.isCorroborated(record) ? "corroborated" : "unwarranted";
  }

  passes(record: StoredRecord): boolean {
    return this.warrant(record) !== "unwarranted";
  }
}
