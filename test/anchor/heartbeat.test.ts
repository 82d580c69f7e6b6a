/** @module-tag slow */
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseBundle } from "../../verify/core/bundle.js";
import { parseVerifierKey } from "../../verify/core/note.js";
import { recovered } from "../keys/support.js";
import { tempDir } from "../support/files.js";
import { localnet } from "../support/localnet.js";
import { nightlyStore } from "./routine-support.js";
import { bundlesAt, fill, memosOn, on, verdictOn } from "./support.js";

const BEAT = { all: true, heartbeat: true };

test("an idle folder gets one empty bundle a day, and a busy one needs none", async () => {
  const [{ memory, l3, key, clock }, to] = [await nightlyStore(), tempDir()];
  const beat = async () => (await l3.anchor({ to, heartbeat: true })).anchors;
  expect(await beat()).toMatchObject([{ size: 4, entries: 4 }]);
  for (let day = 0; day < 2; day++) {
    expect(await beat()).toMatchObject([{ size: 4, entries: 0, bodies: 0, heartbeat: true }]);
    expect(await beat()).toEqual([]);
    clock.advanceDays(1);
    expect((await l3.anchor({ to })).anchors).toEqual([]);
  }
  await fill(memory, 1);
  expect(await beat()).toMatchObject([{ size: 5, entries: 1 }]);
  expect(await verdictOn(to, key)).toMatchObject({ exit: 0, checked: { entries: 5 } });
  expect((await memory.governanceReport()).asserted.anchors.map(({ size }) => size)).toEqual([4, 5]);
});

test("in a folder a heartbeat does not hide the loss of the anchor before it, and its own loss needs no repair", async () => {
  const [{ l3, key, clock }, to] = [await nightlyStore(), tempDir()];
  const run = async (more) => (await l3.anchor({ to, publish: "checkpoint", ...more })).anchors;
  const [[first], [beat]] = [await run(), await run({ heartbeat: true })];
  rmSync(join(to, first.location));
  expect(await verdictOn(to, key)).toMatchObject({ codes: ["bundle_missing"] });
  expect(await run()).toHaveLength(1);
  rmSync(join(to, beat.location));
  clock.advanceDays(1);
  expect(await run({ repair: true })).toEqual([]);
  expect(await verdictOn(to, key)).toMatchObject({ exit: 0 });
  expect(await l3.check()).toMatchObject({ ok: true });
});

test.each(["checkpoint", "receipts"])(
  "on a network in %s mode each run beats, and one repair covers lost beats",
  async (publish) => {
    const [{ l3, key }, net] = [await nightlyStore(), await localnet()];
    await l3.anchor(on(net, { publish }));
    const calls = [];
    for (let run = 0; run < 3; run++) {
      const before = net.faults.calls.length;
      await l3.anchor(BEAT);
      calls.push(net.faults.calls.length - before);
    }
    expect([memosOn(net).length, new Set(calls).size]).toEqual([4, 1]);
    expect(await verdictOn(net, key)).toMatchObject({ exit: 0 });

    for (const { location } of (await l3.status()).slice(1)) net.storage.payloads.delete(location);
    expect(await verdictOn(net, key)).toMatchObject({ exit: 3 });
    expect((await l3.anchor(on(net, { repair: true }))).anchors).toHaveLength(1);
    expect(await verdictOn(net, key)).toMatchObject({ exit: 0 });
    expect((await l3.anchor(on(net, { repair: true }))).anchors).toEqual([]);
  },
);

test("a heartbeat that was cut short is finished, and not made twice", async () => {
  const [{ l3 }, net] = [await nightlyStore(), await localnet()];
  await l3.anchor(on(net, { waitSeconds: 0 }));
  net.faults.add({ on: "raw", kind: 404 });
  expect(await l3.anchor(BEAT)).toMatchObject({ ok: false });
  expect(await l3.anchor(BEAT)).toMatchObject({ ok: true });
  expect(memosOn(net)).toHaveLength(2);
});

test("a recovery reads through heartbeats, and goes on from the last", async () => {
  const [{ memory, l3, key, passphrase }, to, net] = [await nightlyStore(), tempDir(), await localnet()];
  await l3.anchor({ to });
  await l3.anchor(on(net));
  const parts = await memory.keys.backup(tempDir(), { keysTo: join(tempDir(), "keys") });
  for (let run = 0; run < 3; run++) await l3.anchor(BEAT);
  const again = (await recovered({ ...parts, passphrase })).memory;
  expect(await again.l3.status()).toHaveLength((await l3.status()).length);
  await fill(again, 1);
  const { destinations } = await again.l3.anchor(BEAT);
  for (const { result } of destinations)
    expect(result).toMatchObject({ adopted: 0, lost: 0, anchors: [{ entries: 1 }] });
  for (const place of [to, net]) expect(await verdictOn(place, key)).toMatchObject({ exit: 0 });
});

test("tiles get heartbeat.json, which stays in step with their checkpoint and is no anchor", async () => {
  const [{ memory, l3, key, clock }, site] = [await nightlyStore(), tempDir()];
  const file = join(site, "heartbeat.json");
  const beat = () => parseBundle(readFileSync(file), parseVerifierKey(key));
  await l3.tiles(site);
  expect(bundlesAt(site)).toEqual([]);
  await l3.anchor(BEAT);
  const first = beat();
  expect(first).toMatchObject({ previousSize: 0, entries: [], bodies: [], checkpoint: { size: 4 } });
  clock.advanceDays(1);
  await l3.anchor(BEAT);
  expect(beat().createdAt > first.createdAt).toBe(true);
  await fill(memory, 1);
  await l3.tiles(site);
  expect(beat().checkpoint.note).toBe(readFileSync(join(site, "checkpoint"), "utf8"));

  writeFileSync(file, '{"site":"up"}');
  await l3.tiles(site);
  await expect(l3.tiles(site, { heartbeat: true })).rejects.toMatchObject({ code: "foreign_file" });
  expect(readFileSync(file, "utf8")).toBe('{"site":"up"}');
});
