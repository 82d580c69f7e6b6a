// The thief has an anchoring credential, and can write the database, its backups' data and its folders of anchors.
import { hash } from "node:crypto";
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readCredential } from "../../keys/credential.js";
import { openAnchoring, recoverMemory } from "../../src/index.js";
import { Signers } from "../../src/store/keys/custody.js";
import { custodyOf } from "../../src/store/parts.js";
import { oldCopy } from "../formats/format-1.js";
import { burying, hidingCiphertext, inventedId, rewriting } from "../generated/tampering/signed-edits.js";
import { tempDir } from "../support/files.js";
import { withDatabase } from "../support/memory.js";
import { holdingsOfStore, household, recovered, refusal, tryEveryKey } from "./support.js";

async function stolenFrom(memory) {
  const credential = join(tempDir(), "credential");
  await memory.l3.credential(credential);
  return { credential, seeds: readCredential(credential) };
}

async function robbed(options = {}) {
  const home = await household(options);
  return { ...home, ...(await stolenFrom(home.memory)) };
}

test("no key in a credential opens anything in the store", async () => {
  const { context, path, credential, seeds } = await robbed();
  const { master, storeSecret } = custodyOf(context.store).keyring;
  expect(tryEveryKey([master], holdingsOfStore(path))).toContain("Zanzibar");
  expect(tryEveryKey(Object.values(seeds), holdingsOfStore(path))).toBe("");
  const { log_seed, anchor_seed, ...rest } = JSON.parse(readFileSync(credential, "utf8"));
  expect(Object.keys(rest)).toEqual(["format", "verifier_key"]);
  for (const key of [master, storeSecret])
    expect([log_seed, anchor_seed]).not.toContain(Buffer.from(key).toString("base64"));
});

test("a journal that the thief signs does not hide where ciphertext went", async () => {
  const { memory, path, seeds, alice } = await robbed({ passphrase: "open sesame" });
  await memory.l3.anchor({ to: tempDir(), publish: "ciphertext" });
  withDatabase(path, hidingCiphertext(seeds));
  expect((await refusal(memory.l3.status())).code).toBe("tables_damaged");
  expect((await refusal(memory.forget(alice[0], { dryRun: true }))).code).toBe("tables_damaged");
});

describe("the job's row", () => {
  function signRow(database, seeds, { trips = [], notes = [] }) {
    const owners = database.prepare("SELECT value ->> 'stamp' FROM journal WHERE key = ?").pluck();
    const stamped = notes.map((note) => ({ ...note, stamp: owners.get(`place folder ${note.place}`) }));
    const value = JSON.stringify({ trips, notes: stamped });
    const signature = new Signers(seeds).logKey.sign(Buffer.from(`memseal-job/1\n${value}`));
    database.prepare("INSERT INTO journal VALUES ('job', ?, ?)").run(value, signature.toString("base64"));
  }

  async function withForgedRow(forge) {
    const home = await robbed({ passphrase: "open sesame" });
    const { memory, path, seeds, alice } = home;
    const to = tempDir();
    await memory.l3.anchor({ to, publish: "ciphertext" });
    const answers = async () => ({
      status: await memory.l3.status(),
      places: await memory.l3.destinations(),
      published: (await memory.forget(alice[0], { dryRun: true })).published,
    });
    const before = await answers();
    withDatabase(path, (database) => {
      const { trip } = JSON.parse(database.prepare("SELECT value FROM journal WHERE key LIKE 'trip %'").pluck().get());
      const plausible = { ...trip, id: 1e9, publish: "receipts", bodies: 0, destination: "/elsewhere" };
      signRow(database, seeds, forge(plausible, trip));
    });
    return { ...home, before, after: await answers() };
  }

  test("adds an anchor of a head on the log, which is marked as its word", async () => {
    const { before, after } = await withForgedRow((trip) => ({ trips: [trip] }));
    const added = expect.objectContaining({ destination: "/elsewhere", byCredential: true });
    expect(after.status).toEqual([...before.status, added]);
    expect(before.published).toHaveLength(1);
    expect(after.published).toEqual(before.published);
  });

  test.each([
    ["an anchor of another head", (trip) => ({ trips: [{ ...trip, logRoot: "0".repeat(64) }] })],
    ["an anchor beyond the log", (trip) => ({ trips: [{ ...trip, size: trip.size + 1 }] })],
    ["an anchor with ciphertext", (trip) => ({ trips: [{ ...trip, bodies: 2 }] })],
    ["a bundle outside its folder", (trip) => ({ trips: [{ ...trip, location: "../memory.db" }] })],
    ["a trip to send", (trip) => ({ trips: [{ ...trip, state: "prepared" }] })],
    ["the loss of an owner's trip", (_, own) => ({ trips: [{ ...own, state: "lost", bodies: 0 }] })],
    ["rows of no shape", () => ({ trips: [{}, { id: "x" }], notes: [{}] })],
    [
      "other settings, or a reset",
      (_, { destination: place }) => ({
        notes: [{ kind: "folder", place, size: 0, isReset: true, settings: { publish: "receipts", witnesses: ["w"] } }],
      }),
    ],
  ])("cannot give the owner %s", async (_, forge) => {
    const { before, after } = await withForgedRow(forge);
    expect(after).toEqual(before);
  });

  test("cannot have the owner write to a folder of other files", async () => {
    const destination = tempDir();
    writeFileSync(join(destination, "wallet.json"), "[1]");
    const { memory } = await withForgedRow((trip) => ({
      trips: [{ ...trip, destination, location: "wallet.json", digest: hash("sha256", "[1]") }],
      notes: [{ kind: "folder", place: destination, size: 1 }],
    }));
    await memory.remember("Something new");
    await memory.l3.anchor({ all: true });
    const { file: successorKey } = await memory.keys.makeSuccessorKey(join(tempDir(), "successor"));
    await memory.keys.succeed({ successorKey, to: join(tempDir(), "next.db") });
    expect(readdirSync(destination)).toEqual(["wallet.json"]);
  });

  test("cannot have the owner's run send ciphertext to a place that was given up", async () => {
    const { memory, path, seeds } = await robbed({ passphrase: "open sesame" });
    const { destination: place } = await memory.l3.anchor({ to: tempDir(), publish: "ciphertext" });
    await memory.l3.reset(place);
    const notes = [{ kind: "folder", place, size: 1, settings: { publish: "ciphertext", witnesses: [] } }];
    withDatabase(path, (database) => signRow(database, seeds, { notes }));
    await memory.remember("Something new");
    const [{ result }] = (await memory.l3.anchor({ all: true })).destinations;
    expect(result.anchors).toMatchObject([{ publish: "checkpoint", bodies: 0 }]);
  });
});

describe("a store that is turned back into format 1", { tags: "slow" }, () => {
  /** The thief kept a copy from before the upgrade, and drops its last entry. */
  async function turnedBack(hasOldKeyring) {
    const copy = await oldCopy();
    const [path, keyring] = [copy.path, `${copy.path}.key`];
    const [oldDatabase, oldKeyring] = [readFileSync(path), readFileSync(keyring)];
    const { memory } = await copy.open();
    const { seeds } = await stolenFrom(memory);
    const size = Number((await memory.checkpoint()).split("\n")[1]);
    const last = withDatabase(path, (db) =>
      JSON.parse(
        db
          .prepare("SELECT json FROM entries WHERE seq = ?")
          .pluck()
          .get(size - 1),
      ),
    );
    await memory.close();
    writeFileSync(path, oldDatabase);
    if (hasOldKeyring) writeFileSync(keyring, oldKeyring);
    // The pin knows the last entry by its id and seal.
    withDatabase(
      path,
      rewriting(seeds, (entries) => [...entries, last]),
    );
    return copy;
  }

  test("is refused by its keyring, with no pin", async () => {
    const { memory } = await (await turnedBack(false)).open({ pin: false });
    expect((await refusal(memory.list())).code).toBe("log_damaged");
    expect((await refusal(memory.repair())).code).toBe("beyond_repair");
  });

  test("is refused by its pin, with a saved keyring of release 1", async () => {
    const { memory } = await (await turnedBack(true)).open();
    expect((await refusal(memory.list())).code).toBe("rolled_back");
  });
});

describe("a recovery", () => {
  /** A copy of the database as the thief rewrites it, and his anchors of that. */
  async function forged({ path, credential, seeds, memory }, change) {
    await memory.close();
    const [data, from] = [join(tempDir(), "copy.db"), tempDir()];
    copyFileSync(path, data);
    withDatabase(data, rewriting(seeds, change));
    const job = await openAnchoring({ path: data, credential, pin: false });
    await job.l3.anchor({ to: from }).finally(job.close);
    return { data, from };
  }

  async function backedUp() {
    const home = await robbed();
    await home.memory.forget(home.bob[1]);
    const early = await home.backup();
    return { ...home, early, keys: home.keysTo };
  }

  test("takes no tombstone from the thief's anchors or data", async () => {
    const home = await backedUp();
    const { data, from } = await forged(home, burying(home.alice[0]));
    const given = { keys: home.keys, path: join(tempDir(), "memory.db"), pin: false } as const;
    expect((await refusal(recoverMemory({ ...given, data }))).code).toBe("backup_damaged");
    const anchors = { from };
    expect((await refusal(recoverMemory({ ...given, data: home.folder, anchors }))).code).toBe("parts_mismatch");
    const { memory } = await recovered({ keys: home.keys, data: home.folder, anchors, asNew: true, acceptOlder: true });
    expect((await memory.get(home.alice[0])).text).toContain("quince");
  });

  test("takes none from data that ends before the key part", async () => {
    const home = await backedUp();
    await home.memory.remember("One more");
    await home.memory.remember("And another");
    await home.backup();
    const upToErasure = (entries) => entries.slice(0, entries.findLastIndex(({ type }) => type === "tombstone") + 1);
    const { data } = await forged(home, (entries) => burying(home.alice[0])(upToErasure(entries)));
    const given = { keys: home.keys, data, asNew: true, pin: false } as const;
    expect((await refusal(recovered(given))).code).toBe("parts_mismatch");
  });

  test("does not take the thief's padding for the entries that its pin saw", async () => {
    const home = await backedUp();
    await home.memory.holds.place({ id: home.alice[0], matter: "Lease" });
    await home.memory.remember("The last entry");
    const padded = (entries) => {
      const filler = { ...entries.find(({ type }) => type === "record"), id: inventedId(), seq: -1 };
      return entries.map((entry) => (entry.action === "legal_hold" ? { ...filler, day: entry.day } : entry));
    };
    const { from } = await forged(home, padded);
    rmSync(home.path);
    const given = { keys: home.keys, data: home.folder, anchors: { from } };
    expect((await refusal(recovered(given))).code).toBe("needs_accept_older");
  });
});
