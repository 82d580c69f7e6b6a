// What both the command and the page run. It reads what the user gave, and plugs it into log/verify.ts.
import { LIMITS } from "./core/limits.js";
import { parseVerifierKey } from "./core/note.js";
import { asProblem, badUsage, failingLater, verdictOf } from "./core/problem.js";
import type { Quorum } from "./core/witness.js";
import { openSince } from "./documents/checkpoint.js";
import { openFile } from "./documents/file.js";
import { readNamedText, readShownAsText } from "./documents/text.js";
import { fromFolder, type InputFile } from "./log/folder.js";
import { type CheckVerdict, type VerifyInputs, verify } from "./log/verify.js";
import { fromNetwork, type SaveBundle } from "./solana/evidence.js";
import type { Endpoints } from "./solana/networks.js";

export interface CheckRequest {
  /** The verifier key's line. */
  key: string;
  folder?: InputFile[];
  network?: Endpoints;
  save?: SaveBundle;
  since?: InputFile;
  file?: InputFile;
  /** The entry that travels apart from a `.tlog-proof`. */
  entry?: InputFile;
  quorum?: Quorum;
}

/** Never throws on bad evidence or input: the verdict says so. Unless it is "verified", it claims nothing. */
export async function check(request: CheckRequest): Promise<CheckVerdict> {
  try {
    checkUsage(request);
    return await verify(await readInputs(request));
  } catch (error) {
    return verdictOf([asProblem(error)]);
  }
}

function checkUsage({ folder, network, file, entry, since, save }: CheckRequest): void {
  if (!folder && !network && !file) {
    throw badUsage("Say what to check: a folder (--from), a network (--network) or a file (--file).");
  }
  if (folder && network) throw badUsage("Give a folder or a network, not both.");
  if (since && !folder && !network)
    throw badUsage("--since is compared with anchors, so it needs --from or --network.");
  if (entry && !file) throw badUsage("--entry goes with a proof given as --file.");
  if (save && !network) throw badUsage("--save keeps what was fetched, so it needs --network.");
}

async function readInputs({ folder, network, save, quorum, ...given }: CheckRequest): Promise<VerifyInputs> {
  const key = parseVerifierKey(given.key);
  const since = given.since && openSince(await readShownAsText(given.since, LIMITS.bundleBytes), key);
  const file = given.file && (await readNamedText(given.file));
  const entry = given.entry && (await readShownAsText(given.entry, LIMITS.proofBytes));
  const inputs: VerifyInputs = { key, since, quorum };
  if (folder) inputs.findEvidence = () => fromFolder(folder);
  if (network) inputs.findEvidence = () => fromNetwork(key, network, save);
  if (file) inputs.checkFile = failingLater(openFile, file, key, entry);
  return inputs;
}
