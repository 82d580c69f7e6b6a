// Files that other systems really wrote. `.ci/install/other-memories.sh` installs the two that run here.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { importFile } from "../../src/migrate/index.js";
import { byText, everyRecord, textsOf } from "../migrate/support.js";
import { sharedJson, sharedPath, tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";

const installed = process.env.MEMSEAL_OTHER_MEMORIES ?? join(homedir(), ".cache/memseal/other-memories");

test("a mnemo store imports with its history, and recalls its current values only", async () => {
  const original = sharedJson("samples/mnemo-store.json");
  const { memory } = await tempMemory({ clock: () => Date.parse("2027-01-01") });
  const report = await importFile(memory, sharedPath("samples/mnemo-store.json"));
  expect(report).toMatchObject({
    format: "mnemo",
    imported: original.length,
    byStatus: { active: 14, superseded: 6, invalidated: 3 },
  });
  const records = await everyRecord(memory);
  const of = (id) => records.find(({ meta }) => meta.imported_id === id);
  for (const row of original) {
    const record = of(row.id);
    expect([record.text, record.key, record.object, record.source]).toEqual([
      row.text,
      row.key,
      row.object,
      row.source?.doc,
    ]);
    expect(record.derivedFrom).toEqual([row.derived_from ?? row.meta.revert_of ?? []].flat().map((id) => of(id).id));
    expect(Date.parse(record.validFrom)).toBe(Math.floor(row.valid_from * 1000));
    const hits = await memory.recall(row.text, { limit: 50 });
    expect(hits.some(({ id }) => id === record.id)).toBe(row.status === "active");
  }

  const regionAt = async (asOf) => textsOf(await memory.recall("cache region", { asOf }));
  expect(await regionAt(undefined)).toEqual(["Cache region: Malmö"]);
  expect(await regionAt("2024-01-01")).toEqual(["Cache region: Osaka"]);
  // mnemo lets a backfill overlap the version before it, and the file's times are kept.
  expect((await regionAt("2024-05-01")).sort()).toEqual(["Cache region back then: Quito", "Cache region: Osaka"]);
  expect(JSON.stringify(await memory.history("zoe::timezone")).match(/works in \w+/g)).toEqual([
    "works in UTC",
    "works in PST",
    "works in UTC",
  ]);
  expect(await memory.remember("Cache region: Osaka", { key: "cache::region", object: "Osaka" })).toMatchObject({
    policy: "echo_guard",
  });

  await memory.forgetSubject("user-7");
  expect(textsOf(await everyRecord(memory)).join()).not.toContain("Quillfeather");
  expect(await memory.verify()).toMatchObject({ ok: true });
});

/** Stands in for the embeddings service that Mem0 needs. */
async function embeddingsUrl() {
  const server = createServer(async (request, response) => {
    const data = [(await json(request)).input]
      .flat()
      .map((_, index) => ({ object: "embedding", index, embedding: [1, 0, 0, 0] }));
    response
      .setHeader("content-type", "application/json")
      .end(JSON.stringify({ object: "list", model: "fixed", data }));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}/v1`;
}

test("what Mem0 exports imports whole", async () => {
  const dir = tempDir();
  const script = "test/conformance/other-systems/mem0_export.py";
  const running = promisify(execFile)(join(installed, "venv/bin/python"), [script, dir, await embeddingsUrl()]);
  running.child.stdin.end(
    JSON.stringify([
      {
        text: 'Drinks "oolong" 🍵\nevery day',
        options: { user_id: "Zoë", run_id: "intake", metadata: { topic: "food", rank: 2 } },
      },
      { text: "Keeps bees", options: { user_id: "Zoë", agent_id: "concierge" } },
      { text: "住在杭州", update: "住在成都", options: { user_id: "林小舟" } },
    ]),
  );
  const { stdout } = await running;
  writeFileSync(join(dir, "export.json"), stdout);

  const { memory } = await tempMemory();
  const report = await importFile(memory, join(dir, "export.json"));
  expect(report).toMatchObject({ format: "mem0", imported: 3, dropped: [{ what: "field", reason: "hash" }] });
  const records = await byText(memory);
  expect(records).toMatchObject({
    'Drinks "oolong" 🍵\nevery day': { subject: "Zoë", session: "intake", meta: { topic: "food", rank: 2 } },
    "Keeps bees": { subject: "Zoë", meta: { agent_id: "concierge" } },
    住在成都: { subject: "林小舟" },
  });
  const created = [...stdout.matchAll(/"created_at": "(.*?)"/g)].map(([, time]) => new Date(time).toISOString());
  expect(Object.values(records).map(({ validFrom }) => validFrom)).toEqual(created);
  expect((await memory.forgetSubject("Zoë")).erased).toHaveLength(2);
});

test("the MCP memory server's file, and its read_graph result, import whole", async () => {
  const file = join(tempDir(), "memory.jsonl");
  const client = new Client({ name: "memseal-tests", version: "1" });
  const server = join(installed, "node_modules/@modelcontextprotocol/server-memory/dist/index.js");
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [server],
      env: { MEMORY_FILE_PATH: file },
      stderr: "ignore",
    }),
  );
  onTestFinished(() => client.close());
  const call = (name, input) => client.callTool({ name, arguments: input });
  const entities = [
    { name: "Zoë", entityType: "person", observations: ["Speaks Basque, badly", "喜欢乌龙茶"] },
    { name: "Harbour Labs", entityType: "company", observations: [] },
  ];
  await call("create_entities", { entities });
  await call("create_relations", { relations: [{ from: "Zoë", to: "Harbour Labs", relationType: "works_at" }] });
  await call("add_observations", { observations: [{ entityName: "Harbour Labs", contents: ["Makes buoys"] }] });
  const graph = (await call("read_graph", {})).content[0].text;

  for (const source of [file, { content: graph }]) {
    const { memory } = await tempMemory();
    expect(await importFile(memory, source)).toMatchObject({ format: "mcp-memory", dropped: [] });
    expect((await everyRecord(memory)).map(({ subject, text }) => `${subject}: ${text}`)).toEqual([
      "Zoë: Zoë (person)",
      "Zoë: Speaks Basque, badly",
      "Zoë: 喜欢乌龙茶",
      "Harbour Labs: Harbour Labs (company)",
      "Harbour Labs: Makes buoys",
      "Zoë: Zoë works at Harbour Labs",
    ]);
    expect((await memory.forgetSubject("Harbour Labs")).erased).toHaveLength(3);
  }
});
