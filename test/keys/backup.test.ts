import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { recoverMemory } from "../../src/custody/recover.js";
import { partsOf } from "../../src/store/parts.js";
import { builtFile, runNode } from "../support/commands.js";
import { filesUnder, tempDir } from "../support/files.js";
import { everythingReadable, withDatabase } from "../support/memory.js";
import {
  ALICE,
  BOB,
  edited,
  expectSound,
  holdingsOfPart,
  holdingsOfStore,
  household,
  linesOf,
  mastersIn,
  ON_ANOTHER_MACHINE,
  recovered,
  refusal,
  texts,
  tryEveryKey,
} from "./support.js";

const masterOfPart = (keys) => mastersIn(JSON.stringify(linesOf(keys)[0].keyring));

describe("matching parts", () => {
  test("give the same log back, under the key part's passphrase, and it goes on", async () => {
    const { memory, backup, bob } = await household({ passphrase: "first" });
    await memory.correct(bob[0], "Bob plays the tuba");
    const parts = await backup();
    const [checkpoint, before] = [await memory.checkpoint(), await memory.list()];
    await memory.keys.rekey("second");

    expect((await refusal(recovered({ ...parts, passphrase: "second" }))).code).toBe("wrong_passphrase");
    const again = await recovered({ ...parts, passphrase: "first", pin: false });
    expect(again.result).toMatchObject({ verifierKey: memory.verifierKey, records: 5, lost: [], forgotten: [] });
    expect(again.result.warnings[0]).toMatch(/erasure made after this backup is undone/);
    expect(await again.memory.checkpoint()).toBe(checkpoint);
    expect(await again.memory.list()).toEqual(before);
    expect((await again.memory.recall("quince"))[0].text).toBe(ALICE[0]);
    await again.memory.remember("Life goes on");
    expect((await again.memory.verify({ since: checkpoint })).problems).toEqual([]);
    expect(readdirSync(again.dir).filter((name) => !/-(wal|shm)$/.test(name))).toEqual(["memory.db", "memory.db.key"]);
  });

  test("survive a transfer that adds a byte-order mark and CRLF", async () => {
    const parts = await (await household()).backup();
    for (const file of Object.values(parts))
      writeFileSync(file, `\ufeff${readFileSync(file, "utf8").replaceAll("\n", "\r\n")}`);
    await expectSound((await recovered(parts)).memory, ALICE, BOB);
  });

  test("match even while another process writes and forgets", async () => {
    const { memory, path, backup, away } = await household();
    const stop = join(away, "stop");
    const script = `
      import { existsSync } from "node:fs";
      const memory = await (await import(process.argv[1])).openMemory({ path: process.argv[2] });
      for (let n = 0; !existsSync(process.argv[3]); n++) {
        const { id } = await memory.remember("Note " + n);
        if (n % 3 === 0) await memory.forget(id);
        await new Promise((resolve) => setTimeout(resolve, 2));
      }`;
    const writer = runNode(["--input-type=module", "-e", script, builtFile("index.js"), path, stop]);
    const sizes = new Set();
    try {
      await vi.waitUntil(async () => (await texts(memory)).length > 5, { timeout: 120_000 });
      for (let round = 0; round < 4; round++) {
        const { result } = await recovered({ ...(await backup()), ...ON_ANOTHER_MACHINE });
        expect(result).toMatchObject({ lost: [], forgotten: [] });
        sizes.add(result.entries);
      }
    } finally {
      writeFileSync(stop, "");
    }
    expect(await writer).toMatchObject({ status: 0, stderr: "" });
    expect(sizes.size).toBe(4);
  });
});

describe("older data, newer keys", () => {
  test("need a new log, which has all else of that time and nothing of the forgotten subject", async () => {
    const { memory, backup, alice, bob, away } = await household({ segmentSizes: { tail: 2 } });
    const earlier = await memory.remember("Carol was here", { subject: "carol" });
    await memory.forget(earlier.id);
    const first = await backup();
    const cited = (await memory.checkpoint()).split("\n");
    copyFileSync(first.keys, join(away, "old.keys"));
    expect((await memory.forgetSubject("alice")).keyPartStale).toBe(true);
    await memory.remember("Written after the first backup");
    const second = await backup();

    const parts = { data: first.data, keys: second.keys };
    expect((await refusal(recovered(parts))).code).toBe("needs_as_new");
    const again = await recovered({ ...parts, asNew: true });
    await expectSound(again.memory, BOB);
    expect(again.result).toMatchObject({ forgotten: alice, lost: [], records: 2 });
    expect(again.memory.verifierKey).not.toBe(memory.verifierKey);
    expect((await again.memory.get(bob[0])).text).toBe(BOB[0]);
    const { store } = again.context;
    expect(partsOf(store).log.entry(0).continues).toEqual({
      origin: cited[0],
      size: Number(cited[1]),
      root: Buffer.from(cited[2], "base64").toString("hex"),
    });
    for (const id of [...alice, earlier.id])
      expect(partsOf(store).catalog.tombstoneOf(partsOf(store).catalog.seqOf(id))).toBeDefined();
    expect(partsOf(store).catalog.erased).toBe(5);

    const masters = [...masterOfPart(second.keys), ...mastersIn(readFileSync(again.result.keyring, "utf8"))];
    const found = [first.data, second.data, second.keys].map(holdingsOfPart);
    const opened = tryEveryKey(masters, ...found, holdingsOfStore(again.path)) + everythingReadable(again.context);
    expect(opened).toContain("oboe");
    expect(opened).not.toMatch(/alice|quince|zanzibar/i);
    // Only the replaced key part's own keyring opens it.
    const old = join(away, "old.keys");
    expect(tryEveryKey(masters, ...found, holdingsOfPart(old))).not.toContain("quince");
    expect(tryEveryKey(masterOfPart(old), ...found, holdingsOfPart(old))).toContain("quince");

    const anchors = tempDir();
    await again.memory.l3.anchor({ to: anchors });
    const verdict = await runNode([builtFile("l3-verify.js"), again.memory.verifierKey, "--from", anchors]);
    expect(verdict.status).toBe(0);
  });
});

describe("newer data, older keys", () => {
  async function behind() {
    const home = await household();
    const { memory, backup, away } = home;
    const old = await memory.remember("The door code is 1", { key: "door", object: "1" });
    const { keys } = await backup(join(away, "old.keys"));
    await memory.forgetSubject("alice");
    const dora = await memory.remember("Dora rows", { subject: "dora" });
    const code = await memory.remember("The door code is 2", { key: "door", object: "2" });
    const again = await recovered({ data: (await backup()).data, keys });
    return { ...again, home, old: old.id, lost: [dora.id, code.id] };
  }

  test("keep the tombstones, and report records with no key as lost, never forgotten", async () => {
    const { memory, context, result, lost, home, old } = await behind();
    expect(result).toMatchObject({ lost, forgotten: [], verifierKey: home.memory.verifierKey });
    expect((await memory.verify({ since: await home.memory.checkpoint() })).problems).toEqual([]);
    expect(partsOf(context.store).catalog.erased).toBe(partsOf(home.context.store).catalog.erased);
    expect(everythingReadable(context)).not.toMatch(/alice|quince|dora/i);
    expect((await memory.keys.status()).lost).toEqual(lost);
    expect((await refusal(memory.correct(lost[0], "Dora sails"))).code).toBe("record_lost");
    expect(await memory.get(old)).toMatchObject({ text: "The door code is 1", status: "superseded" });
    expect(await memory.recall("door code")).toEqual([]);
    expect(await memory.governanceReport()).toBeDefined();
  });

  test("a lost record can be forgotten, and stays lost through the next backup until it is", async () => {
    const { memory, lost } = await behind();
    expect((await memory.forget(lost[0])).erased).toEqual([lost[0]]);
    expect((await memory.verify()).problems).toEqual([]);
    const away = tempDir();
    const twice = await recovered(await memory.keys.backup(join(away, "data"), { keysTo: join(away, "keys") }));
    expect(twice.result.lost).toEqual([lost[1]]);
    expect(await twice.memory.checkpoint()).toBe(await memory.checkpoint());
    await twice.memory.keys.panic("forget everything");
    expect((await twice.memory.keys.status()).lost).toEqual([]);
    await expectSound(twice.memory);
  });

  test("verify still catches a key deleted with no tombstone, even if it is listed as lost", async () => {
    const { memory, context, path, home } = await behind();
    const seq = context.store.read(({ catalog }) => catalog.seqOf(home.bob[0]));
    const codes = async () => (await memory.verify()).problems.map(({ code }) => code);
    const run = (sql) => withDatabase(path, (database) => database.exec(sql));
    run(`UPDATE slots SET wrapped = zeroblob(60) WHERE slot = (SELECT slot FROM bodies WHERE seq = ${seq})`);
    expect(await codes()).toContain("key_missing");
    run(`DELETE FROM bodies WHERE seq = ${seq}`);
    expect(await codes()).toContain("body_missing");
    run(`CREATE TABLE lost (seq INTEGER PRIMARY KEY); INSERT INTO lost VALUES (${seq})`);
    expect(await codes()).toEqual(expect.arrayContaining(["body_missing", "schema_changed"]));
  });
});

describe("backup", () => {
  test("adds a data part each time, which shows no text and no key, and replaces the key part", async () => {
    const { backup, folder, keysTo, memory } = await household();
    const first = await backup();
    const bytes = readFileSync(first.data);
    await memory.remember("One more");
    const second = await backup();
    expect([...filesUnder(folder).keys()].sort()).toEqual([first.data, second.data].sort());
    expect(readFileSync(first.data)).toEqual(bytes);
    expect(new Set(linesOf(second.data).slice(1).flatMap(Object.keys))).toEqual(new Set(["entry", "data"]));
    expect(readFileSync(second.data, "utf8") + readFileSync(keysTo, "utf8")).not.toMatch(/alice|quince/i);
    expect(statSync(keysTo).mode & 0o777).toBe(0o600);
    expect((await recovered({ data: folder, keys: keysTo })).result.data).toBe(second.data);
  });

  test("puts no key part in the data folder, nor over anything but this log's earlier one", async () => {
    const { backup, folder, path, away, memory } = await household();
    const older = await recovered(await backup());
    const { keys: newer } = await backup();
    const { keys: foreign } = await (await household()).backup();
    symlinkSync(folder, join(away, "link"));
    const checkpoint = await memory.checkpoint();
    for (const keys of [join(folder, "keys"), join(away, "link", "deeper", "keys"), folder]) {
      expect((await refusal(backup(keys))).code).toBe("keys_in_data_folder");
    }
    for (const keys of [path, `${path}.key`, foreign, tempDir()])
      expect((await refusal(backup(keys))).code).toBe("output_exists");
    expect((await refusal(older.memory.keys.backup(folder, { keysTo: newer }))).code).toBe("key_part_ahead");
    expect(await memory.checkpoint()).toBe(checkpoint);
  });

  test("of a damaged store is refused, and the key part that was there stays stale", async () => {
    const { backup, memory, path, keysTo, folder } = await household();
    await backup();
    await memory.forgetSubject("bob");
    const before = readFileSync(keysTo);
    withDatabase(path, (database) => database.exec("UPDATE slots SET wrapped = zeroblob(60) WHERE slot = 2"));
    expect((await refusal(backup())).code).toBe("store_damaged");
    expect(readFileSync(keysTo)).toEqual(before);
    expect(readdirSync(folder)).toHaveLength(1);
    expect((await memory.keys.status()).lastKeyPart.erasedSince).toBe(3);
  });

  test("is not mentioned by a forget when there has been none", async () => {
    expect(await (await household()).memory.forgetSubject("bob")).not.toHaveProperty("keyPartStale");
  });
});

describe("recover", () => {
  test("overwrites no store, keyring or WAL", async () => {
    const parts = await (await household()).backup();
    for (const ending of ["", ".key", "-wal"]) {
      const dir = tempDir();
      writeFileSync(join(dir, `memory.db${ending}`), "precious");
      expect((await refusal(recoverMemory({ ...parts, path: join(dir, "memory.db") }))).code).toBe("output_exists");
      expect([...filesUnder(dir).values()].map(String)).toEqual(["precious"]);
    }
  });

  test("refuses parts that are damaged, swapped or of another store, and leaves nothing behind", async () => {
    const { backup, memory, away } = await household();
    const { data, keys } = await backup(join(away, "first.keys"));
    const branch = await recovered({ data, keys });
    await branch.memory.remember("Only on the branch");
    const forked = await branch.memory.keys.backup(join(away, "forked"), { keysTo: join(away, "forked.keys") });
    await memory.rememberMany(["One", "Two", "Three"].map((text) => ({ text })));
    const later = await backup();
    const change = (at, patch) => (lines) => lines.with(at, { ...lines.at(at), ...patch(lines.at(at)) });
    const empty = join(away, "empty");
    mkdirSync(empty);
    const cases = [
      ["backup_damaged", { data: edited(data, (lines) => lines.slice(0, -1)) }],
      ["backup_damaged", { data: edited(data, (lines) => lines.toSpliced(3, 1)) }],
      [
        "backup_damaged",
        {
          data: edited(
            data,
            change(3, () => ({ data: undefined })),
          ),
        },
      ],
      [
        "backup_damaged",
        {
          data: edited(
            data,
            change(3, (line) => ({ data: `AAAA${line.data}` })),
          ),
        },
      ],
      [
        "backup_damaged",
        {
          data: edited(
            data,
            change(-1, ({ entry }) => ({ entry: entry.replace("backup", "import") })),
          ),
        },
      ],
      ["backup_damaged", { keys: edited(keys, (lines) => lines.slice(0, -1)) }],
      ["backup_damaged", { keys: edited(keys, (lines) => lines.toSpliced(2, 1)) }],
      [
        "backup_damaged",
        {
          keys: edited(
            keys,
            change(2, () => ({ fate: "erased" })),
          ),
        },
      ],
      [
        "format_too_new",
        {
          data: edited(
            data,
            change(0, () => ({ format: "memseal-data/2" })),
          ),
        },
      ],
      ["not_a_key_part", { data: keys, keys: data }],
      ["not_a_data_part", { data: keys }],
      ["not_a_data_part", { data: empty }],
      ["parts_mismatch", { keys: (await (await household()).backup()).keys }],
      ["parts_mismatch", { data: later.data, keys: forked.keys }],
      ["parts_mismatch", { data: forked.data, keys: later.keys }],
    ];
    for (const [code, parts] of cases) {
      const dir = tempDir();
      const error = await refusal(recoverMemory({ data, keys, asNew: true, ...parts, path: join(dir, "memory.db") }));
      expect([error.code, parts]).toEqual([code, parts]);
      expect(readdirSync(dir)).toEqual([]);
    }
  });
});
