import * as z from "zod";
import { MemsealError } from "../../base/error.js";
import { name } from "../../base/fields.js";
import { withoutUndefined } from "../../base/json.js";
import { parse } from "../../base/parse.js";
import { redactStrings } from "../guard/secrets.js";
import type { Caller, Context } from "../records/context.js";
import { scopeFilter } from "../records/read.js";
import { outsideTransactions } from "./access.js";
import { atomicMethods } from "./atomic.js";
import { auditMethods } from "./audit.js";
import { forgettingMethods } from "./forgetting.js";
import { importsGroup } from "./imports.js";
import { keysGroup } from "./keys.js";
import { l3Group } from "./l3.js";
import { leaseMethods } from "./lease.js";
import { logMethods } from "./log.js";
import { recallMethods } from "./recall.js";
import { recordMethods } from "./records.js";
import { reviewGroup } from "./review.js";
import { sleepMethods } from "./sleep.js";
import { trustGroup } from "./trust.js";
import { versionMethods } from "./versions.js";

const partsOf = (context: Context) => ({
  ...recordMethods(context),
  ...recallMethods(context),
  ...versionMethods(context),
  ...forgettingMethods(context),
  ...atomicMethods(context),
  ...logMethods(context),
  ...auditMethods(context),
  ...sleepMethods(context),
  trust: trustGroup(context),
  keys: keysGroup(context),
  l3: l3Group(context),
  review: reviewGroup(context),
});

export interface Memory extends ReturnType<typeof partsOf> {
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
  imports: ReturnType<typeof importsGroup>;
  /** @internal What the jobs of `memseal/workflows` stand on. */
  withLease: ReturnType<typeof leaseMethods>["withLease"];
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

export function facadeOver(context: Context): Memory {
  return {
    ...outsideTransactions(context, { ...partsOf(context), ...leaseMethods(context), imports: importsGroup(context) }),
    verifierKey: context.store.notes.verifierKey,
    caller: Object.freeze(structuredClone(withoutUndefined(context.caller))),
    ignoredSwitches: context.ignoredSwitches ?? [],
    forModel: (result) => (context.settings.keepSecrets ? result : redactStrings(result)),
    as(asked) {
      const caller = narrow(context.caller, parse(callerInput, asked));
      return facadeOver({ ...context, caller, lastRecall: context.lastRecall.of(caller) });
    },
    async close() {
      await context.meaning.settled();
      context.store.close();
    },
  };
}
