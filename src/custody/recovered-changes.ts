// A change whose body a recovery lost still has its receipt. What that shows is sealed again, and doubt fails safe.

import type { Entry } from "../ledger/entry.js";
import { isoTime } from "../ledger/entry.js";
import { append } from "../records/append.js";
import { changeRecord } from "../records/change.js";
import { load } from "../records/load.js";
import type { StoredRecord } from "../records/model.js";
import { type PartyState, RESTORED_CONFIDENCE, type RecordState } from "../records/model.js";
import { changeParty, keysInDoubt, loadParty } from "../records/parties.js";
import { RECOVERY_MATTER } from "../records/precautions.js";
import type { Gaps } from "../store/backup/restore.js";
import type { Writer } from "../store/writer.js";

type ChangeEntry = Extract<Entry, { type: "change" }>;

/** Whether an entry came after all that can be read of a record or party. Each change seals the whole state. */
const isNewest = (store: Writer, owner: number, seq: number) => seq > (store.catalog.lastChange(owner) ?? owner);

function held(store: Writer, { legal_holds = [] }: RecordState | PartyState): Pick<RecordState, "legal_holds"> {
  if (legal_holds.some(({ matter }) => matter === RECOVERY_MATTER)) return {};
  return { legal_holds: [...legal_holds, { matter: RECOVERY_MATTER, since: isoTime(store.now()) }] };
}

function slashed({ id, state: { slashed_by = [] } }: StoredRecord): Partial<RecordState> {
  return slashed_by.includes(id) ? {} : { slashed_by: [...slashed_by, id], slashed_in_doubt: true };
}

/** Keeps a value that was replaced, retracted or rejected from coming back, now or by a later restore or approval. */
function statusFrom(
  store: Writer,
  record: StoredRecord,
  changes: ChangeEntry[],
  successor?: string,
): Partial<RecordState> {
  const { id, state } = record;
  const status = changes.findLast((change) => change.status)?.status ?? state.status;
  if (status === "active") {
    const confidence = state.confidence || RESTORED_CONFIDENCE;
    return state.status === "active" ? {} : { status, confidence, held_for: undefined };
  }
  const endings = changes.filter(
    ({ action, status: shown }) =>
      action === "supersede" || action === "invalidate" || shown === "superseded" || shown === "invalidated",
  );
  const [first] = endings;
  if (!first) return status === state.status ? {} : { status };
  const wasWrong = endings.some(({ action, status: shown }) => action === "invalidate" || shown === "invalidated");
  return {
    status,
    valid_to: isoTime(store.catalog.timeOf(first.seq)),
    superseded_by: successor ?? state.superseded_by,
    invalidated_by: state.invalidated_by ?? (wasWrong ? id : undefined),
  };
}

function restateRecords(store: Writer, lost: Entry[], changedLater: Set<string>): void {
  const successors = new Map<string, string>();
  const changesOf = new Map<string, ChangeEntry[]>([...changedLater].map((id) => [id, []]));
  for (const entry of lost) {
    if ("supersedes" in entry && entry.supersedes) {
      successors.set(entry.supersedes, entry.type === "change" ? entry.record : entry.id);
    }
    if (entry.type === "change") append(changesOf, entry.record, entry);
  }
  for (const [id, all] of changesOf) {
    // One that is damaged fails the check of the whole store, which follows.
    const record = load(store, store.catalog.seqOf(id) ?? -1);
    if (!record) continue;
    const changes = all.filter(({ seq }) => isNewest(store, record.seq, seq));
    const mayHaveHad = (...actions: ChangeEntry["action"][]) =>
      changedLater.has(id) || changes.some(({ action }) => actions.includes(action));
    const patch = {
      ...statusFrom(store, record, changes, successors.get(id)),
      ...(mayHaveHad("legal_hold") && held(store, record.state)),
      // Or a recovery would refund a budget.
      ...(mayHaveHad("slash", "spend") && slashed(record)),
    };
    if (Object.keys(patch).length > 0) changeRecord(store, record, "recover", patch);
  }
}

function partiesInDoubt(store: Writer, lost: Entry[], { partyOf, changedLater }: Gaps): Set<number> {
  const { catalog } = store;
  const doubted = new Set([...changedLater].flatMap((id) => catalog.partySeq(id) ?? []));
  let lastOfUnknownParty = -1;
  for (const { seq } of lost.filter(({ type }) => type === "party")) {
    const known = partyOf.get(seq);
    const party = typeof known === "string" ? catalog.partySeq(known) : known;
    if (known === undefined) lastOfUnknownParty = seq;
    else if (party !== undefined && isNewest(store, party, seq)) doubted.add(party);
  }
  const suspects = lastOfUnknownParty < 0 ? [] : catalog.parties();
  return new Set([...doubted, ...suspects.filter((party) => isNewest(store, party, lastOfUnknownParty))]);
}

/** Call once `lost` is logged as lost. */
export function restateLostChanges(store: Writer, lost: number[], gaps: Gaps): void {
  const entries = lost.map((seq) => store.log.entry(seq));
  restateRecords(store, entries, gaps.changedLater);
  // A party's receipt does not say what changed, so it may have been a hold, a slash or a revocation.
  for (const seq of partiesInDoubt(store, entries, gaps)) {
    const party = loadParty(store, seq);
    if (!party) continue;
    const slash = party.state.slashed ? {} : ({ slashed: true, slashed_in_doubt: true } as const);
    const patch = { ...held(store, party.state), ...slash, ...keysInDoubt(party.state) };
    if (Object.keys(patch).length > 0) changeParty(store, party, "recover", patch);
  }
}
