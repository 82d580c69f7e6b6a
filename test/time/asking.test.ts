// `l3 --tsa`: what is asked, what is kept, and where it goes.
import { createHash } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { readCredential } from "../../keys/credential.js";
import { openAnchoring, openMemory, recoverMemory } from "../../src/index.js";
import { jobJournalOf } from "../../src/store/keyless/job-journal.js";
import { KeylessStore } from "../../src/store/keyless/keyless-store.js";
import { outcomesOf } from "../anchor/routine-support.js";
import { bundlePaths, newStore, on, verdictOn } from "../anchor/support.js";
import { authority, der, makeAuthority, OID, oid } from "../support/authority.js";
import { l3Verify, memseal } from "../support/commands.js";
import { filesUnder, tempDir } from "../support/files.js";
import { localnet } from "../support/localnet.js";
import { withDatabase } from "../support/memory.js";
import { fileOf, verdictFor } from "../verify/support.js";
import { hoursOf, signedText, timedStore, tokensIn } from "./support.js";

const keptIn = ({ store }) => store.read(({ outside }) => outside.journal.timestamps());

test("an authority is sent one hash, a nonce, and a wish for certificates", async () => {
  const { memory, l3, tsa } = await timedStore();
  const result = await l3.anchor({ tsa: tsa.url });
  const timestamp = { time: "2026-03-01T09:00:00.000Z", authority: "Test Authority" };
  expect(result.timestamps).toEqual([{ kind: "tsa", place: tsa.url, ok: true, size: result.size, timestamp }]);
  await l3.anchor({ tsa: tsa.url, heartbeat: true });
  const hash = createHash("sha256")
    .update(signedText(await memory.checkpoint()))
    .digest();
  const start = Buffer.concat([der(2, [1]), der(0x30, der(0x30, oid(OID.sha256), der(5)), der(4, hash))]);
  const [first, second] = tsa.requests.map(({ body }) => body.subarray(2).toString("hex"));
  expect(first).toMatch(new RegExp(`^${start.toString("hex")}020[1-9][0-9a-f]{2,18}0101ff$`));
  expect(second).not.toBe(first);
  expect(tsa.requests[0].headers["content-type"]).toBe("application/timestamp-query");
});

test("it is asked again only for a new checkpoint or a heartbeat, and never in a dry run", async () => {
  const { l3, tsa, to, next } = await timedStore();
  const asked = async (options) => (await l3.anchor(options)) && tsa.requests.length;
  expect(await asked({ to, tsa: tsa.url, dryRun: true })).toBe(0);
  expect([await asked({ tsa: tsa.url }), await asked({ to, tsa: tsa.url }), await asked({ all: true })]).toEqual([
    1, 1, 1,
  ]);
  expect(tokensIn(to)).toHaveLength(1);
  await next();
  expect([await asked({ all: true, dryRun: true }), await asked({ all: true })]).toEqual([1, 2]);
  expect(await asked({ all: true, heartbeat: true })).toBe(3);
  expect(tokensIn(to)).toHaveLength(3);
  await l3.reset(tsa.url);
  await next();
  expect(await asked({ all: true })).toBe(3);
});

test("upkeep asks it, and a check tries it and keeps nothing", async () => {
  const { memory, context, l3, tsa, to, next, key } = await timedStore();
  await l3.anchor({ to, tsa: tsa.url });
  await next();
  await memory.upkeep();
  expect(hoursOf((await verdictOn(to, key, "--tsa-cert", tsa.rootFile)).timestamps)).toEqual(["09", "10"]);
  const states = async () => (await l3.check()).destinations.map(({ kind, state }) => `${kind} ${state}`).sort();
  expect([await states(), keptIn(context).length]).toEqual([["folder there", "tsa there"], 2]);
  writeFileSync(tokensIn(to)[0], "spoilt");
  await tsa.stop();
  expect(await states()).toEqual(["folder damaged", "tsa unreachable"]);
  await l3.anchor({ to });
  expect((await verdictOn(to, key, "--tsa-cert", tsa.rootFile)).timestamps).toHaveLength(2);
});

test("the token is over the checkpoint that was anchored, though the log grows meanwhile", async () => {
  const { l3, tsa, to, next, key } = await timedStore();
  const late = await authority({ clock: () => Date.parse("2026-03-01T12:00:00Z") });
  tsa.reply = async (request) => (await next()) && tsa.answer(request);
  const { size } = await l3.anchor({ to, tsa: [tsa.url, late.url] });
  const verdict = await verdictOn(to, key, "--tsa-cert", tsa.rootFile, "--tsa-cert", late.rootFile);
  expect(verdict.timestamps.map((stamp) => stamp.size)).toEqual([size, size]);
});

test("beside a network, the token is kept for documents", { tags: "slow" }, async () => {
  const [{ memory, l3, ids, key }, tsa] = [await newStore(), await authority()];
  expect((await l3.anchor(on(await localnet(), { tsa: tsa.url }))).timestamps[0].ok).toBe(true);
  expect((await verdictFor(key, "--file", fileOf(await memory.prove(ids[0])), "--tsa-cert", tsa.rootFile)).exit).toBe(
    0,
  );
});

describe("an authority that fails", () => {
  const imprint = der(0x30, der(0x30, oid(OID.sha256)), der(4, Buffer.alloc(32)));
  const changed = (changes) => (tsa, request) => tsa.answer(request, changes);

  test.each([
    ["answers 503", () => 503, "tsa_unreachable", "503"],
    ["answers with a page", () => Buffer.from("<html>"), "tsa_bad_reply", "well-formed"],
    ["refuses", () => der(0x30, der(0x30, der(2, [2]))), "tsa_bad_reply", "status 2"],
    ["sends too much", () => Buffer.alloc(70_000), "tsa_bad_reply", "over 65536 bytes"],
    ["stamps another message", changed({ imprint }), "tsa_bad_reply", "another request"],
    ["gives another nonce", changed({ nonce: der(2, [7]) }), "tsa_bad_reply", "another request"],
    ["gives no nonce", changed({ nonce: undefined }), "tsa_bad_reply", "another request"],
    ["signs with another key", changed({ key: makeAuthority().signer.privateKey }), "tsa_bad_reply", "not verify"],
    ["sends no certificate", changed({ certificates: [] }), "tsa_bad_reply", "lacks"],
    ["is days behind the log", changed({ time: "2026-02-20" }), "tsa_bad_reply", "clocks"],
  ])("as it %s stops no anchor, and leaves nothing", async (_, reply, code, words) => {
    const { context, l3, tsa, to } = await timedStore();
    tsa.reply = (request) => reply(tsa, request);
    const { anchors, timestamps, warnings } = await l3.anchor({ to, tsa: tsa.url });
    expect(timestamps).toMatchObject([{ ok: false, error: { code, kind: "unchecked" } }]);
    expect(warnings).toEqual([expect.stringContaining(words)]);
    expect([anchors.length, tokensIn(to), keptIn(context)]).toEqual([1, [], []]);
    await expect(l3.anchor({ tsa: tsa.url })).rejects.toMatchObject({ code });
  });

  test("to answer is given up at the time limit", async () => {
    const { l3, tsa } = await timedStore();
    const limit = new AbortController();
    const timeout = vi.spyOn(AbortSignal, "timeout").mockReturnValue(limit.signal);
    onTestFinished(() => timeout.mockRestore());
    tsa.reply = () => limit.abort() ?? "hang";
    await expect(l3.anchor({ tsa: tsa.url })).rejects.toMatchObject({ code: "tsa_unreachable" });
  });

  test("stops no other, and makes the command exit with 3", { tags: "slow" }, async () => {
    const [{ path, key }, tsa, down, to] = [await newStore(), await authority(), await authority(), tempDir()];
    const l3 = (...args) => memseal(["l3", ...args, "--db", path, "--keyring", `${path}.key`]);
    expect(await l3("--tsa", down.url)).toMatchObject({ status: 0, stdout: expect.stringContaining("timestamped") });
    await down.stop();
    const some = await l3("--to", to, "--heartbeat", "--tsa", down.url, "--tsa", tsa.url, "--json");
    expect([some.status, some.json().timestamps.map(({ error }) => error?.code)]).toEqual([
      3,
      ["tsa_unreachable", undefined],
    ]);
    expect(await l3("--all", "--heartbeat")).toMatchObject({
      status: 3,
      stdout: expect.stringMatching(/FAILED {2}tsa/),
    });
    expect((await l3Verify([key, "--from", to, "--tsa-cert", tsa.rootFile])).status).toBe(0);
  });
});

test.each([{ tsa: "ftp://127.0.0.1/" }, { tsa: [] }, { publish: "receipts" }, { to: "x", repair: true }])(
  "%j is refused before anything is asked",
  async (options) => {
    const { l3, tsa } = await timedStore();
    await expect(l3.anchor({ tsa: tsa.url, ...options })).rejects.toMatchObject({ kind: "input" });
    expect(tsa.requests).toEqual([]);
  },
);

test("a URL that may hold a secret is used, and neither kept nor printed, unless it lies in a file", async () => {
  const { l3, tsa, dir } = await timedStore();
  const [secret, { origin, host }] = ["s3cr3t-Kx91", new URL(tsa.url)];
  for (const url of [`${tsa.url}?key=${secret}`, `${origin}/${secret}/tsr`, `http://ann:${secret}@${host}/tsr`]) {
    const result = await l3.anchor({ tsa: url, heartbeat: true });
    expect(result.warnings).toEqual([expect.stringContaining("file:PATH")]);
    expect(JSON.stringify([result, await l3.destinations()])).not.toContain(secret);
    expect(outcomesOf(await l3.anchor({ all: true }))).toEqual({ tsa: "settings_missing" });
  }
  expect(tsa.requests.at(-1).headers.authorization).toBe(`Basic ${btoa(`ann:${secret}`)}`);
  await l3.anchor({ tsa: `file:${fileOf(`${tsa.url}?key=${secret}\r\n`)}` });
  expect(outcomesOf(await l3.anchor({ all: true, heartbeat: true }))).toEqual({ tsa: "ok" });
  expect(tsa.requests.at(-1).url).toBe(`/tsr?key=${secret}`);
  for (const [, bytes] of filesUnder(dir)) expect(bytes.includes(secret)).toBe(false);
});

test("a folder gets only tokens over its own bundles, and sets aside one whose bundle is gone", async () => {
  const { l3, tsa, to, next, key } = await timedStore();
  await l3.anchor({ tsa: tsa.url });
  await next();
  await l3.anchor({ to, tsa: tsa.url });
  await next();
  await l3.anchor({ all: true });
  rmSync(bundlePaths(to)[1]);
  await next();
  await l3.anchor({ all: true });
  expect(hoursOf((await verdictOn(to, key, "--tsa-cert", tsa.rootFile)).timestamps)).toEqual(["10", "12"]);
});

test("a token that was changed in the database is found by verify", async () => {
  const { memory, l3, tsa, path } = await timedStore();
  await l3.anchor({ tsa: tsa.url });
  expect((await memory.verify()).problems).toEqual([]);
  withDatabase(path, (database) => database.exec("DELETE FROM journal WHERE key LIKE 'timestamp %'"));
  expect((await memory.verify()).problems.map(({ code }) => code)).toEqual(["journal_changed"]);
});

describe("with a credential", () => {
  async function withJob() {
    const store = await timedStore();
    const credential = join(tempDir(), "credential");
    await store.l3.credential(credential);
    const job = await openAnchoring({ path: store.path, credential, clock: store.clock });
    onTestFinished(() => job.close());
    return { ...store, credential, job };
  }

  test("a job asks the owner's authorities, and its tokens reach folders and the owner's documents", async () => {
    const { memory, context, l3, job, tsa, to, next, key } = await withJob();
    await l3.anchor({ to, tsa: tsa.url });
    const id = await next();
    expect((await job.l3.anchor({ all: true })).ok).toBe(true);
    const verdict = await verdictFor(key, "--file", fileOf(await memory.prove(id)), "--tsa-cert", tsa.rootFile);
    expect([hoursOf(verdict.timestamps), tokensIn(to).length]).toEqual([["10"], 2]);
    await l3.anchor({ to });
    expect(keptIn(context).map(({ byCredential }) => byCredential)).toEqual([undefined, undefined]);
    expect((await memory.verify()).problems).toEqual([]);
  });

  test("the owner asks no authority that only the job named, and drops a token that the job made up", async () => {
    const { context, l3, job, tsa, to, path, credential } = await withJob();
    await job.l3.anchor({ tsa: tsa.url });
    const [{ byCredential: _, ...real }] = keptIn(context);
    const thief = KeylessStore.open({ path, credential: readCredential(credential), pin: false });
    const madeUp = [
      { token: tsa.stamp("other").toString("base64") },
      { logRoot: "0".repeat(64) },
      { authority: "<b>" },
    ];
    await jobJournalOf(thief).keepTimestamps(madeUp.map((lie) => ({ ...real, token: "AAAA", ...lie })));
    await thief.close();
    expect(keptIn(context)).toHaveLength(2);
    await l3.anchor({ to });
    expect([keptIn(context), tokensIn(to).length]).toEqual([[real], 1]);
    expect(outcomesOf(await l3.anchor({ all: true }))).toEqual({ folder: "ok" });
  });
});

test("a recovery brings back the authority, the backup's tokens, and later ones from a folder", {
  tags: "slow",
}, async () => {
  const passphrase = "a passphrase for the timestamps";
  const { memory, context, l3, tsa, to, next, clock } = await timedStore({ passphrase });
  await l3.anchor({ tsa: tsa.url });
  await next();
  await l3.anchor({ to });
  const [data, keys] = [tempDir(), join(tempDir(), "keys")];
  await memory.keys.backup(data, { keysTo: keys });
  await next();
  await l3.anchor({ all: true });
  writeFileSync(join(to, "broken.tsr"), readFileSync(tokensIn(to)[0]).subarray(1));
  async function recovered(more = {}) {
    const path = join(tempDir(), "memory.db");
    const files = { path, keyring: `${path}.key`, passphrase, clock };
    await recoverMemory({ ...files, data, keys, ...more });
    const again = await openMemory(files);
    onTestFinished(() => again.close());
    const rows = withDatabase(path, (db) =>
      db.prepare("SELECT value FROM journal WHERE key LIKE 'timestamp %' ORDER BY key").all(),
    );
    return { again, kept: rows.map(({ value }) => JSON.parse(value)) };
  }
  const { again, kept } = await recovered();
  expect([kept.length, kept]).toEqual([2, keptIn(context)]);
  expect(outcomesOf(await again.l3.anchor({ all: true }))).toEqual({ folder: "ok", tsa: "ok" });
  expect((await recovered({ asNew: true })).kept).toEqual([]);
});
