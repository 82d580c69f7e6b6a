import { fold } from "../search/terms.js";

const COMMON_ENDING =
  /\.(?:(?:co|com|org|net|ac|gov)\.[a-z]{2}|com|org|net|edu|gov|int|info|biz|io|co|ai|app|dev|xyz|me|us|uk|eu|de|fr|ru|cn|jp)$/;

/** Another case or width of a source's name is that source, as far as its keys go. */
export const foldName = (source: string) => fold(source).trim();

/** One name for the spellings of a source. It only ever merges witnesses: nothing is erased or slashed by it. */
export function foldSource(source: string): string {
  const folded = foldName(source);
  const host = folded.replace(/^[a-z][a-z\d+.-]*:\/\/(?:[^/@]*@)?/, "").split(/[/?#]/)[0] ?? "";
  return (
    host
      .replace(/:\d+$/, "")
      .replace(/\.$/, "")
      .replace(/^www\d?\./, "")
      .replace(COMMON_ENDING, "") || folded
  );
}
