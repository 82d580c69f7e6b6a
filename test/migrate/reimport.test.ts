// A row whose record was forgotten stays out, however its file comes again.

import { join } from "node:path";
import { expect, test } from "vitest";
import { exportText, importFile, undoImport } from "../../src/migrate/index.js";
import { partsOf } from "../../src/store/parts.js";
import { household, recovered } from "../keys/support.js";
import { tempDir } from "../support/files.js";
import { everythingReadable, tempMemory, withDatabase } from "../support/memory.js";
import { byText, collect, everyRecord, jsonLines, textsOf } from "./support.js";

const WALNUTS = { text: "Allergic to walnuts", subject: "ines", valid_from: "2024-03-01 09:00" };
const CELLO = { text: "Plays the cello", subject: "bruno" };
const BEES = { text: "Keeps bees", subject: "carla" };
const UTC = { timeZone: "UTC" };
const texts = async (memory) => [...new Set(textsOf(await everyRecord(memory)))].sort();

async function withInesForgotten() {
  const home = await tempMemory();
  await importFile(home.memory, jsonLines([WALNUTS, CELLO]), UTC);
  await home.memory.forgetSubject("ines");
  return home;
}

test.each([
  ["with a source", jsonLines([WALNUTS, CELLO]), { source: "crm" }],
  ["with a subject", jsonLines([WALNUTS, CELLO]), { subject: "dora" }],
  ["with its scope named", jsonLines([WALNUTS, CELLO]), { scope: "global" }],
  ["in another order and zone", jsonLines([CELLO, WALNUTS]), { timeZone: "Asia/Tokyo" }],
  ["with more rows and fields", jsonLines([CELLO, { ...WALNUTS, id: 7, tags: ["diet"] }, CELLO]), {}],
  ["as CSV", { name: "other.csv", content: `text,subject,valid from\n${Object.values(WALNUTS)}\n` }, {}],
])("a forgotten row is passed over and counted %s", async (_, file, options) => {
  const { memory, context } = await withInesForgotten();
  expect(await importFile(memory, file, { ...UTC, ...options, dryRun: true })).toMatchObject({ forgotten: 1 });
  expect(await importFile(memory, file, { ...UTC, ...options })).toMatchObject({ forgotten: 1 });
  expect(await texts(memory)).toEqual([CELLO.text]);
  expect(everythingReadable(context)).not.toMatch(/walnut|\bines\b/i);
  expect((await memory.verify()).problems).toEqual([]);
});

test("it stays out after a rotation and a recovery into a new log, with what derives from it", async () => {
  const { memory } = await withInesForgotten();
  await memory.keys.rotate();
  const away = tempDir();
  const parts = await memory.keys.backup(join(away, "data"), { keysTo: join(away, "keys") });
  const again = (await recovered({ ...parts, asNew: true })).memory;
  const rows = [{ ...WALNUTS, id: "w" }, { text: "Serve no nuts", derived_from: "w" }, BEES];
  expect(await importFile(again, jsonLines(rows), UTC)).toMatchObject({ imported: 1, forgotten: 2 });
});

test("the same words of another subject, time or scope come in, and another scope learns nothing", async () => {
  const { memory } = await withInesForgotten();
  const others = [
    { ...WALNUTS, subject: "bruno" },
    { ...WALNUTS, valid_from: "2025-01-01" },
  ];
  expect(await importFile(memory, jsonLines(others), UTC)).toMatchObject({ imported: 2, forgotten: 0 });
  const importIntoWork = (store) => importFile(store.as({ scope: "work" }), jsonLines([WALNUTS, CELLO]), UTC);
  expect(await importIntoWork(memory)).toEqual(await importIntoWork((await tempMemory()).memory));
});

test("a row that takes its subject from the option stays out, but for another person's file", async () => {
  const { memory } = await tempMemory();
  const [tea, more] = [{ text: "Likes tea" }, { text: "Rows on Sundays" }];
  await importFile(memory, jsonLines([tea]), { subject: "ines" });
  await memory.forgetSubject("ines");
  const forgotten = async (rows, options) => (await importFile(memory, jsonLines(rows), options)).forgotten;
  expect(await forgotten([tea], { subject: "Ines B." })).toBe(1);
  expect(await forgotten([tea, more], { subject: "ines" })).toBe(1);
  expect(await forgotten([more, tea], {})).toBe(1);
  expect(await forgotten([tea, tea], { subject: "bruno" })).toBe(0);
  await memory.forgetSubject("bruno");
  expect(await forgotten([tea, more, more], { subject: "bruno" })).toBe(1);
});

test("a row that was in the store already stays out once that record is forgotten, and damage does not let it in", async () => {
  const { memory, context, path } = await tempMemory();
  const { id } = await memory.remember(CELLO.text, { subject: "bruno" });
  expect(await importFile(memory, jsonLines([CELLO]))).toMatchObject({ duplicates: 1 });
  const match = partsOf(context.store).catalog.size - 1;
  await memory.forget(id);
  expect(await importFile(memory, jsonLines([BEES, CELLO]))).toMatchObject({ imported: 1, forgotten: 1 });
  withDatabase(path, (database) => database.exec(`DELETE FROM bodies WHERE seq = ${match}`));
  await expect(importFile(memory, jsonLines([CELLO, BEES]))).rejects.toMatchObject({ code: "record_damaged" });
  expect((await memory.verify()).ok).toBe(false);
});

test.each(["a plain file", "our own export"])(
  "%s that was undone comes in again, until it is forgotten",
  async (which) => {
    const origin = (await tempMemory()).memory;
    await importFile(origin, jsonLines([CELLO]));
    const file =
      which === "a plain file" ? jsonLines([CELLO]) : { content: (await collect(exportText(origin))).join("") };
    const { memory } = await tempMemory();
    await importFile(memory, file);
    await undoImport(memory, file);
    expect(await importFile(memory, file, { subject: "a" })).toMatchObject({ imported: 1 });
    expect(await importFile(memory, file, { subject: "b" })).toMatchObject({ duplicates: 1 });
    await memory.forgetSubject("bruno");
    expect(await importFile(memory, file, { source: "crm" })).toMatchObject({ imported: 0, forgotten: 1 });
    expect(await importFile(memory, { content: `${file.content}\n` }, { subject: "c" })).toMatchObject({
      forgotten: 1,
    });
  },
);

test("two stores give one row different ids", async () => {
  const idIn = async ({ memory }) => {
    await importFile(memory, jsonLines([CELLO]));
    return (await everyRecord(memory))[0].id;
  };
  expect(await idIn(await tempMemory())).not.toBe(await idIn(await tempMemory()));
});

test("a recovered store shares no new id with its original, and knows the rows from before and after", async () => {
  const { memory } = await withInesForgotten();
  const recoveryOf = async ({ keys }) => {
    const away = tempDir();
    const parts = await keys.backup(join(away, "data"), { keysTo: join(away, "keys") });
    return (await recovered({ ...parts, asNew: true })).memory;
  };
  const second = await recoveryOf(memory);
  for (const store of [memory, second]) await importFile(store, jsonLines([BEES]));
  expect((await byText(second))[BEES.text].id).not.toBe((await byText(memory))[BEES.text].id);
  await second.forgetSubject("carla");
  for (const store of [await recoveryOf(second), second]) {
    const report = await importFile(store, jsonLines([BEES, CELLO, WALNUTS]), UTC);
    expect(report).toMatchObject({ imported: 0, duplicates: 1, forgotten: 2 });
  }
});

test("a row of our own export that was found to be a record here stays out once that is forgotten", async () => {
  const [origin, memory] = [(await tempMemory()).memory, (await tempMemory()).memory];
  for (const store of [origin, memory])
    await store.remember("Lives in Oslo", { subject: "ines", key: "city", validFrom: "2024-03-01T00:00:00Z" });
  const content = (await collect(exportText(origin))).join("");
  expect(await importFile(memory, { content })).toMatchObject({ duplicates: 1 });
  await memory.forgetSubject("ines");
  expect(await importFile(memory, { content: `${content}\n` })).toMatchObject({ imported: 0, forgotten: 1 });
});

test("an undo takes no row that a later import has too", async () => {
  const { memory } = await tempMemory();
  const [first, second] = [jsonLines([CELLO]), jsonLines([CELLO, BEES])];
  for (const file of [first, second]) await importFile(memory, file);
  await expect(undoImport(memory, first)).rejects.toMatchObject({ code: "import_built_on" });
  await undoImport(memory, second);
  expect(await texts(memory)).toEqual([CELLO.text]);
  await undoImport(memory, first);
  expect(await importFile(memory, second)).toMatchObject({ imported: 2 });
});

test("a recovery that has only the receipts of an import says that forgotten rows can return", async () => {
  const { memory, backup } = await household();
  const to = tempDir();
  await memory.l3.anchor({ to });
  const parts = await backup();
  const warning = expect.stringContaining("imported or bridged after the backup");
  expect((await recovered(parts)).result.warnings).not.toContainEqual(warning);
  await importFile(memory, jsonLines([CELLO]));
  await memory.forgetSubject("bruno");
  await memory.l3.anchor({ to });
  expect((await recovered(parts)).result.warnings).toContainEqual(warning);
});
