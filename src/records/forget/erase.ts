// Carries out an erasure whose reach is known.
import { MemsealError } from "../../../base/error.js";
import { NumberSet } from "../../../base/number-set.js";
import type { Despite } from "../../store/admit.js";
import type { Body } from "../../store/bodies.js";
import { STORE_OWNER } from "../../store/catalog/catalog.js";
import { anyKeyPart } from "../../store/keys/key-parts.js";
import { mayHaveChanged } from "../../store/party-entry-id.js";
import type { Reader } from "../../store/reader.js";
import type { Writer } from "../../store/writer.js";
import { isInScope, scopeFilter } from "../caller.js";
import type { Reading } from "../context.js";
import { type Context, commit, type Writing } from "../context.js";
import { loadParty, outlivesItsRecords } from "../parties.js";
import { refuseFutureReceipt } from "../requests/answers.js";
import { type Erasing, enterNoMatch, notesThatFollow, RequestHeld, stepOfErasure } from "../requests/erasing.js";
import { refuseNamesIn } from "../requests/names.js";
import type { RequestKey } from "../requests/notes.js";
import type { StepFields } from "../requests/register.js";
import { readable } from "../salvage.js";
import type { NamedParty } from "../transfer/export.js";
import { companionsOf, strandedAmong } from "./companions.js";
import type { ErasureRequest, Ground } from "./input.js";
import { holdsOn, refuseHeld } from "./legal-hold.js";
import { publishedOf } from "./published.js";
import type { Reach } from "./reach.js";
import { countHidden, type ForgetResult, idsOf, leftBy } from "./result.js";

export interface ErasureBody extends Body, Partial<StepFields> {
  ground?: Ground;
  /**
   * How the records were chosen. `register` takes what the register kept of a subject who was just forgotten,
   * and `replies` the replies that go with a request's records while their decisions stay.
   */
  selector: "ids" | "where" | "subject" | "retention" | "panic" | "recovery" | "import_undo" | "register" | "replies";
  /** How many records it took although a legal hold kept them. */
  holds_overridden?: number;
  /** Records of other scopes derive from what it erased, and stayed. */
  left_elsewhere?: true;
}

/** Whether any party may have a record that no link shows. */
const mayLackLinks = ({ catalog }: Reader) => catalog.unreadEntries().length + catalog.heirsOfUnknown().length > 0;

/** The parties that are known to have no record left, and no standing that outlives those. */
function spentAmong(store: Reader, parties: number[]): number[] {
  const { catalog } = store;
  if (mayLackLinks(store)) return [];
  const ofSets = new Map<number, boolean>();
  return parties.filter((seq) => {
    if (!catalog.hasBody(seq) || catalog.hasRecords(seq, ofSets)) return false;
    const party = loadParty(store, seq);
    return party ? !outlivesItsRecords(party) && holdsOn(party).length === 0 : !mayHaveChanged(store, seq);
  });
}

/** Returns the id that its tombstones cite. */
export const logRequest = (store: Writer, request: Omit<ErasureBody, "at">) =>
  store.appendSealed({ type: "erasure" }, STORE_OWNER, request).id;

function erasingOf({ store, caller }: Reading, { records, parties }: Reach, asked: ErasureRequest): Erasing {
  const { requestId, receivedAt, subject } = asked;
  const subjects = new Set(subject === undefined ? parties.map(({ name }) => name) : [subject]);
  const scopes = new Set(parties.map(({ scope }) => scope));
  for (const seq of requestId === undefined ? [] : records) {
    for (const { body } of readable(store, [seq])) {
      if (body.subject !== undefined) subjects.add(body.subject);
      // What derives from a subject's records may lie in any scope.
      if (parties.length === 0) scopes.add(body.scope);
    }
  }
  const scope = scopeFilter(caller, asked.scope);
  return { requestId, receivedAt, scope, subject, subjects: [...subjects], scopes: [...scopes] };
}

/** In an erasure of their own, so that no request's certificate counts them. */
function eraseApart({ store, index }: Writing, records: number[], selector: "register" | "replies"): void {
  if (records.length === 0) return;
  const seqs = records.toSorted((a, b) => a - b);
  const erasure = logRequest(store, { selector });
  for (const seq of seqs) store.erase(seq, erasure);
  index.remove(store, seqs);
}

function eraseNotes(context: Writing, erasing: Erasing, key: RequestKey | undefined): void {
  const notes = notesThatFollow(context, erasing, key);
  eraseApart(context, notes.concat(companionsOf(context.store, notes)), "register");
}

/** The caller's parties that have lost their last record, and were not erased. */
function namesKeptAmong({ store, caller }: Reading, touched: number[], erased: Set<number>): NamedParty[] {
  const ofSets = new Map<number, boolean>();
  return touched
    .filter((seq) => !erased.has(seq) && !store.catalog.hasRecords(seq, ofSets))
    .flatMap((seq) => loadParty(store, seq) ?? [])
    .filter(({ scope }) => isInScope(caller.scope, scope))
    .map(({ name, scope }) => ({ name, scope }));
}

/** Logs the request, destroys the keys and appends the tombstones. It takes the records' companions too. */
export function erase(
  context: Writing,
  found: Reach,
  selector: ErasureBody["selector"],
  asked: ErasureRequest,
): ForgetResult {
  const { store, index } = context;
  const { catalog } = store;
  const reach = { ...found, records: found.records.concat(companionsOf(store, found.records)) };
  const { requestId, ground, receivedAt, dryRun = false } = asked;
  refuseFutureReceipt(store, receivedAt);
  const matched = reach.records.length + reach.parties.length > 0;
  const hidden = countHidden(context, reach.records);
  const stranded = new NumberSet(requestId === undefined ? [] : strandedAmong(store, reach.records));
  const apart = stranded.size < reach.records.length ? stranded : new NumberSet();
  const certified = reach.records.filter((seq) => !apart.has(seq));
  const outcome = () => ({
    erased: idsOf(context, certified),
    ...hidden,
    ...leftBy(context, reach),
    matched,
    dryRun,
  });
  const isOwner = context.caller.agent === undefined;
  const erasing = erasingOf(context, reach, asked);
  refuseNamesIn(requestId, erasing.subjects);
  const isHousekeeping = selector === "retention";
  const request = requestId !== undefined && isOwner && !isHousekeeping ? { ...erasing, requestId } : undefined;
  if (!matched) {
    if (!dryRun) eraseNotes(context, erasing, request && enterNoMatch(context, request));
    return { ...outcome(), parties: 0, purged: false, ...(request && { requestId }) };
  }
  try {
    refuseHeld(store, reach.records, reach.parties);
  } catch (error) {
    const isHeld = error instanceof MemsealError && error.code === "legal_hold";
    throw isHeld && request ? new RequestHeld(error, request) : error;
  }

  // All parties are looked at once the last record that could be anyone's has gone.
  const mayTakeAny = mayLackLinks(store);
  const touched = catalog.partiesOf(reach.records);
  const isStep = requestId !== undefined && !dryRun;
  const step = isStep ? stepOfErasure(context, { ...erasing, requestId }, isHousekeeping) : undefined;
  eraseApart(context, [...apart], "replies");
  const erasure = logRequest(store, {
    ...step,
    ground,
    received_at: receivedAt,
    selector,
    left_elsewhere: reach.leftElsewhere || undefined,
  });
  index.makeRoomToErase(store, certified.length);
  for (const seq of certified) store.erase(seq, erasure);
  const named = [...new Set(reach.parties.map(({ seq }) => seq))];
  for (const seq of named) store.erase(seq, erasure);
  const spent = spentAmong(store, mayTakeAny ? catalog.parties() : touched);
  for (const seq of spent) store.erase(seq, erasure);
  const parties = [...named, ...spent];
  index.remove(store, certified.concat(parties));
  if (!dryRun) eraseNotes(context, erasing, request && { token: step?.scope_token ?? null, id: request.requestId });
  const namesKept = isOwner ? namesKeptAmong(context, touched, new Set(parties)) : [];
  const published = isOwner ? publishedOf(store, reach.records) : [];
  return {
    ...outcome(),
    ...(published.length > 0 && { published }),
    ...(namesKept.length > 0 && { namesKept }),
    parties: isOwner ? parties.length : 0,
    purged: false,
    ...(!dryRun && { erasure }),
    ...(requestId && { requestId }),
    ...(anyKeyPart(store) && { keyPartStale: true }),
  };
}

/** Enters the request of an erasure that a legal hold refused. Any other error is left as it is. */
export async function enterIfHeld(context: Context, error: unknown): Promise<void> {
  if (error instanceof RequestHeld)
    await commit(context, (writing) => writing.store.despiteDamage(() => error.enter(writing)));
}

/** Runs an erasure in one transaction, then waits for its keys to leave the disk. */
export async function commitErasure<Result extends ForgetResult>(
  context: Context,
  dryRun: boolean | undefined,
  work: (writing: Writing) => Result,
  despite?: Despite,
): Promise<Result> {
  // An erasure refuses only for damage that could change its reach.
  const erasing = (writing: Writing): Result => {
    const { result, met } = writing.store.notingDamage(() => work(writing));
    return met.size > 0 ? { ...result, metDamage: true } : result;
  };
  const result = await commit(context, erasing, dryRun, despite).catch(async (error) => {
    if (!dryRun) await enterIfHeld(context, error);
    throw error;
  });
  if (dryRun) return result;
  const waitsFor = await context.store.purge();
  return { ...result, purged: !waitsFor, ...(waitsFor && { waitsFor }) };
}
