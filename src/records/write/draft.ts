// From what a caller gives to what will be sealed: validation, redaction and hooks. Nothing here touches the store.

import * as z from "zod";
import { badInput, MemsealError } from "../../../base/error.js";
import * as field from "../../../base/fields.js";
import { type Json, type JsonObject, stringsIn } from "../../../base/json.js";
import { hasRedaction, redactSecrets } from "../../guard/secrets.js";
import { MAX_LINKS } from "../../ledger/entry.js";
import { attestationField } from "../attestation.js";
import { requireOpen, scopeFor } from "../caller.js";
import type { Calling } from "../context.js";
import { guessKind, KINDS } from "../kinds.js";
import type { InheritedNames } from "../lineage.js";
import { ORIGINS, type RecordContent, type RecordState, type StoredRecord } from "../model.js";

const MAX_AGENT_TEXT_LENGTH = 20_000;

export const rememberInput = z.strictObject({
  text: field.text.describe("What to remember"),
  kind: z.enum(KINDS).optional().describe("What sort of thing it is; guessed if left out"),
  subject: field.label.optional().describe("Whom it is about"),
  source: field.name.optional().describe("Who said it"),
  scope: field.label.optional().describe("The partition that it belongs to (default: global)"),
  session: field.name.optional().describe("The conversation that it is a turn of"),
  collection: field.name.optional().describe("A named set of records that ordinary lists and recall leave out"),
  key: field.name.optional().describe("Names a fact, so that a later write replaces this one"),
  object: field.shortText.optional().describe("The fact's value"),
  reaffirm: z.boolean().optional().describe("Mean it, although it restates a value that was replaced"),
  capability: field.shortText.optional().describe("Leave from the revert authority to bring an old value back"),
  origin: z.enum(ORIGINS).optional().describe("Where it came from"),
  private: z.boolean().optional().describe("Show it to no agent but the one writing"),
  derivedFrom: z.array(field.anyId).max(MAX_LINKS).optional().describe("Ids of the records that it rests on"),
  derived: z.boolean().optional().describe("It rests on the hits of the last recall"),
  tags: z.array(field.name).max(100).optional().describe("Labels"),
  meta: field.jsonObject.optional().describe("Further fields, as JSON"),
  importance: field.share.optional().describe("From 0 to 1 (default: 0.5)"),
  validFrom: field.time.optional().describe("When it became true (default: now)"),
  attestation: attestationField.optional().describe("The source's signature over it, as `attest` gives it"),
});

export type NewRecord = z.input<typeof rememberInput>;
type ParsedInput = z.output<typeof rememberInput>;

export interface Draft {
  content: RecordContent;
  /** The ids of its parents. */
  derivedFrom: string[];
  /** Every string of the write as it was given, for the instruction filter. Empty for the owner. */
  raw: string;
  /** The kinds of secret that were masked. */
  redacted: string[];
  capability?: string;
  /** The record that it repeats, whose inherited parties it keeps even if they came through forgotten parents. */
  copyOf?: StoredRecord;
  /** For imports: an id to keep, and a state that stands in for the rules of versions. */
  id?: string;
  state?: Partial<RecordState>;
  /** For imports: whether it was the owner's where it came from. */
  isOwners?: boolean;
  /** For imports: parties that it inherited from ancestors that may not have come along. */
  inherited?: InheritedNames;
  /** For imports: it is a row of our own export, which says this of its attestation. */
  exported?: { isCompromised: boolean; mayBeAnotherStores: boolean };
}

export class Redactor {
  readonly kinds = new Set<string>();

  constructor(private readonly context: Calling) {}

  text<Text extends string | undefined>(text: Text): Text {
    if (text === undefined || this.context.settings.keepSecrets) return text;
    const result = redactSecrets(text);
    for (const kind of result.kinds) this.kinds.add(kind);
    return result.text as Text;
  }

  /** A value is read beside its field's name, so that `{ password: "…" }` is caught. */
  json(value: Json, label = ""): Json {
    if (typeof value === "number" || (Array.isArray(value) && value.every((item) => typeof item === "number"))) {
      // A card's number or code, or the bytes of a key.
      const written = JSON.stringify(value);
      const masked = Number.isInteger(value) || Array.isArray(value) ? this.json(written, label) : written;
      return masked === written ? value : masked;
    }
    if (Array.isArray(value)) return value.map((item) => this.json(item, label));
    if (typeof value === "object" && value !== null) {
      return Object.fromEntries(Object.entries(value).map(([name, item]) => [this.text(name), this.json(item, name)]));
    }
    if (typeof value !== "string") return value;
    const prefix = `${label}: `;
    const labelled = this.text(prefix + value);
    return labelled.startsWith(prefix) ? labelled.slice(prefix.length) : this.text(value);
  }

  /** A fact's value has no label of its own, so it is read beside its key, and follows its text. */
  object({ text, key, object }: ParsedInput, maskedText: string): string | undefined {
    if (object === undefined) return undefined;
    const wentWithText = text.includes(object) && !maskedText.includes(object);
    return wentWithText ? `[REDACTED:${[...this.kinds][0]}]` : (this.json(object, key) as string);
  }
}

/** Stored as it stands, such a name would be everybody's whose name was masked in the same way. */
const isMasked = (name: string | undefined) => name !== undefined && hasRedaction(name);

/** Names (subject, source, scope, session, key) are stored unmasked: two people could become one. */
export function draftOf(context: Calling, input: ParsedInput): Draft {
  const { caller, settings } = context;
  const isAgent = caller.agent !== undefined;
  if (input.private && !isAgent) throw badInput("Only an agent can write a private record. Use memory.as({ agent }).");
  requireOpen(caller, input.collection);
  if (isAgent && input.text.length > MAX_AGENT_TEXT_LENGTH) {
    throw badInput(`An agent's text can be at most ${MAX_AGENT_TEXT_LENGTH} characters.`);
  }
  if (isAgent && [input.subject, input.source, input.scope, input.session, input.key].some(isMasked)) {
    throw badInput("That name was shown with a secret masked, and is not the real one. Refer to the record by its id.");
  }
  const takesLastRecall = input.derived && !input.derivedFrom?.length;
  const derivedFrom = [...new Set(takesLastRecall ? context.lastRecall.ids.slice(0, MAX_LINKS) : input.derivedFrom)];
  const needsParents = input.derived || (settings.strictProvenance && input.source === undefined);
  const redactor = new Redactor(context);
  const text = redactor.text(input.text);
  const content: RecordContent = {
    text,
    scope: scopeFor(caller, input.scope),
    kind: input.kind ?? guessKind(text),
    kind_stated: input.kind === "event" || undefined,
    origin: isAgent && input.origin !== "external" ? "agent" : (input.origin ?? "user"),
    importance: input.importance ?? 0.5,
    subject: input.subject,
    source: input.source,
    session: input.session,
    agent: caller.agent,
    private: input.private || undefined,
    collection: input.collection,
    key: input.key,
    object: redactor.object(input, text),
    tags: input.tags?.length ? [...new Set(input.tags.map((tag) => redactor.text(tag)))] : undefined,
    meta: input.meta && Object.keys(input.meta).length > 0 ? (redactor.json(input.meta) as JsonObject) : undefined,
    attestation: input.attestation,
    valid_from: input.validFrom,
    orphan: (needsParents && derivedFrom.length === 0) || undefined,
    reaffirm: input.reaffirm || undefined,
  };
  if (input.attestation && (input.text !== text || input.object !== content.object)) {
    throw new MemsealError(
      "attested_secret",
      "This attested text holds a secret, and masking it would break its signature.",
    );
  }
  const raw = isAgent ? stringsIn(input).join("\n") : "";
  return { content, derivedFrom, raw, redacted: [...redactor.kinds], capability: input.capability };
}

const extracted = z.object({ key: field.name, object: field.shortText.optional() });

/** A hook that fails, or answers nonsense, costs the write nothing but its answer. */
async function ask<Answer>(schema: z.ZodType<Answer>, hook: () => unknown): Promise<Answer | undefined> {
  try {
    return schema.parse(await hook());
  } catch {
    return undefined;
  }
}

/** As `draftOf`, with the `classify` and `extractor` hooks. */
export async function draftWithHooks(context: Calling, input: ParsedInput): Promise<Draft> {
  const draft = draftOf(context, input);
  const { content } = draft;
  const { classify, extractor } = context.settings;
  if (classify && !input.kind) content.kind = (await ask(z.enum(KINDS), () => classify(content.text))) ?? content.kind;
  // An attestation covers the key and object, so none can be added.
  if (extractor && !content.attestation && content.key === undefined && content.collection === undefined) {
    const fact = await ask(extracted, () => extractor(content.text));
    content.key = fact?.key;
    content.object ??= fact?.object;
  }
  return draft;
}
