// The trip to a network: upload the bundle, read it back, then anchor it with a memo.

import { setTimeout } from "node:timers/promises";
import { badInput, MemsealError } from "../../base/error.js";
import { parseBundle } from "../../verify/core/bundle.js";
import { LIMITS } from "../../verify/core/limits.js";
import { asProblem } from "../../verify/core/problem.js";
import { type Anchor, listAnchors } from "../../verify/solana/evidence.js";
import { HttpProblem, hostOf, rawUrl, request } from "../../verify/solana/http.js";
import { checkAgainstMemo } from "../../verify/solana/memo.js";
import type { NetworkName } from "../../verify/solana/networks.js";
import { checkGenesis } from "../../verify/solana/rpc.js";
import { isOwnBundle, memoFits, memoText } from "../bundle.js";
import type { Cost, Destination, Differences, Found } from "../destination.js";
import { couldNotCheck, storeDamaged } from "../errors.js";
import { digestOf } from "../hash.js";
import { advance, checkNotWithdrawn, type Journal, type Trip, waitingParcel } from "../journal.js";
import type { NetworkOptions } from "../options.js";
import { headOf, type SignedLog } from "../source.js";
import { servicesOf } from "./endpoints.js";
import { polls } from "./patience.js";
import { MEMO_LAMPORTS, SolanaNode } from "./solana.js";
import { isPosted, post } from "./succession-memo.js";
import { isAccepted, openUploader, priceOf, type Uploader } from "./uploader.js";
import { readFeePayer, readWallet } from "./wallet.js";

const WAIT_SECONDS: Record<NetworkName, number> = { mainnet: 180, devnet: 180, localnet: 5 };
const UPLOAD_ATTEMPTS = 4;
const SIGNINGS = 3;

async function dropMisstated(trip: Trip, journal: Journal): Promise<never> {
  await journal.withdraw(trip);
  throw storeDamaged("the journal misstated a waiting bundle, which has been dropped");
}

function noWallet(): never {
  throw badInput(
    (option) => `Anchoring to a network needs ${option("wallet")}, the file of a Solana keypair.`,
    "wallet_missing",
  );
}

export async function openNetwork(options: NetworkOptions, log: SignedLog, dryRun?: boolean): Promise<Destination> {
  const services = servicesOf(options);
  const payer = options.wallet === undefined ? undefined : readFeePayer(options.wallet);
  const uploadWallet = options.uploadWallet === undefined ? payer : readWallet(options.uploadWallet);
  if (!payer && !dryRun) noWallet();
  const place = { network: services.network.name, destination: await checkGenesis(services.rpc, services.network) };
  const node = new SolanaNode(services.rpc);
  const waitSeconds = options.waitSeconds ?? WAIT_SECONDS[place.network];
  let uploader: Uploader | undefined;

  async function compare(anchors: Trip[], { repair }: { repair: boolean }): Promise<Differences> {
    const until = anchors.at(-1)?.transaction;
    const listed = await listAnchors(log.key, services.rpc, services.network, until);
    if (until && !listed.reachedUntil) {
      const message = `${node.host} does not list this store's last anchor, ${until}, so it may hide a newer one too.`;
      throw couldNotCheck("history_incomplete", (option) => `${message} Run again, or try another ${option("rpc")}.`);
    }
    if (!until) await node.checkRemembers(log.source.beganAt());
    const lost: Trip[] = [];
    for (const trip of anchors) {
      if (repair && trip.state === "anchored" && (await hasLost(trip))) lost.push(trip);
    }
    return { found: listed.anchors.map(foundOf), lost };
  }

  async function hasLost(trip: Trip): Promise<boolean> {
    return servedOrGone(trip.location, await lookUpSent(trip)) === undefined;
  }

  async function estimate(lengths: number[]): Promise<Cost> {
    if (payer) await node.checkFunds(payer, lengths.length);
    return { lamports: lengths.length * MEMO_LAMPORTS, ...(await priceOf(services, lengths)) };
  }

  async function deliver(start: Trip, journal: Journal): Promise<Trip> {
    let trip = start.state === "submitted" ? await settle(start, journal) : start;
    for (let signings = 0; trip.state !== "anchored"; signings++) {
      if (signings === SIGNINGS) {
        throw couldNotCheck(
          "memo_failed",
          `${SIGNINGS} memo transactions in a row failed or expired. Run again later.`,
        );
      }
      trip = await settle(await signMemo(trip, journal), journal);
    }
    return trip;
  }

  /** Takes a trip as far as `submitted`. */
  async function signMemo(start: Trip, journal: Journal): Promise<Trip> {
    if (!payer) noWallet();
    // Before the upload, so that none is paid for that no memo could follow.
    await node.checkFunds(payer);
    const sent = start.state === "uploaded" ? start : await upload(start, journal);
    const { location = "" } = sent;
    const bytes = await awaitServed(sent);
    const text = memoText(sent, location);
    if (!memoFits(text, bytes, log.key)) await dropMisstated(sent, journal);
    const uploaded = await advance(journal, sent, { state: "uploaded", location });
    const { signature, memo } = await node.sign(text, payer, log);
    return advance(journal, uploaded, { state: "submitted", location, transaction: signature }, { memo });
  }

  async function upload(start: Trip, journal: Journal): Promise<Trip> {
    let trip = start;
    for (let attempt = 1; ; attempt++) {
      if (trip.location && (await isAccepted(services, trip.location))) return trip;
      uploader ??= await openUploader(services, uploadWallet ?? noWallet());
      const { bundle, dataItem: saved } = waitingParcel(journal, trip);
      if (!isOwnBundle(bundle, log.key)) await dropMisstated(trip, journal);
      // A saved item is sent as it is, unless another wallet is to pay now.
      const { id, dataItem } =
        trip.location && saved && uploader.hasSigned(saved)
          ? { id: trip.location, dataItem: saved }
          : await uploader.sign(bundle);
      trip = await advance(journal, trip, { state: "sending", location: id }, { bundle, dataItem });
      checkNotWithdrawn(journal, trip);
      const sent = await uploader.send(id, dataItem);
      if (sent.why === undefined) {
        if (sent.winc === undefined) return trip;
        const winc = String(BigInt(trip.winc ?? 0) + BigInt(sent.winc));
        return advance(journal, trip, { state: "sending", location: id, winc }, { bundle, dataItem });
      }
      const pause = sent.retryAfter ?? 0;
      if (attempt === UPLOAD_ATTEMPTS || pause > LIMITS.retryWaitSeconds) {
        throw couldNotCheck("upload_unreachable", `${sent.why}. The bundle is saved: run again later to resume.`);
      }
      await setTimeout(pause * 1000);
    }
  }

  /** A memo is for ever, so none names a bundle that no gateway has served. */
  async function awaitServed(trip: Trip): Promise<Uint8Array> {
    let why = "";
    for await (const _ of polls(waitSeconds)) {
      const lookup = await lookUpSent(trip);
      if (lookup.served !== undefined) return lookup.served;
      why = lookup.why;
    }
    throw couldNotCheck(
      "bundle_pending",
      (option) =>
        `Bundle ${trip.location} was uploaded, but is not served yet. ${why} Run again later, with ${option("repair", true)} if it never appears.`,
    );
  }

  /** Sends the journalled transaction until it is final, or until it is certain that it never will be. */
  async function settle(trip: Trip, journal: Journal): Promise<Trip> {
    const { location, transaction } = trip;
    const { memo } = journal.parcelOf(trip);
    if (!memo || !transaction) throw new MemsealError("store_damaged", "The journal has lost a signed transaction.");
    const feesSoFar = async () => {
      const fee = await node.feeOf(transaction);
      return fee === null || trip.lamports === null ? null : (trip.lamports ?? 0) + fee;
    };
    let objection: string | undefined;
    for await (const _ of polls(waitSeconds)) {
      let fate = await node.fateOf(transaction, memo, log.key.anchorAddress);
      if (fate.is === "unseen") {
        objection = await node.send(memo);
        fate = await node.fateOf(transaction, memo, log.key.anchorAddress);
      }
      if (fate.is === "dead") {
        const lamports = fate.wasCharged ? await feesSoFar() : trip.lamports;
        return advance(journal, trip, { state: "uploaded", location, lamports });
      }
      if (fate.is === "final") {
        const [blockTime, lamports] = [await node.blockTime(fate.slot), await feesSoFar()];
        return advance(journal, trip, { state: "anchored", location, transaction, blockTime, lamports });
      }
    }
    const reason = objection ? ` ${node.host} said ${objection}.` : "";
    throw couldNotCheck("memo_pending", `Transaction ${transaction} is not final yet.${reason} Run again to resume.`);
  }

  function lookUpSent({ location = "", digest }: Trip): Promise<Lookup<Uint8Array>> {
    return lookUp(services.gateways, location, (bytes) => (digestOf(bytes) === digest ? bytes : undefined));
  }

  function foundOf({ signature, blockTime, memo }: Anchor): Found {
    const accept = (bytes: Uint8Array) => ({ bundle: checkAgainstMemo(parseBundle(bytes, log.key), memo), bytes });
    const { root: bundleRoot, leaves, day: createdAt } = memo;
    return {
      location: memo.arweaveId,
      transaction: signature,
      blockTime: blockTime ?? undefined,
      claims: { ...headOf(memo.log), bundleRoot, leaves, createdAt },
      is: (trip) => trip.transaction === signature,
      fetch: async () => servedOrGone(memo.arweaveId, await lookUp(services.gateways, memo.arweaveId, accept)),
    };
  }

  async function announce(statements: string[]): Promise<void> {
    for (const statement of statements) {
      if (!(await isPosted(services.rpc, statement))) await post(node, statement, payer ?? noWallet(), waitSeconds);
    }
  }

  const funds = async () => payer && node.fundsOf(payer).catch(() => undefined);

  return { place, keepsLostAnchors: true, compare, hasLost, estimate, funds, deliver, announce };
}

const GONE = [404, 410, 451];

/** `isGone` only if every gateway answered, and none has the bundle or expects to. An outage is not a loss. */
type Lookup<T> = { served: T } | { served?: undefined; isGone: boolean; why: string };

/** Asks each gateway until `accept` takes what it sent. */
async function lookUp<T>(
  gateways: string[],
  id: string,
  accept: (bytes: Uint8Array) => T | undefined,
): Promise<Lookup<T>> {
  const reasons: string[] = [];
  let isGone = true;
  for (const gateway of gateways) {
    try {
      const served = accept(await request(rawUrl(gateway, id), LIMITS.bundleBytes, "bundle_unavailable"));
      if (served !== undefined) return { served };
      reasons.push(`${hostOf(gateway)} sent something else.`);
    } catch (error) {
      reasons.push(asProblem(error).message);
      if (error instanceof HttpProblem && !GONE.includes(error.status ?? 0)) isGone = false;
    }
  }
  return { isGone, why: reasons.join(" ") };
}

/** What was served, or undefined if it is gone. Fails if that cannot be told. */
function servedOrGone<T>(id: string | undefined, lookup: Lookup<T>): T | undefined {
  if (!("isGone" in lookup) || lookup.isGone) return lookup.served;
  throw couldNotCheck("bundle_unavailable", `Bundle ${id} could not be fetched. ${lookup.why}`);
}
