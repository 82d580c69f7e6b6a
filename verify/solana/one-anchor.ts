// One transaction, checked apart from any history.

import { checkNotDatedAfter } from "../core/dates.js";
import type { VerifierKey } from "../core/note.js";
import { failed, unchecked, unusable, type Verdict, verdictOf } from "../core/problem.js";
import { counted } from "../log/claims.js";
import { checkLeafPath, checkPadamBundle, type ForeignMemo, type LeafPath, parseForeignMemo } from "./foreign.js";
import { fetchAccepted, fetchBundle } from "./gateway.js";
import { type Memo, parseMemo } from "./memo.js";
import type { Endpoints } from "./networks.js";
import { badReply, checkGenesis, fetchTransaction, isSameTime, isSignature, type Landed, withAnyTime } from "./rpc.js";
import { isSignedBy, memosOf, type Transaction } from "./transaction.js";

export interface AnchorVerdict extends Verdict {
  anchor: { system: string; signature: string; payer: string; block_time: string | null; root: string; leaves: number };
}

const KNOWN_FAMILY = /^(MEMSEAL|PADAM-NOCTURNE|AIFA-ANCHOR) /;

type Claims = [proven: string[], notProven: string[]];

async function fetchFrom(rpc: string, { network }: Endpoints, signature: string): Promise<Landed> {
  await checkGenesis(rpc, network);
  const landed = await fetchTransaction(rpc, signature);
  const { transaction } = landed;
  if (transaction.signers.every(({ address }) => isSignedBy(transaction, address))) return landed;
  throw badReply(rpc, "a transaction with a false signature");
}

/** With a key, the anchor must be that key's. With none, it must be PADAM's or CODE Eternal's. */
export async function checkAnchor(
  signature: string,
  endpoints: Endpoints,
  key?: VerifierKey,
  leaf?: LeafPath,
): Promise<AnchorVerdict> {
  if (!isSignature(signature)) throw unusable("bad_usage", "A transaction's signature is 64 bytes in base58.");
  const [first, ...others] = await Promise.all(endpoints.rpcs.map((rpc) => fetchFrom(rpc, endpoints, signature)));
  const landed = first && withAnyTime(first, others);
  if (!landed || others.some((other) => other.succeeded !== landed.succeeded || !isSameTime(other, landed))) {
    throw unchecked("nodes_disagree", "The nodes disagree on this transaction's time or success.");
  }
  const { transaction, succeeded, blockTime } = landed;
  if (!succeeded) throw failed("transaction_failed", "The transaction failed, so its memo anchors nothing.");
  const texts = memosOf(transaction);
  const [memo, ...more] = texts.flatMap((text) => parseMemo(text) ?? parseForeignMemo(text) ?? []);
  if (!memo && texts.some((text) => KNOWN_FAMILY.test(text))) {
    throw unchecked("format_unsupported", "The transaction's memo is of a form that this verifier does not know.");
  }
  if (!memo) throw failed("not_an_anchor", "The transaction has no memo of memseal, PADAM or CODE Eternal.");
  if (more.length > 0) throw unchecked("format_unsupported", "The transaction holds several anchors.");

  const [proven, notProven] =
    "log" in memo ? await checkOurs(memo, transaction, endpoints, key) : await checkForeign(memo, endpoints, key);
  if ("log" in memo && blockTime !== null) {
    checkNotDatedAfter("The anchor", memo.day, { size: memo.log.size, time: blockTime, by: "its block" });
  }
  if (leaf) {
    checkLeafPath(leaf, memo);
    proven.push(`The given hash is leaf ${leaf.index} under that root.`);
  }
  const anchor = {
    system: "log" in memo ? "memseal" : memo.system,
    signature,
    payer: transaction.signers[0]?.address ?? "",
    block_time: blockTime === null ? null : new Date(blockTime * 1000).toISOString(),
    root: memo.root,
    leaves: memo.leaves,
  };
  const when = anchor.block_time ? `at ${anchor.block_time}` : "at a time that it does not know";
  const posted = `Wallet ${anchor.payer} paid for a ${anchor.system} memo with root ${memo.root} over ${counted(memo.leaves, "leaf", "leaves")}. By the ${endpoints.network.name} node's word, it landed ${when}.`;
  return { ...verdictOf([], [posted, ...proven], notProven), anchor };
}

async function checkOurs(
  memo: Memo,
  transaction: Transaction,
  { gateways }: Endpoints,
  key?: VerifierKey,
): Promise<Claims> {
  if (!key)
    throw unusable(
      "bad_usage",
      "This is a memseal anchor. Give the verifier key of the store that it should belong to.",
    );
  if (!isSignedBy(transaction, key.anchorAddress))
    throw failed("not_an_anchor", "This key's anchor key did not sign the memo.");
  await fetchBundle(key, memo, gateways);
  return [
    [
      `This key signed the memo and a checkpoint of ${counted(memo.log.size, "entry", "entries")}, and the bundle's bodies and forgets hash to that root.`,
    ],
    [
      "That the bundle's entries are the signed ones, or that this anchor agrees with the others: leave out --tx to check the whole log.",
    ],
  ];
}

async function checkForeign(memo: ForeignMemo, { gateways }: Endpoints, key?: VerifierKey): Promise<Claims> {
  if (key)
    throw failed(
      "not_an_anchor",
      `This is a ${memo.system} anchor, and not this key's. Leave out the key to check it.`,
    );
  const notProven = [
    "Whose memory this is: anyone can post such a memo, so compare the wallet with one that you know.",
    "Any history: nothing links this anchor to the one before it or the one after.",
  ];
  if (!memo.arweaveId)
    return [[], [...notProven, "What lies under the root, but for a leaf given with --leaf, --index and --path."]];
  const { records, forgets, idsCovered } = await fetchAccepted(gateways, memo.arweaveId, (bytes) =>
    checkPadamBundle(bytes, memo),
  );
  return [
    [`The bundle's ${counted(records, "record")} and ${counted(forgets, "forget")} hash to that root.`],
    [
      ...notProven,
      `The records' ${idsCovered ? "dates" : "ids and dates"}, or anything else in the bundle, which the root does not cover; or that any key was destroyed.`,
    ],
  ];
}
