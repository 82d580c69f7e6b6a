import { randomBytes } from "node:crypto";
import { base58 } from "@scure/base";
import { VersionedTransaction } from "@solana/web3.js";
import { FailedTransactionMetadata, LiteSVM } from "litesvm";
import type { FaultKind } from "./faults.js";

type SvmAddress = Parameters<LiteSVM["getBalance"]>[0];
type Lamports = Parameters<LiteSVM["airdrop"]>[1];
type SvmTransaction = Parameters<LiteSVM["sendTransaction"]>[0];

const BLOCKHASH_LIFETIME = 150;
/** Not every slot has a block, so a client that takes one count for the other goes wrong here too. */
const SKIPPED_SLOTS = 1000;
const LAMPORTS_PER_SIGNATURE = 5000;
const PREFLIGHT_FAILED = -32002;
// litesvm gives these as numbers of a const enum, which leaves no names at run time.
const ERROR_NAMES: Record<number, string> = { 2: "AccountNotFound", 4: "InsufficientFundsForFee" };

export class RpcFailure extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: object,
  ) {
    super(message);
  }
}

export interface LandedTransaction {
  signature: string;
  transaction: VersionedTransaction;
  wire: Uint8Array;
  addresses: string[];
  /** The data of its Memo instructions. */
  memos: string[];
  slot: number;
  blockTime: number;
  fee: number;
  err: object | string | null;
  logs: string[];
  finalized: boolean;
}

const rejection = (err: string, reason = err) =>
  new RpcFailure(PREFLIGHT_FAILED, `Transaction simulation failed: ${reason}`, { err, logs: [] });

function describe(failure: FailedTransactionMetadata): string {
  const error = failure.err();
  return typeof error === "number" ? (ERROR_NAMES[error] ?? `TransactionError ${error}`) : error.toString();
}

/** Signatures, execution and fees are litesvm's. Slots, blockhash lifetimes and history are kept here. */
export class Chain {
  /** Oldest first. */
  readonly landed: LandedTransaction[] = [];
  /** Signatures that the node has forgotten altogether, so that its history has a gap. */
  readonly omitted = new Set<string>();
  /** Signatures that the node lists, but whose transactions it no longer has. */
  readonly pruned = new Set<string>();
  /** The node knows nothing of earlier slots, and says so when asked. */
  firstAvailableSlot = 0;
  /** The most signatures that one page of history holds. */
  pageSize = 1000;
  genesisHash = base58.encode(randomBytes(32));
  slot = SKIPPED_SLOTS + 1;
  readonly #svm = new LiteSVM().withBlockhashCheck(false);
  readonly #lastValidHeights = new Map<string, number>();

  get blockHeight(): number {
    return this.slot - SKIPPED_SLOTS;
  }

  airdrop(address: string, lamports: number): void {
    this.#svm.expireBlockhash();
    this.#svm.airdrop(address as SvmAddress, BigInt(lamports) as Lamports);
  }

  balance(address: string): number {
    return Number(this.#svm.getBalance(address as SvmAddress) ?? 0);
  }

  rentExemptMinimum(length: number): number {
    return Number(this.#svm.minimumBalanceForRentExemption(BigInt(length)));
  }

  latestBlockhash(): { blockhash: string; lastValidBlockHeight: number } {
    const blockhash = base58.encode(randomBytes(32));
    const lastValidBlockHeight = this.blockHeight + BLOCKHASH_LIFETIME;
    this.#lastValidHeights.set(blockhash, lastValidBlockHeight);
    return { blockhash, lastValidBlockHeight };
  }

  expireBlockhashes(): void {
    this.slot += BLOCKHASH_LIFETIME + 1;
  }

  finalize(): void {
    for (const landed of this.landed) landed.finalized = true;
  }

  /** Returns the signature. As on a real node, one that fails lands only if it skips the preflight. */
  send(wire: Uint8Array, options: { skipPreflight?: boolean; fault?: FaultKind } = {}): string {
    const transaction = VersionedTransaction.deserialize(wire);
    const { message, signatures } = transaction;
    const signature = base58.encode(signatures[0] ?? new Uint8Array());
    const addresses = message.staticAccountKeys.map((key) => key.toBase58());
    const forSvm = {
      messageBytes: message.serialize(),
      signatures: Object.fromEntries(signatures.map((bytes, index) => [addresses[index], bytes])),
    } as unknown as SvmTransaction;

    if (options.fault === "expireBlockhash") this.expireBlockhashes();
    if (this.landed.some((landed) => landed.signature === signature)) {
      throw rejection("AlreadyProcessed", "This transaction has already been processed");
    }
    if (this.blockHeight > (this.#lastValidHeights.get(message.recentBlockhash) ?? 0)) {
      throw rejection("BlockhashNotFound", "Blockhash not found");
    }
    const trial = this.#svm.simulateTransaction(forSvm);
    if (trial instanceof FailedTransactionMetadata && (!options.skipPreflight || typeof trial.err() === "number")) {
      throw rejection(describe(trial));
    }
    if (options.fault === "loseTransaction") return signature;

    const fee = signatures.length * LAMPORTS_PER_SIGNATURE;
    const outcome = options.fault === "failTransaction" ? this.#fail(addresses[0], fee) : this.#execute(forSvm);
    const memos = message.compiledInstructions
      .filter(({ programIdIndex }) => addresses[programIdIndex]?.startsWith("Memo"))
      .map(({ data }) => Buffer.from(data).toString());
    this.landed.push({
      ...{ signature, transaction, wire, addresses, memos, fee, ...outcome },
      slot: ++this.slot,
      blockTime: Math.floor(Date.now() / 1000),
      finalized: options.fault !== "holdFinality",
    });
    return signature;
  }

  #execute(transaction: SvmTransaction) {
    const result = this.#svm.sendTransaction(transaction);
    if (result instanceof FailedTransactionMetadata) return { err: describe(result), logs: result.meta().logs() };
    return { err: null, logs: result.logs() };
  }

  #fail(payer: string | undefined, fee: number) {
    const account = this.#svm.getAccount(payer as SvmAddress);
    if (account.exists) this.#svm.setAccount({ ...account, lamports: (account.lamports - BigInt(fee)) as Lamports });
    return { err: { InstructionError: [0, "ComputationalBudgetExceeded"] }, logs: [] };
  }
}
