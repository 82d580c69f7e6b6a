import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, test, vi } from "vitest";
import { partsOf } from "../../src/store/parts.js";
import { ALICE, BOB, expectSound, household, refusal } from "../keys/support.js";
import { tempDir } from "../support/files.js";
import { tempMemory } from "../support/memory.js";
import { expectNoOtherKeys, Remnants } from "./remnants.js";
import { ownProvider, storeUnder } from "./support.js";

/** Fails the commit of the next rotation, whose bytes the remnants keep. */
function cutNextRotation({ store }, remnants) {
  const { slots } = partsOf(store);
  const renewAll = vi.spyOn(slots, "renewAll").mockImplementation(() => {
    remnants.cutsNextCommit = true;
    renewAll.mockRestore();
    slots.renewAll();
  });
}

function watched(context) {
  const remnants = new Remnants();
  remnants.watch(context);
  return remnants;
}

describe("a rotation that never committed", () => {
  test("leaves no key to what another process then erases", async () => {
    const { memory, context, path, alice } = await household();
    const other = await tempMemory({ path });
    await other.memory.list();
    const remnants = watched(context);
    remnants.watch(other.context);
    cutNextRotation(context, remnants);
    await expect(memory.keys.rotate()).rejects.toThrow("Cut short.");
    const inMidRotation = readFileSync(`${path}.key`);
    expect(await other.memory.forget(alice[0])).toMatchObject({ purged: true });
    await expectNoOtherKeys(remnants, other.context);

    // As if that process had been killed before it dropped the old key.
    writeFileSync(`${path}.key`, inMidRotation);
    await expectSound((await tempMemory({ path })).memory, ALICE.slice(1), BOB);
  });

  test("to a provider leaves a key there, which erasures wait for and a shred destroys", async () => {
    const { memory, context, alice } = await household();
    const formerProvider = ownProvider();
    cutNextRotation(context, watched(context));
    await expect(memory.keys.useProvider(formerProvider)).rejects.toThrow("Cut short.");
    expect(await memory.forget(alice[0])).toMatchObject({ purged: false, waitsFor: "shred" });
    expect(await memory.keys.shred({ keepDays: 1, formerProvider })).toMatchObject({ purged: false });
    formerProvider.clock.advanceDays(1);
    expect(await memory.keys.shred({ formerProvider })).toMatchObject({ purged: true });
    expect(formerProvider.keys.size).toBe(0);
  });

  test("from a provider keeps its keyring while the WAL could still bring the commit back", async () => {
    const { memory, context, path } = await storeUnder(ownProvider());
    const remnants = watched(context);
    await memory.remember(BOB[0]);
    const reader = new Database(path);
    reader.exec("BEGIN; SELECT * FROM head");
    cutNextRotation(context, remnants);
    await expect(memory.keys.rekey("one")).rejects.toThrow("Cut short.");
    expect(existsSync(`${path}.key`)).toBe(true);
    reader.close();
    rmSync(`${path}.key`);
    cutNextRotation(context, remnants);
    await expect(memory.keys.rekey("one")).rejects.toThrow("Cut short.");
    expect(existsSync(`${path}.key`)).toBe(false);
  });
});

test.each(["beside it", "in the data folder"])(
  "nothing is called shut while a keyring that a move left lies %s",
  async (place) => {
    const path = join(tempDir(), "memory.db");
    const { memory } = await tempMemory({ path, keyring: place === "beside it" ? `${path}.key` : undefined });
    const { id } = await memory.remember(BOB[0]);
    const { keyring } = await memory.keys.status();
    const left = readFileSync(keyring);
    await memory.keys.useProvider(ownProvider());
    writeFileSync(keyring, left);
    await memory.forget(id, { requestId: "R-1" });
    expect(await memory.keys.shred({ keepDays: 0 })).toMatchObject({ purged: false, leftKeyring: keyring });
    const { findings } = await memory.keys.doctor();
    expect(findings.find(({ check }) => check === "rotation")).toMatchObject({
      level: "warning",
      mend: expect.stringContaining(keyring),
    });
    expect((await memory.erasureCertificate("R-1")).requests[0].asserted.rotated_since).toBe(false);
    rmSync(keyring);
    expect(await memory.keys.shred()).toMatchObject({ purged: true });
    expect((await memory.erasureCertificate("R-1")).requests[0].asserted).toMatchObject({
      shredded_on: expect.any(String),
      older_keyring: true,
    });
  },
);

describe("a change of keys that waits behind a move", () => {
  /** Calls `next` once the move's rotation is in the queue, where another process's lock holds it. */
  async function behind({ context, path }, move, next) {
    const { queue } = partsOf(context.store);
    const [lock, run] = [new Database(path), queue.run.bind(queue)];
    const queued = [];
    const spy = vi.spyOn(queue, "run").mockImplementation((write) => {
      if (write.name !== "rotate") return run(write);
      if (queued.length === 0) lock.exec("BEGIN IMMEDIATE");
      queued.push(write);
      return run(write);
    });
    const moved = move();
    await vi.waitUntil(() => queued.length === 1, 20_000);
    const followed = next();
    await vi.waitUntil(() => queued.length === 2, 20_000);
    spy.mockRestore();
    lock.close();
    return Promise.all([moved, followed]);
  }

  test("rotates the keyring where it now lies", async () => {
    const store = await household();
    const [{ memory, path }, keyProvider] = [store, ownProvider()];
    await behind(
      store,
      () => memory.keys.useProvider(keyProvider),
      () => memory.keys.rotate(),
    );
    await expectSound((await storeUnder(keyProvider, { path })).memory, ALICE, BOB);
  });

  test("is refused if it would put a passphrase on a keyring in the database", { tags: "slow" }, async () => {
    const store = await household();
    const [{ memory, path }, keyProvider] = [store, ownProvider()];
    const [, error] = await behind(
      store,
      () => memory.keys.useProvider(keyProvider),
      () => refusal(memory.keys.rekey("one")),
    );
    expect(error).toMatchObject({ code: "keys_changed" });
    await expectSound((await storeUnder(keyProvider, { path })).memory, ALICE, BOB);
  });
});
