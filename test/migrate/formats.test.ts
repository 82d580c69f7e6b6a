import { cpSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { IMPORT_FORMATS, importFile } from "../../src/migrate/index.js";
import { FORMAT_NAMES } from "../../src/migrate/options.js";
import { planImport } from "../../src/migrate/plan.js";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { byText, everyRecord, fixture, jsonLines, textsOf } from "./support.js";

const SAMPLES = {
  "mem0.json": [
    "mem0",
    [
      {
        text: "Is allergic to walnuts",
        subject: "ines",
        tags: ["health"],
        meta: { channel: "chat" },
        validFrom: "2025-03-04T18:15:00.123Z",
        lastConfirmedAt: "2025-03-05T18:15:00.000Z",
      },
      { text: "Cycles to work", subject: "4711", session: "onboarding" },
    ],
  ],
  "mnemo.json": [
    "mnemo",
    [
      {
        text: "Standup is at 09:00",
        status: "superseded",
        key: "standup::time",
        object: "09:00",
        source: "calendar",
        importance: 0.5,
        validFrom: "2023-11-14T22:13:20.000Z",
        validTo: "2024-07-03T09:46:40.000Z",
      },
      { text: "Standup is at 10:30", status: "active", kind: "fact", importance: 0.75, tags: ["team"] },
      { text: "Book the small room before standup", status: "active", kind: "procedure" },
    ],
  ],
  "padam.json": [
    "padam",
    [
      {
        text: "The warehouse is in Hull",
        status: "superseded",
        validFrom: "2024-01-10T00:00:00.000Z",
        validTo: "2025-06-01T00:00:00.000Z",
      },
      { text: "The warehouse is in Leeds", status: "active", importance: 0.9 },
      {
        text: "Ship parcels to the Leeds depot",
        status: "active",
        kind: "procedure",
        lastConfirmedAt: "2025-07-01T08:00:00.000Z",
      },
      { text: "The warehouse accepts cash refunds", status: "held" },
    ],
  ],
  "letta.json": [
    "letta",
    [
      { text: "Name: Tomasz. Restores clocks.", status: "active", tags: ["human"] },
      { text: "Name: Amara. Keeps bees.", status: "active" },
    ],
  ],
  "langgraph.json": [
    "langgraph",
    [
      {
        text: "Prefers lentil soup",
        key: "users/ines/memories/food",
        meta: { namespace: ["users", "ines", "memories"], key: "food" },
      },
      { text: '{"theme":"dark","columns":2}' },
    ],
  ],
  "graphiti.json": [
    "graphiti",
    [
      {
        text: "Amara works at the observatory",
        subject: "amara",
        status: "superseded",
        validFrom: "2021-09-01T00:00:00.000Z",
        validTo: "2024-05-01T00:00:00.000Z",
      },
      { text: "Amara works at the planetarium", status: "active" },
    ],
  ],
  "hindsight.json": [
    "hindsight",
    [
      { text: "The ferry leaves from pier four", status: "active" },
      { text: "The ferry leaves from pier nine", status: "invalidated" },
    ],
  ],
  "supermemory.json": [
    "supermemory",
    [
      { text: "Tomasz collects tide tables", status: "active", subject: "tomasz" },
      { text: "Half of a scanned tide chart", status: "archived" },
    ],
  ],
  "mnemosyne.json": [
    "mnemosyne",
    [
      { text: "The staging database is rebuilt on Sundays", source: "ops-bot" },
      { text: "Invoices go out on the first", source: "billing-bot" },
    ],
  ],
  "mnemosyne-points.json": [
    "mnemosyne",
    [{ text: "Drain a node before patching it", source: "ops-bot", kind: "procedure" }],
  ],
  "mcp-memory.jsonl": [
    "mcp-memory",
    [
      { text: "Ines (person)", subject: "Ines" },
      { text: "Speaks Basque", subject: "Ines" },
      { text: "Throws pots", subject: "Ines" },
      { text: "Tomasz (person)", subject: "Tomasz" },
      { text: "Ines shares a studio with Tomasz", subject: "Ines" },
    ],
  ],
  notes: [
    "markdown",
    [
      { text: "Water the seedlings\nbefore nine.", meta: { file: "garden.md", heading: "Garden" } },
      { text: "The spade is in the shed\n  - behind the door", meta: { heading: "Garden > Tools" } },
      { text: "The hose leaks" },
      {
        text: "Keeps three hives on the roof.",
        subject: "Amara",
        tags: ["bees"],
        validFrom: "2025-05-20T00:00:00.000Z",
      },
    ],
  ],
};

test("every format can be named, and every other system's has a sample", () => {
  expect(IMPORT_FORMATS).toEqual([...FORMAT_NAMES, "json", "jsonl", "csv"]);
  expect(new Set(["plain", "memseal", ...Object.values(SAMPLES).map(([format]) => format)])).toEqual(
    new Set(FORMAT_NAMES),
  );
});

test.each(Object.entries(SAMPLES))("%s is recognised and imports whole, once", async (name, [format, expected]) => {
  const { memory } = await tempMemory();
  expect(await importFile(memory, fixture(name))).toMatchObject({ format, imported: expected.length });
  expect(await everyRecord(memory)).toMatchObject(
    expected.map((record) => ({ ...record, origin: "external", confidence: 0.6 })),
  );
  expect(await importFile(memory, fixture(name), { from: format })).toMatchObject({
    imported: 0,
    alreadyImported: expected.length,
  });
  expect(await memory.verify()).toMatchObject({ ok: true });
});

test("versions and lineage are kept whatever their order in the file, and what is dropped is named", async () => {
  const { memory } = await tempMemory();
  const { dropped } = await importFile(memory, fixture("padam.json"), { batchSize: 1 });
  const [hull, leeds, ship] = await everyRecord(memory);
  expect([hull.supersededBy, leeds.supersedes, ship.derivedFrom]).toEqual([leeds.id, hull.id, [leeds.id]]);
  expect(dropped.map(({ what, reason }) => `${what}: ${reason}`)).toEqual([
    "field: origin",
    "field: confidence",
    "field: content_hash",
    "row: it was revoked",
    "link: its other end is not in the file",
  ]);
  expect((await memory.correct(leeds.id, "The warehouse is in York")).invalidated).toEqual([ship.id]);
});

test("a relation goes when either of its entities is forgotten", async () => {
  const { memory } = await tempMemory();
  await importFile(memory, fixture("mcp-memory.jsonl"));
  await memory.forgetSubject("Tomasz");
  expect(textsOf(await everyRecord(memory))).toEqual(["Ines (person)", "Speaks Basque", "Throws pots"]);
});

test("a later export adds what is new, ends what has ended, and does not undo a correction made here", async () => {
  const { memory } = await tempMemory();
  const edge = (uuid, fact, more = {}) => ({
    uuid,
    fact,
    group_id: "amara",
    valid_at: "2024-01-01T00:00:00Z",
    ...more,
  });
  await importFile(memory, jsonLines([edge("1", "Lives in Ghent"), edge("2", "Has a cat")]));
  await memory.correct((await byText(memory))["Has a cat"].id, "Has a dog");
  const later = [
    edge("1", "Lives in Ghent", { invalid_at: "2025-01-01T00:00:00Z" }),
    edge("2", "Has a cat"),
    edge("3", "Lives in Lille"),
  ];
  expect(await importFile(memory, jsonLines(later))).toMatchObject({ imported: 1, duplicates: 2 });
  expect(textsOf((await memory.list({ status: "active" })).records)).toEqual(["Has a dog", "Lives in Lille"]);
});

test("an old export's value does not displace a newer one that is current here", async () => {
  const { memory } = await tempMemory();
  await memory.remember("Standup is at 11:00", { key: "standup::time", object: "11:00" });
  await importFile(memory, fixture("mnemo.json"));
  expect(textsOf((await memory.list({ key: "standup::time", status: "active" })).records)).toEqual([
    "Standup is at 11:00",
  ]);
});

test("a plain file is not taken for another system's, and the wrong --from is an error", async () => {
  const rows = [
    { id: "1", text: "a", agentId: "x" },
    { id: "2", text: "b", agentId: "x", subject: "ines" },
  ];
  expect((await planImport(jsonLines(rows))).format).toBe("plain");
  await expect(planImport(fixture("plain.json"), { from: "mem0" })).rejects.toThrow(
    /no row has a text where mem0 keeps it/,
  );
});

test("one page of several is called so", async () => {
  expect((await planImport(fixture("supermemory.json"))).warnings).toEqual([
    expect.stringContaining("one page of several"),
  ]);
  expect((await planImport(fixture("mem0.json"))).warnings).toEqual([]);
});

test("a Markdown folder is read without following links", async () => {
  const dir = tempDir();
  cpSync(fixture("notes"), join(dir, "notes"), { recursive: true });
  writeFileSync(join(dir, "outside.md"), "Not part of the folder");
  symlinkSync(join(dir, "outside.md"), join(dir, "notes", "link.md"));
  expect((await planImport(join(dir, "notes"))).count).toBe(4);
});
