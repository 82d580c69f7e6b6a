// Finds a store's anchors in the history of its anchor key, as evidence for the log's check: docs/formats.md, "Memos".

import type { VerifierKey } from "../core/note.js";
import { failed, type Problem, unchecked } from "../core/problem.js";
import { openStatement, STATEMENT_START } from "../core/statement.js";
import { sentences } from "../log/claims.js";
import type { BundleSource, Evidence, KeptSource, PostedAnchor, Posting } from "../log/evidence.js";
import { fetchAccepted, hostOf } from "./http.js";
import { checkAgainstMemo, coversLoss, type Memo, parseMemo } from "./memo.js";
import type { Endpoints, Network } from "./networks.js";
import { badReply, checkGenesis, fetchTransaction, historyOf, isSameTime, withAnyTime } from "./rpc.js";
import { isSignedBy, memosOf } from "./transaction.js";

export type SaveBundle = (arweaveId: string, bytes: Uint8Array) => void;

type NodeList = Awaited<ReturnType<typeof listOf>>;

async function listOf(key: VerifierKey, rpc: string, network: Network, until?: string) {
  const list = await listMemos(key, rpc, network, until);
  return { ...list, rpc, bySignature: new Map(list.anchors.map((anchor) => [anchor.signature, anchor])) };
}

function disagreement({ rpc, bySignature }: NodeList, anchors: Anchor[]): Problem | undefined {
  for (const anchor of anchors.toReversed()) {
    const its = bySignature.get(anchor.signature);
    if (its && isSameTime(its, anchor)) continue;
    const what = `the anchor of ${anchor.memo.log.size} entries that another node lists`;
    const fault = its ? "gives another time for" : "lacks";
    return unchecked("nodes_disagree", `${hostOf(rpc)} ${fault} ${what}, transaction ${anchor.signature}.`);
  }
  return undefined;
}

/** Their order decides between them, so nodes must agree on that too. */
function statementsDiffer(lists: NodeList[]): Problem[] {
  const areSame = new Set(lists.map(({ statements }) => statements.join())).size === 1;
  return areSame ? [] : [unchecked("nodes_disagree", "The nodes do not list the same successions in the same order.")];
}

/** What it means that nodes no longer list the newest anchor that an earlier run saw. */
function lossOf(last: Anchor, lists: NodeList[]): Problem | undefined {
  const lacking = lists.filter(({ reachedUntil }) => !reachedUntil);
  if (lacking.length === 0) return undefined;
  const hosts = lacking.map(({ rpc }) => hostOf(rpc)).join(", ");
  const lost = `The anchor of ${last.memo.log.size} entries that an earlier run saw, transaction ${last.signature}, is no longer listed by ${hosts}.`;
  if (lacking.length < lists.length) return unchecked("nodes_disagree", `${lost} Another node lists it.`);
  // What such a node has dropped may hold an anchor that no run saw.
  const beginsLater = ({ anchors: [oldest] }: NodeList) => oldest && oldest.slot > last.slot;
  if (lacking.every(beginsLater))
    return unchecked("history_pruned", `${lost} The history begins later. Try another node.`);
  return failed("rollback", `${lost} To rule out a fault of the node, try another.`);
}

function posted({ memo, ...posting }: Anchor): PostedAnchor {
  return {
    ...posting,
    head: { ...memo.log, note: `transaction ${posting.signature}` },
    day: memo.day,
    arweaveId: memo.arweaveId,
    checkBundle: (bundle) => checkAgainstMemo(bundle, memo),
    isCoveredBy: (later, replayed) => coversLoss(memo, later, replayed),
  };
}

function notProvenOf({ name }: Network, nodes: number): string[] {
  const omission =
    nodes > 1
      ? `All ${nodes} nodes could have left out a newer anchor`
      : "One node was asked, and it could have left out a newer anchor";
  return sentences([
    `That the newest anchor seen is the newest. ${omission}, and other networks were not asked: use --since or another --rpc.`,
    name === "localnet" && "Anything that lasts: a localnet is a simulation on one machine.",
    name === "devnet" && "Anything that lasts: devnet may be reset.",
  ]);
}

/** Every node must answer, and all must list the same anchors at the same times. They are asked only for what follows `kept`. */
export async function fromNetwork(
  key: VerifierKey,
  endpoints: Endpoints,
  save?: SaveBundle,
  kept: KeptSource[] = [],
): Promise<Evidence> {
  const { network, rpcs, gateways } = endpoints;
  const known = kept.flatMap(({ posting }) => (posting ? anchorOf(posting) : []));
  const last = known.at(-1);
  const lists = await Promise.all(rpcs.map((rpc) => listOf(key, rpc, network, last?.signature)));
  const knownSignatures = new Set(known.map(({ signature }) => signature));
  const newIn = ({ anchors }: NodeList) => anchors.filter(({ signature }) => !knownSignatures.has(signature));
  const fullest = lists.reduce((best, list) => (newIn(list).length > newIn(best).length ? list : best));
  const toldOf = ({ signature }: Anchor) => lists.map(({ bySignature }) => bySignature.get(signature));
  const anchors = newIn(fullest).map((anchor) => withAnyTime(anchor, toldOf(anchor)));
  const loss = last && lossOf(last, lists);
  const faults = loss ? [loss] : lists.flatMap((list) => disagreement(list, anchors) ?? []);
  const unknown = lists.find((list) => list.unknown.length > 0)?.unknown ?? [];
  const problems = [...faults, ...statementsDiffer(lists), ...unknown.map(unknownMemo)];
  const beforeUnknownMemo = Math.min(...lists.map((list) => known.length + list.beforeUnknownMemo));
  const silent = new Map<string, Problem>();
  const sourceOf = (anchor: PostedAnchor): BundleSource => ({
    id: `${anchor.signature} ${anchor.text}`,
    anchor,
    async load(accept) {
      const { bytes } = await fetchAccepted(gateways, anchor.arweaveId, accept, silent);
      save?.(anchor.arweaveId, bytes);
    },
  });
  const sources = [...known, ...anchors].map(posted).map(sourceOf);
  const nodes = new Set(rpcs.map(hostOf)).size;
  const notProven = notProvenOf(network, nodes);
  return {
    place: network.name,
    sources,
    nodes,
    ignored: fullest.ignored,
    problems,
    notProven,
    statements: fullest.statements,
    beforeUnknownMemo,
  };
}

export interface Anchor extends Posting {
  memo: Memo;
}

/** What the key signed in an unknown form may be an anchor, so it cannot be passed over. */
const unknownMemo = ({ signature }: Posting) =>
  unchecked("format_unsupported", `The anchor key signed a memo of unknown form in ${signature}.`);

function anchorOf(posting: Posting): Anchor {
  const memo = parseMemo(posting.text);
  if (memo) return { ...posting, memo };
  throw unknownMemo(posting);
}

/** As `listMemos`, for a caller that cannot go on past a memo of unknown form. */
export async function listAnchors(key: VerifierKey, rpc: string, network: Network, until?: string) {
  const list = await listMemos(key, rpc, network, until);
  if (list.unknown[0]) throw unknownMemo(list.unknown[0]);
  return list;
}

/**
 * Lists a key's anchors and succession statements as one node tells them, oldest first. If any transaction cannot be
 * read, there is no list. It stops at the transaction `until`, without reading that or any older one.
 */
async function listMemos(key: VerifierKey, rpc: string, network: Network, until?: string) {
  await checkGenesis(rpc, network);
  // Newest first, as the history runs. So a transaction's memos are taken last first too.
  const [postings, statements]: [Posting[], string[]] = [[], []];
  const ignored = { failed: 0, strangers: 0, unrelated: 0 };
  let reachedUntil = false;
  for await (const { signature, memoHint } of historyOf(rpc, key.anchorAddress)) {
    reachedUntil = signature === until;
    if (reachedUntil) break;
    // A node that lied in this hint could as well have left the transaction out.
    if (memoHint !== undefined && !memoHint.includes("MEMSEAL ") && !memoHint.includes(STATEMENT_START)) {
      ignored.unrelated++;
      continue;
    }
    const { transaction, succeeded, slot, blockTime } = await fetchTransaction(rpc, signature);
    const memos = memosOf(transaction).reverse();
    const texts = memos.filter((text) => text.startsWith("MEMSEAL "));
    // A statement bears its own signatures, so it counts whoever has posted it.
    const signed = succeeded ? memos.filter((text) => openStatement(text, key)) : [];
    statements.push(...signed);
    const namesKeyAsSigner = transaction.signers.some(({ address }) => address === key.anchorAddress);
    if (!succeeded) ignored.failed++;
    else if (texts.length === 0) ignored.unrelated += Number(signed.length === 0);
    else if (!namesKeyAsSigner) ignored.strangers++;
    else if (!isSignedBy(transaction, key.anchorAddress)) throw badReply(rpc, "a transaction with a false signature");
    else for (const text of texts) postings.push({ signature, slot, blockTime, text });
  }
  const isKnown = postings.reverse().map(({ text }) => parseMemo(text) !== undefined);
  return {
    anchors: postings.filter((_, i) => isKnown[i]).map(anchorOf),
    unknown: postings.filter((_, i) => !isKnown[i]),
    beforeUnknownMemo: isKnown.includes(false) ? isKnown.indexOf(false) : postings.length,
    statements: [...new Set(statements.reverse())],
    ignored,
    reachedUntil,
  };
}
