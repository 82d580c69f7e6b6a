// An RFC 3161 time-stamping authority: how it is named, and what the journal keeps of its URL.
import { badInput, MemsealError } from "../../base/error.js";
import { withoutEndSlashes } from "../../base/paths.js";
import type { PlaceNote } from "../journal.js";
import type { PlaceAddress } from "../places.js";
import { isUrlFile, keptWitnessUrl, readUrl } from "../settings.js";

export interface Authority {
  /** It holds no secret, so messages may quote it. */
  place: string;
  url: URL;
  /** What the journal may keep. Null if the URL may hold a secret. */
  kept: string | null;
}

export const authorityAddress = ({ place }: Authority): PlaceAddress => ({ kind: "tsa", place });

/** Nearly every authority has a path, such as /tsr, /rfc3161 or /api/v1/timestamp. Anything else may be a key. */
const isPlainWord = (part: string) => /^(?:[A-Za-z][a-z]{0,15}\d{0,4}|[A-Z]{1,8}|)$/.test(part);
const isPlain = ({ href, origin, pathname }: URL) =>
  href === origin + pathname && pathname.length <= 64 && pathname.split(/[/.]/).every(isPlainWord);

/** Reads a URL, or `file:PATH`. */
export function parseAuthority(given: string): Authority {
  const text = readUrl(given.trim());
  if (!/^https?:\/\/\S+$/i.test(text) || !URL.canParse(text)) {
    throw badInput((option) => `${option("tsa")} takes an authority's http:// or https:// URL, or file:PATH.`);
  }
  const url = new URL(text);
  if (isUrlFile(given.trim())) return { place: url.origin, url, kept: keptWitnessUrl(given.trim()) };
  return isPlain(url)
    ? { place: withoutEndSlashes(url.href), url, kept: url.href }
    : { place: url.origin, url, kept: null };
}

/** Of two with one name, the journal could remember only one. */
export function parseAuthorities(given: string | string[] = []): Authority[] {
  const authorities = [...new Set([given].flat())].map(parseAuthority);
  const twice = authorities.find(({ place }, at) => authorities.findIndex((other) => other.place === place) < at);
  if (twice) throw badInput(`The authority at ${twice.place} is named twice.`);
  return authorities;
}

export const urlNotKept = (place: string) =>
  `The URL of the authority at ${place} is not kept, since it may hold a secret. Put it in a file, and give it once as --tsa file:PATH.`;

/** It goes by the name that it had, even if its file now holds another host. */
export function rememberedAuthority({ place, url }: PlaceNote): Authority {
  if (!url) throw new MemsealError("settings_missing", urlNotKept(place));
  return { ...parseAuthority(url), place };
}
