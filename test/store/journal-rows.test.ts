import { createHash } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "vitest";
import { JournalRows } from "../../src/store/outside/journal-rows.js";
import { tempMemory, withDatabase } from "../support/memory.js";

test("after any three changes, the digest is that of all the rows in order", () => {
  const changes = ["place a", "trip 1", "trip 2", "trip 3"].flatMap((key) => [[key, "new"], [key]]);
  for (const series of changes.flatMap((a) => changes.flatMap((b) => changes.map((c) => [a, b, c])))) {
    const values = new Map([
      ["trip 2", "old"],
      ["trip 1", "old"],
    ]);
    const rows = new JournalRows(values);
    for (const [key, value] of series) {
      rows.put(key, value);
      if (value) values.set(key, value);
      else values.delete(key);
      const text = [...values.keys()].sort().map((key) => JSON.stringify([key, values.get(key)]));
      expect(rows.digest()).toBe(createHash("sha256").update(text.join("")).digest("hex"));
    }
  }
});

test("a process that holds the journal follows another's anchor, and its verify reads the stored rows", async () => {
  const { memory, path, dir } = await tempMemory();
  const { memory: other } = await tempMemory({ path });
  for (const [place, writer] of [memory, other].entries()) {
    await writer.remember(`note ${place}`);
    await writer.l3.anchor({ to: join(dir, "anchors") });
    expect(await memory.l3.status()).toHaveLength(place + 1);
  }
  withDatabase(path, (database) => database.exec("DELETE FROM journal WHERE key LIKE 'trip %1'"));
  expect((await memory.verify()).problems).toMatchObject([{ code: "journal_changed" }]);
  await memory.repair();
  expect(await memory.verify()).toMatchObject({ ok: true });
  expect(await other.l3.status()).toHaveLength(2);
});

test("what a caller does to an anchor's status does not reach the journal", async () => {
  const { memory, dir } = await tempMemory();
  await memory.remember("Bees in Oslo");
  await memory.l3.anchor({ to: join(dir, "anchors") });
  const [status] = await memory.l3.status();
  status.witnesses.push("nobody");
  expect(await memory.l3.status()).toMatchObject([{ witnesses: [] }]);
});
