// @module-tag slow
import { cpSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { openCheckpoint, parseVerifierKey } from "../../verify/core/note.js";
import { tempDir } from "../support/files.js";
import { landMemo, localnet } from "../support/localnet.js";
import { bundlesAt, copyOf, fill, memosOn, newStore, on, sizeOf, statesOf, verdictOn } from "./support.js";

async function placeOf(kind) {
  const place = kind === "folder" ? tempDir() : await localnet();
  return { place, to: kind === "folder" ? { to: place } : on(place) };
}

describe.for(["folder", "localnet"])("on a %s", (kind) => {
  test("a copy that is behind the newest anchor, or has gone its own way, refuses", async () => {
    const [{ place, to }, store] = [await placeOf(kind), await newStore()];
    await store.l3.anchor(to);
    const copy = await copyOf(store);
    await fill(store.memory, 2);
    await store.l3.anchor(to);

    for (const more of [1, 1, 5]) {
      await fill(copy.memory, more);
      await expect(copy.l3.anchor(to)).rejects.toMatchObject({ code: "would_fork", kind: "refused" });
    }
    await expect(copy.l3.anchor({ ...to, dryRun: true })).rejects.toMatchObject({ code: "would_fork" });
    await expect(copy.l3.anchor({ ...to, repair: true })).rejects.toMatchObject({ code: "would_fork" });
    expect(bundlesAt(place)).toHaveLength(2);
    expect(await verdictOn(place, store.key)).toMatchObject({ exit: 0 });
  });

  test("a copy that extends anchors it never made goes on from them, and repeats nothing", async () => {
    const [{ place, to }, store] = [await placeOf(kind), await newStore({ records: 30 })];
    const copy = await copyOf(store);
    const { anchors } = await store.l3.anchor({ ...to, maxBundleBytes: 8192 });
    await fill(copy.memory, 2);

    expect(await copy.l3.anchor(to)).toMatchObject({ adopted: anchors.length, anchors: [{ entries: 2 }] });
    expect(await verdictOn(place, store.key)).toMatchObject({
      exit: 0,
      checked: { entries: await sizeOf(copy.memory) },
    });
  });
});

test("a copy taken while a bundle waited does not anchor it a second time", async () => {
  const [net, store] = [await localnet(), await newStore()];
  net.faults.add({ on: "upload", kind: 402 });
  await expect(store.l3.anchor(on(net))).rejects.toThrow();
  const copy = await copyOf(store);
  await store.l3.anchor(on(net));

  expect(await copy.l3.anchor(on(net))).toMatchObject({ adopted: 1, anchors: [] });
  expect(await statesOf(copy.l3)).toEqual(["abandoned", "anchored"]);
  expect(memosOn(net)).toHaveLength(1);
});

describe.for([2, 5])(
  "a fork of 2 entries against %i, forced past the check, is convicted by both checkpoints",
  (more) => {
    async function forked() {
      const store = await newStore();
      const copy = await copyOf(store);
      await fill(store.memory, 2);
      await fill(copy.memory, more);
      return { store, copy, checkpoints: [await store.memory.checkpoint(), await copy.memory.checkpoint()] };
    }

    function expectConvicted(verdict, key, checkpoints) {
      expect(verdict).toMatchObject({ exit: 1, codes: ["fork"] });
      expect(verdict.problems[0].evidence.toSorted()).toEqual(checkpoints.toSorted());
      for (const note of verdict.problems[0].evidence) openCheckpoint(note, parseVerifierKey(key));
    }

    test("through a node that hides the other anchor", async () => {
      const [net, { store, copy, checkpoints }] = [await localnet(), await forked()];
      net.chain.omitted.add((await store.l3.anchor(on(net))).anchors[0].transaction);
      await copy.l3.anchor(on(net));
      net.chain.omitted.clear();
      expectConvicted(await verdictOn(net, store.key), store.key, checkpoints);
    });

    test("by merging two folders", async () => {
      const [one, other, { store, copy, checkpoints }] = [tempDir(), tempDir(), await forked()];
      await store.l3.anchor({ to: one });
      await copy.l3.anchor({ to: other });
      cpSync(other, one, { recursive: true });
      expectConvicted(await verdictOn(one, store.key), store.key, checkpoints);
    });
  },
);

test("a stranger's memo and a failed transaction are ignored by the writer, and counted by the verifier", async () => {
  const [net, store] = [await localnet(), await newStore()];
  net.faults.add({ on: "sendTransaction", kind: "failTransaction" });
  await store.l3.anchor(on(net));
  const forged = memosOn(net)[0].replace(/log=\d+/, "log=999");
  landMemo(net, forged, { mention: parseVerifierKey(store.key).anchorAddress });

  await fill(store.memory, 1);
  expect(await store.l3.anchor(on(net))).toMatchObject({ adopted: 0, anchors: [{ entries: 1 }] });
  expect(await verdictOn(net, store.key)).toMatchObject({ exit: 0, ignored: { failed: 1, strangers: 1 } });
});
