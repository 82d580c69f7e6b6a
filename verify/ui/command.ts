// `l3-verify`: from arguments to a printed verdict and an exit status.
import { parseArgs } from "node:util";
import { badUsage, verdictOfError } from "../core/problem.js";
import { isWholeKey } from "../key-text.js";
import { parseSpan } from "../monitor/age.js";
import { OPTION_LIST } from "../options.js";
import { run, type VerifyVerdict } from "../run.js";
import { DISK } from "./command-disk.js";
import { STANDARD_STREAMS, type Streams } from "./command-files.js";
import { stateInMemory, watch } from "./command-watch.js";
import { oneLine, outlineOf, printableJson } from "./outline.js";

const helpLine = (usage: string, what: string) => `  ${usage.padEnd(19)} ${what}`;

const HELP = `Checks a memseal log, with nothing of its owner's but the verifier key.

Usage:
  l3-verify KEY --from DIR            the bundles or the tiles in a folder; tiles also at a URL
  l3-verify KEY --network NAME        every anchor on mainnet, devnet or a localnet
  l3-verify KEY --file FILE           a report, disclosure, .tlog-proof or checkpoint; repeat it for more;
                                      with --from or --network, against the anchors too
  l3-verify [KEY] --network NAME --tx SIGNATURE
                                      one anchor; PADAM's and CODE Eternal's take no key

KEY is the line that \`memseal identity\` prints, or a file that holds it.

Options:
${OPTION_LIST.flatMap(({ flag, help }) => (help ? helpLine(`--${flag} ${help[0]}`, help[1]) : [])).join("\n")}
${helpLine("--watch", "check again and again, a line each time, until a check fails")}
${helpLine("--interval SPAN", "the wait between those (default: 5m, or a tenth of --max-age if that is less)")}
${helpLine("--json", "print the verdict as JSON")}

Exit status: 0 verified, 1 a check failed, 2 bad usage or input, 3 could not be checked.
`;

const TEXT = { type: "string", multiple: true } as const;
const SWITCH = { type: "boolean" } as const;

/** A flag that bears on the verdict belongs in options.ts, where the library gets it too. */
export const FLAGS = {
  ...Object.fromEntries(OPTION_LIST.map(({ flag, kind }) => [flag, kind.ofFlag ? TEXT : SWITCH])),
  // Every memseal command takes --db. This one never opens a store.
  db: TEXT,
  json: SWITCH,
  watch: SWITCH,
  interval: TEXT,
};

const EXIT_STATUS = { verified: 0, failed: 1, input: 2, unchecked: 3 };

/** Runs the command on its arguments, without the program's name, and gives the exit status. */
export async function runVerifier(
  argv: string[],
  output: Streams = STANDARD_STREAMS,
  now = () => Date.now(),
): Promise<number> {
  try {
    const { status, stream, text } = await answer(argv, output, now);
    await output[stream].write(text);
    return status;
  } catch (error) {
    // Nobody has read this verdict, so it has neither passed nor convicted.
    const lost = `l3-verify: The verdict could not be written: ${(error as Error).message}. [output_failed]\n`;
    await Promise.allSettled([output.stderr.write(lost)]);
    return EXIT_STATUS.unchecked;
  }
}

type Answer = { status: number; stream: keyof Streams; text: string };

async function answer(argv: string[], output: Streams, now: () => number): Promise<Answer> {
  const isHelp = (argument: string) => argument === "--help" || argument === "-h";
  const asked = argv.filter((argument) => argument !== "--json");
  if (asked.length === 1 && asked.every(isHelp)) return { status: 0, stream: "stdout", text: HELP };
  // Among other arguments it may be a file's name, and exit 0 would pass that file.
  if (argv.length === 0 || argv.some(isHelp)) return { status: EXIT_STATUS.input, stream: "stderr", text: HELP };
  const json = argv.includes("--json");
  let request: ReturnType<typeof requestOf>;
  try {
    request = requestOf(argv);
  } catch (error) {
    // A crash would exit with 1, which means that tampering was found.
    return answerOf(verdictOfError(error), json);
  }
  const { key, options, pace } = request;
  const round = () => run(key, options, DISK, now);
  if (!pace) return answerOf(await round(), json);
  const last = await watch({ ...pace, round, json, now, print: (line) => output.stdout.write(line) });
  // A line of text has no room for the signed evidence.
  return {
    status: EXIT_STATUS[last.status],
    stream: "stderr",
    text: last.status === "failed" && !json ? render(last) : "",
  };
}

function answerOf(verdict: VerifyVerdict, json: boolean): Answer {
  const status = EXIT_STATUS[verdict.status];
  const [first] = verdict.problems;
  if (json) return { status, stream: "stdout", text: `${printableJson(verdict)}\n` };
  const isOfSeveralFiles = (verdict.files?.length ?? 0) > 1;
  if (first?.kind !== "input" || isOfSeveralFiles) return { status, stream: "stdout", text: render(verdict) };
  return { status, stream: "stderr", text: `l3-verify: ${oneLine(first.message)} [${first.code}]\n` };
}

function parse(argv: string[]) {
  try {
    return parseArgs({ args: argv, options: FLAGS, allowPositionals: true });
  } catch (error) {
    throw badUsage(`${(error as Error).message.split(/\.\s/)[0]}. See --help.`);
  }
}

/** The flags as the library's options. */
function optionsOf(values: Record<string, string[] | boolean | undefined>): Record<string, unknown> {
  const options = OPTION_LIST.map(({ name, flag, kind }) => {
    const value = values[flag];
    if (!Array.isArray(value)) return [name, value];
    if (value.length > 1 && !kind.isRepeatable) throw badUsage(`Give --${flag} once.`);
    const given = value.map((text) => kind.ofFlag?.(text));
    return [name, given.length > 1 ? given : given[0]];
  });
  return Object.fromEntries(options);
}

function requestOf(argv: string[]) {
  const { values, positionals } = parse(argv);
  // A shell splits a key that mail has wrapped.
  if (positionals.length > 1 && !isWholeKey(positionals.join(""))) {
    throw badUsage("Give one verifier key. A folder goes with --from, and each file with a --file of its own.");
  }
  const [key, options] = [positionals.length > 0 ? positionals.join("") : undefined, optionsOf(values)];
  const [interval, ...again] = values.interval ?? [];
  if (again.length > 0) throw badUsage("Give --interval once.");
  if (interval !== undefined && !values.watch) throw badUsage("--interval needs --watch.");
  if (!values.watch) return { key, options };
  if (options.tx) throw badUsage("--watch does not go with --tx.");
  const spanOf = (flag: string, text: unknown) => (typeof text === "string" ? parseSpan(flag, text) : undefined);
  const pace = { interval: spanOf("--interval", interval), maxAge: spanOf("--max-age", options.maxAge) };
  return { key, options: { ...options, state: options.state ?? stateInMemory() }, pace };
}

function render(verdict: VerifyVerdict): string {
  const { headline, sections } = outlineOf(verdict);
  const blocks = sections.map(({ title, items, verbatim }) => {
    const lines = items.map((item) => (verbatim ? `\n${item.trimEnd()}` : `  - ${item}`));
    return `\n${title}:\n${lines.join("\n")}\n`;
  });
  return `${headline}.\n${blocks.join("")}`;
}
