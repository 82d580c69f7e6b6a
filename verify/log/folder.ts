import { BUNDLE_FAMILY } from "../core/bundle.js";
import { hasMoreValues, isObject, parseJson } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import { asProblem, unchecked } from "../core/problem.js";
import type { BundleSource, Evidence } from "./evidence.js";

export interface InputFile {
  name: string;
  size: number;
  read(): Promise<Uint8Array>;
}

export const isBundleName = (name: string): boolean => /^[^.].*\.json$/is.test(name);

/** Whole JSON with no mark of a bundle, such as a report saved beside them. A damaged bundle does not pass for it. */
export function isOtherJson(bytes: Uint8Array): boolean {
  if (hasMoreValues(bytes, LIMITS.bundleValues)) return false;
  const json = parseJson(bytes);
  if (!isObject(json)) return json !== undefined;
  return !("forgets" in json) && !(typeof json.format === "string" && json.format.startsWith(BUNDLE_FAMILY));
}

export function fromFolder(files: InputFile[]): Evidence {
  if (files.length > LIMITS.bundles) throw unchecked("too_large", `A folder holds at most ${LIMITS.bundles} bundles.`);
  const ignored = { failed: 0, strangers: 0, unrelated: 0 };
  const sources = files.map(
    (file): BundleSource => ({
      async load(accept) {
        if (file.size > LIMITS.bundleBytes)
          throw unchecked("too_large", `${file.name} is over ${LIMITS.bundleBytes} bytes.`);
        const bytes = await file.read();
        try {
          accept(bytes);
        } catch (error) {
          if (!isOtherJson(bytes)) throw asProblem(error).at(file.name);
          ignored.unrelated++;
        }
      },
    }),
  );
  return { place: "folder", sources, nodes: 0, ignored, problems: [] };
}
