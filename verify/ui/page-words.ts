// The verifier's sentences, spelt for the page: they name its fields where the command's name flags. Pure.
import { attempt } from "../core/encoding.js";
import type { Verdict } from "./library.js";

/** For each flag that the page offers, how the label of its field begins. */
export const FIELD_OF_FLAG: Record<string, string> = {
  file: "The file",
  from: "Where the anchors are",
  network: "Where the anchors are",
  rpc: "Solana nodes",
  gateway: "Arweave gateways",
  since: "A saved verdict",
  "tsa-cert": "Timestamp roots",
  witness: "Keys of witnesses",
  quorum: "How many of them suffice",
  "source-key": "Source keys",
  input: "A decision's prompt",
  output: "A decision's reply",
  entry: "The entry of a proof",
  follow: "Follow the key to its successor",
};

/** Advice that takes more than a field's name, or names what only the command has. */
const REWORDED: [command: string, page: string][] = [
  ["use --state, or keep a checkpoint for --since", "save this verdict, and give it with --since next time"],
  ["use --since or another --rpc", "ask another node, or save this verdict and give it with --since next time"],
  ["--state, --since or --witness", "a saved verdict or a witness's cosignature"],
  ["name the anchors with --from or --network", "that takes its anchors, which you can give with --from"],
  ["it needs --from or --network", "say where those are"],
  ["Give its folder with one more --from", "Choose a folder that holds the folder of each log"],
  ["check that with --follow", "tick --follow to check that"],
  ["check with --follow", "tick --follow"],
  ["A key is one line of the form NAME+ID+KEY, and this is not", "This is not a whole key. Copy all of it again"],
  [", which `memseal identity` prints", ". One begins with “memseal/”"],
];

/** A user's text stands in a sentence as a JSON string. An unclosed one takes the rest, which keeps this linear. */
const QUOTED = /("(?:[^"\\]|\\.)*"?)/s;

export type Part = { said: string } | { quoted: string };

/** The verifier's own words, and the texts that it quotes, without their escapes. */
export const partsOf = (sentence: string): Part[] =>
  sentence.split(QUOTED).map((piece, i) => {
    const quoted = i % 2 === 1 ? attempt(() => JSON.parse(piece) as string) : undefined;
    return quoted === undefined ? { said: piece } : { quoted };
  });

function respelt(words: string): string {
  const reworded = REWORDED.reduce((text, [command, page]) => text.replaceAll(command, page), words);
  return reworded.replace(/(?<![^ (])(with |as )?--([a-z][a-z-]*)/g, (whole, preposition, flag: string) =>
    Object.hasOwn(FIELD_OF_FLAG, flag) ? `${preposition ? "under " : ""}“${FIELD_OF_FLAG[flag]}”` : whole,
  );
}

/** What is quoted stays as it is, even if it looks like a flag. */
export const speltForPage = (sentence: string): string =>
  sentence
    .split(QUOTED)
    .map((piece, i) => (i % 2 === 1 ? piece : respelt(piece)))
    .join("");

export function inPageWords<Given extends Pick<Verdict, "problems" | "proven" | "not_proven" | "files">>(
  verdict: Given,
): Given {
  const { problems, proven, not_proven, files } = verdict;
  return {
    ...verdict,
    problems: problems.map((problem) => ({ ...problem, message: speltForPage(problem.message) })),
    proven: proven.map(speltForPage),
    not_proven: not_proven.map(speltForPage),
    ...(files && { files: files.map(inPageWords) }),
  };
}
