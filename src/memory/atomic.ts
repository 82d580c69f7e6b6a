import * as z from "zod";
import { badInput, MemsealError } from "../../base/error.js";
import { id as idField, name, shortText } from "../../base/fields.js";
import type { Json } from "../../base/json.js";
import { parse } from "../../base/parse.js";
import { withEpochs } from "../../keys/providers/given-provider.js";
import { isAboutNobodyElse } from "../records/about.js";
import { detailOf, invalidate, invalidateDerived } from "../records/change.js";
import { type Context, commit, type Reading, read, type Writing } from "../records/context.js";
import { type ListOptions, listInput, listRecords, type Page } from "../records/list.js";
import type { RememberOptions } from "../records/operations.js";
import { isSlashed } from "../records/slashed.js";
import { correct, correctInput } from "../records/versions/correct.js";
import type { CorrectOptions } from "../records/versions/operations.js";
import { type MemoryRecord, viewOf } from "../records/view.js";
import { findRecord, requireRecord } from "../records/visible.js";
import { writeAnnotation } from "../records/write/annotations.js";
import { draftOf, Redactor, rememberInput } from "../records/write/draft.js";
import { type WriteResult, writeRecord } from "../records/write/write.js";

/** The facade's methods inside one transaction. They are synchronous, so hooks do not run. */
export interface Transaction {
  /** The time that every write of this transaction records. */
  readonly now: Date;
  get(id: string): MemoryRecord | undefined;
  list(options?: ListOptions): Page;
  /** `alsoAbout` names further subjects, with any of whom the record is forgotten. */
  remember(text: string, options?: RememberOptions & { alsoAbout?: string[] }): WriteResult;
  /** @internal Owner only. For a document whose parts have been through `mask`, and that masking whole would break. */
  rememberMasked(text: string, options?: RememberOptions): WriteResult;
  /** @internal A value as a write would keep it under a field of this name, and the kinds of secret that were in it. */
  mask(value: Json, label?: string): { value: Json; kinds: string[] };
  correct(id: string, text: string, options?: CorrectOptions): WriteResult;
  /** Owner only. Writes a record about another, in its scope, which derives from it and is forgotten with it. */
  annotate(id: string, text: string, options?: Omit<RememberOptions, "scope">): WriteResult;
  /** Owner only. Ends a record that has no replacement, and all that derives from it. Returns the ids that it ended. */
  invalidate(id: string, reason?: string): string[];
  /** @internal Whether a record is about this subject, or about nobody. */
  isAboutNobodyElse(id: string, subject: string): boolean;
  /** @internal Whether a record that the caller can get is under a slash. */
  isSlashed(id: string): boolean;
  /** @internal Whether the `withLease` call that was given this id is still running, in any process. */
  isLeaseHeld(lease: string): boolean;
}

const transactionInput = rememberInput.extend({ alsoAbout: z.array(name).max(100).optional() });
const modeInput = z.strictObject({ dryRun: z.boolean().optional(), readOnly: z.boolean().optional() });

function remember(context: Writing, input: unknown, masked = false): WriteResult {
  const { alsoAbout, ...fields } = parse(transactionInput, input);
  if (masked && context.caller.agent !== undefined) {
    throw new MemsealError("owner_only", "Only the owner can say that a record is already masked.");
  }
  const settings = masked ? { ...context.settings, keepSecrets: true } : context.settings;
  const draft = draftOf({ ...context, settings }, fields);
  const subjects = alsoAbout?.map((subject) => ({ name: subject, scope: draft.content.scope }));
  return writeRecord(context, { ...draft, inherited: { subjects } });
}

function ownersRecord(context: Reading, id: string) {
  if (context.caller.agent === undefined) return requireRecord(context, id);
  throw new MemsealError("owner_only", "Only the owner can annotate or invalidate a record.");
}

function rememberAbout(context: Writing, id: string, text: string, options: RememberOptions = {}): WriteResult {
  const record = ownersRecord(context, id);
  const derivedFrom = [id, ...(options.derivedFrom ?? [])];
  const input = parse(rememberInput, { ...options, text, scope: record.body.scope, derivedFrom });
  return writeAnnotation(context, [record], draftOf(context, input));
}

function invalidateWithDerived(context: Writing, id: string, why: string | undefined): string[] {
  const { store } = context;
  const records = [ownersRecord(context, id)];
  const detail = detailOf(context, parse(shortText.optional(), why, "reason"));
  return [
    ...invalidate(context, records, id, store.now(), detail),
    ...invalidateDerived(context, records, store.now()),
  ];
}

/** `writing` is absent in a read-only transaction. */
function transactionOver(context: Reading, writing: Writing | undefined, isOpen: () => boolean): Transaction {
  const { store } = context;
  function reading<Value>(work: () => Value): Value {
    if (!isOpen()) throw badInput("This transaction has ended. The steps of `atomically` cannot wait for anything.");
    return work();
  }
  /** So that a write which throws and is caught leaves nothing half done. */
  function step<Value>(work: (writing: Writing) => Value): Value {
    return reading(() => {
      if (!writing) throw badInput("A read-only transaction cannot write.");
      return writing.store.step(() => work(writing));
    });
  }
  return {
    now: new Date(store.now()),
    get: (id) =>
      reading(() => {
        const record = findRecord(context, id);
        return record && viewOf(context, record);
      }),
    list: (filter = {}) => reading(() => listRecords(context, parse(listInput, filter))),
    remember: (text, fields) => step((within) => remember(within, { ...fields, text })),
    rememberMasked: (text, fields) => step((within) => remember(within, { ...fields, text }, true)),
    mask(value, label) {
      const redactor = new Redactor(context);
      return { value: redactor.json(value, label), kinds: [...redactor.kinds] };
    },
    correct: (id, text, fields) => step((within) => correct(within, parse(correctInput, { ...fields, id, text }))),
    annotate: (id, text, fields) => step((within) => rememberAbout(within, id, text, fields)),
    invalidate: (id, reason) => step((within) => invalidateWithDerived(within, id, reason)),
    isAboutNobodyElse: (id, subject) => reading(() => isAboutNobodyElse(store, requireRecord(context, id), subject)),
    isSlashed: (id) => reading(() => isSlashed(store, requireRecord(context, id))),
    isLeaseHeld: (lease) => store.outside.leases.isHeld(parse(idField, lease, "lease")),
  };
}

export const atomically =
  (context: Context) =>
  async <Result>(
    steps: (transaction: Transaction) => Result,
    options: z.input<typeof modeInput> = {},
  ): Promise<Result> => {
    const { dryRun, readOnly } = parse(modeInput, options);
    function run(reading: Reading, writing?: Writing): Result {
      let isOpen = true;
      try {
        const result = steps(transactionOver(reading, writing, () => isOpen));
        if (!(result instanceof Promise)) return result;
        result.catch(() => {});
        throw badInput("The steps of `atomically` must be synchronous.");
      } finally {
        isOpen = false;
      }
    }
    return readOnly
      ? withEpochs(() => read(context, run))
      : commit(context, (writing) => run(writing, writing), dryRun);
  };

const LARGEST_PAGE = 4096;

/** Lists in pages that grow, so that a caller who wants only the first record opens only that one. */
export function* eachRecord(transaction: Transaction, filter: ListOptions): Generator<MemoryRecord> {
  let cursor: string | undefined;
  let limit = 1;
  do {
    const page = transaction.list({ ...filter, limit, cursor });
    yield* page.records;
    cursor = page.next;
    limit = Math.min(limit * 8, LARGEST_PAGE);
  } while (cursor !== undefined);
}
