import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exportDocument, importFile } from "../../src/migrate/index.js";
import { copyOfCatalog } from "../support/catalog.js";
import { memseal } from "../support/commands.js";
import { filesUnder } from "../support/files.js";
import { everythingReadable, tempMemory, testClock } from "../support/memory.js";
import { briefOn } from "./support.js";

async function aged() {
  const clock = testClock();
  const store = await tempMemory({ clock });
  const write = async (text, fields) => (await store.memory.remember(text, fields)).id;
  const due = {
    version: await write("Desk 4", { subject: "Amara", kind: "fact", key: "desk", object: "4" }),
    event: await write("Fire drill", { subject: "Bruno", kind: "event" }),
    episode: await write("Small talk", { kind: "fact", collection: "episode" }),
  };
  const kept = [
    await write("Desk 9", { subject: "Amara", kind: "fact", key: "desk", object: "9" }),
    await write("Tea", { kind: "preference", key: "drink", object: "tea" }),
    await write("Coffee", { kind: "preference", key: "drink", object: "coffee" }),
    await write("Audit done", { kind: "event", key: "last audit", object: "done" }),
    await write("Conference", { kind: "event", validFrom: "2027-01-01" }),
    await write("Exits are clear", { kind: "fact", derivedFrom: [due.event] }),
    await write("Launch party", { kind: "event" }),
  ];
  clock.advanceDays(40);
  await store.memory.confirm(kept.at(-1));
  kept.push(await write("Standup", { kind: "event" }));
  return { ...store, due, kept };
}

test("retention forgets old versions, events and episodes with tombstones, and nothing else", async () => {
  const { memory, due, kept } = await aged();
  const before = await memory.checkpoint();
  expect((await memory.applyRetention(41)).matched).toBe(false);
  expect((await memory.applyRetention(30, { scope: "another" })).matched).toBe(false);
  expect(await memory.applyRetention(30, { dryRun: true })).toMatchObject({
    erased: Object.values(due),
    derived: [kept[5]],
  });
  expect(await memory.checkpoint()).toBe(before);

  expect(await memory.applyRetention(30)).toMatchObject({ erased: Object.values(due), purged: true, held: [] });
  for (const id of kept) expect(await memory.get(id)).toBeDefined();
  const report = await memory.governanceReport();
  expect(report.requests).toMatchObject([
    { proven: { records: 3 }, sealed: { ground: "retention", selector: "retention" } },
  ]);
  expect(await briefOn(memory.verifierKey, report)).toBe("verified");
  await expect(memory.applyRetention(-1)).rejects.toMatchObject({ kind: "input" });
  await expect(memory.as({ agent: "helper", mayForget: true }).applyRetention(0)).rejects.toMatchObject({
    code: "owner_only",
  });
});

test("retention takes an event only if its writer said so, also after a correction, a sleep or an export", async () => {
  const clock = testClock();
  const classify = (text) => (text.includes("drill") ? "event" : undefined);
  const { memory } = await tempMemory({ clock, classify });
  for (const [kind, word] of [
    [undefined, "guessed"],
    ["event", "stated"],
  ]) {
    await memory.remember(`Had a ${word} drill`, { kind });
    await memory.correct((await memory.remember(`Fell ${word} today`, { kind })).id, `Slipped, ${word}`);
    await memory.log(`Was ${word} allergic yesterday`, { kind, subject: word });
  }
  await memory.sleep();
  const copy = (await tempMemory({ clock })).memory;
  await importFile(copy, { content: JSON.stringify(await exportDocument(memory)) });
  clock.advanceDays(40);
  for (const each of [memory, copy]) {
    const { unstated } = await each.applyRetention(30);
    const { records } = await each.list();
    expect(records.map(({ text }) => text)).toEqual([
      "Had a guessed drill",
      "Slipped, guessed",
      "Was guessed allergic yesterday",
    ]);
    expect(unstated).toEqual(records.map(({ id }) => id));
  }
});

test("retention passes over what is held, until it is released", async () => {
  const { memory, due } = await aged();
  await memory.holds.place({ subject: "Amara" });
  await memory.holds.place({ id: due.event });
  expect(await memory.applyRetention(30)).toMatchObject({ erased: [due.episode], held: [due.version, due.event] });
  await memory.holds.release({ subject: "Amara" });
  expect(await memory.applyRetention(30)).toMatchObject({ erased: [due.version], held: [due.event] });
});

test("a held subject refuses every way to its records, later and derived ones too", async () => {
  const { memory } = await tempMemory();
  const first = await memory.remember("Signed the lease", { subject: "Amara", source: "Bruno" });
  await memory.holds.place({ subject: "Amara" });
  const later = await memory.remember("Paid the deposit", { subject: "Amara", tags: ["money"] });
  const summary = await memory.remember("One tenant is in", { derivedFrom: [first.id] });
  const before = await memory.checkpoint();
  for (const attempt of [
    () => memory.forget(later.id),
    () => memory.forget(summary.id, { dryRun: true }),
    () => memory.forget({ where: { subject: "Amara" } }),
    () => memory.forgetSubject("Amara"),
    () => memory.forgetSubject("Bruno", { withSourced: true }),
    () => memory.as({ agent: "helper", mayForget: true }).forget(first.id),
  ]) {
    await expect(attempt()).rejects.toMatchObject({ code: "legal_hold" });
  }
  await expect(memory.as({ agent: "helper" }).holds.release({ subject: "Amara" })).rejects.toMatchObject({
    code: "owner_only",
  });
  expect(await memory.as({ scope: "another" }).holds.list()).toEqual([]);
  expect(await memory.checkpoint()).toBe(before);
});

test("a held record refuses the erasure of its subject, of another version, and of its import", async () => {
  const { memory, path, dir } = await tempMemory();
  const file = join(dir, "records.jsonl");
  writeFileSync(file, `${JSON.stringify({ text: "Desk 4", subject: "Amara", key: "desk", object: "4" })}\n`);
  await memseal(["import", file, "--db", path]);
  const [{ id }] = (await memory.list()).records;
  await memory.holds.place({ id });
  expect((await memseal(["import", "--undo", "--db", path, "--json"])).json().error.code).toBe("legal_hold");
  const next = await memory.remember("Desk 9", { subject: "Amara", key: "desk", object: "9" });
  await expect(memory.forget(next.id)).rejects.toMatchObject({ code: "legal_hold" });
  await expect(memory.forgetSubject("Amara")).rejects.toMatchObject({ code: "legal_hold" });
});

test("each matter is released on its own; a hold is logged, sealed, replayed and forgotten", async () => {
  const { memory, context, path, dir } = await tempMemory();
  const { id } = await memory.remember("Signed the lease", { subject: "Amara" });
  const hideHolds = copyOfCatalog(path);
  for (const matter of ["Okafor v Landlord", "Tax inquiry", "Tax inquiry"])
    await memory.holds.place({ subject: "Amara", matter });
  await memory.holds.place({ id, matter: "Okafor v Landlord" });
  expect((await memory.holds.list()).map(({ matter }) => matter)).toEqual([
    "Okafor v Landlord",
    "Tax inquiry",
    "Okafor v Landlord",
  ]);
  expect(Buffer.concat([...filesUnder(dir).values()]).includes("Landlord")).toBe(false);
  await expect(memory.holds.place({ subject: "Amra" })).rejects.toMatchObject({ code: "subject_not_found" });

  hideHolds();
  expect((await memory.verify()).problems[0].code).toBe("catalog_changed");
  await expect(memory.forget(id)).rejects.toMatchObject({ code: "tables_damaged" });
  await memory.repair();

  await memory.holds.release({ id });
  await expect(memory.holds.release({ subject: "Amara" })).rejects.toMatchObject({ code: "hold_not_found" });
  await memory.holds.release({ subject: "Amara", matter: "Tax inquiry" });
  await expect(memory.forget(id)).rejects.toMatchObject({ code: "legal_hold" });
  await memory.holds.release({ subject: "Amara" });
  await memory.forgetSubject("Amara");
  expect(everythingReadable(context)).not.toMatch(/Landlord|Tax inquiry/);
  expect((await memory.verify()).ok).toBe(true);
});

test("panic overrides a hold, and the report says so for good", async () => {
  const { memory } = await tempMemory();
  await memory.rememberMany([{ text: "Signed the lease", subject: "Amara" }, { text: "Fire drill" }]);
  await memory.holds.place({ subject: "Amara" });
  await memory.keys.panic("forget everything");
  expect((await memory.governanceReport()).requests).toMatchObject([
    { proven: { records: 2 }, sealed: { holds_overridden: 1 } },
  ]);
});
