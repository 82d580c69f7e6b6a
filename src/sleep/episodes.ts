// The buffer that sleep draws from. An episode is a record in a collection of its own, so recall does not see it.

import * as z from "zod";
import type { Calling } from "../records/context.js";
import { EPISODES, type Origin, type StoredRecord } from "../records/model.js";
import { type Draft, draftWithHooks, rememberInput } from "../records/write/draft.js";

const ORIGIN_OF_ROLE = {
  user: "user",
  assistant: "agent",
  system: "agent",
  tool: "external",
} as const satisfies Record<string, Origin>;
const priority = z.number().min(0).max(1e12);

export const logInput = rememberInput
  .pick({ text: true, kind: true, subject: true, source: true, scope: true, session: true })
  .extend({
    role: z
      .enum(["user", "assistant", "system", "tool"])
      .optional()
      .describe("Who spoke (default: user). A tool's output is external."),
    priority: priority.optional().describe("How much it stood out, such as surprise or error (default: 1)"),
  });

export function draftEpisode(
  context: Calling,
  { role = "user", priority = 1, ...fields }: z.output<typeof logInput>,
): Promise<Draft> {
  return draftWithHooks(context, {
    ...fields,
    collection: EPISODES,
    origin: ORIGIN_OF_ROLE[role],
    meta: { role, priority },
  });
}

export const priorityOf = ({ body }: StoredRecord) => priority.catch(1).parse(body.meta?.priority);
