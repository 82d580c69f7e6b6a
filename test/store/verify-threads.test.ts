// @module-tag slow
// Whatever its threads do, `verify` says what it says without them.

import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { verifyStore, verifyWithThreads } from "../../src/audit/verify-store.js";
import { Threads } from "../../src/store/check/threads.js";
import { builtFile } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { tempMemory, withDatabase } from "../support/memory.js";

const RECORDS = 150;
/** The first page of bodies is the replay's own, and all the others go to the thread. */
const PLACES = { "the replay's part": 10, "the thread's part": 100 };

/** Waits for each answer, so that the real threads do all that they are asked, however busy the machine is. */
class AwaitedThreads extends Threads {
  answers = { checkFile: [], unsealPage: [] };

  constructor(private readonly asked = (_task, question) => question) {
    super(pathToFileURL(builtFile("verify-thread.js")), 0);
  }

  override start(task) {
    const thread = super.start(task);
    const answer = () => {
      for (;;) {
        const given = thread.answer();
        if (given === undefined) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
        else return this.answers[task][this.answers[task].push(given) - 1];
      }
    };
    return { ask: (question) => thread.ask(this.asked(task, question)), answer };
  }
}

async function sample() {
  const { memory, path } = await tempMemory();
  const notes = Array.from({ length: RECORDS }, (_, n) => ({ text: `note ${n}`, subject: `person ${n % 3}` }));
  const records = await memory.rememberMany(notes);
  await memory.forget(records[70].id);
  await memory.close();
  return { path, records };
}

const run = (path, statement) => withDatabase(path, (database) => database.exec(statement));
const codesOf = ({ problems }) => problems.map(({ code }) => code);
const slotOf = (seq) => `(SELECT slot FROM bodies WHERE seq = ${seq})`;
const editBody = (seq) => `UPDATE bodies SET data = zeroblob(length(data)) WHERE seq = ${seq}`;

/** The header's count of free pages, which only SQLite's own check reads. */
function miscountFreePages(path) {
  const bytes = readFileSync(path);
  bytes.writeUInt32BE(bytes.readUInt32BE(36) + 1, 36);
  writeFileSync(path, bytes);
}

async function verifyBothWays(path, threads: Threads) {
  const { context } = await tempMemory({ path });
  const found = await verifyWithThreads(context, undefined, threads);
  expect(found).toEqual(verifyStore(context));
  return found;
}

test("the threads check the file and unseal the bodies of a sound store, and send back no key", async () => {
  const threads = new AwaitedThreads();
  expect(await verifyBothWays((await sample()).path, threads)).toMatchObject({ ok: true, erased: 1 });
  const unsealed = threads.answers.unsealPage.flat();
  expect(unsealed.length).toBeGreaterThan(RECORDS - 32);
  for (const each of unsealed) expect(Object.keys(each)).toEqual(["owner", "bodyHash", "keyHash", "json"]);
  expect(threads.answers.checkFile).toEqual([expect.stringMatching(/^[0-9a-f]{64}$/)]);
});

const EDITS = {
  body_edited: editBody,
  body_missing: (seq) => `DELETE FROM bodies WHERE seq = ${seq}`,
  key_missing: (seq) => `UPDATE slots SET wrapped = randomblob(60) WHERE slot = ${slotOf(seq)}`,
  body_key_wrong: (seq) => `UPDATE bodies SET slot = ${slotOf(seq + 1)} WHERE seq = ${seq}`,
  "body_key_wrong by its owner": (seq) => `UPDATE bodies SET owner = 'another' WHERE seq = ${seq}`,
};

test.for(Object.keys(EDITS).flatMap((edit) => Object.keys(PLACES).map((place) => [edit, place])))(
  "%s is found in %s",
  async ([edit, place]) => {
    const { path } = await sample();
    run(path, EDITS[edit](PLACES[place]));
    const { problems } = await verifyBothWays(path, new AwaitedThreads());
    expect(problems[0]).toMatchObject({ code: edit.split(" ")[0], seq: PLACES[place] });
  },
);

test("a large body is checked by the replay itself, among the thread's", async () => {
  const { path } = await sample();
  const { memory, context } = await tempMemory({ path });
  const [large] = await memory.rememberMany([{ text: "long ".repeat(5000) }, { text: "short" }]);
  const threads = new AwaitedThreads();
  expect(await verifyBothWays(path, threads)).toMatchObject({ ok: true });
  const texts = threads.answers.unsealPage.flat().map(({ json }) => JSON.parse(json).text?.slice(0, 5));
  expect([texts.includes("short"), texts.includes("long ")]).toEqual([true, false]);

  run(path, editBody(context.store.read(({ catalog }) => catalog.seqOf(large.id))));
  expect(codesOf(await verifyBothWays(path, new AwaitedThreads()))).toEqual(["body_edited"]);
});

test("a body that is put back after its erasure is found in the thread's part", async () => {
  const { path } = await sample();
  run(path, "INSERT INTO bodies SELECT 74, owner, slot, data FROM bodies WHERE seq = 75");
  expect(codesOf(await verifyBothWays(path, new AwaitedThreads()))).toEqual(["erasure_incomplete"]);
});

test("damage to the file comes first, and problems of one kind are counted as ever", async () => {
  const { path } = await sample();
  run(path, "UPDATE bodies SET data = zeroblob(length(data)) WHERE seq BETWEEN 20 AND 60");
  miscountFreePages(path);
  const threads = new AwaitedThreads();
  const found = await verifyBothWays(path, threads);
  expect(threads.answers.checkFile).toEqual([null]);
  expect(codesOf(found)).toEqual(["store_damaged", ...Array(21).fill("body_edited")]);
  expect(found.problems.at(-1).message).toBe("21 more of the same.");
});

// SQLite leaves CHECK constraints out of its check of a file that it opened read-only.
test("the thread finds a broken constraint", async () => {
  const { path } = await sample();
  run(path, "PRAGMA ignore_check_constraints = ON; INSERT INTO head (one, store) VALUES (2, '')");
  expect(codesOf(await verifyBothWays(path, new AwaitedThreads()))).toEqual(["store_damaged"]);
});

test("a thread's word on another snapshot counts for nothing", async () => {
  const [{ path }, other] = [await sample(), await sample()];
  miscountFreePages(path);
  const threads = new AwaitedThreads((task, question) => (task === "checkFile" ? other.path : question));
  expect(codesOf(await verifyBothWays(path, threads))).toEqual(["store_damaged"]);
  expect(threads.answers.checkFile).toEqual([expect.any(String)]);
});

test.for([
  ["cannot start", undefined],
  ["dies", "process.exit(1)"],
  ["never answers", "require('node:worker_threads').workerData.port.on('message', () => {})"],
])("the work of a thread that %s is done all the same", async ([, source]) => {
  const program = join(tempDir(), "thread.cjs");
  if (source) writeFileSync(program, source);
  const { path } = await sample();
  run(path, editBody(100));
  miscountFreePages(path);
  const found = await verifyBothWays(path, new Threads(pathToFileURL(program), 0));
  expect(codesOf(found)).toEqual(["store_damaged", "body_edited"]);
});

test("the threads see the replay's snapshot while another process writes, erases and rotates", async () => {
  const { path, records } = await sample();
  const commands = [
    ["remember", "a later note"],
    ["forget", records[120].id, "--yes"],
    ["rekey", "--keep-passphrase"],
  ];
  const onProgress = () => {
    for (const command of commands.splice(0)) {
      spawnSync(process.execPath, [builtFile("memseal.js"), "--db", path, ...command]);
    }
  };
  const { context } = await tempMemory({ path, onProgress });
  const during = await verifyWithThreads(context, undefined, new AwaitedThreads());
  expect(during).toMatchObject({ ok: true, erased: 1 });
  expect(await verifyWithThreads(context, undefined, new AwaitedThreads())).toMatchObject({ ok: true, erased: 2 });
  expect(context.store.read(({ catalog }) => catalog.events("rotation").at(-1))).toBeGreaterThan(during.entries);
});

test("the command verifies a store that is large enough for threads", async () => {
  const command = builtFile("memseal.js");
  const { memory, path } = await tempMemory();
  await memory.rememberMany(Array.from({ length: 5000 }, (_, n) => ({ text: `note ${n}` })));
  await memory.close();
  run(path, editBody(4900));
  const env = { ...process.env, NODE_DEBUG: "worker" };
  const { stdout, stderr } = spawnSync(process.execPath, [command, "--db", path, "verify", "--json"], { env });
  expect(JSON.parse(stdout.toString()).problems).toMatchObject([{ code: "body_edited", seq: 4900 }]);
  expect(stderr.toString().match(/hears end event for Worker/g)).toHaveLength(2);
  expect(stderr.toString()).not.toMatch(/failing with|error/i);
});
