import * as z from "zod";
import * as field from "../../../base/fields.js";
import { NumberSet } from "../../../base/number-set.js";
import { DAY_MS } from "../../search/document.js";
import { allOf } from "../../search/selection.js";
import type { Reader } from "../../store/reader.js";
import { scopeFilter } from "../caller.js";
import type { Reading, Writing } from "../context.js";
import { HALF_LIFE_DAYS, KINDS, type Kind } from "../kinds.js";
import { descendantsOf } from "../lineage.js";
import { isGone } from "../load.js";
import { inCollection, named } from "../lookups.js";
import { EPISODES, type StoredRecord, statusAt, validFrom } from "../model.js";
import { mayBeOfKind } from "../modulation.js";
import { asOwnerLeftIt } from "../review/protection.js";
import { intact, lastReadable } from "../salvage.js";
import { isVisible } from "../visible.js";
import { companionsOf } from "./companions.js";
import { mayBelong } from "./damage.js";
import { erase } from "./erase.js";
import { forgetInput } from "./input.js";
import { heldAmong } from "./legal-hold.js";
import type { ForgetResult } from "./result.js";

export const retentionInput = z.strictObject({
  days: z.number().min(0).describe("Forget what has not been recorded or confirmed for more days than this"),
  scope: field.name.optional().describe("Only this scope (default: all)"),
  ...forgetInput.pick({ requestId: true, dryRun: true }).shape,
});

export interface RetentionResult extends ForgetResult {
  /** Records that are due, and that a legal hold keeps. */
  held: string[];
  /** Old records that stay because nobody said that they are events: their kind was guessed, or it is not known. */
  unstated: string[];
}

function verdictOn(record: StoredRecord, now: number, cutoff: number): "due" | "unstated" | "kept" {
  const { kind, kind_stated, key, collection, at } = record.body;
  const { confirmed_at = at } = asOwnerLeftIt(record).state;
  const newest = Math.max(Date.parse(at), Date.parse(confirmed_at), validFrom(record));
  // Other collections hold the state of aliases and workflows, whose old versions still count.
  if (newest >= cutoff || HALF_LIFE_DAYS[kind] === Infinity || (collection ?? EPISODES) !== EPISODES) return "kept";
  if (statusAt(record, now) === "superseded" || collection === EPISODES) return "due";
  if (key !== undefined || kind !== "event") return "kept";
  return kind_stated ? "due" : "unstated";
}

const AGEING_KINDS = KINDS.filter((kind) => HALF_LIFE_DAYS[kind] !== Infinity);

/** Leaves out, unopened, what `verdictOn` would keep for its age, its collection or its kind. */
function* mayBeDue({ store, index }: Reading, scope: string | undefined, cutoff: number): Generator<number> {
  const { traits } = index.corpus(store);
  const episodes = new NumberSet(index.lookup(store, named({ scope, collection: EPISODES })));
  const searched = allOf(named({ scope }), { any: [inCollection(undefined), inCollection(EPISODES)] });
  for (const seq of index.candidates(store, searched)) {
    if (store.catalog.timeOf(seq) >= cutoff) return;
    const status = store.catalog.status(seq);
    const mayBe = (kind: Kind) => mayBeOfKind(traits[seq] ?? 0, kind);
    const mayAge = status !== undefined && AGEING_KINDS.some(mayBe);
    if (mayAge && (status === "superseded" || episodes.has(seq) || mayBe("event"))) yield seq;
  }
}

/** A record cannot go without its companions, so a hold on one of those keeps it too. */
function withHeldCompanion(store: Reader, records: number[]): number[] {
  const held = new Set(heldAmong(store, companionsOf(store, records)));
  return held.size === 0 ? [] : records.filter((seq) => companionsOf(store, [seq]).some((one) => held.has(one)));
}

/** Takes just what is due. Unlike `forget`, it leaves a record's other versions, and what was made of it. */
export function applyRetention(
  context: Writing,
  { days, scope, ...asked }: z.output<typeof retentionInput>,
): RetentionResult {
  const { store, caller } = context;
  const within = { scope: scopeFilter(caller, scope) };
  // Not `store.now()`: one entry from a clock that ran ahead would make everything due.
  const now = store.clock();
  const found: Record<"due" | "unstated" | "damaged", number[]> = { due: [], unstated: [], damaged: [] };
  const cutoff = now - days * DAY_MS;
  for (const seq of mayBeDue(context, within.scope, cutoff)) {
    const record = intact(store, seq);
    const known = record ?? lastReadable(store, seq);
    if (known && !isVisible(store, within, known)) continue;
    const verdict = record ? verdictOn(record, now, cutoff) : "damaged";
    if (verdict !== "kept") found[verdict].push(seq);
  }
  const { due, unstated, damaged } = found;
  const held = new Set(heldAmong(store, due.concat(damaged)));
  for (const seq of damaged) if (!held.has(seq)) throw mayBelong(context, seq);
  for (const seq of withHeldCompanion(store, due)) held.add(seq);
  const taken = new NumberSet(due.filter((seq) => !held.has(seq)));
  for (const seq of companionsOf(store, taken)) taken.add(seq);
  const stays = (seq: number) => !taken.has(seq) && !isGone(store, seq);
  const mayName = (seq: number) => caller.scope === undefined || intact(store, seq)?.body.scope === caller.scope;
  const derived = [...descendantsOf(store, taken)].filter((seq) => stays(seq) && mayName(seq)).sort((a, b) => a - b);
  const result = erase(context, { records: [...taken], derived, parties: [] }, "retention", {
    ...asked,
    scope,
    ground: "retention",
  });
  const idOf = (seq: number) => store.catalog.idOf(seq);
  return { ...result, held: [...held].map(idOf), unstated: unstated.map(idOf) };
}
