import * as field from "../../base/fields.js";
import type { Calling } from "../records/context.js";
import { Redactor } from "../records/write/draft.js";

const FAILED = "The `summarise` hook failed, so some texts were kept as they were.";

/** The hook's summary, redacted. Undefined if there is no hook, it declines, or it has failed in this run. */
export async function summarised(context: Calling, texts: string[], warnings: Set<string>) {
  // A model that is down would otherwise cost one time-out for each text.
  if (warnings.has(FAILED)) return undefined;
  try {
    const summary = await context.settings.summarise?.(texts);
    return summary ? new Redactor(context).text(field.text.parse(summary)) : undefined;
  } catch {
    warnings.add(FAILED);
    return undefined;
  }
}
