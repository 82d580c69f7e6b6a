// What `l3` prints for people.

import type { AnchorResult } from "../../../anchor/anchoring.js";
import type { Cost } from "../../../anchor/destination.js";
import type { AnchorStatus, BundleSummary } from "../../../anchor/status.js";
import { count, lines } from "../output.js";

const entries = (n: number) => count(n, "entry", "entries");
const placeOf = ({ network, destination }: Pick<AnchorStatus, "network" | "destination">) =>
  network === "folder" ? destination : network;

function contentsOf(bundle: BundleSummary): string {
  const held = [
    bundle.entries > 0 && `entries ${bundle.first} to ${bundle.first + bundle.entries - 1}`,
    bundle.bodies > 0 && count(bundle.bodies, "body", "bodies"),
    bundle.witnesses.length > 0 && `cosigned by ${bundle.witnesses.join(" and ")}`,
  ].filter(Boolean);
  return `size ${bundle.size}: ${held.join(", ") || "checkpoint only"}, ${count(bundle.bytes, "byte")}`;
}

export function anchorLines(anchor: AnchorStatus): string {
  const { state, createdAt, blockTime, location, transaction, links } = anchor;
  return lines(
    `${state}  ${blockTime ?? createdAt}  ${placeOf(anchor)}  ${contentsOf(anchor)}`,
    location && `  bundle ${links?.bundle ?? location}`,
    transaction && `  memo   ${links?.transaction ?? transaction}`,
  );
}

export function describeStatus(anchors: AnchorStatus[]): string {
  const isOpen = anchors.some(({ state }) => !["anchored", "lost", "abandoned"].includes(state));
  return lines(
    anchors.map(anchorLines).join("\n") || "Nothing has been anchored from this copy of the store.",
    isOpen && "A bundle is on its way. Run `memseal l3` with the same destination to finish it.",
  );
}

function costLines({ lamports, winc, freeUploadBytes }: Cost): string {
  const upload =
    winc === null ? "a price that the upload service did not give" : `about ${Number(winc) / 1e12} Turbo credits`;
  return lines(
    `Cost: ${count(lamports, "lamport")} in fees, and for uploads ${upload}.`,
    !!freeUploadBytes &&
      `An upload under ${count(freeUploadBytes, "byte")} may be free, while the wallet's allowance lasts.`,
  );
}

export function describeAnchoring(result: AnchorResult, repair: boolean): string {
  const { dryRun, size, adopted, lost, reveals, cost, notice, verifierKey } = result;
  const bundles = result.planned ?? result.anchors;
  const bytes = bundles.reduce((sum, bundle) => sum + bundle.bytes, 0);
  const amount = `${count(bundles.length, "bundle")} (${count(bytes, "byte")})`;
  const idle = repair ? "Nothing to repair" : "Nothing new to publish";
  return lines(
    adopted > 0 && `Found ${count(adopted, "anchor")} that this copy of the store had no note of.`,
    lost > 0 && `${count(lost, "earlier bundle is", "earlier bundles are")} gone from there.`,
    bundles.length === 0
      ? `${idle}: ${placeOf(result)} anchors ${entries(size)}.`
      : `${dryRun ? "Would anchor" : "Anchored"} ${entries(size)} at ${placeOf(result)}, in ${amount}.`,
    ...(result.planned ?? []).map((bundle) => `  ${contentsOf(bundle)}`),
    reveals.length > 0 && [dryRun ? "This would become public:" : "Published:", ...reveals].join("\n  - "),
    cost && costLines(cost),
    notice,
    !dryRun && size > 0 && `Anyone can check it with l3-verify and this key:\n  ${verifierKey}`,
  );
}
