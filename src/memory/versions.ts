import type { z } from "zod";
import { type Context, commit } from "../records/context.js";
import { correct, correctInput } from "../records/correct.js";
import { parse } from "../records/fields.js";
import type { WriteResult } from "../records/write.js";

export type CorrectOptions = Omit<z.input<typeof correctInput>, "id" | "text">;

export function versionMethods(context: Context) {
  return {
    /** Supersedes a record, and invalidates all that derives from it. */
    async correct(id: string, text: string, options: CorrectOptions = {}): Promise<WriteResult> {
      const input = parse(correctInput, { ...options, id, text });
      return commit(context, () => correct(context, input));
    },
  };
}
