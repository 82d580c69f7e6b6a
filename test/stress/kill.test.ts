import { cpSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { facadeOver } from "../../src/memory/memory.js";
import { openContext } from "../../src/memory/open.js";
import { importFile } from "../../src/migrate/import.js";
import { partsOf } from "../../src/store/parts.js";
import { filesUnder, tempDir } from "../support/files.js";
import { everythingReadable } from "../support/memory.js";
import { fileOf, SMALL_SEGMENTS } from "./children/talk.js";
import { allRecords, bundleChild, NO_HURRY, pick, scaled, startChild } from "./support.js";

const WORKS = ["write", "forget", "import", "sleep"];
const KILLS_OF_EACH = scaled(3, 250);
const ENTRIES_BEFORE_A_NEW_STORE = 120;

/** What the store owes: the texts of records and episodes, those erased, and each record's wrapped key. */
const newLedger = () => ({ kept: new Set(), episodes: new Set(), erased: new Set(), keys: new Map() });

function settle(ledger, { kind, texts }) {
  for (const text of kind === "sleep" ? ledger.episodes : texts) {
    if (kind === "forget") ledger.kept.delete(text);
    ledger[{ forget: "erased", log: "episodes" }[kind] ?? "kept"].add(text);
  }
}

/** Work that was cut short has happened whole, or not at all. An import goes by batches, in order. */
function settleUnacknowledged(ledger, step, found) {
  const { kind } = step;
  const texts = kind === "sleep" ? [...ledger.episodes].filter((text) => !ledger.kept.has(text)) : step.texts;
  const done = texts.filter((text) => found[kind === "log" ? "episodes" : "kept"].has(text) !== (kind === "forget"));
  expect(kind === "import" ? [0, 2, 4, 6] : [0, texts.length]).toContain(done.length);
  expect(done).toEqual(texts.slice(0, done.length));
  if (done.length > 0) settle(ledger, { kind, texts: done });
  return done.length > 0;
}

/** Works on a copy, so that the next victim meets the files just as the kill left them. */
async function inspect(folder, ledger, said) {
  const files = Buffer.concat([...filesUnder(folder).values()]);
  let cutShort;
  for (const line of said) {
    if (line.acknowledged) settle(ledger, cutShort);
    const keys = line.purged ? cutShort.texts.flatMap((text) => ledger.keys.get(text) ?? []) : [];
    for (const key of keys) expect(files.includes(key), "a purged key is on disk").toBe(false);
    cutShort = line.acknowledged ? undefined : line;
  }

  const copy = `${folder}-copy`;
  cpSync(folder, copy, { recursive: true });
  // An earlier copy at this path may have gone another way. The next victim holds the store itself against its pin.
  const context = await openContext({ path: join(copy, "memory.db"), create: false, pin: false }, SMALL_SEGMENTS);
  const [memory, { store }] = [facadeOver(context), context];
  try {
    const { problems, entries, purgePending } = await memory.verify();
    expect({ problems, purgePending }).toEqual({ problems: [], purgePending: false });
    const records = await allRecords(memory);
    const textsIn = (name) => records.filter(({ collection }) => collection === name).map(({ text }) => text);
    const found = { kept: new Set(textsIn(undefined)), episodes: new Set(textsIn("episode")) };
    const committed = cutShort !== undefined && settleUnacknowledged(ledger, cutShort, found);
    expect(textsIn(undefined).sort()).toEqual([...ledger.kept].sort());
    expect(textsIn("episode").sort()).toEqual([...ledger.episodes].sort());

    const readable = everythingReadable(context);
    expect([...ledger.erased].filter((text) => readable.includes(text.split(" ")[0]))).toEqual([]);
    const keyOf = "SELECT wrapped FROM bodies JOIN slots USING (slot) WHERE owner = ?";
    for (const { id, text } of records) ledger.keys.set(text, partsOf(store).sql.value(keyOf, id));

    if (cutShort?.kind === "import") {
      const { imported, alreadyImported } = await importFile(memory, fileOf(cutShort.texts));
      const before = cutShort.texts.filter((text) => found.kept.has(text)).length;
      expect([alreadyImported, imported]).toEqual([before, cutShort.texts.length - before]);
    }
    return { entries, during: cutShort?.kind, committed };
  } finally {
    await memory.close();
    rmSync(copy, { recursive: true });
  }
}

test(
  `${WORKS.length * KILLS_OF_EACH} kills amid writes, forgets, imports and sleeps lose no acknowledged write or erasure`,
  async () => {
    const victim = bundleChild("victim");
    const landed = Object.fromEntries(WORKS.map((work) => [work, 0]));
    const tally = { kills: 0, committedUnacknowledged: 0 };
    const wanted = () => WORKS.filter((work) => landed[work] < KILLS_OF_EACH);

    async function lane() {
      const folder = join(tempDir(), "store");
      let ledger;
      while (wanted().length > 0) {
        const round = tally.kills++;
        if (!ledger) {
          rmSync(folder, { recursive: true, force: true });
          mkdirSync(folder);
          ledger = newLedger();
        }
        const work = wanted()[pick(wanted().length, "work", round)];
        const { child, said, ended, until } = startChild(victim, { path: join(folder, "memory.db"), round, work });
        // The time that one step took is the span within which the kill falls in the next.
        const begun = (count) => until(() => said.filter(({ kind }) => kind === work).length >= count);
        const steps = 1 + pick(2, "steps", round);
        await begun(steps);
        const start = performance.now();
        await begun(steps + 1);
        await sleep(((performance.now() - start) * pick(100, "moment", round)) / 200);
        child.kill("SIGKILL");
        expect(await ended).toBe("SIGKILL");

        const { entries, during, committed } = await inspect(folder, ledger, said);
        if (during in landed) landed[during]++;
        if (committed) tally.committedUnacknowledged++;
        if (entries > ENTRIES_BEFORE_A_NEW_STORE) ledger = undefined;
        if (round % 100 === 99) console.info(tally, landed);
      }
    }
    await Promise.all(Array.from({ length: scaled(1, 4) }, lane));
    console.info(tally, landed);
  },
  NO_HURRY,
);
