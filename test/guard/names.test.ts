import { expect, test } from "vitest";
import { fillIn } from "../../bench/guard/cases.mjs";
import { toolkit } from "../../src/adapters/toolkit.js";
import { wireSchema } from "../../src/doors/wire.js";
import { apiRoutes } from "../../src/http/api.js";
import { newToken } from "../../src/http/bearer.js";
import { fence } from "../../src/index.js";
import { memoryToolbox } from "../../src/mcp/memory-tools.js";
import { callTool } from "../../src/mcp/tool.js";
import { workflows } from "../../src/workflows/index.js";
import { inputsFor } from "../doors/samples.js";
import { tempMemory } from "../support/memory.js";

const SECRET = fillIn("ghp_{{alnum:36}}", 1);
const NAMES = { subject: SECRET, source: `https://bot:${SECRET}@git.example`, session: SECRET, key: SECRET };

async function named(options = {}) {
  const { memory } = await tempMemory(options);
  const parent = await memory.remember("The cache region has 3 nodes", { ...NAMES, object: "3" });
  const { id } = await memory.remember("The cache region is small", {
    ...NAMES,
    key: undefined,
    derivedFrom: [parent.id],
  });
  await workflows(memory).checkpoint(SECRET, { goal: "Grow the cache" });
  await workflows(memory).profiles.set(SECRET, "region", "Oslo", { evidence: [id] });
  return { memory, ids: [id, parent.id] };
}

async function shownToModels({ memory, ids }) {
  const token = newToken();
  const headers = { authorization: `Bearer ${token}`, accept: "text/plain" };
  const api = apiRoutes(memory, [{ token, role: "agent", agent: "scout", scope: "global" }]);
  const shown = {
    context: (await memory.context("cache")).fenced,
    prepare: (await workflows(memory).prepare("cache", { task: SECRET, subject: SECRET })).fenced,
    http: await (await api.request("/v1/list", { method: "POST", headers })).text(),
    adapter: await toolkit(memory, { user: SECRET })[0].run({ query: "cache" }),
  };
  const { tools } = memoryToolbox(async () => memory, {
    agent: "scout",
    scope: "global",
    sets: ["all"],
    readOnly: true,
  });
  for (const tool of tools) {
    const inputs = inputsFor(tool.name, wireSchema(tool.input), ids);
    shown[tool.name] = JSON.stringify(await Promise.all(inputs.map((input) => callTool(tool, input))));
  }
  return shown;
}

const withSecret = (shown) => Object.keys(shown).filter((door) => shown[door].includes(SECRET.slice(4)));

test("a secret in a name is kept as given, and reaches no model", async () => {
  const world = await named();
  expect(await world.memory.get(world.ids[1])).toMatchObject(NAMES);
  expect(withSecret(await shownToModels(world))).toEqual([]);
  const fenced = fence(JSON.stringify(await world.memory.recall("cache")));
  expect(fenced).toContain("[REDACTED:api_key]");
  expect(fenced).not.toContain(SECRET);
});

test("under keepSecrets the same doors show it", async () => {
  expect(withSecret(await shownToModels(await named({ keepSecrets: true })))).toEqual(
    expect.arrayContaining(["context", "prepare", "http", "memory_search", "memory_provenance", "memory_export"]),
  );
  expect(fence(SECRET, { keepSecrets: true })).toContain(SECRET);
});

test("no hook, embedder or reranker is shown a name", async () => {
  const asked = {};
  const noting =
    (name, answer = () => undefined) =>
    (...given) => {
      asked[name] = `${asked[name] ?? ""}${JSON.stringify(given)}`;
      return answer(...given);
    };
  const hooks = ["classify", "extractor", "incompatible", "rewrite", "summarise"];
  const { memory } = await named({
    ...Object.fromEntries(hooks.map((name) => [name, noting(name)])),
    embedder: noting("embedder", (texts) => texts.map(() => [1, 0])),
    reranker: noting("reranker", (_, texts) => texts.map(() => 0.5)),
  });
  await memory.remember("The cache region is warm", { subject: SECRET });
  await memory.log("The cache grew", { subject: SECRET, source: NAMES.source, session: SECRET });
  await memory.sleep();
  await memory.recall(`cache ${SECRET}`);
  await memory.remember("The cache region has 5 nodes", { ...NAMES, object: "5" });
  await memory.rederive();
  expect(Object.keys(asked).sort()).toEqual([...hooks, "embedder", "reranker"].sort());
  expect(withSecret(asked)).toEqual([]);
});

test("an agent cannot write under a name as it was masked, which would make several people one", async () => {
  const { memory } = await tempMemory();
  const write = memory.as({ agent: "scout" }).remember("It moved", { subject: "[REDACTED:api_key]" });
  await expect(write).rejects.toMatchObject({ code: "invalid_input" });
});

test("a secret after a tab or a line break is masked where its name is quoted", async () => {
  const { memory } = await tempMemory();
  for (const secret of ["AKIA{{upper:16}}", "{{visa:16}}", "{{words:12}}"].map((shape) => fillIn(shape, 1))) {
    for (const gap of ["\t", "\n", "\u0001"]) {
      const { id } = await memory.remember("The cache is warm", { source: `bot${gap}${secret}` });
      const { tree } = memory.forModel(await memory.provenance(id));
      for (const shown of [tree, fence(JSON.stringify(await memory.get(id)))]) {
        expect(shown).toContain("[REDACTED:");
        expect(shown).not.toContain(secret);
      }
    }
  }
});
