// What one drawn episode becomes.

import { rank } from "../recall/rank.js";
import { isCompromised } from "../records/attestation.js";
import { changeRecord } from "../records/change.js";
import type { Reading, Writing } from "../records/context.js";
import { about, lookup } from "../records/lookups.js";
import type { RecordContent, StoredRecord } from "../records/model.js";
import { isOwners } from "../records/review/protection.js";
import { isSlashed } from "../records/slashed.js";
import { clashBetween, type Wording, wordingOf } from "../records/versions/clash.js";
import type { Draft } from "../records/write/draft.js";
import { writeRecord } from "../records/write/write.js";
import { allOf } from "../search/selection.js";

/** `held`: an agent's episode was reworded into something that needs review. `refused`: the write rules turned it away. */
export type ReplayOutcome = "new" | "refinement" | "contradiction" | "duplicate" | "held" | "refused";

export interface Replay {
  outcome: ReplayOutcome;
  /** The record that it became or repeats. */
  id?: string;
  /** The record that it refines or contradicts, which stays as it is. */
  other?: string;
}

const CLOSEST = 5;

const covers = (wider: Wording, narrower: Wording) =>
  wider.negated === narrower.negated &&
  [...narrower.words].every((word) => wider.words.has(word)) &&
  narrower.numbers.every((number) => wider.numbers.includes(number));

const refines = (newer: Wording, older: Wording) =>
  2 * older.words.size >= newer.words.size && covers(newer, older) && !covers(older, newer);

const plain = (text: string) =>
  text
    .toLowerCase()
    .replace(/(?<![\s.!])[\s.!]+$/, "")
    .replace(/\s+/g, " ")
    .trim();

function relate(context: Reading, content: RecordContent): Replay {
  const eligible = (record: StoredRecord) =>
    record.body.subject === content.subject &&
    record.body.private === content.private &&
    !isSlashed(context.store, record) &&
    !isCompromised(record);
  const among = allOf(about(content.subject), content.private && lookup.anyPrivate);
  const request = { query: content.text.slice(0, 2000), scope: content.scope };
  const { ranked } = rank(context, request, { limit: CLOSEST, eligible, among });
  const closest = ranked.map(({ record }) => ({ ...record, wording: wordingOf(record.body.text) }));
  const wording = wordingOf(content.text);
  // The same words from another source are a witness, and are kept.
  const repeats = closest.filter(
    ({ body }) => body.source === content.source && plain(body.text) === plain(content.text),
  );
  // As in any write, the owner's words are not merged into an agent's record.
  const repeated = repeats.find((record) => content.agent !== undefined || isOwners(record));
  if (repeated) return { outcome: "duplicate", id: repeated.id };
  const clashing = closest.find((other) => clashBetween(other.wording, wording));
  if (clashing) return { outcome: "contradiction", other: clashing.id };
  const refined = closest.find((other) => refines(wording, other.wording));
  return refined ? { outcome: "refinement", other: refined.id } : { outcome: "new" };
}

function write(context: Writing, episode: StoredRecord, draft: Draft): Replay {
  const { agent, text } = episode.body;
  const { content } = draft;
  // An agent's episode passed review as it was logged. New words, or a key that could replace something, have not.
  const needsReview = agent !== undefined && (content.text !== text || content.key !== undefined);
  const writer = { ...context, caller: { scope: context.caller.scope, agent: needsReview ? agent : undefined } };
  const relation = relate(context, content);
  if (relation.outcome === "duplicate") return relation;
  const { id, outcome } = writeRecord(writer, { ...draft, raw: content.text });
  if (outcome === "held") return { outcome, id };
  return outcome === "retired" ? { outcome: "refused", id } : { ...relation, id };
}

/** An episode is written once. Later replays only lower its priority, so a correction is never undone by sleeping. */
export function replayEpisode(context: Writing, episode: StoredRecord, draft: Draft | undefined): Replay {
  const { replays = 0 } = episode.state;
  const replay: Replay = replays === 0 && draft ? write(context, episode, draft) : { outcome: "duplicate" };
  // Linked to the record that it repeats, it is corrected and forgotten with that record.
  const links = replay.outcome === "duplicate" && replay.id ? { derived_from: [replay.id] } : undefined;
  const premises = links?.derived_from ?? episode.state.premises;
  changeRecord(context.store, episode, "replay", { replays: replays + 1, premises }, { links });
  return replay;
}
