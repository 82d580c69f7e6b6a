// What anchoring has cost, and how long a wallet will last.
import type { Destination } from "../destination.js";
import type { JournalledLog } from "../fork-guard.js";
import type { Trip } from "../journal.js";
import { isAnchor } from "../places.js";

const RATE_DAYS = 30;
const WARN_DAYS = 30;
const DAY_MS = 86_400_000;

export interface Spent {
  /** The fees that the node stated, and how many anchors have none stated. */
  lamports: number;
  unknownFees: number;
  /** The prices on the upload service's receipts (10^12 winc to a credit), and how many uploads have none. */
  winc: string;
  unknownUploads: number;
}

export function spentOn(trips: Trip[]): Spent {
  const sent = trips.filter(({ location }) => location !== undefined);
  const lacksFee = (trip: Trip) => trip.lamports === null || (isAnchor(trip) && trip.lamports === undefined);
  return {
    lamports: sent.reduce((sum, { lamports }) => sum + (lamports ?? 0), 0),
    unknownFees: sent.filter(lacksFee).length,
    winc: String(sent.reduce((sum, { winc }) => sum + BigInt(winc ?? 0), 0n)),
    unknownUploads: sent.filter(({ winc }) => winc === undefined).length,
  };
}

export interface WalletOutlook {
  address: string;
  lamports: number;
  /** How many more fees it can pay. */
  anchorsLeft: number;
  /** At the rate of the last 30 days. Null if nothing was anchored in them. */
  daysLeft: number | null;
}

/** Undefined if there is no wallet, or the node does not give its balance. */
export async function walletOutlook(destination: Destination, log: JournalledLog): Promise<WalletOutlook | undefined> {
  const funds = await destination.funds?.();
  if (!funds) return undefined;
  const today = Date.parse(log.source.today());
  const ageOf = ({ createdAt }: Trip) => Math.max(0, today - Date.parse(createdAt)) / DAY_MS;
  const anchors = log.journal.trips(destination.place.destination).filter(isAnchor);
  const recent = anchors.filter((anchor) => ageOf(anchor) < RATE_DAYS);
  const days = anchors[0] ? Math.min(RATE_DAYS, ageOf(anchors[0]) + 1) : RATE_DAYS;
  const recentFees = recent.reduce((sum, { lamports }) => sum + (lamports ?? funds.usualFee), 0);
  return {
    address: funds.address,
    lamports: funds.lamports,
    anchorsLeft: Math.floor(funds.spendable / funds.usualFee),
    daysLeft: recentFees > 0 ? Math.floor((funds.spendable * days) / recentFees) : null,
  };
}

export function walletWarnings(wallet: WalletOutlook | undefined): string[] {
  if (!wallet) return [];
  const { address, anchorsLeft, daysLeft } = wallet;
  if (anchorsLeft === 0) return [`Wallet ${address} cannot pay for another anchor. Fund it.`];
  if (daysLeft === null || daysLeft >= WARN_DAYS) return [];
  const when = daysLeft < 2 ? "within two days" : `in about ${daysLeft} days`;
  return [`At the recent rate, wallet ${address} runs dry ${when}. Fund it.`];
}
