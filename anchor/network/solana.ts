// Memo transactions, through web3.js.
import { base58 } from "@scure/base";
import * as web3 from "@solana/web3.js";
import { MemsealError } from "../../base/error.js";
import { Problem } from "../../verify/core/problem.js";
import { hostOf } from "../../verify/solana/http.js";
import { exchange } from "../../verify/solana/rpc.js";
import { MEMO_PROGRAM } from "../../verify/solana/transaction.js";
import { couldNotCheck } from "../errors.js";
import type { SignedMemo } from "../journal.js";
import type { SignedLog } from "../source.js";
import type { SolanaWallet } from "./wallet.js";

/** Two signatures: the payer's and the anchor key's. */
export const MEMO_LAMPORTS = 10_000;
/** The Memo program that devnet runs needs about 108,000 for a memo of this length. */
const COMPUTE_UNITS = 150_000;
/** The first that can hold a transaction. */
const FIRST_SLOT = 1;

/** `dead` is final: the transaction failed, or can no longer land. Only then is it safe to sign another. */
type Fate = { is: "unseen" | "landing" | "dead" } | { is: "final"; slot: number };

const fateOfFinalized = ({ err, slot }: { err: unknown; slot: number }): Fate =>
  err ? { is: "dead" } : { is: "final", slot };

export class SolanaNode {
  readonly host: string;
  readonly #connection: web3.Connection;

  constructor(rpc: string) {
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

  async checkFunds({ publicKey }: SolanaWallet, memos = 1): Promise<void> {
    const payer = new web3.PublicKey(publicKey);
    const balance = await this.#ask("the wallet's balance", (node) => node.getBalance(payer));
    // An account may not be left below the rent-exempt minimum.
    const rent = await this.#ask("the rent", (node) => node.getMinimumBalanceForRentExemption(0));
    const needed = memos * MEMO_LAMPORTS + rent;
    if (balance >= needed) return;
    const message = `Wallet ${payer.toBase58()} holds ${balance} lamports, and needs ${needed}. Fund it, and run again.`;
    throw new MemsealError("wallet_unfunded", message);
  }

  async sign(text: string, wallet: SolanaWallet, { key, source }: SignedLog) {
    const { context, value } = await this.#ask("a blockhash", (node) => node.getLatestBlockhashAndContext());
    const [payer, anchorKey] = [web3.Keypair.fromSecretKey(wallet.secretKey), new web3.PublicKey(key.anchorKey)];
    const transaction = new web3.Transaction({ feePayer: payer.publicKey, ...value }).add(
      web3.ComputeBudgetProgram.setComputeUnitLimit({ units: COMPUTE_UNITS }),
      {
        programId: new web3.PublicKey(MEMO_PROGRAM),
        keys: [{ pubkey: anchorKey, isSigner: true, isWritable: false }],
        data: Buffer.from(text),
      },
    );
    transaction.partialSign(payer);
    transaction.addSignature(anchorKey, Buffer.from(source.signWithAnchorKey(transaction.serializeMessage())));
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
      return { is: "dead" };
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
