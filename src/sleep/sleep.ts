import * as z from "zod";
import * as field from "../../base/fields.js";
import { speaksForSource, unsignedSource } from "../records/attested/keys.js";
import { type Calling, type Context, commit, type Reading, read, type Writing } from "../records/context.js";
import { selectRecords } from "../records/list.js";
import { load } from "../records/load.js";
import { EPISODES, type Origin, type StoredRecord } from "../records/model.js";
import { refuseUnreviewedChange } from "../records/review/rules.js";
import { isSlashed } from "../records/slashed.js";
import { type Draft, draftWithHooks, rememberInput } from "../records/write/draft.js";
import { type Candidate, type Drawn, draw, kindDiversity } from "./draw.js";
import { type Replay, type ReplayOutcome, replayEpisode } from "./replay.js";
import { summarised } from "./summary.js";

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

/** An episode is a record in a collection of its own, so recall does not see it. */
export function draftEpisode(context: Calling, { role = "user", priority = 1, ...fields }: z.output<typeof logInput>) {
  return draftWithHooks(context, {
    ...fields,
    collection: EPISODES,
    origin: ORIGIN_OF_ROLE[role],
    meta: { role, priority },
  });
}

const priorityOf = ({ body }: StoredRecord) => priority.catch(1).parse(body.meta?.priority);

const SHARP_CAPS = { default: 0.25, ops: 0.4, creative: 0.1 };

export const sleepInput = z.strictObject({
  batch: z.int().min(1).max(10_000).optional().describe("The most episodes to replay (default: 256)"),
  profile: z
    .enum(["default", "ops", "creative"])
    .optional()
    .describe("Caps sharp episodes at 25%, 40% or 10% of the batch"),
  sharpCap: z.number().min(0.05).max(0.5).optional().describe("That cap as a number, in place of a profile"),
  scope: field.name.optional().describe("Only this scope's episodes (default: every scope)"),
  dryRun: z.boolean().optional().describe("Report, and change nothing"),
});

export interface SleepReport {
  /** Episodes in the buffer, and how many of them were drawn. */
  buffered: number;
  drawn: number;
  /** The share of those drawn that stand far above the ordinary level. */
  sharpShare: number;
  kindDiversity: number;
  outcomes: Record<ReplayOutcome, number>;
  /** New records, each with an older one that it contradicts. Both stay. */
  conflicts: { id: string; with: string }[];
  dryRun: boolean;
  warnings: string[];
}

/** `source` is the label that what is made of it may bear. */
type Episode = Candidate & { record: StoredRecord; source: string | undefined };

function bufferOf(context: Reading, scope: string | undefined): Episode[] {
  // The others stay in the buffer, until their source is reinstated or its pin is lifted.
  const isTrusted = (episode: StoredRecord) => !isSlashed(context.store, episode) && speaksForSource(context, episode);
  const episodes = [...selectRecords(context, { scope, collection: EPISODES, status: "active" })];
  return episodes.filter(isTrusted).map((record) => {
    const { replays = 0 } = record.state;
    const passedOver = Math.max(0, context.store.catalog.countEvents("sleep", record.seq) - replays);
    const source = unsignedSource(context, record.body);
    return { record, source, id: record.id, kind: record.body.kind, priority: priorityOf(record), replays, passedOver };
  });
}

async function draftFrom(context: Calling, { episode, importance }: Drawn<Episode>, warnings: Set<string>) {
  const { id, body } = episode.record;
  const { subject, scope, session, kind, origin, agent } = body;
  const { source } = episode;
  const text = (await summarised(context, [body.text], warnings)) ?? body.text;
  const asOwner = { ...context, caller: { scope: context.caller.scope } };
  const fields = { subject, source, scope, session, kind, origin, importance, validFrom: body.valid_from ?? body.at };
  const draft = await draftWithHooks(asOwner, { ...fields, text, derivedFrom: [id] });
  Object.assign(draft.content, {
    agent,
    private: body.private,
    orphan: body.orphan,
    kind_stated: body.kind_stated,
    made_by: "sleep",
  });
  return draft;
}

/** The hooks run first, and all that follows is one transaction. So a sleep that is cut short has not happened. */
export async function sleep(context: Context, input: z.output<typeof sleepInput>): Promise<SleepReport> {
  const { batch = 256, profile = "default", sharpCap = SHARP_CAPS[profile], dryRun = false } = input;
  refuseUnreviewedChange(context);
  const { buffer, round } = read(context, (reading) => ({
    buffer: bufferOf(reading, input.scope),
    round: reading.store.catalog.countEvents("sleep"),
  }));
  // In the order that they happened, so that a later turn refines an earlier one.
  const drawn = draw(buffer, batch, sharpCap, round).sort((a, b) => a.episode.record.seq - b.episode.record.seq);
  const warnings = new Set<string>();
  const drafts = new Map<string, Draft>();
  for (const item of drawn.filter(({ episode }) => episode.replays === 0))
    drafts.set(item.episode.id, await draftFrom(context, item, warnings));

  const replayAll = (writing: Writing) => {
    const { store } = writing;
    const replays = drawn.flatMap(({ episode }): Replay[] => {
      // It may have been forgotten or corrected while a hook ran.
      const record = load(store, episode.record.seq);
      return record?.state.status === "active" ? [replayEpisode(writing, record, drafts.get(episode.id))] : [];
    });
    if (replays.length > 0) store.appendEvent("sleep", { drawn: replays.length });
    return replays;
  };
  const replays = drawn.length === 0 ? [] : await commit(context, replayAll, dryRun);

  const outcomes = { new: 0, refinement: 0, contradiction: 0, duplicate: 0, held: 0, refused: 0 };
  for (const { outcome } of replays) outcomes[outcome]++;
  const kinds = (episodes: Episode[]) => episodes.map(({ kind }) => kind);
  return {
    buffered: buffer.length,
    drawn: drawn.length,
    sharpShare: drawn.filter(({ sharp }) => sharp).length / Math.max(1, drawn.length),
    kindDiversity: kindDiversity(kinds(drawn.map(({ episode }) => episode)), kinds(buffer)),
    outcomes,
    conflicts: replays.flatMap(({ outcome, id, other }) =>
      outcome === "contradiction" && id && other ? { id, with: other } : [],
    ),
    dryRun,
    warnings: [...warnings],
  };
}
