// A small store with every kind of state, and copies of it from earlier moments.

import { join } from "node:path";
import { facadeOver } from "../../../src/memory/memory.js";
import { openContext } from "../../../src/memory/open.js";
import { importFile, undoImport } from "../../../src/migrate/index.js";
import { journalOf } from "../../../src/store/anchoring.js";
import { partsOf } from "../../../src/store/parts.js";
import { workflows } from "../../../src/workflows/index.js";
import { SCOPE, seed } from "../../doors/samples.js";
import { testClock } from "../../support/memory.js";

export const SEGMENT_SIZES = { segment: 16, tail: 8 };
/** What any process has told its user, outside an answer. */
export const notices = [];
export const REQUEST = "sample";
export const LETTERS = {
  model: "letters",
  embed: (texts) => texts.map((text) => [..."aeinorst"].map((letter) => text.split(letter).length)),
};

async function writeFacts(memory, clock) {
  const id = async (text, fields = {}) => (await memory.remember(text, fields)).id;
  const note = await id("The key is under the fern", { subject: "ada", source: "porter" });
  const copy = await id("The key is under the fern", { subject: "ada", source: "notice" });
  const corrected = (await memory.correct(note, "The key is under the cactus")).id;
  const child = await id("Ask for the key at the plant", { derivedFrom: [corrected] });
  await memory.correct(child, "Ask for the key at the cactus");
  await id("Bo rows on Sundays", { subject: "bo", source: "ada" });
  await id("They share a flat");
  await memory.atomically((steps) => steps.remember("They share a flat", { alsoAbout: ["cy"] }));
  await id("A namesake", { subject: "Ada" });
  const lift = await id("The lift was out of order", { kind: "event" });
  const kept = await id("The lease was signed", { kind: "event" });
  await memory.holds.place({ id: kept, matter: "Lease" });
  const rumour = await id("The cache is on fire", { source: "rumours", scope: SCOPE });
  await memory.trust.credit(copy, "good");
  await memory.addAlias("cache", "buffer", { scope: SCOPE });
  clock.advanceDays(3);
  return { note, copy, corrected, child, kept, rumour, lift };
}

/** An anchor that was cut short before its bundle left. */
async function leaveTripOpen({ store }, destination) {
  const journal = journalOf(store);
  const { id: _, ...last } = journal.trips().at(-1);
  await journal.begin({ ...last, destination }, journal.bodiesOf(journal.trips().at(-1)), Buffer.from("A bundle"));
}

export async function buildWorld(folder, keyProvider = undefined) {
  const clock = testClock();
  const onNotice = (message) => notices.push(message);
  const path = join(folder, "memory.db");
  const keys = keyProvider ? { keyProvider } : { keyring: `${path}.key`, passphrase: "correct horse battery staple" };
  const options = { path, ...keys, clock, onNotice };
  const context = await openContext({ ...options, embedder: LETTERS }, SEGMENT_SIZES);
  const memory = facadeOver(context);
  const { database } = partsOf(context.store).sql;
  database.pragma("synchronous = OFF");
  const copies = [];
  async function keepCopy() {
    await context.meaning.settled();
    copies.push(join(folder, `copy-${copies.length}.db`));
    await database.backup(copies.at(-1));
  }
  const anchor = (name) => memory.l3.anchor({ to: join(folder, name), publish: "ciphertext" });
  const backUp = () => memory.keys.backup(join(folder, "backup"), { keysTo: join(folder, "backup.keys") });

  const seeded = await seed(memory);
  await keepCopy();
  const facts = await writeFacts(memory, clock);
  const job = await workflows(memory).jobs.enqueue("sample", { n: 1 });
  await workflows(memory).freshness.watch(facts.copy, { maxAgeMs: 1000 });
  await memory.remember("Dee keeps bees on the cache", { subject: "dee" });
  await importFile(memory, { content: '{"text":"An import that is undone"}' });
  await anchor("anchors");
  await backUp();
  await keepCopy();
  await undoImport(memory);
  await memory.prove(facts.copy);
  await memory.forgetSubject("dee");
  await memory.trust.slash({ source: "rumours", scope: SCOPE });
  await memory.reindex();
  await keepCopy();
  await backUp();
  await memory.remember("The cache region has a spare node", { scope: SCOPE });
  await memory.trust.slash({ ids: [facts.child] });
  await keepCopy();
  // From here on the log stands still, and only the journal moves.
  await anchor("more-anchors");
  await leaveTripOpen(context, join(folder, "unreached"));
  await keepCopy();
  await memory.close();
  clock.advanceDays(3);
  return { options, original: copies.pop(), copies, facts, job, ids: [...seeded.ids, ...Object.values(facts)] };
}
