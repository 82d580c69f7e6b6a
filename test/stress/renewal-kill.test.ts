import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { tempDir } from "../support/files.js";
import { everythingReadable, withDatabase } from "../support/memory.js";
import { openEither, rekeyCheaply, shutBy } from "./children/keyed-store.js";
import { textOf } from "./children/talk.js";
import { allRecords, bundleChild, NO_HURRY, pick, scaled, startChild } from "./support.js";

/** What each store goes through. `moments` is about as many as the work has operations on files, SQL and the provider. */
const LIFE = [
  { under: "passphrase", work: "erase", kills: scaled(2, 7), moments: 24 },
  { under: "passphrase", work: "rotate", kills: scaled(1, 3), moments: 26 },
  { under: "passphrase", work: "rekey", kills: scaled(0, 1), moments: 26 },
  { under: "passphrase", work: "move", kills: scaled(1, 2), moments: 26 },
  { under: "provider", work: "move", kills: scaled(1, 2), moments: 20 },
  { under: "provider", work: "erase", kills: scaled(1, 2), moments: 12 },
  { under: "provider", work: "rotate", kills: scaled(0, 1), moments: 10 },
  { under: "provider", work: "shred", kills: scaled(2, 7), moments: 56 },
];
const STORES = scaled(1, 20);
const KILLS = STORES * LIFE.reduce((sum, { kills }) => sum + kills, 0);
const LASTING = textOf("lasting");

const count = (tally, name, by = 1) => Object.assign(tally, { [name]: (tally[name] ?? 0) + by });
const countOf = (lines, field) => lines.filter((line) => line[field]).length;

/** What the store owes, by what its processes said. */
class Ledger {
  kept = new Set([LASTING]);
  erased = new Set();
  inDoubt = new Set();
  lastPurged = -1;

  hear(lines) {
    for (const { inDoubt, kept, erased, purged } of lines) {
      if (inDoubt) this.inDoubt.add(inDoubt);
      if (kept ?? erased) this.settle(kept ?? erased, kept !== undefined);
      if (!purged) continue;
      expect(purged.shut, "the keyring when an erasure said purged").toBeGreaterThan(purged.seq);
      this.lastPurged = Math.max(this.lastPurged, purged.seq);
    }
  }

  settle(text, isKept) {
    this.inDoubt.delete(text);
    this[isKept ? "erased" : "kept"].delete(text);
    this[isKept ? "kept" : "erased"].add(text);
  }

  async expectKeptBy({ memory, context }) {
    expect((await memory.verify()).problems).toEqual([]);
    const texts = (await allRecords(memory)).map(({ text }) => text);
    for (const text of this.inDoubt) this.settle(text, texts.includes(text));
    expect(texts.sort()).toEqual([...this.kept].sort());
    const readable = everythingReadable(context);
    expect([...this.erased].filter((text) => readable.includes(text.split(" ")[0]))).toEqual([]);
  }
}

async function startBystanders(file, place) {
  const all = ["writer", "reader"].map((role) => startChild(file, { place, role, lasting: LASTING }));
  const tell = (order) => all.map(({ child }) => child.stdin.write(`${order}\n`));
  async function resting() {
    await Promise.all(all.map(({ until }) => until((said) => said.at(-1)?.isResting)));
    return all.flatMap(({ said }) => said.splice(0));
  }
  await resting();
  return {
    go: () => tell("go"),
    /** Each takes one more turn. Resolves to all that they said since the last rest. */
    rest: () => tell("rest") && resting(),
    leave: () => Promise.all(all.map(({ child, ended }) => child.stdin.end() && ended)),
  };
}

async function withStore(place, use, options) {
  const open = await openEither(place, { create: false, ...options });
  try {
    return await use(open);
  } finally {
    await open.memory.close();
  }
}

const keyringRow = (path) =>
  withDatabase(path, (database) => database.prepare("SELECT json FROM keyring").pluck().get());
const rotationsOf = async ({ memory }) => (await memory.keys.status()).rotations.length;

async function saveKeyring(place) {
  const row = keyringRow(place.path);
  return {
    row,
    file: row ? undefined : readFileSync(`${place.path}.key`),
    rotations: await withStore(place, rotationsOf),
  };
}

/** What a copy of the database gives under a saved keyring: its number of records, or the code of its refusal. */
async function underSaved({ row, file }, { path, keyProvider }) {
  const copy = join(tempDir(), "memory.db");
  for (const ending of ["", "-wal"]) if (existsSync(path + ending)) copyFileSync(path + ending, copy + ending);
  withDatabase(copy, (database) => {
    database.exec("DELETE FROM keyring");
    if (row) database.prepare("INSERT INTO keyring VALUES (1, ?)").run(row);
  });
  if (file) writeFileSync(`${copy}.key`, file);
  const countRecords = async ({ memory }) => (await allRecords(memory)).length;
  return withStore({ path: copy, keyProvider }, countRecords, { pin: false }).catch(({ code }) => code);
}

/** Of the keyring's file, and of what a kill left of one that was being written. */
const shutByEachFile = ({ path }, store) =>
  readdirSync(dirname(path))
    .filter((name) => name.startsWith("memory.db.key"))
    .flatMap((name) => shutBy(join(dirname(path), name), store) ?? []);

/** Resolves to what the victim said, and to where the kill fell, unless that was between two works. */
async function kill(file, input, moments, onReady) {
  const isAimed = pick(5, "aim", input.round) > 0;
  const fatal = isAimed ? 1 + pick(moments, "moment", input.round) : undefined;
  const { child, said, ended, until } = startChild(file, { ...input, fatal });
  await until(() => said.length > 0);
  onReady();
  await until(() => said.some((line) => (isAimed ? line.moment || line.isIdle : line.begun)));
  if (!isAimed) await sleep(pick(40, "delay", input.round));
  child.kill("SIGKILL");
  expect(await ended).toBe("SIGKILL");
  const wasAtWork = countOf(said, "begun") > countOf(said, "done");
  return { said, moment: wasAtWork ? (said.at(-1).moment ?? "at a random time") : undefined };
}

async function moveUnder(wanted, place) {
  await withStore(place, async ({ memory, store, under }) => {
    // As the refusal of a move advises, for what one that was cut short has left.
    if (under() === "provider") rmSync(`${place.path}.key`, { force: true });
    if (under() === wanted) return;
    await (wanted === "provider" ? memory.keys.useProvider(place.keyProvider) : rekeyCheaply(store));
  });
}

async function liveOneLife(children, number, tally) {
  const place = { path: join(tempDir(), "memory.db"), keyProvider: `file:${join(tempDir(), "keys")}` };
  await withStore(place, ({ memory }) => memory.remember(LASTING), { create: true });
  const ledger = new Ledger();
  const bystanders = await startBystanders(children.bystander, place);
  let saved = await saveKeyring(place);
  let round = number * 1000;

  async function killOnce({ under, work, moments }) {
    const { said, moment } = await kill(children.renewer, { place, work, round: round++ }, moments, bystanders.go);
    // What the kill left is met first by a process that opens the store anew, or by those that have it open.
    if (pick(2, "first", round)) await withStore(place, () => {});
    const heard = await bystanders.rest();
    ledger.hear([...said, ...heard]);
    if (work !== "move") expect(countOf(heard, "lockedOut"), "bystanders that were locked out").toBe(0);
    if (work !== "move" && work !== "rekey") expect(countOf(heard, "ranScrypt"), "their runs of scrypt").toBe(0);

    const rotations = await withStore(place, async (open) => {
      for (const shut of shutByEachFile(place, open.store)) expect(shut).toBeGreaterThan(ledger.lastPurged);
      await ledger.expectKeptBy(open);
      return rotationsOf(open);
    });
    const hasRotated = rotations > saved.rotations;
    if (work === "erase") expect(hasRotated).toBe(false);
    const outcome = await underSaved(saved, place);
    expect(hasRotated ? ["keyring_stale", "epoch_missing"] : [ledger.kept.size]).toContain(outcome);
    if (hasRotated) saved = await saveKeyring(place);

    count(tally.checks, hasRotated ? "a saved keyring was shut" : "a saved keyring opened");
    count(tally.checks, "turns of bystanders", countOf(heard, "tookTurn"));
    count(tally.checks, "erasures that said purged", countOf([...said, ...heard], "purged"));
    if (!moment) return false;
    count(tally.works, `${work} under a ${under}`);
    count(tally.moments, moment);
    return true;
  }

  for (const stage of LIFE) {
    for (let landed = 0; landed < stage.kills; ) {
      if (landed === 0 || stage.work === "move") {
        await moveUnder(stage.under, place);
        ledger.hear(await bystanders.rest());
        if ((await withStore(place, rotationsOf)) > saved.rotations) saved = await saveKeyring(place);
      }
      if (await killOnce(stage)) landed++;
    }
  }

  expect(await bystanders.leave()).toEqual([0, 0]);
  await withStore(place, async (open) => {
    let last = await open.memory.keys.shred({ keepDays: 0 });
    // Killed once it had destroyed the last key of an earlier stay, `shred` cannot tell which provider that was in.
    if (last.kept.some(({ why }) => why === "former_provider")) {
      count(tally.checks, "the former provider had to be named");
      last = await open.memory.keys.shred({ formerProvider: place.keyProvider });
    }
    expect(last).toMatchObject({ kept: [], purged: true });
    await ledger.expectKeptBy(open);
  });
  expect(await underSaved(saved, place)).toBe("epoch_missing");
}

test(
  `${KILLS} kills inside erasures, rotations, moves and shreds lose no record and no keyring, and stop no other process`,
  async () => {
    const children = { renewer: bundleChild("renewer"), bystander: bundleChild("bystander") };
    const tally = { works: {}, moments: {}, checks: {} };
    const failures = [];
    let lives = 0;
    async function lane() {
      // One store that fails does not end a long run.
      while (lives < STORES) await liveOneLife(children, lives++, tally).catch((error) => failures.push(error));
    }
    await Promise.all(Array.from({ length: scaled(1, 4) }, lane));
    console.info(tally);
    if (failures.length > 0) throw new AggregateError(failures);
    expect(tally.checks["erasures that said purged"]).toBeGreaterThan(0);
  },
  NO_HURRY,
);
