// Memo transactions, through web3.js.
import { base58 } from "@scure/base";
import * as web3 from "@solana/web3.js";
import { MemsealError } from "../../base/error.js";
import { isCount, isObject } from "../../verify/core/encoding.js";
import { Problem } from "../../verify/core/problem.js";
import { hostOf } from "../../verify/solana/http.js";
import { exchange } from "../../verify/solana/rpc.js";
import { MEMO_PROGRAM } from "../../verify/solana/transaction.js";
import type { Funds } from "../destination.js";
import { couldNotCheck } from "../errors.js";
import type { SignedMemo } from "../journal.js";
import type { SignedLog } from "../source.js";
import type { SolanaWallet } from "./wallet.js";

/** Two signatures: the payer's and the anchor key's. */
export const MEMO_LAMPORTS = 10_000;
/** The Memo program that devnet runs needs about 108,000 for a memo of this length. */
const COMPUTE_UNITS = 150_000;
/** A succession is up to four times as long. */
const STATEMENT_COMPUTE_UNITS = 4 * COMPUTE_UNITS;
/** The first that can hold a transaction. */
const FIRST_SLOT = 1;

/** `dead` is final: the transaction failed, or can no longer land. Only then is it safe to sign another. */
type Fate = { is: "unseen" | "landing" } | { is: "dead"; wasCharged: boolean } | { is: "final"; slot: number };

const fateOfFinalized = ({ err, slot }: { err: unknown; slot: number }): Fate =>
  err ? { is: "dead", wasCharged: true } : { is: "final", slot };

const memoInstruction = (text: string, keys: web3.AccountMeta[]) => ({
  programId: new web3.PublicKey(MEMO_PROGRAM),
  keys,
  data: Buffer.from(text),
});

export class SolanaNode {
  readonly host: string;
  readonly #connection: web3.Connection;

  constructor(private readonly rpc: string) {
    this.host = hostOf(rpc);
    this.#connection = new web3.Connection(rpc, {
      commitment: "confirmed",
      // web3.js has no timeout and ignores Retry-After. Every call made here is safe to repeat.
      disableRetryOnRateLimit: true,
      fetch: async (_url, init) => Response.json(await exchange(rpc, JSON.parse(String(init?.body)))),
    });
  }

  /** A node with no archive lists what it has of a history, with no error, and so may hide every anchor. */
  async checkRemembers(since: number): Promise<void> {
    const oldest = await this.#ask("its oldest block", (node) => node.getFirstAvailableBlock());
    if (oldest <= FIRST_SLOT) return;
    const seconds = await this.blockTime(oldest);
    if (seconds !== undefined && seconds * 1000 <= since) return;
    throw couldNotCheck(
      "history_pruned",
      (option) =>
        `${this.host} does not show blocks as old as this log, so it may hide an anchor. Give an ${option("rpc")} that keeps the whole history.`,
    );
  }

  async fundsOf({ publicKey }: SolanaWallet): Promise<Funds & { rent: number }> {
    const payer = new web3.PublicKey(publicKey);
    const lamports = await this.#ask("the wallet's balance", (node) => node.getBalance(payer));
    // An account may not be left below the rent-exempt minimum.
    const rent = await this.#ask("the rent", (node) => node.getMinimumBalanceForRentExemption(0));
    const spendable = Math.max(0, lamports - rent);
    return { address: payer.toBase58(), lamports, rent, spendable, usualFee: MEMO_LAMPORTS };
  }

  async checkFunds(wallet: SolanaWallet, memos = 1): Promise<void> {
    const { address, lamports, rent } = await this.fundsOf(wallet);
    const needed = memos * MEMO_LAMPORTS + rent;
    if (lamports >= needed) return;
    const message = `Wallet ${address} holds ${lamports} lamports, and needs ${needed}. Fund it, and run again.`;
    throw new MemsealError("wallet_unfunded", message);
  }

  sign(text: string, wallet: SolanaWallet, { key, source }: SignedLog) {
    const anchorKey = new web3.PublicKey(key.anchorKey);
    const instructions = [
      web3.ComputeBudgetProgram.setComputeUnitLimit({ units: COMPUTE_UNITS }),
      memoInstruction(text, [{ pubkey: anchorKey, isSigner: true, isWritable: false }]),
    ];
    return this.#signed(instructions, wallet, (transaction) =>
      transaction.addSignature(anchorKey, Buffer.from(source.signWithAnchorKey(transaction.serializeMessage()))),
    );
  }

  /** A memo in the history of an address that does not sign it. */
  signStatement(text: string, address: string, wallet: SolanaWallet) {
    const budget = web3.ComputeBudgetProgram.setComputeUnitLimit({ units: STATEMENT_COMPUTE_UNITS });
    // The Memo program wants a signature from each account that it is given, and this one ignores its accounts.
    budget.keys.push({ pubkey: new web3.PublicKey(address), isSigner: false, isWritable: false });
    return this.#signed([budget, memoInstruction(text, [])], wallet);
  }

  async #signed(
    instructions: web3.TransactionInstruction[],
    wallet: SolanaWallet,
    cosign?: (transaction: web3.Transaction) => void,
  ) {
    const { context, value } = await this.#ask("a blockhash", (node) => node.getLatestBlockhashAndContext());
    const payer = web3.Keypair.fromSecretKey(wallet.secretKey);
    const transaction = new web3.Transaction({ feePayer: payer.publicKey, ...value }).add(...instructions);
    transaction.partialSign(payer);
    cosign?.(transaction);
    const wire = transaction.serialize();
    return {
      signature: base58.encode(wire.subarray(1, 65)),
      memo: { wire: wire.toString("base64"), lastValidBlockHeight: value.lastValidBlockHeight, slot: context.slot },
    };
  }

  /** Returns the node's objection, if it has one. That settles nothing: the same bytes may have landed before. */
  send({ wire }: SignedMemo): Promise<string | undefined> {
    return this.#ask("an answer to the transaction", async (node) => {
      try {
        await node.sendEncodedTransaction(wire);
      } catch (error) {
        if (!(error instanceof web3.SendTransactionError)) throw error;
        return JSON.stringify(error.transactionError.message.slice(0, 200));
      }
    });
  }

  async fateOf(signature: string, memo: SignedMemo, anchorAddress: string): Promise<Fate> {
    // Read first, so that a transaction which lands between the two calls is not taken for expired.
    const finalized = await this.#ask("its block height", (node) => node.getEpochInfo("finalized"));
    const { context, value } = await this.#ask("the transaction's status", (node) =>
      node.getSignatureStatuses([signature], { searchTransactionHistory: true }),
    );
    const [status] = value;
    if (status?.confirmationStatus === "finalized") return fateOfFinalized(status);
    if (status) return { is: "landing" };
    // Behind one URL there may be many nodes, and the one that gave the status may lag.
    const hasExpired =
      (finalized.blockHeight ?? 0) > memo.lastValidBlockHeight && context.slot >= finalized.absoluteSlot;
    if (!hasExpired) return { is: "unseen" };
    // A node that cannot reach its archive gives no status and no error. Asked for a history, it owns up.
    const [address, recent] = [new web3.PublicKey(anchorAddress), { minContextSlot: finalized.absoluteSlot }];
    const history = await this.#ask("the anchor key's history", (node) =>
      node.getSignaturesForAddress(address, recent, "finalized"),
    );
    const listed = history.find((one) => one.signature === signature);
    if (listed) return fateOfFinalized(listed);
    if ((await this.#ask("its oldest block", (node) => node.getFirstAvailableBlock())) <= memo.slot)
      return { is: "dead", wasCharged: false };
    throw couldNotCheck(
      "history_pruned",
      (option) =>
        `${this.host} has pruned the blocks in which transaction ${signature} may have landed. Run again with another ${option("rpc")}.`,
    );
  }

  /** A missing time does not undo an anchor. */
  async blockTime(slot: number): Promise<number | undefined> {
    return (await this.#connection.getBlockTime(slot).catch(() => null)) ?? undefined;
  }

  /** What a finalized transaction was charged, or null if the node does not say. That does not undo an anchor either. */
  async feeOf(signature: string): Promise<number | null> {
    const params = [signature, { commitment: "finalized", encoding: "base64", maxSupportedTransactionVersion: 0 }];
    const question = { jsonrpc: "2.0", id: 1, method: "getTransaction", params };
    const reply = await exchange(this.rpc, question).catch(() => undefined);
    const meta = isObject(reply) && isObject(reply.result) ? reply.result.meta : undefined;
    return isObject(meta) && isCount(meta.fee) ? meta.fee : null;
  }

  async #ask<T>(what: string, question: (node: web3.Connection) => Promise<T>): Promise<T> {
    try {
      return await question(this.#connection);
    } catch (cause) {
      if (cause instanceof Problem) throw cause;
      throw couldNotCheck(
        "rpc_refused",
        (option) => `${this.host} did not give ${what}. Run again, or try another ${option("rpc")}.`,
        cause,
      );
    }
  }
}
