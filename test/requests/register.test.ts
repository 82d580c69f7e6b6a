import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { diagnose } from "../../src/audit/doctor.js";
import { recoverMemory } from "../../src/custody/recover.js";
import { Bodies } from "../../src/store/bodies.js";
import { copyOf } from "../formats/support.js";
import { memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { everythingReadable, tempMemory, testClock, withDatabase } from "../support/memory.js";

const [ANN, BOB] = ["Annika Zqvist", "Bobo Zqeller"];

async function desk(scope?: string) {
  const clock = testClock("2026-01-31T09:00:00Z");
  const store = await tempMemory({ clock });
  const within = scope ? { scope } : {};
  const write = async (subject, text) => (await store.memory.remember(text, { subject, ...within })).id;
  const ids = [await write(ANN, "Keeps bees"), await write(ANN, "Rows on Sundays"), await write(BOB, "Sings")];
  return { ...store, clock, ids, requests: store.memory.requests };
}

const codeOf = (call) => call.then(() => "no error").catch(({ code }) => code);

test("a request is due in a calendar month, and in three if it is extended within the first", async () => {
  const { requests, clock } = await desk();
  expect(await requests.open("DSR-1", { type: "access", subject: ANN })).toEqual({
    ...{ id: "DSR-1", type: "access", status: "open", dueBy: "2026-02-28", late: false },
    ...{ receivedAt: "2026-01-31T09:00:00.000Z", scope: "global", subject: ANN },
  });
  await requests.open("DSR-2", { type: "correction" });
  clock.advanceDays(28);
  expect(await requests.extend("DSR-1", { reason: "Many systems" })).toMatchObject({
    ...{ status: "extended", dueBy: "2026-04-30", reasons: ["Many systems"] },
  });
  expect((await requests.extend("DSR-1")).dueBy).toBe("2026-04-30");
  clock.advanceDays(1);
  expect(await codeOf(requests.extend("DSR-2"))).toBe("request_overdue");
  expect((await requests.list({ open: true })).map(({ late }) => late)).toEqual([false, true]);
  expect(await requests.refuse("DSR-2")).toMatchObject({ status: "refused", late: true, closedOn: "2026-03-01" });
  expect((await requests.list({ open: true })).map(({ id }) => id)).toEqual(["DSR-1"]);
  expect((await requests.list({ open: false })).map(({ id }) => id)).toEqual(["DSR-2"]);
  expect(await codeOf(requests.close("DSR-2"))).toBe("request_ended");
  expect(await codeOf(requests.close("DSR-3"))).toBe("request_not_found");
  expect(await codeOf(requests.open("DSR-2", { type: "access" }))).toBe("request_exists");
  expect(await codeOf(requests.open("DSR-4", { type: "access", receivedAt: "2027-01-01" }))).toBe("invalid_input");
});

test("an erasure closes its request, which is counted by its last step and its earliest receipt", async () => {
  const { memory, requests, clock, ids } = await desk();
  await requests.open("DSR-1", { type: "erasure", subject: ANN, receivedAt: "2026-01-20" });
  await memory.forget(ids[0], { requestId: "DSR-1" });
  expect(await requests.list()).toMatchObject([{ status: "closed", late: false, subject: ANN }]);
  clock.advanceDays(30);
  expect((await requests.close("DSR-1")).late).toBe(false);
  await memory.forget(ids[1], { requestId: "DSR-1", receivedAt: "2026-02-25" });
  const [request, another] = await requests.list();
  expect(request).toMatchObject({ dueBy: "2026-02-20", closedOn: "2026-03-02", late: true, outcome: "erased" });
  expect([request.subject, another]).toEqual([undefined, undefined]);
});

test("an erasure does not answer a request for access, and a slip in the name answers none", async () => {
  const { memory, requests, ids } = await desk();
  await requests.open("DSR-1", { type: "access", subject: BOB });
  await requests.open("DSR-2", { type: "erasure", subject: ANN });
  await memory.forget(ids[2], { requestId: "DSR-1" });
  await memory.forgetSubject("Anika Zqvist", { requestId: "DSR-2" });
  expect(await requests.list({ open: true })).toMatchObject([{ id: "DSR-1" }, { id: "DSR-2", subject: ANN }]);
});

test("forget alone enters its request, whatever comes of it, and housekeeping and dry runs enter none", async () => {
  const { memory, requests, clock, ids } = await desk();
  await memory.holds.place({ subject: BOB });
  await memory.forgetSubject("Nobody", { requestId: "dry-1", dryRun: true });
  expect(await codeOf(memory.forgetSubject(BOB, { requestId: "dry-2", dryRun: true }))).toBe("legal_hold");
  await memory.forget(ids[0]);
  await memory.remember("A gull landed", { kind: "event" });
  clock.advanceDays(1);
  expect((await memory.applyRetention(0, { requestId: "sweep" })).matched).toBe(true);
  expect(await requests.list()).toEqual([]);

  await memory.forgetSubject(ANN, { requestId: "DSR-1", receivedAt: "2026-01-15" });
  await memory.forgetSubject("Nobody", { requestId: "DSR-2" });
  expect(await codeOf(memory.forgetSubject(BOB, { requestId: "DSR-3" }))).toBe("legal_hold");
  expect(await memory.get(ids[2])).toBeDefined();
  clock.advanceDays(60);
  const { entries } = await memory.verify();
  await memory.forgetSubject(ANN, { requestId: "DSR-1" });
  await codeOf(memory.forgetSubject(BOB, { requestId: "DSR-3" }));
  expect(await memory.verify()).toMatchObject({ ok: true, entries });
  expect(await requests.list()).toMatchObject([
    { id: "DSR-1", status: "closed", outcome: "erased", dueBy: "2026-02-15", late: false },
    { id: "DSR-2", status: "closed", outcome: "nothing_matched", dueBy: null },
    { id: "DSR-3", status: "open", outcome: "held", dueBy: "2026-03-01", late: true, subject: BOB },
  ]);
  await memory.holds.release({ subject: BOB });
  await memory.forgetSubject(BOB, { requestId: "DSR-3" });
  expect(await requests.list({ open: true })).toEqual([]);
});

test("a receipt that is stated after the first step is flagged, and moves no deadline", async () => {
  const { memory, requests, clock, ids } = await desk();
  await memory.forget(ids[0], { requestId: "DSR-1" });
  clock.advanceDays(90);
  await memory.forget(ids[1], { requestId: "DSR-1", receivedAt: "2026-04-30" });
  expect(await requests.list()).toMatchObject([{ misdated: true, dueBy: "2026-02-28", late: true }]);
});

test("an id that names the subject is refused, and enters nothing", async () => {
  const { memory, requests } = await desk();
  const requestId = "dsr-annika-zqvist";
  await memory.holds.place({ subject: ANN });
  const calls = [
    requests.open(requestId, { type: "access", subject: ANN }),
    memory.forgetSubject(ANN, { requestId }),
    memory.forget({ where: { subject: ANN, source: "nobody" } }, { requestId }),
  ];
  expect(await Promise.all(calls.map(codeOf))).toEqual(calls.map(() => "request_id_names_subject"));
  expect(await requests.list()).toEqual([]);
});

test("a tenant cannot see, close or collide with another's request, also once its record has gone", async () => {
  const { memory, requests } = await desk("acme");
  const [acme, globex, plain] = ["acme", "globex", "global"].map((scope) => memory.as({ scope }));
  await acme.requests.open("DSR-1", { type: "erasure", subject: ANN });
  await requests.open("OWN-1", { type: "access" });
  for (const other of [globex, plain]) {
    expect(await other.requests.list()).toEqual([]);
    expect(await codeOf(other.requests.close("DSR-1"))).toBe("request_not_found");
  }
  expect(await codeOf(globex.requests.list({ scope: "acme" }))).toBe("scope_forbidden");
  await globex.forgetSubject(ANN, { requestId: "DSR-1" });
  expect(await acme.requests.list()).toMatchObject([{ status: "open", subject: ANN }]);
  expect(await codeOf(requests.extend("DSR-1"))).toBe("ambiguous_request");

  await memory.forgetSubject(ANN, { requestId: "DSR-1" });
  expect(await acme.requests.list()).toMatchObject([{ id: "DSR-1", scope: "acme", outcome: "erased" }]);
  expect(await requests.list({ scope: "globex" })).toMatchObject([{ outcome: "nothing_matched" }]);
  expect(await requests.list({ scope: "global" })).toMatchObject([{ id: "OWN-1" }]);
  expect(await codeOf(acme.requests.open("DSR-1", { type: "access" }))).toBe("request_exists");
});

test("an agent sees nothing of the register, and its erasure answers no request of the owner's", async () => {
  const { memory, requests, ids } = await desk();
  await requests.open("DSR-1", { type: "erasure", subject: ANN });
  await requests.extend("DSR-1", { reason: "Zqreason" });
  const agent = memory.as({ agent: "helper", mayForget: true, collections: ["request"] });
  expect(await codeOf(agent.requests.list())).toBe("owner_only");
  for (const caller of [agent, memory]) {
    expect((await caller.list({ collection: "request" })).records).toEqual([]);
    expect(await caller.recall("Zqreason register note")).toEqual([]);
  }
  await agent.forget(ids[0], { requestId: "DSR-1" });
  await agent.forget(ids[0], { requestId: "DSR-2" });
  expect(await requests.list()).toMatchObject([
    { id: "DSR-1", status: "extended" },
    { id: "DSR-1", status: "closed" },
  ]);
});

test("a request's record is no match, and neither blocks an erasure nor makes it ask", async () => {
  const { memory, requests, context, ids } = await desk("acme");
  await requests.open("DSR-1", { type: "erasure", subject: "Zqunknown" });
  await requests.open("DSR-2", { type: "erasure", subject: ANN });
  await requests.open("DSR-3", { type: "access", subject: ANN, scope: "globex" });
  expect(await memory.forgetSubject("Zqunknown", { requestId: "DSR-1" })).toMatchObject({ matched: false, erased: [] });
  expect(await memory.forgetSubject(ANN, { requestId: "DSR-2" })).toMatchObject({
    erased: ids.slice(0, 2),
    parties: 1,
  });
  expect((await requests.list()).map(({ status }) => status)).toEqual(["closed", "closed", "open"]);
  expect(everythingReadable(context)).not.toMatch(/zqunknown|zqvist/i);
});

test.each([undefined, "acme", "user-annika-zqvist"])(
  "once she is forgotten, no body, anchor or document of the register holds her name or a reason (scope %s)",
  async (scope) => {
    const clock = testClock();
    const { memory, context } = await tempMemory({ clock });
    const caller = scope ? memory.as({ scope }) : memory;
    await caller.remember("Keeps bees", { subject: ANN });
    await caller.requests.open("DSR-1", { type: "erasure", subject: ANN });
    await caller.requests.extend("DSR-1", { reason: "Her zqillness" });
    await caller.holds.place({ subject: ANN });
    await codeOf(caller.forgetSubject(ANN, { requestId: "DSR-2" }));
    await caller.requests.refuse("DSR-2", { reason: "Her zqlawsuit" });
    await caller.holds.release({ subject: ANN });
    await memory.requests.open("OWN-1", { type: "access" });
    await memory.requests.close("OWN-1", { reason: `Asked by ${ANN}` });
    await memory.requests.open("OWN-2", { type: "access", subject: ANN });
    expect(everythingReadable(context)).toMatch(/zqillness.*zqlawsuit/s);

    await caller.forgetSubject(ANN, { requestId: "DSR-1" });
    for (const id of ["DSR-1", "OWN-2"]) await memory.requests.close(id, { reason: `Told ${ANN} of her zqillness` });
    await caller.forgetSubject(ANN, { requestId: "DSR-1" });
    expect(everythingReadable(context)).not.toMatch(/zq/i);

    // A digest could confirm a guess, so each value that is left must be a known word, a date, a place or the token.
    const report = await memory.governanceReport();
    const steps = context.store.read(({ catalog, bodies }) =>
      [...catalog.events("request"), ...catalog.events("erasure")].map((seq) => bodies.open(seq).body),
    );
    const known =
      /^(DSR-\d|OWN-\d|2026-.*Z|\d+|open|extend|held|refuse|close|nothing_matched|erasure|access|subject|register)$/;
    for (const { scope_token: _, ...step } of steps as Record<string, unknown>[]) {
      for (const value of Object.values(step).flat()) expect(String(value)).toMatch(known);
    }
    expect(JSON.stringify({ ...report, evidence: null, signature: null, verifier_key: null })).not.toMatch(/zq/i);
    expect(report.verdict.ok).toBe(true);
  },
);

test("a scope's token is random, so the same names give another in another store", async () => {
  async function token() {
    const { requests, context } = await desk();
    await requests.open("DSR-1", { type: "access", scope: "acme", subject: ANN });
    return /"scope_token":"([0-9a-f]{32})"/.exec(everythingReadable(context))[1];
  }
  expect(await token()).not.toBe(await token());
});

test("doctor warns of what is nearly due, and of what is overdue", async () => {
  const { requests, clock, context } = await desk();
  const finding = () => diagnose(context, { isVerified: true }).findings.find(({ check }) => check === "requests");
  await requests.open("DSR-1", { type: "access", subject: ANN });
  clock.advanceDays(20);
  expect(finding().level).toBe("ok");
  clock.advanceDays(1);
  expect(finding()).toMatchObject({ level: "warning", message: expect.stringContaining("due within 7 days") });
  clock.advanceDays(8);
  expect(finding().message).toBe('1 request is overdue. The first is "DSR-1", due by 2026-02-28 (UTC).');
  await requests.close("DSR-1");
  expect(finding().level).toBe("ok");
});

test("an erasure under a request id waits for no clock", async () => {
  const { memory, clock } = await desk("acme");
  clock.advanceDays(-10);
  expect((await memory.forgetSubject(ANN, { scope: "acme", requestId: "DSR-1" })).matched).toBe(true);
});

test("a step that does not open fails a list and `verify`, and is not taken for absent", async () => {
  const { memory, requests, context, path } = await desk();
  await requests.open("DSR-1", { type: "access" });
  const [seq] = context.store.read(({ catalog }) => catalog.events("request"));
  withDatabase(path, (db) => db.prepare("UPDATE bodies SET data = zeroblob(92) WHERE seq = ?").run(seq));
  expect(await codeOf(requests.list({ open: true }))).toBe("record_damaged");
  expect((await memory.verify()).ok).toBe(false);
});

test.each([false, true])("the register survives a recovery (as new: %s)", { tags: "slow" }, async (asNew) => {
  const { memory, requests, clock } = await desk("acme");
  await requests.open("DSR-1", { type: "erasure", subject: ANN, scope: "acme" });
  await requests.open("DSR-2", { type: "access", subject: BOB, scope: "acme" });
  await memory.forgetSubject(ANN, { requestId: "DSR-1" });
  const away = tempDir();
  const { data, keys } = await memory.keys.backup(join(away, "data"), { keysTo: join(away, "keys") });
  const path = join(tempDir(), "memory.db");
  await recoverMemory({ path, data, keys, asNew, clock });
  const tenant = (await tempMemory({ path, clock })).memory.as({ scope: "acme" });
  expect(await tenant.requests.list()).toEqual(await requests.list());
  expect(await tenant.requests.list({ open: true })).toMatchObject([{ id: "DSR-2", subject: BOB }]);
});

test("calls open no body of other requests", async () => {
  async function opened(others: number) {
    const { memory, requests, context } = await desk("acme");
    for (let i = 0; i < others; i++) {
      await requests.open("DSR-1", { type: "access", scope: `tenant-${i}` });
      await requests.close("DSR-1", { scope: `tenant-${i}` });
    }
    const acme = memory.as({ scope: "acme" });
    await acme.requests.open("DSR-0", { type: "access" });
    const spy = vi.spyOn(Bodies.prototype, "sealed");
    await acme.requests.open("DSR-1", { type: "erasure", subject: ANN });
    await acme.requests.list();
    await requests.list({ open: true });
    await acme.forgetSubject(ANN, { requestId: "DSR-1" });
    const isStep = ([seq]) => context.store.read(({ catalog }) => catalog.kindOf(seq)) === "request";
    const calls = [...spy.mock.calls];
    spy.mockRestore();
    return calls.filter(isStep).length;
  }
  expect(await opened(12)).toBe(await opened(1));
});

test("release 1's erasures are requests", { tags: "slow" }, async () => {
  const { memory } = await copyOf("format-1").open();
  const erased = { id: "REQ-1", type: "erasure", status: "closed", outcome: "erased", dueBy: "2026-02-06" };
  expect(await memory.requests.list()).toMatchObject([erased]);
  expect(await codeOf(memory.requests.open("REQ-1", { type: "access" }))).toBe("request_exists");
});

test("the commands keep the register, and a hold enters a request before forget can ask", {
  tags: "slow",
}, async () => {
  const { memory, path } = await tempMemory();
  await memory.remember("Sings", { subject: BOB });
  await memory.holds.place({ subject: BOB });
  const run = (...args) => memseal([...args, "--db", path]);
  const opened = await run("request", "open", "DSR-1", "--type", "access", "--received-at", "2020-01-31");
  expect(opened.stdout).toBe("DSR-1 [global]  access, open, due by 2020-02-29 (UTC), OVERDUE\n");
  expect((await run("forget", "--subject", BOB, "--request-id", "DSR-2")).stderr).toContain("legal hold");
  await run("request", "refuse", "DSR-1", "--reason", "Not identified");
  expect((await run("request", "list", "--open", "--json")).json()).toMatchObject([{ id: "DSR-2", outcome: "held" }]);
});
