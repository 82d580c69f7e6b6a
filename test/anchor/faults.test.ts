// @module-tag slow
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { builtFile, memseal } from "../support/commands.js";
import { localnet, writerArgs } from "../support/localnet.js";
import { fill, memosOn, newStore, on, sizeOf, statesOf, verdictOn } from "./support.js";

async function expectAnchoredOnce(net, { l3, key, memory }, anchors = 1) {
  expect(memosOn(net)).toHaveLength(anchors);
  expect(net.storage.charges).toHaveLength(anchors);
  const status = await l3.status();
  expect(status.map(({ state }) => state)).toEqual(Array(anchors).fill("anchored"));
  const verdict = await verdictOn(net, key);
  expect(verdict).toMatchObject({ exit: 0, checked: { entries: await sizeOf(memory) } });
  expect(status.map(({ transaction }) => transaction)).toEqual(verdict.anchors.map(({ signature }) => signature));
}

describe("killed, the next run finishes the job", () => {
  test.for([
    ["getBalance", "arrived", "prepared"],
    ["upload", "arrived", "sending"],
    ["upload", "acted", "sending"],
    ["getLatestBlockhash", "acted", "uploaded"],
    ["sendTransaction", "arrived", "submitted"],
    ["sendTransaction", "acted", "submitted"],
    ["getBlockTime", "arrived", "submitted"],
  ])("when %s has %s", async ([step, moment, state]) => {
    const [net, store] = [await localnet(), await newStore()];
    // The Turbo SDK takes seconds to load, and a run that resumes after the upload does not need it.
    if (state === "submitted") {
      net.faults.add({ on: "getLatestBlockhash", kind: 403 });
      await expect(store.l3.anchor(on(net))).rejects.toThrow();
    }
    if (moment === "arrived") net.faults.add({ on: step, kind: "dropRequest" });
    const child = spawn(process.execPath, [builtFile("memseal.js"), "l3", "--db", store.path, ...writerArgs(net)]);
    const ended = once(child, "close");
    net.faults.observe = async (call, when) => {
      if (call === step && when === moment && child.kill("SIGKILL")) await ended;
    };
    expect(await ended).toEqual([null, "SIGKILL"]);
    net.faults.clear();
    expect(await statesOf(store.l3)).toEqual([state]);

    expect((await store.l3.anchor(on(net))).anchors).toHaveLength(1);
    await expectAnchoredOnce(net, store);
  });
});

describe("a passing fault is ridden out within the run", () => {
  test.for([
    ["upload", "dropRequest"],
    ["upload", "dropReply"],
    ["upload", 503],
    ["raw", "pending"],
    ["raw", "wrongData"],
    ["raw", 404],
    ["sendTransaction", "dropRequest"],
    ["sendTransaction", "dropReply"],
    ["sendTransaction", 503],
    ["sendTransaction", "loseTransaction"],
    ["sendTransaction", "expireBlockhash"],
    ["sendTransaction", "failTransaction"],
    ["getSignatureStatuses", "dropReply"],
    ["getSignaturesForAddress", 503],
  ])("%s: %s", async ([call, kind]) => {
    const [net, store] = [await localnet(), await newStore()];
    net.faults.add({ on: call, kind });
    await store.l3.anchor(on(net, { waitSeconds: 300 }));
    expect(net.faults.unspent).toEqual([]);
    await expectAnchoredOnce(net, store);
  });

  test.for(["upload", "sendTransaction"])("%s is left alone for as long as Retry-After says", async (step) => {
    const [net, store] = [await localnet(), await newStore()];
    const times = [];
    net.faults.add({ on: step, kind: 429, retryAfter: 2 });
    net.faults.observe = (call, when) => void (call === step && when === "arrived" && times.push(performance.now()));
    await store.l3.anchor(on(net));
    expect(times[1] - times[0]).toBeGreaterThan(1990);
    await expectAnchoredOnce(net, store);
  });
});

describe("a lasting fault stops the run with nothing marked anchored, and the next one finishes", () => {
  test.for([
    ["upload", 402, "upload_unpaid", "refused"],
    ["upload", 403, "upload_refused", "refused"],
    ["upload", 503, "upload_unreachable", "unchecked"],
    ["raw", "pending", "bundle_pending", "unchecked"],
    ["raw", "wrongData", "bundle_pending", "unchecked"],
    ["sendTransaction", "dropReply", "rpc_unreachable", "unchecked"],
    ["sendTransaction", "loseTransaction", "memo_pending", "unchecked"],
    ["sendTransaction", "holdFinality", "memo_pending", "unchecked"],
    ["sendTransaction", "expireBlockhash", "memo_failed", "unchecked"],
    ["sendTransaction", "failTransaction", "memo_failed", "unchecked"],
    ["getSignaturesForAddress", 403, "rpc_unreachable", "unchecked"],
  ])("%s: %s", async ([call, fault, code, kind]) => {
    const [net, store] = [await localnet(), await newStore()];
    net.faults.add({ on: call, kind: fault, times: Infinity });
    await expect(store.l3.anchor(on(net, { waitSeconds: 0 }))).rejects.toMatchObject({ code, kind });
    expect(await statesOf(store.l3)).not.toContain("anchored");

    net.faults.clear();
    net.chain.finalize();
    await store.l3.anchor(on(net));
    await expectAnchoredOnce(net, store);
  });
});

test("a receipt for another id is not believed", async () => {
  const [net, store] = [await localnet(), await newStore()];
  net.faults.add({ on: "upload", kind: "wrongData" });
  await store.l3.anchor(on(net));
  expect(net.faults.calls.filter((call) => call === "upload")).toHaveLength(2);
  expect(await verdictOn(net, store.key)).toMatchObject({ exit: 0 });
});

test("nothing is uploaded again while the service cannot say whether it has it", async () => {
  const [net, store] = [await localnet(), await newStore()];
  net.faults.add({ on: "upload", kind: "dropReply" });
  net.faults.add({ on: "uploadStatus", kind: 403 });
  await expect(store.l3.anchor(on(net))).rejects.toMatchObject({ code: "upload_unreachable" });
  await store.l3.anchor(on(net));
  await expectAnchoredOnce(net, store);
});

test("a node that has pruned the blocks where a memo may lie is no ground for signing another", async () => {
  const [net, store] = [await localnet(), await newStore()];
  net.faults.add({ on: "sendTransaction", kind: "holdFinality" });
  await expect(store.l3.anchor(on(net, { waitSeconds: 0 }))).rejects.toMatchObject({ code: "memo_pending" });
  net.chain.finalize();
  net.chain.expireBlockhashes();
  net.chain.firstAvailableSlot = net.chain.slot;
  await expect(store.l3.anchor(on(net))).rejects.toMatchObject({ code: "history_pruned", kind: "unchecked" });

  net.chain.firstAvailableSlot = 0;
  await store.l3.anchor(on(net));
  await expectAnchoredOnce(net, store);
});

test("paged history and pruned older anchors are no obstacle, and a missing last anchor is", async () => {
  const [net, store] = [await localnet(), await newStore()];
  net.chain.pageSize = 1;
  const anchorMore = async () => (await fill(store.memory, 1)) && (await store.l3.anchor(on(net))).anchors[0];
  const [first, second] = [await anchorMore(), await anchorMore()];
  net.chain.omitted.add(second.transaction);
  await expect(anchorMore()).rejects.toMatchObject({ code: "history_incomplete", kind: "unchecked" });

  net.chain.omitted.clear();
  net.chain.pruned.add(first.transaction);
  await anchorMore();
  net.chain.pruned.clear();
  await expectAnchoredOnce(net, store, 3);
});

test("two runs at once make one anchor", async () => {
  const [net, store] = [await localnet(), await newStore()];
  const run = () => memseal(["l3", "--db", store.path, ...writerArgs(net), "--json"]);
  let second;
  let callsMeanwhile;
  // The first run's upload is held until the second has reached the node, and has had time to go further.
  net.faults.observe = async (call) => {
    if (call !== "upload" || second) return;
    const before = net.faults.calls.length;
    second = run();
    await vi.waitUntil(() => net.faults.calls.length > before, { timeout: 200_000 });
    await setTimeout(1500);
    callsMeanwhile = new Set(net.faults.calls.slice(before));
  };
  const runs = [await run(), await second];
  expect(callsMeanwhile).toEqual(new Set(["getGenesisHash"]));
  expect(runs.map((each) => [each.status, each.json().anchors.length])).toEqual([
    [0, 1],
    [0, 0],
  ]);
  await expectAnchoredOnce(net, store);
});
