// The bundles of a folder. Their order comes from their contents, never from their names.
import { BUNDLE_FAMILY } from "../core/bundle.js";
import { hasMoreValues, isObject, parseJson } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import { asProblem, unchecked } from "../core/problem.js";
import type { BundleSource, Evidence, InputFile } from "./evidence.js";
import type { ReadTile } from "./tiles.js";

export type { InputFile };

/** What `--from` names. `inner` looks for a folder of bundles inside it, to advise of. */
export type Folder =
  | {
      folder: InputFile[];
      successions?: InputFile[] | undefined;
      timestamps?: InputFile[];
      inner?(): string | undefined;
    }
  | { tiles: ReadTile };

export function readWithin(maxBytes: number, file: InputFile): Promise<Uint8Array> {
  if (file.size > maxBytes) throw unchecked("too_large", `${file.name} is over ${maxBytes} bytes.`);
  return file.read();
}

const OUT_OF_HAND =
  "A folder proves as much as it is out of the owner's hands, and its newest bundles can be removed unseen: use --state, or keep a checkpoint for --since.";
const NOT_PROVEN = `When any of this was signed, or that it is the only history. ${OUT_OF_HAND}`;
/** In its place, once a timestamp has dated the folder. */
export const NOT_PROVEN_IF_DATED = `That this is the only history. ${OUT_OF_HAND}`;

export const isBundleName = (name: string): boolean => /^[^.].*\.json$/is.test(name);

/** As `memseal l3 --to` names them. */
export const isOwnBundleName = (name: string): boolean => /^\d{10}-[0-9a-f]{16}\.json$/.test(name);

/** Whole JSON with no mark of a bundle, such as a report saved beside them. A damaged bundle does not pass for it. */
export function isOtherJson(bytes: Uint8Array): boolean {
  if (hasMoreValues(bytes, LIMITS.bundleValues)) return false;
  const json = parseJson(bytes);
  if (!isObject(json)) return json !== undefined;
  const namesOurFormat = typeof json.format === "string" && json.format.startsWith(BUNDLE_FAMILY);
  return !namesOurFormat && !("forgets" in json);
}

export function fromFolder(files: InputFile[]): Evidence {
  if (files.length > LIMITS.bundles) throw unchecked("too_large", `A folder holds at most ${LIMITS.bundles} bundles.`);
  const ignored = { failed: 0, strangers: 0, unrelated: 0 };
  const sourceOf = (file: InputFile): BundleSource => ({
    ...(file.stamp && { id: `${file.stamp} ${file.name}` }),
    async load(accept) {
      const bytes = await readWithin(LIMITS.bundleBytes, file);
      try {
        accept(bytes);
      } catch (error) {
        if (!isOtherJson(bytes)) throw asProblem(error).at(file.name);
        ignored.unrelated++;
      }
    },
  });
  return { place: "folder", sources: files.map(sourceOf), nodes: 0, ignored, problems: [], notProven: [NOT_PROVEN] };
}
