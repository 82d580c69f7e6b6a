import { expect, test } from "vitest";
import { exportDocument, exportText, importFile, undoImport } from "../../src/migrate/index.js";
import { everythingReadable, tempMemory, testClock, withDatabase } from "../support/memory.js";
import { collect, everyRecord, jsonLines, textsOf } from "./support.js";

const exported = async (memory, options = {}) => ({ content: (await collect(exportText(memory, options))).join("") });
const seenByAgent = async (memory) => textsOf(await everyRecord(memory.as({ agent: "bot" })));
const MATTER = '=Case "zq14"; appeal';

async function heldAndSlashed() {
  const clock = testClock();
  const opened = await tempMemory({ clock });
  const { memory } = opened;
  const write = async (text, options = {}) => (await memory.remember(text, options)).id;
  const contract = await write("The contract was signed");
  await write("Ines was told", { subject: "Ines" });
  await write("The well is dry", { source: "rumour" });
  const forged = await write("The invoice is paid");
  await write("Nothing is owed", { derivedFrom: [forged] });
  await memory.holds.place({ id: contract, matter: MATTER });
  clock.advance(1000);
  await memory.holds.place({ subject: "Ines", matter: MATTER });
  await memory.holds.place({ subject: "Ines" });
  await memory.trust.slash({ source: "rumour" });
  await memory.trust.slash({ source: "silent" });
  await memory.trust.slash({ ids: [forged] });
  return { ...opened, contract, forged };
}
const STANDING = ["The contract was signed", "Ines was told"];

test.each(["json", "jsonl", "csv"])("holds and slashes come through a %s export", async (format) => {
  const { memory, contract, forged } = await heldAndSlashed();
  const { memory: copy, context } = await tempMemory();
  expect(await importFile(copy, await exported(memory, { format }), { batchSize: 2 })).toMatchObject({ dropped: [] });
  expect(await copy.holds.list()).toEqual(await memory.holds.list());
  await expect(copy.forget(contract)).rejects.toMatchObject({ code: "legal_hold" });
  await expect(copy.forgetSubject("Ines")).rejects.toMatchObject({ code: "legal_hold" });
  await copy.remember("Speaks at last", { source: "silent" });
  expect(await seenByAgent(copy)).toEqual(STANDING);
  expect(await copy.verify()).toMatchObject({ ok: true });

  await copy.trust.reinstate({ ids: [forged] });
  expect(await seenByAgent(copy)).toEqual([...STANDING, "The invoice is paid", "Nothing is owed"]);
  await copy.holds.release({ id: contract });
  await copy.holds.release({ subject: "Ines", matter: MATTER });
  await copy.holds.release({ subject: "Ines" });
  await copy.forget(contract);
  await copy.forgetSubject("Ines");
  await importFile(copy, await exported(memory, { format: format === "csv" ? "json" : "csv" }));
  expect(everythingReadable(context)).not.toMatch(/zq14|Ines/);
});

test("an export for one subject, and an agent's, show no hold and no slash", async () => {
  const { memory } = await heldAndSlashed();
  const files = [
    await exported(memory, { subject: "Ines", withOthers: true }),
    await exported(memory.as({ agent: "bot" })),
  ];
  for (const { content } of files) {
    expect(content).toContain("Ines was told");
    expect(content).not.toMatch(/zq14|holds|slashed|silent/);
  }
});

test("what was lifted here stays lifted", async () => {
  const { memory, contract, forged } = await heldAndSlashed();
  const file = await exported(memory);
  await memory.holds.release({ id: contract });
  await memory.holds.release({ subject: "Ines", matter: MATTER });
  await memory.trust.reinstate({ source: "rumour" });
  await memory.trust.reinstate({ ids: [forged] });
  await importFile(memory, file);
  expect(await memory.holds.list()).toHaveLength(1);
  expect(await seenByAgent(memory)).toHaveLength(5);
});

test("a record that is here already gets its hold, and no undo lifts it", async () => {
  const { memory } = await tempMemory();
  const { id } = await memory.remember("The contract was signed");
  const { memory: copy } = await tempMemory();
  await importFile(copy, await exported(memory));
  await memory.holds.place({ id });
  await importFile(copy, await exported(memory));
  await undoImport(copy);
  expect(await copy.holds.list()).toMatchObject([{ id }]);
});

test("a slash whose record was forgotten comes through, and can be lifted", async () => {
  const { memory, forged } = await heldAndSlashed();
  await memory.forget(forged, { withDerived: false });
  const { memory: copy } = await tempMemory();
  await importFile(copy, await exported(memory));
  expect(await seenByAgent(copy)).toEqual(STANDING);
  await copy.trust.reinstate({ ids: [(await everyRecord(copy)).at(-1).id] });
  expect(await seenByAgent(copy)).toEqual([...STANDING, "Nothing is owed"]);
});

test("a hold or a slash that damage has made unreadable comes through", async () => {
  const { memory, context, path, contract, forged } = await heldAndSlashed();
  const { store } = context;
  const changes = store.read((store) =>
    [contract, forged].map((id) => store.catalog.lastChange(store.catalog.seqOf(id))),
  );
  withDatabase(path, (db) => db.exec(`UPDATE bodies SET data = zeroblob(60) WHERE seq IN (${changes})`));
  const { records, damaged } = await exportDocument(memory);
  expect(damaged).toEqual({ unreadable: 0, partial: 2 });
  const { memory: copy } = await tempMemory();
  await importFile(copy, jsonLines(records));
  expect(await copy.holds.list()).toContainEqual(expect.objectContaining({ id: contract, matter: "unreadable" }));
  expect(await seenByAgent(copy)).toEqual(STANDING);
});

test("a scope's owner exports and imports no hold or slash of another scope", async () => {
  const { memory, contract } = await heldAndSlashed();
  const tenant = memory.as({ scope: "shop" });
  await tenant.remember("The shop opens at six");
  const { records } = await exportDocument(tenant);
  expect(JSON.stringify(records)).not.toMatch(/zq14|silent/);

  const before = await memory.holds.list();
  const holds = [{ matter: "mine", since: "2026-01-01T00:00:00Z" }];
  const party_standings = ["Ines", "stranger"].map((name) => ({ name, scope: "global", holds, slashed: true }));
  const row = {
    ...records[0],
    id: contract,
    text: "Mine",
    legal_holds: holds,
    slashed_by: [contract],
    party_standings,
  };
  await importFile(tenant, jsonLines([row]));
  expect((await memory.holds.list()).filter(({ scope }) => scope !== "shop")).toEqual(before);
  expect(await tenant.holds.list()).toMatchObject([{ scope: "shop", matter: "mine" }]);
  await memory.remember("A stranger speaks", { source: "stranger" });
  expect(await seenByAgent(memory)).toEqual([...STANDING, "The shop opens at six", "A stranger speaks"]);
});
