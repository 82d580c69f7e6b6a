// @module-tag slow
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tempDir } from "../support/files.js";
import { localnet } from "../support/localnet.js";
import { bodyIdsAt, bundlePaths, copyOf, fill, memosOn, newStore, on, sizeOf, statesOf, verdictOn } from "./support.js";

async function anchorEach(store, to, modes) {
  const anchors = [];
  for (const publish of modes) {
    await fill(store.memory, 3);
    anchors.push(...(await store.l3.anchor({ ...to, publish })).anchors);
  }
  return anchors;
}

describe.for(["receipts", "checkpoint"])("in %s mode", (mode) => {
  test.for([[0], [1], [2], [0, 1, 2]].map((lost) => ({ lost })))(
    "losing bundles $lost is repaired once",
    async ({ lost }) => {
      const [net, store] = [await localnet(), await newStore()];
      const anchors = await anchorEach(store, on(net), [mode, mode, mode]);
      const before = await verdictOn(net, store.key);
      for (const index of lost) net.storage.payloads.delete(anchors[index].location);
      expect(await verdictOn(net, store.key)).toMatchObject({ exit: 3 });

      await fill(store.memory, 1);
      const repaired = await store.l3.anchor(on(net, { repair: true }));
      expect(repaired.lost).toBe(lost.length);
      expect(new Set(repaired.anchors.map(({ publish }) => publish))).toEqual(new Set([mode]));
      expect(await verdictOn(net, store.key)).toMatchObject({ exit: 0, checked: before.checked });
      expect((await store.l3.anchor(on(net, { repair: true }))).anchors).toEqual([]);

      await anchorEach(store, on(net), [mode]);
      expect(await verdictOn(net, store.key)).toMatchObject({
        exit: 0,
        checked: { consistency: await sizeOf(store.memory) },
      });
    },
  );
});

test("a repair leaves out bodies forgotten since, whether they came with their entries or later", async () => {
  const [net, store] = [await localnet(), await newStore({ protect: true })];
  await store.l3.anchor(on(net));
  const [bodiesOnly] = (await store.l3.anchor(on(net, { publish: "ciphertext" }))).anchors;
  const later = (await fill(store.memory, 2)).map(({ id }) => id);
  const [withEntries] = (await store.l3.anchor(on(net, { publish: "ciphertext" }))).anchors;
  await store.memory.forget([store.ids[0], later[0]]);

  for (const { location } of [bodiesOnly, withEntries]) {
    net.storage.payloads.delete(location);
    expect(await verdictOn(net, store.key)).toMatchObject({ exit: 3 });
    await store.l3.anchor(on(net, { repair: true }));
    expect(await verdictOn(net, store.key)).toMatchObject({ exit: 0 });
  }
  expect(bodyIdsAt(net).sort()).toEqual([...store.ids.slice(1), later[1]].sort());
});

test("an outage or a pending bundle is not taken for a loss", async () => {
  const [net, store] = [await localnet(), await newStore()];
  await store.l3.anchor(on(net));
  for (const kind of ["pending", 403]) {
    net.faults.add({ on: "raw", kind });
    await expect(store.l3.anchor(on(net, { repair: true }))).rejects.toMatchObject({ code: "bundle_unavailable" });
  }
  expect(await statesOf(store.l3)).toEqual(["anchored"]);
});

test("an upload that the service accepted and no gateway ever serves gets no memo, and is repaired", async () => {
  const [net, store] = [await localnet(), await newStore()];
  net.faults.observe = (call, when) => {
    if (call === "upload" && when === "acted") net.storage.payloads.set(net.storage.charges[0], Buffer.from("junk"));
  };
  for (const _ of [1, 2]) {
    await expect(store.l3.anchor(on(net, { waitSeconds: 0 }))).rejects.toMatchObject({ code: "bundle_pending" });
  }
  await store.l3.anchor(on(net, { repair: true }));
  expect(await statesOf(store.l3)).toEqual(["abandoned", "anchored"]);
  expect(memosOn(net)).toHaveLength(1);
  expect(await verdictOn(net, store.key)).toMatchObject({ exit: 0 });
});

test("a copy with no journal of a lost bundle can repair it too", async () => {
  const [net, store] = [await localnet(), await newStore({ records: 30 })];
  const copy = await copyOf(store);
  const { anchors } = await store.l3.anchor(on(net, { maxBundleBytes: 8192 }));
  net.storage.payloads.delete(anchors[1].location);
  await expect(copy.l3.anchor(on(net))).rejects.toMatchObject({ code: "bundle_unavailable" });
  await copy.l3.anchor(on(net, { repair: true }));
  expect(await verdictOn(net, store.key)).toMatchObject({ exit: 0, checked: { entries: await sizeOf(copy.memory) } });
});

test("a node that lacks the newest anchor cannot be checked, once --since knows of it", async () => {
  const [net, store] = [await localnet(), await newStore()];
  const anchors = await anchorEach(store, on(net), ["receipts", "receipts", "receipts"]);
  const since = join(tempDir(), "checkpoint");
  writeFileSync(since, await store.memory.checkpoint());
  expect(await verdictOn(net, store.key, "--since", since)).toMatchObject({ exit: 0 });
  for (const { transaction } of anchors) {
    net.chain.omitted.add(transaction);
    expect(await verdictOn(net, store.key, "--since", since)).toMatchObject({ exit: 3 });
    net.chain.omitted.clear();
  }
  for (const call of ["getSignaturesForAddress", "getTransaction", "raw"]) {
    net.faults.add({ on: call, kind: 403, times: Infinity });
    expect(await verdictOn(net, store.key)).toMatchObject({ exit: 3 });
    net.faults.clear();
  }
});

test("nor can one that lacks an anchor which a second node lists", async () => {
  const [net, other, store] = [await localnet(), await localnet(), await newStore()];
  await anchorEach(store, on(net), ["receipts", "receipts"]);
  other.chain.landed.push(net.chain.landed[0]);
  const nodes = { ...net, rpc: other.rpc };
  expect(await verdictOn(nodes, store.key)).toMatchObject({ exit: 0 });
  expect(await verdictOn(nodes, store.key, "--rpc", net.rpc)).toMatchObject({ exit: 3, codes: ["nodes_disagree"] });
  await other.close();
  expect(await verdictOn(nodes, store.key)).toMatchObject({ exit: 3, codes: ["rpc_unreachable"] });
});

describe("in a folder", () => {
  test.for([0, 1, 2])("deleted bundle %i is covered by the next run", async (index) => {
    const [to, store] = [tempDir(), await newStore()];
    await anchorEach(store, { to }, ["receipts", "receipts", "receipts"]);
    rmSync(bundlePaths(to)[index]);
    expect([(await store.l3.anchor({ to })).lost, (await store.l3.anchor({ to })).lost]).toEqual([1, 0]);
    expect(await verdictOn(to, store.key)).toMatchObject({ exit: 0, checked: { entries: await sizeOf(store.memory) } });
  });

  test("a damaged bundle stops a run, and a repair sets it aside", async () => {
    const [to, store] = [tempDir(), await newStore()];
    await anchorEach(store, { to }, ["receipts", "receipts"]);
    const [path] = bundlePaths(to);
    writeFileSync(path, "{");
    await expect(store.l3.anchor({ to })).rejects.toMatchObject({ code: "bundle_damaged" });
    await store.l3.anchor({ to, repair: true });
    expect(readFileSync(`${path}.damaged`, "utf8")).toBe("{");
    expect(await verdictOn(to, store.key)).toMatchObject({ exit: 0, checked: { entries: await sizeOf(store.memory) } });
  });

  test("a lost checkpoint is made again", async () => {
    const [to, store] = [tempDir(), await newStore()];
    await anchorEach(store, { to }, ["checkpoint", "checkpoint", "checkpoint"]);
    rmSync(bundlePaths(to)[1]);
    expect(await verdictOn(to, store.key)).toMatchObject({ exit: 3 });
    await store.l3.anchor({ to, repair: true });
    expect(await verdictOn(to, store.key)).toMatchObject({ exit: 0, checked: { entries: 0 } });
  });
});
