/** @module-tag slow */
import { cpSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { networkSettingsOf } from "../../anchor/settings.js";
import { journalOf } from "../../src/store/anchoring.js";
import { recovered } from "../keys/support.js";
import { memseal } from "../support/commands.js";
import { filesUnder, tempDir } from "../support/files.js";
import { localnet } from "../support/localnet.js";
import { forward } from "../support/loopback.js";
import { nightlyStore, outcomesOf, served, witnessWithState } from "./routine-support.js";
import { bodyIdsAt, bundlesAt, copyOf, fill, memosOn, newStore, on, sizeOf, verdictOn } from "./support.js";

const ALL = { all: true };
const entriesAt = (place) => bundlesAt(place).flatMap(({ log }) => log.entries);

test("every destination is brought up to date, each as it was last given", async () => {
  const [{ memory, l3, key }, net, witness] = [await nightlyStore(), await localnet(), await witnessWithState()];
  const [to, site] = [tempDir(), tempDir()];
  await expect(l3.anchor(ALL)).rejects.toMatchObject({ code: "no_destination" });
  await l3.anchor({ to, publish: "ciphertext", maxBundleBytes: 8192, witnesses: [witness.address] });
  await l3.anchor(on(net, { publish: "checkpoint", wallet: relative(".", net.wallet) }));
  await l3.tiles(site);
  const [{ id }] = await fill(memory, 20);
  const size = await sizeOf(memory);

  const before = [filesUnder(to), filesUnder(site), memosOn(net), witness.state.size];
  expect(await l3.anchor({ ...ALL, dryRun: true })).toMatchObject({ ok: true, dryRun: true });
  expect([filesUnder(to), filesUnder(site), memosOn(net), witness.state.size]).toEqual(before);

  const { ok, destinations } = await l3.anchor(ALL);
  expect([ok, destinations.map((one) => one.size)]).toEqual([true, [size, size, size, size]]);
  const { anchors } = destinations.find(({ kind }) => kind === "folder").result;
  expect(anchors.length).toBeGreaterThan(1);
  expect(bodyIdsAt(to)).toContain(id);
  expect(await verdictOn(to, key, "--witness", witness.key)).toMatchObject({ exit: 0 });
  expect([memosOn(net).length, entriesAt(net)]).toEqual([2, []]);
  expect(readFileSync(join(site, "checkpoint"), "utf8")).toBe(await memory.checkpoint());
  await expect(l3.anchor({ ...ALL, publish: "ciphertext" })).rejects.toMatchObject({ kind: "input" });
});

test("`all` reveals no more than was last given: not after a repair, a dry run or a failed run", async () => {
  const [{ memory, l3 }, to, net] = [await nightlyStore(), tempDir(), await localnet()];
  await l3.anchor({ to, publish: "ciphertext" });
  await l3.anchor({ to, publish: "checkpoint" });
  await l3.anchor({ to, repair: true });
  await l3.anchor({ to, publish: "ciphertext", dryRun: true });
  await l3.anchor(on(net));
  net.faults.add({ on: "getGenesisHash", kind: 403 });
  await expect(l3.anchor(on(net, { publish: "checkpoint" }))).rejects.toMatchObject({ kind: "unchecked" });
  await expect(l3.anchor(on(net, { wallet: "no such file" }))).rejects.toMatchObject({ kind: "input" });
  const before = [entriesAt(to), entriesAt(net)];
  await fill(memory, 1);
  expect(await l3.anchor(ALL)).toMatchObject({ ok: true });
  expect([entriesAt(to), entriesAt(net)]).toEqual(before);
});

test("a recovered store goes on with its settings, but with the lesser mode that later anchors show", async () => {
  const [{ memory, l3, passphrase }, to, net] = [await nightlyStore(), tempDir(), await localnet()];
  await l3.anchor({ to, publish: "ciphertext" });
  await l3.anchor(on(net));
  const parts = await memory.keys.backup(tempDir(), { keysTo: join(tempDir(), "keys") });
  await l3.anchor({ to, publish: "receipts" });
  const again = (await recovered({ ...parts, passphrase })).memory;
  const [{ id }] = await fill(again, 1);
  expect(outcomesOf(await again.l3.anchor(ALL))).toEqual({ folder: "ok", localnet: "ok" });
  expect(bodyIdsAt(to)).not.toContain(id);
});

test("with no settings, as release 1 left it, a folder goes by its anchors and a network is refused", async () => {
  const [{ memory, l3, context }, to, net] = [await nightlyStore(), tempDir(), await localnet()];
  await l3.anchor({ to, publish: "checkpoint" });
  await l3.anchor(on(net));
  const journal = journalOf(context.store);
  for (const note of journal.notes()) await journal.note({ ...note, settings: undefined });
  await fill(memory, 1);
  expect(outcomesOf(await l3.anchor(ALL))).toEqual({ folder: "ok", localnet: "settings_missing" });
  expect([bundlesAt(to).length, entriesAt(to)]).toEqual([2, []]);
});

test("a URL that may hold a secret is not kept, nor replaced by another, until it is given in a file", async () => {
  const [{ memory, l3, dir }, net, witness] = [await nightlyStore(), await localnet(), await witnessWithState()];
  const node = await served((request) => forward(net.rpc, { ...request, url: "/" }));
  const [rpc, witnessUrl] = [`${node.url}/?api-key=sesame`, `${witness.url}/sesame`];
  await l3.anchor(on(net, { rpc }));
  await l3.cosign([`${witness.key}@${witnessUrl}`]);
  await l3.anchor({ to: tempDir() });
  const asked = net.faults.calls.length;
  const refused = await l3.anchor(ALL);
  expect(outcomesOf(refused)).toEqual({ folder: "ok", localnet: "settings_missing", witness: "settings_missing" });
  expect(refused.destinations[1].error.message).toMatch(/`rpc` was not kept.*file:PATH/);
  expect(net.faults.calls).toHaveLength(asked);

  const [rpcFile, witnessFile, away] = [join(tempDir(), "my node"), join(tempDir(), "a@b"), tempDir()];
  writeFileSync(rpcFile, `\ufeff${rpc}\r\n`, "utf16le");
  writeFileSync(witnessFile, `${witnessUrl}\n`);
  await l3.anchor(on(net, { rpc: `file:${rpcFile}` }));
  await l3.cosign([`${witness.key}@file:${witnessFile}`]);
  await memory.keys.backup(join(away, "data"), { keysTo: join(away, "keys") });
  node.requests.length = 0;
  expect(await l3.anchor(ALL)).toMatchObject({ ok: true });
  expect(new Set(node.requests.map(({ url }) => url))).toEqual(new Set(["/?api-key=sesame"]));
  for (const [path, bytes] of [...filesUnder(dir), ...filesUnder(away)])
    expect(bytes.includes("sesame"), path).toBe(false);

  writeFileSync(rpcFile, "sesame");
  expect((await l3.anchor(ALL)).destinations[1].error.message).toMatch(
    /my node must hold one http[^e]*URL, and nothing else\.$/,
  );
});

test("of a public network, only the well-known hosts and loopback are kept", () => {
  const gateway = ["https://arweave.net", "https://sesame.gateway.example"];
  expect(networkSettingsOf({ network: "mainnet", rpc: "http://127.0.0.1:8899", gateway, wallet: "5esame" })).toEqual({
    rpc: "http://127.0.0.1:8899",
    gateway: ["https://arweave.net", null],
    wallet: null,
  });
});

test("a folder that now leads elsewhere does not take its mode along", async () => {
  const [{ l3 }, to, open] = [await nightlyStore(), join(tempDir(), "private"), tempDir()];
  await l3.anchor({ to, publish: "ciphertext" });
  renameSync(to, `${to}-old`);
  symlinkSync(open, to);
  expect(outcomesOf(await l3.anchor(ALL))).toEqual({ folder: "destination_missing" });
  expect(bundlesAt(open)).toEqual([]);
});

test("a fork on a network, or at a witness, stops the run before a folder gets a bundle", async () => {
  for (const where of ["network", "witness"]) {
    const [store, to, net, witness] = [await newStore(), tempDir(), await localnet(), await witnessWithState()];
    const publish = ({ l3 }) => (where === "network" ? l3.anchor(on(net)) : l3.cosign([witness.address]));
    await store.l3.anchor({ to });
    await publish(store);
    const copy = await copyOf(store);
    await fill(copy.memory, 2);
    await publish(copy);
    await fill(store.memory, 1);
    expect((await store.l3.check()).destinations.map(({ state }) => state)).toEqual(["behind", "forked"]);
    expect((await store.l3.destinations()).filter(({ forked }) => forked)).toEqual([]);
    await expect(store.l3.anchor(ALL)).rejects.toMatchObject({ code: "would_fork" });
    expect(bundlesAt(to)).toHaveLength(1);
  }
});

test("a destination that was reset is neither published to nor nagged about, and its ciphertext stays known", async () => {
  const [{ memory, l3, ids }, witness, net] = [await nightlyStore(), await witnessWithState(), await localnet()];
  const [kept, dropped] = [tempDir(), tempDir()];
  await l3.anchor({ to: kept, witnesses: [witness.address] });
  await l3.anchor({ to: dropped, publish: "ciphertext" });
  net.faults.add({ on: "sendTransaction", kind: "holdFinality" });
  await expect(l3.anchor(on(net, { waitSeconds: 0 }))).rejects.toMatchObject({ code: "memo_pending" });
  expect(await l3.destinations()).toHaveLength(4);
  for (const place of [dropped, "witness.example", "localnet"]) await l3.reset(place);

  const before = [witness.requests.length, net.faults.calls.length, filesUnder(dropped)];
  expect((await memory.forget([ids[0]])).published).toMatchObject([{ destination: dropped }]);
  expect((await l3.anchor(ALL)).destinations).toMatchObject([{ place: kept, ok: true }]);
  expect((await l3.check()).destinations).toMatchObject([{ place: kept, state: "there" }]);
  expect([witness.requests.length, net.faults.calls.length, filesUnder(dropped)]).toEqual(before);
  expect((await memory.keys.doctor()).findings.find(({ check }) => check === "anchors").level).toBe("ok");
});

test("`l3 --all` goes on past a failure, lists each destination, and exits with the gravest status", async () => {
  const [{ memory, l3, path }, root] = [await newStore(), tempDir()];
  const [away, foreign, sound] = ["a", "b", "c"].map((name) => join(root, name));
  const run = (...args) => memseal(["l3", ...args, "--db", path]);
  expect(await run("--all")).toMatchObject({ status: 2 });
  for (const to of [away, foreign, sound]) await l3.anchor({ to });
  await fill(memory, 1);
  renameSync(away, `${away}-unmounted`);
  const first = await run("--all", "--heartbeat");
  expect(first.status).toBe(3);
  expect(first.stdout).toMatch(
    /^FAILED {2}folder .*a: .*Mount its disk.*\nok .*b: 5 entries, with 1 new bundle of receipts\.\nok /,
  );
  expect(await run("status", "--check")).toMatchObject({
    status: 3,
    stdout: expect.stringMatching(/^UNREACHABLE.*\n.*\nthere/),
  });

  const [other, theirs] = [await newStore(), tempDir()];
  await other.l3.anchor({ to: theirs });
  cpSync(theirs, foreign, { recursive: true });
  const second = await run("--all", "--json");
  expect([second.status, second.json().destinations.map(({ error }) => error?.code)]).toEqual([
    1,
    ["destination_missing", "foreign_file", undefined],
  ]);
  const lines = (await run("status")).stdout.split("\n");
  expect(lines[0]).toMatch(/^folder .*a: 4 entries; 1 behind; receipts; 1 anchor, the newest 20/);
  expect(lines.filter((line) => line.startsWith("anchored"))).toHaveLength(3);
  expect((await run("status", "--all")).stdout.match(/^anchored/gm)).toHaveLength(5);
});
