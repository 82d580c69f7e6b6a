import { base58, base64 } from "@scure/base";
import { type Chain, type Landed, RpcFailure } from "./chain.js";
import type { FaultKind } from "./faults.js";
import type { Router } from "./serve.js";

interface Config {
  commitment?: string;
  encoding?: string;
  skipPreflight?: boolean;
  before?: string;
  until?: string;
  limit?: number;
}

const statusOf = (landed: Landed) => (landed.finalized ? "finalized" : "confirmed");

function asJson({ transaction: { message, signatures }, addresses }: Landed) {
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
        landed.slot >= chain.firstAvailableSlot &&
        !chain.omitted.has(landed.signature) &&
        (landed.finalized || commitment !== "finalized"),
    );
  const find = (signature: string, commitment?: string) => known(commitment).find((one) => one.signature === signature);

  return {
    getHealth: () => "ok",
    getGenesisHash: () => chain.genesisHash,
    getSlot: () => chain.slot,
    getBlockHeight: () => chain.slot,
    getEpochInfo: () => ({
      epoch: 0,
      slotIndex: chain.slot,
      slotsInEpoch: 432_000,
      absoluteSlot: chain.slot,
      blockHeight: chain.slot,
    }),
    getFirstAvailableBlock: () => chain.firstAvailableSlot,
    getBlockTime: (slot: number) => chain.landed.find((landed) => landed.slot === slot)?.blockTime ?? null,
    getMinimumBalanceForRentExemption: (length: number) => chain.rentExemptMinimum(length),
    getLatestBlockhash: () => inContext(chain.latestBlockhash()),
    getBalance: (address: string) => inContext(chain.balance(address)),

    requestAirdrop(address: string, lamports: number) {
      chain.airdrop(address, lamports);
      return base58.encode(new Uint8Array(64));
    },

    sendTransaction: (wire: string, { encoding, skipPreflight }: Config = {}) =>
      chain.send((encoding === "base64" ? base64 : base58).decode(wire), { skipPreflight, fault }),

    getSignatureStatuses: (signatures: string[]) =>
      inContext(
        signatures.map((signature) => {
          const landed = find(signature, "confirmed");
          if (!landed) return null;
          const { slot, err, finalized } = landed;
          return { slot, err, confirmations: finalized ? null : 1, confirmationStatus: statusOf(landed) };
        }),
      ),

    getSignaturesForAddress(address: string, { commitment, before, until, limit = 1000 }: Config = {}) {
      const slotOf = (signature?: string) => chain.landed.find((landed) => landed.signature === signature)?.slot;
      const [above, below] = [slotOf(until) ?? 0, before ? (slotOf(before) ?? 0) : Infinity];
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

    getTransaction(signature: string, { commitment, encoding }: Config = {}) {
      const landed = find(signature, commitment);
      if (!landed || chain.pruned.has(signature)) return null;
      const { slot, blockTime, err, fee, logs, computeUnits } = landed;
      return {
        slot,
        blockTime,
        version: landed.transaction.version,
        meta: { err, fee, logMessages: logs, computeUnitsConsumed: computeUnits, preBalances: [], postBalances: [] },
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
    const { code, message, data } = error instanceof RpcFailure ? error : new RpcFailure(-32602, String(error));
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
