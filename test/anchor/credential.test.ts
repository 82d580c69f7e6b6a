import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { readKeyring } from "../../keys/keyring-file.js";
import { openAnchoring, openMemory } from "../../src/index.js";
import { oldCopy } from "../formats/format-1.js";
import { household, recovered, refusal } from "../keys/support.js";
import { builtFile, memseal } from "../support/commands.js";
import { tempDir } from "../support/files.js";
import { localnet, writerArgs } from "../support/localnet.js";
import { tempMemory, withDatabase } from "../support/memory.js";
import { witnessWithState } from "./routine-support.js";
import { bodyIdsAt, bundlePaths, copyOf, fill, memosOn, newStore, on, sizeOf, verdictOn } from "./support.js";

async function opened(options) {
  const job = await openAnchoring(options);
  onTestFinished(() => job.close());
  return job;
}

async function withJob<Store extends { memory; path }>(store: Store) {
  const credential = join(tempDir(), "credential");
  await store.memory.l3.credential(credential);
  return { ...store, credential, job: await opened({ path: store.path, credential }) };
}

const newJob = async (options = {}) => withJob(await newStore(options));
const codeOf = async (promise) => (await refusal(promise)).code;

async function expectWhole(place, memory) {
  const verdict = await verdictOn(place, memory.verifierKey);
  expect(verdict).toMatchObject({ exit: 0, checked: { entries: await sizeOf(memory) } });
}

test("making one is logged and private, overwrites nothing, and says what a theft costs", async () => {
  const { memory } = await newStore();
  const finding = async () => (await memory.keys.doctor()).findings.find(({ check }) => check === "credential");
  expect((await finding()).level).toBe("ok");
  const file = join(tempDir(), "credential");
  expect((await memory.l3.credential(file)).warnings).toEqual([expect.stringContaining("succession")]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const size = await sizeOf(memory);
  expect(await codeOf(memory.l3.credential(file))).toBe("output_exists");
  expect(await codeOf(memory.l3.credential(join(file, "below")))).toBe("bad_path");
  await expect(memory.as({ agent: "helper" }).l3.credential(`${file}2`)).rejects.toThrow();
  expect([await sizeOf(memory), existsSync(`${file}2`)]).toEqual([size, false]);
  expect(await finding()).toMatchObject({ level: "note", message: expect.stringContaining("1 anchoring credential") });
  expect((await memory.verify()).problems).toEqual([]);
});

test.for([
  ["a passphrase", () => ({ passphrase: "open sesame" }), (memory) => memory.keys.rekey("open barley")],
  [
    "a key provider",
    () => ({ keyProvider: `file:${tempDir()}`, keyring: undefined }),
    (memory) => memory.keys.shred({ keepDays: 0 }),
  ],
] as const)("under %s it anchors beside an open store, after erasures and new keys", async ([, options, renew]) => {
  const { memory, job, alice } = await withJob(await household(options()));
  const to = tempDir();
  for (const step of [() => {}, () => memory.forget(alice[0]), () => renew(memory), () => fill(memory, 2)]) {
    await step();
    expect((await job.l3.anchor({ to })).anchors).toHaveLength(1);
    await expectWhole(to, memory);
  }
  expect((await memory.verify()).problems).toEqual([]);
});

test("the owner knows of the job's anchors, and each goes on from the other's", async () => {
  const { memory, job, backup, folder, keysTo } = await withJob(await household());
  const [to, tiles] = [tempDir(), tempDir()];
  await job.l3.anchor({ to });
  await job.l3.tiles(tiles);
  expect(await memory.l3.status()).toEqual(await job.l3.status());
  expect(await memory.l3.destinations()).toMatchObject([{ behind: 0 }, { behind: 0 }]);
  expect((await memory.keys.doctor()).findings).toContainEqual(
    expect.objectContaining({ check: "anchors", level: "ok" }),
  );
  expect(JSON.stringify(await memory.governanceReport())).toContain((await job.l3.status())[0].root);
  expect(await memory.l3.anchor({ to })).toMatchObject({ anchors: [], adopted: 0 });

  await backup();
  for (const l3 of [job.l3, memory.l3, job.l3]) {
    await fill(memory, 1);
    const { ok, destinations } = await l3.anchor({ all: true });
    expect([ok, destinations.flatMap(({ result }) => result?.adopted ?? [])]).toEqual([true, [0]]);
  }
  expect((await memory.l3.status()).map(({ byCredential }) => byCredential)).toEqual([true, true, undefined, true]);
  expect(bundlePaths(to)).toHaveLength(4);
  await expectWhole(to, memory);
  expect((await recovered({ data: folder, keys: keysTo })).result.fromAnchors).toBe(3);
});

test("it publishes no ciphertext, also where the owner does, and the owner makes that up", async () => {
  const { memory, job, ids } = await newJob({ protect: true });
  const to = tempDir();
  await memory.l3.anchor({ to, publish: "ciphertext" });
  const [{ id }] = await fill(memory, 1);
  expect(await codeOf(job.l3.anchor({ to, publish: "ciphertext" }))).toBe("credential_limited");
  expect((await job.l3.anchor({ all: true })).ok).toBe(true);
  await expectWhole(to, memory);
  expect(bodyIdsAt(to)).toEqual(expect.arrayContaining(ids));
  expect(bodyIdsAt(to)).not.toContain(id);
  await memory.l3.anchor({ all: true });
  expect(bodyIdsAt(to)).toContain(id);
});

describe("the mode that a place was last given", () => {
  async function nextModeOf(l3, memory) {
    await fill(memory, 1);
    return (await l3.anchor({ all: true })).destinations[0].result.anchors[0].publish;
  }

  test.each(["receipts", "ciphertext"])("binds the owner, who gave %s, if the job was given less", async (publish) => {
    const { memory, job } = await newJob({ protect: true });
    const to = tempDir();
    await memory.l3.anchor({ to, publish });
    await job.l3.anchor({ to, publish: "checkpoint" });
    expect(await nextModeOf(memory.l3, memory)).toBe("checkpoint");
    await memory.l3.anchor({ to, publish });
    expect(await nextModeOf(memory.l3, memory)).toBe(publish);
  });

  test("binds the owner at a folder that only the job has been to", async () => {
    const { memory, job } = await newJob();
    const to = tempDir();
    for (const publish of ["receipts", "checkpoint"]) await job.l3.anchor({ to, publish });
    expect(await nextModeOf(memory.l3, memory)).toBe("checkpoint");
  });

  test("binds the job again when the owner repeats it, and not by a run of all", async () => {
    const { memory, job } = await newJob();
    const to = tempDir();
    await memory.l3.anchor({ to, publish: "checkpoint" });
    await job.l3.anchor({ to, publish: "receipts" });
    expect([await nextModeOf(memory.l3, memory), await nextModeOf(job.l3, memory)]).toEqual(["checkpoint", "receipts"]);
    await memory.l3.anchor({ to, publish: "checkpoint" });
    expect(await nextModeOf(job.l3, memory)).toBe("checkpoint");
  });

  test("is not undone, nor is a reset, by a writer of the database who puts the job's earlier row back", async () => {
    const { memory, job, path } = await newJob();
    const to = tempDir();
    await job.l3.anchor({ to, publish: "receipts" });
    const row = withDatabase(path, (database) => database.prepare("SELECT * FROM journal WHERE key = 'job'").get());
    const putBack = () =>
      withDatabase(path, (database) => database.prepare("REPLACE INTO journal VALUES (@key, @value, @mac)").run(row));
    await memory.l3.anchor({ to, publish: "checkpoint" });
    putBack();
    expect(await nextModeOf(job.l3, memory)).toBe("checkpoint");
    await memory.l3.reset(to);
    putBack();
    for (const { l3 } of [job, memory]) expect(await codeOf(l3.anchor({ all: true }))).toBe("no_destination");
  });
});

test("it makes good a lost bundle of the owner's, once, and leaves a place that the owner gives up", async () => {
  const { memory, job } = await newJob();
  const to = tempDir();
  await memory.l3.anchor({ to });
  rmSync(bundlePaths(to)[0]);
  expect(await job.l3.anchor({ to })).toMatchObject({ lost: 1, anchors: [{ first: 0 }] });
  expect(await job.l3.anchor({ to })).toMatchObject({ lost: 0, anchors: [] });
  expect((await memory.l3.anchor({ to })).anchors).toEqual([]);
  await expectWhole(to, memory);
  await memory.l3.reset(to);
  expect(await codeOf(job.l3.anchor({ all: true }))).toBe("no_destination");
});

test("it collects cosignatures, and a look with no secret checks the witness too", { tags: "slow" }, async () => {
  const [{ memory, job, path, credential, key }, witness] = [await newJob(), await witnessWithState()];
  const to = tempDir();
  await memory.l3.anchor({ to, witnesses: [witness.address] });
  await fill(memory, 1);
  const { stdout } = await memseal(["l3", "--witness", witness.address, "--credential", credential, "--db", path]);
  expect([stdout.match(/^— /gm).length, witness.state.size]).toEqual([2, await sizeOf(memory)]);
  expect((await job.l3.anchor({ all: true })).ok).toBe(true);
  expect(await verdictOn(to, key, "--witness", witness.key)).toMatchObject({ exit: 0 });
  const { destinations } = await (await opened({ path })).l3.check();
  expect(destinations.map(({ state }) => state)).toEqual(["there", "there"]);
});

test("its runs and the owner's take turns", async () => {
  const { memory, job } = await newJob();
  const to = tempDir();
  const runs = await Promise.all([job.l3, memory.l3, job.l3].map((l3) => l3.anchor({ to })));
  expect([runs.flatMap(({ anchors }) => anchors).length, bundlePaths(to).length]).toEqual([1, 1]);
});

describe("it signs nothing for a mere writer of the database", () => {
  const RETYPED = `UPDATE entries SET whole = replace(json, '"active"', '"held"') WHERE seq = `;
  test.each([
    ["an edited entry", `${RETYPED} 1`, "log_damaged"],
    ["an added entry", "INSERT INTO entries (seq, whole) SELECT max(seq) + 1, json FROM entries", "log_damaged"],
    ["a dropped entry", "DELETE FROM entries WHERE seq = (SELECT max(seq) FROM entries)", "log_damaged"],
    ["an edited destination", "UPDATE journal SET value = replace(value, 'checkpoint', 'receipts')", "tables_damaged"],
    ["a trigger", "CREATE TRIGGER t AFTER INSERT ON journal BEGIN SELECT 1; END", "tables_damaged"],
  ])("%s", async (_, edit, code) => {
    const { memory, job, path } = await newJob();
    const to = tempDir();
    await memory.l3.anchor({ to, publish: "checkpoint" });
    await fill(memory, 1);
    withDatabase(path, (database) => database.exec(edit));
    expect(await codeOf(job.l3.anchor({ all: true }))).toBe(code);
    expect(bundlePaths(to)).toHaveLength(1);
  });

  test("an edit of the job's row makes it count for nothing, and the next run finds the anchors again", async () => {
    const { memory, job, path, credential } = await newJob();
    const to = tempDir();
    await job.l3.anchor({ to });
    withDatabase(path, (database) =>
      database.exec("UPDATE journal SET value = replace(value, 'receipts', 'checkpoint')"),
    );
    expect(await memory.l3.status()).toEqual([]);
    expect(await (await opened({ path, credential })).l3.anchor({ to })).toMatchObject({ adopted: 1, anchors: [] });
  });

  test("a row that was slipped into the journal stops it until a repair, which keeps its anchors", async () => {
    const { memory, job, path, credential } = await newJob();
    await job.l3.anchor({ to: tempDir() });
    withDatabase(path, (database) => database.exec("INSERT INTO journal VALUES ('place x', '{}', '')"));
    expect(await codeOf(openAnchoring({ path, credential }))).toBe("tables_damaged");
    await memory.repair();
    expect(await (await opened({ path, credential })).l3.status()).toHaveLength(1);
  });

  test("an older copy is refused by the pin and, without one, by the fork guard", async () => {
    const { memory, job, path, credential } = await newJob();
    const [to, older] = [tempDir(), join(tempDir(), "older.db")];
    withDatabase(path, (database) => database.prepare("VACUUM INTO ?").run(older));
    await fill(memory, 1);
    await job.l3.anchor({ to });
    await Promise.all([job.close(), memory.close()]);
    copyFileSync(older, path);
    expect(await codeOf(openAnchoring({ path, credential }))).toBe("rolled_back");
    expect(await codeOf((await opened({ path, credential, pin: false })).l3.anchor({ to }))).toBe("would_fork");
  });
});

test("a fork that the job finds stops the owner too", async () => {
  const store = await newJob();
  const [copy, to] = [await copyOf(store), tempDir()];
  await fill(copy.memory, 1);
  await copy.l3.anchor({ to });
  expect(await codeOf(store.job.l3.anchor({ to }))).toBe("would_fork");
  expect(await codeOf(store.l3.anchor({ to: tempDir() }))).toBe("would_fork");
});

test("one for another store, or for a log that was succeeded, is refused", async () => {
  const { memory, job, path, credential } = await newJob();
  const other = await refusal(openAnchoring({ path: (await newStore()).path, credential }));
  expect([other.code, other.message]).toEqual(["credential_mismatch", expect.stringContaining("another store")]);
  const to = join(tempDir(), "next.db");
  await memory.keys.succeed({ to });
  expect(await codeOf(job.l3.anchor({ to: tempDir() }))).toBe("store_succeeded");
  expect(await codeOf(openAnchoring({ path, credential }))).toBe("store_succeeded");
  expect((await refusal(openAnchoring({ path: to, credential }))).message).toContain("has succeeded");
  const { findings } = await (await tempMemory({ path: to })).memory.keys.doctor();
  expect(findings).toContainEqual(expect.objectContaining({ check: "credential", level: "ok" }));
});

test("its file is read as people save it, and no other is taken for it", async () => {
  const { path, credential, key } = await newJob();
  const text = readFileSync(credential, "utf8");
  const saved = (contents) => {
    writeFileSync(`${credential}.saved`, contents);
    return opened({ path, credential: `${credential}.saved` });
  };
  const marked = `\ufeff${text.replaceAll("\n", "\r\n")}`;
  for (const contents of [marked, Buffer.from(marked, "utf16le"), text.trim()]) {
    expect((await saved(contents)).verifierKey).toBe(key);
  }
  const swapped = text.replace("log_seed", "other").replace("anchor_seed", "log_seed").replace("other", "anchor_seed");
  for (const contents of ["", readFileSync(`${path}.key`), text.slice(0, -9), swapped, text + " ".repeat(4096)]) {
    expect(await codeOf(saved(contents))).toBe("not_a_credential");
  }
  expect(await codeOf(saved(text.replace("credential/1", "credential/2")))).toBe("format_too_new");
  expect((await refusal(openAnchoring({ path, credential: text.replaceAll("\n", "") }))).message).not.toContain("seed");
});

describe("on the localnet", { tags: "slow" }, () => {
  test("a run that fails after its upload is finished by the next, and paid for once", async () => {
    const [net, { memory, job }] = [await localnet(), await newJob()];
    net.faults.add({ on: "getLatestBlockhash", kind: 403 });
    await expect(job.l3.anchor(on(net))).rejects.toThrow();
    // The owner's run elsewhere leaves the job's open trip alone.
    await memory.l3.anchor({ to: tempDir() });
    expect((await job.l3.anchor(on(net))).anchors).toHaveLength(1);
    expect([memosOn(net).length, net.storage.charges.length]).toEqual([1, 1]);
    await expectWhole(net, memory);
    expect((await memory.l3.check()).ok).toBe(true);
  });

  test.for(["job", "owner"])("an upload of the %s's is not anchored once the other has gone further", async (first) => {
    const [net, { memory, job }] = [await localnet(), await newJob()];
    const [stopped, other] = first === "job" ? [job.l3, memory.l3] : [memory.l3, job.l3];
    net.faults.add({ on: "getLatestBlockhash", kind: 403 });
    await expect(stopped.anchor(on(net))).rejects.toThrow();
    await fill(memory, 1);
    await other.anchor(on(net));
    expect((await stopped.anchor(on(net))).anchors).toEqual([]);
    expect(memosOn(net)).toHaveLength(1);
    await expectWhole(net, memory);
  });

  test("the commands need no keyring, and a killed one pays once", async () => {
    const [net, { memory, path, passphrase }] = [await localnet(), await newStore({ protect: true })];
    const [credential, to] = [join(tempDir(), "credential"), tempDir()];
    const made = await memseal(["l3", "credential", "--out", credential, "--db", path], {
      env: { MEMSEAL_PASSPHRASE: passphrase },
    });
    expect([made.status, made.stderr]).toEqual([0, expect.stringContaining("succession")]);
    await memory.l3.anchor({ to });
    renameSync(`${path}.key`, `${path}.away`);
    const asJob = ["--db", path, "--credential", credential];

    const child = spawn(process.execPath, [builtFile("memseal.js"), "l3", ...asJob, ...writerArgs(net)]);
    const ended = once(child, "close");
    net.faults.observe = async (call, when) => {
      if (call === "sendTransaction" && when === "acted" && child.kill("SIGKILL")) await ended;
    };
    expect(await ended).toEqual([null, "SIGKILL"]);
    net.faults.clear();
    expect(await memseal(["l3", "--all", ...asJob])).toMatchObject({ status: 0 });
    expect([memosOn(net).length, net.storage.charges.length]).toEqual([1, 1]);

    await fill(memory, 1);
    const night = await memseal(["upkeep", "--json", ...asJob]);
    expect(night.json().steps.filter(({ status }) => status !== "left")).toMatchObject([
      { step: "anchor", status: "done" },
    ]);
    for (const args of [
      ["--all", "--heartbeat"],
      ["tiles", tempDir()],
      ["status", "--check"],
    ]) {
      expect(await memseal(["l3", ...args, ...asJob])).toMatchObject({ status: 0 });
    }
    expect(memosOn(net)).toHaveLength(3);
    for (const place of [net, to]) await expectWhole(place, memory);
  });
});

describe("with no secret", () => {
  test.for(["passphrase", "keyProvider"])(
    "identity, checkpoint and l3 status work under a %s",
    { tags: "slow" },
    async (kind) => {
      const secret = kind === "passphrase" ? { passphrase: "open sesame" } : { keyProvider: `file:${tempDir()}` };
      const { memory, path } = await tempMemory({ ...secret, keyring: undefined });
      await memory.l3.anchor({ to: tempDir() });
      const printed = async (...args) => (await memseal([...args, "--db", path, "--json"])).json();
      expect(await printed("identity")).toBe(memory.verifierKey);
      expect(await printed("checkpoint")).toBe(await memory.checkpoint());
      expect(await printed("l3", "status")).toEqual(await memory.l3.status());
      expect(await codeOf((await opened({ path })).l3.anchor({ to: tempDir() }))).toBe("credential_required");
    },
  );

  test("a keyring that shows another verifier key opens nothing", async () => {
    const [{ memory, path, key }, other] = [await newStore(), await newStore()];
    await memory.close();
    writeFileSync(`${path}.key`, readFileSync(`${path}.key`, "utf8").replace(key, other.key));
    expect(await codeOf(openMemory({ path }))).toBe("keyring_damaged");
    expect(await codeOf(openAnchoring({ path }))).toBe("log_damaged");
  });

  test("release 1's keyring gains the key at the upgrade, and a saved one still opens all", {
    tags: "slow",
  }, async () => {
    const { path, open, expected } = await oldCopy();
    const saved = readFileSync(`${path}.key`);
    expect(await codeOf(openAnchoring({ path }))).toBe("secret_required");
    const { memory } = await open();
    expect(readKeyring(`${path}.key`).verifier_key).toBe(expected.verifierKey);
    const { job } = await withJob({ memory, path });
    await memory.forget((await memory.remember("Soon gone")).id);
    const status = await memory.l3.status();
    expect(await job.l3.status()).toEqual(status);
    await memory.close();
    writeFileSync(`${path}.key`, saved);
    const again = (await open()).memory;
    expect([await again.l3.status(), (await again.verify()).problems]).toEqual([status, []]);
  });
});
