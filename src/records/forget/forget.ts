import * as z from "zod";
import { badInput } from "../../../base/error.js";
import * as field from "../../../base/fields.js";
import { isoTime } from "../../ledger/entry.js";
import { DAY_MS } from "../../search/document.js";
import { fold } from "../../search/terms.js";
import type { Despite } from "../../store/admit.js";
import type { Body } from "../../store/bodies.js";
import { STORE_OWNER } from "../../store/catalog/catalog.js";
import { makeWayForErasure } from "../../store/check/mend.js";
import { anyKeyPart } from "../../store/keys/key-parts.js";
import type { PurgeWait } from "../../store/keys/shut.js";
import { mayHaveChanged } from "../../store/party-entry-id.js";
import type { Reader } from "../../store/reader.js";
import { isDamage } from "../../store/sqlite/database.js";
import type { Writer } from "../../store/writer.js";
import { isInScope, seesAll } from "../caller.js";
import type { Reading } from "../context.js";
import { type Context, commit, type Writing } from "../context.js";
import { isAdmitted, isRetired, type StoredRecord } from "../model.js";
import { loadParty, outlivesItsRecords } from "../parties.js";
import { intact, readable } from "../salvage.js";
import type { NamedParty } from "../transfer/export.js";
import { whereInput } from "../where.js";
import { requireChoices } from "./choices.js";
import { damagedOwner, damagedParty, isUnreadable, mayBelong, refuseIfDamageMayBeTheirs } from "./damage.js";
import { holdsOn, refuseHeld } from "./legal-hold.js";
import { type Published, publishedOf } from "./published.js";
import { isCallers, type Reach, reachOfRecords } from "./reach.js";
import { withoutSourced } from "./sourced.js";
import { reachOfSubject, withinScope } from "./subject.js";
import { selectForErasure } from "./where.js";

/** The first six are the grounds of GDPR Art. 17(1). */
const GROUNDS = [
  "no_longer_necessary",
  "consent_withdrawn",
  "objection",
  "unlawful_processing",
  "legal_obligation",
  "child_data",
  "request",
  "retention",
  "other",
] as const;
export type Ground = (typeof GROUNDS)[number];

/** Shorter names turn up in ids by chance. */
const SHORTEST_GUARDED_NAME = 4;

const request = {
  requestId: field.name
    .max(200)
    .optional()
    .describe("Your reference for the request. It is never erased, so it must name nobody"),
  ground: z.enum(GROUNDS).optional().describe("Why it is being erased"),
  receivedAt: field.time.optional().describe("When the request came"),
  dryRun: z.boolean().optional().describe("Show what would go, and change nothing"),
};

export const forgetInput = z.strictObject({
  ids: z.array(field.anyId).max(1_000_000).describe("The records to forget"),
  withDerived: z.boolean().optional().describe("Whether all that derives from them goes too. Needed if there is any"),
  withVersions: z
    .boolean()
    .optional()
    .describe(
      "Whether their other versions and exact copies go too. Needed if a filter, or a write that never stood, has any",
    ),
  ...request,
});

export const forgetWhereInput = forgetInput.omit({ ids: true }).extend({
  where: whereInput
    .refine((where) => Object.keys(where).length > 0, "must have a condition")
    .describe("Forget the records that meet these conditions, as in recall"),
  scope: field.name.optional().describe("The scope to look in (default: global, or those that `where` names)"),
});

export const forgetSubjectInput = z.strictObject({
  subject: field.name.describe("Forget all about or by this subject"),
  scope: field.name.optional().describe("The scope that the subject is in"),
  allScopes: z.boolean().optional().describe("Forget that name in every scope"),
  withSourced: z
    .boolean()
    .optional()
    .describe("Whether records about others, of which the subject was only a source, go too. Needed if there are any"),
  skipMentions: z.boolean().optional().describe("In a dry run, do not read every record for mentions of the name"),
  ...request,
});

export type ErasureRequest = z.output<z.ZodObject<typeof request>>;

export interface ErasureBody extends Body {
  request_id?: string;
  ground?: Ground;
  received_at?: string;
  /** How the records were chosen. */
  selector: "ids" | "where" | "subject" | "retention" | "panic" | "recovery" | "import_undo";
  /** How many records it took although a legal hold kept them. */
  holds_overridden?: number;
}

export interface ForgetResult {
  /** The ids of the records erased or, in a dry run, of those that would be. */
  erased: string[];
  /** How many subjects and sources went with them. An agent is given 0, since hidden records can keep a name. */
  parties: number;
  /** Whether no copy of the database opens it any more with a key that the keyring or a provider has. False in a dry run. */
  purged: boolean;
  /** Why it is not purged yet: another process is reading, the keyring cannot be replaced, or it takes a `shred` or a rotation. */
  waitsFor?: PurgeWait;
  /** False if there was nothing to forget. */
  matched: boolean;
  dryRun: boolean;
  /** The id of the request's entry in the log. */
  erasure?: string;
  requestId?: string;
  /** Records that derive from the erased ones, and stay. */
  derived: string[];
  /** Other versions and exact copies that stay. */
  versions?: string[];
  /** Records about others that stay, and keep the subject's name as a source. */
  sourced?: string[];
  /**
   * For the owner of a scope: records of other scopes derive from these, and stay, with any name that they inherit. Only
   * the owner of the whole store can forget them.
   */
  leftElsewhere?: true;
  /** Names that have lost their last record, and stay because they are slashed or have spent budget. */
  namesKept?: NamedParty[];
  /** The collections in which records meet the filter and stay. A `collection` in the filter takes them. */
  collectionsLeft?: { collection: string; records: number }[];
  /** Fields of the filter that no record has. */
  unknownFields?: string[];
  /** Other subjects and sources whose names look like the one given, and that stay. */
  lookAlikes?: NamedParty[];
  /** A backup's key part may still hold keys that have been destroyed here. A new backup to its file replaces it. */
  keyPartStale?: true;
  /** Ids that were asked for, and are unknown or already forgotten. */
  notFound?: string[];
  /** In a subject's dry run: records that stay, and have the name in any field or in the reason for a change. */
  mentions?: string[];
  /** In a subject's dry run: other subjects and sources that have the name in their own, a hold's matter or a reason. */
  mentionedWith?: NamedParty[];
  /** For the owner, if any of their ciphertext was published. It stays there, and no key in the store opens it. */
  published?: Published[];
  /**
   * Some entry did not open, so the lists of what stays may be short. If it is a record that was named by its id, its
   * exact copies could not be looked for.
   */
  metDamage?: true;
}

const idsOf = ({ store }: Reading, seqs: number[]) => seqs.map((seq) => store.catalog.idOf(seq));

const leftBy = (context: Reading, { derived, versions = [], sourced = [], leftElsewhere }: Reach) => ({
  derived: idsOf(context, derived),
  ...(versions.length > 0 && { versions: idsOf(context, versions) }),
  ...(sourced.length > 0 && { sourced: idsOf(context, sourced) }),
  ...(leftElsewhere && { leftElsewhere }),
});

function refuseNamesIn(requestId: string | undefined, names: string[]): void {
  if (requestId === undefined) return;
  // Separators are dropped, so that "dsr-alice-smith" is seen to hold "Alice Smith".
  const squeezed = (text: string) => fold(text).replace(/[\s\p{P}]/gu, "");
  const isNamed = (name: string) =>
    [...name].length >= SHORTEST_GUARDED_NAME && squeezed(name) !== "" && squeezed(requestId).includes(squeezed(name));
  if (names.some(isNamed)) {
    throw badInput(
      "A request id is never erased, so it must not contain the subject's name.",
      "request_id_names_subject",
    );
  }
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

/** Logs the request, destroys the keys and appends the tombstones. */
export function erase(
  context: Writing,
  reach: Reach,
  selector: ErasureBody["selector"],
  asked: ErasureRequest,
): ForgetResult {
  const { store, index } = context;
  const { catalog } = store;
  const { requestId, ground, receivedAt, dryRun = false } = asked;
  if (receivedAt !== undefined && receivedAt > isoTime(store.now() + DAY_MS))
    throw badInput("receivedAt: is in the future.");
  const matched = reach.records.length + reach.parties.length > 0;
  const result = { erased: idsOf(context, reach.records), ...leftBy(context, reach), matched, dryRun };
  if (!matched) return { ...result, parties: 0, purged: false };
  refuseHeld(store, reach.records, reach.parties);

  // All parties are looked at once the last record that could be anyone's has gone.
  const mayTakeAny = mayLackLinks(store);
  const touched = catalog.partiesOf(reach.records);
  const subjects =
    requestId === undefined ? [] : reach.records.flatMap((seq) => readable(store, [seq])[0]?.body.subject ?? []);
  refuseNamesIn(requestId, [...new Set(subjects), ...reach.parties.map(({ name }) => name)]);

  const erasure = logRequest(store, { request_id: requestId, ground, received_at: receivedAt, selector });
  for (const seq of reach.records) store.erase(seq, erasure);
  const named = [...new Set(reach.parties.map(({ seq }) => seq))];
  for (const seq of named) store.erase(seq, erasure);
  const spent = spentAmong(store, mayTakeAny ? catalog.parties() : touched);
  for (const seq of spent) store.erase(seq, erasure);
  const parties = [...named, ...spent];
  index.remove(store, [...reach.records, ...parties]);
  const isOwner = context.caller.agent === undefined;
  const gone = new Set(parties);
  const ofSets = new Map<number, boolean>();
  const namesKept = touched
    .filter((seq) => isOwner && !gone.has(seq) && !catalog.hasRecords(seq, ofSets))
    .flatMap((seq) => loadParty(store, seq) ?? [])
    .filter(({ scope }) => isInScope(context.caller.scope, scope))
    .map(({ name, scope }) => ({ name, scope }));
  const published = isOwner ? publishedOf(store, reach.records) : [];
  return {
    ...result,
    ...(published.length > 0 && { published }),
    ...(namesKept.length > 0 && { namesKept }),
    parties: isOwner ? parties.length : 0,
    purged: false,
    ...(!dryRun && { erasure }),
    ...(requestId && { requestId }),
    ...(anyKeyPart(store) && { keyPartStale: true }),
  };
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
  const result = await commit(context, erasing, dryRun, despite);
  if (dryRun) return result;
  const waitsFor = await context.store.purge();
  return { ...result, purged: !waitsFor, ...(waitsFor && { waitsFor }) };
}

/** To forget records that do not open is a cure, so it goes ahead whatever else is damaged. */
export async function forgetByIds(context: Context, input: z.output<typeof forgetInput>): Promise<ForgetResult> {
  try {
    return await commitErasure(context, input.dryRun, (writing) => forgetRecords(writing, input));
  } catch (error) {
    if (!isDamage(error) || !seesAll(context.caller) || input.ids.length === 0) throw error;
    const forgetDamaged = (writing: Writing) => {
      const { store } = writing;
      if (input.ids.some((id) => damagedOwner(store, id) === undefined)) throw error;
      makeWayForErasure(store);
      return forgetRecords(writing, input);
    };
    return commitErasure(context, input.dryRun, forgetDamaged, "tables");
  }
}

const neverStood = (record: StoredRecord) => !isAdmitted(record) || isRetired(record);

function mayNeverHaveStood(store: Reader, seq: number): boolean {
  const { catalog } = store;
  const record = intact(store, seq);
  if (record) return neverStood(record);
  // The change that does not open may be the approval that retired it.
  const wasHeld = [seq, ...catalog.changes(seq)].some((entry) => catalog.row(entry).status === "held");
  return wasHeld || readable(store, [seq]).some(neverStood);
}

/** `verify` names the entry that is damaged, which may be a change or a name. The owner forgets by that id too. */
function seqAsked({ store, caller }: Reading, id: string): number {
  const seq = store.catalog.seqOf(id) ?? -1;
  if (store.catalog.kindOf(seq) === "record") return seq;
  return (seesAll(caller) ? damagedOwner(store, id) : undefined) ?? -1;
}

export function forgetRecords(
  context: Writing,
  input: z.output<typeof forgetInput>,
  selector: ErasureBody["selector"] = "ids",
): ForgetResult {
  const { store } = context;
  const asked = input.ids.map((id) => ({ id, seq: seqAsked(context, id) }));
  const names = new Set(asked.flatMap(({ seq }) => (store.catalog.kindOf(seq) === "party" ? seq : [])));
  const found = new Set(asked.map(({ seq }) => seq).filter((seq) => isCallers(context, seq)));
  const missing = asked.filter(({ seq }) => !found.has(seq) && !names.has(seq));
  for (const { seq } of missing) if (isUnreadable(store, seq)) throw mayBelong(context, seq);
  // To name a version is to name its fact. That is not so of a filter's match, or of a write that was turned away.
  const takesVersions = (seq: number) => input.withVersions ?? (selector === "ids" && !mayNeverHaveStood(store, seq));
  const reach = reachOfRecords(context, [...found], { withDerived: input.withDerived ?? false, takesVersions });
  // The owner's notes on a record go with it, and are not named to an agent.
  const named = reach.records.filter((seq) => isCallers(context, seq));
  const erased = idsOf(context, named);
  const parties = [...names].map((seq) => damagedParty(store, seq));
  const result = erase(context, { ...reach, parties }, selector, input);
  requireChoices(result, input);
  return { ...result, erased, notFound: missing.map(({ id }) => id) };
}

export function forgetWhere(
  context: Writing,
  { where, scope, ...options }: z.output<typeof forgetWhereInput>,
): ForgetResult {
  const { ids, ...hints } = selectForErasure(context, where, scope);
  return { ...forgetRecords(context, { ...options, ids }, "where"), ...hints };
}

export function forgetSubject(context: Writing, input: z.output<typeof forgetSubjectInput>): ForgetResult {
  refuseNamesIn(input.requestId, [input.subject]);
  const { result: whole, met } = context.store.notingDamage(() => reachOfSubject(context, input));
  refuseIfDamageMayBeTheirs(context, input.subject, whole, met);
  const reach = withinScope(context, input.withSourced ? whole : withoutSourced(context, whole));
  const result = erase(context, reach, "subject", input);
  requireChoices(result, input);
  return result;
}
