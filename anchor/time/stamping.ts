// `l3 --tsa`: has the log's checkpoint timestamped, and keeps the tokens. An authority that fails stops nothing else.
import { randomBytes } from "node:crypto";
import type { MemsealError } from "../../base/error.js";
import { isAfterTime, isoTime } from "../../verify/core/dates.js";
import { parseVerifierKey } from "../../verify/core/note.js";
import { couldNotCheck, failureOf } from "../errors.js";
import { ForkGuard, type JournalledLog } from "../fork-guard.js";
import type { PlaceNote, Timestamp } from "../journal.js";
import { isAt, type PlaceAddress } from "../places.js";
import { entryAt, type LogSource } from "../source.js";
import { type Authority, authorityAddress, rememberedAuthority, urlNotKept } from "./authority.js";

const tokens = () => import("./tokens.js");

/** What came of one authority. */
export interface TimestampOutcome extends PlaceAddress {
  ok: boolean;
  /** How many entries its newest token covers; in a dry run, how many it would. */
  size?: number;
  /** The token that this run got, if one was due: its time, with its accuracy added, and the name of its signer. */
  timestamp?: { time: string; authority: string };
  warning?: string;
  error?: MemsealError;
}

interface Asking {
  heartbeat?: boolean;
  dryRun?: boolean;
}

const originOf = ({ verifierKey }: LogSource) => parseVerifierKey(verifierKey).name;
const dayAt = (source: LogSource, size: number): string => JSON.parse(entryAt(source, size - 1) ?? "").day;

/** Kept, such a token would make every later document fail. */
function checkNotBeforeEntries(source: LogSource, { place }: Authority, { size, time }: Timestamp): void {
  const day = dayAt(source, size);
  if (!isAfterTime(day, time)) return;
  const clocks = `It says ${isoTime(time)}, and the log has an entry dated ${day}, so one of the two clocks is wrong.`;
  throw couldNotCheck("tsa_bad_reply", `The reply of the authority at ${place} was not kept. ${clocks}`);
}

function stampAt(host: JournalledLog, authority: Authority, size: number, { heartbeat, dryRun }: Asking) {
  const { source, journal } = host;
  const address = authorityAddress(authority);
  return ForkGuard.over(host, async (guard): Promise<Timestamp | undefined> => {
    guard.checkNoForkSeen();
    if (dryRun) return undefined;
    await takeOverTimestamps(host);
    const wasAsked = journal.notes().find(isAt(address))?.size === size;
    const isDue = heartbeat || !wasAsked || !journal.timestamps().some((kept) => kept.size === size);
    const head = { size, root: source.rootAt(size) };
    const fresh = isDue ? await (await tokens()).requestTimestamp(authority, originOf(source), head) : undefined;
    if (fresh) {
      checkNotBeforeEntries(source, authority, fresh);
      await journal.keepTimestamps([fresh]);
    }
    await guard.remember({ ...address, size, url: authority.kept });
    return fresh;
  });
}

/** `sizes` are those of the bundles that the tokens are to lie beside. Unless it is a dry run, call under `journal.exclusively`. */
export async function stamp(
  host: JournalledLog,
  given: Authority | PlaceNote,
  sizes: number[],
  asking: Asking,
): Promise<TimestampOutcome> {
  const outcome: TimestampOutcome = { kind: "tsa", place: given.place, ok: true };
  try {
    const authority = "kind" in given ? rememberedAuthority(given) : given;
    if (!authority.kept) outcome.warning = urlNotKept(authority.place);
    for (const size of [...new Set(sizes)].sort((a, b) => a - b)) {
      const fresh = await stampAt(host, authority, size, asking);
      outcome.size = size;
      if (fresh) outcome.timestamp = { time: isoTime(fresh.time), authority: fresh.authority };
    }
    return outcome;
  } catch (cause) {
    return { kind: "tsa", place: given.place, ok: false, error: failureOf(cause) };
  }
}

/** Whether it still gives sound tokens. It is asked about random bytes, and nothing is kept. */
export async function tryAuthority(note: PlaceNote): Promise<void> {
  await (await tokens()).requestTimestamp(rememberedAuthority(note), "trial", { size: 1, root: randomBytes(32) });
}

/** The job's tokens are its word, and it may be a thief. The owner's run opens each, and keeps only the sound ones. */
export async function takeOverTimestamps({ source, journal, byCredential }: JournalledLog): Promise<void> {
  if (byCredential) return;
  const ofJob = journal.timestamps().filter((kept) => kept.byCredential);
  if (ofJob.length === 0) return;
  const { foundTimestamp } = await tokens();
  const sound: Timestamp[] = [];
  for (const { size, token } of ofJob) {
    const head = { size, root: source.rootAt(size) };
    const opened = await foundTimestamp(Buffer.from(token, "base64"), originOf(source), () => head);
    if (opened && !isAfterTime(dayAt(source, size), opened.time)) sound.push(opened);
  }
  await journal.keepTimestamps(sound, ofJob);
}
