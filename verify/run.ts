// What the command, the page and the library all call: from a key and options to a verdict.
import { hex } from "@scure/base";
import { type CheckRequest, check, type FullVerdict } from "./check.js";
import { decode } from "./core/encoding.js";
import { parseVerifierKey } from "./core/note.js";
import { badUsage, verdictOfError } from "./core/problem.js";
import { parseQuorum } from "./core/witness.js";
import { type Disk, diskOf, foldersIn } from "./inputs.js";
import { keyLine } from "./key-text.js";
import type { Folder } from "./log/folder.js";
import { type ReadOptions, readOptions, type VerifyOptions } from "./options.js";
import type { LeafPath } from "./solana/foreign.js";
import { endpointsOf } from "./solana/networks.js";
import { checkAnchor } from "./solana/one-anchor.js";

/** What `--json` prints. `anchor` is there for `tx` alone. */
export interface VerifyVerdict extends FullVerdict {
  anchor?: Awaited<ReturnType<typeof checkAnchor>>["anchor"];
}

/** Never throws. Even a bug ends in a verdict, which claims nothing. */
export async function run(key: unknown, options: unknown, disk?: Disk, now?: () => number): Promise<VerifyVerdict> {
  try {
    const given = readOptions(options, disk);
    const line = key === undefined ? undefined : await keyLine(key, disk);
    if (typeof given.state !== "string") return await checkGiven(line, given, { state: given.state, now });
    const { from, save } = options as VerifyOptions;
    const folders = [...foldersIn(from), save].filter((folder) => typeof folder === "string");
    const withState = diskOf({ flag: "--state", disk }).stateAt(given.state, folders, given.follow);
    return await withState((state) => checkGiven(line, given, { state, now }));
  } catch (error) {
    return verdictOfError(error);
  }
}

/** As `--json` prints it: with no member that is undefined, and no object in two places. */
export const asPrinted = (verdict: VerifyVerdict): VerifyVerdict => JSON.parse(JSON.stringify(verdict));

async function checkGiven(
  key: string | undefined,
  given: ReadOptions,
  { state, now }: Pick<CheckRequest, "state" | "now">,
): Promise<VerifyVerdict> {
  const { network: name, rpc, gateway, tx, leaf, index, path, from, witness, quorum, ...passedOn } = given;
  const network = name === undefined ? undefined : endpointsOf(name, rpc, gateway);
  if (tx && network) {
    const asksForLeaf = [leaf, index, path].some((part) => part !== undefined);
    const trusted = key === undefined ? undefined : parseVerifierKey(key);
    return checkAnchor(tx, network, trusted, asksForLeaf ? leafPath(given) : undefined);
  }
  if (key === undefined) throw badUsage("Give the verifier key, which `memseal identity` prints.");
  if (from && from.length > 1 && !given.follow) throw badUsage("Give --from once, or add --follow.");
  const asksForWitnesses = witness || quorum !== undefined;
  const folders = from?.map((open) => open());
  const verdict = await check({
    ...passedOn,
    key,
    network,
    folders,
    state,
    now,
    quorum: asksForWitnesses ? parseQuorum(witness ?? [], quorum) : undefined,
  });
  return namingInnerFolder(verdict, folders?.[0]);
}

/** Whoever gives a folder with no bundle has most likely given the one above. */
function namingInnerFolder(verdict: VerifyVerdict, folder?: Folder): VerifyVerdict {
  const empty = verdict.problems.find(({ code }) => code === "no_anchor");
  if (!empty || !folder || "tiles" in folder) return verdict;
  const inner = folder.inner?.();
  const cure = inner
    ? `Give the folder inside it that holds them, “${inner}”.`
    : "If the bundles are in a folder inside it, give that one.";
  const problems = verdict.problems.map((one) => (one === empty ? { ...one, message: `${one.message} ${cure}` } : one));
  return { ...verdict, problems };
}

function leafPath({ leaf: leafHex, index, path: pathText }: ReadOptions): LeafPath {
  const leaf = decode(hex, leafHex, 32);
  const path = pathText?.split(",").map((hash) => decode(hex, hash.trim(), 32)) ?? [];
  if (leaf && index !== undefined && path.every((hash) => hash !== undefined)) return { leaf, index, path };
  throw badUsage(
    "--leaf is a SHA-256 hash in hex, --index its position from 0, and --path such hashes between commas.",
  );
}
