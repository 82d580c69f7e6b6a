// Hidden records: evidence that can name somebody, and so must be erasable, and that is no memory. No list, search, count or
// link leads to one, and `isVisible` refuses it to everybody. Its receipt says which kind it is.

import { withoutUndefined } from "../../../base/json.js";
import { randomId } from "../../../keys/random.js";
import type { HiddenKind } from "../../ledger/entry.js";
import type { Reading, Writing } from "../context.js";
import { type InheritedNames, linkParties } from "../lineage.js";
import { loadAll } from "../load.js";
import { lookup } from "../lookups.js";
import type { RecordContent, StoredRecord } from "../model.js";

/** `text` is in fixed words. It and `meta` are what the subject's export shows. */
export type HiddenContent = Pick<RecordContent, "text" | "scope" | "subject" | "label" | "cites" | "meta">;

/** It bears the caller's name, and is forgotten with its subject and with any of `inherited`. */
export function writeHidden<Content extends HiddenContent>(
  context: Writing,
  kind: HiddenKind,
  given: Content,
  inherited?: InheritedNames,
): { seq: number; id: string } {
  const { agent } = context.caller;
  const origin = agent === undefined ? "user" : "agent";
  const content: RecordContent = {
    ...given,
    kind: "fact",
    origin,
    importance: 0,
    agent,
    collection: kind,
    made_by: kind,
  };
  const parties = linkParties(context, content, [], undefined, inherited);
  const body = withoutUndefined({ ...content, parties, state: { status: "active", confidence: 1 } });
  const id = randomId();
  const { seq } = context.store.appendSealed({ type: "record", status: "active", policy: kind }, id, body, id);
  return { seq, id };
}

/** Those of a kind that have a label, in one scope or in all, oldest first and whoever wrote them. */
export function hiddenLabelled(
  { store, index }: Reading,
  kind: HiddenKind,
  label: string,
  scope?: string,
): StoredRecord[] {
  return loadAll(store, index.lookup(store, lookup.labelled(kind, label, scope))).filter(
    ({ body }) => body.made_by === kind && body.label === label && body.scope === (scope ?? body.scope),
  );
}
