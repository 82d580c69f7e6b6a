import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { recoverMemory } from "../../src/custody/recover.js";
import { importFile } from "../../src/migrate/import.js";
import { CLOCK_TOLERANCE_MS } from "../../src/store/clock.js";
import { workflows } from "../../src/workflows/index.js";
import { memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { tempMemory, testClock } from "../support/memory.js";
import { fileOf } from "./children/talk.js";
import { exportAll } from "./support.js";

const [THEN, EARLIER] = ["2026-06-01T00:00:00.000Z", "2025-04-27T00:00:00.000Z"];
const city = (object) => [`Lives in ${object}`, { key: "city", object, subject: "Ana", source: "form" }];
const clockFinding = async (memory) => (await memory.keys.doctor()).findings.find(({ check }) => check === "clock");

/** A store on the system's clock, which `vi.setSystemTime` then moves. */
async function writtenAt(time) {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(time) });
  onTestFinished(() => void vi.useRealTimers());
  const store = await tempMemory();
  await store.memory.remember(...city("Oslo"));
  await store.memory.log("Ben called", { subject: "Ben" });
  return { ...store, ...(await store.memory.remember(...city("Lima"))) };
}

test("after a step back within the tolerance, writes go on and the log's time stands still", async () => {
  const { memory } = await writtenAt(THEN);
  vi.setSystemTime(Date.parse(THEN) - CLOCK_TOLERANCE_MS);
  const { id, outcome } = await memory.remember(...city("Riga"));
  expect(outcome).toBe("replaced");
  expect(await memory.recall("lives")).toMatchObject([{ id, recordedAt: THEN }]);
  expect(await clockFinding(memory)).toMatchObject({ level: "ok" });

  vi.setSystemTime(Date.parse(THEN) - CLOCK_TOLERANCE_MS - 1);
  await expect(memory.remember("One more")).rejects.toMatchObject({ code: "clock_behind" });
});

test("after a jump back, each write of a record names both times and changes nothing, until the clock is set", async () => {
  const { memory, id } = await writtenAt(THEN);
  const [checkpoint, exported] = [await memory.checkpoint(), await exportAll(memory)];
  vi.setSystemTime(EARLIER);
  const writes = [
    () => memory.remember("A text", { subject: "A new party" }),
    () => memory.remember(...city("Riga")),
    () => memory.rememberMany([{ text: "Another text" }]),
    () => memory.as({ agent: "scout" }).remember("Hearsay", { origin: "external" }),
    () => memory.revert("city", { subject: "Ana" }),
    () => memory.atomically((transaction) => transaction.annotate(id, "A note")),
    () => memory.sleep(),
    () => memory.log("An episode"),
    () => importFile(memory, fileOf(["An imported text"])),
    () => workflows(memory).checkpoint("task", { goal: "A goal" }),
  ];
  const message = expect.stringMatching(`says ${EARLIER}.* of ${THEN}. Set the clock.*allowClockBehind: true`);
  for (const write of writes) await expect(write()).rejects.toMatchObject({ code: "clock_behind", message });
  expect(await memory.checkpoint()).toBe(checkpoint);
  expect(await exportAll(memory)).toEqual(exported);
  expect(await memory.recall("lives")).toMatchObject([{ id }]);
  expect(await clockFinding(memory)).toMatchObject({ level: "warning", message: expect.stringContaining(THEN) });

  vi.setSystemTime(THEN);
  for (const write of writes) await write();
  expect((await memory.verify()).problems).toEqual([]);
});

test("no clock blocks an erasure, a hold, containment, a rotation, a backup, a recovery or an anchor", async () => {
  const { memory, id } = await writtenAt(THEN);
  const away = tempDir();
  vi.setSystemTime(EARLIER);
  await memory.holds.place({ id });
  await memory.holds.release({ id });
  await memory.trust.slash({ source: "form" });
  await memory.prove(id);
  expect((await memory.retractLineage("form")).invalidated).toEqual([id]);
  expect((await memory.forgetSubject("Ben")).erased).toHaveLength(1);
  await memory.keys.rotate();
  await memory.keys.split({ shares: 2, threshold: 2 });
  await memory.l3.anchor({ to: join(away, "anchors") });
  const { data, keys } = await memory.keys.backup(join(away, "data"), { keysTo: join(away, "keys") });
  for (const asNew of [false, true]) {
    const path = join(away, `${asNew}.db`);
    expect(await recoverMemory({ path, data, keys, asNew })).toMatchObject({ records: 2, lost: [] });
  }
  expect((await memory.governanceReport()).verdict.ok).toBe(true);
  expect(await memory.keys.panic("forget everything")).toMatchObject({ records: 2, purged: true });
  expect((await memory.verify()).problems).toEqual([]);
});

test("the owner of a store that was written under a clock far ahead goes on with one switch", async () => {
  const future = "2999-01-01T00:00:00.000Z";
  const { memory, path } = await tempMemory({ clock: testClock(future) });
  const run = (...args) => memseal([...args, "--db", path, "--json"]);
  await memory.remember("Written by a clock that ran ahead");
  const refused = await run("remember", "Written today");
  expect([refused.status, refused.json().error.code]).toEqual([1, "clock_behind"]);
  const { id } = (await run("remember", "Written today", "--allow-clock-behind")).json();
  expect(await memory.get(id)).toMatchObject({ recordedAt: future });
  expect((await run("forget", id, "--yes")).json()).toMatchObject({ erased: [id] });
});

test("one entry from the far future makes nothing due for retention", async () => {
  const { memory } = await writtenAt(THEN);
  vi.setSystemTime("2999-01-01");
  await memory.remember("Written by a clock that ran ahead");
  vi.setSystemTime("2026-06-20");
  expect((await memory.applyRetention(30)).erased).toEqual([]);
  expect((await memory.applyRetention(10)).erased).toHaveLength(2);
});

test("a caller's own clock may step back, unless the caller asks for the error", async () => {
  const clock = testClock(THEN);
  const { memory, path } = await tempMemory({ clock });
  await memory.remember(...city("Oslo"));
  clock.advanceDays(-400);
  const { id } = await memory.remember(...city("Lima"));
  expect(await memory.recall("lives")).toMatchObject([{ id, recordedAt: THEN }]);
  const { memory: wary } = await tempMemory({ path, clock, allowClockBehind: false });
  await expect(wary.remember("A text")).rejects.toMatchObject({ code: "clock_behind" });
});
