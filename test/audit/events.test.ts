import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exportDocument, importFile, undoImport } from "../../src/migrate/index.js";
import { ON_ANOTHER_MACHINE, recovered, refusal } from "../keys/support.js";
import { filesUnder, tempDir } from "../support/files.js";
import { everythingReadable, tempMemory, testClock, withDatabase } from "../support/memory.js";

const NOTE = { recipient: "Zqrecipient Ltd", purpose: "Zqpurpose of a claim" };
const kindsOf = ({ events }) => events.map(({ kind }) => kind);
const disclosures = async (memory) => (await memory.events({ kind: "disclosure" })).events;

describe("a disclosure's recipient and purpose", () => {
  test("are sealed in a record of their own, which the owner can list, export and forget", async () => {
    const { memory, context, dir, path } = await tempMemory();
    const { id } = await memory.remember("Ann keeps bees", { subject: "ann" });
    expect(JSON.stringify(await memory.prove(id, NOTE))).not.toMatch(/zq[rp]\w{6}/i);
    await memory.prove(id, NOTE);
    await memory.prove(id);
    const [bare, second, first] = await disclosures(memory);
    expect([first, second]).toMatchObject([NOTE, NOTE]);
    expect(bare).not.toHaveProperty("note");
    for (const bytes of filesUnder(dir).values()) expect(bytes.includes("Zqrecipient")).toBe(false);
    const listed = await memory.list({ collection: "disclosure", subject: "ann" });
    expect(listed.records.map(({ meta }) => meta)).toEqual([NOTE, NOTE]);
    const { records } = await exportDocument(memory, { subject: "ann" });
    expect(records.map(({ id }) => id)).toEqual([id, first.note, second.note]);

    expect((await memory.forget([first.note])).erased).toContain(first.note);
    await memory.forget([second.note]);
    expect(everythingReadable(context)).not.toMatch(/zqrecipient|zqpurpose/i);
    expect(await disclosures(memory)).toMatchObject([{ record: id }, { record: id }, { record: id }]);
    expect((await memory.get(id)).text).toBe("Ann keeps bees");

    await memory.prove(id, NOTE);
    expect((await memory.verify()).problems).toEqual([]);
    const [{ seq }] = await disclosures(memory);
    withDatabase(path, (database) => database.prepare("UPDATE bodies SET data = x'00' WHERE seq = ?").run(seq - 1));
    expect((await memory.verify()).ok).toBe(false);
  });

  test("are in no recall, and no agent sees them", async () => {
    const { memory } = await tempMemory();
    const agent = memory.as({ agent: "scout" });
    const { id } = await agent.remember("The hive swarmed", { private: true });
    await memory.prove(id, NOTE);
    const [{ note }] = await disclosures(memory);
    for (const caller of [memory, agent]) expect(await caller.recall("Zqrecipient disclosed")).toEqual([]);
    expect(await agent.get(note)).toBeUndefined();
    expect(JSON.stringify([await agent.provenance(id), await agent.list()])).not.toContain(note);
    expect((await refusal(agent.events())).code).toBe("owner_only");
    expect((await refusal(memory.as({ scope: "global" }).events())).code).toBe("scope_forbidden");
  });

  const ERASURES = {
    "its id": (memory, id) => memory.forget(id),
    "a filter": (memory) => memory.forget({ where: { subject: "ann" } }),
    "its subject": (memory) => memory.forgetSubject("ann"),
    retention: (memory) => memory.applyRetention(30),
    "an agent": (memory, id) => memory.as({ agent: "scout", mayForget: true }).forget(id),
    "an import's undo": (memory) => undoImport(memory),
  };
  test.each(Object.keys(ERASURES))("go with the record, unasked, when that is erased by %s", async (way) => {
    const clock = testClock();
    const { memory, context } = await tempMemory({ clock });
    const record = { text: "Ann came to the clinic", subject: "ann", kind: "event" } as const;
    if (way === "an import's undo") await importFile(memory, { content: JSON.stringify(record) });
    else await memory.as({ agent: "scout" }).rememberMany([{ ...record, private: true }]);
    const [{ id }] = (await memory.list()).records;
    await memory.prove(id, NOTE);
    await memory.prove((await disclosures(memory))[0].note, NOTE);
    clock.advanceDays(40);
    expect(everythingReadable(context)).toContain("Zqrecipient");
    expect((await ERASURES[way](memory, id)).derived).toEqual([]);
    expect(everythingReadable(context)).not.toMatch(/zqrecipient|zqpurpose|"ann"/i);
    await memory.prove(id, NOTE);
    expect(everythingReadable(context)).not.toMatch(/zqrecipient/i);
    expect((await memory.verify()).problems).toEqual([]);
  });

  test("can be forgotten without the episode that was disclosed", async () => {
    const { memory } = await tempMemory();
    const { id } = await memory.log("Ann asked about bees");
    await memory.prove(id, NOTE);
    const [{ note }] = await disclosures(memory);
    expect((await memory.forget(note)).erased).toEqual([note]);
  });

  test("outlast a correction, and are not in what the correction reports", async () => {
    const { memory } = await tempMemory();
    const { id } = await memory.remember("Ann lives in Oslo", { key: "city", object: "Oslo" });
    await memory.prove(id, NOTE);
    expect((await memory.correct(id, "Ann lives in Lima", { object: "Lima" })).invalidated).toEqual([]);
    await memory.rederive();
    expect(await disclosures(memory)).toMatchObject([NOTE]);
    expect((await memory.list({ collection: "disclosure" })).records.map(({ meta }) => meta)).toEqual([NOTE]);
  });
});

describe("the store's events", () => {
  test("are listed newest first, by kind, by period and in pages", async () => {
    const clock = testClock("2026-01-01T12:00:00Z");
    const { memory } = await tempMemory({ clock, passphrase: "a long enough passphrase" });
    const { id } = await memory.remember("Ann keeps bees");
    const away = tempDir();
    const days = [
      () => memory.keys.rotate(),
      () => memory.keys.split({ shares: 3, threshold: 2 }),
      () => memory.keys.rotate(),
      () => memory.keys.backup(join(away, "data"), { keysTo: join(away, "keys") }),
      () => memory.prove(id),
      () => memory.keys.revoke(),
      () => importFile(memory, { content: '{"text":"Imported"}' }),
    ];
    for (const work of days) {
      await work();
      clock.advanceDays(1);
    }
    const all = await memory.events();
    expect(kindsOf(all)).toEqual(["rotation", "disclosure", "backup", "rotation", "split", "rotation"]);
    expect(all.events[0]).toMatchObject({ at: "2026-01-06T12:00:00.000Z", summary: expect.stringContaining("ended") });
    expect((await memory.events({ kind: "split" })).events).toEqual([all.events[4]]);
    expect((await memory.events({ from: "2026-01-02", to: "2026-01-04" })).events).toEqual(all.events.slice(2, 5));
    const first = await memory.events({ limit: 3 });
    expect(first.events).toEqual(all.events.slice(0, 3));
    expect(await memory.events({ limit: 3, cursor: first.next })).toEqual({ events: all.events.slice(3) });
    expect((await refusal(memory.events({ cursor: "0".repeat(32) }))).message).toMatch(/^cursor/);
  });

  test("show a recovery, an event that it lost, and a key provider's epochs", async () => {
    const { memory, dir } = await tempMemory();
    const backup = (name) => memory.keys.backup(join(dir, "data"), { keysTo: join(dir, name) });
    const { keys } = await backup("old.keys");
    const { data } = await backup("new.keys");
    const after = (await recovered({ data, keys, ...ON_ANOTHER_MACHINE })).memory;
    expect((await after.events()).events).toMatchObject([
      { kind: "recovery", summary: "The store was recovered. Entries lost: 1." },
      { kind: "backup", summary: "Its details cannot be read." },
      { kind: "backup", summary: "A backup was begun, with key part 1." },
    ]);
    await after.keys.useProvider(`file:${tempDir()}`);
    const [{ summary }] = (await after.events({ kind: "epoch" })).events;
    expect(summary).toMatch(/went under the key provider's epoch \w{16}-/);
  });
});
