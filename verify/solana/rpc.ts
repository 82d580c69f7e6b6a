// What is asked of a Solana node. Signatures are checked here; success, time and completeness are the node's word.
import { base58, base64 } from "@scure/base";
import { YEAR_10000 } from "../core/dates.js";
import { decode, isCount, isObject, parseJson } from "../core/encoding.js";
import { LIMITS } from "../core/limits.js";
import { unchecked } from "../core/problem.js";
import { hostOf, pause, request } from "./http.js";
import { NETWORKS, type Network } from "./networks.js";
import { parseTransaction, type WireTransaction } from "./transaction.js";

/** A transaction, and a node's word on it. */
export interface ToldTransaction {
  transaction: WireTransaction;
  succeeded: boolean;
  slot: number;
  /** In Unix seconds, if the node knows it. */
  blockTime: number | null;
}

const PRUNED_CODES = [-32001, -32004, -32007, -32009, -32011, -32019, -32020];
/** The node lags, or could not reach its archive. Many nodes share a public URL, so the next try may meet another. */
const PASSING_CODES: unknown[] = [-32005, -32016, -32019, -32020];

export const badReply = (rpc: string, what: string) => unchecked("rpc_bad_reply", `${hostOf(rpc)} sent ${what}.`);
export const isSignature = (value: unknown): value is string => decode(base58, value, 64) !== undefined;

export type Placed = Pick<ToldTransaction, "slot" | "blockTime">;

/** Whether two nodes put a transaction at one time. One that does not know the time contradicts nothing. */
export function isSameTime(one: Placed, other: Placed): boolean {
  const isTimeUnknown = one.blockTime === null || other.blockTime === null;
  return one.slot === other.slot && (isTimeUnknown || one.blockTime === other.blockTime);
}

/** One node's word on a transaction, with a time if any node gives one. Else a node could hide the others' times. */
export const withAnyTime = <Told extends Placed>(told: Told, others: (Placed | undefined)[]): Told => ({
  ...told,
  blockTime: others.reduce((time, other) => time ?? other?.blockTime ?? null, told.blockTime),
});

/** For the same two causes, a node gives null for a transaction that exists. */
const mayPass = (method: string, { error, result }: Record<string, unknown>) =>
  isObject(error) ? PASSING_CODES.includes(error.code) : method === "getTransaction" && result === null;

/** A node's reply to one request, asked for again while it tells of a passing fault. */
export async function exchange(rpc: string, body: { method: string }): Promise<unknown> {
  for (let attempt = 1; ; attempt++) {
    const reply = parseJson(await request(rpc, LIMITS.rpcReplyBytes, "rpc_unreachable", body));
    if (attempt === LIMITS.attempts || !isObject(reply) || !mayPass(body.method, reply)) return reply;
    await pause(0.2 * 3 ** (attempt - 1));
  }
}

async function call(rpc: string, method: string, params: unknown[]): Promise<unknown> {
  const body = { jsonrpc: "2.0", id: 1, method, params };
  const reply = await exchange(rpc, body);
  if (isObject(reply) && isObject(reply.error) && typeof reply.error.code === "number") {
    const code = PRUNED_CODES.includes(reply.error.code) ? "history_pruned" : "rpc_refused";
    throw unchecked(code, `${hostOf(rpc)} answered ${method} with error ${reply.error.code}. Try another node.`);
  }
  if (!isObject(reply) || !("result" in reply)) throw badReply(rpc, "something that is not a JSON-RPC reply");
  return reply.result;
}

/** A node's genesis hash, if it is on the network that was named. A localnet may be any but the public ones. */
export async function checkGenesis(rpc: string, network: Network): Promise<string> {
  const hash = await call(rpc, "getGenesisHash", []);
  if (typeof hash !== "string") throw badReply(rpc, "no genesis hash");
  const actual = Object.values(NETWORKS).find((known) => known.genesisHash === hash) ?? NETWORKS.localnet;
  if (actual.name !== network.name) throw unchecked("wrong_network", `${hostOf(rpc)} is not a ${network.name} node.`);
  return hash;
}

/** An address's transactions, newest first. A short page does not end the history; only an empty one does. */
export async function* historyOf(rpc: string, address: string) {
  const seen = new Set<string>();
  for (let before: string | undefined; ; ) {
    const options = { commitment: "finalized", limit: 1000, before };
    const page = await call(rpc, "getSignaturesForAddress", [address, options]);
    if (!Array.isArray(page) || !page.every(isObject)) throw badReply(rpc, "an ill-formed history");
    if (page.length === 0) return;
    for (const { signature, memo } of page) {
      if (!isSignature(signature) || seen.has(signature)) throw badReply(rpc, "an ill-formed or repeating history");
      seen.add(signature);
      if (seen.size > LIMITS.transactions) {
        throw unchecked("too_large", `The address has more than ${LIMITS.transactions} transactions.`);
      }
      before = signature;
      yield { signature, memoHint: typeof memo === "string" ? memo : undefined };
    }
  }
}

export async function fetchTransaction(rpc: string, signature: string): Promise<ToldTransaction> {
  const options = { commitment: "finalized", encoding: "base64", maxSupportedTransactionVersion: 1 };
  const result = await call(rpc, "getTransaction", [signature, options]);
  if (result === null || (isObject(result) && result.meta === null)) {
    throw unchecked("history_pruned", `${hostOf(rpc)} has no record of transaction ${signature}. Try another node.`);
  }
  if (!isObject(result)) throw badReply(rpc, "an ill-formed transaction");
  const { transaction: encoded, meta, slot, blockTime } = result;
  const wire = Array.isArray(encoded) ? decode(base64, encoded[0]) : undefined;
  if (!wire || !isObject(meta) || !("err" in meta) || !isCount(slot)) throw badReply(rpc, "an ill-formed transaction");
  const transaction = parseTransaction(wire);
  const [payer] = transaction.signers;
  if (!payer || base58.encode(payer.signature) !== signature) {
    throw badReply(rpc, "another transaction than was asked for");
  }
  const isTime = isCount(blockTime) && blockTime < YEAR_10000;
  return { transaction, succeeded: meta.err === null, slot, blockTime: isTime ? blockTime : null };
}
