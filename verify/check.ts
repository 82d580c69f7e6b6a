// What both the command and the page run. To audit the verifier, start here.

import { checkDays, checkNotDatedAfter, type Dated } from "./core/dates.js";
import { plainText } from "./core/encoding.js";
import { LIMITS } from "./core/limits.js";
import { type Checkpoint, openCheckpoint, parseVerifierKey, type VerifierKey } from "./core/note.js";
import { asProblem, type Finding, unchecked, unusable, type Verdict, verdictOf } from "./core/problem.js";
import { type Cosignature, checkOtherLines, checkQuorum, type OtherLines, type Quorum } from "./core/witness.js";
import { checkFile, checkOnLog } from "./documents/file.js";
import { checkShownAsText } from "./documents/file-name.js";
import { openSince } from "./documents/since.js";
import { counted, notProvenOfLines, notProvenOfLog, provenOfLog } from "./log/claims.js";
import { fromFolder, type InputFile } from "./log/folder.js";
import type { NoteCheck } from "./log/gather.js";
import { type AnchoredLog, checkLog, type LogFacts } from "./log/log.js";
import { fromNetwork, type Save } from "./solana/evidence.js";
import type { Endpoints } from "./solana/networks.js";

export interface CheckRequest {
  /** The verifier key: the one thing that is trusted. */
  key: string;
  folder?: InputFile[];
  network?: Endpoints;
  save?: Save;
  /** A checkpoint seen earlier, which the anchored log must extend. */
  since?: InputFile;
  file?: InputFile;
  entry?: InputFile;
  quorum?: Quorum;
}

export interface CheckVerdict extends Verdict, Partial<LogFacts> {
  /** What the file's checker found, by its kind. */
  file?: { kind: string; checkpoint?: string; shows?: string[] };
  cosignatures?: Cosignature[];
}

/** Never throws on bad evidence or input: the verdict says so. Unless it is "verified", it claims nothing. */
export async function check(request: CheckRequest): Promise<CheckVerdict> {
  const found: Finding[] = [];
  const [proven, notProven]: [string[], string[]] = [[], []];
  const facts: Omit<CheckVerdict, keyof Verdict> = {};
  try {
    checkUsage(request);
    const key = parseVerifierKey(request.key);
    const since = request.since && openSince(await readAsText(request.since), key);
    const given = request.file && { name: request.file.name, text: await read(request.file) };
    const entry = request.entry && (await readAsText(request.entry));

    const otherLines = new Map<string, OtherLines>();
    const checkNote = (checkpoint: Checkpoint) =>
      otherLines.set(checkpoint.note, checkOtherLines(checkpoint, key, request.quorum?.witnesses ?? []));
    if (since) checkNote(since);

    const log = await anchoredLog(key, request, checkNote);
    if (log) {
      const { place, nodes, anchors, checkpoint, checked, ignored } = log;
      Object.assign(facts, { place, nodes, anchors, checkpoint, checked, ignored });
      found.push(...log.problems);
      proven.push(...provenOfLog(log));
      notProven.push(...notProvenOfLog(log));
    }
    const fileVerdict = given && checkFile({ key, ...given, entry, log });
    if (fileVerdict) {
      const { ok: _ok, status: _status, days: _days, problems, proven: shown, not_proven: open, ...file } = fileVerdict;
      found.push(...problems);
      proven.push(...shown);
      notProven.push(...open);
      facts.file = file;
      if (file.checkpoint) checkNote(openCheckpoint(file.checkpoint, key));
    }
    if (since && log?.newest) {
      checkOnLog(since, log);
      proven.push(`The log extends the checkpoint of ${counted(since.size, "entry", "entries")} given with --since.`);
    }
    if (found.length === 0) {
      checkDates([...otherLines.values()], log, fileVerdict?.days);
      notProven.push(...notProvenOfLines([...otherLines.values()]));
    }
    if (request.quorum && found.length === 0) {
      // `since` lies on the log, so at the newest size it is one more copy of the newest checkpoint.
      const kept = since && since.size === log?.newest?.size ? [since.note] : [];
      const notes = log ? [...log.newestNotes, ...kept] : [facts.file?.checkpoint ?? []].flat();
      facts.cosignatures = checkQuorum(notes, request.quorum);
      const names = facts.cosignatures.map(({ witness }) => witness).join(", ");
      proven.push(`The ${log ? "newest" : "file's"} checkpoint is cosigned by ${names}.`);
    }
  } catch (error) {
    found.push(asProblem(error));
  }
  if (found.length === 0) return { ...verdictOf([], proven, notProven), ...facts };
  // Whoever kept this checkpoint might go on from a log that was rolled back.
  return { ...verdictOf(found), ...facts, ...(facts.checkpoint && { checkpoint: null }) };
}

/** For when all else holds, so that the entries and checkpoints are of one log. */
function checkDates(lines: OtherLines[], log: AnchoredLog | undefined, daysInFile: Dated[] = []): void {
  const fixings = lines.flatMap((ofNote) => ofNote.fixings);
  for (const { size, day, block_time: blockTime } of log?.anchors ?? []) {
    if (!blockTime || !day) continue;
    const fixed = { size, time: Date.parse(blockTime) / 1000, by: "its block" };
    checkNotDatedAfter(`The anchor of ${counted(size, "entry", "entries")}`, day, fixed);
    fixings.push(fixed);
  }
  checkDays(log?.days ?? [], fixings);
  checkDays(daysInFile, fixings);
}

function checkUsage({ folder, network, file, entry, since, save }: CheckRequest): void {
  const usage = (message: string) => unusable("bad_usage", message);
  if (!folder && !network && !file)
    throw usage("Say what to check: a folder (--from), a network (--network) or a file (--file).");
  if (folder && network) throw usage("Give a folder or a network, not both.");
  if (since && !folder && !network) throw usage("--since is compared with anchors, so it needs --from or --network.");
  if (entry && !file) throw usage("--entry goes with a proof given as --file.");
  if (save && !network) throw usage("--save keeps what was fetched, so it needs --network.");
}

async function read(file: InputFile): Promise<string> {
  if (file.size > LIMITS.fileBytes) throw unchecked("too_large", `${file.name} is over ${LIMITS.fileBytes} bytes.`);
  return plainText(await file.read());
}

/** For a file that is never a page. */
async function readAsText(file: InputFile): Promise<string> {
  const text = await read(file);
  checkShownAsText(file.name, text);
  return text;
}

async function anchoredLog(
  key: VerifierKey,
  { folder, network, save }: CheckRequest,
  checkNote: NoteCheck,
): Promise<AnchoredLog | undefined> {
  const evidence = folder ? fromFolder(folder) : network && (await fromNetwork(key, network, save));
  return evidence && checkLog(key, evidence, checkNote);
}
