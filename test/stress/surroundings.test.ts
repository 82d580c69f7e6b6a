// The store is whole, and what it runs on is not: the disk, or the folder's permissions.

import { spawnSync } from "node:child_process";
import { chmodSync, cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recoverMemory } from "../../src/custody/recover.js";
import { openMemory } from "../../src/memory/open.js";
import { importFile } from "../../src/migrate/import.js";
import { partsOf } from "../../src/store/parts.js";
import { oldCopy } from "../formats/format-1.js";
import { builtFile } from "../support/commands.js";
import { filesUnder, tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { whileReadOnly } from "../support/read-only.js";
import { fileOf, textOf } from "./children/talk.js";
import { bundleChild, exportAll, scaled, startChild } from "./support.js";

const texts = (count, label = "") => Array.from({ length: count }, (_, n) => textOf(`${label}${n}`));
const exportedTexts = async (memory) => {
  const { records, code } = await exportAll(memory);
  expect(code).toBeUndefined();
  return records.map(({ text }) => text);
};

async function filled() {
  const store = await tempMemory();
  await store.memory.rememberMany(texts(20).map((text) => ({ text })));
  return store;
}

test("when SQLite finds the disk full, each kind of write says so, changes nothing, and works once there is room", async () => {
  const { memory, context } = await filled();
  const long = (label) => texts(200, label).join(" ");
  await memory.log(long("episode"));
  const before = await exportedTexts(memory);
  const { database } = partsOf(context.store).sql;
  database.pragma(`max_page_count = ${database.pragma("page_count", { simple: true })}`);
  const writes = [
    () => memory.remember(long("one")),
    () => memory.rememberMany([{ text: "Short" }, { text: long("many") }]),
    () => importFile(memory, fileOf([long("imported")])),
    () => memory.sleep(),
  ];
  for (const write of writes) await expect(write()).rejects.toMatchObject({ code: "disk_full" });
  expect(await exportedTexts(memory)).toEqual(before);
  database.pragma("max_page_count = 1000000");
  for (const write of writes) await write();
  expect(await exportedTexts(memory)).toHaveLength(before.length + 5);
  expect((await memory.verify()).problems).toEqual([]);
});

/** It mounts a tmpfs in a namespace of its own, which needs Linux and a leave that not every machine gives. */
async function onSmallDisk(child, input = {}) {
  const folder = tempDir();
  const mountAndRun = 'mount -t tmpfs -o size=2m tmpfs "$0" && exec "$@"';
  const launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", mountAndRun, folder, process.execPath];
  const { said, ended } = startChild(bundleChild(child), { folder, ...input }, launcher);
  expect(await ended).toBe(0);
  return said;
}

test.runIf(scaled(false, true))(
  "an upgrade with any amount of room is whole or not made, and is made later",
  async () => {
    const { file, options, expected } = await oldCopy();
    const said = await onSmallDisk("upgrade-without-room", { from: file("store"), passphrase: options.passphrase });
    const whole = { problems: [], exported: expected.records.length };
    for (const { room, cramped, freed } of said) {
      expect({ room, cramped, freed }).toMatchObject({ cramped: whole, freed: { ...whole, format: 2 } });
    }
    expect([said[0].cramped.format, said.at(-1).cramped.format]).toEqual([1, 2]);
  },
);

test.runIf(scaled(false, true))(
  "on a file system that is really full, the store opens, verifies, exports and is backed up",
  async () => {
    expect(await onSmallDisk("full-disk", { elsewhere: tempDir() })).toEqual([
      { when: "filled while open", write: "disk_full", exported: 50, unlogged: true, verified: true },
      { when: "opened with a WAL", write: "disk_full", exported: 50, unlogged: true, verified: true },
      { when: "freed", write: "done", exported: 51, unlogged: false, verified: true },
      { when: "opened with no WAL", write: "disk_full", exported: 51, unlogged: true, verified: true },
    ]);
  },
);

async function copyLeftOpen() {
  const copy = tempDir();
  cpSync((await filled()).dir, copy, { recursive: true });
  return { dir: copy, path: join(copy, "memory.db") };
}

async function closed() {
  const store = await filled();
  await store.memory.close();
  return store;
}

test.each([
  ["was closed", closed],
  ["was left open, with its WAL", copyLeftOpen],
])("in a read-only folder, a store that %s is read, and refuses writes", async (_, make) => {
  const { dir, path } = await make();
  const before = filesUnder(dir);
  await whileReadOnly(dir, async () => {
    const { memory } = await tempMemory({ path });
    expect(await exportedTexts(memory)).toEqual(texts(20));
    const [hit] = await memory.recall(texts(20)[7]);
    expect(hit.text).toBe(texts(20)[7]);
    expect((await memory.verify()).problems).toEqual([]);
    for (const write of [() => memory.remember("More"), () => memory.forget(hit.id), () => memory.keys.rotate()]) {
      await expect(write()).rejects.toMatchObject({ code: "store_not_writable" });
    }
    await expect(openMemory({ path: join(dir, "new.db") })).rejects.toMatchObject({ code: "store_not_writable" });
    await memory.close();
  });
  expect(filesUnder(dir)).toEqual(before);
});

test("a store in a read-only folder is backed up, and its key part passes for no other", async () => {
  const { dir, path, memory } = await filled();
  const disk = tempDir();
  const backUp = ({ keys }, name) => keys.backup(join(disk, "data"), { keysTo: join(disk, name) });
  const tracked = async ({ keys }) => (await keys.status()).keyParts.map(({ seq }) => seq);
  await backUp(memory, "first.keys");
  await backUp(memory, "second.keys");
  const [first, second] = await tracked(memory);
  await memory.close();
  for (const name of ["", "data", "first.keys"]) chmodSync(join(disk, name), 0o777);
  const made = await whileReadOnly(dir, async () => {
    const { memory: stuck } = await tempMemory({ path });
    const parts = await backUp(stuck, "first.keys");
    await stuck.close();
    return parts;
  });
  expect(made.unlogged).toBe(true);

  const recovery = await recoverMemory({ path: join(tempDir(), "memory.db"), data: made.data, keys: made.keys });
  expect(recovery.records).toBe(20);

  const { memory: freed } = await tempMemory({ path });
  expect((await backUp(freed, "first.keys")).unlogged).toBeUndefined();
  expect(await tracked(freed)).toEqual([second, expect.not.toBeOneOf([first, second])]);
});

/** Runs the command with `folder` on a file system of its own, after a line of shell in which that is `$0`. */
function commandOnMount(folder, options, prepare, args) {
  const script = `mount -t tmpfs -o ${options} tmpfs "$0" && { ${prepare}; exec "$@"; }`;
  const command = [process.execPath, builtFile("memseal.js"), ...args];
  const launch = ["--map-root-user", "--mount", "sh", "-c", script, folder, ...command];
  return spawnSync("unshare", launch, { encoding: "utf8" });
}

test.runIf(scaled(false, true))("anchoring to a read-only mount names that cause", async () => {
  const [{ path }, mount] = [await closed(), tempDir()];
  for (const to of [mount, join(mount, "new/anchors")]) {
    const { status, stderr } = commandOnMount(mount, "ro", "true", ["l3", "--to", to, "--db", path]);
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining("file system is read-only") });
  }
});

test.runIf(scaled(false, true))("links that cannot be written to a full disk are a failure", () => {
  const mount = tempDir();
  const prepare = 'echo "Owls hunt voles" | tee "$0/a.md" > "$0/b.md"; cat /dev/zero > "$0/ballast" 2> /dev/null';
  const { status, stderr } = commandOnMount(mount, "size=64k", prepare, ["notes", "link", mount, "--apply"]);
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining("a.md: the disk is full") });
});

test("a WAL that cannot be read in place is never passed over", async () => {
  const { dir, path } = await copyLeftOpen();
  rmSync(`${path}-shm`);
  await whileReadOnly(dir, () =>
    expect(openMemory({ path })).rejects.toMatchObject({
      code: "store_not_writable",
      message: expect.stringContaining("Copy the folder"),
    }),
  );
});

test("a store opened read-only stops answering once its owner has forgotten something", async () => {
  const { dir, path } = await closed();
  const { memory: reader } = await whileReadOnly(dir, () => tempMemory({ path }));
  const [{ id }] = (await reader.list()).records;
  await (await tempMemory({ path })).memory.forget(id);
  await expect(reader.get(id)).rejects.toMatchObject({ code: "store_changed" });
});
