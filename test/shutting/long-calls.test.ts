// @module-tag slow
// A read cannot wait for a key provider, so a call of several transactions may meet an epoch whose key it lacks.
import { join } from "node:path";
import { expect, test } from "vitest";
import { importFile } from "../../src/migrate/import.js";
import { embedder, fileOf } from "../stress/children/talk.js";
import { tempDir } from "../support/files.js";
import { ownProvider, storeUnder } from "./support.js";

/** `shredNext()` makes another process run `shred` while the next model or hook is being asked. */
async function besideShredder(hooksWith) {
  const keyProvider = ownProvider();
  const { memory: shredder, path } = await storeUnder(keyProvider);
  let due = 0;
  async function interrupt() {
    if (due === 0) return;
    due--;
    await shredder.keys.shred({ keepDays: 0 });
  }
  const interrupting =
    (hook) =>
    (...given) =>
      interrupt().then(() => hook(...given));
  const { memory, context } = await storeUnder(keyProvider, { path, ...hooksWith?.(interrupting) });
  async function amidShreds(count, call) {
    due = count;
    const result = await call();
    expect(due, "shreds that never ran").toBe(0);
    return result;
  }
  return { memory, context, shredder, keyProvider, amidShreds };
}

const withEmbedder = (interrupting) => ({ embedder: { ...embedder, embed: interrupting(embedder.embed) } });
const numbered = (count) => Array.from({ length: count }, (_, place) => `Hive ${place} stands in row ${place + 1000}`);

test("a search that meets a shred answers as it would without one", async () => {
  const { memory, amidShreds } = await besideShredder(withEmbedder);
  const { id } = await memory.remember("Ann keeps bees");
  await memory.reindex();
  expect(await amidShreds(1, () => memory.search("bees"))).toMatchObject({ hits: [{ id }], warnings: [] });
  expect((await amidShreds(1, () => memory.context("bees"))).text).toContain("Ann keeps bees");
});

test("embedding goes on through shreds, in the background and in a reindex", async () => {
  const { memory, context, shredder, amidShreds } = await besideShredder(withEmbedder);
  await memory.remember("Ann keeps bees");
  await context.meaning.settled();
  // Its commit is done at once, and its embedding begins after the shred's.
  await Promise.all([memory.remember("Bob plays the oboe"), shredder.keys.shred({ keepDays: 0 })]);
  expect((await memory.search("oboe")).warnings).toEqual([]);

  await shredder.rememberMany(numbered(70).map((text) => ({ text })));
  expect(await amidShreds(3, () => memory.reindex())).toMatchObject({ embedded: 70, remaining: 0 });
});

test("a sleep and an import that meet a shred are done once", async () => {
  const { memory, amidShreds } = await besideShredder((interrupting) => ({
    summarise: interrupting(([text]) => text),
    classify: interrupting(() => undefined),
  }));
  await memory.log("Ann bought a second hive");
  expect(await amidShreds(1, () => memory.sleep())).toMatchObject({ drawn: 1, outcomes: { new: 1 }, warnings: [] });
  const imported = await amidShreds(3, () => importFile(memory, fileOf(numbered(4)), { batchSize: 2 }));
  expect(imported).toMatchObject({ imported: 4, alreadyImported: 0 });
  expect((await memory.list()).records).toHaveLength(5);
});

test("rederive reports all that it did, before a shred and after", async () => {
  const { memory, amidShreds } = await besideShredder((interrupting) => {
    const rewrite = (text, { from, to }) => text.replace(from, to);
    // The second record is left as it is, so that no write comes between the shred and the next read.
    return {
      rewrite: (text, change) => (text.startsWith("Second") ? interrupting(() => null)() : rewrite(text, change)),
    };
  });
  const { id } = await memory.remember("The hives are in Leeds", { key: "place", object: "Leeds" });
  for (const text of ["First go to Leeds", "Second trip to Leeds", "Third night in Leeds"])
    await memory.remember(text, { derivedFrom: [id] });
  await memory.correct(id, "The hives are in York", { object: "York" });
  const { rederived } = await amidShreds(1, () => memory.rederive());
  expect(rederived.map(({ text }) => text)).toEqual(["First go to York", "Third night in York"]);
});

test("an export is whole although a shred comes between its pages", async () => {
  const { memory, shredder } = await besideShredder();
  await memory.rememberMany(numbered(510).map((text) => ({ text })));
  const texts = [];
  for await (const { text } of memory.imports.records()) {
    if (texts.push(text) % 250 === 0) await shredder.keys.shred({ keepDays: 0 });
  }
  expect(texts).toEqual(numbered(510));
});

test("an anchoring that a shred meets publishes and reports every bundle", async () => {
  const { memory, shredder } = await besideShredder();
  await memory.rememberMany(numbered(80).map((text) => ({ text })));
  let shredding;
  const onAnchor = () => {
    shredding ??= shredder.keys.shred({ keepDays: 0 });
  };
  const { anchors } = await memory.l3.anchor({ to: join(tempDir(), "anchors"), maxBundleBytes: 8192, onAnchor });
  expect((await shredding).destroyed).toHaveLength(1);
  expect(anchors.length).toBeGreaterThan(1);
  expect(await memory.l3.status()).toEqual(anchors);
});

test("a process follows although the epoch that it was fetching is destroyed meanwhile", async () => {
  const { memory, shredder, keyProvider } = await besideShredder();
  const { id } = await memory.remember("Ann keeps bees");
  await shredder.keys.shred({ keepDays: 0 });
  keyProvider.before = async () => {
    keyProvider.before = () => {};
    await shredder.keys.shred();
  };
  expect((await memory.get(id)).text).toBe("Ann keeps bees");
});
