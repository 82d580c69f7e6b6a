// Forgetting by ids, by a filter, and by subject.
import type * as z from "zod";
import { NumberSet } from "../../../base/number-set.js";
import { makeWayForErasure } from "../../store/check/mend.js";
import type { Reader } from "../../store/reader.js";
import { isDamage } from "../../store/sqlite/database.js";
import { seesAll } from "../caller.js";
import type { Context, Reading, Writing } from "../context.js";
import { isAdmitted, isRetired, type Party, type StoredRecord } from "../model.js";
import { refuseNamesIn } from "../requests/names.js";
import { intact, readable } from "../salvage.js";
import { requireChoices } from "./choices.js";
import { companionsOf } from "./companions.js";
import { damagedOwner, damagedParty, isUnreadable, mayBelong, refuseIfDamageMayBeTheirs } from "./damage.js";
import { commitErasure, erase } from "./erase.js";
import type { forgetInput, forgetSubjectInput, forgetWhereInput } from "./input.js";
import { isCallers, reachOfRecords } from "./reach.js";
import { type ForgetResult, idsOf } from "./result.js";
import { withoutSourced } from "./sourced.js";
import { reachOfSubject, withinScope } from "./subject.js";
import { selectForErasure, valuesWanted } from "./where.js";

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

type Choices = Omit<z.output<typeof forgetInput>, "ids"> & { scope?: string };

function forgetFound(
  context: Writing,
  found: { records: number[]; parties: Party[] },
  selector: "ids" | "where",
  input: Choices,
): ForgetResult {
  const { store } = context;
  // To name a version is to name its fact. That is not so of a filter's match, or of a write that was turned away.
  const takesVersions = (seq: number) => input.withVersions ?? (selector === "ids" && !mayNeverHaveStood(store, seq));
  const reach = reachOfRecords(context, found.records, { withDerived: input.withDerived ?? false, takesVersions });
  // The owner's notes on a record go with it, and are not named to an agent.
  const unseen = reach.records.filter((seq) => !isCallers(context, seq)).concat(companionsOf(store, reach.records));
  const hidden = new Set(idsOf(context, unseen));
  const result = erase(context, { ...reach, parties: found.parties }, selector, input);
  requireChoices(result, input);
  return hidden.size === 0 ? result : { ...result, erased: result.erased.filter((id) => !hidden.has(id)) };
}

export function forgetRecords(context: Writing, { ids, ...choices }: z.output<typeof forgetInput>): ForgetResult {
  const { store } = context;
  const [records, names] = [new NumberSet(), new NumberSet()];
  const notFound: string[] = [];
  for (const id of ids) {
    const seq = seqAsked(context, id);
    if (store.catalog.kindOf(seq) === "party") names.add(seq);
    else if (isCallers(context, seq)) records.add(seq);
    else if (isUnreadable(store, seq)) throw mayBelong(context, seq);
    else notFound.push(id);
  }
  const parties = [...names].map((seq) => damagedParty(store, seq));
  return { ...forgetFound(context, { records: [...records], parties }, "ids", choices), notFound };
}

export function forgetWhere(
  context: Writing,
  { where, scope, ...choices }: z.output<typeof forgetWhereInput>,
): ForgetResult {
  refuseNamesIn(choices.requestId, valuesWanted(where, "subject"));
  const { seqs, ...hints } = selectForErasure(context, where, scope);
  return {
    ...forgetFound(context, { records: seqs, parties: [] }, "where", { ...choices, scope }),
    notFound: [],
    ...hints,
  };
}

export function forgetSubject(context: Writing, input: z.output<typeof forgetSubjectInput>): ForgetResult {
  const { result: whole, met } = context.store.notingDamage(() => reachOfSubject(context, input));
  refuseIfDamageMayBeTheirs(context, input.subject, whole, met);
  const reach = withinScope(context, input.withSourced ? whole : withoutSourced(context, whole));
  const result = erase(context, reach, "subject", input);
  requireChoices(result, input);
  return result;
}
