// Records as they leave the store: whole, of every status and collection.
import { z } from "zod";
import type { Context } from "./context.js";
import * as field from "./fields.js";
import { reachOfSubject } from "./forget-reach.js";
import type { RecordContent, StoredRecord } from "./model.js";
import { partyById } from "./parties.js";
import { isVisible, load, scopeFilter, unknownRecord } from "./read.js";
import { type MemoryRecord, viewOf, withoutUndefined } from "./view.js";

export const exportInput = z.strictObject({
  subject: field.name.optional().describe("All about or by this subject, and all that derives from it"),
  scope: field.name.optional().describe("Only this scope or, with a subject, the scope that the subject is in"),
  allScopes: z.boolean().optional().describe("Take the subject's name in every scope"),
  after: field.id.optional().describe("Only records written after this one: the `next` of the page before"),
});
export type ExportSelection = z.input<typeof exportInput>;

export interface NamedParty {
  name: string;
  scope: string;
}

export interface ExportedRecord extends MemoryRecord {
  madeBy?: RecordContent["made_by"];
  corrects?: string;
  /** Whom its ancestors are about, and who said them. */
  inheritedSubjects?: NamedParty[];
  inheritedSources?: NamedParty[];
}

const PAGE_RECORDS = 500;
const PAGE_CHARS = 4 * 2 ** 20;

function exported(context: Context, record: StoredRecord): ExportedRecord {
  const { store, caller } = context;
  const { parties, made_by, corrects } = record.body;
  const named = (ids: string[] | undefined) =>
    ids
      ?.flatMap((id) => partyById(store, id) ?? [])
      .filter(({ scope }) => caller.scope === undefined || scope === caller.scope)
      .map(({ name, scope }) => ({ name, scope }));
  const inherited = {
    inheritedSubjects: named(parties?.inherited_subject),
    inheritedSources: named(parties?.inherited_source),
  };
  return { ...viewOf(context, record), ...withoutUndefined({ madeBy: made_by, corrects, ...inherited }) };
}

/**
 * The records that the log held when it began, in log order. Each page is a read of its own, so that a slow consumer
 * holds up no purge. A subject's selection is the one that `forgetSubject` would erase.
 */
export function* exportedRecords(
  context: Context,
  { subject, scope, allScopes, after }: z.output<typeof exportInput>,
): Generator<ExportedRecord> {
  const { store, caller } = context;
  const within = subject === undefined ? scopeFilter(caller, scope) : undefined;
  const seqs = store.read(() =>
    subject === undefined
      ? Array.from(store.projections.records(), ({ seq }) => seq)
      : reachOfSubject(context, { subject, scope, allScopes }).records,
  );
  const last = after === undefined ? -1 : store.read(() => store.log.seqOf(after));
  if (last === undefined) throw unknownRecord(String(after));
  let next = seqs.findLastIndex((seq) => seq <= last) + 1;
  const readPage = () => {
    const page: ExportedRecord[] = [];
    for (let chars = 0, end = next + PAGE_RECORDS; next < Math.min(end, seqs.length) && chars < PAGE_CHARS; next++) {
      const record = load(store, seqs[next] as number);
      if (!record || !isVisible(caller, record) || (within !== undefined && record.body.scope !== within)) continue;
      page.push(exported(context, record));
      chars += record.body.text.length;
    }
    return page;
  };
  while (next < seqs.length) yield* store.read(readPage);
}
