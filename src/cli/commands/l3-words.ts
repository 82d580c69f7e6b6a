// What `l3` prints for people.

import type { AnchorResult, TimestampResult } from "../../../anchor/anchoring.js";
import type { Cost } from "../../../anchor/destination.js";
import type { PlaceAddress } from "../../../anchor/places.js";
import type { AnchorAllResult, AnchorOutcome } from "../../../anchor/routine/all.js";
import type { AnchorCheck, DestinationCheck } from "../../../anchor/routine/check.js";
import type { Spent, WalletOutlook } from "../../../anchor/routine/costs.js";
import type { DestinationStatus } from "../../../anchor/routine/overview.js";
import type { AnchorStatus, BundleSummary } from "../../../anchor/status.js";
import { asFlag } from "../flags.js";
import { count, lines } from "../output.js";

const NEWEST_SHOWN = 3;

const entries = (n: number) => count(n, "entry", "entries");
export const placeOf = ({ network, destination }: Pick<AnchorStatus, "network" | "destination">) =>
  network === "folder" ? destination : network;

function contentsOf(bundle: BundleSummary): string {
  const held = [
    bundle.heartbeat && "heartbeat",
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

const nameOf = ({ kind, place }: PlaceAddress) => (kind === place ? place : `${kind} ${place}`);
const credits = (winc: string) =>
  `${(Number(winc) / 1e12).toLocaleString("en", { maximumFractionDigits: 12 })} Turbo credits`;

function spentWords({ lamports, unknownFees, winc, unknownUploads }: Spent): string {
  const unknown = [unknownFees > 0 && count(unknownFees, "fee"), unknownUploads > 0 && count(unknownUploads, "upload")];
  const rest = unknown.filter(Boolean).join(" and ");
  return `paid ${count(lamports, "lamport")} and ${credits(winc)}${rest && `, besides ${rest} whose cost is unknown`}`;
}

function walletWords({ address, lamports, anchorsLeft, daysLeft }: WalletOutlook): string {
  const days = daysLeft === null ? "" : `, or about ${count(daysLeft, "day")} at the recent rate`;
  return `Wallet ${address} holds ${count(lamports, "lamport")}: the fees of ${count(anchorsLeft, "anchor")}${days}.`;
}

function destinationLine(destination: DestinationStatus): string {
  const { size, behind, publish, anchors, anchoredAt, spent, forked } = destination;
  const facts = [
    forked ? "FORKED" : entries(size),
    !forked && behind > 0 && `${behind.toLocaleString("en")} behind`,
    publish,
    !!anchors && `${count(anchors, "anchor")}, the newest ${anchoredAt}`,
    spent && spentWords(spent),
  ];
  return `${nameOf(destination)}: ${facts.filter(Boolean).join("; ")}`;
}

/** Unless `isWhole`, it lists only the newest anchors and the unfinished ones. */
export function describeStatus(destinations: DestinationStatus[], anchors: AnchorStatus[], isWhole: boolean): string {
  const isRemembered = (anchor: AnchorStatus) =>
    destinations.some(({ kind, place }) => kind === anchor.network && place === placeOf(anchor));
  const remembered = anchors.filter(isRemembered);
  const open = remembered.filter(({ state }) => !["anchored", "lost", "abandoned"].includes(state));
  const shown = isWhole ? anchors : [...new Set([...open, ...remembered.slice(-NEWEST_SHOWN)])];
  const givenUp = anchors.filter((anchor) => !isRemembered(anchor) && anchor.bodies > 0 && anchor.state !== "prepared");
  const none =
    anchors.length > 0 ? "No destination is remembered." : "Nothing has been anchored from this copy of the store.";
  return lines(
    destinations.map(destinationLine).join("\n") || none,
    ...[...new Set(givenUp.map(placeOf))].map((place) => `${place}: given up; ciphertext went there`),
    shown.length > 0 && `\n${shown.map(anchorLines).join("\n")}`,
    shown.length < anchors.length && `\`memseal l3 status --all\` lists all ${count(anchors.length, "bundle")}.`,
    open.length > 0 && "A bundle is on its way. Run `memseal l3` with the same destination to finish it.",
  );
}

const checkLines = ({ state, wallet, error, ...destination }: DestinationCheck) =>
  lines(
    `${(error ? state.toUpperCase() : state).padEnd(11)}  ${destinationLine(destination)}`,
    error && `  ${error.messageWith(asFlag)}`,
    wallet && `  ${walletWords(wallet)}`,
  );

export const describeCheck = ({ destinations }: AnchorCheck) => lines(...destinations.map(checkLines));

export function outcomeLine({ error, size = 0, result, timestamp, ...place }: AnchorOutcome, dryRun: boolean): string {
  if (error) return `FAILED  ${nameOf(place)}: ${error.messageWith(asFlag)}`;
  const bundles = result?.planned ?? result?.anchors;
  const [newest] = bundles?.slice(-1) ?? [];
  const what = newest?.heartbeat ? "a heartbeat" : `${count(bundles?.length ?? 0, "new bundle")} of ${newest?.publish}`;
  const sent = bundles && (newest ? `, ${dryRun ? "after" : "with"} ${what}` : ", and nothing is new");
  const stamped = timestamp && `, timestamped ${timestamp.time} by ${timestamp.authority}`;
  return `ok      ${nameOf(place)}: ${dryRun ? "would have " : ""}${entries(size)}${sent ?? stamped ?? ""}.`;
}

export const describeAll = ({ destinations, dryRun }: AnchorAllResult) =>
  lines(...destinations.map((outcome) => outcomeLine(outcome, dryRun)));

const timestampLines = ({ timestamps = [], dryRun }: Pick<AnchorResult, "timestamps" | "dryRun">) =>
  timestamps.map((outcome) => outcomeLine(outcome, dryRun));

export const describeTimestamps = (result: TimestampResult) =>
  lines(
    ...timestampLines(result),
    "Timestamps go into documents, and beside bundles. Readers check them with l3-verify --tsa-cert.",
  );

function costLines({ lamports, winc, freeUploadBytes }: Cost): string {
  const upload = winc === null ? "a price that the upload service did not give" : `about ${credits(winc)}`;
  return lines(
    `Cost: ${count(lamports, "lamport")} in fees, and for uploads ${upload}.`,
    !!freeUploadBytes &&
      `An upload under ${count(freeUploadBytes, "byte")} may be free, while the wallet's allowance lasts.`,
  );
}

export function describeAnchoring(result: AnchorResult, repair: boolean): string {
  const { dryRun, size, adopted, lost, reveals, cost, wallet, notice, verifierKey } = result;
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
    ...timestampLines(result),
    cost && costLines(cost),
    wallet && walletWords(wallet),
    notice,
    !dryRun && size > 0 && `Anyone can check it with l3-verify and this key:\n  ${verifierKey}`,
  );
}
