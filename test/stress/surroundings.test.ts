// The store is whole, and what it runs on is not: the disk, or the folder's permissions.

import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openMemory } from "../../src/memory/open.js";
import { importFile } from "../../src/migrate/import.js";
import { partsOf } from "../../src/store/parts.js";
import { oldCopy } from "../formats/format-1.js";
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
  "on a file system that is really full, the store opens, verifies and exports",
  async () => {
    expect(await onSmallDisk("full-disk")).toEqual([
      { when: "filled while open", write: "disk_full", exported: 50, verified: true },
      { when: "opened with a WAL", write: "disk_full", exported: 50, verified: true },
      { when: "freed", write: "done", exported: 51, verified: true },
      { when: "opened with no WAL", write: "disk_full", exported: 51, verified: true },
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
