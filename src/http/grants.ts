import * as z from "zod";
import { attempt } from "../../base/attempt.js";
import { badInput } from "../../base/error.js";
import { name } from "../../base/fields.js";
import { withoutUndefined } from "../../base/json.js";
import { parse } from "../../base/parse.js";
import type { Operation } from "../doors/table.js";
import { parseWire } from "../doors/wire.js";
import type { Memory } from "../memory/memory.js";
import { DEFAULT_SCOPE } from "../records/model.js";

export const ROLES = ["owner", "agent", "auditor"] as const;
export const DEFAULT_AGENT = "agent";

const grantInput = z
  .strictObject({
    token: z.string(),
    role: z.enum(ROLES),
    scope: name.optional(),
    allScopes: z.boolean().optional(),
    agent: name.optional(),
    collections: z.array(name).optional(),
  })
  .refine(({ role, agent }) => role === "agent" || agent === undefined, "only the role agent takes an agent's name")
  .refine(({ role, collections }) => role === "agent" || !collections, "only the role agent takes collections")
  .refine(({ scope, allScopes }) => !(allScopes && scope !== undefined), "give a scope or all scopes, not both");

/** What one bearer token may do. */
export type Grant = z.output<typeof grantInput>;

export const parseGrant = (given: unknown): Grant => parseWire(grantInput, given);

/** Reads the text of a token file: a JSON list of grants. */
export function parseGrants(text: string): Grant[] {
  const given: unknown = attempt(() => JSON.parse(text));
  if (given === undefined) {
    // The parser's own message would quote the tokens.
    throw badInput(
      'The token file is not JSON. Write it, with no comment or trailing comma, as [{ "token": "…", "role": "agent", "scope": "…" }].',
    );
  }
  return parse(z.array(z.unknown()).min(1), [given].flat(), "tokens").map(parseGrant);
}

/** An agent gets one scope unless it is granted all; the owner and an auditor get all unless they are given one. */
export function callerOf(grant: Omit<Grant, "token">): Memory["caller"] {
  const { role, scope, allScopes, agent = DEFAULT_AGENT, collections } = grant;
  if (role !== "agent") return withoutUndefined({ scope });
  return withoutUndefined({ agent, collections, scope: allScopes ? undefined : (scope ?? DEFAULT_SCOPE) });
}

export const mayCall = (role: Grant["role"], { roles }: Operation) => role === "owner" || roles.includes(role);
