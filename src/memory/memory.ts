import * as z from "zod";
import { badInput, MemsealError } from "../../base/error.js";
import { name } from "../../base/fields.js";
import { withoutUndefined } from "../../base/json.js";
import { parse } from "../../base/parse.js";
import { auditOperations } from "../audit/operations.js";
import { keyOperations, pinOperations } from "../custody/operations.js";
import { upkeepOperations } from "../custody/upkeep.js";
import { redactStrings } from "../guard/secrets.js";
import { l3Operations } from "../l3/operations.js";
import { type Access, requireAccess } from "../operations/access.js";
import { type Entrance, type Methods, methodsOf } from "../operations/methods.js";
import { conflictOperations, recallOperations } from "../recall/operations.js";
import { sourceKeyOperations } from "../records/attested/operations.js";
import { scopeFilter } from "../records/caller.js";
import type { Caller, Context } from "../records/context.js";
import { decisionOperations } from "../records/decisions/operations.js";
import { forgetOperations } from "../records/forget/operations.js";
import { recordOperations } from "../records/operations.js";
import { requestOperations } from "../records/requests/operations.js";
import { reviewOperations } from "../records/review/operations.js";
import { versionOperations } from "../records/versions/operations.js";
import { sleepOperations } from "../sleep/operations.js";
import { trustOperations } from "../trust/operations.js";
import { atomically } from "./atomic.js";
import { importOperations } from "./imports.js";

const atomicOperations = {
  /**
   * Runs synchronous steps under the write lock. They apply whole, or, if they throw or in a dry run, not at all.
   * With `readOnly` they take no lock, and still see one state of the store.
   */
  atomically: { access: "anyone", methodOn: atomically } as const,
};

// Spelt out, since the published declarations would copy an inferred spread without the comments that editors show.
type MemoryOperations = typeof recallOperations &
  typeof recordOperations &
  typeof versionOperations &
  typeof conflictOperations &
  typeof auditOperations &
  typeof sleepOperations &
  typeof forgetOperations &
  typeof upkeepOperations &
  typeof atomicOperations & {
    requests: typeof requestOperations;
    review: typeof reviewOperations;
    trust: typeof trustOperations;
    decisions: typeof decisionOperations;
    sourceKeys: typeof sourceKeyOperations;
    keys: typeof keyOperations;
    pin: typeof pinOperations;
    l3: typeof l3Operations;
  };

/** Every feature's operations, under the names that a memory gives them. */
export const memoryOperations: MemoryOperations = {
  ...recallOperations,
  ...recordOperations,
  ...versionOperations,
  ...conflictOperations,
  ...auditOperations,
  ...sleepOperations,
  ...forgetOperations,
  ...upkeepOperations,
  ...atomicOperations,
  requests: requestOperations,
  review: reviewOperations,
  trust: trustOperations,
  decisions: decisionOperations,
  sourceKeys: sourceKeyOperations,
  keys: keyOperations,
  pin: pinOperations,
  l3: l3Operations,
};

/** Runs `work` with the id of a lease, which ends when `work` settles or this process dies. */
const withLease = {
  access: "owner",
  methodOn:
    ({ store }: Context) =>
    <Result>(work: (lease: string) => Promise<Result>) =>
      store.leases.during(work),
} as const;

/** @internal */
export const internalOperations = { withLease, imports: importOperations };

export interface Memory extends Methods<MemoryOperations> {
  /** One line that names the store's public keys. It is all that a third party has to pin. */
  readonly verifierKey: string;
  /** The scope and agent that this facade is bound to. */
  readonly caller: Readonly<Caller>;
  /** The settings that were given, and that strict mode overruled. */
  readonly ignoredSwitches: readonly string[];
  /** The same memory, unable to leave a scope, or the role of an agent. */
  as(caller: Caller): Memory;
  /** Closes the store, for every facade over it. */
  close(): Promise<void>;
  /** @internal A result as a model may see it. Names are stored as they were given, and can hold a secret. */
  forModel(result: unknown): unknown;
  /** @internal What `memseal/migrate` and `memseal/bridge` stand on. */
  imports: Methods<typeof importOperations>;
  /** @internal What the jobs of `memseal/workflows` stand on. */
  withLease: ReturnType<typeof withLease.methodOn>;
}

const callerInput = z.strictObject({
  scope: name.optional(),
  agent: name.optional(),
  mayForget: z.boolean().optional(),
  collections: z.array(name).max(1000).optional(),
});

function narrow(bound: Caller, asked: Caller): Caller {
  const scope = scopeFilter(bound, asked.scope);
  if (bound.agent === undefined) return { ...asked, scope };
  const opensMore = asked.collections?.some((collection) => !bound.collections?.includes(collection));
  if ((asked.agent ?? bound.agent) !== bound.agent || (asked.mayForget && !bound.mayForget) || opensMore) {
    throw new MemsealError("owner_only", "This memory is bound to an agent, and cannot leave that role.");
  }
  return { ...bound, ...withoutUndefined(asked), scope };
}

function admit(context: Context, access: Access, method: string): Context {
  // A call from inside a transaction would join it, and report what a rollback then takes back.
  if (context.store.isInTransaction) {
    throw badInput(
      `${method} cannot be called from the steps of \`atomically\` or a progress listener. Use the transaction's own methods, or call it afterwards.`,
      "inside_transaction",
    );
  }
  requireAccess(access, method, context.caller, context.settings.strict);
  return context;
}

// Kept apart from the facades, so that whoever is handed one cannot reach the context behind it.
const entrances = new WeakMap<Memory, Entrance<Context>>();

/** The doors go in by the same way as the methods. */
export const entranceOf = (memory: Memory) => entrances.get(memory) as Entrance<Context>;

export function facadeOver(context: Context): Memory {
  const enter: Entrance<Context> = (access, method) => admit(context, access, method);
  const memory: Memory = {
    ...methodsOf(memoryOperations, enter),
    ...methodsOf(internalOperations, enter),
    verifierKey: context.store.verifierKey,
    caller: Object.freeze(structuredClone(withoutUndefined(context.caller))),
    ignoredSwitches: context.ignoredSwitches ?? [],
    forModel: (result) => (context.settings.keepSecrets ? result : redactStrings(result)),
    as(asked) {
      const caller = narrow(context.caller, parse(callerInput, asked));
      return facadeOver({ ...context, caller, lastRecall: context.lastRecall.of(caller) });
    },
    async close() {
      await context.meaning.settled();
      await context.store.close();
    },
  };
  entrances.set(memory, enter);
  return memory;
}
