import { expect, test } from "vitest";
import { on } from "../anchor/support.js";
import { tempDir } from "../support/files.js";
import { localnet, readerArgs } from "../support/localnet.js";
import { tempMemory, testClock } from "../support/memory.js";
import { anchorAll, brief, fileOf, folderOf, verdictFor } from "./support.js";
import { TestLog, witness } from "./writer.js";

const DAY_MS = 86_400_000;
const inDays = (days) => new Date(Date.now() + days * DAY_MS).toISOString().slice(0, 10);

function endingOn(day) {
  const log = Object.assign(new TestLog(), { day: "2020-01-01" }).grow(3);
  return Object.assign(log, { day }).grow(5);
}

test("nothing is dated more than a day after its block", async () => {
  async function verdictsOn(day, { bundleDay = day, publishes = {} } = {}) {
    const [net, log] = [await localnet(), endingOn(day)];
    const [{ signature }] = anchorAll(net, log, [Object.assign(log, { day: bundleDay }).bundle(0, 5, publishes)]);
    const ways = [[], ["--file", fileOf(log.proof(4))], ["--tx", signature]];
    return Promise.all(ways.map(async (more) => brief(await verdictFor(log.key, readerArgs(net), more))));
  }
  const [passes, fails] = ["verified", "failed dated_after_anchor"];
  expect(await verdictsOn(inDays(1))).toEqual([passes, passes, passes]);
  expect(await verdictsOn(inDays(3))).toEqual([fails, fails, fails]);
  expect(await verdictsOn(inDays(3), { bundleDay: inDays(0) })).toEqual([fails, fails, passes]);
  expect(await verdictsOn(inDays(3), { bundleDay: inDays(0), publishes: { end: 0 } })).toEqual([passes, fails, passes]);
});

test.each([
  ["2026-12-26", "verified"],
  ["2026-12-27", "failed dated_after_anchor"],
])("an entry of %s, which a named witness saw on 2026-12-25, is %s", async (day, expected) => {
  const [log, { key, cosign }] = [endingOn(day), witness("w.example")];
  const bundle = log.bundle(0, 5);
  bundle.log.checkpoint = cosign(bundle.log.checkpoint);
  for (const evidence of [
    ["--from", folderOf([bundle])],
    ["--file", fileOf(cosign(log.checkpoint()).replace(log.checkpoint(), log.proof(4)))],
  ]) {
    expect(brief(await verdictFor(log.key, evidence, "--witness", key))).toBe(expected);
    expect(brief(await verdictFor(log.key, evidence))).toBe("verified");
  }
});

test("a clock that is hours ahead anchors, and a log that is days ahead of its clock reaches no network or witness", {
  tags: "slow",
}, async () => {
  const [net, clock] = [await localnet(), testClock(new Date(Date.now() + 14 * 3_600_000).toISOString())];
  const { memory } = await tempMemory({ clock });
  await memory.remember("Written in the wrong time zone");
  await memory.l3.anchor(on(net));

  clock.advanceDays(30);
  await memory.remember("Written by a clock that ran ahead");
  clock.advanceDays(-30);
  const witnesses = [`${witness("w.example").key}@${net.gateway}`];
  const refused = { code: "clock_behind" };
  await expect(memory.l3.anchor(on(net))).rejects.toMatchObject(refused);
  await expect(memory.l3.anchor({ to: tempDir(), witnesses })).rejects.toMatchObject(refused);
  await expect(memory.l3.cosign(witnesses)).rejects.toMatchObject(refused);
  expect(brief(await verdictFor(memory.verifierKey, readerArgs(net)))).toBe("verified");
  expect((await memory.l3.anchor({ to: tempDir() })).anchors).toHaveLength(1);
});
