// One legacy share as a line of text: Bech32m, whose checksum catches any four mistyped characters.
import { bech32m } from "@scure/base";
import { badInput } from "../base/error.js";
import { normalize } from "../base/normalize.js";

const PREFIX = "memseal";
const START = `${PREFIX}1`;
const VERSION = 1;
export const SET_BYTES = 5;
/** A version, a threshold, a number, a set, and a point: 32 bytes and their x coordinate. */
const SHARE_BYTES = 3 + SET_BYTES + 33;
const SHARE_CHARACTERS = Math.ceil((SHARE_BYTES * 8) / 5) + 6;

export interface Share {
  /** In hex. */
  set: string;
  threshold: number;
  /** From 1. It tells people which share this is, and has no part in the arithmetic. */
  number: number;
  point: Uint8Array;
}

export function encodeShare({ set, threshold, number, point }: Share): string {
  const bytes = Buffer.concat([Buffer.of(VERSION, threshold, number), Buffer.from(set, "hex"), point]);
  const characters = bech32m.encode(PREFIX, bech32m.toWords(bytes)).slice(START.length);
  return `${START}${characters.replace(/.{4}/g, "-$&")}`.toUpperCase();
}

/** What follows the prefix. The alphabet has no O, I or 1, so those can only be a misread 0 or L. */
function charactersOf(text: string): string | undefined {
  const squeezed = normalize(text, "NFKC")
    .toLowerCase()
    .replace(/[\s\p{P}\p{Cf}]/gu, "")
    .replace(/[i1]/g, "l")
    .replaceAll("o", "0");
  return squeezed.startsWith(`${PREFIX}l`) ? squeezed.slice(START.length) : undefined;
}

function bytesOf(characters: string | undefined): Uint8Array | undefined {
  const words = bech32m.decodeUnsafe(`${START}${characters ?? ""}`)?.words;
  return (words && bech32m.fromWordsUnsafe(words)) ?? undefined;
}

/** True even for a mistyped share, so that one given in place of a file's name is never quoted back. */
export const looksLikeShare = (text: string) => /^\s*memseal1[\sa-z0-9-]*$/i.test(text);

function faultOf(characters: string | undefined): string {
  if (characters === undefined) return `holds no share: a share starts with ${START.toUpperCase()}`;
  if (characters.length !== SHARE_CHARACTERS) {
    return `is mistyped: it has ${characters.length} characters after ${START.toUpperCase()}, not ${SHARE_CHARACTERS}`;
  }
  return "is mistyped: its checksum fails. Compare it with the paper, character by character";
}

/** Reads a share as it was retyped, or out of its sheet. Errors call it `name`, and never quote it. */
export function parseShare(text: string, name: string): Share {
  const lines = text.split(/[\r\n]+/);
  const written = new Set([text, ...lines].flatMap((part) => charactersOf(part) ?? []));
  const [bytes, another] = [...written].flatMap((characters) => bytesOf(characters) ?? []);
  if (another) throw badInput(`${name} holds more than one share. Put each in a file of its own.`, "share_ambiguous");
  if (!bytes) {
    const [likeliest] = written;
    throw badInput(`${name} ${faultOf(likeliest)}.`, likeliest === undefined ? "not_a_share" : "share_mistyped");
  }
  const [version, threshold = 0, number = 0] = bytes;
  if (version !== VERSION || bytes.length !== SHARE_BYTES) {
    throw badInput(`${name} is a share of a kind that this memseal does not know. Upgrade it.`, "format_too_new");
  }
  const set = Buffer.from(bytes.subarray(3, 3 + SET_BYTES)).toString("hex");
  return { set, threshold, number, point: bytes.slice(3 + SET_BYTES) };
}
