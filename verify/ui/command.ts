// `l3-verify`: from arguments to a printed verdict and an exit status.
import { parseArgs } from "node:util";
import { hex } from "@scure/base";
import { check } from "../check.js";
import { decode, parseCount } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import { parseVerifierKey } from "../core/note.js";
import { badUsage, unusable } from "../core/problem.js";
import { parseQuorum } from "../core/witness.js";
import { plainText } from "../documents/text.js";
import type { CheckVerdict } from "../log/verify.js";
import type { LeafPath } from "../solana/foreign.js";
import { endpointsOf } from "../solana/networks.js";
import { checkAnchor } from "../solana/one-anchor.js";
import { bundleFiles, inputFile, STANDARD_STREAMS, type Streams, saveInto } from "./command-files.js";
import { oneLine, outlineOf, printableJson, verdictOfError } from "./outline.js";

const HELP = `Checks a memseal log, with nothing of its owner's but the verifier key.

Usage:
  l3-verify KEY --from DIR            the bundles in a folder
  l3-verify KEY --network NAME        every anchor on mainnet, devnet or a localnet
  l3-verify KEY --file FILE           a report, disclosure, .tlog-proof or checkpoint;
                                      with --from or --network, against the anchors too
  l3-verify [KEY] --network NAME --tx SIGNATURE
                                      one anchor; PADAM's and CODE Eternal's take no key

KEY is the line that \`memseal identity\` prints, or a file that holds it.

Options:
  --rpc URL        a Solana node, in place of the default; repeat it to compare nodes
  --gateway URL    an Arweave gateway, in place of the defaults; repeat it for more
  --since FILE     a checkpoint, or a --json verdict that passed, which the log must extend
  --save DIR       keep the fetched bundles, for --from
  --witness KEY    require this witness's cosignature; repeat it for more
  --quorum N       how many of the witnesses suffice (default: all)
  --entry FILE     the entry of a .tlog-proof that does not carry it
  --leaf HEX --index N --path HEX,HEX,...
                   with --tx, a leaf hash and its siblings from the bottom up
  --json           print the verdict as JSON

Exit status: 0 verified, 1 a check failed, 2 bad usage or input, 3 could not be checked.
`;

const text = { type: "string", multiple: true } as const;
export const OPTIONS = {
  from: text,
  network: text,
  rpc: text,
  gateway: text,
  since: text,
  save: text,
  file: text,
  entry: text,
  witness: text,
  quorum: text,
  tx: text,
  leaf: text,
  index: text,
  path: text,
  // Every memseal command takes --db. This one never opens a store.
  db: text,
  json: { type: "boolean" },
} as const;
const REPEATABLE = ["rpc", "gateway", "witness"];
const NOT_WITH_TX = ["from", "since", "save", "file", "entry", "witness", "quorum"];

const EXIT_STATUS = { verified: 0, failed: 1, input: 2, unchecked: 3 };

/** Runs the command on its arguments, without the program's name, and gives the exit status. */
export async function runVerifier(argv: string[], output: Streams = STANDARD_STREAMS): Promise<number> {
  const { status, stream, text } = await answer(argv);
  try {
    await output[stream].write(text);
    return status;
  } catch (error) {
    // Nobody has read this verdict, so it has neither passed nor convicted.
    const lost = `l3-verify: The verdict could not be written: ${(error as Error).message}. [output_failed]\n`;
    await Promise.allSettled([output.stderr.write(lost)]);
    return EXIT_STATUS.unchecked;
  }
}

async function answer(argv: string[]): Promise<{ status: number; stream: keyof Streams; text: string }> {
  const isHelp = (argument: string) => argument === "--help" || argument === "-h";
  const asked = argv.filter((argument) => argument !== "--json");
  if (asked.length === 1 && asked.every(isHelp)) return { status: 0, stream: "stdout", text: HELP };
  // Among other arguments it may be a file's name, and exit 0 would pass that file.
  if (argv.length === 0 || argv.some(isHelp)) return { status: EXIT_STATUS.input, stream: "stderr", text: HELP };
  // A crash would exit with 1, which means that tampering was found.
  const verdict = await run(argv).catch(verdictOfError);
  const status = EXIT_STATUS[verdict.status];
  const [first] = verdict.problems;
  if (argv.includes("--json")) return { status, stream: "stdout", text: `${printableJson(verdict)}\n` };
  if (first?.kind !== "input") return { status, stream: "stdout", text: render(verdict) };
  return { status, stream: "stderr", text: `l3-verify: ${oneLine(first.message)} [${first.code}]\n` };
}

function parse(argv: string[]) {
  try {
    return parseArgs({ args: argv, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw badUsage(`${(error as Error).message.split(/\.\s/)[0]}. See --help.`);
  }
}

/** An option that was dropped in silence would leave the user believing in a check that never ran. */
function checkAllUsed({ values, positionals }: ReturnType<typeof parse>): void {
  for (const [name, value] of Object.entries(values)) {
    if (Array.isArray(value) && value.length > 1 && !REPEATABLE.includes(name)) throw badUsage(`Give --${name} once.`);
    if (Array.isArray(value) && value.includes("")) throw badUsage(`--${name} is empty.`);
    if (values.tx && NOT_WITH_TX.includes(name)) throw badUsage(`--${name} does not go with --tx.`);
    if (!values.tx && ["leaf", "index", "path"].includes(name)) throw badUsage(`--${name} needs --tx.`);
    if (!values.network && ["rpc", "gateway", "tx"].includes(name)) throw badUsage(`--${name} needs --network.`);
  }
  if (positionals.length > 1)
    throw badUsage("Give one verifier key. A folder goes with --from, and a file with --file.");
}

/** Reads an option's one value, if it was given. */
function given<Value>(values: string[] | undefined, read: (value: string) => Value): Value | undefined {
  return values?.[0] === undefined ? undefined : read(values[0]);
}

async function run(argv: string[]): Promise<CheckVerdict> {
  const parsed = parse(argv);
  checkAllUsed(parsed);
  const { values, positionals } = parsed;
  const key = await given(positionals, keyLine);
  const network = given(values.network, (name) => endpointsOf(name, values.rpc, values.gateway));

  const [signature] = values.tx ?? [];
  if (signature && network) {
    const asksForLeaf = values.leaf || values.index || values.path;
    const leaf = asksForLeaf && leafPath(values.leaf?.[0], values.index?.[0], values.path?.[0]);
    return checkAnchor(signature, network, key === undefined ? undefined : parseVerifierKey(key), leaf);
  }
  if (key === undefined) throw badUsage("Give the verifier key, which `memseal identity` prints.");
  const asksForWitnesses = values.witness || values.quorum;
  return check({
    key,
    network,
    folder: given(values.from, bundleFiles),
    save: given(values.save, saveInto),
    since: given(values.since, inputFile),
    file: given(values.file, inputFile),
    entry: given(values.entry, inputFile),
    quorum: asksForWitnesses && parseQuorum(values.witness ?? [], given(values.quorum, Number)),
  });
}

async function keyLine(argument: string): Promise<string> {
  const isMeantAsKey = /\+[0-9a-f]{8}\+|^\s*memseal\/\w{32}/.test(argument);
  if (isMeantAsKey) return argument;
  const file = inputFile(argument);
  if (file.size > LIMITS.noteBytes) throw unusable("key_malformed", `${argument} is too large to be a verifier key.`);
  return plainText(await file.read());
}

function leafPath(leafHex?: string, indexText?: string, pathText?: string): LeafPath {
  const [leaf, index] = [decode(hex, leafHex, 32), parseCount(indexText)];
  const path = pathText?.split(",").map((hash) => decode(hex, hash.trim(), 32)) ?? [];
  if (leaf && index !== undefined && path.every((hash) => hash !== undefined)) return { leaf, index, path };
  throw badUsage(
    "--leaf is a SHA-256 hash in hex, --index its position from 0, and --path such hashes between commas.",
  );
}

function render(verdict: CheckVerdict): string {
  const { headline, sections } = outlineOf(verdict);
  const blocks = sections.map(({ title, items, verbatim }) => {
    const lines = items.map((item) => (verbatim ? `\n${item.trimEnd()}` : `  - ${item}`));
    return `\n${title}:\n${lines.join("\n")}\n`;
  });
  return `${headline}.\n${blocks.join("")}`;
}
