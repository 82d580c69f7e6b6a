import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tempDir } from "../support/files.js";
import { landMemo, localnet } from "../support/localnet.js";
import { tempMemory } from "../support/memory.js";
import { bundlePaths, copyOf, fill, memosOn, newStore, on, sizeOf, statesOf, verdictOn } from "./support.js";

const WRITERS = { anchors: (l3, to) => l3.anchor({ to }), tiles: (l3, to) => l3.tiles(to) };
const MISSING = { code: "destination_missing", kind: "unchecked" };

describe.for(Object.keys(WRITERS))("a folder of %s", (kind) => {
  const write = WRITERS[kind];

  async function onDisk() {
    const [store, root] = [await newStore(), tempDir()];
    const [mount, disk] = [join(root, "mnt"), join(root, "disk")];
    const folder = join(mount, "log");
    await write(store.l3, folder);
    await fill(store.memory, 1);
    return { ...store, root, mount, disk, folder };
  }

  test("is not written while its disk is away, and goes on when it is back", async () => {
    const { l3, mount, disk, folder } = await onDisk();
    const before = await l3.status();
    renameSync(mount, disk);
    await expect(write(l3, folder)).rejects.toMatchObject(MISSING);
    expect(existsSync(mount)).toBe(false);

    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "notes.json"), "{}");
    await expect(write(l3, folder)).rejects.toMatchObject(MISSING);
    expect(readdirSync(folder)).toEqual(["notes.json"]);
    expect(await l3.status()).toEqual(before);

    rmSync(mount, { recursive: true });
    renameSync(disk, mount);
    expect((await write(l3, folder)).size).toBe(5);
  });

  test("is not written through a link that leads nowhere", async () => {
    const { l3, root, mount, disk } = await onDisk();
    symlinkSync(mount, join(root, "link"));
    renameSync(mount, disk);
    await expect(write(l3, join(root, "link", "log"))).rejects.toMatchObject(MISSING);
  });

  test("that is gone for good starts afresh after one reset, and is then remembered again", async () => {
    const { l3, mount, folder } = await onDisk();
    rmSync(mount, { recursive: true });
    await expect(l3.reset(`${folder}-typo`)).rejects.toMatchObject({ code: "destination_unknown" });
    expect(await l3.reset(folder)).toEqual({ place: folder });
    expect((await write(l3, folder)).size).toBe(5);
    rmSync(mount, { recursive: true });
    await expect(write(l3, folder)).rejects.toMatchObject(MISSING);
  });

  test("that is away, or unreadable, does not stop the others", async () => {
    const { l3, mount, folder } = await onDisk();
    rmSync(folder, { recursive: true });
    expect((await write(l3, tempDir())).size).toBe(5);
    writeFileSync(join(mount, "log"), "a file in its place");
    expect((await write(l3, tempDir())).size).toBe(5);
  });

  test("that is ahead of a rolled-back database stops it from publishing anywhere, and cannot be reset", async () => {
    const [store, net, level] = [await onDisk(), await localnet(), tempDir()];
    await store.l3.anchor({ to: level });
    const { memory, l3 } = await copyOf(store);
    await fill(store.memory, 1);
    await write(store.l3, store.folder);
    await fill(memory, 2);

    const elsewhere = tempDir();
    for (const attempt of [
      () => l3.anchor({ to: level }),
      () => l3.anchor({ to: elsewhere }),
      () => l3.anchor(on(net)),
      () => l3.tiles(elsewhere),
      () => l3.cosign([]),
      () => l3.reset(store.folder),
    ]) {
      await expect(attempt()).rejects.toMatchObject({ code: "would_fork" });
    }
    expect([bundlePaths(level).length, readdirSync(elsewhere), memosOn(net)]).toEqual([1, [], []]);
  });
});

test("a folder that was started afresh verifies whole", async () => {
  const [{ l3, memory, key }, to] = [await newStore(), tempDir()];
  await l3.anchor({ to });
  rmSync(to, { recursive: true });
  for (const more of [{ repair: true }, { dryRun: true }]) {
    await expect(l3.anchor({ to, ...more })).rejects.toMatchObject(MISSING);
  }
  await l3.reset(to);
  await fill(memory, 1);
  await l3.anchor({ to });
  expect(await statesOf(l3)).toEqual(["lost", "anchored"]);
  expect(await verdictOn(to, key)).toMatchObject({ exit: 0, checked: { entries: await sizeOf(memory) } });
});

test("a folder is known by its mark or, if it has none, by its bundles", async () => {
  const [{ l3, memory }, to] = [await newStore(), tempDir()];
  await l3.anchor({ to });
  rmSync(join(to, ".memseal-anchors"));
  await fill(memory, 1);
  await l3.anchor({ to });
  for (const bundle of bundlePaths(to)) rmSync(bundle);
  expect(await l3.anchor({ to })).toMatchObject({ lost: 2, size: 5 });
});

describe("a store with no anchor in its journal", () => {
  test("refuses a node whose blocks begin after the log did", async () => {
    const [net, store] = [await localnet(), await newStore()];
    const copy = await copyOf(store);
    await fill(store.memory, 1);
    await store.l3.anchor(on(net));
    await fill(copy.memory, 2);
    landMemo(net, "A later block");
    const later = net.chain.landed.at(-1);
    later.blockTime += 60;

    for (const oldest of [later.slot, later.slot + 1]) {
      net.chain.firstAvailableSlot = oldest;
      await expect(copy.l3.anchor(on(net))).rejects.toMatchObject({ code: "history_pruned", kind: "unchecked" });
    }
    expect(memosOn(net)).toHaveLength(2);
  });

  test("accepts one that has pruned only blocks from before the log", async () => {
    const [net, { l3 }] = [await localnet(), await newStore()];
    landMemo(net, "An earlier block");
    const [earlier] = net.chain.landed;
    earlier.blockTime -= 3600;
    net.chain.firstAvailableSlot = earlier.slot;
    expect((await l3.anchor(on(net))).anchors).toHaveLength(1);
  });
});

test("a copy that may only be read still writes tiles", async () => {
  const keyring = join(tempDir(), "keyring");
  const { memory, dir } = await tempMemory({ keyring });
  await fill(memory, 2);
  await memory.close();
  const elsewhere = tempDir();
  cpSync(dir, elsewhere, { recursive: true });
  const copy = (await tempMemory({ path: join(elsewhere, "memory.db"), keyring })).memory;
  await expect(copy.remember("More")).rejects.toMatchObject({ code: "store_elsewhere" });
  expect(await copy.l3.tiles(tempDir())).toMatchObject({ size: 3 });
});
