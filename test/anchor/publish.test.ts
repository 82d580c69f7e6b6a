import { existsSync, readFileSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "better-sqlite3";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { fetchLog } from "../../anchor/read-back/fetch-log.js";
import { JournalTables } from "../../src/store/outside/journal.js";
import { Store } from "../../src/store/store.js";
import { filesUnder, tempDir } from "../support/files.js";
import { localnet } from "../support/localnet.js";
import {
  bodyIdsAt,
  bundlePaths,
  bundlesAt,
  copyOf,
  fill,
  newStore,
  on,
  sizeOf,
  statesOf,
  verdictOn,
} from "./support.js";

const MODES = ["checkpoint", "receipts", "ciphertext"];
const ORDERS = MODES.flatMap((a) =>
  MODES.filter((b) => b !== a).map((b) => [a, b, MODES.find((c) => c !== a && c !== b)]),
);

test("all three modes, in any order, verify as far as each has published, and read back", {
  tags: "slow",
}, async () => {
  const store = await newStore({ protect: true });
  for (const order of ORDERS) {
    const [net, folder] = [await localnet(), tempDir()];
    const expected = { entries: 0, bodies: 0 };
    for (const publish of order) {
      store.ids.push(...(await fill(store.memory, 2)).map(({ id }) => id));
      const size = await sizeOf(store.memory);
      if (publish !== "checkpoint") expected.entries = size;
      if (publish === "ciphertext") expected.bodies = store.ids.length;
      for (const [place, to] of [
        [net, on(net)],
        [folder, { to: folder }],
      ]) {
        await store.l3.anchor({ ...to, publish });
        expect(await verdictOn(place, store.key)).toMatchObject({
          exit: 0,
          checked: { consistency: size, ...expected },
        });
      }
    }
    const log = await fetchLog(store.key, { network: "localnet", rpc: net.rpc, gateway: net.gateway });
    const read = { seqs: [], ids: [] };
    for await (const { entries, bodies } of log.batches()) {
      read.seqs.push(...entries.map(({ seq }) => seq));
      read.ids.push(...bodies.map(({ id }) => id));
    }
    expect(log.checkpoint).toBe(await store.memory.checkpoint());
    expect(read).toEqual({ seqs: [...Array(expected.entries).keys()], ids: store.ids.slice(0, expected.bodies) });
  }
});

test("any mix of writes, forgets, modes, limits and losses leaves a folder that verifies", {
  tags: "slow",
}, async () => {
  const { memory, l3, key } = await newStore({ protect: true });
  const step = fc.record({
    writes: fc.nat(8),
    forgets: fc.boolean(),
    publish: fc.constantFrom(...MODES),
    maxBundleBytes: fc.integer({ min: 8192, max: 40_000 }),
    loses: fc.option(fc.nat(), { freq: 2 }),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 2, maxLength: 4 }), async (steps) => {
    const to = tempDir();
    for (const { writes, forgets, loses, ...options } of steps) {
      const written = await fill(memory, writes + 1);
      if (forgets) await memory.forget(written[0].id);
      const { anchors } = await l3.anchor({ to, ...options });
      for (const { location } of anchors)
        expect(statSync(join(to, location)).size).toBeLessThanOrEqual(options.maxBundleBytes);
      expect((await l3.anchor({ to, ...options })).anchors).toEqual([]);
      const { checked } = await verdictOn(to, key);
      if (loses !== null) {
        rmSync(bundlePaths(to)[loses % bundlePaths(to).length]);
        await l3.anchor({ to, repair: true, maxBundleBytes: options.maxBundleBytes });
      }
      const verdict = await verdictOn(to, key);
      expect(verdict).toMatchObject({
        codes: [],
        checked: { consistency: await sizeOf(memory), entries: checked.entries },
      });
      if (forgets) expect(bodyIdsAt(to)).not.toContain(written[0].id);
    }
  });
  await fc.assert(property, { seed: 4, numRuns: 5, endOnFailure: true });
});

describe("a record forgotten while its bundle waits", () => {
  const ciphertext = (net, more) => on(net, { publish: "ciphertext", ...more });

  test("is never sent, and its ciphertext leaves the journal", async () => {
    const [net, store] = [await localnet(), await newStore({ protect: true })];
    const folder = tempDir();
    await (await copyOf(store)).l3.anchor({ to: folder, publish: "ciphertext" });
    const { data } = bundlesAt(folder)[0].records.find(({ id }) => id === store.ids[0]);
    const isInStore = () =>
      [...filesUnder(dirname(store.path)).values()].some((bytes) => bytes.includes(data.slice(0, 24)));

    net.faults.add({ on: "getBalance", kind: 403 });
    await expect(store.l3.anchor(ciphertext(net))).rejects.toThrow();
    expect([await statesOf(store.l3), isInStore()]).toEqual([["prepared"], true]);
    expect((await store.memory.forget(store.ids[0])).published).toBeUndefined();
    expect([await statesOf(store.l3), isInStore()]).toEqual([[], false]);

    await store.l3.anchor(ciphertext(net));
    expect(bodyIdsAt(net)).not.toContain(store.ids[0]);
    expect(await verdictOn(net, store.key)).toMatchObject({ exit: 0, checked: { tombstones: 1 } });

    const { published } = await store.memory.forget(store.ids[1]);
    expect(published).toMatchObject([{ network: "localnet", certain: true, records: [store.ids[1]] }]);
  });

  test("is not sent by the retry of a run under way, and is reported as possibly published", async () => {
    const [net, store] = [await localnet(), await newStore({ protect: true })];
    let forgotten;
    net.faults.add({ on: "upload", kind: 503 });
    net.faults.observe = async (call) => {
      if (call === "upload") forgotten ??= await store.memory.forget(store.ids[0]);
    };
    await store.l3.anchor(ciphertext(net));
    expect(forgotten.published).toMatchObject([{ certain: false, records: [store.ids[0]] }]);
    expect(await statesOf(store.l3)).toEqual(["abandoned", "anchored"]);
    expect(bodyIdsAt(net)).toEqual(store.ids.slice(1));
    expect(await verdictOn(net, store.key)).toMatchObject({ exit: 0 });
  });

  test.each(["folder", "network"])("is not sent to a %s if that is just after the journal said so", async (kind) => {
    const store = await newStore({ protect: true });
    const place = kind === "folder" ? tempDir() : await localnet();
    const advance = vi.spyOn(JournalTables.prototype, "advance");
    const { write } = Store.prototype;
    const spy = vi.spyOn(Store.prototype, "write").mockImplementation(async function (...args) {
      const result = await write.apply(this, args);
      if (advance.mock.calls.length === 0) return result;
      expect(result.state).toBe("sending");
      spy.mockRestore();
      await store.memory.forget(store.ids[0]);
      return result;
    });
    onTestFinished(() => vi.restoreAllMocks());
    await store.l3.anchor(kind === "folder" ? { to: place, publish: "ciphertext" } : ciphertext(place));
    expect(await statesOf(store.l3)).toEqual(["abandoned", "anchored"]);
    expect(bodyIdsAt(place)).toEqual(store.ids.slice(1));
  });
});

test("a waiting bundle of ciphertext is dropped by a run that asks for less", async () => {
  const [net, store] = [await localnet(), await newStore({ protect: true })];
  net.faults.add({ on: "upload", kind: 402 });
  await expect(store.l3.anchor(on(net, { publish: "ciphertext" }))).rejects.toThrow();
  await store.l3.anchor(on(net));
  expect(bundlesAt(net)).toMatchObject([{ records: [] }]);
});

test("held and rejected bodies stay at home, with their names, and one that is approved follows later", async () => {
  const [to, { memory, l3, ids }] = [tempDir(), await newStore({ protect: true })];
  const agent = memory.as({ agent: "scout" });
  const held = [];
  for (const subject of ["Imre", "Oona"])
    held.push(await agent.remember(`${subject} rows`, { subject, origin: "external" }));
  await memory.review.reject(held[1].id);
  await l3.anchor({ to, publish: "ciphertext" });
  expect(bodyIdsAt(to)).toEqual(ids);

  await memory.review.approve(held[0].id);
  // Its record, its approval and its subject's name.
  expect((await l3.anchor({ to, publish: "ciphertext" })).anchors).toMatchObject([{ bodies: 3 }]);
  expect(bodyIdsAt(to)).toContain(held[0].id);
  expect(await verdictOn(to, memory.verifierKey)).toMatchObject({ exit: 0 });
  await expect(agent.l3.anchor({ to })).rejects.toMatchObject({ code: "owner_only" });
});

test("a body larger than the limit goes in a bundle of its own", async () => {
  const [to, { memory, l3, key }] = [tempDir(), await newStore({ protect: true })];
  const { id } = await memory.remember("A parcel left the depot. ".repeat(800));
  await fill(memory, 1);
  const { anchors } = await l3.anchor({ to, publish: "ciphertext", maxBundleBytes: 8192 });
  expect(anchors.filter(({ bytes }) => bytes > 8192)).toMatchObject([{ entries: 1, bodies: 1 }]);
  expect(bodyIdsAt(to)).toContain(id);
  expect(await verdictOn(to, key)).toMatchObject({ exit: 0 });
});

test("ciphertext needs a protected keyring", async () => {
  const [to, { l3 }] = [join(tempDir(), "out"), await newStore()];
  await expect(l3.anchor({ to, publish: "ciphertext" })).rejects.toMatchObject({ code: "keys_unprotected" });
  expect(existsSync(to)).toBe(false);
});

test("a dry run needs no wallet, changes nothing, and foretells the bundles and the fee", async () => {
  const [net, { l3 }] = [await localnet(), await newStore({ records: 30 })];
  const dry = await l3.anchor(on(net, { dryRun: true, wallet: undefined, maxBundleBytes: 8192 }));
  expect([await l3.status(), net.storage.charges, net.chain.landed]).toEqual([[], [], []]);
  expect(dry.planned.length).toBeGreaterThan(2);
  expect(BigInt(dry.cost.winc)).toBeGreaterThan(0n);

  const real = await l3.anchor(on(net, { maxBundleBytes: 8192 }));
  expect(real.anchors).toMatchObject(dry.planned);
  expect(real.reveals).toEqual(dry.reveals);
  expect(net.chain.landed.reduce((sum, { fee }) => sum + fee, 0)).toBe(dry.cost.lamports);
  expect([...net.storage.payloads.values()].map(({ length }) => length)).toEqual(dry.planned.map(({ bytes }) => bytes));
});

test("a folder is the same by any path, and whatever its bundles are renamed or reformatted to", async () => {
  const [parent, { l3 }] = [tempDir(), await newStore()];
  await l3.anchor({ to: join(parent, "a b/new") });
  symlinkSync(join(parent, "a b/new"), join(parent, "link"));
  const to = join(parent, "link/");
  renameSync(bundlePaths(to)[0], join(to, "renamed.json"));
  writeFileSync(join(to, "notes.json"), "{}");
  expect(await l3.anchor({ to })).toMatchObject({ anchors: [], adopted: 0 });
  writeFileSync(
    join(to, "renamed.json"),
    JSON.stringify(JSON.parse(readFileSync(join(to, "renamed.json"), "utf8")), null, 2),
  );
  expect((await l3.anchor({ to })).anchors).toEqual([]);
});

test("another store's folder is refused", async () => {
  const to = tempDir();
  await (await newStore()).l3.anchor({ to });
  await expect((await newStore()).l3.anchor({ to })).rejects.toMatchObject({ code: "foreign_file" });
  expect(bundlePaths(to)).toHaveLength(1);
});

test.for([
  "UPDATE entries SET whole = replace(json, '\"active\"', '\"archived\"') WHERE seq = 3",
  "UPDATE entries SET whole = replace(json, '\"active\"', '\"archived\"') WHERE seq = 39",
  "DELETE FROM entries WHERE seq = 3",
])("a damaged log is never published: %s", async (damage) => {
  const [to, { l3, path }] = [tempDir(), await newStore({ records: 40 })];
  new Database(path).exec(damage).close();
  await expect(l3.anchor({ to })).rejects.toMatchObject({ code: expect.stringMatching(/_damaged$/) });
  await expect(l3.tiles(to)).rejects.toMatchObject({ code: expect.stringMatching(/_damaged$/) });
  expect(filesUnder(to).size).toBe(0);
});
