// Every key part that was written counts, until a backup is seen to replace it or its owner declares it gone.
import { copyFileSync, existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { memseal } from "../support/commands.js";
import { everythingReadable, withDatabase } from "../support/memory.js";
import { household, linesOf, recovered, refusal } from "./support.js";

const tracked = async (memory) => (await memory.keys.status()).keyParts.map(({ seq }) => seq);

/** What doctor, the report and a certificate say of request DSR-1. */
async function saysAKeyIsLeft(memory) {
  const { findings } = await memory.keys.doctor();
  const [request] = (await memory.governanceReport()).requests;
  const certificate = JSON.stringify(await memory.erasureCertificate("DSR-1"));
  return [
    findings.find(({ check }) => check === "backup").level === "warning",
    request.asserted.in_key_backup,
    certificate.includes('"in_key_backup":true'),
  ];
}

async function withTheStickUnplugged() {
  const home = await household();
  const { memory, backup, keysTo, away } = home;
  await backup();
  const drawer = join(away, "drawer");
  renameSync(dirname(keysTo), drawer);
  mkdirSync(dirname(keysTo));
  await memory.forgetSubject("alice", { requestId: "DSR-1" });
  return { ...home, stick: join(drawer, "memory.keys"), parts: await backup() };
}

test("a key part on an unplugged stick counts until a backup writes over it, also in a recovered store", async () => {
  const { memory, context, backup, stick, parts, away } = await withTheStickUnplugged();
  await backup();
  expect(await saysAKeyIsLeft(memory)).toEqual([true, true, true]);
  expect(await saysAKeyIsLeft((await recovered({ ...parts, data: dirname(parts.data) })).memory)).toEqual([
    true,
    true,
    true,
  ]);
  await backup(stick);
  expect(await saysAKeyIsLeft(memory)).toEqual([false, false, false]);
  expect(await tracked(memory)).toHaveLength(2);
  expect(everythingReadable(context)).not.toContain(away);
});

test("a key part that is declared gone stops counting, and only that one", async () => {
  const { memory, path, folder, keysTo, bob } = await withTheStickUnplugged();
  const run = (...args) => memseal([...args, "--db", path]);
  const [old] = await tracked(memory);
  expect((await run("backup", folder, "--keys-to", keysTo)).stderr).toContain(`memseal key-part-gone ${old}`);
  expect((await refusal(memory.keys.declareGone([old, 1]))).code).toBe("key_part_not_found");
  expect((await run("key-part-gone", `${old}`)).status).toBe(0);
  expect(await saysAKeyIsLeft(memory)).toEqual([false, false, false]);
  expect((await memory.forget(bob[0])).keyPartStale).toBe(true);
  await memory.keys.declareGone(await tracked(memory));
  expect(await memory.forget(bob[1])).not.toHaveProperty("keyPartStale");
  expect((await memory.keys.status()).backups).toHaveLength(3);
  expect((await memory.verify()).problems).toEqual([]);
});

test("a backup that fails replaces nothing, and the next to that file replaces both", async () => {
  const { memory, backup, path, bob } = await household();
  await backup();
  await memory.forgetSubject("alice", { requestId: "DSR-1" });
  const flip = () =>
    withDatabase(path, (database) => database.prepare("UPDATE bodies SET seq = -seq WHERE owner = ?").run(bob[0]));
  flip();
  expect((await refusal(backup())).code).toBe("store_damaged");
  flip();
  expect(await saysAKeyIsLeft(memory)).toEqual([true, true, true]);
  await backup();
  expect(await saysAKeyIsLeft(memory)).toEqual([false, false, false]);
  expect(await tracked(memory)).toHaveLength(1);
});

test("a key part that turns up again after it was declared gone is replaced like any other", async () => {
  const { memory, backup, keysTo, away } = await household();
  await backup();
  copyFileSync(keysTo, join(away, "found"));
  await memory.keys.declareGone(await tracked(memory));
  await backup(join(away, "found"));
  expect(await tracked(memory)).toEqual([(await memory.keys.status()).backups[1].seq]);
});

test("the backups of release 1, whose events say nothing, all count", async () => {
  const { memory, context } = await household();
  const { store } = context;
  const backUp = () => store.write((store) => store.appendEvent("backup").seq);
  const first = await backUp();
  await memory.forgetSubject("alice", { requestId: "DSR-1" });
  const last = await backUp();
  await store.write(({ outside }) => {
    outside.keyPartMark = last;
  });
  expect(await tracked(memory)).toEqual([first, last]);
  expect(await saysAKeyIsLeft(memory)).toEqual([true, true, true]);
  await memory.keys.declareGone([first]);
  expect(await saysAKeyIsLeft(memory)).toEqual([false, false, false]);
});

test("a key part that was ahead of the recovered data counts apart from the data's own", async () => {
  const { memory, backup, away } = await household();
  const { data } = await backup();
  const { keys } = await backup(join(away, "later.keys"));
  const [first] = await tracked(memory);
  const again = (await recovered({ data, keys, asNew: true })).memory;
  await again.keys.declareGone([first]);
  expect((await again.forgetSubject("alice")).keyPartStale).toBe(true);
});

test("after any series of backups and destructions, the tracked key parts are those on disk", {
  tags: "slow",
}, async () => {
  const step = fc.record({ file: fc.constantFrom("a", "b", "c"), destroy: fc.boolean() });
  const series = fc.asyncProperty(fc.array(step, { minLength: 6, maxLength: 12 }), async (steps) => {
    const { memory, backup, away } = await household();
    const partIn = (file) => (existsSync(file) ? [Number(linesOf(file)[0].checkpoint.split("\n")[1]) - 1] : []);
    for (const { file, destroy } of steps) {
      const path = join(away, file);
      if (destroy && existsSync(path)) {
        await memory.keys.declareGone(partIn(path));
        rmSync(path);
      } else await backup(path);
      const onDisk = ["a", "b", "c"].flatMap((name) => partIn(join(away, name)));
      expect(await tracked(memory)).toEqual(onDisk.sort((a, b) => a - b));
    }
  });
  await fc.assert(series, { seed: 3, numRuns: 8 });
});
