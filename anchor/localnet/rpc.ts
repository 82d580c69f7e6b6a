import { base58, base64 } from "@scure/base";
import { type Chain, type LandedTransaction, RpcFailure } from "./chain.js";
import type { FaultKind } from "./faults.js";
import type { Router } from "./serve.js";

interface Config {
  commitment?: string;
  encoding?: string;
  skipPreflight?: boolean;
  before?: string;
  until?: string;
  limit?: number;
  maxSupportedTransactionVersion?: number;
  minContextSlot?: number;
  searchTransactionHistory?: boolean;
}

const MOST_SIGNATURES = 1000;
/** How far back a status is found without `searchTransactionHistory`. */
const STATUS_CACHE_SLOTS = 300;

const invalidParams = (message: string) => new RpcFailure(-32602, message);

function requireConfirmed(commitment?: string): void {
  if (commitment === "processed") throw invalidParams("Method does not support commitment below `confirmed`");
}

const statusOf = (landed: LandedTransaction) => (landed.finalized ? "finalized" : "confirmed");

function asJson({ transaction: { message, signatures }, addresses }: LandedTransaction) {
  const instructions = message.compiledInstructions.map(({ programIdIndex, accountKeyIndexes, data }) => ({
    programIdIndex,
    accounts: accountKeyIndexes,
    data: base58.encode(data),
  }));
  return {
    signatures: signatures.map((signature) => base58.encode(signature)),
    message: { header: message.header, accountKeys: addresses, recentBlockhash: message.recentBlockhash, instructions },
  };
}

function methodsOf(chain: Chain, fault?: FaultKind) {
  const inContext = (value: unknown) => ({ context: { slot: chain.slot }, value });
  const known = (commitment = "finalized") =>
    chain.landed.filter(
      (landed) =>
        fault !== "nodeBehind" &&
        fault !== "archiveDown" &&
        landed.slot >= chain.firstAvailableSlot &&
        !chain.omitted.has(landed.signature) &&
        (landed.finalized || commitment !== "finalized"),
    );
  const find = (signature: string, commitment?: string) => known(commitment).find((one) => one.signature === signature);

  return {
    getGenesisHash: () => chain.genesisHash,
    getSlot: () => chain.slot,
    getBlockHeight: () => chain.blockHeight,
    getEpochInfo: () => ({
      epoch: 0,
      slotIndex: chain.slot,
      slotsInEpoch: 432_000,
      absoluteSlot: chain.slot,
      blockHeight: chain.blockHeight,
    }),
    getFirstAvailableBlock: () => chain.firstAvailableSlot,
    getBlockTime: (slot: number) => chain.landed.find((landed) => landed.slot === slot)?.blockTime ?? null,
    getMinimumBalanceForRentExemption: (length: number) => chain.rentExemptMinimum(length),
    getLatestBlockhash: () => inContext(chain.latestBlockhash()),
    getBalance: (address: string) => inContext(chain.balance(address)),

    sendTransaction: (wire: string, { encoding, skipPreflight }: Config = {}) =>
      chain.send((encoding === "base64" ? base64 : base58).decode(wire), { skipPreflight, fault }),

    getSignatureStatuses: (signatures: string[], { searchTransactionHistory }: Config = {}) =>
      inContext(
        signatures.map((signature) => {
          const landed = find(signature, "confirmed");
          if (!landed || (!searchTransactionHistory && landed.slot < chain.slot - STATUS_CACHE_SLOTS)) return null;
          const { slot, err, finalized } = landed;
          return { slot, err, confirmations: finalized ? null : 1, confirmationStatus: statusOf(landed) };
        }),
      ),

    getSignaturesForAddress(address: string, config: Config = {}) {
      const { commitment, before, until, limit = MOST_SIGNATURES, minContextSlot } = config;
      requireConfirmed(commitment);
      if (limit < 1 || limit > MOST_SIGNATURES) throw invalidParams(`Invalid limit; max ${MOST_SIGNATURES}`);
      if (fault === "archiveDown") throw new RpcFailure(-32019, "Failed to query long-term storage; please try again");
      if (minContextSlot && (fault === "nodeBehind" || minContextSlot > chain.slot)) {
        throw new RpcFailure(-32016, "Minimum context slot has not been reached");
      }
      function slotOf(signature: string): number {
        const landed = find(signature, commitment);
        if (!landed) throw new RpcFailure(-32020, `Transaction ${signature} not found`);
        return landed.slot;
      }
      const [above, below] = [until ? slotOf(until) : 0, before ? slotOf(before) : Infinity];
      return known(commitment)
        .filter(({ addresses, slot }) => addresses.includes(address) && slot > above && slot < below)
        .reverse()
        .slice(0, Math.min(limit, chain.pageSize))
        .map((landed) => ({
          signature: landed.signature,
          slot: landed.slot,
          blockTime: landed.blockTime,
          err: landed.err,
          memo: landed.memos.map((memo) => `[${Buffer.byteLength(memo)}] ${memo}`).join("; ") || null,
          confirmationStatus: statusOf(landed),
        }));
    },

    getTransaction(signature: string, { commitment, encoding, maxSupportedTransactionVersion }: Config = {}) {
      requireConfirmed(commitment);
      const landed = find(signature, commitment);
      if (!landed || chain.pruned.has(signature)) return null;
      const { version } = landed.transaction;
      if (version !== "legacy" && version > (maxSupportedTransactionVersion ?? -1)) {
        throw new RpcFailure(-32015, `Transaction version (${version}) is not supported by the requesting client`);
      }
      const { slot, blockTime, err, fee, logs } = landed;
      return {
        slot,
        blockTime,
        version: maxSupportedTransactionVersion === undefined ? undefined : version,
        meta: { err, fee, logMessages: logs, preBalances: [], postBalances: [] },
        transaction: encoding === "base64" ? [base64.encode(landed.wire), "base64"] : asJson(landed),
      };
    },
  };
}

function run(chain: Chain, method: string, params: unknown[], fault?: FaultKind): object {
  const handler = new Map<string, (...params: never[]) => unknown>(Object.entries(methodsOf(chain, fault))).get(method);
  if (!handler) return { error: { code: -32601, message: "Method not found" } };
  try {
    return { result: handler(...(params as never[])) };
  } catch (error) {
    const { code, message, data } = error instanceof RpcFailure ? error : invalidParams(String(error));
    return { error: { code, message, data } };
  }
}

/** The part of Solana's JSON-RPC that writing and checking anchors needs. */
export const rpcRouter =
  (chain: Chain): Router =>
  (httpMethod, _path, body) => {
    if (httpMethod !== "POST") return undefined;
    const { id, method, params = [] } = JSON.parse(body.toString());
    return {
      call: method,
      act: (fault) => ({ status: 200, body: { jsonrpc: "2.0", id, ...run(chain, method, params, fault) } }),
    };
  };
