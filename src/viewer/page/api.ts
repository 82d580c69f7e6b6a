// The page's one way to the store. Its types come from the table of operations, so the two cannot drift apart.
import type * as z from "zod";
import type { Inputs, OperationName, Results, SnakeCase } from "../../doors/table.js";
import type { MemoryRecord } from "../../records/view.js";

type Wire<Value> = Value extends Date
  ? never
  : Value extends readonly (infer Item)[]
    ? Wire<Item>[]
    : Value extends object
      ? { [Key in keyof Value as SnakeCase<Key>]: Key extends "meta" ? Value[Key] : Wire<Value[Key]> }
      : Value;

export type InputOf<Name extends OperationName> = Wire<z.input<Inputs[Name]>>;
export type ResultOf<Name extends OperationName> = Wire<Results[Name]>;
export type WireRecord = Wire<MemoryRecord>;

/** The call may or may not have reached the server. */
export class NoAnswer extends Error {}

const TOKEN = "token";

/** Moves a token from after the `#`, which no request carries, into this tab's storage. Says whether there was one. */
export function takeToken(): boolean {
  const token = new URLSearchParams(location.hash.slice(1)).get(TOKEN);
  if (token === null) return false;
  sessionStorage.setItem(TOKEN, token);
  history.replaceState(null, "", location.pathname);
  return true;
}

async function send<Result>(path: string, body?: string): Promise<Result> {
  const headers = { Authorization: `Bearer ${encodeURIComponent(sessionStorage.getItem(TOKEN) ?? "")}` };
  const response = await fetch(path, { method: body === undefined ? "GET" : "POST", headers, body }).catch(() => {
    throw new NoAnswer("The server does not answer. Is memseal viewer still running?");
  });
  if (response.status === 401) {
    const advice = "Open the whole address that memseal viewer printed. It is a new one at each start.";
    throw new Error(`This page has no valid token. ${advice}`);
  }
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error.message);
  return reply;
}

export const whoami = () => send<{ scope?: string }>("v1");

export const call = <Name extends OperationName>(name: Name, input: InputOf<Name>) =>
  send<ResultOf<Name>>(`v1/${name}`, JSON.stringify(input));
