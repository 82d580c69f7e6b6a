import { expect, test } from "vitest";
import { OPERATIONS, runOverWire } from "../../src/doors/table.js";
import { wireSchema } from "../../src/doors/wire.js";
import { apiRoutes } from "../../src/http/api.js";
import { memoryToolbox } from "../../src/mcp/memory-tools.js";
import { callTool } from "../../src/mcp/tool.js";
import { openMemory } from "../../src/memory/open.js";
import { partsOf } from "../../src/store/parts.js";
import { inputsFor } from "../doors/samples.js";
import { everythingReadable, withDatabase } from "../support/memory.js";
import { whileReadOnly } from "../support/read-only.js";
import { bank, labelsIn, PROMPT, REPLY, refusal, sizeOf } from "./support.js";

const INES = { subject: "Ines Varga" };
const statuses = ({ used }) => used.map(({ id, then, now }) => [id, then, now]);

test("context logs what it served, in order, and the decision outlasts a correction and an erasure", async () => {
  const { memory, context, ids } = await bank();
  const size = sizeOf(context);
  const { citations } = await memory.context("earlier loan zqquery", { ...INES, decision: "loan-17" });
  expect(citations.map(({ id }) => id)).toEqual([ids.debt, ids.income]);
  const decision = await memory.decisions.record("loan-17", REPLY);
  expect(decision).toMatchObject({ id: "loan-17", ...INES, size, reply: { model: "clerk-3" } });
  expect(sizeOf(context)).toBe(size + 2);
  expect(everythingReadable(context)).not.toMatch(/zqquery|Does she get|"Yes/);

  await memory.correct(ids.income, "Earns 2,000 a month");
  expect((await memory.decisions.get("loan-17")).reply).toEqual(decision.reply);
  await memory.forget(ids.debt);
  expect(statuses(await memory.decisions.get("loan-17"))).toEqual([
    [ids.debt, "active", "forgotten"],
    [ids.income, "active", "superseded"],
  ]);
  expect((await memory.verify()).problems).toEqual([]);
  await memory.repair();
  expect(labelsIn(await memory.decisions.list({ used: ids.debt }))).toEqual(["loan-17"]);
});

test("a record whose end is logged and yet to come was active then", async () => {
  const { memory, say } = await bank();
  const rate = await say("The loan rate is 3", { key: "rate" });
  await say("The loan rate is 4", { key: "rate", validFrom: "2026-06-01" });
  expect(statuses(await memory.decisions.record("d", { used: [rate] }))).toEqual([[rate, "active", "active"]]);
});

test("a retry changes nothing, and another decision or reply under the id is refused", async () => {
  const { memory, context, ids } = await bank();
  const ask = (query, options = INES) => memory.context(query, { ...options, decision: "loan-17" });
  const first = await ask("earlier loan");
  const decision = await memory.decisions.record("loan-17", REPLY);
  const size = sizeOf(context);
  expect((await ask("earlier loan")).citations).toEqual(first.citations);
  expect(await memory.decisions.record("loan-17", { ...REPLY, ...INES, used: [ids.debt, ids.income] })).toEqual(
    decision,
  );

  await expect(ask("month")).rejects.toEqual(refusal("decision_exists"));
  const { output: _, ...withoutOutput } = REPLY;
  const others = [{ used: [ids.income, ids.debt] }, { subject: "Bruno" }, withoutOutput];
  for (const other of [
    ...others,
    { ...REPLY, model: "x" },
    { ...REPLY, input: `${PROMPT} ` },
    { ...REPLY, output: "No." },
  ])
    await expect(memory.decisions.record("loan-17", other)).rejects.toEqual(refusal("decision_exists"));
  expect(sizeOf(context)).toBe(size);
});

test("equal texts get unequal digests", async () => {
  const { memory } = await bank();
  const replyOf = async (id) => (await memory.decisions.record(id, { input: "Yes.", output: "Yes." })).reply;
  const digests = [await replyOf("a"), await replyOf("b")].flatMap((reply) => [reply.inputDigest, reply.outputDigest]);
  expect(new Set(digests).size).toBe(4);
});

test("an id is known by its scope", async () => {
  const { memory, ids } = await bank();
  const [north, south] = ["north", "south"].map((scope) => memory.as({ scope }));
  await north.decisions.record("d", { model: "n" });
  expect(await south.decisions.get("d")).toBeUndefined();
  expect(await memory.decisions.get("d")).toMatchObject({ scope: "north" });
  await expect(memory.decisions.record("d", REPLY)).rejects.toThrow(/another scope/);
  await expect(south.decisions.record("d", { used: [ids.rule] })).rejects.toEqual(refusal("record_not_found"));
  await south.decisions.record("d", { model: "s" });
  await expect(memory.decisions.get("d")).rejects.toEqual(refusal("ambiguous_decision"));
  expect((await memory.decisions.get("d", { scope: "south" })).reply.model).toBe("s");
  expect((await north.decisions.list()).decisions).toMatchObject([{ scope: "north" }]);
});

test("decisions are listed by record, source and subject, in pages, and only those are opened", async () => {
  const { memory, context, ids } = await bank();
  await memory.decisions.record("a", { ...INES, used: [ids.income, ids.rule] });
  for (let n = 0; n < 20; n++) await memory.decisions.record(`other ${n}`, { used: [ids.rule] });
  await memory.decisions.record("b", { subject: "Bruno", used: [ids.guarantor, ids.debt] });
  await memory.decisions.record("c", { ...INES, used: [ids.debt] });
  const list = async (filter) => labelsIn(await memory.decisions.list(filter));
  expect(await list(INES)).toEqual(["a", "c"]);
  expect(await list({ source: "bureau", ...INES })).toEqual(["c"]);
  expect(await list({ source: "payroll", used: ids.rule })).toEqual(["a"]);
  expect([await list({ used: "unknown" }), await list({ source: "nobody" })]).toEqual([[], []]);
  const { next } = await memory.decisions.list({ source: "bureau", limit: 1 });
  expect(await memory.decisions.list({ source: "bureau", cursor: next })).toEqual({
    decisions: [await memory.decisions.get("c")],
  });

  const { bodies } = partsOf(context.store);
  const [open, opened] = [bodies.open.bind(bodies), []];
  bodies.open = (seq) => {
    opened.push(open(seq)?.body.label);
    return open(seq);
  };
  expect([await list({ used: ids.income }), await list({ source: "bureau" })]).toEqual([["a"], ["b", "c"]]);
  expect(opened.filter(Boolean)).toEqual(["a", "b", "c"]);
});

test("a decision is no memory and no lineage", async () => {
  const { memory, ids } = await bank();
  const answers = async () => [
    await memory.list(),
    await memory.list(INES),
    await memory.list({ collection: "decision" }),
    await memory.list({ parent: ids.income }),
    await memory.recall("loan decision reply served", { explain: true }),
    await memory.recall("decision", { collection: "decision" }),
    { ...(await memory.stats()), log: undefined },
    await memory.checkAttribution(),
    await memory.trust.sources(),
    (await memory.forget(ids.income, { dryRun: true })).derived,
    (await memory.forgetSubject(INES.subject, { dryRun: true })).erased,
  ];
  const before = await answers();
  const decision = await memory.decisions.record("loan-17", { ...INES, ...REPLY, used: [ids.income] });
  expect(await answers()).toEqual(before);
  expect(await memory.get(decision.record)).toBeUndefined();
  expect((await memory.trust.slash({ source: "payroll" })).records).toEqual([ids.income]);
  expect((await memory.retractLineage("payroll")).invalidated).toEqual([ids.income]);
  expect(await memory.decisions.get("loan-17")).toEqual({
    ...decision,
    used: [{ ...decision.used[0], now: "invalidated" }],
  });
});

test("no operation changes a decision or a reply, or builds on one", { tags: "slow" }, async () => {
  const { memory, context, ids } = await bank();
  const { record, reply } = await memory.decisions.record("loan-17", { ...INES, ...REPLY, used: [ids.income] });
  const hidden = [record, reply.record];
  const mayName = ["forget", "prove", "prove_sample"];
  for (const operation of OPERATIONS.filter(({ name, effect }) => effect !== "read" && !mayName.includes(name))) {
    const inputs = inputsFor(operation.name, wireSchema(operation.input), hidden);
    for (const input of inputs.filter((one) => hidden.some((id) => JSON.stringify(one).includes(id))))
      await runOverWire(operation, memory, input).catch((error) => expect(error.name).toBe("MemsealError"));
  }
  const traces = context.store.read(({ catalog }) =>
    hidden
      .map((id) => catalog.seqOf(id))
      .map((seq) => [catalog.status(seq), catalog.changes(seq), catalog.children(seq)]),
  );
  expect(traces).toEqual(hidden.map(() => ["active", [], []]));
  await expect(memory.decisions.record("d", { used: [record] })).rejects.toEqual(refusal("record_not_found"));
});

test("an agent names only what it sees, and another's decision is as if it were not there", async () => {
  const { memory, ids, say } = await bank();
  const [scout, rival] = ["scout", "rival"].map((agent) => memory.as({ agent }));
  const secret = (await rival.remember("The loan is for a boat", { private: true })).id;
  const held = (await rival.remember("The loan is approved", { origin: "external" })).id;
  for (const id of [secret, held, await say("Pay", { collection: "payroll" })]) {
    await expect(scout.decisions.record("d", { used: [id] })).rejects.toThrow(`There is no record "${id}"`);
  }
  const theirs = await rival.decisions.record("loan-17", { used: [secret, ids.income] });
  await memory.decisions.record("loan-18", { used: [ids.income] });
  const attempts = (id) =>
    Promise.allSettled([
      scout.decisions.get(id),
      scout.decisions.get(id, { agent: "rival" }),
      scout.decisions.record(id, REPLY),
      scout.decisions.record(id, { ...REPLY, used: [], agent: "rival" }),
    ]);
  for (const id of ["loan-17", "loan-18"]) expect(await attempts(id)).toEqual(await attempts("unused"));
  await expect(scout.decisions.record("d", { searches: [theirs.record] })).rejects.toEqual(
    refusal("decision_not_found"),
  );
  for (const filter of [{}, { used: ids.income }, { source: "payroll" }])
    expect(await scout.decisions.list(filter)).toEqual({ decisions: [] });

  await scout.decisions.record("loan-17", { ...REPLY, used: [ids.income] });
  expect(await rival.decisions.get("loan-17")).toEqual(theirs);
  await expect(memory.decisions.record("loan-17", REPLY)).rejects.toEqual(refusal("ambiguous_decision"));
  expect((await memory.decisions.record("loan-17", { model: "m", agent: "rival" })).record).toBe(theirs.record);

  await memory.trust.slash({ source: "payroll" });
  expect(statuses(await scout.decisions.get("loan-17"))).toEqual([[ids.income, "active", "withheld"]]);
  expect(await scout.decisions.list({ source: "payroll" })).toEqual({ decisions: [] });
});

test("context serves nothing that it cannot log", async () => {
  const { memory, path, dir } = await bank();
  await memory.close();
  await whileReadOnly(dir, async () => {
    const reader = await openMemory({ path, pin: false });
    expect((await reader.context("loan")).citations).toHaveLength(4);
    await expect(reader.context("loan", { decision: "d" })).rejects.toMatchObject({ name: "MemsealError" });
    await reader.close();
  });
});

test("a record that is erased while its decision waits to be logged is not served", async () => {
  const { memory, ids } = await bank();
  let erasing: Promise<unknown> | undefined;
  const countTokens = () => {
    erasing ??= memory.forget(ids.debt);
    return 1;
  };
  const { citations } = await memory.context("loan", { ...INES, decision: "d", countTokens });
  await erasing;
  expect(citations.map(({ id }) => id)).toEqual([ids.income]);
  expect(statuses(await memory.decisions.get("d"))).toEqual([[ids.income, "active", "active"]]);
});

test("verify finds a decision that was damaged, and its reply still goes with a record", async () => {
  const { memory, context, path, ids } = await bank();
  const { record } = await memory.decisions.record("d", { ...REPLY, used: [ids.rule] });
  const seq = context.store.read(({ catalog }) => catalog.seqOf(record));
  withDatabase(path, (database) => database.prepare("DELETE FROM bodies WHERE seq = ?").run(seq));
  expect((await memory.verify()).problems).toContainEqual(
    expect.objectContaining({ code: "body_missing", id: record }),
  );
  await expect(memory.decisions.list({ used: ids.rule })).rejects.toEqual(refusal("record_damaged"));
  expect(await memory.forget(ids.rule)).toMatchObject({ replies: 1 });
});

test("MCP logs a context, unless the server is read-only, and HTTP is closed to an auditor", async () => {
  const { memory } = await bank();
  const call = (options, name, input) => {
    const { tools } = memoryToolbox(async () => memory, { agent: "scout", sets: ["decisions"], ...options });
    return callTool(
      tools.find((tool) => tool.name === name),
      input,
    );
  };
  const asked = { query: "loan", ...INES, decision: "loan-17" };
  expect(await call({ readOnly: true }, "memory_context", asked)).toMatchObject({ isError: true });
  expect(await memory.decisions.list()).toEqual({ decisions: [] });
  await call({}, "memory_context", asked);
  await call({}, "memory_record_decision", { id: "loan-17", output: "Yes." });

  const grants = [
    { role: "agent", agent: "scout", token: "a".repeat(16) },
    { role: "auditor", token: "b".repeat(16) },
  ];
  const post = ({ token }) =>
    apiRoutes(memory, grants).request("/v1/list_decisions", {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
    });
  const listed = { id: "loan-17", agent: "scout", used: [{}, {}], reply: { output_digest: expect.any(String) } };
  expect(await (await post(grants[0])).json()).toMatchObject({ decisions: [listed] });
  expect((await post(grants[1])).status).toBe(403);
});
