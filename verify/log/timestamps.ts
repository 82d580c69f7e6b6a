// What RFC 3161 tokens prove of a log, once verify/time has opened them: docs/formats.md, "Timestamps".
import { sha256, sha384, sha512 } from "@noble/hashes/sha2.js";
import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import { base64 } from "@scure/base";
import { type Fixing, isoTime } from "../core/dates.js";
import { matches, utf8 } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import type { TreeHead } from "../core/merkle.js";
import type { NoteKey } from "../core/note.js";
import { asProblem, type Claims, failed, unchecked } from "../core/problem.js";
import { counted, countedEntries, sentences } from "./claims.js";
import { type InputFile, readWithin } from "./folder.js";
import type { AnchoredLog } from "./log.js";

export const IMPRINT_HASHES = { "SHA-256": sha256, "SHA-384": sha384, "SHA-512": sha512 };
export type HashName = keyof typeof IMPRINT_HASHES;

export interface TokenFacts {
  /** The message's hash, in hex, and its algorithm. */
  imprint: string;
  hash: HashName;
  /** In Unix seconds, with its accuracy added. */
  time: number;
  /** The name in its signer's certificate. */
  authority: string;
}

/** Throws if the token is broken. Anyone can make a sound one, so only one that `isTrusted` proves anything. */
export type OpenToken = (reply: Uint8Array) => Promise<TokenFacts & { isTrusted: boolean }>;

/** The outside clocks that the reader trusts. */
export interface NamedClocks {
  witnesses: NoteKey[];
  openToken: OpenToken | undefined;
}

/** A token under one of the reader's roots, as a verdict tells of it. */
export interface TimestampFacts {
  size: number;
  time: string;
  authority: string;
}

/** What came of the tokens of a folder or a file. */
export interface Timestamps {
  trusted: TimestampFacts[];
  /** How many more there are. With no roots given, that is all of them. */
  others: number;
}

export const isTimestampName = (name: string): boolean => /^[^.].*\.tsr$/is.test(name);
export const isAuthorityName = matches(/^[A-Za-z\d\u00c0-\u024f][A-Za-z\d\u00c0-\u024f .,()-]{0,63}$/);

/** The message is the checkpoint's signed text, so it is the same under any cosignatures. */
export const imprintOf = (origin: string, { size, root }: TreeHead, hash: HashName = "SHA-256"): string =>
  bytesToHex(IMPRINT_HASHES[hash](utf8(`${origin}\n${size}\n${base64.encode(root)}\n`)));

/** Gives the anchor that a token is over. A file's name plays no part. */
export function anchorFinder(origin: string, log: AnchoredLog): (token: TokenFacts) => TreeHead | undefined {
  const anchors = log.facts.anchors.map(({ size, root }) => ({ size, root: hexToBytes(root) }));
  const heads = anchors.filter((head) => log.locate(head) === "on");
  const known: Partial<Record<HashName, Map<string, TreeHead>>> = {};
  return ({ hash, imprint }) => {
    known[hash] ??= new Map(heads.map((head) => [imprintOf(origin, head, hash), head]));
    return known[hash].get(imprint);
  };
}

/** The tokens beside a folder's bundles. With no roots they are not even read. */
export async function timestampsBeside(
  files: InputFile[],
  origin: string,
  log: AnchoredLog,
  open: OpenToken | undefined,
): Promise<Timestamps> {
  if (!open) return { trusted: [], others: files.length };
  if (files.length > LIMITS.tokens) throw unchecked("too_large", `A folder holds at most ${LIMITS.tokens} timestamps.`);
  const anchorOf = anchorFinder(origin, log);
  const trusted: TimestampFacts[] = [];
  for (const file of files) {
    const reply = await readWithin(LIMITS.tokenBytes, file);
    const token = await open(reply).catch((error) => Promise.reject(asProblem(error).at(file.name)));
    const anchor = anchorOf(token);
    const why = "It is of something else, or its bundle is gone.";
    if (!anchor) throw failed("timestamp_mismatch", `${file.name} is over no checkpoint of this folder. ${why}`);
    if (token.isTrusted) trusted.push({ size: anchor.size, time: isoTime(token.time), authority: token.authority });
  }
  return { trusted: distinct(trusted), others: files.length - trusted.length };
}

/** Each once, by size and then by time. */
export const distinct = (stamps: TimestampFacts[]): TimestampFacts[] =>
  [...new Map(stamps.map((stamp) => [JSON.stringify(stamp), stamp])).values()].sort(
    (a, b) => a.size - b.size || Date.parse(a.time) - Date.parse(b.time),
  );

export const fixingOf = ({ size, time, authority }: TimestampFacts): Fixing => ({
  size,
  time: Date.parse(time) / 1000,
  kind: "timestamp",
  by: `the timestamp of ${authority}`,
});

/** `trusted` is sorted by size and time. */
export function claimsOfTimestamps({ trusted, others }: Timestamps): Claims {
  const [oldest] = trusted;
  const furthest = trusted.find(({ size }) => size === trusted.at(-1)?.size);
  const logged = (stamp: TimestampFacts | undefined) =>
    stamp && `The first ${countedEntries(stamp.size)} had been logged by ${stamp.time}, by ${fixingOf(stamp).by}.`;
  return {
    proven: sentences([logged(oldest), furthest !== oldest && logged(furthest)]),
    notProven: sentences([
      oldest &&
        "That no timestamp's certificate has been revoked: revocation is not checked. A timestamp also excludes no other history.",
      others > 0 &&
        `Any time by ${counted(others, "timestamp")}. One counts only if you give its authority's root with --tsa-cert.`,
    ]),
  };
}

/** Anyone can remove a token, so to have none is "could not check", and no accusation. */
export function noneTrusted(others = 0) {
  const found = others > 0 ? `${counted(others, "timestamp")} whose chain leads to none of them` : "no timestamp";
  return unchecked("timestamp_untrusted", `Nothing is dated under the roots given with --tsa-cert: found ${found}.`);
}
