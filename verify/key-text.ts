// The verifier key as people hand it over.
import { LIMITS } from "./core/limits.js";
import { badUsage, unusable } from "./core/problem.js";
import { plainText } from "./documents/text.js";
import type { Disk } from "./inputs.js";

/** What mail and chat put around a key or break it with. No key holds any of these. */
const WRAPPING = /[\s\p{Cf}\p{Quotation_Mark}<>|`*=.,;()]/gu;

/** No key is picked out of other text, which might be the very file that is to be checked. */
export const unwrapped = (text: string): string => text.replace(WRAPPING, "");

export const isWholeKey = (text: string): boolean => /^memseal\/\w{32,44}\+[0-9a-f]{8}\+.{44}$/.test(unwrapped(text));

/** The key's line or, in Node, the path of a file that holds it. */
export async function keyLine(key: unknown, disk?: Disk): Promise<string> {
  if (typeof key !== "string") throw badUsage("The verifier key is the line that `memseal identity` prints.");
  const isMeantAsKey = isWholeKey(key) || /\+[0-9a-f]{8}\+|^\s*memseal\/\w{32}/.test(key);
  if (isMeantAsKey || !disk) return unwrapped(key);
  const file = disk.file(key);
  if (file.size > LIMITS.noteBytes) throw unusable("key_malformed", `${key} is too large to be a verifier key.`);
  const bytes = await file.read();
  // PowerShell's `>` writes this.
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  return unwrapped(isUtf16 ? new TextDecoder("utf-16le").decode(bytes) : plainText(bytes));
}
