// A subject, scope or agent that is given with no value is refused by every operation, through every door.
import { expect, test } from "vitest";
import { MemsealMemoryService } from "../../src/adapters/google-adk.js";
import { MemsealBlock } from "../../src/adapters/llamaindex.js";
import { MemsealSession } from "../../src/adapters/openai-agents.js";
import { memoryTools } from "../../src/adapters/tools.js";
import { buildProgram } from "../../src/cli/program.js";
import { OPERATIONS } from "../../src/doors/table.js";
import { parseWire, wireSchema } from "../../src/doors/wire.js";
import { apiRoutes } from "../../src/http/api.js";
import { parseGrants } from "../../src/http/grants.js";
import { memoryToolbox } from "../../src/mcp/memory-tools.js";
import { callTool } from "../../src/mcp/tool.js";
import { createBridge } from "../../src/migrate/bridge/index.js";
import { exportDocument, exportText, importFile, undoImport } from "../../src/migrate/index.js";
import { workflows } from "../../src/workflows/index.js";
import { inputsFor } from "../doors/samples.js";
import { callWithInput, DECLARED_METHODS } from "../support/declarations.js";
import { tempMemory } from "../support/memory.js";

const LIMITS = ["subject", "scope", "scopes", "agent"];
/** In these the fields only label a new record. */
const ONLY_LABEL = "remember log add_alias checkpoint_task propose_skill report_trial set_profile relate".split(" ");
const IDS = ["a".repeat(32), "b".repeat(32)];

const refusalOf = (field) => new RegExp(`${field}: is (undefined|null)\\. Name one, or leave it out\\.`);
const limitsIn = ({ properties = {}, required = [] }) =>
  LIMITS.filter((field) => field in properties && !required.includes(field));

const CASES = OPERATIONS.flatMap((operation) => {
  const schema = wireSchema(operation.input);
  const [input] = inputsFor(operation.name, schema, IDS);
  return limitsIn(schema).map((field) => ({ operation, name: operation.name, field, input }));
});

/** What the library has in the place of an operation that has no method. */
const STAND_INS = {
  forget_where: (memory, { where, ...options }) => memory.forget({ where }, options),
  export: exportDocument,
  import: (memory, { content, ...options }) => importFile(memory, { content }, options),
  undo_import: (memory, options) => undoImport(memory, undefined, options),
  skill: (memory, { action, ...options }) => workflows(memory).skills[action](options),
  profile: (memory, { subject, ...options }) => workflows(memory).profiles.get(subject, options),
};

function inLibrary(name) {
  const declared = DECLARED_METHODS.find((each) => each.name === name);
  return declared ? (memory, input) => callWithInput(declared, memory, input) : STAND_INS[name];
}

test.each(CASES)("$name with no value for $field", async ({ operation, name, field, input }) => {
  const { memory } = await tempMemory();
  const token = "t".repeat(16);
  const body = JSON.stringify({ ...input, [field]: null });
  const init = { method: "POST", headers: { authorization: `Bearer ${token}` }, body };
  const overHttp = await (await apiRoutes(memory, [{ role: "owner", token }]).request(`/v1/${name}`, init)).text();
  if (ONLY_LABEL.includes(name) || (["skill", "open_request"].includes(name) && field === "subject")) {
    expect(operation.effect).toBe("write");
    expect(overHttp).not.toContain(`${field}:`);
    return;
  }
  expect(overHttp).toMatch(refusalOf(field));
  for (const missing of [undefined, null]) {
    const call = inLibrary(name)(memory, { ...parseWire(operation.input, input), [field]: missing });
    await expect(call).rejects.toThrow(refusalOf(field));
  }
});

test("every tool that reads refuses null", async () => {
  const { memory } = await tempMemory();
  const { tools } = memoryToolbox(async () => memory, { agent: "scout", sets: ["all"], readOnly: true });
  const refused = [];
  for (const tool of tools) {
    const schema = wireSchema(tool.input);
    for (const field of limitsIn(schema)) {
      const { content } = await callTool(tool, { ...inputsFor(tool.name, schema, IDS)[0], [field]: null });
      expect(content[0], tool.name).toMatchObject({ text: expect.stringMatching(refusalOf(field)) });
      refused.push(tool.name);
    }
  }
  expect(refused).toEqual(expect.arrayContaining(["memory_search", "memory_context", "memory_export"]));
});

const bridgeOver = (memory) => createBridge(memory, { name: "old", search: () => [] });

/** What the library offers besides the operations. */
const METHODS = [
  ["as", ["scope", "agent"], (memory, limit) => memory.as(limit)],
  ["a transaction's list", ["subject", "scope"], (memory, limit) => memory.atomically((steps) => steps.list(limit))],
  ["forget by a filter", ["scope"], (memory, limit) => memory.forget({ where: { kind: "fact" }, ...limit })],
  ["prepare", ["subject", "scope"], (memory, limit) => workflows(memory).prepare("Hello", limit)],
  ["turn", ["subject", "scope"], (memory, limit) => workflows(memory).turn("Hello", () => "Hi", limit)],
  ["jobs.run", ["scope"], (memory, limit) => workflows(memory).jobs.run({}, limit)],
  ["freshness.probe", ["scope"], (memory, limit) => workflows(memory).freshness.probe(() => "confirmed", limit)],
  ["exportText", ["subject", "scope"], (memory, limit) => exportText(memory, limit).next()],
  ["a bridge's recall", ["subject", "scope"], (memory, limit) => bridgeOver(memory).recall("Hello", limit)],
  ["memoryTools", ["user", "agent"], (memory, limit) => memoryTools(memory, { user: "ines", ...limit })],
  ["MemsealBlock", ["user", "agent"], (memory, limit) => new MemsealBlock(memory, { user: "ines", ...limit })],
  ["MemsealSession", ["user"], (memory, limit) => new MemsealSession(memory, limit)],
  ["MemsealMemoryService", ["agent"], (memory, limit) => new MemsealMemoryService(memory, limit)],
  [
    "searchMemory",
    ["userId"],
    (memory, limit) => new MemsealMemoryService(memory).searchMemory({ appName: "post", query: "Hello", ...limit }),
  ],
].map(([name, fields, call]) => ({ name, fields: [fields].flat().map(String), call: Object(call) }));

test.each(METHODS)("$name refuses a missing name", async ({ fields, call }) => {
  const { memory } = await tempMemory();
  for (const field of fields) {
    for (const missing of [undefined, null, ""]) {
      const refusal = { code: "invalid_input", message: expect.stringContaining(`${field}: `) };
      await expect((async () => call(memory, { [field]: missing }))()).rejects.toMatchObject(refusal);
    }
  }
});

test("a token whose scope is null is not granted every scope", () => {
  expect(() => parseGrants('[{ "token": "0123456789abcdef", "role": "owner", "scope": null }]')).toThrow(
    refusalOf("scope"),
  );
});

test("a facade's caller can be given to `as` again", async () => {
  const { memory } = await tempMemory();
  expect(memory.as(memory.as({ agent: "scout" }).caller).caller).toStrictEqual({ agent: "scout" });
});

function* commandsUnder(parent, path = []) {
  for (const command of parent.commands) {
    yield { command, path: [...path, command.name()] };
    yield* commandsUnder(command, [...path, command.name()]);
  }
}

/** What a command needs before it comes to its limits. */
const BESIDES = {
  "forget --scope": ["--subject", "ines"],
  "task checkpoint --subject": ["--goal", "Win"],
  "skill trial --subject": ["--task", "one", "--verifier", "ci"],
  "profile define --scope": ["--fields", "{}"],
  "request open --subject": ["--type", "access"],
  "request open --scope": ["--type", "access"],
  "prove --scope": ["--request-id", "DSR-1"],
  "prove --agent": ["--decision", "loan-17"],
};

test("no command takes an empty value, as an unset variable gives, for a flag left out", async () => {
  const { memory, path: db } = await tempMemory();
  const before = await memory.checkpoint();
  const tried = [];
  for (const { command, path } of commandsUnder(buildProgram())) {
    // It opens no store.
    if (path[0] === "attest") continue;
    const args = command.registeredArguments.filter(({ required }) => required);
    const values = args.map((argument) => (argument.parseArg ? "1" : "passed"));
    for (const field of LIMITS.filter((limit) => command.options.some((option) => option.name() === limit))) {
      const label = `${path.join(" ")} --${field}`;
      const line = [...path, ...values, ...(BESIDES[label] ?? []), `--${field}`, "", "--db", db];
      const error = await buildProgram()
        .parseAsync(line, { from: "user" })
        .then(() => "accepted", String);
      tried.push(`${label}: ${error}`);
    }
  }
  expect(tried.length).toBeGreaterThan(40);
  expect(tried.filter((outcome) => !/--(\w+): .*\b\1\b.*: (must not be empty|Too small)/.test(outcome))).toEqual([]);
  expect(await memory.checkpoint()).toBe(before);
});
