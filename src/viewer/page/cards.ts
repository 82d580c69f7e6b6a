// How a record looks in a list, and in full.
import type { WireRecord } from "./api.js";
import { badge, type Child, code, el, excerpt, facts, stored, type Tone } from "./dom.js";
import { recordHref } from "./shell.js";
import { capitalised, moment, percent } from "./words.js";

const CARD_LENGTH = 400;
export const TONES: Record<WireRecord["status"], Tone> = {
  active: "good",
  superseded: "plain",
  invalidated: "bad",
  archived: "plain",
  held: "warn",
  rejected: "bad",
};

export const statusBadge = ({ status }: WireRecord) => badge(capitalised(status), TONES[status]);

const labelled = (word: string, name: string | undefined) =>
  name !== undefined && el("span", {}, `${word} `, el("b", {}, excerpt(name, 60)));

export const byline = (record: WireRecord, when = moment(record.recorded_at), ...badges: Child[]) =>
  el(
    "p",
    { class: "byline" },
    el("span", {}, when),
    el("span", {}, capitalised(record.kind)),
    labelled("about", record.subject),
    labelled("from", record.source),
    record.attestation_void === "compromised" && badge("Compromised key", "bad"),
    labelled("by", record.agent),
    record.scope !== "global" && labelled("in", record.scope),
    record.status !== "active" && statusBadge(record),
    badges,
  );

export const card = (record: WireRecord, when?: string, ...badges: Child[]) =>
  el(
    "li",
    { class: `card ${record.status}` },
    el("a", { href: recordHref(record.id) }, excerpt(record.text, CARD_LENGTH)),
    byline(record, when, badges),
  );

export const fullText = ({ text }: WireRecord) => el("p", { class: "text", tabindex: 0 }, stored(text));

const given = (text: string | undefined) => text !== undefined && stored(text);

/** All else that its writer put in it. An instruction can hide in any of these. */
export const writtenFields = (record: WireRecord) => ({
  Subject: given(record.subject),
  Source: given(record.source),
  Agent: given(record.agent),
  Scope: given(record.scope),
  Session: given(record.session),
  Collection: given(record.collection),
  Key: given(record.key),
  Value: given(record.object),
  Reason: given(record.reason),
  Tags: record.tags.length > 0 && record.tags.map((tag) => el("span", { class: "tag" }, stored(tag))),
  Meta: Object.keys(record.meta).length > 0 && code(stored(JSON.stringify(record.meta, null, 2))),
});

export const allFacts = (record: WireRecord) =>
  facts({
    ...writtenFields(record),
    Origin: record.origin,
    Confidence: percent(record.confidence),
    Recorded: moment(record.recorded_at),
    "True from": record.valid_from !== record.recorded_at && moment(record.valid_from),
    "True until": record.valid_to && moment(record.valid_to),
    "Ended by": record.invalidated_by && el("a", { href: recordHref(record.invalidated_by) }, "the record at fault"),
  });
