import type { Problem } from "../core/problem.js";
import type { Anchor, AnchorList } from "../solana/anchors.js";
import type { NetworkName } from "../solana/networks.js";

export interface BundleSource {
  anchor?: Anchor;
  /** Hands the bundle to `accept`, which throws if it is wrong. Nothing is kept, so this may be called twice. */
  load(accept: (bytes: Uint8Array) => void): Promise<void>;
}

export interface Evidence {
  place: "folder" | NetworkName;
  sources: BundleSource[];
  nodes: number;
  /** In a folder, `unrelated` counts other JSON files as they are met. */
  ignored: AnchorList["ignored"];
  problems: Problem[];
}
