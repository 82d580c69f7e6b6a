// Posts a succession statement in the history of the log that it ends. It proves itself, so any wallet may pay.
import { fetchTransaction, historyOf } from "../../verify/solana/rpc.js";
import { memosOf } from "../../verify/solana/transaction.js";
import { couldNotCheck } from "../errors.js";
import { polls } from "./patience.js";
import type { SolanaNode } from "./solana.js";
import type { SolanaWallet } from "./wallet.js";

export const addressOfOld = (statement: string): string => /;old=memseal\/(\w+)/.exec(statement)?.[1] ?? "";

export async function isPosted(rpc: string, statement: string): Promise<boolean> {
  for await (const { signature, memoHint } of historyOf(rpc, addressOfOld(statement))) {
    if (memoHint?.includes(statement) === false) continue;
    const { transaction, succeeded } = await fetchTransaction(rpc, signature);
    if (succeeded && memosOf(transaction).includes(statement)) return true;
  }
  return false;
}

/** Nothing is journalled: if a run is killed here, the next may post it again, which costs a fee and does no harm. */
export async function post(node: SolanaNode, statement: string, payer: SolanaWallet, waitSeconds: number) {
  const address = addressOfOld(statement);
  await node.checkFunds(payer);
  const { signature, memo } = await node.signStatement(statement, address, payer);
  let objection: string | undefined;
  for await (const _ of polls(waitSeconds)) {
    let fate = await node.fateOf(signature, memo, address);
    if (fate.is === "unseen") {
      objection = await node.send(memo);
      fate = await node.fateOf(signature, memo, address);
    }
    if (fate.is === "final") return;
    if (fate.is === "dead") break;
  }
  const reason = objection ? ` ${node.host} said ${objection}.` : "";
  throw couldNotCheck("memo_pending", `The succession's transaction ${signature} is not final.${reason} Run again.`);
}
