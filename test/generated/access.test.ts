// Every method comes from a declaration, and refuses whom its declared access leaves out: in the library and at the doors.
import { describe, expect, test } from "vitest";
import { OPERATIONS } from "../../src/doors/table.js";
import { parseWire, wireSchema } from "../../src/doors/wire.js";
import { apiRoutes } from "../../src/http/api.js";
import { memoryToolbox } from "../../src/mcp/memory-tools.js";
import { callTool } from "../../src/mcp/tool.js";
import { inputsFor } from "../doors/samples.js";
import { DECLARED_METHODS, pathsOfMethods } from "../support/declarations.js";
import { tempMemory } from "../support/memory.js";

const IDS = ["a".repeat(32), "b".repeat(32)];

/** For each caller, the levels that refuse it, with the code. */
const CALLERS = [
  { who: "the owner", caller: {}, refusals: {} },
  { who: "the owner of one scope", caller: { scope: "team" }, refusals: { "whole store": "scope_forbidden" } },
  {
    who: "an agent",
    caller: { agent: "scout" },
    refusals: { eraser: "owner_only", owner: "owner_only", "whole store": "owner_only" },
  },
  {
    who: "an agent that may forget",
    caller: { agent: "scout", scope: "team", mayForget: true },
    refusals: { owner: "owner_only", "whole store": "owner_only" },
  },
];

/** The code, if the call was refused for want of access. Any other outcome shows that it got past the check. */
async function refusalOf(call) {
  try {
    await call();
  } catch ({ code, message }) {
    if (/^Only the owner (of the whole store )?can call \w+\.$/.test(message)) return code;
  }
}

const sampleFor = ({ name, input }) => inputsFor(name, wireSchema(input), IDS)[0];

test("every method of the library comes from a declaration, but for those that only make or end a facade", async () => {
  const { memory } = await tempMemory();
  const declared = DECLARED_METHODS.map(({ path }) => path);
  const undeclared = ["memory.as", "memory.close", "memory.forModel", "workflows.stage"];
  expect(pathsOfMethods(memory).sort()).toEqual([...declared, ...undeclared].sort());
});

test("no agent's token is offered what the library refuses to agents", () => {
  const forAgents = OPERATIONS.filter(({ roles }) => roles.includes("agent"));
  expect(new Set(forAgents.map(({ access }) => access))).toEqual(new Set(["anyone"]));
});

test("what agents can reach is listed here, so that it grows only on purpose", () => {
  const open = DECLARED_METHODS.filter(({ access }) => access === "anyone" || access === "eraser");
  const ofMemory = `addAlias aliases atomically bisect checkConflict confirm context contradictions correct forget get
    decisions.get decisions.list decisions.record
    history imports.records list log provenance recall refute remember rememberMany revert route search sleep stats
    supersessionReport timeline`;
  const ofWorkflows = `act bind checkpoint commit entities.add entities.relate entities.walk freshness.due
    freshness.status prepare profiles.get profiles.set resume skills.find skills.list skills.propose turn`;
  expect(open.map(({ path }) => path).sort()).toEqual([
    ...ofMemory
      .split(/\s+/)
      .sort()
      .map((name) => `memory.${name}`),
    ...ofWorkflows.split(/\s+/).map((name) => `workflows.${name}`),
  ]);
});

describe.each(CALLERS)("$who", ({ caller, refusals }) => {
  test("is refused by just those methods whose access leaves them out", async () => {
    const bound = (await tempMemory()).memory.as(caller);
    // With no arguments, a call that gets past the check has no path or place to act on.
    for (const { path, access, on } of DECLARED_METHODS) {
      expect(await refusalOf(() => on(bound)()), path).toBe(refusals[access]);
    }
  });

  test("is refused in the same way by what every door runs", async () => {
    const bound = (await tempMemory()).memory.as(caller);
    for (const operation of OPERATIONS) {
      const input = parseWire(operation.input, sampleFor(operation));
      const refusal = await refusalOf(() => operation.run(bound, input));
      // To undo the newest import, which may be of any scope, takes more than to undo a named one.
      const access = operation.name === "undo_import" ? "whole store" : operation.access;
      expect(refusal, operation.name).toBe(refusals[access]);
    }
  });
});

test("over HTTP, the owner of one scope is refused what concerns the whole store, in the library's words", async () => {
  const token = "t".repeat(16);
  const routes = apiRoutes((await tempMemory()).memory, [{ role: "owner", scope: "team", token }]);
  const wholeStore = DECLARED_METHODS.filter(({ name, access }) => name && access === "whole store");
  expect(wholeStore.map(({ name }) => name)).toContain("key_status");
  for (const declared of wholeStore) {
    const body = JSON.stringify(sampleFor(declared));
    const headers = { authorization: `Bearer ${token}` };
    const response = await routes.request(`/v1/${declared.name}`, { method: "POST", headers, body });
    const message = `Only the owner of the whole store can call ${declared.key}.`;
    expect([response.status, await response.json()]).toEqual([403, { error: { code: "scope_forbidden", message } }]);
  }
});

test.each([
  [false, "matched"],
  [true, "owner_only: Only the owner can call forget."],
])("with strict mode %s, the tool that forgets answers as the library does", async (strict, answer) => {
  const { memory } = await tempMemory({ strict, passphrase: "correct horse battery staple" });
  const { tools } = memoryToolbox(async () => memory, { agent: "scout", allowDestructive: true });
  const forget = tools.find(({ name }) => name === "memory_forget");
  const { content } = await callTool(forget, { ids: IDS });
  expect(content[0].text).toContain(answer);
  const agent = memory.as({ agent: "scout", mayForget: true });
  expect(await refusalOf(() => agent.forget(IDS))).toBe(strict ? "owner_only" : undefined);
});
