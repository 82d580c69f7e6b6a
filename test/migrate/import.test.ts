import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { exportText, importFile, undoImport } from "../../src/migrate/index.js";
import { attest, generateSourceKey } from "../../src/records/attestation.js";
import { everythingReadable, tempMemory, withDatabase } from "../support/memory.js";
import { byText, collect, everyRecord, jsonLines, textsOf } from "./support.js";

const FILE = jsonLines([
  { id: "sum", text: "Summary of the quokka notes", derived_from: ["a", "b"] },
  { id: "a", text: "Feeds the quokka", subject: "Wilhelmina" },
  { id: "b", text: "Paints the fence", subject: "Bartholomew" },
  { text: "Paints the fence", subject: "Bartholomew" },
]);
const sizeOf = ({ store }) => store.read((store) => store.size);

test("a dry run gives the real run's report and changes nothing", async () => {
  const { memory, context } = await tempMemory();
  const preview = await importFile(memory, FILE, { dryRun: true });
  expect(sizeOf(context)).toBe(1);
  expect(preview).toMatchObject({ records: 4, imported: 3, duplicates: 1 });
  expect(await importFile(memory, FILE)).toEqual({ ...preview, dryRun: false });
});

test("the same file again adds no entry and brings back nothing that was forgotten", async () => {
  const { memory, context } = await tempMemory();
  await importFile(memory, FILE);
  expect(everythingReadable(context)).toMatch(/quokka/);
  await memory.forgetSubject("Wilhelmina");
  const size = sizeOf(context);
  expect(await importFile(memory, { ...FILE, name: "renamed.jsonl" })).toMatchObject({
    imported: 0,
    alreadyImported: 4,
  });
  expect(sizeOf(context)).toBe(size);
  expect(everythingReadable(context)).not.toMatch(/quokka|wilhelmina|rows\.jsonl/i);
  expect(await memory.verify()).toMatchObject({ ok: true });
});

test("an import's progress is sealed, and verify notices a change to it", async () => {
  const { memory, context, path } = await tempMemory();
  await importFile(memory, FILE);
  const [seq] = context.store.read((store) => store.catalog.events("import"));
  expect(
    Object.keys(context.store.read((store) => store.log.entry(seq)))
      .sort()
      .join(),
  ).toBe("action,day,erased,id,prev,seal,seq,type,v");
  withDatabase(path, (database) =>
    database.prepare("UPDATE bodies SET data = zeroblob(length(data)) WHERE seq = ?").run(seq),
  );
  expect((await memory.verify()).ok).toBe(false);
  await expect(importFile(memory, FILE)).rejects.toMatchObject({ code: "record_damaged" });
});

test("stopped after any batch, an import finishes with the same records and links", async () => {
  const graph = fc.array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 2, maxLength: 12 }).chain((picks) => {
    const rows = picks.map((pick, n) => ({
      id: n,
      text: `r${n}`,
      derived_from: n > 0 ? [...new Set(pick.map((p) => p % n))] : [],
    }));
    return fc.shuffledSubarray(rows, { minLength: rows.length });
  });
  const { memory } = await tempMemory();
  let run = 0;
  const property = fc.asyncProperty(graph, fc.integer({ min: 1, max: 3 }), fc.nat(), async (rows, batchSize, stop) => {
    const scope = `run ${run++}`;
    const onProgress = ({ done }) => {
      if (done > stop % rows.length) throw new Error("stopped");
    };
    await expect(importFile(memory, jsonLines(rows), { scope, batchSize, onProgress })).rejects.toThrow("stopped");
    const { imported, alreadyImported } = await importFile(memory, jsonLines(rows), { scope, batchSize: 5 });
    expect(imported + alreadyImported).toBe(rows.length);
    const { records } = await memory.list({ scope });
    const textOf = (id) => records.find((record) => record.id === id).text;
    expect(records.map(({ text, derivedFrom }) => [text, ...derivedFrom.map(textOf).sort()].join()).sort()).toEqual(
      rows.map(({ text, derived_from }) => [text, ...derived_from.map((n) => `r${n}`).sort()].join()).sort(),
    );
  });
  await fc.assert(property, { seed: 2, numRuns: 25 });
});

test("two importers of one file write each record once between them", async () => {
  const { memory, path } = await tempMemory();
  const other = (await tempMemory({ path })).memory;
  // Keyed restatements are not duplicates, so a batch that ran twice would show.
  const file = jsonLines(Array.from({ length: 40 }, (_, n) => ({ text: `Level ${n}`, key: "level", object: n })));
  const reports = await Promise.all([
    importFile(memory, file, { batchSize: 3 }),
    importFile(other, file, { batchSize: 4 }),
  ]);
  expect(reports[0].imported + reports[1].imported).toBe(40);
  expect(await everyRecord(memory)).toHaveLength(40);
});

test("a record whose parent was forgotten while the import was stopped stays out", async () => {
  const { memory } = await tempMemory();
  const onProgress = () => {
    throw new Error("stopped");
  };
  await expect(importFile(memory, FILE, { batchSize: 1, onProgress })).rejects.toThrow("stopped");
  await memory.forgetSubject("Wilhelmina");
  expect(await importFile(memory, FILE)).toMatchObject({
    alreadyImported: 1,
    imported: 1,
    forgotten: 1,
    duplicates: 1,
  });
  expect(textsOf(await everyRecord(memory))).toEqual(["Paints the fence"]);
});

test("a parent may be in the store; an unknown one, on the last line, imports nothing", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("Already here");
  const rows = [
    { text: "Built on it", derivedFrom: [id] },
    { text: "Dangling", derivedFrom: ["nowhere"] },
  ];
  await expect(importFile(memory, jsonLines(rows), { batchSize: 1 })).rejects.toMatchObject({
    code: "unknown_parent",
    message: expect.stringContaining("line 2"),
  });
  expect(await everyRecord(memory)).toHaveLength(1);
  await importFile(memory, jsonLines(rows.slice(0, 1)));
  expect((await byText(memory))["Built on it"].derivedFrom).toEqual([id]);
});

test.each([
  ["attestation_invalid", "Signed text", { text: "Other text" }],
  ["attested_secret", "Use postgres://app:hunter2secret@db.example/app", {}],
  ["attestation_unknown_key", "Signed text", {}],
])("a last line that the store would refuse with %s imports nothing", async (code, text, change) => {
  const [signer, other] = [await generateSourceKey(), await generateSourceKey()];
  const { memory } = await tempMemory({ sourceKeys: { lab: [other.publicKey] } });
  const statement = { text, source: "lab" };
  const last = { ...statement, attestation: await attest(signer.privateKey, statement), ...change };
  const importing = importFile(memory, jsonLines([{ text: "Fine" }, last]), { batchSize: 1 });
  await expect(importing).rejects.toMatchObject({ code, message: expect.stringContaining("line 2") });
  expect(await everyRecord(memory)).toEqual([]);
});

test("secrets are masked, and a file's ids never become the log's", async () => {
  const { memory } = await tempMemory();
  const id = "5d41402abc4b2a76b9719d911017c592";
  const report = await importFile(memory, jsonLines([{ id, text: "Use postgres://app:hunter2secret@db.example/app" }]));
  const [record] = await everyRecord(memory);
  expect([report.redacted, record.id === id, record.text.includes("hunter2")]).toEqual([1, false, false]);
});

test("an agent cannot import, and a memory bound to a scope stays in it", async () => {
  const { memory } = await tempMemory();
  await expect(importFile(memory.as({ agent: "bot" }), FILE)).rejects.toMatchObject({ code: "owner_only" });
  const mixed = jsonLines([{ text: "Mine" }, { text: "Theirs", scope: "b" }]);
  await expect(importFile(memory.as({ scope: "a" }), mixed, { batchSize: 1 })).rejects.toMatchObject({
    code: "scope_forbidden",
  });
  expect(await everyRecord(memory)).toEqual([]);
  for (const scope of ["a", "b"]) expect((await importFile(memory.as({ scope }), FILE)).imported).toBe(3);
  await expect(undoImport(memory.as({ scope: "a" }))).rejects.toMatchObject({ code: "scope_forbidden" });
});

describe("undo", () => {
  test("erases what the import wrote and nothing that was there before", async () => {
    const { memory, context } = await tempMemory();
    await memory.remember("Paints the fence", { subject: "Bartholomew" });
    const before = await everyRecord(memory);
    await importFile(memory, FILE, { batchSize: 2 });
    expect((await undoImport(memory, FILE, { dryRun: true })).erased).toHaveLength(2);
    expect(await everyRecord(memory)).toHaveLength(3);
    expect(await undoImport(memory, FILE)).toMatchObject({ purged: true, parties: 1 });
    expect(await everyRecord(memory)).toEqual(before);
    expect(everythingReadable(context)).not.toMatch(/quokka|wilhelmina/i);
    await expect(undoImport(memory, FILE)).rejects.toMatchObject({ code: "import_not_found" });
    expect(await memory.verify()).toMatchObject({ ok: true });
  });

  test("restores the value that the import replaced, and what derived from it", async () => {
    const { memory } = await tempMemory();
    const { id } = await memory.remember("Region is Oslo", { key: "region", object: "Oslo" });
    await memory.remember("Backups go to Oslo", { derivedFrom: [id] });
    const before = await everyRecord(memory);
    await importFile(memory, jsonLines([{ text: "Region is Lima", key: "region", object: "Lima" }]));
    expect((await everyRecord(memory)).map(({ status }) => status)).toEqual(["superseded", "invalidated", "active"]);
    expect((await undoImport(memory)).restored).toHaveLength(2);
    expect(await everyRecord(memory)).toEqual(before);
    expect(await memory.verify()).toMatchObject({ ok: true });
  });

  test.each([
    ["a derived record", (memory, id) => memory.remember("So buy hay", { derivedFrom: [id] })],
    ["a correction", (memory, id) => memory.correct(id, "Feeds the wombat")],
  ])("is refused once there is %s", async (_, build) => {
    const { memory } = await tempMemory();
    await importFile(memory, FILE);
    const { id } = await build(memory, (await byText(memory))["Feeds the quokka"].id);
    await expect(undoImport(memory, FILE)).rejects.toMatchObject({
      code: "import_built_on",
      message: expect.stringContaining(id),
    });
    expect(await everyRecord(memory)).toHaveLength(4);
  });

  test.each([
    ["a correction", (memory) => memory],
    ["a correction that waits for review", (memory) => memory.as({ agent: "bot" })],
  ])("is refused if %s does not open", async (_, writer) => {
    const { memory, context, path } = await tempMemory();
    await importFile(memory, jsonLines([{ text: "Feeds the quokka" }]));
    const [imported] = await everyRecord(memory);
    const { id } = await writer(memory).correct(imported.id, "Feeds the wombat");
    const seq = context.store.read((store) => store.catalog.seqOf(id));
    withDatabase(path, (database) => database.exec(`UPDATE bodies SET data = zeroblob(60) WHERE seq = ${seq}`));
    const refusal = { code: "record_damaged", message: expect.stringContaining(id) };
    await expect(undoImport(memory)).rejects.toMatchObject(refusal);
    expect(await memory.get(imported.id)).toMatchObject({ text: "Feeds the quokka" });
  });

  test("is refused if the change that names a successor does not open", async () => {
    const { memory, context, path } = await tempMemory();
    await importFile(memory, jsonLines([{ text: "Feeds the quokka" }]));
    await memory.correct((await everyRecord(memory))[0].id, "Feeds the wombat");
    const seq = sizeOf(context) - 1;
    withDatabase(path, (database) => database.exec(`UPDATE bodies SET data = zeroblob(60) WHERE seq = ${seq}`));
    await expect(undoImport(memory)).rejects.toMatchObject({ code: "record_damaged" });
  });

  test.each(["a plain file", "our own export"])(
    "lets %s in again, without what was forgotten before",
    async (which) => {
      const origin = (await tempMemory()).memory;
      await importFile(origin, FILE);
      const file = which === "a plain file" ? FILE : { content: (await collect(exportText(origin))).join("") };
      const { memory } = await tempMemory();
      await importFile(memory, file);
      await memory.forgetSubject("Wilhelmina");
      for (const _ of [1, 2]) {
        await undoImport(memory, file);
        expect(await everyRecord(memory)).toEqual([]);
        expect(await importFile(memory, file)).toMatchObject({ imported: 1, forgotten: 2 });
        expect(textsOf(await everyRecord(memory))).toEqual(["Paints the fence"]);
      }
    },
  );
});
