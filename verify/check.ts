// Opens what the user gave, and plugs it into log/verify.ts.
import { attempt } from "./core/encoding.js";
import { LIMITS } from "./core/limits.js";
import { lineOf, parseVerifierKey, type VerifierKey } from "./core/note.js";
import { asProblem, badUsage, failingAt, unchecked, verdictOf } from "./core/problem.js";
import type { Quorum } from "./core/witness.js";
import { readSourceKey, requiringSourceKey } from "./documents/attestation.js";
import { openSince } from "./documents/checkpoint.js";
import { type GivenText, holdingTexts, readTexts } from "./documents/decision-texts.js";
import { openFile } from "./documents/file.js";
import { checkSample } from "./documents/sample.js";
import { readNamedText, readShownAsText } from "./documents/text.js";
import type { NamedCheck } from "./log/files.js";
import type { Folder, InputFile } from "./log/folder.js";
import type { AnchoredLog } from "./log/log.js";
import type { NamedClocks, OpenToken } from "./log/timestamps.js";
import { type VerifyInputs, verify } from "./log/verify.js";
import { type Course, type MonitorOptions, type MonitorVerdict, monitor, openState } from "./monitor/monitor.js";
import type { MonitorState } from "./monitor/state.js";
import type { SaveBundle } from "./solana/evidence.js";
import type { Endpoints } from "./solana/networks.js";
import {
  evidenceAtEnd,
  factsOfStep,
  factsOfUnfollowed,
  followed,
  notFollowed,
  type SuccessionFacts,
} from "./succession/findings.js";
import { follow as followFrom, type Step } from "./succession/follow.js";
import { formerFiles } from "./succession/former-files.js";
import { inFolders, onNetwork, type Places } from "./succession/places.js";

export interface CheckRequest extends MonitorOptions {
  /** The verifier key's line. */
  key: string;
  /** More than one only with `follow`. */
  folders?: Folder[];
  /** Go on to the key that succeeds this one. */
  follow?: boolean;
  network?: Endpoints;
  save?: SaveBundle;
  since?: InputFile;
  files?: InputFile[];
  /** The entry that travels apart from a `.tlog-proof`. */
  entry?: InputFile;
  quorum?: Quorum;
  /** The only roots that timestamps are checked against. */
  tsaCert?: InputFile[];
  /** Sources' public keys in hex, or files that hold one. Each file must disclose a record that one of them attested. */
  sourceKey?: (string | InputFile)[];
  /** A prompt and an answer, to hold against the one file, which is a decision's proof. */
  input?: InputFile;
  output?: InputFile;
  /** The files must be the `sample` records that `seed` draws from the log at `checkpoint`. */
  sample?: number;
  seed?: string;
  checkpoint?: InputFile;
  /** The clock, in milliseconds. `Date.now` by default. */
  now?: () => number;
}

export interface FullVerdict extends MonitorVerdict {
  /** With `follow`, each that was followed, in order. Without, those that the key has signed, if any. */
  successions?: SuccessionFacts[];
  /** With `follow`, the key whose log was checked. Null unless the check passed. */
  verifier_key?: string | null;
}

/** Never throws on bad evidence or input: the verdict says so. Unless it is "verified", it claims nothing. */
export async function check(request: CheckRequest): Promise<FullVerdict> {
  try {
    checkUsage(request);
    const { folders, network, save, state, follow = false } = request;
    const key = parseVerifierKey(request.key);
    const places = network ? onNetwork(network, save) : folders && (await inFolders(folders, follow));
    if (!places) return (await verify(await readInputs(request, key))).verdict;
    const before = state?.bytes && openState(state.bytes, key, places.name);
    return await (follow ? checkLine : checkOneLog)(request, key, places, before);
  } catch (error) {
    return verdictOf([asProblem(error)]);
  }
}

const run = async (request: CheckRequest, inputs: VerifyInputs, { name }: Places, course: Course) =>
  isMonitor(request) ? monitor(inputs, name, request, course) : (await verify(inputs)).verdict;

async function checkOneLog(request: CheckRequest, key: VerifierKey, places: Places, before?: MonitorState) {
  const inputs = await readInputs(request, key);
  const seen = [...places.statements, ...(before?.logs.flatMap(({ succession }) => succession ?? []) ?? [])];
  inputs.findEvidence = async (kept) => {
    const evidence = await places.evidenceOf(key, kept);
    seen.push(...(evidence.statements ?? []));
    return evidence;
  };
  inputs.checkSuccession = (log) => notFollowed(key, seen, log, !isMonitor(request) && !request.files?.length);
  const verdict = await run(request, inputs, places, { before, steps: [] });
  const successions = factsOfUnfollowed(key, seen);
  return successions.length > 0 ? { ...verdict, successions } : verdict;
}

async function checkLine(request: CheckRequest, first: VerifierKey, places: Places, before?: MonitorState) {
  const { quorum } = request;
  const sinceText = request.since && (await readShownAsText(request.since, LIMITS.bundleBytes));
  const sinceOf = (key: VerifierKey) => (sinceText ? attempt(() => openSince(sinceText, key)) : undefined);
  const line = await followFrom(first, { places, logs: before?.logs ?? [], quorum, sinceOf });
  const { steps, key } = line;
  const isSinceOfFormer = steps.some(({ old }) => sinceOf(old));
  const inputs = await readInputs(isSinceOfFormer ? { ...request, since: undefined } : request, key, steps);
  // An empty folder may be the one that a monitor knew, from which everything has been deleted.
  inputs.findEvidence = (kept) => evidenceAtEnd(line, kept !== undefined && places.origins.includes(undefined));
  let lastLog: AnchoredLog | undefined;
  inputs.checkSuccession = (log) => {
    lastLog = log;
    return followed(line, places, log);
  };
  const verdict = await run(request, inputs, places, { before, steps });
  if (verdict.ok && isSinceOfFormer) {
    verdict.not_proven.push(
      "That the succession vouches for the --since checkpoint, which is an earlier key's. Give it as --file to check that.",
    );
  }
  const successions = steps.map((step) => factsOfStep(step, lastLog));
  return { ...verdict, successions, verifier_key: verdict.ok ? lineOf(key) : null };
}

const isMonitor = ({ state, maxAge }: CheckRequest) => state !== undefined || maxAge !== undefined;

function checkUsage(request: CheckRequest): void {
  const { folders, network, files = [], entry, since, save, follow } = request;
  const hasAnchors = (folders ?? network) !== undefined;
  if (follow && !hasAnchors) throw badUsage("--follow looks for a succession, so it needs --from or --network.");
  if (follow && save) throw badUsage("--save keeps one log's bundles, so it does not go with --follow.");
  if (!hasAnchors && isMonitor(request)) throw badUsage("A monitor watches anchors, so it needs --from or --network.");
  if (!hasAnchors && files.length === 0) {
    throw badUsage("Say what to check: a folder (--from), a network (--network) or a file (--file).");
  }
  if (folders && network) throw badUsage("Give a folder or a network, not both.");
  if (since && !hasAnchors) throw badUsage("--since is compared with anchors, so it needs --from or --network.");
  if (entry && files.length !== 1) throw badUsage("--entry goes with one proof, given as --file.");
  if ((request.input ?? request.output) && files.length !== 1)
    throw badUsage("--input and --output go with one decision's proof, given as --file.");
  if (files.length > LIMITS.files) throw unchecked("too_large", `One check takes at most ${LIMITS.files} files.`);
  if (save && !network) throw badUsage("--save keeps what was fetched, so it needs --network.");
}

/** `steps` are the successions that lead to `key`. A file may be of any key among them. */
async function readInputs(given: CheckRequest, key: VerifierKey, steps: Step[] = []): Promise<VerifyInputs> {
  const { quorum, now } = given;
  const since = given.since && openSince(await readShownAsText(given.since, LIMITS.bundleBytes), key);
  const entry = given.entry && (await readShownAsText(given.entry, LIMITS.proofBytes));
  const sourceKeys = given.sourceKey && (await Promise.all(given.sourceKey.map(readSourceKey)));
  const openToken = given.tsaCert && (await trusting(given.tsaCert));
  const clocks = { openToken, witnesses: quorum?.witnesses ?? [] };
  const inputs: VerifyInputs = {
    openToken,
    key,
    since,
    quorum,
    now,
    files: await checksOf(
      given.files ?? [],
      key,
      formerFiles(steps, quorum),
      clocks,
      entry,
      sourceKeys,
      await readTexts(given),
    ),
  };
  inputs.checkSample = await sampleCheckOf(given, key);
  return inputs;
}

/** Only a check that was given roots loads the ASN.1 library. */
async function trusting(roots: InputFile[]): Promise<OpenToken> {
  if (globalThis.crypto?.subtle) return (await import("./time/roots.js")).trusting(roots);
  throw unchecked("format_unsupported", "Timestamps need Web Crypto. Open this page from a file, or over https.");
}

async function sampleCheckOf({ sample: wanted, seed, checkpoint: file }: CheckRequest, key: VerifierKey) {
  if (wanted === undefined && seed === undefined && !file) return undefined;
  if (!wanted || wanted > LIMITS.files || !seed || !file)
    throw badUsage(`A sample takes --seed, --checkpoint, and a --sample from 1 to ${LIMITS.files}.`);
  const checkpoint = openSince(await readShownAsText(file, LIMITS.bundleBytes), key, "--checkpoint");
  return checkSample.bind(undefined, { seed, wanted, checkpoint }, key);
}

/** Several files are read one by one after the anchors. A lone one is read first, and need not be in memory beside them. */
async function checksOf(
  files: InputFile[],
  key: VerifierKey,
  ofFormerKey: ReturnType<typeof formerFiles>,
  clocks: NamedClocks,
  entry: string | undefined,
  sourceKeys: string[] | undefined,
  texts: GivenText[],
): Promise<NamedCheck[]> {
  async function openedUnder(signer: VerifierKey, file: InputFile) {
    const plain = await openFile(await readNamedText(file), signer, clocks, entry).catch(failingAt);
    const check = holdingTexts(plain, texts);
    return sourceKeys ? requiringSourceKey(check, sourceKeys) : check;
  }
  const opened = async (file: InputFile) =>
    (await ofFormerKey((signer) => openedUnder(signer, file))) ?? openedUnder(key, file);
  const lone = files.length === 1 && files[0] ? await opened(files[0]) : undefined;
  return files.map((file) => ({ name: file.name, open: async () => lone ?? opened(file) }));
}
