// One transaction, checked apart from any history: docs/verifying.md, "One anchor".
import { parseBundle } from "../core/bundle.js";
import { checkNotDatedAfter, isoTime } from "../core/dates.js";
import type { VerifierKey } from "../core/note.js";
import { badUsage, type Claims, failed, unchecked, verdictOf } from "../core/problem.js";
import { counted, countedEntries } from "../log/claims.js";
import { checkLeafPath, checkPadamBundle, type ForeignMemo, type LeafPath, parseForeignMemo } from "./foreign.js";
import { fetchAccepted } from "./http.js";
import { checkAgainstMemo, type Memo, parseMemo } from "./memo.js";
import type { Endpoints } from "./networks.js";
import type { ToldTransaction } from "./rpc.js";
import { badReply, checkGenesis, fetchTransaction, isSameTime, isSignature, withAnyTime } from "./rpc.js";
import { isSignedBy, memosOf } from "./transaction.js";

const KNOWN_FAMILY = /^(MEMSEAL|PADAM-NOCTURNE|AIFA-ANCHOR) /;

/** With a key, the anchor must be that key's. With none, it must be PADAM's or CODE Eternal's. */
export async function checkAnchor(signature: string, endpoints: Endpoints, key?: VerifierKey, leaf?: LeafPath) {
  if (!isSignature(signature)) throw badUsage("A transaction's signature is 64 bytes in base58.");
  const told = await fetchFromAll(endpoints, signature);
  const memo = onlyMemoOf(told);
  const { network, gateways } = endpoints;
  const claims = "log" in memo ? await checkOurs(memo, told, gateways, key) : await checkForeign(memo, gateways, key);
  if (leaf) {
    checkLeafPath(leaf, memo);
    claims.proven.push(`The given hash is leaf ${leaf.index} under that root.`);
  }

  const anchor = {
    system: "log" in memo ? "memseal" : memo.system,
    signature,
    payer: told.transaction.signers[0]?.address ?? "",
    block_time: told.blockTime === null ? null : isoTime(told.blockTime),
    root: memo.root,
    leaves: memo.leaves,
  };
  const when = anchor.block_time ? `at ${anchor.block_time}` : "at a time that it does not know";
  claims.proven.unshift(
    `Wallet ${anchor.payer} paid for a ${anchor.system} memo with root ${memo.root} over ${counted(memo.leaves, "leaf", "leaves")}. By the ${network.name} node's word, it landed ${when}.`,
  );
  return { ...verdictOf([], claims), anchor };
}

/** Every node must have the transaction, with true signatures, and all must tell the same of it. */
async function fetchFromAll({ network, rpcs }: Endpoints, signature: string): Promise<ToldTransaction> {
  async function fetchFrom(rpc: string): Promise<ToldTransaction> {
    await checkGenesis(rpc, network);
    const told = await fetchTransaction(rpc, signature);
    const { transaction } = told;
    if (transaction.signers.every(({ address }) => isSignedBy(transaction, address))) return told;
    throw badReply(rpc, "a transaction with a false signature");
  }
  const [first, ...others] = await Promise.all(rpcs.map(fetchFrom));
  const told = first && withAnyTime(first, others);
  if (told && others.every((other) => other.succeeded === told.succeeded && isSameTime(other, told))) return told;
  throw unchecked("nodes_disagree", "The nodes disagree on this transaction's time or success.");
}

function onlyMemoOf({ transaction, succeeded }: ToldTransaction): Memo | ForeignMemo {
  if (!succeeded) throw failed("transaction_failed", "The transaction failed, so its memo anchors nothing.");
  const texts = memosOf(transaction);
  const [memo, ...more] = texts.flatMap((text) => parseMemo(text) ?? parseForeignMemo(text) ?? []);
  if (more.length > 0) throw unchecked("format_unsupported", "The transaction holds several anchors.");
  if (memo) return memo;
  if (texts.some((text) => KNOWN_FAMILY.test(text))) {
    throw unchecked("format_unsupported", "The transaction's memo is of a form that this verifier does not know.");
  }
  throw failed("not_an_anchor", "The transaction has no memo of memseal, PADAM or CODE Eternal.");
}

async function checkOurs(memo: Memo, told: ToldTransaction, gateways: string[], key?: VerifierKey): Promise<Claims> {
  if (!key) throw badUsage("This is a memseal anchor. Give the verifier key of the store that it should belong to.");
  if (!isSignedBy(told.transaction, key.anchorAddress)) {
    throw failed("not_an_anchor", "This key's anchor key did not sign the memo.");
  }
  await fetchAccepted(gateways, memo.arweaveId, (bytes) => checkAgainstMemo(parseBundle(bytes, key), memo));
  if (told.blockTime !== null) {
    checkNotDatedAfter("The anchor", memo.day, {
      size: memo.log.size,
      time: told.blockTime,
      kind: "block",
      by: "its block",
    });
  }
  return {
    proven: [
      `This key signed the memo and a checkpoint of ${countedEntries(memo.log.size)}, and the bundle's bodies and forgets hash to that root.`,
    ],
    notProven: [
      "That the bundle's entries are the signed ones, or that this anchor agrees with the others: leave out --tx to check the whole log.",
    ],
  };
}

async function checkForeign(memo: ForeignMemo, gateways: string[], key?: VerifierKey): Promise<Claims> {
  if (key) {
    throw failed(
      "not_an_anchor",
      `This is a ${memo.system} anchor, and not this key's. Leave out the key to check it.`,
    );
  }
  const notProven = [
    "Whose memory this is: anyone can post such a memo, so compare the wallet with one that you know.",
    "Any history: nothing links this anchor to the one before it or the one after.",
  ];
  if (!memo.arweaveId) {
    notProven.push("What lies under the root, but for a leaf given with --leaf, --index and --path.");
    return { proven: [], notProven };
  }
  const { accepted: bundle } = await fetchAccepted(gateways, memo.arweaveId, (bytes) => checkPadamBundle(bytes, memo));
  notProven.push(
    `The records' ${bundle.idsCovered ? "dates" : "ids and dates"}, or anything else in the bundle, which the root does not cover; or that any key was destroyed.`,
  );
  const contents = `${counted(bundle.records, "record")} and ${counted(bundle.forgets, "forget")}`;
  return { proven: [`The bundle's ${contents} hash to that root.`], notProven };
}
