import { badInput } from "../../base/error.js";
import { looksLikeCheckpoint, type TreeHead } from "../ledger/checkpoint.js";
import type { Entry } from "../ledger/entry.js";
import type { Context, Reading } from "../records/context.js";
import { documentOf } from "../records/lookups.js";
import type { ChangeBody } from "../records/model.js";
import type { IndexProblem } from "../search/segment-chain.js";
import type { Body, OpenedBody } from "../store/bodies.js";
import { checkFileAnd } from "../store/check/file.js";
import { type Problem, Problems } from "../store/check/problems.js";
import { type Replayed, replay } from "../store/check/replay.js";
import { Threads } from "../store/check/threads.js";
import { custodyOf, type Holder } from "../store/parts.js";
import type { Reader } from "../store/reader.js";
import { damageAtOpen } from "../store/salvage.js";
import { isDamage } from "../store/sqlite/database.js";
import type { Store } from "../store/store.js";

export interface Verification {
  ok: boolean;
  problems: Problem[];
  entries: number;
  /** Tombstones, of records and of parties. */
  erased: number;
  /** Destroyed keys may still be on disk, because a reader held the last purge up. */
  purgePending: boolean;
}

function checkSealedStatus(entry: Entry, { body }: OpenedBody<Body>, problems: Problems): void {
  if ("status" in entry && entry.status !== (body as ChangeBody).state.status) {
    problems.add("entry_edited", `Entry ${entry.seq} and its body give different statuses.`, entry);
  }
}

/** Runs a replay to its end, and checks the index against the bodies that it opens on the way. */
function checkIndexAlong({ store, index }: Reading, replaying: Generator<Replayed>): IndexProblem[] {
  try {
    let next = replaying.next();
    const problems = index.check(store, function* (_, from, to) {
      for (; !next.done && next.value.entry.seq < to; next = replaying.next()) {
        const { entry, opened } = next.value;
        const isParty = entry.type === "party" && store.catalog.partyId(entry.seq) !== undefined;
        const isRecord = entry.type === "record" && "text" in opened.body;
        if (entry.seq >= from && (isParty || isRecord)) yield documentOf(entry.seq, opened.body, isParty);
      }
    });
    while (!next.done) next = replaying.next();
    return problems;
  } finally {
    replaying.return(undefined);
  }
}

/** Editors and shells change line endings and the last newline. Neither is part of what a checkpoint says. */
export function openGivenCheckpoint(store: Holder, given: string, option: string): TreeHead | undefined {
  const note = `${given.replaceAll("\r\n", "\n").trim()}\n`;
  if (looksLikeCheckpoint(note)) return custodyOf(store).checkpoints.openCheckpoint(note);
  throw badInput(`${option}: is not a checkpoint. Give what \`memseal checkpoint\` printed.`);
}

function earlierHead(store: Holder, given: string | undefined, problems: Problems): TreeHead | undefined {
  if (given === undefined) return undefined;
  const head = openGivenCheckpoint(store, given, "since");
  if (!head) {
    problems.add(
      "since_signature",
      "The earlier checkpoint is not signed by this store's key, so this is another log.",
    );
  }
  return head;
}

/** Replays the log on one snapshot, and compares all else in the store with it. It can join an open transaction. */
export function verifyStore(context: Context<Store | Reader>, sinceNote?: string, helpers?: Threads): Verification {
  const problems = new Problems();
  const since = earlierHead(context.store, sinceNote, problems);
  const damage = damageAtOpen(context.store);
  if (damage) {
    problems.add(
      damage.code,
      damage.code === "head_damaged" ? "The head row is damaged." : "The file is damaged or cut short.",
    );
  }
  const counts = { entries: 0, erased: 0, purgePending: false };
  const check = (store: Reader) => {
    Object.assign(counts, { entries: store.size, erased: store.erased, purgePending: store.purgePending });
    store.reportProgress("verify", 0);
    const threads = helpers && store.size >= helpers.fromEntries ? helpers : undefined;
    let ofIndex: IndexProblem[] = [];
    const checkContents = (found: Problems) => {
      const onBody = (entry: Entry, opened: OpenedBody<Body>) => checkSealedStatus(entry, opened, found);
      ofIndex = checkIndexAlong({ ...context, store }, replay(store, found, { since, onBody, threads }));
    };
    checkFileAnd(checkContents, store, problems, threads);
    // The index is checked against the records, so it has no say once they are in doubt.
    if (problems.list().length === 0) for (const { code, message } of ofIndex) problems.add(code, message);
  };
  try {
    if ("read" in context.store) context.store.read(check, { despite: "anything" });
    else check(context.store);
  } catch (error) {
    // Once SQLite has found the file damaged, its rows can have any shape.
    if (!isDamage(error) && !problems.list().some(({ code }) => code === "store_damaged")) throw error;
    problems.add(isDamage(error) ? error.code : "store_damaged", "The store is too damaged to be read to its end.");
  }
  const found = problems.list();
  return { ok: found.length === 0, problems: found, ...counts };
}

/** As `verifyStore`, and with the same result. Other threads check the file and unseal the bodies meanwhile. */
export async function verifyWithThreads(
  context: Context,
  sinceNote?: string,
  threads = new Threads(),
): Promise<Verification> {
  try {
    return verifyStore(context, sinceNote, threads);
  } finally {
    await threads.end();
  }
}
