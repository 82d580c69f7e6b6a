import * as z from "zod";
import * as field from "../../../base/fields.js";
import { detailOf, invalidate, invalidateDerived } from "../change.js";
import type { Writing } from "../context.js";
import { loadAll } from "../load.js";
import { type StoredRecord, statusAt } from "../model.js";
import { partiesSelected } from "../parties.js";

export const retractInput = z.strictObject({
  source: field.name.describe("The source that was wrong"),
  scope: field.name.optional().describe("The scope that the source is in"),
  allScopes: z.boolean().optional().describe("Retract that name in every scope"),
  reason: field.shortText.optional().describe("Why"),
});

/** Invalidates a source's records and all that derives from them. Nothing is erased. */
export function retractLineage(context: Writing, input: z.output<typeof retractInput>): { invalidated: string[] } {
  const { store } = context;
  const links = partiesSelected(context, input.source, input).flatMap(({ seq }) => store.projections.recordsOf(seq));
  const withRole = (wanted: string) => links.flatMap(({ record, role }) => (role === wanted ? record : []));
  const detail = detailOf(context, input.reason);
  const retract = (records: StoredRecord[]) =>
    records.flatMap((record) => invalidate(context, [record], record.id, store.now(), detail));
  const hasFallen = (record: StoredRecord) =>
    record.state.invalidated_by !== undefined && statusAt(record, store.now()) !== "active";
  const own = withRole("source");
  return {
    invalidated: [
      ...retract(loadAll(store, own)),
      ...invalidateDerived(context, loadAll(store, own), store.now(), new Set(own)),
      // What is left derives from records of that source which have been forgotten.
      ...retract(loadAll(store, withRole("inherited_source")).filter((record) => !hasFallen(record))),
    ],
  };
}
