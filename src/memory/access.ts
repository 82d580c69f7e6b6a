// Who may call what. A method that is wrapped by neither of these is open to agents, and must filter by `isVisible`.

import { badInput, MemsealError } from "../../base/error.js";
import type { Context } from "../records/context.js";
import { isInTransaction } from "../store/transactions.js";

type Methods = Record<string, (...parameters: never[]) => Promise<unknown>>;

export function allowIf<Group extends Methods>(allowed: boolean, code: string, who: string, methods: Group): Group {
  if (allowed) return methods;
  const refusal = (name: string) => () => Promise.reject(new MemsealError(code, `Only ${who} can call ${name}.`));
  return Object.fromEntries(Object.keys(methods).map((name) => [name, refusal(name)])) as unknown as Group;
}

/** Not for agents. The caller may still be bound to a scope. */
export const forOwner = <Group extends Methods>({ caller }: Pick<Context, "caller">, methods: Group) =>
  allowIf(caller.agent === undefined, "owner_only", "the owner", methods);

/** For what concerns every scope at once: keys, anchors, reports. */
export const forWholeStore = <Group extends Methods>(context: Context, methods: Group) =>
  forOwner(
    context,
    allowIf(context.caller.scope === undefined, "scope_forbidden", "the owner of the whole store", methods),
  );

const insideTransaction = (name: string) =>
  badInput(
    `${name} cannot be called from the steps of \`atomically\` or a progress listener. Use the transaction's own methods, or call it afterwards.`,
    "inside_transaction",
  );

/** A call from inside a transaction would join it, and report what a rollback then takes back. */
export function outsideTransactions<Group extends object>(context: Context, group: Group): Group {
  const guarded = (name: string, member: unknown) => {
    if (typeof member !== "function") return outsideTransactions(context, member as object);
    return (...parameters: unknown[]) =>
      isInTransaction(context.store.sql) ? Promise.reject(insideTransaction(name)) : member.apply(group, parameters);
  };
  return Object.fromEntries(Object.entries(group).map(([name, member]) => [name, guarded(name, member)])) as Group;
}
