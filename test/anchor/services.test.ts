// What public nodes, Turbo and the gateways do by their own source code, which a healthy localnet never shows.
// @module-tag slow
import { PublicKey, SystemProgram, TransactionMessage, VersionedTransaction } from "@solana/web3.js";
import { describe, expect, test } from "vitest";
import { LIMITS } from "../../verify/core/limits.js";
import { MEMO_PROGRAM } from "../../verify/solana/transaction.js";
import { localnet, payerOf } from "../support/localnet.js";
import { fill, memosOn, newStore, on, statesOf, verdictOn } from "./support.js";

async function anchored() {
  const [net, store] = [await localnet(), await newStore()];
  await store.l3.anchor(on(net));
  return { net, store };
}

const callsTo = (net, call) => net.faults.calls.filter((each) => each === call).length;

describe("a Solana node", () => {
  test.for([
    ["getSignaturesForAddress", "archiveDown", 0],
    // The second page is asked for by a signature that this node has not seen.
    ["getSignaturesForAddress", "nodeBehind", 1],
    ["getTransaction", "nodeBehind", 0],
  ])("is asked again after %s: %s, and a lasting fault is no verdict", async ([call, kind, after]) => {
    const { net, store } = await anchored();
    net.faults.add({ on: call, kind, after });
    expect(await verdictOn(net, store.key)).toMatchObject({ exit: 0 });
    expect(net.faults.unspent).toEqual([]);
    net.faults.add({ on: call, kind, after, times: Infinity });
    expect(await verdictOn(net, store.key)).toMatchObject({ exit: 3, codes: ["history_pruned"] });
  });

  test("that gives no status while its archive is down gets no second memo", async () => {
    const [net, store] = [await localnet(), await newStore()];
    net.faults.add({ on: "sendTransaction", kind: "holdFinality" });
    await expect(store.l3.anchor(on(net, { waitSeconds: 0 }))).rejects.toMatchObject({ code: "memo_pending" });
    net.chain.finalize();
    net.chain.expireBlockhashes();
    net.faults.add({ on: "getSignatureStatuses", kind: "archiveDown", times: Infinity });
    // The survey takes two pages. The history that is asked for after them meets a node that lags.
    net.faults.add({ on: "getSignaturesForAddress", kind: "nodeBehind", after: 2 });
    await store.l3.anchor(on(net));
    expect([memosOn(net).length, await statesOf(store.l3)]).toEqual([1, ["anchored"]]);
    expect(net.faults.unspent).toMatchObject([{ on: "getSignatureStatuses" }]);
  });

  test("that throttles with no Retry-After is left alone for a second, and then for longer", async () => {
    const { net, store } = await anchored();
    const times = [];
    net.faults.add({ on: "getTransaction", kind: 429, retryAfter: null, times: 2 });
    net.faults.observe = (call, when) =>
      void (call === "getTransaction" && when === "arrived" && times.push(performance.now()));
    expect(await verdictOn(net, store.key)).toMatchObject({ exit: 0 });
    expect(times[2] - times[0]).toBeGreaterThan(3990);
  });

  test("is as strict on the localnet, where a stranger's version 0 transaction does not stop a check", async () => {
    const { net, store } = await anchored();
    const ask = async (method, ...params) => {
      const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
      const { result, error } = await (await fetch(net.rpc, { method: "POST", body })).json();
      return error?.code ?? result;
    };
    const [{ addresses, signature }] = net.chain.landed;
    const payer = payerOf(net);
    const anchorKey = new PublicKey(addresses[1]);
    const transfer = SystemProgram.transfer({ fromPubkey: payer.publicKey, toPubkey: anchorKey, lamports: 0 });
    const memo = { programId: new PublicKey(MEMO_PROGRAM), keys: [], data: Buffer.from("MEMSEAL v1 forged") };
    const recentBlockhash = net.chain.latestBlockhash().blockhash;
    const message = new TransactionMessage({
      payerKey: payer.publicKey,
      recentBlockhash,
      instructions: [transfer, memo],
    });
    const strangers = new VersionedTransaction(message.compileToV0Message());
    strangers.sign([payer]);

    expect(await ask("getTransaction", net.chain.send(strangers.serialize()))).toBe(-32015);
    expect(await verdictOn(net, store.key)).toMatchObject({ exit: 0, ignored: { strangers: 1 } });
    expect(await ask("getTransaction", signature, { commitment: "processed" })).toBe(-32602);
    expect(await ask("getSignaturesForAddress", addresses[1], { limit: 1001 })).toBe(-32602);
    expect(await ask("getBlockHeight")).toBeLessThan(await ask("getSlot"));
    net.chain.slot += 400;
    expect((await ask("getSignatureStatuses", [signature])).value).toEqual([null]);
    expect((await ask("getSignatureStatuses", [signature], { searchTransactionHistory: true })).value).toMatchObject([
      { confirmationStatus: "finalized" },
    ]);
  });
});

describe("the upload service", () => {
  test.for(["dropReply", "pending"])("is paid once after %s, although its status lags", async (kind) => {
    const [net, store] = [await localnet(), await newStore()];
    net.faults.add({ on: "upload", kind });
    net.faults.add({ on: "uploadStatus", kind: 404 });
    await store.l3.anchor(on(net));
    expect([net.storage.charges.length, net.faults.unspent]).toEqual([1, []]);
  });

  test("takes a backlog that it wanted payment for once that is cut to the free size", async () => {
    const [net, store] = [await localnet(), await newStore({ records: 900 })];
    net.storage.credits = 0;
    await expect(store.l3.anchor(on(net))).rejects.toMatchObject({
      code: "upload_unpaid",
      message: expect.stringContaining("`maxBundleBytes: 100000`"),
    });
    const { anchors } = await store.l3.anchor(on(net, { maxBundleBytes: 100_000 }));
    expect(anchors.length).toBeGreaterThan(1);
    expect(await statesOf(store.l3)).toEqual(["abandoned", ...anchors.map(() => "anchored")]);
    expect(await verdictOn(net, store.key)).toMatchObject({ exit: 0 });
  });
});

test("a gateway that never stops throttling is waited for once, and the next one serves", async () => {
  const [{ net, store }, busy] = [await anchored(), await localnet()];
  await fill(store.memory, 1);
  await store.l3.anchor(on(net));
  busy.faults.add({ on: "raw", kind: 429, retryAfter: 0, times: Infinity });
  const verdict = await verdictOn({ ...net, gateway: busy.gateway }, store.key, "--gateway", net.gateway);
  expect([verdict.exit, verdict.anchors.length, callsTo(busy, "raw")]).toEqual([0, 2, LIMITS.attempts]);
});
