import { execFileSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import Database from "better-sqlite3";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { combineShares } from "../../src/custody/combine.js";
import { recoverMemory } from "../../src/custody/recover.js";
import { openMemory } from "../../src/memory/open.js";
import { movePin } from "../../src/store/admit.js";
import { partsOf } from "../../src/store/parts.js";
import { launch, overStdio, startServer } from "../doors/support.js";
import { builtFile, memseal, runNode } from "../support/commands.js";
import { filesUnder, tempDir } from "../support/files.js";
import { tempMemory, testClock, withDatabase } from "../support/memory.js";
import { ALICE, BOB, edited, expectSound, household, recovered, refusal, sorted, texts } from "./support.js";

beforeEach(() => void vi.stubEnv("XDG_STATE_HOME", tempDir()));

const stateFiles = () => [...filesUnder(process.env.XDG_STATE_HOME).keys()];
/** The others note which store was last seen at each path. */
const pinFiles = () => stateFiles().filter((file) => basename(dirname(file)) !== "paths");
const pinIn = (file = pinFiles()[0]) => JSON.parse(readFileSync(file, "utf8"));
const codeOf = async (promise) => (await refusal(promise)).code;
const findingOf = async (memory) => (await memory.keys.doctor()).findings.find(({ check }) => check === "pin");

/** A copy of the store's folder, with the keyring of its time. */
async function copyOf({ memory, dir }) {
  await memory.close();
  const copy = join(tempDir(), "copy");
  cpSync(dir, copy, { recursive: true });
  return copy;
}

function putBack(copy, dir) {
  rmSync(dir, { recursive: true });
  cpSync(copy, dir, { recursive: true });
}

/** The way to put a database back under a process that has it open. */
async function restoreInto(path, copy) {
  const source = new Database(join(copy, "memory.db"));
  await source.backup(path);
  source.close();
}

const restoreKeyring = (path, copy) => cpSync(join(copy, "memory.db.key"), `${path}.key`);

/** An open store that has forgotten Alice, and a copy from before that. */
async function goneOn(options = {}) {
  const home = await household(options);
  const older = await copyOf(home);
  const opened = await tempMemory({ ...options, path: home.path });
  await opened.memory.forgetSubject("alice");
  return { ...home, ...opened, older };
}

async function rolledBack(options = {}) {
  const home = await goneOn(options);
  const newer = await copyOf(home);
  putBack(home.older, home.dir);
  return { ...home, ...(await tempMemory({ ...options, path: home.path })), newer };
}

async function expectRefused({ memory, alice, away }, code = "rolled_back", codeOfRekey = code) {
  const calls = [
    () => memory.recall("quince"),
    () => memory.get(alice[0]),
    () => memory.list(),
    () => memory.stats(),
    () => memory.checkpoint(),
    () => memory.as({ agent: "helper" }).recall("quince"),
    () => memory.remember("Written on the older copy"),
    () => memory.forgetSubject("bob", { dryRun: true }),
    () => memory.forget(alice[0]),
    () => memory.repair(),
    () => memory.keys.backup(join(away, "refused"), { keysTo: join(away, "refused.keys") }),
    () => memory.l3.anchor({ to: tempDir() }),
  ];
  for (const call of calls) expect(await codeOf(call()), String(call)).toBe(code);
  expect(await codeOf(memory.keys.rekey("another passphrase"))).toBe(codeOfRekey);
}

describe("an older copy", () => {
  test("that is put back while the store is closed refuses reads and writes, until the newer one is back", async () => {
    const home = await rolledBack();
    const pin = pinIn();
    await expectRefused(home);
    expect(pinIn()).toEqual(pin);
    await home.memory.close();
    putBack(home.newer, home.dir);
    await expectSound((await tempMemory({ path: home.path })).memory, BOB);
  });

  test("that is put back under an open process is refused by it", async () => {
    const home = await goneOn();
    await restoreInto(home.path, home.older);
    await expectRefused(home, "keyring_stale");
    restoreKeyring(home.path, home.older);
    await expectRefused(home);
  });

  test("is refused by a process that still has it open, when a file put in its place goes on", async () => {
    const home = await household();
    const copy = await copyOf(home);
    const { memory } = await tempMemory({ path: home.path });
    expect(await memory.recall("quince")).toHaveLength(1);
    renameSync(home.dir, join(tempDir(), "away"));
    renameSync(copy, home.dir);
    await (await tempMemory({ path: home.path })).memory.forgetSubject("alice");
    const keyring = readFileSync(`${home.path}.key`);
    // A rotation reads the keyring first, and that has moved on with the erasure.
    await expectRefused({ ...home, memory }, "rolled_back", "keyring_stale");
    expect([await codeOf(memory.recall("quince")), readFileSync(`${home.path}.key`)]).toEqual(["rolled_back", keyring]);
  });

  test.each([0, 1, 12])("that went another way for %i entries is refused", async (entries) => {
    const home = await household();
    const older = await copyOf(home);
    const { memory } = await tempMemory({ path: home.path });
    await memory.remember("One way");
    await memory.close();
    const other = await tempMemory({ path: join(older, "memory.db") });
    for (let count = 0; count < entries; count++) await other.memory.remember(`Another way ${count}`);
    await other.memory.close();
    putBack(older, home.dir);
    expect(await codeOf((await tempMemory({ path: home.path })).memory.recall("way"))).toBe("rolled_back");
  });

  test("is refused although damage may be passed over", async () => {
    const { memory } = await rolledBack({ onDamage() {} });
    expect(await codeOf(memory.recall("quince"))).toBe("rolled_back");
  });

  test("is told what would be lost and the one cure, also with the keyring of its time", async () => {
    const home = await goneOn({ passphrase: "first", clock: testClock() });
    await home.memory.keys.rekey("second");
    const { entries } = await home.memory.verify();
    await home.memory.close();
    putBack(home.older, home.dir);
    const { memory } = await tempMemory({ path: home.path, passphrase: "first" });
    const { message } = await refusal(memory.recall("quince"));
    expect(message).toContain(`${home.path} is an older copy`);
    expect(message).toContain("it has 7 entries and 0 tombstones");
    expect(message).toContain(`seen it with ${entries} entries and 3 tombstones, the last entry of 2026-01-01`);
    expect(message).toContain("would be lost, and what was erased would come back");
    expect(message.match(/`.*`/)[0]).toBe(`\`memseal pin accept --db ${home.path}\``);
    await memory.pin.accept();
    await expectSound(memory, ALICE, BOB);
  });

  test("can still be verified, diagnosed and exported, and each says what it is", async () => {
    const notices = [];
    const { memory, path } = await rolledBack({ onNotice: (message) => notices.push(message) });
    expect((await memory.verify()).problems.map(({ code }) => code)).toEqual(["rollback"]);
    expect(await findingOf(memory)).toMatchObject({ level: "warning", message: expect.stringContaining(path) });
    const exported = [];
    for await (const { text } of memory.imports.records()) exported.push(text);
    expect(exported.sort()).toEqual(sorted(ALICE, BOB));
    expect(notices).toEqual([expect.stringContaining("is an older copy")]);
    expect(await codeOf(memory.recall("quince"))).toBe("rolled_back");
  });

  test("gives way to panic, which accepts nothing", async () => {
    const { memory } = await rolledBack();
    expect(await memory.keys.panic("forget everything")).toMatchObject({ records: 4, purged: true });
    expect(await codeOf(memory.list())).toBe("rolled_back");
    await memory.pin.accept();
    await expectSound(memory);
  });

  test("is refused by the command, the HTTP API and MCP, and the command that they name ends that", async () => {
    const { path } = await rolledBack();
    const run = (...args) => memseal([...args, "--db", path]);
    const refused = await run("recall", "quince");
    expect(refused).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("memseal pin accept") });
    expect(await run("verify")).toMatchObject({ status: 1, stdout: expect.stringContaining("rollback") });
    expect((await run("doctor")).stdout).toContain("memseal pin accept");
    expect(await run("export")).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(ALICE[0]),
      stderr: expect.stringContaining("memseal pin accept"),
    });
    expect((await run("recall", "quince", "--no-pin")).stdout).toContain(ALICE[0]);

    const [owner, agent] = await Promise.all(
      ["owner", "agent"].map((role) => startServer(["api", "--db", path, "--role", role])),
    );
    async function recallFrom({ url, token }) {
      const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
      const response = await fetch(`${url}/v1/recall`, { method: "POST", headers, body: '{"query":"quince"}' });
      return `${response.status} ${await response.text()}`;
    }
    const mcp = await overStdio(["--db", path]);
    const recallOverMcp = async () => JSON.stringify(await mcp.call("memory_search", { query: "quince" }));
    expect(await recallFrom(owner)).toMatch(/^409 .*rolled_back.*memseal pin accept/);
    expect(await recallFrom(agent)).toMatch(/^409 .*rolled_back/);
    expect(await recallFrom(agent)).not.toContain(path);
    expect(await recallOverMcp()).toContain("memseal pin accept");

    expect(await run("pin", "accept")).toMatchObject({ status: 0, stdout: expect.stringContaining("its 7 entries") });
    for (const reply of [await recallFrom(owner), await recallFrom(agent), await recallOverMcp()]) {
      expect(reply).toContain(ALICE[0]);
    }
  });
});

test.each([
  ["cut to nothing", (path) => writeFileSync(path, "")],
  [
    "cleared and given another id",
    (path) =>
      withDatabase(path, (database) =>
        database.exec("DELETE FROM entries; UPDATE head SET store = 'other', checkpoint = NULL, master_key_id = NULL"),
      ),
  ],
])("a database that was %s is not taken for a new store, until it is deleted", async (_, empty) => {
  const options = { path: join(tempDir(), "memory.db"), onNotice() {} };
  const first = await openMemory(options);
  await first.remember("Dora rows").finally(first.close);
  empty(options.path);
  expect(await codeOf(openMemory(options))).toBe("store_damaged");
  rmSync(options.path);
  const afresh = await openMemory(options);
  await expectSound(afresh).finally(afresh.close);
});

describe("accepting", () => {
  test("lets the store go on, also in a process that is open, and gives the newer copy up", async () => {
    const home = await rolledBack();
    const other = await tempMemory({ path: home.path });
    expect(await codeOf(other.memory.list())).toBe("rolled_back");
    expect(await home.memory.pin.accept()).toEqual({ entries: 7, wasBehind: true });
    for (const { memory } of [home, other]) await expectSound(memory, ALICE, BOB);
    expect(await home.memory.pin.accept()).toEqual({ entries: 7, wasBehind: false });
    await other.memory.remember("Life goes on");
    for (const { memory } of [home, other]) await memory.close();
    putBack(home.newer, home.dir);
    expect(await codeOf((await tempMemory({ path: home.path })).memory.list())).toBe("rolled_back");
  });

  test("leaves a process that had seen the newer state with nothing of it", async () => {
    const { memory, path, older } = await goneOn();
    await memory.remember("Dora rows");
    expect(await memory.recall("rows")).toHaveLength(1);
    await restoreInto(path, older);
    restoreKeyring(path, older);
    await (await tempMemory({ path })).memory.pin.accept();
    expect([await memory.recall("rows"), await memory.recall("quince")]).toMatchObject([[], [{ text: ALICE[0] }]]);
    await memory.remember("Life goes on");
    await expectSound(memory, ALICE, BOB, ["Life goes on"]);
  });

  test("is for the owner of the whole store alone", async () => {
    const { memory } = await rolledBack();
    for (const caller of [{ agent: "helper" }, { scope: "team" }]) {
      expect(await codeOf(memory.as(caller).pin.accept())).toMatch(/owner_only|scope_forbidden/);
    }
    expect(await codeOf(memory.list())).toBe("rolled_back");
  });
});

describe("the pin", () => {
  test("follows each commit, is private, and holds no word of a record", async () => {
    const { memory, bob } = await household();
    for (const write of [
      () => memory.remember("Dora rows"),
      () => memory.forget(bob[0]),
      () => memory.keys.rekey("x"),
    ]) {
      await write();
      const pinned = pinIn().checkpoint;
      expect(pinned).toBe(await memory.checkpoint());
    }
    expect(stateFiles().map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
    for (const file of stateFiles()) expect(readFileSync(file, "utf8")).not.toMatch(/alice|Dora|oboe/);
    expect(await findingOf(memory)).toMatchObject({ level: "ok" });
  });

  test("that lags passes a store whose pinned entry has since been erased, and catches up", async () => {
    const { memory, path, bob } = await household();
    const lagging = readFileSync(pinFiles()[0]);
    await memory.forget(bob);
    await memory.close();
    writeFileSync(pinFiles()[0], lagging);
    const again = await tempMemory({ path });
    await expectSound(again.memory, ALICE);
    expect(pinIn().checkpoint).toBe(await again.memory.checkpoint());
  });

  test("never moves to what was not committed", async () => {
    const { memory, context } = await household();
    const pin = pinIn();
    await memory.forgetSubject("alice", { dryRun: true });
    const failing = context.store.write((store) => {
      store.appendEvent("backup");
      throw new Error("given up");
    });
    await expect(failing).rejects.toThrow("given up");
    expect(pinIn()).toEqual(pin);
    await expectSound(memory, ALICE, BOB);
    expect(pinIn()).toEqual(pin);
  });

  test("is not moved back by a process that comes to it late", async () => {
    const { context, path } = await household();
    await (await tempMemory({ path })).memory.remember("A later commit");
    const pin = pinIn();
    movePin(partsOf(context.store));
    expect(pinIn()).toEqual(pin);
  });

  test("that moves past a reader's snapshot is no rollback", async () => {
    const { memory, context, path } = await household();
    const { pin } = partsOf(context.store);
    const reload = pin.reload.bind(pin);
    const write = [builtFile("memseal.js"), "remember", "Dora rows", "--db", path];
    vi.spyOn(pin, "reload").mockImplementationOnce(() => execFileSync(process.execPath, write) && reload());
    expect(await texts(memory)).toEqual(sorted(ALICE, BOB, "Dora rows"));
  });

  test("shows busy processes no false rollback", { tags: ["slow"] }, async () => {
    const { memory, path } = await household();
    const program = `const { openMemory } = await import(${JSON.stringify(pathToFileURL(builtFile("index.js")))});
      const memory = await openMemory({ path: process.argv[1] });
      for (let round = 0; round < 80; round++) {
        await memory.remember("Round " + round + " of " + process.pid);
        for (let reads = 0; reads < 10; reads++) await memory.checkpoint();
      }
      await memory.close();`;
    const runs = await Promise.all([1, 2, 3].map(() => runNode(["--input-type=module", "-e", program, path])));
    expect(runs).toMatchObject(runs.map(() => ({ status: 0, stderr: "" })));
    expect([(await memory.stats()).records, await memory.checkpoint()]).toEqual([244, pinIn().checkpoint]);
  });

  test.each([
    ["empty", () => ""],
    ["zeros", (text) => "\0".repeat(text.length)],
    ["cut short", (text) => text.slice(0, 100)],
    ["halves of two", (text) => text.replace(/"size":\d+/, '"size":5')],
  ])("that is torn (%s) counts as none, and is written again", async (_, tear) => {
    for (const pin of [join(tempDir(), "pin"), undefined]) {
      const { memory, path } = await household({ pin });
      await memory.close();
      const file = pin ?? pinFiles()[0];
      const whole = readFileSync(file, "utf8");
      writeFileSync(file, tear(whole));
      await expectSound((await tempMemory({ path, pin })).memory, ALICE, BOB);
      expect(readFileSync(file, "utf8")).toBe(whole);
    }
  });

  test("with no place that can be written leaves the store working, and doctor says so", async () => {
    const blocked = join(tempDir(), "a file");
    writeFileSync(blocked, "");
    vi.stubEnv("XDG_STATE_HOME", blocked);
    for (const pin of [undefined, join(blocked, "pin")]) {
      const { memory } = await household({ pin });
      await expectSound(memory, ALICE, BOB);
      expect(await findingOf(memory)).toMatchObject({
        level: "warning",
        message: expect.stringMatching(/cannot be written/),
      });
      expect((await memory.keys.panic("forget everything", { wipeLocal: true })).wiped).not.toEqual([]);
    }
  });

  test("can be left out, and then nothing is kept or noticed", async () => {
    const { memory } = await rolledBack({ pin: false });
    await expectSound(memory, ALICE, BOB);
    expect(await findingOf(memory)).toMatchObject({ level: "note" });
    expect(readdirSync(process.env.XDG_STATE_HOME)).toEqual([]);
  });

  test("is not needed to refuse an older head that is put back over a longer log", async () => {
    const { memory, path } = await household({ pin: false });
    const head = withDatabase(path, (database) => database.prepare("SELECT checkpoint, seal FROM head").get());
    await memory.remember("Dora rows");
    withDatabase(path, (database) =>
      database.prepare("UPDATE head SET checkpoint = :checkpoint, seal = :seal").run(head),
    );
    expect(await codeOf(memory.recall("rows"))).toBe("log_damaged");
  });

  test("can be a named file, and is then nowhere else", async () => {
    const pin = join(tempDir(), "new folder", "pin");
    const { memory, path } = await rolledBack({ pin });
    expect(await refusal(memory.list())).toMatchObject({
      code: "rolled_back",
      message: expect.stringContaining(`memseal pin accept --db ${path} --pin '${pin}'`),
    });
    expect(stateFiles()).toEqual([]);
  });

  test("is never a named file that is something else, which is left as it is", async () => {
    const [notes, others] = [join(tempDir(), "notes.txt"), join(tempDir(), "pin")];
    writeFileSync(notes, "My notes");
    await household({ pin: others });
    const { memory, path, backup } = await household();
    const parts = await backup();
    await memory.close();
    const files = [notes, others, path, `${path}.key`, parts.keys];
    const before = files.map((file) => readFileSync(file));
    for (const pin of [...files, tempDir()]) {
      expect(await codeOf(openMemory({ path, pin })), pin).toBe("bad_path");
      expect(await codeOf(recovered({ ...parts, pin })), pin).toBe("bad_path");
    }
    for (const pin of ["", " ", true, null]) expect(await codeOf(openMemory({ path, pin }))).toBe("invalid_input");
    expect(files.map((file) => readFileSync(file))).toEqual(before);
  });

  test("does not write over a named file that has since become something else", async () => {
    const pin = join(tempDir(), "pin");
    const { memory } = await household({ pin });
    writeFileSync(pin, "My notes");
    await memory.remember("Dora rows");
    expect([readFileSync(pin, "utf8"), (await findingOf(memory)).level]).toEqual(["My notes", "warning"]);
  });

  test("is the shell's for a server that is started with the printed settings", async () => {
    const named = join(tempDir(), "pin");
    for (const flags of [[], ["--pin", named], ["--no-pin"]]) {
      const { path } = await rolledBack({ pin: flags[1] });
      const printed = await memseal(["mcp", "--db", path, "--keyring", `${path}.key`, ...flags, "--print-config"]);
      const settings = printed.json().mcpServers.memseal;
      const server = await launch({ ...settings, env: { XDG_STATE_HOME: tempDir(), ...settings.env } });
      const reply = JSON.stringify(await server.call("memory_search", { query: "quince" }));
      expect(reply, flags[0]).toContain(flags[0] === "--no-pin" ? ALICE[0] : "memseal pin accept");
    }
  });

  test("goes with the store at panic --wipe-local", async () => {
    const { memory, dir } = await rolledBack();
    const [pin] = pinFiles();
    expect((await memory.keys.panic("forget everything", { wipeLocal: true })).wiped).toContain(pin);
    expect([existsSync(dirname(pin)), readdirSync(dir)]).toEqual([false, []]);
  });
});

describe("at another path", () => {
  test("a link that is bent to an older copy is refused", async () => {
    const home = await household();
    const older = await copyOf(home);
    const link = join(tempDir(), "link");
    symlinkSync(home.dir, link);
    const path = join(link, "memory.db");
    const { memory } = await tempMemory({ path });
    await memory.forgetSubject("alice");
    await memory.close();
    rmSync(link);
    symlinkSync(older, link);
    expect(await codeOf((await tempMemory({ path })).memory.list())).toBe("rolled_back");
  });

  test("a new link to an older copy, or a link in the store's place, is refused", async () => {
    const { memory, dir, path, older } = await rolledBack();
    await memory.close();
    const link = join(tempDir(), "link");
    symlinkSync(dir, link);
    const through = await tempMemory({ path: join(link, "memory.db") });
    expect(await codeOf(through.memory.list())).toBe("rolled_back");
    await through.memory.close();
    rmSync(dir, { recursive: true });
    symlinkSync(older, dir);
    expect(await codeOf((await tempMemory({ path })).memory.list())).toBe("rolled_back");
  });

  test("an older copy can be read, and disturbs nothing", async () => {
    const { memory, older } = await goneOn();
    await expectSound((await tempMemory({ path: join(older, "memory.db") })).memory, ALICE, BOB);
    await expectSound(memory, BOB);
  });

  test("a folder that was moved works, is pinned there, and can be moved back", async () => {
    const { memory, dir, path } = await goneOn();
    await memory.close();
    const there = join(tempDir(), "moved");
    renameSync(dir, there);
    const moved = await tempMemory({ path: join(there, "memory.db") });
    await moved.memory.remember("Dora rows");
    await moved.memory.close();
    expect(pinFiles()).toHaveLength(2);
    renameSync(there, dir);
    await expectSound((await tempMemory({ path })).memory, BOB, ["Dora rows"]);
  });

  test("a store that is said to have moved takes its pin along", async () => {
    const keyring = join(tempDir(), "keyring");
    const home = await household({ keyring });
    const [older, { dir, path }] = [await copyOf(home), home];
    const { memory } = await tempMemory({ path, keyring });
    await memory.remember("Dora rows");
    await memory.close();
    rmSync(dir, { recursive: true });
    const moved = await tempMemory({ path: join(older, "memory.db"), keyring, adopt: "moved" });
    expect(await codeOf(moved.memory.list())).toBe("rolled_back");
  });

  test("a copy that is adopted, or opened with shares, keeps its pin where it is told to", async () => {
    const keyring = join(tempDir(), "keyring");
    const home = await household({ keyring, passphrase: "first", pin: false });
    const { shares } = await home.memory.keys.split({ shares: 2, threshold: 2 });
    const path = join(await copyOf(home), "memory.db");
    const [copys, heirs] = [join(tempDir(), "pin"), join(tempDir(), "pin")];
    const { memory } = await tempMemory({ path, keyring, passphrase: "first", adopt: "copy", pin: copys });
    expect(await memory.checkpoint()).toBe(pinIn(copys).checkpoint);
    await combineShares({ path: home.path, keyring, shares, newPassphrase: "the heir's", pin: heirs });
    expect([pinIn(heirs).path, pinFiles()]).toEqual([home.path, []]);
  });
});

describe("recover", () => {
  async function backedUpEarly(options = {}) {
    const home = await household(options);
    const parts = await home.backup();
    await home.memory.forgetSubject("alice");
    return { ...home, parts };
  }

  test("asks nothing if the backup holds all that was seen", async () => {
    await expectSound((await recovered(await (await household()).backup())).memory, ALICE, BOB);
  });

  test("refuses a backup that a pin at any path has seen past, says how far, and leaves nothing", async () => {
    const { parts, path: original } = await backedUpEarly();
    const path = join(tempDir(), "memory.db");
    for (const asNew of [false, true]) {
      const { code, message } = await refusal(recoverMemory({ ...parts, path, asNew }));
      expect([code, readdirSync(dirname(path))]).toEqual(["needs_accept_older", []]);
      expect(message).toContain(
        `further than the 8 entries that these sources show: this machine has seen ${original}`,
      );
      expect(message).toMatch(/3 tombstones.*may come back.*acceptOlder/);
    }
    const { memory, result } = await recovered({ ...parts, acceptOlder: true });
    expect(result.warnings).toContainEqual(expect.stringContaining("The log went further"));
    await expectSound(memory, ALICE, BOB);
  });

  test("reads a named pin, and none if told so", async () => {
    const pin = join(tempDir(), "pin");
    expect(await codeOf(recovered({ ...(await backedUpEarly({ pin })).parts, pin }))).toBe("needs_accept_older");
    await recovered({ ...(await backedUpEarly()).parts, pin: false });
  });

  test("refuses the longer backup of a way that was given up", async () => {
    const clock = testClock();
    const { memory, path, dir, older, away } = await goneOn({ clock });
    const parts = await memory.keys.backup(join(away, "data"), { keysTo: join(away, "keys") });
    await memory.close();
    putBack(older, dir);
    clock.advanceDays(1);
    const again = await tempMemory({ path, clock });
    await again.memory.pin.accept();
    await again.memory.remember("Dora rows");
    expect(await refusal(recovered(parts))).toMatchObject({
      code: "needs_accept_older",
      message: expect.stringMatching(/another way/),
    });
  });

  test("is not held up by an earlier trial, once the store has been backed up past it", async () => {
    const { memory, backup } = await household();
    await (await recovered(await backup())).memory.remember("Only in the trial");
    await memory.rememberMany([{ text: "Dora rows" }, { text: "Emil sails" }]);
    expect((await recovered(await backup())).result.records).toBe(6);
  });

  test("names a damaged or foreign part first", async () => {
    const { parts } = await backedUpEarly();
    const data = edited(parts.data, (lines) => lines.toSpliced(3, 1));
    expect(await codeOf(recovered({ ...parts, data }))).toBe("backup_damaged");
    const foreign = await (await household()).backup();
    expect(await codeOf(recovered({ ...parts, data: foreign.data }))).toBe("parts_mismatch");
  });

  test.each([
    ["the same log", false, false],
    ["the same log, with a named pin", false, true],
    ["a new log, with a named pin", true, true],
  ])("to the store's own path gives %s that opens, and is pinned from then on", async (_, asNew, isNamed) => {
    const pin = isNamed ? join(tempDir(), "pin") : undefined;
    const { memory, parts, path, dir } = await backedUpEarly({ pin });
    await memory.close();
    rmSync(dir, { recursive: true });
    await recoverMemory({ ...parts, path, pin, asNew, acceptOlder: true });
    const again = await tempMemory({ path, pin });
    await expectSound(again.memory, ALICE, BOB);
    expect(pinIn(pin).checkpoint).toBe(await again.memory.checkpoint());
  });
});
