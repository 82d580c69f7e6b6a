// A recovery reads the destinations that its backup names, and never goes on as if they had nothing to say.
// @module-tag slow
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { urlsToKeep } from "../../anchor/places.js";
import { readBack } from "../../anchor/read-back/read-back.js";
import { startWitness } from "../../scripts/fixtures/witness.mjs";
import { recoverMemory } from "../../src/index.js";
import { bundlePaths, on, statesOf, verdictOn } from "../anchor/support.js";
import { memseal } from "../support/commands.js";
import { filesUnder, tempDir } from "../support/files.js";
import { localnet } from "../support/localnet.js";
import { everythingReadable } from "../support/memory.js";
import { ALICE, BOB, edited, expectSound, household, ON_ANOTHER_MACHINE, recovered, refusal } from "./support.js";

const passphrase = "correct horse";
const MISSING = { code: "destination_missing" };
const anchorsFinding = async (memory) => (await memory.keys.doctor()).findings.find(({ check }) => check === "anchors");

/** A store that published, was backed up, forgot Alice, and published again. */
async function erasedAfterBackup(publish) {
  const home = await household({ passphrase });
  await publish(home.memory.l3);
  const parts = { ...(await home.backup()), passphrase };
  await home.memory.forgetSubject("alice");
  await publish(home.memory.l3);
  return { ...home, parts };
}

async function onDisk(options = {}) {
  const root = tempDir();
  const [to, away] = [join(root, "mnt"), join(root, "disk")];
  const home = await erasedAfterBackup((l3) => l3.anchor({ to, ...options }));
  return { ...home, to, elsewhere: away, unmount: () => renameSync(to, away), mount: () => renameSync(away, to) };
}

test.for(["folder", "tiles", "localnet"])("an erasure that only the %s shows stays, unasked", async (kind) => {
  const place = kind === "localnet" ? await localnet() : tempDir();
  const publish = (l3) =>
    kind === "tiles" ? l3.tiles(place) : l3.anchor(kind === "folder" ? { to: place } : on(place));
  const { memory, parts } = await erasedAfterBackup(publish);

  const again = await recovered(parts);
  await expectSound(again.memory, BOB);
  expect(everythingReadable(again.context)).not.toMatch(/alice|quince/i);
  expect(again.result).toMatchObject({ unread: [], precautions: [] });
  expect(await again.memory.l3.status()).toEqual(await memory.l3.status());
  await publish(again.memory.l3);
  if (kind !== "tiles") expect(await verdictOn(place, memory.verifierKey)).toMatchObject({ exit: 0 });
});

test.for([0, 1])("of two destinations, number %i is ahead and decides", async (ahead) => {
  const { memory, backup } = await household();
  const folders = [tempDir(), tempDir()];
  for (const to of folders) await memory.l3.anchor({ to });
  const parts = await backup();
  await memory.forgetSubject("alice");
  await memory.l3.anchor({ to: folders[ahead] });
  await expectSound((await recovered({ ...parts, anchors: { from: folders[1 - ahead] } })).memory, BOB);

  rmSync(folders[ahead], { recursive: true });
  const refused = await refusal(recovered({ ...parts, anchors: { from: folders[1 - ahead] } }));
  expect([refused.code, refused.message]).toEqual(["needs_accept_older", expect.stringContaining(folders[ahead])]);
});

describe("anchors that cannot be read", () => {
  test("stop a recovery, which says what may come back and leaves nothing", async () => {
    const { parts, to, unmount } = await onDisk();
    unmount();
    const path = join(tempDir(), "memory.db");
    for (const asNew of [false, true, false]) {
      const { code, message } = await refusal(recoverMemory({ ...parts, path, asNew }));
      expect(code).toBe("needs_accept_older");
      expect(message).toMatch(/erased.*may come back.*legal holds and slashes.*`acceptOlder: true`/);
      mkdirSync(to, { recursive: true });
    }
    expect(existsSync(path)).toBe(false);
  });

  test("include a folder that is damaged, or is older than the backup knows it to be", async () => {
    const { backup, to } = await onDisk();
    const parts = { ...(await backup()), passphrase };
    const newest = bundlePaths(to).at(-1);
    writeFileSync(newest, "{");
    expect((await refusal(recovered(parts))).code).toBe("needs_accept_older");
    rmSync(newest);
    expect((await refusal(recovered(parts))).message).toMatch(/it shows 7 entries, and had 12/);
  });

  test("include tiles that were changed", async () => {
    const folder = tempDir();
    const { parts } = await erasedAfterBackup((l3) => l3.tiles(folder));
    const tile = join(folder, "tile", "entries", "000.p", "12");
    writeFileSync(tile, readFileSync(tile, "latin1").replace("tombstone", "tombstona"), "latin1");
    expect((await refusal(recovered(parts))).code).toBe("needs_accept_older");
  });

  test("can be pointed to where they are now", async () => {
    const { parts, elsewhere, unmount } = await onDisk();
    unmount();
    const again = await recovered({ ...parts, anchors: { from: elsewhere } });
    await expectSound(again.memory, BOB);
    expect((await again.memory.l3.anchor({ to: elsewhere })).adopted).toBe(0);
  });

  test("can be done without, and the store then publishes nothing until it has seen them or given them up", async () => {
    const { parts, to, unmount, mount } = await onDisk();
    unmount();
    const { memory, result } = await recovered({ ...parts, acceptOlder: true });
    expect(result.unread).toEqual([to]);
    await expectSound(memory, ALICE, BOB);
    await memory.remember("The fork begins here");
    expect((await anchorsFinding(memory)).message).toContain(`${to} has not been read`);

    const other = tempDir();
    const attempts = [
      () => memory.l3.anchor({ to }),
      () => memory.l3.anchor({ to: other }),
      () => memory.l3.tiles(other),
      () => memory.l3.cosign([]),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject(MISSING);
    mount();
    for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject({ code: "would_fork" });
    expect(filesUnder(other).size).toBe(0);

    rmSync(to, { recursive: true });
    await memory.l3.reset(to);
    await memory.l3.anchor({ to: other });
    expect((await anchorsFinding(memory)).message).toMatch(/^Every entry is anchored/);
  });

  test("on a network stop publishing elsewhere, until a run there finds that they were not ahead", async () => {
    const [net, { memory, backup }] = [await localnet(), await household()];
    await memory.l3.anchor(on(net));
    const parts = await backup();
    net.faults.add({ on: "getSignaturesForAddress", kind: 403, times: 2 });
    expect((await refusal(recovered(parts))).code).toBe("needs_accept_older");
    const { l3 } = (await recovered({ ...parts, acceptOlder: true })).memory;
    await expect(l3.anchor({ to: tempDir() })).rejects.toMatchObject(MISSING);

    net.chain.omitted.add(net.chain.landed[0].signature);
    await expect(l3.anchor(on(net))).rejects.toMatchObject(MISSING);
    net.chain.omitted.clear();
    await l3.anchor(on(net));
    expect((await l3.anchor({ to: tempDir() })).anchors).toHaveLength(1);
  });

  test("leave an heir a way on, in the command's words", async () => {
    const { memory, backup, unmount, away } = await onDisk();
    const { sheets } = await memory.keys.split({ shares: 3, threshold: 2, out: join(away, "sheets") });
    const { data, keys } = await backup();
    unmount();
    const args = ["recover", data, "--keys", keys, "--db", join(tempDir(), "heir.db"), "--shares", ...sheets.slice(1)];
    const env = { MEMSEAL_NEW_PASSPHRASE: "the heir's own" };
    const refused = await memseal(args, { env });
    expect([refused.status, refused.stderr]).toEqual([1, expect.stringMatching(/--from or --network.*--accept-older/)]);
    expect((await memseal([...args, "--accept-older", "--json"], { env })).json()).toMatchObject({ records: 2 });
  });
});

test("checkpoints that show later entries, and not what they were, need both choices", async () => {
  const { parts } = await onDisk({ publish: "checkpoint" });
  expect((await refusal(recovered(parts))).message).toMatch(/may come back.*`acceptOlder: true`.*`asNew: true`/);
  expect((await refusal(recovered({ ...parts, asNew: true }))).code).toBe("needs_accept_older");
  expect((await refusal(recovered({ ...parts, acceptOlder: true }))).code).toBe("needs_as_new");
  await expectSound((await recovered({ ...parts, asNew: true, acceptOlder: true })).memory, ALICE, BOB);
});

test("the anchors of a fork are passed over only for a new log", async () => {
  const [{ memory, backup }, to] = [await household(), tempDir()];
  await memory.l3.anchor({ to });
  const branch = await recovered(await backup());
  await memory.forgetSubject("alice");
  await memory.l3.anchor({ to });
  const parts = await branch.memory.keys.backup(tempDir(), { keysTo: join(tempDir(), "keys") });
  expect((await refusal(recovered({ ...parts, acceptOlder: true }))).code).toBe("parts_mismatch");
  const again = await recovered({ ...parts, acceptOlder: true, asNew: true });
  expect(again.result.unread).toEqual([to]);
  await expectSound(again.memory, ALICE, BOB);
});

test("a backup from before the first anchor is pointed out, and its store takes no empty folder for a new one", async () => {
  const [{ memory, backup }, to] = [await household(), join(tempDir(), "mnt")];
  const parts = await backup();
  await memory.l3.anchor({ to });
  expect(await anchorsFinding(memory)).toMatchObject({ level: "note", mend: "Back up again." });
  rmSync(to, { recursive: true });

  const { l3 } = (await recovered(parts)).memory;
  await expect(l3.anchor({ to })).rejects.toMatchObject(MISSING);
  await l3.reset(to);
  await l3.anchor({ to });
  await l3.anchor({ to: tempDir() });
  expect(await statesOf(l3)).toEqual(["anchored", "anchored"]);
});

describe.for(["folder", "tiles", "localnet"])("a fork that is seen at a %s which the backup did not name", (kind) => {
  async function forkSeen() {
    const [{ memory, backup }, place] = [await household(), kind === "localnet" ? await localnet() : tempDir()];
    const publish = (l3) =>
      kind === "tiles" ? l3.tiles(place) : l3.anchor(kind === "folder" ? { to: place } : on(place));
    const parts = await backup();
    await memory.remember("The true history");
    await publish(memory.l3);
    const fork = (await recovered({ ...parts, ...ON_ANOTHER_MACHINE })).memory;
    await fork.remember("The fork");
    await expect(publish(fork.l3)).rejects.toMatchObject({ code: "would_fork" });
    return { fork, place, name: kind === "localnet" ? kind : place };
  }

  test("stops the store from publishing anywhere, even once it is out of sight", async () => {
    const [{ fork, place, name }, other] = [await forkSeen(), tempDir()];
    await fork.l3.reset(other);
    await expect(fork.l3.reset(name)).rejects.toMatchObject({ code: "would_fork" });
    if (kind !== "localnet") rmSync(place, { recursive: true });
    for (const attempt of [() => fork.l3.anchor({ to: other }), () => fork.l3.tiles(other), () => fork.l3.cosign([])]) {
      await expect(attempt()).rejects.toMatchObject({ code: "would_fork", message: expect.stringContaining(name) });
    }
    expect(filesUnder(other).size).toBe(0);
    expect(await anchorsFinding(fork)).toMatchObject({ level: "warning", mend: expect.stringContaining("--as-new") });
  });

  test("is left behind by the cure that the refusal names", async () => {
    const [{ fork }, to] = [await forkSeen(), tempDir()];
    expect((await refusal(fork.l3.anchor({ to }))).message).toContain("recover --as-new --accept-older");
    const parts = await fork.keys.backup(tempDir(), { keysTo: join(tempDir(), "keys") });
    const { memory } = await recovered({ ...parts, asNew: true, acceptOlder: true });
    await expectSound(memory, ALICE, BOB, "The fork");
    await memory.l3.anchor({ to });
    expect(await verdictOn(to, memory.verifierKey)).toMatchObject({ exit: 0 });
  });
});

test("forget names the ciphertext that went out before a recovery, whether or not that could read it", async () => {
  const { parts, to, bob, unmount } = await onDisk({ publish: "ciphertext" });
  const published = async (more) =>
    (await (await recovered({ ...parts, ...ON_ANOTHER_MACHINE, ...more })).memory.forget(bob[0], { dryRun: true }))
      .published;
  const at = (certain) => [{ network: "folder", destination: to, certain, records: [bob[0]] }];
  expect(await published({})).toEqual(at(true));
  expect(await published({ asNew: true })).toEqual(at(false));
  unmount();
  expect(await published({ acceptOlder: true })).toEqual(at(false));
});

describe("the list of destinations", () => {
  test("is sealed in the key part, and cannot be taken out of it", async () => {
    const { parts, to } = await onDisk();
    for (const part of [parts.keys, parts.data]) expect(readFileSync(part, "utf8")).not.toContain(to);
    const emptied = edited(parts.keys, (lines) => {
      const end = Buffer.from(lines.pop().end, "base64");
      return [...lines, { end: Buffer.concat([end.subarray(0, 12), end.subarray(-16)]).toString("base64") }];
    });
    expect((await refusal(recovered({ ...parts, keys: emptied }))).code).toBe("backup_damaged");
  });

  test("keeps no token of a URL, and no public node is asked in place of the owner's own", async () => {
    const [net, { memory, dir }] = [await localnet(), await household()];
    await memory.l3.anchor(on(net, { rpc: `${net.rpc}/?api-key=sesame` }));
    for (const bytes of filesUnder(dir).values()) expect(bytes.includes("sesame")).toBe(false);

    const urls = urlsToKeep({ network: "mainnet", rpc: "https://sesame.rpc.example" });
    expect(urls).toBeUndefined();
    const asked = vi.spyOn(globalThis, "fetch").mockRejectedValue(new Error("No request may be made."));
    const { unread } = await readBack(memory.verifierKey, [{ kind: "mainnet", place: "mainnet", size: 7, urls }]);
    expect([unread.length, asked.mock.calls]).toEqual([1, []]);
    asked.mockRestore();
  });
});

test("doctor names each destination that is behind, gone or short of a bundle", async () => {
  const [{ memory }, here, there] = [await household(), tempDir(), tempDir()];
  for (const to of [here, there]) await memory.l3.anchor({ to });
  await memory.remember("One more");
  await memory.l3.anchor({ to: here });
  const said = async () => (await anchorsFinding(memory)).message;
  expect(await anchorsFinding(memory)).toMatchObject({ level: "warning", mend: expect.stringContaining(there) });
  expect(await said()).toMatch(new RegExp(`^${there} lacks the newest 1 entry`));

  await memory.l3.anchor({ to: there });
  rmSync(bundlePaths(there)[0]);
  expect(await said()).toBe(`${there} has lost 1 of its bundles.`);
  rmSync(there, { recursive: true });
  expect(await said()).toBe(`${there} is missing or empty.`);
  await memory.l3.reset(there);
  expect(await said()).toBe("Every entry is anchored.");
});

test("a recovered store publishes nothing before its witness has cosigned it", async () => {
  const [{ memory, backup }, to, witness] = [await household(), tempDir(), await startWitness(Date.now)];
  const witnesses = [witness.address];
  await memory.l3.anchor({ to, witnesses });
  const parts = await backup();
  const { l3 } = (await recovered(parts)).memory;
  await expect(l3.anchor({ to })).rejects.toThrow(/witness\.example.*Name that witness/);
  expect((await l3.anchor({ to, witnesses })).anchors).toHaveLength(1);
  expect((await l3.anchor({ to: tempDir() })).anchors).toHaveLength(1);

  const without = (await recovered(parts)).memory.l3;
  await without.reset("witness.example");
  expect((await without.anchor({ to: tempDir() })).anchors).toHaveLength(1);
});
