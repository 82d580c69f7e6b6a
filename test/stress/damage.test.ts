// Damage to the file's own bytes. test/store/tampering.test.ts has the edits that someone would make on purpose.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { MemsealError } from "../../base/error.js";
import { decrypt } from "../../keys/seal.js";
import { facadeOver } from "../../src/memory/memory.js";
import { openContext } from "../../src/memory/open.js";
import { memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { tempMemory, withDatabase } from "../support/memory.js";
import { SMALL_SEGMENTS, textOf } from "./children/talk.js";
import { exportAll, NO_HURRY, pick, scaled } from "./support.js";

const PAGE = 4096;
const folder = mkdtempSync(join(tmpdir(), "memseal-"));
let original;

beforeAll(async () => {
  const path = join(folder, "memory.db");
  const memory = facadeOver(await openContext({ path, keyring: `${path}.key` }, SMALL_SEGMENTS));
  const ids = [];
  for (let n = 0; n < 60; n++) {
    const extra = n % 10 === 9 ? { derivedFrom: [ids[n - 2]] } : {};
    ids.push((await memory.remember(textOf(`${n}`), { subject: `person ${n % 5}`, ...extra })).id);
    if (n % 10 === 3) await memory.refute(ids[n - 1]);
    if (n % 20 === 5) await memory.forget(ids[n]);
  }
  await memory.l3.anchor({ to: join(folder, "anchors") });
  const { records } = await exportAll(memory);
  await memory.close();
  const leaves = withDatabase(path, (database) =>
    database.prepare("SELECT name, pageno, ncell FROM dbstat WHERE pagetype = 'leaf' AND ncell > 0").all(),
  );
  original = { records, leaves, bytes: readFileSync(path), keyring: readFileSync(`${path}.key`) };
});
afterAll(() => rmSync(folder, { recursive: true }));

function storeOf(bytes) {
  const path = join(tempDir(), "memory.db");
  writeFileSync(path, bytes);
  writeFileSync(`${path}.key`, original.keyring);
  return path;
}

const open = async (path) => (await tempMemory({ path, create: false, segmentSizes: SMALL_SEGMENTS })).memory;

function edited(statement) {
  const path = storeOf(original.bytes);
  withDatabase(path, (database) => database.exec(statement));
  return path;
}

/** An export never has a wrong or forgotten text, and never leaves a record out in silence. Returns how many it left. */
async function expectHonestExport(memory) {
  const { records, code } = await exportAll(memory);
  const known = new Map(original.records.map(({ id, text }) => [id, text]));
  expect(records.filter(({ id, text }) => known.get(id) !== text)).toEqual([]);
  expect(new Set(records.map(({ id }) => id)).size).toBe(records.length);
  if (records.length < known.size) expect(code).toBe("export_incomplete");
  return known.size - records.length;
}

/** One bit among the rows of a page, which fill it from the offset that its header gives. */
function flipped({ pageno }, ...labels) {
  const bytes = Buffer.from(original.bytes);
  const page = bytes.subarray((pageno - 1) * PAGE, pageno * PAGE);
  const rowsStart = page.readUInt16BE(5);
  page[rowsStart + pick(PAGE - rowsStart, "byte", ...labels)] ^= 1 << pick(8, "bit", ...labels);
  return bytes;
}

test(
  "a flipped bit in any table or index is named or harmless, is mended or left alone, and spares the other records",
  async () => {
    const names = new Set(original.leaves.map(({ name }) => name).filter((name) => name !== "sqlite_schema"));
    const tables = ["head", "entries", "slots", "buckets", "spare_buckets", "bodies", "segments", "journal"];
    expect([...names]).toEqual(expect.arrayContaining(tables));
    const tally = { harmless: 0, mended: 0, beyondRepair: 0, mostLost: 0 };
    for (const name of names) {
      const leaves = original.leaves.filter((leaf) => leaf.name === name);
      for (let trial = 0; trial < scaled(2, 40); trial++) {
        const leaf = leaves[pick(leaves.length, name, trial)];
        try {
          const memory = await open(storeOf(flipped(leaf, name, trial)));
          const { ok } = await memory.verify();
          const lost = await expectHonestExport(memory);
          // A wrong row number can hide the other rows of its page, and no more.
          expect(lost).toBeLessThanOrEqual(leaf.ncell);
          const refusal = await memory.repair().then(
            () => undefined,
            (error) => error,
          );
          if (refusal) expect(refusal).toMatchObject({ code: "beyond_repair" });
          else expect(await exportAll(memory)).toEqual({ records: original.records });
          expect((await memory.verify()).ok).toBe(!refusal);
          await memory.remember("Afterwards").catch((error) => {
            expect(refusal).toBeDefined();
            expect(error).toBeInstanceOf(MemsealError);
          });
          await memory.close();
          tally[ok ? "harmless" : refusal ? "beyondRepair" : "mended"]++;
          tally.mostLost = Math.max(tally.mostLost, lost);
        } catch (error) {
          expect.soft(`${name}, trial ${trial}: ${error.stack}`).toBe("");
        }
      }
    }
    console.info(tally);
    expect(Math.min(tally.mended, tally.beyondRepair)).toBeGreaterThan(0);
  },
  NO_HURRY,
);

test("a file cut short at any page gives a clear error, takes no write, and exports what is left", async () => {
  const pages = original.bytes.length / PAGE;
  let mostSaved = 0;
  for (let kept = pages - 1; kept > 0; kept -= scaled(4, 1)) {
    const bytes = original.bytes.subarray(0, kept * PAGE - pick(2, "cut", kept) * 1000);
    const path = storeOf(bytes);
    const memory = await open(path).catch((error) => expect(error.code).toBe("store_damaged") && undefined);
    if (!memory) continue;
    expect((await memory.verify()).ok).toBe(false);
    await expect(memory.remember("More")).rejects.toMatchObject({ code: "store_damaged" });
    await expect(memory.repair()).rejects.toMatchObject({ code: "beyond_repair" });
    const saved = original.records.length - (await expectHonestExport(memory));
    mostSaved = Math.max(mostSaved, saved);
    await memory.close();
    expect(readFileSync(path).equals(bytes)).toBe(true);
  }
  expect(mostSaved).toBeGreaterThan(original.records.length * 0.8);
});

const LAST = "(SELECT max(seq) FROM entries)";
test.each([
  ["head_damaged", "UPDATE head SET store = 'x' || substr(store, 2)"],
  ["head_damaged", "UPDATE head SET master_key_id = 'x' || substr(master_key_id, 2)"],
  ["catalog_changed", "UPDATE segments SET data = randomblob(length(data)) WHERE kind = 'catalog'"],
  ["catalog_changed", "DELETE FROM segments WHERE kind = 'catalog'"],
  ["catalog_changed", "UPDATE head SET seal = randomblob(length(seal))"],
  ["key_tree_damaged", "DELETE FROM buckets"],
  ["key_tree_damaged", "UPDATE spare_buckets SET wrapped = randomblob(length(wrapped))"],
  ["tree_changed", "DELETE FROM subtrees"],
  ["index_damaged", "UPDATE segments SET data = randomblob(length(data)) WHERE kind = 'terms'"],
])("repair mends %s after %s, and leaves the log as it was signed", async (code, statement) => {
  const path = edited(statement);
  const memory = await open(path);
  expect(await expectHonestExport(memory)).toBe(0);
  expect((await memory.repair()).mended.map((problem) => problem.code)).toContain(code);
  await memory.close();

  const again = await open(path);
  expect(await exportAll(again)).toEqual({ records: original.records });
  expect(await again.checkpoint()).toBe(await (await open(storeOf(original.bytes))).checkpoint());
  expect(await again.recall(original.records[3].text)).toMatchObject([{ id: original.records[3].id }]);
  await again.remember("Afterwards");
  expect(await again.repair()).toEqual({ mended: [] });
});

test("a key or ciphertext that SQLite gives back as text or a number does not open", () => {
  for (const data of ["x".repeat(60), 7, null]) expect(decrypt(Buffer.alloc(32), data, "owner")).toBeUndefined();
});

test("a wrong day on the last entry does not pass into new ones", async () => {
  const memory = await open(
    edited(`UPDATE entries SET whole = json_set(json, '$.day', '2999-01-01') WHERE seq = ${LAST}`),
  );
  await expect(memory.remember("More")).rejects.toMatchObject({ code: "log_damaged" });
});

test("a record whose newest change is damaged is exported to its owner in part, and to no agent", async () => {
  const firstChange = "(SELECT min(seq) FROM entries WHERE json ->> 'type' = 'change')";
  const memory = await open(edited(`UPDATE bodies SET data = x'00' WHERE seq = ${firstChange}`));
  const [owners, agents] = [await exportAll(memory), await exportAll(memory.as({ agent: "helper" }))];
  expect([owners.code, agents.code]).toEqual(["export_incomplete", "export_incomplete"]);
  expect([owners.records.length, agents.records.length + 1]).toEqual([
    original.records.length,
    original.records.length,
  ]);
});

test("the commands pass over a damaged record and say so, and repair works once it is forgotten", async () => {
  const [{ id }] = original.records;
  const path = edited(
    `UPDATE bodies SET data = x'00' WHERE owner = '${id}'; DELETE FROM subtrees WHERE position = 0 AND level = 4`,
  );
  const run = (...args) => memseal([...args, "--db", path]);
  const exported = await run("export");
  expect([exported.status, exported.json().records.length]).toEqual([1, original.records.length - 1]);
  expect(exported.stderr).toMatch(/^memseal: .*Entries that do not open: 1\..*\n$/);
  expect(await run("list")).toMatchObject({ status: 1, stderr: expect.stringContaining("--skip-damaged") });
  expect((await run("list", "--skip-damaged")).stdout).toContain("Left out as damaged: 1.");

  const memory = await open(path);
  await expect(memory.repair()).rejects.toMatchObject({ code: "beyond_repair" });
  await memory.forget(id);
  expect(await run("repair")).toMatchObject({ status: 0, stdout: expect.stringContaining("tree_changed") });
  expect((await memory.verify()).problems).toEqual([]);
});
