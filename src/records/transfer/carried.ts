// Legal holds and slashes travel in an owner's export, or moving to a new store would lift them.

import { attempt } from "../../../base/attempt.js";
import { withoutUndefined } from "../../../base/json.js";
import type { Reader } from "../../store/reader.js";
import { isInScope, seesAll } from "../caller.js";
import type { Reading, Writing } from "../context.js";
import { type Holdable, holdsOn, setHolds } from "../forget/legal-hold.js";
import { listedSources, listedSubjects } from "../lineage.js";
import type { LegalHold, Party, PartyState, RecordState, StoredRecord } from "../model.js";
import { changeParty, ensureParty, loadParty, partiesNamed, unreadableHold } from "../parties.js";
import { anyParty, partiesAmong } from "../party-sets.js";
import { lastReadable } from "../salvage.js";
import { markRecords } from "../slash-marks.js";
import { canSee, findRecord, requireRecord } from "../visible.js";
import { Redactor } from "../write/draft.js";

export interface PartyStanding {
  name: string;
  scope: string;
  holds?: LegalHold[];
  slashed?: true;
}

export interface Carried {
  legalHolds?: LegalHold[];
  /** The ids of the slashed records that it is, or rests on. */
  slashedBy?: string[];
  /** Its held or slashed subjects and sources. An export's first record also has those that no record has. */
  partyStandings?: PartyStanding[];
}

const unlessEmpty = <Item>(items: Item[]) => (items.length > 0 ? items : undefined);

const standingOf = ({ name, scope, state }: Party): PartyStanding =>
  withoutUndefined({ name, scope, holds: state.legal_holds, slashed: state.slashed });

/** By id: the held or slashed parties that the caller may see, and a hold for each changed party that does not open. */
class Marks {
  readonly marked = new Map<string, Party>();
  readonly unreadable = new Map<string, LegalHold>();
  private readonly opened = new Set<number>();

  lookAt({ store, caller }: Reading, seqs: number[]): void {
    for (const seq of seqs) {
      if (this.opened.has(seq) || store.catalog.changes(seq).length === 0) continue;
      this.opened.add(seq);
      const party = attempt(() => loadParty(store, seq));
      if (!party) {
        attempt(() => this.unreadable.set(store.catalog.partyId(seq) ?? "", unreadableHold(store, seq)));
        continue;
      }
      const isMarked = party.state.slashed || holdsOn(party).length > 0;
      if (isMarked && isInScope(caller.scope, party.scope)) this.marked.set(party.id, party);
    }
  }

  /** A record may inherit parties from other scopes, and a set of them that does not open. */
  has(reading: Reading, id: string): boolean {
    const { store } = reading;
    const [party, set] = [store.catalog.partySeq(id), store.catalog.partySetSeq(id)];
    if (party !== undefined) this.lookAt(reading, [party]);
    if (set !== undefined) this.unreadable.set(id, unreadableHold(store, set));
    return this.marked.has(id) || this.unreadable.has(id);
  }
}

/** For one export, of the scope `within` or of all: gives what each of its records carries. `own` has that scope's parties. */
export function carrier(context: Reading, within: string | undefined, own: number[], isFromStart: boolean) {
  const { store } = context;
  const marks = new Marks();
  const { marked, unreadable } = marks;
  marks.lookAt(context, own);
  const isWithin = (scope: string | undefined) => scope !== undefined && isInScope(within, scope);
  const hasRecord = ({ seq }: Party) =>
    attempt(() => store.catalog.recordsOf(seq))?.some(
      ({ record }) => !store.catalog.isHidden(record) && isWithin(lastReadable(store, record)?.body.scope),
    );
  const recordless = isFromStart ? [...marked.values()].filter((it) => isWithin(it.scope) && !hasRecord(it)) : [];

  const answers = new Map<string, boolean>();
  function markedOf(reading: Reading, record: StoredRecord) {
    const isMarked = (id: string) => marks.has(reading, id);
    const among = (ids: string[]) =>
      anyParty(reading.store, ids, isMarked, answers) ? partiesAmong(reading.store, ids).filter(isMarked) : [];
    return { subjects: among(listedSubjects(record)), sources: among(listedSources(record)) };
  }

  return (reading: Reading, record: StoredRecord): Carried => {
    const mayName = (id: string) =>
      seesAll(reading.caller) || attempt(() => canSee(reading, reading.store.catalog.seqOf(id) ?? -1));
    const { subjects, sources } = reading.store.despiteDamage(() => markedOf(reading, record));
    const partyIds = [...new Set([...subjects, ...sources])];
    const parties = [...partyIds.flatMap((id) => marked.get(id) ?? []), ...recordless.splice(0)];
    const roots = (record.state.slashed_by ?? []).map((id) => (mayName(id) ? id : record.id));
    // A party that does not open has no name to travel under, so each of its records bears what it may have had.
    if (sources.some((id) => unreadable.has(id))) roots.push(record.id);
    return withoutUndefined({
      legalHolds: unlessEmpty([...holdsOn(record), ...partyIds.flatMap((id) => unreadable.get(id) ?? [])]),
      slashedBy: unlessEmpty([...new Set(roots)]),
      partyStandings: unlessEmpty(parties.map(standingOf)),
    });
  };
}

/** Whether it is so now or ever was. What the owner has lifted here, an older file does not put back. */
function hasBeen(store: Reader, holder: Holdable, isSo: (state: Partial<RecordState & PartyState>) => unknown) {
  const wasSoAt = (seq: number) => isSo(store.bodies.open<{ at: string; state: PartyState }>(seq)?.body.state ?? {});
  return Boolean(isSo(holder.state)) || [holder.seq, ...store.catalog.changes(holder.seq)].some(wasSoAt);
}

function putHoldsBack(context: Writing, holder: Holdable, carried: LegalHold[] = []): void {
  const { store } = context;
  const holds = [...holdsOn(holder)];
  for (const hold of carried) {
    const { since } = hold;
    const matter = new Redactor(context).text(hold.matter);
    if (holds.some((known) => known.matter === matter)) continue;
    const isSame = (known: LegalHold) => known.matter === matter && known.since === since;
    if (!hasBeen(store, holder, (state) => state.legal_holds?.some(isSame))) holds.push({ matter, since });
  }
  if (holds.length > holdsOn(holder).length) setHolds(store, holder, "legal_hold", holds);
}

function putStandingBack(context: Writing, { name, scope, holds, slashed }: PartyStanding): void {
  const { store } = context;
  const party = ensureParty(context, name, scope);
  const isNewlySlashed = slashed && !hasBeen(store, party, (state) => state.slashed);
  putHoldsBack(context, isNewlySlashed ? changeParty(store, party, "slash", { slashed }) : party, holds);
}

/** A slash that the record has not inherited here becomes its own, so that there is a record to reinstate. */
function putSlashBack(context: Writing, record: StoredRecord, roots: string[] = []): void {
  const hasHad = (root: string) => hasBeen(context.store, record, (state) => state.slashed_by?.includes(root));
  if (!roots.every(hasHad) && !hasHad(record.id)) markRecords(context, record.id, [record.seq], true);
}

/** Gives the record `id`, which a row has become or was found to be, what that row carries. */
export function putBack(context: Writing, id: string, carried: Carried, isNew: boolean): void {
  const { legalHolds, slashedBy, partyStandings = [] } = carried;
  for (const standing of partyStandings) {
    const { name, scope } = standing;
    if (!isInScope(context.caller.scope, scope)) continue;
    // A row that was here already must not bring back a name that has been forgotten since.
    if (isNew || partiesNamed(context, name, scope).length > 0) putStandingBack(context, standing);
  }
  const record = legalHolds || slashedBy ? findRecord(context, id) : undefined;
  if (!record) return;
  putHoldsBack(context, record, legalHolds);
  putSlashBack(context, requireRecord(context, id), slashedBy);
}
