// Bounds the harm that one source can ever cause through actions that cannot be undone.

import * as z from "zod";
import * as field from "../../base/fields.js";
import { changeRecord } from "../records/change.js";
import type { Writing } from "../records/context.js";
import { sourcesOf } from "../records/lineage.js";
import { isCurrent, rounded, type StoredRecord } from "../records/model.js";
import { changeParty } from "../records/parties.js";
import { idsField, requireRecords } from "./credit.js";
import { Gate } from "./gate.js";
import { contributorsInScope } from "./sources.js";

export const spendInput = z.strictObject({
  ids: idsField.describe("The records that the action rests on"),
  amount: z.number().min(1e-9).max(1e15).describe("What the action risks"),
  budget: z.number().min(0).max(1e15).describe("The most that one source may ever be charged"),
  provenanceLo: field.share
    .optional()
    .describe("The share of the budget for a source whose record fails the gate (default: 0.15)"),
  requireEarned: z.boolean().optional().describe("Give only that share to every source whose record is not earned"),
});

export interface Account {
  /** A source or, for a record that has none, the record. */
  source?: string;
  id?: string;
  /** Over its lifetime, this action included if it was allowed. */
  spent: number;
  limit: number;
}

export interface Spending {
  allowed: boolean;
  accounts: Account[];
  /** The accounts that the action would have overrun. */
  exhausted: Account[];
}

/** Charges every contributing source, or none. Nothing refunds it. */
export function spendIrreversible(context: Writing, input: z.output<typeof spendInput>): Spending {
  const { store } = context;
  const { amount, budget, provenanceLo = 0.15, requireEarned } = input;
  const gate = new Gate(context);
  const records = requireRecords(context, input.ids);
  const isWeak = (record: StoredRecord) =>
    !isCurrent(record, store.now()) || (requireEarned ? gate.warrant(record) !== "earned" : !gate.passes(record));
  const weak = records.filter(isWeak);
  const weakSources = new Set(sourcesOf(store, weak));
  const limitOf = (isCapped: boolean) => (isCapped ? rounded(budget * provenanceLo) : budget);

  const payers = [
    ...contributorsInScope(context, records).map((party) => ({
      account: { source: party.name, spent: party.state.spent ?? 0, limit: limitOf(weakSources.has(party.id)) },
      charge: (spent: number) => changeParty(store, party, "spend", { spent }),
    })),
    // Otherwise leaving the source out would buy an endless budget.
    ...records
      .filter((record) => contributorsInScope(context, [record]).length === 0)
      .map((record) => ({
        account: { id: record.id, spent: record.state.spent ?? 0, limit: limitOf(weak.includes(record)) },
        charge: (spent: number) => changeRecord(store, record, "spend", { spent }),
      })),
  ];
  const accounts: Account[] = payers.map(({ account }) => account);
  const exhausted = accounts.filter(({ spent, limit }) => rounded(spent + amount) > limit);
  if (exhausted.length > 0) return { allowed: false, accounts, exhausted };
  for (const { account, charge } of payers) {
    account.spent = rounded(account.spent + amount);
    charge(account.spent);
  }
  return { allowed: true, accounts, exhausted };
}
